//! What makes each search of a hunt differ from the others.
//!
//! A fair choice among steps almost never starves a process or repeats one action fifty times, and deep bugs often need
//! just that. So most searches favour some actions or processes, for the whole search or for a stretch of depths.

use fastrand::Rng;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::bit_table::scramble;
use crate::action::{Action, ActionId, Names};

/// The states of the smallest search. One that takes a wrong turn early seldom comes back to it, so many are small.
const FEWEST_STATES: u64 = 1 << 8;

pub struct Strategy {
    pub random: Rng,
    /// How many states the search may look at.
    pub states: u64,
    /// A bound of its own, which makes it turn back and try the steps that it passed by.
    pub depth: u64,
    pub is_breadth_first: bool,
    salt: u64,
    /// How much the name, the process, the two together, and chance count in the rank of a step.
    weights: [u64; 4],
    /// The favourites change whenever the depth changes above this bit.
    period_bits: u32,
}

/// Term `index`, from 0, of 1 1 2 1 1 2 4 1 …. Luby, Sinclair and Zuckerman showed that restarts at these lengths
/// lose only a logarithmic factor against the best length, which is not known.
fn luby(index: u64) -> u64 {
    let mut position = index + 1;
    while !(position + 1).is_power_of_two() {
        position -= (1 << position.ilog2()) - 1;
    }
    position.div_ceil(2)
}

impl Strategy {
    /// That of search number `index` of the hunt with `seed`.
    pub fn new(seed: u64, index: u64) -> Self {
        let mut random = Rng::with_seed(xxh3_64_with_seed(&index.to_le_bytes(), seed));
        let states = FEWEST_STATES.saturating_mul(luby(index));
        let depth = if random.bool() { u64::MAX } else { 1 << random.u32(4..=states.ilog2()) };
        let mut weight = || [0, 0, 16, 256][random.usize(..4)];
        let weights = [weight(), weight(), weight(), weight().max(1)];
        let period_bits = if random.bool() { u64::BITS - 1 } else { random.u32(2..12) };
        Self { salt: random.u64(..), random, states, depth, is_breadth_first: index % 5 == 2, weights, period_bits }
    }

    /// The step with the highest rank is tried first. One with no label is known by its `position`.
    #[inline]
    pub fn rank(&mut self, label: Option<(u64, Option<usize>)>, position: usize, depth: u64) -> u64 {
        let salt = scramble(self.salt.wrapping_add(depth >> self.period_bits));
        let (name, process) = label.unwrap_or((position as u64, None));
        // An action with no process is a process of its own.
        let process = scramble(!salt ^ process.map_or(name, |process| process as u64));
        let name = scramble(salt ^ name);
        let parts = [name, process, scramble(name.wrapping_add(process)), self.random.u64(..)];
        parts.into_iter().zip(self.weights).map(|(part, weight)| (part >> 32) * weight).sum()
    }
}

/// A hash of the text of each name. Their numbers depend on timing, so a seed would not fix a search that used them.
#[derive(Default)]
pub struct NameHashes(Vec<Option<u64>>);

impl NameHashes {
    #[inline]
    pub fn label(&mut self, names: &Names, id: ActionId) -> (u64, Option<usize>) {
        let index = id.name.0 as usize;
        if self.0.len() <= index {
            self.0.resize(index + 1, None);
        }
        let hash = |action: Action| xxh3_64(action.name().as_bytes());
        (*self.0[index].get_or_insert_with(|| hash(names.action(id))), id.process)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lengths_are_lubys() {
        assert_eq!(Vec::from_iter((0..16).map(super::luby)), [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8, 1]);
    }
}
