//! Rewrites a part's formulas and actions with the names that they have in the whole.

use std::collections::BTreeSet;

use crate::declared::Declared;
use crate::pack::Shape;

pub struct Scope<'a> {
    pub name: &'a str,
    pub prefix: &'a str,
    pub shape: Shape,
    pub declared: &'a Declared,
}

fn in_quotes(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// The first byte of `text` that is one of `ends`, outside quotes and brackets, or else its length.
fn find_outside(text: &str, ends: &[char]) -> usize {
    let mut depth = 0;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            _ if depth == 0 && ends.contains(&c) => return at,
            '(' => depth += 1,
            ')' => depth -= 1,
            '"' => _ = chars.nth(text[at..][..quoted_len(&text[at..])].chars().count().saturating_sub(2)),
            _ => {}
        }
    }
    text.len()
}

/// The length of the quoted name that `text` starts with.
fn quoted_len(text: &str) -> usize {
    let mut escaped = true;
    let closes = |c| {
        let was_escaped = std::mem::replace(&mut escaped, false);
        escaped = c == '\\' && !was_escaped;
        c == '"' && !was_escaped
    };
    text.find(closes).map_or(text.len(), |at| at + 1)
}

impl Scope<'_> {
    /// `None` if it has a `*` for any name, and the part does not list its actions.
    pub fn actions(&self, mut text: &str) -> Option<String> {
        let mut actions = Vec::new();
        while !text.is_empty() {
            let (action, rest) = text.split_at(find_outside(text, &[',']));
            let action = action.trim();
            text = rest.get(1..).unwrap_or_default();
            if let Some(process) = action.strip_prefix('*') {
                let named = self.declared.actions.iter().filter(|own| process.is_empty() || own.process().is_some());
                let names: BTreeSet<_> =
                    named.map(|own| in_quotes(&format!("{}{}", self.prefix, own.name()))).collect();
                names.first()?;
                actions.extend(names.into_iter().map(|name| name + process));
            } else if let Some(quoted) = action.strip_prefix('"') {
                actions.push(format!("{}{quoted}", in_quotes(self.prefix).trim_end_matches('"')));
            } else {
                actions.push(format!("{}{action}", self.prefix));
            }
        }
        Some(actions.join(", "))
    }

    /// What cannot be rewritten keeps its name, which the whole then refuses.
    pub fn formula(&self, mut text: &str) -> String {
        let mut whole = String::new();
        while let Some(first) = text.chars().next() {
            let word = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
            let (token, rest) = text.split_at(if first == '"' { quoted_len(text) } else { word.max(first.len_utf8()) });
            text = rest;
            if let ("enabled" | "taken", Some(inside)) = (token, rest.trim_start().strip_prefix('(')) {
                let (actions, rest) = inside.split_at(find_outside(inside, &[')']));
                whole += &format!("{token}({}", self.actions(actions).unwrap_or_else(|| format!("{}*", self.prefix)));
                text = rest;
            } else {
                let is_inner = whole.trim_end().ends_with('.') && !whole.trim_end().ends_with("..");
                whole += &self.renamed(token).filter(|_| !is_inner).unwrap_or_else(|| token.into());
            }
        }
        whole
    }

    fn renamed(&self, token: &str) -> Option<String> {
        // An operator is a name only in quotes.
        const OPERATORS: &str = "X F G U R W E A EX AX EF AF EG AG true false dead";
        let is_it =
            |name: &str| token == in_quotes(name) || token == name && !OPERATORS.split(' ').any(|word| word == name);
        if let Some((name, _)) = self.declared.propositions.iter().find(|(name, _)| is_it(name)) {
            return Some(in_quotes(&format!("{}{name}", self.prefix)));
        }
        match &self.shape {
            Shape::Struct(fields) => {
                fields.iter().any(|(name, _)| is_it(name)).then(|| format!("{}.{token}", in_quotes(self.name)))
            }
            _ => is_it("state").then(|| in_quotes(self.name)),
        }
    }
}
