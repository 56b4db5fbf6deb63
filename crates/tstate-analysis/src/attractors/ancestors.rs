//! How many vertices can reach a given one. The answers for all dead ends can add up to the square of the graph, so
//! those that follow from another are not searched for.

use tstate_core::{Budget, Reservation, Stop};

use crate::components::Components;
use crate::digraph::{Digraph, Meter, NO_VERTEX, Vertex, reserve};

/// What is known of each strongly connected component.
#[derive(Debug)]
pub struct AncestorCounts {
    entries: Vec<Entry>,
    _memory: Reservation,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    size: u32,
    /// The vertices that can reach the component, its own included, or 0 until that is known.
    count: u32,
    /// A vertex outside it with an edge into it.
    feeder: Vertex,
    /// Whether such vertices lie in more than one component.
    is_join: bool,
}

impl AncestorCounts {
    /// Takes one pass over the edges.
    pub fn new(graph: &Digraph, components: &Components, budget: &Budget) -> Result<Self, Stop> {
        let memory = reserve::<(Entry, u32)>(budget, components.count())?;
        let mut entries = vec![Entry { size: 0, count: 0, feeder: NO_VERTEX, is_join: false }; components.count()];
        let mut meter = Meter::new(budget);
        for from in graph.vertices() {
            meter.step(graph.edges(from).len())?;
            let own = components.of(from);
            entries[own as usize].size += 1;
            for other in graph.successors(from).iter().map(|&to| components.of(to)).filter(|&other| other != own) {
                let entry = &mut entries[other as usize];
                entry.is_join |= entry.feeder != NO_VERTEX && components.of(entry.feeder) != own;
                entry.feeder = from;
            }
        }
        Ok(Self { entries, _memory: memory })
    }

    /// The number of vertices that can reach `vertex`. A component that only one other leads into adds its size to that
    /// one's count. For a join, `search` is asked, once.
    pub fn of(
        &mut self,
        mut vertex: Vertex,
        components: &Components,
        search: impl FnOnce(Vertex) -> Result<usize, Stop>,
    ) -> Result<u64, Stop> {
        let mut below = Vec::new();
        let mut count = loop {
            let component = components.of(vertex);
            let entry = &mut self.entries[component as usize];
            if entry.count == 0 && entry.is_join {
                entry.count = search(vertex)? as u32;
                break entry.count;
            } else if entry.count > 0 {
                break entry.count;
            } else if entry.feeder == NO_VERTEX {
                break entry.size;
            }
            below.push(component);
            vertex = entry.feeder;
        };
        for component in below.into_iter().rev() {
            let entry = &mut self.entries[component as usize];
            count += entry.size;
            entry.count = count;
        }
        Ok(count.into())
    }
}
