//! The operators that LTL and CTL are built from.

use fixedbitset::FixedBitSet;
use tstate_core::Error;

use super::automaton::Automaton;
use super::structure::Walk;

/// What the logics ask of a graph, wherever its edges are. `starts` are initial vertices, and a path that keeps to
/// `hold` leaves only vertices in that set.
pub trait Paths {
    /// The number of vertices.
    fn vertex_count(&self) -> usize;

    /// What a [`Walk`] calls the vertex that has this `position` in a set.
    fn vertex(&self, position: usize) -> usize {
        position
    }

    /// A fair lasso that `automaton` accepts. A dead end repeats for ever, and with `stutter` any vertex may repeat.
    fn counterexample(&self, automaton: &Automaton, stutter: bool) -> Result<Option<Walk>, Error>;

    /// The vertices with a successor in `set`.
    fn before(&self, set: &FixedBitSet) -> Result<FixedBitSet, Error>;

    /// The vertices with a path that keeps to the first set up to the second, or if `weak`, is complete and fair.
    fn until(&self, hold_and_goal: &[FixedBitSet; 2], weak: bool) -> Result<FixedBitSet, Error>;

    /// Whether every vertex leads to one of `goal`.
    fn always_reaches(&self, goal: &mut dyn Iterator<Item = usize>) -> Result<bool, Error>;

    /// The first edge from one of `starts` to `goal`.
    fn step_to(&self, starts: &FixedBitSet, goal: &FixedBitSet) -> Result<Option<Walk>, Error>;

    /// A shortest path from one of `starts` that keeps to the first set up to the second.
    fn path_to(&self, starts: &FixedBitSet, hold_and_goal: &[FixedBitSet; 2]) -> Result<Option<Walk>, Error>;

    /// A fair lasso from one of `starts` that keeps to `hold`.
    fn lasso(&self, starts: &FixedBitSet, hold: &FixedBitSet) -> Result<Option<Walk>, Error>;
}
