//! All that a search has found between two rounds. The search advances it, and a checkpoint saves and restores it.

pub mod frontier;
pub mod tally;

use self::frontier::Frontier;
use self::tally::Tally;
use crate::error::Error;
use crate::levels::Levels;
use crate::options::Store;
use crate::run::Run;
use crate::store::Shards;
use crate::store::sizing::Sizing;

pub struct SearchState {
    pub shards: Shards,
    /// The states of the current level that this process has yet to expand.
    pub current: Frontier,
    /// Up to and including the current one.
    pub levels: Levels,
    /// This process's share.
    pub tally: Tally,
    /// The sum over the processes, as of the last round.
    pub total: Tally,
}

impl SearchState {
    /// The start of a search for this many `checks`, sized to what is left of the run's memory.
    pub fn new(run: &Run, checks: usize) -> Result<Self, Error> {
        let threads = run.threads.count();
        let processes = run.peers.count();
        let memory = run.budget.available_bytes();
        let mut sizing = Sizing::new(threads, processes, memory, run.options.spill.is_some());
        // What one process sends, another must have room for.
        [sizing.round_bytes] = run.peers.reduce([sizing.round_bytes], u64::min)?;
        Ok(Self {
            shards: Shards::new(run.model.description().word_bits, sizing, run.options, &run.budget)?,
            current: Frontier::default(),
            levels: Levels::default(),
            tally: Tally::new(checks),
            total: Tally::new(checks),
        })
    }

    /// Keeps wide keys as trees of shared parts, if the model has them and the budget is not too small for the table.
    pub fn sharing_parts(mut self, run: &Run) -> Self {
        const LEAST_BYTES: usize = 1 << 20;
        let is_wide = run.model.description().is_wide && run.options.store == Store::Exact;
        if is_wide && self.shards.pool.soft_limit_bytes() >= LEAST_BYTES {
            self.shards.share_parts();
        }
        self
    }

    /// Lets the table of parts judge whether it pays.
    pub fn review_parts(&mut self) {
        let Shards { parts, restored, next, sizing, .. } = &mut self.shards;
        let states =
            if *restored > 0 { *restored } else { self.levels.states() / sizing.processes as u64 + next.len() };
        parts.iter_mut().for_each(|parts| parts.review(states));
    }

    /// Makes the next level, of this many `states` over all processes, the current one.
    pub fn open_level(&mut self, states: u64) {
        self.levels.push(states);
        self.current.add(self.shards.next.take_chunks());
    }

    /// The memory that grows with the depth, outside the pages.
    pub fn index_bytes(&self) -> u64 {
        self.levels.size_bytes()
    }

    /// Moves states to disk, if there is one, and says whether that left enough memory to go on.
    pub fn make_room(&mut self, run: &Run) -> Result<bool, Error> {
        let Some(disk) = self.shards.disk.clone() else { return Ok(false) };
        self.current.evict(&disk)?;
        self.shards.make_room(&disk, &run.threads)
    }
}
