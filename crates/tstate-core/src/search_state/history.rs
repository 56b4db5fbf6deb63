//! Lists of keys, one for each level, end to end so that a million tiny levels cost no more than one large one.

use crate::budget::Stop;
use crate::checkpoint::{StageReader, StageWriter};
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::store::Shards;
use crate::store::list::{Chunk, KeyList, Position, Span};
use crate::store::parts::Parts;
use crate::store::tree::Tree;

pub struct History {
    pub keys: KeyList,
    ends: Vec<Position>,
}

impl Default for History {
    fn default() -> Self {
        Self { keys: KeyList::long(), ends: Vec::new() }
    }
}

impl History {
    pub fn index_bytes(&self) -> u64 {
        (self.ends.capacity() * size_of::<Position>()) as u64
    }

    /// The number of whole levels.
    pub fn count(&self) -> u64 {
        self.ends.len() as u64
    }

    /// Writes the number of whole levels, and then each. If its keys are stored as `parts`, they are written whole.
    pub fn save(&self, out: &mut StageWriter, parts: Option<&Parts>) -> Result<(), Error> {
        out.numbers([self.count()])?;
        let mut tree = Tree::default();
        let mut buffer = Vec::new();
        for level in 0..self.ends.len() {
            self.level(level)
                .try_for_each(|span| span.read(&mut buffer)?.try_for_each(|key| out.key(tree.whole(parts, key))))?;
            out.end_list()?;
        }
        Ok(())
    }

    /// Reads `count` of the levels that [`save`](Self::save) wrote after their number.
    pub fn load(saved: &mut StageReader, count: u64, shards: &Shards) -> Result<Self, Error> {
        let mut history = Self::default();
        for _ in 0..count {
            saved.keys(|keys| if history.extend(keys.iter(), shards)? { Ok(()) } else { Err(Stop::Memory.into()) })?;
            history.end_level();
        }
        Ok(history)
    }

    pub fn level(&self, index: usize) -> impl Iterator<Item = Span<'_>> {
        let start = index.checked_sub(1).map_or_else(Position::default, |previous| self.ends[previous]);
        self.keys.spans(start, self.ends[index])
    }

    /// Adds to the level being written, and says whether it fitted in memory or on disk.
    pub fn extend<'k>(&mut self, keys: impl Iterator<Item = Key<'k>>, shards: &Shards) -> Result<bool, Error> {
        keys.for_each(|key| _ = self.keys.push(key, &shards.pool));
        match &shards.disk {
            _ if !shards.pool.is_full() => Ok(true),
            Some(disk) => self.keys.evict_full_chunks(disk).map(|()| true),
            None => Ok(false),
        }
    }

    pub fn end_level(&mut self) {
        self.ends.push(self.keys.end());
    }

    /// Adds a level, and says whether it fitted.
    pub fn add_chunks(&mut self, chunks: &[Chunk], shards: &Shards) -> Result<bool, Error> {
        let mut buffer = Vec::new();
        for chunk in chunks {
            if !self.extend(chunk.read(&mut buffer)?, shards)? {
                return Ok(false);
            }
        }
        self.end_level();
        Ok(true)
    }

    /// Adds a level that is too small to matter to memory.
    pub fn add_keys(&mut self, keys: &Keys, shards: &Shards) {
        keys.iter().for_each(|key| _ = self.keys.push(key, &shards.pool));
        self.end_level();
    }
}
