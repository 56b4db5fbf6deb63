//! The four questions as plain functions, for a state type that is only hashable.

mod closure;

use std::collections::HashSet;
use std::fmt::{self, Debug, Formatter};
use std::hash::Hash;
use std::time::Duration;

use tstate_core::options::Options;

use crate::intern::Interner;
use crate::{Attractors, Cancel, Cycles, Error, LimitedCycles, Preserve, Symmetries};

/// The states that `succ` leads to from `initial`, in zero or more steps.
///
/// ```
/// let found = tstate::reachable([0], |&n: &u8| [(n + 2) % 6])?;
/// assert!(found.len() == 3 && found.contains(&4));
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// `succ` must be pure: it is called from many threads, and may be called again for the same state.
///
/// # Errors
/// [`Incomplete`](crate::ErrorKind::Incomplete) if the states outgrow the machine's memory, and
/// [`Panic`](crate::ErrorKind::Panic) if `succ` panics. If there may be no end to the states, set [`Limits`].
pub fn reachable<S, I>(
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
) -> Result<Reachable<S>, Error>
where
    S: Hash + Eq + Clone + Send + Sync,
    I: IntoIterator<Item = S>,
{
    Limits::new().reachable(initial, succ)
}

/// Every simple cycle among the [`reachable`] states, lazily. See [`Cycles`] for an example.
///
/// # Errors
/// As for [`reachable`].
pub fn cycles<'g, S, I>(
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
) -> Result<Cycles<'g, S>, Error>
where
    S: Hash + Eq + Clone + Send + Sync + 'g,
    I: IntoIterator<Item = S>,
{
    Limits::new().cycles(initial, succ).map(LimitedCycles::without_limits)
}

/// Every non-empty set of [`reachable`] states that no edge leaves. See [`Attractors`] for an example.
///
/// # Errors
/// As for [`reachable`].
pub fn attractors<'g, S, I>(
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
) -> Result<Attractors<'g, S>, Error>
where
    S: Hash + Eq + Clone + Send + Sync + 'g,
    I: IntoIterator<Item = S>,
{
    Limits::new().attractors(initial, succ)
}

/// Every permutation of the [`reachable`] states that keeps the edges. See [`Symmetries`] for an example.
///
/// # Errors
/// As for [`reachable`].
pub fn symmetries<'g, S, I>(
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
) -> Result<Symmetries<'g, S>, Error>
where
    S: Hash + Eq + Clone + Send + Sync + 'g,
    I: IntoIterator<Item = S>,
{
    Limits::new().symmetries(initial, succ)
}

/// Threads and limits for the plain functions. Meeting a limit is an error, since part of a graph answers nothing.
///
/// ```
/// use tstate::{ErrorKind, Limits, Stop};
///
/// let error = Limits::new().max_states(1000).reachable([0], |&n: &u64| [n + 1]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Incomplete(Stop::MaxStates));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Limits {
    options: Options,
}

impl Limits {
    /// Every core, and no limit but the machine's memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of threads. No result depends on it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Fails if there are more than this many states.
    pub fn max_states(mut self, states: u64) -> Self {
        self.options.max_states = Some(states);
        self
    }

    /// Fails if some state is more than this many steps away.
    pub fn max_depth(mut self, steps: u64) -> Self {
        self.options.max_depth = Some(steps);
        self
    }

    /// Fails if the exploration, or any one analysis after it, takes longer.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// Bounds the memory. What a state owns on the heap is estimated from the bytes that its `Hash` reads.
    pub fn memory_limit_bytes(mut self, bytes: u64) -> Self {
        self.options.memory_limit_bytes = Some(bytes);
        self
    }

    /// Fails when `cancel`, or a clone of it, is cancelled.
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.options.cancel = cancel.clone();
        self
    }

    /// [`reachable`], within these limits.
    pub fn reachable<S, I>(
        &self,
        initial: impl IntoIterator<Item = S>,
        succ: impl Fn(&S) -> I + Sync,
    ) -> Result<Reachable<S>, Error>
    where
        S: Hash + Eq + Clone + Send + Sync,
        I: IntoIterator<Item = S>,
    {
        closure::states(&self.options, initial, succ).map(|states| Reachable { states })
    }

    /// [`cycles`], within these limits, which also apply while the cycles are listed.
    pub fn cycles<'g, S, I>(
        &self,
        initial: impl IntoIterator<Item = S>,
        succ: impl Fn(&S) -> I + Sync,
    ) -> Result<LimitedCycles<'g, S>, Error>
    where
        S: Hash + Eq + Clone + Send + Sync + 'g,
        I: IntoIterator<Item = S>,
    {
        LimitedCycles::new(closure::graph(&self.options, initial, succ)?)
    }

    /// [`attractors`], within these limits.
    pub fn attractors<'g, S, I>(
        &self,
        initial: impl IntoIterator<Item = S>,
        succ: impl Fn(&S) -> I + Sync,
    ) -> Result<Attractors<'g, S>, Error>
    where
        S: Hash + Eq + Clone + Send + Sync + 'g,
        I: IntoIterator<Item = S>,
    {
        Attractors::new(closure::graph(&self.options, initial, succ)?)
    }

    /// [`symmetries`], within these limits.
    pub fn symmetries<'g, S, I>(
        &self,
        initial: impl IntoIterator<Item = S>,
        succ: impl Fn(&S) -> I + Sync,
    ) -> Result<Symmetries<'g, S>, Error>
    where
        S: Hash + Eq + Clone + Send + Sync + 'g,
        I: IntoIterator<Item = S>,
    {
        self.symmetries_preserving(initial, succ, Preserve::new())
    }

    /// The [`symmetries`] that also keep what `preserve` names. A closure's edges have no labels to keep.
    pub fn symmetries_preserving<'g, S, I>(
        &self,
        initial: impl IntoIterator<Item = S>,
        succ: impl Fn(&S) -> I + Sync,
        preserve: Preserve<S>,
    ) -> Result<Symmetries<'g, S>, Error>
    where
        S: Hash + Eq + Clone + Send + Sync + 'g,
        I: IntoIterator<Item = S>,
    {
        Symmetries::new(closure::graph(&self.options, initial, succ)?, preserve)
    }
}

/// The result of [`reachable`]: a set of states, in no order.
pub struct Reachable<S> {
    states: Interner<S>,
}

impl<S: Hash + Eq + Clone> Reachable<S> {
    /// The number of states.
    pub fn len(&self) -> usize {
        self.states.count()
    }

    /// Whether there was no initial state.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether `state` is reachable.
    pub fn contains(&self, state: &S) -> bool {
        self.states.find(state).is_some()
    }

    /// Moves the states into a standard set.
    pub fn into_set(self) -> HashSet<S> {
        let mut set = HashSet::with_capacity(self.len());
        set.extend(self.states.into_states());
        set
    }
}

impl<S: Hash + Eq + Clone> Debug for Reachable<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Reachable").field("len", &self.len()).finish_non_exhaustive()
    }
}
