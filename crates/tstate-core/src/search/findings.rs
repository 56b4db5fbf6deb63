//! Turns what a search saw into verdicts, each with no more certainty than the search supports.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::examiner::{Examiner, LevelPlan, Notes};
use super::plan::{CheckKind, Plan};
use super::tracer::{Tracer, check_answers};
use crate::budget::Stop;
use crate::error::{Error, ErrorKind, with_trace};
use crate::key::OwnedKey;
use crate::model::{Successors, blame, describe, expand};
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
    ///
    /// One second search serves them all, so the deepest goes first. If there is no room for that, a shallower one may
    /// still fit.
    fn traces(&self) -> Result<BTreeMap<usize, Result<Trace<OwnedKey>, Stop>>, Error> {
        let mut hits: Vec<_> = (0..).zip(&self.tally.hits).filter_map(|(at, hit)| Some((at, hit.as_ref()?))).collect();
        hits.sort_by_key(|(_, hit)| Reverse(hit.depth));
        if !hits.is_empty() {
            check_answers(self.run.model, &self.notes.answers)?;
        }
        let mut traces = BTreeMap::new();
        for &(target, hit) in &hits {
            if let Some(trace) = Tracer::recall(self.run, target, hit).transpose() {
                traces.insert(target, within_limits(trace)?);
            }
        }
        hits.retain(|(target, _)| !traces.contains_key(target));
        let mut kept = None;
        for level in hits.chunk_by(|(_, one), (_, other)| one.depth == other.depth) {
            let first = level[0].1;
            let mut tracer = kept.take().map_or_else(|| Tracer::new(self.run, &self.outcome.levels, first), Ok);
            for &(target, hit) in level {
                let level_plan =
                    self.level_plan(Vec::from_iter((target < self.plan.checks.len()).then_some(target)), hit);
                let trace =
                    tracer.as_mut().map_err(|error| error.clone()).and_then(|t| t.trace(&level_plan, target, hit));
                traces.insert(target, within_limits(trace)?);
            }
            kept = tracer.ok().filter(|_| level.iter().all(|(target, _)| traces[target].is_ok()));
        }
        Ok(traces)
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
        let was_open = |&index: &usize| self.tally.hits[index].as_ref().is_none_or(|other| other.depth == hit.depth);
        let level_plan = self.level_plan((0..self.plan.checks.len()).filter(was_open).collect(), hit);
        let tracer = Tracer::new(self.run, &self.outcome.levels, hit);
        let trace = match tracer.and_then(|mut tracer| tracer.trace(&level_plan, self.plan.fault_index(), hit)) {
            Ok(trace) => trace,
            // Lifting the trace showed that the symmetry is wrong, which casts doubt on the fault itself.
            Err(error) if error.kind() == ErrorKind::WrongDeclaration => return error,
            Err(_) => return blame(fault.clone(), &mut *self.run.model.cursor(false), hit.key.key()),
        };
        let mut examiner = Examiner::new(level_plan);
        let last = last_key(Some(&trace), hit);
        if *last != hit.key {
            examiner.examine(last.key());
        }
        with_trace(examiner.notes.fault.map_or_else(|| fault.clone(), |(_, fault)| fault), trace)
    }

    fn level_plan(&self, open: Vec<usize>, hit: &Hit) -> LevelPlan<'a> {
        let model = self.run.model;
        let keep_going = self.run.options.keep_going;
        LevelPlan {
            model,
            plan: self.plan,
            open,
            depth: hit.depth,
            keep_going,
            coverage: false,
            visit: false,
            samples_bounds: false,
            answer_room: 0,
        }
    }
}

/// Tells a limit from a failure.
fn within_limits<T>(result: Result<T, Error>) -> Result<Result<T, Stop>, Error> {
    result.map(Ok).or_else(|error| error.stop().map(Err).ok_or(error))
}

fn last_key<'k>(trace: Option<&'k Trace<OwnedKey>>, hit: &'k Hit) -> &'k OwnedKey {
    trace.and_then(|trace| trace.steps().last()).map_or(&hit.key, |step| step.state())
}
