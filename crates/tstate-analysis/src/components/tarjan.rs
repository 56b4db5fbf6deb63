//! Tarjan's algorithm without recursion, in the one array of labels, after Pearce (2016).
//!
//! A vertex's label is zero before it is visited, the least visit number that it is known to reach while it is open,
//! and the least vertex of its component once it is settled.

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use super::part::Part;
use super::sweeps::Giant;
use crate::bits::{BLOCK_WORDS, Bits, descending};
use crate::digraph::BLOCK;

/// The visit number that all of a giant component's core shares, as if it were one vertex at the root of the search.
const CORE: u32 = 1;

/// Settles and labels every vertex of `part` that is not settled yet.
pub(super) fn finish(
    part: &Part,
    settled: &Bits,
    giant: Option<Giant>,
    labels: &mut [u32],
    budget: &Budget,
) -> Result<(), Stop> {
    let len = part.len();
    let memory = budget.nothing_yet();
    let mut search = Search { part, settled, labels, path: Vec::new(), open: Vec::new(), steps: 0, budget, memory };
    let words = 0..len.div_ceil(64);
    if let Some(Giant { reached, core }) = giant {
        label_all(search.labels, CORE, |index| core.word(index));
        for root in words.clone().rev().flat_map(|index| descending(index, reached.word(index) & !core.word(index))) {
            search.visit(root)?;
        }
        // What the core reaches, and is still not settled, leads back to it.
        let members = |index| reached.word(index) & !settled.word(index);
        let least = words.clone().find_map(|index| descending(index, members(index)).last());
        label_all(search.labels, least.expect("the core is never empty") as u32, members);
        words.clone().for_each(|index| settled.insert_own_word(index, members(index)));
    }
    // From the top down most successors are settled already, so the search stays shallow and reads memory in order.
    let roots = words.rev().flat_map(|index| descending(index, !settled.word(index)));
    roots.filter(|&root| root < len).try_for_each(|root| search.visit(root))
}

/// Gives `label` to the vertices in the set whose words `word` gives. Call it in a pool.
fn label_all(labels: &mut [u32], label: u32, word: impl Fn(usize) -> u64 + Sync) {
    let words = labels.par_chunks_mut(64).enumerate().with_min_len(BLOCK_WORDS);
    words.for_each(|(index, labels)| descending(0, word(index)).for_each(|bit| labels[bit] = label));
}

struct Frame {
    vertex: u32,
    number: u32,
    next_edge: usize,
}

struct Search<'a> {
    part: &'a Part<'a>,
    settled: &'a Bits,
    labels: &'a mut [u32],
    path: Vec<Frame>,
    /// Vertices that the search has left, whose component is not complete.
    open: Vec<u32>,
    steps: usize,
    budget: &'a Budget,
    memory: Reservation,
}

impl Search<'_> {
    #[inline]
    fn visit(&mut self, root: usize) -> Result<(), Stop> {
        if self.settled.has(root) || self.labels[root] != 0 {
            return Ok(());
        }
        self.step()?;
        if self.part.successors(root).all(|to| to == root || self.settled.has(to)) {
            self.labels[root] = root as u32;
            self.settled.insert_own(root);
            return Ok(());
        }
        self.search(root)
    }

    #[inline]
    fn step(&mut self) -> Result<(), Stop> {
        if self.steps.is_multiple_of(BLOCK) {
            self.budget.check()?;
            self.memory.grow_to((size_of_val(&self.path[..]) + size_of_val(&self.open[..])) as u64)?;
        }
        self.steps += 1;
        Ok(())
    }

    fn search(&mut self, root: usize) -> Result<(), Stop> {
        let graph = self.part.graph;
        let first = self.part.vertices.start;
        let len = self.part.len();
        let enter = |vertex: usize, number: u32, labels: &mut [u32]| {
            labels[vertex] = number;
            Frame { vertex: vertex as u32, number, next_edge: graph.edges(first + vertex as u32).start }
        };
        let mut visits = CORE + 1;
        let mut frame = enter(root, visits, self.labels);
        'frames: loop {
            self.step()?;
            let vertex = frame.vertex as usize;
            let mut low = self.labels[vertex];
            for edge in frame.next_edge..graph.edges(first + frame.vertex).end {
                let to = (graph.target(edge) - first) as usize;
                if to >= len || self.settled.has(to) {
                    continue;
                } else if self.labels[to] == 0 {
                    self.labels[vertex] = low;
                    self.path.push(Frame { next_edge: edge + 1, ..frame });
                    visits += 1;
                    frame = enter(to, visits, self.labels);
                    continue 'frames;
                }
                low = low.min(self.labels[to]);
            }
            self.labels[vertex] = low;
            self.open.push(frame.vertex);
            if low == frame.number {
                self.settle(low);
            }
            let Some(parent) = self.path.pop() else { break };
            // A settled vertex kept its own number, which is above the parent's and so changes nothing.
            self.labels[parent.vertex as usize] = self.labels[parent.vertex as usize].min(low);
            frame = parent;
        }
        // Only the core lies below the root, so these have joined it.
        self.open.drain(..).for_each(|vertex| self.labels[vertex as usize] = CORE);
        Ok(())
    }

    /// Closes the component whose first vertex had the visit number `number`.
    fn settle(&mut self, number: u32) {
        let start = self.open.iter().rposition(|&vertex| self.labels[vertex as usize] < number).map_or(0, |at| at + 1);
        let least = self.open[start..].iter().copied().fold(u32::MAX, u32::min);
        for vertex in self.open.drain(start..) {
            self.labels[vertex as usize] = least;
            self.settled.insert_own(vertex as usize);
        }
    }
}
