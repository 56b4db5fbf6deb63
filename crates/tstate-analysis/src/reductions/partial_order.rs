//! The model that takes only the steps of a stubborn set.

use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Description, Model, Probe, Successors};
use tstate_core::reductions::Reducible;
use tstate_core::trace::Trace;
use tstate_core::{Budget, Error, view_through};

use super::sample::Sample;
use super::stubborn::{Chooser, Stubborn};
use crate::property::SafetyProperty;

/// A model with fewer steps that gives the same answers for some properties.
pub struct PartialOrder<'a> {
    inner: &'a dyn Model,
    stubborn: Stubborn<'a>,
    audited: Sample,
}

impl<'a> PartialOrder<'a> {
    /// Reduces `inner`, keeping the answers for `properties`, or its dead ends if there is none. `assertions` says
    /// whether a failed one must be found too.
    ///
    /// # Errors
    /// If the model declares no footprints, or wrong ones.
    pub fn new(
        inner: &'a dyn Model,
        properties: &[&SafetyProperty],
        assertions: bool,
        full_audit: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let stubborn = Stubborn::new(inner, properties, assertions, full_audit, budget)?;
        let mut reduced = Self { inner, stubborn, audited: Sample::Nothing };
        reduced.audited = Sample::new(&reduced, full_audit);
        Ok(reduced)
    }

    /// Why there is less reduction than there could be.
    pub fn warnings(&self) -> &[String] {
        &self.stubborn.warnings
    }
}

impl Model for PartialOrder<'_> {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        self.inner.initial(receive)
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        Box::new(ChoosingCursor {
            inner: self.inner.filtered_cursor(true, keep),
            chooser: self.stubborn.chooser(),
            audited: &self.audited,
            is_audited: false,
            labels,
            all: Keys::default(),
            kept: Vec::new(),
        })
    }

    fn reducible(&self) -> &dyn Reducible {
        self.inner.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        self.inner.lift(trace)
    }
}

struct ChoosingCursor<'m> {
    inner: Box<dyn Cursor + 'm>,
    chooser: Chooser<'m>,
    audited: &'m Sample,
    is_audited: bool,
    labels: bool,
    /// The successors in the inner model, and whether each is kept.
    all: Keys,
    kept: Vec<bool>,
}

view_through!([] ChoosingCursor<'_>, |cursor| cursor.inner);

impl ChoosingCursor<'_> {
    fn reduce(&mut self, out: &mut Successors) -> Result<(), Error> {
        out.postponed = 0;
        self.inner.expand(out);
        out.fault.take().map_or(Ok(()), Err)?;
        self.kept.clear();
        self.kept.resize(out.keys.len(), true);
        self.chooser.choose(&*self.inner, out, &mut self.kept)?;
        if self.is_audited {
            self.chooser.audit(&*self.inner, out)?;
        }
        std::mem::swap(&mut self.all, &mut out.keys);
        out.keys.clear();
        self.all.iter().zip(&self.kept).filter(|(_, kept)| **kept).for_each(|(key, _)| out.keys.push(key));
        out.postponed = self.all.len() - out.keys.len();
        // The labels of postponed steps stay, so that `enabled` means what it does in the whole model.
        if self.labels {
            out.put_labels_first(&self.kept)
        } else {
            out.actions.clear()
        }
        Ok(())
    }
}

impl Cursor for ChoosingCursor<'_> {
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
