//! The product of a graph and an automaton. Its edges are computed when asked for, and its nodes are numbered densely.

use tstate_core::{Budget, Stop};

use super::automaton::Automaton;
use super::normal_form::Literal;
use super::structure::Structure;
use crate::bits::{Bits, ones};
use crate::digraph::Vertex;

/// A run is at `vertex`, which the automaton has yet to read in `state`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    /// Whether the automaton reads an atom about steps, so that its moves depend on the edge.
    pub reads_steps: bool,
    /// The numbers that each automaton state takes up: one a vertex, in whole words.
    pub stride: usize,
}

impl<'a> Product<'a> {
    pub fn new(structure: Structure<'a>, automaton: &'a Automaton, stutter: bool) -> Self {
        let is_about_step = |literal: Literal| structure.edges_of(literal.atom()).is_some();
        let reads_steps = !structure.step_atoms.is_empty() && automaton.literals().any(is_about_step);
        Self { structure, automaton, stutter, reads_steps, stride: structure.graph.vertex_count().next_multiple_of(64) }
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
    fn holds(&self, literal: Literal, vertex: Vertex, edge: Option<usize>) -> bool {
        self.structure.is_true(literal.atom(), vertex as usize, edge) != literal.is_negative()
    }

    /// Whether `literal` is about states, and true in `vertex`.
    #[inline]
    pub fn holds_at(&self, literal: Literal, vertex: Vertex) -> bool {
        self.structure.edges_of(literal.atom()).is_none() && self.holds(literal, vertex, None)
    }

    /// Whether `literal` is about steps, and true on `step`.
    #[inline]
    pub fn holds_on(&self, literal: Literal, step: Step) -> bool {
        // Only a repeat is judged by its vertex, which is also its target.
        self.structure.edges_of(literal.atom()).is_some() && self.holds(literal, step.to.vertex, step.edge)
    }

    #[inline]
    pub fn repeats(&self, vertex: Vertex) -> bool {
        (self.stutter || self.structure.is_dead_end(vertex)) && self.structure.outside != Some(vertex)
    }

    /// The [moves](Automaton::moves) from `node` along `edge`.
    #[inline]
    pub fn moves(&self, node: Node, edge: Option<usize>) -> impl Iterator<Item = (u32, u64)> {
        self.automaton.moves(node.state, move |literal| self.holds(literal, node.vertex, edge))
    }

    /// Each state that the automaton can enter, with those of the 64 nodes from `first` on from which it can. It must read
    /// no steps.
    #[inline]
    pub fn moves_of_word(&self, first: Node) -> impl Iterator<Item = (u32, u64)> {
        let holds = move |literal: &Literal| {
            let bits = self.structure.atoms[literal.atom()].word(first.vertex);
            if literal.is_negative() { !bits } else { bits }
        };
        self.automaton.branches[first.state as usize].iter().map(move |branch| {
            let open =
                branch.options.iter().map(|(guard, _)| guard.iter().map(holds).fold(u64::MAX, |all, own| all & own));
            (branch.target, open.fold(0, |any, own| any | own))
        })
    }

    /// Calls `visit` with each step from `node`. Edges come in the graph's order, and before a repeat.
    #[inline(always)]
    pub fn steps(&self, node: Node, mut visit: impl FnMut(Step)) {
        let graph = self.structure.graph;
        if self.reads_steps {
            return self.steps_by_edge(node, &mut visit);
        }
        for (state, postponed) in self.moves(node, None) {
            for (edge, &vertex) in graph.edges(node.vertex).zip(graph.successors(node.vertex)) {
                visit(Step { edge: Some(edge), to: Node { vertex, state }, postponed });
            }
            if self.repeats(node.vertex) {
                visit(Step { edge: None, to: Node { state, ..node }, postponed });
            }
        }
    }

    #[inline(never)]
    fn steps_by_edge(&self, node: Node, visit: &mut dyn FnMut(Step)) {
        let graph = self.structure.graph;
        for edge in graph.edges(node.vertex).map(Some).chain(self.repeats(node.vertex).then_some(None)) {
            let vertex = edge.map_or(node.vertex, |edge| graph.target(edge));
            self.moves(node, edge)
                .for_each(|(state, postponed)| visit(Step { edge, to: Node { vertex, state }, postponed }));
        }
    }

    /// The nodes that runs from the initial vertices reach.
    pub fn reachable(&self, budget: &Budget) -> Result<Bits, Stop> {
        let reached = self.node_set(budget)?;
        // Most automata begin by waiting for any length of time, and so pair their first state with every vertex.
        let first = self.automaton.branches[0].iter().find(|branch| branch.target == 0);
        let waits = first.is_some_and(|branch| branch.options.iter().any(|(guard, _)| guard.is_empty()));
        let Structure { graph, initial_count, .. } = self.structure;
        reached.insert_below(if waits { graph.vertex_count() } else { initial_count });
        reached.close(false, budget, |index, bits, found| {
            let first = self.node(64 * index);
            let vertices = |bits| ones(0, bits).map(|bit| first.vertex + bit as Vertex);
            if self.reads_steps {
                for vertex in vertices(bits) {
                    self.steps_by_edge(Node { vertex, ..first }, &mut |step| found.push(self.number(step.to)));
                }
                return;
            }
            for (state, open) in self.moves_of_word(first).filter(|&(state, _)| state != 0 || !waits) {
                let number = |&vertex: &Vertex| self.number(Node { vertex, state });
                for vertex in vertices(bits & open) {
                    found.extend(graph.successors(vertex).iter().map(number));
                    if self.repeats(vertex) {
                        found.push(number(&vertex));
                    }
                }
            }
        })?;
        Ok(reached)
    }
}
