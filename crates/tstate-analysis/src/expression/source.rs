//! The text of an expression, kept so that an error can point into it.

use std::fmt::Display;

use tstate_core::{Error, ErrorKind};

/// An error shows at most this many characters on each side of the place at fault.
const CONTEXT_CHARS: usize = 50;

/// What the user wrote.
#[derive(Clone, Copy)]
pub(crate) struct ExpressionText<'a>(pub &'a str);

impl ExpressionText<'_> {
    /// An error that points at byte `at`.
    #[cold]
    pub fn error(self, at: usize, problem: impl Display) -> Error {
        let (before, after) = self.0.split_at(at);
        let in_line = before.rsplit('\n').next().unwrap_or_default();
        let column = in_line.chars().count() + 1;
        let line = match self.0.trim_end().contains('\n') {
            true => format!("line {}, ", before.matches('\n').count() + 1),
            false => String::new(),
        };
        let printable = |c: char| if c.is_control() { ' ' } else { c };
        let hidden = (column - 1).saturating_sub(CONTEXT_CHARS);
        let left = if hidden > 0 { "..." } else { "" }.chars().chain(in_line.chars().skip(hidden).map(printable));
        let left: String = left.collect();
        let right = excerpt(after.lines().next().unwrap_or_default());
        let indent = left.chars().count();
        Error::new(ErrorKind::Input, format!("{line}column {column}: {problem}\n  {left}{right}\n  {:indent$}^", ""))
    }
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(CONTEXT_CHARS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
