//! Cuts a graph into parts that threads can solve alone.

use std::ops::Range;

use rayon::prelude::*;
use tstate_core::{Budget, Stop};

use crate::digraph::{Digraph, NO_VERTEX, Vertex, blocks};

/// A run of vertices that is a union of components. Its methods number the vertices from zero.
pub struct Part<'a> {
    pub graph: &'a Digraph,
    pub vertices: Range<Vertex>,
}

/// Cuts the graph, at most once a block, at positions that no edge leads back across.
pub fn parts<'a>(graph: &'a Digraph, budget: &Budget) -> Result<Vec<Part<'a>>, Stop> {
    let least = |targets: &[Vertex]| targets.iter().copied().fold(NO_VERTEX, Vertex::min);
    let least_in = |block| budget.check().map(|()| least(graph.successors_of_all(block)));
    let mut least_after: Vec<Vertex> = blocks(graph.vertices()).map(least_in).collect::<Result<_, _>>()?;
    least_after.iter_mut().rfold(NO_VERTEX, |later, slot| later.min(std::mem::replace(slot, later)));
    let last_cut = |(block, mut lowest): (Range<Vertex>, Vertex)| {
        for vertex in block.clone().rev() {
            if lowest > vertex {
                return Some(vertex + 1);
            } else if lowest <= block.start {
                break;
            }
            lowest = lowest.min(least(graph.successors(vertex)));
        }
        None
    };
    let ends: Vec<Vertex> = blocks(graph.vertices()).zip(least_after).filter_map(last_cut).collect();
    let starts = [0].into_iter().chain(ends.iter().copied());
    Ok(starts.zip(&ends).map(|(start, &end)| Part { graph, vertices: start..end }).collect())
}

impl Part<'_> {
    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    /// The successors of `vertex` that lie in the part.
    #[inline]
    pub fn successors(&self, vertex: usize) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.vertices;
        let all = self.graph.successors(start + vertex as Vertex).iter();
        all.filter(move |&&to| to < end).map(move |&to| (to - start) as usize)
    }
}
