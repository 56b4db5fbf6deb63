//! The states of a checkpoint: plain lists of keys, which say nothing of shards, threads, budgets or processes.

use std::path::Path;

use super::frames::{FrameReader, FrameWriter, Kind, damaged};
use crate::error::Error;
use crate::key::Key;
use crate::record::{self, Records};
use crate::run::Run;
use crate::search_state::SearchState;
use crate::store::list::{Chunk, KeyList};
use crate::store::parts::Parts;
use crate::store::tree::Tree;

const FRAME_BYTES: usize = 32 << 10;

/// Looks at the run's limits while a checkpoint is read.
pub type CanGoOn<'a> = &'a mut dyn FnMut(&mut SearchState) -> Result<bool, Error>;

/// Writes this process's states, and gives the file's checksum.
pub fn write(path: &Path, run: &Run, state: &mut SearchState) -> Result<u64, Error> {
    let mut file = FrameWriter::create(path)?;
    let peers = run.peers;
    state.shards.remove_duplicates(&run.threads)?;
    let shards = &state.shards;
    let mut out = KeyWriter { file: &mut file, parts: shards.parts.as_ref(), tree: Tree::default() };
    out.chunks(Kind::Current, state.current.chunks())?;
    out.chunks(Kind::Next, shards.next.chunks())?;
    for index in 0..shards.router.shards() {
        let shard = shards.shared(index).lock();
        let wide_kind = if shard.set.is_exact() { Kind::Visited } else { Kind::Fingerprints };
        out.keys(Kind::Visited, shard.set.words().into_iter().map(Key::Word).chain(shard.set.wide()))?;
        out.keys(Kind::Fingerprints, shard.set.fingerprints().into_iter().map(Key::Word))?;
        shard.spilled_words.each_block(|records| out.records(Kind::Visited, records))?;
        shard.spilled_wide.each_block(|records| out.records(wide_kind, records))?;
        peers.check()?;
    }
    file.finish()
}

/// Writes stored keys as whole ones.
struct KeyWriter<'a> {
    file: &'a mut FrameWriter,
    parts: Option<&'a Parts>,
    tree: Tree,
}

impl KeyWriter<'_> {
    fn chunks(&mut self, kind: Kind, chunks: &[Chunk]) -> Result<(), Error> {
        let mut buffer = Vec::new();
        chunks.iter().try_for_each(|chunk| self.records(kind, chunk.read(&mut buffer)?.0))
    }

    fn records(&mut self, kind: Kind, records: &[u8]) -> Result<(), Error> {
        if self.parts.is_some() { self.keys(kind, Records(records)) } else { self.file.write(kind, records) }
    }

    fn keys<'k>(&mut self, kind: Kind, keys: impl Iterator<Item = Key<'k>>) -> Result<(), Error> {
        let mut records = Vec::new();
        for key in keys {
            record::append(&mut records, self.tree.whole(self.parts, key));
            if records.len() >= FRAME_BYTES {
                self.file.write(kind, &records)?;
                records.clear();
            }
        }
        if records.is_empty() { Ok(()) } else { self.file.write(kind, &records) }
    }
}

/// Gives `state` its own share of the states in one part, and says whether they fitted.
pub fn read(path: &Path, checksum: u64, run: &Run, state: &mut SearchState, can_go_on: CanGoOn) -> Result<bool, Error> {
    let mut file = FrameReader::open(path)?;
    let pool = state.shards.pool.clone();
    let mut tree = Tree::default();
    tree.open(state.shards.sizing.recent_parts());
    while let Some((kind, payload)) = file.next()? {
        let mut current = KeyList::default();
        for key in Records(payload) {
            let head = key.head();
            let index = match kind {
                Kind::Fingerprints => state.shards.router.route_head(head).0,
                _ => state.shards.index_of(key, head),
            };
            if state.shards.owner(index) != run.peers.rank() {
                continue;
            }
            let key = tree.stored(state.shards.parts.as_ref(), key);
            let index = if state.shards.parts.is_some() { state.shards.index_of(key, key.head()) } else { index };
            state.shards.restored += 1;
            match kind {
                Kind::Visited | Kind::Fingerprints => state.shards.restore(index, key, kind == Kind::Fingerprints)?,
                Kind::Current => _ = current.push(key, &pool),
                Kind::Next => _ = state.shards.next.push(key, &pool),
                _ => return Err(damaged(path, "its contents are not those of a part")),
            }
        }
        state.current.add(current.take_chunks());
        if !can_go_on(state)? {
            return Ok(false);
        }
    }
    if file.checksum() != checksum {
        return Err(damaged(path, "it belongs to another checkpoint"));
    }
    Ok(true)
}
