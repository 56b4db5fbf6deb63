//! The fields that a view hides.
//!
//! A *route* names a field by the fields and variants on the way to it, each after a dot: `.nodes.history`. Collections
//! and options are passed through, so that route means the history of every node.

use tstate_core::pack::{Shape, Value};
use tstate_core::{Error, ErrorKind};

/// The routes of the hidden fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hidden(Vec<String>);

/// The route to the part `name` of what `route` leads to.
pub(crate) fn extended(route: &str, name: impl std::fmt::Display) -> String {
    let longer = format!("{route}.{name}");
    longer.strip_suffix(".Some").map_or(longer.clone(), Into::into)
}

fn lies_in(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Hidden {
    pub fn new(names: &[String]) -> Self {
        Self(names.iter().map(|name| format!(".{name}")).collect())
    }

    /// Refuses a name that leads to no field of `shape`.
    pub fn check(&self, shape: &Shape) -> Result<(), Error> {
        self.0.iter().find(|hidden| !leads_to(shape, "", hidden)).map_or(Ok(()), |hidden| {
            let message = format!("the view hides `{}`, but the state has no such field", &hidden[1..]);
            Err(Error::new(ErrorKind::WrongDeclaration, message))
        })
    }

    /// The hidden field in which `route` lies.
    pub fn around(&self, route: &str) -> Option<&str> {
        self.0.iter().find(|hidden| lies_in(route, hidden)).map(|hidden| &hidden[1..])
    }

    /// A hidden field that lies in `route`.
    pub fn inside(&self, route: &str) -> Option<&str> {
        self.0.iter().find(|hidden| lies_in(hidden, route)).map(|hidden| &hidden[1..])
    }

    /// A field that is not hidden, in which two values at `route` differ.
    pub fn visible_change(&self, route: &str, one: &Value, other: &Value) -> Option<String> {
        let part = |name: &dyn std::fmt::Display, one, other| self.visible_change(&extended(route, name), one, other);
        match (one, other) {
            _ if one == other || self.around(route).is_some() => None,
            (Value::Struct(a), Value::Struct(b)) if a.len() == b.len() => {
                a.iter().zip(b).find_map(|(a, b)| part(&a.0, &a.1, &b.1))
            }
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
                a.iter().zip(b).enumerate().find_map(|(position, (a, b))| part(&position, a, b))
            }
            (Value::Variant(name, a), Value::Variant(same, b)) if name == same => part(name, a, b),
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                a.iter().zip(b).find_map(|(a, b)| self.visible_change(route, a, b))
            }
            (Value::Map(a), Value::Map(b)) if a.iter().map(|entry| &entry.0).eq(b.iter().map(|entry| &entry.0)) => {
                a.iter().zip(b).find_map(|(a, b)| self.visible_change(route, &a.1, &b.1))
            }
            _ => Some(route.trim_start_matches('.').into()),
        }
    }
}

/// Whether `wanted` leads to a part of `shape`, which is at `route`. Hiding a part of a set's items, or of a map's keys,
/// would change the collection itself.
fn leads_to(shape: &Shape, route: &str, wanted: &str) -> bool {
    match shape {
        _ if route == wanted || !lies_in(wanted, route) => route == wanted,
        Shape::Struct(parts) | Shape::Enum(parts) => {
            parts.iter().any(|(name, part)| leads_to(part, &extended(route, name), wanted))
        }
        Shape::Tuple(parts) => parts.iter().enumerate().any(|(at, part)| leads_to(part, &extended(route, at), wanted)),
        Shape::Array(item, _) | Shape::List(item) | Shape::Map(_, item) => leads_to(item, route, wanted),
        _ => false,
    }
}
