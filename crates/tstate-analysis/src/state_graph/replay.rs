//! Turns a path of a graph into a run of the model, by asking the model again.

use tstate_core::key::{Keys, OwnedKey};
use tstate_core::model::{Model, Successors, blame, describe, expand, guard};
use tstate_core::search::changed_its_mind;
use tstate_core::trace::{Trace, trace};
use tstate_core::{Budget, Error};

use super::request::Request;
use crate::reductions::Hop;

/// A path, in a form that needs neither the graph nor its states.
pub struct Route {
    /// The first state.
    pub start: OwnedKey,
    /// The position of each step among the edges of its source, or `None` for a repeat.
    pub choices: Vec<Option<usize>>,
    /// For a lasso, the number of steps before the loop.
    pub loop_start: Option<usize>,
}

impl Route {
    /// The run of `model` that this stands for, in the graph that `request` gave.
    pub fn trace(&self, model: &dyn Model, request: &Request, budget: &Budget) -> Result<Trace<OwnedKey>, Error> {
        let mut start = self.start.clone();
        let mut hops = self.hops(model, request)?;
        let mut loop_start = self.loop_start;
        if let Some(folding) = request.folding {
            (start, hops, loop_start) = guard(|| folding.folder().unfold(&start, &hops, loop_start, budget))??;
        }
        let mut cursor = model.cursor(false);
        let mut steps = vec![(None, start.clone(), describe(&mut *cursor, start.key())?)];
        for hop in hops {
            let (key, action) = hop.unwrap_or_else(|| (steps[steps.len() - 1].1.clone(), None));
            let fields = describe(&mut *cursor, key.key())?;
            steps.push((action.map(|id| model.names().action(id)), key, fields));
        }
        let closes = loop_start.is_none_or(|back| steps[back].1 == steps[steps.len() - 1].1);
        if closes { model.lift(trace(steps, loop_start)) } else { Err(changed_its_mind()) }
    }

    /// The state in which it ends, in an unreduced graph.
    pub(super) fn end(&self, model: &dyn Model) -> Result<OwnedKey, Error> {
        let last = self.hops(model, &Request::default())?.into_iter().flatten().next_back();
        Ok(last.map_or_else(|| self.start.clone(), |(key, _)| key))
    }

    fn hops(&self, model: &dyn Model, request: &Request) -> Result<Vec<Hop>, Error> {
        let mut cursor = model.cursor(true);
        let mut successors = Successors::default();
        let mut chooser = request.ample.map(|ample| ample.chooser());
        let mut folder = request.folding.map(|folding| folding.folder());
        let mut at = self.start.clone();
        let mut hop = |position: usize| {
            expand(&mut *cursor, at.key(), &mut successors)?;
            if let Some(chooser) = &mut chooser {
                guard(|| chooser.put_first(&*cursor, &mut successors, None))??;
            }
            let Some(next) = successors.keys.iter().nth(position) else {
                return Err(blame(changed_its_mind(), &mut *cursor, at.key()));
            };
            let mut target = Keys::default();
            target.push(next);
            at = folder.as_mut().map_or(Ok(target.clone()), |folder| folder.fold_all(&target))?.get(0).owned();
            Ok((next.owned(), successors.actions[position]))
        };
        self.choices.iter().map(|choice| choice.map(&mut hop).transpose()).collect()
    }
}
