//! Makes a path that wandered to a target shorter, with bounded work.

use std::collections::hash_map::Entry;

use ahash::{AHashMap, AHashSet};

use super::examiner::{Examiner, LevelPlan};
use super::tracer::changed_its_mind;
use crate::action::ActionId;
use crate::budget::Budget;
use crate::error::Error;
use crate::key::{Keys, OwnedKey};

/// How many states around a path are searched for a shorter way.
const NEARBY_STATES: usize = 1 << 17;

/// The most memory that they may take, if the budget allows as much.
const NEARBY_BYTES: u64 = 128 << 20;

/// How many successors may be made in trying to leave steps out, beside a few passes over the path.
const THINNING_WORK: usize = 1 << 23;

/// How many rounds may each gain less than a hundredth.
const SLOW_ROUNDS: u32 = 16;

/// A path from the same state to `target`, no longer than `path`. When time runs out, it is the best so far.
pub fn shorten(level: &LevelPlan, budget: &Budget, path: Vec<OwnedKey>, target: usize) -> Result<Vec<OwnedKey>, Error> {
    let budget = &budget.with_grace();
    let mut path = Thinner::new(level, budget, target).thin(path)?;
    let mut slow_rounds = 0;
    while slow_rounds < SLOW_ROUNDS
        && let Some(shorter) = nearby(level, budget, &path, target)?.filter(|shorter| shorter.len() < path.len())
    {
        slow_rounds += u32::from(100 * (path.len() - shorter.len()) < path.len());
        path = shorter;
    }
    Ok(path)
}

/// A step, in a form that can be taken from another state: its label, and how many before it have the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Choice {
    label: Option<ActionId>,
    twins_before: usize,
}

/// Leaves steps out and takes the rest again. The steps of a process that has no part in a violation change every
/// state after them, so no search near the path would find the way without them.
struct Thinner<'a> {
    examiner: Examiner<'a>,
    budget: &'a Budget,
    target: usize,
    states: Vec<OwnedKey>,
    choices: Vec<Choice>,
    work: usize,
    most_work: usize,
}

impl<'a> Thinner<'a> {
    fn new(level: &LevelPlan<'a>, budget: &'a Budget, target: usize) -> Self {
        let mut examiner = Examiner::new(level.clone());
        examiner.cursor = level.model.cursor(true);
        Self { examiner, budget, target, states: Vec::new(), choices: Vec::new(), work: 0, most_work: usize::MAX }
    }

    fn thin(mut self, path: Vec<OwnedKey>) -> Result<Vec<OwnedKey>, Error> {
        for pair in path.windows(2) {
            if self.examine(&pair[0]).is_none() {
                return Ok(path);
            }
            let successors = &self.examiner.successors;
            let position = successors.keys.iter().position(|key| key == pair[1].key()).ok_or_else(changed_its_mind)?;
            let label = successors.actions[position];
            let twins_before = successors.actions[..position].iter().filter(|&&other| other == label).count();
            self.choices.push(Choice { label, twins_before });
        }
        self.states = path;
        self.most_work = THINNING_WORK + 16 * self.work;
        loop {
            let before = self.choices.len();
            self.drop_kinds(|choice| choice.label.map(|label| label.process));
            self.drop_kinds(|choice| choice.label.map(|label| label.name));
            self.drop_kinds(|choice| choice);
            self.drop_stretches();
            if self.choices.len() == before {
                return Ok(self.states);
            }
        }
    }

    /// Tries to do without all the steps of each kind in turn.
    fn drop_kinds<K: Copy + Eq + std::hash::Hash>(&mut self, kind_of: impl Fn(Choice) -> K) {
        let mut seen = AHashSet::new();
        let kinds: Vec<_> = self.choices.iter().map(|&choice| kind_of(choice)).filter(|&it| seen.insert(it)).collect();
        for kind in kinds {
            if self.work < self.most_work
                && let Some(first) = self.choices.iter().position(|&choice| kind_of(choice) == kind)
            {
                self.try_without(first, |_, choice| kind_of(choice) == kind);
            }
        }
    }

    /// Tries to do without each half, then each quarter, and so on down to single steps.
    fn drop_stretches(&mut self) {
        let mut length = self.choices.len() / 2;
        while length > 0 {
            let mut first = 0;
            while first < self.choices.len() && self.work < self.most_work {
                if !self.try_without(first, |index, _| index < first + length) {
                    first += length;
                }
            }
            length /= 2;
        }
    }

    /// Takes the steps from `first` again, but for those that are left out or no longer enabled. If that still reaches
    /// the target, it becomes the path.
    fn try_without(&mut self, first: usize, is_left_out: impl Fn(usize, Choice) -> bool) -> bool {
        let mut at = self.states[first].clone();
        let mut taken = Vec::new();
        let mut rest = first..self.choices.len();
        loop {
            match self.examine(&at) {
                None => return false,
                Some(true) => break,
                Some(false) => {}
            }
            let successors = &self.examiner.successors;
            let next = rest.find_map(|index| {
                self.work += 1;
                let choice = Some(self.choices[index]).filter(|&choice| !is_left_out(index, choice))?;
                let steps = successors.keys.iter().zip(&successors.actions);
                let (key, _) = steps.filter(|(_, label)| **label == choice.label).nth(choice.twins_before)?;
                Some((choice, key.owned()))
            });
            let Some(next) = next else { return false };
            at = next.1.clone();
            taken.push(next);
        }
        self.states.truncate(first + 1);
        self.choices.truncate(first);
        for (choice, key) in taken {
            self.choices.push(choice);
            self.states.push(key);
        }
        true
    }

    /// Whether `key` is a target. None, if it is time to give up.
    fn examine(&mut self, key: &OwnedKey) -> Option<bool> {
        if self.work >= self.most_work || self.examiner.has_given_up() || self.budget.check().is_err() {
            self.most_work = 0;
            return None;
        }
        self.examiner.examine(key.key());
        self.work += 1 + self.examiner.successors.keys.len();
        Some(self.examiner.tally.hits[self.target].take().is_some())
    }
}

/// A shortest path to `target` within a bounded neighbourhood of `path`, which it contains. None, if the run is
/// cancelled or out of time.
fn nearby(
    level: &LevelPlan,
    budget: &Budget,
    path: &[OwnedKey],
    target: usize,
) -> Result<Option<Vec<OwnedKey>>, Error> {
    let mut examiner = Examiner::new(level.clone());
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
    let mut edges = Vec::<Vec<usize>>::new();
    let mut is_hit = Vec::new();
    let mut edge_count = 0;
    let room = NEARBY_BYTES.min(budget.available_bytes());
    // A key is held twice, and the lists and the table have slack.
    let has_room = |keys: &Keys, edge_count: usize| {
        let states = keys.len() - on_path;
        let bytes = keys.size_bytes() - path_bytes;
        states < NEARBY_STATES && ((256 * states + 4 * bytes + 16 * edge_count) as u64) < room
    };
    while edges.len() < keys.len() && (edges.len() < on_path || has_room(&keys, edge_count) && !examiner.has_given_up())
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
