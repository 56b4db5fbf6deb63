//! A model's text, and messages that point into it.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use tstate::{Error, ErrorKind};

use crate::meter::Meter;

const MAX_FILE_BYTES: usize = 16 << 20;

/// The most characters of the user's text that a message repeats: as an excerpt, and on each side of a caret.
const SHOWN_CHARS: usize = 80;

/// Bytes of the text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

pub struct Source {
    name: String,
    /// Its lines end in `\n`.
    pub text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path, meter: &mut Meter) -> Result<Self, Error> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::new(ErrorKind::Input, format!("cannot read {name}: {cause}")))?;
        Self::new(&name, &bytes, meter)
    }

    /// Bytes that are not UTF-8 do no harm in comments and strings, and the lexer refuses them elsewhere.
    pub fn new(name: &str, bytes: &[u8], meter: &mut Meter) -> Result<Self, Error> {
        if bytes.len() > MAX_FILE_BYTES {
            let message = format!("{name}: the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        // The bytes, their text as it is converted, and the start of each line.
        let lines = bytes.iter().filter(|byte| matches!(byte, b'\n' | b'\r')).count();
        meter.hold(3 * bytes.len() + size_of::<usize>() * lines)?;
        let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Self { name: name.into(), text, line_starts })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn at(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }

    /// The text of `span` in backquotes, on one line.
    pub fn quote(&self, span: Span) -> String {
        let text = self.at(span);
        let shown: String = text.chars().take(SHOWN_CHARS).collect();
        format!("`{}{}`", one_line(&shown), if shown.len() < text.len() { "…" } else { "" })
    }

    /// The line of `span`, from 1, and its text before the span.
    fn line(&self, span: Span) -> (usize, &str) {
        let line = self.line_starts.partition_point(|&start| start <= span.start);
        (line, &self.text[self.line_starts[line - 1]..span.start])
    }

    /// As in `cache.m:12:5`.
    pub fn place(&self, span: Span) -> String {
        let (line, before) = self.line(span);
        format!("{}:{line}:{}", self.name, before.chars().count() + 1)
    }

    /// The place and the cause, and then the line with a caret under the place.
    pub fn explain(&self, span: Span, cause: impl Display) -> String {
        let (line, before) = self.line(span);
        let skipped = before.chars().count().saturating_sub(SHOWN_CHARS);
        let before = before.chars().skip(skipped);
        let indent = " ".repeat(before.clone().count());
        let after = self.text[span.start..].chars().take_while(|&c| c != '\n').take(SHOWN_CHARS);
        let shown: String = before.chain(after).map(|c| if c.is_control() { ' ' } else { c }).collect();
        let margin = " ".repeat(line.to_string().len());
        format!("{}: {cause}\n  {line} | {shown}\n  {margin} | {indent}^", self.place(span))
    }

    #[cold]
    pub fn invalid(&self, span: Span, cause: impl Display) -> Error {
        Error::new(ErrorKind::Input, self.explain(span, cause))
    }

    #[cold]
    pub fn unsupported(&self, span: Span, cause: impl Display) -> Error {
        Error::new(ErrorKind::Unsupported, self.explain(span, cause))
    }
}

/// `text` with single spaces between its words, and no character that a terminal would obey.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "\u{fffd}")
}
