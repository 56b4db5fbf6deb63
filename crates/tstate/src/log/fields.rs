//! The fields that a line of a log gives, as a test of states.

use std::collections::VecDeque;

use ahash::AHashMap;
use smallvec::SmallVec;
use tstate_analysis::expression::suggestion;
use tstate_core::model::{Model, StateView};

use crate::{Shape, Value};

type Path = SmallVec<[usize; 4]>;

/// The outermost fields of a model's states.
pub struct FieldNames {
    fields: Vec<(String, Shape)>,
    /// By name and by alias.
    positions: AHashMap<String, usize>,
}

/// What a line says of the state after its step.
pub struct WantedFields<'a>(Vec<WantedField<'a>>);

struct WantedField<'a> {
    name: &'a str,
    position: usize,
    value: &'a Value,
    /// The numbers in it, which are read without describing the whole state.
    numbers: SmallVec<[(Path, i128); 1]>,
    /// Whether those are all that it says.
    is_numeric: bool,
    /// Whether it is a place of a coloured net, which lists only the colours that it holds.
    is_bag: bool,
}

impl FieldNames {
    /// `sample` is any state, whose fields stand in if the model's type does not say which it has.
    pub fn new(model: &dyn Model, sample: &Value) -> Self {
        let fields = match (model.shape(), sample) {
            (Shape::Struct(fields), _) if !matches!(fields[..], [] | [(_, Shape::Opaque)]) => fields,
            (_, Value::Struct(fields)) => fields.iter().map(|(name, _)| (name.clone(), Shape::Opaque)).collect(),
            _ => Vec::new(),
        };
        let mut positions: AHashMap<_, _> = fields.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        for (name, alias) in &model.declared().aliases.fields {
            if let Some(&position) = positions.get(name) {
                positions.entry(alias.clone()).or_insert(position);
            }
        }
        Self { fields, positions }
    }

    /// Fails if a field, at any depth, is not the model's.
    pub fn bind<'a>(&'a self, given: &'a [(String, Value)]) -> Result<WantedFields<'a>, String> {
        let bind = |(written, value): &'a (String, Value)| {
            let position = *self.positions.get(written).ok_or_else(|| unknown("", written, &self.fields))?;
            let (name, shape) = &self.fields[position];
            check_names(written, value, shape)?;
            let mut numbers = SmallVec::new();
            let is_numeric = find_numbers(value, shape, &mut Path::from_elem(position, 1), &mut numbers);
            let is_bag = matches!((shape, value), (Shape::Int { .. }, Value::Struct(_)));
            Ok(WantedField { name, position, value, numbers, is_numeric, is_bag })
        };
        given.iter().map(bind).collect::<Result<_, _>>().map(WantedFields)
    }
}

fn unknown(within: &str, name: &str, fields: &[(String, Shape)]) -> String {
    let place = if within.is_empty() { String::new() } else { format!(" in `{within}`") };
    let name: String = name.chars().take(100).collect();
    format!("the model has no field `{name}`{place}{}", suggestion(&name, fields.iter().map(|field| &*field.0)))
}

/// The contents of an `Option`, which are written bare.
fn optional(shape: &Shape) -> Option<&Shape> {
    let Shape::Enum(variants) = shape else { return None };
    let [(none, _), (some, inner)] = &variants[..] else { return None };
    (none == "None" && some == "Some").then_some(inner)
}

fn check_names(outermost: &str, wanted: &Value, shape: &Shape) -> Result<(), String> {
    let check = |wanted, shape| check_names(outermost, wanted, shape);
    let named = |fields: &'_ [(String, Shape)], name: &str| fields.iter().position(|field| field.0 == name);
    match (wanted, shape) {
        (Value::Struct(given), Shape::Struct(fields)) => given.iter().try_for_each(|(name, value)| {
            check(value, &fields[named(fields, name).ok_or_else(|| unknown(outermost, name, fields))?].1)
        }),
        (Value::Struct(given), Shape::Enum(variants))
            if given.len() == 1
                && let Some(position) = named(variants, &given[0].0) =>
        {
            check(&given[0].1, &variants[position].1)
        }
        (_, Shape::Enum(_)) => optional(shape).map_or(Ok(()), |inner| check(wanted, inner)),
        (Value::List(items), Shape::Array(item, _) | Shape::List(item) | Shape::Set(item)) => {
            items.iter().try_for_each(|wanted| check(wanted, item))
        }
        (Value::List(items), Shape::Tuple(shapes)) => {
            items.iter().zip(shapes).try_for_each(|(wanted, shape)| check(wanted, shape))
        }
        (Value::List(pairs), Shape::Map(key, value)) => pairs.iter().try_for_each(|pair| {
            let Value::List(pair) = pair else { return Ok(()) };
            pair.iter().zip([key, value]).try_for_each(|(wanted, shape)| check(wanted, shape))
        }),
        (Value::Struct(entries), Shape::Map(_, value)) => entries.iter().try_for_each(|entry| check(&entry.1, value)),
        _ => Ok(()),
    }
}

/// Adds the numbers that `wanted` gives at `path` to `numbers`, and says whether they are all that it gives.
fn find_numbers(wanted: &Value, shape: &Shape, path: &mut Path, numbers: &mut SmallVec<[(Path, i128); 1]>) -> bool {
    let number = match (wanted, shape) {
        (Value::Int(number), Shape::Int { .. } | Shape::Bool) => Some(*number),
        (Value::Bool(truth), Shape::Int { .. } | Shape::Bool) => Some((*truth).into()),
        (Value::Name(name), Shape::Enum(variants)) if optional(shape).is_none() => {
            variants.iter().position(|variant| variant.0 == *name).map(|position| position as i128)
        }
        _ => None,
    };
    if let Some(number) = number {
        numbers.push((path.clone(), number));
        return true;
    }
    let mut enter = |index: usize, wanted: &Value, shape: &Shape| {
        path.push(index);
        let is_all = find_numbers(wanted, shape, path, numbers);
        path.pop();
        is_all
    };
    match (wanted, shape) {
        (Value::Struct(given), Shape::Struct(fields)) => given.iter().all(|(name, value)| {
            fields.iter().position(|field| field.0 == *name).is_some_and(|index| enter(index, value, &fields[index].1))
        }),
        (Value::List(items), Shape::Array(item, len)) if items.len() == *len => {
            items.iter().enumerate().all(|(index, wanted)| enter(index, wanted, item))
        }
        _ => false,
    }
}

fn field<'v>(state: &'v Value, name: &str) -> Option<&'v Value> {
    let Value::Struct(fields) = state else { return None };
    fields.iter().find(|field| field.0 == name).map(|field| &field.1)
}

/// Whether `actual` is what a log writes as `wanted`. Unless it must be given `whole`, a struct may lack fields, and a
/// variant its contents.
fn is_written_as(actual: &Value, wanted: &Value, whole: bool) -> bool {
    match (actual, wanted) {
        (Value::Bool(truth), Value::Int(number)) | (Value::Int(number), Value::Bool(truth)) => {
            *number == i128::from(*truth)
        }
        (Value::Text(text), Value::Name(name)) => text == name,
        (Value::Variant(variant, _), Value::Name(name)) => !whole && variant == name,
        (Value::Variant(variant, inner), Value::Struct(given)) => {
            matches!(&given[..], [(name, contents)] if name == variant && is_written_as(inner, contents, whole))
        }
        (Value::Struct(fields), Value::Struct(given)) => {
            let has = |(name, value): &(String, Value)| {
                field(actual, name).is_some_and(|own| is_written_as(own, value, whole))
            };
            (!whole || fields.len() == given.len()) && given.iter().all(has)
        }
        (Value::Tuple(items) | Value::List(items), Value::List(given)) => {
            items.len() == given.len() && items.iter().zip(given).all(|(own, value)| is_written_as(own, value, whole))
        }
        (Value::Set(items), Value::List(given)) => pair_off(items, given, |own, value| is_written_as(own, value, true)),
        (Value::Map(entries), Value::List(given)) => pair_off(entries, given, |(key, own), pair| {
            let Value::List(pair) = pair else { return false };
            matches!(&pair[..], [name, value] if is_written_as(key, name, true) && is_written_as(own, value, whole))
        }),
        (Value::Map(entries), Value::Struct(given)) => pair_off(entries, given, |(key, own), (name, value)| {
            let is_key = if let Value::Text(text) = key { text == name } else { key.to_string() == *name };
            is_key && is_written_as(own, value, whole)
        }),
        _ => actual == wanted,
    }
}

/// Whether the two lists have the same items in some order. An item must match only those that are equal to each other.
fn pair_off<A, W>(actual: &[A], wanted: &[W], matches: impl Fn(&A, &W) -> bool) -> bool {
    let mut left = VecDeque::from_iter(actual);
    let mut take = |wanted| left.iter().position(|own| matches(own, wanted)).and_then(|at| left.remove(at)).is_some();
    actual.len() == wanted.len() && wanted.iter().all(&mut take)
}

impl WantedField<'_> {
    fn has_numbers(&self, state: &dyn StateView) -> bool {
        self.numbers.iter().all(|(path, number)| state.field(path) == Some(*number))
    }

    fn has_rest(&self, state: &Value) -> bool {
        let is_it = |actual| match self.value {
            Value::Struct(colours) if self.is_bag => {
                let held = colours.iter().filter(|colour| colour.1 != Value::Int(0));
                is_written_as(actual, &Value::Struct(held.cloned().collect()), true)
            }
            wanted => is_written_as(actual, wanted, false),
        };
        self.is_numeric || field(state, self.name).is_some_and(is_it)
    }
}

impl WantedFields<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// It runs the model's code, so call it under a guard.
    pub fn matches(&self, state: &dyn StateView) -> bool {
        self.0.iter().all(|field| field.has_numbers(state))
            && (self.0.iter().all(|field| field.is_numeric) || {
                let described = state.value();
                self.0.iter().all(|field| field.has_rest(&described))
            })
    }

    /// Words for each field that `state` does not match.
    pub fn differences(&self, state: &dyn StateView) -> Vec<String> {
        let described = state.value();
        let differing = self.0.iter().filter(|field| !field.has_numbers(state) || !field.has_rest(&described));
        let words = |wanted: &WantedField| {
            let number = || state.field(&[wanted.position]).map_or("missing".into(), |number| number.to_string());
            let actual = field(&described, wanted.name).map_or_else(number, Value::to_json);
            format!("{} is {actual} where the log has {}", wanted.name, wanted.value.to_json())
        };
        differing.map(words).collect()
    }
}
