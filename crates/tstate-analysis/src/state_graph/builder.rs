//! The serial half of building a graph: numbers the new states in order, and joins the pieces.

use std::ops::Range;

use ahash::AHashMap;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tstate_core::key::Keys;
use tstate_core::model::blame;
use tstate_core::search::changed_its_mind;
use tstate_core::{Error, ErrorKind, Reservation, Run, Stop};

use super::edge_data::{EdgeNumbers, Permutations};
use super::expander::{Expander, Label, Piece, Scratch};
use super::numbering::{AHEAD, Numbering};
use super::request::{Request, Size};
use super::tape::Tape;
use crate::digraph::{BLOCK, NO_VERTEX, Vertex};
use crate::team::Team;
use crate::vertex_set::VertexSet;

const PIECE_STATES: usize = 1024;
const PIECE_BYTES: u64 = 1 << 20;
const PIECES_A_THREAD: usize = 8;
const NARROW_STATES: usize = 128;

/// What a [`Piece`] holds for each edge, beside its key, which it may hold twice.
const PIECE_BYTES_AN_EDGE: usize = 48;

/// One more number is kept for the vertex that stands for all states beyond a limit.
const MAX_STATES: u64 = NO_VERTEX as u64 - 2;

/// The arrays so far. An edge to a state beyond the limit has the target [`NO_VERTEX`].
pub(super) struct Builder<'a> {
    run: &'a Run<'a>,
    request: &'a Request<'a>,
    pub numbering: Numbering,
    pub initial: usize,
    pub offsets: Vec<usize>,
    pub targets: Vec<Vertex>,
    pub labels: EdgeNumbers,
    pub permutations: Permutations,
    known_permutations: AHashMap<Box<[u16]>, u32>,
    pub truths: Vec<VertexSet>,
    pub edge_truths: Vec<FixedBitSet>,
    truth_bytes: usize,
    pub dropped: Vec<(Vertex, Label)>,
    /// How many states may be numbered, and why no more.
    limit: (usize, Stop),
    pub stopped_by: Option<Stop>,
    pub memory: Reservation,
    /// Where `offsets`, `targets` and `labels` go from time to time, if they are not to stay.
    pub tape: Option<Tape>,
}

fn too_large() -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("a state graph holds at most {MAX_STATES} states, and this model has more"),
    )
}

impl<'a> Builder<'a> {
    pub fn new(run: &'a Run<'a>, request: &'a Request<'a>, tape: Option<Tape>) -> Result<Self, Error> {
        let states = request.size.map_or(0, |size| size.states);
        if states > MAX_STATES {
            return Err(too_large());
        }
        let held = request.size.filter(|_| tape.is_none()).unwrap_or(Size { states: 0, edges: 0 });
        let memory = run.budget.reserve(8 * held.states + held.edges * (4 + u64::from(request.labels)))?;
        let most = MAX_STATES / run.peers.count() as u64;
        let limit = request.size.map(|size| size.states).or(request.max_states).unwrap_or(most).min(most);
        let mut offsets = Vec::with_capacity(held.states as usize + 1);
        offsets.push(0);
        let id_count = request.folding.map_or(0, |folding| folding.followed_ids());
        Ok(Self {
            run,
            request,
            numbering: Numbering::new(states as usize, &run.budget)?,
            initial: 0,
            offsets,
            targets: Vec::with_capacity(held.edges as usize),
            labels: EdgeNumbers::new(),
            permutations: Permutations { id_count, ..Permutations::default() },
            known_permutations: AHashMap::new(),
            truths: VertexSet::family(request.probes.len() + request.step_atoms.len()),
            edge_truths: vec![FixedBitSet::new(); request.step_atoms.len()],
            truth_bytes: 0,
            dropped: Vec::new(),
            limit: (limit as usize, Stop::MaxStates),
            stopped_by: None,
            memory,
            tape,
        })
    }

    /// Numbers the keys at `indices`, and gives each index with its vertex to `found`.
    #[inline]
    pub fn number(&mut self, keys: &Keys, indices: &[usize], mut found: impl FnMut(usize, Vertex)) -> Result<(), Stop> {
        let (limit, stop) = self.limit;
        self.numbering.make_room(indices.len().min(limit - self.numbering.len()), &self.run.budget)?;
        for (position, &index) in indices.iter().enumerate() {
            self.numbering.prefetch(keys, indices.get(position + AHEAD).copied().unwrap_or(usize::MAX));
            let key = keys.get(index);
            let head = keys.heads()[index];
            match self.numbering.find(key, head) {
                Some(vertex) => found(index, vertex),
                None if self.numbering.len() < limit => found(index, self.numbering.add(key, head)),
                None => _ = self.stopped_by.get_or_insert(stop),
            }
        }
        Ok(())
    }

    pub fn number_initial(&mut self, team: &Team) -> Result<(), Error> {
        let run = self.run;
        let mut folder = self.request.folding.map(|folding| folding.folder());
        let mut result = Ok(());
        let mut take = |keys: &Keys, builder: &mut Self| {
            let folded = folder.as_mut().map(|folder| folder.fold_all(keys)).transpose()?;
            let keys = folded.as_ref().unwrap_or(keys);
            let own = (0..keys.len()).filter(|&index| team.owner_of_key(keys.heads()[index]) == team.rank());
            builder.number(keys, &Vec::from_iter(own), |_, _| {})?;
            Ok::<_, Error>(run.budget.check()?)
        };
        run.model.initial(&mut |keys| {
            result = take(keys, self);
            result.is_ok() && self.stopped_by.is_none()
        })?;
        self.initial = self.numbering.len();
        if self.stopped_by.is_some() && self.request.size.is_some() {
            return Err(Error::new(ErrorKind::Nondeterministic, "`init` gave other states when it was called again"));
        }
        result
    }

    pub fn expanded(&self) -> usize {
        self.tape.as_ref().map_or(0, |tape| tape.vertex_count) + self.offsets.len() - 1
    }

    fn edge_count(&self) -> usize {
        self.tape.as_ref().map_or(0, |tape| tape.edge_count) + self.targets.len()
    }

    /// Moves the edges so far to the tape, if there is one.
    pub fn flush(&mut self) -> Result<(), Error> {
        if let Some(tape) = &mut self.tape {
            tape.push(&self.offsets, &self.targets, std::mem::take(&mut self.labels))?;
            self.offsets.truncate(1);
            self.targets.clear();
        }
        Ok(())
    }

    /// Fills each of `pieces` with the next `size` of `sources`.
    pub fn fill(
        &self,
        expander: &Expander,
        pieces: &mut [Piece],
        sources: Range<usize>,
        size: usize,
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        let numbering = &self.numbering;
        let fill = |scratch: &mut Scratch, (index, piece): (usize, &mut Piece)| {
            let start = sources.start + index * size;
            expander.fill(piece, start..sources.end.min(start + size), numbering, scratch)
        };
        if let [only] = pieces {
            return fill(scratch, (0, only));
        }
        let pieces = pieces.par_iter_mut().enumerate();
        self.run.threads.pool()?.install(|| pieces.try_for_each_init(|| expander.scratch(), fill))
    }

    /// How many states a piece may have. The pieces live in what the graph leaves of the budget, so states that make
    /// much come in small ones.
    fn piece_states(&self, pieces: usize) -> usize {
        let so_far = Size { states: self.expanded() as u64, edges: self.edge_count() as u64 };
        let Size { states: states @ 1.., edges } = self.request.size.unwrap_or(so_far) else { return 1 };
        let room = PIECE_BYTES.min(self.run.budget.available_bytes() / (4 * pieces as u64)) as usize;
        let key_bytes = self.numbering.keys.size_bytes() / self.numbering.len();
        let edge_bytes = PIECE_BYTES_AN_EDGE + 2 * key_bytes + 2 * self.permutations.id_count;
        (room / (edges.div_ceil(states).max(1) as usize * edge_bytes)).clamp(1, PIECE_STATES)
    }

    pub fn number_rest(&mut self, expander: &Expander) -> Result<(), Error> {
        let run = self.run;
        let mut pieces: Vec<Piece> = (0..run.threads.count() * PIECES_A_THREAD).map(|_| Piece::default()).collect();
        let mut scratch = expander.scratch();
        let mut next_check = 0;
        let mut most = 1;
        let mut levels_left = self.request.max_depth;
        let mut level_end = 0;
        while self.expanded() < self.numbering.len() {
            let start = self.expanded();
            if start >= next_check {
                run.report(|_| {});
                most = self.piece_states(pieces.len());
                next_check = start + most.min(NARROW_STATES);
            }
            if start == level_end || levels_left.is_none() {
                level_end = self.numbering.len();
                if levels_left == Some(0) {
                    self.limit = (level_end, Stop::MaxDepth);
                }
                levels_left = levels_left.map(|left| left.saturating_sub(1));
            }
            let waiting = level_end - start;
            let alone = waiting <= NARROW_STATES || run.threads.count() == 1;
            let size = if alone { most } else { waiting.div_ceil(pieces.len()).min(most) };
            let used = if alone { 1 } else { waiting.div_ceil(size).min(pieces.len()) };
            self.fill(expander, &mut pieces[..used], start..level_end, size, &mut scratch)?;
            pieces[..used].iter_mut().try_for_each(|piece| self.append(piece))?;
            if self.offsets.len() > BLOCK {
                self.flush()?;
            }
        }
        self.flush()
    }

    pub fn append(&mut self, piece: &mut Piece) -> Result<(), Stop> {
        let Piece { keys, unnumbered, vertices, .. } = piece;
        self.number(keys, unnumbered, |index, vertex| vertices[index] = vertex)?;
        let first_edge = self.edge_count();
        self.offsets.extend(piece.ends.iter().map(|end| self.targets.len() + end));
        self.targets.extend(piece.targets.iter().map(|&index| piece.vertices[index]));
        self.labels.extend(&piece.labels);
        self.dropped.extend_from_slice(&piece.dropped);
        piece.truths.iter().for_each(|&(atom, vertex)| self.truth_bytes += self.truths[atom].push(vertex));
        self.edge_truths.iter_mut().for_each(|edges| edges.grow(first_edge + piece.targets.len()));
        piece.edge_truths.iter().for_each(|&(atom, edge)| self.edge_truths[atom].insert(first_edge + edge));
        if !piece.permutations.is_empty() {
            self.append_permutations(&piece.permutations);
        }
        self.memory.grow_to(self.size_bytes() as u64)
    }

    fn append_permutations(&mut self, all: &[u16]) {
        let Permutations { id_count, images, of_edges } = &mut self.permutations;
        let known = &mut self.known_permutations;
        let number = |permutation: &[u16]| {
            known.get(permutation).copied().unwrap_or_else(|| {
                let number = known.len() as u32;
                images.extend_from_slice(permutation);
                known.insert(permutation.into(), number);
                number
            })
        };
        of_edges.extend(&all.chunks(*id_count).map(number).collect::<Vec<_>>());
    }

    fn size_bytes(&self) -> usize {
        const ENTRY_BYTES: usize = 64;
        let edges = size_of_val(&self.offsets[..]) + size_of_val(&self.targets[..]) + size_of_val(&self.dropped[..]);
        let truths = self.truth_bytes + self.edge_truths.len() * self.edge_count() / 8;
        let permutations = 2 * size_of_val(&self.permutations.images[..]) + ENTRY_BYTES * self.known_permutations.len();
        edges + truths + permutations + self.labels.size_bytes() + self.permutations.of_edges.size_bytes()
    }

    pub fn check_size(&self) -> Result<(), Error> {
        let Some(Size { states, edges }) = self.request.size else {
            let is_full =
                self.stopped_by.is_some() && self.numbering.len() as u64 == MAX_STATES / self.run.peers.count() as u64;
            return if is_full { Err(too_large()) } else { Ok(()) };
        };
        if self.stopped_by.is_some() && self.tape.is_none() {
            let edge = self.targets.iter().take_while(|&&target| target != NO_VERTEX).count();
            let source = self.offsets.partition_point(|&offset| offset <= edge) - 1;
            return Err(blame(changed_its_mind(), &mut *self.run.model.cursor(false), self.numbering.keys.get(source)));
        }
        let is_same =
            self.numbering.len() as u64 == states && self.edge_count() as u64 == edges && self.stopped_by.is_none();
        is_same.then_some(()).ok_or_else(changed_its_mind)
    }
}
