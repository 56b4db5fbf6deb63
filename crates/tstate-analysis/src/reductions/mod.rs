//! Symmetry, partial-order reduction and views, each a model that wraps another.
//!
//! The successors of a reduced state are a function of that state alone. So threads, spilling, checkpoints and clusters
//! need to know nothing of reductions, and no result depends on timing. Temporal formulas need more than
//! successors, so the state graph applies [`Ample`] and [`Folding`] itself.

mod ample;
mod partial_order;
mod quotient;
mod sample;
mod stubborn;
mod symmetry;
mod view;

pub use self::ample::{Ample, AmpleChooser};
pub use self::partial_order::PartialOrder;
pub use self::quotient::Quotient;
pub use self::symmetry::{Folder, Folding, Hop, ProcessIds, Subgroup, require_symmetric};
pub use self::view::Viewed;
