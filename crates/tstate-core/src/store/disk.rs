//! The spill file, handed out in blocks.
//!
//! There is one, whatever the number of shards, and it has no name: it cannot be mistaken for anyone's file, and the
//! system removes it however the process ends. Each block's checksum stays in memory, so no damage to the file, and no
//! write that was lost, can pass for states.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::pages::Pool;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind};
use crate::machine::spill_room_bytes;

pub const MIN_BLOCK_BYTES: usize = 4096;

/// The memory that it takes to keep track of a block, with the slack of the lists that do so.
const INDEX_BYTES: usize = 112;

/// A spill file.
pub struct Disk {
    file: File,
    directory: PathBuf,
    block_bytes: usize,
    /// How long the file may grow, which is limited only if it is itself in memory.
    room_bytes: u64,
    space: Mutex<Space>,
    pool: Arc<Pool>,
}

#[derive(Default)]
struct Space {
    free: Vec<u64>,
    end: u64,
}

/// Bytes in the spill file, whose room is reused once this is dropped.
pub struct Block {
    offset: u64,
    len: usize,
    checksum: u64,
    disk: Arc<Disk>,
}

impl Disk {
    /// A file in `directory` for a phase that has no store.
    pub fn alone(directory: &Path, budget: &Budget) -> Result<Arc<Self>, Error> {
        Self::create(directory, &Pool::new(MIN_BLOCK_BYTES, usize::MAX, false, budget), budget)
    }

    pub(crate) fn create(directory: &Path, pool: &Arc<Pool>, budget: &Budget) -> Result<Arc<Self>, Error> {
        let file = std::fs::create_dir_all(directory).and_then(|()| tempfile::tempfile_in(directory));
        let file = file.map_err(|cause| {
            Error::new(ErrorKind::Input, format!("cannot spill to {}: {cause}", directory.display()))
        })?;
        let block_bytes = pool.page_bytes().max(MIN_BLOCK_BYTES);
        Ok(Arc::new(Self {
            file,
            directory: directory.into(),
            block_bytes,
            room_bytes: spill_room_bytes(directory, budget.available_bytes()).unwrap_or(u64::MAX),
            space: Mutex::default(),
            pool: pool.clone(),
        }))
    }

    pub(crate) fn block_bytes(&self) -> usize {
        self.block_bytes
    }

    /// Adds a block.
    pub fn write(self: &Arc<Self>, bytes: &[u8]) -> Result<Block, Error> {
        let mut space = self.space.lock();
        let reused = if (1..=self.block_bytes).contains(&bytes.len()) { space.free.pop() } else { None };
        let offset = reused.unwrap_or_else(|| {
            let start = space.end;
            space.end += bytes.len().next_multiple_of(self.block_bytes) as u64;
            start
        });
        drop(space);
        if offset + bytes.len() as u64 > self.room_bytes {
            let cause = "that directory is in memory, which is now full; spill to a disk instead";
            return Err(self.failure("write", &io::Error::other(cause)));
        }
        self.pool.add_overhead(INDEX_BYTES);
        let block = Block { offset, len: bytes.len(), checksum: xxh3_64(bytes), disk: self.clone() };
        write_at(&self.file, bytes, offset).map_err(|cause| self.failure("write", &cause))?;
        Ok(block)
    }

    fn failure(&self, verb: &str, cause: &io::Error) -> Error {
        Error::new(ErrorKind::Machine, format!("cannot {verb} the spill file in {}: {cause}", self.directory.display()))
    }
}

impl Block {
    /// Replaces `buffer` with the block.
    pub fn read_all(&self, buffer: &mut Vec<u8>) -> Result<(), Error> {
        buffer.resize(self.len, 0);
        let cause = match read_at(&self.disk.file, buffer, self.offset) {
            Ok(()) if xxh3_64(buffer) == self.checksum => return Ok(()),
            Ok(()) => io::Error::other("it does not hold what was written; suspect the disk"),
            Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => io::Error::other("it was cut short"),
            Err(cause) => cause,
        };
        Err(self.disk.failure("read", &cause))
    }

    /// Replaces `buffer` with part of the block. Only the whole can be checked, so all of it is read.
    pub fn read(&self, bytes: Range<usize>, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.read_all(buffer)?;
        buffer.truncate(bytes.end);
        buffer.drain(..bytes.start);
        Ok(())
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.disk.space.lock().free.extend((self.offset..self.offset + self.len as u64).step_by(self.disk.block_bytes));
        self.disk.pool.remove_overhead(INDEX_BYTES);
    }
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn write_at(_: &File, _: &[u8], _: u64) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "spilling needs a Unix system"))
}

#[cfg(not(unix))]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    write_at(file, bytes, offset)
}
