//! The adjacency arrays that every graph algorithm here works on.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

/// A vertex. In a state graph, vertices are numbered in the order of a sequential breadth-first search.
pub type Vertex = u32;

/// No vertex has this number, so algorithms may use it as a blank.
pub const NO_VERTEX: Vertex = Vertex::MAX;

/// The vertices that a parallel loop hands out at a time. A multiple of 64, so that no two share a word of bits.
pub(crate) const BLOCK: usize = 4096;

/// A directed graph with ordered successors. Self-loops and parallel edges are kept.
#[derive(Clone, Debug)]
pub struct Digraph {
    offsets: Vec<usize>,
    targets: Vec<Vertex>,
    _memory: Option<Arc<Reservation>>,
}

impl PartialEq for Digraph {
    fn eq(&self, other: &Self) -> bool {
        self.offsets == other.offsets && self.targets == other.targets
    }
}

impl Eq for Digraph {}

impl Digraph {
    /// The graph in which the successors of `v` are `targets[offsets[v]..offsets[v + 1]]`.
    pub fn from_parts(offsets: Vec<usize>, targets: Vec<Vertex>) -> Self {
        assert!(offsets.len() <= NO_VERTEX as usize && offsets.last() == Some(&targets.len()));
        Self { offsets, targets, _memory: None }
    }

    /// The same graph, which gives `memory` back when it is dropped.
    pub fn holding(self, memory: Reservation) -> Self {
        Self { _memory: Some(Arc::new(memory)), ..self }
    }

    /// The graph with one list of successors for each vertex.
    pub fn from_lists(lists: impl IntoIterator<Item: IntoIterator<Item = Vertex>>) -> Self {
        let mut offsets = vec![0];
        let mut targets = Vec::new();
        for list in lists {
            targets.extend(list);
            offsets.push(targets.len());
        }
        Self::from_parts(offsets, targets)
    }

    /// The number of vertices.
    pub fn vertex_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// Every vertex.
    pub fn vertices(&self) -> Range<Vertex> {
        0..self.vertex_count() as Vertex
    }

    /// The numbers of the edges that leave `vertex`, which index any per-edge array such as labels.
    #[inline]
    pub fn edges(&self, vertex: Vertex) -> Range<usize> {
        self.offsets[vertex as usize]..self.offsets[vertex as usize + 1]
    }

    /// The vertex that `edge` leads to.
    #[inline]
    pub fn target(&self, edge: usize) -> Vertex {
        self.targets[edge]
    }

    /// The successors of `vertex`, in order.
    #[inline]
    pub fn successors(&self, vertex: Vertex) -> &[Vertex] {
        &self.targets[self.edges(vertex)]
    }

    /// The successors of all `vertices`, one list after another.
    pub(crate) fn successors_of_all(&self, vertices: Range<Vertex>) -> &[Vertex] {
        &self.targets[self.offsets[vertices.start as usize]..self.offsets[vertices.end as usize]]
    }

    /// The graph with every edge turned round. Each list is in ascending order, with an entry for each parallel edge.
    pub fn reversed(&self, budget: &Budget) -> Result<Self, Stop> {
        let memory = budget.reserve((size_of_val(&self.offsets[..]) + size_of_val(&self.targets[..])) as u64)?;
        let reach = |block: Range<Vertex>| {
            let widen = |reach: Range<Vertex>, &to: &Vertex| reach.start.min(to)..reach.end.max(to + 1);
            (self.successors_of_all(block.clone()).iter().fold(Range { start: NO_VERTEX, end: 0 }, widen), block)
        };
        let reaches: Vec<_> = blocks(self.vertices()).map(reach).collect();

        // Each thread owns a share of the new lists, and reads only the blocks that point into it.
        let share = self.vertex_count().div_ceil(rayon::current_num_threads()).max(BLOCK);
        let blocks_into = |first: usize| {
            let overlaps =
                move |reach: &Range<Vertex>| (reach.start as usize) < first + share && reach.end as usize > first;
            reaches.iter().filter(move |(reach, _)| overlaps(reach)).map(|(_, block)| block.clone())
        };
        let mut offsets = vec![0; self.offsets.len()];
        let count = |(owner, degrees): (usize, &mut [usize])| {
            for block in blocks_into(owner * share) {
                budget.check()?;
                for &to in self.successors_of_all(block) {
                    if let Some(degree) = degrees.get_mut((to as usize).wrapping_sub(owner * share)) {
                        *degree += 1;
                    }
                }
            }
            Ok(degrees.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start)))
        };
        let totals: Vec<usize> =
            offsets[1..].par_chunks_mut(share).enumerate().map(count).collect::<Result<_, Stop>>()?;

        let mut targets = vec![0; self.edge_count()];
        let pieces = split_mut(&mut targets, totals.iter().copied());
        offsets[1..].par_chunks_mut(share).zip(pieces).enumerate().try_for_each(|(owner, (ends, piece))| {
            for block in blocks_into(owner * share) {
                budget.check()?;
                for from in block {
                    for &to in self.successors(from) {
                        if let Some(end) = ends.get_mut((to as usize).wrapping_sub(owner * share)) {
                            piece[*end] = from;
                            *end += 1;
                        }
                    }
                }
            }
            let before: usize = totals[..owner].iter().sum();
            ends.iter_mut().for_each(|end| *end += before);
            Ok::<_, Stop>(())
        })?;
        Ok(Self::from_parts(offsets, targets).holding(memory))
    }
}

/// `vertices` in runs of [`BLOCK`], for a parallel loop.
pub(crate) fn blocks(vertices: Range<Vertex>) -> impl IndexedParallelIterator<Item = Range<Vertex>> {
    let end = vertices.end;
    vertices.into_par_iter().step_by(BLOCK).map(move |start| start..end.min(start.saturating_add(BLOCK as Vertex)))
}

/// Consecutive pieces of `slice` with the given lengths.
pub(crate) fn split_mut<T>(mut slice: &mut [T], lengths: impl Iterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.map(|length| slice.split_off_mut(..length).expect("the lengths fit the slice")).collect()
}

/// Sets aside an array of `count` values of type `T`.
pub(crate) fn reserve<T>(budget: &Budget, count: usize) -> Result<Reservation, Stop> {
    budget.reserve((count as u64).saturating_mul(size_of::<T>() as u64))
}

/// Spaces out the checks of a [`Budget`] in a sequential loop.
#[derive(Debug)]
pub(crate) struct Meter {
    budget: Budget,
    work: usize,
    next_check: usize,
}

impl Meter {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { budget: budget.clone(), work: 0, next_check: 0 }
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The steps counted so far.
    pub(crate) fn work(&self) -> usize {
        self.work
    }

    /// Counts a step that looks at `items` edges or vertices.
    #[inline]
    pub(crate) fn step(&mut self, items: usize) -> Result<(), Stop> {
        self.work += 1 + items;
        if self.work > self.next_check {
            self.budget.check()?;
            self.next_check = self.work + BLOCK;
        }
        Ok(())
    }
}
