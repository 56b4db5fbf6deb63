//! A list of states that may repeat, in which any state's first position can be looked up from many threads.

use rayon::prelude::*;
use tstate_core::Run;
use tstate_core::key::{Key, Keys};
use tstate_core::model::Model;
use tstate_core::{Budget, Error, Reservation, Stop};

/// A list that is still growing, within the limits of a run.
pub(super) struct Collector {
    keys: Keys,
    memory: Reservation,
    budget: Budget,
    max_states: u64,
}

impl Collector {
    pub fn new(run: &Run, max_states: u64) -> Self {
        Self { keys: Keys::default(), memory: run.budget.nothing_yet(), budget: run.budget.clone(), max_states }
    }

    pub fn extend(&mut self, keys: &Keys) -> Result<(), Stop> {
        self.budget.check()?;
        if (self.keys.len() + keys.len()) as u64 > self.max_states {
            return Err(Stop::MaxStates);
        }
        // The list doubles as it grows.
        self.memory.grow(2 * keys.size_bytes() as u64)?;
        keys.iter().for_each(|key| self.keys.push(key));
        Ok(())
    }

    /// Sorts in the current pool.
    pub fn finish(mut self) -> Result<Listing, Error> {
        self.memory.grow((self.keys.len() * size_of::<(u64, usize)>()) as u64)?;
        let mut by_head: Vec<_> = self.keys.heads().par_iter().copied().zip(0..self.keys.len()).collect();
        by_head.par_sort_unstable();
        Ok(Listing { keys: self.keys, by_head, _memory: self.memory })
    }
}

pub(super) struct Listing {
    pub keys: Keys,
    by_head: Vec<(u64, usize)>,
    _memory: Reservation,
}

impl Listing {
    /// The first position of `key`.
    pub fn position(&self, key: Key) -> Option<usize> {
        let head = key.head();
        let from = self.by_head.partition_point(|entry| entry.0 < head);
        let same_head = self.by_head[from..].iter().take_while(|entry| entry.0 == head);
        same_head.map(|entry| entry.1).find(|&position| self.keys.get(position) == key)
    }
}

/// Hands each batch of the model's initial states to `receive`, until it fails or says that it has seen enough.
pub(super) fn each_initial_batch(
    model: &dyn Model,
    mut receive: impl FnMut(&Keys) -> Result<bool, Error>,
) -> Result<(), Error> {
    let mut answer = Ok(true);
    model.initial(&mut |keys| {
        answer = receive(keys);
        answer == Ok(true)
    })?;
    answer.map(drop)
}
