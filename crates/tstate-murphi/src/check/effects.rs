//! What code reads and writes, which tells whether it changes the state, and whether the order of a loop can matter.

use crate::ir::Register;
use crate::program::MAX_STATE_BITS;
use crate::source::Span;
use crate::types::{Kind, Type};

/// Beyond this many different accesses, all that is kept is that anything may be touched.
const MAX_ACCESSES: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// A variable, by an address that only it has.
    Variable(usize),
    /// What a caller passes as the parameter at this position.
    Parameter(usize),
    Anything,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Field(usize),
    /// With the register of the quantifier or parameter that is the whole index, if one is.
    Item(Option<Register>),
}

/// A variable, or a part of one.
#[derive(Clone)]
pub struct Region {
    pub root: Root,
    pub root_type: Type,
    pub path: Vec<Step>,
}

/// Accesses of one kind can be done in any order, unless that kind is `Write` or `Recurse`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Touch {
    Read,
    Write,
    /// Stores a constant code.
    Assign(i64),
    /// Adds a constant that has this sign.
    Count(i64),
    /// Adds an item to a multiset.
    Insert,
    /// Stands for all that a call does, in the function that it calls.
    Recurse,
}

#[derive(Clone)]
pub struct Access {
    pub region: Region,
    pub touch: Touch,
}

#[derive(Clone, Default)]
pub struct Effects {
    pub accesses: Vec<Access>,
    /// The constant that each `return` gives, if it gives one.
    pub returns: Vec<Option<i64>>,
    pub clears_id: Option<Span>,
    /// Whether there is an `assume` or a `cover` statement, for which it matters what has failed before it.
    pub is_ordered: bool,
    /// How many iterations and calls there can be that have not been counted against the limit.
    pub steps: i64,
    /// Whether any are counted.
    pub spends_fuel: bool,
}

impl Root {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Variable(address) if address >= MAX_STATE_BITS)
    }
}

fn contains(whole: &Type, part: &Type) -> bool {
    whole == part
        || match &whole.kind {
            Kind::Record(fields) => fields.iter().any(|field| contains(&field.ty, part)),
            Kind::Array { item, .. } | Kind::Multiset { item, .. } => contains(item, part),
            _ => false,
        }
}

impl Region {
    /// Whether the two can overlap when `binder` has a different value for each.
    fn may_meet(&self, other: &Self, binder: Register) -> bool {
        match (self.root, other.root) {
            (Root::Anything, _) | (_, Root::Anything) => true,
            (one, another) if one == another => !self.path.iter().zip(&other.path).any(|steps| match steps {
                (Step::Field(one), Step::Field(another)) => one != another,
                (one, another) => one == another && *one == Step::Item(Some(binder)),
            }),
            (Root::Variable(_), Root::Variable(_)) => false,
            (one, another) if one.is_local() || another.is_local() => false,
            _ => contains(&self.root_type, &other.root_type) || contains(&other.root_type, &self.root_type),
        }
    }
}

impl Access {
    /// Forgets which part of the variable is touched, and how it is written.
    pub fn widen(&mut self) {
        self.region.path.clear();
        self.touch = self.touch.min(Touch::Write);
    }
}

impl Effects {
    pub fn writes(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.touch != Touch::Read)
    }

    /// Adds the effects of code that runs `times` times.
    pub fn absorb(&mut self, mut other: Self, times: i64) {
        self.accesses.append(&mut other.accesses);
        self.returns.append(&mut other.returns);
        self.clears_id = self.clears_id.or(other.clears_id);
        self.steps = self.steps.saturating_add(other.steps.saturating_mul(times));
        self.is_ordered |= other.is_ordered;
        self.spends_fuel |= other.spends_fuel;
    }

    /// Many calls of a large function would otherwise fill the memory.
    pub fn keep_short(&mut self) {
        if self.accesses.len() > 8 * MAX_ACCESSES {
            self.tidy();
        }
    }

    /// Drops repeats, and keeps the list short.
    pub fn tidy(&mut self) {
        fn key(access: &Access) -> (Root, &[Step], Touch) {
            (access.region.root, &access.region.path, access.touch)
        }
        let sort = |accesses: &mut Vec<Access>| {
            accesses.sort_by(|one, other| key(one).cmp(&key(other)));
            accesses.dedup_by(|one, other| key(one) == key(other));
        };
        sort(&mut self.accesses);
        if self.accesses.len() > MAX_ACCESSES {
            for access in self.accesses.iter_mut().filter(|access| access.touch != Touch::Recurse) {
                access.widen();
                if matches!(access.region.root, Root::Variable(address) if address < MAX_STATE_BITS) {
                    access.region.root = Root::Anything;
                }
            }
            sort(&mut self.accesses);
        }
    }

    /// Whether running this code for each value of `binder` surely has one result in every order. `stops_early` says
    /// that some values may be skipped.
    pub fn commute(&mut self, binder: Register, stops_early: bool) -> bool {
        self.tidy();
        if self.is_ordered {
            return false;
        } else if stops_early {
            let returns_alike = self.returns.iter().all(|value| value.is_some() && *value == self.returns[0]);
            return returns_alike && self.writes().next().is_none();
        }
        self.accesses.len() <= MAX_ACCESSES
            && self.writes().all(|write| {
                self.accesses.iter().all(|other| {
                    write.touch == other.touch && !matches!(write.touch, Touch::Write | Touch::Recurse)
                        || !write.region.may_meet(&other.region, binder)
                })
            })
    }
}
