//! Seeded random walks, for spaces that will never fit. They can find a violation, and can never show that there is none.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use ahash::AHashMap;
use parking_lot::Mutex;

use super::examiner::{Examiner, LevelPlan};
use super::hubs::{Hubs, moves};
use super::pacer::Pacer;
use super::plan::{CheckKind, Plan};
use super::tracer::changed_its_mind;
use crate::budget::Stop;
use crate::error::{Error, with_trace};
use crate::key::{Key, Keys, OwnedKey};
use crate::model::{Successors, describe, expand};
use crate::outcome::{Finding, Outcome, Verdict};
use crate::progress::Phase;
use crate::run::Run;
use crate::search_state::tally::Tally;
use crate::trace::{Trace, trace};

/// Walks start from a sample of this many initial states, if there are more.
const SAMPLED_STARTS: usize = 1 << 16;

/// How many states around a walk are searched for a shorter way.
const SHORTENING_STATES: usize = 1 << 17;

/// The most memory that they may take, if the budget allows as much.
const SHORTENING_BYTES: u64 = 128 << 20;

/// How much to simulate: by default, 10,000 walks of at most 1,000 steps, with the seed 0.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Walks {
    seed: u64,
    count: u64,
    length: u64,
}

impl Default for Walks {
    fn default() -> Self {
        Self { seed: 0, count: 10_000, length: 1000 }
    }
}

impl Walks {
    /// Chooses which walks are taken. One seed gives one result, at any thread count.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the number of walks.
    pub fn count(self, count: u64) -> Self {
        Self { count, ..self }
    }

    /// Sets the most steps in each.
    pub fn steps(self, length: u64) -> Self {
        Self { length, ..self }
    }
}

struct Simulation<'a> {
    run: &'a Run<'a>,
    level: LevelPlan<'a>,
    walks: Walks,
    starts: Vec<OwnedKey>,
}

struct Walked {
    tally: Tally,
    /// For each target, the first walk that hit it.
    first_walks: Vec<Option<u64>>,
    stop: Stop,
    taken: u64,
}

impl Run<'_> {
    /// Takes random walks until one breaks an invariant, or every goal has been met. The outcome has no levels, and its
    /// edges are the steps taken. Whatever no walk decided is unknown.
    pub fn simulate(&self, plan: &Plan, walks: Walks) -> Result<Outcome, Error> {
        self.budget.enter(Phase::Exploring);
        let open = (0..plan.checks.len()).collect();
        let Run { model, options, .. } = *self;
        let keep_going = options.keep_going;
        let coverage = options.coverage;
        let level = LevelPlan {
            model,
            plan,
            open,
            depth: 0,
            keep_going,
            coverage,
            visit: false,
            samples_bounds: false,
            answer_room: 0,
        };
        let walks = walks.steps(walks.length.min(options.max_depth.unwrap_or(u64::MAX)));
        let simulation = Simulation { run: self, level, walks, starts: self.sample_starts(walks.seed)? };
        let Walked { tally, first_walks, stop, taken } = simulation.take_walks()?;

        let mut outcome = Outcome { stopped_by: Some(stop), walks: Some(taken), ..tally.outcome(self) };
        if stop == Stop::Decided && plan.awaits_assertions(model, true, &first_walks) {
            outcome
                .warnings
                .push("assertions were checked only on the walks so far; keep going to take them all".into());
        }
        if let Some(walk) = first_walks[plan.fault_index()] {
            let (trace, examiner) = simulation.evidence(walk, plan.fault_index())?;
            return Err(with_trace(examiner.notes.fault.map_or_else(changed_its_mind, |(_, fault)| fault), trace));
        }
        for (target, walk) in first_walks.iter().enumerate().take(plan.fault_index()) {
            let check = plan.checks.get(target);
            let mut finding =
                Finding::new(check.map_or(super::findings::ASSERTIONS, |check| &check.name), Verdict::Unknown);
            if let &Some(walk) = walk {
                let (trace, examiner) = simulation.evidence(walk, target)?;
                let is_goal = check.is_some_and(|check| check.kind == CheckKind::Reachable);
                finding.verdict = if is_goal { Verdict::Holds } else { Verdict::Violated };
                (finding.trace, finding.note) = (Some(trace), examiner.successors.failure.filter(|_| check.is_none()));
            }
            finding.value = tally.maxima.get(target).copied().flatten();
            outcome.findings.extend((check.is_some() || walk.is_some()).then_some(finding));
        }
        self.stamp(&mut outcome);
        Ok(outcome)
    }

    /// Reservoir sampling, which stops early if there seems to be no end to them.
    fn sample_starts(&self, seed: u64) -> Result<Vec<OwnedKey>, Error> {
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
}

impl<'a> Simulation<'a> {
    /// Walks are taken in batches of a fixed size, and a batch is finished before its hits are looked at, so the result
    /// does not depend on the threads.
    fn take_walks(&self) -> Result<Walked, Error> {
        let plan = self.level.plan;
        let budget = &self.run.budget;
        let results = Mutex::new((Tally::new(plan.checks.len()), vec![None; plan.fault_index() + 1]));
        let mut done = 0;
        let mut limit = None;
        let stop = loop {
            let first_walks = results.lock().1.clone();
            if let Some(stop) = verdict_stop(&self.level, &first_walks) {
                break stop;
            } else if let Some(stop) = limit.or(budget.check().err()) {
                break stop;
            } else if done == self.walks.count || self.starts.is_empty() {
                break Stop::MaxStates;
            }
            // Only a ticket counter, which publishes nothing.
            let next = AtomicU64::new(done);
            let end = self.walks.count.min(done + done.clamp(16, 4096));
            let level = &self.level;
            let walks = self.walks;
            let starts = &self.starts;
            let stops = self.run.threads.pool()?.broadcast(|_| {
                let mut examiner = Examiner::within(level.clone(), budget);
                let mut hubs = Hubs::new(budget);
                let mut steps = 0;
                let mut pacer = Pacer::new().for_round(Duration::ZERO);
                while budget.check().is_ok()
                    && examiner.notes.stop.is_none()
                    && let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|&index| index < end)
                {
                    steps += walk(&mut examiner, &mut hubs, starts, walks, index, |examiner, _| {
                        let has_answer = examiner.has_hit && verdict_stop(level, &examiner.tally.hits).is_some();
                        !(has_answer || pacer.step() && budget.check().is_err())
                    });
                    if std::mem::take(&mut examiner.has_hit) {
                        for (hit, first) in examiner.tally.hits.iter_mut().zip(&mut results.lock().1) {
                            *first = hit.take().map(|_| index).into_iter().chain(*first).min();
                        }
                    }
                }
                hubs.count_visits(&mut examiner);
                let (tally, notes) = examiner.finish();
                results.lock().0.merge(Tally { edges: steps, ..tally });
                notes.stop
            });
            limit = stops.into_iter().flatten().next();
            done = end.min(next.into_inner());
        };
        let (tally, first_walks) = results.lock().clone();
        Ok(Walked { tally, first_walks, stop, taken: done })
    }

    /// The shortened trace of a walk that hit `target`, and an examiner that has just seen its last state.
    fn evidence(&self, index: u64, target: usize) -> Result<(Trace<OwnedKey>, Examiner<'a>), Error> {
        let mut examiner = Examiner::new(self.level.clone());
        let mut path = Vec::new();
        walk(&mut examiner, &mut Hubs::new(&self.run.budget), &self.starts, self.walks, index, |examiner, key| {
            path.push(key.clone());
            examiner.tally.hits[target].is_none()
        });
        if examiner.tally.hits[target].is_none() {
            return Err(changed_its_mind());
        }
        while let Some(shorter) = self.shorten(&path, target)?.filter(|shorter| shorter.len() < path.len()) {
            path = shorter;
        }

        let model = self.level.model;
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
        let mut examiner = Examiner::new(self.level.clone());
        path.last().into_iter().for_each(|last| examiner.examine(last.key()));
        Ok((model.lift(trace(steps, None))?, examiner))
    }

    /// A shortest path to `target` within a bounded neighbourhood of `path`, which it contains. None, if the run is
    /// cancelled or out of time.
    fn shorten(&self, path: &[OwnedKey], target: usize) -> Result<Option<Vec<OwnedKey>>, Error> {
        let mut examiner = Examiner::new(self.level.clone());
        let mut keys = Keys::default();
        let mut ids = AHashMap::<OwnedKey, usize>::new();
        for key in path {
            ids.entry(key.clone()).or_insert_with(|| {
                keys.push(key.key());
                keys.len() - 1
            });
        }
        let on_path = keys.len();
        let path_bytes = keys.size_bytes();
        let budget = self.run.budget.with_grace();
        let mut edges = Vec::<Vec<usize>>::new();
        let mut is_hit = Vec::new();
        let mut edge_count = 0;
        let room = SHORTENING_BYTES.min(budget.available_bytes());
        // A key is held twice, and the lists and the table have slack.
        let has_room = |keys: &Keys, edge_count: usize| {
            let states = keys.len() - on_path;
            let bytes = keys.size_bytes() - path_bytes;
            states < SHORTENING_STATES && ((256 * states + 4 * bytes + 16 * edge_count) as u64) < room
        };
        while edges.len() < keys.len()
            && (edges.len() < on_path || has_room(&keys, edge_count) && !examiner.has_given_up())
        {
            if budget.check().is_err() {
                return Ok(None);
            }
            examiner.examine(keys.get(edges.len()));
            is_hit.push(examiner.tally.hits[target].take().is_some());
            let mut targets = Vec::new();
            for key in examiner.successors.keys.iter() {
                match ids.entry(key.owned()) {
                    Entry::Occupied(known) => targets.push(*known.get()),
                    Entry::Vacant(new) if has_room(&keys, edge_count) => {
                        targets.push(*new.insert(keys.len()));
                        keys.push(key);
                    }
                    Entry::Vacant(_) => {}
                }
            }
            edge_count += targets.len();
            edges.push(targets);
        }

        let mut parents = vec![None; keys.len()];
        let mut queue = vec![0];
        let mut head = 0;
        while let Some(&id) = queue.get(head) {
            if is_hit.get(id) == Some(&true) {
                let way_back = std::iter::successors(Some(id), |&id| parents[id]).map(|id| keys.get(id).owned());
                return Ok(Some(Vec::from_iter(way_back).into_iter().rev().collect()));
            }
            for &next in edges.get(id).into_iter().flatten() {
                if next != 0 && parents[next].is_none() {
                    parents[next] = Some(id);
                    queue.push(next);
                }
            }
            head += 1;
        }
        Err(changed_its_mind())
    }
}

/// Why there is no need to walk on, once the targets that are set in `hits` have been hit.
fn verdict_stop<T>(level: &LevelPlan, hits: &[Option<T>]) -> Option<Stop> {
    let plan = level.plan;
    let violates = |target: usize| plan.checks.get(target).is_none_or(|check| check.kind == CheckKind::Invariant);
    let ends_run = |target| violates(target) && (!level.keep_going || target == plan.fault_index());
    if hits.iter().enumerate().any(|(target, hit)| hit.is_some() && ends_run(target)) {
        return Some(Stop::Violation);
    }
    let is_decided = !plan.checks.is_empty() && hits[..plan.checks.len()].iter().all(Option::is_some);
    (is_decided && !plan.awaits_assertions(level.model, level.keep_going, hits)).then_some(Stop::Decided)
}

/// Takes walk number `index`, for as long as `go_on` says so after examining each state, and counts its steps.
fn walk(
    examiner: &mut Examiner,
    hubs: &mut Hubs,
    starts: &[OwnedKey],
    walks: Walks,
    index: u64,
    mut go_on: impl FnMut(&Examiner, &OwnedKey) -> bool,
) -> u64 {
    let mut random = fastrand::Rng::with_seed(xxhash_rust::xxh3::xxh3_64_with_seed(&index.to_le_bytes(), walks.seed));
    let mut key = starts[random.u64(..starts.len() as u64) as usize].clone();
    for step in 0.. {
        let known = hubs.examine(examiner, &key);
        let mut moves = moves(&examiner.successors.keys, key.key());
        let count = known.map_or_else(|| moves.clone().count(), Keys::len) as u64;
        if !go_on(examiner, &key) || count == 0 || step == walks.length {
            return step;
        }
        let choice = random.u64(..count) as usize;
        let next = known.map(|known| known.get(choice)).or_else(|| moves.nth(choice)).map(Key::owned);
        drop(moves);
        key = next.expect("the choice is below the count");
    }
    unreachable!("a walk has a length")
}
