//! The vertices that lead into each minimal attractor.

use fixedbitset::FixedBitSet;
use parking_lot::Mutex;
use tstate_core::{Budget, Reservation, Stop};

use super::ancestors::AncestorCounts;
use crate::components::{Components, Groups};
use crate::digraph::{Digraph, Meter, Vertex, reserve};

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
#[derive(Debug)]
pub struct Basins {
    exclusive: Groups,
    inevitable: Groups,
    /// A vertex of each attractor.
    members: Vec<Vertex>,
    /// Kept clear between searches, so that a small basin does not pay for the size of the graph.
    seen: Mutex<FixedBitSet>,
    counts: Mutex<Option<AncestorCounts>>,
    _memory: Reservation,
}

impl Basins {
    /// Takes linear time, however many attractors [`minimal`](super::minimal) found.
    pub fn new(graph: &Digraph, reversed: &Digraph, minimal: &Groups, budget: &Budget) -> Result<Self, Stop> {
        let count = graph.vertex_count();
        let memory = reserve::<u8>(budget, count / 8 + size_of::<Vertex>() * minimal.count())?;
        let _scratch = reserve::<(u32, usize, Vertex)>(budget, count)?;
        let mut meter = Meter::new(budget);
        let members = || minimal.iter().flatten().copied();

        // A vertex's fate changes at most twice: to one attractor, then to several.
        let mut fate = vec![NO_ATTRACTOR; count];
        minimal.iter().zip(0..).for_each(|(members, number)| members.iter().for_each(|&v| fate[v as usize] = number));
        let mut stack: Vec<Vertex> = members().collect();
        while let Some(vertex) = stack.pop() {
            meter.step(reversed.edges(vertex).len())?;
            let ahead = fate[vertex as usize];
            for &from in reversed.successors(vertex) {
                let known = &mut fate[from as usize];
                if *known != ahead && *known != SEVERAL {
                    *known = if *known == NO_ATTRACTOR { ahead } else { SEVERAL };
                    stack.push(from);
                }
            }
        }

        // The edges of each vertex that are not yet known to end in an attractor.
        let mut open: Vec<usize> = graph.vertices().map(|vertex| graph.edges(vertex).len()).collect();
        members().for_each(|vertex| open[vertex as usize] = 0);
        stack.extend(members());
        while let Some(vertex) = stack.pop() {
            meter.step(reversed.edges(vertex).len())?;
            for &from in reversed.successors(vertex) {
                if open[from as usize] == 1 {
                    stack.push(from);
                }
                open[from as usize] = open[from as usize].saturating_sub(1);
            }
        }

        let decided = fate.iter().copied().zip(graph.vertices()).filter(|&(fate, _)| fate != SEVERAL);
        let exclusive = Groups::new(minimal.count(), decided.clone(), budget)?;
        let inevitable = Groups::new(minimal.count(), decided.filter(|&(_, v)| open[v as usize] == 0), budget)?;
        let members = minimal.iter().map(|members| members[0]).collect();
        Ok(Self {
            exclusive,
            inevitable,
            members,
            seen: Mutex::new(FixedBitSet::with_capacity(count)),
            counts: Mutex::default(),
            _memory: memory,
        })
    }

    /// The vertices in one basin of minimal attractor number `attractor`, in ascending order. The cost is in proportion
    /// to the basin and its edges.
    pub fn of(&self, attractor: u32, basin: Basin, reversed: &Digraph, budget: &Budget) -> Result<Vec<Vertex>, Stop> {
        let mut found =
            if basin == Basin::Exclusive { &self.exclusive } else { &self.inevitable }.of(attractor).to_vec();
        if basin == Basin::Possible {
            found = self.with_ancestors(found, reversed, budget)?;
            found.sort_unstable();
        }
        Ok(found)
    }

    /// The size of what [`of`](Self::of) gives. All sizes together take linear time where the components form trees.
    pub fn size(
        &self,
        attractor: u32,
        basin: Basin,
        [graph, reversed]: [&Digraph; 2],
        components: &Components,
        budget: &Budget,
    ) -> Result<u64, Stop> {
        match basin {
            Basin::Inevitable => Ok(self.inevitable.of(attractor).len() as u64),
            Basin::Exclusive => Ok(self.exclusive.of(attractor).len() as u64),
            Basin::Possible => {
                let mut counts = self.counts.lock();
                let counts = match &mut *counts {
                    Some(counts) => counts,
                    none => none.insert(AncestorCounts::new(graph, components, budget)?),
                };
                let search = |join| self.with_ancestors(vec![join], reversed, budget).map(|found| found.len());
                budget.check().and_then(|()| counts.of(self.members[attractor as usize], components, search))
            }
        }
    }

    fn with_ancestors(&self, mut found: Vec<Vertex>, reversed: &Digraph, budget: &Budget) -> Result<Vec<Vertex>, Stop> {
        let mut seen = self.seen.lock();
        let searched = add_ancestors(&mut found, &mut seen, reversed, budget);
        found.iter().for_each(|&vertex| seen.remove(vertex as usize));
        searched.map(|()| found)
    }
}

fn add_ancestors(
    found: &mut Vec<Vertex>,
    seen: &mut FixedBitSet,
    reversed: &Digraph,
    budget: &Budget,
) -> Result<(), Stop> {
    let _memory = reserve::<Vertex>(budget, reversed.vertex_count())?;
    let mut meter = Meter::new(budget);
    let mut next = 0;
    seen.extend(found.iter().map(|&vertex| vertex as usize));
    while let Some(&vertex) = found.get(next) {
        meter.step(reversed.edges(vertex).len())?;
        found.extend(reversed.successors(vertex).iter().filter(|&&from| !seen.put(from as usize)));
        next += 1;
    }
    Ok(())
}
