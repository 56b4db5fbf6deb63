//! Strongly connected components, in parallel and without the reversed graph.
//!
//! Breadth-first numbering makes most edges point to a higher vertex. Where no edge leads back across a position, no
//! component spans it, so the graph falls into parts that threads solve alone. That settles graphs of many small
//! components. A part too large for one thread is trimmed and has its giant component found by parallel sweeps.
//! A depth-first search (Tarjan's) takes what is left, which keeps the whole linear for any numbering.

mod part;
mod sweeps;
mod tarjan;

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use self::part::{Part, parts};
use crate::bits::Bits;
use crate::digraph::{BLOCK, Digraph, Vertex, reserve, split_mut};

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
        Groups::new(self.count, self.of.iter().copied().zip(0..self.of.len() as Vertex), budget)
    }
}

/// Numbered sets of vertices.
#[derive(Debug)]
pub struct Groups {
    offsets: Vec<u32>,
    vertices: Vec<Vertex>,
    _memory: Reservation,
}

impl Groups {
    /// Sorts pairs of a group and a vertex, given in ascending order of vertex, into `count` groups.
    pub(crate) fn new(
        count: usize,
        pairs: impl Iterator<Item = (u32, Vertex)> + Clone,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        let mut memory = reserve::<u32>(budget, count + 1)?;
        let mut offsets = vec![0; count + 1];
        pairs.clone().for_each(|(group, _)| offsets[group as usize + 1] += 1);
        let total = offsets.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
        budget.check()?;
        memory.grow(u64::from(total) * size_of::<Vertex>() as u64)?;
        let mut vertices = vec![0; total as usize];
        pairs.for_each(|(group, vertex)| {
            let end = &mut offsets[group as usize + 1];
            vertices[*end as usize] = vertex;
            *end += 1;
        });
        Ok(Self { offsets, vertices, _memory: memory })
    }

    /// The number of groups.
    pub fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The vertices of `group`, in ascending order.
    pub fn of(&self, group: u32) -> &[Vertex] {
        &self.vertices[self.offsets[group as usize] as usize..self.offsets[group as usize + 1] as usize]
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
        labels.iter_mut().for_each(|label| *label += first);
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

/// Labels each vertex with its component, counting from zero, and returns their number.
fn solve(part: &Part, members: Membership, labels: &mut [u32], budget: &Budget) -> Result<u32, Stop> {
    let settled = Bits::new(part.len(), budget)?;
    if let Some(is_member) = members {
        let others = (0..part.len()).filter(|&vertex| !is_member(part.vertices.start + vertex as Vertex));
        settled.extend(others.inspect(|&vertex| labels[vertex] = vertex as u32));
    }
    let mut giant = None;
    if part.len() > 8 * BLOCK {
        sweeps::trim(part, &settled, labels, budget)?;
        giant = sweeps::giant(part, &settled, budget)?;
    }
    tarjan::finish(part, &settled, giant, labels, budget)?;
    Ok(renumber(labels))
}
