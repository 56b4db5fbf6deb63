//! What simulations and hunts share. Each sees only some of the states, so only a path that it found decides anything.

use super::examiner::{Examiner, LevelPlan};
use super::findings::ASSERTIONS;
use super::plan::{CheckKind, Plan};
use super::shortening::shorten;
use super::tracer::changed_its_mind;
use crate::budget::Stop;
use crate::error::{Error, with_trace};
use crate::key::OwnedKey;
use crate::model::{Successors, describe, expand};
use crate::outcome::{Finding, Outcome, Verdict};
use crate::progress::Phase;
use crate::run::Run;
use crate::search_state::tally::Tally;
use crate::trace::{Trace, trace};

/// Paths start from a sample of this many initial states, if there are more.
const SAMPLED_STARTS: usize = 1 << 16;

impl<'a> Run<'a> {
    /// What is done with each state that is seen.
    pub(super) fn sampling_level(&self, plan: &'a Plan) -> LevelPlan<'a> {
        LevelPlan {
            model: self.model,
            plan,
            open: (0..plan.checks.len()).collect(),
            depth: 0,
            keep_going: self.options.keep_going,
            coverage: self.options.coverage,
            visit: false,
            samples_bounds: false,
            answer_room: 0,
        }
    }

    /// Reservoir sampling, which stops early if there seems to be no end to them.
    pub(super) fn sample_starts(&self, seed: u64) -> Result<Vec<OwnedKey>, Error> {
        let mut starts = Vec::new();
        let mut seen = 0;
        let mut random = fastrand::Rng::with_seed(seed);
        self.model.initial(&mut |keys| {
            for key in keys.iter() {
                seen += 1;
                if starts.len() < SAMPLED_STARTS {
                    starts.push(key.owned());
                } else if let Some(start) = starts.get_mut(random.u64(..seen) as usize) {
                    *start = key.owned();
                }
            }
            seen < 1 << 28 && self.budget.check().is_ok()
        })?;
        Ok(starts)
    }

    /// Adds a finding for each check to `outcome`, from the path that hit each target, if one did.
    pub(super) fn judge_paths(
        &self,
        level: &LevelPlan,
        tally: &Tally,
        mut paths: Vec<Option<Vec<OwnedKey>>>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let plan = level.plan;
        if outcome.stopped_by == Some(Stop::Decided) && plan.awaits_assertions(self.model, true, &paths) {
            let warning = "assertions were checked only in the states seen so far; keep going to see more";
            outcome.warnings.push(warning.into());
        }
        if let Some(path) = paths[plan.fault_index()].take() {
            let (trace, examiner) = self.evidence(level, path, plan.fault_index())?;
            return Err(with_trace(examiner.notes.fault.map_or_else(changed_its_mind, |(_, fault)| fault), trace));
        }
        for (target, path) in paths.into_iter().enumerate().take(plan.fault_index()) {
            let check = plan.checks.get(target);
            let is_reported = check.is_some() || path.is_some();
            let mut finding = Finding::new(check.map_or(ASSERTIONS, |check| &check.name), Verdict::Unknown);
            if let Some(path) = path {
                let (trace, examiner) = self.evidence(level, path, target)?;
                let is_goal = check.is_some_and(|check| check.kind == CheckKind::Reachable);
                finding.verdict = if is_goal { Verdict::Holds } else { Verdict::Violated };
                finding.trace = Some(trace);
                finding.note = examiner.successors.failure.filter(|_| check.is_none());
            }
            finding.value = tally.maxima.get(target).copied().flatten();
            outcome.findings.extend(is_reported.then_some(finding));
        }
        Ok(())
    }

    /// Shortens a path to `target` and replays it. Gives its trace, and an examiner that has just seen its last state.
    fn evidence<'l>(
        &self,
        level: &LevelPlan<'l>,
        path: Vec<OwnedKey>,
        target: usize,
    ) -> Result<(Trace<OwnedKey>, Examiner<'l>), Error> {
        self.budget.enter(Phase::Tracing);
        let path = shorten(level, &self.budget, path, target)?;
        let model = self.model;
        let mut cursor = model.cursor(true);
        let mut successors = Successors::default();
        let mut steps = Vec::new();
        for (position, key) in path.iter().enumerate() {
            let mut action = None;
            if let Some(previous) = position.checked_sub(1) {
                expand(&mut *cursor, path[previous].key(), &mut successors)?;
                let taken = successors.keys.iter().position(|successor| successor == key.key());
                action = successors.actions[taken.ok_or_else(changed_its_mind)?].map(|id| model.names().action(id));
            }
            steps.push((action, key.clone(), describe(&mut *cursor, key.key())?));
        }
        let mut examiner = Examiner::new(level.clone());
        path.last().into_iter().for_each(|last| examiner.examine(last.key()));
        if examiner.tally.hits[target].is_none() {
            return Err(changed_its_mind());
        }
        Ok((model.lift(trace(steps, None))?, examiner))
    }
}

/// Why there is no need to go on, once the targets that are set in `hits` have been hit.
pub fn verdict_stop<T>(level: &LevelPlan, hits: &[Option<T>]) -> Option<Stop> {
    let plan = level.plan;
    let violates = |target: usize| plan.checks.get(target).is_none_or(|check| check.kind == CheckKind::Invariant);
    let ends_run = |target| violates(target) && (!level.keep_going || target == plan.fault_index());
    if hits.iter().enumerate().any(|(target, hit)| hit.is_some() && ends_run(target)) {
        return Some(Stop::Violation);
    }
    let is_decided = !plan.checks.is_empty() && hits[..plan.checks.len()].iter().all(Option::is_some);
    (is_decided && !plan.awaits_assertions(level.model, level.keep_going, hits)).then_some(Stop::Decided)
}
