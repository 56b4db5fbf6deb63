//! Finds the traces that a sequential breadth-first search would, without the first search ever storing a parent.
//!
//! One more search, in the sequential order, notes each state's parent. It meets each goal first in the state where a
//! sequential search would, and the parents lead back from there. None of it depends on which thread found what.

mod batch;
mod bundle;
mod executor;
mod expander;
mod lineage;
mod ordered;
mod sharing;
mod visited;

use std::collections::BTreeMap;
use std::ops::Range;

pub use self::expander::Goal;

use self::expander::Expander;
use self::ordered::OrderedSearch;
use super::examiner::LevelPlan;
use super::limiter::agree;
use crate::budget::{Reservation, Stop};
use crate::error::{Error, ErrorKind, with_trace};
use crate::key::{Keys, OwnedKey};
use crate::levels::Levels;
use crate::model::{Model, Successors, blame, describe, expand};
use crate::options::Store;
use crate::progress::Phase;
use crate::record;
use crate::run::Run;
use crate::trace::{Step, Trace, trace};

/// The stage that holds the second search.
const LINEAGE: &str = "lineage";

/// By target, the way there or the limit that denied it.
pub type Traces = BTreeMap<usize, Result<Trace<OwnedKey>, Stop>>;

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

/// The trace for each of `goals`, which a search found that had these `levels` and examined states as `plan` says.
pub fn traces(run: &Run, levels: &Levels, plan: LevelPlan, mut goals: Vec<Goal>) -> Result<Traces, Error> {
    let run = &Run { budget: run.budget.with_grace(), ..run.clone() };
    run.budget.enter(Phase::Tracing);
    goals.sort_by_key(|goal| goal.hit.depth);
    let mut tracer = Tracer { run, plan, goals, traces: Traces::new(), memory: run.budget.nothing_yet() };
    if let Err(error) = tracer.recall().and_then(|()| tracer.search(levels)) {
        let stop = error.stop().ok_or(error)?;
        tracer.goals.iter().for_each(|goal| _ = tracer.traces.entry(goal.target).or_insert(Err(stop)));
    }
    Ok(tracer.traces)
}

struct Tracer<'a> {
    run: &'a Run<'a>,
    plan: LevelPlan<'a>,
    /// Those that have yet to be met, the shallowest first.
    goals: Vec<Goal<'a>>,
    traces: Traces,
    /// What the traces take.
    memory: Reservation,
}

/// How far the second search has got.
struct Place {
    depth: u64,
    /// The numbers of the states of that level that have yet to be expanded.
    waiting: Range<u64>,
}

impl Tracer<'_> {
    /// Traces the goals whose way an earlier run saved.
    fn recall(&mut self) -> Result<(), Error> {
        for goal in self.goals.clone() {
            let (name, question) = path_stage(&goal);
            if let Some(mut saved) = self.run.load_stage(&name, &question)? {
                let mut path = Keys::default();
                saved.keys(|keys| {
                    path.append(keys);
                    Ok(())
                })?;
                if path.len() as u64 != goal.hit.depth + 1 {
                    return Err(saved.malformed());
                }
                self.finish(&goal, &path)?;
            }
        }
        Ok(())
    }

    /// Searches until every goal is met. At a limit it saves how far it got.
    fn search(&mut self, levels: &Levels) -> Result<(), Error> {
        if self.goals.is_empty() {
            return Ok(());
        }
        let run = self.run;
        let mut search = OrderedSearch::new(run)?;
        let resumed = self.resume(&mut search)?;
        let saved = resumed.as_ref().map_or(0, |place| place.waiting.start);
        let mut place = match resumed {
            Some(place) => place,
            None => search.seed().map(|()| Place { depth: 0, waiting: 0..search.len() })?,
        };
        let ended = self.go_on(&mut search, &mut place, levels);
        if ended.as_ref().is_err_and(|error| error.stop().is_some()) && place.waiting.start > saved {
            run.save_stage(LINEAGE, "", |out| {
                out.numbers(self.goals.iter().flat_map(|goal| [goal.target as u64, goal.hit.depth]))?;
                out.numbers([place.depth, place.waiting.start, place.waiting.end])?;
                search.save(out)
            })?;
        }
        ended
    }

    /// Loads the search that an earlier run saved, unless that may have passed one of the goals.
    fn resume(&self, search: &mut OrderedSearch) -> Result<Option<Place>, Error> {
        let Some(mut saved) = self.run.load_stage(LINEAGE, "")? else { return Ok(None) };
        let unmet = saved.numbers()?;
        let unmet = unmet.as_chunks().0;
        let is_ahead = |goal: &Goal| unmet.contains(&[goal.target as u64, goal.hit.depth]);
        if !self.goals.iter().all(is_ahead) {
            return Ok(None);
        }
        let [depth, start, end] = saved.array()?;
        search.load(&mut saved)?;
        if start > end || end > search.len() || depth > self.goals[0].hit.depth {
            return Err(saved.malformed());
        }
        Ok(Some(Place { depth, waiting: start..end }))
    }

    fn go_on(&mut self, search: &mut OrderedSearch, place: &mut Place, levels: &Levels) -> Result<(), Error> {
        let run = self.run;
        let ends = levels.iter().scan(0, |end, states| {
            *end += states;
            Some(*end)
        });
        let mut ends = ends.skip(place.depth as usize).peekable();
        let mut level = self.plan.clone();
        let mut expander = Expander::new(&level, &run.budget);
        while let Some(shallowest) = self.goals.first() {
            if run.options.store == Store::Exact && ends.peek() != Some(&place.waiting.end) {
                return Err(self.not_found_again(shallowest));
            }
            if place.waiting.is_empty() {
                search.confirm()?;
                if shallowest.hit.depth == place.depth || search.len() == place.waiting.end {
                    return Err(self.not_found_again(shallowest));
                }
                *place = Place { depth: place.depth + 1, waiting: place.waiting.end..search.len() };
                ends.next();
                continue;
            }
            let goals = &self.goals[..self.goals.partition_point(|goal| goal.hit.depth == place.depth)];
            let is_last = goals.len() == self.goals.len();
            if !goals.iter().flat_map(|goal| &goal.open).eq(&level.open) {
                level.open = goals.iter().flat_map(|goal| goal.open.clone()).collect();
                expander = Expander::new(&level, &run.budget);
            }
            let round = search.expand(place.waiting.clone(), (&level, &mut expander), goals, is_last)?;
            let met = goals.iter().zip(&round.met).filter_map(|(goal, number)| Some((goal.clone(), (*number)?)));
            for (goal, number) in met.collect::<Vec<_>>() {
                let path = search.ancestors(number, place.depth)?;
                let (name, question) = path_stage(&goal);
                run.save_stage(&name, &question, |out| out.keys(path.iter()))?;
                self.finish(&goal, &path)?;
            }
            match self.goals.first() {
                None => break,
                Some(goal) if round.gave_up => return Err(self.not_found_again(goal)),
                Some(_) => search.keep(&round)?,
            }
            place.waiting.start = round.end;
            search.keep_within_limits()?;
        }
        Ok(())
    }

    fn not_found_again(&self, goal: &Goal) -> Error {
        let symptom = "a second search, for the way to this state, did not go as the first had";
        blame(impure(symptom), &mut *self.run.model.cursor(false), goal.hit.key.key())
    }

    /// Gives `goal` the trace along `path`, which has the last state first.
    fn finish(&mut self, goal: &Goal, path: &Keys) -> Result<(), Error> {
        let walked = self.walk(path);
        // A limit that one process meets on its walk must end the tracing for all.
        agree(self.run.peers, walked.as_ref().err().and_then(Error::stop), false)?.0.map_or(Ok(()), Err)?;
        self.traces.insert(goal.target, Ok(self.run.model.lift(walked?)?));
        self.goals.retain(|other| other.target != goal.target);
        Ok(())
    }

    fn walk(&mut self, path: &Keys) -> Result<Trace<OwnedKey>, Error> {
        let model = self.run.model;
        let cursor = &mut *model.cursor(true);
        let mut successors = Successors::default();
        let mut again = Successors::default();
        let start = path.get(path.len() - 1);
        let mut steps = vec![(None, start.owned(), describe(cursor, start)?)];
        for (source, key) in (1..path.len()).rev().map(|index| (path.get(index), path.get(index - 1))) {
            self.run.budget.check()?;
            expand(cursor, source, &mut successors)?;
            expand(cursor, source, &mut again)?;
            let Some(index) = successors.keys.iter().position(|next| next == key).filter(|_| successors == again)
            else {
                return Err(with_trace(changed_its_mind(), trace(steps, None)));
            };
            let action = successors.actions[index].map(|id| model.names().action(id));
            let fields = describe(cursor, key)?;
            if self.run.options.within.is_some() {
                self.memory.grow((2 * size_of::<Step<OwnedKey>>() + record::room(key) + fields.size_bytes()) as u64)?;
            }
            steps.push((action, key.owned(), fields));
        }
        Ok(trace(steps, None))
    }
}

/// The name of the stage that holds the way to `goal`, and what that depends on.
fn path_stage(goal: &Goal) -> (String, String) {
    (format!("path-{}", goal.target), format!("{} {}", goal.hit.depth, goal.hit.key.key().head()))
}
