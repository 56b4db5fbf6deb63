//! Finds the trace that a sequential breadth-first search would, without the search ever storing a parent.
//!
//! That trace is the shortest one that takes the earliest possible successor at each step. So: search again, keeping
//! the levels; going backwards, mark the states of each level that lead to a marked state of the next; then walk
//! forwards, always to the first marked successor. None of it depends on which thread found what.

use rayon::prelude::*;

use super::engine::Engine;
use super::examiner::{Examiner, LevelPlan, digest};
use super::plan::Plan;
use crate::budget::{Budget, Reservation, Stop};
use crate::error::{Error, ErrorKind};
use crate::key::{Key, Keys, OwnedKey};
use crate::levels::Levels;
use crate::model::{Cursor, Model, Successors, blame, describe, expand};
use crate::options::{Options, Store};
use crate::progress::Phase;
use crate::record::{self, Records};
use crate::run::Run;
use crate::search_state::SearchState;
use crate::search_state::history::History;
use crate::search_state::tally::Hit;
use crate::store::Shards;
use crate::store::list::Span;
use crate::store::router::Router;
use crate::store::set::KeySet;
use crate::store::tree::Tree;
use crate::trace::{Step, Trace, trace};

/// A level of at most this many bytes is marked without waking the pool.
const NARROW_BYTES: usize = 1024;

pub struct Tracer<'a> {
    run: &'a Run<'a>,
    budget: Budget,
    levels: History,
    /// Emptied, and kept for its pages, its disk and the parts of `levels`.
    shards: Shards,
    marked: KeySet,
    /// The memory of the traces so far.
    traces: Vec<Reservation>,
}

/// Expands again the states whose first answers were remembered, and fails at one that now answers differently.
pub fn check_answers(model: &dyn Model, answers: &[(OwnedKey, u64)]) -> Result<(), Error> {
    let mut cursor = model.cursor(false);
    let mut successors = Successors::default();
    for (key, first_answer) in answers {
        expand(&mut *cursor, key.key(), &mut successors)?;
        if digest(&successors.keys) != *first_answer {
            return Err(blame(changed_its_mind(), &mut *cursor, key.key()));
        }
    }
    Ok(())
}

/// The error for a state whose successors are not what they were.
pub fn changed_its_mind() -> Error {
    impure("`succ` gave other successors when it was called again")
}

fn impure(symptom: &str) -> Error {
    let advice = "a model must be a pure function of the state: look for counters, randomness, clocks, and iteration \
                  over a hash map";
    Error::new(ErrorKind::Nondeterministic, format!("{symptom}; {advice}"))
}

impl<'a> Tracer<'a> {
    /// Searches again as far as `hit`. Fails as [`ErrorKind::Incomplete`] if memory runs out or the run is cancelled.
    pub fn new(run: &'a Run, first_levels: &Levels, hit: &Hit) -> Result<Self, Error> {
        // Having found the violation in time, a user would not thank us for withholding the way to it.
        let budget = run.budget.without_deadline();
        budget.enter(Phase::Tracing);
        let depth = hit.depth;
        let Options { store, spill, .. } = run.options.clone();
        let options = Options { store, spill, max_depth: Some(depth), skip_last_level: true, ..Options::default() };
        let again = Run { options: &options, budget: budget.clone(), ..run.clone() };
        let plan = Plan::default();
        let state =
            SearchState { history: Some(History::default()), ..SearchState::new(&again, 0)?.sharing_parts(run) };
        let mut engine = Engine::new(&again, &plan, state);
        if let Some(stop) = engine.search(None)?.filter(|&stop| stop.is_limit() && stop != Stop::MaxDepth) {
            return Err(stop.into());
        }
        let SearchState { history, mut shards, levels, .. } = engine.state;
        let mut history = history.unwrap_or_default();
        if let Some(disk) = shards.disk.as_ref().filter(|_| shards.spills > 0) {
            history.keys.evict_full_chunks(disk)?;
        }
        shards.iter_mut().for_each(|shard| shard.clear());
        let marked = KeySet::new(Router::new(run.model.description().word_bits, 0), 0, Store::Exact, &shards.pool);
        let tracer = Self { run, traces: Vec::new(), budget, levels: history, shards, marked };
        let same_sizes = store != Store::Exact || levels.iter().zip(first_levels.iter()).all(|(now, then)| now == then);
        if levels.states() == 0 || levels.depth() != depth || !same_sizes {
            return Err(tracer.not_found_again(hit));
        }
        Ok(tracer)
    }

    fn not_found_again(&self, hit: &Hit) -> Error {
        let symptom = "a second search, for the way to this state, did not go as the first had";
        blame(impure(symptom), &mut *self.run.model.cursor(false), hit.key.key())
    }

    /// The trace to the first state of the hit's level that is a hit for `target` under `level_plan`.
    pub fn trace(&mut self, level_plan: &LevelPlan, target: usize, hit: &Hit) -> Result<Trace<OwnedKey>, Error> {
        let depth = hit.depth as usize;
        let mut marks = History::default();

        let is_fault = target == level_plan.plan.fault_index();
        let mut flags = Flags::new(self.levels.level(depth).collect());
        self.flag(
            &mut flags,
            &mut Examiner::new(level_plan.clone()),
            &|| Examiner::new(level_plan.clone()),
            &|examiner, key| {
                examiner.tally.hits[target] = None;
                if !(is_fault && examiner.has_given_up()) {
                    examiner.examine(key);
                }
                // A fault may not happen twice, and the way to it is still worth having.
                Ok(examiner.tally.hits[target].is_some() || is_fault && key == hit.key.key())
            },
        )?;
        self.share(&flags, &mut marks)?;

        let model = self.run.model;
        let new_expander = || (model.cursor(false), Successors::default());
        let mut expander = new_expander();
        for level in (0..depth).rev() {
            let mut flags = Flags::new(self.levels.level(level).collect());
            let mut targets = marks.level(depth - level - 1).peekable();
            while targets.peek().is_some() {
                load(&mut self.marked, &mut targets, &self.shards)?;
                let marked = &self.marked;
                self.flag(&mut flags, &mut expander, &new_expander, &|(cursor, successors), key| {
                    expand(&mut **cursor, key, successors)?;
                    Ok(first_member(&successors.keys, marked).is_some())
                })?;
            }
            drop(targets);
            self.marked.clear();
            self.share(&flags, &mut marks)?;
            self.run.report(|_| {});
        }
        self.walk(&marks, hit)
    }

    /// Flags the states that pass `test`, using `scratch` on this thread or `new_scratch` on the pool's.
    fn flag<T>(
        &self,
        flags: &mut Flags,
        scratch: &mut T,
        new_scratch: &(dyn Fn() -> T + Sync),
        test: &(dyn Fn(&mut T, Key) -> Result<bool, Error> + Sync),
    ) -> Result<(), Error> {
        let budget = &self.budget;
        let parts = self.shards.parts.as_ref();
        let flag_span = |scratch: &mut T, (span, bits): &mut (Span, Vec<u64>)| {
            let mut tree = Tree::default();
            for (index, key) in span.read(&mut Vec::new())?.enumerate() {
                if index % 64 == 0 {
                    if budget.check().is_err() {
                        break;
                    }
                    bits.resize(bits.len().max(index / 64 + 1), 0);
                }
                if bits[index / 64] >> (index % 64) & 1 == 0 && test(scratch, tree.whole(parts, key))? {
                    bits[index / 64] |= 1 << (index % 64);
                }
            }
            Ok::<(), Error>(())
        };
        if flags.0.iter().map(|(span, _)| span.size_bytes()).sum::<usize>() <= NARROW_BYTES {
            flags.0.iter_mut().try_for_each(|span| flag_span(scratch, span))
        } else {
            self.run.threads.pool()?.install(|| flags.0.par_iter_mut().try_for_each_init(new_scratch, flag_span))
        }
    }

    /// Adds the states that any process flagged to `marks`, as one level.
    fn share(&self, flags: &Flags, marks: &mut History) -> Result<(), Error> {
        let peers = self.run.peers;
        let mut spans = flags.0.iter();
        let mut buffer = Vec::new();
        let mut fitted = true;
        loop {
            let mut records = Vec::new();
            if let Some((span, bits)) = spans.next() {
                let is_set = |index: usize| bits.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1);
                let flagged = span.read(&mut buffer)?.enumerate().filter(|(index, _)| is_set(*index));
                let mut tree = Tree::default();
                flagged.for_each(|(_, key)| record::append(&mut records, tree.whole(self.shards.parts.as_ref(), key)));
            }
            for records in peers.gather(records)? {
                fitted = fitted && marks.extend(Records(&records), &self.shards)?;
            }
            let state = [spans.len() as u64, (!fitted).into(), self.budget.check().is_err().into()];
            match peers.reduce(state, u64::max)? {
                [_, 1, _] => return Err(Stop::Memory.into()),
                [_, _, 1] => return Err(Stop::Cancelled.into()),
                [0, ..] => break,
                _ => {}
            }
        }
        marks.end_level();
        Ok(())
    }

    /// `marks` holds the deepest level first.
    fn walk(&mut self, marks: &History, hit: &Hit) -> Result<Trace<OwnedKey>, Error> {
        let model = self.run.model;
        let depth = hit.depth as usize;
        let mut start: Option<(u64, OwnedKey)> = None;
        let mut targets = marks.level(depth).peekable();
        while targets.peek().is_some() {
            load(&mut self.marked, &mut targets, &self.shards)?;
            let mut passed = 0;
            let mut first = None;
            model.initial(&mut |keys| {
                first = first_member(keys, &self.marked).map(|index| (passed + index as u64, keys.get(index).owned()));
                passed += keys.len() as u64;
                first.is_none()
            })?;
            start = start.into_iter().chain(first).min();
        }
        let (_, mut key) = start.ok_or_else(|| self.not_found_again(hit))?;

        let mut cursor = model.cursor(true);
        let mut successors = Successors::default();
        let mut again = Successors::default();
        let cursor: &mut dyn Cursor = &mut *cursor;
        let mut memory = self.budget.nothing_yet();
        let mut steps = vec![(None, key.clone(), describe(cursor, key.key())?)];
        for level in (0..depth).rev() {
            expand(cursor, key.key(), &mut successors)?;
            expand(cursor, key.key(), &mut again)?;
            let mut targets = marks.level(level).peekable();
            let mut first = None;
            while targets.peek().is_some() {
                load(&mut self.marked, &mut targets, &self.shards)?;
                first = first.into_iter().chain(first_member(&successors.keys, &self.marked)).min();
            }
            let Some(index) = first.filter(|_| successors == again) else {
                return Err(crate::error::with_trace(changed_its_mind(), trace(steps, None)));
            };
            key = successors.keys.get(index).owned();
            let action = successors.actions[index].map(|id| model.names().action(id));
            let fields = describe(cursor, key.key())?;
            if self.run.options.within.is_some() {
                memory
                    .grow((2 * size_of::<Step<OwnedKey>>() + record::room(key.key()) + fields.size_bytes()) as u64)?;
            }
            steps.push((action, key.clone(), fields));
        }
        self.traces.push(memory);
        self.marked.clear();
        model.lift(trace(steps, None))
    }
}

/// A bit for each state of a level.
struct Flags<'a>(Vec<(Span<'a>, Vec<u64>)>);

impl<'a> Flags<'a> {
    fn new(spans: Vec<Span<'a>>) -> Self {
        Self(spans.into_iter().map(|span| (span, Vec::new())).collect())
    }
}

/// Replaces `set` with as many of `spans` as memory allows, and at least one.
fn load<'a>(set: &mut KeySet, spans: &mut impl Iterator<Item = Span<'a>>, shards: &Shards) -> Result<(), Error> {
    set.clear();
    // A table that grows is in memory twice for a moment.
    let room = shards.pool.soft_limit_bytes().saturating_sub(shards.pool.used_bytes()) / 3;
    let mut buffer = Vec::new();
    for span in spans {
        span.read(&mut buffer)?.for_each(|key| _ = set.insert(key, key.head()));
        if set.size_bytes() > room {
            break;
        }
    }
    Ok(())
}

fn first_member(keys: &Keys, set: &KeySet) -> Option<usize> {
    keys.iter().zip(keys.heads()).position(|(key, &head)| set.place_of(key, head).is_some())
}
