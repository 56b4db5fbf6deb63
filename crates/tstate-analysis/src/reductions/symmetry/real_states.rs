//! Tests a hand-written canonical form on the states of the unreduced model.
//!
//! The reduced search sees only the states one step from a representative. A form that forgets a history can be right
//! about all of those, and wrong about a state in which the history has grown for longer.

use ahash::AHashSet;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Successors, expand, guard};
use tstate_core::reductions::symmetric::mix;
use tstate_core::summary::counted;
use tstate_core::{Budget, Error, record};

use super::audit::{Auditor, Extent};
use super::declaration::Symmetry;
use crate::reductions::sample::FIRST_STATES;

/// The most memory that the first states may take, and what one takes beside its two keys.
const MOST_BYTES: u64 = 128 << 20;
const STATE_BYTES: usize = 128;

const WALKS: u64 = 8;
const WALK_STEPS: usize = 256;

impl Symmetry<'_> {
    /// Compares the first real states, and those on some walks, with their representatives. A `full_audit` takes all that
    /// fit, and gives a warning if there are more.
    pub fn audit_real_states(&self, full_audit: bool, budget: &Budget) -> Result<Option<String>, Error> {
        if !self.sorts.is_empty() {
            return Ok(None);
        }
        let most = if full_audit { usize::MAX } else { FIRST_STATES };
        let room_bytes = MOST_BYTES.min(budget.available_bytes() / 2);
        let mut first = FirstStates { most, room_bytes, seen: AHashSet::new(), queue: Vec::new(), is_all: true };
        // A failure of the model itself is the search's to report, with a trace.
        _ = self.model.initial(&mut |keys| first.meet(keys) && budget.check().is_ok());
        let starts = first.queue.len() as u64;

        let mut auditor = Auditor::new(self);
        let mut cursor = self.model.cursor(false);
        let mut audit = |key: Key, successors: &mut Successors| {
            guard(|| auditor.compare_with_representative(key, Extent::Everything))??;
            if expand(&mut *cursor, key, successors).is_err() {
                successors.keys.clear();
            }
            Ok::<(), Error>(())
        };
        let mut successors = Successors::default();
        let mut done = 0;
        while let Some(key) = first.queue.get(done).filter(|_| budget.check().is_ok()) {
            audit(key.key(), &mut successors)?;
            first.meet(&successors.keys);
            done += 1;
        }
        if first.is_all || starts == 0 {
            return Ok(None);
        }
        for walk in 0..WALKS {
            let mut random = mix(walk, 2);
            let mut key = first.queue[(random % starts) as usize].clone();
            for _ in (0..WALK_STEPS).take_while(|_| budget.check().is_ok()) {
                audit(key.key(), &mut successors)?;
                random = mix(random, 3);
                let Some(choice) = random.checked_rem(successors.keys.len() as u64) else { break };
                key = successors.keys.get(choice as usize).owned();
            }
        }
        let done = counted(done as u64, "state");
        Ok(full_audit.then(|| format!("the audit of the canonical form covers only {done} of the unreduced model")))
    }
}

/// The states that a sequential search meets first.
struct FirstStates {
    most: usize,
    room_bytes: u64,
    seen: AHashSet<OwnedKey>,
    queue: Vec<OwnedKey>,
    /// Whether there has been room for every one.
    is_all: bool,
}

impl FirstStates {
    fn meet(&mut self, keys: &Keys) -> bool {
        for key in keys.iter().map(Key::owned) {
            if self.is_all && !self.seen.contains(&key) {
                let left = self.room_bytes.checked_sub((STATE_BYTES + 2 * record::room(key.key())) as u64);
                self.is_all = left.is_some() && self.queue.len() < self.most;
                self.room_bytes = left.unwrap_or(0);
                self.seen.insert(key.clone());
                self.queue.push(key);
            }
        }
        self.is_all
    }
}
