//! The adjacency arrays that every graph algorithm here works on.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use crate::grouping::{Grouped, grouped};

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
        let count = self.vertex_count();
        let Grouped { offsets, members: targets, memory } =
            grouped(count, count, |from| self.successors(from).iter().copied(), budget)?;
        Ok(Self::from_parts(offsets, targets).holding(memory))
    }
}

/// `vertices` in runs of [`BLOCK`], for a parallel loop.
pub(crate) fn blocks(vertices: Range<Vertex>) -> impl IndexedParallelIterator<Item = Range<Vertex>> {
    let end = vertices.end;
    vertices.into_par_iter().step_by(BLOCK).map(move |start| start..end.min(start.saturating_add(BLOCK as Vertex)))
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
