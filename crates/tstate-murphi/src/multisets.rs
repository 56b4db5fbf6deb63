//! Gives each multiset one form, so that states that differ only in the order of items are the same.

use std::cmp::Ordering;

use crate::bits::{load, pieces, store};
use crate::types::{Kind, Type};

struct Multiset {
    at: usize,
    capacity: usize,
    slot_bits: usize,
}

/// The multisets of a state, each after those inside it.
pub struct Multisets(Vec<Multiset>);

impl Multisets {
    pub fn of(state: &Type) -> Self {
        let mut multisets = Self(Vec::new());
        multisets.find(state, 0);
        multisets
    }

    fn find(&mut self, ty: &Type, at: usize) {
        match &ty.kind {
            _ if !ty.has_multiset => {}
            Kind::Record(fields) => fields.iter().for_each(|field| self.find(&field.ty, at + field.offset)),
            Kind::Array { index, item } => (0..index.count()).for_each(|i| self.find(item, at + i * item.bits)),
            &Kind::Multiset { capacity, ref item } => {
                let slot_bits = item.bits + 1;
                (0..capacity).for_each(|slot| self.find(item, at + slot * slot_bits));
                self.0.push(Multiset { at, capacity, slot_bits });
            }
            _ => {}
        }
    }

    /// Empties the slots that are not in use, and sorts all slots as numbers, greatest first. The empty ones come last.
    #[inline(always)]
    pub fn normalise(&self, state: &mut [u64]) {
        self.0.iter().for_each(|multiset| multiset.normalise(state));
    }
}

impl Multiset {
    /// An insertion sort, since a rule changes few items.
    #[inline(never)]
    fn normalise(&self, state: &mut [u64]) {
        let width = self.slot_bits;
        for slot in 0..self.capacity {
            let mut at = self.at + slot * width;
            if load(state, at + width - 1, 1) == 0 {
                // A rule can write to an item that it has removed.
                pieces(width).for_each(|(offset, bits)| store(state, at + offset, bits, 0));
                continue;
            }
            while at > self.at && self.compare(state, at - width, at).is_lt() {
                for (offset, bits) in pieces(width) {
                    let earlier = load(state, at - width + offset, bits);
                    store(state, at - width + offset, bits, load(state, at + offset, bits));
                    store(state, at + offset, bits, earlier);
                }
                at -= width;
            }
        }
    }

    #[inline(always)]
    fn compare(&self, state: &[u64], one: usize, other: usize) -> Ordering {
        let piece = |(offset, bits)| load(state, one + offset, bits).cmp(&load(state, other + offset, bits));
        pieces(self.slot_bits).rev().map(piece).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}
