//! One thread's successors on their way to the shards.
//!
//! They are gathered in a block, so that each lock and each burst of cache misses serves a whole batch. The new ones
//! then join the next level in the order in which they were made, which keeps related states side by side. That is
//! what makes a small table of recent successors catch most repeats before they cost a trip to memory.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use parking_lot::{Mutex, MutexGuard};

use crate::key::{Key, Keys};
use crate::recent::{Recent, RecentWide};
use crate::record::{self, Records, read_number, write_number};
use crate::store::Shards;
use crate::store::batches::{Batch, Batches};
use crate::store::list::KeyList;
use crate::store::shard::Shard;
use crate::store::sizing::BLOCK_BYTES_A_KEY;
use crate::store::tree::Tree;

const FILTERED_AT_ONCE: usize = 512;

/// Where the outboxes of one round deliver. The atomics only say when to pause, so every access is relaxed; the
/// round's end is what orders the threads' work.
pub struct Delivery<'a> {
    pub shards: &'a Shards,
    rank: usize,
    /// For each process, frames of records: a length, then that many bytes.
    outgoing: Vec<Mutex<Vec<u8>>>,
    /// How many more states may be found, if there is a limit.
    allowance: Option<u64>,
    found: CachePadded<AtomicU64>,
    outgoing_bytes: CachePadded<AtomicU64>,
    paused: CachePadded<AtomicBool>,
}

impl<'a> Delivery<'a> {
    pub fn new(shards: &'a Shards, rank: usize, processes: usize, allowance: Option<u64>) -> Self {
        Self {
            shards,
            rank,
            outgoing: (0..processes).map(|_| Mutex::default()).collect(),
            allowance,
            found: CachePadded::default(),
            outgoing_bytes: CachePadded::default(),
            paused: CachePadded::default(),
        }
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.paused.load(Relaxed)
    }

    pub fn pause(&self) {
        self.paused.store(true, Relaxed);
    }

    pub fn take_outgoing(&self) -> Vec<Vec<u8>> {
        self.outgoing.iter().map(|frames| std::mem::take(&mut *frames.lock())).collect()
    }

    fn note_found(&self, found: u64) {
        let too_many = self.allowance.is_some_and(|most| self.found.fetch_add(found, Relaxed) + found > most);
        if too_many || self.shards.needs_attention() {
            self.pause();
        }
    }

    fn send(&self, owner: usize, records: &[u8]) {
        let mut frames = self.outgoing[owner].lock();
        write_number(&mut frames, records.len() as u64);
        frames.extend_from_slice(records);
        if self.outgoing_bytes.fetch_add(records.len() as u64, Relaxed) > self.shards.sizing.round_bytes {
            self.pause();
        }
    }
}

/// The frames that [`Delivery::take_outgoing`] gave a peer.
pub fn frames(mut bytes: &[u8]) -> impl Iterator<Item = Records<'_>> {
    std::iter::from_fn(move || {
        let len = read_number(&mut bytes)? as usize;
        bytes.split_off(..len).map(Records)
    })
}

#[derive(Default)]
pub struct Outbox {
    /// Words that have yet to pass `recent`.
    words: Vec<u64>,
    recent: Recent<u64>,
    /// Splitting a key into parts costs more than comparing it whole.
    recent_wide: RecentWide,
    /// What the tree has handed on.
    stored: Keys,

    block: Keys,
    /// How many keys fill it in this round.
    block_keys: usize,
    /// The keys of the block that stay in it, because their shard was busy or is this process's.
    kept: Keys,
    batches: Batches,
    /// What the shard takes of each key of one batch: a mixed word, or a hash.
    values: Vec<u64>,
    is_new: Vec<bool>,
    frames: Vec<Vec<u8>>,
    pub tree: Tree,
    /// States of the next level.
    pub found: KeyList,
    pub lock_wait: Duration,
    /// How many keys were looked for in a shard.
    pub lookups: u64,
}

impl Outbox {
    /// Makes room on first use, so that threads that never get work take no memory.
    pub fn open(&mut self, shards: &Shards) {
        self.block_keys = shards.sizing.block_keys_beside(shards.pool.used_bytes());
        let most_keys = self.block_keys + 2 * self.block_keys.min(FILTERED_AT_ONCE);
        self.block.hold(most_keys);
        self.batches.hold(most_keys);
        self.recent.open(shards.sizing.block_keys);
        if shards.parts.is_some() {
            self.tree.open(shards.sizing.recent_parts());
            self.recent_wide.open(shards.sizing.block_keys, self.block_keys.min(1 << 14) * BLOCK_BYTES_A_KEY);
        }
    }

    /// The memory that its buffers hold.
    pub fn capacity_bytes(&self) -> usize {
        fn of<T>(buffer: &Vec<T>) -> usize {
            buffer.capacity() * size_of::<T>()
        }
        let keys = of(&self.words) + self.recent.capacity_bytes() + self.block.capacity_bytes();
        let sorted = self.batches.capacity_bytes() + of(&self.values) + of(&self.is_new);
        keys + sorted
            + self.recent_wide.capacity_bytes()
            + self.tree.capacity_bytes()
            + self.stored.capacity_bytes()
            + self.kept.capacity_bytes()
            + self.frames.iter().map(of).sum::<usize>()
    }

    /// Posts `keys`, the successors of `source` if they have one. They are whole, and it is in its stored form.
    #[inline(always)]
    pub fn post_all(&mut self, keys: &Keys, source: Option<Key>, to: &Delivery) {
        if let Some(Key::Word(source)) = source {
            self.recent.remember(source);
        }
        if to.shards.parts.is_some() {
            self.post_as_trees(keys, to);
        } else if keys.all_words() {
            self.words.extend_from_slice(keys.heads());
        } else {
            for (key, &head) in keys.iter().zip(keys.heads()) {
                match key {
                    Key::Word(word) => self.words.push(word),
                    Key::Wide(bytes) if Some(key) != source => self.block.push_wide(head, bytes),
                    Key::Wide(_) => {}
                }
            }
            self.flush_if_full(to);
        }
        self.filter_words_if_full(to);
    }

    #[inline(never)]
    fn post_as_trees(&mut self, keys: &Keys, to: &Delivery) {
        for (key, &head) in keys.iter().zip(keys.heads()) {
            if matches!(key, Key::Wide(bytes) if self.recent_wide.is_repeat(head, bytes)) {
                continue;
            }
            // Only a whole key is the same in every process, so that decides whose it is.
            let owner = to.shards.owner(head);
            if owner != to.rank {
                self.frames.resize_with(to.outgoing.len(), Vec::new);
                record::append(&mut self.frames[owner], key);
                if self.frames[owner].len() * to.outgoing.len() >= self.block_keys * BLOCK_BYTES_A_KEY {
                    self.send_frames(to);
                }
                continue;
            }
            self.tree.post(to.shards.parts.as_ref(), key, &mut self.stored);
        }
        if !self.stored.is_empty() {
            self.take_stored(to);
        }
    }

    fn take_stored(&mut self, to: &Delivery) {
        for key in self.stored.iter() {
            match key {
                Key::Word(word) => self.words.push(word),
                Key::Wide(_) => self.block.push(key),
            }
        }
        self.stored.clear();
        self.flush_if_full(to);
        if to.shards.needs_attention() {
            to.pause();
        }
    }

    #[inline(always)]
    fn filter_words_if_full(&mut self, to: &Delivery) {
        if self.words.len() >= self.block_keys.min(FILTERED_AT_ONCE) {
            self.filter_words();
            self.flush_if_full(to);
        }
    }

    fn filter_words(&mut self) {
        self.recent.remove_repeats(&mut self.words);
        self.block.extend_words(&self.words);
        self.words.clear();
    }

    /// Posts whole keys that are this process's.
    pub fn post_own<'k>(&mut self, keys: impl Iterator<Item = Key<'k>>, to: &Delivery) {
        for key in keys {
            self.tree.post(to.shards.parts.as_ref(), key, &mut self.block);
            self.flush_if_full(to);
        }
    }

    #[inline(always)]
    fn flush_if_full(&mut self, to: &Delivery) {
        if self.block.len() >= self.block_keys || self.block.size_bytes() >= self.block_keys * BLOCK_BYTES_A_KEY {
            self.deliver(false, to);
        }
    }

    /// Delivers everything that was posted.
    pub fn flush(&mut self, to: &Delivery) {
        self.tree.flush(to.shards.parts.as_ref(), &mut self.block);
        self.filter_words();
        if !self.block.is_empty() {
            self.deliver(true, to);
        }
        self.send_frames(to);
    }

    #[inline(never)]
    fn deliver(&mut self, everything: bool, to: &Delivery) {
        if to.outgoing.len() > 1 && to.shards.parts.is_none() {
            self.send_foreign(to);
        }
        let shards = to.shards;
        self.batches.sort(&self.block, shards.router);
        self.is_new.clear();
        self.is_new.resize(self.block.len(), false);

        // Each block starts at another shard, so that threads do not follow each other round.
        let count = self.batches.list.len();
        let first = self.block.heads().first().map_or(0, |&head| shards.router.route_word(head).1 as usize % count);
        let mut found = 0;
        let mut busy = Vec::new();
        for position in (first..count).chain(0..first) {
            let batch = self.batches.list[position];
            match shards.shared(batch.shard).try_lock() {
                Some(locked) => found += self.insert(batch, locked, shards),
                None => busy.push(batch),
            }
        }
        // A shard that is growing stays locked for long, so its keys wait for the next block if they are few.
        for batch in busy {
            let shard = shards.shared(batch.shard);
            let waiting = &self.batches.order[batch.all()];
            let must = everything || 2 * (self.kept.len() + waiting.len()) > self.block.len();
            let start = Instant::now();
            if let Some(locked) = shard.try_lock().or_else(|| must.then(|| shard.lock())) {
                self.lock_wait += start.elapsed();
                found += self.insert(batch, locked, shards);
            } else {
                waiting.iter().for_each(|&index| self.kept.push(self.block.get(index as usize)));
            }
        }

        let order = &mut self.batches.order;
        let mut count = 0;
        for (index, &is_new) in (0..).zip(&self.is_new) {
            order[count] = index;
            count += usize::from(is_new);
        }
        order[..count].iter().for_each(|&index| _ = self.found.push(self.block.get(index as usize), &shards.pool));
        self.keep_only_kept();
        to.note_found(found);
    }

    fn keep_only_kept(&mut self) {
        self.block.clear();
        self.block.append(&self.kept);
        self.kept.clear();
    }

    /// Inserts the batch of one shard, and says how many keys were absent from its memory.
    fn insert(&mut self, batch: Batch, mut shard: MutexGuard<Shard>, shards: &Shards) -> u64 {
        let Shard { set, fresh, .. } = &mut *shard;
        let Self { block, values, is_new, .. } = self;
        let heads = block.heads();
        let router = shards.router;
        let mut found = 0;
        let mut on_new = |index: u32| {
            found += 1;
            // After a spill, a key that is not in memory may yet be on disk.
            match shards.spills {
                0 => is_new[index as usize] = true,
                _ => _ = fresh.push(block.get(index as usize), &shards.pool),
            }
        };
        let words = &self.batches.order[batch.words()];
        values.clear();
        values.extend(words.iter().map(|&index| router.route_word(heads[index as usize]).1));
        set.insert_words(values, |offset| on_new(words[offset]));
        if let wide @ [_, ..] = &self.batches.order[batch.wide()] {
            values.clear();
            values.extend(wide.iter().map(|&index| heads[index as usize]));
            set.insert_wide(values, |offset| block.get(wide[offset] as usize), |offset| on_new(wide[offset]));
        }
        self.lookups += batch.all().len() as u64;
        found
    }

    /// Moves the keys that other processes own from the block to their frames.
    fn send_foreign(&mut self, to: &Delivery) {
        self.frames.resize_with(to.outgoing.len(), Vec::new);
        for (key, &head) in self.block.iter().zip(self.block.heads()) {
            match to.shards.owner(head) {
                owner if owner == to.rank => self.kept.push(key),
                owner => record::append(&mut self.frames[owner], key),
            }
        }
        self.send_frames(to);
        self.keep_only_kept();
    }

    fn send_frames(&mut self, to: &Delivery) {
        for (owner, frame) in self.frames.iter_mut().enumerate().filter(|(_, frame)| !frame.is_empty()) {
            to.send(owner, frame);
            frame.clear();
        }
    }
}
