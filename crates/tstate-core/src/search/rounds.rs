//! The work of a level, in rounds. A round is short, and ends with every successor in its shard and every thread at
//! rest, so whatever needs the whole search (limits, spilling, peers, checkpoints) happens between two of them.

use std::time::Duration;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::examiner::{Examiner, LevelPlan, Notes};
use super::outbox::{Delivery, Outbox, frames};
use super::pacer::Pacer;
use crate::error::Error;
use crate::key::Keys;
use crate::outcome::Timing;
use crate::run::Run;
use crate::search_state::SearchState;
use crate::search_state::frontier::Frontier;
use crate::search_state::tally::Tally;
use crate::store::Shards;
use crate::store::list::{Chunk, KeyList};
use crate::store::tree::Tree;

/// How many states before its turn the parts of a state are asked for.
const RESTORED_AHEAD: usize = 4;

/// What one round is to do.
pub struct Round<'a> {
    pub run: &'a Run<'a>,
    pub level: LevelPlan<'a>,
    pub length: Duration,
    /// How many more states may be found, if there is a limit.
    pub allowance: Option<u64>,
    /// Whether all that matters of the next level is that it has a state.
    pub needs_only_one_more: bool,
}

/// What a thread brings back from a round.
struct RoundResult {
    tally: Tally,
    notes: Notes,
    pacer: Pacer,
    gave_up: bool,
}

impl RoundResult {
    fn of(examiner: Examiner, pacer: Pacer) -> Self {
        let gave_up = examiner.has_given_up();
        let (tally, notes) = examiner.finish();
        Self { tally, notes, pacer: pacer.finish(), gave_up }
    }
}

/// What the threads keep from round to round.
pub struct Workers {
    outboxes: Vec<CachePadded<Outbox>>,
    pacer: Pacer,
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        Self { outboxes: (0..threads).map(|_| CachePadded::default()).collect(), pacer: Pacer::new() }
    }

    pub fn timing(&self) -> Timing {
        Timing {
            lock_wait: self.outboxes.iter().map(|outbox| outbox.lock_wait).sum(),
            lookups: self.outboxes.iter().map(|outbox| outbox.lookups).sum(),
            buffer_bytes: self.outboxes.iter().map(|outbox| outbox.capacity_bytes() as u64).max().unwrap_or(0),
        }
    }

    /// Adds those keys of `batches` that are this process's to the next level.
    pub fn admit(&mut self, run: &Run, batches: &[Keys], shards: &mut Shards) -> Result<(), Error> {
        let rank = run.peers.rank();
        // Each thread leaves a page part full, so it must have a few to fill.
        let worthwhile = batches.iter().map(Keys::size_bytes).sum::<usize>() / (4 * shards.sizing.page_bytes);
        let share = batches.len().div_ceil(worthwhile.clamp(1, run.threads.count())).max(1);
        // Lent to an outbox, so that small batches go on filling the last page.
        self.outboxes[0].found = std::mem::take(&mut shards.next);
        let to = Delivery::new(shards, rank, run.peers.count(), None);
        let shares: Vec<_> = batches.chunks(share).collect();
        self.each(run, shares.len(), &to, |thread, outbox| {
            for keys in shares[thread] {
                let own = keys.iter().zip(keys.heads()).filter(|&(_, &head)| to.shards.owner(head) == rank);
                outbox.post_own(own.map(|(key, _)| key), &to);
            }
        })?;
        shards.next = std::mem::take(&mut self.outboxes[0].found);
        self.outboxes.iter_mut().for_each(|outbox| shards.next.append(&mut outbox.found));
        Ok(())
    }

    /// Does `round`, and gives what the threads noted.
    pub fn advance(&mut self, round: &Round, state: &mut SearchState) -> Result<Notes, Error> {
        let room_bytes = state.shards.pool.soft_limit_bytes().saturating_sub(state.shards.pool.used_bytes());
        let pacer = self.pacer.for_round(round.length).watching(&round.run.model.declared().held_bytes, room_bytes);
        let narrow = pacer.is_narrow(state.current.len());
        let results = if narrow && round.run.peers.count() == 1 && state.shards.spills == 0 {
            vec![round.advance_narrow(state, &mut self.outboxes[0].tree, pacer)?]
        } else {
            self.advance_wide(round, state, &pacer)?
        };
        let mut notes = Notes::default();
        for result in results {
            state.tally.merge(result.tally);
            notes.merge(result.notes);
            self.pacer = result.pacer;
            if result.gave_up {
                state.current = Frontier::default();
            }
        }
        Ok(notes)
    }

    fn advance_wide(
        &mut self,
        round: &Round,
        state: &mut SearchState,
        pacer: &Pacer,
    ) -> Result<Vec<RoundResult>, Error> {
        let Round { run, level, needs_only_one_more, .. } = round;
        let SearchState { shards, current, .. } = state;
        let threads = pacer.threads_for(current.len()).min(run.threads.count());
        let queue = Mutex::new(std::mem::take(current));
        let discard = *needs_only_one_more && shards.next.len() > 0;
        let allowance = if *needs_only_one_more && !discard && shards.spills == 0 { Some(0) } else { round.allowance };
        let to = Delivery::new(shards, run.peers.rank(), run.peers.count(), allowance);
        let take = || queue.lock().take(threads, pacer.shares(), &to.shards.pool);
        let budget = &run.budget;
        let expands = !run.options.skips(level.depth);
        let results = self.each(run, threads, &to, |_, outbox| {
            let examiner = Examiner::within(level.clone(), budget).expanding(expands);
            expand_chunks(&take, &queue, examiner, pacer.clone(), discard, outbox, &to)
        })?;
        if run.peers.count() > 1 {
            const BYTES_WORTH_A_THREAD: usize = 4096;
            let incoming = run.peers.exchange(to.take_outgoing())?;
            let threads = incoming.iter().map(Vec::len).sum::<usize>() / BYTES_WORTH_A_THREAD;
            let frames = Mutex::new(incoming.iter().flat_map(|bytes| frames(bytes)));
            self.each(run, threads.max(1), &to, |_, outbox| {
                while let Some(records) = { frames.lock().next() } {
                    outbox.post_own(records, &to);
                }
            })?;
        }
        *current = queue.into_inner();
        self.outboxes.iter_mut().for_each(|outbox| shards.next.append(&mut outbox.found));
        results.into_iter().collect()
    }

    /// Runs `work` once on each of up to this many `threads`, and flushes its outbox.
    fn each<T: Send>(
        &mut self,
        run: &Run,
        threads: usize,
        to: &Delivery,
        work: impl Fn(usize, &mut Outbox) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        run.threads.each(self.outboxes.iter_mut().take(threads), |thread, outbox| {
            outbox.open(to.shards);
            let result = work(thread, outbox);
            outbox.flush(to);
            result
        })
    }
}

impl Round<'_> {
    /// Whether a next level of `states` can be opened with no more ado.
    #[inline]
    fn may_pass_on(&self, state: &SearchState, states: u64) -> bool {
        let depth = state.levels.depth();
        let depth_left = self.run.options.max_depth.map_or(u64::MAX, |most| most - depth);
        let earlier_hit = || state.tally.hits.iter().flatten().any(|hit| hit.depth == depth);
        let is_due = self.run.lookout.is_some_and(|lookout| lookout.due() <= state.levels.states());
        states > 0 && depth_left > u64::from(self.run.options.skip_last_level) && !earlier_hit() && !is_due
    }

    /// Goes from level to level on this thread, with no lock, buffer or page, for as long as they are narrow and
    /// nothing else needs attention.
    fn advance_narrow(&self, state: &mut SearchState, tree: &mut Tree, mut pacer: Pacer) -> Result<RoundResult, Error> {
        const MOST_FOUND: u64 = 256;
        let expands = !self.run.options.skips(self.level.depth);
        let mut examiner = Examiner::within(self.level.clone(), &self.run.budget).expanding(expands);
        let mut now = Keys::default();
        let mut next = Keys::default();
        let mut stored = Keys::default();
        let mut buffer = Vec::new();
        while let Some(chunk) = state.current.pop() {
            chunk.read(&mut buffer)?.for_each(|key| now.push(key));
        }
        let whole_level = state.shards.found() == 0;
        let mut allowance = self.allowance;
        let mut done = 0;
        while done < now.len() {
            examiner.announce((done..now.len()).map(|index| now.get(index)), state.shards.parts.as_ref());
            let source = now.get(done);
            examiner.examine(tree.whole(state.shards.parts.as_ref(), source));
            if examiner.notes.stop.is_some() {
                break;
            }
            let mut keys = &examiner.successors.keys;
            if let Some(parts) = &state.shards.parts {
                tree.store_all(parts, keys, &mut stored);
                keys = &stored;
            }
            for (key, &head) in keys.iter().zip(keys.heads()) {
                if key != source && state.shards.get_mut(state.shards.index_of(key, head)).set.insert(key, head) {
                    next.push(key);
                }
            }
            done += 1;
            let found = next.len() as u64;
            let too_many = found > allowance.unwrap_or(u64::MAX).min(MOST_FOUND);
            if pacer.step() || too_many || state.shards.needs_attention() || examiner.has_given_up() {
                break;
            }
            if done == now.len()
                && whole_level
                && !examiner.has_hit
                && self.may_pass_on(state, found)
                && pacer.is_narrow(found)
            {
                state.levels.push(found);
                examiner.level.depth += 1;
                allowance = self.run.options.states_left(&state.levels);
                std::mem::swap(&mut now, &mut next);
                next.clear();
                examiner.announced = 0;
                done = 0;
            }
        }
        let pool = state.shards.pool.clone();
        let mut rest = KeyList::default();
        now.iter().skip(done).for_each(|key| _ = rest.push(key, &pool));
        state.current.add(rest.take_chunks());
        next.iter().for_each(|key| _ = state.shards.next.push(key, &pool));
        Ok(RoundResult::of(examiner, pacer))
    }
}

fn expand_chunks(
    take: &dyn Fn() -> Vec<Chunk>,
    queue: &Mutex<Frontier>,
    mut examiner: Examiner,
    mut pacer: Pacer,
    discard: bool,
    outbox: &mut Outbox,
    to: &Delivery,
) -> Result<RoundResult, Error> {
    let mut buffer = Vec::new();
    let parts = to.shards.parts.as_ref();
    let mut own = Frontier::default();
    while !to.is_paused() {
        if own.chunks().is_empty() {
            own.add(take());
        }
        let Some(mut chunk) = own.pop() else { break };
        let mut records = chunk.read(&mut buffer)?;
        let mut done = 0;
        examiner.announced = 0;
        let mut ahead = records.clone().skip(RESTORED_AHEAD);
        loop {
            if let Some(parts) = parts {
                ahead.next().into_iter().for_each(|key| Tree::prefetch(parts, key));
            }
            examiner.announce(records.clone(), parts);
            let mut rest = records.clone();
            let Some(key) = rest.next() else { break };
            examiner.examine(outbox.tree.whole(parts, key));
            if examiner.notes.stop.is_some() {
                to.pause();
                break;
            }
            records = rest;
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
            own.add([chunk]);
        }
    }
    if !own.chunks().is_empty() {
        queue.lock().add(Vec::from_iter(std::iter::from_fn(|| own.pop())));
    }
    Ok(RoundResult::of(examiner, pacer))
}
