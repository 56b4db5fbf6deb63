//! The work of a level, in rounds. A round is short, and ends with every successor in its shard and every thread at
//! rest, so whatever needs the whole search (limits, spilling, peers, checkpoints) happens between two of them.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::engine::Engine;
use super::examiner::{Examiner, LevelPlan, Notes};
use super::frontier::Frontier;
use super::outbox::{Delivery, Outbox, frames};
use super::pacer::Pacer;
use super::tally::Tally;
use crate::error::Error;
use crate::key::Keys;
use crate::store::list::{Chunk, KeyList};

/// What a thread brings back from a round.
struct RoundResult {
    tally: Tally,
    notes: Notes,
    pacer: Pacer,
    gave_up: bool,
}

impl Engine<'_> {
    /// Expands some or all of the current level; on narrow levels, perhaps many.
    pub(super) fn advance(&mut self, allowance: Option<u64>) -> Result<(), Error> {
        let pacer = self.pacer.for_round(self.round_length());
        let narrow = pacer.is_narrow(self.current.len());
        let results = if narrow && self.run.peers.count() == 1 && self.shards.spills == 0 {
            vec![self.advance_narrow(pacer, allowance)?]
        } else {
            self.advance_wide(&pacer, allowance, narrow)?
        };
        for result in results {
            self.tally.merge(result.tally);
            self.notes.merge(result.notes);
            self.pacer = result.pacer;
            if result.gave_up {
                self.current = Frontier::default();
            }
        }
        Ok(())
    }

    fn advance_wide(&mut self, pacer: &Pacer, allowance: Option<u64>, narrow: bool) -> Result<Vec<RoundResult>, Error> {
        let peers = self.run.peers;
        let level = self.level_plan();
        let queue = Mutex::new(std::mem::take(&mut self.current));
        let only_one = self.needs_only_one_more();
        let discard = only_one && self.shards.next.len() > 0;
        let allowance = if only_one && !discard && self.shards.spills == 0 { Some(0) } else { allowance };
        let to = Delivery::new(&self.shards, peers.rank(), peers.count(), allowance);
        let mut workers = Workers { engine: self, alone: narrow, busy: Duration::ZERO, idle: Duration::ZERO };
        let threads = if narrow { 1 } else { self.run.threads.count() };
        let fewest = pacer.smallest_share();
        let pool = &self.shards.pool;
        let take = || queue.lock().take(threads, fewest, pool);
        let results = workers
            .each(&to, |outbox| expand_chunks(&take, &queue, level.clone(), pacer.clone(), discard, outbox, &to))?;
        if peers.count() > 1 {
            let incoming = peers.exchange(to.take_outgoing())?;
            let frames = Mutex::new(incoming.iter().flat_map(|bytes| frames(bytes)));
            workers.alone = incoming.iter().all(|bytes| bytes.len() < 4096);
            workers.each(&to, |outbox| {
                while let Some(records) = { frames.lock().next() } {
                    outbox.post_records(records, &to);
                }
            })?;
        }
        let Workers { busy, idle, .. } = workers;
        self.current = std::mem::take(&mut queue.lock());
        self.outboxes.iter().for_each(|outbox| self.shards.next.append(&mut outbox.lock().found));
        self.parallel_time += busy;
        self.idle_time += idle;
        results.into_iter().collect()
    }

    /// Goes from level to level on this thread, with no lock, buffer or page, for as long as they are narrow and
    /// nothing else needs attention.
    fn advance_narrow(&mut self, mut pacer: Pacer, mut allowance: Option<u64>) -> Result<RoundResult, Error> {
        const MOST_FOUND: u64 = 256;
        let mut examiner = Examiner::new(self.level_plan());
        let mut now = Keys::default();
        let mut next = Keys::default();
        let mut buffer = Vec::new();
        while let Some(chunk) = self.current.take(1, 1, &self.shards.pool) {
            chunk.read(&mut buffer)?.for_each(|key| now.push(key));
        }
        let whole_level = self.shards.found() == 0;
        let mut done = 0;
        while done < now.len() {
            let source = now.get(done);
            examiner.examine(source);
            let keys = &examiner.successors.keys;
            for (key, &head) in keys.iter().zip(keys.heads()) {
                if key != source && self.shards.get_mut(self.shards.index_of(key, head)).set.insert(key, head) {
                    next.push(key);
                }
            }
            done += 1;
            let found = next.len() as u64;
            let too_many = found > allowance.unwrap_or(u64::MAX).min(MOST_FOUND);
            if pacer.step() || too_many || self.shards.pool.is_full() || examiner.has_given_up() {
                break;
            }
            if done == now.len()
                && whole_level
                && !examiner.has_hit
                && self.may_pass_to(found)
                && pacer.is_narrow(found)
            {
                self.open_narrow_level(&next);
                examiner.level.depth += 1;
                allowance = self.allowance(0);
                std::mem::swap(&mut now, &mut next);
                next.clear();
                done = 0;
            }
        }
        let pool = self.shards.pool.clone();
        let mut rest = KeyList::default();
        now.iter().skip(done).for_each(|key| _ = rest.push(key, &pool));
        self.current.add(rest.take_chunks());
        next.iter().for_each(|key| _ = self.shards.next.push(key, &pool));
        Ok(RoundResult::of(examiner, pacer))
    }
}

impl RoundResult {
    fn of(examiner: Examiner, pacer: Pacer) -> Self {
        let gave_up = examiner.has_given_up();
        let (tally, notes) = examiner.finish();
        Self { tally, notes, pacer: pacer.finish(), gave_up }
    }
}

/// The threads of a round, and where their time went.
struct Workers<'e, 'a> {
    engine: &'e Engine<'a>,
    /// The work is too little to wake the pool for.
    alone: bool,
    busy: Duration,
    idle: Duration,
}

impl Workers<'_, '_> {
    /// Runs `work` once on each thread, and flushes its outbox.
    fn each<T: Send>(&mut self, to: &Delivery, work: impl Fn(&mut Outbox) -> T + Sync) -> Result<Vec<T>, Error> {
        let Engine { outboxes, shards, run, .. } = self.engine;
        let start = Instant::now();
        let run_one = |thread: usize| {
            let mut outbox = outboxes[thread].lock();
            outbox.open(shards);
            let result = work(&mut outbox);
            outbox.flush(to);
            (result, start.elapsed())
        };
        let results = if self.alone || run.threads.count() == 1 {
            vec![run_one(0)]
        } else {
            run.threads.pool()?.broadcast(|thread| run_one(thread.index()))
        };
        if !self.alone {
            let elapsed = start.elapsed();
            self.busy += elapsed;
            self.idle += results.iter().map(|(_, worked)| elapsed - *worked).sum();
        }
        Ok(results.into_iter().map(|(result, _)| result).collect())
    }
}

fn expand_chunks(
    take: &dyn Fn() -> Option<Chunk>,
    queue: &Mutex<Frontier>,
    level: LevelPlan,
    mut pacer: Pacer,
    discard: bool,
    outbox: &mut Outbox,
    to: &Delivery,
) -> Result<RoundResult, Error> {
    let mut examiner = Examiner::new(level);
    let mut buffer = Vec::new();
    while !to.is_paused()
        && let Some(mut chunk) = take()
    {
        let mut records = chunk.read(&mut buffer)?;
        let mut done = 0;
        for key in records.by_ref() {
            examiner.examine(key);
            if !discard {
                outbox.post_all(&examiner.successors.keys, Some(key), to);
            }
            done += 1;
            if pacer.step() || examiner.has_given_up() {
                to.pause();
            }
            if to.is_paused() {
                break;
            }
        }
        let bytes_left = records.0.len();
        if bytes_left > 0 {
            chunk.skip(done, bytes_left);
            queue.lock().add([chunk]);
        }
    }
    Ok(RoundResult::of(examiner, pacer))
}
