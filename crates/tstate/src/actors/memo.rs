//! Remembers a function of two part numbers. Nearly every call is a hit, so reading takes no lock and writes nothing.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

const FIRST_SLOTS: usize = 64;

pub struct Memo {
    /// Each is twice the last. A reader may still be in an old one, so those are kept.
    tables: [OnceLock<Box<[Slot]>>; 40],
    /// Stored with `Release` once that table is filled.
    current: AtomicUsize,
    /// The number of entries. Writers hold the lock.
    len: Mutex<usize>,
    size_bytes: Arc<AtomicU64>,
}

#[derive(Default)]
struct Slot {
    /// Zero if the slot is free. Stored with `Release` after the value.
    key: AtomicU64,
    value: AtomicU32,
}

/// No part has the greatest number, so no key is zero.
#[inline]
fn key(first: u32, second: u32) -> u64 {
    !(u64::from(first) << 32 | u64::from(second))
}

/// The slot that holds `key`, or else the free one where it belongs.
#[inline]
fn probe(table: &[Slot], key: u64) -> Result<&Slot, &Slot> {
    let mixed = (key ^ key >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut position = (mixed >> (u64::BITS - table.len().trailing_zeros())) as usize;
    loop {
        match table[position].key.load(Acquire) {
            found if found == key => return Ok(&table[position]),
            0 => return Err(&table[position]),
            _ => position = (position + 1) & (table.len() - 1),
        }
    }
}

fn put(table: &[Slot], key: u64, value: u32) {
    if let Err(free) = probe(table, key) {
        free.value.store(value, Relaxed);
        free.key.store(key, Release);
    }
}

impl Memo {
    /// An empty table, which adds its memory to `size_bytes` as it grows.
    pub fn new(size_bytes: Arc<AtomicU64>) -> Self {
        let tables = std::array::from_fn(|_| OnceLock::new());
        Self { tables, current: AtomicUsize::new(0), len: Mutex::new(0), size_bytes }
    }

    #[inline]
    pub fn get(&self, first: u32, second: u32) -> Option<u32> {
        let table = self.tables[self.current.load(Acquire)].get()?;
        probe(table, key(first, second)).ok().map(|slot| slot.value.load(Relaxed))
    }

    /// Gives what is remembered: `value`, unless another thread came first.
    #[cold]
    pub fn insert(&self, first: u32, second: u32, value: u32) -> u32 {
        let mut len = self.len.lock();
        if let Some(earlier) = self.get(first, second) {
            return earlier;
        }
        let current = self.current.load(Relaxed);
        let table = |index: usize| {
            self.tables[index].get_or_init(|| {
                self.size_bytes.fetch_add((size_of::<Slot>() * (FIRST_SLOTS << index)) as u64, Relaxed);
                (0..FIRST_SLOTS << index).map(|_| Slot::default()).collect()
            })
        };
        put(table(current), key(first, second), value);
        *len += 1;
        if 3 * *len > 2 * table(current).len() {
            for slot in table(current).iter().filter(|slot| slot.key.load(Relaxed) != 0) {
                put(table(current + 1), slot.key.load(Relaxed), slot.value.load(Relaxed));
            }
            self.current.store(current + 1, Release);
        }
        value
    }

    #[inline]
    pub fn get_or(&self, first: u32, second: u32, compute: impl FnOnce() -> u32) -> u32 {
        self.get(first, second).unwrap_or_else(|| self.insert(first, second, compute()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_agree_while_the_table_grows() {
        let memo = &Memo::new(Arc::default());
        let fill = |thread: u32| (0..20_000).map(|n| memo.get_or(n % 200, n / 200, || 2 * n + thread)).collect();
        let [ones, others]: [Vec<_>; 2] =
            std::thread::scope(|scope| [0, 1].map(|n| scope.spawn(move || fill(n))).map(|t| t.join().unwrap()));
        assert_eq!(ones, others);
        assert!((0..).zip(ones).all(|(n, value)| value / 2 == n));
        assert_eq!(memo.get(200, 0), None);
    }
}
