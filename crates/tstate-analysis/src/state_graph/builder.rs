//! The arrays of a graph that is being built, and the adding of pieces to them: one by one, or a batch in parallel.

use ahash::AHashMap;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tstate_core::key::{Keys, StateDigest};
use tstate_core::model::blame;
use tstate_core::search::changed_its_mind;
use tstate_core::threads::add_pieces;
use tstate_core::{Budget, Error, ErrorKind, Reservation, Run, Stop};

use super::claims::{Claims, settle};
use super::edge_data::{EdgeNumbers, Permutations};
use super::expander::{Label, Piece};
use super::numbering::{AHEAD, Numbering};
use super::request::{Request, Size};
use super::tape::Tape;
use super::targets::{NO_NUMBER, Targets};
use crate::digraph::{BLOCK, NO_VERTEX};
use crate::team::Team;
use crate::vertex_list::VertexList;
use crate::vertex_set::VertexSet;

/// One more number is kept for the vertex that stands for all states beyond a limit.
const MAX_STATES: u64 = NO_VERTEX as u64 - 2;

/// The number of a pair of such a state and a state of an automaton still fits in 64 bits.
const MAX_STATES_ON_TAPE: u64 = if usize::BITS < u64::BITS { MAX_STATES } else { 1 << 47 };

/// The arrays so far. An edge to a state beyond the limit has the target [`NO_NUMBER`].
pub(super) struct Builder<'a> {
    pub budget: &'a Budget,
    pub request: &'a Request<'a>,
    pub numbering: Numbering,
    pub initial: usize,
    pub offsets: Vec<usize>,
    /// Only on a tape are they ever wide.
    pub targets: Targets,
    /// What turns a number in a piece into a target.
    first_vertex: usize,
    pub labels: EdgeNumbers,
    pub permutations: Permutations,
    known_permutations: AHashMap<Box<[u16]>, u32>,
    pub truths: Vec<VertexSet>,
    pub edge_truths: Vec<FixedBitSet>,
    pub truth_bytes: usize,
    pub dropped: VertexList<Label>,
    /// How many states may be numbered, and why no more.
    pub limit: (usize, Stop),
    /// How many this process could number at most.
    capacity: u64,
    pub stopped_by: Option<Stop>,
    pub memory: Reservation,
    /// Where `offsets`, `targets` and `labels` go from time to time, if they are not to stay.
    pub tape: Option<Tape>,
}

/// The error for a model that has more states than a graph in memory can number. A tape may serve instead.
pub fn too_large() -> Error {
    more_than(MAX_STATES)
}

fn more_than(states: u64) -> Error {
    Error::new(ErrorKind::Unsupported, format!("a state graph holds at most {states} states, and this model has more"))
}

fn overflow(tape: Option<&Tape>) -> Error {
    if tape.is_some() { more_than(MAX_STATES_ON_TAPE) } else { too_large() }
}

impl<'a> Builder<'a> {
    pub fn new(team: &Team<'a>, request: &'a Request<'a>, tape: Option<Tape>) -> Result<Self, Error> {
        let run = team.run();
        let most = if tape.is_some() { MAX_STATES_ON_TAPE } else { MAX_STATES >> request.lost_bits };
        let capacity = most / team.count() as u64;
        let states = request.size.map_or(0, |size| size.states);
        if states > capacity {
            return Err(overflow(tape.as_ref()));
        }
        let held = request.size.filter(|_| tape.is_none()).unwrap_or_default();
        let memory = run.budget.reserve(8 * held.states + held.edges * (4 + u64::from(request.labels)))?;
        let limit = request.size.map(|size| size.states).or(request.max_states).unwrap_or(capacity).min(capacity);
        let mut offsets = Vec::with_capacity(held.states as usize + 1);
        offsets.push(0);
        let id_count = request.folding.map_or(0, |folding| folding.followed_ids());
        Ok(Self {
            budget: &run.budget,
            request,
            numbering: Numbering::new(states as usize, u32::MAX >> request.lost_bits, &run.threads, &run.budget)?,
            initial: 0,
            offsets,
            targets: Targets::Narrow(Vec::with_capacity(held.edges as usize)),
            // The pieces of a shared graph come with the numbers of the whole.
            first_vertex: if team.count() == 1 { team.vertex(0) } else { 0 },
            labels: EdgeNumbers::new(),
            permutations: Permutations { id_count, ..Permutations::default() },
            known_permutations: AHashMap::new(),
            truths: VertexSet::family(request.probes.len() + request.step_atoms.len()),
            edge_truths: vec![FixedBitSet::new(); request.step_atoms.len()],
            truth_bytes: 0,
            dropped: VertexList::new(),
            limit: (limit as usize, Stop::MaxStates),
            capacity,
            stopped_by: None,
            memory,
            tape,
        })
    }

    /// Numbers the keys at `indices`, and gives each index with its vertex to `found`.
    #[inline]
    pub fn number(&mut self, keys: &Keys, indices: &[usize], mut found: impl FnMut(usize, usize)) -> Result<(), Error> {
        let (limit, stop) = self.limit;
        self.numbering.make_room(indices.len().min(limit - self.numbering.len()), self.budget)?;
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

    pub fn expanded(&self) -> usize {
        self.tape.as_ref().map_or(0, |tape| tape.vertex_count) + self.offsets.len() - 1
    }

    pub fn edge_count(&self) -> usize {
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

    /// Numbers the new states of `piece`, and adds its edges.
    pub fn append(&mut self, piece: &mut Piece) -> Result<(), Error> {
        let Piece { keys, unnumbered, vertices, .. } = piece;
        self.number(keys, unnumbered, |index, vertex| vertices[index] = vertex)?;
        self.append_conditions(piece, self.edge_count());
        self.offsets.extend(piece.ends.iter().map(|end| self.targets.len() + end));
        if self.tape.is_some() {
            let numbered = piece.vertices.iter_mut().filter(|vertex| **vertex != NO_NUMBER);
            let mut last = 0;
            for vertex in numbered {
                *vertex += self.first_vertex;
                last = last.max(*vertex);
            }
            self.targets.admit(last);
        }
        self.targets.extend(piece.targets.iter().map(|&index| piece.vertices[index as usize]));
        self.labels.append(&piece.labels);
        Ok(self.memory.grow_to(self.size_bytes() as u64)?)
    }

    /// Does what [appending](Self::append) each of `pieces` would, given their `claims`. Call it in the pool.
    pub fn append_all(&mut self, pieces: &mut [Piece], claims: &mut [Claims]) -> Result<(), Error> {
        let new_states = settle(claims, pieces, self.numbering.len());
        if self.numbering.len() + new_states > self.limit.0 {
            return pieces.iter_mut().try_for_each(|piece| self.append(piece));
        }
        self.numbering.make_room(new_states, self.budget)?;
        let first_vertex = self.first_vertex;
        self.targets.admit(first_vertex + self.numbering.len() + new_states);
        let mut first_edges = Vec::new();
        let mut edges = 0;
        for piece in &*pieces {
            self.append_conditions(piece, self.edge_count() + edges);
            first_edges.push(self.targets.len() + edges);
            edges += piece.targets.len();
        }
        let Self { numbering, offsets, targets, labels, .. } = self;
        let claims = &*claims;
        let add_states = || numbering.add_all(&Vec::from_iter(claims.iter().map(|own| &own.won)));
        let add_edges = || {
            let pieces_so_far = &*pieces;
            let ((offsets, targets), ()) = rayon::join(
                || {
                    let offsets = add_pieces(offsets, pieces_so_far.iter().map(|piece| piece.ends.len()));
                    (offsets, targets.add_stretches(pieces_so_far.iter().map(|piece| piece.targets.len())))
                },
                || labels.append_all(&Vec::from_iter(pieces_so_far.iter().map(|piece| &piece.labels))),
            );
            let each = (&mut *pieces, claims, offsets, targets, first_edges).into_par_iter().with_max_len(2);
            each.for_each(|(piece, own, offsets, targets, first_edge)| {
                own.resolve(claims, &mut piece.vertices);
                offsets.iter_mut().zip(&piece.ends).for_each(|(slot, end)| *slot = first_edge + end);
                targets.fill(piece.targets.iter().map(|&index| first_vertex + piece.vertices[index as usize]));
            });
        };
        rayon::join(add_states, add_edges);
        Ok(self.memory.grow_to(self.size_bytes() as u64)?)
    }

    /// Adds all that `piece` has beside its edges and their labels.
    fn append_conditions(&mut self, piece: &Piece, first_edge: usize) {
        piece.dropped.iter().for_each(|&(source, label)| self.dropped.push(source, label));
        piece
            .truths
            .iter()
            .for_each(|&(atom, first, bits)| self.truth_bytes += self.truths[atom].push_word(first, bits));
        self.edge_truths.iter_mut().for_each(|edges| edges.grow(first_edge + piece.targets.len()));
        piece.edge_truths.iter().for_each(|&(atom, edge)| self.edge_truths[atom].insert(first_edge + edge));
        if !piece.permutations.is_empty() {
            self.append_permutations(&piece.permutations);
        }
    }

    pub fn append_permutations(&mut self, all: &[u16]) {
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

    pub fn size_bytes(&self) -> usize {
        const ENTRY_BYTES: usize = 64;
        let edges = size_of_val(&self.offsets[..]) + self.targets.size_bytes() + self.dropped.size_bytes();
        let truths = self.truth_bytes + self.edge_truths.len() * self.edge_count() / 8;
        let permutations = 2 * size_of_val(&self.permutations.images[..]) + ENTRY_BYTES * self.known_permutations.len();
        edges + truths + permutations + self.labels.size_bytes() + self.permutations.of_edges.size_bytes()
    }

    pub fn check_size(&self, run: &Run) -> Result<(), Error> {
        let Some(Size { states, edges, digest }) = self.request.size else {
            let is_full = self.stopped_by.is_some() && self.numbering.len() as u64 == self.capacity;
            return if is_full { Err(overflow(self.tape.as_ref())) } else { Ok(()) };
        };
        if self.stopped_by.is_some() && self.tape.is_none() {
            let edge = (0..self.targets.len()).take_while(|&edge| self.targets.get(edge) != NO_NUMBER).count();
            let source = self.offsets.partition_point(|&offset| offset <= edge) - 1;
            return Err(blame(changed_its_mind(), &mut *run.model.cursor(false), self.numbering.keys.get(source)));
        }
        let is_same =
            self.numbering.len() as u64 == states && self.edge_count() as u64 == edges && self.stopped_by.is_none();
        let own = digest.map(|_| self.digest(run)).transpose()?;
        (is_same && own == digest).then_some(()).ok_or_else(changed_its_mind)
    }

    fn digest(&self, run: &Run) -> Result<StateDigest, Error> {
        let heads = self.numbering.keys.heads();
        let of_all = |heads: &[u64]| {
            heads.iter().map(|&head| StateDigest::of(head)).fold(StateDigest::default(), StateDigest::union)
        };
        // A small graph is not worth starting the threads for.
        if heads.len() <= BLOCK {
            return Ok(of_all(heads));
        }
        run.in_pool(|| heads.par_chunks(BLOCK).map(of_all).reduce(StateDigest::default, StateDigest::union))
    }
}
