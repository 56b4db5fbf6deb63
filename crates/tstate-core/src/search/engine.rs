//! The breadth-first search, level by level.
//!
//! No state of a level is expanded before the whole of the previous one has been, so each state is found at its true
//! depth, whichever thread finds it. Every decision rests on figures summed over the processes, so all take the same.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::examiner::{LevelPlan, Notes};
use super::frontier::Frontier;
use super::history::History;
use super::outbox::{Delivery, Outbox};
use super::pacer::Pacer;
use super::peers::garbled;
use super::tally::Tally;
use super::{CheckKind, Plan, Run};
use crate::budget::{Budget, Reservation, Stop};
use crate::checkpoint::Checkpoints;
use crate::error::Error;
use crate::key::Keys;
use crate::levels::Levels;
use crate::options::Options;
use crate::outcome::{Phase, Progress};
use crate::store::Shards;
use crate::store::sizing::Sizing;

/// Limits and cancellation are noticed, and progress is reported, about this often.
const ROUND: Duration = Duration::from_millis(100);

/// The room for remembering the first expansions, to catch a model that answers differently later.
const ANSWER_BYTES: usize = 40 << 10;

/// The limits that one process can meet alone, in the order in which they win if several do.
const LOCAL_STOPS: [Option<Stop>; 5] =
    [None, Some(Stop::MaxStates), Some(Stop::Memory), Some(Stop::Time), Some(Stop::Cancelled)];

pub struct Engine<'a> {
    pub(crate) run: &'a Run<'a>,
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) options: &'a Options,
    budget: Budget,
    pub(crate) shards: Shards,
    /// The states of the current level that this process has yet to expand.
    pub(crate) current: Frontier,
    /// Up to and including the current one.
    pub(crate) levels: Levels,
    /// This process's share.
    pub(crate) tally: Tally,
    /// The sum over the processes, as of the last round.
    pub(crate) total: Tally,
    pub(super) notes: Notes,
    /// Every level so far, in a search that is rebuilding a trace.
    pub(super) history: Option<History>,
    pub(super) pacer: Pacer,
    pub(super) outboxes: Vec<CachePadded<Mutex<Outbox>>>,
    pub(super) parallel_time: Duration,
    pub(super) idle_time: Duration,
    level_states: u64,
    /// A limit that this process met, which the others have yet to hear of.
    stop: Option<Stop>,
    bookkeeping: Reservation,
    last_progress: Instant,
}

impl<'a> Engine<'a> {
    pub(super) fn new(run: &'a Run, plan: &'a Plan, options: &'a Options, budget: Budget) -> Result<Self, Error> {
        let threads = run.threads.count();
        let processes = run.peers.count();
        let memory = budget.available_bytes();
        let [shard_bits] = run.peers.reduce([Sizing::shard_bits(threads, processes, memory).into()], u64::max)?;
        let mut sizing = Sizing::new(shard_bits as u32, threads, processes, memory, options.spill.is_some());
        // What one process sends, another must have room for.
        [sizing.round_bytes] = run.peers.reduce([sizing.round_bytes], u64::min)?;
        Ok(Self {
            run,
            plan,
            options,
            shards: Shards::new(run.model.word_bits(), sizing, options, &budget)?,
            current: Frontier::default(),
            levels: Levels::default(),
            tally: Tally::new(plan.checks.len()),
            total: Tally::new(plan.checks.len()),
            notes: Notes::default(),
            history: None,
            pacer: Pacer::new(),
            outboxes: (0..threads).map(|_| CachePadded::default()).collect(),
            parallel_time: Duration::ZERO,
            idle_time: Duration::ZERO,
            level_states: 0,
            stop: None,
            bookkeeping: budget.nothing_yet(),
            last_progress: Instant::now(),
            budget,
        })
    }

    /// Searches to the end, or says what stopped it.
    pub(super) fn search(&mut self, mut checkpoints: Option<&mut Checkpoints>) -> Result<Option<Stop>, Error> {
        let resumed = checkpoints.as_mut().map_or(Ok(false), |checkpoints| checkpoints.restore(self))?;
        if !resumed {
            self.seed()?;
        }
        self.level_states = self.levels.iter().last().unwrap_or(0);
        // With only part of the start in hand there is nothing to save, and no level is whole.
        if let (Some(stop), _) = self.agree_on(false)? {
            return self.end_early(stop);
        }
        loop {
            let (unexpanded, found) = self.take_stock()?;
            let verdict = if unexpanded == 0 { self.verdict_stop() } else { None };
            if unexpanded == 0 && found == 0 && self.total.excused_fault.is_none() {
                return Ok(None);
            } else if verdict.is_some() {
                return Ok(verdict);
            }

            let (stop, save) = self.agree_on(checkpoints.as_ref().is_some_and(|checkpoints| checkpoints.is_due()))?;
            let too_deep = (unexpanded == 0 && self.is_last_level()).then_some(Stop::MaxDepth);
            let stop = too_deep.or(self.has_too_many(found).then_some(Stop::MaxStates)).or(stop);
            if let Some(checkpoints) = &mut checkpoints
                && (save || stop.is_some())
                && self.total.hits[self.plan.fault_index()].is_none()
            {
                checkpoints.save(self)?;
            }
            if let Some(stop) = stop {
                return self.end_early(stop);
            }
            if unexpanded == 0 {
                self.open_level(found)?;
                if self.history.is_some() && self.is_last_level() {
                    return Ok(self.agree_on(false)?.0);
                }
            }
            self.advance(self.allowance(if unexpanded == 0 { 0 } else { found }))?;
        }
    }

    /// Puts the initial states in their shards. Every process lists them all, and keeps its own.
    fn seed(&mut self) -> Result<(), Error> {
        let run = self.run;
        let mut own = Keys::default();
        let mut result = Ok(());
        let mut outbox = std::mem::take(&mut *self.outboxes[0].lock());
        outbox.open(&self.shards);
        let mut insert = |keys: &Keys, engine: &mut Self| {
            own.clear();
            let shards = keys.iter().zip(keys.heads()).map(|(key, &head)| (key, engine.shards.index_of(key, head)));
            shards.filter(|&(_, shard)| engine.owns(shard)).for_each(|(key, _)| own.push(key));
            // Lent to the outbox, so that each batch goes on filling the last page.
            outbox.found = std::mem::take(&mut engine.shards.next);
            let to = Delivery::new(&engine.shards, run.peers.rank(), run.peers.count(), None);
            outbox.post_all(&own, None, &to);
            outbox.flush(&to);
            engine.shards.next = std::mem::take(&mut outbox.found);
            engine.can_go_on()?;
            let mut found = engine.shards.found();
            if engine.has_too_many(found) {
                engine.shards.remove_duplicates(&run.threads)?;
                found = engine.shards.found();
            }
            engine.report_progress(0, engine.shards.next.len());
            let too_many = engine.has_too_many(found).then_some(Stop::MaxStates);
            engine.stop = engine.stop.or(too_many);
            run.peers.check()
        };
        run.model.initial(&mut |keys| {
            result = insert(keys, self);
            result.is_ok() && self.stop.is_none()
        })?;
        result
    }

    pub(crate) fn owns(&self, shard: usize) -> bool {
        self.shards.owner(shard) == self.run.peers.rank()
    }

    /// The states of this level that are left, and those found for the next, over all processes.
    fn take_stock(&mut self) -> Result<(u64, u64), Error> {
        let peers = self.run.peers;
        self.can_go_on()?;
        if peers.count() == 1 {
            self.total.clone_from(&self.tally);
        } else {
            if let Some((key, fault)) = self.notes.fault.take() {
                return Err(crate::model::blame(fault, &mut *self.run.model.cursor(false), key.key()));
            }
            let mut bytes = Vec::new();
            self.tally.encode(&mut bytes);
            self.total = Tally::new(self.plan.checks.len());
            for bytes in peers.gather(bytes)? {
                self.total.merge(Tally::decode(self.plan.checks.len(), &mut &bytes[..]).ok_or_else(garbled)?);
            }
        }
        let counts = [self.current.len(), self.shards.found(), self.shards.next.len()];
        let [unexpanded, mut found, certainly_new] = peers.reduce(counts, u64::saturating_add)?;
        self.report_progress(unexpanded, certainly_new);
        if unexpanded == 0 || self.has_too_many(found) {
            found = self.count_found()?;
        }
        Ok((unexpanded, found))
    }

    fn count_found(&mut self) -> Result<u64, Error> {
        self.shards.remove_duplicates(&self.run.threads)?;
        Ok(self.run.peers.reduce([self.shards.found()], u64::saturating_add)?[0])
    }

    /// The limit that any process has met, and whether any wants a checkpoint.
    fn agree_on(&self, save: bool) -> Result<(Option<Stop>, bool), Error> {
        let stop = LOCAL_STOPS.iter().position(|stop| *stop == self.stop).unwrap_or(0);
        let [stop, save] = self.run.peers.reduce([stop as u64, save.into()], u64::max)?;
        Ok((*LOCAL_STOPS.get(stop as usize).ok_or_else(garbled)?, save != 0))
    }

    /// Looks at the budget, spilling if memory is full, and says whether this process can go on.
    pub(crate) fn can_go_on(&mut self) -> Result<bool, Error> {
        self.stop = self.stop.or(self.budget.check().err());
        // While a trace is rebuilt, the first search is still paying for what the model holds.
        let held = || self.run.model.declared().held_bytes.iter().map(|bytes| bytes.load(Relaxed)).sum();
        let bookkeeping = self.levels.size_bytes() + self.history.as_ref().map_or_else(held, History::index_bytes);
        if let Some(more @ 1..) = bookkeeping.checked_sub(self.bookkeeping.bytes()) {
            self.bookkeeping.charge(more);
            self.shards.pool.add_overhead(more as usize);
        }
        if self.shards.pool.is_full() && self.stop.is_none() {
            let mut has_room = false;
            if let Some(disk) = self.shards.disk.clone() {
                self.current.evict(&disk)?;
                self.history.iter_mut().try_for_each(|history| history.keys.evict_full_chunks(&disk))?;
                has_room = self.shards.make_room(&disk, &self.run.threads)?;
            }
            self.stop = (!has_room).then_some(Stop::Memory);
        }
        Ok(self.stop.is_none())
    }

    /// Why the search need not go past the level that has just ended.
    fn verdict_stop(&self) -> Option<Stop> {
        let plan = self.plan;
        let hits = &self.total.hits;
        let checks = || plan.checks.iter().zip(hits);
        let violated = hits[plan.assertion_index()].is_some()
            || checks().any(|(check, hit)| check.kind == CheckKind::Invariant && hit.is_some());
        if hits[plan.fault_index()].is_some() || violated && !self.options.keep_going {
            return Some(Stop::Violation);
        }
        let visits_all = plan.visitor.is_some() && !self.options.passive_visitor;
        let wants_every_state = plan.checks.is_empty() || visits_all || plan.keep_states;
        (!wants_every_state && checks().all(|(_, hit)| hit.is_some())).then_some(Stop::Decided)
    }

    /// Counts the states found so far as a last, partial level, as far as the limits allow.
    fn end_early(&mut self, stop: Stop) -> Result<Option<Stop>, Error> {
        let found = self.count_found()?;
        if !self.is_last_level() {
            self.levels.push(found.min(self.allowance(0).unwrap_or(found)));
        }
        Ok(Some(stop))
    }

    fn open_level(&mut self, states: u64) -> Result<(), Error> {
        self.levels.push(states);
        self.level_states = states;
        self.current.add(self.shards.next.take_chunks());
        if let Some(history) = &mut self.history
            && !history.add_chunks(self.current.chunks(), &self.shards)?
        {
            self.stop = Some(Stop::Memory);
        }
        Ok(())
    }

    /// Whether a next level of `states` can be opened with no more ado.
    #[inline]
    pub(super) fn may_pass_to(&self, states: u64) -> bool {
        let depth_left = self.options.max_depth.map_or(u64::MAX, |most| most - self.levels.depth());
        let earlier_hit = || self.tally.hits.iter().flatten().any(|hit| hit.depth == self.levels.depth());
        states > 0 && depth_left > u64::from(self.history.is_some()) && !earlier_hit()
    }

    #[inline]
    pub(super) fn open_narrow_level(&mut self, keys: &Keys) {
        self.levels.push(keys.len() as u64);
        self.level_states = keys.len() as u64;
        if let Some(history) = &mut self.history {
            history.add_keys(keys, &self.shards);
        }
    }

    /// Whether the successors of the current level lie beyond the limit on depth.
    #[inline]
    fn is_last_level(&self) -> bool {
        self.levels.states() > 0 && self.options.max_depth.is_some_and(|most| self.levels.depth() >= most)
    }

    /// Whether all that matters of the next level is that it has a state: the search ends here, and nothing resumes it.
    pub(super) fn needs_only_one_more(&self) -> bool {
        self.is_last_level() && self.options.checkpoint.directory.is_none()
    }

    /// How many more states may be found beyond `found`, if there is a limit.
    #[inline]
    pub(super) fn allowance(&self, found: u64) -> Option<u64> {
        let most = self.options.max_states.filter(|_| !self.is_last_level())?;
        Some(most.saturating_sub(self.levels.states() + found))
    }

    fn has_too_many(&self, found: u64) -> bool {
        self.allowance(0).is_some_and(|allowance| found > allowance)
    }

    pub(super) fn round_length(&self) -> Duration {
        let every = self.options.checkpoint.every.filter(|_| self.options.checkpoint.directory.is_some());
        ROUND.min(every.unwrap_or(ROUND)).min(self.options.timeout.unwrap_or(ROUND))
    }

    pub(super) fn level_plan(&self) -> LevelPlan<'a> {
        let depth = self.levels.depth();
        let is_open = |&index: &usize| self.total.hits[index].as_ref().is_none_or(|hit| hit.depth == depth);
        LevelPlan {
            model: self.run.model,
            plan: self.plan,
            open: (0..self.plan.checks.len()).filter(is_open).collect(),
            depth,
            keep_going: self.options.keep_going,
            coverage: self.options.coverage,
            visit: true,
            answer_room: ANSWER_BYTES.saturating_sub(self.notes.answer_bytes),
        }
    }

    fn report_progress(&mut self, unexpanded: u64, found: u64) {
        if let Some(report) = self.run.progress
            && self.last_progress.elapsed() >= ROUND / 2
        {
            report(&Progress {
                states: self.levels.states() + found,
                edges: self.total.edges,
                depth: self.levels.depth(),
                level_states: self.level_states,
                level_expanded: self.level_states.saturating_sub(unexpanded),
                memory_bytes: self.shards.pool.used_bytes() as u64,
                elapsed: self.run.started.elapsed(),
                phase: if self.history.is_some() { Phase::Tracing } else { Phase::Exploring },
            });
            self.last_progress = Instant::now();
        }
    }
}
