//! What a run found.

use std::fmt::{self, Debug, Display, Formatter};
use std::time::Duration;

use tstate_core::action::Action;
use tstate_core::outcome::{Finding, Outcome, PropertyKind, Verdict};
use tstate_core::pack::Value;
use tstate_core::trace::{Step, Trace, map_state, map_states};
use tstate_core::{Budget, Stop};

use crate::any_model::Bound;
use crate::fields::FieldValues;
use crate::pipeline::Purpose;

/// The verdicts and figures of a run over states of type `S`. It displays as a summary, with any traces.
#[derive(Clone)]
#[must_use = "a violation is in the report, not in the `Result`; try `assert_holds`"]
pub struct Report<S> {
    /// Without its findings.
    pub(crate) outcome: Outcome,
    pub(crate) purpose: Purpose,
    fields: Option<Vec<FieldValues>>,
    properties: Vec<PropertyReport<S>>,
}

/// The answer for one property.
#[derive(Clone)]
pub struct PropertyReport<S>(pub(crate) Finding<S>);

impl<S> Report<S> {
    pub(crate) fn new(
        mut outcome: Outcome,
        purpose: Purpose,
        fields: Option<Vec<FieldValues>>,
        model: &dyn Bound<S>,
    ) -> Self {
        let typed = |Finding { name, kind, verdict, trace, failing_step, state, value, note }: Finding| {
            let trace = trace.map(|trace| map_states(trace, |key| model.unpack(key.key())));
            let failing_step = failing_step.map(|step| map_state(step, |key| model.unpack(key.key())));
            PropertyReport(Finding { name, kind, verdict, trace, failing_step, state, value, note })
        };
        let properties = std::mem::take(&mut outcome.findings).into_iter().map(typed).collect();
        Self { outcome, purpose, fields, properties }
    }

    /// The number of states. A run that stopped at a verdict counts the levels up to and including that one.
    /// A hunt counts a state each time that it looks at it.
    pub fn states(&self) -> u64 {
        self.outcome.hunt.map_or(self.outcome.levels.states(), |hunt| hunt.states)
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

    /// Whether the counts are those of a [reduced](crate::Explorer::symmetry) state space.
    pub fn is_reduced(&self) -> bool {
        self.outcome.reductions.any()
    }

    /// After a complete search under [symmetry](crate::Explorer::symmetry), the number of states in all the classes. `None`
    /// with a hand-written canonical form or partial-order reduction, or if the number does not fit.
    pub fn unreduced_states(&self) -> Option<u128> {
        self.outcome.unreduced_states
    }

    /// False if anything is violated or unknown, if a limit cut the run short, or if a property that was given was not checked.
    pub fn all_hold(&self) -> bool {
        let holds =
            |property: &PropertyReport<S>| matches!(property.verdict(), Verdict::Holds | Verdict::ProbablyHolds);
        self.properties.iter().all(holds)
            && !self.stopped_by().is_some_and(Stop::is_limit)
            && self.outcome.ignored.is_empty()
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
        self.outcome.coverage.iter().flatten().map(|(action, &count)| (action, count))
    }

    /// Whether actions were counted. A reduced search counts none, even if asked.
    pub fn has_coverage(&self) -> bool {
        self.outcome.coverage.is_some()
    }

    /// The report as if [coverage](Self::coverage) had not been asked for.
    pub fn without_coverage(mut self) -> Self {
        self.outcome.coverage = None;
        self
    }

    /// The report as if [field values](Self::field_values) had not been asked for.
    pub fn without_field_values(self) -> Self {
        Self { fields: None, ..self }
    }

    /// How many values each field took, if [asked for](crate::Explorer::field_values). They miss the states that a reduction
    /// left out, or that a peer or an earlier run expanded.
    pub fn field_values(&self) -> Option<&[FieldValues]> {
        self.fields.as_deref()
    }

    /// Whether the counts include those of a checkpoint.
    pub fn is_resumed(&self) -> bool {
        self.outcome.resumed
    }

    /// With a checkpoint directory, whether the run saved anything that was not there before. If a time limit ended a
    /// run that did not, resuming with the same limit will get no further.
    pub fn has_advanced(&self) -> Option<bool> {
        self.outcome.advanced
    }

    /// The size of what was explored, in one line.
    pub fn size_line(&self) -> String {
        self.outcome.size_line()
    }

    /// What the figures and verdicts cover, a sentence for each point.
    pub fn caveats(&self) -> Vec<String> {
        self.outcome.caveats()
    }

    /// Adds to the [warnings](Self::warnings).
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.outcome.warnings.push(warning.into());
    }

    /// Extends the report over the later phases of a run [within](crate::Explorer::within) `budget`: their time, their
    /// memory, and the limit that ended them, if one did.
    pub fn extend_to(&mut self, budget: &Budget, stopped_by: Option<Stop>) {
        self.outcome.elapsed = budget.progress().elapsed;
        self.outcome.peak_memory_bytes = budget.peak_bytes();
        self.outcome.stopped_by = stopped_by.or(self.outcome.stopped_by);
    }

    /// What a reader should know about the run, in words.
    pub fn warnings(&self) -> &[String] {
        &self.outcome.warnings
    }

    /// For a simulation, the number of walks. Its [edges](Self::edges) are their steps.
    pub fn walks(&self) -> Option<u64> {
        self.outcome.walks
    }

    /// For a [hunt](crate::Explorer::hunt), its seed.
    pub fn seed(&self) -> Option<u64> {
        self.outcome.hunt.map(|hunt| hunt.seed)
    }

    /// The number of threads that searched.
    pub fn threads(&self) -> usize {
        self.outcome.threads
    }

    /// How often the visited states [moved to disk](crate::Explorer::spill).
    pub fn spills(&self) -> u64 {
        self.outcome.spills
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

    /// What the property asks. A failed assertion counts as an invariant.
    pub fn kind(&self) -> PropertyKind {
        self.0.kind
    }

    /// The verdict. For a maximum, it says whether [`value`](Self::value) is the true one.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The counterexample or witness.
    pub fn trace(&self) -> Option<&Trace<S>> {
        self.0.trace.as_ref()
    }

    /// For a failed assertion, the step in which it failed: the first that `succ` gave after it. The trace ends in the
    /// state that this step leaves.
    pub fn failing_step(&self) -> Option<&Step<S>> {
        self.0.failing_step.as_ref()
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
