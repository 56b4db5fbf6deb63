//! Partial order for LTL without `X`: the steps that a state must take at once (Peled, 1993; Valmari, 1992).
//!
//! They are the enabled actions of a stubborn set in which none can change an atom. Every run then has one with the same
//! sequence of truths, but for repetitions, that starts with such a step. Whoever builds the graph must also see that
//! each cycle has a state that takes all its steps, or one could be put off for ever.

use tstate_core::model::{Cursor, Model, Successors};
use tstate_core::search::{Check, CheckKind};
use tstate_core::{Budget, Error};

use super::sample::is_sampled;
use super::stubborn::{Chooser, Stubborn};
use crate::expression::Expression;
use crate::property::{SafetyProperty, Subject};

/// The reduction for one formula.
pub struct Ample<'a> {
    stubborn: Stubborn<'a>,
    /// For each action, whether it may change an atom.
    visible: Vec<bool>,
    full_audit: bool,
}

impl<'a> Ample<'a> {
    /// The reduction of `model` that keeps the order in which `atoms` change. Messages call them `name`.
    ///
    /// # Errors
    /// If the model declares no footprints, or wrong ones.
    pub fn new(
        model: &'a dyn Model,
        name: &str,
        atoms: &[&Expression],
        full_audit: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        // The audit then tests that only the visible actions make an atom false, or true.
        let both_ways = |&atom: &&Expression| {
            [CheckKind::Invariant, CheckKind::Reachable].map(|kind| SafetyProperty {
                check: Check { name: name.into(), kind, probe: atom.probe() },
                subject: Subject::Text(atom.clone()),
            })
        };
        let goals: Vec<_> = atoms.iter().flat_map(both_ways).collect();
        let stubborn = Stubborn::new(model, &goals.iter().collect::<Vec<_>>(), false, full_audit, budget)?;
        Ok(Self { visible: stubborn.visible(), stubborn, full_audit })
    }

    /// Why there is less reduction than there could be.
    pub fn warnings(&self) -> &[String] {
        &self.stubborn.warnings
    }

    /// Whether any step could ever be put off.
    pub fn may_reduce(&self) -> bool {
        self.visible.contains(&false)
    }

    /// One thread's means to choose.
    pub fn chooser(&self) -> AmpleChooser<'_> {
        AmpleChooser { ample: self, chooser: self.stubborn.chooser(), kept: Vec::new() }
    }
}

/// Chooses the steps of one state after another.
pub struct AmpleChooser<'a> {
    ample: &'a Ample<'a>,
    chooser: Chooser<'a>,
    kept: Vec<bool>,
}

impl AmpleChooser<'_> {
    /// Moves the `successors` of the cursor's state that cannot wait to the front, and gives their number. If the state
    /// is a `vertex` of the sample, it is audited.
    pub fn put_first(
        &mut self,
        cursor: &dyn Cursor,
        successors: &mut Successors,
        vertex: Option<usize>,
    ) -> Result<usize, Error> {
        self.kept.clear();
        self.kept.resize(successors.keys.len(), true);
        self.chooser.choose_invisible(cursor, successors, &self.ample.visible, &mut self.kept)?;
        if vertex.is_some_and(|vertex| self.ample.full_audit || is_sampled(vertex)) {
            self.chooser.audit(cursor, successors)?;
        }
        if self.kept.contains(&false) {
            let all = std::mem::take(&mut successors.keys);
            for wanted in [true, false] {
                let chosen = all.iter().zip(&self.kept).filter(|(_, kept)| **kept == wanted);
                chosen.for_each(|(key, _)| successors.keys.push(key));
            }
            successors.put_labels_first(&self.kept);
        }
        Ok(self.kept.iter().filter(|kept| **kept).count())
    }
}
