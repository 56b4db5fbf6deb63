//! One thread of a hunt, which makes one search after another.

use std::time::Duration;

use super::bit_table::BitTable;
use super::frontier::{Frontier, NodeId};
use super::shared::Shared;
use super::strategy::{NameHashes, Strategy};
use crate::budget::{Reservation, Stop};
use crate::error::Error;
use crate::key::Key;
use crate::model::{Cursor, Needs, Probe, Successors, blame, expand, guard};
use crate::search::examiner::Examiner;
use crate::search::pacer::Pacer;
use crate::search_state::tally::Tally;

/// While memory allows, a table has this much for each state. One false hit ends a search on a narrow path.
const ROOMY_BYTES_A_STATE: u64 = 8;

/// A full table takes most new states for old ones.
const MOST_STATES_A_BYTE: u64 = 2;

/// What is shared has a lock, so a thread looks at it only this often, and after this many states at most.
const SHARING_INTERVAL: Duration = Duration::from_millis(2);
const SHARING_STATES: u64 = 4096;

pub struct Worker<'a> {
    shared: &'a Shared<'a>,
    examiner: Examiner<'a>,
    guide: Option<Guide<'a>>,
    table: BitTable,
    table_bytes: u64,
    frontier: Frontier,
    memory: Reservation,
    names: NameHashes,
    /// The rank and position of each new successor of a state.
    ranked: Vec<(u64, usize)>,
    /// The targets that this thread has hit.
    is_hit: Vec<bool>,
    pacer: Pacer,
    /// The states that the shared totals have yet to count, and how many there may be.
    uncounted: u64,
    allowed: u64,
}

struct Guide<'a> {
    probe: &'a Probe<'a>,
    cursor: Box<dyn Cursor + 'a>,
    successors: Successors,
}

impl Guide<'_> {
    fn value(&mut self, key: Key) -> Result<i128, Error> {
        let Self { probe, cursor, successors } = self;
        let is_expanded = probe.needs > Needs::State;
        if is_expanded && expand(&mut **cursor, key, successors).is_err() {
            // The state then comes next, and its fault is reported with the way to it.
            return Ok(i128::MIN);
        }
        let value = guard(|| {
            if !is_expanded {
                cursor.load(key);
            }
            (probe.eval)(&**cursor, successors)
        });
        let in_it = |error: Error| Error::new(error.kind(), format!("in the guide: {}", error.message()));
        value.map_err(|error| blame(in_it(error), &mut **cursor, key))
    }
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let model = shared.level.model;
        let mut examiner = Examiner::within(shared.level.clone(), shared.budget);
        examiner.cursor = model.cursor(true);
        let guide = |probe: &'a Probe<'a>| Guide {
            probe,
            cursor: model.cursor(probe.needs == Needs::Labels),
            successors: Successors::default(),
        };
        Self {
            shared,
            is_hit: vec![false; examiner.tally.hits.len()],
            examiner,
            guide: shared.guide.map(guide),
            table: BitTable::default(),
            table_bytes: 0,
            frontier: Frontier::default(),
            memory: shared.budget.nothing_yet(),
            names: NameHashes::default(),
            ranked: Vec::new(),
            pacer: Pacer::new(),
            uncounted: 0,
            allowed: 0,
        }
    }

    /// Searches until the hunt is over. Only a guide that fails is an error.
    pub fn hunt(mut self) -> Result<Tally, Error> {
        let shared = self.shared;
        while self.settle(0)
            && let Some((index, drained_states)) = shared.begin_search()
        {
            let mut strategy = Strategy::new(shared.seed, index);
            // A smaller search could not confirm that there is nothing more to see.
            strategy.states = strategy.states.max(2 * drained_states);
            self.search(strategy).inspect_err(|_| shared.halt(Stop::Cancelled))?;
        }
        Ok(self.examiner.finish().0)
    }

    /// Brings the shared totals and the budget up to date, and says whether the hunt goes on.
    fn settle(&mut self, depth: u64) -> bool {
        if let Err(stop) = self.memory.grow_to(self.table_bytes + self.frontier.bytes()) {
            self.shared.halt(stop);
        }
        self.allowed = self.shared.account(std::mem::take(&mut self.uncounted), depth).min(SHARING_STATES);
        self.pacer = self.pacer.for_round(SHARING_INTERVAL);
        self.allowed > 0
    }

    fn search(&mut self, mut strategy: Strategy) -> Result<(), Error> {
        let shared = self.shared;
        let room = shared.share_bytes / 2;
        let table_bytes = strategy.states.saturating_mul(ROOMY_BYTES_A_STATE).min(room);
        let most_states = strategy.states.min(table_bytes * MOST_STATES_A_BYTE);
        self.table.reset(table_bytes, most_states, strategy.random.u64(..));
        self.table_bytes = self.table_bytes.max(table_bytes);
        self.frontier.reset(strategy.is_breadth_first);

        let count = shared.starts.len().min(most_states as usize / 2);
        let mut is_cut = count < shared.starts.len();
        let mut starts = Vec::from_iter((0..count).map(|index| match is_cut {
            true => &shared.starts[strategy.random.usize(..shared.starts.len())],
            false => &shared.starts[index],
        }));
        strategy.random.shuffle(&mut starts);
        for start in starts {
            is_cut |= !Self::add(&mut self.frontier, &mut self.guide, start.key(), None, room)?;
        }

        let mut states = 0;
        while let Some(node) = self.frontier.pop() {
            if !self.table.insert(self.frontier.key(node)) {
                continue;
            }
            states += 1;
            self.uncounted += 1;
            let depth = self.frontier.depth(node);
            self.examiner.examine(self.frontier.key(node));
            let has_news = self.examiner.has_hit && self.report_hits(node);
            if let Some(stop) = self.examiner.notes.stop {
                shared.halt(stop);
                return Ok(());
            }
            let is_due = has_news || self.pacer.step() || self.uncounted >= self.allowed;
            if is_due && !self.settle(depth) || states == most_states {
                return Ok(());
            }
            if depth < shared.max_depth.min(strategy.depth) {
                is_cut |= !self.add_successors(node, &mut strategy, room)?;
            } else {
                is_cut |= depth < shared.max_depth;
            }
            if self.frontier.bytes() > room / 4 * 3 {
                is_cut |= self.frontier.prune(room / 8);
                // The ways to the best states fill the memory themselves.
                if self.frontier.bytes() > room / 8 * 5 {
                    return Ok(());
                }
            }
        }
        if !is_cut {
            shared.note_drained(states);
        }
        Ok(())
    }

    /// Puts the new successors of the state just examined in the frontier, and says whether all had room.
    fn add_successors(&mut self, node: NodeId, strategy: &mut Strategy, room: u64) -> Result<bool, Error> {
        let Successors { keys, actions, .. } = &self.examiner.successors;
        let names = self.shared.level.model.names();
        let depth = self.frontier.depth(node);
        self.ranked.clear();
        for position in (0..keys.len()).filter(|&position| !self.table.contains(keys.heads()[position])) {
            let label = actions[position].map(|id| self.names.label(names, id));
            self.ranked.push((strategy.rank(label, position, depth), position));
        }
        self.ranked.sort_unstable();
        let mut has_room = true;
        for &(_, position) in &self.ranked {
            has_room &= Self::add(&mut self.frontier, &mut self.guide, keys.get(position), Some(node), room)?;
        }
        Ok(has_room)
    }

    /// Says whether there was room.
    #[inline]
    fn add(
        frontier: &mut Frontier,
        guide: &mut Option<Guide>,
        key: Key,
        parent: Option<NodeId>,
        room: u64,
    ) -> Result<bool, Error> {
        let has_room = frontier.bytes() < room;
        if has_room {
            frontier.push(key, parent, guide.as_mut().map_or(Ok(0), |guide| guide.value(key))?);
        }
        Ok(has_room)
    }

    /// Shares the way to `node`, for each target that this thread hits there first. Says whether there is one.
    #[cold]
    fn report_hits(&mut self, node: NodeId) -> bool {
        self.examiner.has_hit = false;
        let mut has_news = false;
        for (target, hit) in self.examiner.tally.hits.iter_mut().enumerate() {
            if hit.take().is_some() && !std::mem::replace(&mut self.is_hit[target], true) {
                self.shared.note_hit(target, self.frontier.path(node));
                has_news = true;
            }
        }
        has_news
    }
}
