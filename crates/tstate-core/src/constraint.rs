//! A constraint, as a model that wraps another and drops the successors outside it.

use crate::error::Error;
use crate::key::{Keys, OwnedKey};
use crate::model::{Cursor, Description, Model, Probe};
use crate::reductions::Reducible;
use crate::trace::Trace;

/// A model without the steps that leave a bound. With no condition, it costs nothing.
pub struct Constrained<'a> {
    /// The model.
    pub inner: &'a dyn Model,
    /// What must be true of a successor. Each reads the state alone.
    pub conditions: Vec<Probe<'a>>,
}

impl Model for Constrained<'_> {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        self.inner.initial(receive)
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        self.inner.filtered_cursor(labels, [&self.conditions[..], &keep].concat())
    }

    fn reducible(&self) -> &dyn Reducible {
        self.inner.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        self.inner.lift(trace)
    }
}
