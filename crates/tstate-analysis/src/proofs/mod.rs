//! Arguments that go beyond one search: induction over a listed domain, abstraction and refinement.

pub mod abstraction;
pub mod induction;
mod listing;
pub mod ranges;
pub mod refinement;

use tstate_core::Error;
use tstate_core::key::{Key, Keys};

/// A user's function between two models' states. It appends the image of a key to a list, and may panic.
pub type Mapping<'a> = dyn Fn(Key, &mut Keys) -> Result<(), Error> + Sync + 'a;
