//! A state as people see it, free of its Rust type.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};

/// The contents of a state or field. It displays much as Rust's `Debug` would.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Value {
    /// An empty `Option`. A full one is its contents.
    Null,
    /// A `bool`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A string or `char`.
    Text(String),
    /// An enum variant with no contents, or other text that is shown without quotes.
    Name(String),
    /// An enum variant and its contents.
    Variant(String, Box<Value>),
    /// Named fields.
    Struct(Vec<(String, Value)>),
    /// Unnamed fields.
    Tuple(Vec<Value>),
    /// The items of an array, `Seq`, `Vec` or `VecDeque`.
    List(Vec<Value>),
    /// The items of a set, or of a bag with its repeats.
    Set(Vec<Value>),
    /// The entries of a map.
    Map(Vec<(Value, Value)>),
}

/// A field that differs between two states. It displays as `p[0].level: 1 -> 2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change<'a> {
    path: String,
    before: &'a Value,
    after: &'a Value,
}

impl Value {
    /// The fields in which `after` differs from this value, each at the deepest place that both have.
    pub fn changes<'a>(&'a self, after: &'a Value) -> Vec<Change<'a>> {
        let mut changes = Vec::new();
        compare(String::new(), self, after, &mut changes);
        changes
    }

    /// Roughly the memory that the value takes, with the allocator's share.
    pub(crate) fn size_bytes(&self) -> usize {
        let text = |text: &str| text.len() + 32;
        let contents = match self {
            Self::Null | Self::Bool(_) | Self::Int(_) => 0,
            Self::Text(name) | Self::Name(name) => text(name),
            Self::Variant(name, inner) => text(name) + inner.size_bytes(),
            Self::Struct(fields) => fields.iter().map(|(name, value)| 2 * text(name) + value.size_bytes()).sum(),
            Self::Tuple(items) | Self::List(items) | Self::Set(items) => items.iter().map(Self::size_bytes).sum(),
            Self::Map(entries) => entries.iter().map(|(key, value)| key.size_bytes() + value.size_bytes()).sum(),
        };
        size_of::<Self>() + contents
    }

    /// The value as JSON. A variant with contents is an object of one entry; a map is an array of pairs.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every value has a JSON form")
    }

    /// The value of an `Option` that holds this. It is shown bare, unless it would then read as `None`.
    #[doc(hidden)]
    pub fn in_some(self) -> Self {
        if self.is_wrapped_null() { Self::Variant("Some".into(), Box::new(self)) } else { self }
    }

    fn is_wrapped_null(&self) -> bool {
        match self {
            Self::Variant(name, inner) => name == "Some" && inner.is_wrapped_null(),
            other => *other == Self::Null,
        }
    }
}

impl Serialize for Value {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        match self {
            Self::Null => out.serialize_none(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Int(value) => out.serialize_i128(*value),
            Self::Text(text) | Self::Name(text) => out.serialize_str(text),
            Self::Variant(name, inner) => out.collect_map([(name, inner)]),
            Self::Struct(fields) => out.collect_map(fields.iter().map(|(name, value)| (name, value))),
            Self::Tuple(items) | Self::List(items) | Self::Set(items) => out.collect_seq(items),
            Self::Map(entries) => out.collect_seq(entries),
        }
    }
}

fn compare<'a>(path: String, before: &'a Value, after: &'a Value, changes: &mut Vec<Change<'a>>) {
    let dot = if path.is_empty() { "" } else { "." };
    match (before, after) {
        _ if before == after => {}
        (Value::Struct(old), Value::Struct(new)) if old.iter().map(|f| &f.0).eq(new.iter().map(|f| &f.0)) => {
            for ((name, old), (_, new)) in old.iter().zip(new).filter(|(old, new)| old != new) {
                compare(format!("{path}{dot}{name}"), old, new, changes);
            }
        }
        (Value::Tuple(old), Value::Tuple(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(format!("{path}{dot}{index}"), old, new, changes);
            }
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(format!("{path}[{index}]"), old, new, changes);
            }
        }
        (Value::Map(old), Value::Map(new)) if old.iter().map(|e| &e.0).eq(new.iter().map(|e| &e.0)) => {
            for ((key, old), (_, new)) in old.iter().zip(new) {
                compare(format!("{path}[{key}]"), old, new, changes);
            }
        }
        _ => changes.push(Change { path, before, after }),
    }
}

impl<'a> Change<'a> {
    /// Where the field is, as in `p[0].level`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its value in the earlier state.
    pub fn before(&self) -> &'a Value {
        self.before
    }

    /// Its value in the later state.
    pub fn after(&self) -> &'a Value {
        self.after
    }
}

impl Display for Change<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}:", self.path)?;
        match (self.before, self.after) {
            // A set of messages gains one at a time; printing all of it twice would hide which.
            (Value::Set(old), Value::Set(new)) => {
                surplus(old, new).try_for_each(|item| write!(f, " -{item}"))?;
                surplus(new, old).try_for_each(|item| write!(f, " +{item}"))
            }
            // So does a place of a coloured net, whose fields are the colours that it holds.
            (Value::Struct(old), Value::Struct(new)) => {
                let only_in = |own: &[(String, Value)], other: &[(String, Value)]| {
                    let other = std::collections::BTreeSet::from_iter(other);
                    Value::Struct(own.iter().filter(|field| !other.contains(field)).cloned().collect())
                };
                write!(f, " {} -> {}", only_in(old, new), only_in(new, old))
            }
            (before, after) => write!(f, " {before} -> {after}"),
        }
    }
}

/// What is left of `items` once each of `others` has cancelled one that is equal.
fn surplus<'a>(items: &'a [Value], others: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    let mut others = Vec::from_iter(others);
    items.iter().filter(move |item| others.iter().position(|other| other == item).map(|at| others.remove(at)).is_none())
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        fn enclose(f: &mut Formatter, open: &str, items: impl Iterator<Item: Display>, close: &str) -> fmt::Result {
            f.write_str(open)?;
            for (index, item) in items.enumerate() {
                write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
            }
            f.write_str(close)
        }
        match self {
            Self::Null => f.write_str("None"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Name(name) => f.write_str(name),
            Self::Variant(name, inner) => match **inner {
                Self::Struct(_) => write!(f, "{name} {inner}"),
                Self::Tuple(_) => write!(f, "{name}{inner}"),
                _ => write!(f, "{name}({inner})"),
            },
            Self::Struct(fields) => enclose(f, "{", fields.iter().map(|(name, value)| format!("{name}: {value}")), "}"),
            Self::Tuple(items) => enclose(f, "(", items.iter(), ")"),
            Self::List(items) => enclose(f, "[", items.iter(), "]"),
            Self::Set(items) => enclose(f, "{", items.iter(), "}"),
            Self::Map(entries) => enclose(f, "{", entries.iter().map(|(key, value)| format!("{key}: {value}")), "}"),
        }
    }
}
