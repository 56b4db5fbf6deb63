//! Text for people: colour, columns, and remarks on standard error.

use std::cell::RefCell;
use std::io::{self, IsTerminal, Write};

use clap::builder::styling::{AnsiColor, Style};

/// How words stand out on a terminal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Doubtful,
    Heading,
}

impl Tone {
    pub fn style(self, colour: bool) -> Style {
        match self {
            _ if !colour => Style::new(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Doubtful => AnsiColor::Yellow.on_default().bold(),
            Self::Heading => Style::new().bold(),
        }
    }
}

/// One row of a table. A column is aligned to the left if `left` says so of its position.
pub fn aligned(cells: &[String], widths: &[usize], left: &impl Fn(usize) -> bool) -> String {
    let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
        let room = " ".repeat(width.saturating_sub(cell.chars().count()));
        if left(column) { format!("  {cell}{room}") } else { format!("  {room}{cell}") }
    };
    cells.iter().zip(widths).enumerate().map(pad).collect::<String>().trim_end().into()
}

thread_local!(static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) });

/// Runs `work`, and gives this thread's remarks instead of printing them.
pub fn collect_remarks<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    COLLECTED.set(Some(Vec::new()));
    (work(), COLLECTED.take().unwrap_or_default())
}

/// A message on standard error.
pub fn remark(tone: Tone, head: &str, text: &str) {
    let collect = |remarks: &mut Vec<String>| remarks.push(format!("{head} {}", printable(text)));
    if COLLECTED.with_borrow_mut(|remarks| remarks.as_mut().map(collect)).is_some() {
        return;
    }
    let style = tone.style(has_colour(io::stderr()));
    // In one write, so that it cannot mix with another process's.
    _ = io::stderr().write_all(format!("{style}{head}{style:#} {}\n", printable(text)).as_bytes());
}

pub fn is_capable_terminal(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

pub fn has_colour(stream: impl IsTerminal) -> bool {
    is_capable_terminal(stream) && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Names come from files, and must not be able to command the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}
