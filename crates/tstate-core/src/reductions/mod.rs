//! What reductions need of a system, and which of them a run uses.
//!
//! The search knows nothing of them: `tstate-analysis` makes a reduced model that wraps the whole one.

pub mod footprints;
mod reducible;
pub mod renamable;
mod standard;
pub mod symmetric;

pub use reducible::{Reducible, Renamer};

/// The reductions that are asked for, or that an outcome rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reductions {
    /// Keep one state of each class under the declared symmetry.
    pub symmetry: bool,
    /// Keep one order of independent actions.
    pub partial_order: bool,
    /// Test the declarations behind them on every state, not on a sample.
    pub full_audit: bool,
}

impl Reductions {
    /// Whether any reduction is on.
    pub fn any(self) -> bool {
        self.symmetry || self.partial_order
    }

    /// The name in messages and in a checkpoint's identity, where it never changes. Empty if none is on.
    pub fn name(self) -> &'static str {
        match (self.symmetry, self.partial_order) {
            (false, false) => "",
            (true, false) => "symmetry reduction",
            (false, true) => "partial-order reduction",
            (true, true) => "symmetry and partial-order reduction",
        }
    }
}
