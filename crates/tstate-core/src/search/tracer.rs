//! Finds the trace that a sequential breadth-first search would, without the search ever storing a parent.
//!
//! That trace is the shortest one that takes the earliest possible successor at each step. So: search again, keeping
//! the levels; going backwards, mark the states of each level that lead to a marked state of the next; then walk
//! forwards, always to the first marked successor. None of it depends on which thread found what.

use rayon::prelude::*;

use super::engine::Engine;
use super::examiner::{Examiner, LevelPlan};
use super::limiter::agree;
use super::plan::Plan;
use crate::budget::{Reservation, Stop};
use crate::checkpoint::StageReader;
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
use crate::store::parts::Parts;
use crate::store::router::Router;
use crate::store::set::KeySet;
use crate::store::tree::Tree;
use crate::trace::{Step, Trace, trace};

/// A level of at most this many bytes is marked without waking the pool.
const NARROW_BYTES: usize = 1024;

/// The stage that holds the levels of the second search.
const LEVELS: &str = "levels";

pub struct Tracer<'a> {
    run: Run<'a>,
    levels: History,
    /// How many of them the checkpoint has.
    saved_levels: u64,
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
        if successors.keys.digest() != *first_answer {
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
    /// Searches again as far as `hit`. Fails as [`ErrorKind::Incomplete`] at a limit.
    pub fn new(run: &Run<'a>, first_levels: &Levels, hit: &Hit) -> Result<Self, Error> {
        let run = Run { budget: run.budget.with_grace(), ..run.clone() };
        run.budget.enter(Phase::Tracing);
        let depth = hit.depth;
        let mut saved = open_stage(&run, LEVELS, "")?;
        let saved_levels = saved.as_ref().map_or(0, |(_, count)| *count);
        let Options { store, spill, .. } = run.options.clone();
        let options = Options { store, spill, max_depth: Some(depth), skip_last_level: true, ..Options::default() };
        let again = Run { options: &options, ..run.clone() };
        let plan = Plan::default();
        let state =
            SearchState { history: Some(History::default()), ..SearchState::new(&again, 0)?.sharing_parts(&run) };
        let mut engine = Engine::new(&again, &plan, state);
        let stop = match &mut saved {
            Some((file, _)) => engine.search_after(file, saved_levels.min(depth + 1))?,
            None => engine.search(None)?,
        };
        let SearchState { history, mut shards, levels, .. } = engine.state;
        let mut history = history.unwrap_or_default();
        if let Some(stop) = stop.filter(|&stop| stop.is_limit() && stop != Stop::MaxDepth) {
            save_if_longer(&run, LEVELS, "", &history, shards.parts.as_ref(), saved_levels)?;
            return Err(stop.into());
        }
        if let Some(disk) = shards.disk.as_ref().filter(|_| shards.spills > 0) {
            history.keys.evict_full_chunks(disk)?;
        }
        shards.iter_mut().for_each(|shard| shard.clear());
        let tracer = Self::with(run, history, saved_levels, shards);
        let same_sizes = store != Store::Exact || levels.iter().zip(first_levels.iter()).all(|(now, then)| now == then);
        if levels.states() == 0 || levels.depth() != depth || !same_sizes {
            return Err(tracer.not_found_again(hit));
        }
        Ok(tracer)
    }

    fn with(run: Run<'a>, levels: History, saved_levels: u64, shards: Shards) -> Self {
        let marked = KeySet::new(Router::new(run.model.description().word_bits, 0), 0, Store::Exact, &shards.pool);
        Self { run, levels, saved_levels, shards, marked, traces: Vec::new() }
    }

    /// The trace for `target`, if an earlier run found it.
    pub fn recall(run: &Run<'a>, target: usize, hit: &Hit) -> Result<Option<Trace<OwnedKey>>, Error> {
        let run = Run { budget: run.budget.with_grace(), ..run.clone() };
        let (name, question) = marks_stage(target, hit);
        let saved = open_stage(&run, &name, &question)?;
        let Some((mut file, count)) = saved.filter(|(_, count)| *count > hit.depth) else { return Ok(None) };
        let shards = SearchState::new(&run, 0)?.shards;
        let marks = History::load(&mut file, count, &shards)?;
        let mut tracer = Self::with(run, History::default(), 0, shards);
        tracer.run.model.lift(tracer.walk(&marks, hit)?).map(Some)
    }

    fn not_found_again(&self, hit: &Hit) -> Error {
        let symptom = "a second search, for the way to this state, did not go as the first had";
        blame(impure(symptom), &mut *self.run.model.cursor(false), hit.key.key())
    }

    /// The trace to the first state of the hit's level that is a hit for `target` under `level_plan`.
    pub fn trace(&mut self, level_plan: &LevelPlan, target: usize, hit: &Hit) -> Result<Trace<OwnedKey>, Error> {
        let (name, question) = marks_stage(target, hit);
        let saved = open_stage(&self.run, &name, &question)?;
        let mut marks =
            saved.map_or(Ok(History::default()), |(mut file, count)| History::load(&mut file, count, &self.shards))?;
        let saved_marks = marks.count();
        let walked = self.mark(&mut marks, level_plan, target, hit).and_then(|()| {
            let walked = self.walk(&marks, hit);
            // A limit that one process meets on its walk must end the tracing for all.
            match agree(self.run.peers, walked.as_ref().err().and_then(Error::stop), false)? {
                (Some(stop), _) => Err(stop.into()),
                _ => walked,
            }
        });
        match &walked {
            // The marks on the way are all that another run needs.
            Ok(trace) => self.run.save_stage(&name, &question, |out| {
                out.numbers([trace.steps().len() as u64])?;
                trace.steps().iter().rev().try_for_each(|step| out.keys([step.state().key()]))
            })?,
            Err(error) if error.stop().is_some() => {
                save_if_longer(&self.run, LEVELS, "", &self.levels, self.shards.parts.as_ref(), self.saved_levels)?;
                self.saved_levels = self.saved_levels.max(self.levels.count());
                save_if_longer(&self.run, &name, &question, &marks, None, saved_marks)?;
            }
            Err(_) => {}
        }
        self.run.model.lift(walked?)
    }

    /// Adds to `marks` the levels that it lacks, from the hit's back to the first.
    fn mark(&mut self, marks: &mut History, level_plan: &LevelPlan, target: usize, hit: &Hit) -> Result<(), Error> {
        let depth = hit.depth as usize;
        if marks.count() == 0 {
            self.mark_hits(marks, level_plan, target, hit)?;
        }
        let model = self.run.model;
        let new_expander = || (model.cursor(false), Successors::default());
        let mut expander = new_expander();
        for level in (0..(depth + 1).saturating_sub(marks.count() as usize)).rev() {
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
            self.share(&flags, marks)?;
            self.run.report(|_| {});
        }
        Ok(())
    }

    fn mark_hits(&self, marks: &mut History, level_plan: &LevelPlan, target: usize, hit: &Hit) -> Result<(), Error> {
        let is_fault = target == level_plan.plan.fault_index();
        let mut flags = Flags::new(self.levels.level(hit.depth as usize).collect());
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
        self.share(&flags, marks)
    }

    /// Flags the states that pass `test`, using `scratch` on this thread or `new_scratch` on the pool's.
    fn flag<T>(
        &self,
        flags: &mut Flags,
        scratch: &mut T,
        new_scratch: &(dyn Fn() -> T + Sync),
        test: &(dyn Fn(&mut T, Key) -> Result<bool, Error> + Sync),
    ) -> Result<(), Error> {
        let budget = &self.run.budget;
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
            let stop = if fitted { self.run.budget.check().err() } else { Some(Stop::Memory) };
            match agree(peers, stop, spans.len() > 0)? {
                (Some(stop), _) => return Err(stop.into()),
                (None, false) => break,
                (None, true) => {}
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
        let mut memory = self.run.budget.nothing_yet();
        let mut steps = vec![(None, key.clone(), describe(cursor, key.key())?)];
        for level in (0..depth).rev() {
            self.run.budget.check()?;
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
        Ok(trace(steps, None))
    }
}

/// The name of the stage that holds the marks for `target`, deepest first, and what they depend on.
fn marks_stage(target: usize, hit: &Hit) -> (String, String) {
    (format!("marks-{target}"), format!("{} {}", hit.depth, hit.key.key().head()))
}

/// A saved [`History`], with its number of levels.
fn open_stage(run: &Run, name: &str, question: &str) -> Result<Option<(StageReader, u64)>, Error> {
    run.load_stage(name, question)?.map(|mut file| file.array().map(|[count]| (file, count))).transpose()
}

fn save_if_longer(
    run: &Run,
    name: &str,
    question: &str,
    history: &History,
    parts: Option<&Parts>,
    saved: u64,
) -> Result<(), Error> {
    if history.count() > saved { run.save_stage(name, question, |out| history.save(out, parts)) } else { Ok(()) }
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
