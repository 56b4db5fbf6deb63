//! The settings of a run.

use std::path::PathBuf;
use std::time::Duration;

use crate::budget::{Budget, Cancel, default_memory_limit_bytes};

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
    /// Count a trace's steps against the memory limit, and give the verdict without a trace that does not fit.
    pub traces_in_budget: bool,
    /// Let a search end once every property is decided, though its visitor has not seen every state.
    pub passive_visitor: bool,
    /// Move states to this directory when memory is full.
    pub spill: Option<PathBuf>,
    /// Saving and resuming.
    pub checkpoint: CheckpointOptions,
}

impl Options {
    /// The budget of a run that starts now.
    pub fn budget(&self) -> Budget {
        let memory = self.memory_limit_bytes.unwrap_or_else(default_memory_limit_bytes);
        Budget::new(self.timeout, self.cancel.clone(), memory)
    }
}
