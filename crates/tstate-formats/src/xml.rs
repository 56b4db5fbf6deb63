//! XML with limits. The parser recurses on nesting and expands entities, so both are bounded before it runs.

use std::fmt::Display;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use roxmltree::{Document, Node, ParsingOptions};
use tstate::{Error, ErrorKind};

use crate::meter::Meter;
use crate::source::{InputFile, excerpt};

const MAX_DEPTH: usize = 256;

/// The parser compares each attribute of an element with every other.
const MAX_ATTRIBUTES: usize = 256;

/// What the parser keeps for an element or a run of text, and for an attribute.
const NODE_BYTES: usize = 72;
const ATTRIBUTE_BYTES: usize = 72;

/// The text of an XML file, in the encoding that it declares.
pub(crate) fn decode<'a>(name: &'a str, bytes: &'a [u8], meter: &'a Meter) -> Result<InputFile<'a>, Error> {
    let encoding = match (bytes, declared_encoding(bytes)) {
        ([b'<', 0, ..], _) => UTF_16LE,
        ([0, b'<', ..], _) => UTF_16BE,
        (_, None) => UTF_8,
        // A declaration that can be read byte by byte is not in UTF-16, whatever it says.
        (_, Some(label)) => Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding).ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, format!("{name}:1: the encoding {} is not supported", excerpt(label)))
        })?,
    };
    InputFile::decode(name, bytes, encoding, meter)?.intact()
}

fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let declaration = bytes.trim_ascii_start().strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    str::from_utf8(declaration).ok()?.split_once("encoding")?.1.split(['"', '\'']).nth(1)
}

/// A parsed file, which can place an error at any of its elements.
pub(crate) struct Xml<'a> {
    source: &'a InputFile<'a>,
    document: Document<'a>,
    /// The blank space before the declaration, which XML forbids and pasting leaves.
    skipped_bytes: usize,
}

impl<'a> Xml<'a> {
    pub fn parse(source: &'a InputFile<'a>) -> Result<Self, Error> {
        check_limits(source)?;
        let text = source.text.trim_start();
        let skipped_bytes = source.text.len() - text.len();
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
            let line = match error {
                UnclosedRootNode | UnexpectedEndOfStream => source.line_at(source.text.trim_end().len()),
                _ => source.line_at(skipped_bytes) + error.pos().row as usize - 1,
            };
            source.invalid(line, format!("this is not well-formed XML: {error}"))
        })?;
        Ok(Self { source, document, skipped_bytes })
    }

    /// The outermost element, which must be called `expected`.
    pub fn root(&self, expected: &str) -> Result<Node<'_, 'a>, Error> {
        let root = self.document.root_element();
        if tag(root) != expected {
            return Err(self.invalid(root, format!("expected a <{expected}> document, found <{}>", tag(root))));
        }
        Ok(root)
    }

    pub fn meter(&self) -> &'a Meter {
        self.source.meter
    }

    pub fn required<'n>(&self, node: Node<'n, '_>, attribute: &str) -> Result<&'n str, Error> {
        let value = node.attribute(attribute).filter(|value| !value.is_empty());
        value.ok_or_else(|| self.invalid(node, format!("the <{}> has no `{attribute}`", tag(node))))
    }

    /// The elements in `node`, which must be `N`.
    pub fn operands<'n, const N: usize>(&self, node: Node<'n, 'n>) -> Result<[Node<'n, 'n>; N], Error> {
        elements(node).collect::<Vec<_>>().try_into().map_err(|found: Vec<_>| {
            self.invalid(node, format!("<{}> holds {} elements, but takes {N}", tag(node), found.len()))
        })
    }

    /// The error for an `id` that two elements have.
    pub fn reused(&self, id: &str, first: Node, second: Node) -> Error {
        self.invalid(second, format!("the id {} is already used on line {}", excerpt(id), self.line(first)))
    }

    pub fn line(&self, node: Node) -> usize {
        self.source.line_at(self.skipped_bytes + node.range().start)
    }

    pub fn invalid(&self, node: Node, cause: impl Display) -> Error {
        self.source.invalid(self.line(node), cause)
    }

    pub fn unsupported(&self, node: Node, cause: impl Display) -> Error {
        self.source.unsupported(self.line(node), cause)
    }
}

/// The name of an element, without its namespace.
pub(crate) fn tag<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub(crate) fn elements<'a, 'i>(node: Node<'a, 'i>) -> impl DoubleEndedIterator<Item = Node<'a, 'i>> {
    node.children().filter(Node::is_element)
}

/// The text directly inside an element, trimmed. A comment may have split it.
pub(crate) fn text(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|part| part.text()).collect::<String>().trim().to_owned()
}

/// Follows the tags just closely enough to count their nesting and their memory. What is malformed is left for the
/// parser to name.
fn check_limits(source: &InputFile) -> Result<(), Error> {
    let mut rest = &*source.text;
    let mut depth = 0usize;
    while let Some(start) = rest.find('<') {
        let markup = &rest[start..];
        let refuse = |cause: String| Err(source.unsupported(source.line_at(source.text.len() - markup.len()), cause));
        source.meter.hold(NODE_BYTES * (usize::from(start > 0) + usize::from(!markup.starts_with("</"))))?;
        let mut verbatim = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")].into_iter();
        if let Some((open, close)) = verbatim.find(|(open, _)| markup.starts_with(open)) {
            rest = markup[open.len()..].split_once(close).map_or("", |(_, after)| after);
            continue;
        }
        let (length, attributes) = measure_tag(markup);
        source.meter.hold(attributes.min(MAX_ATTRIBUTES) * ATTRIBUTE_BYTES)?;
        let whole = &markup[..length];
        if whole.starts_with("<!") {
            if whole.ends_with('[') {
                return refuse("a DOCTYPE that declares entities or other markup is not supported".into());
            }
        } else if whole.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !whole.ends_with("/>") {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return refuse(format!("elements are nested deeper than the limit of {MAX_DEPTH}"));
        }
        if attributes > MAX_ATTRIBUTES {
            return refuse(format!("an element has more attributes than the limit of {MAX_ATTRIBUTES}"));
        }
        rest = &markup[length..];
    }
    Ok(())
}

/// The length of the tag that starts `markup`, up to a `>` or `[` outside quotes, and the number of its quoted values.
fn measure_tag(markup: &str) -> (usize, usize) {
    let mut quote = None;
    let mut values = 0;
    for (at, byte) in markup.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>' | b'[') => return (at + 1, values),
            (None, b'"' | b'\'') => (quote, values) = (Some(byte), values + 1),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    (markup.len(), values)
}
