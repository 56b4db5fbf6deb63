//! What happens to each state: it is expanded, checked and counted.

use ahash::AHashMap;

use super::plan::{CheckKind, Plan};
use crate::action::ActionId;
use crate::budget::{Budget, Stop};
use crate::checkpoint::BoundSample;
use crate::error::{Error, ErrorKind};
use crate::key::{Key, Keys, OwnedKey, StateDigest};
use crate::model::{Cursor, Limit, Model, Needs, Successors, guard};
use crate::record;
use crate::search_state::tally::{Hit, Tally};
use crate::store::parts::Parts;
use crate::store::tree::Tree;

/// After this many panics in one thread, a level is abandoned. Each prints a message, and one is enough to end the
/// run; the others only serve to report the same one every time.
const MAX_PANICS: u32 = 8;

/// What is the same for every state of a level.
#[derive(Clone)]
pub struct LevelPlan<'a> {
    pub model: &'a dyn Model,
    pub plan: &'a Plan<'a>,
    /// The checks that no earlier level decided.
    pub open: Vec<usize>,
    pub depth: u64,
    pub keep_going: bool,
    pub coverage: bool,
    pub visit: bool,
    /// Whether to fill [`Notes::bounds`].
    pub samples_bounds: bool,
    /// How many more bytes [`Notes::answers`] may take.
    pub answer_room: usize,
}

/// What an examiner learnt beside its tally, which stays in this process.
#[derive(Default)]
pub struct Notes {
    /// The error behind the tally's fault.
    pub fault: Option<(OwnedKey, Error)>,
    /// A digest of the successors of the first states, by which to name the state where a model changes its mind.
    pub answers: Vec<(OwnedKey, u64)>,
    pub answer_bytes: usize,
    /// Of the states that were expanded, if a graph follows.
    pub digest: StateDigest,
    pub bounds: BoundSample,
    /// The limit that cut the last expansion short. That state counts as not examined.
    pub stop: Option<Stop>,
}

impl Notes {
    pub fn merge(&mut self, other: Self) {
        self.fault = self.fault.take().into_iter().chain(other.fault).min_by(|a, b| a.0.cmp(&b.0));
        self.answers.extend(other.answers);
        self.answer_bytes += other.answer_bytes;
        self.digest = self.digest.union(other.digest);
        self.bounds.merge(other.bounds);
        self.stop = self.stop.or(other.stop);
    }
}

pub struct Examiner<'a> {
    pub level: LevelPlan<'a>,
    /// If not, the states are only checked, and the open checks must read nothing else.
    pub expands: bool,
    pub cursor: Box<dyn Cursor + 'a>,
    pub successors: Successors,
    pub tally: Tally,
    pub notes: Notes,
    /// Whether any state has been a hit.
    pub has_hit: bool,
    /// How many of the coming states the cursor has been told of.
    pub announced: usize,
    panics: u32,
    pub coverage: AHashMap<ActionId, u64>,
}

impl<'a> Examiner<'a> {
    pub fn new(level: LevelPlan<'a>) -> Self {
        let probes = level.open.iter().map(|&index| &level.plan.checks[index].probe).chain(&level.plan.visitor);
        let labels = level.coverage || probes.into_iter().any(|probe| probe.needs == Needs::Labels);
        let cursor = level.model.cursor(labels);
        let tally = Tally::new(level.plan.checks.len());
        Self {
            level,
            expands: true,
            cursor,
            successors: Successors::default(),
            tally,
            notes: Notes::default(),
            has_hit: false,
            announced: 0,
            panics: 0,
            coverage: AHashMap::new(),
        }
    }

    /// An examiner that gives up on a state whose successors outgrow `budget`, and says so in [`Notes::stop`].
    pub fn within(level: LevelPlan<'a>, budget: &Budget) -> Self {
        let mut examiner = Self::new(level);
        examiner.successors.limit = Limit(Some(budget.clone()));
        examiner
    }

    pub fn expanding(self, expands: bool) -> Self {
        Self { expands, ..self }
    }

    /// To be called before each state is examined, with the stored forms of that state and those that follow.
    #[inline(always)]
    pub fn announce<'k>(&mut self, upcoming: impl Iterator<Item = Key<'k>>, parts: Option<&Parts>) {
        if self.announced == 0 {
            let batch_states = self.level.model.description().batch_states.filter(|_| self.expands);
            self.announced = batch_states.map_or(usize::MAX, |most| {
                let mut tree = Tree::default();
                let mut batch = Keys::default();
                upcoming.take(most).for_each(|key| batch.push(tree.whole(parts, key)));
                self.cursor.announce(&mut batch.iter())
            });
        }
        self.announced -= 1;
    }

    pub fn has_given_up(&self) -> bool {
        self.panics >= MAX_PANICS
    }

    /// Leaves the successors of `key` in `self.successors`: none, if the model failed.
    #[inline]
    pub fn examine(&mut self, key: Key) {
        if let Err(fault) = guard(|| self.expand_and_check(key)).flatten() {
            self.fail(key, fault);
        }
    }

    #[inline(always)]
    fn expand_and_check(&mut self, key: Key) -> Result<(), Error> {
        self.cursor.load(key);
        if self.expands {
            self.cursor.expand(&mut self.successors);
            if let Some(fault) = self.successors.fault.take() {
                return Err(fault);
            }
        }
        let LevelPlan { plan, visit, coverage, answer_room, .. } = self.level;
        for position in 0..self.level.open.len() {
            let index = self.level.open[position];
            let value = (plan.checks[index].probe.eval)(&*self.cursor, &self.successors);
            match plan.checks[index].kind {
                CheckKind::Maximum => self.tally.maxima[index] = self.tally.maxima[index].max(Some(value)),
                kind if (value != 0) == (kind == CheckKind::Reachable) => self.hit(index, key),
                _ => {}
            }
        }
        if self.successors.failure.is_some() && plan.assertions {
            self.hit(plan.assertion_index(), key);
        }
        if visit && let Some(visitor) = &plan.visitor {
            (visitor.eval)(&*self.cursor, &self.successors);
        }
        if !self.expands {
            return Ok(());
        }
        self.tally.edges += (self.successors.keys.len() + self.successors.dropped) as u64;
        self.tally.dropped += self.successors.dropped as u64;
        self.tally.class_sizes = self.tally.class_sizes.saturating_add(self.successors.class_size);
        self.tally.dead_ends += u64::from(self.successors.is_dead_end());
        if coverage {
            self.successors.actions.iter().flatten().for_each(|&action| *self.coverage.entry(action).or_default() += 1);
        }
        if plan.precedes_graph {
            self.notes.digest = self.notes.digest.union(StateDigest::of(key.head()));
        }
        if self.level.samples_bounds {
            self.notes.bounds.offer(key, self.level.depth, self.successors.dropped > 0);
        }
        if self.notes.answer_bytes < answer_room {
            self.notes.answer_bytes += size_of::<(OwnedKey, u64)>() + record::room(key);
            self.notes.answers.push((key.owned(), self.successors.keys.digest()));
        }
        Ok(())
    }

    #[cold]
    fn hit(&mut self, index: usize, key: Key) {
        let depth = self.level.depth;
        let least = &mut self.tally.hits[index];
        if least.as_ref().is_none_or(|least| (depth, key) < (least.depth, least.key.key())) {
            *least = Some(Hit { depth, key: key.owned() });
        }
        self.has_hit = true;
    }

    /// A model often has nothing sensible to do once its invariant is broken, and a search that checked each state
    /// before expanding it would never have asked. So there the violation is the result, not the fault.
    #[cold]
    fn fail(&mut self, key: Key, fault: Error) {
        self.successors = Successors { limit: self.successors.limit.clone(), ..Successors::default() };
        if let ErrorKind::Incomplete(stop @ (Stop::Memory | Stop::Time | Stop::Cancelled)) = fault.kind()
            && self.successors.limit.0.is_some()
        {
            self.notes.stop = Some(stop);
            return;
        }
        let plan = self.level.plan;
        let mut excused = false;
        for index in if self.level.keep_going { Vec::new() } else { self.level.open.clone() } {
            let check = &plan.checks[index];
            if check.kind == CheckKind::Invariant
                && check.probe.needs == Needs::State
                && guard(|| {
                    self.cursor.load(key);
                    (check.probe.eval)(&*self.cursor, &self.successors)
                }) == Ok(0)
            {
                self.hit(index, key);
                excused = true;
            }
        }
        if excused {
            let excuse = Some(fault.message().to_owned());
            self.tally.excused_fault = self.tally.excused_fault.take().into_iter().chain(excuse).min();
        } else {
            self.panics += u32::from(fault.kind() == ErrorKind::Panic);
            self.hit(plan.fault_index(), key);
            self.notes.merge(Notes { fault: Some((key.owned(), fault)), ..Notes::default() });
        }
    }

    pub fn finish(mut self) -> (Tally, Notes) {
        let names = self.level.model.names();
        self.tally.coverage.extend(self.coverage.into_iter().map(|(id, count)| (names.action(id), count)));
        (self.tally, self.notes)
    }
}
