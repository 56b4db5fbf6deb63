//! One part of the visited set, with the states that it has found for the next level. One thread has it at a time.

use std::sync::Arc;

use super::disk::Disk;
use super::list::KeyList;
use super::pages::Pool;
use super::runs::Runs;
use super::set::KeySet;
use crate::error::Error;
use crate::key::{Key, Keys};

pub struct Shard {
    pub set: KeySet,
    /// Keys that were absent from `set`, and have yet to be looked for on disk.
    pub fresh: KeyList,
    /// States of the next level.
    pub next: KeyList,
    pub spilled_words: Runs,
    /// Wide keys, or their fingerprints as words.
    pub spilled_wide: Runs,
    pool: Arc<Pool>,
}

impl Shard {
    pub fn new(set: KeySet, pool: &Arc<Pool>) -> Self {
        let (fresh, next, spilled_words, spilled_wide) = Default::default();
        Self { set, fresh, next, spilled_words, spilled_wide, pool: pool.clone() }
    }

    pub fn clear(&mut self) {
        self.set.clear();
        (self.fresh, self.next, self.spilled_words, self.spilled_wide) = Default::default();
    }

    /// Inserts words, given as the values that the router made of them, and says how many were absent.
    pub fn insert_words(&mut self, values: &[u64]) -> u64 {
        let before = self.fresh.len();
        self.set.insert_words(values, |key| _ = self.fresh.push(key, &self.pool));
        self.fresh.len() - before
    }

    /// Inserts keys that are all wide, and says how many were absent.
    pub fn insert_wide(&mut self, keys: &Keys) -> u64 {
        let before = self.fresh.len();
        self.set.insert_wide(keys, |key| _ = self.fresh.push(key, &self.pool));
        self.fresh.len() - before
    }

    /// Moves the fresh keys that are not on disk to the next level.
    pub fn sift(&mut self) -> Result<(), Error> {
        if self.spilled_words.is_empty() && self.spilled_wide.is_empty() {
            self.next.append(&mut self.fresh);
            return Ok(());
        }
        let fresh = std::mem::take(&mut self.fresh);
        let (mut words, mut wide) = (Vec::new(), Vec::new());
        for key in fresh.resident_keys() {
            match key {
                Key::Word(word) => words.push(word),
                Key::Wide(bytes) => wide.push((if self.set.is_exact() { 0 } else { key.head() }, bytes)),
            }
        }
        words.sort_unstable();
        self.spilled_words.remove_known(&mut words, |&word| Key::Word(word))?;
        wide.sort_unstable();
        let exact = self.set.is_exact();
        self.spilled_wide.remove_known(&mut wide, |item| if exact { Key::Wide(item.1) } else { Key::Word(item.0) })?;
        for key in words.into_iter().map(Key::Word).chain(wide.into_iter().map(|(_, bytes)| Key::Wide(bytes))) {
            self.next.push(key, &self.pool);
        }
        Ok(())
    }

    /// Moves the set to disk. Sift first: a fresh key is in the set, and would then be taken for an old one.
    pub fn spill(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        assert_eq!(self.fresh.len(), 0);
        let sorted = |mut words: Vec<u64>| {
            words.sort_unstable();
            words.into_iter().map(Key::Word)
        };
        self.spilled_words.add(sorted(self.set.words()), disk)?;
        self.spilled_wide.add(sorted(self.set.fingerprints()), disk)?;
        let mut wide: Vec<Key> = self.set.wide().collect();
        wide.sort_unstable();
        self.spilled_wide.add(wide.into_iter(), disk)?;
        self.set.clear();
        Ok(())
    }
}
