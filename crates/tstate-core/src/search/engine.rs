//! The breadth-first search, level by level.
//!
//! No state of a level is expanded before the whole of the previous one has been, so each state is found at its true
//! depth, whichever thread finds it. Every decision rests on figures summed over the processes, so all take the same.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use super::examiner::{LevelPlan, Notes};
use super::herald::Herald;
use super::limiter::Limiter;
use super::plan::{CheckKind, Plan};
use super::rounds::{Round, Workers};
use crate::budget::Stop;
use crate::checkpoint::Checkpoints;
use crate::error::Error;
use crate::key::Keys;
use crate::model::{Needs, Probe};
use crate::outcome::Verdict;
use crate::peers::garbled;
use crate::progress::Phase;
use crate::run::{ROUND, Run};
use crate::search_state::SearchState;
use crate::search_state::tally::Tally;

/// The room for remembering the first expansions, to catch a model that answers differently later.
const ANSWER_BYTES: usize = 40 << 10;

pub struct Engine<'a> {
    run: &'a Run<'a>,
    plan: &'a Plan<'a>,
    pub limiter: Limiter<'a>,
    pub state: SearchState,
    pub notes: Notes,
    pub workers: Workers,
    herald: Herald,
    /// Whether any state was checked without being expanded, so that it is not known what follows.
    pub has_skipped: bool,
}

impl<'a> Engine<'a> {
    pub fn new(run: &'a Run, plan: &'a Plan, state: SearchState) -> Self {
        let workers = Workers::new(run.threads.count());
        Self {
            run,
            plan,
            limiter: Limiter::new(run),
            state,
            notes: Notes::default(),
            workers,
            herald: Herald::default(),
            has_skipped: false,
        }
    }

    /// Searches to the end, or says what stopped it.
    pub(super) fn search(&mut self, mut checkpoints: Option<&mut Checkpoints>) -> Result<Option<Stop>, Error> {
        match &mut checkpoints {
            Some(checkpoints) if checkpoints.resumed => {
                let next_level = checkpoints.restore_figures(self.run, &mut self.state);
                self.herald.tell(self.run, self.plan, &self.state.total);
                if let Some(ending) = next_level.and_then(|found| self.ending(found)) {
                    return Ok(ending);
                }
                self.run.budget.aside(Phase::Exploring, Phase::Resuming, || {
                    checkpoints.restore(self.run, &mut self.state, &mut |state| self.limiter.can_go_on(state))
                })?;
            }
            _ => self.run.budget.aside(Phase::Exploring, Phase::Starting, || self.seed())?,
        }
        self.go_on(checkpoints)
    }

    fn go_on(&mut self, mut checkpoints: Option<&mut Checkpoints>) -> Result<Option<Stop>, Error> {
        // With only part of the start in hand there is nothing to save, and no level is whole.
        if let (Some(stop), _) = self.limiter.agree(false)? {
            return self.end_early(stop);
        }
        loop {
            let (unexpanded, found) = self.take_stock()?;
            self.herald.tell(self.run, self.plan, &self.state.total);
            let next_level = (unexpanded == 0).then_some(found);
            if let Some(ending) = next_level.and_then(|found| self.ending(found)) {
                self.save(&mut checkpoints, next_level)?;
                return Ok(ending);
            }

            let (stop, save) =
                self.limiter.agree(checkpoints.as_ref().is_some_and(|checkpoints| checkpoints.is_due()))?;
            let too_deep = (unexpanded == 0 && self.is_last_level()).then_some(Stop::MaxDepth);
            let stop = too_deep.or(self.has_too_many(found).then_some(Stop::MaxStates)).or(stop);
            if save || stop.is_some() {
                self.save(&mut checkpoints, next_level)?;
            }
            if let Some(stop) = stop {
                return self.end_early(stop);
            }
            if unexpanded == 0 {
                self.state.open_level(found);
            }
            if !self.has_skipped && self.run.options.skips(self.state.levels.depth()) {
                // The last checkpoint has these states still to be expanded, as a deeper run needs them.
                self.save(&mut checkpoints, None)?;
                self.has_skipped = true;
            }
            self.advance(if unexpanded == 0 { 0 } else { found })?;
        }
    }

    /// How the search ends, if it does, when a level is over and the next has `found` states.
    fn ending(&self, found: u64) -> Option<Option<Stop>> {
        let is_complete = found == 0 && self.state.total.excused_fault.is_none() && !self.has_skipped;
        if is_complete { Some(None) } else { self.verdict_stop().map(Some) }
    }

    /// A fault is not saved, so that a resumed run meets it again and can say what it is.
    fn save(&mut self, checkpoints: &mut Option<&mut Checkpoints>, next_level: Option<u64>) -> Result<(), Error> {
        let may_save = self.state.total.hits[self.plan.fault_index()].is_none() && !self.has_skipped;
        let Some(checkpoints) = checkpoints.as_mut().filter(|_| may_save) else { return Ok(()) };
        checkpoints.bounds.merge(std::mem::take(&mut self.notes.bounds));
        checkpoints.save(self.run, &mut self.state, next_level)
    }

    /// Puts the initial states in their shards. Every process lists them all, and keeps its own.
    fn seed(&mut self) -> Result<(), Error> {
        let run = self.run;
        let most_bytes = run.threads.count() * self.state.shards.sizing.block_bytes();
        let mut waiting = Vec::new();
        let mut states = 0;
        let mut bytes = 0;
        let mut since = Instant::now();
        // A panic in the progress callback must not be taken for the model's.
        let mut result = Ok(Ok(()));
        run.model.initial(&mut |keys| {
            states += keys.len() as u64;
            bytes += keys.size_bytes();
            waiting.push(keys.clone());
            // They are gathered until all threads have work, or a limit may have been met.
            let may_be_last = self.has_too_many(states) || run.budget.check().is_err();
            if bytes >= most_bytes || may_be_last || since.elapsed() >= ROUND / 2 {
                result = catch_unwind(AssertUnwindSafe(|| self.admit(&waiting)));
                waiting.clear();
                states = self.state.shards.found();
                bytes = 0;
                since = Instant::now();
            }
            matches!(result, Ok(Ok(()))) && self.limiter.stop.is_none()
        })?;
        result.unwrap_or_else(|panic| resume_unwind(panic))?;
        if waiting.is_empty() { Ok(()) } else { self.admit(&waiting) }
    }

    /// Adds those keys of `batches` that are this process's to the next level.
    fn admit(&mut self, batches: &[Keys]) -> Result<(), Error> {
        let run = self.run;
        self.workers.admit(run, batches, &mut self.state.shards)?;
        self.limiter.can_go_on(&mut self.state)?;
        let mut found = self.state.shards.found();
        if self.has_too_many(found) {
            self.state.shards.remove_duplicates(&run.threads)?;
            found = self.state.shards.found();
        }
        self.report_progress(0, self.state.shards.next.len());
        self.limiter.stop = self.limiter.stop.or(self.has_too_many(found).then_some(Stop::MaxStates));
        Ok(())
    }

    /// The states of this level that are left, and those found for the next, over all processes.
    fn take_stock(&mut self) -> Result<(u64, u64), Error> {
        let peers = self.run.peers;
        self.limiter.can_go_on(&mut self.state)?;
        if peers.count() == 1 {
            self.state.total.clone_from(&self.state.tally);
        } else {
            if let Some((key, fault)) = self.notes.fault.take() {
                return Err(crate::model::blame(fault, &mut *self.run.model.cursor(false), key.key()));
            }
            let mut bytes = Vec::new();
            self.state.tally.encode(&mut bytes);
            self.state.total = Tally::new(self.plan.checks.len());
            for bytes in peers.gather(bytes)? {
                self.state.total.merge(Tally::decode(self.plan.checks.len(), &mut &bytes[..]).ok_or_else(garbled)?);
            }
        }
        let counts = [self.state.current.len(), self.state.shards.found(), self.state.shards.next.len()];
        let [unexpanded, mut found, certainly_new] = peers.reduce(counts, u64::saturating_add)?;
        self.report_progress(unexpanded, certainly_new);
        if unexpanded == 0 || self.has_too_many(found) {
            found = self.count_found()?;
        }
        Ok((unexpanded, found))
    }

    fn count_found(&mut self) -> Result<u64, Error> {
        self.state.shards.remove_duplicates(&self.run.threads)?;
        Ok(self.run.peers.reduce([self.state.shards.found()], u64::saturating_add)?[0])
    }

    /// Why the search need not go past the level that has just ended.
    fn verdict_stop(&self) -> Option<Stop> {
        let plan = self.plan;
        let hits = &self.state.total.hits;
        let checks = || plan.checks.iter().zip(hits);
        let formulas = self.run.lookout.and_then(|lookout| lookout.look(self.state.levels.states()));
        let violated = formulas == Some(Verdict::Violated)
            || hits[plan.assertion_index()].is_some()
            || checks().any(|(check, hit)| check.kind == CheckKind::Invariant && hit.is_some());
        if hits[plan.fault_index()].is_some() || violated && !self.run.options.keep_going {
            return Some(Stop::Violation);
        }
        let wants_every_state = plan.exhaustive
            || formulas.is_none() && (plan.checks.is_empty() || plan.precedes_graph)
            || plan.awaits_assertions(self.run.model, self.run.options.keep_going, hits);
        (!wants_every_state && checks().all(|(_, hit)| hit.is_some())).then_some(Stop::Decided)
    }

    /// Counts the states found so far as a last, partial level, as far as the limits allow.
    fn end_early(&mut self, stop: Stop) -> Result<Option<Stop>, Error> {
        let found = self.count_found()?;
        if !self.is_last_level() {
            self.state.levels.push(found.min(self.allowance(0).unwrap_or(found)));
        }
        Ok(Some(stop))
    }

    /// Expands some or all of the current level, for which `found` states have been found; on narrow levels, perhaps many.
    fn advance(&mut self, found: u64) -> Result<(), Error> {
        let options = self.run.options;
        let every = options.checkpoint.every.filter(|_| options.checkpoint.directory.is_some());
        let round = Round {
            run: self.run,
            level: self.level_plan(),
            length: [every, self.run.budget.time_left()].into_iter().flatten().fold(ROUND, Duration::min),
            allowance: self.allowance(found),
            // The search ends here, and nothing resumes it.
            needs_only_one_more: self.is_last_level() && options.checkpoint.directory.is_none(),
        };
        self.notes.merge(self.workers.advance(&round, &mut self.state)?);
        self.limiter.stop = self.limiter.stop.or(self.notes.stop.take());
        Ok(())
    }

    /// Whether the successors of the current level lie beyond the limit on depth.
    fn is_last_level(&self) -> bool {
        self.run.options.is_last_level(&self.state.levels)
    }

    /// How many more states may be found beyond `found`, if there is a limit.
    fn allowance(&self, found: u64) -> Option<u64> {
        Some(self.run.options.states_left(&self.state.levels)?.saturating_sub(found))
    }

    fn has_too_many(&self, found: u64) -> bool {
        self.allowance(0).is_some_and(|allowance| found > allowance)
    }

    fn level_plan(&self) -> LevelPlan<'a> {
        let depth = self.state.levels.depth();
        let is_open = |&index: &usize| self.state.total.hits[index].as_ref().is_none_or(|hit| hit.depth == depth);
        let can_judge = |probe: &Probe| !self.has_skipped || probe.needs == Needs::State;
        LevelPlan {
            model: self.run.model,
            plan: self.plan,
            open: (0..self.plan.checks.len())
                .filter(is_open)
                .filter(|&at| can_judge(&self.plan.checks[at].probe))
                .collect(),
            depth,
            keep_going: self.run.options.keep_going,
            coverage: self.run.options.coverage,
            visit: self.plan.visitor.iter().all(can_judge),
            samples_bounds: !self.plan.constraints.is_empty() && self.run.options.checkpoint.directory.is_some(),
            answer_room: ANSWER_BYTES.saturating_sub(self.notes.answer_bytes),
        }
    }

    fn report_progress(&self, unexpanded: u64, found: u64) {
        let SearchState { levels, total, shards, .. } = &self.state;
        self.run.report(|progress| {
            progress.states = levels.states() + found;
            progress.edges = total.edges;
            progress.depth = levels.depth();
            progress.level_states = levels.last();
            progress.level_expanded = levels.last().saturating_sub(unexpanded);
            progress.memory_bytes = shards.pool.used_bytes() as u64;
        });
    }
}
