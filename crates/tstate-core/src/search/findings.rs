//! Turns what a search saw into verdicts, each with no more certainty than the search supports.

use super::examiner::{Examiner, LevelPlan, Notes};
use super::plan::{CheckKind, Plan};
use super::tracer::{Goal, Traces, check_answers, traces};
use crate::budget::Stop;
use crate::error::{Error, ErrorKind, with_trace};
use crate::key::OwnedKey;
use crate::model::{Needs, Successors, blame, describe, expand};
use crate::outcome::{Finding, Outcome, Verdict};
use crate::run::Run;
use crate::search_state::tally::{Hit, Tally};
use crate::trace::Trace;

/// The name under which a failed assertion is reported.
pub const ASSERTIONS: &str = "assertions";

pub struct Evidence<'a> {
    pub run: &'a Run<'a>,
    pub plan: &'a Plan<'a>,
    pub tally: &'a Tally,
    pub notes: &'a Notes,
    pub outcome: &'a Outcome,
}

impl<'a> Evidence<'a> {
    /// One finding for each check, and one more if an assertion failed. A fault is an error, with the way to it.
    pub fn findings(&self) -> Result<Vec<Finding>, Error> {
        let plan = self.plan;
        let hits = &self.tally.hits;
        if let (Some(hit), Some((_, fault))) = (&hits[plan.fault_index()], &self.notes.fault) {
            return Err(self.explain(hit, fault));
        }
        let mut traces = self.traces()?;
        let mut witnessed = |name: &str, verdict, target: usize, hit: &Hit| {
            self.finding(name, verdict, hit, traces.remove(&target).expect("each hit was traced"))
        };

        let mut findings = Vec::new();
        for (index, check) in plan.checks.iter().enumerate() {
            let is_goal = check.kind == CheckKind::Reachable;
            findings.push(match &hits[index] {
                Some(hit) => {
                    witnessed(&check.name, if is_goal { Verdict::Holds } else { Verdict::Violated }, index, hit)?
                }
                None => {
                    Finding { value: self.tally.maxima[index], ..Finding::new(&check.name, self.unwitnessed(is_goal)) }
                }
            });
        }
        if let Some(hit) = &hits[plan.assertion_index()] {
            let mut finding = witnessed(ASSERTIONS, Verdict::Violated, plan.assertion_index(), hit)?;
            let mut successors = Successors::default();
            expand(&mut *self.run.model.cursor(false), last_key(finding.trace.as_ref(), hit).key(), &mut successors)?;
            finding.note = successors.failure.into_iter().chain(finding.note).reduce(|a, b| format!("{a}; {b}"));
            findings.push(finding);
        }
        Ok(findings)
    }

    /// For each target that was hit, the way there or the limit that denied it.
    fn traces(&self) -> Result<Traces, Error> {
        // A state that could not be expanded counts only if it breaks an invariant, which may be another goal's.
        let has_excused = self.tally.excused_fault.is_some();
        let is_broken =
            |&index: &usize| self.plan.checks[index].kind == CheckKind::Invariant && self.tally.hits[index].is_some();
        let excuses: Vec<usize> = (0..self.plan.checks.len()).filter(|index| has_excused && is_broken(index)).collect();
        let goal = |(target, hit): (usize, &'a Option<Hit>)| {
            let check = self.plan.checks.get(target);
            let reads_state_alone = check.is_some_and(|check| check.probe.needs == Needs::State);
            Some(Goal {
                target,
                hit: hit.as_ref()?,
                open: check.map(|_| target).into_iter().chain(excuses.iter().copied()).collect(),
                needs_successors: !reads_state_alone || has_excused,
            })
        };
        let goals: Vec<_> = self.tally.hits.iter().enumerate().filter_map(goal).collect();
        if goals.is_empty() {
            return Ok(Traces::new());
        }
        check_answers(self.run.model, &self.notes.answers)?;
        traces(self.run, &self.outcome.levels, self.level_plan(Vec::new()), goals)
    }

    fn unwitnessed(&self, is_goal: bool) -> Verdict {
        match (self.outcome.stopped_by, self.outcome.collision_probability, is_goal) {
            (Some(_), ..) => Verdict::Unknown,
            (None, None, false) => Verdict::Holds,
            (None, None, true) => Verdict::Violated,
            (None, Some(_), false) => Verdict::ProbablyHolds,
            (None, Some(_), true) => Verdict::ProbablyViolated,
        }
    }

    /// The state alone proves the verdict, so a limit that denies us the trace does not take that away.
    fn finding(
        &self,
        name: &str,
        verdict: Verdict,
        hit: &Hit,
        trace: Result<Trace<OwnedKey>, Stop>,
    ) -> Result<Finding, Error> {
        let mut finding = Finding::new(name, verdict);
        match trace {
            Ok(trace) => finding.trace = Some(trace),
            Err(stop) => {
                let advice = match (stop, self.run.has_advanced()) {
                    (Stop::Memory, _) => "; give it more memory, or let it spill",
                    (_, Some(true)) => "; resume to go on with it",
                    (_, Some(false)) => " before it could save any progress; give it more time",
                    (_, None) => "",
                };
                finding.state = Some(describe(&mut *self.run.model.cursor(false), hit.key.key())?);
                finding.note = Some(format!(
                    "the state is {} steps from the start, but there is no trace: the search for one {}{advice}",
                    hit.depth,
                    stop.reason()
                ));
            }
        }
        Ok(finding)
    }

    /// The fault that a sequential search meets first, with the way to it; or failing that, the one that was met.
    fn explain(&self, hit: &Hit, fault: &Error) -> Error {
        let target = self.plan.fault_index();
        let expands = !self.run.options.skips(hit.depth);
        let was_open = |&index: &usize| {
            let was_checked = expands || self.plan.checks[index].probe.needs == Needs::State;
            was_checked && self.tally.hits[index].as_ref().is_none_or(|other| other.depth == hit.depth)
        };
        let open: Vec<_> = (0..self.plan.checks.len()).filter(was_open).collect();
        let goal = Goal { target, hit, open: open.clone(), needs_successors: expands };
        let traced = traces(self.run, &self.outcome.levels, self.level_plan(Vec::new()), vec![goal]);
        let trace = match traced.and_then(|mut traces| Ok(traces.remove(&target).expect("the goal was traced")?)) {
            Ok(trace) => trace,
            // Lifting the trace showed that the symmetry is wrong, which casts doubt on the fault itself.
            Err(error) if error.kind() == ErrorKind::WrongDeclaration => return error,
            Err(_) => return blame(fault.clone(), &mut *self.run.model.cursor(false), hit.key.key()),
        };
        let mut examiner = Examiner::new(self.level_plan(open)).expanding(expands);
        let last = last_key(Some(&trace), hit);
        if *last != hit.key {
            examiner.examine(last.key());
        }
        with_trace(examiner.notes.fault.map_or_else(|| fault.clone(), |(_, fault)| fault), trace)
    }

    fn level_plan(&self, open: Vec<usize>) -> LevelPlan<'a> {
        LevelPlan {
            model: self.run.model,
            plan: self.plan,
            open,
            depth: 0,
            keep_going: self.run.options.keep_going,
            coverage: false,
            visit: false,
            samples_bounds: false,
            answer_room: 0,
        }
    }
}

fn last_key<'k>(trace: Option<&'k Trace<OwnedKey>>, hit: &'k Hit) -> &'k OwnedKey {
    trace.and_then(|trace| trace.steps().last()).map_or(&hit.key, |step| step.state())
}
