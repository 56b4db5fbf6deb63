//! The adjacency arrays that every graph algorithm here works on.

use std::ops::Range;

/// A vertex. In a state graph, vertices are numbered in the order of a sequential breadth-first search.
pub type Vertex = u32;

/// No vertex has this number, so algorithms may use it as a blank.
pub const NO_VERTEX: Vertex = Vertex::MAX;

/// A directed graph with ordered successors. Self-loops and parallel edges are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Digraph {
    offsets: Vec<usize>,
    targets: Vec<Vertex>,
}

impl Digraph {
    /// The graph in which the successors of `v` are `targets[offsets[v]..offsets[v + 1]]`.
    pub fn from_parts(offsets: Vec<usize>, targets: Vec<Vertex>) -> Self {
        assert!(offsets.len() <= NO_VERTEX as usize && offsets.last() == Some(&targets.len()));
        Self { offsets, targets }
    }

    /// The graph with one list of successors for each vertex.
    pub fn from_lists(lists: impl IntoIterator<Item: IntoIterator<Item = Vertex>>) -> Self {
        let (mut offsets, mut targets) = (vec![0], Vec::new());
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
}
