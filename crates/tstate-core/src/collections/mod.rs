//! Collections and a bounded integer for states. They are `Copy`, so a step never allocates.
//!
//! A step that exceeds a capacity does not fail at once, for two reasons: a constraint may yet drop its result, and a
//! collection does not know which field it is. It remembers the excess, and packing reports it by the field's name.
//! Until then, whatever would depend on a missing item panics.

mod bit_set;
mod int;
mod map;
mod seq;
mod sorted;

pub use bit_set::{BitSet, BitSetIter};
pub use int::Int;
pub use map::Map;
pub use seq::Seq;
pub use sorted::{Bag, Set};
