//! Seeded random walks, for spaces that will never fit. They can find a violation, and can never show that there is none.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::examiner::{Examiner, LevelPlan};
use super::hubs::{Hubs, moves};
use super::pacer::Pacer;
use super::plan::Plan;
use super::sampling::verdict_stop;
use crate::budget::Stop;
use crate::error::Error;
use crate::key::{Key, Keys, OwnedKey};
use crate::outcome::Outcome;
use crate::progress::Phase;
use crate::run::Run;
use crate::search_state::tally::Tally;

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
        let level = self.sampling_level(plan);
        let walks = walks.steps(walks.length.min(self.options.max_depth.unwrap_or(u64::MAX)));
        let simulation = Simulation { run: self, level, walks, starts: self.sample_starts(walks.seed)? };
        let Walked { tally, first_walks, stop, taken } = simulation.take_walks()?;

        let mut outcome = Outcome { stopped_by: Some(stop), walks: Some(taken), ..tally.outcome(self) };
        let path = |(target, walk): (usize, &Option<u64>)| walk.map(|walk| simulation.path(walk, target));
        let paths = first_walks.iter().enumerate().map(path).collect();
        self.judge_paths(&simulation.level, &tally, paths, &mut outcome)?;
        self.stamp(&mut outcome);
        Ok(outcome)
    }
}

impl Simulation<'_> {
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

    /// The states of a walk, up to the first that hits `target`.
    fn path(&self, index: u64, target: usize) -> Vec<OwnedKey> {
        let mut examiner = Examiner::new(self.level.clone());
        let mut path = Vec::new();
        walk(&mut examiner, &mut Hubs::new(&self.run.budget), &self.starts, self.walks, index, |examiner, key| {
            path.push(key.clone());
            examiner.tally.hits[target].is_none()
        });
        path
    }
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
