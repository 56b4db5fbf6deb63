//! A breadth-first search that numbers the states as a sequential one would, on any number of threads and processes.
//!
//! A round cuts the next states into pieces, expands each into a batch, sifts the batches in their order, and numbers
//! what they keep. Each step is shared among the threads. After a spill, what is kept is only a candidate: the
//! candidates wait in their order, and are sifted again once they have been looked for on disk.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use super::batch::Batch;
use super::bundle::{Bundle, BundleWriter};
use super::executor::Executor;
use super::expander::{Expanded, Expander, Goal, NOWHERE, Task};
use super::lineage::Lineage;
use super::sharing::{self, HAND, holder, lower};
use super::visited::Visited;
use crate::budget::{Reservation, Stop};
use crate::checkpoint::{StageReader, StageWriter};
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::peers::garbled;
use crate::record::{self, Records, read_number, write_number};
use crate::run::{ROUND, Run};
use crate::search::examiner::LevelPlan;
use crate::search::limiter::agree;
use crate::search_state::SearchState;
use crate::store::tree::Tree;

/// Less work than this is not worth waking the pool for, and no piece is much smaller.
const LEAST_WORK: Duration = Duration::from_micros(100);

/// How many pieces a thread gets in a round: few if memory is short, and otherwise enough to even out their times.
const PIECES: [usize; 2] = [2, 16];

/// What a state cost in the last round.
#[derive(Clone, Copy)]
struct Cost {
    size_bytes: usize,
    nanoseconds: u64,
    /// The most states of a piece for which those figures can be trusted.
    trusted: u64,
}

pub struct OrderedSearch<'a> {
    run: &'a Run<'a>,
    visited: Visited,
    lineage: Lineage,
    candidates: Lineage,
    batches: Vec<Batch>,
    cost: Cost,
    indexes: Reservation,
}

/// What a round has found, before any of it is kept.
pub struct Round {
    /// The first state that it did not expand.
    pub end: u64,
    /// The first state for each goal, if there was one.
    pub met: Vec<Option<u64>>,
    pub gave_up: bool,
    batches: usize,
    is_shared: bool,
}

impl<'a> OrderedSearch<'a> {
    pub fn new(run: &'a Run<'a>) -> Result<Self, Error> {
        Ok(Self {
            run,
            visited: Visited::new(SearchState::new(run, 0)?.sharing_parts(run).shards),
            lineage: Lineage::default(),
            candidates: Lineage::default(),
            batches: Vec::new(),
            cost: Cost { size_bytes: 1, nanoseconds: 1, trusted: 1 },
            indexes: run.budget.nothing_yet(),
        })
    }

    /// How many states have a number. Call [`confirm`](Self::confirm) first.
    pub fn len(&self) -> u64 {
        self.lineage.len()
    }

    fn is_local(&self) -> bool {
        self.run.peers.count() == 1
    }

    /// The size that a batch should have, and how many of them this process has room for.
    fn room(&self) -> (usize, usize) {
        let shards = &self.visited.shards;
        let threads = self.run.threads.count();
        let sendable = if self.is_local() { usize::MAX } else { 4 * shards.sizing.round_bytes as usize / threads };
        let batch_bytes = shards.sizing.block_bytes().min(sendable / PIECES[0]).max(1);
        let spare_bytes = shards.pool.soft_limit_bytes().saturating_sub(shards.pool.used_bytes()) / 32;
        (batch_bytes, threads * ((spare_bytes / threads).min(sendable) / batch_bytes).clamp(PIECES[0], PIECES[1]))
    }

    /// Numbers the initial states. Every process lists them, and the first speaks for all.
    pub fn seed(&mut self) -> Result<(), Error> {
        let run = self.run;
        let mut waiting = Waiting::default();
        // A panic in the progress callback must not be taken for the model's.
        let mut result = Ok(Ok(()));
        let listed = run.model.initial(&mut |keys| {
            let mut admit = || keys.iter().try_for_each(|key| self.admit(&mut waiting, 0, key));
            result = catch_unwind(AssertUnwindSafe(&mut admit));
            matches!(result, Ok(Ok(())))
        });
        result.unwrap_or_else(|panic| resume_unwind(panic)).and(listed)?;
        self.admit_waiting(&mut waiting)?;
        self.confirm()
    }

    /// Numbers the states that [`save`](Self::save) wrote.
    pub fn load(&mut self, saved: &mut StageReader) -> Result<(), Error> {
        let mut waiting = Waiting::default();
        saved.keys(|bundles| {
            let mut entries = bundles.iter().filter_map(Bundle::of).flat_map(Bundle::entries);
            entries.try_for_each(|(parent, key)| self.admit(&mut waiting, parent, key))
        })?;
        self.admit_waiting(&mut waiting)?;
        self.confirm()
    }

    /// Writes every state and then every candidate. Those that repeat will be dropped when they are loaded.
    pub fn save(&self, out: &mut StageWriter) -> Result<(), Error> {
        const AT_ONCE: u64 = 256;
        let mut writer = BundleWriter::default();
        let mut tree = Tree::default();
        let parts = self.visited.shards.parts.as_ref();
        for lineage in [&self.lineage, &self.candidates] {
            for first in (0..lineage.len()).step_by(AT_ONCE as usize) {
                lineage.read(first..first + AT_ONCE, |parent, key| writer.push(parent, tree.whole(parts, key)))?;
                out.key(writer.finish(first))?;
            }
        }
        out.end_list()
    }

    fn admit(&mut self, waiting: &mut Waiting, parent: u64, key: Key) -> Result<(), Error> {
        if waiting.batches.is_empty() {
            let (batch_bytes, most) = self.room();
            waiting.room = [batch_bytes as u64, most as u64];
            lower(self.run.peers, &mut waiting.room)?;
        }
        let is_full = |batch: &Batch| batch.size_bytes() as u64 >= waiting.room[0];
        let count = waiting.batches.len();
        if waiting.batches.last().is_none_or(is_full) {
            waiting.batches.push(Batch::default());
            waiting.batches[count].first = count as u64;
        }
        let count = waiting.batches.len();
        let last = &mut waiting.batches[count - 1];
        last.push(parent, key);
        if is_full(last) && count as u64 >= waiting.room[1] { self.admit_waiting(waiting) } else { Ok(()) }
    }

    fn admit_waiting(&mut self, waiting: &mut Waiting) -> Result<(), Error> {
        let mut batches = std::mem::take(&mut waiting.batches);
        let executor = Executor::new(self.run, batches.len() > 1)?;
        if let Some(parts) = self.visited.shards.parts.as_ref().filter(|_| self.is_local()) {
            executor.map(&mut batches, |batch| {
                let whole = std::mem::take(&mut batch.keys);
                Tree::default().store_all(parts, &whole, &mut batch.keys);
            });
        }
        batches.retain(|_| self.run.peers.rank() == 0);
        self.number(&mut batches, executor)?;
        self.keep_within_limits()
    }

    /// The pieces of the next round on `states` that this process holds, and where the round ends.
    fn pieces(&self, states: Range<u64>, piece_states: u64, most: usize) -> Result<(Vec<Range<u64>>, u64), Error> {
        let peers = self.run.peers;
        let mut own = [piece_states * most as u64];
        lower(peers, &mut own)?;
        let end = states.end.min(states.start + own[0] * if own[0] < HAND { 1 } else { peers.count() as u64 });
        let mut pieces = Vec::new();
        let mut start = states.start;
        while start < end {
            let hand_end = if self.is_local() { end } else { end.min((start + 1).next_multiple_of(HAND)) };
            let is_own = holder(peers.count(), start) == peers.rank();
            let piece = start..if is_own { hand_end.min(start + piece_states) } else { hand_end };
            start = piece.end;
            pieces.extend(is_own.then_some(piece));
        }
        Ok((pieces, end))
    }

    /// Expands the first of `states` as `level` says, looking for `goals`. `own` is this thread's expander for that.
    pub fn expand<'l>(
        &mut self,
        states: Range<u64>,
        (level, own): (&LevelPlan<'l>, &mut Expander<'l>),
        goals: &[Goal],
        is_last: bool,
    ) -> Result<Round, Error> {
        let run = self.run;
        let (batch_bytes, most) = self.room();
        let Cost { size_bytes, nanoseconds, trusted } = self.cost;
        let within = |time: Duration| time.as_nanos() as u64 / nanoseconds;
        let first = states.start;
        let even = (states.end - first).div_ceil(most as u64).max(within(LEAST_WORK));
        let brief = within(ROUND) * run.threads.count() as u64 / most as u64;
        let piece_states = even.min(brief).min(trusted).min((batch_bytes / size_bytes) as u64).max(1);
        let (pieces, end) = self.pieces(states, piece_states, most)?;

        self.batches.truncate(most);
        self.batches.resize_with(self.batches.len().max(pieces.len()), Batch::default);
        let is_shared = pieces.len() > 1 && end - first > within(LEAST_WORK);
        let executor = Executor::new(run, is_shared)?;
        let budget = &run.budget;
        let task = Task {
            goals,
            is_last,
            lineage: &self.lineage,
            shards: &self.visited.shards,
            is_local: run.peers.count() == 1,
            most_bytes: 2 * batch_bytes,
            budget,
        };
        let work = pieces.iter().cloned().zip(&mut self.batches);
        let results = executor.map_with(
            work,
            (own, || Expander::new(level, budget)),
            |expander, (piece, batch)| expander.expand(&task, piece, batch),
            // Later pieces would be thrown away.
            |result| !result.as_ref().is_ok_and(|own| own.cut == NOWHERE && own.stop.is_none()),
        );
        let results = results.into_iter().collect::<Result<Vec<_>, _>>()?;
        self.learn(&results);

        let mut least = vec![NOWHERE; goals.len()];
        for result in &results {
            least.iter_mut().zip(&result.met).for_each(|(least, &met)| *least = met.min(*least));
        }
        least.push(results.iter().map(|result| result.cut).fold(end, u64::min));
        lower(run.peers, &mut least)?;
        let end = least[goals.len()];
        let stop = results.iter().find_map(|result| result.stop);
        let (stop, gave_up) = agree(run.peers, stop, results.iter().any(|result| result.gave_up))?;
        stop.map_or(Ok(()), Err)?;
        let met = least[..goals.len()].iter().map(|&first| (first < end).then_some(first)).collect();
        Ok(Round { end, met, gave_up, batches: pieces.partition_point(|piece| piece.start < end), is_shared })
    }

    fn learn(&mut self, results: &[Expanded]) {
        let states: u64 = results.iter().map(|result| result.states).sum();
        let time: Duration = results.iter().map(|result| result.time).sum();
        if let Some(size_bytes) = results.iter().map(|own| own.size_bytes / own.states.max(1) as usize).max() {
            let nanoseconds = (time.as_nanos() as u64 / states.max(1)).max(1);
            self.cost = Cost { size_bytes: size_bytes.max(1), nanoseconds, trusted: 4 * states.max(1) };
        }
    }

    /// Numbers the new states of `round`, which must be the last that was expanded.
    pub fn keep(&mut self, round: &Round) -> Result<(), Error> {
        let mut batches = std::mem::take(&mut self.batches);
        let numbered = self.number(&mut batches[..round.batches], Executor::new(self.run, round.is_shared)?);
        self.batches = batches;
        numbered
    }

    fn number(&mut self, batches: &mut [Batch], executor: Executor) -> Result<(), Error> {
        let peers = self.run.peers;
        let visited = &self.visited;
        let lineage = if visited.is_unsure() { &mut self.candidates } else { &mut self.lineage };
        if peers.count() > 1 {
            sharing::keep_new(peers, visited, batches, executor)?;
            let (held, count) = sharing::deal(peers, &visited.shards, batches, lineage.len(), executor)?;
            lineage.extend(&held, count, &visited.shards.pool, executor);
        } else {
            visited.keep_new(batches, executor);
            let mut count = 0;
            for batch in batches.iter_mut() {
                batch.first = lineage.len() + count;
                count += batch.kept_count();
            }
            lineage.extend(batches, count, &visited.shards.pool, executor);
        }
        Ok(())
    }

    /// Numbers the candidates that are not on disk, and drops the others.
    pub fn confirm(&mut self) -> Result<(), Error> {
        /// The candidates that are worth waking the pool for.
        const MANY: u64 = 2048;
        let count = self.candidates.len();
        if count == 0 {
            return Ok(());
        }
        let run = self.run;
        self.visited.begin_confirming(Executor::new(run, count >= MANY)?)?;
        let mut start = 0;
        let mut state_bytes = usize::MAX;
        while start < count {
            self.evict_if_full()?;
            let (batch_bytes, most) = self.room();
            let (pieces, end) = self.pieces(start..count, (batch_bytes / state_bytes).max(1) as u64, most)?;
            let executor = Executor::new(run, end - start >= MANY)?;
            let mut batches = std::mem::take(&mut self.batches);
            batches.resize_with(pieces.len(), Batch::default);
            let candidates = &self.candidates;
            let parts = self.visited.shards.parts.as_ref().filter(|_| !self.is_local());
            let read = executor.map(pieces.into_iter().zip(&mut batches), |(piece, batch)| {
                let mut tree = Tree::default();
                batch.clear();
                batch.first = piece.start;
                candidates.read(piece, |parent, key| batch.push(parent, tree.whole(parts, key)))
            });
            read.into_iter().collect::<Result<(), _>>()?;
            let sizes = batches.iter().map(|batch| batch.size_bytes() / batch.keys.len().max(1));
            state_bytes = sizes.max().unwrap_or(state_bytes).max(1);
            self.number(&mut batches, executor)?;
            self.batches = batches;
            start = end;
            run.report(|_| {});
            agree(run.peers, run.budget.check().err(), false)?.0.map_or(Ok(()), Err)?;
        }
        self.visited.end_confirming();
        self.candidates = Lineage::default();
        Ok(())
    }

    fn evict_if_full(&mut self) -> Result<(), Error> {
        let shards = &self.visited.shards;
        let Some(disk) = shards.disk.as_ref().filter(|_| shards.pool.is_full()) else { return Ok(()) };
        self.lineage.evict(disk)?;
        self.candidates.evict(disk)
    }

    /// Looks at the budget, spilling if memory is full. Fails as incomplete at a limit that any process has met.
    pub fn keep_within_limits(&mut self) -> Result<(), Error> {
        let run = self.run;
        run.peers.check()?;
        run.report(|_| {});
        let shards = &mut self.visited.shards;
        let own_states = (self.lineage.len() + self.candidates.len()) / run.peers.count() as u64;
        shards.parts.iter_mut().for_each(|parts| parts.review(own_states));
        let more = (self.lineage.index_bytes() + self.candidates.index_bytes()).saturating_sub(self.indexes.bytes());
        self.indexes.charge(more);
        shards.pool.add_overhead((more + run.charge_for_model()) as usize);

        let is_full = shards.pool.is_full();
        let disk = shards.disk.clone().filter(|_| is_full);
        let stop = run.budget.check().err().or((is_full && disk.is_none()).then_some(Stop::Memory));
        let (stop, must_spill) = agree(run.peers, stop, is_full)?;
        stop.map_or(Ok(()), Err)?;
        if must_spill {
            self.evict_if_full()?;
            self.confirm()?;
            let shards = &mut self.visited.shards;
            let mut make_room = |disk| self.lineage.evict(disk).and_then(|()| shards.make_room(disk, &run.threads));
            let fits = disk.as_ref().map_or(Ok(true), &mut make_room)?;
            let (stop, has_spilled) = agree(run.peers, (!fits).then_some(Stop::Memory), shards.spills > 0)?;
            self.visited.has_spilled = has_spilled;
            stop.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// The state with this `number` at this `depth`, and then its ancestors.
    pub fn ancestors(&self, mut number: u64, depth: u64) -> Result<Keys, Error> {
        let peers = self.run.peers;
        let parts = self.visited.shards.parts.as_ref();
        let mut tree = Tree::default();
        let mut path = Keys::default();
        while path.len() as u64 <= depth {
            let speaker = holder(peers.count(), number);
            let mut records = Vec::new();
            for _ in path.len() as u64..=depth.min(path.len() as u64 + HAND) {
                if speaker == peers.rank() && holder(peers.count(), number) == speaker {
                    self.lineage.read(number..number + 1, |parent, key| {
                        record::append(&mut records, tree.whole(parts, key));
                        number = parent;
                    })?;
                }
            }
            let mut message = Vec::new();
            write_number(&mut message, number);
            message.append(&mut records);
            let messages = peers.gather(message)?;
            let mut message = &messages[speaker][..];
            number = read_number(&mut message).filter(|_| !message.is_empty()).ok_or_else(garbled)?;
            Records(message).for_each(|key| path.push(key));
            agree(peers, self.run.budget.check().err(), false)?.0.map_or(Ok(()), Err)?;
        }
        Ok(path)
    }
}

/// Whole states from outside the search, which wait until there are enough for a round.
#[derive(Default)]
struct Waiting {
    batches: Vec<Batch>,
    /// The size of a batch and their number, as every process can afford.
    room: [u64; 2],
}
