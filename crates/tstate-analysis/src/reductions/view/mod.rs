//! The model whose states are views: states with their hidden fields reset.
//!
//! Such a state stands for all that have its view, and is itself expanded. It is a function of the view, so which real
//! state was met first has no bearing on any result. A trace is then run again on the real model.

mod audit;

use tstate_core::error::with_trace;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Description, Model, Probe, Successors, describe, expand};
use tstate_core::reductions::Reducible;
use tstate_core::search::changed_its_mind;
use tstate_core::trace::{Trace, closing_up_to_view, trace};
use tstate_core::{Budget, Error, view_through};

use self::audit::{Auditor, Requirements};
use super::sample::Sample;
use crate::hidden::Hidden;

/// A model with one state for each view.
pub struct Viewed<'a> {
    inner: &'a dyn Model,
    requirements: Requirements<'a>,
    audited: Sample,
}

impl<'a> Viewed<'a> {
    /// Applies the view that `inner` declares. `checked` has all that a verdict will rest on, each with its name.
    ///
    /// # Errors
    /// If a sample of real runs shows that a hidden field matters.
    pub fn new(
        inner: &'a dyn Model,
        checked: Vec<(String, Probe<'a>)>,
        full_audit: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let hidden = Hidden::new(&inner.declared().hidden);
        hidden.check(&inner.description().shape)?;
        let mut viewed = Self { inner, requirements: Requirements { hidden, checked }, audited: Sample::Nothing };
        viewed.auditor().audit_runs(budget)?;
        viewed.audited = Sample::new(&viewed, full_audit);
        Ok(viewed)
    }

    fn auditor(&self) -> Auditor<'_> {
        Auditor::new(self.inner, &self.requirements)
    }

    /// A run of the real model with the actions and the views of `viewed`.
    fn real_run(&self, viewed: &Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        let mut auditor = self.auditor();
        let (first, rest) = viewed.steps().split_first().expect("a trace has a first state");
        let mut start = None;
        self.inner.initial(&mut |keys| {
            start = keys.iter().find(|&key| auditor.view(key).as_ref() == Ok(first.state())).map(Key::owned);
            start.is_none()
        })?;
        let mut key = start.ok_or_else(changed_its_mind)?;
        let mut cursor = self.inner.cursor(true);
        let mut successors = Successors::default();
        let mut steps = vec![(None, key.clone(), describe(&mut *cursor, key.key())?)];
        for step in rest {
            auditor.audit(key.key()).map_err(|error| with_trace(error, trace(steps.clone(), None)))?;
            expand(&mut *cursor, key.key(), &mut successors)?;
            let label = step.action().map(|action| self.names().id(action));
            let ways = successors.keys.iter().zip(&successors.actions).filter(|(_, own)| **own == label);
            let repeat = label.is_none().then(|| key.key());
            let mut ways = ways.map(|(next, _)| next).chain(repeat);
            let next = ways.find(|&next| auditor.view(next).as_ref() == Ok(step.state())).map(Key::owned);
            drop(ways);
            key = next.ok_or_else(changed_its_mind)?;
            steps.push((step.action().cloned(), key.clone(), describe(&mut *cursor, key.key())?));
        }
        let is_open = viewed.loop_start().is_some_and(|start| steps[start].1 != key);
        let real = trace(steps, viewed.loop_start());
        // The verdict was reached on a view, and the trace must show it on the state where it ends.
        match auditor.audit(key.key()) {
            Ok(()) => Ok(closing_up_to_view(real, is_open)),
            Err(error) => Err(with_trace(error, real)),
        }
    }
}

impl Model for Viewed<'_> {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        let mut auditor = self.auditor();
        let mut result = Ok(());
        self.inner.initial(&mut |keys| {
            let mut views = Keys::default();
            result = keys.iter().try_for_each(|key| auditor.view(key).map(|view| views.push(view.key())));
            result.is_ok() && receive(&views)
        })?;
        result
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        Box::new(ViewedCursor {
            inner: self.inner.filtered_cursor(labels, keep),
            auditor: self.auditor(),
            audited: &self.audited,
            is_audited: false,
        })
    }

    fn reducible(&self) -> &dyn Reducible {
        self.inner.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        self.inner.lift(self.real_run(&trace)?)
    }
}

struct ViewedCursor<'m> {
    inner: Box<dyn Cursor + 'm>,
    auditor: Auditor<'m>,
    audited: &'m Sample,
    /// Whether the real successors of the current state are to be compared with their views.
    is_audited: bool,
}

view_through!([] ViewedCursor<'_>, |cursor| cursor.inner);

impl ViewedCursor<'_> {
    fn reduce(&mut self, out: &mut Successors) -> Result<(), Error> {
        self.inner.expand(out);
        out.fault.take().map_or(Ok(()), Err)?;
        if self.is_audited {
            out.keys.iter().try_for_each(|key| self.auditor.audit(key))?;
        }
        let count = out.keys.len();
        out.keys.clear();
        (0..count).try_for_each(|position| self.inner.steps().view(Some(position), &mut out.keys))
    }
}

impl Cursor for ViewedCursor<'_> {
    fn load(&mut self, key: Key) {
        self.is_audited = self.audited.contains(key.head());
        self.inner.load(key);
    }

    fn expand(&mut self, out: &mut Successors) {
        out.fault = self.reduce(out).err();
    }

    fn announce(&mut self, upcoming: &mut dyn Iterator<Item = Key>) -> usize {
        self.inner.announce(upcoming)
    }
}
