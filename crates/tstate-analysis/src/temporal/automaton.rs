//! Generalised Büchi automata with acceptance on transitions, laid out by strongly connected component.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tstate_core::{Budget, Error};

use super::formula::Formula;
use super::normal_form::Literal;
use super::tableau::{TableauState, tableau, too_large};
use crate::components::components;
use crate::digraph::Digraph;

/// Accepts the runs that break an LTL formula. State 0 is initial.
#[derive(Debug)]
pub struct Automaton {
    /// The ways out of each state.
    pub(super) branches: Vec<Vec<Branch>>,
    /// The components in which a run can stay for ever and be accepted.
    pub(super) groups: Vec<AutomatonComponent>,
}

/// All the transitions from one state to another.
#[derive(Debug)]
pub(super) struct Branch {
    pub target: u32,
    /// The literals that must hold in the vertex being left, and the untils that this puts off, as bits of the group.
    pub options: Vec<(Vec<Literal>, u64)>,
}

#[derive(Debug)]
pub(super) struct AutomatonComponent {
    pub states: Range<u32>,
    /// Of each list, some literal must hold infinitely often.
    pub recurring: Vec<Vec<Literal>>,
}

impl Automaton {
    /// The automaton for the negation of the LTL formula `formula`.
    ///
    /// # Errors
    /// `Unsupported` past 50,000 states or a fixed amount of work, and `Incomplete` if the budget runs out.
    pub fn refuting(formula: &Formula, budget: &Budget) -> Result<Self, Error> {
        let states = tableau(formula, budget)?;
        let graph = Digraph::from_lists(states.iter().map(|state| state.moves.iter().map(|(_, target)| *target)));
        let components = components(&graph, budget)?;
        let members = components.members(budget)?;
        let untils = members.iter().map(|members| untils_if_accepting(&states, members));
        let untils: Vec<_> = untils.collect();

        // A state that leads to no accepting component would only make the product larger.
        let mut useful: Vec<_> =
            graph.vertices().map(|state| untils[components.of(state) as usize].is_some()).collect();
        let mut pending: Vec<_> = graph.vertices().filter(|&state| useful[state as usize]).collect();
        let reversed = graph.reversed(budget)?;
        while let Some(state) = pending.pop() {
            let is_new = |&&earlier: &&u32| !std::mem::replace(&mut useful[earlier as usize], true);
            pending.extend(reversed.successors(state).iter().filter(is_new));
        }
        let order = members.iter().flatten().filter(|&&state| state == 0 || useful[state as usize]);
        let numbers: BTreeMap<u32, u32> = order.clone().copied().zip(0..).collect();

        let mut groups = Vec::new();
        for (members, untils) in members.iter().zip(&untils).filter_map(|(a, b)| Some((a, b.as_ref()?))) {
            if untils.len() > u64::BITS as usize {
                return Err(too_large("64 eventualities in one loop"));
            }
            let first = numbers[&members[0]];
            let recurring = states[members[0] as usize].recurring.clone();
            groups.push(AutomatonComponent { states: first..first + members.len() as u32, recurring });
        }
        let branches_of = |&state: &u32| {
            let untils = untils[components.of(state) as usize].as_deref().unwrap_or_default();
            let mut options = BTreeMap::<u32, Vec<_>>::new();
            for (step, target) in states[state as usize].moves.iter().filter(|(_, target)| useful[*target as usize]) {
                let bits = step.postponed.iter().filter_map(|until| untils.binary_search(until).ok());
                let postponed = bits.fold(0, |mask, bit| mask | 1 << bit);
                options.entry(numbers[target]).or_default().push((step.guard.clone(), postponed));
            }
            options.into_iter().map(|(target, options)| Branch { target, options }).collect()
        };
        Ok(Self { branches: order.map(branches_of).collect(), groups })
    }

    /// Accepts every run.
    pub fn any_run() -> Self {
        Self::staying(Vec::new())
    }

    /// Accepts the runs on which atom 0 is always true.
    pub(super) fn always() -> Self {
        Self::staying(vec![Literal::positive(0)])
    }

    fn staying(guard: Vec<Literal>) -> Self {
        let stay = Branch { target: 0, options: vec![(guard, 0)] };
        Self { branches: vec![vec![stay]], groups: vec![AutomatonComponent { states: 0..1, recurring: Vec::new() }] }
    }

    /// The states that it can enter from `state` where the literals that pass `holds` are true, each with the untils
    /// that every way there puts off. A loop can take each of those ways in turn, so one step stands for them all.
    #[inline]
    pub(super) fn moves(&self, state: u32, holds: impl Fn(Literal) -> bool) -> impl Iterator<Item = (u32, u64)> {
        self.branches[state as usize].iter().filter_map(move |branch| {
            let open = branch.options.iter().filter(|(guard, _)| guard.iter().all(|&literal| holds(literal)));
            Some((branch.target, open.map(|(_, postponed)| *postponed).reduce(|a, b| a & b)?))
        })
    }

    /// Every literal that it reads, some of them several times.
    pub(super) fn literals(&self) -> impl Iterator<Item = Literal> {
        let guards = self.branches.iter().flatten().flat_map(|branch| &branch.options).map(|(guard, _)| guard);
        guards.chain(self.groups.iter().flat_map(|group| &group.recurring)).flatten().copied()
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.branches.len()
    }
}

/// The untils that moves inside a component put off, unless it has no such move or all of them put off the same one.
fn untils_if_accepting(states: &[TableauState], members: &[u32]) -> Option<Vec<u32>> {
    let moves = members.iter().flat_map(|&state| &states[state as usize].moves);
    let inside = moves.filter(|(_, target)| members.binary_search(target).is_ok()).map(|(step, _)| &step.postponed);
    let for_ever = |until| inside.clone().all(|postponed| postponed.contains(until));
    let accepting = !inside.clone().next()?.iter().any(for_ever);
    accepting.then(|| inside.flatten().copied().collect::<BTreeSet<_>>().into_iter().collect())
}
