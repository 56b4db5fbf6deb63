//! Symmetry reduction: each state is replaced by the one representative of its class.

mod audit;
mod canonical;
mod declaration;
mod expressions;
mod folding;
mod group;
mod processes;
mod real_states;
mod subgroup;

use tstate_core::error::with_trace;
use tstate_core::key::OwnedKey;
use tstate_core::model::{Model, Successors, describe, expand};
use tstate_core::search::changed_its_mind;
use tstate_core::trace::{Trace, trace};
use tstate_core::{Budget, Error};

pub(super) use self::audit::{Auditor, Extent};
pub(super) use self::canonical::Canonicaliser;
pub(super) use self::declaration::Symmetry;
use self::declaration::require_declared;
pub use self::expressions::require_symmetric;
pub use self::folding::{Folder, Folding, Hop};
use self::group::WHOLE_GROUP;
pub use self::processes::ProcessIds;
pub use self::subgroup::Subgroup;
use crate::expression::{Expr, Expression};
use crate::property::{SafetyProperty, Subject};

impl<'a> Symmetry<'a> {
    pub fn new(
        model: &'a dyn Model,
        properties: &[&'a SafetyProperty],
        full_audit: bool,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let declared = require_declared(model)?;
        let sorts = declared.sorts();
        let mut opaque_texts = Vec::new();
        for &property in properties {
            if let Subject::Observer(observer) = property.subject {
                require_symmetric(model, &property.check.name, &Expr::Proposition(observer))?;
            }
            let Some(tree) = property.subject.expression().map(Expression::tree) else { continue };
            require_symmetric(model, &property.check.name, tree)?;
            let is_opaque = |leaf: &Expr| {
                matches!(leaf, Expr::Proposition(_) | Expr::PropositionAfter(_) | Expr::Enabled(_) | Expr::Taken(_))
            };
            opaque_texts.extend(tree.leaves().any(is_opaque).then_some(property));
        }
        let closures = properties.iter().copied().filter(|property| property.subject.is_closure());
        let opaque = closures.chain(opaque_texts.iter().copied()).collect();
        let trials = group::trials(sorts, WHOLE_GROUP[usize::from(full_audit)]);
        let symmetry = Self { model, declared, sorts, trials, properties: properties.to_vec(), opaque_texts, opaque };
        symmetry.auditor().audit_initial(full_audit, budget)?;
        Ok(symmetry)
    }

    pub fn canonicaliser(&self) -> Canonicaliser<'a> {
        Canonicaliser::new(self.declared)
    }

    pub fn auditor(&self) -> Auditor<'_> {
        Auditor::new(self)
    }

    /// A run of the whole model through the classes of `reduced`. Each step is one that the model itself gives, so its
    /// label names the right process, and no permutation has to be remembered.
    pub fn lift(&self, reduced: &Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
        let mut canonicaliser = self.canonicaliser();
        let names = self.model.names();
        let mut is_in = |key: OwnedKey, class: &OwnedKey| {
            canonicaliser.representative(key.key()).is_ok_and(|found| found == *class).then_some(key)
        };
        let (first, rest) = reduced.steps().split_first().expect("a trace has a first state");
        let mut start = None;
        self.model.initial(&mut |keys| {
            start = keys.iter().find_map(|key| is_in(key.owned(), first.state()));
            start.is_none()
        })?;
        let mut key = start.ok_or_else(changed_its_mind)?;

        let mut cursor = self.model.cursor(true);
        let mut successors = Successors::default();
        let mut steps = vec![(None, key.clone(), describe(&mut *cursor, key.key())?)];
        for step in rest {
            expand(&mut *cursor, key.key(), &mut successors)?;
            let actions = successors.actions.iter().map(|id| id.map(|id| names.action(id)));
            let ways = successors.keys.iter().zip(actions);
            let ways = ways.filter_map(|(next, action)| Some((is_in(next.owned(), step.state())?, action)));
            let name = step.action().map(|action| action.name());
            let Some((next, action)) = ways.min_by_key(|(_, action)| action.as_ref().map(|a| a.name()) != name) else {
                let refutation = self.auditor().compare_with_representative(key.key(), Extent::Everything).err();
                return Err(with_trace(refutation.unwrap_or_else(changed_its_mind), trace(steps, None)));
            };
            key = next;
            steps.push((action, key.clone(), describe(&mut *cursor, key.key())?));
        }
        // The verdict was reached on the representative, and the trace must show it on the state where it ends.
        let lifted = trace(steps, None);
        match self.auditor().compare_with_representative(key.key(), Extent::Everything) {
            Ok(()) => self.model.lift(lifted),
            Err(error) => Err(with_trace(error, lifted)),
        }
    }
}
