//! The labels of a PNML node, in all the places where tools write them.
//!
//! An element or attribute that is not known to be harmless is refused: ignoring it could mean checking another net.

use std::cell::OnceCell;

use roxmltree::Node;
use tstate::Error;

use crate::net::structure::MAX_TOKENS;
use crate::source::excerpt;
use crate::xml::{Xml, elements, tag, text};

/// Drawing, notes, rates, whether a step is logged, data that no guard reads, and what analyses aim for.
#[rustfmt::skip]
const HARMLESS_ELEMENTS: &[&str] = &[
    "name", "graphics", "toolspecific", "label", "labels", "description", "comment", "note", "arcpath", "orientation",
    "tagged", "rate", "infiniteServer", "definition", "stategroup", "query", "k-bound", "feature", "constant",
    "custom_distribution", "finalmarkings", "finalMarkings", "finalMarking", "finalmarking", "silent", "invisible",
    "visible", "variables", "readVariable", "writeVariable",
];
#[rustfmt::skip]
const HARMLESS_ATTRIBUTES: &[&str] = &[
    "id", "name", "displayName", "x", "y", "positionX", "positionY", "nameOffsetX", "nameOffsetY", "markingOffsetX",
    "markingOffsetY", "angle", "infiniteServer", "player", "label", "silent", "invisible", "visible", "width", "height",
    "finalMarking",
];

/// The labels that change behaviour, and so are looked for at any depth of a `<toolspecific>`.
const DECISIVE_LABELS: &[&str] = &[
    "priority",
    "priorities",
    "timed",
    "immediate",
    "distributionType",
    "capacity",
    "guard",
    "arctype",
    "inhibitor",
    "reset",
];

/// A label's text, and the element to blame for it.
pub(super) type Label<'a> = (String, Node<'a, 'a>);

pub(super) fn is_harmless(node: Node) -> bool {
    HARMLESS_ELEMENTS.contains(&tag(node))
}

fn notes_of_tools<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    elements(node).filter(|&child| tag(child) == "toolspecific")
}

/// Whether `node` is a `<name>` or a `<property key="name">`.
fn is_called(node: Node, name: &str) -> bool {
    tag(node).eq_ignore_ascii_case(name) || node.attribute("key").is_some_and(|key| key.eq_ignore_ascii_case(name))
}

/// What the editor shows for a place or transition. It changes no behaviour, so no form of it is an error.
pub(super) fn shown_name(node: Node) -> Option<String> {
    let label = elements(node).find(|&child| tag(child) == "name");
    let inner = label.and_then(|label| elements(label).find(|&part| matches!(tag(part), "text" | "value")));
    let name = inner.or(label).map(text).or(node.attribute("name").map(str::to_owned))?;
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    (!name.is_empty() && !name.contains(char::is_control)).then_some(name)
}

/// Whether `inscription` is the guard that TAPAAL writes on an arc that has none.
fn is_any_age(inscription: &str) -> bool {
    inscription.chars().filter(|&c| c != ' ').eq("[0,inf)".chars())
}

pub(super) struct Labels<'a> {
    pub xml: &'a Xml<'a>,
    /// PIPE's name for the one kind of token.
    token_class: OnceCell<String>,
}

impl<'a> Labels<'a> {
    pub fn new(xml: &'a Xml<'a>) -> Self {
        Self { xml, token_class: OnceCell::new() }
    }

    /// The error for an element that is not read.
    pub fn refuse(&self, node: Node) -> Error {
        let feature = match tag(node) {
            "net" | "module" | "shared-place" | "shared-transition" => "several nets in one file",
            "delay" | "interval" | "colorinterval" => "time intervals",
            "colorinvariant" | "initialMarkingAge" => "the ages of tokens in timed-arc nets",
            "transportArc" => "transport arcs",
            other => {
                let cause = format!("<{other}> is not supported, and might change what the net does");
                return self.xml.unsupported(node, cause);
            }
        };
        self.xml.unsupported(node, format!("{feature} are not supported (found <{}>)", tag(node)))
    }

    /// Refuses any child or attribute of `node` that is neither harmless nor about to be `read`.
    pub fn admit(&self, node: Node<'a, 'a>, read: &[&str]) -> Result<(), Error> {
        if let Some(child) = elements(node).find(|&child| !is_harmless(child) && !read.contains(&tag(child))) {
            return Err(self.refuse(child));
        }
        notes_of_tools(node).try_for_each(|notes| self.admit_notes(notes, read))?;
        self.admit_attributes(node, read)
    }

    fn admit_attributes(&self, node: Node, read: &[&str]) -> Result<(), Error> {
        let mut names = node.attributes().filter(|attribute| attribute.namespace().is_none()).map(|a| a.name());
        names.find(|name| !HARMLESS_ATTRIBUTES.contains(name) && !read.contains(name)).map_or(Ok(()), |name| {
            let cause = format!("the attribute `{name}` is not supported, and might change what the net does");
            Err(self.xml.unsupported(node, cause))
        })
    }

    /// Refuses a `<toolspecific>` that holds a decisive label which is not about to be `read`.
    pub fn admit_notes(&self, notes: Node, read: &[&str]) -> Result<(), Error> {
        for node in notes.descendants().filter(Node::is_element) {
            let is_here = |name: &&&str| is_called(node, name) || node.has_attribute(**name);
            if let Some(name) = DECISIVE_LABELS.iter().filter(|name| !read.contains(name)).find(is_here) {
                let cause = format!("`{name}` is not supported in this place, and might change what the net does");
                return Err(self.xml.unsupported(node, cause));
            }
        }
        Ok(())
    }

    /// The label of `node` that goes by one of `names`. Tools write it as an attribute, as a child, or inside their
    /// `<toolspecific>`; and a child's text is in `<text>`, `<value>`, a `value` attribute or the child itself.
    pub fn label(&self, node: Node<'a, 'a>, names: &[&str]) -> Result<Option<Label<'a>>, Error> {
        let attribute = |owner: Node<'a, 'a>, name: &str| Some((owner.attribute(name)?.trim().to_owned(), owner));
        let mut found: Vec<Label> = names.iter().filter_map(|name| attribute(node, name)).collect();
        let mut labels: Vec<Node> = elements(node).filter(|&child| names.contains(&tag(child))).collect();
        for notes in notes_of_tools(node) {
            for &name in names {
                if DECISIVE_LABELS.contains(&name) {
                    found.extend(notes.descendants().filter_map(|inner| attribute(inner, name)));
                    labels.extend(notes.descendants().filter(|&inner| is_called(inner, name)));
                } else {
                    labels.extend(elements(notes).filter(|&child| tag(child) == name));
                }
            }
        }
        for label in labels {
            let earlier = found.len();
            found.push((text(label), label));
            found.extend(attribute(label, "value"));
            for part in elements(label).filter(|&part| !is_harmless(part)) {
                if !matches!(tag(part), "text" | "value") || elements(part).next().is_some() {
                    return Err(self.refuse(elements(part).next().unwrap_or(part)));
                }
                found.push((text(part), part));
            }
            // Its value may be in an attribute that goes by another name.
            if found[earlier..].iter().all(|(value, _)| value.is_empty()) {
                self.admit_attributes(label, &["key", "value"])?;
            }
        }
        found.retain(|(value, _)| !value.is_empty() && !is_any_age(value));
        if let Some((other, at)) = found.iter().find(|(value, _)| *value != found[0].0) {
            let cause = format!("the {} is given as both {} and {}", names[0], excerpt(&found[0].0), excerpt(other));
            return Err(self.xml.invalid(*at, cause));
        }
        Ok(found.pop())
    }

    /// A label that is true or false. One without a value could mean either.
    pub fn flag(&self, node: Node<'a, 'a>, name: &str) -> Result<Option<bool>, Error> {
        let bare = || node.descendants().find(|&inner| is_called(inner, name)).map(|at| (String::new(), at));
        let Some((value, at)) = self.label(node, &[name])?.or_else(bare) else { return Ok(None) };
        match value.to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(Some(true)),
            "false" | "0" => Ok(Some(false)),
            _ => Err(self.xml.invalid(at, format!("`{name}` must be `true` or `false`, not {}", excerpt(&value)))),
        }
    }

    /// Refuses a label unless it has one of the values that editors write to mean that `feature` is not in use.
    pub fn require_neutral(
        &self,
        node: Node<'a, 'a>,
        name: &str,
        neutral: &[&str],
        feature: &str,
    ) -> Result<(), Error> {
        match self.label(node, &[name])? {
            Some((value, at)) if !neutral.contains(&value.replace(' ', "").to_ascii_lowercase().as_str()) => {
                Err(self.xml.unsupported(at, format!("{feature} are not supported (found {})", excerpt(&value))))
            }
            _ => Ok(()),
        }
    }

    /// A number of tokens: `3`, or PIPE's `Default,3`.
    pub fn count(&self, (value, at): Label, what: &str) -> Result<u64, Error> {
        let unsupported = |cause: &str| Err(self.xml.unsupported(at, format!("{cause} (found {})", excerpt(&value))));
        if value.starts_with(['[', '(']) && value.contains(',') {
            return unsupported("the time guards of timed-arc nets are not supported");
        }
        let digits = match value.split_once(',') {
            Some((class, rest)) if class.contains(char::is_alphabetic) => {
                if rest.contains(',') || self.token_class.get_or_init(|| class.into()) != class {
                    return unsupported("PIPE's coloured nets, with several token classes, are not supported");
                }
                rest.trim()
            }
            _ => &value,
        };
        match digits.parse::<u64>() {
            Ok(count) if count <= MAX_TOKENS => Ok(count),
            Err(error) if *error.kind() != std::num::IntErrorKind::PosOverflow => {
                Err(self.xml.invalid(at, format!("the {what} must be a whole number, not {}", excerpt(&value))))
            }
            _ => unsupported(&format!("the {what} is above the limit of {MAX_TOKENS}")),
        }
    }

    /// The tokens of a place's `initialMarking`.
    pub fn initial_tokens(&self, place: Node<'a, 'a>) -> Result<u64, Error> {
        self.label(place, &["initialMarking"])?.map_or(Ok(0), |label| self.count(label, "marking"))
    }
}
