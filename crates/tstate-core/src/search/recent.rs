//! The words that one thread posted lately, in a table small enough to stay in its cache.

/// A larger table would leave the cache, and catch few more repeats.
pub const MOST_SLOTS: usize = 1 << 13;

/// Each slot holds a whole word, so a match is never wrong. Forgetting one only costs a look in the store.
#[derive(Default)]
pub(super) struct Recent {
    slots: Box<[u64]>,
    shift: u32,
    is_new: Vec<bool>,
}

impl Recent {
    /// Allocates up to `slots` slots, a power of two, unless that has been done.
    pub fn open(&mut self, slots: usize) {
        if self.slots.is_empty() {
            self.slots = vec![0; slots.clamp(2, MOST_SLOTS)].into();
            self.shift = 64 - self.slots.len().ilog2();
            // A slot is empty while it holds a word that belongs elsewhere: 0 belongs in the first, and 1 does not.
            self.slots[0] = 1;
        }
    }

    pub fn capacity_bytes(&self) -> usize {
        size_of_val(&*self.slots) + self.is_new.capacity()
    }

    /// Remembers a word that is known to be in the store.
    #[inline(always)]
    pub fn remember(&mut self, word: u64) {
        self.slots[slot(word, self.shift)] = word;
    }

    /// Removes from `words` those that it remembers, and remembers the rest.
    ///
    /// Which those are cannot be predicted, so there is no branch on it. It takes two loops, since in one each look at
    /// the table would wait for the write whose place the last look decided.
    #[inline(never)]
    pub fn remove_repeats(&mut self, words: &mut Vec<u64>) {
        let slots = &mut self.slots[..];
        let shift = self.shift;
        self.is_new.resize(self.is_new.len().max(words.len()), false);
        for (&word, is_new) in words.iter().zip(&mut self.is_new) {
            *is_new = std::mem::replace(&mut slots[slot(word, shift)], word) != word;
        }
        let all = &mut words[..];
        let mut kept = 0;
        for (index, &is_new) in self.is_new[..all.len()].iter().enumerate() {
            all[kept] = all[index];
            kept += usize::from(is_new);
        }
        words.truncate(kept);
    }
}

/// Where `word` belongs in a table of 2^(64 - `shift`) slots.
#[inline(always)]
pub fn slot(word: u64, shift: u32) -> usize {
    (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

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
