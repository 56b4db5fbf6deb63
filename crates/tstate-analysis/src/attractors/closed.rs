//! Every attractor, minimal or not. There can be exponentially many, so they are counted out like binary numbers.

use fixedbitset::FixedBitSet;
use tstate_core::{Budget, Reservation, Stop};

use crate::components::{Components, Groups};
use crate::digraph::{Digraph, Meter, Vertex, reserve};

/// Whether `vertices`, in any order, form an attractor: there is at least one, and no edge leaves them.
pub fn is_closed(graph: &Digraph, mut vertices: Vec<Vertex>) -> bool {
    vertices.sort_unstable();
    vertices.dedup();
    let stays = |&from: &Vertex| graph.successors(from).iter().all(|to| vertices.binary_search(to).is_ok());
    !vertices.is_empty() && vertices.iter().all(stays)
}

/// A place in the list of every attractor.
#[derive(Debug)]
pub struct ClosedSets {
    members: Groups,
    /// The components, each before its successors. They are the digits of the counter, the least significant first.
    order: Vec<u32>,
    current: FixedBitSet,
    _memory: Reservation,
}

impl ClosedSets {
    /// The start of the list.
    pub fn new(graph: &Digraph, components: &Components, budget: &Budget) -> Result<Self, Stop> {
        let members = components.members(budget)?;
        let memory = budget.reserve((4 * components.count() + graph.vertex_count() / 8) as u64)?;
        let _scratch = reserve::<usize>(budget, components.count())?;
        let exits = |component: u32| {
            let targets = members.of(component).iter().flat_map(|&from| graph.successors(from));
            targets.map(|&to| components.of(to)).filter(move |&other| other != component)
        };
        let all = 0..components.count() as u32;
        let mut meter = Meter::new(budget);
        let mut entries = vec![0_usize; components.count()];
        all.clone().flat_map(exits).for_each(|other| entries[other as usize] += 1);
        let mut order: Vec<u32> = all.filter(|&component| entries[component as usize] == 0).collect();
        for next in 0..components.count() {
            meter.step(members.of(order[next]).len())?;
            for other in exits(order[next]) {
                entries[other as usize] -= 1;
                if entries[other as usize] == 0 {
                    order.push(other);
                }
            }
        }
        Ok(Self { members, order, current: FixedBitSet::with_capacity(graph.vertex_count()), _memory: memory })
    }

    /// The next attractor of the same `graph`, in ascending order. It takes at most one pass over the graph.
    pub fn next(&mut self, graph: &Digraph) -> Option<Vec<Vertex>> {
        let can_join = |&component: &u32| {
            let members = self.members.of(component);
            let is_inside = |to: &Vertex| self.current[*to as usize] || members.binary_search(to).is_ok();
            !self.current[members[0] as usize] && members.iter().flat_map(|&from| graph.successors(from)).all(is_inside)
        };
        let digit = self.order.iter().position(can_join)?;
        for (place, &component) in self.order[..=digit].iter().enumerate() {
            self.members.of(component).iter().for_each(|&vertex| self.current.set(vertex as usize, place == digit));
        }
        Some(self.current.ones().map(|vertex| vertex as Vertex).collect())
    }
}
