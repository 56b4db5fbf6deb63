//! How a name is spelt in an expression, and which one a user may have meant.

use std::borrow::Cow;

use super::source::excerpt;

/// Words that are a name only when quoted.
const RESERVED: [&str; 15] =
    ["X", "F", "G", "U", "R", "W", "EX", "AX", "EF", "AF", "EG", "AG", "true", "false", "dead"];

pub(super) fn in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub(super) fn is_reserved(word: &str) -> bool {
    RESERVED.contains(&word)
}

/// `name` as an expression must spell it: in quotes, unless it is a plain word.
pub fn quote(name: &str) -> Cow<'_, str> {
    if name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(in_word) && !is_reserved(name) {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")).into()
}

/// The end of a message about the unknown name `wanted`: the nearest of `known`, or else the first few.
pub fn suggestion<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 8;
    let mut known: Vec<_> = known.into_iter().collect();
    known.dedup();
    let wanted = excerpt(wanted).to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&wanted, &name.to_lowercase());
    match known.iter().min_by_key(|name| distance(name)) {
        None => String::new(),
        Some(name) if distance(name) <= wanted.chars().count().div_ceil(2) => {
            format!("; did you mean `{}`?", quote(name))
        }
        Some(_) => {
            let listed: Vec<_> = known.iter().take(LISTED).map(|name| format!("`{}`", quote(name))).collect();
            format!("; the choices are {}{}", listed.join(", "), if known.len() > LISTED { ", ..." } else { "" })
        }
    }
}
