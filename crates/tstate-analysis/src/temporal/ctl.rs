//! CTL, by the set of vertices that satisfies each subformula.
//!
//! Fairness changes only the operators that ask for an endless path. Any finite path goes on to a fair one, since it
//! can enter a terminal component and take every edge there in turn.

use std::borrow::Cow;
use std::cell::OnceCell;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use tstate_core::{Budget, Stop};

use super::existential::Until;
use super::fair_components::fair_nodes;
use super::lasso::{Search, lasso};
use super::product::{Node, Product};
use super::{Automaton, Ctl, GraphPath, Structure};
use crate::bits::Bits;
use crate::components::{Groups, components};
use crate::digraph::{Digraph, Vertex, blocks};

/// Checks CTL formulas over one structure, and keeps what they can share.
pub struct CtlChecker<'a> {
    structure: Structure<'a>,
    budget: &'a Budget,
    reversed: OnceCell<Digraph>,
    terminal_components: OnceCell<Groups>,
}

fn cached<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Stop>) -> Result<&T, Stop> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// Whether `test` passes for every operand, or with `every` false for some.
fn quantify(operands: &[Ctl], every: bool, test: impl Fn(&Ctl) -> Result<bool, Stop>) -> Result<bool, Stop> {
    for operand in operands {
        if test(operand)? != every {
            return Ok(!every);
        }
    }
    Ok(every)
}

impl<'a> CtlChecker<'a> {
    /// A checker that has done no work yet.
    pub fn new(structure: Structure<'a>, budget: &'a Budget) -> Self {
        Self { structure, budget, reversed: OnceCell::new(), terminal_components: OnceCell::new() }
    }

    /// Whether `formula` is true in every initial vertex, and a path that shows why for its outermost operator.
    ///
    /// Each operator takes linear time, and `EG` and its kin that much again for each strongly fair set at worst.
    pub fn check(&self, formula: &Ctl) -> Result<(bool, Option<GraphPath>), Stop> {
        let holds = self.initially(formula, true)?;
        Ok((holds, self.evidence(formula, holds, &self.initial())?))
    }

    /// The first initial vertex in which `formula` is false.
    pub fn failing_start(&self, formula: &Ctl) -> Result<Option<Vertex>, Stop> {
        let first = self.having(formula, false)?.minimum();
        Ok(first.filter(|&vertex| vertex < self.structure.initial_count).map(|vertex| vertex as Vertex))
    }

    fn vertex_count(&self) -> usize {
        self.structure.graph.vertex_count()
    }

    fn initial(&self) -> FixedBitSet {
        let mut initial = FixedBitSet::with_capacity(self.structure.initial_count);
        initial.insert_range(..);
        initial
    }

    /// Whether `formula` has `value` in every initial vertex. The outer operators often need no set of their own.
    fn initially(&self, formula: &Ctl, value: bool) -> Result<bool, Stop> {
        let one_start = self.structure.initial_count == 1;
        match (formula, formula.reached()) {
            (Ctl::Not(operand), _) => self.initially(operand, !value),
            (Ctl::Junction { all, operands }, _) if *all == value || one_start => {
                quantify(operands, *all == value, |operand| self.initially(operand, value))
            }
            (_, Some(goal)) if !value || one_start => Ok(self.everywhere(goal, false)? != value),
            _ => Ok(self.having(formula, value)?.contains_all_in_range(..self.structure.initial_count)),
        }
    }

    /// Whether `formula` has `value` in every vertex.
    fn everywhere(&self, formula: &Ctl, value: bool) -> Result<bool, Stop> {
        match (formula, formula.reached()) {
            (Ctl::Not(operand), _) => self.everywhere(operand, !value),
            (Ctl::Junction { all, operands }, _) if *all == value => {
                quantify(operands, true, |operand| self.everywhere(operand, value))
            }
            (_, Some(goal)) if !value => self.everywhere(goal, false),
            (_, Some(goal)) => {
                let goal = self.satisfying(goal)?;
                let has_goal = |members: &[Vertex]| members.iter().any(|&vertex| goal.contains(vertex as usize));
                Ok(cached(&self.terminal_components, || self.find_terminal_components())?.iter().all(has_goal))
            }
            _ => Ok(self.having(formula, value)?.is_full()),
        }
    }

    fn find_terminal_components(&self) -> Result<Groups, Stop> {
        let graph = self.structure.graph;
        crate::attractors::minimal(graph, &components(graph, self.budget)?, self.budget)
    }

    /// The vertices in which `formula` has `value`.
    fn having(&self, formula: &Ctl, value: bool) -> Result<Cow<'a, FixedBitSet>, Stop> {
        let mut set = self.satisfying(formula)?;
        if !value {
            set.to_mut().toggle_range(..);
        }
        Ok(set)
    }

    fn satisfying(&self, formula: &Ctl) -> Result<Cow<'a, FixedBitSet>, Stop> {
        self.budget.check()?;
        let _memory = self.budget.reserve(self.vertex_count() as u64 / 4)?;
        match formula {
            Ctl::Atom(atom) => Ok(Cow::Borrowed(self.structure.atoms[*atom])),
            Ctl::Not(operand) => self.having(operand, false),
            Ctl::Junction { all, operands } => self.junction(*all, operands).map(Cow::Owned),
            Ctl::Differ(pair) => Ok(Cow::Owned(&*self.satisfying(&pair[0])? ^ &*self.satisfying(&pair[1])?)),
            Ctl::Next(operand) => self.before(&*self.satisfying(operand)?).map(Cow::Owned),
            Ctl::Until(until) => self.operands(until).and_then(|sets| self.until(sets, until.weak)).map(Cow::Owned),
        }
    }

    fn junction(&self, all: bool, operands: &[Ctl]) -> Result<FixedBitSet, Stop> {
        let mut set = FixedBitSet::with_capacity(self.vertex_count());
        set.set_range(.., all);
        for operand in operands {
            let other = self.satisfying(operand)?;
            if all { set.intersect_with(&other) } else { set.union_with(&other) }
        }
        Ok(set)
    }

    fn collect(&self, bits: &Bits) -> FixedBitSet {
        let mut set = FixedBitSet::with_capacity(self.vertex_count());
        set.extend(bits.iter());
        set
    }

    /// The vertices with a successor in `set`.
    fn before(&self, set: &FixedBitSet) -> Result<FixedBitSet, Stop> {
        let graph = self.structure.graph;
        let found = Bits::new(self.vertex_count(), self.budget)?;
        let leads_there = |&vertex: &Vertex| graph.successors(vertex).iter().any(|&to| set.contains(to as usize));
        blocks(graph.vertices()).try_for_each(|block| {
            found.extend(block.filter(leads_there).map(|vertex| vertex as usize));
            self.budget.check()
        })?;
        Ok(self.collect(&found))
    }

    /// Where a path may go on, and where it may stop.
    fn operands(&self, until: &Until) -> Result<[FixedBitSet; 2], Stop> {
        let hold = self.satisfying(&until.hold)?.into_owned();
        let mut goal = self.satisfying(&until.goal)?.into_owned();
        if until.inclusive {
            goal.intersect_with(&hold);
        }
        Ok([hold, goal])
    }

    #[inline(never)]
    fn until(&self, [hold, goal]: [FixedBitSet; 2], weak: bool) -> Result<FixedBitSet, Stop> {
        let found = match weak {
            true => self.inside(&hold, |product| self.on_fair_loops(product))?,
            false => Bits::new(self.vertex_count(), self.budget)?,
        };
        found.extend(goal.ones());
        let reversed = cached(&self.reversed, || self.structure.graph.reversed(self.budget))?;
        found.close(true, self.budget, |vertex, earlier| {
            let sources = reversed.successors(vertex as Vertex).iter().map(|&source| source as usize);
            earlier.extend(sources.filter(|&source| hold.contains(source)));
        })?;
        Ok(self.collect(&found))
    }

    /// Calls `work` with the product whose steps leave only vertices in `hold`, and whose nodes are the vertices.
    fn inside<T>(&self, hold: &FixedBitSet, work: impl FnOnce(&Product) -> T) -> T {
        work(&Product::new(Structure { atoms: &[hold], ..self.structure }, &Automaton::always(), false))
    }

    /// A dead end repeats in a product, so it is a fair loop by itself.
    fn on_fair_loops(&self, product: &Product) -> Result<Bits, Stop> {
        let all = product.node_set(self.budget)?;
        all.extend(0..self.vertex_count());
        fair_nodes(product, &all, self.budget)
    }

    /// A path that shows `formula` to have `value` in one of `starts`, which are initial, if one path can show that.
    fn evidence(&self, formula: &Ctl, value: bool, starts: &FixedBitSet) -> Result<Option<GraphPath>, Stop> {
        match formula {
            Ctl::Not(operand) => self.evidence(operand, !value, starts),
            Ctl::Junction { all, operands } if *all != value => {
                for operand in operands.iter().filter(|operand| operand.may_have_path(value)) {
                    if !self.initially(operand, !value)?
                        && let Some(run) = self.evidence(operand, value, starts)?
                    {
                        return Ok(Some(run));
                    }
                }
                Ok(None)
            }
            Ctl::Junction { operands, .. } if formula.may_have_path(value) => {
                let temporal = operands.iter().find(|operand| operand.is_temporal()).expect("it may have a path");
                self.evidence(temporal, value, &(starts & &*self.having(formula, value)?))
            }
            Ctl::Next(operand) if value => {
                let graph = self.structure.graph;
                let goal = self.satisfying(operand)?;
                let mut steps = starts.ones().flat_map(|at| graph.edges(at as Vertex).map(move |edge| (at, edge)));
                let step = steps.find(|&(_, edge)| goal.contains(graph.target(edge) as usize));
                Ok(step.map(|(at, edge)| GraphPath { start: at as Vertex, steps: vec![Some(edge)], loop_start: None }))
            }
            Ctl::Until(until) if value => self.witness(until, starts),
            _ => Ok(None),
        }
    }

    fn witness(&self, until: &Until, starts: &FixedBitSet) -> Result<Option<GraphPath>, Stop> {
        let [hold, goal] = self.operands(until)?;
        let starts = (0..self.structure.initial_count as Vertex).filter(|&vertex| starts.contains(vertex as usize));
        self.inside(&hold, |product| {
            if !goal.is_clear() {
                let is_goal = |node: Node| goal.contains(node.vertex as usize);
                if let Some((start, steps)) =
                    Search::new(product, self.budget)?.path_to_node(starts.clone(), is_goal)?
                {
                    let steps = steps.into_iter().map(|step| step.edge).collect();
                    return Ok(Some(GraphPath { start: start.vertex, steps, loop_start: None }));
                }
            }
            if !until.weak {
                return Ok(None);
            }
            let mut run = lasso(product, starts, &self.on_fair_loops(product)?, self.budget)?;
            // In CTL a path stops at a dead end.
            if let Some(run) = &mut run
                && run.steps.pop_if(|step| step.is_none()).is_some()
            {
                run.loop_start = None;
            }
            Ok(run)
        })
    }
}
