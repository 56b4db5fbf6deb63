//! What reductions need of a model, once its state type is erased.

use super::footprints::Declarations;
use super::symmetric::{Place, Renaming, Signer, Sort};
use crate::error::Error;
use crate::key::Key;

/// A model's declarations for reductions. Any method may run the user's code, and so may panic.
pub trait Reducible: Sync {
    /// The types of id, in the order declared.
    fn sorts(&self) -> &[Sort];

    /// Whether the system has a canonical form of its own.
    fn has_canonical_form(&self) -> bool;

    /// Where `renaming` takes the number at `path` of the model's shape, if that can be told.
    fn moved(&self, path: &[usize], renaming: &Renaming) -> Option<Vec<usize>>;

    /// The sort of the number at `path`, if it is an id.
    fn sort_of(&self, path: &[usize]) -> Option<&'static str>;

    /// What any renaming does along `path`, which a quantifier or a computed index needs. Only marks can tell.
    fn place(&self, path: &[usize]) -> Option<Place>;

    /// One thread's means to rename states.
    fn renamer(&self) -> Box<dyn Renamer + '_>;

    /// What the actions touch, if the system says.
    fn footprints(&self) -> Option<Declarations>;
}

/// Holds one unpacked state at a time.
pub trait Renamer {
    /// Makes `key` the current state.
    fn load(&mut self, key: Key);

    /// Tells `signer` where the ids occur. The model must have sorts.
    fn sign(&self, signer: &mut Signer);

    /// The system's own [audit](super::renamable::Renamable::audit) of the current state.
    fn audit(&self) -> Result<(), Error>;

    /// The current state with its ids renamed. The model must have sorts.
    fn renamed(&mut self, renaming: &Renaming) -> Result<Key<'_>, Error>;

    /// The system's own canonical form of the current state. It must have one.
    fn canonical_form(&mut self) -> Result<Key<'_>, Error>;
}
