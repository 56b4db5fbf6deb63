//! The simple cycles of a state graph, as iterators that never end early without saying so.

use std::fmt::{self, Debug, Formatter};

use tstate_analysis::cycles::{self as analysis, CycleOptions};
use tstate_core::progress::Phase;

use super::stored::Shared;
use crate::Error;

/// Every simple cycle, once. Each starts at the state that a breadth-first search meets first, and ends there again.
///
/// ```
/// let cycles = tstate::cycles([0], |&n: &u8| [(n + 1) % 3, (n + 2) % 3])?;
/// assert_eq!(cycles.max_length(2).collect::<Vec<_>>(), [[0, 1, 0], [0, 2, 0], [1, 2, 1]]);
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// No limit applies to the listing, so it ends only when it is complete. There can be exponentially many cycles:
/// [`take`](Iterator::take) limits the count, and [`Limits::cycles`](crate::Limits::cycles) the time.
#[must_use = "cycles are found only as they are asked for"]
pub struct Cycles<'g, S>(LimitedCycles<'g, S>);

/// [`Cycles`] under limits. If time or memory runs out, or the run is cancelled, the last item is an error of kind
/// [`Incomplete`](crate::ErrorKind::Incomplete).
///
/// ```
/// let limits = tstate::Limits::new().timeout(std::time::Duration::from_secs(60));
/// let all: Vec<_> = limits.cycles([0], |&n: &u8| [(n + 1) % 3])?.collect::<Result<_, _>>()?;
/// assert_eq!(all, [[0, 1, 2, 0]]);
/// # Ok::<(), tstate::Error>(())
/// ```
#[must_use = "cycles are found only as they are asked for"]
pub struct LimitedCycles<'g, S> {
    source: Shared<'g, S>,
    cycles: analysis::Cycles,
}

impl<'g, S> LimitedCycles<'g, S> {
    pub(crate) fn new(source: Shared<'g, S>) -> Result<Self, Error> {
        let stored = source.stored();
        let components = source.stored().components()?;
        let options = CycleOptions::default();
        let cycles = stored
            .in_pool(Phase::Cycles, |budget| analysis::Cycles::new(stored.digraph(), components, options, budget))?;
        Ok(Self { source, cycles })
    }

    pub(crate) fn without_limits(mut self) -> Cycles<'g, S> {
        self.cycles.lift_limits();
        Cycles(self)
    }

    /// As [`Cycles::self_loops`].
    pub fn self_loops(mut self) -> Self {
        self.cycles.options.self_loops = true;
        self
    }

    /// As [`Cycles::max_length`].
    pub fn max_length(mut self, steps: usize) -> Self {
        self.cycles.options.max_length = Some(steps);
        self
    }
}

impl<S> Cycles<'_, S> {
    /// Counts a self-loop as a cycle, `[s, s]`. Call it before taking the first.
    pub fn self_loops(self) -> Self {
        Self(self.0.self_loops())
    }

    /// Searches only for cycles of at most this many steps. Call it before taking the first.
    pub fn max_length(self, steps: usize) -> Self {
        Self(self.0.max_length(steps))
    }
}

impl<S> Iterator for LimitedCycles<'_, S> {
    type Item = Result<Vec<S>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.cycles.next()?.map(|cycle| self.source.states(&cycle)).map_err(Error::from))
    }
}

impl<S> Iterator for Cycles<'_, S> {
    type Item = Vec<S>;

    fn next(&mut self) -> Option<Vec<S>> {
        Some(self.0.next()?.expect("the limits were lifted"))
    }
}

impl<S> Debug for LimitedCycles<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("LimitedCycles").finish_non_exhaustive()
    }
}

impl<S> Debug for Cycles<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Cycles").finish_non_exhaustive()
    }
}
