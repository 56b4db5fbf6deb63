//! Keeps the reading of a model within a run's limits on time and memory.

use tstate::{Budget, Reservation, Stop};

/// The memory that it counts is given back when it is dropped.
pub struct Meter {
    budget: Budget,
    reserved: Reservation,
}

impl Meter {
    pub fn new(budget: &Budget) -> Result<Self, Stop> {
        Ok(Self { budget: budget.clone(), reserved: budget.reserve(0)? })
    }

    /// Counts `bytes` more, and looks at the clock.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Stop> {
        self.reserved.grow(bytes as u64)?;
        self.budget.check()
    }
}
