//! The parts that wide keys share: a table that gives each distinct word a small number, for all threads.
//!
//! A word that is once refused is refused for good, and one that is taken is never dropped. So however threads race, a
//! key is always kept in the same form.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::batches::Batches;
use super::pages::Pool;
use super::router::Router;
use super::table::{Lookup, Table};
use super::vector::prefetch;

/// The bits of a part's number.
pub const NUMBER_BITS: u32 = 29;
/// A tag, and three bytes of position in the shard.
const WIDTH: usize = 4;
/// A part's word, and its share of the index.
const PART_BYTES: u64 = 14;
/// Sharing improves as a search goes on, so this many parts are allowed before it is judged.
const TRIAL_PARTS: u64 = 1 << 19;
/// The words of a shard lie in segments, of which four have each size: this, then twice this, and so on.
const FIRST_SEGMENT: usize = 16;
/// How many looks in a shard wait for memory together.
const OVERLAP: usize = 64;

pub struct Parts {
    shards: Box<[Shard]>,
    shard_bits: u32,
    /// How many words a shard may hold.
    capacity: usize,
    /// A shard that passes this many asks for a [review](Self::review).
    review_at: usize,
    // A hint and two sums, which publish no other data.
    is_due: AtomicBool,
    sampled: CachePadded<[AtomicU64; 2]>,
    pool: Arc<Pool>,
}

struct Shard {
    index: CachePadded<Mutex<(Table, usize)>>,
    /// Read without the lock. A number reaches another thread only through a lock or the end of a round, and that orders
    /// the write of its word before the read.
    segments: Box<[OnceLock<Box<[AtomicU64]>>]>,
}

/// The segment of the word at `position`, the place there, and the segment's size.
#[inline(always)]
fn locate(position: usize) -> (usize, usize, usize) {
    let shifted = position + 4 * FIRST_SEGMENT;
    let size_bits = shifted.ilog2() - 2;
    let segment = 4 * (size_bits - FIRST_SEGMENT.ilog2()) as usize + (shifted >> size_bits) - 4;
    (segment, shifted & ((1 << size_bits) - 1), 1 << size_bits)
}

#[inline(always)]
pub fn hash(word: u64) -> u64 {
    let mixed = (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Shard {
    #[inline(always)]
    fn place(&self, position: usize) -> &AtomicU64 {
        let (segment, offset, _) = locate(position);
        &self.segments[segment].get().expect("the part exists")[offset]
    }

    #[inline(always)]
    fn word(&self, position: usize) -> u64 {
        self.place(position).load(Relaxed)
    }
}

impl Parts {
    /// A table that takes at most `most_bytes`.
    pub fn new(shard_bits: u32, most_bytes: u64, pool: &Arc<Pool>) -> Self {
        let shard_bits = shard_bits.max(NUMBER_BITS - 8 * (WIDTH as u32 - 1));
        let capacity = ((most_bytes / PART_BYTES).min(1 << NUMBER_BITS) >> shard_bits) as usize;
        let segments = locate(capacity).0 + 1;
        pool.add_overhead((segments * size_of::<OnceLock<Box<[AtomicU64]>>>()) << shard_bits);
        let shard =
            |_| Shard { index: CachePadded::default(), segments: (0..segments).map(|_| OnceLock::new()).collect() };
        Self {
            shards: (0..1 << shard_bits).map(shard).collect(),
            shard_bits,
            capacity,
            review_at: (TRIAL_PARTS.min(pool.soft_limit_bytes() as u64 / 8 / PART_BYTES) >> shard_bits) as usize,
            is_due: false.into(),
            sampled: CachePadded::default(),
            pool: pool.clone(),
        }
    }

    #[inline(always)]
    fn place(&self, number: u32) -> &AtomicU64 {
        self.shards[number as usize & (self.shards.len() - 1)].place(number as usize >> self.shard_bits)
    }

    /// The word with this `number`.
    #[inline(always)]
    pub fn word(&self, number: u32) -> u64 {
        self.place(number).load(Relaxed)
    }

    /// Starts to load the word with this `number`.
    #[inline(always)]
    pub fn prefetch(&self, number: u32) {
        prefetch(self.place(number));
    }

    /// Gives `found` the index of each of `words`, which have these `hashes`, and its number. A word has none if it is
    /// new and the table takes no more.
    #[inline]
    pub fn number_all(
        &self,
        words: &[u64],
        hashes: &[u64],
        batches: &mut Batches,
        mut found: impl FnMut(usize, Option<u32>),
    ) {
        let Some(&first_hash) = hashes.first() else { return };
        batches.sort_hashes(hashes, Router::new(u64::BITS, self.shard_bits));
        // Each call starts at another shard, so that threads do not follow each other round.
        let (last, first) = batches.list.split_at(first_hash as u32 as usize % batches.list.len());
        for batch in first.iter().chain(last) {
            let shard = &self.shards[batch.shard];
            let (table, len) = &mut *shard.index.lock();
            for indices in batches.order[batch.all()].chunks(OVERLAP) {
                let indices = indices.iter().map(|&index| index as usize);
                indices.clone().for_each(|index| table.prefetch(self.entry(table, hashes[index], 0).0));
                for (home, entry) in indices.clone().map(|index| self.entry(table, hashes[index], 0)) {
                    table.find::<WIDTH>(home, entry as u8, |candidate| {
                        prefetch(shard.place(candidate as usize));
                        true
                    });
                }
                indices
                    .for_each(|index| found(index, self.number(batch.shard, table, len, words[index], hashes[index])));
            }
        }
    }

    #[inline(always)]
    fn number(&self, shard_number: usize, table: &mut Table, len: &mut usize, word: u64, hash: u64) -> Option<u32> {
        let shard = &self.shards[shard_number];
        let mut position = 0;
        loop {
            let (home, entry) = self.entry(table, hash, *len);
            let is_match = |candidate| {
                position = candidate as usize;
                shard.word(position) == word
            };
            match table.find::<WIDTH>(home, entry as u8, is_match) {
                Lookup::Found(_) => break,
                _ if *len >= self.capacity => return None,
                Lookup::Vacant(bucket) if *len < table.capacity(WIDTH, &self.pool) => {
                    table.place::<WIDTH>(bucket, entry);
                    position = *len;
                    self.store(shard, position, word);
                    *len += 1;
                    break;
                }
                _ => self.grow(shard_number, table, *len),
            }
        }
        Some((position << self.shard_bits | shard_number) as u32)
    }

    /// The home of a word with this `hash`, and its entry if it lies at `position`.
    #[inline(always)]
    fn entry(&self, table: &Table, hash: u64, position: usize) -> (usize, u64) {
        (table.home(hash << self.shard_bits), (position as u64) << 8 | hash >> 20 & 0xff)
    }

    fn store(&self, shard: &Shard, position: usize, word: u64) {
        let (segment, offset, size) = locate(position);
        let words = shard.segments[segment].get_or_init(|| {
            self.pool.add_overhead(8 * size);
            (0..size).map(|_| AtomicU64::new(0)).collect()
        });
        words[offset].store(word, Relaxed);
        if position == self.review_at {
            self.is_due.store(true, Relaxed);
        }
    }

    #[cold]
    fn grow(&self, shard_number: usize, table: &mut Table, len: usize) {
        let stagger = shard_number as f64 / self.shards.len() as f64;
        loop {
            *table = Table::new(Table::next_size(std::mem::take(table).buckets(), stagger, &self.pool), &self.pool);
            let place = |position| {
                let (home, entry) = self.entry(table, hash(self.shards[shard_number].word(position)), position);
                table.place::<WIDTH>(home, entry)
            };
            if (0..len).all(place) {
                return;
            }
        }
    }

    /// Notes the length of a typical key.
    pub fn sample(&self, key_bytes: usize) {
        self.sampled[0].fetch_add(1, Relaxed);
        self.sampled[1].fetch_add(key_bytes as u64, Relaxed);
    }

    /// Whether the search should pause for a [review](Self::review).
    #[inline]
    pub fn is_due(&self) -> bool {
        self.is_due.load(Relaxed)
    }

    /// Takes no more parts if those of these `states` fill more memory than the whole keys would.
    pub fn review(&mut self, states: u64) {
        if std::mem::take(self.is_due.get_mut()) {
            let longest = self.shards.iter_mut().map(|shard| shard.index.get_mut().1).max().unwrap_or(0);
            let parts: usize = self.shards.iter_mut().map(|shard| shard.index.get_mut().1).sum();
            let [keys, bytes] = self.sampled.each_mut().map(|sum| *sum.get_mut());
            if parts as u64 * PART_BYTES > states.saturating_mul(bytes / keys.max(1)) {
                self.capacity = 0;
            }
            self.review_at = longest + longest / 2;
        }
    }
}
