//! The product of a graph and an automaton. Its edges are computed when asked for, and its nodes are numbered densely.

use tstate_core::{Budget, Stop};

use super::normal_form::Literal;
use super::{Automaton, Structure};
use crate::bits::Bits;
use crate::digraph::Vertex;

/// A run is at `vertex`, which the automaton has yet to read in `state`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Node {
    pub vertex: Vertex,
    pub state: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// `None` for a repeat.
    pub edge: Option<usize>,
    pub to: Node,
    pub postponed: u64,
}

pub(super) struct Product<'a> {
    pub structure: Structure<'a>,
    pub automaton: &'a Automaton,
    stutter: bool,
    /// The numbers that each automaton state takes up: one a vertex, in whole words.
    pub stride: usize,
}

impl<'a> Product<'a> {
    pub fn new(structure: Structure<'a>, automaton: &'a Automaton, stutter: bool) -> Self {
        Self { structure, automaton, stutter, stride: structure.graph.vertex_count().next_multiple_of(64) }
    }

    /// An empty set of nodes.
    pub fn node_set(&self, budget: &Budget) -> Result<Bits, Stop> {
        Bits::new(self.stride * self.automaton.state_count(), budget)
    }

    #[inline]
    pub fn number(&self, node: Node) -> usize {
        node.state as usize * self.stride + node.vertex as usize
    }

    #[inline]
    pub fn node(&self, number: usize) -> Node {
        Node { vertex: (number % self.stride) as Vertex, state: (number / self.stride) as u32 }
    }

    #[inline]
    pub fn holds(&self, literal: Literal, vertex: Vertex) -> bool {
        self.structure.atoms[literal.atom()].contains(vertex as usize) != literal.is_negative()
    }

    #[inline]
    pub fn repeats(&self, vertex: Vertex) -> bool {
        self.stutter || self.structure.is_dead_end(vertex)
    }

    /// The states that the automaton can enter from `node`, each with the untils that every way there puts off.
    ///
    /// A loop can take each of those ways in turn, so one step stands for them all.
    #[inline]
    pub fn moves(&self, node: Node) -> impl Iterator<Item = (u32, u64)> {
        self.automaton.branches[node.state as usize].iter().filter_map(move |branch| {
            let open = branch.options.iter().filter(|(guard, _)| guard.iter().all(|&l| self.holds(l, node.vertex)));
            Some((branch.target, open.map(|(_, postponed)| *postponed).reduce(|a, b| a & b)?))
        })
    }

    /// Calls `visit` with each step from `node`. Edges come in the graph's order, and before a repeat.
    #[inline(always)]
    pub fn steps(&self, node: Node, mut visit: impl FnMut(Step)) {
        let graph = self.structure.graph;
        for (state, postponed) in self.moves(node) {
            for (edge, &vertex) in graph.edges(node.vertex).zip(graph.successors(node.vertex)) {
                visit(Step { edge: Some(edge), to: Node { vertex, state }, postponed });
            }
            if self.repeats(node.vertex) {
                visit(Step { edge: None, to: Node { state, ..node }, postponed });
            }
        }
    }

    /// The nodes that runs from the initial vertices reach.
    pub fn reachable(&self, budget: &Budget) -> Result<Bits, Stop> {
        let reached = self.node_set(budget)?;
        // Most automata begin by waiting for any length of time, and so pair their first state with every vertex.
        let first = self.automaton.branches[0].iter().find(|branch| branch.target == 0);
        let waits = first.is_some_and(|branch| branch.options.iter().any(|(guard, _)| guard.is_empty()));
        let Structure { graph, initial_count, .. } = self.structure;
        reached.extend(0..if waits { graph.vertex_count() } else { initial_count });
        reached.close(false, budget, |number, found| {
            let node = self.node(number);
            for (state, _) in self.moves(node).filter(|&(state, _)| state != 0 || !waits) {
                let number = |&vertex: &Vertex| self.number(Node { vertex, state });
                found.extend(graph.successors(node.vertex).iter().map(number));
                found.extend(self.repeats(node.vertex).then(|| number(&node.vertex)));
            }
        })?;
        Ok(reached)
    }
}
