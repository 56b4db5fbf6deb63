//! Simple cycles, and the longest path where there are none. A cycle is written with its start repeated at the end.

mod johnson;

use tstate_core::{Budget, Stop};

pub use johnson::{CycleOptions, Cycles};

use crate::digraph::{Digraph, Meter, NO_VERTEX, Vertex, reserve};

/// A shortest cycle that starts and ends at `start`, if there is any other than a self-loop.
pub fn shortest_through(graph: &Digraph, start: Vertex, budget: &Budget) -> Result<Option<Vec<Vertex>>, Stop> {
    let _memory = reserve::<[Vertex; 2]>(budget, graph.vertex_count())?;
    let mut meter = Meter::new(budget);
    let mut parent = vec![NO_VERTEX; graph.vertex_count()];
    let mut queue = std::collections::VecDeque::from([start]);
    while let Some(from) = queue.pop_front() {
        meter.step(graph.edges(from).len())?;
        for &to in graph.successors(from) {
            if to == start && from != start {
                let mut cycle: Vec<_> = [start].into_iter().chain(follow(&parent, from)).collect();
                cycle.reverse();
                return Ok(Some(cycle));
            } else if to != start && parent[to as usize] == NO_VERTEX {
                parent[to as usize] = from;
                queue.push_back(to);
            }
        }
    }
    Ok(None)
}

/// A longest path among the vertices that are `within` a part, or `None` if the part has a cycle. Self-loops are
/// ignored.
pub fn longest_path(
    graph: &Digraph,
    within: &dyn Fn(Vertex) -> bool,
    budget: &Budget,
) -> Result<Option<Vec<Vertex>>, Stop> {
    let count = graph.vertex_count();
    let _memory = reserve::<(usize, Vertex, Vertex, bool)>(budget, count)?;
    let mut meter = Meter::new(budget);
    let inside: Vec<bool> = graph.vertices().map(|v| meter.step(0).map(|()| within(v))).collect::<Result<_, _>>()?;
    let part = graph.vertices().filter(|&vertex| inside[vertex as usize]);
    let inside = &inside;
    let steps = |from: Vertex| graph.successors(from).iter().filter(move |&&to| to != from && inside[to as usize]);
    let mut entries = vec![0_usize; count];
    part.clone().flat_map(steps).for_each(|&to| entries[to as usize] += 1);

    // A queue frees vertices in the order of their longest paths, so the edge that frees one ends such a path.
    let mut order: Vec<Vertex> = part.clone().filter(|&vertex| entries[vertex as usize] == 0).collect();
    let mut parent = vec![NO_VERTEX; count];
    let mut next = 0;
    while let Some(&from) = order.get(next) {
        meter.step(graph.edges(from).len())?;
        for &to in steps(from) {
            entries[to as usize] -= 1;
            if entries[to as usize] == 0 {
                parent[to as usize] = from;
                order.push(to);
            }
        }
        next += 1;
    }
    let mut path: Vec<_> = order.last().into_iter().flat_map(|&end| follow(&parent, end)).collect();
    path.reverse();
    Ok((order.len() == part.count()).then_some(path))
}

fn follow(parent: &[Vertex], from: Vertex) -> impl Iterator<Item = Vertex> {
    std::iter::successors(Some(from), |&vertex| Some(parent[vertex as usize]).filter(|&up| up != NO_VERTEX))
}
