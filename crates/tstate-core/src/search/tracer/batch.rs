//! States in the order in which they were made, on their way through the visited set.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::bundle::Bundle;
use crate::key::{Key, Keys};
use crate::store::Shards;
use crate::store::tree::Tree;

/// What a batch holds for each state beside its key.
const STATE_BYTES: usize = 24;

/// The threads of one step write different atomics, or only add to one, and the end of the step orders that before any
/// read. So every access is relaxed.
#[derive(Default)]
pub struct Batch {
    /// Its place among the batches of a round. Once it is sifted, the number of the first state that it keeps.
    pub first: u64,
    pub keys: Keys,
    pub parents: Vec<u64>,
    /// Sorted by shard, words before wide keys: what the shard takes of each key, its index, and whether it is kept.
    values: Vec<u64>,
    order: Vec<u32>,
    flags: Vec<AtomicBool>,
    /// Where each shard's words start, then its wide keys; and at last the end.
    starts: Vec<u32>,
    kept: AtomicU64,
}

impl Batch {
    /// The states of `bundles`, which are whole, in their stored form.
    pub fn stored<'b>(bundles: impl IntoIterator<Item = Bundle<'b>>, shards: &Shards, tree: &mut Tree) -> Self {
        let mut bundles = bundles.into_iter().peekable();
        let mut batch = Self { first: bundles.peek().map_or(0, |bundle| bundle.first), ..Self::default() };
        for (parent, key) in bundles.flat_map(Bundle::entries) {
            batch.parents.push(parent);
            tree.post(shards.parts.as_ref(), key, &mut batch.keys);
        }
        tree.flush(shards.parts.as_ref(), &mut batch.keys);
        batch
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.parents.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, parent: u64, key: Key) {
        self.keys.push(key);
        self.parents.push(parent);
    }

    #[inline]
    pub fn size_bytes(&self) -> usize {
        self.keys.size_bytes() + STATE_BYTES * self.keys.len()
    }

    /// Keeps the states of which `is_kept` says so, asking in order.
    pub fn keep_where(&mut self, mut is_kept: impl FnMut(Key, u64) -> bool) {
        self.order.clear();
        self.order.extend(0..self.keys.len() as u32);
        self.flags.clear();
        self.flags.extend(self.keys.iter().zip(self.keys.heads()).map(|(key, &head)| is_kept(key, head).into()));
        self.kept = (self.flags.iter().filter(|flag| flag.load(Relaxed)).count() as u64).into();
    }

    /// Sorts the states by shard, keeping the order within each, and keeps none of them yet.
    pub fn sort(&mut self, shards: &Shards) {
        let Self { keys, values, order, flags, starts, kept, .. } = self;
        let router = shards.router;
        let all_words = keys.all_words();
        let route = |(index, &head): (usize, &u64)| {
            if all_words || matches!(keys.get(index), Key::Word(_)) {
                let (shard, value) = router.route_word(head);
                (2 * shard, value)
            } else {
                (2 * router.route_head(head).0 + 1, head)
            }
        };
        starts.clear();
        starts.resize(2 * router.shards() + 2, 0);
        values.resize(keys.len(), 0);
        order.resize(keys.len(), 0);
        flags.clear();
        flags.resize_with(keys.len(), AtomicBool::default);
        *kept.get_mut() = 0;

        // Shifted by one, so that filling a group moves its entry from the group's start to the next one's.
        let cursors = &mut starts[1..];
        let values = &mut values[..];
        let order = &mut order[..];
        keys.heads().iter().enumerate().map(route).for_each(|(group, _)| cursors[group + 1] += 1);
        (1..cursors.len()).for_each(|group| cursors[group] += cursors[group - 1]);
        for (index, (group, value)) in (0..).zip(keys.heads().iter().enumerate().map(route)) {
            let position = cursors[group] as usize;
            cursors[group] += 1;
            (values[position], order[position]) = (value, index);
        }
    }

    /// The sorted positions of a shard's words, and those of its wide keys.
    #[inline]
    pub fn positions(&self, shard: usize) -> [Range<usize>; 2] {
        [0, 1].map(|kind| self.starts[2 * shard + kind] as usize..self.starts[2 * shard + kind + 1] as usize)
    }

    #[inline]
    pub fn values(&self, positions: Range<usize>) -> &[u64] {
        &self.values[positions]
    }

    /// The key at a sorted position, and its head.
    #[inline]
    pub fn key_at(&self, position: usize) -> (Key<'_>, u64) {
        let index = self.order[position] as usize;
        (self.keys.get(index), self.keys.heads()[index])
    }

    /// Keeps the state at a sorted position. It must also be [counted](Self::add_kept).
    #[inline(always)]
    pub fn keep(&self, position: usize) {
        self.flags[position].store(true, Relaxed);
    }

    pub fn add_kept(&self, count: u64) {
        self.kept.fetch_add(count, Relaxed);
    }

    pub fn kept_count(&self) -> u64 {
        self.kept.load(Relaxed)
    }

    /// A bit for each state, in their own order, that is set if it is kept.
    pub fn kept_bits(&self) -> Vec<u64> {
        let mut bits = vec![0; self.keys.len().div_ceil(64)];
        for (&index, flag) in self.order.iter().zip(&self.flags) {
            bits[index as usize / 64] |= u64::from(flag.load(Relaxed)) << (index % 64);
        }
        bits
    }

    /// Calls `visit` with each state that is kept, in order, after the number of its parent.
    #[inline]
    pub fn each_kept(&self, mut visit: impl FnMut(u64, Key)) {
        for (start, mut bits) in (0..).step_by(64).zip(self.kept_bits()) {
            while bits != 0 {
                let index = start + bits.trailing_zeros() as usize;
                visit(self.parents[index], self.keys.get(index));
                bits &= bits - 1;
            }
        }
    }
}
