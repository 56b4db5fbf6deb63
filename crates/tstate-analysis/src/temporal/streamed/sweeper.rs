//! Sweeps over the product of a streamed graph and an automaton.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use tstate_core::key::OwnedKey;
use tstate_core::peers::garbled;
use tstate_core::record::{self, Records};
use tstate_core::{Budget, Error, Reservation, Stop};

use crate::digraph::reserve;
use crate::state_graph::{NO_NUMBER, Page, StateGraph, Tape};
use crate::team::Team;
use crate::temporal::automaton::Automaton;
use crate::temporal::normal_form::Literal;
use crate::temporal::structure::Structure;

/// The value of a node that is out of the question.
pub(super) const OUT: u32 = u32::MAX;

/// One process's share of a graph whose runs are to be judged.
#[derive(Clone, Copy)]
pub struct Streamed<'a> {
    /// All but the edges, by this process's own numbers.
    pub structure: Structure<'a>,
    /// The edges.
    pub tape: &'a Tape,
    /// The processes.
    pub team: &'a Team<'a>,
}

impl Streamed<'_> {
    /// The state of an initial vertex of `graph`, whichever process holds it.
    pub fn initial_state(&self, graph: &StateGraph, vertex: usize) -> Result<OwnedKey, Error> {
        let (owner, local) = self.team.locate(vertex);
        let mut mine = Vec::new();
        if owner == self.team.rank() {
            record::append(&mut mine, graph.initial_key(local));
        }
        Records(&self.team.gather(mine)?[owner]).next().map(|key| key.owned()).ok_or_else(garbled)
    }
}

/// A number for each of this process's nodes in some states of the automaton.
pub(super) struct Field {
    pub states: Range<u32>,
    pub values: Vec<u32>,
    _memory: Reservation,
}

impl Field {
    #[inline]
    pub fn index(&self, local: usize, state: u32) -> usize {
        local * self.states.len() + (state - self.states.start) as usize
    }

    /// The process's own number for the vertex at `index`, and the state.
    #[inline]
    fn place(&self, index: usize) -> (usize, u32) {
        (index / self.states.len(), self.states.start + (index % self.states.len()) as u32)
    }

    /// Replaces each value that is not [`OUT`].
    pub fn reset(&mut self, mut value: impl FnMut(usize) -> u32) {
        let live = self.values.iter_mut().enumerate().filter(|(_, own)| **own != OUT);
        live.for_each(|(index, own)| *own = value(index));
    }
}

/// The vertices with a node whose value has changed lately. A node that leads to none would get the value that it has.
pub(super) struct News {
    /// In this sweep or the one before. At first it has every vertex.
    recent: FixedBitSet,
    /// In this sweep.
    latest: FixedBitSet,
    _memory: Reservation,
}

impl News {
    fn new(count: usize, budget: &Budget) -> Result<Self, Stop> {
        let memory = budget.reserve(count as u64 / 4)?;
        let latest = FixedBitSet::with_capacity(count);
        let mut recent = latest.clone();
        recent.insert_range(..);
        Ok(Self { recent, latest, _memory: memory })
    }

    /// A repeat leads from `vertex` to itself.
    #[inline]
    fn concern(&self, vertex: usize, mut successors: impl Iterator<Item = usize>) -> bool {
        self.recent[vertex] || successors.any(|to| self.recent.contains(to))
    }

    #[inline]
    fn add(&mut self, vertex: usize) {
        self.recent.insert(vertex);
        self.latest.insert(vertex);
    }

    fn end_sweep(&mut self) {
        std::mem::swap(&mut self.recent, &mut self.latest);
        self.latest.clear();
    }
}

/// A run is at `vertex` of the whole graph, which the automaton has yet to read in `state`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node {
    pub vertex: usize,
    pub state: u32,
}

/// A step of the product.
#[derive(Clone, Copy)]
pub(super) struct Way {
    /// Its position among its source's edges, or `None` for a repeat.
    pub choice: Option<usize>,
    pub to: Node,
    pub postponed: u64,
    /// The value of its target.
    pub value: u32,
}

/// A node whose page is at hand, and its steps.
pub(super) struct Source<'p> {
    pub page: &'p Page,
    pub local: usize,
    /// Its edges within the page, and the number of the first among all of its process.
    pub edges: Range<usize>,
    pub first_edge: usize,
    pub ways: &'p [Way],
}

/// The product of a streamed graph and an automaton.
#[derive(Clone, Copy)]
pub(super) struct Sweeper<'a> {
    pub graph: Streamed<'a>,
    pub automaton: &'a Automaton,
    pub stutter: bool,
}

impl Sweeper<'_> {
    pub fn states(&self) -> Range<u32> {
        0..self.automaton.state_count() as u32
    }

    pub fn field(&self, states: Range<u32>, value: impl Fn(usize, u32) -> u32) -> Result<Field, Error> {
        let count = self.graph.tape.vertex_count();
        let memory = reserve::<u32>(&self.graph.team.run().budget, count * states.len())?;
        let mut values = Vec::with_capacity(count * states.len());
        (0..count).for_each(|local| values.extend(states.clone().map(|state| value(local, state))));
        Ok(Field { states, values, _memory: memory })
    }

    /// Whether `literal` is true where a run leaves `local` by `edge`, a number among all of this process's edges.
    #[inline]
    pub fn holds(&self, literal: Literal, local: usize, edge: Option<usize>) -> bool {
        self.graph.structure.is_true(literal.atom(), local, edge) != literal.is_negative()
    }

    /// Replaces `ways` with the steps from a node of page `number` into `states`, and gives the node.
    #[inline]
    fn source<'p>(
        &self,
        (number, page): (usize, &'p Page),
        (local, state): (usize, u32),
        states: &Range<u32>,
        ways: &'p mut Vec<Way>,
        mut value: impl FnMut(Node) -> u32,
    ) -> Source<'p> {
        let Streamed { structure, tape, team } = self.graph;
        ways.clear();
        let span = &tape.spans[number];
        let edges = page.edges(local);
        let first_edge = span.first_edge + edges.start;
        let repeats = self.stutter || edges.is_empty() && !structure.is_cut(local);
        let choices = || (0..edges.len()).map(Some).chain(repeats.then_some(None));
        let moves = |edge| self.automaton.moves(state, move |literal| self.holds(literal, local, edge));
        let mut add = |choice: Option<usize>, (state, postponed): (u32, u64)| {
            let to =
                Node { vertex: choice.map_or(team.vertex(local), |choice| page.target(edges.start + choice)), state };
            if to.vertex != NO_NUMBER && states.contains(&state) {
                ways.push(Way { choice, to, postponed, value: value(to) });
            }
        };
        if structure.step_atoms.is_empty() {
            moves(None).for_each(|own| choices().for_each(|choice| add(choice, own)));
        } else {
            choices().for_each(|choice| moves(choice.map(|own| first_edge + own)).for_each(|own| add(choice, own)));
        }
        Source { page, local, edges, first_edge, ways }
    }

    /// Gives the nodes at `indices` of `field`, which lie in page `number`, the values that `update` finds for them.
    /// Says whether any changed. Every process must call it, if only to answer the others. With `news`, it passes
    /// over the nodes that those do not concern.
    pub fn update(
        &self,
        field: &mut Field,
        number: usize,
        indices: &[usize],
        mut news: Option<&mut News>,
        update: &mut impl FnMut(&Source, u32) -> u32,
    ) -> Result<bool, Error> {
        let Streamed { tape, team, .. } = self.graph;
        let page = (!indices.is_empty()).then(|| tape.page(number)).transpose()?;
        let nodes = || page.iter().flat_map(|page| indices.iter().map(|&index| ((number, &**page), index)));
        let mut ways = Vec::new();
        let mut questions = vec![Vec::new(); team.count()];
        for (page, index) in nodes().take_while(|_| team.count() > 1) {
            self.source(page, field.place(index), &field.states, &mut ways, |to| {
                let (owner, local) = team.locate(to.vertex);
                if owner != team.rank() {
                    questions[owner].push(field.index(local, to.state) as u64);
                }
                OUT
            });
        }
        let value = |&index: &u64| u64::from(field.values[index as usize]);
        let questions = team.exchange_numbers(questions)?;
        let answers = questions.iter().map(|indices| indices.iter().map(value).collect()).collect();
        let mut answers: Vec<_> = team.exchange_numbers(answers)?.into_iter().map(Vec::into_iter).collect();

        let mut has_changed = false;
        let mut is_garbled = false;
        for (page, index) in nodes() {
            let place @ (local, _) = field.place(index);
            let successors = page.1.edges(local).map(|edge| team.locate(page.1.target(edge)).1);
            if news.as_ref().is_some_and(|news| !news.concern(local, successors)) {
                continue;
            }
            let source = self.source(page, place, &field.states, &mut ways, |to| match team.locate(to.vertex) {
                (owner, local) if owner == team.rank() => field.values[field.index(local, to.state)],
                (owner, _) => answers[owner].next().map(|value| value as u32).unwrap_or_else(|| {
                    is_garbled = true;
                    OUT
                }),
            });
            let value = update(&source, field.values[index]);
            if std::mem::replace(&mut field.values[index], value) != value {
                has_changed = true;
                news.iter_mut().for_each(|news| news.add(local));
            }
        }
        if is_garbled { Err(garbled()) } else { Ok(has_changed) }
    }

    /// Sweeps over the nodes whose values are not [`OUT`] or `settled`, until `update` changes none. Says whether it
    /// changed any.
    pub fn relax(
        &self,
        field: &mut Field,
        settled: u32,
        mut update: impl FnMut(&Source, u32) -> u32,
    ) -> Result<bool, Error> {
        let Streamed { tape, team, .. } = self.graph;
        let mut indices = Vec::new();
        // A process hears nothing of the changes in another.
        let mut news = (team.count() == 1).then(|| News::new(tape.vertex_count(), &team.run().budget)).transpose()?;
        for sweep in 0usize.. {
            let mut has_changed = false;
            let is_backward = sweep.is_multiple_of(2);
            for position in 0..tape.spans.len() {
                let number = if is_backward { tape.spans.len() - 1 - position } else { position };
                let Range { start, end } = tape.spans[number].vertices;
                let all = field.index(start, field.states.start)..field.index(end, field.states.start);
                indices.clear();
                indices.extend(all.filter(|&index| ![OUT, settled].contains(&field.values[index])));
                if is_backward {
                    indices.reverse();
                }
                has_changed |= self.update(field, number, &indices, news.as_mut(), &mut update)?;
            }
            news.iter_mut().for_each(News::end_sweep);
            if !team.any(has_changed)? {
                return Ok(sweep > 0);
            }
        }
        unreachable!("values move only one way")
    }

    /// The nodes that runs from `starts` reach, as a bit for each pair of a vertex and a state.
    pub fn reachable(&self, starts: &FixedBitSet) -> Result<(FixedBitSet, Reservation), Error> {
        let Streamed { tape, team, .. } = self.graph;
        let width = self.automaton.state_count();
        let memory = team.run().budget.reserve((tape.vertex_count() * width / 4) as u64)?;
        let mut reached = FixedBitSet::with_capacity(tape.vertex_count() * width);
        reached.extend(starts.ones().map(|local| local * width));
        let mut expanded = FixedBitSet::with_capacity(reached.len());
        let mut ways = Vec::new();
        while team.any(reached != expanded)? {
            for (number, span) in tape.spans.iter().enumerate() {
                let all = span.vertices.start * width..span.vertices.end * width;
                let mut pending: Vec<_> = all.clone().filter(|&bit| reached[bit] && !expanded[bit]).collect();
                let page = (!pending.is_empty()).then(|| tape.page(number)).transpose()?;
                let mut found = vec![Vec::new(); team.count()];
                while let Some((page, bit)) = page.as_ref().zip(pending.pop()) {
                    expanded.insert(bit);
                    let place = (bit / width, (bit % width) as u32);
                    for Way { to, .. } in self.source((number, page), place, &self.states(), &mut ways, |_| OUT).ways {
                        let (owner, local) = team.locate(to.vertex);
                        let bit = local * width + to.state as usize;
                        if owner != team.rank() {
                            found[owner].push(bit as u64);
                        } else if !reached.put(bit) && all.contains(&bit) {
                            pending.push(bit);
                        }
                    }
                }
                reached.extend(team.exchange_numbers(found)?.into_iter().flatten().map(|bit| bit as usize));
            }
        }
        Ok((reached, memory))
    }
}
