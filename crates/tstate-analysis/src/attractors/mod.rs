//! Attractors: the sets of vertices that no edge leaves. The minimal ones are the terminal components.

mod ancestors;
mod basins;
mod closed;
mod waves;

use std::fmt::{self, Display, Formatter};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;
use tstate_core::{Budget, Stop};

pub use basins::{Basin, Basins};
pub use closed::{ClosedSets, is_closed};

use crate::components::{Components, Groups};
use crate::digraph::{Digraph, Vertex, blocks, reserve};

/// What a run does once it is in a minimal attractor. It displays as `dead-end`, `fixed-point` or `cyclic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttractorKind {
    /// It stops, in one state that has no successor.
    DeadEnd,
    /// It repeats one state, whose only successor is itself.
    FixedPoint,
    /// It moves among several states for ever.
    Cyclic,
}

impl Display for AttractorKind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(match self {
            Self::DeadEnd => "dead-end",
            Self::FixedPoint => "fixed-point",
            Self::Cyclic => "cyclic",
        })
    }
}

/// The members of each minimal attractor, in the order of their least vertices.
///
/// In a state graph the first member is the nearest, so a shortest trace to it is a shortest trace into the attractor.
pub fn minimal(graph: &Digraph, components: &Components, budget: &Budget) -> Result<Groups, Stop> {
    let _memory = reserve::<AtomicBool>(budget, components.count())?;
    // Flags are only ever set, and are read for good after the loop has joined.
    let has_exit: Vec<_> = (0..components.count()).into_par_iter().map(|_| AtomicBool::new(false)).collect();
    blocks(graph.vertices()).try_for_each(|block| {
        for vertex in block {
            let own = components.of(vertex);
            let flag = &has_exit[own as usize];
            if !flag.load(Relaxed) && graph.successors(vertex).iter().any(|&to| components.of(to) != own) {
                flag.store(true, Relaxed);
            }
        }
        budget.check()
    })?;
    let is_terminal = |component: &u32| !has_exit[*component as usize].load(Relaxed);
    let all = (0..components.count() as u32).into_par_iter();
    let _numbers = reserve::<u32>(budget, all.clone().filter(is_terminal).count())?;
    let terminal: Vec<u32> = all.filter(is_terminal).collect();
    let member = |vertex| {
        let component = Some(components.of(vertex)).filter(is_terminal)?;
        Some(terminal.partition_point(|&earlier| earlier < component) as u32)
    };
    Groups::new(graph.vertex_count(), terminal.len(), member, budget)
}

/// The kind of the minimal attractor that has these `members`.
pub fn kind(graph: &Digraph, members: &[Vertex]) -> AttractorKind {
    match members {
        &[only] if graph.successors(only).is_empty() => AttractorKind::DeadEnd,
        [_] => AttractorKind::FixedPoint,
        _ => AttractorKind::Cyclic,
    }
}
