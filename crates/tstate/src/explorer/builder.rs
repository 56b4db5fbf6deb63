//! The explorer, its limits, and the calls that run it.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use tstate_core::Error;
use tstate_core::budget::{Budget, Cancel};
use tstate_core::declared::{Claim, DEADLOCK_FREE, Property, Term};
use tstate_core::options::Store;
use tstate_core::progress::Progress;
use tstate_core::search::{Cluster, Walks};
use tstate_core::spec::Spec;
use tstate_core::violation::Violation;

use crate::any_model::Explorable;
use crate::job::{Asked, Job};
use crate::pipeline::Purpose;
use crate::report::Report;

/// Explores a [`System`](crate::System), or an [`AnyModel`](crate::AnyModel), and checks its properties.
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
pub struct Explorer<'a, S: Explorable> {
    pub(crate) system: &'a S,
    pub(crate) spec: Spec<'a, S::State>,
    pub(crate) job: Job<'a>,
}

impl<'a, S: Explorable> Explorer<'a, S> {
    /// An explorer with exact storage, every core, and no limit but the machine's memory.
    pub fn new(system: &'a S) -> Self {
        Self { system, spec: system.declarations(), job: Job::default() }
    }

    pub(crate) fn ask(mut self, name: impl Into<String>, claim: Claim) -> Self {
        self.job.asked.push(Asked::Given(Property { name: name.into(), claim }));
        self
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

    /// As [`step_invariant`](Self::step_invariant), for an expression such as `"term' >= term || taken(restart)"`.
    pub fn step_invariant_text(self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.ask(name, Claim::StepInvariant(Term::Text(expression.into())))
    }

    /// As [`constraint`](Self::constraint), for an expression.
    pub fn constraint_text(mut self, expression: impl Into<String>) -> Self {
        self.job.constraints.push(Term::Text(expression.into()));
        self
    }

    /// Makes the dead ends in which the expression is true [proper ends](crate::System::is_proper_end) too.
    pub fn proper_end_text(mut self, expression: impl Into<String>) -> Self {
        self.job.ends.push(Term::Text(expression.into()));
        self
    }

    /// Checks, under the name `deadlock-free`, that every dead end is a [proper end](crate::System::is_proper_end).
    pub fn deadlock_free(self) -> Self {
        self.ask(DEADLOCK_FREE, Claim::DeadlockFree)
    }

    /// Checks the property that the system [declares](crate::System::declare) under `name`.
    pub fn property(mut self, name: impl Into<String>) -> Self {
        self.job.asked.push(Asked::Declared(name.into()));
        self
    }

    /// Checks all the properties that the system declares. Without this, those that you give take their place.
    pub fn declared_properties(mut self) -> Self {
        self.job.asked.push(Asked::AllDeclared);
        self
    }

    /// Goes on when every property is decided, so that the counts are those of the whole space.
    pub fn exhaustive(mut self) -> Self {
        self.job.exhaustive = true;
        self
    }

    /// Goes on after a violation, until every property is decided. The assertions count as one, unless the system
    /// declares [that it has none](crate::Spec::no_assertions).
    pub fn keep_going(mut self) -> Self {
        self.job.options.keep_going = true;
        self
    }

    /// Sets the number of threads. No result depends on it, unless a limit on states, time or memory ends the run.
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

    /// Under [`max_depth`](Self::max_depth), keeps and checks the states at that depth but does not expand them, which is
    /// often most of the work.
    ///
    /// A run that gets there is never complete. What needs a state's successors stops one step earlier: deadlocks,
    /// assertions, `enabled`, step invariants and lassos, and the counts of edges and dead ends.
    pub fn skip_last_level(mut self) -> Self {
        self.job.options.skip_last_level = true;
        self
    }

    /// Stops after this long. Traces get half a second more, and a violation whose trace takes longer is reported without it.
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

    /// Makes the run a part of the larger one that `budget` stands for. The search, its traces and every later analysis
    /// then share that deadline, memory, cancel switch and progress. The explorer's own limits can only narrow them.
    pub fn within(mut self, budget: &Budget) -> Self {
        self.job.options.within = Some(budget.clone());
        self.cancel_on(budget.cancel_switch())
    }

    #[doc(hidden)]
    pub fn share_with(mut self, cluster: &'a dyn Cluster) -> Self {
        self.job.cluster = Some(cluster);
        self.spec.wants_portable_form = true;
        self
    }

    /// At the memory limit, moves states to a file in `directory` and goes on.
    pub fn spill(mut self, directory: impl Into<PathBuf>) -> Self {
        self.job.options.spill = Some(directory.into());
        self
    }

    /// Saves the search in `directory` now and then and when it ends, and a later phase when a limit or cancellation ends that.
    ///
    /// A directory that already holds a checkpoint is refused, unless the run is to [`resume`](Self::resume).
    pub fn checkpoint(mut self, directory: impl Into<PathBuf>) -> Self {
        self.job.options.checkpoint.directory = Some(directory.into());
        self.spec.wants_portable_form = true;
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
    /// [constraint](Self::constraint) is tried again on a sample of states, which catches most changes of its bound. To
    /// be sure, put the bound in [`Spec::identity`](crate::Spec::identity).
    pub fn resume(mut self) -> Self {
        self.job.options.checkpoint.resume = true;
        self
    }

    /// Counts how often each action is taken, for [`Report::coverage`].
    pub fn coverage(mut self) -> Self {
        self.job.options.coverage = true;
        self
    }

    /// Counts the distinct values of each field, for [`Report::field_values`].
    pub fn field_values(mut self) -> Self {
        self.job.field_values = true;
        self
    }

    /// Calls `report` about ten times a second, on the thread that runs the explorer, while the search waits.
    pub fn progress(mut self, report: impl FnMut(&Progress) + 'a) -> Self {
        let report = RefCell::new(report);
        self.job.progress = Some(Box::new(move |progress| report.borrow_mut()(progress)));
        self
    }

    /// Calls `listener` as soon as the search finds an invariant or an assertion broken, which can be long before it
    /// has the trace. It is called once for each such property, on the thread that runs the explorer. Which of several
    /// states it gets can vary from run to run. Formulas and simulations do not call it.
    pub fn on_violation(mut self, listener: impl FnMut(&Violation) + 'a) -> Self {
        let listener = RefCell::new(listener);
        self.job.on_violation = Some(Box::new(move |violation| listener.borrow_mut()(violation)));
        self
    }

    /// Checks the properties that were given or, if none was, those that the system declares. An assertion that fails
    /// in `succ` is reported as one more, named `assertions`.
    ///
    /// # Errors
    /// If the model panics, leaves a `#[pack]` range or changes its answers; if a formula or setting is not valid; or if
    /// a file cannot be written. [`Error::kind`] says which.
    pub fn run(self) -> Result<Report<S::State>, Error> {
        self.finish(Purpose::Check)
    }

    /// Counts the state space, checking nothing. The report's properties are the system's [measures](crate::Spec::measure).
    /// If properties were given, the report says that they were not checked, and [`Report::all_hold`] is false.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn count(self) -> Result<Report<S::State>, Error> {
        self.finish(Purpose::Count)
    }

    /// Takes random walks, storing nothing, for a space that will never fit.
    ///
    /// It finds violations and reaches goals, and shortens their traces; anything else is unknown. One seed gives one
    /// result at any thread count.
    ///
    /// # Errors
    /// As for [`run`](Self::run). LTL, CTL and checkpoints are refused.
    pub fn simulate_with(self, walks: Walks) -> Result<Report<S::State>, Error> {
        self.finish(Purpose::Simulate(walks))
    }

    /// [`simulate_with`](Self::simulate_with), for up to `walks` walks of at most `steps` steps.
    pub fn simulate(self, seed: u64, walks: u64, steps: u64) -> Result<Report<S::State>, Error> {
        self.simulate_with(Walks::default().seed(seed).count(walks).steps(steps))
    }

    pub(super) fn finish(self, purpose: Purpose) -> Result<Report<S::State>, Error> {
        let bound = self.system.bind(self.spec);
        let finished = self.job.run(bound.model(), purpose)?;
        Ok(Report::new(finished.outcome, purpose, finished.fields, &*bound))
    }
}
