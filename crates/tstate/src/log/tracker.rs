//! The states that a model could be in, after the lines of a log so far.

use ahash::RandomState;
use hashbrown::HashTable;
use tstate_core::key::{Key, Keys};
use tstate_core::model::{Cursor, Limit, Successors, blame, expand, guard};
use tstate_core::{Reservation, Run};

use super::fields::WantedFields;
use super::labels::WantedLabel;
use crate::{Error, Stop};

/// Progress is reported after this many states.
const REPORTED_STATES: u64 = 1024;

/// Distinct states, in the order in which they came.
#[derive(Default)]
pub struct StateSet {
    pub keys: Keys,
    positions: HashTable<usize>,
    hasher: RandomState,
}

impl StateSet {
    fn contains(&self, key: Key, head: u64) -> bool {
        self.positions.find(self.hasher.hash_one(head), |&position| self.keys.get(position) == key).is_some()
    }

    fn insert(&mut self, key: Key, head: u64) {
        if !self.contains(key, head) {
            let Self { keys, positions, hasher } = self;
            keys.push(key);
            let hash = |&position: &usize| hasher.hash_one(keys.heads()[position]);
            positions.insert_unique(hasher.hash_one(head), keys.len() - 1, hash);
        }
    }

    fn clear(&mut self) {
        // Or one large set would make every later line pay for emptying its table.
        if self.positions.capacity() > 64 + 16 * self.keys.len() {
            *self = Self::default();
        }
        self.keys.clear();
        self.positions.clear();
    }

    /// With room to grow once more.
    fn bytes(&self) -> u64 {
        (2 * self.keys.size_bytes() + 3 * self.positions.allocation_size()) as u64
    }
}

/// The work that following a log has taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub states: u64,
    pub edges: u64,
    pub dead_ends: u64,
    pub dropped: u64,
}

pub struct Tracker<'r> {
    run: &'r Run<'r>,
    unlogged: u64,
    cursor: Box<dyn Cursor + 'r>,
    successors: Successors,
    pub possible: StateSet,
    next: StateSet,
    memory: Reservation,
    pub work: Work,
}

impl<'r> Tracker<'r> {
    /// A tracker with no states yet, which allows this many `unlogged` steps before each line.
    pub fn new(run: &'r Run<'r>, unlogged: u64) -> Self {
        Self {
            run,
            unlogged,
            cursor: run.model.cursor(true),
            successors: Successors { limit: Limit(Some(run.budget.clone())), ..Successors::default() },
            possible: StateSet::default(),
            next: StateSet::default(),
            memory: run.budget.nothing_yet(),
            work: Work::default(),
        }
    }

    /// Makes every initial state possible.
    pub fn start(&mut self) -> Result<(), Error> {
        let mut limit = Ok(());
        self.run.model.initial(&mut |keys| {
            keys.iter().zip(keys.heads()).for_each(|(key, &head)| self.possible.insert(key, head));
            limit = self.check_limits();
            limit.is_ok()
        })?;
        Ok(limit?)
    }

    fn check_limits(&mut self) -> Result<(), Stop> {
        let states = self.possible.keys.len().max(self.next.keys.len()) as u64;
        if self.run.options.max_states.is_some_and(|most| states > most) {
            return Err(Stop::MaxStates);
        }
        self.run.budget.check()?;
        let bytes = self.possible.bytes() + self.next.bytes();
        if bytes > self.memory.bytes() { self.memory.grow_to(bytes) } else { Ok(()) }
    }

    /// Moves on by the step of one line, and says whether any state could. If none could, the possible states are those
    /// from which it was tried.
    pub fn follow(&mut self, label: &WantedLabel, fields: &WantedFields) -> Result<bool, Error> {
        self.next.clear();
        let mut unlogged_left = self.unlogged;
        let mut level_end = self.possible.keys.len();
        let mut index = 0;
        while index < self.possible.keys.len() {
            if index == level_end {
                level_end = self.possible.keys.len();
                unlogged_left -= 1;
            }
            expand(&mut *self.cursor, self.possible.keys.get(index), &mut self.successors)?;
            guard(|| self.sort_successors(label, fields, unlogged_left > 0))
                .map_err(|error| blame(error, &mut *self.cursor, self.possible.keys.get(index)))?;
            self.count();
            self.check_limits()?;
            index += 1;
        }
        let is_matched = !self.next.keys.is_empty();
        if is_matched {
            std::mem::swap(&mut self.possible, &mut self.next);
        }
        Ok(is_matched)
    }

    fn sort_successors(&mut self, label: &WantedLabel, fields: &WantedFields, may_be_unlogged: bool) {
        let Successors { keys, actions, .. } = &self.successors;
        let has_fields = |position| self.cursor.steps().with_successor(position, &mut |it| fields.matches(it).into());
        for (position, (key, &head)) in keys.iter().zip(keys.heads()).enumerate() {
            if may_be_unlogged {
                self.possible.insert(key, head);
            }
            if label.matches(actions[position]) && !self.next.contains(key, head) && has_fields(position) != 0 {
                self.next.insert(key, head);
            }
        }
    }

    fn count(&mut self) {
        let work = &mut self.work;
        work.states += 1;
        work.edges += (self.successors.keys.len() + self.successors.dropped) as u64;
        work.dead_ends += u64::from(self.successors.is_dead_end());
        work.dropped += self.successors.dropped as u64;
        if work.states.is_multiple_of(REPORTED_STATES) {
            self.run.report(|progress| {
                progress.states = work.states;
                progress.edges = work.edges;
            });
        }
    }
}
