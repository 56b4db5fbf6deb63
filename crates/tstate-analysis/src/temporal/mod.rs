//! LTL and CTL under weak and strong fairness, over any [`Digraph`] whose vertices are marked with atoms.
//!
//! A formula is parsed into a [`Formula`] over numbered [`Atoms`]. The caller evaluates the atoms in every vertex, and
//! describes the graph as a [`Structure`]. LTL then goes through an [`Automaton`] and [`counterexample`], and CTL
//! through a [`CtlChecker`]. Everything but parsing uses rayon, so call it inside the run's pool.

mod automaton;
mod ctl;
mod existential;
mod fair_components;
mod fairness;
mod formula;
mod labels;
mod lasso;
mod normal_form;
mod product;
mod shortcut;
mod tableau;
mod tally;

use fixedbitset::FixedBitSet;
use tstate_core::{Budget, Stop};

pub use automaton::Automaton;
pub use ctl::CtlChecker;
pub use existential::Ctl;
pub use fairness::{Assumption, Fairness};
pub use formula::{Atoms, Formula, Logic};
pub use labels::Labels;

use crate::digraph::{Digraph, Vertex};
use product::Product;

/// A graph whose runs are to be judged.
#[derive(Clone, Copy)]
pub struct Structure<'a> {
    /// The steps. Every vertex must be reachable from an initial one.
    pub graph: &'a Digraph,
    /// The vertices below this are initial.
    pub initial_count: usize,
    /// For each atom, the vertices where it is true.
    pub atoms: &'a [&'a FixedBitSet],
    /// The vertices that have successors outside the graph, and so are no dead ends.
    pub cut: Option<&'a FixedBitSet>,
    /// Which runs count.
    pub fairness: &'a Fairness<'a>,
}

impl<'a> Structure<'a> {
    /// A whole graph, without fairness.
    pub fn new(graph: &'a Digraph, initial_count: usize, atoms: &'a [&'a FixedBitSet]) -> Self {
        static NONE: Fairness = Fairness::NONE;
        Self { graph, initial_count, atoms, cut: None, fairness: &NONE }
    }

    #[inline]
    fn is_dead_end(&self, vertex: Vertex) -> bool {
        self.graph.edges(vertex).is_empty() && !self.cut.is_some_and(|cut| cut.contains(vertex as usize))
    }
}

/// A path from an initial vertex, which may end in a loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphPath {
    /// The initial vertex.
    pub start: Vertex,
    /// The edge of each step, or `None` where the vertex repeats.
    pub steps: Vec<Option<usize>>,
    /// For a lasso, the number of steps before the loop. The last step leads back to the vertex that those reach.
    pub loop_start: Option<usize>,
}

impl GraphPath {
    /// The start, then the vertex after each step.
    pub fn vertices(&self, graph: &Digraph) -> impl Iterator<Item = Vertex> {
        let follow = |at: &mut Vertex, step: &Option<usize>| {
            *at = step.map_or(*at, |edge| graph.target(edge));
            Some(*at)
        };
        std::iter::once(self.start).chain(self.steps.iter().scan(self.start, follow))
    }
}

/// A fair lasso that breaks the formula that `automaton` was built from, or `None` if the formula holds.
///
/// A dead end repeats for ever, and with `stutter` any vertex may repeat. The lasso is the same at any thread count.
///
/// The search takes a bit for each pair of a vertex and an automaton state. Edges are stored only for one accepting
/// component of the automaton at a time.
pub fn counterexample(
    structure: Structure,
    automaton: &Automaton,
    stutter: bool,
    budget: &Budget,
) -> Result<Option<GraphPath>, Stop> {
    let product = Product::new(structure, automaton, stutter);
    let fair = fair_components::fair_nodes(&product, &product.reachable(budget)?, budget)?;
    let lasso = lasso::lasso(&product, 0..structure.initial_count as Vertex, &fair, budget)?;
    lasso.map(|lasso| shortcut::shortened(&product, lasso, budget)).transpose()
}
