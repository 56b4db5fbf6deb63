//! Strongly connected components, in parallel and without the reversed graph.
//!
//! Breadth-first numbering makes most edges point to a higher vertex. Where no edge leads back across a position, no
//! component spans it, so the graph falls into parts that threads solve alone. That settles graphs of many small
//! components. In a part too large for one thread, all threads search at once for small components, and if there is a
//! giant one it is found by parallel sweeps. A depth-first search (Tarjan's) takes what is left, which keeps the whole
//! linear for any numbering.

mod part;
mod swarm;
mod sweeps;
mod tarjan;

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use self::part::{Part, parts};
use crate::bits::Bits;
use crate::digraph::{BLOCK, Digraph, Vertex, blocks, reserve};
use crate::grouping::{Grouped, grouped, split_mut};

/// The strongly connected components of a graph, numbered in the order of their least vertices.
#[derive(Debug)]
pub struct Components {
    of: Vec<u32>,
    count: usize,
    _memory: Reservation,
}

impl Components {
    /// The number of components.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The component that holds `vertex`.
    #[inline]
    pub fn of(&self, vertex: Vertex) -> u32 {
        self.of[vertex as usize]
    }

    /// The vertices of every component.
    pub fn members(&self, budget: &Budget) -> Result<Groups, Stop> {
        Groups::new(self.of.len(), self.count, |vertex| Some(self.of(vertex)), budget)
    }
}

/// Numbered sets of vertices.
#[derive(Debug)]
pub struct Groups(Grouped<u32>);

impl Groups {
    /// Sorts the first `vertices` into `count` groups, leaving out those for which `group_of` gives none.
    pub(crate) fn new(
        vertices: usize,
        count: usize,
        group_of: impl Fn(Vertex) -> Option<u32> + Sync,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        grouped(vertices, count, group_of, budget).map(Self)
    }

    /// The vertices of all groups, one after another.
    pub(crate) fn all(&self) -> &[Vertex] {
        &self.0.members
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.0.offsets.len() - 1
    }

    /// The vertices of `group`, in ascending order.
    pub fn of(&self, group: u32) -> &[Vertex] {
        &self.0.members[self.0.offsets[group as usize] as usize..self.0.offsets[group as usize + 1] as usize]
    }

    /// Every group, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Vertex]> + Clone {
        (0..self.count() as u32).map(|group| self.of(group))
    }
}

/// The strongly connected components of `graph`, in linear time. The result takes four bytes a vertex.
pub fn components(graph: &Digraph, budget: &Budget) -> Result<Components, Stop> {
    components_within(graph, None, budget)
}

/// Tells whether a vertex belongs to a subgraph.
type Membership<'a> = Option<&'a (dyn Fn(Vertex) -> bool + Sync)>;

/// The components of the subgraph that the `members` induce. Every other vertex is a component by itself.
pub(crate) fn components_within(graph: &Digraph, members: Membership, budget: &Budget) -> Result<Components, Stop> {
    let memory = reserve::<u32>(budget, graph.vertex_count())?;
    let parts = parts(graph, budget)?;
    let mut of = vec![0; graph.vertex_count()];
    let mut pieces = split_mut(&mut of, parts.iter().map(|part| part.vertices.len()));
    let solve = |(part, labels): (&Part, &mut &mut [u32])| solve(part, members, labels, budget);
    let mut firsts: Vec<u32> = parts.par_iter().zip(&mut pieces).map(solve).collect::<Result<_, _>>()?;
    let count = firsts.iter_mut().fold(0, |first, slot| first + std::mem::replace(slot, first));
    pieces.into_par_iter().zip(firsts).filter(|&(_, first)| first > 0).for_each(|(labels, first)| {
        labels.par_iter_mut().with_min_len(BLOCK).for_each(|label| *label += first);
    });
    Ok(Components { of, count: count as usize, _memory: memory })
}

/// The same as [`components`] on the calling thread alone, for lazy iterators, which run outside any pool.
pub(crate) fn components_in_sequence(graph: &Digraph, budget: &Budget) -> Result<Components, Stop> {
    let memory = reserve::<u32>(budget, graph.vertex_count())?;
    let whole = Part { graph, vertices: graph.vertices() };
    let mut of = vec![0; graph.vertex_count()];
    tarjan::finish(&whole, &Bits::new(whole.len(), budget)?, None, &mut of, budget)?;
    Ok(Components { count: renumber(&mut of) as usize, of, _memory: memory })
}

/// Replaces labels that are the least vertex of each class by numbers from zero, and returns how many there are.
pub(crate) fn renumber(labels: &mut [u32]) -> u32 {
    let mut count = 0;
    for vertex in 0..labels.len() {
        let least = labels[vertex] as usize;
        labels[vertex] = if least == vertex { count } else { labels[least] };
        count += u32::from(least == vertex);
    }
    count
}

/// The same as [`renumber`], in a pool.
fn renumber_in_parallel(labels: &mut [u32], budget: &Budget) -> Result<u32, Stop> {
    let _memory = reserve::<(u64, u32)>(budget, labels.len().div_ceil(64))?;
    let least_among = |(index, labels): (usize, &[u32])| {
        let bits = (0..).zip(labels).map(|(bit, &label)| u64::from(label as usize == 64 * index + bit) << bit);
        (bits.sum(), 0)
    };
    // For each 64 vertices, those that are the least of their class, and how many such come before.
    let mut words: Vec<(u64, u32)> = labels.par_chunks(64).enumerate().map(least_among).collect();
    let mut count = 0;
    for (bits, before) in &mut words {
        *before = count;
        count += bits.count_ones();
    }
    labels.par_iter_mut().with_min_len(BLOCK).for_each(|label| {
        let (bits, before) = words[*label as usize / 64];
        *label = before + (bits & ((1 << (*label % 64)) - 1)).count_ones();
    });
    Ok(count)
}

/// Labels each vertex with its component, counting from zero, and returns their number.
fn solve(part: &Part, members: Membership, labels: &mut [u32], budget: &Budget) -> Result<u32, Stop> {
    let settled = Bits::new(part.len(), budget)?;
    if let Some(is_member) = members {
        blocks(0..part.len() as Vertex).zip(labels.par_chunks_mut(BLOCK)).for_each(|(block, labels)| {
            let others = block.zip(labels).filter(|&(vertex, _)| !is_member(part.vertices.start + vertex));
            settled.extend(others.map(|(vertex, label)| {
                *label = vertex;
                vertex as usize
            }));
        });
    }
    if part.len() <= 8 * BLOCK {
        tarjan::finish(part, &settled, None, labels, budget)?;
        return Ok(renumber(labels));
    }
    if !swarm::settle(part, &settled, labels, budget)? {
        tarjan::finish(part, &settled, sweeps::giant(part, &settled, budget)?, labels, budget)?;
    }
    renumber_in_parallel(labels, budget)
}
