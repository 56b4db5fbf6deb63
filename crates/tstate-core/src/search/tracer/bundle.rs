//! Some states in their order, each with the number of its parent, as bytes.
//!
//! Memory, the spill file, peers and saved stages all take this one form. It is the number of the first state, how many
//! there are, and for each how far its parent is beyond the one before, and then its record.

use crate::key::Key;
use crate::record::{self, Records, read_number, write_number};

#[derive(Default)]
pub struct BundleWriter {
    entries: Vec<u8>,
    count: u64,
    parent: u64,
    finished: Vec<u8>,
}

impl BundleWriter {
    #[inline(always)]
    pub fn push(&mut self, parent: u64, key: Key) {
        write_number(&mut self.entries, parent.wrapping_sub(self.parent));
        match key {
            // A copy of fixed size is much quicker than one of just the bytes that count.
            Key::Word(_) => {
                let mut bytes = [0; record::MAX_OVERHEAD];
                let end = self.entries.len() + record::encode(key, &mut bytes);
                self.entries.extend_from_slice(&bytes);
                self.entries.truncate(end);
            }
            Key::Wide(_) => record::append(&mut self.entries, key),
        }
        self.parent = parent;
        self.count += 1;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn size_bytes(&self) -> usize {
        self.entries.len()
    }

    /// The bundle so far, as a key so that any list of keys can hold it. The writer starts afresh.
    pub fn finish(&mut self, first: u64) -> Key<'_> {
        self.finished.clear();
        write_number(&mut self.finished, first);
        write_number(&mut self.finished, std::mem::take(&mut self.count));
        self.finished.append(&mut self.entries);
        self.parent = 0;
        Key::Wide(&self.finished)
    }
}

#[derive(Clone, Copy)]
pub struct Bundle<'a> {
    pub first: u64,
    pub count: u64,
    entries: &'a [u8],
}

impl<'a> Bundle<'a> {
    /// The bundle that [`BundleWriter::finish`] gave as `key`.
    #[inline]
    pub fn of(key: Key<'a>) -> Option<Self> {
        let Key::Wide(mut bytes) = key else { return None };
        Some(Self { first: read_number(&mut bytes)?, count: read_number(&mut bytes)?, entries: bytes })
    }

    /// Each state, after the number of its parent.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (u64, Key<'a>)> {
        let mut rest = Records(self.entries);
        let mut parent = 0u64;
        std::iter::from_fn(move || {
            parent = parent.wrapping_add(read_number(&mut rest.0)?);
            Some((parent, rest.next()?))
        })
    }
}
