//! Reads the states of a checkpoint, on all threads and in rounds, between which the run looks at its limits.

use std::path::PathBuf;
use std::time::Instant;

use parking_lot::Mutex;

use super::frames::{FrameReader, Kind, damaged};
use super::saving::MOST_FILES;
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::options::Store;
use crate::record::Records;
use crate::run::{ROUND, Run};
use crate::search_state::SearchState;
use crate::store::Shards;
use crate::store::batches::Batches;
use crate::store::list::KeyList;
use crate::store::tree::Tree;

/// Looks at the run's limits while a checkpoint is read.
pub type CanGoOn<'a> = &'a mut dyn FnMut(&mut SearchState) -> Result<bool, Error>;

/// One file of states.
pub struct Part {
    path: PathBuf,
    checksum: u64,
    reading: Mutex<Reading>,
}

enum Reading {
    NotYet,
    Open(FrameReader),
    Over,
}

impl Part {
    pub fn new(path: PathBuf, checksum: u64) -> Self {
        Self { path, checksum, reading: Mutex::new(Reading::NotYet) }
    }

    /// Puts the payload of the next frame in `buffer`, and gives its kind. A failure is given once, and ends the file.
    fn next(&self, buffer: &mut Vec<u8>) -> Result<Option<Kind>, Error> {
        let mut reading = self.reading.lock();
        let mut file = match std::mem::replace(&mut *reading, Reading::Over) {
            Reading::NotYet => FrameReader::open(&self.path)?,
            Reading::Open(file) => file,
            Reading::Over => return Ok(None),
        };
        let Some((kind, _)) = file.next()? else {
            let is_own = file.checksum() == self.checksum;
            return if is_own { Ok(None) } else { Err(damaged(&self.path, "it belongs to another checkpoint")) };
        };
        file.swap_payload(buffer);
        *reading = Reading::Open(file);
        Ok(Some(kind))
    }
}

/// Gives `state` its own share of the states in `parts`, for as long as `can_go_on` says so.
pub fn load(parts: &[Part], run: &Run, state: &mut SearchState, can_go_on: CanGoOn) -> Result<(), Error> {
    const STATES_WORTH_A_THREAD: u64 = 1 << 14;
    const BYTES_FOR_A_THREAD: usize = 2 << 20;
    let worthwhile = (state.levels.states() / STATES_WORTH_A_THREAD) as usize;
    let affordable = state.shards.pool.soft_limit_bytes() / BYTES_FOR_A_THREAD;
    let threads = worthwhile.max(parts.len()).min(affordable).clamp(1, run.threads.count());
    let count = threads.min(MOST_FILES);
    let mut readers: Vec<_> = (0..count).map(|own| Reader::new(own * parts.len() / count, parts.len())).collect();
    let rank = run.peers.rank();
    let store = run.options.store;
    while readers.iter().any(|reader| reader.parts_left > 0) {
        let deadline = Instant::now() + ROUND;
        let results =
            run.threads.each(&mut readers, |_, reader| reader.read(parts, &state.shards, store, rank, deadline))?;
        results.into_iter().collect::<Result<(), _>>()?;
        for reader in &mut readers {
            state.current.add(reader.current.take_chunks());
            state.shards.next.append(&mut reader.next);
            state.shards.restored += std::mem::take(&mut reader.restored);
            state.shards.spills = state.shards.spills.max(reader.has_spilled.into());
        }
        if !can_go_on(state)? {
            return Ok(());
        }
    }
    state.shards.restored = 0;
    let shards = state.shards.router.shards();
    for first in (0..shards).step_by(threads) {
        let finish = |_, shard| state.shards.finish_restoring(shard);
        run.threads.each((first..shards).take(threads), finish)?.into_iter().collect::<Result<(), _>>()?;
        if !can_go_on(state)? {
            break;
        }
    }
    Ok(())
}

/// One thread's place in the files, and what it has read in this round.
#[derive(Default)]
struct Reader {
    /// Each starts at another part, and helps with the rest when that one ends.
    part: usize,
    parts_left: usize,
    payload: Vec<u8>,
    tree: Tree,
    keys: Keys,
    batches: Batches,
    /// These keep the order of their frames, in which related states lie side by side.
    current: KeyList,
    next: KeyList,
    restored: u64,
    has_spilled: bool,
}

impl Reader {
    fn new(part: usize, parts_left: usize) -> Self {
        Self { part, parts_left, ..Self::default() }
    }

    fn read(
        &mut self,
        parts: &[Part],
        shards: &Shards,
        store: Store,
        rank: usize,
        deadline: Instant,
    ) -> Result<(), Error> {
        shards.parts.iter().for_each(|_| self.tree.open(shards.sizing.recent_parts()));
        while self.parts_left > 0 {
            let part = &parts[self.part];
            let Some(kind) = part.next(&mut self.payload)? else {
                self.part = (self.part + 1) % parts.len();
                self.parts_left -= 1;
                continue;
            };
            self.keys.clear();
            let malformed = || damaged(&part.path, "its contents are not those of a part");
            for key in Records(&self.payload) {
                // Either would pass for one of the store's own forms of a key.
                let is_short = shards.parts.is_some() && matches!(key, Key::Wide(bytes) if bytes.len() <= 8);
                if is_short || (kind == Kind::Fingerprints && store == Store::Exact) {
                    return Err(malformed());
                }
                if shards.sizing.processes == 1 || shards.owner(key.head()) == rank {
                    self.tree.post(shards.parts.as_ref(), key, &mut self.keys);
                }
            }
            self.tree.flush(shards.parts.as_ref(), &mut self.keys);
            self.restored += self.keys.len() as u64;
            match kind {
                Kind::Visited | Kind::Fingerprints => self.restore(shards, kind == Kind::Fingerprints)?,
                Kind::Current => self.keys.iter().for_each(|key| _ = self.current.push(key, &shards.pool)),
                Kind::Next => self.keys.iter().for_each(|key| _ = self.next.push(key, &shards.pool)),
                _ => return Err(malformed()),
            }
            if shards.needs_attention() || Instant::now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    fn restore(&mut self, shards: &Shards, are_fingerprints: bool) -> Result<(), Error> {
        match are_fingerprints {
            true => self.batches.sort_hashes(self.keys.heads(), shards.router),
            false => self.batches.sort(&self.keys, shards.router),
        }
        for batch in &self.batches.list {
            let keys = self.batches.order[batch.all()].iter().map(|&index| self.keys.get(index as usize));
            self.has_spilled |= shards.restore(batch.shard, keys, are_fingerprints)?;
        }
        Ok(())
    }
}
