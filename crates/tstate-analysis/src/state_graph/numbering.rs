//! Numbers states in the order in which they are given, and finds a state's number again.
//!
//! The table has only the low 32 bits of a number. A lookup compares keys in any case, so it tries each number that
//! ends in those bits.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use tstate_core::key::{Key, Keys};
use tstate_core::reductions::symmetric::mix;
use tstate_core::store::prefetch;
use tstate_core::threads::Threads;
use tstate_core::{Budget, Error, Reservation, Stop};

use super::targets::NO_NUMBER;
use crate::digraph::BLOCK;

const SLOTS: usize = 12;

/// The table grows when its buckets hold this many on average.
const LOAD: usize = 10;

/// A table of fewer buckets is made and filled on the calling thread.
const WORTH_THE_POOL: usize = BLOCK;

/// One cache line. A slot has a byte of its key's hash, which is zero while it is empty. Slots fill in order.
///
/// Threads fill it together or read it together, never both, and the end of a parallel loop lies between. So every
/// access is relaxed.
#[derive(Default)]
#[repr(align(64))]
struct Bucket {
    tags: [AtomicU64; 2],
    vertices: [AtomicU32; SLOTS],
}

impl Bucket {
    #[inline]
    fn tags(&self) -> u128 {
        u128::from(self.tags[1].load(Relaxed)) << 64 | u128::from(self.tags[0].load(Relaxed))
    }

    /// Takes the first free slot, if there is one. `replace` changes a word of tags unless another thread just has.
    #[inline(always)]
    fn add(&self, tag: u8, low_bits: u32, replace: impl Fn(&AtomicU64, u64, u64) -> bool) -> bool {
        loop {
            let tags = self.tags();
            let slot = 16 - tags.leading_zeros() as usize / 8;
            if slot >= SLOTS {
                return false;
            }
            let word = (tags >> (64 * (slot / 8))) as u64;
            if replace(&self.tags[slot / 8], word, word | u64::from(tag) << (8 * (slot % 8))) {
                self.vertices[slot].store(low_bits, Relaxed);
                return true;
            }
        }
    }
}

pub(super) struct Numbering {
    pub keys: Keys,
    buckets: Vec<Bucket>,
    /// The keys that there is memory for, whether or not they have come.
    expected: usize,
    /// The bits of a number that a slot keeps.
    mask: u32,
    threads: Arc<Threads>,
    memory: Reservation,
}

impl Numbering {
    /// An empty table with room for `expected` states.
    pub fn new(expected: usize, mask: u32, threads: &Arc<Threads>, budget: &Budget) -> Result<Self, Error> {
        let buckets = expected / LOAD + 1;
        let memory = budget.reserve((buckets * size_of::<Bucket>() + expected * size_of::<u64>()) as u64)?;
        let keys = Keys::with_capacity(expected);
        let mut numbering = Self { keys, buckets: Vec::new(), expected, mask, threads: threads.clone(), memory };
        numbering.rebuild(buckets, budget)?;
        Ok(numbering)
    }

    /// Forgets all but the first `states`.
    pub fn truncate(&mut self, states: usize, budget: &Budget) -> Result<(), Error> {
        let empty = Self::new(0, self.mask, &self.threads, budget)?;
        let all = std::mem::replace(self, empty).keys;
        all.iter().take(states).for_each(|key| self.keys.push(key));
        drop(all);
        self.account_for(states / LOAD + 1)?;
        self.rebuild(states / LOAD + 1, budget)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Makes sure that the table can take `more` states, and brings the account of its memory up to date.
    pub fn make_room(&mut self, more: usize, budget: &Budget) -> Result<(), Error> {
        let wanted = (self.len() + more) / LOAD + 1;
        let buckets = if wanted > self.buckets.len() { wanted * 3 / 2 } else { self.buckets.len() };
        self.account_for(buckets)?;
        if buckets > self.buckets.len() { self.rebuild(buckets, budget) } else { Ok(()) }
    }

    fn account_for(&mut self, buckets: usize) -> Result<(), Stop> {
        let key_bytes = self.keys.size_bytes() + self.expected.saturating_sub(self.len()) * size_of::<u64>();
        self.memory.grow_to((buckets * size_of::<Bucket>() + key_bytes) as u64)
    }

    /// The keys say all that the old table did, so the two are never held together.
    fn rebuild(&mut self, buckets: usize, budget: &Budget) -> Result<(), Error> {
        self.buckets = Vec::new();
        if buckets < WORTH_THE_POOL {
            self.buckets.resize_with(buckets, Bucket::default);
            self.file_all(0..self.len());
            return Ok(());
        }
        self.threads.clone().pool()?.install(|| {
            self.buckets = (0..buckets).into_par_iter().map(|_| Bucket::default()).collect();
            let file = |start: usize| budget.check().map(|()| self.file_all(start..self.len().min(start + BLOCK)));
            Ok((0..self.len()).into_par_iter().step_by(BLOCK).try_for_each(file)?)
        })
    }

    /// The first bucket of a key with this head, and its tag.
    #[inline]
    fn home(&self, head: u64) -> (usize, u8) {
        let hash = mix(head, 0).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (((u128::from(hash) * self.buckets.len() as u128) >> 64) as usize, ((hash >> 16) as u8).max(1))
    }

    #[inline]
    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    /// Starts to load the bucket of the key at `index`, if `keys` has one there.
    #[inline]
    pub fn prefetch(&self, keys: &Keys, index: usize) {
        if let Some(&head) = keys.heads().get(index) {
            prefetch(&self.buckets[self.home(head).0]);
        }
    }

    /// The first vertex in the way of a key with this `head` that has its tag, and that `is_match` accepts.
    #[inline(always)]
    fn probe(&self, head: u64, is_match: impl Fn(usize) -> bool) -> Option<usize> {
        const ONES: u128 = (u128::MAX / 255) >> (8 * (16 - SLOTS));
        let (mut index, tag) = self.home(head);
        loop {
            let bucket = &self.buckets[index];
            let tags = bucket.tags();
            let differences = tags ^ (ONES * u128::from(tag));
            // The top bit of each byte that is zero, and perhaps of some above those.
            let mut matches = differences.wrapping_sub(ONES) & !differences & ONES << 7;
            while matches != 0 {
                let mut vertex = bucket.vertices[matches.trailing_zeros() as usize / 8].load(Relaxed) as usize;
                loop {
                    if is_match(vertex) {
                        return Some(vertex);
                    } else if self.len() - vertex - 1 <= self.mask as usize {
                        break;
                    }
                    vertex += self.mask as usize + 1;
                }
                matches &= matches - 1;
            }
            if tags >> (8 * (SLOTS - 1)) == 0 {
                return None;
            }
            index = self.after(index);
        }
    }

    #[inline(always)]
    fn has(&self, vertex: usize, key: Key, head: u64) -> bool {
        self.keys.heads().get(vertex) == Some(&head) && self.keys.get(vertex) == key
    }

    /// The number of `key`, whose [head](Key::head) is `head`.
    #[inline]
    pub fn find(&self, key: Key, head: u64) -> Option<usize> {
        self.probe(head, |vertex| self.has(vertex, key, head))
    }

    /// Fills `vertices` with the number of each of `keys` or [`NO_NUMBER`], and `unnumbered` with the indices of the latter.
    ///
    /// A hit costs two trips to memory, for the bucket and for the key. With a pass for each, the trips overlap.
    pub fn find_all(&self, keys: &Keys, vertices: &mut Vec<usize>, unnumbered: &mut Vec<usize>) {
        vertices.clear();
        vertices.extend(keys.heads().iter().enumerate().map(|(index, &head)| {
            self.prefetch(keys, index + AHEAD);
            let guess = self.probe(head, |_| true).unwrap_or(NO_NUMBER);
            self.keys.heads().get(guess).inspect(|&known| prefetch(known));
            guess
        }));
        unnumbered.clear();
        for (index, (vertex, &head)) in vertices.iter_mut().zip(keys.heads()).enumerate() {
            if *vertex != NO_NUMBER && !self.has(*vertex, keys.get(index), head) {
                *vertex = self.find(keys.get(index), head).unwrap_or(NO_NUMBER);
            }
            if *vertex == NO_NUMBER {
                unnumbered.push(index);
            }
        }
    }

    /// Gives the next number to a key that has none. There must be [room](Self::make_room).
    #[inline]
    pub fn add(&mut self, key: Key, head: u64) -> usize {
        let vertex = self.len();
        self.keys.push(key);
        self.file(head, vertex, |word, _, tags| {
            word.store(tags, Relaxed);
            true
        });
        vertex
    }

    /// [Adds](Self::add) the keys of `lists`, which all differ, on the threads of the pool in which it is called.
    pub fn add_all(&mut self, lists: &[&Keys]) {
        const KEYS_A_TASK: usize = 512;
        let first = self.len();
        self.keys.append_all(lists);
        let end = self.len();
        let file = |start: usize| self.file_all(start..end.min(start + KEYS_A_TASK));
        (first..end).into_par_iter().step_by(KEYS_A_TASK).with_max_len(4).for_each(file);
    }

    /// Other threads may be filing others.
    fn file_all(&self, vertices: Range<usize>) {
        (vertices.start..).take(AHEAD).for_each(|vertex| self.prefetch(&self.keys, vertex));
        for vertex in vertices {
            self.prefetch(&self.keys, vertex + AHEAD);
            let head = self.keys.heads()[vertex];
            self.file(head, vertex, |word, old, new| word.compare_exchange(old, new, Relaxed, Relaxed).is_ok());
        }
    }

    #[inline(always)]
    fn file(&self, head: u64, vertex: usize, replace: impl Fn(&AtomicU64, u64, u64) -> bool) {
        let (mut index, tag) = self.home(head);
        while !self.buckets[index].add(tag, vertex as u32 & self.mask, &replace) {
            index = self.after(index);
        }
    }
}

/// How many keys before its turn a key's bucket is prefetched.
pub(super) const AHEAD: usize = 16;
