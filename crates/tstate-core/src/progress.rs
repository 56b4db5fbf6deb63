//! How far a run has got: its phase, and its latest figures.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

/// The figures of a run that is under way.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// States found so far.
    pub states: u64,
    /// Edges followed so far.
    pub edges: u64,
    /// The depth of the level being expanded.
    pub depth: u64,
    /// The states in that level.
    pub level_states: u64,
    /// How many of them have been expanded.
    pub level_expanded: u64,
    /// The memory that holds states now.
    pub memory_bytes: u64,
    /// The time since the run began.
    pub elapsed: Duration,
    /// What the run is doing.
    pub phase: Phase,
}

/// A stage of a run. It displays as words such as `building the graph`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The search itself.
    Exploring,
    /// Finding the way to a state that the search reported.
    Tracing,
    /// Reading the model, and binding what is asked of it.
    #[default]
    Loading,
    /// Numbering the states and storing the edges.
    Graph,
    /// Deciding LTL and CTL formulas.
    Liveness,
    /// Finding the strongly connected components.
    Components,
    /// Finding the attractors.
    Attractors,
    /// Finding the states that lead into each attractor.
    Basins,
    /// Listing simple cycles.
    Cycles,
    /// Finding the symmetries of the graph.
    Symmetries,
    /// Writing the result.
    Writing,
    /// Listing and storing the initial states.
    Starting,
    /// Writing a checkpoint.
    Saving,
    /// Loading a checkpoint.
    Resuming,
    /// Turning the graph's edges round.
    Reversing,
}

impl Display for Phase {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Exploring => "exploring",
            Self::Tracing => "finding the trace",
            Self::Loading => "loading",
            Self::Graph => "building the graph",
            Self::Liveness => "checking liveness",
            Self::Components => "finding components",
            Self::Attractors => "finding attractors",
            Self::Basins => "finding basins",
            Self::Cycles => "finding cycles",
            Self::Symmetries => "finding symmetries",
            Self::Writing => "writing",
            Self::Starting => "storing the initial states",
            Self::Saving => "saving a checkpoint",
            Self::Resuming => "loading the checkpoint",
            Self::Reversing => "reversing the graph",
        })
    }
}
