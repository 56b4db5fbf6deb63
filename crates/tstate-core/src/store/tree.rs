//! Keeps a wide key as a tree of shared parts (Laarman, van de Pol and Weber, 2011).
//!
//! The leaves are the key's words, an inner node is the numbers of its two halves, and each is kept once in [`Parts`].
//! The root is a *handle*: one word, which the shards and the frontier hold in place of the key. Handles depend on
//! timing, so they never leave the store: the model, checkpoints and peers all see whole keys.
//!
//! | Whole key | Stored as |
//! | --- | --- |
//! | a word without its top bit | itself |
//! | any other word | a wide key of eight bytes, which no whole key is |
//! | a wide key | a handle, which has the top bit; or itself, if the table refuses a part |

use std::ops::Range;

use super::deferred::{Deferred, Halves, Link};
use super::parts::{NUMBER_BITS, Parts};
use crate::key::{Key, Keys};

const HANDLE: u64 = 1 << 63;
const LINK_BITS: u32 = NUMBER_BITS + 1;
const SAMPLE_PERIOD: usize = 256;

/// With this much room, a tree that is made for one list and never opened still looks up many parts together.
const LEAST_WAITING_BYTES: usize = 2048;

/// One thread's means to turn keys into their stored form and back. Without `parts`, the two are the same.
#[derive(Default)]
pub struct Tree {
    /// The leaves of the key that was last restored, and its links from left to right. A successor shares most of them.
    leaves: Vec<[u8; 8]>,
    links: Vec<Link>,
    /// The leaves in which the key being stored differs from those, each with its position.
    changed: Vec<(usize, u64)>,
    deferred: Deferred,
    /// The keys that were posted and have yet to be handed on. Each is in its stored form, unless it has a root.
    posted: Keys,
    /// The index there of each key that waits for some part, and the cell of its root.
    roots: Vec<(usize, u32)>,
    /// How much may wait. A flush then adds at most half a block of keys to a thread's block.
    most_bytes: usize,
    keys: usize,
}

/// The handle of a key of `bytes`, whose root holds the links to its halves.
#[inline(always)]
fn handle(bytes: &[u8], root: u64) -> Key<'static> {
    Key::Word(HANDLE | (bytes.len().wrapping_neg() as u64 % 8) << (2 * LINK_BITS) | root)
}

#[inline(always)]
fn halves_of(handle: u64) -> [Link; 2] {
    [LINK_BITS, 0].map(|shift| (handle >> shift) as Link & ((1 << LINK_BITS) - 1))
}

/// Where the link to the leaves in `span` is, among all links from left to right.
#[inline(always)]
fn place(span: &Range<usize>) -> usize {
    if span.len() == 1 { 2 * span.start } else { 2 * span.start.midpoint(span.end) - 1 }
}

impl Tree {
    /// Makes room to remember `parts` parts, a power of two.
    pub fn open(&mut self, parts: usize) {
        self.deferred.open(parts);
        self.most_bytes = 4 * parts;
    }

    pub fn capacity_bytes(&self) -> usize {
        let lists = 16 * (self.leaves.capacity() + self.changed.capacity() + self.roots.capacity());
        lists + self.deferred.capacity_bytes() + self.posted.capacity_bytes()
    }

    /// Starts to load the halves of a key that will soon be made whole. The parts below those are few, and at hand.
    #[inline(always)]
    pub fn prefetch(parts: &Parts, stored: Key) {
        if let Key::Word(handle @ HANDLE..) = stored {
            halves_of(handle).into_iter().for_each(|link| parts.prefetch(link >> 1));
        }
    }

    /// The whole key of `stored`.
    #[inline(always)]
    pub fn whole<'k>(&'k mut self, parts: Option<&Parts>, stored: Key<'k>) -> Key<'k> {
        let Some(parts) = parts else { return stored };
        match stored {
            Key::Word(handle @ HANDLE..) => Key::Wide(self.restore(parts, handle)),
            Key::Wide(bytes) => bytes.try_into().map_or(stored, |word| Key::Word(u64::from_le_bytes(word))),
            Key::Word(_) => stored,
        }
    }

    fn restore(&mut self, parts: &Parts, handle: u64) -> &[u8] {
        let [left, right] = halves_of(handle);
        if self.leaves.is_empty() || !self.update_halves(parts, 0..self.leaves.len(), left, right) {
            self.leaves.clear();
            self.links.clear();
            self.follow(parts, left);
            // The root has no link, but it has a place.
            self.links.push(0);
            self.follow(parts, right);
        }
        let bytes = self.leaves.as_flattened();
        &bytes[..bytes.len() - (handle >> (2 * LINK_BITS) & 7) as usize]
    }

    /// Changes the leaves in `span` to those of two links, reading only the parts that differ. Fails if those make a
    /// tree of another shape.
    fn update_halves(&mut self, parts: &Parts, span: Range<usize>, left: Link, right: Link) -> bool {
        let middle = span.start.midpoint(span.end);
        self.update(parts, span.start..middle, left) && self.update(parts, middle..span.end, right)
    }

    #[inline(always)]
    fn update(&mut self, parts: &Parts, span: Range<usize>, link: Link) -> bool {
        if std::mem::replace(&mut self.links[place(&span)], link) == link {
            return true;
        }
        let word = parts.word(link >> 1);
        if span.len() == 1 {
            self.leaves[span.start] = word.to_le_bytes();
            return link & 1 == 0;
        }
        link & 1 == 1 && self.update_halves(parts, span, (word >> 32) as u32, word as u32)
    }

    fn follow(&mut self, parts: &Parts, mut link: Link) {
        let mut word = parts.word(link >> 1);
        while link & 1 == 1 {
            self.follow(parts, (word >> 32) as u32);
            self.links.push(link);
            link = word as u32;
            word = parts.word(link >> 1);
        }
        self.links.push(link);
        self.leaves.push(word.to_le_bytes());
    }

    /// Appends the stored form of `whole` to `out`, now or in a later call, but in order. It is quickest for a key much
    /// like the one that was last made whole.
    #[inline(always)]
    pub fn post(&mut self, parts: Option<&Parts>, whole: Key, out: &mut Keys) {
        let Some(parts) = parts else { return out.push(whole) };
        match whole {
            Key::Wide(bytes) => match self.root(parts, bytes) {
                Ok(root) => self.posted.push(handle(bytes, root)),
                Err(cell) => {
                    self.roots.push((self.posted.len(), cell));
                    // Nothing reads this head.
                    self.posted.push_wide(0, bytes);
                }
            },
            Key::Word(word @ HANDLE..) => self.posted.push(Key::Wide(&word.to_le_bytes())),
            Key::Word(_) => self.posted.push(whole),
        }
        if self.posted.size_bytes() + self.deferred.size_bytes() > self.most_bytes {
            self.flush(Some(parts), out);
        }
    }

    /// Appends all that was posted and is still held back.
    pub fn flush(&mut self, parts: Option<&Parts>, out: &mut Keys) {
        let Some(parts) = parts else { return };
        let cells = self.deferred.settle(parts);
        let mut roots = self.roots.drain(..).peekable();
        for (index, key) in self.posted.iter().enumerate() {
            let root = roots.next_if(|&(waiting, _)| waiting == index).and_then(|(_, cell)| cells[cell as usize]);
            out.push(if let (Key::Wide(bytes), Some(root)) = (key, root) { handle(bytes, root) } else { key });
        }
        self.posted.clear();
        self.deferred.clear();
    }

    /// Replaces `out` with the stored forms of `keys`.
    #[inline]
    pub fn store_all(&mut self, parts: &Parts, keys: &Keys, out: &mut Keys) {
        self.most_bytes = self.most_bytes.max(LEAST_WAITING_BYTES);
        out.clear();
        keys.iter().for_each(|key| self.post(Some(parts), key, out));
        self.flush(Some(parts), out);
    }

    /// The links to the halves of `bytes`, or else the cell that will hold them.
    fn root(&mut self, parts: &Parts, bytes: &[u8]) -> Result<u64, u32> {
        assert!(bytes.len() > 8, "a key that fits a word is a word");
        if self.keys.is_multiple_of(SAMPLE_PERIOD) {
            parts.sample(bytes.len());
        }
        self.keys += 1;
        let count = bytes.len().div_ceil(8);
        let padding = 8 * count - bytes.len();
        let last = u64::from_le_bytes(*bytes.last_chunk().expect("it is longer")) >> (8 * padding);
        // Keys of another length have trees of another shape.
        let known = if self.leaves.len() == count { &self.leaves[..] } else { &[] };
        let mut changed = std::mem::take(&mut self.changed);
        changed.clear();
        let mut compare = |position: usize, leaf: u64| {
            if known.get(position).is_none_or(|known| u64::from_le_bytes(*known) != leaf) {
                changed.push((position, leaf));
            }
        };
        let leaves = &bytes.as_chunks().0[..count - 1];
        leaves.iter().enumerate().for_each(|(position, leaf)| compare(position, u64::from_le_bytes(*leaf)));
        compare(count - 1, last);
        let links = self.halves(0..count, &changed, 0);
        self.changed = changed;
        self.deferred.join(Halves { links, shift: LINK_BITS, depth: 0 })
    }

    #[inline(always)]
    fn halves(&mut self, span: Range<usize>, changed: &[(usize, u64)], depth: usize) -> (Link, Link) {
        let middle = span.start.midpoint(span.end);
        let (left, right) = changed.split_at(changed.partition_point(|&(position, _)| position < middle));
        (self.link(span.start..middle, left, depth + 1), self.link(middle..span.end, right, depth + 1))
    }

    /// The link to the tree of the leaves in `span`.
    #[inline(always)]
    fn link(&mut self, span: Range<usize>, changed: &[(usize, u64)], depth: usize) -> Link {
        match (span.len(), changed) {
            (_, []) => self.links[place(&span)],
            (1, &[(_, leaf)]) => self.deferred.leaf(leaf),
            _ => self.inner_link(span, changed, depth),
        }
    }

    fn inner_link(&mut self, span: Range<usize>, changed: &[(usize, u64)], depth: usize) -> Link {
        let links = self.halves(span, changed, depth);
        self.deferred.inner(Halves { links, shift: Link::BITS, depth })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::budget::Budget;
    use crate::key::OwnedKey;
    use crate::store::pages::Pool;

    #[test]
    fn each_key_has_one_stored_form_that_gives_it_back_even_when_the_table_fills() {
        for (seed, most_bytes) in [(0, u64::MAX), (1, 20_000), (2, 0)] {
            let parts = Parts::new(6, most_bytes, &Pool::new(512, usize::MAX, false, &Budget::unlimited()));
            let mut random = fastrand::Rng::with_seed(seed);
            let mut trees = [Tree::default(), Tree::default()];
            trees[0].open(64);
            let mut forms = HashMap::new();
            let mut bytes = vec![0; 20];
            let mut stored = Keys::default();
            for _ in 0..2_000 {
                let mut keys = Keys::default();
                for _ in 0..random.usize(..20) {
                    if random.u8(..8) == 0 {
                        bytes = vec![0; random.usize(9..70)];
                    }
                    let place = random.usize(..bytes.len());
                    bytes[place] = random.u8(..3);
                    let word = Key::Word(random.u64(..4) << 62 | random.u64(..4));
                    keys.push(if random.u8(..16) == 0 { word } else { Key::Wide(&bytes) });
                }
                let tree = &mut trees[random.usize(..2)];
                tree.store_all(&parts, &keys, &mut stored);
                assert_eq!(stored.len(), keys.len());
                for ((key, form), &head) in keys.iter().zip(stored.iter()).zip(stored.heads()) {
                    assert_eq!((tree.whole(Some(&parts), form), head), (key, form.head()), "seed {seed}");
                    assert_eq!(forms.entry(key.owned()).or_insert(form.owned()).key(), form, "seed {seed}");
                }
            }
            let is_handle = |stored: &&OwnedKey| matches!(stored, OwnedKey::Word(HANDLE..));
            let is_whole = |stored: &&OwnedKey| matches!(stored, OwnedKey::Wide(bytes) if bytes.len() > 8);
            let kinds = (forms.values().any(|form| is_handle(&form)), forms.values().any(|form| is_whole(&form)));
            assert_eq!(kinds, (most_bytes > 0, most_bytes < u64::MAX));
        }
    }
}
