//! Standard output, as text or as one JSON object. Both are streamed, since a list of cycles may not fit in memory.
//!
//! A write never fails here. A closed pipe is no error, and any other failure comes out of [`Output::finish`].

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};
use tstate_core::{Error, ErrorKind};

/// How words stand out on a terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Doubtful,
    Heading,
}

pub struct Output {
    stdout: BufWriter<Box<dyn Write>>,
    failure: Option<io::Error>,
    colour: bool,
    json: bool,
    /// The brackets that are still to be closed.
    open: Vec<char>,
    /// Whether a comma must come before the next key or item.
    follows_item: bool,
}

/// How far an [`Output`] has got, so that another thread can end its JSON object.
pub struct Bookmark {
    json: bool,
    open: Vec<char>,
    follows_item: bool,
}

impl Output {
    pub fn new() -> Self {
        let stdout = BufWriter::new(Box::new(io::stdout()) as _);
        let colour = has_colour(io::stdout());
        Self { stdout, failure: None, colour, json: false, open: Vec::new(), follows_item: false }
    }

    pub fn bookmark(&mut self) -> Bookmark {
        self.flush();
        Bookmark { json: self.json, open: self.open.clone(), follows_item: self.follows_item }
    }

    pub fn after(bookmark: &Bookmark) -> Self {
        Self { json: bookmark.json, open: bookmark.open.clone(), follows_item: bookmark.follows_item, ..Self::new() }
    }

    /// Sends the report to standard error, since the command has another use for standard output.
    pub fn divert_to_stderr(&mut self) {
        (self.stdout, self.colour) = (BufWriter::new(Box::new(io::stderr()) as _), has_colour(io::stderr()));
    }

    /// Prints nothing from now on.
    pub fn discard(&mut self) {
        self.stdout = BufWriter::new(Box::new(io::sink()));
    }

    pub fn set_json(&mut self, json: bool) {
        self.json = json;
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Whether there is no point in writing more.
    pub fn is_closed(&self) -> bool {
        self.failure.is_some()
    }

    /// Lends the stream to code that writes bytes.
    pub fn stream(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut self.stdout).err();
        }
    }

    pub fn flush(&mut self) {
        self.stream(|stdout| stdout.flush());
    }

    pub fn finish(mut self) -> Result<(), Error> {
        if !self.open.is_empty() {
            self.close_to_top();
            self.close().put('\n');
        }
        self.flush();
        match self.failure.filter(|failure| failure.kind() != io::ErrorKind::BrokenPipe) {
            Some(cause) => Err(Error::new(ErrorKind::Machine, format!("cannot write to standard output: {cause}"))),
            None => Ok(()),
        }
    }

    fn put(&mut self, text: impl Display) -> &mut Self {
        self.stream(|stdout| write!(stdout, "{text}"));
        self
    }
}

/// Text.
impl Output {
    pub fn line(&mut self, text: impl Display) {
        self.put(printable(&text.to_string())).put('\n');
    }

    /// A line whose first words stand out.
    pub fn marked(&mut self, tone: Tone, head: &str, rest: impl Display) {
        let style = tone.style(self.colour);
        self.put(format_args!("{style}{}{style:#}", printable(head))).line(rest);
    }

    /// Rows under a header. A column is aligned to the left if `left` says so of its position.
    pub fn table(&mut self, header: &[&str], rows: &[Vec<String>], left: impl Fn(usize) -> bool) {
        let header: Vec<_> = header.iter().map(|title| title.to_string()).collect();
        let width = |column: usize| rows.iter().chain([&header]).map(|row| row[column].chars().count()).max();
        let widths: Vec<_> = (0..header.len()).filter_map(width).collect();
        self.marked(Tone::Heading, &aligned(&header, &widths, &left), "");
        rows.iter().for_each(|row| self.line(aligned(row, &widths, &left)));
    }
}

/// JSON. The outer object opens with its first key, and [`Output::finish`] closes it.
impl Output {
    pub fn key(&mut self, name: &str) -> &mut Self {
        if self.open.is_empty() {
            self.object();
        }
        self.text(name).put(':').follows_item = false;
        self
    }

    pub fn has_keys(&self) -> bool {
        !self.open.is_empty()
    }

    /// A value that displays as JSON, such as a number.
    pub fn value(&mut self, json: impl Display) -> &mut Self {
        if std::mem::replace(&mut self.follows_item, true) {
            self.put(',');
        }
        self.put(json)
    }

    pub fn text(&mut self, text: impl Display) -> &mut Self {
        self.value(quoted(text))
    }

    pub fn optional(&mut self, json: Option<impl Display>) -> &mut Self {
        match json {
            Some(json) => self.value(json),
            None => self.value("null"),
        }
    }

    pub fn values(&mut self, items: impl IntoIterator<Item: Display>) -> &mut Self {
        items.into_iter().fold(self.list(), Self::value).close()
    }

    pub fn object(&mut self) -> &mut Self {
        self.begin('{', '}')
    }

    pub fn list(&mut self) -> &mut Self {
        self.begin('[', ']')
    }

    fn begin(&mut self, opening: char, closing: char) -> &mut Self {
        self.value(opening).open.push(closing);
        self.follows_item = false;
        self
    }

    /// Ends the innermost object or list.
    pub fn close(&mut self) -> &mut Self {
        let closing = self.open.pop().expect("something is open");
        self.follows_item = true;
        self.put(closing)
    }

    /// Ends whatever an interrupted answer left open, so that the object stays well formed.
    pub fn close_to_top(&mut self) {
        while self.open.len() > 1 {
            self.close();
        }
    }
}

/// `text` as a JSON string.
pub fn quoted(text: impl Display) -> String {
    serde_json::Value::from(text.to_string()).to_string()
}

/// One row of a table.
pub fn aligned(cells: &[String], widths: &[usize], left: &impl Fn(usize) -> bool) -> String {
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
        let room = " ".repeat(width.saturating_sub(cell.chars().count()));
        if left(column) { format!("  {cell}{room}") } else { format!("  {room}{cell}") }
    };
    cells.iter().zip(widths).enumerate().map(pad).collect::<String>().trim_end().into()
}

/// A message on standard error.
pub fn remark(tone: Tone, head: &str, text: &str) {
    let style = tone.style(has_colour(io::stderr()));
    // In one write, so that it cannot mix with another process's.
    _ = io::stderr().write_all(format!("{style}{head}{style:#} {}\n", printable(text)).as_bytes());
}

impl Tone {
    fn style(self, colour: bool) -> Style {
        match self {
            _ if !colour => Style::new(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Doubtful => AnsiColor::Yellow.on_default().bold(),
            Self::Heading => Style::new().bold(),
        }
    }
}

pub fn is_capable_terminal(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn has_colour(stream: impl IsTerminal) -> bool {
    is_capable_terminal(stream) && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Names come from files, and must not be able to command the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
