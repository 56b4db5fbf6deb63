//! What the sets of every state are chosen from.

use tstate_core::model::Model;

use super::goals::Goal;
use super::relations::Relations;

pub struct Stubborn<'a> {
    pub(super) model: &'a dyn Model,
    pub(super) relations: Relations,
    /// Each with the words that name it.
    pub(super) goals: Vec<(String, Goal)>,
    /// Derived footprints are not the user's to get wrong, so they are audited only on request.
    pub(super) is_audited: bool,
    /// A wrong footprint can lead a search away from every state that shows it, so a full audit of the user's skips none.
    pub(super) keeps_everything: bool,
    pub warnings: Vec<String>,
}
