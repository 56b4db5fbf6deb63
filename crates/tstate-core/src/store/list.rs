//! An append-only list of keys in pages, any of which may have moved to disk.

use std::ops::Range;
use std::sync::Arc;

use super::disk::{Block, Disk, MIN_BLOCK_BYTES};
use super::pages::{Page, Pool};
use crate::error::Error;
use crate::key::Key;
use crate::record::{self, Records};

/// A run of whole records.
pub struct Chunk {
    place: Place,
    bytes: Range<usize>,
    keys: u64,
}

enum Place {
    Memory(Page),
    Disk(Block),
}

impl Chunk {
    pub fn len(&self) -> u64 {
        self.keys
    }

    /// The records, read into `buffer` if they are on disk.
    pub fn read<'a>(&'a self, buffer: &'a mut Vec<u8>) -> Result<Records<'a>, Error> {
        self.read_part(self.bytes.clone(), buffer)
    }

    fn read_part<'a>(&'a self, bytes: Range<usize>, buffer: &'a mut Vec<u8>) -> Result<Records<'a>, Error> {
        match &self.place {
            Place::Memory(page) => Ok(Records(&page[bytes])),
            Place::Disk(block) => block.read(bytes, buffer).map(|()| Records(buffer)),
        }
    }

    /// Drops the first `keys` keys, after which `bytes_left` remain.
    pub fn skip(&mut self, keys: u64, bytes_left: usize) {
        self.keys -= keys;
        self.bytes.start = self.bytes.end - bytes_left;
    }

    /// Moves the first `keys` keys to a chunk of their own, if there are more than that and they are in memory.
    pub fn split_front(&mut self, keys: u64, pool: &Arc<Pool>) -> Option<Self> {
        let (Place::Memory(page), true) = (&self.place, keys < self.keys) else { return None };
        let mut rest = Records(&page[self.bytes.clone()]);
        rest.nth(keys as usize - 1);
        let bytes_left = rest.0.len();
        let len = self.bytes.len() - rest.0.len();
        let mut front = pool.page(len);
        front.copy_from_slice(&page[self.bytes.start..][..len]);
        self.skip(keys, bytes_left);
        Some(Self { place: Place::Memory(front), bytes: 0..len, keys })
    }

    fn evict(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        if let Place::Memory(page) = &self.place {
            self.place = Place::Disk(disk.write(&page[..self.bytes.end])?);
        }
        Ok(())
    }
}

/// Moves `chunks` to disk, joining small ones so that each block, and its entry in memory, holds as much as it can.
pub fn evict_joined(chunks: &mut Vec<Chunk>, disk: &Arc<Disk>) -> Result<(), Error> {
    let resident: Vec<_> = chunks.extract_if(.., |chunk| matches!(chunk.place, Place::Memory(_))).collect();
    let mut resident = resident.into_iter().peekable();
    let mut joined = Vec::new();
    let mut keys = 0;
    while let Some(chunk) = resident.next() {
        joined.extend_from_slice(chunk.read(&mut Vec::new())?.0);
        keys += chunk.keys;
        if resident.peek().is_none_or(|next| joined.len() + next.bytes.len() > disk.block_bytes()) {
            chunks.push(Chunk { place: Place::Disk(disk.write(&joined)?), bytes: 0..joined.len(), keys });
            joined.clear();
            keys = 0;
        }
    }
    Ok(())
}

/// A point between two keys of a [`KeyList`].
#[derive(Clone, Copy, Default)]
pub struct Position {
    chunk: usize,
    offset: usize,
}

/// Records of a [`KeyList`] that lie in one chunk.
#[derive(Clone)]
pub struct Span<'a> {
    chunk: &'a Chunk,
    bytes: Range<usize>,
}

impl<'a> Span<'a> {
    /// The records, read into `buffer` if they are on disk.
    pub fn read<'b>(&self, buffer: &'b mut Vec<u8>) -> Result<Records<'b>, Error>
    where
        'a: 'b,
    {
        self.chunk.read_part(self.bytes.clone(), buffer)
    }
}

#[derive(Default)]
pub struct KeyList {
    chunks: Vec<Chunk>,
    len: u64,
    least_chunk_bytes: usize,
}

impl KeyList {
    /// A list that may grow to many times the budget. Each chunk on disk still takes some memory, so its chunks are
    /// as large as a disk block even where pages are smaller.
    pub fn long() -> Self {
        Self { least_chunk_bytes: MIN_BLOCK_BYTES, ..Self::default() }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// Appends `key`, and says in which chunk and at which bytes its record lies.
    #[inline(always)]
    pub fn push(&mut self, key: Key, pool: &Arc<Pool>) -> (usize, Range<usize>) {
        let room = record::room(key);
        loop {
            if let Some(Chunk { place: Place::Memory(page), bytes, keys }) = self.chunks.last_mut()
                && bytes.end + room <= page.len()
            {
                let start = bytes.end;
                bytes.end += record::encode(key, &mut page[start..]);
                let written = start..bytes.end;
                *keys += 1;
                self.len += 1;
                return (self.chunks.len() - 1, written);
            }
            self.add_chunk(room, pool);
        }
    }

    /// A key longer than a page gets one to itself, so every record starts within the usual page size.
    #[cold]
    fn add_chunk(&mut self, room: usize, pool: &Arc<Pool>) {
        self.chunks.push(Chunk {
            place: Place::Memory(pool.page(room.max(pool.page_bytes()).max(self.least_chunk_bytes))),
            bytes: 0..0,
            keys: 0,
        });
    }

    /// Moves the keys of `other` to the end.
    pub fn append(&mut self, other: &mut Self) {
        self.len += other.len;
        self.chunks.extend(other.take_chunks());
    }

    pub fn take_chunks(&mut self) -> Vec<Chunk> {
        std::mem::take(self).chunks
    }

    /// Moves the whole list to disk. Its positions no longer hold.
    pub fn evict(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        evict_joined(&mut self.chunks, disk)
    }

    /// Evicts, in place, all but the chunk being filled, so that doing it often leaves no trail of near-empty blocks.
    pub fn evict_full_chunks(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        let resident = |chunk: &&mut Chunk| matches!(chunk.place, Place::Memory(_));
        self.chunks.iter_mut().rev().skip(1).take_while(resident).try_for_each(|chunk| chunk.evict(disk))
    }

    /// The records of one chunk of a list that is never evicted.
    #[inline]
    pub fn resident(&self, chunk: usize) -> &[u8] {
        match &self.chunks[chunk] {
            Chunk { place: Place::Memory(page), bytes, .. } => &page[..bytes.end],
            _ => unreachable!("this list stays in memory"),
        }
    }

    /// The keys of a list that is never evicted.
    pub fn resident_keys(&self) -> impl Iterator<Item = Key<'_>> + Clone {
        (0..self.chunks.len()).flat_map(|chunk| Records(self.resident(chunk)))
    }

    pub fn end(&self) -> Position {
        let last = self.chunks.last();
        last.map_or_else(Position::default, |last| Position { chunk: self.chunks.len() - 1, offset: last.bytes.end })
    }

    /// The keys between two positions that [`KeyList::end`] gave.
    pub fn spans(&self, from: Position, to: Position) -> impl Iterator<Item = Span<'_>> {
        let chunks = self.chunks.get(from.chunk..=to.chunk).unwrap_or_default();
        let spans = chunks.iter().zip(from.chunk..).map(move |(chunk, index)| {
            let start = if index == from.chunk { from.offset } else { 0 };
            Span { chunk, bytes: start..if index == to.chunk { to.offset } else { chunk.bytes.end } }
        });
        spans.filter(|span| !span.bytes.is_empty())
    }
}
