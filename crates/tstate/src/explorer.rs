//! The builder through which a program runs a search.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use tstate_core::model::Probe;
use tstate_core::outcome::Outcome;
use tstate_core::search::Walks;
use tstate_core::spec::{Claim, DEADLOCK_FREE, Property, Term};
use tstate_core::typed::Typed;

use crate::job::{Asked, Job};
use crate::{Cancel, Error, Progress, Report, Store, System};

/// Explores a [`System`] and checks its properties.
///
/// ```
/// use tstate::{Explorer, Sink, System, Verdict};
///
/// struct Collatz;
///
/// impl System for Collatz {
///     type State = u32;
///
///     fn init(&self, out: &mut Sink<u32>) {
///         out.extend(1..=27);
///     }
///
///     fn succ(&self, &n: &u32, out: &mut Sink<u32>) {
///         if n % 2 == 0 { out.step("halve", n / 2) } else { out.step("triple", 3 * n + 1) }
///     }
/// }
///
/// let report = Explorer::new(&Collatz).invariant("small", |&n| n < 9000).run()?;
/// let small = report.property("small").unwrap();
/// assert_eq!(small.verdict(), Verdict::Violated);
/// assert_eq!(small.trace().unwrap().steps().last().unwrap().state(), &9232);
/// # Ok::<(), tstate::Error>(())
/// ```
///
/// A limit never gives an error. It gives a report that says what stopped the run, whose open verdicts are unknown.
#[must_use = "an explorer does nothing until it is run"]
pub struct Explorer<'a, S: System> {
    pub(crate) model: Typed<'a, S>,
    pub(crate) job: Job<'a>,
}

impl<'a, S: System> Explorer<'a, S> {
    /// An explorer with exact storage, every core, and no limit but the machine's memory.
    pub fn new(system: &'a S) -> Self {
        Self { model: Typed::new(system), job: Job::default() }
    }

    pub(crate) fn ask(mut self, name: impl Into<String>, claim: Claim) -> Self {
        self.job.asked.push(Asked::Given(Property { name: name.into(), claim }));
        self
    }

    /// Checks that `holds` is true in every reachable state.
    pub fn invariant(mut self, name: impl Into<String>, holds: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        let term = Term::Observer(self.model.observer(holds));
        self.ask(name, Claim::Invariant(term))
    }

    /// Checks that `goal` is true in some reachable state.
    pub fn reachable(mut self, name: impl Into<String>, goal: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        let term = Term::Observer(self.model.observer(goal));
        self.ask(name, Claim::Reachable(term))
    }

    /// Finds the greatest value of `measure` over the reachable states.
    pub fn maximum(mut self, name: impl Into<String>, measure: impl Fn(&S::State) -> i64 + Sync + 'a) -> Self {
        let term = Term::Observer(self.model.observer(measure));
        self.ask(name, Claim::Maximum(term))
    }

    /// As [`invariant`](Self::invariant), for an expression such as `"P1 + P2 <= 1"`.
    pub fn invariant_text(self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.ask(name, Claim::Invariant(Term::Text(expression.into())))
    }

    /// As [`reachable`](Self::reachable), for an expression.
    pub fn reachable_text(self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.ask(name, Claim::Reachable(Term::Text(expression.into())))
    }

    /// As [`maximum`](Self::maximum), for an expression.
    pub fn maximum_text(self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.ask(name, Claim::Maximum(Term::Text(expression.into())))
    }

    /// Checks, under the name `deadlock-free`, that every dead end is a [proper end](System::is_proper_end).
    pub fn deadlock_free(self) -> Self {
        self.ask(DEADLOCK_FREE, Claim::DeadlockFree)
    }

    /// Checks the property that the system [declares](System::declare) under `name`.
    pub fn property(mut self, name: impl Into<String>) -> Self {
        self.job.asked.push(Asked::Declared(name.into()));
        self
    }

    /// Goes on after a violation, until every property is decided.
    pub fn keep_going(mut self) -> Self {
        self.job.options.keep_going = true;
        self
    }

    /// Drops every successor for which `keep` is false. Verdicts then cover only the states that are left.
    pub fn constraint(mut self, keep: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        self.model.constrain(keep);
        self.job.constrained = true;
        self
    }

    /// Sets the number of threads. No result depends on it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.job.options.threads = Some(threads);
        self
    }

    /// Chooses how visited states are remembered.
    pub fn store(mut self, store: Store) -> Self {
        self.job.options.store = store;
        self
    }

    /// Stops if there are more than this many states.
    pub fn max_states(mut self, states: u64) -> Self {
        self.job.options.max_states = Some(states);
        self
    }

    /// Keeps, checks and expands only the states within this many steps.
    pub fn max_depth(mut self, steps: u64) -> Self {
        self.job.options.max_depth = Some(steps);
        self
    }

    /// Stops searching after this long. A violation that was found by then still gets its trace, which takes longer.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.job.options.timeout = Some(timeout);
        self
    }

    /// Bounds the memory that the engine allocates. The default is nine tenths of what is available.
    pub fn memory_limit_bytes(mut self, bytes: u64) -> Self {
        self.job.options.memory_limit_bytes = Some(bytes);
        self
    }

    /// Stops when `cancel`, or a clone of it, is cancelled.
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.job.options.cancel = cancel.clone();
        self
    }

    /// At the memory limit, moves states to a file in `directory` and goes on.
    pub fn spill(mut self, directory: impl Into<PathBuf>) -> Self {
        self.job.options.spill = Some(directory.into());
        self
    }

    /// Saves the search in `directory` now and then, and when a limit or cancellation ends it.
    ///
    /// A directory that already holds a checkpoint is refused, unless the run is to [`resume`](Self::resume).
    pub fn checkpoint(mut self, directory: impl Into<PathBuf>) -> Self {
        self.job.options.checkpoint.directory = Some(directory.into());
        self
    }

    /// Sets the time between checkpoints. The default is ten minutes, or 25 times as long as the last one took if that
    /// is longer.
    pub fn checkpoint_every(mut self, interval: Duration) -> Self {
        self.job.options.checkpoint.every = Some(interval);
        self
    }

    /// Continues from the checkpoint, or starts afresh with a warning if there is none yet.
    ///
    /// Closures cannot be compared, so a property is known by its name: rename one whose meaning you change. A
    /// [constraint](Self::constraint) is known only to be there, so use a new directory when its bound changes, or put
    /// the bound in [`Spec::identity`](crate::Spec::identity).
    pub fn resume(mut self) -> Self {
        self.job.options.checkpoint.resume = true;
        self
    }

    /// Counts how often each action is taken, for [`Report::coverage`].
    pub fn coverage(mut self) -> Self {
        self.job.options.coverage = true;
        self
    }

    /// Calls `visit` once for each state that is expanded, from any thread, in no fixed order within a level.
    pub fn visit(mut self, visit: impl Fn(&S::State) + Sync + 'a) -> Self {
        let observer = self.model.observer(move |state| {
            visit(state);
            0
        });
        let earlier = self.job.visitor.take();
        self.job.visitor = Some(Probe::new(tstate_core::model::Needs::State, move |cursor, successors| {
            earlier.iter().for_each(|earlier| _ = (earlier.eval)(cursor, successors));
            cursor.observe(observer)
        }));
        self
    }

    /// Calls `report` about ten times a second, on the thread that runs the explorer, while the search waits.
    pub fn progress(mut self, report: impl FnMut(&Progress) + 'a) -> Self {
        let report = RefCell::new(report);
        self.job.progress = Some(Box::new(move |progress| report.borrow_mut()(progress)));
        self
    }

    /// Checks the properties that were given or, if none was, those that the system declares. An assertion that fails
    /// in `succ` is reported as one more, named `assertions`.
    ///
    /// # Errors
    /// If the model panics, leaves a `#[pack]` range or changes its answers; if a formula or setting is not valid; or if
    /// a file cannot be written. [`Error::kind`] says which.
    pub fn run(self) -> Result<Report<S::State>, Error> {
        self.job.check(&self.model).map(|outcome| self.report(outcome))
    }

    /// Counts the state space, checking nothing. The report's properties are the system's [measures](crate::Spec::measure).
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn count(self) -> Result<Report<S::State>, Error> {
        self.job.explore(&self.model).map(|outcome| self.report(outcome))
    }

    /// Takes up to `walks` random walks of at most `steps` steps, storing nothing, for a space that will never fit.
    ///
    /// It finds violations and reaches goals, and shortens their traces; anything else is unknown. One `seed` gives one
    /// result at any thread count.
    ///
    /// # Errors
    /// As for [`run`](Self::run). LTL, CTL and checkpoints are refused.
    pub fn simulate(self, seed: u64, walks: u64, steps: u64) -> Result<Report<S::State>, Error> {
        self.job.simulate(&self.model, Walks { seed, count: walks, length: steps }).map(|outcome| self.report(outcome))
    }

    pub(crate) fn report(&self, outcome: Outcome) -> Report<S::State> {
        Report::new(outcome, |key| self.model.unpack(key.key()))
    }
}

/// The job inside `explorer`, for a tstate crate that adds a setting of its own.
pub fn job_of<'e, 'a, S: System>(explorer: &'e mut Explorer<'a, S>) -> &'e mut Job<'a> {
    &mut explorer.job
}
