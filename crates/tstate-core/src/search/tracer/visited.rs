//! One process's visited set, which keeps the first of equal states whichever thread made it.
//!
//! One thread takes a shard through all the batches of a round in their order, so there is no race to win.

use super::batch::Batch;
use super::executor::Executor;
use crate::error::Error;
use crate::key::Key;
use crate::options::Store;
use crate::store::Shards;
use crate::store::set::KeySet;
use crate::store::shard::Shard;

pub struct Visited {
    pub shards: Shards,
    /// Whether any process has spilled, so that a state which is not in memory may yet be old.
    pub has_spilled: bool,
    /// While candidates are being confirmed: by shard, those that are not on disk.
    confirmed: Option<Vec<Option<KeySet>>>,
}

impl Visited {
    pub fn new(shards: Shards) -> Self {
        Self { shards, has_spilled: false, confirmed: None }
    }

    /// Makes `batches` keep the states that are new or, while confirming, those that are confirmed.
    pub fn keep_new(&self, batches: &mut [Batch], executor: Executor) {
        let shards = &self.shards;
        if batches.iter().map(|batch| batch.keys.len()).sum::<usize>() < shards.router.shards() {
            return batches.iter_mut().for_each(|batch| batch.keep_where(|key, head| self.keeps(key, head)));
        }
        executor.map(batches.iter_mut(), |batch| batch.sort(shards));
        let batches = &*batches;
        executor.map(0..shards.router.shards(), |index| {
            let mut shard = shards.shared(index).lock();
            for batch in batches {
                let kept = match &self.confirmed {
                    Some(sets) => sets[index].as_ref().map_or(0, |set| look_up(batch, index, set)),
                    None => self.insert(batch, index, &mut shard),
                };
                if kept > 0 {
                    batch.add_kept(kept);
                }
            }
        });
    }

    fn keeps(&self, key: Key, head: u64) -> bool {
        let index = self.shards.index_of(key, head);
        if let Some(sets) = &self.confirmed {
            return sets[index].as_ref().is_some_and(|set| set.place_of(key, head).is_some());
        }
        let mut shard = self.shards.shared(index).lock();
        let is_new = shard.set.insert(key, head);
        if is_new && self.has_spilled {
            shard.fresh.push(key, &self.shards.pool);
        }
        is_new
    }

    fn insert(&self, batch: &Batch, index: usize, Shard { set, fresh, .. }: &mut Shard) -> u64 {
        let [words, wide] = batch.positions(index);
        let mut kept = 0;
        let mut keep = |position: usize| {
            batch.keep(position);
            kept += 1;
            if self.has_spilled {
                fresh.push(batch.key_at(position).0, &self.shards.pool);
            }
        };
        set.insert_words(batch.values(words.clone()), |offset| keep(words.start + offset));
        if !wide.is_empty() {
            let key_at = |offset: usize| batch.key_at(wide.start + offset).0;
            set.insert_wide(batch.values(wide.clone()), key_at, |offset| keep(wide.start + offset));
        }
        kept
    }

    /// Looks on disk for the states that were kept since the last time. Sifting then keeps those that were not there.
    pub fn begin_confirming(&mut self, executor: Executor) -> Result<(), Error> {
        let shards = &self.shards;
        let sets = executor.map(0..shards.router.shards(), |index| {
            let mut shard = shards.shared(index).lock();
            if shard.fresh.len() == 0 {
                return Ok(None);
            }
            let mut set = KeySet::new(shards.router, index, Store::Exact, &shards.pool);
            shard.remove_duplicates()?.resident_keys().for_each(|key| _ = set.insert(key, key.head()));
            Ok(Some(set))
        });
        self.confirmed = Some(sets.into_iter().collect::<Result<_, Error>>()?);
        Ok(())
    }

    pub fn end_confirming(&mut self) {
        self.confirmed = None;
    }

    /// Whether what sifting keeps is only a candidate.
    pub fn is_unsure(&self) -> bool {
        self.has_spilled && self.confirmed.is_none()
    }
}

fn look_up(batch: &Batch, shard: usize, set: &KeySet) -> u64 {
    let [words, wide] = batch.positions(shard);
    let members = words.chain(wide).filter(|&position| {
        let (key, head) = batch.key_at(position);
        set.place_of(key, head).is_some()
    });
    members.map(|position| batch.keep(position)).count() as u64
}
