//! Whether a candidate invariant is inductive over a domain that the user lists.
//!
//! Each state of the domain is looked at alone, so blocks of them run in parallel, and are merged in the domain's order.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tstate_core::Run;
use tstate_core::action::Action;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Model, Probe, Successors, blame, expand, guard};
use tstate_core::{Budget, Error, ErrorKind, Reservation};

use super::listing::{Collector, Listing, each_initial_batch};

/// The states that a thread takes at a time.
const BLOCK: usize = 256;

/// Roughly what one counterexample costs, here and as the caller's typed states and their descriptions.
const COUNTEREXAMPLE_BYTES: usize = 512;

/// The conditions that are asked about. Each reads the state alone.
pub struct Hypothesis {
    /// The candidate invariant.
    pub candidate: Probe<'static>,
    /// What it should imply.
    pub goal: Probe<'static>,
}

/// A step from a state of the domain that meets the candidate, to a state that does not.
pub struct Escape {
    /// Where it starts.
    pub from: OwnedKey,
    /// Its label.
    pub action: Option<Action>,
    /// Where it ends.
    pub to: OwnedKey,
    /// Whether `from` is reachable, if a search inside the domain can tell.
    pub reachable: Option<bool>,
}

/// What is true of the candidate over the domain.
#[derive(Default)]
pub struct Answer {
    /// The distinct states of the domain.
    pub states: u64,
    /// The first initial state that does not meet the candidate.
    pub failing_initial: Option<OwnedKey>,
    /// The counterexamples to induction, in the order of the domain and then of the successors.
    pub escapes: Vec<Escape>,
    /// The first state of the domain that meets the candidate and not the goal.
    pub misses_goal: Option<OwnedKey>,
    /// The initial states that are not in the domain.
    pub initial_outside: u64,
    /// The steps from a state that meets the candidate to one that is not in the domain.
    pub steps_outside: u64,
    memory: Vec<Reservation>,
}

/// Answers `question`. `domain` replaces a list with its next states, and leaves it empty at the end.
///
/// The model must have no constraint, which would hide steps.
pub fn check(
    run: &Run,
    question: Hypothesis,
    domain: &mut dyn FnMut(&mut Keys) -> Result<(), Error>,
) -> Result<Answer, Error> {
    let mut collector = Collector::new(run, run.options.max_states.unwrap_or(u64::MAX));
    let mut batch = Keys::default();
    loop {
        domain(&mut batch)?;
        if batch.is_empty() {
            break;
        }
        collector.extend(&batch)?;
    }
    let model = run.model;
    let budget = &run.budget;
    run.threads.pool()?.install(|| {
        let checker = Checker { model, budget, question, domain: collector.finish()? };
        let mut answer = checker.steps()?;
        let starts = checker.initial_states(&mut answer)?;
        if !answer.escapes.is_empty() {
            checker.mark_reachable(starts, &mut answer)?;
        }
        Ok(answer)
    })
}

struct Checker<'a> {
    model: &'a dyn Model,
    budget: &'a Budget,
    question: Hypothesis,
    domain: Listing,
}

/// Whether `condition` is true of `key`.
fn meets(cursor: &mut dyn Cursor, key: Key, condition: &Probe) -> Result<bool, Error> {
    let value = guard(|| {
        cursor.load(key);
        (condition.eval)(cursor, &Successors::default())
    });
    value.map(|value| value != 0).map_err(|error| blame(error, cursor, key))
}

impl Checker<'_> {
    fn steps(&self) -> Result<Answer, Error> {
        let count = self.domain.keys.len();
        // Errors are collected too, so that the first in the domain's order is reported whichever thread met it.
        let blocks: Vec<_> = (0..count)
            .into_par_iter()
            .step_by(BLOCK)
            .map(|start| self.block(start..count.min(start + BLOCK)))
            .collect();
        blocks.into_iter().try_fold(Answer::default(), |mut whole, block| {
            let block = block?;
            whole.states += block.states;
            whole.steps_outside += block.steps_outside;
            whole.escapes.extend(block.escapes);
            whole.memory.extend(block.memory);
            whole.misses_goal = whole.misses_goal.or(block.misses_goal);
            Ok(whole)
        })
    }

    fn block(&self, positions: std::ops::Range<usize>) -> Result<Answer, Error> {
        self.budget.check()?;
        let Hypothesis { candidate, goal } = &self.question;
        let mut cursor = self.model.cursor(true);
        let mut successors = Successors::default();
        let mut answer = Answer::default();
        let cursor: &mut dyn Cursor = &mut *cursor;
        for position in positions {
            let from = self.domain.keys.get(position);
            if self.domain.position(from) != Some(position) {
                continue;
            }
            answer.states += 1;
            if !meets(cursor, from, candidate)? {
                continue;
            }
            if answer.misses_goal.is_none() && !meets(cursor, from, goal)? {
                answer.misses_goal = Some(from.owned());
            }
            expand(cursor, from, &mut successors)?;
            if successors.dropped > 0 {
                let message = "a test of induction cannot have a constraint, and the model's own dropped a step";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            for (to, action) in successors.keys.iter().zip(&successors.actions) {
                answer.steps_outside += u64::from(self.domain.position(to).is_none());
                if !meets(cursor, to, candidate)? {
                    let action = action.map(|id| self.model.names().action(id));
                    answer.escapes.push(Escape { from: from.owned(), action, to: to.owned(), reachable: None });
                }
            }
        }
        if !answer.escapes.is_empty() {
            answer.memory.push(self.budget.reserve((answer.escapes.len() * COUNTEREXAMPLE_BYTES) as u64)?);
        }
        Ok(answer)
    }

    /// Checks the initial states, and gives the positions of those in the domain.
    fn initial_states(&self, answer: &mut Answer) -> Result<FixedBitSet, Error> {
        let mut cursor = self.model.cursor(false);
        let mut starts = FixedBitSet::with_capacity(self.domain.keys.len());
        each_initial_batch(self.model, |keys| {
            self.budget.check()?;
            for key in keys.iter() {
                match self.domain.position(key) {
                    Some(position) => starts.insert(position),
                    None => answer.initial_outside += 1,
                }
                if answer.failing_initial.is_none() && !meets(&mut *cursor, key, &self.question.candidate)? {
                    answer.failing_initial = Some(key.owned());
                }
            }
            Ok(true)
        })?;
        Ok(starts)
    }

    /// Searches without leaving the domain, so that it ends on an infinite system too. What it finds is reachable. What
    /// it misses is unreachable only if no run leaves the domain, since one could come back.
    fn mark_reachable(&self, mut reached: FixedBitSet, answer: &mut Answer) -> Result<(), Error> {
        let _levels = self.budget.reserve((2 * self.domain.keys.len() * size_of::<usize>()) as u64)?;
        let mut level: Vec<usize> = reached.ones().collect();
        let mut complete = answer.initial_outside == 0;
        while !level.is_empty() {
            let mut next = Vec::new();
            // A few blocks at a time, so that the targets waiting to be merged stay small.
            for slice in level.chunks(BLOCK * BLOCK) {
                let found: Vec<_> = slice.par_chunks(BLOCK).map(|block| self.new_targets(block, &reached)).collect();
                for targets in found {
                    let (targets, stays_inside) = targets?;
                    complete &= stays_inside;
                    next.extend(targets.into_iter().filter(|&position| !reached.put(position)));
                }
            }
            level = next;
        }
        for escape in &mut answer.escapes {
            let found = self.domain.position(escape.from.key()).is_some_and(|position| reached[position]);
            escape.reachable = (found || complete).then_some(found);
        }
        Ok(())
    }

    /// The successors of `block` that are not yet `reached`, and whether all its successors are in the domain.
    fn new_targets(&self, block: &[usize], reached: &FixedBitSet) -> Result<(Vec<usize>, bool), Error> {
        self.budget.check()?;
        let mut cursor = self.model.cursor(false);
        let mut successors = Successors::default();
        let mut targets = Vec::new();
        let mut stays_inside = true;
        for &position in block {
            // Every state that meets the candidate has been expanded already. Past a broken candidate a model often has
            // nothing sensible to do, and the counterexample is then the result, not the fault.
            if expand(&mut *cursor, self.domain.keys.get(position), &mut successors).is_err() {
                stays_inside = false;
                continue;
            }
            for target in successors.keys.iter().map(|key| self.domain.position(key)) {
                stays_inside &= target.is_some();
                targets.extend(target.filter(|&position| !reached[position]));
            }
        }
        Ok((targets, stays_inside))
    }
}
