//! The model whose states are the representatives of symmetry classes.

use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Description, Model, Probe, Successors, blame, guard};
use tstate_core::reductions::Reducible;
use tstate_core::search::Plan;
use tstate_core::trace::Trace;
use tstate_core::{Budget, Error, view_through};

use super::sample::Sample;
use super::symmetry::{Auditor, Canonicaliser, Extent, Symmetry};
use crate::property::SafetyProperty;

/// A model with one state of each class.
pub struct Quotient<'a> {
    inner: &'a dyn Model,
    symmetry: Symmetry<'a>,
    audited: Sample,
    /// Whether there are assertions or constraints, which only expanding a state can test.
    watches_steps: bool,
    warning: Option<String>,
}

impl<'a> Quotient<'a> {
    /// Reduces `inner`, keeping the answers for `properties`. `whole` is `inner` with any steps that it leaves out for
    /// speed: the symmetry is audited there, and traces run there.
    ///
    /// # Errors
    /// If the model declares no symmetry or a wrong one, or if a property singles out an id.
    pub fn new(
        inner: &'a dyn Model,
        whole: &'a dyn Model,
        properties: &[&'a SafetyProperty],
        plan: &Plan,
        full_audit: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let symmetry = Symmetry::new(whole, properties, full_audit, budget)?;
        let warning = symmetry.audit_real_states(full_audit, budget)?;
        let watches_steps = plan.watches_assertions(whole) || !plan.constraints.is_empty();
        let mut reduced = Self { inner, symmetry, audited: Sample::Nothing, watches_steps, warning };
        reduced.audited = Sample::new(&reduced, full_audit);
        Ok(reduced)
    }

    /// What a full audit could not cover.
    pub fn warning(&self) -> Option<&String> {
        self.warning.as_ref()
    }
}

impl Model for Quotient<'_> {
    fn description(&self) -> &Description {
        self.inner.description()
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        let mut canonicaliser = self.symmetry.canonicaliser();
        let mut result = Ok(());
        self.inner.initial(&mut |keys| {
            let mut representatives = Keys::default();
            result = keys.iter().try_for_each(|key| {
                let found = guard(|| canonicaliser.representative(key)).flatten();
                representatives.push(found.map_err(|error| blame(error, &mut *self.inner.cursor(false), key))?.key());
                Ok(())
            });
            result.is_ok() && receive(&representatives)
        })?;
        result
    }

    fn filtered_cursor<'m>(&'m self, labels: bool, keep: Vec<Probe<'m>>) -> Box<dyn Cursor + 'm> {
        Box::new(QuotientCursor {
            inner: self.inner.filtered_cursor(labels, keep),
            canonicaliser: self.symmetry.canonicaliser(),
            auditor: self.symmetry.auditor(),
            audited: &self.audited,
            watches_steps: self.watches_steps,
            current: Keys::default(),
            real: Keys::default(),
        })
    }

    fn reducible(&self) -> &dyn Reducible {
        self.inner.reducible()
    }

    fn lift(&self, trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        guard(|| self.symmetry.lift(&trace)).flatten()
    }
}

struct QuotientCursor<'m> {
    inner: Box<dyn Cursor + 'm>,
    canonicaliser: Canonicaliser<'m>,
    auditor: Auditor<'m>,
    audited: &'m Sample,
    watches_steps: bool,
    /// The current state alone.
    current: Keys,
    /// Its successors before they are made canonical.
    real: Keys,
}

view_through!([] QuotientCursor<'_>, |cursor| cursor.inner);

impl QuotientCursor<'_> {
    fn reduce(&mut self, out: &mut Successors) -> Result<(), Error> {
        self.inner.expand(out);
        out.fault.take().map_or(Ok(()), Err)?;
        std::mem::swap(&mut self.real, &mut out.keys);
        out.keys.clear();
        let current = self.current.get(0);
        out.class_size = self.canonicaliser.successors(current, self.real.iter(), &mut out.keys)?;
        if !matches!(self.audited, Sample::Nothing) {
            let is_sampled = self.audited.contains(self.current.heads()[0]);
            self.auditor.audit(current, &self.real, if is_sampled { Extent::Everything } else { Extent::Text })?;
            self.auditor.audit(current, &self.real, Extent::Glance)?;
            if self.watches_steps {
                self.auditor.glance_at_steps(current, &self.real, out)?;
            }
        }
        Ok(())
    }
}

impl Cursor for QuotientCursor<'_> {
    fn load(&mut self, key: Key) {
        self.current.clear();
        self.current.push(key);
        self.inner.load(key);
    }

    fn expand(&mut self, out: &mut Successors) {
        out.fault = self.reduce(out).err();
    }

    fn announce(&mut self, upcoming: &mut dyn Iterator<Item = Key>) -> usize {
        self.inner.announce(upcoming)
    }
}
