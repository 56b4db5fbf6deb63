//! How many vertices can reach a given one. The answers for all dead ends can add up to the square of the graph, so
//! those that follow from another are not searched for.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use crate::components::Components;
use crate::digraph::{Digraph, NO_VERTEX, Vertex, blocks, reserve};

/// What is known of each strongly connected component.
#[derive(Debug)]
pub struct AncestorCounts {
    entries: Vec<Entry>,
    _memory: Reservation,
}

/// It is filled in one parallel loop and read after that has joined. Only `count` is written later, and threads that race
/// write the same number. So every access is relaxed.
#[derive(Debug)]
struct Entry {
    size: AtomicU32,
    /// The vertices that can reach the component, its own included, or 0 until that is known.
    count: AtomicU32,
    /// A vertex outside it with an edge into it.
    feeder: AtomicU32,
    /// Whether such vertices lie in more than one component.
    is_join: AtomicBool,
}

impl Entry {
    /// Notes the edges from `sources` into one vertex of this component, whose number is `own`.
    fn feed(&self, own: u32, sources: &[Vertex], components: &Components) {
        for &from in sources.iter().take_while(|_| !self.is_join.load(Relaxed)) {
            let other = components.of(from);
            let first = |known| (known == NO_VERTEX).then_some(from);
            if other != own
                && self.feeder.fetch_update(Relaxed, Relaxed, first).is_err_and(|known| components.of(known) != other)
            {
                self.is_join.store(true, Relaxed);
            }
        }
    }
}

impl AncestorCounts {
    /// Takes one pass over the edges of the `reversed` graph. Call it in a pool.
    pub fn new(reversed: &Digraph, components: &Components, budget: &Budget) -> Result<Self, Stop> {
        let memory = reserve::<(Entry, u32)>(budget, components.count())?;
        let blank = |_| Entry { size: 0.into(), count: 0.into(), feeder: NO_VERTEX.into(), is_join: false.into() };
        let entries: Vec<_> = (0..components.count()).into_par_iter().map(blank).collect();
        blocks(reversed.vertices()).try_for_each(|block| {
            let mut run = 0;
            for vertex in block.clone() {
                let own = components.of(vertex);
                let entry = &entries[own as usize];
                entry.feed(own, reversed.successors(vertex), components);
                // Counted in runs, since all threads may be in one component.
                run += 1;
                if vertex + 1 == block.end || components.of(vertex + 1) != own {
                    entry.size.fetch_add(std::mem::take(&mut run), Relaxed);
                }
            }
            budget.check()
        })?;
        Ok(Self { entries, _memory: memory })
    }

    /// The number of vertices that can reach `vertex`. A component that only one other leads into adds its size to that
    /// one's count. For a join, `search` is asked, once.
    pub fn of(
        &self,
        mut vertex: Vertex,
        components: &Components,
        search: impl FnOnce(Vertex) -> Result<usize, Stop>,
    ) -> Result<u64, Stop> {
        let mut below = Vec::new();
        let mut count = loop {
            let component = components.of(vertex);
            let entry = &self.entries[component as usize];
            let known = entry.count.load(Relaxed);
            let feeder = entry.feeder.load(Relaxed);
            if known > 0 {
                break known;
            } else if entry.is_join.load(Relaxed) {
                let found = search(vertex)? as u32;
                entry.count.store(found, Relaxed);
                break found;
            } else if feeder == NO_VERTEX {
                break entry.size.load(Relaxed);
            }
            below.push(component);
            vertex = feeder;
        };
        for component in below.into_iter().rev() {
            let entry = &self.entries[component as usize];
            count += entry.size.load(Relaxed);
            entry.count.store(count, Relaxed);
        }
        Ok(count.into())
    }
}
