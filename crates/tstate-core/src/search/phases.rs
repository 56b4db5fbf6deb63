//! A search from start to end: exploring, and then tracing what it found.

use super::engine::Engine;
use super::findings::Evidence;
use super::plan::Plan;
use crate::budget::{Budget, Stop};
use crate::checkpoint::Checkpoints;
use crate::error::{Error, ErrorKind};
use crate::machine::spill_room_bytes;
use crate::options::{Options, Store};
use crate::outcome::Outcome;
use crate::peers::Peers;
use crate::progress::Phase;
use crate::run::Run;
use crate::search_state::SearchState;

/// A way to reach the other processes.
pub trait Cluster {
    /// Connects, makes sure that all agree on [`Run::identity`] and the limits, and then calls `search`. If any process
    /// fails, every one gets an error.
    fn share(
        &self,
        run: &Run,
        plan: &Plan,
        search: &mut dyn FnMut(&dyn Peers) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error>;
}

impl Run<'_> {
    /// Explores the model, and finds the traces.
    pub fn search(&self, plan: &Plan) -> Result<Outcome, Error> {
        let checkpoint = &self.options.checkpoint;
        if checkpoint.directory.is_none() && (checkpoint.resume || checkpoint.every.is_some()) {
            let message = "resuming, or an interval between checkpoints, needs a checkpoint directory";
            return Err(Error::new(ErrorKind::Input, message));
        }
        self.budget.enter(Phase::Exploring);
        if let Some(directory) = &self.options.spill
            && let search_bytes = self.budget.available_bytes()
            && spill_room_bytes(directory, search_bytes).is_some_and(|room| room < search_bytes)
        {
            let options = Options { spill: None, ..self.options.clone() };
            let mut outcome = Run { options: &options, ..self.clone() }.search(plan)?;
            let warning = format!("{} is itself in memory, so spilling there could not help", directory.display());
            outcome.warnings.push(warning);
            return Ok(outcome);
        }
        // A process with peers has made the sample once already, and they wait for it.
        let budget = if self.peers.count() == 1 { self.budget.with_grace() } else { Budget::unlimited() };
        let identity = checkpoint.directory.as_ref().map(|_| self.identity_within(plan, &budget)).transpose();
        let stop = identity.as_ref().err().copied();
        let open =
            |(directory, identity)| Checkpoints::open(self, directory, identity, &plan.constraints, plan.checks.len());
        let mut checkpoints = checkpoint.directory.as_deref().zip(identity.ok().flatten()).map(open).transpose()?;
        let state = SearchState::new(self, plan.checks.len())?;
        let mut engine = Engine::new(self, plan, state.sharing_parts(self));
        engine.limiter.stop = stop;
        let stopped_by = engine.search(checkpoints.as_mut())?;
        let resumed = checkpoints.as_ref().is_some_and(|checkpoints| checkpoints.resumed);
        let remarks = checkpoints.as_ref().map(|checkpoints| checkpoints.remarks.clone());
        if let Some(checkpoints) = checkpoints {
            _ = self.shared.stages.set(checkpoints.into_stages(self, &engine.state));
        }
        let timing = engine.workers.timing();
        let skipped_last_level = engine.has_skipped;
        let Engine { state: SearchState { shards, levels, total: tally, current, .. }, notes, workers, .. } = engine;

        let mut outcome = Outcome { levels, stopped_by, timing, spills: shards.spills, ..tally.outcome(self) };
        let is_total = |states: &u128| stopped_by.is_none() && (1..u128::MAX).contains(states);
        outcome.unreduced_states = Some(tally.class_sizes).filter(is_total);
        outcome.resumed = resumed;
        outcome.digest = (plan.precedes_graph && !resumed && self.peers.count() == 1).then_some(notes.digest);
        outcome.skipped_last_level = skipped_last_level;
        outcome.warnings.extend(remarks.into_iter().flatten());
        if stopped_by == Some(Stop::Decided) && plan.awaits_assertions(self.model, true, &tally.hits) {
            let depth = outcome.levels.depth();
            let warning = format!("assertions were checked only as far as depth {depth}; keep going to check them all");
            outcome.warnings.push(warning);
        }
        if stopped_by.is_none() && outcome.levels.states() == 0 {
            outcome.warnings.push("the model has no initial state, so nothing is reachable".into());
        }
        if self.options.store == Store::Fingerprint {
            // The union bound over all pairs of states.
            outcome.collision_probability = Some(((outcome.levels.states() as f64).powi(2) / 2f64.powi(65)).min(1.0));
        }
        // Freed here, before a trace needs their memory.
        drop((current, workers, shards));
        outcome.findings = Evidence { run: self, plan, tally: &tally, notes: &notes, outcome: &outcome }.findings()?;
        self.stamp(&mut outcome);
        Ok(outcome)
    }
}
