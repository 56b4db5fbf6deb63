//! Turns a piece of a level into a batch of its successors, and notes the first state that each goal is met in.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::lineage::Lineage;
use crate::budget::{Budget, Stop};
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::recent::Recent;
use crate::search::examiner::{Examiner, LevelPlan};
use crate::search_state::tally::Hit;
use crate::store::Shards;
use crate::store::tree::Tree;

const FILTERED_AT_ONCE: usize = 512;
const STATES_A_CHECK: usize = 64;

/// The number of no state.
pub const NOWHERE: u64 = u64::MAX;

/// Something that the search found, to which a trace is wanted.
#[derive(Clone)]
pub struct Goal<'a> {
    /// Where a tally keeps its hit.
    pub target: usize,
    pub hit: &'a Hit,
    /// The checks that must be made to find it again.
    pub open: Vec<usize>,
    /// Whether the states must be expanded too.
    pub needs_successors: bool,
}

/// What is the same for every piece of a round.
pub struct Task<'a> {
    /// Those of this level that have yet to be met.
    pub goals: &'a [Goal<'a>],
    /// Whether nothing else is wanted.
    pub is_last: bool,
    pub lineage: &'a Lineage,
    pub shards: &'a Shards,
    /// Whether the successors stay in this process, and so take their stored form.
    pub is_local: bool,
    /// A piece is cut short once its batch is larger than this.
    pub most_bytes: usize,
    pub budget: &'a Budget,
}

/// How a piece went.
pub struct Expanded {
    pub states: u64,
    pub size_bytes: usize,
    pub time: Duration,
    /// If it was cut short, the first state that was left out.
    pub cut: u64,
    /// The first state for each goal.
    pub met: Vec<u64>,
    /// The limit that one state's successors met.
    pub stop: Option<Stop>,
    /// Whether the model panicked again and again, as it did not in the first search.
    pub gave_up: bool,
}

pub struct Expander<'a> {
    examiner: Examiner<'a>,
    tree: Tree,
    sources: Keys,
    filter: Filter,
}

impl<'a> Expander<'a> {
    pub fn new(level: &LevelPlan<'a>, budget: &Budget) -> Self {
        let examiner = Examiner::within(level.clone(), budget);
        Self { examiner, tree: Tree::default(), sources: Keys::default(), filter: Filter::default() }
    }

    /// Replaces `batch` with the successors of the states in `piece`.
    pub fn expand(&mut self, task: &Task, piece: Range<u64>, batch: &mut Batch) -> Result<Expanded, Error> {
        let Self { examiner, tree, sources, filter } = self;
        let start = Instant::now();
        let parts = task.shards.parts.as_ref();
        let fault = examiner.level.plan.fault_index();
        sources.clear();
        task.lineage.read(piece.clone(), |_, key| sources.push(key))?;
        batch.clear();
        batch.first = piece.start;
        parts.iter().for_each(|_| tree.open(task.shards.sizing.recent_parts()));
        filter.begin(task.shards.sizing.block_keys);
        examiner.announced = 0;
        examiner.expands = !task.is_last || task.goals.iter().any(|goal| goal.needs_successors);

        let mut met = vec![NOWHERE; task.goals.len()];
        let mut unmet = met.len();
        let mut stop = None;
        let mut done = 0;
        while done < sources.len() && stop.is_none() && !examiner.has_given_up() {
            let number = piece.start + done as u64;
            examiner.announce((done..sources.len()).map(|index| sources.get(index)), parts);
            let source = sources.get(done);
            let whole = tree.whole(parts, source);
            examiner.examine(whole);
            // A fault may not happen twice, and the way to it is still worth having.
            let was_at_fault = |goal: &Goal| goal.target == fault && goal.hit.key.key() == whole;
            if std::mem::take(&mut examiner.has_hit) || task.goals.first().is_some_and(was_at_fault) {
                for (goal, first) in task.goals.iter().zip(&mut met).filter(|(_, first)| **first == NOWHERE) {
                    if examiner.tally.hits[goal.target].is_some() || was_at_fault(goal) {
                        *first = number;
                        unmet -= 1;
                    }
                }
                examiner.tally.hits.fill(None);
            }
            let successors = &examiner.successors.keys;
            match (task.is_last, parts.filter(|_| task.is_local)) {
                (true, _) => {}
                (false, None) if successors.all_words() => filter.post_words(number, successors.heads(), batch),
                (false, parts) => {
                    filter.stored_parents.resize(filter.stored_parents.len() + successors.len(), number);
                    successors.iter().for_each(|key| tree.post(parts, key, &mut filter.stored));
                    filter.post_stored(batch);
                }
            }
            done += 1;
            stop = examiner.notes.stop.take();
            // What was done before a limit is kept, and the limit is noticed again after the round.
            let is_over = done % STATES_A_CHECK == 0 && task.budget.check().is_err();
            if is_over || task.is_last && unmet == 0 || batch.size_bytes() > task.most_bytes {
                break;
            }
        }
        tree.flush(parts, &mut filter.stored);
        filter.post_stored(batch);
        filter.flush(batch);
        Ok(Expanded {
            states: done as u64,
            size_bytes: batch.size_bytes().max(sources.size_bytes() * done / sources.len().max(1)),
            time: start.elapsed(),
            cut: if done < sources.len() { piece.start + done as u64 } else { NOWHERE },
            met,
            stop,
            gave_up: examiner.has_given_up(),
        })
    }
}

/// Drops most of the words that the same piece made before, and keeps the order of the rest.
#[derive(Default)]
struct Filter {
    /// What the tree has handed on, and the parents of those and of the keys that it holds back.
    stored: Keys,
    stored_parents: Vec<u64>,
    words: Vec<u64>,
    parents: Vec<u64>,
    recent: Recent<u64>,
    slots: usize,
}

impl Filter {
    /// What another piece made may come later in the order, or be thrown away, so none of it is remembered.
    fn begin(&mut self, slots: usize) {
        (self.recent, self.slots) = (Recent::default(), slots);
    }

    #[inline(always)]
    fn post_words(&mut self, parent: u64, words: &[u64], batch: &mut Batch) {
        self.words.extend_from_slice(words);
        self.parents.resize(self.words.len(), parent);
        if self.words.len() >= FILTERED_AT_ONCE.min(self.slots) {
            self.recent.open(self.slots);
            self.flush(batch);
        }
    }

    #[inline]
    fn post_stored(&mut self, batch: &mut Batch) {
        let mut stored = std::mem::take(&mut self.stored);
        for (index, key) in stored.iter().enumerate() {
            let parent = self.stored_parents[index];
            match key {
                Key::Word(word) => self.post_words(parent, &[word], batch),
                Key::Wide(_) => {
                    self.flush(batch);
                    batch.push(parent, key);
                }
            }
        }
        self.stored_parents.drain(..stored.len());
        stored.clear();
        self.stored = stored;
    }

    fn flush(&mut self, batch: &mut Batch) {
        if self.recent.capacity_bytes() > 0 {
            self.recent.remove_repeats(&mut self.words);
            self.recent.remove_alike(&mut self.parents);
        }
        batch.keys.extend_words(&self.words);
        batch.parents.append(&mut self.parents);
        self.words.clear();
    }
}
