//! One part of the visited set. One thread has it at a time.

use std::sync::Arc;

use super::disk::Disk;
use super::list::KeyList;
use super::pages::Pool;
use super::runs::{Runs, ranked};
use super::set::KeySet;
use crate::error::Error;
use crate::key::Key;

pub struct Shard {
    pub set: KeySet,
    /// Keys that were absent from `set` after a spill, and have yet to be looked for on disk.
    pub fresh: KeyList,
    pub spilled_words: Runs,
    /// Wide keys, or their fingerprints as words.
    pub spilled_wide: Runs,
    restored: Restored,
    pool: Arc<Pool>,
}

/// Keys from a checkpoint, which wait until all have been read. They come in the order of a table, so a few of them
/// would make an empty table grow to the size of the whole, which may be far more than fits.
#[derive(Default)]
struct Restored {
    keys: KeyList,
    fingerprints: KeyList,
    /// How many of `keys` are words.
    words: usize,
    bytes: usize,
}

impl Shard {
    pub fn new(set: KeySet, pool: &Arc<Pool>) -> Self {
        let (fresh, spilled_words, spilled_wide, restored) = Default::default();
        Self { set, fresh, spilled_words, spilled_wide, restored, pool: pool.clone() }
    }

    /// Keeps a visited key, or a fingerprint as a word, and gives the bytes that now wait for [`Shard::admit`].
    #[inline]
    pub fn restore(&mut self, key: Key, is_fingerprint: bool) -> usize {
        let Restored { keys, fingerprints, words, bytes } = &mut self.restored;
        *words += usize::from(!is_fingerprint && matches!(key, Key::Word(_)));
        *bytes += if is_fingerprint { fingerprints } else { keys }.push(key, &self.pool).1.len();
        *bytes
    }

    /// Moves the restored keys to the set.
    pub fn admit(&mut self) {
        let Restored { keys, fingerprints, words, .. } = std::mem::take(&mut self.restored);
        self.set.reserve(words, fingerprints.len() as usize);
        keys.resident_keys().for_each(|key| _ = self.set.insert(key, key.head()));
        fingerprints.resident_keys().for_each(|key| _ = self.set.insert_fingerprint(key.head()));
    }

    /// Empties `fresh`, and gives those of its keys that are not on disk.
    pub fn remove_duplicates(&mut self) -> Result<KeyList, Error> {
        let fresh = std::mem::take(&mut self.fresh);
        let mut words = Vec::new();
        let mut wide = Vec::new();
        for key in fresh.resident_keys() {
            match key {
                Key::Word(word) => words.push(word),
                Key::Wide(bytes) => wide.push((key.head(), bytes)),
            }
        }
        words.sort_unstable();
        self.spilled_words.remove_known(&mut words, |&word| (word, Key::Word(word)))?;
        wide.sort_unstable();
        let exact = self.set.is_exact();
        self.spilled_wide
            .remove_known(&mut wide, |&(head, bytes)| (head, if exact { Key::Wide(bytes) } else { Key::Word(head) }))?;
        let mut new = KeyList::default();
        for key in words.into_iter().map(Key::Word).chain(wide.into_iter().map(|(_, bytes)| Key::Wide(bytes))) {
            new.push(key, &self.pool);
        }
        Ok(new)
    }

    /// Moves the set and any restored keys to disk.
    ///
    /// Remove duplicates first: a fresh key is in the set, and would then be taken for an old one.
    pub fn spill(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        assert_eq!(self.fresh.len(), 0);
        let sorted = |mut words: Vec<u64>, restored: &KeyList| {
            words.extend(restored.resident_keys().filter(|key| matches!(key, Key::Word(_))).map(Key::head));
            words.sort_unstable();
            words.dedup();
            words.into_iter().map(Key::Word).map(ranked)
        };
        let Restored { keys, fingerprints, .. } = std::mem::take(&mut self.restored);
        self.spilled_words.add(sorted(self.set.words(), &keys), disk)?;
        self.spilled_wide.add(sorted(self.set.fingerprints(), &fingerprints), disk)?;
        let restored_wide = keys.resident_keys().filter(|key| matches!(key, Key::Wide(_)));
        let mut wide: Vec<_> = self.set.wide().chain(restored_wide).map(ranked).collect();
        wide.sort_unstable();
        wide.dedup();
        self.spilled_wide.add(wide.into_iter(), disk)?;
        self.set.clear();
        Ok(())
    }
}
