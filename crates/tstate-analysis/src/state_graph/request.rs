//! What graph to build, and what to record beside its edges.

use tstate_core::key::StateDigest;
use tstate_core::model::Probe;
use tstate_core::outcome::Outcome;

use crate::expression::Expression;
use crate::reductions::{Ample, Folding};

/// The size of a graph, as a complete search of the same model found it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub(super) states: u64,
    pub(super) edges: u64,
    pub(super) digest: Option<StateDigest>,
}

impl Size {
    /// The size that `outcome` gives.
    pub fn of(outcome: &Outcome) -> Self {
        Self { states: outcome.levels.states(), edges: outcome.edges - outcome.dropped, digest: outcome.digest }
    }
}

/// Where a run with checkpoints saves a graph.
#[derive(Clone, Debug)]
pub struct Stage {
    /// What tells it from the run's other graphs.
    pub name: String,
    /// All that decides the rest of the request, and is not in the checkpoint's identity.
    pub question: String,
}

/// The settings of [`StateGraph::build`](super::StateGraph::build).
#[derive(Clone, Default)]
pub struct Request<'a> {
    /// Whether to record the action of each edge.
    pub labels: bool,
    /// Conditions to evaluate in each state.
    pub probes: Vec<Probe<'a>>,
    /// Conditions to evaluate on each step.
    pub step_atoms: Vec<Expression>,
    /// Whether to evaluate those on a repeat of every state, and not only of a dead end.
    pub stutter: bool,
    /// Leaves out steps that can wait. It goes with neither labels nor conditions on steps.
    pub ample: Option<&'a Ample<'a>>,
    /// Keeps one state of each class.
    pub folding: Option<&'a Folding<'a>>,
    /// If it is known, no table has to grow, and a model that changes its answers is caught.
    pub size: Option<Size>,
    /// Keeps only the first states.
    pub max_states: Option<u64>,
    /// Keeps only the states within this many steps.
    pub max_depth: Option<u64>,
    /// If there is one, a graph in memory is saved when it is complete or time runs out, and a later run goes on from there.
    pub stage: Option<Stage>,
    /// Acts as if a vertex had this many bits fewer, so that tests can outgrow it with small graphs.
    pub lost_bits: u32,
}
