//! Learns how fast states are, and reads the clock seldom, whether a state takes nanoseconds or seconds.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(1);
const MAX_STRIDE: u32 = 4096;

/// Fast states may be followed by slow ones, and this many of those can pass before a round is seen to be over.
const MOST_UNTIMED: u32 = 64;

#[derive(Clone)]
pub struct Pacer {
    /// Roughly the number of states in a tick.
    stride: u32,
    /// The states until the clock is next read.
    left: u32,
    /// The states from the last tick to that reading.
    counted: u32,
    last_tick: Instant,
    deadline: Instant,
    /// The memory that the model holds, and how much of it ends the round.
    held_bytes: Vec<Arc<AtomicU64>>,
    most_held_bytes: u64,
}

impl Pacer {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            stride: 1,
            left: 1,
            counted: 1,
            last_tick: now,
            deadline: now,
            held_bytes: Vec::new(),
            most_held_bytes: 0,
        }
    }

    /// A pacer for a round of this `length`, which remembers how fast states are.
    pub fn for_round(&self, length: Duration) -> Self {
        let now = Instant::now();
        let stride = if length < TICK { 1 } else { self.stride };
        let left = stride.min(MOST_UNTIMED);
        Self { stride, left, counted: left, last_tick: now, deadline: now + length, ..Self::new() }
    }

    /// Also ends the round once `held_bytes` have grown by `room_bytes`, since they are counted only between rounds.
    pub fn watching(self, held_bytes: &[Arc<AtomicU64>], room_bytes: usize) -> Self {
        let pacer = Self { held_bytes: held_bytes.to_vec(), ..self };
        Self { most_held_bytes: pacer.held().saturating_add(room_bytes as u64), ..pacer }
    }

    fn held(&self) -> u64 {
        self.held_bytes.iter().map(|bytes| bytes.load(Relaxed)).sum()
    }

    /// Counts a state, and says whether the round is over.
    #[inline(always)]
    pub fn step(&mut self) -> bool {
        self.left -= 1;
        self.left == 0 && self.read_clock()
    }

    #[cold]
    fn read_clock(&mut self) -> bool {
        let now = Instant::now();
        if self.counted >= self.stride || now - self.last_tick > 2 * TICK {
            self.adapt(self.counted, now);
        }
        self.left = self.stride.min(MOST_UNTIMED);
        self.counted += self.left;
        now >= self.deadline || self.held() > self.most_held_bytes
    }

    /// Learns from the states since the last tick, since a short round may have had none.
    pub fn finish(mut self) -> Self {
        if self.left < self.counted && self.last_tick.elapsed() > TICK {
            self.adapt(self.counted - self.left, Instant::now());
        }
        self
    }

    fn adapt(&mut self, states: u32, now: Instant) {
        let in_a_tick = u128::from(states) * TICK.as_nanos() / (now - self.last_tick).as_nanos().max(1);
        self.stride = in_a_tick.clamp(1, (4 * self.stride).min(MAX_STRIDE).into()) as u32;
        (self.counted, self.last_tick) = (0, now);
    }

    /// The fewest states that are worth a trip to the queue, up to the most that a thread should hold: a sixth of a round.
    pub fn shares(&self) -> RangeInclusive<u64> {
        (self.stride / 32).max(1).into()..=16 * u64::from(self.stride)
    }

    /// How many threads are worth waking for `states`.
    pub fn threads_for(&self, states: u64) -> usize {
        if self.is_narrow(states) { 1 } else { (states / u64::from(self.stride / 16).max(1)) as usize }
    }

    /// Whether one thread expands `states` in less time than it takes to share them out.
    #[inline]
    pub fn is_narrow(&self, states: u64) -> bool {
        states <= u64::from(self.stride / 8).max(2)
    }
}
