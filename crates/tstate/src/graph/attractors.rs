//! Where the runs of a system end up.

use std::fmt::{self, Debug, Formatter};
use std::sync::OnceLock;

use tstate_analysis::attractors::{Basins, ClosedSets, is_closed, kind, minimal};
use tstate_analysis::components::Groups;
use tstate_analysis::digraph::Vertex;
use tstate_core::progress::Phase;

use super::stored::Shared;
use crate::{AttractorKind, Basin, Error};

/// Every non-empty set of reachable states that no edge leaves.
///
/// ```
/// let attractors = tstate::attractors([0], |&n: &u8| (n < 2).then_some(n + 1))?;
/// let end = attractors.minimal().next().unwrap();
/// assert_eq!((end.kind(), end.shortest_path()?), (tstate::AttractorKind::DeadEnd, vec![0, 1, 2]));
/// assert_eq!(attractors.all()?.collect::<Vec<_>>(), [vec![2], vec![1, 2], vec![0, 1, 2]]);
/// assert!(!attractors.contains([0, 2]));
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// States are listed in breadth-first order. A method that meets a limit fails as
/// [`Incomplete`](crate::ErrorKind::Incomplete).
pub struct Attractors<'g, S> {
    source: Shared<'g, S>,
    minimal: Groups,
    basins: OnceLock<Basins>,
}

/// A minimal attractor: a strongly connected component that no edge leaves.
pub struct Attractor<'r, S> {
    all: &'r Attractors<'r, S>,
    number: u32,
}

impl<'g, S> Attractors<'g, S> {
    pub(crate) fn new(source: Shared<'g, S>) -> Result<Self, Error> {
        let stored = source.stored();
        let components = source.stored().components()?;
        let minimal = stored.in_pool(Phase::Attractors, |budget| minimal(stored.digraph(), components, budget))?;
        Ok(Self { source, minimal, basins: OnceLock::new() })
    }

    /// The attractors that contain no other, the nearest first.
    pub fn minimal(&self) -> impl ExactSizeIterator<Item = Attractor<'_, S>> {
        (0..self.minimal.count() as u32).map(|number| Attractor { all: self, number })
    }

    /// Whether `states`, in any order, form an attractor, minimal or not.
    pub fn contains(&self, states: impl IntoIterator<Item = S>) -> bool {
        let vertices: Option<Vec<_>> = states.into_iter().map(|state| self.source.vertex(&state)).collect();
        vertices.is_some_and(|vertices| is_closed(self.source.stored().digraph(), vertices))
    }

    /// Every attractor, lazily. There can be exponentially many, and each takes up to a pass over the graph. No limit
    /// ends the listing: [`try_all`](Self::try_all) keeps to them.
    pub fn all(&self) -> Result<impl Iterator<Item = Vec<S>>, Error> {
        let stored = self.source.stored();
        let mut sets = ClosedSets::new(stored.digraph(), stored.components()?, &stored.budget())?;
        Ok(std::iter::from_fn(move || sets.next(stored.digraph())).map(|set| self.source.states(&set)))
    }

    /// As [`all`](Self::all). If time runs out or the run is cancelled, the last item is an error.
    pub fn try_all(&self) -> Result<impl Iterator<Item = Result<Vec<S>, Error>>, Error> {
        Ok(self.source.stored().limited(self.all()?))
    }
}

impl<'r, S> Attractor<'r, S> {
    fn vertices(&self) -> &'r [Vertex] {
        self.all.minimal.of(self.number)
    }

    /// The number of its states.
    pub fn size(&self) -> usize {
        self.vertices().len()
    }

    /// Whether it is a dead end, a fixed point or cyclic.
    pub fn kind(&self) -> AttractorKind {
        kind(self.all.source.stored().digraph(), self.vertices())
    }

    /// Its states. The first is the nearest to an initial state.
    pub fn members(&self) -> impl ExactSizeIterator<Item = S> + use<'r, S> {
        let source = &self.all.source;
        self.vertices().iter().map(|&vertex| source.state(vertex))
    }

    /// A shortest path from an initial state to its first member. [`Graph::trace_to`](crate::Graph::trace_to) gives
    /// the same path with actions.
    pub fn shortest_path(&self) -> Result<Vec<S>, Error> {
        Ok(self.all.source.states(&self.all.source.stored().shortest()?.path(self.vertices()[0])))
    }

    /// The states that lead into it, in the sense of `basin`. The first call stores the edges a second time.
    pub fn basin(&self, basin: Basin) -> Result<impl ExactSizeIterator<Item = S> + use<'r, S>, Error> {
        let source = &self.all.source;
        let stored = source.stored();
        let vertices =
            self.basins()?.of(self.number, basin, stored.reversed()?, stored.threads.pool()?, &stored.budget())?;
        Ok(vertices.into_iter().map(|vertex| source.state(vertex)))
    }

    /// The number of states in that [`basin`](Self::basin). For many attractors, it is much quicker than listing them.
    pub fn basin_size(&self, basin: Basin) -> Result<u64, Error> {
        let stored = self.all.source.stored();
        let components = stored.components()?;
        let basins = self.basins()?;
        Ok(basins.size(self.number, basin, stored.reversed()?, components, stored.threads.pool()?, &stored.budget())?)
    }

    fn basins(&self) -> Result<&'r Basins, Error> {
        let Attractors { source, minimal, basins } = self.all;
        let stored = source.stored();
        let graphs = [stored.digraph(), stored.reversed()?];
        let pool = stored.threads.pool()?;
        stored.cached(basins, Phase::Basins, |budget| Basins::new(graphs, minimal, pool, budget))
    }
}

impl<S> Debug for Attractors<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Attractors").field("minimal", &self.minimal.count()).finish_non_exhaustive()
    }
}

impl<S> Debug for Attractor<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Attractor").field("kind", &self.kind()).field("size", &self.size()).finish_non_exhaustive()
    }
}
