//! What an unfolded net remembers of its coloured form, so that markings and steps are shown in the file's terms.

use std::cmp::Ordering;
use std::ops::Range;

use tstate::Value;

use super::sorts::{Domain, Sorts, Variable};

#[derive(Clone, Debug)]
pub(crate) struct Colouring {
    pub(super) sorts: Sorts,
    pub(super) variables: Vec<Variable>,
    /// The ids of the coloured places.
    pub ids: Vec<String>,
    pub places: Vec<ColouredPlace>,
    /// The colour of each unfolded place. They ascend within a coloured place.
    pub(super) colours: Vec<u64>,
    pub(super) transitions: Vec<ColouredTransition>,
}

#[derive(Clone, Debug)]
pub(crate) struct ColouredPlace {
    pub(super) domain: Domain,
    pub unfolded: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct ColouredTransition {
    pub variables: Vec<usize>,
    pub unfolded: Range<usize>,
    /// The colours of the variables, binding after binding. The bindings are in ascending order.
    pub values: Vec<u64>,
}

impl ColouredTransition {
    pub fn binding(&self, binding: usize) -> &[u64] {
        &self.values[binding * self.variables.len()..][..self.variables.len()]
    }

    /// The number of the binding that has these `values`, if there is one.
    pub fn find(&self, values: &[u64]) -> Option<usize> {
        let mut range = 0..self.unfolded.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            match self.binding(middle).cmp(values) {
                Ordering::Less => range.start = middle + 1,
                Ordering::Greater => range.end = middle,
                Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}

impl Colouring {
    /// The coloured place that an unfolded one is part of.
    pub fn owner(&self, unfolded: usize) -> usize {
        self.places.partition_point(|place| place.unfolded.end <= unfolded)
    }

    /// The unfolded place for `colour` in `place`, if there is one.
    pub(super) fn find(&self, place: usize, colour: u64) -> Option<usize> {
        let unfolded = &self.places[place].unfolded;
        self.colours[unfolded.clone()].binary_search(&colour).ok().map(|at| unfolded.start + at)
    }

    /// The tokens in each coloured place, of all colours.
    pub fn totals(&self, counts: &[u64]) -> Vec<u64> {
        self.places.iter().map(|place| counts[place.unfolded.clone()].iter().sum()).collect()
    }

    /// A marking by coloured place: a count for a place of dots, and otherwise a count for each colour that it holds.
    pub fn marking(&self, counts: &[u64]) -> Value {
        let contents = |ColouredPlace { domain, unfolded }: &ColouredPlace| {
            if domain.is_empty() {
                return Value::Int(counts[unfolded.start].into());
            }
            let entry = |at: usize| (self.sorts.colour_name(domain, self.colours[at]), Value::Int(counts[at].into()));
            Value::Struct(unfolded.clone().filter(|&at| counts[at] > 0).map(entry).collect())
        };
        Value::Struct(self.ids.iter().cloned().zip(self.places.iter().map(contents)).collect())
    }

    /// The colour of each variable in one binding of a transition, in the order of their declarations.
    pub fn binding(&self, transition: usize, binding: usize) -> Value {
        let transition = &self.transitions[transition];
        let mut pairs: Vec<_> = transition.variables.iter().zip(transition.binding(binding)).collect();
        pairs.sort_unstable();
        let entry = |(&variable, &colour): (&usize, &u64)| {
            let Variable { name, domain } = &self.variables[variable];
            (name.clone(), Value::Name(self.sorts.colour_name(domain, colour)))
        };
        Value::Struct(pairs.into_iter().map(entry).collect())
    }
}
