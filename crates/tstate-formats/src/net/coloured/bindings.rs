//! Lists the bindings of one transition that might fire, without trying every combination of colours.
//!
//! Variables get their colours one at a time, and a branch ends as soon as the guard is false or an input arc needs a
//! colour that its place can never hold. A variable that the guard equates with known ones gets just that colour.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::Range;

use tstate::Stop;

use super::terms::{Binding, Term};
use crate::meter::Meter;

/// A token that a transition needs from a place that only ever holds the colours in `possible`, which are ascending.
pub(super) struct Demand<'a> {
    pub token: &'a Term,
    pub possible: &'a [u64],
}

impl Demand<'_> {
    fn can_be_met(&self, binding: &Binding) -> bool {
        match (self.token.value(binding), self.token) {
            (Some(colour), _) => self.possible.binary_search(&colour).is_ok(),
            (None, Term::Tuple(parts)) => {
                let mut known = Vec::new();
                let mut stride = 1;
                for (part, size) in parts.iter().rev() {
                    known.extend(part.value(binding).map(|value| (stride, size, value)));
                    stride *= size;
                }
                let fits = |colour: &u64| known.iter().all(|&(stride, size, value)| colour / stride % size == value);
                self.possible.iter().any(fits)
            }
            (None, _) => true,
        }
    }
}

pub(super) struct Bindings<'a> {
    /// The transition's variables, in the order in which they are bound.
    pub variables: Vec<usize>,
    guard: &'a Term,
    demands: Vec<Demand<'a>>,
    /// Each variable that the guard requires to equal a term, with that term.
    equations: Vec<(usize, &'a Term)>,
    /// Roughly what judging one partial binding costs.
    cost: usize,
}

impl<'a> Bindings<'a> {
    /// `others` are the variables on the arcs.
    pub fn new(guard: &'a Term, demands: Vec<Demand<'a>>, others: impl Iterator<Item = usize>) -> Self {
        let mut equations = Vec::new();
        let mut conjuncts = vec![guard];
        while let Some(conjunct) = conjuncts.pop() {
            match conjunct {
                Term::All(operands) => conjuncts.extend(operands),
                Term::Compare { sides, offset: 0, orderings: [Ordering::Equal] } => {
                    equations
                        .extend([0, 1].map(|side| Some((sides[side].variable()?, &sides[1 - side]))).iter().flatten());
                }
                _ => {}
            }
        }
        // The variables that can end a branch come first, so that it is not tried again for each colour of the rest.
        let mut variables = Vec::new();
        let mut cost = demands.iter().map(|demand| demand.possible.len()).sum::<usize>();
        for term in demands.iter().map(|demand| demand.token).chain([guard]) {
            term.walk(&mut |inner| {
                variables.extend(inner.variable());
                cost += if let Term::Count(bag, _) = inner { bag.most_items() as usize } else { 1 };
            });
        }
        variables.extend(others);
        let mut seen = HashSet::new();
        variables.retain(|&variable| seen.insert(variable));
        Self { variables, guard, demands, equations, cost }
    }

    fn is_possible(&self, binding: &Binding) -> bool {
        self.guard.value(binding) != Some(0) && self.demands.iter().all(|demand| demand.can_be_met(binding))
    }

    fn candidates(&self, variable: usize, size: u64, binding: &Binding) -> Range<u64> {
        let mut forced = self.equations.iter().filter(|(own, _)| *own == variable);
        forced
            .find_map(|(_, term)| term.value(binding))
            .map_or(0..size, |colour| colour..size.min(colour.saturating_add(1)))
    }

    /// Calls `visit` with each binding, in ascending order of the colours of [`Self::variables`]. `sizes` and
    /// `binding`, which is left without colours, have an entry for every variable of the net.
    pub fn each<E: From<Stop>>(
        &self,
        sizes: &[u64],
        binding: &mut Binding,
        meter: &Meter,
        mut visit: impl FnMut(&Binding) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut untried: Vec<Range<u64>> = Vec::new();
        loop {
            meter.work(self.cost)?;
            if self.is_possible(binding) {
                match self.variables.get(untried.len()) {
                    Some(&variable) => untried.push(self.candidates(variable, sizes[variable], binding)),
                    None => visit(binding)?,
                }
            }
            loop {
                let Some(last) = untried.len().checked_sub(1) else { return Ok(()) };
                binding[self.variables[last]] = untried[last].next();
                if binding[self.variables[last]].is_some() {
                    break;
                }
                untried.pop();
            }
        }
    }
}
