//! A graph with all that the logics know of it, and paths in it.

use fixedbitset::FixedBitSet;

use super::fairness::Fairness;
use crate::digraph::{Digraph, Vertex};
use crate::vertex_set::VertexSet;

/// A graph whose runs are to be judged.
#[derive(Clone, Copy)]
pub struct Structure<'a> {
    /// The steps. Every vertex must be reachable from an initial one.
    pub graph: &'a Digraph,
    /// The vertices below this are initial.
    pub initial_count: usize,
    /// For each atom, the vertices where it is true. For an atom about steps, those on whose repeat it is.
    pub atoms: &'a [&'a VertexSet],
    /// For each atom about steps, the edges on which it is true. The list may end early.
    pub step_atoms: &'a [Option<&'a FixedBitSet>],
    /// The vertex that stands for all the states that were not explored. No run goes on from there.
    pub outside: Option<Vertex>,
    /// The vertices that have successors outside the graph, and so are no dead ends.
    pub cut: Option<&'a FixedBitSet>,
    /// Which runs count.
    pub fairness: &'a Fairness<'a>,
}

impl<'a> Structure<'a> {
    /// A whole graph, without fairness.
    pub fn new(graph: &'a Digraph, initial_count: usize, atoms: &'a [&'a VertexSet]) -> Self {
        static NONE: Fairness = Fairness::NONE;
        Self { graph, initial_count, atoms, step_atoms: &[], outside: None, cut: None, fairness: &NONE }
    }

    #[inline]
    pub(super) fn edges_of(&self, atom: usize) -> Option<&'a FixedBitSet> {
        self.step_atoms.get(atom).copied().flatten()
    }

    /// Whether `atom` is true in `vertex`, where a run leaves it by `edge` or repeats it.
    #[inline]
    pub(super) fn is_true(&self, atom: usize, vertex: usize, edge: Option<usize>) -> bool {
        match edge.and_then(|edge| Some((self.edges_of(atom)?, edge))) {
            Some((edges, edge)) => edges.contains(edge),
            None => self.atoms[atom].contains(vertex),
        }
    }

    #[inline]
    pub(super) fn is_dead_end(&self, vertex: Vertex) -> bool {
        self.graph.edges(vertex).is_empty() && !self.is_cut(vertex as usize)
    }

    #[inline]
    pub(super) fn is_cut(&self, vertex: usize) -> bool {
        self.cut.is_some_and(|cut| cut.contains(vertex))
    }
}

/// A path from an initial vertex, which may end in a loop, in a form that needs no numbers for edges.
#[derive(Clone, Debug)]
pub struct Walk {
    /// The initial vertex.
    pub start: usize,
    /// The position of each step among the edges of its source, or `None` for a repeat.
    pub choices: Vec<Option<usize>>,
    /// For a lasso, the number of steps before the loop.
    pub loop_start: Option<usize>,
}

/// A path from an initial vertex, which may end in a loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphPath {
    /// The initial vertex.
    pub start: Vertex,
    /// The edge of each step, or `None` where the vertex repeats.
    pub steps: Vec<Option<usize>>,
    /// For a lasso, the number of steps before the loop. The last step leads back to the vertex that those reach.
    pub loop_start: Option<usize>,
}

impl GraphPath {
    pub(super) fn walk(self, graph: &Digraph) -> Walk {
        let choice = |(step, source): (&Option<usize>, Vertex)| step.map(|edge| edge - graph.edges(source).start);
        let choices = self.steps.iter().zip(self.vertices(graph)).map(choice).collect();
        Walk { start: self.start as usize, choices, loop_start: self.loop_start }
    }

    /// The start, then the vertex after each step.
    pub fn vertices(&self, graph: &Digraph) -> impl Iterator<Item = Vertex> {
        let follow = |at: &mut Vertex, step: &Option<usize>| {
            *at = step.map_or(*at, |edge| graph.target(edge));
            Some(*at)
        };
        std::iter::once(self.start).chain(self.steps.iter().scan(self.start, follow))
    }
}
