//! The keys that one thread met lately, in a table small enough to stay in its cache. The successors of neighbouring
//! states overlap widely, and finding a repeat here is much cheaper than a look in the visited set.

use crate::key::{Key, Keys};

/// A larger table would leave the cache, and catch few more repeats.
const MOST_SLOTS: usize = 1 << 13;

/// A slot holds a whole word, or the position of a key, so a match is never wrong. Forgetting one only costs time.
#[derive(Default)]
pub struct Recent<Slot> {
    slots: Box<[Slot]>,
    shift: u32,
    is_new: Vec<bool>,
}

impl<Slot: Copy + From<u8>> Recent<Slot> {
    /// Allocates up to `slots` slots, a power of two, unless it has as many.
    pub(crate) fn open(&mut self, slots: usize) {
        let slots = slots.clamp(2, MOST_SLOTS);
        if self.slots.len() < slots {
            self.slots = vec![0.into(); slots].into();
            self.shift = 64 - slots.ilog2();
            // A slot is empty while it holds a word that belongs elsewhere: 0 belongs in the first, and 1 does not.
            self.slots[0] = 1.into();
        }
    }
}

impl Recent<u32> {
    /// Fills `kept` with `keys` less most repeats, in order, and `positions` with where each of `keys` is there.
    pub fn number(&mut self, keys: &Keys, kept: &mut Keys, positions: &mut Vec<u32>) {
        self.open(keys.len().next_power_of_two());
        kept.clear();
        positions.clear();
        positions.extend(keys.heads().iter().enumerate().map(|(index, &head)| {
            let slot = &mut self.slots[slot(head, self.shift)];
            // The position is compared before use, so what an earlier list left does no harm.
            let known = *slot as usize;
            if kept.heads().get(known) != Some(&head) || !keys.all_words() && kept.get(known) != keys.get(index) {
                *slot = u32::try_from(kept.len()).expect("a list has fewer than 2^32 keys");
                kept.push(keys.get(index));
            }
            *slot
        }));
    }
}

impl Recent<u64> {
    pub(crate) fn capacity_bytes(&self) -> usize {
        size_of_val(&*self.slots) + self.is_new.capacity()
    }

    /// Remembers a word that is known to be in the store.
    #[inline(always)]
    pub(crate) fn remember(&mut self, word: u64) {
        self.slots[slot(word, self.shift)] = word;
    }

    /// Removes from `words` those that it remembers, and remembers the rest.
    ///
    /// Which those are cannot be predicted, so there is no branch on it. It takes two loops, since in one each look at
    /// the table would wait for the write whose place the last look decided.
    #[inline(never)]
    pub(crate) fn remove_repeats(&mut self, words: &mut Vec<u64>) {
        let slots = &mut self.slots[..];
        let shift = self.shift;
        self.is_new.resize(self.is_new.len().max(words.len()), false);
        for (&word, is_new) in words.iter().zip(&mut self.is_new) {
            *is_new = std::mem::replace(&mut slots[slot(word, shift)], word) != word;
        }
        self.remove_alike(words);
    }

    /// Removes from `items` those at the positions of the last repeats that were removed.
    #[inline]
    pub(crate) fn remove_alike(&self, items: &mut Vec<u64>) {
        let all = &mut items[..];
        let mut kept = 0;
        for (index, &is_new) in self.is_new[..all.len()].iter().enumerate() {
            all[kept] = all[index];
            kept += usize::from(is_new);
        }
        items.truncate(kept);
    }
}

/// Wide keys, which it keeps whole. When they fill its room it forgets them all.
#[derive(Default)]
pub(crate) struct RecentWide {
    positions: Recent<u32>,
    keys: Keys,
    most_bytes: usize,
}

impl RecentWide {
    pub fn open(&mut self, slots: usize, most_bytes: usize) {
        self.positions.open(slots);
        self.most_bytes = most_bytes;
    }

    pub fn capacity_bytes(&self) -> usize {
        size_of_val(&*self.positions.slots) + self.keys.capacity_bytes()
    }

    /// Whether it remembers `bytes`, which have this `head`. It does afterwards.
    #[inline]
    pub fn is_repeat(&mut self, head: u64, bytes: &[u8]) -> bool {
        let position = &mut self.positions.slots[slot(head, self.positions.shift)];
        let known = *position as usize;
        if self.keys.heads().get(known) == Some(&head) && self.keys.get(known) == Key::Wide(bytes) {
            return true;
        }
        if self.keys.size_bytes() + bytes.len() > self.most_bytes {
            self.keys.clear();
        }
        *position = self.keys.len() as u32;
        self.keys.push_wide(head, bytes);
        false
    }
}

/// Where `word` belongs in a table of 2^(64 - `shift`) slots.
#[inline(always)]
fn slot(word: u64, shift: u32) -> usize {
    (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_keys_with_one_head_stay_apart() {
        let mut recent = RecentWide::default();
        recent.open(4, 100);
        for byte in 0..20 {
            assert_eq!([(); 2].map(|()| recent.is_repeat(7, &[byte; 10])), [false, true]);
        }
    }

    #[test]
    fn no_word_is_remembered_before_it_is_seen() {
        for (slots, word) in
            [1, 2, 64, 1 << 20].into_iter().flat_map(|slots| [0, 1, 2, u64::MAX].map(|word| (slots, word)))
        {
            let mut recent = Recent::default();
            recent.open(slots);
            let mut words = vec![word, word];
            recent.remove_repeats(&mut words);
            assert_eq!(words, [word]);
        }
    }
}
