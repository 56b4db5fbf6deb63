//! Packed states, which are all that the engine knows of a model.
//!
//! A state of at most the model's `word_bits` is a word, and any other is a byte string. Which of the two depends on
//! the state alone, so equal states have equal keys.

use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::threads::{add_pieces, append_all};

/// A packed state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key<'a> {
    /// A short state.
    Word(u64),
    /// A long state. Never empty.
    Wide(&'a [u8]),
}

/// A [`Key`] that owns its bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum OwnedKey {
    /// A short state.
    Word(u64),
    /// A long state.
    Wide(Box<[u8]>),
}

impl Key<'_> {
    /// A copy that outlives the buffer.
    pub fn owned(self) -> OwnedKey {
        match self {
            Self::Word(word) => OwnedKey::Word(word),
            Self::Wide(bytes) => OwnedKey::Wide(bytes.into()),
        }
    }

    /// The word itself, or the hash of the bytes. It is the same in every build and process.
    #[inline]
    pub fn head(self) -> u64 {
        match self {
            Self::Word(word) => word,
            Self::Wide(bytes) => xxh3_64(bytes),
        }
    }
}

impl OwnedKey {
    /// The key, borrowed.
    pub fn key(&self) -> Key<'_> {
        match self {
            Self::Word(word) => Key::Word(*word),
            Self::Wide(bytes) => Key::Wide(bytes),
        }
    }
}

/// A hash of a set of states, whatever their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StateDigest(u64);

impl StateDigest {
    /// That of the one state with this [head](Key::head).
    #[inline]
    pub fn of(head: u64) -> Self {
        Self(xxh3_64(&head.to_le_bytes()))
    }

    /// That of both sets, which must share no state.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

/// A list of keys, which for words is no more than a `Vec<u64>`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Keys {
    heads: Vec<u64>,
    /// Where each key's bytes end, at least up to the last wide key. A word has no bytes.
    ends: Vec<usize>,
    bytes: Vec<u8>,
}

impl Keys {
    /// An empty list with room for this many words.
    pub fn with_capacity(keys: usize) -> Self {
        Self { heads: Vec::with_capacity(keys), ..Self::default() }
    }

    /// Appends all of `other`.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        if !other.all_words() {
            self.ends.resize(self.heads.len(), self.bytes.len());
            self.ends.extend(other.ends.iter().map(|end| self.bytes.len() + end));
            self.bytes.extend_from_slice(&other.bytes);
        }
        self.heads.extend_from_slice(&other.heads);
    }

    /// Appends all of each of `lists`, on the threads of the pool in which it is called.
    pub fn append_all(&mut self, lists: &[&Self]) {
        if !lists.iter().all(|list| list.all_words()) {
            self.ends.resize(self.heads.len(), self.bytes.len());
            let mut end = self.bytes.len();
            let mut starts = Vec::new();
            for list in lists {
                starts.push(end);
                end += list.bytes.len();
            }
            let places = add_pieces(&mut self.ends, lists.iter().map(|list| list.len()));
            (places, lists, starts).into_par_iter().for_each(|(place, list, start)| {
                let ends = list.ends.iter().copied().chain(std::iter::repeat(list.bytes.len()));
                place.iter_mut().zip(ends).for_each(|(slot, end)| *slot = start + end);
            });
            append_all(&mut self.bytes, &Vec::from_iter(lists.iter().map(|list| &list.bytes[..])));
        }
        append_all(&mut self.heads, &Vec::from_iter(lists.iter().map(|list| list.heads())));
    }

    /// The number of keys.
    #[inline]
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// Whether there is no key.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    /// Removes every key, keeping the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.heads.clear();
        self.ends.clear();
        self.bytes.clear();
    }

    /// Appends a key.
    #[inline(always)]
    pub fn push(&mut self, key: Key) {
        match key {
            Key::Word(word) => self.heads.push(word),
            Key::Wide(bytes) => self.push_wide(key.head(), bytes),
        }
    }

    /// Makes room for `keys` words in all, and no more.
    pub(crate) fn hold(&mut self, keys: usize) {
        self.heads.reserve_exact(keys.saturating_sub(self.heads.len()));
    }

    /// Appends keys that are all words.
    #[inline]
    pub(crate) fn extend_words(&mut self, words: &[u64]) {
        self.heads.extend_from_slice(words);
    }

    /// Appends a wide key whose [head](Key::head) is known.
    #[inline]
    pub(crate) fn push_wide(&mut self, head: u64, bytes: &[u8]) {
        self.ends.resize(self.heads.len(), self.bytes.len());
        self.heads.push(head);
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
    }

    /// Moves the bytes to `writer`, so that wide keys can be written in their place, and gives how many there are. Until
    /// they are [taken back](Self::take_back_bytes), the list can only be added to or cleared.
    #[inline(always)]
    pub(crate) fn lend_bytes(&mut self, writer: &mut Vec<u8>) -> usize {
        writer.clear();
        if !self.all_words() || self.bytes.capacity() > writer.capacity() {
            std::mem::swap(&mut self.bytes, writer);
        }
        writer.len()
    }

    /// Appends the wide key that has been written up to `end` of the bytes that were lent.
    #[inline(always)]
    pub(crate) fn push_lent(&mut self, end: usize) {
        if self.ends.len() < self.heads.len() {
            self.ends.resize(self.heads.len(), self.ends.last().copied().unwrap_or(0));
        }
        self.heads.push(0);
        self.ends.push(end);
    }

    /// Hashes the wide keys from `first` on. That comes last, since bytes that were only just written are slow to read.
    #[inline(always)]
    pub(crate) fn take_back_bytes(&mut self, writer: &mut Vec<u8>, first: usize) {
        if !self.all_words() {
            std::mem::swap(&mut self.bytes, writer);
            self.hash_from(first);
        }
    }

    #[inline(never)]
    fn hash_from(&mut self, first: usize) {
        for index in first..self.ends.len() {
            self.heads[index] = self.get(index).head();
        }
    }

    /// The key at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Key<'_> {
        if let Some(&end) = self.ends.get(index) {
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            if start < end {
                return Key::Wide(&self.bytes[start..end]);
            }
        }
        Key::Word(self.heads[index])
    }

    /// The keys in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Key<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The [head](Key::head) of each key.
    #[inline]
    pub fn heads(&self) -> &[u64] {
        &self.heads
    }

    /// A hash of the keys in order, which is the same in every build and process.
    pub(crate) fn digest(&self) -> u64 {
        self.heads.iter().fold(0, |digest, head| xxh3_64_with_seed(&head.to_le_bytes(), digest))
    }

    /// Whether every key is a word.
    #[inline]
    pub fn all_words(&self) -> bool {
        self.ends.is_empty()
    }

    /// The memory that the list holds, filled or not.
    pub(crate) fn capacity_bytes(&self) -> usize {
        8 * (self.heads.capacity() + self.ends.capacity()) + self.bytes.capacity()
    }

    /// The memory that the keys fill.
    #[inline]
    pub fn size_bytes(&self) -> usize {
        8 * (self.heads.len() + self.ends.len()) + self.bytes.len()
    }
}
