//! Visited keys on disk, in sorted runs, against which a sorted batch is checked in one sequential pass
//! (delayed duplicate detection: Stern and Dill, 1998).
//!
//! Keys are sorted by their heads first. So the index in memory holds one number for each block, however long keys are.

use std::sync::Arc;

use super::disk::{Block, Disk};
use crate::error::Error;
use crate::key::Key;
use crate::record::{self, Records};

/// A key after its [head](Key::head), which is the order of a run.
pub type Ranked<'a> = (u64, Key<'a>);

#[inline(always)]
pub fn ranked(key: Key) -> Ranked {
    (key.head(), key)
}

/// Runs of falling length. A key may be in more than one.
#[derive(Default)]
pub struct Runs(Vec<SortedRun>);

#[derive(Default)]
struct SortedRun {
    /// Each with its first head, so that a small batch reads only the blocks that it needs. Keys with one head are in
    /// one block.
    blocks: Vec<(u64, Block)>,
    len: u64,
}

impl Runs {
    /// Adds keys that are in ascending order.
    pub fn add<'a>(&mut self, keys: impl Iterator<Item = Ranked<'a>>, disk: &Arc<Disk>) -> Result<(), Error> {
        let mut writer = RunWriter::new(disk);
        keys.into_iter().try_for_each(|key| writer.push(key))?;
        let mut run = writer.finish()?;
        // Merging runs of like length keeps their number, and the times that a key is rewritten, logarithmic.
        while let Some(earlier) = self.0.pop_if(|earlier| 2 * earlier.len <= 3 * run.len) {
            run = merge(earlier, run, disk)?;
        }
        self.0.extend((run.len > 0).then_some(run));
        Ok(())
    }

    /// Removes from `batch`, whose keys are in ascending order, whatever is in a run.
    pub fn remove_known<T: Copy>(&self, batch: &mut Vec<T>, key_of: impl Fn(&T) -> Ranked) -> Result<(), Error> {
        let mut buffer = Vec::new();
        for run in &self.0 {
            let mut read = 0;
            let mut kept = 0;
            while read < batch.len() {
                let blocks_before = run.blocks.partition_point(|(first, _)| *first <= key_of(&batch[read]).0);
                let end = match run.blocks.get(blocks_before) {
                    Some((next, _)) => read + batch[read..].partition_point(|item| key_of(item).0 < *next),
                    None => batch.len(),
                };
                match blocks_before.checked_sub(1) {
                    Some(block) => run.blocks[block].1.read_all(&mut buffer)?,
                    None => buffer.clear(),
                }
                let mut records = Records(&buffer).map(ranked);
                let mut known = records.next();
                for index in read..end {
                    let item = batch[index];
                    while known.is_some_and(|known| known < key_of(&item)) {
                        known = records.next();
                    }
                    if known != Some(key_of(&item)) {
                        batch[kept] = item;
                        kept += 1;
                    }
                }
                read = end;
            }
            batch.truncate(kept);
        }
        Ok(())
    }

    /// Calls `visit` with the records of each block.
    pub fn each_block(&self, mut visit: impl FnMut(&[u8]) -> Result<(), Error>) -> Result<(), Error> {
        let mut buffer = Vec::new();
        let mut blocks = self.0.iter().flat_map(|run| &run.blocks);
        blocks.try_for_each(|(_, block)| block.read_all(&mut buffer).and_then(|()| visit(&buffer)))
    }
}

fn merge(left: SortedRun, right: SortedRun, disk: &Arc<Disk>) -> Result<SortedRun, Error> {
    let mut writer = RunWriter::new(disk);
    let mut left = RunReader::new(left);
    let mut right = RunReader::new(right);
    loop {
        let mut from_left = left.records()?;
        let mut from_right = right.records()?;
        if from_left.0.is_empty() && from_right.0.is_empty() {
            return writer.finish();
        }
        // Merge until a block is used up. An empty side is a run that has ended.
        let left_ended = from_left.0.is_empty();
        let right_ended = from_right.0.is_empty();
        while (left_ended || !from_left.0.is_empty()) && (right_ended || !from_right.0.is_empty()) {
            let mut after_left = from_left.clone();
            let mut after_right = from_right.clone();
            let a = after_left.next().map(ranked);
            let b = after_right.next().map(ranked);
            let least = a.into_iter().chain(b).min().expect("a block holds whole records");
            writer.push(least)?;
            if a == Some(least) {
                from_left = after_left;
            }
            if b == Some(least) {
                from_right = after_right;
            }
        }
        (left.unread, right.unread) = (from_left.0.len(), from_right.0.len());
    }
}

/// Frees each block once it has been read.
struct RunReader {
    blocks: std::vec::IntoIter<(u64, Block)>,
    buffer: Vec<u8>,
    unread: usize,
}

impl RunReader {
    fn new(run: SortedRun) -> Self {
        Self { blocks: run.blocks.into_iter(), buffer: Vec::new(), unread: 0 }
    }

    /// What is left of this block, or else the next.
    fn records(&mut self) -> Result<Records<'_>, Error> {
        if self.unread == 0
            && let Some((_, block)) = self.blocks.next()
        {
            block.read_all(&mut self.buffer)?;
            self.unread = self.buffer.len();
        }
        Ok(Records(&self.buffer[self.buffer.len() - self.unread..]))
    }
}

struct RunWriter<'a> {
    run: SortedRun,
    buffer: Vec<u8>,
    filled: usize,
    last_head: u64,
    disk: &'a Arc<Disk>,
}

impl<'a> RunWriter<'a> {
    fn new(disk: &'a Arc<Disk>) -> Self {
        Self { run: SortedRun::default(), buffer: vec![0; disk.block_bytes()], filled: 0, last_head: 0, disk }
    }

    #[inline]
    fn push(&mut self, (head, key): Ranked) -> Result<(), Error> {
        if self.filled + record::room(key) > self.disk.block_bytes() {
            if head != self.last_head {
                self.flush()?;
            }
            self.buffer.resize(self.buffer.len().max(self.filled + record::room(key)), 0);
        }
        self.last_head = head;
        self.filled += record::encode(key, &mut self.buffer[self.filled..]);
        self.run.len += 1;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        let records = &self.buffer[..std::mem::take(&mut self.filled)];
        if let Some(first) = Records(records).next() {
            self.run.blocks.push((first.head(), self.disk.write(records)?));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<SortedRun, Error> {
        self.flush()?;
        self.run.blocks.shrink_to_fit();
        Ok(self.run)
    }
}
