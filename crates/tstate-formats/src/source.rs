//! The one place where a file becomes text, and where an error gets its file and line.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use tstate::{Budget, Cancel, Error, ErrorKind, Stop};

use crate::meter::Meter;

const MAX_FILE_BYTES: u64 = 2 << 30;

/// A file is read, and its memory set aside, in pieces of this size.
const PIECE_BYTES: u64 = 1 << 20;

/// The most characters of a user's text that a message repeats.
const EXCERPT_CHARS: usize = 80;

/// Makes something of a file's name and contents.
pub(crate) trait Parse<T>: FnOnce(&str, &[u8], &Meter) -> Result<T, Error> {}

impl<T, F: FnOnce(&str, &[u8], &Meter) -> Result<T, Error>> Parse<T> for F {}

/// Has no deadline, but a small file that unfolds beyond the machine's memory is still an error and not a crash.
fn default_budget() -> Budget {
    Budget::new(None, Cancel::new(), None)
}

pub(crate) fn parse<T>(name: &str, bytes: &[u8], parse: impl Parse<T>) -> Result<T, Error> {
    parse(name, bytes, &Meter::new(&default_budget())).map_err(|error| explain_limit(name, error))
}

pub(crate) fn read<T>(path: &Path, parse: impl Parse<T>) -> Result<T, Error> {
    read_metered(path, &Meter::new(&default_budget()), parse)
}

/// As [`read`], but returns as soon as `budget` runs out.
pub(crate) fn read_within<T: Send + 'static>(
    path: &Path,
    budget: &Budget,
    parse: impl Parse<T> + Send + 'static,
) -> Result<T, Error> {
    let own_path = path.to_owned();
    tstate::interruptible(budget, move |budget| read_metered(&own_path, &Meter::new(budget), parse))
        .map_err(|error| explain_limit(&path.display().to_string(), error))
}

fn read_metered<T>(path: &Path, meter: &Meter, parse: impl Parse<T>) -> Result<T, Error> {
    let name = path.display().to_string();
    let result = contents(path, &name, meter).and_then(|bytes| parse(&name, &bytes, meter));
    result.map_err(|error| explain_limit(&name, error))
}

fn contents(path: &Path, name: &str, meter: &Meter) -> Result<Vec<u8>, Error> {
    let unreadable = |cause| Error::new(ErrorKind::Input, format!("cannot read {name}: {cause}"));
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    check_size(name, size)?;
    meter.hold(size as usize)?;
    let mut bytes = Vec::with_capacity(size as usize);
    loop {
        let piece = (&file).take(PIECE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        if piece == 0 {
            return Ok(bytes);
        }
        // A pipe has no size until it has been read.
        check_size(name, bytes.len() as u64)?;
        meter.hold(if bytes.len() as u64 > size { piece } else { 0 })?;
        meter.check()?;
    }
}

fn explain_limit(name: &str, error: Error) -> Error {
    let reason = match error.kind() {
        ErrorKind::Incomplete(Stop::Time) => "the time ran out",
        ErrorKind::Incomplete(Stop::Memory) => "the memory budget ran out",
        ErrorKind::Incomplete(_) => "the run was cancelled",
        _ => return error,
    };
    Error::new(error.kind(), format!("{name}: {reason} while the file was being read"))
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
    pub meter: &'a Meter,
    /// The encoding that some bytes did not follow. They have become U+FFFD.
    broken: Option<&'static Encoding>,
}

impl<'a> InputFile<'a> {
    /// Decodes `bytes` as `encoding`, unless a byte order mark says otherwise.
    pub fn decode(
        name: &'a str,
        bytes: &'a [u8],
        encoding: &'static Encoding,
        meter: &'a Meter,
    ) -> Result<Self, Error> {
        check_size(name, bytes.len() as u64)?;
        if encoding != UTF_8 || str::from_utf8(bytes).is_err() {
            meter.hold(bytes.len().saturating_mul(3))?;
        }
        let (mut text, encoding, broken) = encoding.decode(bytes);
        if text.contains('\r') {
            meter.hold(text.len().saturating_mul(2))?;
            text = text.replace("\r\n", "\n").replace('\r', "\n").into();
        }
        Ok(Self { name, text, meter, broken: broken.then_some(encoding) })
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
