//! Writes the states of a checkpoint: plain lists of keys, which say nothing of shards, threads, budgets or processes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::frames::{FrameWriter, Kind};
use crate::error::Error;
use crate::key::Key;
use crate::record::{self, Records};
use crate::search_state::SearchState;
use crate::store::list::Chunk;
use crate::store::parts::Parts;
use crate::store::tree::Tree;
use crate::threads::Threads;

const FRAME_BYTES: usize = 32 << 10;

/// The most files that a process has open at once. More would outrun any disk, and might pass a limit on open files.
pub const MOST_FILES: usize = 128;

/// How many parts this process should write. The checksums of a file form a chain, so each thread needs its own.
pub fn part_count(state: &SearchState) -> usize {
    const STATES_WORTH_A_FILE: u64 = 1 << 16;
    let sizing = &state.shards.sizing;
    let states = state.levels.states() / sizing.processes as u64 + state.shards.next.len();
    ((states / STATES_WORTH_A_FILE) as usize).clamp(1, sizing.threads.min(MOST_FILES))
}

/// Writes this process's states to `paths`, and gives the checksum of each file.
pub fn write(paths: &[PathBuf], threads: &Threads, state: &mut SearchState) -> Result<Vec<u64>, Error> {
    state.shards.remove_duplicates(threads)?;
    let state = &*state;
    let write_one = |part: usize, path: &PathBuf| {
        write_part(path, state, |len| len * part / paths.len()..len * (part + 1) / paths.len())
    };
    threads.each(paths, write_one)?.into_iter().collect()
}

/// `share` gives this part's among a number of chunks or shards.
fn write_part(path: &Path, state: &SearchState, share: impl Fn(usize) -> Range<usize>) -> Result<u64, Error> {
    let shards = &state.shards;
    let mut out = KeyWriter::new(FrameWriter::create(path)?, shards.parts.as_ref());
    let [current, next] = [state.current.chunks(), shards.next.chunks()].map(|chunks| &chunks[share(chunks.len())]);
    out.chunks(Kind::Current, current.iter().rev())?;
    out.chunks(Kind::Next, next.iter())?;
    for index in share(shards.router.shards()) {
        let shard = shards.shared(index).lock();
        let wide_kind = if shard.set.is_exact() { Kind::Visited } else { Kind::Fingerprints };
        shard.set.each_word(|word| out.push(Kind::Visited, Key::Word(word)));
        shard.set.wide().for_each(|key| out.push(Kind::Visited, key));
        out.end_frame(Kind::Visited)?;
        shard.set.each_fingerprint(|head| out.push(Kind::Fingerprints, Key::Word(head)));
        out.end_frame(Kind::Fingerprints)?;
        shard.spilled_words.each_block(|records| out.records(Kind::Visited, records))?;
        shard.spilled_wide.each_block(|records| out.records(wide_kind, records))?;
    }
    out.file.finish()
}

/// Writes stored keys as whole ones.
struct KeyWriter<'a> {
    file: FrameWriter,
    parts: Option<&'a Parts>,
    tree: Tree,
    frame: Vec<u8>,
    filled: usize,
    /// The first failure, which [`end_frame`](Self::end_frame) passes on.
    result: Result<(), Error>,
}

impl<'a> KeyWriter<'a> {
    fn new(file: FrameWriter, parts: Option<&'a Parts>) -> Self {
        Self { file, parts, tree: Tree::default(), frame: Vec::new(), filled: 0, result: Ok(()) }
    }

    fn chunks<'c>(&mut self, kind: Kind, mut chunks: impl Iterator<Item = &'c Chunk>) -> Result<(), Error> {
        let mut buffer = Vec::new();
        chunks.try_for_each(|chunk| self.records(kind, chunk.read(&mut buffer)?.0))
    }

    fn records(&mut self, kind: Kind, records: &[u8]) -> Result<(), Error> {
        if self.parts.is_none() {
            return self.file.write(kind, records);
        }
        Records(records).for_each(|key| self.push(kind, key));
        self.end_frame(kind)
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, key: Key) {
        let key = self.tree.whole(self.parts, key);
        if self.frame.len() < self.filled + record::room(key) {
            self.frame.resize(FRAME_BYTES + record::room(key), 0);
        }
        self.filled += record::encode(key, &mut self.frame[self.filled..]);
        if self.filled >= FRAME_BYTES {
            self.write_frame(kind);
        }
    }

    fn write_frame(&mut self, kind: Kind) {
        let records = &self.frame[..std::mem::take(&mut self.filled)];
        if self.result.is_ok() && !records.is_empty() {
            self.result = self.file.write(kind, records);
        }
    }

    fn end_frame(&mut self, kind: Kind) -> Result<(), Error> {
        self.write_frame(kind);
        self.result.clone()
    }
}
