//! Runs of neighbouring fields, short enough that a table can hold an answer for each of their values.

use super::fields::Field;
use crate::low_mask;

pub(super) const CHUNK_BITS: u32 = 8;

/// Splits `list` into runs that share a word, each of at most [`CHUNK_BITS`] unless it is a single field.
pub(super) fn chunks(mut list: &[Field]) -> impl Iterator<Item = &[Field]> {
    std::iter::from_fn(move || {
        let first = list.first()?;
        let fits = |field: &&Field| field.word == first.word && field.shift + field.bits - first.shift <= CHUNK_BITS;
        list.split_off(..list.iter().take_while(fits).count().max(1))
    })
}

/// Some bits of a marking, and where their table starts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lookup {
    pub word: usize,
    pub shift: u32,
    pub mask: u64,
    pub first_row: usize,
}

impl Lookup {
    pub fn new(chunk: &[Field], first_row: usize) -> Self {
        let mask = low_mask(chunk.iter().map(|field| field.bits).sum());
        Self { word: chunk[0].word, shift: chunk[0].shift, mask, first_row }
    }

    #[inline(always)]
    pub fn row(&self, words: &[u64]) -> usize {
        self.first_row + (words[self.word] >> self.shift & self.mask) as usize
    }

    /// The value of one of its fields when its bits are `value`.
    pub fn part(&self, value: u64, field: &Field) -> u64 {
        value >> (field.shift - self.shift) & low_mask(field.bits)
    }
}
