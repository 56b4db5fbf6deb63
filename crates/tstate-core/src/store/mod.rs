//! The visited set: shards that each grow, spill and find new states alone.

pub(crate) mod batches;
mod deferred;
mod disk;
pub(crate) mod list;
pub(crate) mod pages;
pub(crate) mod parts;
pub(crate) mod router;
mod runs;
pub(crate) mod set;
pub(crate) mod shard;
pub(crate) mod sizing;
mod table;
pub(crate) mod tree;
mod vector;
mod wide;
mod words;

use std::sync::Arc;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub use self::disk::{Block, Disk};
use self::list::KeyList;
use self::pages::Pool;
use self::parts::Parts;
use self::router::Router;
use self::set::KeySet;
use self::shard::Shard;
use self::sizing::Sizing;
pub use self::vector::prefetch;
use crate::budget::Budget;
use crate::error::Error;
use crate::key::Key;
use crate::options::Options;
use crate::threads::Threads;

#[inline(always)]
fn shard_of(router: Router, key: Key, head: u64) -> usize {
    match key {
        Key::Word(word) => router.route_word(word).0,
        Key::Wide(_) => router.route_head(head).0,
    }
}

pub(crate) struct Shards {
    pub router: Router,
    pub sizing: Sizing,
    pub pool: Arc<Pool>,
    pub disk: Option<Arc<Disk>>,
    /// What wide keys share. If it is there, every key in the store has the [stored form](tree).
    pub parts: Option<Parts>,
    /// How many keys have been read from a checkpoint, until all have.
    pub restored: u64,
    /// States of the next level.
    pub next: KeyList,
    /// How often the sets moved to disk.
    pub spills: u64,
    shards: Vec<CachePadded<Mutex<Shard>>>,
}

impl Shards {
    pub fn new(word_bits: u32, sizing: Sizing, options: &Options, budget: &Budget) -> Result<Self, Error> {
        let router = Router::new(word_bits, sizing.shard_bits);
        let pool =
            Pool::for_threads(sizing.threads, sizing.page_bytes, sizing.soft_limit_bytes, sizing.huge_pages, budget);
        let disk = options.spill.as_ref().map(|directory| Disk::create(directory, &pool, budget)).transpose()?;
        let shard = |index| Mutex::new(Shard::new(KeySet::new(router, index, options.store, &pool), &pool)).into();
        Ok(Self {
            router,
            sizing,
            shards: (0..router.shards()).map(shard).collect(),
            pool,
            disk,
            parts: None,
            restored: 0,
            next: KeyList::default(),
            spills: 0,
        })
    }

    /// Makes the store keep wide keys as trees. It must be empty.
    pub fn share_parts(&mut self) {
        // Parts cannot spill, so they must leave room for the rest to.
        let most_bytes = self.pool.soft_limit_bytes() as u64 / if self.disk.is_some() { 4 } else { 1 };
        self.parts = Some(Parts::new(self.router.shard_bits, most_bytes, &self.pool));
    }

    /// Whether the search should pause, to look at its memory.
    #[inline]
    pub fn needs_attention(&self) -> bool {
        self.pool.is_full() || self.parts.as_ref().is_some_and(Parts::is_due)
    }

    /// The shard of a key with this [head](Key::head).
    #[inline(always)]
    pub fn index_of(&self, key: Key, head: u64) -> usize {
        shard_of(self.router, key, head)
    }

    /// The process that holds the whole key with this [head](Key::head). It is unrelated to the key's shard, so each
    /// process has as many shards as suit its own threads.
    #[inline]
    pub fn owner(&self, head: u64) -> usize {
        match self.sizing.processes {
            1 => 0,
            processes => ((u128::from(xxh3_64(&head.to_le_bytes())) * processes as u128) >> 64) as usize,
        }
    }

    #[inline]
    pub fn shared(&self, index: usize) -> &Mutex<Shard> {
        &self.shards[index]
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> &mut Shard {
        self.shards[index].get_mut()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Shard> {
        self.shards.iter_mut().map(|shard| shard.get_mut())
    }

    /// Gives a shard visited keys from a checkpoint, and says whether it spilled. Shards are of one size, so if it gets
    /// more than its share of memory they will not all fit, and it spills now, while sorting it still takes little room.
    pub fn restore<'k>(
        &self,
        index: usize,
        keys: impl Iterator<Item = Key<'k>>,
        are_fingerprints: bool,
    ) -> Result<bool, Error> {
        let share_bytes = self.pool.soft_limit_bytes() >> self.router.shard_bits;
        let mut shard = self.shards[index].lock();
        let mut has_spilled = false;
        for key in keys {
            if shard.restore(key, are_fingerprints) > share_bytes
                && let Some(disk) = &self.disk
            {
                shard.spill(disk)?;
                has_spilled = true;
            }
        }
        Ok(has_spilled)
    }

    /// Ends the restoring of a shard. What a spill left over is only a part of a table, so it goes to disk too.
    pub fn finish_restoring(&self, index: usize) -> Result<(), Error> {
        let mut shard = self.shards[index].lock();
        match self.disk.as_ref().filter(|_| self.spills > 0) {
            Some(disk) => shard.spill(disk)?,
            None => shard.admit(),
        }
        Ok(())
    }

    /// The states found for the next level. Until duplicates are removed, some may be old ones from disk.
    pub fn found(&mut self) -> u64 {
        self.next.len() + if self.spills == 0 { 0 } else { self.iter_mut().map(|shard| shard.fresh.len()).sum() }
    }

    fn each<T: Send>(
        &self,
        threads: &Threads,
        work: impl Fn(&mut Shard) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        threads
            .pool()?
            .install(|| self.shards.par_iter().with_max_len(1).map(|shard| work(&mut shard.lock())).collect())
    }

    /// Makes [`Shards::found`] exact.
    pub fn remove_duplicates(&mut self, threads: &Threads) -> Result<(), Error> {
        const WORTH_THE_POOL: u64 = 16;
        let lists = match self.found() - self.next.len() {
            0 => Vec::new(),
            1..WORTH_THE_POOL => self.iter_mut().map(Shard::remove_duplicates).collect::<Result<_, _>>()?,
            _ => self.each(threads, Shard::remove_duplicates)?,
        };
        lists.into_iter().for_each(|mut list| self.next.append(&mut list));
        Ok(())
    }

    /// Moves what it must to `disk`, and says whether that left enough memory to go on.
    pub fn make_room(&mut self, disk: &Arc<Disk>, threads: &Threads) -> Result<bool, Error> {
        self.remove_duplicates(threads)?;
        self.next.evict(disk)?;
        let quarter = self.pool.soft_limit_bytes() / 4;
        if self.pool.used_bytes() > 3 * quarter || self.pool.is_full() {
            self.spills += 1;
            self.each(threads, |shard| shard.spill(disk))?;
        }
        Ok(self.pool.used_bytes() <= 3 * quarter && !self.pool.is_full())
    }
}
