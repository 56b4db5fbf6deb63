//! The states that a search has numbered, each with its parent. On a cluster, a process holds some of the numbers.

use std::ops::Range;
use std::sync::Arc;

use super::batch::Batch;
use super::bundle::{Bundle, BundleWriter};
use super::executor::Executor;
use crate::error::Error;
use crate::key::Key;
use crate::store::Disk;
use crate::store::list::{KeyList, Position};
use crate::store::pages::Pool;

/// A bundle is closed at this size. It is the least that is read, and it fits the smallest chunk many times.
const BUNDLE_BYTES: usize = 400;

/// The most that shares an entry of the index. Passing over a bundle takes time however small it is.
const STRETCH_BYTES: usize = 6 << 10;
const LEAST_COUNTED_BYTES: usize = 64;

/// The states that are worth another thread, and the chunk that it leaves partly filled.
const TASK_STATES: u64 = 2048;

#[derive(Default)]
pub struct Lineage {
    /// One for each thread that has written at once, so that none waits for another.
    lists: Vec<KeyList>,
    /// In the order of their numbers.
    stretches: Vec<Stretch>,
    /// The states of all processes.
    len: u64,
}

/// Bundles with consecutive numbers that lie end to end.
struct Stretch {
    states: Range<u64>,
    list: usize,
    size_bytes: usize,
    from: Position,
    to: Position,
}

/// Adds `next` to the last of `stretches` if it can, and otherwise after it.
fn join(stretches: &mut Vec<Stretch>, next: Stretch) {
    match stretches.last_mut() {
        Some(last)
            if (last.list, last.states.end) == (next.list, next.states.start)
                && last.size_bytes + next.size_bytes <= STRETCH_BYTES =>
        {
            (last.states.end, last.to) = (next.states.end, next.to);
            last.size_bytes += next.size_bytes;
        }
        _ => stretches.push(next),
    }
}

impl Lineage {
    pub fn len(&self) -> u64 {
        self.len
    }

    /// The memory outside the pages.
    pub fn index_bytes(&self) -> u64 {
        (self.stretches.capacity() * size_of::<Stretch>()) as u64
    }

    /// Adds `count` states, of which this process holds those that `batches` keep.
    pub fn extend(&mut self, batches: &[Batch], count: u64, pool: &Arc<Pool>, executor: Executor) {
        let own: u64 = batches.iter().map(Batch::kept_count).sum();
        let tasks = ((own / TASK_STATES) as usize).clamp(1, executor.threads());
        if self.lists.len() < tasks {
            self.lists.resize_with(tasks, KeyList::long);
        }
        self.len += count;
        if tasks == 1 {
            return write(batches, 0, &mut self.lists[0], pool, &mut self.stretches);
        }
        let shares = batches.chunks(batches.len().div_ceil(tasks)).zip(&mut self.lists).enumerate();
        let written = executor.map(shares, |(index, (batches, list))| {
            let mut stretches = Vec::new();
            write(batches, index, list, pool, &mut stretches);
            stretches
        });
        written.into_iter().flatten().for_each(|stretch| join(&mut self.stretches, stretch));
    }

    /// Calls `visit` with each of `states` that this process holds, after the number of its parent.
    #[inline]
    pub fn read(&self, states: Range<u64>, mut visit: impl FnMut(u64, Key)) -> Result<(), Error> {
        let mut buffer = Vec::new();
        let first = self.stretches.partition_point(|stretch| stretch.states.end <= states.start);
        for stretch in self.stretches[first..].iter().take_while(|stretch| stretch.states.start < states.end) {
            for span in self.lists[stretch.list].spans(stretch.from, stretch.to) {
                for bundle in span.read(&mut buffer)?.filter_map(Bundle::of) {
                    let end = bundle.first + bundle.count;
                    if end > states.start {
                        let entries = bundle.entries().take((states.end - bundle.first) as usize);
                        let passed = states.start.saturating_sub(bundle.first) as usize;
                        entries.skip(passed).for_each(|(parent, key)| visit(parent, key));
                    }
                    if end >= states.end {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    pub fn evict(&mut self, disk: &Arc<Disk>) -> Result<(), Error> {
        self.lists.iter_mut().try_for_each(|list| list.evict_full_chunks(disk))
    }
}

/// Appends what `batches` keep to `list`, which has this `index`, and notes in `stretches` where it lies.
fn write(batches: &[Batch], index: usize, list: &mut KeyList, pool: &Arc<Pool>, stretches: &mut Vec<Stretch>) {
    let mut writer = BundleWriter::default();
    let mut close = |writer: &mut BundleWriter, end: u64| {
        if writer.count() > 0 {
            let states = end - writer.count()..end;
            let size_bytes = writer.size_bytes().max(LEAST_COUNTED_BYTES);
            let from = list.end();
            list.push(writer.finish(states.start), pool);
            join(stretches, Stretch { states, list: index, size_bytes, from, to: list.end() });
        }
    };
    let mut next = 0;
    for batch in batches {
        if batch.first != next {
            close(&mut writer, next);
            next = batch.first;
        }
        batch.each_kept(|parent, key| {
            writer.push(parent, key);
            next += 1;
            if writer.size_bytes() >= BUNDLE_BYTES {
                close(&mut writer, next);
            }
        });
    }
    close(&mut writer, next);
}
