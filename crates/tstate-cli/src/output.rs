//! Standard output, as text or as one JSON object. Both are streamed, since a list of cycles may not fit in memory.
//!
//! A write never fails here. A closed pipe is no error, and any other failure comes out of [`Output::finish`].

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use tstate::{Error, ErrorKind};

use crate::terminal::{Tone, aligned, has_colour, printable};

/// Clones share one stream, so that a cluster's watchdog can end the object that the main thread began.
#[derive(Clone)]
pub struct Output {
    stream: Arc<Mutex<Stream>>,
    json: bool,
}

struct Stream {
    to: BufWriter<Box<dyn Write + Send>>,
    failure: Option<io::Error>,
    colour: bool,
    position: Position,
}

/// Where the JSON object stands between two writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Start,
    AfterField,
    StartOfList,
    AfterItem,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let to = BufWriter::new(Box::new(io::stdout()) as _);
        let stream = Stream { to, failure: None, colour: has_colour(io::stdout()), position: Position::Start };
        Self { stream: Arc::new(stream.into()), json }
    }

    /// Sends whatever follows somewhere else.
    pub fn divert(&self, to: impl Write + Send + 'static, colour: bool) {
        let mut stream = self.stream.lock();
        stream.to = BufWriter::new(Box::new(to));
        stream.colour = colour;
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Whether there is no point in writing more.
    pub fn is_closed(&self) -> bool {
        self.stream.lock().failure.is_some()
    }

    /// Lends the stream to code that writes bytes.
    pub fn write(&self, write: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<()>) {
        let mut stream = self.stream.lock();
        if stream.failure.is_none() {
            stream.failure = write(&mut stream.to).err();
        }
    }

    pub fn flush(&self) {
        self.write(|to| to.flush());
    }

    /// Closes the JSON object, if there is one, and flushes.
    pub fn finish(&self) -> Result<(), Error> {
        match self.move_to(Position::Start) {
            Position::Start => {}
            Position::AfterField => self.write(|to| to.write_all(b"}\n")),
            _ => self.write(|to| to.write_all(b"]}\n")),
        }
        self.flush();
        match self.stream.lock().failure.as_ref().filter(|failure| failure.kind() != io::ErrorKind::BrokenPipe) {
            Some(cause) => Err(Error::new(ErrorKind::Machine, format!("cannot write to standard output: {cause}"))),
            None => Ok(()),
        }
    }

    pub fn line(&self, text: impl Display) {
        self.write(|to| writeln!(to, "{}", printable(&text.to_string())));
    }

    /// A line whose first words stand out.
    pub fn marked(&self, tone: Tone, head: &str, rest: impl Display) {
        let style = tone.style(self.stream.lock().colour);
        self.write(|to| write!(to, "{style}{}{style:#}", printable(head)));
        self.line(rest);
    }

    /// Rows under a header. A column is aligned to the left if `left` says so of its position.
    pub fn table(&self, header: &[&str], rows: &[Vec<String>], left: impl Fn(usize) -> bool) {
        let header: Vec<_> = header.iter().map(|title| title.to_string()).collect();
        let width = |column: usize| rows.iter().chain([&header]).map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
        self.marked(Tone::Heading, &aligned(&header, &widths, &left), "");
        rows.iter().for_each(|row| self.line(aligned(row, &widths, &left)));
    }

    /// Adds one field to the JSON object.
    pub fn field(&self, name: &str, value: impl Serialize) -> &Self {
        self.fields(BTreeMap::from([(name, value)]))
    }

    /// Adds every field of `object`, which must have one.
    pub fn fields(&self, object: impl Serialize) -> &Self {
        self.begin_field(Position::AfterField);
        self.write(|to| Ok(object.serialize(&mut Serializer::with_formatter(to, WithoutOuterBraces { depth: 0 }))?));
        self
    }

    /// Adds a field whose value is the [`item`](Self::item)s that follow. The next field ends the list.
    pub fn list(&self, name: &'static str) {
        self.begin_field(Position::StartOfList);
        self.write(|to| write!(to, "\"{name}\":["));
    }

    pub fn item(&self, value: impl Serialize) {
        let comma = if self.move_to(Position::AfterItem) == Position::AfterItem { "," } else { "" };
        self.write(|to| to.write_all(comma.as_bytes()).and_then(|()| Ok(serde_json::to_writer(to, &value)?)));
    }

    pub fn has_fields(&self) -> bool {
        self.stream.lock().position != Position::Start
    }

    fn begin_field(&self, after: Position) {
        let separator = match self.move_to(after) {
            Position::Start => "{",
            Position::AfterField => ",",
            _ => "],",
        };
        self.write(|to| to.write_all(separator.as_bytes()));
    }

    fn move_to(&self, position: Position) -> Position {
        std::mem::replace(&mut self.stream.lock().position, position)
    }
}

/// Lets the fields of several objects make up one.
struct WithoutOuterBraces {
    depth: usize,
}

impl Formatter for WithoutOuterBraces {
    fn begin_object<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth > 1 { to.write_all(b"{") } else { Ok(()) }
    }

    fn end_object<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.depth > 0 { to.write_all(b"}") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_object_is_well_formed_wherever_an_error_ends_it() {
        type Step = fn(&Output);
        let steps: [(Step, Value); 5] = [
            (|_| {}, json!({})),
            (|out| _ = out.fields(json!({"a": {"b": {}}, "\"": 1})), json!({"a": {"b": {}}, "\"": 1})),
            (|out| out.list("runs"), json!({"runs": []})),
            (|out| out.item(json!({"n": 1})), json!({"runs": [{"n": 1}]})),
            (|out| out.item([2]), json!({"runs": [{"n": 1}, [2]]})),
        ];
        for taken in 1..=steps.len() {
            let file = tempfile::NamedTempFile::new().unwrap();
            let out = Output::new(true);
            out.divert(file.reopen().unwrap(), false);
            let mut expected = json!({"error": "why"});
            for (step, fields) in &steps[..taken] {
                step(&out);
                expected.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
            }
            out.clone().field("error", "why").finish().unwrap();
            assert_eq!(serde_json::from_reader::<_, Value>(file).unwrap(), expected);
        }
    }
}
