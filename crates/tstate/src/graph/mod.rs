//! The state graph of a system, in terms of the user's own states. The algorithms are in `tstate-analysis`.

mod attractors;
mod cycles;
mod stored;
mod symmetries;
mod typed;

pub use self::attractors::{Attractor, Attractors};
pub use self::cycles::{Cycles, LimitedCycles};
pub(crate) use self::stored::{GraphStates, Shared, Stored};
pub use self::symmetries::{Preserve, Symmetries};
pub use self::typed::{Components, Graph, StateId};
