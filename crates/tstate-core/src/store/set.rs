//! The keys of one shard that are in memory.

use std::sync::Arc;

use super::pages::Pool;
use super::router::Router;
use super::wide::WideSet;
use super::words::WordSet;
use crate::key::Key;
use crate::options::Store;

pub struct KeySet {
    router: Router,
    shard: usize,
    store: Store,
    words: WordSet,
    /// Wide keys, in the exact store.
    wide: WideSet,
    /// Their hashes, in the fingerprint store. A word is no longer than a hash, so it is always kept whole.
    fingerprints: WordSet,
}

impl KeySet {
    pub fn new(router: Router, shard: usize, store: Store, pool: &Arc<Pool>) -> Self {
        let stagger = shard as f64 / router.shards() as f64;
        let words = WordSet::new(router.value_bits, stagger, pool);
        let wide = WideSet::new(router.shard_bits, stagger, pool);
        Self { router, shard, store, words, wide, fingerprints: WordSet::new(64 - router.shard_bits, stagger, pool) }
    }

    pub fn is_exact(&self) -> bool {
        self.store == Store::Exact
    }

    pub fn clear(&mut self) {
        self.words.clear();
        self.wide.clear();
        self.fingerprints.clear();
    }

    /// Makes room for this many more words and fingerprints.
    pub fn reserve(&mut self, words: usize, fingerprints: usize) {
        self.words.reserve(words);
        self.fingerprints.reserve(fingerprints);
    }

    /// Inserts words, given as the values that [`Router::route_word`] made of them, and calls `on_new` with the index
    /// of each that was absent.
    #[inline]
    pub fn insert_words(&mut self, values: &[u64], on_new: impl FnMut(usize)) {
        self.words.insert_all(values, on_new);
    }

    /// Likewise for the wide keys with these `heads`.
    pub fn insert_wide<'k>(&mut self, heads: &[u64], key_at: impl Fn(usize) -> Key<'k>, on_new: impl FnMut(usize)) {
        if self.is_exact() {
            self.wide.insert_all(heads, key_at, on_new);
        } else {
            let values: Vec<u64> = heads.iter().map(|&head| self.router.route_head(head).1).collect();
            self.fingerprints.insert_all(&values, on_new);
        }
    }

    /// Inserts one key with its [head](Key::head), and says whether it was absent.
    #[inline]
    pub fn insert(&mut self, key: Key, head: u64) -> bool {
        match key {
            Key::Word(word) => self.words.insert(self.router.route_word(word).1),
            Key::Wide(_) if self.is_exact() => self.wide.insert(head, key),
            Key::Wide(_) => self.insert_fingerprint(head),
        }
    }

    pub fn insert_fingerprint(&mut self, head: u64) -> bool {
        self.fingerprints.insert(self.router.route_head(head).1)
    }

    /// In an exact set, a number that no other member has, until the set changes.
    #[inline]
    pub fn place_of(&self, key: Key, head: u64) -> Option<usize> {
        match key {
            Key::Word(word) => self.words.place_of(self.router.route_word(word).1),
            Key::Wide(_) => Some(self.words.places() + self.wide.place_of(head, key)?),
        }
    }

    #[inline]
    pub fn each_word(&self, mut visit: impl FnMut(u64)) {
        self.words.each(|value| visit(self.router.word(self.shard, value)));
    }

    #[inline]
    pub fn each_fingerprint(&self, mut visit: impl FnMut(u64)) {
        self.fingerprints.each(|value| visit(self.router.head(self.shard, value)));
    }

    pub fn words(&self) -> Vec<u64> {
        let mut words = Vec::with_capacity(self.words.len());
        self.each_word(|word| words.push(word));
        words
    }

    pub fn fingerprints(&self) -> Vec<u64> {
        let mut heads = Vec::with_capacity(self.fingerprints.len());
        self.each_fingerprint(|head| heads.push(head));
        heads
    }

    pub fn wide(&self) -> impl Iterator<Item = Key<'_>> {
        self.wide.iter()
    }
}
