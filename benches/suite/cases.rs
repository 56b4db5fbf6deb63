//! The models with their right answers, so that every timing is also a test.

use crate::Result;

/// The size of a state space.
#[derive(Clone, Copy)]
pub struct Size {
    pub states: u64,
    /// Not every checker counts edges as tstate does.
    pub edges: Option<u64>,
}

const SIZES: &[(&str, u64, Option<u64>)] = &[
    ("two-phase:3", 288, Some(1_145)),
    ("two-phase:7", 296_448, Some(2_744_705)),
    ("two-phase:8", 1_745_408, None),
    ("two-phase:9", 10_340_352, Some(123_558_401)),
    ("two-phase:10", 61_515_776, Some(817_760_257)),
    ("filter:4", 76_342, Some(237_254)),
    ("filter:5", 5_748_420, Some(22_365_538)),
    ("paxos:3,2", 185_369, Some(491_535)),
    ("paxos:4,1", 2_825_761, Some(7_721_620)),
    ("paxos-commit:2,3,2", 1_321_761, Some(15_242_978)),
    ("standard-paxos-commit:2,3,2", 1_321_761, Some(15_242_978)),
    ("chain:5000000", 5_000_000, Some(4_999_999)),
    ("dijkstra:7,7", 823_543, None),
    ("dijkstra:8,8", 16_777_216, None),
];

pub fn size(model: &str) -> Result<Size> {
    let known = SIZES.iter().find(|row| row.0 == model).map(|&(_, states, edges)| Size { states, edges });
    let names = || SIZES.iter().map(|row| row.0).collect::<Vec<_>>().join(" ");
    known.ok_or_else(|| format!("`{model}` is not a benchmark model; they are {}", names()).into())
}
