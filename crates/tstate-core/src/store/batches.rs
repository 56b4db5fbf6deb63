//! A block of keys sorted by shard, so that each lock serves a batch.

use std::ops::Range;

use super::router::Router;
use crate::key::{Key, Keys};

/// The keys of one shard, as places in [`Batches::order`].
#[derive(Clone, Copy)]
pub struct Batch {
    pub shard: usize,
    /// Where its words start, where its wide keys do, and where those end.
    bounds: [u32; 3],
}

impl Batch {
    pub fn words(self) -> Range<usize> {
        self.bounds[0] as usize..self.bounds[1] as usize
    }

    pub fn wide(self) -> Range<usize> {
        self.bounds[1] as usize..self.bounds[2] as usize
    }

    pub fn all(self) -> Range<usize> {
        self.bounds[0] as usize..self.bounds[2] as usize
    }
}

#[derive(Default)]
pub struct Batches {
    /// The index of each key in the block.
    pub order: Vec<u32>,
    /// One for each shard that has keys, in order.
    pub list: Vec<Batch>,
    /// For each key of the block, twice its shard, and one more if it is wide.
    groups: Vec<u16>,
    cursors: Vec<u32>,
}

impl Batches {
    pub fn sort(&mut self, block: &Keys, router: Router) {
        let word = |word| 2 * router.route_word(word).0 as u16;
        self.groups.clear();
        if block.all_words() {
            self.groups.extend(block.heads().iter().copied().map(word));
        } else {
            self.groups.extend(block.iter().zip(block.heads()).map(|(key, &head)| match key {
                Key::Word(_) => word(head),
                Key::Wide(_) => 2 * router.route_head(head).0 as u16 + 1,
            }));
        }
        self.sort_groups(router.shards());
    }

    /// Sorts hashes, such as the heads of wide keys, which are all that the fingerprint store keeps of them.
    pub fn sort_hashes(&mut self, heads: &[u64], router: Router) {
        self.groups.clear();
        self.groups.extend(heads.iter().map(|&head| 2 * router.route_head(head).0 as u16 + 1));
        self.sort_groups(router.shards());
    }

    /// The cost depends on the keys alone. Shards grow with the threads, so a pass over all of them for each thread's
    /// last few keys would be quadratic.
    fn sort_groups(&mut self, shards: usize) {
        self.list.clear();
        if 8 * self.groups.len() < shards { self.sort_by_comparing() } else { self.sort_by_counting(shards) }
    }

    fn sort_by_comparing(&mut self) {
        let group = |index: &u32| self.groups[*index as usize];
        self.order.clear();
        self.order.extend(0..self.groups.len() as u32);
        self.order.sort_by_key(group);
        let mut start = 0;
        for batch in self.order.chunk_by(|one, other| group(one) / 2 == group(other) / 2) {
            let middle = start + batch.partition_point(|index| group(index) % 2 == 0) as u32;
            let end = start + batch.len() as u32;
            self.list.push(Batch { shard: usize::from(group(&batch[0]) / 2), bounds: [start, middle, end] });
            start = end;
        }
    }

    fn sort_by_counting(&mut self, shards: usize) {
        self.cursors.clear();
        self.cursors.resize(2 * shards, 0);
        self.order.resize(self.groups.len(), 0);
        let cursors = &mut self.cursors[..];
        let order = &mut self.order[..];
        self.groups.iter().for_each(|&group| cursors[usize::from(group)] += 1);
        let mut start = 0;
        for (shard, pair) in cursors.as_chunks_mut().0.iter_mut().enumerate() {
            let [words, wide] = *pair;
            let end = start + words + wide;
            *pair = [start, start + words];
            if start < end {
                self.list.push(Batch { shard, bounds: [start, start + words, end] });
            }
            start = end;
        }
        for (index, &group) in (0..).zip(&self.groups) {
            let cursor = &mut cursors[usize::from(group)];
            order[*cursor as usize] = index;
            *cursor += 1;
        }
    }

    /// Makes room for a block of `keys`, and no more.
    pub fn hold(&mut self, keys: usize) {
        self.order.reserve_exact(keys.saturating_sub(self.order.len()));
        self.groups.reserve_exact(keys.saturating_sub(self.groups.len()));
    }

    pub fn capacity_bytes(&self) -> usize {
        let keys = 4 * self.order.capacity() + 2 * self.groups.capacity();
        keys + 4 * self.cursors.capacity() + size_of::<Batch>() * self.list.capacity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sorts_put_each_key_in_its_shard_in_order() {
        let router = Router::new(64, 8);
        let mut random = fastrand::Rng::with_seed(1);
        let mut batches = Batches::default();
        for len in [0, 1, 31, 32, 1000, 5] {
            let mut block = Keys::default();
            for word in (0..len).map(|_| random.u64(..40)) {
                let bytes = [word as u8; 9];
                block.push(if word % 2 == 0 { Key::Word(word) } else { Key::Wide(&bytes) });
            }
            let place = |index: u32| match block.get(index as usize) {
                Key::Word(word) => (router.route_word(word).0, false, index),
                wide => (router.route_head(wide.head()).0, true, index),
            };
            let mut expected: Vec<_> = (0..len).map(place).collect();
            expected.sort_unstable();
            batches.sort(&block, router);
            let mut found = Vec::new();
            for batch in &batches.list {
                found.extend(batch.words().map(|at| (batch.shard, false, batches.order[at])));
                found.extend(batch.wide().map(|at| (batch.shard, true, batches.order[at])));
            }
            assert_eq!(found, expected);
        }
    }
}
