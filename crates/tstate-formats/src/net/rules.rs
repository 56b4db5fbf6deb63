//! Transitions as arithmetic on the words of a compact marking.
//!
//! Every field is a linear function of the token counts, so firing subtracts one constant from a word and adds
//! another. A carry out of a field shows that the successor has no compact form.

use super::fields::{Fields, Slot};
use super::structure::Link;
use crate::low_mask;

/// A condition on one field: its value is at most `span` above `low`, counting round through zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub field: usize,
    pub low: u64,
    pub span: u64,
}

impl Test {
    #[inline]
    pub fn accepts(&self, value: u64) -> bool {
        value.wrapping_sub(self.low) <= self.span
    }

    /// The greatest value that it accepts, unless it counts round through zero.
    pub fn high(&self) -> Option<u64> {
        self.low.checked_add(self.span)
    }
}

/// What firing does to one word.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edit {
    take: u64,
    give: u64,
    /// The top bits of the counters that grow.
    tops: u64,
}

impl Edit {
    /// Adds `amount`, modulo 2^64.
    pub fn adding(amount: u64) -> Self {
        Self { give: amount, ..Self::default() }
    }

    /// The new word, and bits that are not all zero if a counter overflowed.
    #[inline(always)]
    pub fn apply(&self, word: u64) -> (u64, u64) {
        let rest = word.wrapping_sub(self.take);
        let sum = rest.wrapping_add(self.give);
        (sum, ((rest & self.give) | ((rest | self.give) & !sum)) & self.tops)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub transition: usize,
    pub tests: Vec<Test>,
    /// By word, in ascending order. `None` if it gives more tokens than a counter can hold, or resets a place.
    pub edits: Option<Vec<(usize, Edit)>>,
}

impl Rule {
    /// The rule for a transition with `links`, or `None` if no compact marking enables it.
    pub fn new(transition: usize, links: &[Link], fields: &Fields) -> Option<Self> {
        let mut tests = Vec::new();
        for link in links.iter().filter(|link| link.is_condition()) {
            match fields.slots[link.place] {
                Slot::Constant(tokens) => link.allows(tokens).then_some(())?,
                Slot::Counter { field } => {
                    let span = link.at_most.min(low_mask(fields.list[field].bits)).checked_sub(link.at_least)?;
                    tests.push(Test { field, low: link.at_least, span });
                }
                Slot::Member { field, code } => match (link.allows(0), link.allows(1)) {
                    (false, false) => return None,
                    (false, true) => tests.push(Test { field, low: code, span: 0 }),
                    (true, false) => tests.push(Test { field, low: code + 1, span: u64::MAX - 1 }),
                    (true, true) => {}
                },
            }
        }
        Some(Self { transition, tests, edits: edits(links, fields) })
    }
}

fn edits(links: &[Link], fields: &Fields) -> Option<Vec<(usize, Edit)>> {
    if links.iter().any(|link| link.reset_to.is_some()) {
        return None;
    }
    let mut edits = std::collections::BTreeMap::<usize, Edit>::new();
    for link in links.iter().filter(|link| link.change != 0) {
        let (field, amount, is_counter) = match fields.slots[link.place] {
            Slot::Constant(_) => unreachable!("a place that a viable transition changes is not constant"),
            Slot::Counter { field } => (&fields.list[field], link.change.unsigned_abs(), true),
            Slot::Member { field, code } => (&fields.list[field], code, false),
        };
        if amount > low_mask(field.bits) {
            return None;
        }
        let edit = edits.entry(field.word).or_default();
        *(if link.change < 0 { &mut edit.take } else { &mut edit.give }) |= amount << field.shift;
        edit.tops |= u64::from(is_counter && link.change > 0) << (field.shift + field.bits - 1);
    }
    Some(edits.into_iter().collect())
}
