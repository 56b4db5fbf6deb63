//! The operators of temporal logic on a graph that is in memory, each in linear time.

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tstate_core::{Budget, Error, Reservation, Stop};

use super::automaton::Automaton;
use super::fair_components::fair_nodes;
use super::lasso::{Search, lasso};
use super::paths::Paths;
use super::product::{Node, Product};
use super::shortcut::shortened;
use super::structure::{GraphPath, Structure, Walk};
use crate::bits::{Bits, ones};
use crate::components::components;
use crate::digraph::{Digraph, Vertex, blocks, reserve};
use crate::vertex_set::VertexSet;

/// A structure, and what the operators on it can share.
pub struct InMemory<'a> {
    structure: Structure<'a>,
    budget: &'a Budget,
    reversed: OnceCell<Digraph>,
    terminals: OnceCell<Terminals>,
}

/// The components that no edge leaves.
struct Terminals {
    count: usize,
    /// For each vertex, the one that it lies in, or `u32::MAX`.
    of: Vec<u32>,
    _memory: Reservation,
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Stop>) -> Result<&T, Stop> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl<'a> InMemory<'a> {
    /// Nothing is worked out yet.
    pub fn new(structure: Structure<'a>, budget: &'a Budget) -> Self {
        Self { structure, budget, reversed: OnceCell::new(), terminals: OnceCell::new() }
    }

    fn find_terminals(&self) -> Result<Terminals, Stop> {
        let graph = self.structure.graph;
        let groups = crate::attractors::minimal(graph, &components(graph, self.budget)?, self.budget)?;
        let memory = reserve::<u32>(self.budget, self.vertex_count())?;
        let mut of = vec![u32::MAX; self.vertex_count()];
        for (component, members) in (0..).zip(groups.iter()) {
            members.iter().for_each(|&vertex| of[vertex as usize] = component);
        }
        Ok(Terminals { count: groups.count(), of, _memory: memory })
    }

    fn collect(&self, bits: &Bits) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.vertex_count());
        set.extend(bits.iter());
        set
    }

    /// Calls `work` with the product whose steps leave only vertices in `hold`, and whose nodes are the vertices.
    fn inside<T>(&self, hold: &FixedBitSet, work: impl FnOnce(&Product) -> T) -> T {
        let hold = VertexSet::Marked(hold.clone());
        let structure = Structure { atoms: &[&hold], step_atoms: &[], ..self.structure };
        work(&Product::new(structure, &Automaton::always(), false))
    }

    /// A dead end repeats in a product, so it is a fair loop by itself.
    fn on_fair_loops(&self, product: &Product) -> Result<Bits, Stop> {
        let all = product.node_set(self.budget)?;
        all.insert_below(self.vertex_count());
        fair_nodes(product, &all, self.budget)
    }

    fn among(&self, starts: &FixedBitSet) -> impl Iterator<Item = Vertex> + Clone {
        (0..self.structure.initial_count as Vertex).filter(|&vertex| starts.contains(vertex as usize))
    }
}

impl Paths for InMemory<'_> {
    fn vertex_count(&self) -> usize {
        self.structure.graph.vertex_count()
    }

    fn counterexample(&self, automaton: &Automaton, stutter: bool) -> Result<Option<Walk>, Error> {
        Ok(counterexample(self.structure, automaton, stutter, self.budget)?.map(|run| run.walk(self.structure.graph)))
    }

    fn before(&self, set: &FixedBitSet) -> Result<FixedBitSet, Error> {
        let graph = self.structure.graph;
        let budget = self.budget;
        let found = Bits::new(self.vertex_count(), budget)?;
        let leads_there = |&vertex: &Vertex| graph.successors(vertex).iter().any(|&to| set.contains(to as usize));
        blocks(graph.vertices()).try_for_each(|block| {
            found.extend(block.filter(leads_there).map(|vertex| vertex as usize));
            budget.check()
        })?;
        Ok(self.collect(&found))
    }

    fn until(&self, [hold, goal]: &[FixedBitSet; 2], weak: bool) -> Result<FixedBitSet, Error> {
        let found = match weak {
            true => self.inside(hold, |product| self.on_fair_loops(product))?,
            false => Bits::new(self.vertex_count(), self.budget)?,
        };
        found.extend(goal.ones());
        let reversed = cached(&self.reversed, || self.structure.graph.reversed(self.budget))?;
        found.close(true, self.budget, |index, bits, earlier| {
            let sources = ones(index, bits).flat_map(|vertex| reversed.successors(vertex as Vertex));
            let sources = sources.map(|&source| source as usize).filter(|&source| hold.contains(source));
            sources.for_each(|source| earlier.push(source));
        })?;
        Ok(self.collect(&found))
    }

    fn always_reaches(&self, goal: &mut dyn Iterator<Item = usize>) -> Result<bool, Error> {
        let Terminals { count, of, .. } = cached(&self.terminals, || self.find_terminals())?;
        let mut met = FixedBitSet::with_capacity(*count);
        let components = goal.map(|vertex| of[vertex] as usize).filter(|own| own < count);
        Ok(components.filter(|&own| !met.put(own)).take(*count).count() == *count)
    }

    fn step_to(&self, starts: &FixedBitSet, goal: &FixedBitSet) -> Result<Option<Walk>, Error> {
        Ok(self.among(starts).find_map(|start| {
            let choice = self.structure.graph.successors(start).iter().position(|&to| goal.contains(to as usize))?;
            Some(Walk { start: start as usize, choices: vec![Some(choice)], loop_start: None })
        }))
    }

    fn path_to(&self, starts: &FixedBitSet, [hold, goal]: &[FixedBitSet; 2]) -> Result<Option<Walk>, Error> {
        let is_goal = |node: Node| goal.contains(node.vertex as usize);
        let path =
            self.inside(hold, |product| Search::new(product, self.budget)?.path_to_node(self.among(starts), is_goal))?;
        Ok(path.map(|(start, steps)| {
            let steps = steps.into_iter().map(|step| step.edge).collect();
            GraphPath { start: start.vertex, steps, loop_start: None }.walk(self.structure.graph)
        }))
    }

    fn lasso(&self, starts: &FixedBitSet, hold: &FixedBitSet) -> Result<Option<Walk>, Error> {
        let run = self
            .inside(hold, |product| lasso(product, self.among(starts), &self.on_fair_loops(product)?, self.budget))?;
        Ok(run.map(|run| run.walk(self.structure.graph)))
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
    let fair = fair_nodes(&product, &product.reachable(budget)?, budget)?;
    let lasso = lasso(&product, 0..structure.initial_count as Vertex, &fair, budget)?;
    lasso.map(|lasso| shortened(&product, lasso, budget)).transpose()
}
