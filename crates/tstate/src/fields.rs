//! Counts the distinct values of each field while the search runs, in bounded memory.
//!
//! Small numbers are bits in a word. Of other values only the least hashes are kept, which counts them exactly up to a
//! point and estimates them after it (Bar-Yossef and others, 2002). Neither depends on the order of the states.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use tstate_core::model::{Needs, Probe, StateView};
use tstate_core::pack::{Shape, Value};
use tstate_core::{Budget, Reservation};

/// The values that one field took in the expanded states.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldValues {
    /// As in `p[0].level`.
    pub name: String,
    /// How many there were.
    pub distinct: u64,
    /// Whether `distinct` is a count, not an estimate.
    pub exact: bool,
    /// How many its type allows, if that is known.
    pub possible: Option<u64>,
}

/// The hashes that all fields keep together, and the fewest and most that one keeps.
const ALL_HASHES: usize = 1 << 16;
const FIELD_HASHES: [usize; 2] = [16, 4096];

/// With its share of a half-empty tree node.
const HASH_BYTES: usize = 24;

/// A longer array counts as one field.
const MOST_ITEMS: usize = 256;

pub struct FieldCounter {
    fields: Vec<Field>,
    hashes_kept: usize,
    _memory: Reservation,
}

// The atomics publish no other data, and are read for good after the threads have joined.
struct Field {
    name: String,
    path: Vec<usize>,
    /// The least value and how many there can be, if one number tells all about the field.
    range: Option<(i128, u128)>,
    /// A bit for each of the first 64 values.
    small: AtomicU64,
    least_hashes: RwLock<BTreeSet<u64>>,
    /// No greater hash can be among the least.
    threshold: AtomicU64,
}

impl FieldCounter {
    pub fn new(shape: &Shape, budget: &Budget) -> Self {
        let mut fields = Vec::new();
        list_fields(shape, String::new(), Vec::new(), &mut fields);
        let hashed = fields.iter().filter(|field| field.may_need_hashes()).count();
        let hashes_kept = (ALL_HASHES / hashed.max(1)).clamp(FIELD_HASHES[0], FIELD_HASHES[1]);
        let most_bytes = ((hashed * hashes_kept * HASH_BYTES) as u64).min(budget.available_bytes());
        Self { fields, hashes_kept, _memory: budget.reserve(most_bytes).unwrap_or_else(|_| budget.nothing_yet()) }
    }

    pub fn probe(&self) -> Probe<'_> {
        Probe::new(Needs::State, |state, _| {
            self.visit(state);
            0
        })
    }

    fn visit(&self, cursor: &dyn StateView) {
        // Describing a state allocates for every field, so a state that is all numbers, like a net's, never is.
        let mut described = None;
        for field in &self.fields {
            match field.range.and_then(|(least, _)| Some(cursor.field(&field.path)?.abs_diff(least))) {
                Some(small @ ..64) if field.small.load(Relaxed) >> small & 1 == 1 => {}
                Some(small @ ..64) => _ = field.small.fetch_or(1 << small, Relaxed),
                Some(large) => field.add(large, self.hashes_kept),
                None => field.add(part(described.get_or_insert_with(|| cursor.value()), field), self.hashes_kept),
            }
        }
    }

    /// The fields in the order of the state.
    pub fn counts(&self) -> Vec<FieldValues> {
        let count = |field: &Field| {
            let kept = field.least_hashes.read().len();
            let threshold = field.threshold.load(Relaxed);
            let estimate = (threshold < u64::MAX).then(|| kept as f64 * 2f64.powi(64) / threshold as f64);
            let large = estimate.map_or(kept as u64, |estimate| (estimate as u64).max(kept as u64 + 1));
            let possible = field.range.and_then(|(_, count)| u64::try_from(count).ok());
            let distinct =
                (u64::from(field.small.load(Relaxed).count_ones()) + large).min(possible.unwrap_or(u64::MAX));
            FieldValues { name: field.name.clone(), distinct, exact: estimate.is_none(), possible }
        };
        self.fields.iter().map(count).collect()
    }
}

impl Field {
    fn may_need_hashes(&self) -> bool {
        self.range.is_none_or(|(_, count)| count > 64)
    }

    fn add(&self, value: impl Hash, most: usize) {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        let hash = hasher.finish();
        if hash >= self.threshold.load(Relaxed) || self.least_hashes.read().contains(&hash) {
            return;
        }
        let mut hashes = self.least_hashes.write();
        if hashes.insert(hash) && hashes.len() > most {
            hashes.pop_last().inspect(|&dropped| _ = self.threshold.fetch_min(dropped, Relaxed));
        }
    }
}

fn list_fields(shape: &Shape, name: String, path: Vec<usize>, fields: &mut Vec<Field>) {
    let mut enter = |index, shape, name| list_fields(shape, name, [&path[..], &[index]].concat(), fields);
    let dot = if path.is_empty() { "" } else { "." };
    let range = match shape {
        Shape::Struct(parts) => {
            return (0..)
                .zip(parts)
                .for_each(|(index, (part, shape))| enter(index, shape, format!("{name}{dot}{part}")));
        }
        Shape::Tuple(parts) => {
            return (0..).zip(parts).for_each(|(index, shape)| enter(index, shape, format!("{name}.{index}")));
        }
        Shape::Array(item, length @ ..=MOST_ITEMS) => {
            return (0..*length).for_each(|index| enter(index, item, format!("{name}[{index}]")));
        }
        Shape::Bool => Some((0, 2)),
        Shape::Int { min, max } => Some((*min, max.abs_diff(*min).saturating_add(1))),
        Shape::Enum(variants) if variants.iter().all(|(_, contents)| *contents == Shape::Tuple(Vec::new())) => {
            Some((0, variants.len() as u128))
        }
        _ => None,
    };

    fields.push(Field {
        name,
        path,
        range,
        small: 0.into(),
        least_hashes: RwLock::default(),
        threshold: u64::MAX.into(),
    });
}

/// The part of `state` that `field` is.
fn part<'a>(state: &'a Value, field: &Field) -> &'a Value {
    let enter = |value: &'a Value, &index: &usize| match value {
        // A type with no shape is one field, whatever fields it shows.
        Value::Struct(parts) => parts.get(index).filter(|(name, _)| field.name.contains(name)).map(|(_, part)| part),
        Value::Tuple(parts) | Value::List(parts) => parts.get(index),
        _ => None,
    };
    field.path.iter().try_fold(state, enter).unwrap_or(state)
}
