//! Symmetry and partial-order reduction, each a model that wraps another.
//!
//! The successors of a reduced state are a function of that state alone. So threads, spilling, checkpoints and clusters
//! need to know nothing of reductions, and no result depends on timing.

mod partial_order;
mod quotient;
mod sample;
mod stubborn;
mod symmetry;

pub use self::partial_order::PartialOrder;
pub use self::quotient::Quotient;
