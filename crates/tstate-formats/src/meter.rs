//! Keeps the reading of a file within a run's limits on time and memory, and lets it be cancelled.

use std::cell::{Cell, RefCell};

use tstate::{Budget, Reservation, Stop};

/// The clock is read once for this many small steps.
const STEPS_PER_CHECK: usize = 1 << 14;

/// Memory is set aside in pieces of at least this size, so that small items do not each touch the shared account.
const PIECE_BYTES: u64 = 16 << 10;

/// Counts the work and the memory of one reading. The memory is given back when it is dropped.
pub(crate) struct Meter {
    budget: Budget,
    reserved: RefCell<Reservation>,
    held_bytes: Cell<u64>,
    steps: Cell<usize>,
}

impl Meter {
    pub fn new(budget: &Budget) -> Self {
        let reserved = RefCell::new(budget.nothing_yet());
        Self { budget: budget.clone(), reserved, held_bytes: Cell::new(0), steps: Cell::new(0) }
    }

    /// Another meter on the same budget, for memory that is freed sooner.
    pub fn scratch(&self) -> Self {
        Self::new(&self.budget)
    }

    pub fn check(&self) -> Result<(), Stop> {
        self.budget.check()
    }

    /// Counts `steps` of some nanoseconds each.
    #[inline]
    pub fn work(&self, steps: usize) -> Result<(), Stop> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() < STEPS_PER_CHECK {
            return Ok(());
        }
        self.steps.set(0);
        self.check()
    }

    /// Counts `bytes` that are about to be allocated and filled.
    pub fn hold(&self, bytes: usize) -> Result<(), Stop> {
        self.held_bytes.set(self.held_bytes.get().saturating_add(bytes as u64));
        let mut reserved = self.reserved.borrow_mut();
        match self.held_bytes.get().saturating_sub(reserved.bytes()) {
            0 => {}
            lacking => reserved.grow(lacking.max(PIECE_BYTES))?,
        }
        self.work(bytes / 8)
    }
}
