//! The steps from a state as a trace shows them, each known by its position. Two steps may differ only in their contents.

use tstate_core::details::details;
use tstate_core::key::{Key, OwnedKey};
use tstate_core::model::{Cursor, Model, Successors, describe, expand};
use tstate_core::search::changed_its_mind;
use tstate_core::trace::{self, edit_steps, from_steps};

use crate::{Error, Step, Trace, Value};

pub(crate) struct Moves<'m> {
    model: &'m dyn Model,
    pub cursor: Box<dyn Cursor + 'm>,
    /// Those of the state that was last [expanded](Self::expand).
    pub successors: Successors,
    contents: Vec<Option<Value>>,
}

impl<'m> Moves<'m> {
    pub fn new(model: &'m dyn Model) -> Self {
        Self { model, cursor: model.cursor(true), successors: Successors::default(), contents: Vec::new() }
    }

    /// `key` as the first step of a trace.
    pub fn start(&mut self, key: Key) -> Result<Step<OwnedKey>, Error> {
        Ok(trace::step(None, key.owned(), describe(&mut *self.cursor, key)?, None))
    }

    /// Finds the steps from `key`, and gives their number. It leaves the cursor in that state.
    pub fn expand(&mut self, key: &OwnedKey) -> Result<usize, Error> {
        // These include the steps that a constraint drops.
        let mut ways = details(&mut *self.cursor, key)?.steps.into_iter();
        expand(&mut *self.cursor, key.key(), &mut self.successors)?;
        self.contents.clear();
        for next in self.successors.keys.iter() {
            let way = ways.find(|way| way.key.as_ref().map(OwnedKey::key) == Some(next));
            self.contents.push(way.and_then(|way| way.contents));
        }
        Ok(self.contents.len())
    }

    /// The step at `position` among those that were found.
    pub fn step(&mut self, position: usize) -> Result<Step<OwnedKey>, Error> {
        let contents = self.contents.get(position).ok_or_else(changed_its_mind)?.clone();
        let key = self.successors.keys.get(position);
        let action = self.successors.actions[position].map(|id| self.model.names().action(id));
        Ok(trace::step(action, key.owned(), describe(&mut *self.cursor, key)?, contents))
    }
}

/// `steps` as a trace, which displays with the aliases of `model`.
pub(crate) fn trace_in(model: &dyn Model, steps: Vec<Step<OwnedKey>>) -> Result<Trace<OwnedKey>, Error> {
    // Lifting the steps themselves would give each the contents of the first that looks like it.
    edit_steps(model.lift(from_steps([], None))?, |own| {
        *own = steps;
        Ok(())
    })
}

/// `step` with the aliases of `model` for its action and its fields.
pub(crate) fn shown<S>(model: &dyn Model, step: &Step<S>) -> Step<()> {
    let aliases = &model.declared().aliases;
    let action = step.action().map(|action| aliases.action(action));
    trace::step(action, (), aliases.state(step.fields()).into_owned(), step.contents().cloned())
}
