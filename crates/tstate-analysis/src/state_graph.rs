//! The reachable states of a model as a graph, numbered as a sequential breadth-first search would number them.
//!
//! The search has already found the states, checked them and proved that there are no more. This expands them a second
//! time, in order: threads turn blocks of states into places in the visited set, and one thread numbers the new ones.

use std::ops::Range;

use ahash::AHashMap;
use fixedbitset::FixedBitSet;
use parking_lot::Mutex;
use rayon::prelude::*;
use tstate_core::Run;
use tstate_core::action::{Action, ActionId};
use tstate_core::budget::Budget;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Model, Needs, Probe, Successors, blame, describe, expand, guard};
use tstate_core::outcome::Outcome;
use tstate_core::progress::Phase;
use tstate_core::recent::Recent;
use tstate_core::search::changed_its_mind;
use tstate_core::store::{Visited, prefetch};
use tstate_core::trace::{Trace, trace};
use tstate_core::{Error, ErrorKind, Reservation};

use crate::digraph::{Digraph, NO_VERTEX, Vertex};

/// An index into [`StateGraph::actions`], or [`NO_LABEL`].
pub type Label = u32;

/// The label of a step that has no action.
pub const NO_LABEL: Label = Label::MAX;

const PIECE_STATES: usize = 1024;
const PIECE_BYTES: u64 = 1 << 20;
const PIECES_A_THREAD: usize = 8;
const NARROW_STATES: usize = 128;
const STATES_BETWEEN_CHECKS: usize = 64;

/// What a [`Piece`] holds for each edge, beside its key, which it may hold twice.
const PIECE_BYTES_AN_EDGE: usize = 48;

/// What to record beside the edges.
#[derive(Clone, Default)]
pub struct Annotations<'a> {
    /// The action of each edge.
    pub labels: bool,
    /// Conditions to evaluate in each state.
    pub probes: Vec<Probe<'a>>,
}

/// A complete state graph.
pub struct StateGraph {
    /// The edges, in the order that `succ` gave them.
    pub digraph: Digraph,
    /// The initial states are the vertices below this.
    pub initial: usize,
    /// The label of each edge, if asked for.
    pub labels: Vec<Label>,
    /// The actions that are taken, in ascending order.
    pub actions: Vec<Action>,
    /// For each probe that was asked for, the vertices where it is true.
    pub truths: Vec<FixedBitSet>,
    /// The steps that a constraint dropped, by ascending source. Their labels are known only if asked for.
    pub dropped: Vec<(Vertex, Label)>,
    keys: Keys,
    visited: Visited,
    /// By place in `visited`.
    vertices: Vec<Vertex>,
    _memory: Reservation,
}

impl StateGraph {
    /// The graph of the complete search that gave `outcome` and `visited`.
    ///
    /// # Errors
    /// [`ErrorKind::Incomplete`] if the budget runs out; [`ErrorKind::Unsupported`] past 2^32 - 2 states.
    pub fn build(run: &Run, outcome: &Outcome, visited: Visited, request: &Annotations) -> Result<Self, Error> {
        run.budget.enter(Phase::Graph);
        let states = outcome.levels.states();
        let edges = outcome.edges - outcome.dropped;
        if states >= u64::from(NO_VERTEX) {
            let message = format!("a state graph holds at most {} states, and this model has {states}", NO_VERTEX - 1);
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let edge_bytes = if request.labels { 8 } else { 4 };
        let bytes = states * (16 + request.probes.len().div_ceil(8) as u64) + edges * edge_bytes;
        let memory = run.budget.reserve(bytes + 4 * visited.places() as u64 + 8 * outcome.dropped)?;
        let states = states as usize;
        let edges = edges as usize;

        let mut builder = Builder {
            offsets: Vec::with_capacity(states + 1),
            targets: Vec::with_capacity(edges),
            labels: Vec::with_capacity(if request.labels { edges } else { 0 }),
            truths: vec![FixedBitSet::with_capacity(states); request.probes.len()],
            dropped: Vec::new(),
            keys: Keys::with_capacity(states),
            vertices: vec![NO_VERTEX; visited.places()],
            memory,
        };
        builder.offsets.push(0);
        builder.number_initial(run.model, &visited)?;
        let initial = builder.keys.len();
        let expander =
            Expander { model: run.model, budget: &run.budget, visited: &visited, request, actions: Mutex::default() };
        builder.number_rest(run, &expander, edges.div_ceil(states.max(1)).max(1))?;
        if builder.keys.len() != states || builder.targets.len() != edges {
            return Err(changed_its_mind());
        }

        let Builder { offsets, targets, mut labels, truths, mut dropped, keys, vertices, memory } = builder;
        let (actions, sorted) = expander.sorted_actions();
        let renumber = |label: &mut Label| *label = sorted.get(*label as usize).copied().unwrap_or(NO_LABEL);
        labels.iter_mut().chain(dropped.iter_mut().map(|(_, label)| label)).for_each(renumber);
        let digraph = Digraph::from_parts(offsets, targets);
        Ok(Self { digraph, initial, labels, actions, truths, dropped, keys, visited, vertices, _memory: memory })
    }

    /// The state of `vertex`.
    pub fn key(&self, vertex: Vertex) -> Key<'_> {
        self.keys.get(vertex as usize)
    }

    /// The vertex of `key`, if it is reachable.
    pub fn vertex(&self, key: Key) -> Option<Vertex> {
        self.visited.place_of(key).map(|place| self.vertices[place])
    }

    /// The action of `edge`, if it has one and labels were asked for.
    pub fn action(&self, edge: usize) -> Option<&Action> {
        self.actions.get(*self.labels.get(edge)? as usize)
    }

    /// The run from `start` along `edges`, where `None` repeats the state. It has actions whether or not the graph does.
    pub fn trace(
        &self,
        model: &dyn Model,
        start: Vertex,
        edges: impl IntoIterator<Item = Option<usize>>,
        loop_start: Option<usize>,
    ) -> Result<Trace<OwnedKey>, Error> {
        let mut cursor = model.cursor(true);
        let mut successors = Successors::default();
        let mut vertex = start;
        let mut steps = vec![(None, self.key(start).owned(), describe(&mut *cursor, self.key(start))?)];
        for edge in edges {
            let mut action = None;
            if let Some(edge) = edge {
                let source = self.key(vertex);
                let index = edge - self.digraph.edges(vertex).start;
                vertex = self.digraph.target(edge);
                expand(&mut *cursor, source, &mut successors)?;
                if successors.keys.iter().nth(index) != Some(self.key(vertex)) {
                    return Err(blame(changed_its_mind(), &mut *cursor, source));
                }
                action = successors.actions[index].map(|id| model.names().action(id));
            }
            steps.push((action, self.key(vertex).owned(), describe(&mut *cursor, self.key(vertex))?));
        }
        model.lift(trace(steps, loop_start))
    }
}

/// The serial half: the arrays so far.
struct Builder {
    offsets: Vec<usize>,
    targets: Vec<Vertex>,
    labels: Vec<Label>,
    truths: Vec<FixedBitSet>,
    dropped: Vec<(Vertex, Label)>,
    keys: Keys,
    vertices: Vec<Vertex>,
    memory: Reservation,
}

impl Builder {
    #[inline]
    fn number<'k>(&mut self, place: usize, key: impl FnOnce() -> Key<'k>) -> Vertex {
        if self.vertices[place] == NO_VERTEX {
            self.vertices[place] = self.keys.len() as Vertex;
            self.keys.push(key());
        }
        self.vertices[place]
    }

    fn number_initial(&mut self, model: &dyn Model, visited: &Visited) -> Result<(), Error> {
        let mut places = Vec::new();
        let mut all_known = true;
        model.initial(&mut |keys| {
            places.clear();
            places.extend(visited.places_of(keys).flatten().inspect(|&place| prefetch(&self.vertices[place])));
            all_known = places.len() == keys.len();
            places.iter().enumerate().for_each(|(index, &place)| _ = self.number(place, || keys.get(index)));
            all_known
        })?;
        let changed = || Error::new(ErrorKind::Nondeterministic, "`init` gave other states when it was called again");
        all_known.then_some(()).ok_or_else(changed)
    }

    fn number_rest(&mut self, run: &Run, expander: &Expander, edges_a_state: usize) -> Result<(), Error> {
        let mut pieces: Vec<Piece> = (0..run.threads.count() * PIECES_A_THREAD).map(|_| Piece::default()).collect();
        let mut scratch = expander.scratch();
        let reserved = self.memory.bytes();
        let mut next_check = 0;
        let mut most = 1;
        loop {
            let start = self.offsets.len() - 1;
            let waiting = self.keys.len() + 1 - self.offsets.len();
            if waiting == 0 {
                return Ok(());
            }
            if start >= next_check {
                run.report(|_| {});
                self.memory.grow_to(reserved + 2 * (self.keys.size_bytes() - 8 * self.keys.len()) as u64)?;
                // The pieces live in what the graph leaves of the budget, so states that make much come in small ones.
                let room = PIECE_BYTES.min(run.budget.available_bytes() / (4 * pieces.len() as u64)) as usize;
                let edge_bytes = PIECE_BYTES_AN_EDGE + 2 * self.keys.size_bytes() / self.keys.len();
                most = (room / (edges_a_state * edge_bytes)).clamp(1, PIECE_STATES);
                next_check = start + most.min(NARROW_STATES);
            }
            let alone = waiting <= NARROW_STATES || run.threads.count() == 1;
            let size = if alone { most } else { waiting.div_ceil(pieces.len()).min(most) };
            let used = if alone { 1 } else { waiting.div_ceil(size).min(pieces.len()) };
            let fill = |scratch: &mut Scratch, (index, piece): (usize, &mut Piece)| {
                let range = start + index * size..(start + (index + 1) * size).min(start + waiting);
                expander.fill(piece, range, &self.keys, &self.vertices, scratch)
            };
            if alone {
                fill(&mut scratch, (0, &mut pieces[0]))?;
            } else {
                let pieces = pieces[..used].par_iter_mut().enumerate();
                run.threads.pool()?.install(|| pieces.try_for_each_init(|| expander.scratch(), fill))?;
            }
            pieces[..used].iter_mut().for_each(|piece| self.append(piece));
        }
    }

    fn append(&mut self, piece: &mut Piece) {
        for (position, &(index, place)) in piece.unnumbered.iter().enumerate() {
            if let Some(&(_, ahead)) = piece.unnumbered.get(position + 16) {
                prefetch(&self.vertices[ahead]);
            }
            piece.vertices[index] = self.number(place, || piece.keys.get(index));
        }
        self.offsets.extend(piece.ends.iter().map(|end| self.targets.len() + end));
        self.targets.extend(piece.targets.iter().map(|&index| piece.vertices[index]));
        self.labels.extend_from_slice(&piece.labels);
        self.dropped.extend_from_slice(&piece.dropped);
        piece.truths.iter().for_each(|&(probe, vertex)| self.truths[probe as usize].insert(vertex as usize));
    }
}

/// The edges of some consecutive vertices.
#[derive(Default)]
struct Piece {
    /// The states that the edges lead to, less most repeats, and their numbers.
    keys: Keys,
    vertices: Vec<Vertex>,
    /// For each edge, an index into `keys`.
    targets: Vec<usize>,
    ends: Vec<usize>,
    /// The indices of the keys that had no number yet, with their places.
    unnumbered: Vec<(usize, usize)>,
    labels: Vec<Label>,
    dropped: Vec<(Vertex, Label)>,
    truths: Vec<(u32, Vertex)>,
    // Only for their memory. A `Scratch` would not keep it, since each batch of pieces makes new ones.
    successors: Keys,
    recent: Recent<u32>,
    places: Vec<usize>,
}

/// The parallel half.
struct Expander<'a> {
    model: &'a dyn Model,
    budget: &'a Budget,
    visited: &'a Visited,
    request: &'a Annotations<'a>,
    /// Labels in the order in which threads met them, which is why they are sorted at the end.
    actions: Mutex<AHashMap<ActionId, Label>>,
}

struct Scratch<'a> {
    cursor: Box<dyn Cursor + 'a>,
    successors: Successors,
    labels: AHashMap<ActionId, Label>,
}

impl<'a> Expander<'a> {
    fn scratch(&self) -> Scratch<'a> {
        let labels = self.request.labels || self.request.probes.iter().any(|probe| probe.needs == Needs::Labels);
        Scratch { cursor: self.model.cursor(labels), successors: Successors::default(), labels: AHashMap::new() }
    }

    fn label(&self, action: Option<ActionId>, known: &mut AHashMap<ActionId, Label>) -> Label {
        let Some(action) = action else { return NO_LABEL };
        *known.entry(action).or_insert_with(|| {
            let mut actions = self.actions.lock();
            let next = actions.len() as Label;
            *actions.entry(action).or_insert(next)
        })
    }

    fn fill(
        &self,
        piece: &mut Piece,
        sources: Range<usize>,
        keys: &Keys,
        vertices: &[Vertex],
        scratch: &mut Scratch,
    ) -> Result<(), Error> {
        let Scratch { cursor, successors, labels } = scratch;
        piece.successors.clear();
        piece.ends.clear();
        piece.labels.clear();
        piece.dropped.clear();
        piece.truths.clear();
        let mut next_batch = sources.start;
        for source in sources.clone() {
            if source == next_batch {
                next_batch = source.saturating_add(cursor.announce(&mut (source..sources.end).map(|at| keys.get(at))));
            }
            if source % STATES_BETWEEN_CHECKS == 0 {
                self.budget.check()?;
            }
            let key = keys.get(source);
            let vertex = source as Vertex;
            expand(&mut **cursor, key, successors)?;
            let probes = (0..).zip(&self.request.probes).filter(|(_, probe)| (probe.eval)(&**cursor, successors) != 0);
            guard(|| piece.truths.extend(probes.map(|(probe, _)| (probe, vertex))))
                .map_err(|error| blame(error, &mut **cursor, key))?;
            piece.successors.append(&successors.keys);
            piece.ends.push(piece.successors.len());
            let kept = successors.keys.len();
            if self.request.labels {
                piece.labels.extend(successors.actions[..kept].iter().map(|&action| self.label(action, labels)));
            }
            for index in kept..kept + successors.dropped {
                piece.dropped.push((vertex, self.label(successors.actions.get(index).copied().flatten(), labels)));
            }
        }

        piece.recent.number(&piece.successors, &mut piece.keys, &mut piece.targets);
        piece.places.clear();
        piece.places.extend(self.visited.places_of(&piece.keys).map_while(|place| place));
        if piece.places.len() < piece.keys.len() {
            let edge = piece.targets.iter().take_while(|&&index| index < piece.places.len()).count();
            let source = sources.start + piece.ends.partition_point(|&end| end <= edge);
            return Err(blame(changed_its_mind(), &mut **cursor, keys.get(source)));
        }
        piece.vertices.clear();
        piece.vertices.extend(piece.places.iter().map(|&place| vertices[place]));
        piece.unnumbered.clear();
        let places = piece.places.iter().copied().enumerate();
        piece.unnumbered.extend(places.filter(|&(index, _)| piece.vertices[index] == NO_VERTEX));
        Ok(())
    }

    /// The actions in order, and the position there of each label that was handed out.
    fn sorted_actions(self) -> (Vec<Action>, Vec<Label>) {
        let actions = self.actions.into_inner();
        let mut actions: Vec<_> =
            actions.into_iter().map(|(id, label)| (self.model.names().action(id), label)).collect();
        actions.sort_unstable();
        let mut sorted = vec![NO_LABEL; actions.len()];
        (0..).zip(&actions).for_each(|(position, (_, label))| sorted[*label as usize] = position);
        (actions.into_iter().map(|(action, _)| action).collect(), sorted)
    }
}
