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
use crate::recent::Recent;
use crate::record::{self, Records, read_number, write_number};
use crate::store::Shards;
use crate::store::list::KeyList;
use crate::store::shard::Shard;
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

    block: Keys,
    /// The keys of the block that stay in it, because their shard was busy or is this process's.
    kept: Keys,
    batches: Batches,
    is_new: Vec<bool>,
    frames: Vec<Vec<u8>>,
    pub tree: Tree,
    /// States of the next level.
    pub found: KeyList,
    pub lock_wait: Duration,
}

impl Outbox {
    /// Makes room on first use, so that threads that never get work take no memory.
    pub fn open(&mut self, shards: &Shards) {
        self.recent.open(shards.sizing.block_keys);
        shards.parts.iter().for_each(|_| self.tree.open(shards.sizing.recent_parts()));
    }

    /// The memory that its buffers hold.
    pub fn capacity_bytes(&self) -> usize {
        fn of<T>(buffer: &Vec<T>) -> usize {
            buffer.capacity() * size_of::<T>()
        }
        let Batches { values, order, starts, routed } = &self.batches;
        let keys = of(&self.words) + self.recent.capacity_bytes() + self.block.capacity_bytes();
        let sorted = of(values) + of(order) + of(starts) + of(routed) + of(&self.is_new);
        keys + sorted
            + self.tree.capacity_bytes()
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
            self.post_as_trees(keys, source, to);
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
    fn post_as_trees(&mut self, keys: &Keys, source: Option<Key>, to: &Delivery) {
        for (key, &head) in keys.iter().zip(keys.heads()) {
            // Only a whole key is the same in every process, so that decides whose it is.
            let owner = if to.outgoing.len() == 1 { to.rank } else { to.shards.owner(to.shards.index_of(key, head)) };
            if owner != to.rank {
                self.frames.resize_with(to.outgoing.len(), Vec::new);
                record::append(&mut self.frames[owner], key);
                if self.frames[owner].len() * to.outgoing.len() >= to.shards.sizing.block_bytes() {
                    self.send_frames(to);
                }
                continue;
            }
            match self.tree.stored(to.shards.parts.as_ref(), key) {
                Key::Word(word) => self.words.push(word),
                stored if Some(stored) != source => self.block.push(stored),
                Key::Wide(_) => {}
            }
        }
        self.flush_if_full(to);
        if to.shards.needs_attention() {
            to.pause();
        }
    }

    #[inline(always)]
    fn filter_words_if_full(&mut self, to: &Delivery) {
        if self.words.len() >= to.shards.sizing.block_keys.min(FILTERED_AT_ONCE) {
            self.filter_words();
            self.flush_if_full(to);
        }
    }

    fn filter_words(&mut self) {
        self.recent.remove_repeats(&mut self.words);
        self.block.extend_words(&self.words);
        self.words.clear();
    }

    /// Posts keys that a peer sent.
    pub fn post_records(&mut self, records: Records, to: &Delivery) {
        for key in records {
            self.block.push(self.tree.stored(to.shards.parts.as_ref(), key));
            self.flush_if_full(to);
        }
    }

    #[inline(always)]
    fn flush_if_full(&mut self, to: &Delivery) {
        let sizing = &to.shards.sizing;
        if self.block.len() >= sizing.block_keys || self.block.size_bytes() >= sizing.block_bytes() {
            self.deliver(false, to);
        }
    }

    /// Delivers everything that was posted.
    pub fn flush(&mut self, to: &Delivery) {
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
        self.batches.sort(&self.block, shards);
        self.is_new.clear();
        self.is_new.resize(self.block.len(), false);

        // Each block starts at another shard, so that threads do not follow each other round.
        let count = shards.router.shards();
        let first = self.batches.values.first().map_or(0, |&value| value as usize);
        let mut found = 0;
        let mut busy = Vec::new();
        for shard in (0..count).map(|step| first.wrapping_add(step) & (count - 1)) {
            if !self.batches.of(shard).is_empty() {
                match shards.shared(shard).try_lock() {
                    Some(locked) => found += self.insert(shard, locked, shards),
                    None => busy.push(shard),
                }
            }
        }
        // A shard that is growing stays locked for long, so its keys wait for the next block if they are few.
        for shard in busy {
            let waiting = &self.batches.order[self.batches.of(shard)];
            let must = everything || 2 * (self.kept.len() + waiting.len()) > self.block.len();
            let start = Instant::now();
            if let Some(locked) = shards.shared(shard).try_lock().or_else(|| must.then(|| shards.shared(shard).lock()))
            {
                self.lock_wait += start.elapsed();
                found += self.insert(shard, locked, shards);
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
    fn insert(&mut self, index: usize, mut shard: MutexGuard<Shard>, shards: &Shards) -> u64 {
        let Shard { set, fresh, .. } = &mut *shard;
        let Batches { values, order, starts, .. } = &self.batches;
        let block = &self.block;
        let [start, middle, end] = [0, 1, 2].map(|part| starts[2 * index + part] as usize);
        let mut found = 0;
        let mut on_new = |position: usize| {
            let index = order[position] as usize;
            found += 1;
            // After a spill, a key that is not in memory may yet be on disk.
            if shards.spills == 0 { self.is_new[index] = true } else { _ = fresh.push(block.get(index), &shards.pool) }
        };
        set.insert_words(&values[start..middle], |offset| on_new(start + offset));
        let key_at = |offset: usize| block.get(order[middle + offset] as usize);
        set.insert_wide(&values[middle..end], key_at, |offset| on_new(middle + offset));
        found
    }

    /// Moves the keys that other processes own from the block to their frames.
    fn send_foreign(&mut self, to: &Delivery) {
        self.frames.resize_with(to.outgoing.len(), Vec::new);
        for (key, &head) in self.block.iter().zip(self.block.heads()) {
            match to.shards.owner(to.shards.index_of(key, head)) {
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

/// A block sorted by shard, each shard's words before its wide keys.
#[derive(Default)]
struct Batches {
    /// What the shard takes of each key: a mixed word, or a hash.
    values: Vec<u64>,
    /// The index of each in the block.
    order: Vec<u32>,
    /// Where each shard's words start, then its wide keys; and at last the end.
    starts: Vec<u32>,
    routed: Vec<(u32, u64)>,
}

impl Batches {
    fn of(&self, shard: usize) -> std::ops::Range<usize> {
        self.starts[2 * shard] as usize..self.starts[2 * shard + 2] as usize
    }

    /// A counting sort.
    fn sort(&mut self, block: &Keys, shards: &Shards) {
        let router = shards.router;
        let word = |word| {
            let (shard, value) = router.route_word(word);
            (2 * shard as u32, value)
        };
        self.routed.clear();
        if block.all_words() {
            self.routed.extend(block.heads().iter().copied().map(word));
        } else {
            self.routed.extend(block.iter().zip(block.heads()).map(|(key, &head)| match key {
                Key::Word(_) => word(head),
                Key::Wide(_) => (2 * router.route_head(head).0 as u32 + 1, head),
            }));
        }
        self.starts.clear();
        self.starts.resize(2 * router.shards() + 2, 0);
        self.values.resize(block.len(), 0);
        self.order.resize(block.len(), 0);

        // Shifted by one, so that filling a group moves its entry from the group's start to the next one's.
        let cursors = &mut self.starts[1..];
        let values = &mut self.values[..];
        let order = &mut self.order[..];
        self.routed.iter().for_each(|&(group, _)| cursors[group as usize + 1] += 1);
        (1..cursors.len()).for_each(|group| cursors[group] += cursors[group - 1]);
        for (index, &(group, value)) in (0..).zip(&self.routed) {
            let position = cursors[group as usize] as usize;
            cursors[group as usize] += 1;
            (values[position], order[position]) = (value, index);
        }
    }
}
