//! The one place where the threads of a process learn that the search has failed or ended.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tstate::Error;

pub type Alarm = Arc<dyn Fn(&Error) + Send + Sync>;

#[derive(Default)]
pub struct Watch {
    failure: OnceLock<Error>,
    is_over: Mutex<bool>,
    ended: Condvar,
    alarm: Option<Alarm>,
}

impl Watch {
    pub fn new(alarm: Option<Alarm>) -> Self {
        Self { alarm, ..Self::default() }
    }

    /// Only the first failure counts: any later one is a consequence, and would blame the wrong rank.
    pub fn fail(&self, error: Error) -> Error {
        let is_first = self.failure.set(error).is_ok();
        let failure = self.failure.wait();
        if is_first && let Some(alarm) = &self.alarm {
            alarm(failure);
        }
        self.end();
        failure.clone()
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.get()
    }

    pub fn end(&self) {
        *self.is_over.lock() = true;
        self.ended.notify_all();
    }

    /// Waits for at most `time`, and says whether the search is over.
    pub fn ends_within(&self, time: Duration) -> bool {
        let mut is_over = self.is_over.lock();
        self.ended.wait_while_for(&mut is_over, |is_over| !*is_over, time);
        *is_over
    }
}
