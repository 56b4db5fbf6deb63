//! The simple cycles of a state graph, as an iterator.

use std::fmt::{self, Debug, Formatter};

use tstate_analysis::cycles::{self as analysis, CycleOptions};

use super::Shared;
use crate::{Error, Stop};

/// Every simple cycle, once. Each starts at the state that a breadth-first search meets first, and ends there again.
///
/// ```
/// let cycles = tstate::cycles([0], |&n: &u8| [(n + 1) % 3, (n + 2) % 3])?;
/// assert_eq!(cycles.max_length(2).collect::<Vec<_>>(), [[0, 1, 0], [0, 2, 0], [1, 2, 1]]);
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// There can be exponentially many; [`take`](Iterator::take) limits the count. A limit on time or memory, or
/// cancellation, ends the list early, so ask [`stopped_by`](Self::stopped_by) before you rely on having seen them all.
#[must_use = "cycles are found only as they are asked for"]
pub struct Cycles<'g, S> {
    source: Shared<'g, S>,
    cycles: analysis::Cycles,
    stopped_by: Option<Stop>,
}

impl<'g, S> Cycles<'g, S> {
    pub(crate) fn new(source: Shared<'g, S>) -> Result<Self, Error> {
        let (stored, components) = (source.stored(), source.stored().components()?);
        let options = CycleOptions::default();
        let cycles = stored.in_pool(|budget| analysis::Cycles::new(stored.digraph(), components, options, budget))?;
        Ok(Self { source, cycles, stopped_by: None })
    }

    /// Counts a self-loop as a cycle, `[s, s]`. Call it before taking the first.
    pub fn self_loops(mut self) -> Self {
        self.cycles.options.self_loops = true;
        self
    }

    /// Searches only for cycles of at most this many steps. Call it before taking the first.
    pub fn max_length(mut self, steps: usize) -> Self {
        self.cycles.options.max_length = Some(steps);
        self
    }

    /// The limit that ended the list early, if one has.
    pub fn stopped_by(&self) -> Option<Stop> {
        self.stopped_by
    }
}

impl<S> Iterator for Cycles<'_, S> {
    type Item = Vec<S>;

    fn next(&mut self) -> Option<Vec<S>> {
        let cycle = self.cycles.next()?.inspect_err(|&stop| self.stopped_by = Some(stop)).ok()?;
        Some(self.source.states(&cycle))
    }
}

impl<S> Debug for Cycles<'_, S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Cycles").field("stopped_by", &self.stopped_by).finish_non_exhaustive()
    }
}
