//! Variables as the fields of a state, for traces and expressions.
//!
//! A simple value is an option, which is empty while it is undefined. A boolean is not, so that it can stand as a
//! condition. An array whose indices are not 0, 1, … is a map, so that an index means what it does in the model.

use tstate::{Shape, Value};

use crate::bits;
use crate::types::{Kind, Sort, Type};

/// What an enum that has its own `None` calls the undefined value.
const UNDEFINED: &str = "undefined";

fn unit() -> Shape {
    Shape::Tuple(Vec::new())
}

/// The sort of a scalarset that is in no union.
fn lone_scalarset(ty: &Type) -> Option<&Sort> {
    match &ty.kind {
        Kind::Sorts(sorts) if sorts.len() == 1 && sorts[0].members.is_empty() => Some(&sorts[0]),
        _ => None,
    }
}

fn is_numbered_from_zero(index: &Type) -> bool {
    matches!(index.kind, Kind::Range(0, _)) || lone_scalarset(index).is_some()
}

/// Whether `x == None` would be ambiguous.
fn has_own_none(ty: &Type) -> bool {
    ty.sorts().any(|(sort, _)| sort.has_none)
}

/// An enum has a variant for each value, and a scalarset in a union has one for all of them.
fn variant_count(sort: &Sort) -> usize {
    sort.members.len().max(1)
}

fn ids(sort: &Sort) -> Shape {
    Shape::Int { min: 0, max: sort.size as i128 - 1 }
}

fn variants(ty: &Type) -> impl Iterator<Item = (String, Shape)> {
    ty.sorts().flat_map(|(sort, _)| {
        let scalarset = sort.members.is_empty().then(|| (sort.name.clone(), ids(sort)));
        sort.members.iter().map(|member| (member.clone(), unit())).chain(scalarset)
    })
}

fn simple_shape(ty: &Type) -> Shape {
    match ty.kind {
        Kind::Boolean => Shape::Bool,
        Kind::Range(min, max) => Shape::Int { min: min.into(), max: max.into() },
        _ => lone_scalarset(ty).map_or_else(|| Shape::Enum(variants(ty).collect()), ids),
    }
}

pub fn shape(ty: &Type) -> Shape {
    match &ty.kind {
        Kind::Record(fields) => Shape::Struct(fields.iter().map(|it| (it.name.clone(), shape(&it.ty))).collect()),
        Kind::Array { index, item } if is_numbered_from_zero(index) => Shape::Array(shape(item).into(), index.count()),
        Kind::Array { index, item } => Shape::Map(simple_shape(index).into(), shape(item).into()),
        Kind::Multiset { item, .. } => Shape::List(shape(item).into()),
        Kind::Boolean => Shape::Bool,
        _ if has_own_none(ty) => Shape::Enum(variants(ty).chain([(UNDEFINED.into(), unit())]).collect()),
        _ => Shape::Enum(vec![("None".into(), unit()), ("Some".into(), simple_shape(ty))]),
    }
}

/// `value` counts from [`Type::least`].
pub fn simple_value(ty: &Type, value: i64) -> Value {
    match (&ty.kind, ty.sort_at((value as usize).wrapping_sub(1))) {
        (Kind::Boolean, _) => Value::Bool(value != 0),
        (_, None) => Value::Int(value.into()),
        (_, Some((sort, position))) if !sort.members.is_empty() => Value::Name(sort.members[position].clone()),
        (_, Some((_, id))) if lone_scalarset(ty).is_some() => Value::Int(id as i128),
        (_, Some((sort, id))) => Value::Variant(sort.name.clone(), Value::Int(id as i128).into()),
    }
}

fn read(ty: &Type, words: &[u64], at: usize) -> Option<i64> {
    bits::load(words, at, ty.width()).checked_sub(1).map(|position| ty.least().wrapping_add(position as i64))
}

/// Where the items of the multiset at `at` are.
fn used_slots(capacity: usize, item_bits: usize, words: &[u64], at: usize) -> impl Iterator<Item = usize> {
    let slots = (0..capacity).map(move |slot| at + slot * (item_bits + 1));
    slots.take_while(move |slot| bits::load(words, slot + item_bits, 1) == 1)
}

pub fn value(ty: &Type, words: &[u64], at: usize) -> Value {
    match &ty.kind {
        Kind::Record(fields) => {
            Value::Struct(fields.iter().map(|it| (it.name.clone(), value(&it.ty, words, at + it.offset))).collect())
        }
        Kind::Array { index, item } => {
            let items = (0..index.count()).map(|position| value(item, words, at + position * item.bits));
            let keys = (index.least()..=index.greatest()).map(|key| simple_value(index, key));
            if is_numbered_from_zero(index) {
                Value::List(items.collect())
            } else {
                Value::Map(keys.zip(items).collect())
            }
        }
        Kind::Multiset { capacity, item } => {
            Value::Set(used_slots(*capacity, item.bits, words, at).map(|slot| value(item, words, slot)).collect())
        }
        _ => match read(ty, words, at) {
            Some(value) => simple_value(ty, value),
            None if has_own_none(ty) => Value::Name(UNDEFINED.into()),
            None => Value::Null,
        },
    }
}

fn simple_field(ty: &Type, value: i64, path: &[usize]) -> Option<i128> {
    let Some((sort, position)) = ty.sort_at((value as usize).wrapping_sub(1)) else {
        return path.is_empty().then_some(value.into());
    };
    let earlier = ty.sorts().take_while(|(other, _)| *other != sort);
    let first_variant: usize = earlier.map(|(other, _)| variant_count(other)).sum();
    let number = match path {
        [] if lone_scalarset(ty).is_some() => position,
        [] => first_variant + if sort.members.is_empty() { 0 } else { position },
        [variant] if *variant == first_variant && sort.members.is_empty() => position,
        _ => return None,
    };
    Some(number as i128)
}

/// The number at `path` of [`shape`].
pub fn field(ty: &Type, words: &[u64], at: usize, path: &[usize]) -> Option<i128> {
    match (&ty.kind, path) {
        (Kind::Record(fields), _) => {
            let chosen = fields.get(*path.first()?)?;
            field(&chosen.ty, words, at + chosen.offset, &path[1..])
        }
        (Kind::Array { index, .. }, []) => Some(index.count() as i128),
        (Kind::Array { index, item }, &[position, ref rest @ ..]) => match rest {
            _ if position >= index.count() => None,
            _ if is_numbered_from_zero(index) => field(item, words, at + position * item.bits, rest),
            [0, rest @ ..] => simple_field(index, index.least() + position as i64, rest),
            [1, rest @ ..] => field(item, words, at + position * item.bits, rest),
            _ => None,
        },
        (Kind::Multiset { capacity, item }, _) => {
            let mut slots = used_slots(*capacity, item.bits, words, at);
            let Some((&position, rest)) = path.split_first() else { return Some(slots.count() as i128) };
            field(item, words, slots.nth(position)?, rest)
        }
        (Kind::Boolean, _) => simple_field(ty, read(ty, words, at)?, path),
        _ => match (read(ty, words, at), has_own_none(ty), path) {
            (Some(value), true, rest) | (Some(value), false, [1, rest @ ..]) => simple_field(ty, value, rest),
            (None, true, []) => Some(ty.sorts().map(|(sort, _)| variant_count(sort) as i128).sum()),
            (value, false, []) => Some(value.is_some().into()),
            _ => None,
        },
    }
}

/// What a path of [`shape`] leads to, as far as renaming cares.
pub enum Target<'t> {
    /// An id of this sort.
    Id(&'t Sort),
    /// An array that this sort indexes.
    Row(&'t Sort),
    /// A multiset or a map, whose order renaming changes.
    Shuffled,
    Other,
}

fn simple_target<'t>(ty: &'t Type, path: &[usize]) -> Target<'t> {
    let mut sorts = ty.sorts().flat_map(|(sort, _)| std::iter::repeat_n(sort, variant_count(sort)));
    let sort = path.first().map_or(lone_scalarset(ty), |&variant| sorts.nth(variant));
    sort.filter(|sort| sort.is_symmetric()).map_or(Target::Other, Target::Id)
}

pub fn target<'t>(ty: &'t Type, path: &[usize]) -> Target<'t> {
    match (&ty.kind, path) {
        _ if !ty.has_ids => Target::Other,
        (Kind::Record(fields), [position, rest @ ..]) => target(&fields[*position].ty, rest),
        (Kind::Array { index, .. }, []) if index.has_ids => lone_scalarset(index).map_or(Target::Shuffled, Target::Row),
        (Kind::Array { index, item }, [_, rest @ ..]) if is_numbered_from_zero(index) => target(item, rest),
        (Kind::Array { index, .. }, [_, 0, rest @ ..]) => simple_target(index, rest),
        (Kind::Array { item, .. }, [_, 1, rest @ ..]) | (Kind::Multiset { item, .. }, [_, rest @ ..]) => {
            target(item, rest)
        }
        (Kind::Multiset { .. }, []) => Target::Shuffled,
        (Kind::Sorts(_), _) if has_own_none(ty) => simple_target(ty, path),
        (Kind::Sorts(_), [1, rest @ ..]) => simple_target(ty, rest),
        _ => Target::Other,
    }
}
