//! Turns what a search saw into verdicts, each with no more certainty than the search supports.

use super::examiner::{Agenda, Examiner, Notes};
use super::tally::{Hit, Tally};
use super::tracer::{Tracer, check_answers};
use super::{CheckKind, Plan, Run};
use crate::error::{Error, ErrorKind, with_trace};
use crate::key::OwnedKey;
use crate::model::{Successors, blame, describe, expand};
use crate::outcome::{Finding, Outcome, Verdict};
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
        let (plan, hits) = (self.plan, &self.tally.hits);
        if let (Some(hit), Some((_, fault))) = (&hits[plan.fault_index()], &self.notes.fault) {
            return Err(self.explain(hit, fault));
        }
        let deepest = hits.iter().flatten().max_by_key(|hit| hit.depth);
        let mut tracer = deepest.map(|hit| {
            check_answers(self.run.model, &self.notes.answers)?;
            Tracer::new(self.run, hit.depth, &self.outcome.levels, hit)
        });
        let mut witnessed = |name: &str, verdict, target: usize, hit: &Hit| {
            let tracer = tracer.as_mut().expect("there is a hit").as_mut().map_err(|error| error.clone());
            let open = Vec::from_iter((target < plan.checks.len()).then_some(target));
            self.finding(
                name,
                verdict,
                hit,
                tracer.and_then(|tracer| tracer.trace(&self.agenda(open, hit), target, hit)),
            )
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
        trace: Result<Trace<OwnedKey>, Error>,
    ) -> Result<Finding, Error> {
        let mut finding = Finding::new(name, verdict);
        match trace.map_err(|error| (error.kind(), error)) {
            Ok(trace) => finding.trace = Some(trace),
            Err((ErrorKind::Incomplete(stop), _)) => {
                let advice = if stop == crate::Stop::Memory { "; give it more memory, or let it spill" } else { "" };
                finding.state = Some(describe(&mut *self.run.model.cursor(false), hit.key.key())?);
                finding.note = Some(format!(
                    "the state is {} steps from the start, but there is no trace: the search for one {}{advice}",
                    hit.depth,
                    stop.reason()
                ));
            }
            Err((_, error)) => return Err(error),
        }
        Ok(finding)
    }

    /// The fault that a sequential search meets first, with the way to it; or failing that, the one that was met.
    fn explain(&self, hit: &Hit, fault: &Error) -> Error {
        let was_open = |&index: &usize| self.tally.hits[index].as_ref().is_none_or(|other| other.depth == hit.depth);
        let agenda = self.agenda((0..self.plan.checks.len()).filter(was_open).collect(), hit);
        let tracer = Tracer::new(self.run, hit.depth, &self.outcome.levels, hit);
        let Ok(trace) = tracer.and_then(|mut tracer| tracer.trace(&agenda, self.plan.fault_index(), hit)) else {
            return blame(fault.clone(), &mut *self.run.model.cursor(false), hit.key.key());
        };
        let (mut examiner, last) = (Examiner::new(agenda), last_key(Some(&trace), hit));
        if *last != hit.key {
            examiner.examine(last.key());
        }
        with_trace(examiner.notes.fault.map_or_else(|| fault.clone(), |(_, fault)| fault), trace)
    }

    fn agenda(&self, open: Vec<usize>, hit: &Hit) -> Agenda<'a> {
        let (model, keep_going) = (self.run.model, self.run.options.keep_going);
        Agenda {
            model,
            plan: self.plan,
            open,
            depth: hit.depth,
            keep_going,
            coverage: false,
            visit: false,
            answers_wanted: 0,
        }
    }
}

fn last_key<'k>(trace: Option<&'k Trace<OwnedKey>>, hit: &'k Hit) -> &'k OwnedKey {
    trace.and_then(|trace| trace.steps().last()).map_or(&hit.key, |step| step.state())
}
