//! The one search. Threads, disk and cluster differ only in where a shard lives.

pub(crate) mod engine;
mod examiner;
mod findings;
mod frontier;
mod history;
mod identity;
mod outbox;
mod pacer;
mod peers;
pub mod recent;
mod rounds;
mod simulation;
pub(crate) mod tally;
mod tracer;

use std::time::Instant;

use self::engine::Engine;
use self::findings::Evidence;
pub(crate) use self::peers::garbled;
pub use self::peers::{Alone, Cluster, Peers};
pub use self::simulation::Walks;
pub use self::tracer::changed_its_mind;
use crate::budget::Budget;
use crate::checkpoint::Checkpoints;
use crate::error::{Error, ErrorKind};
use crate::model::{Model, Probe};
use crate::options::{Options, Store};
use crate::outcome::{Outcome, Progress, Timing};
use crate::store::Visited;
use crate::threads::Threads;

/// What a check looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// A state where the probe is false.
    Invariant,
    /// A state where the probe is true.
    Reachable,
    /// The probe's greatest value.
    Maximum,
}

/// A property that single states decide.
#[derive(Clone)]
pub struct Check<'a> {
    /// The name in reports.
    pub name: String,
    /// What is looked for.
    pub kind: CheckKind,
    /// What is computed in each state.
    pub probe: Probe<'a>,
}

/// What a search is to do with the states that it finds.
#[derive(Clone, Default)]
pub struct Plan<'a> {
    /// The properties.
    pub checks: Vec<Check<'a>>,
    /// Whether a failed assertion is a violation.
    pub assertions: bool,
    /// Called once for each state that is expanded.
    pub visitor: Option<Probe<'a>>,
    /// Whether the visited set is wanted afterwards, so that having every verdict is no reason to stop.
    pub keep_states: bool,
    /// Whatever else decides which states there are or what is asked of them, as (what it is, its value). A checkpoint
    /// or a peer must agree on each.
    pub identity: Vec<(&'static str, String)>,
}

impl Plan<'_> {
    /// Where a tally keeps the state whose assertion failed.
    pub(crate) fn assertion_index(&self) -> usize {
        self.checks.len()
    }

    /// Where a tally keeps the state in which the model failed.
    pub(crate) fn fault_index(&self) -> usize {
        self.checks.len() + 1
    }
}

/// A model, and the means that one run has for searching and analysing it.
pub struct Run<'a> {
    /// The model.
    pub model: &'a dyn Model,
    /// The settings.
    pub options: &'a Options,
    /// The time and memory that are left.
    pub budget: Budget,
    /// The threads.
    pub threads: Threads,
    /// The processes that share the search.
    pub peers: &'a dyn Peers,
    /// Called about ten times a second, on the thread that started the search.
    pub progress: Option<&'a dyn Fn(&Progress)>,
    /// When the run began.
    pub started: Instant,
}

/// The result of [`Run::search`].
pub struct Searched {
    /// The figures and findings.
    pub outcome: Outcome,
    /// Every state, if the plan asked, and the search was complete, exact and all in this process's memory.
    pub visited: Option<Visited>,
}

impl<'a> Run<'a> {
    /// A run in this process alone, whose clock starts now.
    pub fn new(model: &'a dyn Model, options: &'a Options) -> Result<Self, Error> {
        let threads = Threads::new(options.threads)?;
        let budget = options.budget();
        Ok(Self { model, options, budget, threads, peers: &Alone, progress: None, started: Instant::now() })
    }

    /// Explores the model.
    pub fn search(&self, plan: &Plan) -> Result<Searched, Error> {
        self.refuse_what_cannot_work()?;
        let start = Instant::now();
        let mut checkpoints = Checkpoints::open(self, plan)?;
        let mut engine = Engine::new(self, plan, self.options, self.budget.clone())?;
        let stopped_by = engine.search(checkpoints.as_mut())?;

        let Engine { shards, levels, total: tally, notes, outboxes, parallel_time, idle_time, current, .. } = engine;
        let timing = Timing {
            serial: start.elapsed().saturating_sub(parallel_time),
            lock_wait: outboxes.iter().map(|outbox| outbox.lock().lock_wait).sum(),
            idle: idle_time,
            buffer_bytes: outboxes.iter().map(|outbox| outbox.lock().capacity_bytes() as u64).max().unwrap_or(0),
        };
        let mut outcome = Outcome { levels, stopped_by, timing, spills: shards.spills, ..self.outcome_of(&tally) };
        let is_total = |states: &u128| stopped_by.is_none() && (1..u128::MAX).contains(states);
        outcome.unreduced_states = Some(tally.class_sizes).filter(is_total);
        outcome.warnings.extend(checkpoints.iter().flat_map(Checkpoints::remarks));
        if stopped_by.is_none() && outcome.levels.states() == 0 {
            outcome.warnings.push("the model has no initial state, so nothing is reachable".into());
        }
        if self.options.store == Store::Fingerprint {
            // The union bound over all pairs of states.
            outcome.collision_probability = Some(((outcome.levels.states() as f64).powi(2) / 2f64.powi(65)).min(1.0));
        }
        let whole = stopped_by.is_none() && shards.spills == 0 && self.peers.count() == 1;
        // Otherwise the states are freed here, before a trace needs their memory.
        drop((current, outboxes));
        let visited = Some(shards).filter(|_| plan.keep_states && whole && self.options.store == Store::Exact);
        let visited = visited.map(|shards| shards.freeze());

        outcome.findings = Evidence { run: self, plan, tally: &tally, notes: &notes, outcome: &outcome }.findings()?;
        self.stamp(&mut outcome);
        Ok(Searched { outcome, visited })
    }

    /// Brings the time and memory of `outcome` up to now.
    pub fn stamp(&self, outcome: &mut Outcome) {
        (outcome.elapsed, outcome.peak_memory_bytes) = (self.started.elapsed(), self.budget.peak_bytes());
    }

    fn outcome_of(&self, tally: &tally::Tally) -> Outcome {
        let declared = self.model.declared().actions.iter().filter(|_| self.options.coverage);
        let excuse = |fault| format!("a state that breaks an invariant could not be expanded: {fault}");
        Outcome {
            edges: tally.edges,
            dead_ends: tally.dead_ends,
            dropped: tally.dropped,
            coverage: declared.map(|action| (action.clone(), 0)).chain(tally.coverage.clone()).collect(),
            warnings: tally.excused_fault.iter().map(excuse).collect(),
            ..Outcome::default()
        }
    }

    fn refuse_what_cannot_work(&self) -> Result<(), Error> {
        let Options { spill, checkpoint, .. } = self.options;
        if checkpoint.directory.is_none() && (checkpoint.resume || checkpoint.every.is_some()) {
            return Err(Error::new(
                ErrorKind::Input,
                "resuming, or an interval between checkpoints, needs a checkpoint directory",
            ));
        }
        let modes = [
            ("spilling", spill.is_some()),
            ("a checkpoint", checkpoint.directory.is_some()),
            ("a cluster", self.peers.count() > 1),
        ];
        match (&self.model.declared().not_portable, modes.iter().find(|(_, asked)| *asked)) {
            (Some(reason), Some((mode, _))) => {
                Err(Error::new(ErrorKind::Unsupported, format!("{mode} cannot work with this model: {reason}")))
            }
            _ => Ok(()),
        }
    }
}
