//! The fullest place and the total of a marking. A plain exploration asks for both in every state, so they come from
//! tables for a few bits at a time, not from the places one by one.

use super::chunks::{CHUNK_BITS, Lookup, chunks};
use super::fields::{Content, Field, Fields, Slot};
use super::marking::Marking;
use super::overfull;
use crate::low_mask;

#[derive(Clone, Debug)]
pub(super) struct Measures {
    /// What the constant places and the groups that are always marked contribute.
    fixed_most: u64,
    fixed_total: u64,
    lookups: Vec<Lookup>,
    most: Vec<u8>,
    total: Vec<u8>,
    /// The fields too wide for a table.
    wide: Vec<Field>,
    /// By field: the most that it holds.
    capacities: Vec<u64>,
}

/// The tokens that `value` in `field` stands for, beyond the fixed ones.
#[inline]
fn tokens(field: &Field, value: u64) -> u64 {
    match &field.content {
        Content::Counter { .. } => value,
        Content::ExclusivePlaces(group) => (!group.always_marked && value != 0).into(),
    }
}

fn is_fixed(field: &Field) -> bool {
    matches!(&field.content, Content::ExclusivePlaces(group) if group.always_marked)
}

impl Measures {
    pub fn new(fields: &Fields) -> Self {
        let constant = |slot: &Slot| if let Slot::Constant(tokens) = *slot { Some(tokens) } else { None };
        let groups = fields.list.iter().filter(|field| is_fixed(field)).map(|_| 1);
        let fixed = fields.slots.iter().filter_map(constant).chain(groups);
        let mut lookups = Vec::new();
        let mut most = Vec::new();
        let mut total = Vec::new();
        let mut wide = Vec::new();
        for chunk in chunks(&fields.list) {
            if chunk.iter().all(is_fixed) {
                continue;
            }
            if chunk[0].bits > CHUNK_BITS {
                wide.push(chunk[0].clone());
                continue;
            }
            let lookup = Lookup::new(chunk, most.len());
            for value in 0..=lookup.mask {
                let counts = chunk.iter().map(|field| tokens(field, lookup.part(value, field)) as u8);
                most.push(counts.clone().max().unwrap_or(0));
                total.push(counts.sum());
            }
            lookups.push(lookup);
        }
        let capacities = fields.list.iter().map(|field| low_mask(field.bits)).collect();
        Self {
            capacities,
            fixed_most: fixed.clone().max().unwrap_or(0),
            fixed_total: fixed.sum(),
            lookups,
            most,
            total,
            wide,
        }
    }

    pub fn most_in_a_place(&self, marking: &Marking) -> u64 {
        let (words, entries) = marking.parts();
        let counts = entries.iter().map(|&entry| overfull::split(entry).1);
        self.fold(words, counts.fold(self.fixed_most, u64::max), &self.most, u64::max)
    }

    pub fn total(&self, marking: &Marking) -> u64 {
        let (words, entries) = marking.parts();
        let beyond = entries.iter().copied().map(overfull::split).map(|(field, count)| count - self.capacities[field]);
        self.fold(words, beyond.fold(self.fixed_total, u64::wrapping_add), &self.total, u64::wrapping_add)
    }

    #[inline(always)]
    fn fold(&self, words: &[u64], fixed: u64, table: &[u8], join: impl Fn(u64, u64) -> u64 + Copy) -> u64 {
        let narrow = self.lookups.iter().map(|lookup| table[lookup.row(words)].into()).fold(fixed, join);
        self.wide.iter().map(|field| tokens(field, field.read(words))).fold(narrow, join)
    }
}
