//! The image of a state graph under a user's function, and whether a run of the image is the image of a run.
//!
//! The image has every run of the system, and maybe more. So what holds of it holds of the system, while a
//! counterexample proves nothing until a concrete run is found that maps to it.

use ahash::AHashMap;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tstate_core::Run;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Model, Needs, Probe, Successors, blame, describe, guard};
use tstate_core::trace::{Trace, trace};
use tstate_core::{Budget, Error, ErrorKind, Reservation, Stop};

use super::Mapping;
use super::listing::{Collector, Listing};
use crate::digraph::{BLOCK, Digraph, NO_VERTEX, Vertex, blocks, reserve};
use crate::shortest::ShortestPaths;
use crate::state_graph::StateGraph;
use crate::temporal::{self, Atoms, Automaton, Formula, Logic, Structure, counterexample};
use crate::vertex_set::VertexSet;

/// What is asked of the abstract states.
pub enum AbstractProperty {
    /// That this observer is true in all of them.
    Invariant(usize),
    /// That an LTL formula is true on every run.
    Ltl {
        /// Its conditions on single states.
        atoms: Atoms,
        /// The formula.
        formula: Formula,
        /// Whether every state may also repeat.
        stutter: bool,
    },
}

impl AbstractProperty {
    /// Reads an LTL formula over the fields and propositions of `abstracted`.
    pub fn ltl(abstracted: &dyn Model, text: &str, stutter: bool) -> Result<Self, Error> {
        let mut atoms = Atoms::default();
        let formula = atoms.parse(abstracted, Logic::Ltl, text)?;
        if atoms.list().iter().any(|atom| atom.tree().needs() != Needs::State || atom.is_about_step()) {
            let message = "an abstraction has no dead ends and no labels, so its formulas cannot use `dead`, \
                           `enabled`, `taken` or primes; keep that fact in the abstract state instead";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(Self::Ltl { atoms, formula, stutter })
    }
}

/// What was found. A counterexample without a concrete trace is spurious.
pub struct Answer {
    /// The number of abstract states.
    pub abstract_states: u64,
    /// A run of the image that breaks the property.
    pub counterexample: Option<Trace<OwnedKey>>,
    /// A run of the system that maps to it.
    pub concrete: Option<Trace<OwnedKey>>,
}

/// Answers `question` on the image of `graph`, from which no constraint may have dropped a step.
pub fn check(
    run: &Run,
    graph: &StateGraph,
    abstracted: &dyn Model,
    map: &Mapping,
    question: &AbstractProperty,
) -> Result<Answer, Error> {
    let model = run.model;
    let budget = &run.budget;
    let collector = Collector::new(run, u64::MAX);
    run.threads.pool()?.install(|| {
        let image = Image::new(graph, abstracted, images(model, graph, map, collector)?, budget)?;
        let (counterexample, concrete) = match question {
            // Only reachable states are mapped, so a bad abstract state always has a real way to it.
            AbstractProperty::Invariant(observer) => {
                let holds = image.truth(&Probe::observer(*observer))?;
                match image.of.iter().position(|&state| !holds[state as usize]) {
                    Some(bad) => {
                        let paths = ShortestPaths::new(graph, budget)?;
                        let bad = bad as Vertex;
                        let states = paths.path(bad).iter().map(|&vertex| image.of[vertex as usize]).collect();
                        (Some(Word { states, loop_start: None }), Some(paths.trace(graph, model, bad)?))
                    }
                    None => (None, None),
                }
            }
            AbstractProperty::Ltl { atoms, formula, stutter } => {
                let word = image.refute(atoms, formula, *stutter)?;
                let lasso = word.as_ref().map(|word| image.run_behind(word, *stutter)).transpose()?.flatten();
                (word, lasso.map(|run| graph.trace(model, run.start, run.steps, run.loop_start)).transpose()?)
            }
        };
        Ok(Answer {
            abstract_states: image.first.len() as u64,
            counterexample: counterexample.map(|word| image.trace(&word)).transpose()?,
            concrete,
        })
    })
}

/// The image of each vertex.
fn images(model: &dyn Model, graph: &StateGraph, map: &Mapping, mut all: Collector) -> Result<Listing, Error> {
    let map_block = |block: std::ops::Range<Vertex>| {
        let mut images = Keys::default();
        for key in block.map(|vertex| graph.key(vertex)) {
            guard(|| map(key, &mut images)).flatten().map_err(|error| blame(error, &mut *model.cursor(false), key))?;
        }
        Ok::<_, Error>(images)
    };
    let end = graph.digraph.vertices().end;
    let round = 8 * BLOCK * rayon::current_num_threads();
    for start in (0..end).step_by(round) {
        let mapped: Vec<_> = blocks(start..end.min(start.saturating_add(round as Vertex))).map(map_block).collect();
        for images in mapped {
            all.extend(&images?)?;
        }
    }
    all.finish()
}

/// A run of the image, as in a [`Trace`]: if it loops, its last state is the one at `loop_start` again.
struct Word {
    states: Vec<Vertex>,
    loop_start: Option<usize>,
}

/// Abstract states are numbered in the order of their first concrete states, so the initial ones come first.
struct Image<'a> {
    concrete: &'a StateGraph,
    abstracted: &'a dyn Model,
    budget: &'a Budget,
    images: Listing,
    /// The abstract state of each concrete one.
    of: Vec<Vertex>,
    /// The first concrete state of each abstract one.
    first: Vec<Vertex>,
    _memory: Reservation,
}

impl<'a> Image<'a> {
    fn new(
        concrete: &'a StateGraph,
        abstracted: &'a dyn Model,
        images: Listing,
        budget: &'a Budget,
    ) -> Result<Self, Stop> {
        let memory = reserve::<[Vertex; 3]>(budget, images.keys.len())?;
        let first_alike = |vertex| images.position(images.keys.get(vertex)).unwrap_or(vertex) as Vertex;
        let (mut of, mut first): (Vec<_>, _) =
            ((0..images.keys.len()).into_par_iter().map(first_alike).collect(), Vec::new());
        for vertex in 0..of.len() {
            if of[vertex] as usize == vertex {
                of[vertex] = first.len() as Vertex;
                first.push(vertex as Vertex);
            } else {
                of[vertex] = of[of[vertex] as usize];
            }
        }
        Ok(Self { concrete, abstracted, budget, images, of, first, _memory: memory })
    }

    fn key(&self, state: Vertex) -> Key<'_> {
        self.images.keys.get(self.first[state as usize] as usize)
    }

    /// The abstract states where `probe` is true.
    fn truth(&self, probe: &Probe) -> Result<FixedBitSet, Error> {
        let evaluate = |block: std::ops::Range<Vertex>| {
            self.budget.check()?;
            let mut cursor = self.abstracted.cursor(false);
            let none = Successors::default();
            let truths = block.map(|state| {
                let truth = guard(|| {
                    cursor.load(self.key(state));
                    (probe.eval)(&*cursor, &none) != 0
                });
                truth.map_err(|error| blame(error, &mut *cursor, self.key(state)))
            });
            truths.collect::<Result<Vec<_>, Error>>()
        };
        let mut truth = FixedBitSet::with_capacity(self.first.len());
        for (index, block) in
            blocks(0..self.first.len() as Vertex).map(evaluate).collect::<Vec<_>>().into_iter().enumerate()
        {
            (index * BLOCK..).zip(block?).for_each(|(state, is_true)| truth.set(state, is_true));
        }
        Ok(truth)
    }

    /// The steps from a concrete state, with their targets. A dead end gets its repeat here, before it is mapped:
    /// otherwise merging it with a live state would hide the run that stops there.
    fn steps(&self, from: Vertex, stutter: bool) -> impl Iterator<Item = (Option<usize>, Vertex)> {
        let graph = &self.concrete.digraph;
        let repeat = (stutter || graph.edges(from).is_empty()).then_some((None, from));
        graph.edges(from).map(|edge| (Some(edge), graph.target(edge))).chain(repeat)
    }

    fn digraph(&self) -> Result<Digraph, Stop> {
        let concrete = &self.concrete.digraph;
        let _pairs = reserve::<[Vertex; 4]>(self.budget, concrete.edge_count() + concrete.vertex_count())?;
        let map_steps = |from| self.steps(from, false).map(move |(_, to)| [from, to].map(|v| self.of[v as usize]));
        let mut pairs: Vec<_> = concrete.vertices().into_par_iter().flat_map_iter(map_steps).collect();
        self.budget.check()?;
        pairs.par_sort_unstable();
        pairs.dedup();
        let memory = reserve::<Vertex>(self.budget, pairs.len() + 2 * self.first.len())?;
        // Every abstract state has a step, so there is one list for each.
        let lists = pairs.chunk_by(|a, b| a[0] == b[0]).map(|list| list.iter().map(|pair| pair[1]));
        Ok(Digraph::from_lists(lists).holding(memory))
    }

    /// A run of the image that breaks `formula`.
    fn refute(&self, atoms: &Atoms, formula: &Formula, stutter: bool) -> Result<Option<Word>, Error> {
        let truths: Vec<_> = atoms.list().iter().map(|atom| self.truth(&atom.probe())).collect::<Result<_, _>>()?;
        let graph = self.digraph()?;
        let automaton = Automaton::refuting(formula, self.budget)?;
        let initial = self.first.partition_point(|&vertex| (vertex as usize) < self.concrete.initial);
        let truths: Vec<_> = truths.into_iter().map(VertexSet::Marked).collect();
        let truths = Vec::from_iter(&truths);
        let lasso = counterexample(Structure::new(&graph, initial, &truths), &automaton, stutter, self.budget)?;
        Ok(lasso.map(|lasso| Word { states: lasso.vertices(&graph).collect(), loop_start: lasso.loop_start }))
    }

    /// A concrete lasso that maps to the lasso `word`, though it may go round that loop several times before it closes.
    /// It is any endless path through the pairs of a concrete state and a place in `word` that it maps to.
    fn run_behind(&self, word: &Word, stutter: bool) -> Result<Option<temporal::GraphPath>, Error> {
        const PAIR_BYTES: usize = 64;
        const STEP_BYTES: usize = 40;
        let after = |place: usize| if place + 2 < word.states.len() { place + 1 } else { word.loop_start.unwrap_or(0) };
        let fits = |&(vertex, place): &(Vertex, usize)| self.of[vertex as usize] == word.states[place];
        let mut pairs: Vec<_> = (0..self.concrete.initial as Vertex).map(|vertex| (vertex, 0)).filter(fits).collect();
        let initial = pairs.len();
        let mut numbers = pairs.iter().copied().zip(0..).collect::<AHashMap<_, Vertex>>();
        let mut offsets = vec![0];
        let mut targets = Vec::new();
        let mut steps = Vec::new();
        let mut memory = self.budget.nothing_yet();
        while let Some(&(vertex, place)) = pairs.get(offsets.len() - 1) {
            if offsets.len() % BLOCK == 0 {
                self.budget.check()?;
                memory.grow_to((pairs.len() * PAIR_BYTES + steps.len() * STEP_BYTES) as u64)?;
            }
            for (step, to) in self.steps(vertex, stutter).filter(|&(_, to)| fits(&(to, after(place)))) {
                targets.push(*numbers.entry((to, after(place))).or_insert_with_key(|&pair| {
                    pairs.push(pair);
                    (pairs.len() - 1) as Vertex
                }));
                steps.push(step);
            }
            if pairs.len() >= NO_VERTEX as usize {
                return Err(Stop::Memory.into());
            }
            offsets.push(targets.len());
        }
        // A pair with no step is where the concrete run parts from `word`, so it must not repeat as a dead end does.
        let product = Digraph::from_parts(offsets, targets);
        let mut cut = FixedBitSet::with_capacity(pairs.len());
        cut.insert_range(..);
        let structure = Structure { cut: Some(&cut), ..Structure::new(&product, initial, &[]) };
        Ok(counterexample(structure, &Automaton::any_run(), false, self.budget)?.map(|lasso| temporal::GraphPath {
            start: pairs[lasso.start as usize].0,
            steps: lasso.steps.iter().map(|step| step.and_then(|edge| steps[edge])).collect(),
            loop_start: lasso.loop_start,
        }))
    }

    fn trace(&self, word: &Word) -> Result<Trace<OwnedKey>, Error> {
        let mut cursor = self.abstracted.cursor(false);
        let step = |&state: &Vertex| Ok((None, self.key(state).owned(), describe(&mut *cursor, self.key(state))?));
        Ok(trace(word.states.iter().map(step).collect::<Result<Vec<_>, Error>>()?, word.loop_start))
    }
}
