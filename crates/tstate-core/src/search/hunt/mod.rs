//! A hunt: many small searches that all differ, in fixed memory, for a space that no search can finish.
//!
//! The idea is that of swarm verification (Holzmann, Joshi and Groce). Each search has its own bit table, order of steps
//! and bounds. It can find a violation, and can never show that there is none.

mod bit_table;
mod frontier;
mod shared;
mod strategy;
mod worker;

use self::shared::{Shared, Totals, held_bytes};
use self::worker::Worker;
use super::plan::Plan;
use crate::budget::Stop;
use crate::error::Error;
use crate::model::Probe;
use crate::outcome::{Hunted, Outcome};
use crate::progress::Phase;
use crate::run::Run;
use crate::search_state::tally::Tally;
use crate::summary::counted;

/// Where a hunt ends if it has no limit on states or time.
const DEFAULT_STATES: u64 = 100_000_000;

/// The least and the most memory of one thread. More searches serve a hunt better than larger ones.
const LEAST_SHARE_BYTES: u64 = 16 << 10;
const MOST_SHARE_BYTES: u64 = 256 << 20;

impl Run<'_> {
    /// Hunts until an invariant is broken, every goal has been met, or a limit is. States with a lower `guide` come
    /// first. The outcome has no levels, and whatever no trace decided is unknown.
    pub fn hunt(&self, plan: &Plan, seed: u64, guide: Option<&Probe>) -> Result<Outcome, Error> {
        self.budget.enter(Phase::Exploring);
        let level = self.sampling_level(plan);
        let unasked_states = if self.budget.time_left().is_some() { u64::MAX } else { DEFAULT_STATES };
        // The other half is for the model, the successors of one state, and the shortening of a trace.
        let half_bytes = self.budget.available_bytes() / 2;
        let shared = Shared {
            guide,
            seed,
            starts: self.sample_starts(seed)?,
            budget: &self.budget,
            max_states: self.options.max_states.unwrap_or(unasked_states),
            max_depth: self.options.max_depth.unwrap_or(u64::MAX),
            share_bytes: MOST_SHARE_BYTES.min(half_bytes / self.threads.count() as u64),
            most_held_bytes: held_bytes(&level).saturating_add(half_bytes),
            totals: Totals::new(plan.fault_index() + 1).into(),
            level,
        };
        if shared.share_bytes < LEAST_SHARE_BYTES {
            shared.halt(Stop::Memory);
        }
        let mut tally = Tally::new(plan.checks.len());
        for own in self.in_pool(|| rayon::broadcast(|_| Worker::new(&shared).hunt()))? {
            tally.merge(own?);
        }
        self.charge_for_model();

        let totals = shared.totals.into_inner();
        let hunt = Hunted { seed, searches: totals.searches, states: totals.states };
        let mut outcome = Outcome { stopped_by: totals.stop, hunt: Some(hunt), ..tally.outcome(self) };
        if totals.is_stale() && totals.stop == Some(Stop::MaxStates) {
            let states = counted(totals.drained_states, "state");
            let warning = format!("its searches kept running out after about {states}, so try a full check");
            outcome.warnings.push(warning);
        }
        self.judge_paths(&shared.level, &tally, totals.paths, &mut outcome)?;
        self.stamp(&mut outcome);
        Ok(outcome)
    }
}
