//! A sample of states, by which a resumed run notices that its constraint has changed. A closure cannot be compared,
//! but it can be asked again. A dropped state need not have a packed form, so the state that it follows stands for it.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::key::{Key, OwnedKey};
use crate::model::{Cursor, Model, Probe, Successors, expand, guard};
use crate::record::{self, Records, read_number, write_number};

const STATES_A_LIST: usize = 128;
const BYTES_A_LIST: usize = 256 << 10;

/// States that lost no step, states that lost one, and the deepest. Each list keeps those of the lowest rank, which is
/// a hash, so the sample does not depend on the order in which they were offered.
#[derive(Default)]
pub struct BoundSample([BTreeMap<(u64, u64), OwnedKey>; 3]);

impl BoundSample {
    #[inline(never)]
    pub fn offer(&mut self, key: Key, depth: u64, lost_a_step: bool) {
        let hash = xxh3_64_with_seed(&key.head().to_le_bytes(), 0);
        self.add(lost_a_step.into(), (0, hash), key);
        self.add(2, (u64::MAX - depth, hash), key);
    }

    fn add(&mut self, list: usize, rank: (u64, u64), key: Key) {
        let list = &mut self.0[list];
        let most = (BYTES_A_LIST / record::room(key)).clamp(1, STATES_A_LIST);
        if list.len() < most || list.last_key_value().is_some_and(|(last, _)| rank < *last) {
            list.insert(rank, key.owned());
        }
        if list.len() > most {
            list.pop_last();
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (list, states) in other.0.iter().enumerate() {
            states.iter().for_each(|(&rank, key)| self.add(list, rank, key.key()));
        }
    }

    /// Each state's record, followed by a digest of what `constraints` make of it.
    pub fn encode(&self, model: &dyn Model, constraints: &[Probe]) -> Vec<u8> {
        let mut cursor = model.cursor(false);
        let mut bytes = Vec::new();
        for key in self.0.iter().flat_map(BTreeMap::values) {
            record::append(&mut bytes, key.key());
            write_number(&mut bytes, verdicts(&mut *cursor, constraints, key.key()).0);
        }
        bytes
    }

    /// The sample that `bytes` hold, or the first of its states that `constraints` now treat otherwise.
    pub fn decode(mut bytes: &[u8], model: &dyn Model, constraints: &[Probe]) -> Result<Self, OwnedKey> {
        let mut cursor = model.cursor(false);
        let mut sample = Self::default();
        loop {
            let mut records = Records(bytes);
            let Some(key) = records.next() else { return Ok(sample) };
            bytes = records.0;
            let (digest, lost_a_step) = verdicts(&mut *cursor, constraints, key);
            if read_number(&mut bytes) != Some(digest) {
                return Err(key.owned());
            }
            sample.offer(key, 0, lost_a_step);
        }
    }
}

/// A digest of whether `key` is within the bounds, and of its successors that are; and whether any is not.
fn verdicts(cursor: &mut dyn Cursor, constraints: &[Probe], key: Key) -> (u64, bool) {
    let mut successors = Successors::default();
    let is_within = expand(cursor, key, &mut successors)
        .and_then(|()| guard(|| constraints.iter().all(|keep| (keep.eval)(cursor, &successors) != 0)));
    let digest = is_within.map_or(0, |is_within| successors.keys.digest() ^ u64::from(is_within));
    (digest, successors.dropped > 0)
}
