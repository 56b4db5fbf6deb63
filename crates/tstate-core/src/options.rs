//! The settings of a run.

use std::path::PathBuf;
use std::time::Duration;

use crate::budget::{Budget, Cancel};
use crate::levels::Levels;

/// How visited states are remembered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Store {
    /// Whole states. No state is ever mistaken for another.
    #[default]
    Exact,
    /// A 64-bit hash of each state. A collision hides a state, so a complete search gives only a probable verdict.
    Fingerprint,
}

/// Where a run saves its progress, and whether it continues from there.
#[derive(Clone, Debug, Default)]
pub struct CheckpointOptions {
    /// The directory. Without one there are no checkpoints.
    pub directory: Option<PathBuf>,
    /// The time between checkpoints. By default ten minutes, or longer if that keeps their cost under 4%.
    pub every: Option<Duration>,
    /// Continue from the directory's checkpoint, if it has one.
    pub resume: bool,
}

/// The settings that do not depend on the model.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default, one for each available core.
    pub threads: Option<usize>,
    /// How states are remembered.
    pub store: Store,
    /// Stop once there are more states than this.
    pub max_states: Option<u64>,
    /// Keep only the states within this many steps.
    pub max_depth: Option<u64>,
    /// Stop after this long.
    pub timeout: Option<Duration>,
    /// By default, most of what is available.
    pub memory_limit_bytes: Option<u64>,
    /// Stops the run from outside.
    pub cancel: Cancel,
    /// Decide every property, not only up to the first violation.
    pub keep_going: bool,
    /// Count how often each action is taken.
    pub coverage: bool,
    /// With a limit on depth, keep and check the last level without expanding it.
    pub skip_last_level: bool,
    /// The larger run of which this is a part. Traces then count against its memory too.
    pub within: Option<Budget>,
    /// Move states to this directory when memory is full.
    pub spill: Option<PathBuf>,
    /// Saving and resuming.
    pub checkpoint: CheckpointOptions,
}

impl Options {
    /// Whether the successors of the last of `levels` lie beyond the limit on depth.
    #[inline]
    pub(crate) fn is_last_level(&self, levels: &Levels) -> bool {
        levels.states() > 0 && self.max_depth.is_some_and(|most| levels.depth() >= most)
    }

    /// Whether the states at this `depth` are checked without being expanded.
    pub(crate) fn skips(&self, depth: u64) -> bool {
        self.skip_last_level && self.max_depth == Some(depth)
    }

    /// How many states may follow `levels`, if there is a limit.
    #[inline]
    pub(crate) fn states_left(&self, levels: &Levels) -> Option<u64> {
        Some(self.max_states.filter(|_| !self.is_last_level(levels))?.saturating_sub(levels.states()))
    }

    /// The budget of a run that starts now, before its own limit on time.
    pub fn budget(&self) -> Budget {
        match &self.within {
            Some(whole) => whole.narrowed(None, self.memory_limit_bytes).cancelled_by(&self.cancel),
            None => Budget::new(None, self.cancel.clone(), self.memory_limit_bytes),
        }
    }
}
