//! Keeps one process's part of a search within the run's budget.

use crate::budget::{Reservation, Stop};
use crate::error::Error;
use crate::peers::{Peers, garbled};
use crate::run::Run;
use crate::search_state::SearchState;

/// The limits that one process can meet alone, in the order in which they win if several do.
const LOCAL_STOPS: [Option<Stop>; 5] =
    [None, Some(Stop::MaxStates), Some(Stop::Memory), Some(Stop::Time), Some(Stop::Cancelled)];

pub struct Limiter<'a> {
    run: &'a Run<'a>,
    /// A limit that this process met, which the others have yet to hear of.
    pub stop: Option<Stop>,
    indexes: Reservation,
}

impl<'a> Limiter<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self { run, stop: None, indexes: run.budget.nothing_yet() }
    }

    /// Looks at the budget, spilling if memory is full, and says whether this process can go on.
    pub fn can_go_on(&mut self, state: &mut SearchState) -> Result<bool, Error> {
        self.run.peers.check()?;
        self.stop = self.stop.or(self.run.budget.check().err());
        state.review_parts();
        let more = state.index_bytes().saturating_sub(self.indexes.bytes());
        self.indexes.charge(more);
        state.shards.pool.add_overhead((more + self.run.charge_for_model()) as usize);
        if state.shards.pool.is_full() && self.stop.is_none() && !state.make_room(self.run)? {
            self.stop = Some(Stop::Memory);
        }
        Ok(self.stop.is_none())
    }

    /// The limit that any process has met, and whether any wants to `save` a checkpoint.
    pub fn agree(&self, save: bool) -> Result<(Option<Stop>, bool), Error> {
        agree(self.run.peers, self.stop, save)
    }
}

/// The limit that any process has met, of which this one's is `stop`, and whether any has raised its `flag`.
pub fn agree(peers: &dyn Peers, stop: Option<Stop>, flag: bool) -> Result<(Option<Stop>, bool), Error> {
    let stop = LOCAL_STOPS.iter().position(|local| *local == stop).unwrap_or(0);
    let [stop, flag] = peers.reduce([stop as u64, flag.into()], u64::max)?;
    Ok((*LOCAL_STOPS.get(stop as usize).ok_or_else(garbled)?, flag != 0))
}
