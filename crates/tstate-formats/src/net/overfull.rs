//! Markings in which some counters are too small for their tokens.
//!
//! Such a counter stays at its greatest value, and an entry after the words gives its true count. So the tables that say
//! what is enabled still serve, and the extra cost grows only with the number of those counters.

use super::fields::{Fields, Slot};
use super::structure::Link;
use crate::low_mask;

/// Room for the sum of two counts, so that one above the limit can be reported.
const COUNT_BITS: u32 = 34;

/// A field and its tokens, which sort by field.
#[inline]
pub(super) fn entry(field: usize, tokens: u64) -> u64 {
    (field as u64) << COUNT_BITS | tokens.min(low_mask(COUNT_BITS))
}

/// The inverse of [`entry`].
#[inline]
pub(super) fn split(entry: u64) -> (usize, u64) {
    ((entry >> COUNT_BITS) as usize, entry & low_mask(COUNT_BITS))
}

/// Where `field` is among `entries`, or else where it would go.
#[inline]
pub(super) fn find(entries: &[u64], field: usize) -> Result<usize, usize> {
    let position = entries.partition_point(|&entry| split(entry).0 < field);
    if entries.get(position).is_some_and(|&entry| split(entry).0 == field) { Ok(position) } else { Err(position) }
}

/// The words of a reachable marking, and then its entries.
pub(super) fn row(fields: &Fields, tokens: &[u64]) -> Vec<u64> {
    let mut row = vec![0; fields.word_bits.len()];
    for (slot, &tokens) in fields.slots.iter().zip(tokens) {
        let (index, value) = match *slot {
            Slot::Constant(_) => continue,
            Slot::Counter { field } => (field, tokens),
            Slot::Member { field, code } => (field, code * tokens),
        };
        let field = &fields.list[index];
        row[field.word] |= value.min(low_mask(field.bits)) << field.shift;
        // Counters are in the order of their places, so the entries are sorted.
        row.extend((value > low_mask(field.bits)).then(|| entry(index, value)));
    }
    row
}

/// The row after an enabled transition with these `links`.
#[inline]
pub(super) fn fire(fields: &Fields, words: &[u64], entries: &[u64], links: &[Link]) -> Vec<u64> {
    let mut row = Vec::with_capacity(words.len() + entries.len() + 1);
    row.extend_from_slice(words);
    row.extend_from_slice(entries);
    for link in links.iter().filter(|link| link.may_change()) {
        let (index, change) = match fields.slots[link.place] {
            Slot::Constant(_) => unreachable!("a place that a viable transition changes is not constant"),
            Slot::Member { field, code } => (field, code.wrapping_mul(link.change as u64)),
            Slot::Counter { field } => {
                let most = low_mask(fields.list[field].bits);
                let held = fields.list[field].read(words);
                let mut after = link.after(held);
                if held == most || after > most {
                    let position = find(&row[words.len()..], field).map(|at| words.len() + at);
                    after = position.map_or(after, |at| link.after(split(row[at]).1));
                    match (position, after > most) {
                        (Ok(at), true) => row[at] = entry(field, after),
                        (Ok(at), false) => _ = row.remove(at),
                        (Err(at), true) => row.insert(words.len() + at, entry(field, after)),
                        (Err(_), false) => {}
                    }
                }
                (field, after.min(most).wrapping_sub(held))
            }
        };
        let field = &fields.list[index];
        row[field.word] = row[field.word].wrapping_add(change << field.shift);
    }
    row
}
