//! Tests a view: a real state and its view must have steps with the same labels to the same views, and agree on all that
//! is checked.

use ahash::AHashSet;
use tstate_core::action::ActionId;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Model, Probe, Successors, blame, describe, expand, guard};
use tstate_core::reductions::symmetric::mix;
use tstate_core::{Budget, Error};

use crate::hidden::Hidden;
use crate::reductions::sample::{FIRST_STATES, wrong};

/// A search resets a history at every step, so only runs of the real model show what a long one does.
const WALKS: u64 = 16;
const WALK_STEPS: u64 = 256;

pub struct Requirements<'a> {
    pub hidden: Hidden,
    pub checked: Vec<(String, Probe<'a>)>,
}

/// What a search can see of a state.
struct Behaviour {
    /// The label of each step, and the view that it leads to unless a constraint drops it.
    steps: AHashSet<(Option<ActionId>, Option<OwnedKey>)>,
    fails_assertion: bool,
    is_deadlock: bool,
    answers: Vec<Option<i128>>,
}

pub struct Auditor<'a> {
    model: &'a dyn Model,
    requirements: &'a Requirements<'a>,
    cursor: Box<dyn Cursor + 'a>,
    views: Keys,
}

impl<'a> Auditor<'a> {
    pub fn new(model: &'a dyn Model, requirements: &'a Requirements<'a>) -> Self {
        Self { model, requirements, cursor: model.cursor(true), views: Keys::default() }
    }

    pub fn view(&mut self, key: Key) -> Result<OwnedKey, Error> {
        self.views.clear();
        let viewed = guard(|| {
            self.cursor.load(key);
            self.cursor.steps().view(None, &mut self.views)
        });
        viewed.flatten().map_err(|error| blame(error, &mut *self.cursor, key))?;
        Ok(self.views.get(0).owned())
    }

    /// Audits the first real states, and those along some fixed walks. A failure of the model is the search's to report.
    pub fn audit_runs(&mut self, budget: &Budget) -> Result<(), Error> {
        let mut queue = Vec::new();
        _ = self.model.initial(&mut |keys| {
            queue.extend(keys.iter().take(FIRST_STATES - queue.len()).map(Key::owned));
            queue.len() < FIRST_STATES
        });
        let starts = queue.clone();
        let mut met: AHashSet<_> = starts.iter().cloned().collect();
        let mut successors = Successors::default();
        let mut done = 0;
        while let Some(key) = queue.get(done).filter(|_| done < FIRST_STATES && budget.check().is_ok()) {
            self.audit(key.key())?;
            if expand(&mut *self.cursor, key.key(), &mut successors).is_ok() && queue.len() < FIRST_STATES {
                queue.extend(successors.keys.iter().map(Key::owned).filter(|next| met.insert(next.clone())));
            }
            done += 1;
        }
        for walk in 0..if starts.is_empty() { 0 } else { WALKS } {
            let mut key = starts[mix(walk, 0) as usize % starts.len()].clone();
            for step in (1..=WALK_STEPS).take_while(|_| budget.check().is_ok()) {
                if expand(&mut *self.cursor, key.key(), &mut successors).is_err() || successors.keys.is_empty() {
                    break;
                }
                key = successors.keys.get(mix(walk, step) as usize % successors.keys.len()).owned();
                self.audit(key.key())?;
            }
        }
        Ok(())
    }

    /// Compares the real state `key` with its view.
    pub fn audit(&mut self, key: Key) -> Result<(), Error> {
        let view = self.view(key)?;
        if view.key() == key {
            return Ok(());
        }
        let real = describe(&mut *self.cursor, key)?;
        let reset = describe(&mut *self.cursor, view.key())?;
        let difference = if let Some(field) = self.requirements.hidden.visible_change("", &real, &reset) {
            Some(format!("that changes `{field}`, which it does not name as hidden"))
        } else if self.view(view.key())? != view {
            Some("that has another view again".into())
        } else {
            // A real history may outgrow its range, which a search that resets it never meets.
            self.behaviour(key).and_then(|one| match self.behaviour(view.key()) {
                Some(other) => self.difference(&one, &other),
                None => Some("the model fails in only one of them".into()),
            })
        };
        difference.map_or(Ok(()), |difference| {
            let message = format!("the declared view does not hold: it turns {real} into {reset}, but {difference}");
            Err(blame(wrong(message), &mut *self.cursor, key))
        })
    }

    /// `None` if the model fails at `key`.
    fn behaviour(&mut self, key: Key) -> Option<Behaviour> {
        let cursor = &mut *self.cursor;
        let mut successors = Successors::default();
        expand(cursor, key, &mut successors).ok()?;
        self.views.clear();
        let mut positions = 0..successors.keys.len();
        guard(|| positions.try_for_each(|at| cursor.steps().view(Some(at), &mut self.views))).flatten().ok()?;
        let targets = self.views.iter().map(|view| Some(view.owned())).chain(std::iter::repeat(None));
        let answer = |(_, probe): &(String, Probe)| guard(|| (probe.eval)(cursor, &successors)).ok();
        Some(Behaviour {
            steps: successors.actions.iter().copied().zip(targets).collect(),
            fails_assertion: successors.failure.is_some(),
            is_deadlock: successors.is_dead_end() && !guard(|| cursor.is_proper_end()).ok()?,
            answers: self.requirements.checked.iter().map(answer).collect(),
        })
    }

    fn difference(&self, one: &Behaviour, other: &Behaviour) -> Option<String> {
        if let Some(position) = one.answers.iter().zip(&other.answers).position(|(a, b)| a != b) {
            return Some(format!("`{}` tells them apart", self.requirements.checked[position].0));
        }
        let unmatched = one.steps.symmetric_difference(&other.steps);
        match unmatched.map(|(label, _)| label.map(|id| self.model.names().action(id))).min() {
            Some(Some(action)) => Some(format!("their steps with the action `{action}` do not correspond")),
            Some(None) => Some("their unlabelled steps do not correspond".into()),
            None if one.fails_assertion != other.fails_assertion => {
                Some("an assertion fails in only one of them".into())
            }
            None => (one.is_deadlock != other.is_deadlock).then(|| "only one of them is a proper end".into()),
        }
    }
}
