//! The shortest way to each state, as a sequential breadth-first search finds it.

use tstate_core::key::OwnedKey;
use tstate_core::model::Model;
use tstate_core::trace::Trace;
use tstate_core::{Budget, Error, Reservation, Stop};

use crate::digraph::{Meter, Vertex, reserve};
use crate::state_graph::StateGraph;

/// The tree of the search that numbered a [`StateGraph`].
#[derive(Debug)]
pub struct ShortestPaths {
    /// An initial state is its own parent.
    parents: Vec<Vertex>,
    _memory: Reservation,
}

impl ShortestPaths {
    /// Takes one pass over the edges, and four bytes a state.
    pub fn new(graph: &StateGraph, budget: &Budget) -> Result<Self, Stop> {
        let digraph = &graph.digraph;
        let mut meter = Meter::new(budget);
        let memory = reserve::<Vertex>(budget, digraph.vertex_count())?;
        let mut parents = Vec::with_capacity(digraph.vertex_count());
        parents.extend(0..graph.initial as Vertex);
        for from in digraph.vertices() {
            meter.step(digraph.edges(from).len())?;
            for &to in digraph.successors(from) {
                // States were numbered as they were met, so the edge that found one leads to the next number.
                if to as usize == parents.len() {
                    parents.push(from);
                }
            }
        }
        Ok(Self { parents, _memory: memory })
    }

    /// The vertices from an initial state to `end`.
    pub fn path(&self, end: Vertex) -> Vec<Vertex> {
        let up = |&vertex: &Vertex| Some(self.parents[vertex as usize]).filter(|&parent| parent != vertex);
        let mut path: Vec<_> = std::iter::successors(Some(end), up).collect();
        path.reverse();
        path
    }

    /// The same path, with its states and actions.
    pub fn trace(&self, graph: &StateGraph, model: &dyn Model, end: Vertex) -> Result<Trace<OwnedKey>, Error> {
        let path = self.path(end);
        let digraph = &graph.digraph;
        let edges = path.windows(2).map(|step| digraph.edges(step[0]).find(|&edge| digraph.target(edge) == step[1]));
        graph.trace(model, path[0], edges, None)
    }
}
