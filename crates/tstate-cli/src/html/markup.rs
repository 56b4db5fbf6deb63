//! The one way to add to a page, so that a model's text can never become markup.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use tstate::{Error, ErrorKind};

use crate::units::counted;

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

/// `word` if `applies`, as for a class or an attribute with no value.
pub fn when(applies: bool, word: &'static str) -> &'static str {
    if applies { word } else { "" }
}

impl Markup {
    /// The start of a document that may run nothing and load nothing.
    pub fn begin(command: &str, model: &str) -> Self {
        let mut page = Self::default();
        put!(
            page,
            "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n\
             <meta http-equiv='Content-Security-Policy' \
             content=\"default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n\
             <meta name='viewport' content='width=device-width, initial-scale=1'>\n\
             <title>{} – tstate {}</title>\n<style>\n",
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

    pub fn section(&mut self, id: &'static str, title: &str, fill: impl FnOnce(&mut Self)) {
        put!(self, "<section id='{}'><h2>{}</h2>\n", id, title);
        fill(self);
        put!(self, "</section>\n");
    }

    /// Small print: how to read something, or what is left out.
    pub fn aside(&mut self, text: impl Display) {
        put!(self, "<p class='aside'>{}</p>\n", text);
    }

    /// Says that `count` of something did not fit, if any did not.
    pub fn left_out(&mut self, count: usize, noun: &str, remedy: &str) {
        if count > 0 {
            self.aside(format_args!("Left out: {}. {remedy}", counted(count as u64, noun)));
        }
    }

    pub fn save(mut self, path: &Path) -> Result<(), Error> {
        put!(self, "<footer>tstate {}</footer></main></body></html>\n", env!("CARGO_PKG_VERSION"));
        let failed = |cause| Error::new(ErrorKind::Machine, format!("cannot write {}: {cause}", path.display()));
        tstate::write_whole(path, |file| std::io::Write::write_all(file, self.0.as_bytes())).map_err(failed)
    }
}
