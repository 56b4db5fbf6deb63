//! The group itself, and what can be asked of it.

use tstate_core::{Budget, Reservation, Stop};

use super::coloured::{Coloured, Keep};
use super::generators::Generators;
use super::order::{self, GroupOrder};
use super::search::{self, Stabiliser};
use crate::components::{Groups, renumber};
use crate::digraph::{Digraph, Vertex, reserve};

/// The whole automorphism group of a graph.
#[derive(Debug)]
pub struct Group {
    pub(super) graph: Coloured,
    pub(super) generators: Generators,
    /// The chain of stabilisers, smallest first.
    pub(super) chain: Vec<Stabiliser>,
    order: GroupOrder,
    orbit_of: Vec<u32>,
    orbits: Groups,
    _memory: Reservation,
}

/// The automorphisms of `graph`. A budget that runs out gives an error, never a subgroup.
///
/// The worst case is exponential. Call it inside a pool, though most of the work is sequential.
pub fn automorphisms(graph: &Digraph, keep: Keep, budget: &Budget) -> Result<Group, Stop> {
    let graph = Coloured::new(graph, keep, budget)?;
    let memory = reserve::<u32>(budget, graph.vertex_count())?;
    let (generators, chain, mut orbit_of) = search::run(&graph, budget)?;
    let count = renumber(&mut orbit_of) as usize;
    let orbits = Groups::new(orbit_of.len(), count, |vertex| Some(orbit_of[vertex as usize]), budget)?;
    let order = order::product(chain.iter().map(|level| level.orbit_len), budget)?;
    Ok(Group { graph, generators, chain, order, orbit_of, orbits, _memory: memory })
}

impl Group {
    /// The number of automorphisms.
    pub fn order(&self) -> &GroupOrder {
        &self.order
    }

    /// Automorphisms that generate the group, each as the vertices that it moves, ascending, with their images.
    pub fn generators(&self) -> impl ExactSizeIterator<Item = &[(Vertex, Vertex)]> {
        (0..self.generators.count()).map(|generator| self.generators.moves(generator))
    }

    /// The orbits, in the order of their least vertices.
    pub fn orbits(&self) -> &Groups {
        &self.orbits
    }

    /// The number of the orbit that holds `vertex`.
    pub fn orbit_of(&self, vertex: Vertex) -> u32 {
        self.orbit_of[vertex as usize]
    }

    /// Whether mapping each vertex `v` to `images[v]` is an automorphism.
    pub fn contains(&self, images: &[Vertex]) -> bool {
        let mut taken = vec![false; self.graph.vertex_count()];
        let is_fresh = |&image: &Vertex| taken.get_mut(image as usize).is_some_and(|t| !std::mem::replace(t, true));
        images.len() == self.graph.vertex_count()
            && images.iter().all(is_fresh)
            && (0..images.len() as Vertex).all(|vertex| self.graph.is_preserved_at(vertex, images))
    }

    /// The quotient of the `graph` that this group belongs to: a vertex for each orbit, and one edge wherever an edge
    /// joins two orbits or stays in one. Each orbit is bisimilar to its members.
    pub fn quotient(&self, graph: &Digraph, budget: &Budget) -> Result<Digraph, Stop> {
        // Every member of an orbit leads into the same orbits, so the first speaks for all.
        let successors = |members: &[Vertex]| graph.successors(members[0]);
        let most: usize = self.orbits.iter().map(|members| successors(members).len()).sum();
        let memory = budget.reserve((8 * self.orbits.count() + 4 * most) as u64)?;
        budget.check()?;
        let lists = self.orbits.iter().map(|members| {
            let mut list: Vec<_> = successors(members).iter().map(|&to| self.orbit_of(to)).collect();
            list.sort_unstable();
            list.dedup();
            list
        });
        Ok(Digraph::from_lists(lists).holding(memory))
    }
}
