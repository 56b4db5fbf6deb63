//! Proper ends that a run names, as a model that wraps another.

use crate::error::Error;
use crate::key::{Key, Keys, OwnedKey};
use crate::model::{Cursor, Description, Model, Probe, StateView, Steps, Successors};
use crate::pack::Value;
use crate::reductions::Reducible;
use crate::trace::Trace;

/// A model with more proper ends. With no condition, it costs nothing.
pub struct Ending<'a> {
    /// The model.
    pub inner: &'a dyn Model,
    /// A state of which any of these is true may have no successor. Each reads the state alone.
    pub conditions: Vec<Probe<'a>>,
}

impl Model for Ending<'_> {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        self.inner.initial(receive)
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        let inner = self.inner.filtered_cursor(labels, keep);
        if self.conditions.is_empty() { inner } else { Box::new(EndingCursor { inner, conditions: &self.conditions }) }
    }

    fn reducible(&self) -> &dyn Reducible {
        self.inner.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        self.inner.lift(trace)
    }
}

struct EndingCursor<'m> {
    inner: Box<dyn Cursor + 'm>,
    conditions: &'m [Probe<'m>],
}

impl StateView for EndingCursor<'_> {
    fn observe(&self, observer: usize) -> i128 {
        self.inner.observe(observer)
    }

    fn field(&self, path: &[usize]) -> Option<i128> {
        self.inner.field(path)
    }

    fn value(&self) -> Value {
        self.inner.value()
    }

    fn is_proper_end(&self) -> bool {
        let holds = |condition: &Probe| (condition.eval)(&*self.inner, &Successors::default()) != 0;
        self.inner.is_proper_end() || self.conditions.iter().any(holds)
    }

    fn steps(&self) -> &dyn Steps {
        self.inner.steps()
    }
}

impl Cursor for EndingCursor<'_> {
    fn load(&mut self, key: Key) {
        self.inner.load(key);
    }

    fn expand(&mut self, out: &mut Successors) {
        self.inner.expand(out);
    }

    fn announce(&mut self, upcoming: &mut dyn Iterator<Item = Key>) -> usize {
        self.inner.announce(upcoming)
    }
}
