//! The shortest way to each state, as a sequential breadth-first search finds it.

use rayon::prelude::*;
use tstate_core::key::OwnedKey;
use tstate_core::model::Model;
use tstate_core::trace::Trace;
use tstate_core::{Budget, Error, Reservation, Stop};

use crate::digraph::{Vertex, blocks, reserve};
use crate::grouping::split_mut;
use crate::state_graph::StateGraph;

/// The tree of the search that numbered a [`StateGraph`].
#[derive(Debug)]
pub struct ShortestPaths {
    /// An initial state is its own parent.
    parents: Vec<Vertex>,
    _memory: Reservation,
}

impl ShortestPaths {
    /// Takes two passes over the edges, and four bytes a state. Call it in a pool.
    pub fn new(graph: &StateGraph, budget: &Budget) -> Result<Self, Stop> {
        let digraph = &graph.digraph;
        let memory = reserve::<Vertex>(budget, digraph.vertex_count())?;
        // States were numbered as they were met, so the edge that found one leads to the next number.
        let end_of = |block| digraph.successors_of_all(block).iter().fold(0, |end, &to| end.max(to as usize + 1));
        let ends: Vec<usize> = blocks(digraph.vertices()).map(end_of).collect();
        let mut firsts = vec![graph.initial];
        ends.into_iter().for_each(|end| firsts.push(end.max(firsts[firsts.len() - 1])));
        let mut parents = vec![0; digraph.vertex_count()];
        let (initial, rest) = parents.split_at_mut(graph.initial);
        initial.par_iter_mut().enumerate().for_each(|(vertex, parent)| *parent = vertex as Vertex);
        let pieces = split_mut(rest, firsts.windows(2).map(|pair| pair[1] - pair[0]));
        (blocks(digraph.vertices()), pieces, firsts).into_par_iter().try_for_each(|(block, piece, first)| {
            let mut found = 0;
            for from in block {
                for &to in digraph.successors(from) {
                    if to as usize == first + found {
                        piece[found] = from;
                        found += 1;
                    }
                }
            }
            budget.check()
        })?;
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
