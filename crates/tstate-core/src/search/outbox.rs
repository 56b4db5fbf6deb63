//! One thread's successors, gathered by shard so that each lock and each burst of cache misses serves a whole batch.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use crate::key::{Key, Keys};
use crate::record::{self, Records, read_number, write_number};
use crate::store::shard::Shard;
use crate::store::{Shards, lock};

/// Wide keys are flushed once they take this many bytes for each key that a batch may hold.
const BYTES_A_WIDE_KEY: usize = 24;

/// Where the outboxes of one round deliver. The atomics only say when to pause, so every access is relaxed; the
/// round's end is what orders the threads' work.
pub struct Delivery<'a> {
    shards: &'a Shards,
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
        let (outgoing, (found, outgoing_bytes, paused)) =
            ((0..processes).map(|_| Mutex::default()), Default::default());
        Self { shards, rank, outgoing: outgoing.collect(), allowance, found, outgoing_bytes, paused }
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.paused.load(Relaxed)
    }

    pub fn pause(&self) {
        self.paused.store(true, Relaxed);
    }

    pub fn take_outgoing(&self) -> Vec<Vec<u8>> {
        self.outgoing.iter().map(|frames| std::mem::take(&mut *lock(frames))).collect()
    }

    fn note_found(&self, found: u64) {
        let too_many = self.allowance.is_some_and(|most| self.found.fetch_add(found, Relaxed) + found > most);
        if too_many || self.shards.pool.is_full() {
            self.pause();
        }
    }

    fn send(&self, owner: usize, records: &[u8]) {
        let mut frames = lock(&self.outgoing[owner]);
        write_number(&mut frames, records.len() as u64);
        frames.extend_from_slice(records);
        if self.outgoing_bytes.fetch_add(records.len() as u64, Relaxed) > self.shards.sizing.round_bytes {
            self.pause();
        }
    }
}

/// The process that a shard belongs to.
pub fn owner(shard: usize, processes: usize) -> usize {
    shard % processes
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
    words: Vec<Vec<u64>>,
    wide: Vec<Keys>,
    frame: Vec<u8>,
    pub lock_wait: Duration,
}

impl Outbox {
    /// Makes room on first use, so that threads that never get work take no memory.
    pub fn open(&mut self, shards: &Shards) {
        self.words.resize_with(shards.router.shards(), Vec::new);
        self.wide.resize_with(shards.router.shards(), Keys::default);
    }

    /// Posts the successors of `source`, except any that equal it.
    #[inline(always)]
    pub fn post_all(&mut self, keys: &Keys, source: Option<Key>, to: &Delivery) {
        if keys.all_words() {
            let (router, batch_mask) = (to.shards.router, to.shards.sizing.batch_keys - 1);
            let source = if let Some(Key::Word(word)) = source { Some(word) } else { None };
            for &word in keys.heads() {
                let (shard, value) = router.route_word(word);
                let values = &mut self.words[shard];
                // Pushed and taken back, since a branch on self-loops would often be mispredicted.
                let kept = values.len() + usize::from(Some(word) != source);
                values.push(value);
                values.truncate(kept);
                if kept & batch_mask == 0 && kept > 0 {
                    self.flush_words(shard, false, to);
                }
            }
        } else {
            for (key, &head) in keys.iter().zip(keys.heads()).filter(|(key, _)| Some(*key) != source) {
                self.post(key, head, to);
            }
        }
    }

    /// Posts a key with its [head](Key::head).
    #[inline]
    pub fn post(&mut self, key: Key, head: u64, to: &Delivery) {
        let (router, batch_keys) = (to.shards.router, to.shards.sizing.batch_keys);
        match key {
            Key::Word(word) => {
                let (shard, value) = router.route_word(word);
                self.words[shard].push(value);
                if self.words[shard].len() & (batch_keys - 1) == 0 {
                    self.flush_words(shard, false, to);
                }
            }
            Key::Wide(bytes) => {
                let shard = router.route_head(head).0;
                self.wide[shard].push_wide(head, bytes);
                if self.wide[shard].size_bytes() >= batch_keys * BYTES_A_WIDE_KEY {
                    self.flush_wide(shard, false, to);
                }
            }
        }
    }

    pub fn flush(&mut self, to: &Delivery) {
        // Threads end a round together, so each first takes the shards that are free.
        for must in [false, true] {
            for shard in 0..self.words.len() {
                if !self.words[shard].is_empty() {
                    self.flush_words(shard, must, to);
                }
                if !self.wide[shard].is_empty() {
                    self.flush_wide(shard, must, to);
                }
            }
        }
    }

    #[inline(never)]
    fn flush_words(&mut self, shard: usize, must: bool, to: &Delivery) {
        let values = &mut self.words[shard];
        let owner = owner(shard, to.outgoing.len());
        if owner != to.rank {
            let keys = values.iter().map(|&value| Key::Word(to.shards.router.word(shard, value)));
            to.send(owner, encode(keys, values.len() * record::MAX_OVERHEAD, &mut self.frame));
        } else if let Some(mut locked) = acquire(shard, must, 8 * values.len(), &mut self.lock_wait, to) {
            to.note_found(locked.insert_words(values));
        } else {
            return;
        }
        values.clear();
        values.shrink_to(to.shards.sizing.batch_keys);
    }

    #[inline(never)]
    fn flush_wide(&mut self, shard: usize, must: bool, to: &Delivery) {
        let keys = &mut self.wide[shard];
        let owner = owner(shard, to.outgoing.len());
        if owner != to.rank {
            to.send(owner, encode(keys.iter(), keys.size_bytes(), &mut self.frame));
        } else if let Some(mut locked) = acquire(shard, must, keys.size_bytes(), &mut self.lock_wait, to) {
            to.note_found(locked.insert_wide(keys));
        } else {
            return;
        }
        if keys.size_bytes() > 2 * to.shards.sizing.batch_keys * BYTES_A_WIDE_KEY {
            *keys = Keys::default();
        }
        keys.clear();
    }
}

fn encode<'a, 'k>(keys: impl Iterator<Item = Key<'k>>, room: usize, frame: &'a mut Vec<u8>) -> &'a [u8] {
    frame.resize(frame.len().max(room), 0);
    let len = keys.fold(0, |len, key| len + record::encode(key, &mut frame[len..]));
    &frame[..len]
}

/// A shard that is growing stays locked for long, so a thread lets its batch pile up for a while before it waits.
fn acquire<'a>(
    shard: usize,
    must: bool,
    backlog_bytes: usize,
    waited: &mut Duration,
    to: &Delivery<'a>,
) -> Option<MutexGuard<'a, Shard>> {
    let mutex = to.shards.shared(shard);
    mutex.try_lock().ok().or_else(|| {
        (must || backlog_bytes as u64 >= to.shards.sizing.thread_bytes / 8).then(|| {
            let start = Instant::now();
            let locked = lock(mutex);
            *waited += start.elapsed();
            locked
        })
    })
}
