//! An exact set of evenly spread numbers that stores only the bits that an entry's position does not imply.
//!
//! Homes rise with values, and an entry lies within `MAX_PROBES` buckets of its home. So whatever is in one bucket, or
//! is looked for there, comes from one short interval of values, and any low bits that span that interval tell them
//! apart. The larger the table, the shorter the interval, and the narrower the slots.

use std::sync::Arc;

use super::pages::Pool;
use super::table::{Lookup, MAX_PROBES, Table, add, slot_of, slots};

/// How many values ahead of the one being inserted a bucket is asked for.
pub const PREFETCH_DISTANCE: usize = 24;

const BATCH: usize = 384;

/// Runs `$body` with the constant `$name` equal to `$width`.
macro_rules! with_width {
    ($width:expr, $name:ident => $body:expr) => {
        with_width!($width, $name => $body, 4 5 6 7)
    };
    ($width:expr, $name:ident => $body:expr, $($case:literal)*) => {
        match $width {
            $($case => {
                const $name: usize = $case;
                $body
            })*
            _ => {
                const $name: usize = 8;
                $body
            }
        }
    };
}

/// What came of trying to insert a value in one bucket.
enum Probe {
    Present,
    Added,
    /// The bucket is full without it.
    Further,
    NoRoom,
}

pub struct WordSet {
    table: Table,
    /// Values are below 2 to this power.
    bits: u32,
    width: usize,
    len: usize,
    capacity: usize,
    stagger: f64,
    pool: Arc<Pool>,
}

impl WordSet {
    pub fn new(bits: u32, stagger: f64, pool: &Arc<Pool>) -> Self {
        Self { table: Table::default(), bits, width: 8, len: 0, capacity: 0, stagger, pool: pool.clone() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// One more than the greatest place that [`WordSet::place_of`] can give.
    pub fn places(&self) -> usize {
        self.table.buckets() * slots(self.width)
    }

    pub fn clear(&mut self) {
        (self.table, self.len, self.capacity) = (Table::default(), 0, 0);
    }

    #[inline(always)]
    fn home(&self, value: u64) -> usize {
        self.table.home(value << (64 - self.bits))
    }

    #[inline(always)]
    pub fn prefetch(&self, value: u64) {
        self.table.prefetch(self.home(value));
    }

    #[inline(always)]
    fn find<const W: usize>(&self, value: u64) -> Lookup {
        self.table.find::<W>(self.home(value), value as u8, |stored| stored == untagged::<W>(value))
    }

    /// A number that no other member has, until the set changes.
    #[inline]
    pub fn place_of(&self, value: u64) -> Option<usize> {
        match with_width!(self.width, W => self.find::<W>(value)) {
            Lookup::Found(place) => Some(place),
            _ => None,
        }
    }

    /// Whether `value` was absent.
    #[inline]
    pub fn insert(&mut self, value: u64) -> bool {
        loop {
            with_width!(self.width, W => match self.find::<W>(value) {
                Lookup::Found(_) => return false,
                Lookup::Vacant(bucket) if self.len < self.capacity => {
                    self.len += 1;
                    return self.table.place::<W>(bucket, value);
                }
                _ => self.grow(),
            })
        }
    }

    /// Inserts `values`, and calls `on_new` with the index of each that was absent, in any order. Of equal values
    /// that is the first, which the order of traces rests on.
    #[inline]
    pub fn insert_all(&mut self, values: &[u64], mut on_new: impl FnMut(usize)) {
        for (first, batch) in (0..).step_by(BATCH).zip(values.chunks(BATCH)) {
            // Whatever was inserted before the table had to grow is found when the batch is tried again.
            while !with_width!(self.width, W => self.insert_batch::<W>(batch, |index| on_new(first + index))) {
                self.grow();
            }
        }
    }

    /// Returns false if it runs out of room.
    ///
    /// A probe that has to go on to the next bucket would wait for memory, so it is put off to a further pass.
    #[inline]
    fn insert_batch<const W: usize>(&mut self, values: &[u64], mut on_new: impl FnMut(usize)) -> bool {
        let mut open = [0u16; BATCH];
        let mut count = 0;
        values.iter().take(PREFETCH_DISTANCE).for_each(|&value| self.prefetch(value));
        for (index, &value) in values.iter().enumerate() {
            if let Some(&ahead) = values.get(index + PREFETCH_DISTANCE) {
                self.prefetch(ahead);
            }
            match self.insert_at::<W>(self.home(value), value) {
                Probe::Present => {}
                Probe::Added => on_new(index),
                Probe::Further => (open[count], count) = (index as u16, count + 1),
                Probe::NoRoom => return false,
            }
        }
        for distance in 1..MAX_PROBES {
            if count == 0 {
                break;
            }
            for position in 0..std::mem::take(&mut count) {
                let index = usize::from(open[position]);
                match self.insert_at::<W>(self.home(values[index]) + distance, values[index]) {
                    Probe::Present => {}
                    Probe::Added => on_new(index),
                    Probe::Further => (open[count], count) = (index as u16, count + 1),
                    Probe::NoRoom => return false,
                }
            }
        }
        count == 0
    }

    #[inline(always)]
    fn insert_at<const W: usize>(&mut self, index: usize, value: u64) -> Probe {
        let Some(bucket) = self.table.bucket_mut(index) else { return Probe::NoRoom };
        if slot_of::<W>(bucket, value as u8, |stored| stored == untagged::<W>(value)).is_some() {
            Probe::Present
        } else if self.len >= self.capacity {
            Probe::NoRoom
        } else if add::<W>(bucket, value) {
            self.len += 1;
            Probe::Added
        } else {
            self.table.prefetch(index + 1);
            Probe::Further
        }
    }

    #[cold]
    fn grow(&mut self) {
        let stretched = self.table.capacity(self.width, &self.pool);
        if self.len == self.capacity && self.len < stretched {
            self.capacity = stretched;
            return;
        }
        self.grow_to(0);
    }

    /// Makes room for `more` members at once.
    pub fn reserve(&mut self, more: usize) {
        if self.len + more > self.capacity {
            self.grow_to(self.len + more);
        }
    }

    /// Moves to the next size of table that takes at least `members`.
    fn grow_to(&mut self, members: usize) {
        let mut buckets = self.table.buckets();
        loop {
            buckets = Table::next_size(buckets, self.stagger, &self.pool);
            let homes = Table::homes_among(buckets);
            // Two more than the interval, for the rounding in `each`.
            let interval = MAX_PROBES as u128 * (1u128 << self.bits).div_ceil(homes as u128) + 2;
            let width = (interval.ilog2() as usize + 1).div_ceil(8).clamp(4, 8);
            if Table::capacity_of(homes, width, &self.pool) < members {
                continue;
            }
            let mut table = Table::new(buckets, &self.pool);
            let shift = 64 - self.bits;
            let mut fits = true;
            with_width!(width, W => self.each(|value| fits &= table.place::<W>(table.home(value << shift), value)));
            if fits {
                self.capacity = table.capacity(width, &self.pool);
                (self.table, self.width) = (table, width);
                return;
            }
        }
    }

    /// Calls `visit` with every member.
    #[inline]
    pub fn each(&self, mut visit: impl FnMut(u64)) {
        const FRACTION_BITS: u32 = 40;
        let values_a_bucket = (1u128 << (self.bits + FRACTION_BITS)).div_ceil(self.table.homes().max(1) as u128);
        let stored_bits = u64::MAX >> (64 - 8 * self.width);
        for bucket in 0..self.table.buckets() {
            // The member is the greatest value up to the end of this bucket's interval that has the stored low bits.
            let end = ((values_a_bucket * (bucket as u128 + 1)) >> FRACTION_BITS) as u64;
            let restore = |stored: u64| visit(end.wrapping_sub(end.wrapping_sub(stored) & stored_bits));
            with_width!(self.width, W => self.table.entries::<W>(bucket).for_each(restore));
        }
    }
}

/// What a slot of `W` bytes holds of `value` beside its tag.
#[inline(always)]
fn untagged<const W: usize>(value: u64) -> u64 {
    (value & (u64::MAX >> (64 - 8 * W))) >> 8
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::budget::Budget;

    #[test]
    fn equals_a_btree_set_at_every_key_width() {
        let pool = Pool::new(512, usize::MAX, false, &Budget::unlimited());
        for bits in [4, 17, 31, 32, 33, 36, 37, 38, 44, 45, 52, 53, 60, 64] {
            let mut random = fastrand::Rng::with_seed(bits.into());
            let mut set = WordSet::new(bits, 0.5, &pool);
            let mut expected = BTreeSet::new();
            let mut values = vec![0, u64::MAX >> (64 - bits)];
            for _ in 0..200 {
                // Values one bit apart are what a slot that is too narrow would confuse.
                let near: Vec<_> = values.iter().take(50).map(|value| value ^ 1 << random.u32(..bits)).collect();
                values = (0..200).map(|_| random.u64(..) >> (64 - bits)).chain(near).chain(values).take(300).collect();
                let mut new = Vec::new();
                set.insert_all(&values, |index| new.push(values[index]));
                let mut absent: Vec<_> = values.iter().copied().filter(|&value| expected.insert(value)).collect();
                new.sort_unstable();
                absent.sort_unstable();
                assert_eq!(new, absent, "{bits} bits");
                let single = random.u64(..) >> (64 - bits);
                assert_eq!(set.insert(single), expected.insert(single), "{bits} bits");
            }
            let mut members = Vec::new();
            set.each(|value| members.push(value));
            members.sort_unstable();
            assert!(members.iter().eq(&expected), "{bits} bits");
            let places: BTreeSet<_> = members.iter().map(|&value| set.place_of(value).unwrap()).collect();
            assert!(places.len() == set.len() && places.last() < Some(&set.places()), "{bits} bits");
        }
    }
}
