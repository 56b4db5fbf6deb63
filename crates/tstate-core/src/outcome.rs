//! The result of a run, as plain data. The library wraps it, and the command line prints it.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::action::Action;
use crate::budget::Stop;
use crate::key::{OwnedKey, StateDigest};
use crate::levels::Levels;
use crate::options::Store;
use crate::pack::Value;
use crate::reductions::Reductions;
use crate::trace::{Step, Trace};

/// What is known of a property. It displays as the name that JSON uses, such as `probably-holds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Proved, by a witness or by a complete search with exact storage.
    Holds,
    /// Never broken in a complete search that stored fingerprints.
    ProbablyHolds,
    /// Disproved, by a counterexample or by a complete search with exact storage.
    Violated,
    /// A goal that a complete search with fingerprints never reached.
    ProbablyViolated,
    /// The run ended first.
    Unknown,
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Holds => "holds",
            Self::ProbablyHolds => "probably-holds",
            Self::Violated => "violated",
            Self::ProbablyViolated => "probably-violated",
            Self::Unknown => "unknown",
        })
    }
}

/// What a property asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PropertyKind {
    /// That something is true in every reachable state.
    Invariant,
    /// That something is true in some reachable state.
    Reachable,
    /// The greatest value of something.
    Maximum,
    /// That every dead end is a proper end.
    DeadlockFree,
    /// That something is true of every step.
    StepInvariant,
    /// That the system does only what another allows.
    Refinement,
    /// That an LTL formula is true on every fair run.
    Ltl,
    /// That a CTL formula is true in every initial state.
    Ctl,
}

/// As `--json` has it.
impl Display for PropertyKind {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Invariant => "invariant",
            Self::Reachable => "goal",
            Self::Maximum => "maximum",
            Self::DeadlockFree => "deadlock-free",
            Self::StepInvariant => "step-invariant",
            Self::Refinement => "refinement",
            Self::Ltl => "ltl",
            Self::Ctl => "ctl",
        })
    }
}

/// The answer for one property.
#[derive(Clone, Debug)]
pub struct Finding<S = OwnedKey> {
    /// The property's name.
    pub name: String,
    /// What it asks.
    pub kind: PropertyKind,
    /// The verdict.
    pub verdict: Verdict,
    /// The counterexample or witness.
    pub trace: Option<Trace<S>>,
    /// For a failed assertion, the step after the trace in which it failed.
    pub failing_step: Option<Step<S>>,
    /// The state that decides it, when there is no trace to it.
    pub state: Option<Value>,
    /// For a maximum, the greatest value seen.
    pub value: Option<i128>,
    /// What a reader must know beside the verdict: an assertion's message, the fairness assumed, or why there is no
    /// trace.
    pub note: Option<String>,
}

impl Finding {
    /// The verdict on an invariant, with no evidence.
    pub fn new(name: impl Into<String>, verdict: Verdict) -> Self {
        Self {
            name: name.into(),
            kind: PropertyKind::Invariant,
            verdict,
            trace: None,
            failing_step: None,
            state: None,
            value: None,
            note: None,
        }
    }
}

/// The figures and findings of a run.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The number of states at each distance from the initial states.
    pub levels: Levels,
    /// Every successor of an expanded state.
    pub edges: u64,
    /// Expanded states with no successor.
    pub dead_ends: u64,
    /// Successors that a constraint dropped.
    pub dropped: u64,
    /// Of the states that were expanded, if a graph follows and this run expanded them all.
    pub digest: Option<StateDigest>,
    /// With fingerprints, a bound on the chance that a state was missed. `None` with exact storage.
    pub collision_probability: Option<f64>,
    /// The reductions that the counts and traces rest on.
    pub reductions: Reductions,
    /// The fields that a view left out of the states that were counted.
    pub hidden: Vec<String>,
    /// After a complete search under symmetry alone, the number of states that its classes hold, if that is known.
    pub unreduced_states: Option<u128>,
    /// What ended the run early. `None` if it is complete.
    pub stopped_by: Option<Stop>,
    /// One for each property, in the order given, then one named `assertions` if an assertion failed.
    pub findings: Vec<Finding>,
    /// How often each action was taken, declared ones that never were included, if that was asked for.
    pub coverage: Option<BTreeMap<Action, u64>>,
    /// The properties that the model declares, and that were not checked because others were given.
    pub replaced: Vec<String>,
    /// The properties that were given to a run that checks nothing.
    pub ignored: Vec<String>,
    /// Whether the states at the limit on depth were checked without being expanded.
    pub skipped_last_level: bool,
    /// Whether the counts include those of a checkpoint.
    pub resumed: bool,
    /// With checkpoints, whether the run saved anything that the last had not.
    pub advanced: Option<bool>,
    /// The number of threads.
    pub threads: usize,
    /// How states were remembered.
    pub store: Store,
    /// What a reader should know about the run as a whole.
    pub warnings: Vec<String>,
    /// The time that this process spent.
    pub elapsed: Duration,
    /// The most memory that the engine held.
    pub peak_memory_bytes: u64,
    /// For a simulation, the number of walks. Its edges are their steps, and it has no levels.
    pub walks: Option<u64>,
    /// For a hunt, its figures. It has no levels.
    pub hunt: Option<Hunted>,
    /// How often the visited states moved to disk.
    pub spills: u64,
    /// Where the threads' time went.
    pub timing: Timing,
    /// For a search on a cluster, what each process used, by rank.
    pub processes: Vec<Usage>,
}

/// What a hunt did.
#[derive(Clone, Copy, Debug)]
pub struct Hunted {
    /// The seed that chose its searches.
    pub seed: u64,
    /// How many it began.
    pub searches: u64,
    /// The states that they looked at, each as often as it was met.
    pub states: u64,
}

/// What one process of a cluster used.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// The most memory that its engine held.
    pub peak_memory_bytes: u64,
    /// All that it wrote to the network.
    pub bytes_sent: u64,
}

/// What would limit a search on many cores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// Time waiting for a shard's lock, summed over the threads.
    pub lock_wait: Duration,
    /// How many keys were looked for in a shard, each at the cost of a cache line.
    pub lookups: u64,
    /// The most that one thread's buffers held.
    pub buffer_bytes: u64,
}
