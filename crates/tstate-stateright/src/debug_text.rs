//! Reads the fields of a state out of its `Debug` text, so that a trace can show which ones a step changed.
//!
//! Text that does not look like the derive's is kept as it is.

use std::fmt::Debug;

use tstate::Value;

/// Anything deeper stays text.
const MAX_DEPTH: usize = 16;

pub fn value(value: &impl Debug) -> Value {
    parse(&format!("{value:?}"), MAX_DEPTH)
}

pub fn state<S: Debug>(state: &S) -> Value {
    let own_name = std::any::type_name::<S>().split('<').next().and_then(|path| path.rsplit("::").next());
    match value(state) {
        // A struct's name tells nothing, whereas a variant's does.
        Value::Variant(name, fields) if Some(&*name) == own_name => *fields,
        value => value,
    }
}

fn parse(text: &str, depth: usize) -> Value {
    let text = text.trim();
    let plain = || match (text.parse(), text.parse()) {
        (Ok(number), _) => Value::Int(number),
        (_, Ok(truth)) => Value::Bool(truth),
        _ => Value::Name(text.into()),
    };
    depth.checked_sub(1).and_then(|depth| compound(text, depth)).unwrap_or_else(plain)
}

fn compound(text: &str, depth: usize) -> Option<Value> {
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    let mut rest = rest.trim_start().chars();
    let brackets = (rest.next()?, rest.next_back()?);
    let mut items = split(rest.as_str(), ',')?;
    items.pop_if(|last| last.trim().is_empty());
    let values = || items.iter().map(|item| parse(item, depth)).collect::<Vec<_>>();
    let pairs = || items.iter().map(|item| <[&str; 2]>::try_from(split(item, ':')?).ok()).collect::<Option<Vec<_>>>();
    let named = |contents| Value::Variant(name.into(), Box::new(contents));
    Some(match (brackets, name.is_empty()) {
        (('[', ']'), true) => Value::List(values()),
        (('(', ')'), true) => Value::Tuple(values()),
        (('(', ')'), false) => match values() {
            // A lone tuple keeps its own brackets, or it would read as several fields.
            mut fields if fields.len() == 1 && !matches!(fields[0], Value::Tuple(_)) => named(fields.pop()?),
            fields => named(Value::Tuple(fields)),
        },
        (('{', '}'), false) => named(Value::Struct(
            pairs()?.iter().map(|[field, text]| (field.trim().into(), parse(text, depth))).collect(),
        )),
        // Sorted, since equal hash collections may list their items in different orders.
        (('{', '}'), true) => match pairs().filter(|pairs| !pairs.is_empty()) {
            Some(pairs) => Value::Map(sorted(pairs.iter().map(|[k, v]| (parse(k, depth), parse(v, depth))).collect())),
            None => Value::Set(sorted(values())),
        },
        _ => return None,
    })
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

/// `text` with the items of each set or map in order, so that equal hash collections read the same on every run.
pub fn sort_sets(text: &str) -> String {
    let mut sorted = String::new();
    // Where each open brace is in `sorted`. Inner collections close first, and so are in order before they are compared.
    let mut open = Vec::new();
    let mut start = 0;
    for (at, brace) in unquoted(text).0.into_iter().filter(|(_, c)| matches!(c, '{' | '}')) {
        sorted.push_str(&text[std::mem::replace(&mut start, at)..at]);
        if brace == '{' {
            open.push(sorted.len() + 1);
        } else if let Some(inside) = open.pop().filter(|_| open.len() < MAX_DEPTH)
            // A struct has a space inside its braces.
            && !sorted[inside..].starts_with(char::is_whitespace)
            && let Some(items) = split(&sorted[inside..], ',')
        {
            let key = |item: &str| split(item, ':').map(|parts| parse(parts[0], MAX_DEPTH));
            let mut items: Vec<_> = items.iter().map(|item| (key(item), item.trim())).collect();
            if !items.is_sorted() {
                items.sort();
                let items = items.iter().map(|(_, item)| *item).collect::<Vec<_>>().join(", ");
                sorted.replace_range(inside.., &items);
            }
        }
    }
    sorted + &text[start..]
}

/// The characters outside quotes with their positions, and whether the quotes balance.
fn unquoted(text: &str) -> (Vec<(usize, char)>, bool) {
    let mut outside = Vec::new();
    let mut quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some(_), '\\') => _ = chars.next(),
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '"' | '\'') => quote = Some(c),
            (None, _) => outside.push((at, c)),
        }
    }
    (outside, quote.is_none())
}

/// Cuts `text` at each `separator` outside brackets and quotes, unless those do not balance.
fn split(text: &str, separator: char) -> Option<Vec<&str>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let (outside, is_balanced) = unquoted(text);
    for (at, c) in outside {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            _ if c == separator && depth == 0 => parts.push(&text[std::mem::replace(&mut start, at + 1)..at]),
            _ => {}
        }
    }
    parts.push(&text[start..]);
    (depth == 0 && is_balanced).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_of_any_form_shows_as_it_was_written() {
        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        for text in [
            r#"[Some((1, -2)), Pair(true, "a, \"b]"), ',', '\'', {1, 2}, {Id(0): [], Id(1): {}}, Put {key: ()}]"#,
            "(1) -> (2)",
            "it's [open",
            "Hidden { a: 1, .. }",
            "é",
            "",
            &deep,
        ] {
            assert_eq!(parse(text, MAX_DEPTH).to_string(), text);
        }
    }

    #[test]
    fn only_sets_and_maps_are_sorted_in_a_name() {
        for (text, sorted) in [
            ("Id(0) → Tell({10, 9}) → Id(1)", "Id(0) → Tell({9, 10}) → Id(1)"),
            (
                "Put { z: {{3, 2}, {4, 1}}, a: {10: [2, 1], 9: []} }",
                "Put { z: {{1, 4}, {2, 3}}, a: {9: [], 10: [2, 1]} }",
            ),
            (r#"Say("{b, a}", {})"#, r#"Say("{b, a}", {})"#),
            ("} é {1,2} {", "} é {1,2} {"),
        ] {
            assert_eq!(sort_sets(text), sorted);
        }
    }

    #[test]
    fn fields_are_found_and_sets_are_sorted() {
        let [before, after] = ["[1, {10, 9}]", "[1, {9, 3, 10}]"].map(|text| parse(text, MAX_DEPTH));
        assert_eq!(before.to_json(), "[1,[9,10]]");
        assert_eq!(before.changes(&after)[0].to_string(), "[1]: +3");
    }
}
