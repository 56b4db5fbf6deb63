//! A state as a table of fields, with what a step changed in them.

use std::collections::BTreeMap;

use tstate::Value;

use super::markup::{Markup, clipped, put, when};
use crate::units::{counted, grouped};

/// The most room that one state gets.
pub const MOST_BYTES: usize = 48 << 10;
const FIELD_MARKUP_BYTES: usize = 32;

/// A state with no more fields than this shows them all in their order, so that nothing moves between steps.
const FEW_FIELDS: usize = 16;

const NAME_CHARACTERS: usize = 200;
const VALUE_CHARACTERS: usize = 2000;

pub struct Field<'a> {
    path: String,
    value: &'a Value,
    /// Its value a step earlier, if that differs.
    before: Option<&'a Value>,
}

/// A state that has no trace.
pub fn write_alone(page: &mut Markup, state: &Value) {
    write(page, &fields(None, state), MOST_BYTES);
}

/// How many rows show before anything is unfolded.
pub fn rows(fields: &[Field]) -> usize {
    fields.iter().filter(|field| !is_folded(field, fields)).count()
}

fn is_folded(field: &Field, all: &[Field]) -> bool {
    all.len() > FEW_FIELDS && field.before.is_none() && is_zero(field.value)
}

/// Writes as many fields as fit in `bytes`: first those that changed, then those that are not zero.
pub fn write(page: &mut Markup, fields: &[Field], bytes: usize) {
    let mut by_interest: Vec<_> = fields.iter().enumerate().collect();
    by_interest.sort_by_key(|(_, field)| (field.before.is_none(), is_zero(field.value)));
    let mut rows = Vec::new();
    let mut used = 0;
    for &(position, field) in &by_interest {
        let row = row(field, VALUE_CHARACTERS.min(bytes / 3));
        used += row.0.len().max(FIELD_MARKUP_BYTES);
        rows.push((position, row));
        if used >= bytes {
            break;
        }
    }
    if fields.len() <= FEW_FIELDS {
        rows.sort_unstable_by_key(|row| row.0);
    }
    let write_rows = |page: &mut Markup, rows: &[(usize, Markup)]| {
        put!(page, "<table class='fields'>");
        rows.iter().for_each(|(_, row)| page.0 += &row.0);
        put!(page, "</table>");
    };
    let (open, folded) = rows.split_at(rows.partition_point(|row| !is_folded(&fields[row.0], fields)));
    write_rows(page, open);
    if !folded.is_empty() {
        let count = counted((fields.len() - open.len()) as u64, "other field");
        put!(page, "<details class='zeros'><summary>{}: zero, false or empty</summary>", count);
        write_rows(page, folded);
    }
    if let rest @ [(_, first), ..] = &by_interest[rows.len()..] {
        let what = match rest.iter().filter(|(_, field)| field.before.is_some()).count() {
            0 if is_zero(first.value) => "all unchanged and zero, false or empty".into(),
            0 => "all unchanged".into(),
            changed => format!("of which {} changed", grouped(changed as u64)),
        };
        page.aside(format_args!("Left out: {}, {what}.", counted(rest.len() as u64, "field")));
    }
    if !folded.is_empty() {
        put!(page, "</details>");
    }
}

/// Each value in it has at most `most` characters.
fn row(field: &Field, most: usize) -> Markup {
    let mut row = Markup::default();
    let path = clipped(&field.path, NAME_CHARACTERS);
    let value = clipped(field.value, most);
    let Some(before) = field.before else {
        put!(row, "<tr><th>{}<td>{}", path, value);
        return row;
    };
    put!(row, "<tr class='changed'><th>{}<td>", path);
    // The items come first, where a long collection cannot push them out of view.
    match moved_items(before, field.value) {
        Some(items) => {
            write_items(&mut row, &items, most);
            put!(row, "<p>now {}</p>", value);
        }
        None => put!(row, "<b>{}</b> <small>was {}</small>", value, clipped(before, most)),
    }
    row
}

/// What a step changed, in about `most` characters.
pub fn write_changes(page: &mut Markup, fields: &[Field], most: usize) {
    let changed: Vec<_> = fields.iter().filter_map(|field| Some((field, field.before?))).collect();
    let start = page.0.len();
    for (index, &(field, before)) in changed.iter().enumerate() {
        if page.0.len() - start > most {
            return put!(page, " and {} more", grouped((changed.len() - index) as u64));
        }
        put!(page, "{}{}: ", when(index > 0, ", "), clipped(&field.path, most));
        match moved_items(before, field.value) {
            Some(items) => write_items(page, &items, most),
            None => put!(page, "{}\u{a0}→\u{a0}{}", clipped(before, most / 2), clipped(field.value, most / 2)),
        }
    }
    put!(page, "{}", when(changed.is_empty(), "no change"));
}

/// For two collections, the items that went and then those that came, each with whether it came.
fn moved_items(before: &Value, after: &Value) -> Option<Vec<(bool, String)>> {
    let items = |value: &Value| match value {
        Value::Set(items) | Value::List(items) => Some(items.iter().map(Value::to_string).collect::<Vec<_>>()),
        Value::Map(entries) => Some(entries.iter().map(|(key, value)| format!("{{{key}: {value}}}")).collect()),
        Value::Struct(fields) => Some(fields.iter().map(|(name, value)| format!("{{{name}: {value}}}")).collect()),
        _ => None,
    };
    let surplus = |own: &[String], others: &[String]| {
        let mut unmatched = BTreeMap::<&String, isize>::new();
        others.iter().for_each(|item| *unmatched.entry(item).or_default() += 1);
        let mut surplus = Vec::new();
        for item in own {
            match unmatched.get_mut(item) {
                Some(count @ 1..) => *count -= 1,
                _ => surplus.push(item.clone()),
            }
        }
        surplus
    };
    let old = items(before)?;
    let new = items(after)?;
    let gone = surplus(&old, &new).into_iter().map(|item| (false, item));
    let moved: Vec<_> = gone.chain(surplus(&new, &old).into_iter().map(|item| (true, item))).collect();
    (!moved.is_empty()).then_some(moved)
}

fn write_items(page: &mut Markup, items: &[(bool, String)], most: usize) {
    let start = page.0.len();
    for (index, (has_come, item)) in items.iter().enumerate() {
        if page.0.len() - start > most {
            return put!(page, " and {} more", grouped((items.len() - index) as u64));
        }
        let (tag, sign) = if *has_come { ("ins", '+') } else { ("del", '−') };
        put!(page, "{0}<{1}>{2}{3}</{1}>", when(index > 0, " "), tag, sign, clipped(item, most));
    }
}

/// A struct with no fields is an empty place of a coloured net.
pub fn is_zero(value: &Value) -> bool {
    matches!(value, Value::Int(0) | Value::Bool(false)) || matches!(value, Value::Struct(fields) if fields.is_empty())
}

pub fn fields<'a>(before: Option<&'a Value>, state: &'a Value) -> Vec<Field<'a>> {
    let mut fields = Vec::new();
    flatten(String::new(), before.unwrap_or(state), state, &mut fields);
    fields
}

/// Splits a value as far as both steps have the same parts, so that a list that grew or shrank is one changed field.
fn flatten<'a>(path: String, before: &'a Value, value: &'a Value, fields: &mut Vec<Field<'a>>) {
    let dot = when(!path.is_empty(), ".");
    let is_collection = |part: &Value| matches!(part, Value::Set(_) | Value::List(_) | Value::Map(_));
    match (before, value) {
        (Value::Struct(old), Value::Struct(new)) if have_same_keys(old, new) => {
            for ((_, old), (name, new)) in old.iter().zip(new) {
                flatten(format!("{path}{dot}{name}"), old, new, fields);
            }
        }
        (Value::Map(old), Value::Map(new)) if have_same_keys(old, new) => {
            old.iter().zip(new).for_each(|((_, old), (key, new))| flatten(format!("{path}[{key}]"), old, new, fields));
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() && !new.is_empty() => {
            (0..new.len()).for_each(|index| flatten(format!("{path}[{index}]"), &old[index], &new[index], fields));
        }
        (Value::Tuple(old), Value::Tuple(new)) if old.len() == new.len() && new.iter().any(is_collection) => {
            (0..new.len()).for_each(|index| flatten(format!("{path}{dot}{index}"), &old[index], &new[index], fields));
        }
        // An unchanged variant stays whole, to show its name.
        (Value::Variant(old_name, old), Value::Variant(name, new))
            if old_name == name && old != new && matches!(**new, Value::Struct(_)) =>
        {
            flatten(format!("{path}{dot}{name}"), old, new, fields);
        }
        _ => fields.push(Field { path, value, before: Some(before).filter(|&before| before != value) }),
    }
}

/// False if there are none.
fn have_same_keys<K: PartialEq>(old: &[(K, Value)], new: &[(K, Value)]) -> bool {
    !new.is_empty() && old.iter().map(|entry| &entry.0).eq(new.iter().map(|entry| &entry.0))
}
