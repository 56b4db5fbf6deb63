//! The vertices that lead into each minimal attractor.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::ThreadPool;
use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use super::ancestors::AncestorCounts;
use super::waves::spread;
use crate::bits::Bits;
use crate::components::{Components, Groups};
use crate::digraph::{BLOCK, Digraph, Vertex, reserve};

/// A sense in which a state leads into a minimal attractor. Each basin includes the next, and the attractor itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Basin {
    /// It can reach the attractor: the weak basin.
    Possible,
    /// It can reach no other: the strong basin. A run may still loop outside for ever.
    Exclusive,
    /// It must reach the attractor: every run does, with no cycle or self-loop on the way.
    Inevitable,
}

const NO_ATTRACTOR: u32 = u32::MAX;
const SEVERAL: u32 = u32::MAX - 1;

/// The basins of all minimal attractors.
///
/// No lock is held across work in the pool: a caller in another pool takes up its next task while it waits, and that
/// task may ask for a basin too.
#[derive(Debug)]
pub struct Basins {
    exclusive: Groups,
    inevitable: Groups,
    /// A vertex of each attractor.
    members: Vec<Vertex>,
    /// Empty sets that earlier searches left, so that a small basin does not pay for the size of the graph.
    spare_sets: Mutex<Vec<Bits>>,
    counts: OnceLock<AncestorCounts>,
    _memory: Reservation,
}

/// For each vertex, the one attractor that it can reach, or [`SEVERAL`].
///
/// A fate changes at most twice, and each change is passed on by a later step, so the order does not matter.
fn fates(reversed: &Digraph, minimal: &Groups, pool: &ThreadPool, budget: &Budget) -> Result<Vec<AtomicU32>, Stop> {
    let fates: Vec<_> = reversed.vertices().into_par_iter().map(|_| AtomicU32::new(NO_ATTRACTOR)).collect();
    (0..minimal.count() as u32).into_par_iter().for_each(|number| {
        let members = minimal.of(number).par_iter().with_min_len(BLOCK);
        members.for_each(|&vertex| fates[vertex as usize].store(number, Relaxed));
    });
    let step = |vertex: Vertex, changed: &mut Vec<Vertex>| {
        let ahead = fates[vertex as usize].load(Relaxed);
        let joined = |known| match known {
            NO_ATTRACTOR => Some(ahead),
            _ => (known != ahead && known != SEVERAL).then_some(SEVERAL),
        };
        let sources = reversed.successors(vertex);
        changed.extend(
            sources.iter().filter(|&&from| fates[from as usize].fetch_update(Relaxed, Relaxed, joined).is_ok()),
        );
        sources.len()
    };
    spread(minimal.all().to_vec(), step, drop, pool, budget).map(|()| fates)
}

/// For each vertex, the edges from which a run may stay out of every attractor.
fn open_edges(
    [graph, reversed]: [&Digraph; 2],
    minimal: &Groups,
    pool: &ThreadPool,
    budget: &Budget,
) -> Result<Vec<AtomicUsize>, Stop> {
    let open: Vec<_> = graph.vertices().into_par_iter().map(|from| AtomicUsize::new(graph.edges(from).len())).collect();
    minimal.all().par_iter().with_min_len(BLOCK).for_each(|&vertex| open[vertex as usize].store(0, Relaxed));
    let step = |vertex: Vertex, closed: &mut Vec<Vertex>| {
        let was_last = |count: &AtomicUsize| count.load(Relaxed) > 0 && count.fetch_sub(1, Relaxed) == 1;
        let sources = reversed.successors(vertex);
        closed.extend(sources.iter().filter(|&&from| was_last(&open[from as usize])));
        sources.len()
    };
    spread(minimal.all().to_vec(), step, drop, pool, budget).map(|()| open)
}

impl Basins {
    /// Takes linear time, however many attractors [`minimal`](super::minimal) found. `graphs` are a graph and its reverse.
    pub fn new(graphs: [&Digraph; 2], minimal: &Groups, pool: &ThreadPool, budget: &Budget) -> Result<Self, Stop> {
        let count = graphs[0].vertex_count();
        let memory = reserve::<Vertex>(budget, minimal.count())?;
        let _scratch = reserve::<[u32; 3]>(budget, count)?;
        pool.install(|| {
            let fates = fates(graphs[1], minimal, pool, budget)?;
            let open = open_edges(graphs, minimal, pool, budget)?;
            let only = |vertex: Vertex| Some(fates[vertex as usize].load(Relaxed)).filter(|&fate| fate != SEVERAL);
            let certain = |vertex: Vertex| only(vertex).filter(|_| open[vertex as usize].load(Relaxed) == 0);
            Ok(Self {
                exclusive: Groups::new(count, minimal.count(), only, budget)?,
                inevitable: Groups::new(count, minimal.count(), certain, budget)?,
                members: minimal.iter().map(|members| members[0]).collect(),
                spare_sets: Mutex::default(),
                counts: OnceLock::new(),
                _memory: memory,
            })
        })
    }

    /// The vertices in one basin of minimal attractor number `attractor`, in ascending order. The cost is in proportion
    /// to the basin and its edges.
    pub fn of(
        &self,
        attractor: u32,
        basin: Basin,
        reversed: &Digraph,
        pool: &ThreadPool,
        budget: &Budget,
    ) -> Result<Vec<Vertex>, Stop> {
        Ok(match basin {
            Basin::Inevitable => self.inevitable.of(attractor).to_vec(),
            Basin::Exclusive => self.exclusive.of(attractor).to_vec(),
            Basin::Possible => {
                let mut found = self.ancestors(self.members[attractor as usize], reversed, pool, budget)?.concat();
                if found.len() > BLOCK {
                    pool.install(|| found.par_sort_unstable())
                } else {
                    found.sort_unstable()
                }
                found
            }
        })
    }

    /// The size of what [`of`](Self::of) gives. All sizes together take linear time where the components form trees.
    pub fn size(
        &self,
        attractor: u32,
        basin: Basin,
        reversed: &Digraph,
        components: &Components,
        pool: &ThreadPool,
        budget: &Budget,
    ) -> Result<u64, Stop> {
        match basin {
            Basin::Inevitable => Ok(self.inevitable.of(attractor).len() as u64),
            Basin::Exclusive => Ok(self.exclusive.of(attractor).len() as u64),
            Basin::Possible => {
                let counts = match self.counts.get() {
                    Some(counts) => counts,
                    None => {
                        let made = pool.install(|| AncestorCounts::new(reversed, components, budget))?;
                        self.counts.get_or_init(|| made)
                    }
                };
                let search = |join| Ok(self.ancestors(join, reversed, pool, budget)?.iter().map(Vec::len).sum());
                budget.check().and_then(|()| counts.of(self.members[attractor as usize], components, search))
            }
        }
    }

    /// `end` and the vertices that can reach it, in any order.
    fn ancestors(
        &self,
        end: Vertex,
        reversed: &Digraph,
        pool: &ThreadPool,
        budget: &Budget,
    ) -> Result<Vec<Vec<Vertex>>, Stop> {
        let count = reversed.vertex_count();
        let _memory = reserve::<Vertex>(budget, count)?;
        let spare = self.spare_sets.lock().pop();
        let mut seen = spare.map_or_else(|| Bits::new(count, budget), Ok)?;
        seen.insert(end as usize);
        let step = |vertex: Vertex, found: &mut Vec<Vertex>| {
            let sources = reversed.successors(vertex);
            found.extend(sources.iter().filter(|&&from| seen.claim(from as usize)));
            sources.len()
        };
        let mut waves = Vec::new();
        let searched = spread(vec![end], step, |wave| waves.push(wave), pool, budget);
        if searched.is_ok() && waves.iter().map(Vec::len).sum::<usize>() < count / 64 {
            waves.iter().flatten().for_each(|&vertex| seen.clear_around(vertex as usize));
        } else {
            (0..count).step_by(64).for_each(|vertex| seen.clear_around(vertex));
        }
        self.spare_sets.lock().push(seen);
        searched.map(|()| waves)
    }
}
