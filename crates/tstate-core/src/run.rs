//! What every phase of a run is given.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::budget::{Budget, Reservation};
use crate::checkpoint::{StageReader, StageWriter, Stages};
use crate::error::Error;
use crate::model::Model;
use crate::options::Options;
use crate::outcome::{Outcome, Verdict};
use crate::peers::{Alone, Peers};
use crate::progress::{Phase, Progress};
use crate::threads::Threads;
use crate::violation::Violation;

/// Limits and cancellation are noticed, and progress is reported, about this often.
pub(crate) const ROUND: Duration = Duration::from_millis(100);

/// A model, and the means that one run has for searching and analysing it.
#[derive(Clone)]
pub struct Run<'a> {
    /// The model.
    pub model: &'a dyn Model,
    /// The settings.
    pub options: &'a Options,
    /// The time and memory that are left, and the progress so far.
    pub budget: Budget,
    /// The threads.
    pub threads: Arc<Threads>,
    /// The processes that share the search.
    pub peers: &'a dyn Peers,
    /// Called about ten times a second, on the thread that started the run.
    pub progress: Option<&'a dyn Fn(&Progress)>,
    /// Called once for each property that a search finds broken, on that thread too.
    pub on_violation: Option<&'a dyn Fn(&Violation)>,
    /// What may decide the temporal formulas before the search ends.
    pub lookout: Option<&'a dyn Lookout>,
    /// What clones share.
    pub shared: Rc<Shared>,
}

/// Work that is done between the levels of a search.
pub trait Lookout {
    /// How many states must have been expanded before there is more to do.
    fn due(&self) -> u64;

    /// Does what is due after a level, when `expanded` states have been. If every formula is decided, gives whether
    /// one is violated.
    fn look(&self, expanded: u64) -> Option<Verdict>;
}

/// The part of a [`Run`] that changes.
pub struct Shared {
    last_report: Cell<Instant>,
    /// The memory that the model itself holds.
    held: RefCell<Reservation>,
    /// Set when a search with checkpoints ends.
    pub(crate) stages: OnceCell<Stages>,
}

impl<'a> Run<'a> {
    /// A run in this process alone, within `budget`. The limit on time in `options` starts now.
    pub fn new(model: &'a dyn Model, options: &'a Options, budget: &Budget) -> Result<Self, Error> {
        let threads = Arc::new(Threads::new(options.threads)?);
        let budget = budget.narrowed(options.timeout, None);
        let shared = Rc::new(Shared {
            last_report: Instant::now().into(),
            held: budget.nothing_yet().into(),
            stages: OnceCell::new(),
        });
        Ok(Self {
            model,
            options,
            budget,
            threads,
            peers: &Alone,
            progress: None,
            on_violation: None,
            lookout: None,
            shared,
        })
    }

    /// Applies `change` to the figures, and passes them on if that is due.
    pub fn report(&self, change: impl FnOnce(&mut Progress)) {
        let progress = self.budget.update(change);
        if let Some(report) = self.progress.filter(|_| self.shared.last_report.get().elapsed() >= ROUND / 2) {
            report(&progress);
            self.shared.last_report.set(Instant::now());
        }
    }

    /// Runs `work` on the run's threads, while this one reports progress.
    pub fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
        let (sender, receiver) = mpsc::channel();
        let result = self.threads.pool()?.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work()));
            loop {
                match receiver.recv_timeout(ROUND) {
                    Err(RecvTimeoutError::Timeout) => self.report(|_| {}),
                    result => return result,
                }
            }
        });
        Ok(result.expect("the scope passes on a panic"))
    }

    /// Charges the budget for what the model has come to hold since the last call, and gives that.
    pub(crate) fn charge_for_model(&self) -> u64 {
        let bytes: u64 = self.model.declared().held_bytes.iter().map(|bytes| bytes.load(Relaxed)).sum();
        let mut held = self.shared.held.borrow_mut();
        let more = bytes.saturating_sub(held.bytes());
        held.charge(more);
        more
    }

    /// With checkpoints, whether the run has saved anything that the last had not.
    pub(crate) fn has_advanced(&self) -> Option<bool> {
        self.options.checkpoint.directory.as_ref()?;
        Some(self.shared.stages.get().is_some_and(|stages| stages.advanced.get()))
    }

    /// Brings the time and memory of `outcome` up to now.
    pub fn stamp(&self, outcome: &mut Outcome) {
        outcome.elapsed = self.budget.progress().elapsed;
        outcome.peak_memory_bytes = self.budget.peak_bytes();
        outcome.threads = self.threads.count();
        outcome.advanced = self.has_advanced();
        outcome.store = self.options.store;
    }

    /// Replaces the stage called `name`, if the run keeps checkpoints. `question` is whatever its contents depend on,
    /// beyond the search's identity. Call it only with more than [`load_stage`](Self::load_stage) gave.
    pub fn save_stage(
        &self,
        name: &str,
        question: &str,
        write: impl FnOnce(&mut StageWriter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let save =
            |stages: &Stages| self.budget.aside(Phase::Graph, Phase::Saving, || stages.save(name, question, write));
        self.shared.stages.get().map_or(Ok(()), save)
    }

    /// The stage called `name`, if it was saved for this `question`.
    pub fn load_stage(&self, name: &str, question: &str) -> Result<Option<StageReader>, Error> {
        self.shared.stages.get().map_or(Ok(None), |stages| stages.load(name, question, &self.budget))
    }
}
