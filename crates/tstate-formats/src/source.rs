//! The one place where a file becomes text, and where an error gets its file and line.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use tstate::{Error, ErrorKind};

const MAX_FILE_BYTES: u64 = 2 << 30;

/// The most characters of a user's text that a message repeats.
const EXCERPT_CHARS: usize = 80;

/// Gives `parse` the name and contents of the file at `path`.
pub(crate) fn read<T>(path: &Path, parse: impl FnOnce(&str, &[u8]) -> Result<T, Error>) -> Result<T, Error> {
    let name = path.display().to_string();
    let unreadable = |cause| Error::new(ErrorKind::Input, format!("cannot read {name}: {cause}"));
    let file = File::open(path).map_err(unreadable)?;
    check_size(&name, file.metadata().map_err(unreadable)?.len())?;
    let mut bytes = Vec::new();
    // A pipe has no size until it has been read.
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    parse(&name, &bytes)
}

fn check_size(name: &str, bytes: u64) -> Result<(), Error> {
    if bytes > MAX_FILE_BYTES {
        let message = format!("{name}: the file is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

/// The text of a file. Its lines end in `\n`.
pub(crate) struct InputFile<'a> {
    name: &'a str,
    pub text: Cow<'a, str>,
    /// The encoding that some bytes did not follow. They have become U+FFFD.
    broken: Option<&'static Encoding>,
}

impl<'a> InputFile<'a> {
    /// Decodes `bytes` as `encoding`, unless a byte order mark says otherwise.
    pub fn decode(name: &'a str, bytes: &'a [u8], encoding: &'static Encoding) -> Result<Self, Error> {
        check_size(name, bytes.len() as u64)?;
        let (mut text, encoding, broken) = encoding.decode(bytes);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        Ok(Self { name, text, broken: broken.then_some(encoding) })
    }

    /// Refuses a file with bytes that could not be decoded, since two names might then read as one.
    pub fn intact(self) -> Result<Self, Error> {
        let Some(encoding) = self.broken else { return Ok(self) };
        let line = self.line_at(self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        Err(self.invalid(line, format!("the text is not valid {}; save the file as UTF-8", encoding.name())))
    }

    /// The lines that are not blank, trimmed, with their numbers.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
    }

    /// The line of the byte at `offset`. It counts from the start, so it is for errors only.
    pub fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    pub fn invalid(&self, line: usize, cause: impl Display) -> Error {
        Error::new(ErrorKind::Input, format!("{}:{line}: {cause}", self.name))
    }

    pub fn unsupported(&self, line: usize, cause: impl Display) -> Error {
        Error::new(ErrorKind::Unsupported, format!("{}:{line}: {cause}", self.name))
    }
}

/// A user's text in backquotes for a message: short, and with no character that a terminal would obey.
pub(crate) fn excerpt(text: &str) -> String {
    let shown: String = text.chars().take(EXCERPT_CHARS).collect();
    let rest = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{rest}`", shown.replace(char::is_control, "\u{fffd}"))
}
