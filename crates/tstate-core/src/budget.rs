//! The time and memory that a run may use, shared by the search and every analysis after it.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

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

    pub(crate) fn reason(self) -> &'static str {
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

/// Words that complete "the run …".
pub fn stop_reason(stop: Stop) -> &'static str {
    stop.reason()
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

/// A deadline, a cancel switch and a memory account. Clones share the account.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    cancel: Cancel,
    memory_limit_bytes: u64,
    // Only counters, which publish no other data, so every access is relaxed.
    account: Arc<Account>,
}

#[derive(Debug, Default)]
struct Account {
    used: AtomicU64,
    peak: AtomicU64,
}

/// Memory that counts against a [`Budget`] until this is dropped.
#[derive(Debug)]
#[must_use = "the memory is given back when this is dropped"]
pub struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Budget {
    /// A budget whose time starts now.
    pub fn new(timeout: Option<Duration>, cancel: Cancel, memory_limit_bytes: u64) -> Self {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Self { deadline, cancel, memory_limit_bytes, account: Arc::default() }
    }

    /// A budget that never runs out.
    pub fn unlimited() -> Self {
        Self::new(None, Cancel::new(), u64::MAX)
    }

    /// The same memory and cancel switch, with no deadline.
    pub fn without_deadline(&self) -> Self {
        Self { deadline: None, ..self.clone() }
    }

    /// The same memory and cancel switch, with a time that starts now.
    pub fn restarted(&self, timeout: Option<Duration>) -> Self {
        Self { deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)), ..self.clone() }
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

/// Nine tenths of the memory that this process could take now, within its cgroup's limit.
pub fn default_memory_limit_bytes() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return u64::MAX };
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let group = sysinfo::get_current_pid().ok().and_then(|pid| {
        let this = sysinfo::ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(this, false, sysinfo::ProcessRefreshKind::nothing().without_tasks());
        system.process(pid)?.cgroup_limits()
    });
    // The group's file cache is given back under pressure, so only its resident memory counts as taken.
    let in_group = group.map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    match system.available_memory().min(in_group) {
        0 => u64::MAX,
        available => available / 10 * 9,
    }
}
