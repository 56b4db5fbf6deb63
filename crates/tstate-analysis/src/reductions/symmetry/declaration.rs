//! What a model declares of its symmetry, and what a search must keep of it.

use tstate_core::Error;
use tstate_core::model::Model;
use tstate_core::reductions::Reducible;
use tstate_core::reductions::symmetric::Sort;

use super::group::Permutation;
use super::processes::ProcessIds;
use crate::property::SafetyProperty;
use crate::reductions::sample::{unsupported, wrong};

/// The most ids of all sorts together. The search for a representative can go one call deeper for each.
const MAX_IDS: usize = 1024;

pub struct Symmetry<'a> {
    pub(super) model: &'a dyn Model,
    pub(super) declared: &'a dyn Reducible,
    /// None, if the system has a canonical form of its own.
    pub(super) sorts: &'a [Sort],
    /// The permutations that an audit tries.
    pub(super) trials: Vec<Permutation>,
    pub(super) properties: Vec<&'a SafetyProperty>,
    /// The expressions whose symmetry rests on what cannot be looked into, and so is tested in every state.
    pub(super) opaque_texts: Vec<&'a SafetyProperty>,
    /// Those, and the user's closures.
    pub(super) opaque: Vec<&'a SafetyProperty>,
}

/// The model's declaration of symmetry, if it has one that makes sense.
pub(super) fn require_declared(model: &dyn Model) -> Result<&dyn Reducible, Error> {
    let declared = Some(model.reducible()).filter(|model| model.has_canonical_form() || !model.sorts().is_empty());
    let declared = declared.ok_or_else(|| {
        unsupported("symmetry reduction needs interchangeable ids or a canonical form, and the model declares none")
    })?;
    let sorts = declared.sorts();
    for (position, Sort { name, ids, .. }) in sorts.iter().enumerate() {
        if declared.has_canonical_form() {
            return Err(wrong(format!("the model declares both a canonical form and the ids {name:?}; keep one")));
        } else if sorts[..position].iter().any(|earlier| earlier.name == *name) {
            return Err(wrong(format!("the model declares the ids {name:?} twice")));
        } else if ids.end > MAX_IDS {
            return Err(unsupported(format!("symmetry reduction takes at most {MAX_IDS} ids in all")));
        }
    }
    let typed = model.declared().process_types.iter().flat_map(|(_, ranges)| ranges).map(|(name, _)| name);
    let mut named = typed.chain(model.declared().singled_out.iter().map(|(_, name, _)| name));
    if let Some(name) = named.find(|name| sorts.iter().all(|sort| sort.name != *name)) {
        return Err(wrong(format!("the model refers to the ids {name:?}, but declares none of that name")));
    }
    ProcessIds::require_apart(model).map(|()| declared)
}
