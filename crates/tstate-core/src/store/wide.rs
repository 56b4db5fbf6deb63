//! An exact set of byte strings: their records end to end, and a table of where each starts.

use std::sync::Arc;

use super::list::KeyList;
use super::pages::Pool;
use super::table::{Lookup, Table};
use super::vector::prefetch;
use super::words::PREFETCH_DISTANCE;
use crate::key::Key;
use crate::record::Records;

/// A tag, and five bytes of address: a terabyte for each shard.
const WIDTH: usize = 6;

pub struct WideSet {
    table: Table,
    records: KeyList,
    /// The top bits of a hash chose the shard, so they are the same for every member.
    shard_bits: u32,
    stagger: f64,
    pool: Arc<Pool>,
}

impl WideSet {
    pub fn new(shard_bits: u32, stagger: f64, pool: &Arc<Pool>) -> Self {
        let table = Table::default();
        let records = KeyList::default();
        Self { table, records, shard_bits, stagger, pool: pool.clone() }
    }

    pub fn clear(&mut self) {
        (self.table, self.records) = Default::default();
    }

    #[inline]
    pub fn prefetch(&self, head: u64) {
        self.table.prefetch(self.table.home(head << self.shard_bits));
    }

    /// The records from `address` on.
    #[inline]
    fn at(&self, address: u64) -> &[u8] {
        let page_bytes = self.pool.page_bytes();
        &self.records.resident(address as usize >> page_bytes.ilog2())[address as usize & (page_bytes - 1)..]
    }

    #[inline]
    fn find(&self, head: u64, is_match: impl FnMut(u64) -> bool) -> Lookup {
        self.table.find::<WIDTH>(self.table.home(head << self.shard_bits), head as u8, is_match)
    }

    #[inline]
    fn find_key(&self, head: u64, key: Key) -> Lookup {
        self.find(head, |address| Records(self.at(address)).next() == Some(key))
    }

    /// A number that no other member has, until the set changes.
    pub fn place_of(&self, head: u64, key: Key) -> Option<usize> {
        match self.find_key(head, key) {
            Lookup::Found(place) => Some(place),
            _ => None,
        }
    }

    /// Inserts the keys with these `heads`, and calls `on_new` with the index of each that was absent.
    pub fn insert_all<'k>(&mut self, heads: &[u64], key_at: impl Fn(usize) -> Key<'k>, mut on_new: impl FnMut(usize)) {
        heads.iter().take(PREFETCH_DISTANCE).for_each(|&head| self.prefetch(head));
        for (index, &head) in heads.iter().enumerate() {
            // A hit costs two misses, the bucket and then the record, so each is asked for in turn.
            if let Some(&far) = heads.get(index + PREFETCH_DISTANCE) {
                self.prefetch(far);
            }
            if let Some(&near) = heads.get(index + PREFETCH_DISTANCE / 2) {
                self.find(near, |address| {
                    prefetch(&self.at(address)[0]);
                    true
                });
            }
            if self.insert(head, key_at(index)) {
                on_new(index);
            }
        }
    }

    /// Whether `key` was absent.
    #[inline]
    pub fn insert(&mut self, head: u64, key: Key) -> bool {
        loop {
            match self.find_key(head, key) {
                Lookup::Found(_) => return false,
                Lookup::Vacant(bucket) if (self.records.len() as usize) < self.table.capacity(WIDTH, &self.pool) => {
                    let (page, bytes) = self.records.push(key, &self.pool);
                    self.table.place::<WIDTH>(bucket, self.entry(head, page, bytes.start));
                    return true;
                }
                _ => self.grow(),
            }
        }
    }

    fn entry(&self, head: u64, page: usize, offset: usize) -> u64 {
        let address = (page * self.pool.page_bytes() + offset) as u64;
        assert!(address >> (8 * (WIDTH - 1)) == 0, "one shard holds more than a terabyte of states");
        address << 8 | head & 0xff
    }

    #[cold]
    fn grow(&mut self) {
        loop {
            // The records alone give the new table, so the old one is freed first. Hashing them all again is dear,
            // and the table is the smaller part of the set, so it takes two steps at once.
            let next = |buckets| Table::next_size(buckets, self.stagger, &self.pool);
            let buckets = next(next(std::mem::take(&mut self.table).buckets()));
            let mut table = Table::new(buckets, &self.pool);
            let mut pending = Vec::new();
            let mut fits = true;
            for page in 0..self.records.chunk_count() {
                let bytes = self.records.resident(page);
                let mut records = Records(bytes);
                let mut offset = 0;
                while let Some(head) = records.next().map(Key::head) {
                    let home = table.home(head << self.shard_bits);
                    table.prefetch(home);
                    pending.push((home, self.entry(head, page, offset)));
                    offset = bytes.len() - records.0.len();
                }
                pending.drain(..).for_each(|(home, entry)| fits &= table.place::<WIDTH>(home, entry));
            }
            self.table = table;
            if fits {
                return;
            }
        }
    }

    /// Every member.
    pub fn iter(&self) -> impl Iterator<Item = Key<'_>> {
        self.records.resident_keys()
    }
}
