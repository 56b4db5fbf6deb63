//! Remembers states in a few bits each. It may take a new state for an old one, which only costs a hunt that state.

use crate::key::Key;

/// One cache line, which holds all the bits of a state.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Line([u64; 8]);

const LINE_BITS: u64 = 512;

/// Each bit of a state takes nine bits of one hash.
const MOST_BITS_A_STATE: u64 = 7;

/// A Bloom filter whose hash function changes with each search, so that no state is hidden from all of them.
#[derive(Default)]
pub struct BitTable {
    lines: Vec<Line>,
    salt: u64,
    bits_a_state: u64,
}

/// A bijection in which each bit of the result depends on every bit of `word`. The constants are those of SplitMix64.
#[inline]
pub fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

impl BitTable {
    /// Empties the table, and makes it `bytes` long, for about this many `states`.
    pub fn reset(&mut self, bytes: u64, states: u64, salt: u64) {
        let lines = (8 * bytes / LINE_BITS).max(1);
        if self.lines.capacity() < lines as usize {
            // So that the old table and the new are never held together.
            self.lines = Vec::new();
        }
        self.lines.clear();
        self.lines.resize(lines as usize, Line::default());
        self.salt = salt;
        self.bits_a_state = (lines * LINE_BITS / states.max(1) / 2).clamp(1, MOST_BITS_A_STATE);
    }

    #[inline]
    fn place(&self, head: u64) -> (usize, impl Iterator<Item = (usize, u64)> + use<>) {
        let hash = scramble(head ^ self.salt);
        let line = ((u128::from(hash) * self.lines.len() as u128) >> 64) as usize;
        let bits = scramble(hash.wrapping_add(self.salt));
        (
            line,
            (0..self.bits_a_state)
                .map(move |index| bits >> (9 * index))
                .map(|bit| (bit as usize >> 6 & 7, 1 << (bit & 63))),
        )
    }

    /// Whether the key with this [head](Key::head) seems to have been inserted.
    #[inline]
    pub fn contains(&self, head: u64) -> bool {
        let (line, mut bits) = self.place(head);
        bits.all(|(word, bit)| self.lines[line].0[word] & bit != 0)
    }

    /// Adds `key`, and says whether it is surely new.
    #[inline]
    pub fn insert(&mut self, key: Key) -> bool {
        let (line, bits) = self.place(key.head());
        let Line(words) = &mut self.lines[line];
        let mut is_new = false;
        for (word, bit) in bits {
            is_new |= words[word] & bit == 0;
            words[word] |= bit;
        }
        is_new
    }
}
