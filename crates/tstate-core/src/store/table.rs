//! Open addressing over buckets of one cache line, with slots of `W` bytes.
//!
//! A bucket is a count, then the lowest byte of each slot, then the rest of each. One vector comparison of those low
//! bytes, the tags, finds the candidates. A full bucket overflows into the next, and nothing is ever removed.

use std::sync::Arc;

use super::pages::{Page, Pool};
use super::vector::{matches, prefetch};

const BUCKET_BYTES: usize = 64;
pub type Bucket = [u8; BUCKET_BYTES];

/// An entry lies fewer than this many buckets past its home. A table that cannot keep to that has to grow.
pub const MAX_PROBES: usize = 64;

const FIRST_BUCKETS: usize = 4;

pub const fn slots(width: usize) -> usize {
    (BUCKET_BYTES - 1) / width
}

#[derive(Default)]
pub struct Table {
    pages: Vec<Page>,
    page_shift: u32,
    buckets: usize,
    homes: usize,
}

pub enum Lookup {
    /// The entry's place: its bucket times the slots in one, plus its slot.
    Found(usize),
    /// Absent, and this bucket has room for it.
    Vacant(usize),
    /// Absent, and there is no room near enough.
    Crowded,
}

impl Table {
    /// The size of table that follows one of `buckets`.
    ///
    /// Small steps keep a large table nearly full. `stagger`, from 0 to 1, shifts the steps: shards fill at the same
    /// rate, and would otherwise all grow at once and all be at their emptiest together.
    pub fn next_size(buckets: usize, stagger: f64, pool: &Pool) -> usize {
        const STEP: f64 = 1.3;
        const DOUBLE_UP_TO_PAGES: usize = 4;
        let per_page = pool.page_bytes() / BUCKET_BYTES;
        match buckets / per_page {
            pages if pages < DOUBLE_UP_TO_PAGES => (2 * buckets).max(FIRST_BUCKETS),
            pages => {
                let step = ((pages as f64 + 1.0).log(STEP) - stagger + 0.25).ceil();
                (STEP.powf(step + stagger) as usize).max(pages + 1) * per_page
            }
        }
    }

    /// `buckets` is a size that [`Table::next_size`] gave.
    pub fn new(buckets: usize, pool: &Arc<Pool>) -> Self {
        let per_page = buckets.min(pool.page_bytes() / BUCKET_BYTES);
        let empty_page = |_| {
            let mut page = pool.page(per_page * BUCKET_BYTES);
            page.iter_mut().step_by(BUCKET_BYTES).for_each(|count| *count = 0);
            page
        };
        let pages = (0..buckets / per_page).map(empty_page).collect();
        Self { pages, page_shift: per_page.ilog2(), buckets, homes: Self::homes_among(buckets) }
    }

    /// Probes do not wrap round, so the last buckets are nobody's home and only take overflow.
    pub fn homes_among(buckets: usize) -> usize {
        buckets - (buckets / 4).min(8)
    }

    pub fn buckets(&self) -> usize {
        self.buckets
    }

    pub fn homes(&self) -> usize {
        self.homes
    }

    /// How many entries it takes before it should grow. With memory short, it is filled further.
    pub fn capacity(&self, width: usize, pool: &Pool) -> usize {
        Self::capacity_of(self.homes, width, pool)
    }

    /// The same, for a table with this many `homes`.
    pub fn capacity_of(homes: usize, width: usize, pool: &Pool) -> usize {
        homes * slots(width) * if pool.is_full() { 88 } else { 84 } / 100
    }

    /// The home of a hash whose top bits are the random ones. Homes rise with hashes.
    #[inline(always)]
    pub fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.homes as u128) >> 64) as usize
    }

    #[inline(always)]
    fn bucket(&self, index: usize) -> Option<&Bucket> {
        self.pages.get(index >> self.page_shift)?.as_chunks().0.get(index & ((1 << self.page_shift) - 1))
    }

    #[inline(always)]
    pub fn bucket_mut(&mut self, index: usize) -> Option<&mut Bucket> {
        self.pages.get_mut(index >> self.page_shift)?.as_chunks_mut().0.get_mut(index & ((1 << self.page_shift) - 1))
    }

    #[inline(always)]
    pub fn prefetch(&self, index: usize) {
        if let Some(bucket) = self.bucket(index) {
            prefetch(bucket);
        }
    }

    /// Looks from `home` on for an entry with this `tag` whose other bytes `is_match` accepts.
    #[inline(always)]
    pub fn find<const W: usize>(&self, home: usize, tag: u8, mut is_match: impl FnMut(u64) -> bool) -> Lookup {
        for index in home..home + MAX_PROBES {
            let Some(bucket) = self.bucket(index) else { break };
            match slot_of::<W>(bucket, tag, &mut is_match) {
                Some(slot) => return Lookup::Found(index * slots(W) + slot),
                None if usize::from(bucket[0]) < slots(W) => return Lookup::Vacant(index),
                None => {}
            }
        }
        Lookup::Crowded
    }

    /// Puts the low `W` bytes of `entry` in the first bucket from `home` that has room, or returns false.
    #[inline(always)]
    pub fn place<const W: usize>(&mut self, home: usize, entry: u64) -> bool {
        for index in home..home + MAX_PROBES {
            let Some(bucket) = self.bucket_mut(index) else { break };
            if add::<W>(bucket, entry) {
                return true;
            }
        }
        false
    }

    /// The entries of one bucket.
    #[inline(always)]
    pub fn entries<const W: usize>(&self, index: usize) -> impl Iterator<Item = u64> {
        let bucket = self.bucket(index).expect("the bucket is in the table");
        (0..usize::from(bucket[0]).min(slots(W))).map(|slot| rest::<W>(bucket, slot) << 8 | u64::from(bucket[1 + slot]))
    }
}

/// The slot with this `tag` whose other bytes `is_match` accepts.
#[inline(always)]
pub fn slot_of<const W: usize>(bucket: &Bucket, tag: u8, mut is_match: impl FnMut(u64) -> bool) -> Option<usize> {
    let head = bucket.first_chunk().expect("a bucket is longer than its tags");
    let mut candidates = (matches(head, tag) >> 1) & ((1 << (bucket[0] & 15)) - 1);
    while candidates != 0 {
        let slot = candidates.trailing_zeros() as usize;
        if is_match(rest::<W>(bucket, slot)) {
            return Some(slot);
        }
        candidates &= candidates - 1;
    }
    None
}

/// Adds the low `W` bytes of `entry`, or returns false if the bucket is full.
#[inline(always)]
pub fn add<const W: usize>(bucket: &mut Bucket, entry: u64) -> bool {
    let slot = usize::from(bucket[0]);
    let bytes = entry.to_le_bytes();
    if slot < slots(W) {
        bucket[0] += 1;
        bucket[1 + slot] = bytes[0];
        bucket[1 + slots(W) + slot * (W - 1)..][..W - 1].copy_from_slice(&bytes[1..W]);
    }
    slot < slots(W)
}

/// A slot without its tag, read as the eight bytes that end with it so as to stay inside the bucket.
#[inline(always)]
fn rest<const W: usize>(bucket: &Bucket, slot: usize) -> u64 {
    let end = 1 + slots(W) + (slot + 1) * (W - 1);
    u64::from_le_bytes(*bucket[..end].last_chunk().expect("the tags come first")) >> (64 - 8 * (W - 1))
}
