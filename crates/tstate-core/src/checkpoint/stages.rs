//! The work that follows a search, saved beside its checkpoint so that a resumed run need not do it again.
//!
//! A stage holds only what the checkpoint and the model determine, so one that does not fit this run is passed over.

use std::cell::Cell;
use std::fs;

use rayon::prelude::*;
use serde_json::json;

use super::directory::{Directory, existing};
use super::frames::{FrameReader, FrameWriter, Kind, damaged, write_failure};
use crate::budget::Budget;
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::record::{self, Records, read_number, write_number};

const FRAME_BYTES: usize = 32 << 10;

/// The checkpoint directory of a run whose search has ended.
pub struct Stages {
    pub(super) directory: Directory,
    /// The checkpoint that they follow. `None` if the search went past it, or is shared with other processes.
    pub(super) generation: Option<u64>,
    /// Whether this run has saved anything that the last had not.
    pub advanced: Cell<bool>,
}

impl Stages {
    fn header(&self, question: &str) -> Option<String> {
        Some(json!([env!("CARGO_PKG_VERSION"), self.generation?, question]).to_string())
    }

    pub fn save(
        &self,
        name: &str,
        question: &str,
        write: impl FnOnce(&mut StageWriter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(header) = self.header(question) else { return Ok(()) };
        let draft = self.directory.draft();
        let path = self.directory.stage(name);
        let save = || {
            let mut out = StageWriter { file: FrameWriter::create(&draft)?, bytes: Vec::new() };
            out.file.write(Kind::Header, header.as_bytes())?;
            write(&mut out)?;
            out.file.finish()?;
            fs::rename(&draft, &path).map_err(|cause| write_failure(&path, &cause))
        };
        save().inspect_err(|_| _ = fs::remove_file(&draft))?;
        self.advanced.set(true);
        Ok(())
    }

    pub fn load(&self, name: &str, question: &str, budget: &Budget) -> Result<Option<StageReader>, Error> {
        let Some(header) = self.header(question) else { return Ok(None) };
        let Some(path) = existing(self.directory.stage(name))? else { return Ok(None) };
        let mut file = FrameReader::open(&path)?;
        let fits = file.next()? == Some((Kind::Header, header.as_bytes()));
        Ok(fits.then(|| StageReader { file, budget: budget.clone() }))
    }
}

/// Writes a stage, which is a series of lists. An empty frame ends each.
pub struct StageWriter {
    file: FrameWriter,
    bytes: Vec<u8>,
}

impl StageWriter {
    /// Adds a list of numbers.
    pub fn numbers(&mut self, numbers: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        numbers.into_iter().try_for_each(|number| self.add(|bytes| write_number(bytes, number)))?;
        self.end_list()
    }

    /// Adds a long list, of `number` for each index below `count`. Call it in a pool, whose threads encode the next
    /// frames while one of them writes the last.
    pub fn numbers_by_index(&mut self, count: usize, number: impl Fn(usize) -> u64 + Sync) -> Result<(), Error> {
        const NUMBERS_A_FRAME: usize = FRAME_BYTES / 4;
        let frames = 8 * rayon::current_num_threads();
        let mut ready = vec![Vec::new(); frames];
        let mut next = ready.clone();
        // The last round encodes nothing, and writes the frames of the one before.
        for first in (0..count + frames * NUMBERS_A_FRAME).step_by(frames * NUMBERS_A_FRAME) {
            let encode = |(frame, slot): (usize, &mut Vec<u8>)| {
                // Neighbouring lists share a cache line, so the one that grows is kept on this thread's stack.
                let mut bytes = std::mem::take(slot);
                bytes.clear();
                let start = first + frame * NUMBERS_A_FRAME;
                (start..count.min(start + NUMBERS_A_FRAME)).for_each(|index| write_number(&mut bytes, number(index)));
                *slot = bytes;
            };
            let mut full = ready.iter().take_while(|bytes| !bytes.is_empty());
            let write = || full.try_for_each(|bytes| self.file.write(Kind::Stage, bytes));
            rayon::join(write, || next.par_iter_mut().enumerate().with_max_len(1).for_each(encode)).0?;
            std::mem::swap(&mut ready, &mut next);
        }
        self.end_list()
    }

    /// Adds a list of states.
    pub fn keys<'k>(&mut self, keys: impl IntoIterator<Item = Key<'k>>) -> Result<(), Error> {
        keys.into_iter().try_for_each(|key| self.key(key))?;
        self.end_list()
    }

    pub(crate) fn key(&mut self, key: Key) -> Result<(), Error> {
        self.add(|bytes| record::append(bytes, key))
    }

    pub(crate) fn end_list(&mut self) -> Result<(), Error> {
        if !self.bytes.is_empty() {
            self.flush()?;
        }
        self.flush()
    }

    #[inline]
    fn add(&mut self, encode: impl FnOnce(&mut Vec<u8>)) -> Result<(), Error> {
        encode(&mut self.bytes);
        if self.bytes.len() < FRAME_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.file.write(Kind::Stage, &self.bytes)?;
        self.bytes.clear();
        Ok(())
    }
}

/// Reads the lists of a stage in order. It fails as incomplete once the run is out of time.
pub struct StageReader {
    file: FrameReader,
    budget: Budget,
}

impl StageReader {
    /// Hands the next list to `receive`.
    pub fn each_number(&mut self, mut receive: impl FnMut(u64)) -> Result<(), Error> {
        self.each_frame(|mut bytes| {
            std::iter::from_fn(|| read_number(&mut bytes)).for_each(&mut receive);
            Ok(())
        })
    }

    /// The next list.
    pub fn numbers(&mut self) -> Result<Vec<u64>, Error> {
        let mut numbers = Vec::new();
        self.each_number(|number| numbers.push(number)).map(|()| numbers)
    }

    /// The next list, which has this many numbers.
    pub fn array<const N: usize>(&mut self) -> Result<[u64; N], Error> {
        self.numbers()?.try_into().map_err(|_| self.malformed())
    }

    /// Hands the next list to `receive`, a batch at a time.
    pub fn keys(&mut self, mut receive: impl FnMut(&Keys) -> Result<(), Error>) -> Result<(), Error> {
        let mut keys = Keys::default();
        self.each_frame(|bytes| {
            keys.clear();
            Records(bytes).for_each(|key| keys.push(key));
            receive(&keys)
        })
    }

    /// The error for lists that make no sense.
    pub fn malformed(&self) -> Error {
        damaged(self.file.path(), "its contents are not those of this stage")
    }

    fn each_frame(&mut self, mut receive: impl FnMut(&[u8]) -> Result<(), Error>) -> Result<(), Error> {
        loop {
            self.budget.check()?;
            match self.file.next()? {
                Some((Kind::Stage, [])) => return Ok(()),
                Some((Kind::Stage, bytes)) => receive(bytes)?,
                _ => return Err(self.malformed()),
            }
        }
    }
}
