//! Stands a number in for a value that has no packed form, or whose packed form is long.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use parking_lot::Mutex;

const SHARDS: usize = 256;

/// This many values are numbered from one counter, so that a small table has the smallest numbers.
const DENSE_VALUES: usize = 1 << 16;

/// From this number on, each shard counts its own values. The gap is for threads that take the last dense number at once.
const FIRST_SHARDED: usize = DENSE_VALUES + SHARDS;

/// An entry of a shard is a number, under enough of its value's hash to place it again when the shard grows.
const NUMBER_BITS: u32 = 36;
const NUMBER_MASK: u64 = (1 << NUMBER_BITS) - 1;

/// What an entry takes in a table that is between half full and full, and the flag beside each value.
const ENTRY_BYTES: usize = 24;

/// Keeps one copy of each value that it is given, from any number of threads, and gives each a small number.
/// The first 65,536 are numbered from 0, and the rest with a few gaps, so that threads need share no counter.
///
/// It lets a [`Layout`](crate::Layout) pack a state that can only be hashed and compared. Numbers differ from run to
/// run, so they must never order a result, be saved or be sent: see [`Spec::not_portable`](crate::Spec::not_portable).
pub struct Interner<T> {
    dense: boxcar::Vec<T>,
    /// The later values of each shard.
    sharded: OnceLock<Box<[CachePadded<boxcar::Vec<T>>]>>,
    shards: Box<[CachePadded<Mutex<Shard>>]>,
    hasher: ahash::RandomState,
    /// Any recent value will do, so accesses are relaxed.
    size_bytes: Arc<AtomicU64>,
}

#[derive(Default)]
struct Shard {
    entries: HashTable<u64>,
    /// The memory of its values that `size_bytes` has been told of, and that it has not.
    reported_bytes: u64,
    unreported_bytes: u64,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self::new(Arc::default())
    }
}

impl<T> Interner<T> {
    /// An empty table, which adds an estimate of its memory to `size_bytes` as it grows. That suits
    /// [`Spec::holds_memory`](crate::Spec::holds_memory). The estimate misses whatever a value's `Hash` skips.
    pub fn new(size_bytes: Arc<AtomicU64>) -> Self {
        let shards = (0..SHARDS).map(|_| CachePadded::default()).collect();
        Self {
            dense: boxcar::Vec::new(),
            sharded: OnceLock::new(),
            shards,
            hasher: ahash::RandomState::new(),
            size_bytes,
        }
    }

    /// The value with this `number`, which must come from [`intern`](Self::intern). It takes no lock.
    #[inline]
    pub fn get(&self, number: u64) -> &T {
        let value = match (number as usize).checked_sub(FIRST_SHARDED) {
            None => self.dense.get(number as usize),
            Some(later) => self.sharded.get().and_then(|lists| lists[later % SHARDS].get(later / SHARDS)),
        };
        value.expect("the number came from this table")
    }

    /// Keeps `value`, and gives its number. The caller holds the lock of its `shard`.
    fn keep(&self, shard: usize, value: T) -> u64 {
        if self.dense.count() < DENSE_VALUES {
            return self.dense.push(value) as u64;
        }
        let lists = self.sharded.get_or_init(|| (0..SHARDS).map(|_| boxcar::Vec::new().into()).collect());
        (FIRST_SHARDED + lists[shard].push(value) * SHARDS + shard) as u64
    }

    pub(crate) fn count(&self) -> usize {
        self.dense.count() + self.sharded.get().into_iter().flatten().map(|list| list.count()).sum::<usize>()
    }

    /// The values, in an order that differs from run to run.
    pub(crate) fn into_states(self) -> impl Iterator<Item = T> {
        let later = self.sharded.into_inner().into_iter().flatten().flat_map(CachePadded::into_inner);
        self.dense.into_iter().chain(later)
    }

    pub(crate) fn size_bytes(&self) -> u64 {
        self.size_bytes.load(Relaxed)
    }
}

#[inline]
fn place(entry: u64) -> u64 {
    (entry >> NUMBER_BITS).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl<T: Hash> Interner<T> {
    /// An estimate of the memory of `value`, with what it owns.
    pub fn weigh(value: &T) -> u64 {
        let mut scales = Scales::default();
        if std::mem::needs_drop::<T>() {
            value.hash(&mut scales);
        }
        (size_of::<T>() + scales.bytes) as u64
    }
}

impl<T: Hash + PartialEq> Interner<T> {
    /// The number of `value`, which is kept if it is new.
    ///
    /// # Panics
    /// If the value does not equal itself.
    pub fn intern(&self, value: T) -> u64 {
        let hash = self.hasher.hash_one(&value);
        let index = hash as usize % SHARDS;
        let shard = &mut *self.shards[index].lock();
        let number =
            match shard.entries.entry(place(hash), |&entry| self.holds(entry, hash, &value), |&entry| place(entry)) {
                Entry::Occupied(known) => return known.get() & NUMBER_MASK,
                Entry::Vacant(free) => {
                    // Otherwise each visit would count as new, and a search would never end.
                    assert!(value.eq(&value), "a state does not equal itself; does it hold a NaN?");
                    let number = self.keep(index, value);
                    assert!(number <= NUMBER_MASK, "a table of states holds at most 2^{NUMBER_BITS}");
                    free.insert(hash & !NUMBER_MASK | number);
                    number
                }
            };
        shard.unreported_bytes += Self::weigh(self.get(number)) + ENTRY_BYTES as u64;
        if shard.unreported_bytes > shard.reported_bytes / 64 {
            self.size_bytes.fetch_add(shard.unreported_bytes, Relaxed);
            shard.reported_bytes += std::mem::take(&mut shard.unreported_bytes);
        }
        number
    }

    /// The number of `value`, if it has been interned.
    pub fn find(&self, value: &T) -> Option<u64> {
        let hash = self.hasher.hash_one(value);
        let shard = self.shards[hash as usize % SHARDS].lock();
        shard.entries.find(place(hash), |&entry| self.holds(entry, hash, value)).map(|entry| entry & NUMBER_MASK)
    }

    #[inline]
    fn holds(&self, entry: u64, hash: u64, value: &T) -> bool {
        (entry ^ hash) & !NUMBER_MASK == 0 && self.get(entry & NUMBER_MASK) == value
    }
}

/// What a value owns cannot be seen, but it all passes through `Hash`.
#[derive(Default)]
struct Scales {
    bytes: usize,
}

impl Hasher for Scales {
    /// Integers of fixed widths come here, singly or as slices.
    fn write(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
    }

    /// Mostly the length of a collection, which stands for an allocation with a header and some spare room.
    fn write_usize(&mut self, _: usize) {
        self.bytes += 32;
    }

    /// Mostly an enum's variant, which takes less in memory than in a hash.
    fn write_isize(&mut self, _: isize) {
        self.bytes += 4;
    }

    fn finish(&self) -> u64 {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Debug, PartialEq)]
    struct Colliding(u32);

    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            (self.0 % 3).hash(hasher);
        }
    }

    #[test]
    fn racing_threads_agree_on_the_ids_of_colliding_states() {
        let table = Interner::default();
        let intern_all = || (0..300).map(|number| table.intern(Colliding(number))).collect::<Vec<_>>();
        let [ids, others] =
            std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(intern_all)).map(|t| t.join().unwrap()));
        assert_eq!(ids, others);
        for (number, id) in (0..).zip(ids) {
            assert_eq!((table.get(id).clone(), table.find(&Colliding(number))), (Colliding(number), Some(id)));
        }
        assert_eq!(table.find(&Colliding(300)), None);
    }

    #[test]
    fn values_past_the_dense_ones_keep_small_numbers_of_their_own() {
        const COUNT: u32 = 200_000;
        let table = Interner::default();
        let intern_all = || (0..COUNT).map(|value| table.intern(value)).collect::<Vec<_>>();
        let [ids, others] =
            std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(intern_all)).map(|t| t.join().unwrap()));
        assert!(
            ids == others && (0..).zip(&ids).all(|(value, &id)| *table.get(id) == value && id < 2 * u64::from(COUNT))
        );
        let bytes = u64::from(COUNT) * (4 + ENTRY_BYTES as u64);
        assert!((bytes - bytes / 64..=bytes).contains(&table.size_bytes()));
        assert_eq!(table.count(), COUNT as usize);
        let mut values: Vec<_> = table.into_states().collect();
        values.sort_unstable();
        assert!(values.into_iter().eq(0..COUNT));
    }

    #[test]
    fn the_size_counts_what_a_state_owns_once() {
        let table = Interner::default();
        (0..10).for_each(|_| _ = table.intern(vec![0u8; 10_000]));
        assert!((10_000..11_000).contains(&table.size_bytes()));
    }
}
