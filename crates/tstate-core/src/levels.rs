//! The sizes of a search's levels, at about a byte each, since a search can be billions of levels deep.

use crate::record::{read_number, write_number};

/// The number of states at each depth.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    encoded: Vec<u8>,
    count: u64,
    states: u64,
    last: u64,
}

impl Levels {
    /// Adds the next level, unless it is empty.
    #[inline]
    pub fn push(&mut self, states: u64) {
        if states > 0 {
            write_number(&mut self.encoded, states);
            self.count += 1;
            self.states += states;
            self.last = states;
        }
    }

    /// The states in all levels.
    pub fn states(&self) -> u64 {
        self.states
    }

    /// The states in the last level.
    pub fn last(&self) -> u64 {
        self.last
    }

    /// The depth of the last level, or 0 if there is none.
    pub fn depth(&self) -> u64 {
        self.count.saturating_sub(1)
    }

    /// The size of each level in turn.
    pub fn iter(&self) -> impl Iterator<Item = u64> + '_ {
        let mut rest = &self.encoded[..];
        std::iter::from_fn(move || read_number(&mut rest))
    }

    pub(crate) fn size_bytes(&self) -> u64 {
        self.encoded.capacity() as u64
    }
}
