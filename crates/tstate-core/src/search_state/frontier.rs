//! The states of the current level that are waiting to be expanded.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::error::Error;
use crate::store::Disk;
use crate::store::list::{Chunk, evict_joined};
use crate::store::pages::Pool;

#[derive(Default)]
pub struct Frontier {
    /// The next to be taken is last.
    chunks: Vec<Chunk>,
    len: u64,
}

impl Frontier {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// Puts `chunks` at the front, in their order.
    pub fn add(&mut self, chunks: impl IntoIterator<Item = Chunk, IntoIter: DoubleEndedIterator>) {
        self.chunks.extend(chunks.into_iter().rev().inspect(|chunk| self.len += chunk.len()));
    }

    /// The next chunk, whole.
    pub fn pop(&mut self) -> Option<Chunk> {
        self.chunks.pop().inspect(|chunk| self.len -= chunk.len())
    }

    /// The next states for one of `threads`: as many chunks as the end of `states` allows, so that it seldom comes back.
    /// Shares shrink towards the level's end, down to the start of `states`, so that the threads finish together.
    pub fn take(&mut self, threads: usize, states: RangeInclusive<u64>, pool: &Arc<Pool>) -> Vec<Chunk> {
        let share = if threads == 1 { self.len } else { (self.len / (2 * threads as u64)).max(*states.start()) };
        if let Some(front) = self.chunks.last_mut().and_then(|chunk| chunk.split_front(share, pool)) {
            self.len -= front.len();
            return vec![front];
        }
        let goal = self.len.saturating_sub(share.min(*states.end()));
        let mut taken = Vec::from_iter(self.pop());
        while self.chunks.last().is_some_and(|next| self.len - next.len() >= goal) {
            taken.extend(self.pop());
        }
        taken
    }

    pub fn evict(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        evict_joined(&mut self.chunks, disk)
    }
}
