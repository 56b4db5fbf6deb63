//! The one way to add to a page, so that a model's text can never become markup.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use tstate::{Error, ErrorKind};

use crate::units::counted;

/// A table with more rows shows the rest on request.
const FIRST_ROWS: usize = 12;

/// A page in the making. Only [`put`] writes to it.
#[derive(Default)]
pub struct Markup(pub(super) String);

/// Displays a value as text that is safe between tags and in a quoted attribute, in HTML and SVG alike.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&html_escape::encode_quoted_attribute(&self.0.to_string()))
    }
}

/// Adds a literal template to a page, with each value escaped.
macro_rules! put {
    ($page:expr, $template:literal $(, $value:expr)* $(,)?) => {{
        // A template that comes out of `concat!` cannot capture a variable, which would skip the escaping.
        let template = format_args!(concat!($template) $(, $crate::html::markup::Escaped(&$value))*);
        _ = std::fmt::Write::write_fmt(&mut $page.0, template);
    }};
}
pub(super) use put;

/// At most `most` characters of `text`, and an ellipsis if there were more.
pub fn clipped(text: impl Display, most: usize) -> String {
    let mut text = text.to_string();
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "…");
    }
    text
}

/// `text` in at most `most_lines` lines of `columns` characters, broken at spaces where there are any.
pub fn wrapped(text: &str, columns: usize, most_lines: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text;
    while let Some((end, next)) = rest.char_indices().nth(columns).filter(|_| lines.len() + 1 < most_lines) {
        let end = rest[..end + next.len_utf8()].rfind(' ').filter(|&space| space > 0).unwrap_or(end);
        lines.push(rest[..end].into());
        rest = rest[end..].trim_start();
    }
    lines.push(clipped(rest, columns));
    lines
}

/// As a browser reads it, however the source was checked out.
fn script() -> String {
    include_str!("page.js").replace('\r', "")
}

/// `word` if `applies`, as for a class or an attribute with no value.
pub fn when(applies: bool, word: &'static str) -> &'static str {
    if applies { word } else { "" }
}

impl Markup {
    /// The start of a document that may load nothing, and run nothing but our own script.
    pub fn begin(command: &str, model: &str) -> Self {
        let mut page = Self::default();
        put!(
            page,
            "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n\
             <meta http-equiv='Content-Security-Policy' \
             content=\"default-src 'none'; script-src 'sha256-{}'; style-src 'unsafe-inline'; \
             base-uri 'none'; form-action 'none'\">\n\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
             <title>{} – tstate {}</title>\n<style>\n",
            BASE64_STANDARD.encode(Sha256::digest(script())),
            model,
            command
        );
        page.0 += include_str!("page.css");
        put!(page, "</style></head><body><main>\n<header><p>tstate {}</p><h1>{}</h1></header>\n", command, model);
        page
    }

    /// The answer in a line. `tone` is `good`, `bad`, `open` or `plain`.
    pub fn headline(&mut self, tone: &'static str, text: impl Display) {
        put!(self, "<p id='headline' class='{}'>{}</p>\n", tone, text);
    }

    pub fn section(&mut self, id: &str, title: &str, fill: impl FnOnce(&mut Self)) {
        put!(self, "<section id='{}'><h2>{}</h2>\n", id, title);
        fill(self);
        put!(self, "</section>\n");
    }

    /// Small print: how to read something, or what is left out.
    pub fn aside(&mut self, text: impl Display) {
        put!(self, "<p class='aside'>{}</p>\n", text);
    }

    /// A table whose later `rows` are folded away, under a control that says how many there are.
    pub fn folded_table<R>(&mut self, titles: &[&str], rows: &[R], mut write_cells: impl FnMut(&mut Self, &R)) {
        // Folding away a row or two would save no room.
        let is_folded = rows.len() > FIRST_ROWS + 3;
        put!(self, "<div class='fold'><table class='bars'><thead><tr>");
        titles.iter().for_each(|title| put!(self, "<th>{}", title));
        put!(self, "<tbody>");
        for (index, row) in rows.iter().enumerate() {
            if is_folded && index == FIRST_ROWS {
                put!(self, "<tbody class='rest'>");
            }
            put!(self, "<tr>");
            write_cells(self, row);
        }
        put!(self, "</table>");
        if is_folded {
            put!(self, "<label><input type='checkbox'> Show all {}</label>", counted(rows.len() as u64, "row"));
        }
        put!(self, "</div>\n");
    }

    /// Says that `count` of something did not fit, if any did not.
    pub fn left_out(&mut self, count: usize, noun: &str, remedy: &str) {
        if count > 0 {
            self.aside(format_args!("Left out: {}. {remedy}", counted(count as u64, noun)));
        }
    }

    pub fn save(mut self, path: &Path) -> Result<(), Error> {
        put!(self, "<footer>tstate {}</footer></main><script type='module'>", env!("CARGO_PKG_VERSION"));
        self.0 += &script();
        put!(self, "</script></body></html>\n");
        let failed = |cause| Error::new(ErrorKind::Machine, format!("cannot write {}: {cause}", path.display()));
        tstate::write_whole(path, |file| std::io::Write::write_all(file, self.0.as_bytes())).map_err(failed)
    }
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn text_wraps_at_spaces_and_says_if_it_is_cut() {
        assert_eq!(wrapped("one two three", 7, 3), ["one two", "three"]);
        assert_eq!(wrapped("ääääääää", 3, 2), ["äää", "äää…"]);
        assert_eq!(wrapped("", 3, 2), [""]);
    }
}
