//! The states with very many successors that a thread's walks have met. A walk needs only one successor, so it would
//! spend all its time in making the others again on each visit.

use ahash::AHashMap;

use super::examiner::Examiner;
use crate::action::ActionId;
use crate::budget::{Budget, Reservation};
use crate::key::{Key, Keys, OwnedKey};

/// A state with fewer successors is as quick to expand as to remember.
const FEWEST_SUCCESSORS: usize = 256;

const MOST_BYTES: u64 = 256 << 20;

pub struct Hubs {
    known: AHashMap<OwnedKey, Hub>,
    budget: Budget,
    memory: Reservation,
}

struct Hub {
    moves: Keys,
    /// For coverage: its labels, and the visits that no examiner saw.
    actions: Vec<Option<ActionId>>,
    visits: u64,
}

/// The `successors` of `key` that a walk may take. A self-loop leads nowhere new.
pub fn moves<'k>(successors: &'k Keys, key: Key<'k>) -> impl Iterator<Item = Key<'k>> + Clone {
    successors.iter().filter(move |successor| *successor != key)
}

impl Hubs {
    pub fn new(budget: &Budget) -> Self {
        Self { known: AHashMap::new(), budget: budget.clone(), memory: budget.nothing_yet() }
    }

    /// Gives the moves of `key` if it is a known hub, and otherwise has `examiner` examine it.
    pub fn examine(&mut self, examiner: &mut Examiner, key: &OwnedKey) -> Option<&Keys> {
        if !self.known.is_empty() && self.known.contains_key(key) {
            let hub = self.known.get_mut(key)?;
            hub.visits += 1;
            return Some(&hub.moves);
        }
        let had_hit = std::mem::take(&mut examiner.has_hit);
        examiner.examine(key.key());
        // Each walk that meets a hit must be seen to.
        if examiner.successors.keys.len() >= FEWEST_SUCCESSORS && !examiner.has_hit {
            self.remember(examiner, key);
        }
        examiner.has_hit |= had_hit;
        None
    }

    fn remember(&mut self, Examiner { successors, level, .. }: &Examiner, key: &OwnedKey) {
        let actions = if level.coverage { &successors.actions[..] } else { &[] };
        // With the slack of lists that grow, and leaving most of the budget to the successors of other states.
        let bytes = (2 * successors.keys.size_bytes() + size_of_val(actions)) as u64;
        let room = MOST_BYTES.min(self.budget.available_bytes() / 2);
        if self.memory.bytes() + bytes <= room && self.memory.grow(bytes).is_ok() {
            let mut hub = Hub { moves: Keys::default(), actions: actions.into(), visits: 0 };
            moves(&successors.keys, key.key()).for_each(|next| hub.moves.push(next));
            self.known.insert(key.clone(), hub);
        }
    }

    pub fn count_visits(self, examiner: &mut Examiner) {
        for Hub { actions, visits, .. } in self.known.into_values() {
            actions.into_iter().flatten().for_each(|action| *examiner.coverage.entry(action).or_default() += visits);
        }
    }
}
