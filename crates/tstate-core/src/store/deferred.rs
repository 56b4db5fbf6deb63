//! The parts of keys that wait for their numbers.
//!
//! A look in the [table](Parts) takes a lock and two trips to memory, and a node cannot be looked for before its halves
//! have their numbers. So the nodes of many keys wait here, and are numbered one depth at a time, the deepest first.
//! The trips of one depth then overlap, and each lock serves a batch.

use super::batches::Batches;
use super::parts::{Parts, hash};

const NO_NUMBER: u32 = u32::MAX;

/// A part's number, and then one bit that is set for an inner node. With [`WAITS`], the number is that of a cell.
pub type Link = u32;

const WAITS: Link = 1 << 31;

/// A part that waits, and the place in another's word where its link is to go.
#[derive(Clone, Copy)]
struct Waiting {
    link: Link,
    parent: u32,
    shift: u32,
}

impl Waiting {
    fn cell(self) -> usize {
        (self.link & !WAITS) as usize >> 1
    }
}

#[derive(Default)]
pub struct Deferred {
    /// Parts that this thread met lately, which need not wait.
    recent: Box<[(u64, u32)]>,
    /// The word of each node that waits, less the links that it lacks. `None` once the table has refused one of those.
    cells: Vec<Option<u64>>,
    by_depth: Vec<Vec<Waiting>>,
    /// Of the nodes of one depth that are looked for in the table.
    words: Vec<u64>,
    hashes: Vec<u64>,
    batches: Batches,
}

/// The halves of a node, and how far the left one is shifted in its word.
pub struct Halves {
    pub links: (Link, Link),
    pub shift: u32,
    pub depth: usize,
}

impl Deferred {
    /// Makes room to remember `parts` parts, a power of two.
    pub fn open(&mut self, parts: usize) {
        if self.recent.is_empty() {
            self.recent = vec![(0, NO_NUMBER); parts].into();
        }
    }

    /// About how much memory the nodes that wait will need to be numbered.
    #[inline]
    pub fn size_bytes(&self) -> usize {
        32 * self.cells.len()
    }

    pub fn capacity_bytes(&self) -> usize {
        let waiting: usize = self.by_depth.iter().map(Vec::capacity).sum();
        let lists = 16 * self.cells.capacity() + size_of::<Waiting>() * waiting + 16 * self.words.capacity();
        size_of_val(&*self.recent) + lists + self.batches.capacity_bytes()
    }

    #[inline(always)]
    fn recall(&self, word: u64) -> Option<u32> {
        let &(known, number) = self.recent.get(slot(hash(word), self.recent.len()))?;
        (known == word && number != NO_NUMBER).then_some(number)
    }

    #[inline(always)]
    fn new_cell(&mut self, word: u64) -> u32 {
        self.cells.push(Some(word));
        self.cells.len() as u32 - 1
    }

    /// The link to the leaf `word`.
    #[inline(always)]
    pub fn leaf(&mut self, word: u64) -> Link {
        self.recall(word).map_or_else(|| WAITS | self.new_cell(word) << 1, |number| number << 1)
    }

    /// The link to an inner node.
    #[inline(always)]
    pub fn inner(&mut self, halves: Halves) -> Link {
        1 | self.join(halves).map_or_else(|cell| WAITS | cell << 1, |word| self.leaf(word))
    }

    /// The word that holds both `halves`, or else the cell that will.
    #[inline(always)]
    pub fn join(&mut self, Halves { links: (left, right), shift, depth }: Halves) -> Result<u64, u32> {
        let known = |link: Link| if link & WAITS == 0 { u64::from(link) } else { 0 };
        let word = known(left) << shift | known(right);
        if (left | right) & WAITS == 0 {
            return Ok(word);
        }
        let parent = self.new_cell(word);
        if self.by_depth.len() <= depth {
            self.by_depth.resize_with(depth + 1, Vec::new);
        }
        for (link, shift) in [(left, shift), (right, 0)] {
            if link & WAITS != 0 {
                self.by_depth[depth].push(Waiting { link, parent, shift });
            }
        }
        Err(parent)
    }

    /// Numbers all that waits, and gives the cells.
    pub fn settle(&mut self, parts: &Parts) -> &[Option<u64>] {
        for depth in (0..self.by_depth.len()).rev() {
            let mut nodes = std::mem::take(&mut self.by_depth[depth]);
            self.words.clear();
            nodes.retain(|&node| {
                let known = self.cells[node.cell()].map(|word| self.recall(word).ok_or(word)).transpose();
                match known {
                    Ok(number) => fill(&mut self.cells, node, number),
                    Err(word) => self.words.push(word),
                }
                known.is_err()
            });
            self.hashes.clear();
            self.hashes.extend(self.words.iter().map(|&word| hash(word)));
            parts.number_all(&self.words, &self.hashes, &mut self.batches, |index, number| {
                fill(&mut self.cells, nodes[index], number);
                if let Some(known) = self.recent.get_mut(slot(self.hashes[index], self.recent.len())) {
                    *known = (self.words[index], number.unwrap_or(NO_NUMBER));
                }
            });
            nodes.clear();
            self.by_depth[depth] = nodes;
        }
        &self.cells
    }

    /// Forgets the cells, once they are settled.
    pub fn clear(&mut self) {
        self.cells.clear();
    }
}

#[inline(always)]
fn slot(hash: u64, slots: usize) -> usize {
    (hash >> 32) as usize & slots.wrapping_sub(1)
}

/// Gives the parent of `node` its link, or the news that it was refused.
#[inline(always)]
fn fill(cells: &mut [Option<u64>], node: Waiting, number: Option<u32>) {
    let parent = &mut cells[node.parent as usize];
    *parent = parent.zip(number).map(|(word, number)| word | u64::from(number << 1 | node.link & 1) << node.shift);
}
