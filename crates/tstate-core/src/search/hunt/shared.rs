//! What the threads of a hunt share: what it is asked, what has been found, and whether to go on.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::budget::{Budget, Stop};
use crate::key::OwnedKey;
use crate::model::Probe;
use crate::search::examiner::LevelPlan;
use crate::search::sampling::verdict_stop;

/// A hunt ends once this many searches in a row have run out of states without seeing more than an earlier one.
const STALE_SEARCHES: u32 = 8;

pub struct Shared<'a> {
    pub level: LevelPlan<'a>,
    pub guide: Option<&'a Probe<'a>>,
    pub seed: u64,
    pub starts: Vec<OwnedKey>,
    pub budget: &'a Budget,
    pub max_states: u64,
    pub max_depth: u64,
    /// The memory of each thread.
    pub share_bytes: u64,
    /// What the model itself may come to hold.
    pub most_held_bytes: u64,
    pub totals: Mutex<Totals>,
}

#[derive(Default)]
pub struct Totals {
    pub searches: u64,
    pub states: u64,
    /// For each target, the first path that hit it.
    pub paths: Vec<Option<Vec<OwnedKey>>>,
    pub stop: Option<Stop>,
    /// The most states of a search that ran out of them. It is about the size of the whole space.
    pub drained_states: u64,
    stale_searches: u32,
}

impl Totals {
    pub fn new(targets: usize) -> Self {
        Self { paths: vec![None; targets], ..Self::default() }
    }

    pub fn is_stale(&self) -> bool {
        self.stale_searches >= STALE_SEARCHES
    }
}

/// The memory in which the model of `level` keeps states itself.
pub fn held_bytes(level: &LevelPlan) -> u64 {
    level.model.declared().held_bytes.iter().map(|bytes| bytes.load(Relaxed)).sum()
}

impl Shared<'_> {
    /// The number of the next search, and the size of the space if that is known. None, if the hunt is over.
    pub fn begin_search(&self) -> Option<(u64, u64)> {
        let mut totals = self.totals.lock();
        totals.stop.is_none().then(|| {
            totals.searches += 1;
            (totals.searches - 1, totals.drained_states)
        })
    }

    /// Notes that a search found nothing more to look at, after this many `states`.
    pub fn note_drained(&self, states: u64) {
        let mut totals = self.totals.lock();
        totals.stale_searches = if states > totals.drained_states { 0 } else { totals.stale_searches + 1 };
        totals.drained_states = totals.drained_states.max(states);
        if totals.is_stale() {
            totals.stop.get_or_insert(Stop::MaxStates);
        }
    }

    pub fn note_hit(&self, target: usize, path: Vec<OwnedKey>) {
        let mut totals = self.totals.lock();
        totals.paths[target].get_or_insert(path);
        totals.stop = verdict_stop(&self.level, &totals.paths).or(totals.stop);
    }

    pub fn halt(&self, stop: Stop) {
        self.totals.lock().stop.get_or_insert(stop);
    }

    /// Counts the `states` that a thread has looked at since it last asked, and gives how many more the hunt may.
    pub fn account(&self, states: u64, depth: u64) -> u64 {
        let mut totals = self.totals.lock();
        totals.states += states;
        let lacks_memory = held_bytes(&self.level) > self.most_held_bytes;
        let limits = [(totals.states >= self.max_states, Stop::MaxStates), (lacks_memory, Stop::Memory)];
        let limit = limits.into_iter().find_map(|(is_met, stop)| is_met.then_some(stop));
        totals.stop = totals.stop.or(self.budget.check().err()).or(limit);
        self.budget.update(|progress| {
            progress.states = totals.states;
            progress.depth = depth;
        });
        if totals.stop.is_some() { 0 } else { self.max_states - totals.states }
    }
}
