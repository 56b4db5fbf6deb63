//! The order in which a graph is built: the initial states, and then the rest, in batches of pieces.

use std::ops::Range;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tstate_core::key::Keys;
use tstate_core::{Error, ErrorKind, Run, Stop};

use super::builder::Builder;
use super::claims::Claims;
use super::expander::{Expander, Piece};
use super::request::Size;
use crate::digraph::BLOCK;
use crate::team::Team;

const PIECE_STATES: usize = 1024;
const PIECE_BYTES: u64 = 1 << 20;
const PIECES_A_THREAD: usize = 16;

/// No more waiting states than this are expanded on the calling thread.
const NARROW_STATES: usize = 128;

/// What a [`Piece`] and its [`Claims`] hold for each edge, beside its key, which they may hold twice.
const PIECE_BYTES_AN_EDGE: usize = 48;

/// How long the pool works before the calling thread reports progress.
const STRETCH: Duration = Duration::from_millis(100);

/// The buffers of a batch, and the part of the graph that it may draw on.
struct Batch {
    pieces: Vec<Piece>,
    claims: Vec<Claims>,
    /// The most states in a piece, until the vertex `next_check` is reached.
    piece_states: usize,
    next_check: usize,
    levels_left: Option<u64>,
    level_end: usize,
}

impl Builder<'_> {
    pub fn number_initial(&mut self, team: &Team) -> Result<(), Error> {
        let run = team.run();
        let mut folder = self.request.folding.map(|folding| folding.folder());
        let most_pieces = run.threads.count() * PIECES_A_THREAD;
        let mut waiting = Vec::new();
        let mut states = 0;
        let mut bytes = 0;
        let mut result = Ok(());
        let mut take = |keys: &Keys, builder: &mut Self| {
            let mut keys = folder.as_mut().map_or_else(|| Ok(keys.clone()), |folder| folder.fold_all(keys))?;
            if team.count() > 1 {
                let all = std::mem::take(&mut keys);
                let own = all.iter().zip(all.heads()).filter(|&(_, &head)| team.owner_of_key(head) == team.rank());
                own.for_each(|(key, _)| keys.push(key));
            }
            states += keys.len();
            bytes += 2 * keys.size_bytes() + PIECE_BYTES_AN_EDGE * keys.len();
            waiting.push(Piece { keys, ..Piece::default() });
            let may_be_last = builder.numbering.len() + states > builder.limit.0;
            if waiting.len() == most_pieces || may_be_last || 4 * bytes as u64 > run.budget.available_bytes() {
                builder.number_keys(run, std::mem::take(&mut waiting))?;
                states = 0;
                bytes = 0;
            }
            Ok::<_, Error>(run.budget.check()?)
        };
        run.model.initial(&mut |keys| {
            result = take(keys, self);
            result.is_ok() && self.stopped_by.is_none()
        })?;
        result?;
        self.number_keys(run, waiting)?;
        self.initial = self.numbering.len();
        if self.stopped_by.is_some() && self.request.size.is_some() {
            return Err(Error::new(ErrorKind::Nondeterministic, "`init` gave other states when it was called again"));
        }
        Ok(())
    }

    /// Numbers the keys of `pieces`, which have nothing else.
    fn number_keys(&mut self, run: &Run, mut pieces: Vec<Piece>) -> Result<(), Error> {
        if pieces.len() <= 1 || run.threads.count() == 1 {
            let number = |piece: &Piece| self.number(&piece.keys, &Vec::from_iter(0..piece.keys.len()), |_, _| {});
            return pieces.iter().try_for_each(number);
        }
        let mut claims: Vec<_> = pieces.iter().map(|_| Claims::default()).collect();
        run.threads.pool()?.install(|| {
            pieces.par_iter_mut().zip(&mut claims).with_max_len(1).for_each(|(piece, own)| {
                self.numbering.find_all(&piece.keys, &mut piece.vertices, &mut piece.unnumbered);
                own.make(piece);
            });
            self.append_all(&mut pieces, &mut claims)
        })
    }

    pub fn number_rest(&mut self, run: &Run, expander: &Expander) -> Result<(), Error> {
        let is_alone = run.threads.count() == 1;
        let count = if is_alone { 1 } else { run.threads.count() * PIECES_A_THREAD };
        let mut batch = Batch {
            pieces: (0..count).map(|_| Piece::default()).collect(),
            claims: (0..count).map(|_| Claims::default()).collect(),
            piece_states: 1,
            next_check: 0,
            levels_left: self.request.max_depth,
            level_end: 0,
        };
        let mut scratch = expander.scratch();
        while self.expanded() < self.numbering.len() {
            if self.expanded() >= batch.next_check {
                run.report(|_| {});
            }
            let waiting = self.waiting(&mut batch);
            if is_alone || waiting.len() <= NARROW_STATES {
                let sources = waiting.start..waiting.end.min(waiting.start + batch.piece_states);
                expander.fill(&mut batch.pieces[0], sources, &self.numbering, &mut scratch)?;
                self.append(&mut batch.pieces[0])?;
                self.flush_if_full()?;
            } else {
                run.threads.pool()?.install(|| self.number_widely(expander, &mut batch))?;
            }
        }
        self.flush()
    }

    /// Does batch after batch in the pool, so that its threads need not sleep and wake for each.
    fn number_widely(&mut self, expander: &Expander, batch: &mut Batch) -> Result<(), Error> {
        let start = Instant::now();
        while start.elapsed() < STRETCH && self.expanded() < self.numbering.len() {
            let waiting = self.waiting(batch);
            if waiting.len() <= NARROW_STATES {
                break;
            }
            let size = waiting.len().div_ceil(batch.pieces.len()).max(NARROW_STATES / 4).min(batch.piece_states);
            let used = waiting.len().div_ceil(size).min(batch.pieces.len());
            let pieces = &mut batch.pieces[..used];
            let claims = &mut batch.claims[..used];
            let mut are_filled = vec![false; used];
            let each = pieces.iter_mut().zip(&mut *claims).zip(&mut are_filled).zip(waiting.clone().step_by(size));
            let filled = each.par_bridge().try_for_each_init(
                || None,
                |scratch, (((piece, own), is_filled), first)| {
                    let scratch = scratch.get_or_insert_with(|| expander.scratch());
                    expander.fill(piece, first..waiting.end.min(first + size), &self.numbering, scratch)?;
                    own.make(piece);
                    *is_filled = true;
                    Ok::<_, Error>(())
                },
            );
            if filled.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::Incomplete(_))) {
                // What was done before the limit can be saved.
                let whole = are_filled.iter().take_while(|&&is_filled| is_filled).count();
                pieces[..whole].iter_mut().try_for_each(|piece| self.append(piece))?;
            }
            filled?;
            self.append_all(pieces, claims)?;
            self.flush_if_full()?;
        }
        Ok(())
    }

    /// The vertices that may be expanded now: under a limit on depth, those of one level.
    fn waiting(&mut self, batch: &mut Batch) -> Range<usize> {
        let start = self.expanded();
        if start >= batch.next_check {
            batch.piece_states = self.piece_states(batch.pieces.len());
            batch.next_check = start + batch.piece_states.min(NARROW_STATES);
        }
        if start == batch.level_end || batch.levels_left.is_none() {
            batch.level_end = self.numbering.len();
            if batch.levels_left == Some(0) {
                self.limit = (batch.level_end, Stop::MaxDepth);
            }
            batch.levels_left = batch.levels_left.map(|left| left.saturating_sub(1));
        }
        start..batch.level_end
    }

    /// How many states a piece may have. The pieces live in what the graph leaves of the budget, so states that make
    /// much come in small ones.
    fn piece_states(&self, pieces: usize) -> usize {
        let so_far = Size { states: self.expanded() as u64, edges: self.edge_count() as u64, digest: None };
        let Size { states: states @ 1.., edges, .. } = self.request.size.unwrap_or(so_far) else { return 1 };
        let room = PIECE_BYTES.min(self.budget.available_bytes() / (4 * pieces as u64)) as usize;
        let key_bytes = self.numbering.keys.size_bytes() / self.numbering.len();
        let edge_bytes = PIECE_BYTES_AN_EDGE + 2 * key_bytes + 2 * self.permutations.id_count;
        (room / (edges.div_ceil(states).max(1) as usize * edge_bytes)).clamp(1, PIECE_STATES)
    }

    fn flush_if_full(&mut self) -> Result<(), Error> {
        if self.offsets.len() > BLOCK { self.flush() } else { Ok(()) }
    }
}
