//! What a run found.

use std::fmt::{self, Debug, Display, Formatter};
use std::time::Duration;

use tstate_core::key::OwnedKey;
use tstate_core::outcome::{Finding, Outcome};
use tstate_core::trace::map_states;

use crate::{Action, Stop, Trace, Value, Verdict};

/// The verdicts and figures of a run over states of type `S`. It displays as a summary, with any traces.
#[derive(Clone)]
#[must_use = "a violation is in the report, not in the `Result`; try `assert_holds`"]
pub struct Report<S> {
    /// Without its findings.
    pub(crate) outcome: Outcome,
    properties: Vec<PropertyReport<S>>,
}

/// The answer for one property.
#[derive(Clone)]
pub struct PropertyReport<S>(Finding<S>);

impl<S> Report<S> {
    pub(crate) fn new(mut outcome: Outcome, mut unpack: impl FnMut(OwnedKey) -> S) -> Self {
        let typed = |Finding { name, verdict, trace, state, value, note }| {
            let trace = trace.map(|trace| map_states(trace, &mut unpack));
            PropertyReport(Finding { name, verdict, trace, state, value, note })
        };
        Self { properties: std::mem::take(&mut outcome.findings).into_iter().map(typed).collect(), outcome }
    }

    /// The number of states. A run that stopped at a verdict counts the levels up to and including that one.
    pub fn states(&self) -> u64 {
        self.outcome.levels.states()
    }

    /// The number of successors of the expanded states, self-loops and repeats included.
    pub fn edges(&self) -> u64 {
        self.outcome.edges
    }

    /// The greatest distance from the initial states.
    pub fn depth(&self) -> u64 {
        self.outcome.levels.depth()
    }

    /// The number of expanded states with no successor, proper ends included.
    pub fn dead_ends(&self) -> u64 {
        self.outcome.dead_ends
    }

    /// The number of states at each depth, from 0.
    pub fn levels(&self) -> impl Iterator<Item = u64> + '_ {
        self.outcome.levels.iter()
    }

    /// Whether every reachable state was found and expanded.
    pub fn is_complete(&self) -> bool {
        self.outcome.stopped_by.is_none()
    }

    /// What ended the run, if it is not complete.
    pub fn stopped_by(&self) -> Option<Stop> {
        self.outcome.stopped_by
    }

    /// With fingerprints, a bound on the chance that a state was missed. `None` with exact storage.
    pub fn collision_probability(&self) -> Option<f64> {
        self.outcome.collision_probability
    }

    /// How many successors a constraint dropped. If any, the verdicts cover only the states within it.
    pub fn dropped_by_constraint(&self) -> u64 {
        self.outcome.dropped
    }

    /// False if anything is violated or unknown, or if a limit cut the run short.
    pub fn all_hold(&self) -> bool {
        let holds =
            |property: &PropertyReport<S>| matches!(property.verdict(), Verdict::Holds | Verdict::ProbablyHolds);
        self.properties.iter().all(holds) && !self.outcome.is_open()
    }

    /// For tests: passes only if [`all_hold`](Self::all_hold).
    ///
    /// # Panics
    /// Otherwise, with the whole report, so that the failure shows the trace or what cut the run short.
    #[track_caller]
    pub fn assert_holds(&self) -> &Self {
        assert!(self.all_hold(), "not every property was shown to hold\n{self}\n");
        self
    }

    /// For tests: gives the counterexample to the property `name`.
    ///
    /// # Panics
    /// With the whole report, unless that property is violated and has a trace.
    #[track_caller]
    pub fn assert_violated(&self, name: &str) -> &Trace<S> {
        let violated = self.property(name).filter(|property| property.verdict() == Verdict::Violated);
        let Some(trace) = violated.and_then(PropertyReport::trace) else {
            panic!("there is no counterexample to `{name}`\n{self}\n");
        };
        trace
    }

    /// Each property, in the order given.
    pub fn properties(&self) -> &[PropertyReport<S>] {
        &self.properties
    }

    /// The first property called `name`.
    pub fn property(&self, name: &str) -> Option<&PropertyReport<S>> {
        self.properties.iter().find(|property| property.name() == name)
    }

    /// How often each action was taken, if [asked for](crate::Explorer::coverage). An action that the system
    /// [declares](crate::Spec::action) is listed even if it never was.
    pub fn coverage(&self) -> impl Iterator<Item = (&Action, u64)> {
        self.outcome.coverage.iter().map(|(action, &count)| (action, count))
    }

    /// What a reader should know about the run, in words.
    pub fn warnings(&self) -> &[String] {
        &self.outcome.warnings
    }

    /// How long the run took.
    pub fn elapsed(&self) -> Duration {
        self.outcome.elapsed
    }

    /// The most memory that states and graphs took at one time.
    pub fn peak_memory_bytes(&self) -> u64 {
        self.outcome.peak_memory_bytes
    }
}

impl<S> PropertyReport<S> {
    /// The property's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The verdict. For a maximum, it says whether [`value`](Self::value) is the true one.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The counterexample or witness.
    pub fn trace(&self) -> Option<&Trace<S>> {
        self.0.trace.as_ref()
    }

    /// The state that decides the property. It is known without a trace if there was no room to find one, or if it is
    /// an initial state in which a CTL formula is false.
    pub fn state(&self) -> Option<&Value> {
        self.trace().and_then(|trace| trace.steps().last()).map(|step| step.fields()).or(self.0.state.as_ref())
    }

    /// For a maximum, the greatest value seen.
    pub fn value(&self) -> Option<i128> {
        self.0.value
    }

    /// What to know beside the verdict, such as an assertion's message, the fairness assumed, or why there is no trace.
    pub fn note(&self) -> Option<&str> {
        self.0.note.as_deref()
    }
}

/// The plain figures inside `report`, for tstate's own tests and benchmarks.
pub fn outcome_of<S>(report: &Report<S>) -> &Outcome {
    &report.outcome
}

impl<S> Display for PropertyReport<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

impl<S> Display for Report<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for property in &self.properties {
            Display::fmt(property, f)?;
            writeln!(f)?;
        }
        Display::fmt(&self.outcome, f)
    }
}

impl<S> Debug for PropertyReport<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl<S> Debug for Report<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}
