//! Numbers states in the order in which they are given, and finds a state's number again.

use tstate_core::key::{Key, Keys};
use tstate_core::reductions::symmetric::mix;
use tstate_core::store::prefetch;
use tstate_core::{Budget, Reservation, Stop};

use crate::digraph::{BLOCK, Vertex};

const SLOTS: usize = 12;

/// The table grows when its buckets hold this many on average.
const LOAD: usize = 10;

/// One cache line. A slot has a byte of its key's hash, which is zero while it is empty. Slots fill in order.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    tags: [u8; 16],
    vertices: [Vertex; SLOTS],
}

pub(super) struct Numbering {
    pub keys: Keys,
    buckets: Vec<Bucket>,
    /// The keys that there is memory for, whether or not they have come.
    expected: usize,
    memory: Reservation,
}

impl Numbering {
    /// An empty table with room for `expected` states.
    pub fn new(expected: usize, budget: &Budget) -> Result<Self, Stop> {
        let buckets = expected / LOAD + 1;
        let memory = budget.reserve((buckets * size_of::<Bucket>() + expected * size_of::<u64>()) as u64)?;
        Ok(Self { keys: Keys::with_capacity(expected), buckets: vec![Bucket::default(); buckets], expected, memory })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Makes sure that the table can take `more` states, and brings the account of its memory up to date.
    pub fn make_room(&mut self, more: usize, budget: &Budget) -> Result<(), Stop> {
        let wanted = (self.len() + more) / LOAD + 1;
        let buckets = if wanted > self.buckets.len() { wanted * 3 / 2 } else { self.buckets.len() };
        let key_bytes = self.keys.size_bytes() + self.expected.saturating_sub(self.len()) * size_of::<u64>();
        self.memory.grow_to((buckets * size_of::<Bucket>() + key_bytes) as u64)?;
        if buckets > self.buckets.len() {
            // The keys say all that the old table did, so the two are never held together.
            self.buckets = Vec::new();
            self.buckets.resize(buckets, Bucket::default());
            for vertex in 0..self.len() {
                if vertex.is_multiple_of(BLOCK) {
                    budget.check()?;
                }
                self.prefetch(&self.keys, vertex + AHEAD);
                self.file(self.keys.heads()[vertex], vertex as Vertex);
            }
        }
        Ok(())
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

    /// The number of `key`, whose [head](Key::head) is `head`.
    #[inline]
    pub fn find(&self, key: Key, head: u64) -> Option<Vertex> {
        const ONES: u128 = u128::MAX / 255 >> (8 * (16 - SLOTS));
        let (mut index, tag) = self.home(head);
        loop {
            let bucket = &self.buckets[index];
            let differences = u128::from_le_bytes(bucket.tags) ^ (ONES * u128::from(tag));
            // The top bit of each byte that is zero, and perhaps of some above those.
            let mut matches = differences.wrapping_sub(ONES) & !differences & ONES << 7;
            while matches != 0 {
                let vertex = bucket.vertices[matches.trailing_zeros() as usize / 8];
                if self.keys.heads()[vertex as usize] == head && self.keys.get(vertex as usize) == key {
                    return Some(vertex);
                }
                matches &= matches - 1;
            }
            if bucket.tags[SLOTS - 1] == 0 {
                return None;
            }
            index = self.after(index);
        }
    }

    /// Gives the next number to a key that has none. There must be [room](Self::make_room).
    #[inline]
    pub fn add(&mut self, key: Key, head: u64) -> Vertex {
        let vertex = self.len() as Vertex;
        self.keys.push(key);
        self.file(head, vertex);
        vertex
    }

    #[inline]
    fn file(&mut self, head: u64, vertex: Vertex) {
        let (mut index, tag) = self.home(head);
        while self.buckets[index].tags[SLOTS - 1] != 0 {
            index = self.after(index);
        }
        let bucket = &mut self.buckets[index];
        let slot = 16 - u128::from_le_bytes(bucket.tags).leading_zeros() as usize / 8;
        bucket.tags[slot] = tag;
        bucket.vertices[slot] = vertex;
    }
}

/// How many keys before its turn a key's bucket is prefetched.
pub(super) const AHEAD: usize = 16;
