//! The states of a checkpoint: plain lists of keys, which say nothing of shards, threads, budgets or processes.

use std::path::Path;

use super::frames::{FrameReader, FrameWriter, Kind, damaged};
use crate::error::Error;
use crate::key::Key;
use crate::record::{self, Records};
use crate::search::engine::Engine;
use crate::store::list::{Chunk, KeyList};

const FRAME_BYTES: usize = 32 << 10;

/// Writes this process's states, and gives the file's checksum.
pub fn write(path: &Path, engine: &mut Engine) -> Result<u64, Error> {
    let mut file = FrameWriter::create(path)?;
    let peers = engine.run.peers;
    engine.shards.remove_duplicates(&engine.run.threads)?;
    write_chunks(&mut file, Kind::Current, engine.current.chunks())?;
    write_chunks(&mut file, Kind::Next, engine.shards.next.chunks())?;
    for shard in engine.shards.iter_mut() {
        let wide_kind = if shard.set.is_exact() { Kind::Visited } else { Kind::Fingerprints };
        write_keys(&mut file, Kind::Visited, shard.set.words().into_iter().map(Key::Word).chain(shard.set.wide()))?;
        write_keys(&mut file, Kind::Fingerprints, shard.set.fingerprints().into_iter().map(Key::Word))?;
        shard.spilled_words.each_block(|records| file.write(Kind::Visited, records))?;
        shard.spilled_wide.each_block(|records| file.write(wide_kind, records))?;
        peers.check()?;
    }
    file.finish()
}

fn write_chunks(file: &mut FrameWriter, kind: Kind, chunks: &[Chunk]) -> Result<(), Error> {
    let mut buffer = Vec::new();
    chunks.iter().try_for_each(|chunk| file.write(kind, chunk.read(&mut buffer)?.0))
}

fn write_keys<'k>(file: &mut FrameWriter, kind: Kind, keys: impl Iterator<Item = Key<'k>>) -> Result<(), Error> {
    let mut records = Vec::new();
    for key in keys {
        record::append(&mut records, key);
        if records.len() >= FRAME_BYTES {
            file.write(kind, &records)?;
            records.clear();
        }
    }
    if records.is_empty() { Ok(()) } else { file.write(kind, &records) }
}

/// Gives `engine` its own share of the states in one part, and says whether they fitted.
pub fn read(path: &Path, checksum: u64, engine: &mut Engine) -> Result<bool, Error> {
    let mut file = FrameReader::open(path)?;
    let pool = engine.shards.pool.clone();
    while let Some((kind, payload)) = file.next()? {
        let mut current = KeyList::default();
        for key in Records(payload) {
            let head = key.head();
            let index = match kind {
                Kind::Fingerprints => engine.shards.router.route_head(head).0,
                _ => engine.shards.index_of(key, head),
            };
            if !engine.owns(index) {
                continue;
            }
            match kind {
                Kind::Visited | Kind::Fingerprints => engine.shards.restore(index, key, kind == Kind::Fingerprints)?,
                Kind::Current => _ = current.push(key, &pool),
                Kind::Next => _ = engine.shards.next.push(key, &pool),
                _ => return Err(damaged(path, "its contents are not those of a part")),
            }
        }
        engine.current.add(current.take_chunks());
        engine.run.peers.check()?;
        if !engine.can_go_on()? {
            return Ok(false);
        }
    }
    if file.checksum() != checksum {
        return Err(damaged(path, "it belongs to another checkpoint"));
    }
    Ok(true)
}
