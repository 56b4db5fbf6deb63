//! Keeps a wide key as a tree of shared parts (Laarman, van de Pol and Weber, 2011).
//!
//! The leaves are the key's words, an inner node is the numbers of its two halves, and each is kept once in [`Parts`].
//! The root is a *handle*: one word, which the shards and the frontier hold in place of the key. Handles depend on
//! timing, so they never leave the store: the model, checkpoints and peers all see whole keys.
//!
//! | Whole key | Stored as |
//! | --- | --- |
//! | a word without its top bit | itself |
//! | any other word | a wide key of eight bytes, which no whole key is |
//! | a wide key | a handle, which has the top bit; or itself, if the table refuses a part |

use std::ops::Range;

use super::parts::{NUMBER_BITS, Parts, hash};
use crate::key::Key;

const HANDLE: u64 = 1 << 63;
/// A *link* is a part's number, and then one bit that is set for an inner node.
const LINK_BITS: u32 = NUMBER_BITS + 1;
const NO_NUMBER: u32 = u32::MAX;
const SAMPLE_PERIOD: usize = 256;

/// One thread's means to turn keys into their stored form and back. Without `parts`, the two are the same.
#[derive(Default)]
pub struct Tree {
    /// The leaves of the key that was last restored, and its links from left to right. A successor shares most of them.
    leaves: Vec<[u8; 8]>,
    links: Vec<u32>,
    /// The leaves in which the key being stored differs from those, each with its position.
    changed: Vec<(usize, u64)>,
    /// Parts that this thread met lately, which cost no lock.
    recent: Box<[(u64, u32)]>,
    escaped: [u8; 8],
    keys: usize,
}

/// Where the link to the leaves in `span` is, among all links from left to right.
#[inline(always)]
fn place(span: &Range<usize>) -> usize {
    if span.len() == 1 { 2 * span.start } else { 2 * span.start.midpoint(span.end) - 1 }
}

impl Tree {
    /// Makes room to remember `parts` parts, a power of two.
    pub fn open(&mut self, parts: usize) {
        if self.recent.is_empty() {
            self.recent = vec![(0, NO_NUMBER); parts].into();
        }
    }

    pub fn capacity_bytes(&self) -> usize {
        size_of_val(&*self.recent) + 16 * (self.leaves.capacity() + self.changed.capacity())
    }

    /// The whole key of `stored`.
    #[inline(always)]
    pub fn whole<'k>(&'k mut self, parts: Option<&Parts>, stored: Key<'k>) -> Key<'k> {
        let Some(parts) = parts else { return stored };
        match stored {
            Key::Word(handle @ HANDLE..) => Key::Wide(self.restore(parts, handle)),
            Key::Wide(bytes) => bytes.try_into().map_or(stored, |word| Key::Word(u64::from_le_bytes(word))),
            Key::Word(_) => stored,
        }
    }

    fn restore(&mut self, parts: &Parts, handle: u64) -> &[u8] {
        let link = |shift: u32| (handle >> shift) as u32 & ((1 << LINK_BITS) - 1);
        if self.leaves.is_empty() || !self.update_halves(parts, 0..self.leaves.len(), link(LINK_BITS), link(0)) {
            self.leaves.clear();
            self.links.clear();
            self.follow(parts, link(LINK_BITS));
            self.links.push(NO_NUMBER);
            self.follow(parts, link(0));
        }
        let bytes = self.leaves.as_flattened();
        &bytes[..bytes.len() - (handle >> (2 * LINK_BITS) & 7) as usize]
    }

    /// Changes the leaves in `span` to those of two links, reading only the parts that differ. Fails if those make a
    /// tree of another shape.
    fn update_halves(&mut self, parts: &Parts, span: Range<usize>, left: u32, right: u32) -> bool {
        let middle = span.start.midpoint(span.end);
        self.update(parts, span.start..middle, left) && self.update(parts, middle..span.end, right)
    }

    #[inline(always)]
    fn update(&mut self, parts: &Parts, span: Range<usize>, link: u32) -> bool {
        if std::mem::replace(&mut self.links[place(&span)], link) == link {
            return true;
        }
        let word = parts.word(link >> 1);
        if span.len() == 1 {
            self.leaves[span.start] = word.to_le_bytes();
            return link & 1 == 0;
        }
        link & 1 == 1 && self.update_halves(parts, span, (word >> 32) as u32, word as u32)
    }

    fn follow(&mut self, parts: &Parts, mut link: u32) {
        let mut word = parts.word(link >> 1);
        while link & 1 == 1 {
            self.follow(parts, (word >> 32) as u32);
            self.links.push(link);
            link = word as u32;
            word = parts.word(link >> 1);
        }
        self.links.push(link);
        self.leaves.push(word.to_le_bytes());
    }

    /// The stored form of `whole`. It is quickest for a key much like the one that was last made whole.
    #[inline(always)]
    pub fn stored<'k>(&'k mut self, parts: Option<&Parts>, whole: Key<'k>) -> Key<'k> {
        let Some(parts) = parts else { return whole };
        match whole {
            Key::Wide(bytes) => self.handle(parts, bytes).map_or(whole, Key::Word),
            Key::Word(word @ HANDLE..) => {
                self.escaped = word.to_le_bytes();
                Key::Wide(&self.escaped)
            }
            Key::Word(_) => whole,
        }
    }

    fn handle(&mut self, parts: &Parts, bytes: &[u8]) -> Option<u64> {
        assert!(bytes.len() > 8, "a key that fits a word is a word");
        if self.keys.is_multiple_of(SAMPLE_PERIOD) {
            parts.sample(bytes.len());
        }
        self.keys += 1;
        let count = bytes.len().div_ceil(8);
        let padding = 8 * count - bytes.len();
        let last = u64::from_le_bytes(*bytes.last_chunk()?) >> (8 * padding);
        // Keys of another length have trees of another shape.
        let known = if self.leaves.len() == count { &self.leaves[..] } else { &[] };
        let mut changed = std::mem::take(&mut self.changed);
        changed.clear();
        let mut compare = |position: usize, leaf: u64| {
            if known.get(position).is_none_or(|known| u64::from_le_bytes(*known) != leaf) {
                changed.push((position, leaf));
            }
        };
        let leaves = &bytes.as_chunks().0[..count - 1];
        leaves.iter().enumerate().for_each(|(position, leaf)| compare(position, u64::from_le_bytes(*leaf)));
        compare(count - 1, last);
        let halves = self.halves(parts, 0..count, &changed);
        self.changed = changed;
        let (left, right) = halves?;
        Some(HANDLE | ((padding as u64) << LINK_BITS | u64::from(left)) << LINK_BITS | u64::from(right))
    }

    #[inline(always)]
    fn halves(&mut self, parts: &Parts, span: Range<usize>, changed: &[(usize, u64)]) -> Option<(u32, u32)> {
        let middle = span.start.midpoint(span.end);
        let (left, right) = changed.split_at(changed.partition_point(|&(position, _)| position < middle));
        Some((self.link(parts, span.start..middle, left)?, self.link(parts, middle..span.end, right)?))
    }

    /// The link to the tree of the leaves in `span`.
    #[inline(always)]
    fn link(&mut self, parts: &Parts, span: Range<usize>, changed: &[(usize, u64)]) -> Option<u32> {
        match (span.len(), changed) {
            (_, []) => Some(self.links[place(&span)]),
            (1, &[(_, leaf)]) => Some(self.number(parts, leaf)? << 1),
            _ => self.inner_link(parts, span, changed),
        }
    }

    fn inner_link(&mut self, parts: &Parts, span: Range<usize>, changed: &[(usize, u64)]) -> Option<u32> {
        let (left, right) = self.halves(parts, span, changed)?;
        Some(self.number(parts, u64::from(left) << 32 | u64::from(right))? << 1 | 1)
    }

    #[inline(always)]
    fn number(&mut self, parts: &Parts, word: u64) -> Option<u32> {
        let slot = (hash(word) >> 32) as usize & self.recent.len().wrapping_sub(1);
        let Some(recent) = self.recent.get_mut(slot) else { return parts.number(word) };
        if recent.0 != word || recent.1 == NO_NUMBER {
            *recent = (word, parts.number(word)?);
        }
        Some(recent.1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::budget::Budget;
    use crate::key::OwnedKey;
    use crate::store::pages::Pool;

    #[test]
    fn each_key_has_one_stored_form_that_gives_it_back_even_when_the_table_fills() {
        for (seed, most_bytes) in [(0, u64::MAX), (1, 20_000), (2, 0)] {
            let parts = Parts::new(6, most_bytes, &Pool::new(512, usize::MAX, false, &Budget::unlimited()));
            let mut random = fastrand::Rng::with_seed(seed);
            let mut trees = [Tree::default(), Tree::default()];
            trees[0].open(16);
            let mut forms = HashMap::new();
            let mut bytes = vec![0; 20];
            for _ in 0..20_000 {
                if random.u8(..8) == 0 {
                    bytes = vec![0; random.usize(9..70)];
                }
                let place = random.usize(..bytes.len());
                bytes[place] = random.u8(..3);
                let word = Key::Word(random.u64(..4) << 62 | random.u64(..4));
                let key = if random.u8(..16) == 0 { word } else { Key::Wide(&bytes) };
                let tree = &mut trees[random.usize(..2)];
                let stored = tree.stored(Some(&parts), key).owned();
                assert_eq!(tree.whole(Some(&parts), stored.key()), key, "seed {seed}");
                assert_eq!(*forms.entry(key.owned()).or_insert(stored.clone()), stored, "seed {seed}");
            }
            let is_handle = |stored: &&OwnedKey| matches!(stored, OwnedKey::Word(HANDLE..));
            let is_whole = |stored: &&OwnedKey| matches!(stored, OwnedKey::Wide(bytes) if bytes.len() > 8);
            let kinds = (forms.values().any(|form| is_handle(&form)), forms.values().any(|form| is_whole(&form)));
            assert_eq!(kinds, (most_bytes > 0, most_bytes < u64::MAX));
        }
    }
}
