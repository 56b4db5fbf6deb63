//! The states of the current level that are waiting to be expanded.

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

    /// The next states for one of `threads`. Shares shrink towards the level's end, down to `fewest` states, so that
    /// the threads finish together.
    pub fn take(&mut self, threads: usize, fewest: u64, pool: &Arc<Pool>) -> Option<Chunk> {
        let share = if threads == 1 { self.len } else { (self.len / (2 * threads as u64)).max(fewest) };
        let taken = self.chunks.last_mut()?.split_front(share, pool).or_else(|| self.chunks.pop())?;
        self.len -= taken.len();
        Some(taken)
    }

    pub fn evict(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        evict_joined(&mut self.chunks, disk)
    }
}
