//! The guards and inscriptions of a coloured net, and their values under a binding that may be partial.

use std::cmp::Ordering;
use std::sync::Arc;

/// The colour of each variable, where it has one yet.
pub(super) type Binding = [Option<u64>];

/// Colours and how often each occurs.
pub(super) type Items = Vec<(u64, u64)>;

/// A colour, a number, or a truth value as 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    Constant(u64),
    Variable(usize),
    Rotated {
        of: Box<Term>,
        by: u64,
        size: u64,
    },
    /// Each part with the size of its domain.
    Tuple(Vec<(Term, u64)>),
    Mapped(Box<Term>, Arc<[u64]>),
    Not(Box<Term>),
    All(Vec<Term>),
    /// Whether the left side plus `offset` stands to the right in one of `orderings`.
    Compare {
        sides: Box<[Term; 2]>,
        offset: i128,
        orderings: &'static [Ordering],
    },
    /// The tokens of one colour, or of all.
    Count(Box<Bag>, Option<Box<Term>>),
}

/// A multiset of colours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Bag {
    One(Term),
    /// Each colour below this number, once.
    First(u64),
    Scaled(Term, Box<Bag>),
    Sum(Vec<Bag>),
    /// The first less the others, where no count falls below zero.
    Difference(Vec<Bag>),
    /// All tuples of the parts, each of which has the size of its domain.
    Product(Vec<(Bag, u64)>),
}

impl Term {
    pub fn tuple(mut parts: Vec<(Self, u64)>) -> Self {
        if parts.len() == 1 { parts.remove(0).0 } else { Self::Tuple(parts) }
    }

    pub fn negated(self) -> Self {
        if let Self::Not(inner) = self { *inner } else { Self::Not(Box::new(self)) }
    }

    pub fn any(options: Vec<Self>) -> Self {
        Self::All(options.into_iter().map(Self::negated).collect()).negated()
    }

    /// The value, unless it depends on a variable that has no colour yet.
    pub(super) fn value(&self, binding: &Binding) -> Option<u64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Variable(variable) => binding[*variable],
            Self::Rotated { of, by, size } => {
                Some(((u128::from(of.value(binding)?) + u128::from(*by)) % u128::from(*size)) as u64)
            }
            Self::Tuple(parts) => {
                parts.iter().try_fold(0, |colour, (part, size)| Some(colour * size + part.value(binding)?))
            }
            Self::Mapped(of, table) => Some(table[of.value(binding)? as usize]),
            Self::Not(operand) => Some(1 - operand.value(binding)?),
            Self::All(operands) => {
                let mut verdict = Some(1);
                for operand in operands {
                    match operand.value(binding) {
                        Some(0) => return Some(0),
                        None => verdict = None,
                        Some(_) => {}
                    }
                }
                verdict
            }
            Self::Compare { sides, offset, orderings } => {
                let left = i128::from(sides[0].value(binding)?) + offset;
                Some(orderings.contains(&left.cmp(&sides[1].value(binding)?.into())).into())
            }
            Self::Count(bag, only) => {
                let only = if let Some(only) = only { Some(only.value(binding)?) } else { None };
                let items =
                    bag.items(binding)?.into_iter().filter(|&(colour, _)| only.is_none_or(|only| only == colour));
                Some(items.fold(0, |total, (_, count)| total.saturating_add(count)))
            }
        }
    }

    /// Calls `visit` with this term and each one inside it.
    pub(super) fn walk<'t>(&'t self, visit: &mut dyn FnMut(&'t Self)) {
        visit(self);
        match self {
            Self::Constant(_) | Self::Variable(_) => {}
            Self::Rotated { of, .. } | Self::Mapped(of, _) | Self::Not(of) => of.walk(visit),
            Self::Tuple(parts) => parts.iter().for_each(|(part, _)| part.walk(visit)),
            Self::All(operands) => operands.iter().for_each(|operand| operand.walk(visit)),
            Self::Compare { sides, .. } => sides.iter().for_each(|side| side.walk(visit)),
            Self::Count(bag, only) => {
                bag.walk(visit);
                only.iter().for_each(|only| only.walk(visit));
            }
        }
    }

    pub(super) fn variable(&self) -> Option<usize> {
        if let Self::Variable(variable) = self { Some(*variable) } else { None }
    }
}

impl Bag {
    pub fn product(parts: Vec<(Self, u64)>) -> Self {
        let single =
            |(part, size): &(Self, u64)| if let Self::One(term) = part { Some((term.clone(), *size)) } else { None };
        match parts.iter().map(single).collect() {
            Some(terms) => Self::One(Term::tuple(terms)),
            None => Self::Product(parts),
        }
    }

    /// A bound on the entries that evaluating it lists.
    pub fn most_items(&self) -> u64 {
        match self {
            Self::One(_) => 1,
            Self::First(size) => *size,
            Self::Scaled(_, bag) => bag.most_items(),
            Self::Sum(bags) | Self::Difference(bags) => bags.iter().map(Self::most_items).fold(0, u64::saturating_add),
            Self::Product(parts) => parts.iter().map(|(part, _)| part.most_items().max(1)).fold(1, u64::saturating_mul),
        }
    }

    pub(super) fn walk<'t>(&'t self, visit: &mut dyn FnMut(&'t Term)) {
        match self {
            Self::One(term) => term.walk(visit),
            Self::First(_) => {}
            Self::Scaled(times, bag) => {
                times.walk(visit);
                bag.walk(visit);
            }
            Self::Sum(bags) | Self::Difference(bags) => bags.iter().for_each(|bag| bag.walk(visit)),
            Self::Product(parts) => parts.iter().for_each(|(part, _)| part.walk(visit)),
        }
    }

    pub fn variables(&self) -> Vec<usize> {
        let mut variables = Vec::new();
        self.walk(&mut |term| variables.extend(term.variable()));
        variables
    }

    /// Adds to `terms` some whose colour is in the multiset under every binding.
    pub(super) fn certain<'t>(&'t self, terms: &mut Vec<&'t Term>) {
        match self {
            Self::One(term) => terms.push(term),
            Self::Scaled(Term::Constant(1..), bag) => bag.certain(terms),
            Self::Sum(bags) => bags.iter().for_each(|bag| bag.certain(terms)),
            _ => {}
        }
    }

    /// The colours that occur, in ascending order, unless they depend on a variable that has no colour yet.
    pub(super) fn items(&self, binding: &Binding) -> Option<Items> {
        let mut items = Items::new();
        self.list(binding, 1, &mut items)?;
        items.sort_unstable();
        items.dedup_by(|later, earlier| {
            let is_repeat = later.0 == earlier.0;
            earlier.1 = earlier.1.saturating_add(if is_repeat { later.1 } else { 0 });
            is_repeat
        });
        items.retain(|&(_, count)| count > 0);
        Some(items)
    }

    fn list(&self, binding: &Binding, times: u64, out: &mut Items) -> Option<()> {
        match self {
            Self::One(term) => out.push((term.value(binding)?, times)),
            Self::First(size) => out.extend((0..*size).map(|colour| (colour, times))),
            Self::Scaled(factor, bag) => bag.list(binding, times.saturating_mul(factor.value(binding)?), out)?,
            Self::Sum(bags) => bags.iter().try_for_each(|bag| bag.list(binding, times, out))?,
            Self::Difference(bags) => {
                let mut rest = bags[0].items(binding)?;
                for bag in &bags[1..] {
                    for (colour, count) in bag.items(binding)? {
                        if let Ok(at) = rest.binary_search_by_key(&colour, |&(colour, _)| colour) {
                            rest[at].1 = rest[at].1.saturating_sub(count);
                        }
                    }
                }
                out.extend(rest.into_iter().map(|(colour, count)| (colour, count.saturating_mul(times))));
            }
            Self::Product(parts) => {
                let mut tuples = vec![(0, times)];
                for (part, size) in parts {
                    let items = part.items(binding)?;
                    let extend = |&(prefix, outer): &(u64, u64)| {
                        items.iter().map(move |&(colour, inner)| (prefix * size + colour, outer.saturating_mul(inner)))
                    };
                    tuples = tuples.iter().flat_map(extend).collect();
                }
                out.append(&mut tuples);
            }
        }
        Some(())
    }
}
