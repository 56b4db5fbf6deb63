//! The time and memory that a run may use, shared by all its phases.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::progress::{Phase, Progress};

/// What ended a run before it had seen every state. It displays as the name that JSON uses, such as `max-states`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// A property was violated.
    Violation,
    /// Every property had its verdict.
    Decided,
    /// The limit on states, or the end of a simulation's walks.
    MaxStates,
    /// The limit on depth.
    MaxDepth,
    /// The limit on time.
    Time,
    /// The memory budget.
    Memory,
    /// A [`Cancel`].
    Cancelled,
}

impl Stop {
    /// Whether the run was cut short, as opposed to having found its answer.
    pub fn is_limit(self) -> bool {
        !matches!(self, Self::Violation | Self::Decided)
    }

    /// Words that complete "the run …", such as `ran out of time`.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Violation => "stopped at the first violation",
            Self::Decided => "stopped once every property was decided",
            Self::MaxStates => "reached its limit on states",
            Self::MaxDepth => "reached its limit on depth",
            Self::Time => "ran out of time",
            Self::Memory => "reached its memory budget",
            Self::Cancelled => "was cancelled",
        }
    }
}

impl Display for Stop {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Violation => "violation",
            Self::Decided => "decided",
            Self::MaxStates => "max-states",
            Self::MaxDepth => "max-depth",
            Self::Time => "time",
            Self::Memory => "memory",
            Self::Cancelled => "cancelled",
        })
    }
}

/// Ends a run from another thread. Clones share one switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the run to stop soon, with the results that it has.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// For a flag that a signal handler sets.
impl From<Arc<AtomicBool>> for Cancel {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

/// What the phases of one run share: a deadline, a cancel switch, a memory account and the progress so far.
///
/// An explorer makes its own. Make one yourself to put loading a model, or writing a result, under the same limits.
/// Clones stand for the same run.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    cancel: Cancel,
    memory_limit_bytes: u64,
    account: Arc<Account>,
}

#[derive(Debug)]
struct Account {
    // Only counters, which publish no other data, so every access is relaxed.
    used: AtomicU64,
    peak: AtomicU64,
    started: Instant,
    /// The latest figures, and the time of each phase up to their `elapsed`.
    log: Mutex<(Progress, Vec<(Phase, Duration)>)>,
}

/// Memory that counts against a [`Budget`] until this is dropped.
#[derive(Debug)]
#[must_use = "the memory is given back when this is dropped"]
pub struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Budget {
    /// A budget whose time starts now. Without a limit on memory, it has [`default_memory_bytes`](Self::default_memory_bytes).
    pub fn new(timeout: Option<Duration>, cancel: Cancel, memory_limit_bytes: Option<u64>) -> Self {
        let account = Account { used: 0.into(), peak: 0.into(), started: Instant::now(), log: Mutex::default() };
        let memory_limit_bytes = memory_limit_bytes.unwrap_or_else(Self::default_memory_bytes);
        Self { deadline: None, cancel, memory_limit_bytes, account: account.into() }.narrowed(timeout, None)
    }

    /// A budget that never runs out.
    pub fn unlimited() -> Self {
        Self::new(None, Cancel::new(), Some(u64::MAX))
    }

    /// Nine tenths of the memory that this process could take now.
    pub fn default_memory_bytes() -> u64 {
        crate::machine::available_memory_bytes().map_or(u64::MAX, |available| available / 10 * 9)
    }

    /// The same run, with a moment more after its deadline: enough to trace a violation that was met early.
    pub(crate) fn with_grace(&self) -> Self {
        const GRACE: Duration = Duration::from_millis(500);
        Self { deadline: self.deadline.and_then(|deadline| deadline.checked_add(GRACE)), ..self.clone() }
    }

    /// The same run, which must also end within `timeout` from now and keep to `memory_limit_bytes`.
    #[doc(hidden)]
    pub fn narrowed(&self, timeout: Option<Duration>, memory_limit_bytes: Option<u64>) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self {
            deadline: deadline.into_iter().chain(self.deadline).min(),
            memory_limit_bytes: self.memory_limit_bytes.min(memory_limit_bytes.unwrap_or(u64::MAX)),
            ..self.clone()
        }
    }

    /// The switch that cancels the run.
    pub fn cancel_switch(&self) -> &Cancel {
        &self.cancel
    }

    pub(crate) fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// The time until the deadline, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Says that the run has gone on to `phase`.
    pub fn enter(&self, phase: Phase) {
        self.update(|progress| progress.phase = phase);
    }

    /// Counts `work` as `phase` if the run is in the phase `within`, so that a search for a trace stays part of tracing.
    pub(crate) fn aside<T>(&self, within: Phase, phase: Phase, work: impl FnOnce() -> T) -> T {
        if self.progress().phase != within {
            return work();
        }
        self.enter(phase);
        let result = work();
        self.enter(within);
        result
    }

    /// The phase and the latest figures. Any thread may ask at any time.
    pub fn progress(&self) -> Progress {
        self.update(|_| {})
    }

    /// The time that each phase has taken so far, in the order in which they began.
    pub fn phases(&self) -> Vec<(Phase, Duration)> {
        self.update(|_| {});
        self.account.log.lock().1.clone()
    }

    /// Books the time since the last update to the current phase, and then applies `change`.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Progress)) -> Progress {
        let (progress, phases) = &mut *self.account.log.lock();
        let spent = self.account.started.elapsed().saturating_sub(progress.elapsed);
        match phases.iter_mut().find(|(phase, _)| *phase == progress.phase) {
            Some((_, time)) => *time += spent,
            None => phases.push((progress.phase, spent)),
        }
        progress.elapsed += spent;
        progress.memory_bytes = self.account.used.load(Relaxed);
        change(progress);
        *progress
    }

    /// Fails once the run is cancelled or out of time. It reads the clock, so call it every thousand steps or so.
    pub fn check(&self) -> Result<(), Stop> {
        if self.cancel.is_cancelled() {
            Err(Stop::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::Time)
        } else {
            Ok(())
        }
    }

    /// Sets `bytes` aside before they are allocated, or fails if they do not fit.
    pub fn reserve(&self, bytes: u64) -> Result<Reservation, Stop> {
        let mut reservation = self.nothing_yet();
        reservation.grow(bytes)?;
        Ok(reservation)
    }

    /// An empty reservation, to grow later.
    #[doc(hidden)]
    pub fn nothing_yet(&self) -> Reservation {
        Reservation { budget: self.clone(), bytes: 0 }
    }

    /// The memory that is not set aside.
    pub fn available_bytes(&self) -> u64 {
        self.memory_limit_bytes.saturating_sub(self.account.used.load(Relaxed))
    }

    /// The most memory that was set aside at one time.
    pub fn peak_bytes(&self) -> u64 {
        self.account.peak.load(Relaxed)
    }
}

impl Reservation {
    /// Sets `bytes` more aside, or fails and changes nothing.
    pub fn grow(&mut self, bytes: u64) -> Result<(), Stop> {
        let Budget { account, memory_limit_bytes, .. } = &self.budget;
        let add = |used: u64| used.checked_add(bytes).filter(|total| total <= memory_limit_bytes);
        let before = account.used.fetch_update(Relaxed, Relaxed, add).map_err(|_| Stop::Memory)?;
        account.peak.fetch_max(before + bytes, Relaxed);
        self.bytes += bytes;
        Ok(())
    }

    /// Grows to `bytes` in all, if it is smaller.
    pub fn grow_to(&mut self, bytes: u64) -> Result<(), Stop> {
        self.grow(bytes.saturating_sub(self.bytes))
    }

    /// Records memory that is already in use, whether or not it fits.
    pub(crate) fn charge(&mut self, bytes: u64) {
        let before = self.budget.account.used.fetch_add(bytes, Relaxed);
        self.budget.account.peak.fetch_max(before + bytes, Relaxed);
        self.bytes += bytes;
    }

    /// The memory set aside.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.account.used.fetch_sub(self.bytes, Relaxed);
    }
}
