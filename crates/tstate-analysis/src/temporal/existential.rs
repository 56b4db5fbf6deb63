//! CTL with only existential operators, so that each operator that is true has a path to show for it.

use super::formula::Formula;
use crate::expression::{Modality, Quantifier};

/// A CTL formula, ready for a [`CtlChecker`](super::CtlChecker).
#[derive(Clone, Debug)]
pub enum Ctl {
    /// A condition on one state, by its number.
    Atom(usize),
    /// Negation.
    Not(Box<Ctl>),
    /// A conjunction or disjunction. With no operands it is a constant.
    Junction {
        /// Whether it is a conjunction.
        all: bool,
        /// The operands.
        operands: Vec<Ctl>,
    },
    /// Exclusive or.
    Differ(Box<[Ctl; 2]>),
    /// `EX`.
    Next(Box<Ctl>),
    /// Every other temporal operator.
    Until(Box<Until>),
}

/// Some path keeps to `hold` up to a `goal`.
#[derive(Clone, Debug)]
pub struct Until {
    pub(super) hold: Ctl,
    pub(super) goal: Ctl,
    /// Whether `hold` must be true at the goal too.
    pub(super) inclusive: bool,
    /// Whether a complete, fair path that keeps to `hold` will do as well.
    pub(super) weak: bool,
}

impl Ctl {
    /// The CTL formula `formula`.
    pub fn new(formula: &Formula) -> Self {
        let each = |operands: &[Formula]| operands.iter().map(Self::new).collect();
        match formula {
            Formula::Constant(value) => Self::constant(*value),
            Formula::Atom(atom) => Self::Atom(*atom),
            Formula::Not(operand) => Self::new(operand).negated(),
            Formula::And(operands) => Self::Junction { all: true, operands: each(operands) },
            Formula::Or(operands) => Self::Junction { all: false, operands: each(operands) },
            Formula::Iff(pair) => Self::Differ(Box::new([Self::new(&pair[0]), Self::new(&pair[1])])).negated(),
            Formula::Temporal(quantifier, modality, operands) => {
                Self::temporal(quantifier.expect("a CTL operator has a quantifier"), *modality, each(operands))
            }
        }
    }

    #[inline(never)]
    fn temporal(quantifier: Quantifier, modality: Modality, operands: Vec<Self>) -> Self {
        let universal = quantifier == Quantifier::All;
        let dual = |formula: Self| if universal { formula.negated() } else { formula };
        let mut operands = operands.into_iter().rev().map(dual);
        let right = operands.next().expect("an operator has an operand");
        let left = operands.next().unwrap_or_else(|| dual(Self::constant(modality == Modality::Finally)));
        // The negation of an until is a release of the negations, with weak and strong exchanged.
        let (release, weak) = match modality {
            Modality::Next => return dual(Self::Next(Box::new(right))),
            Modality::Finally | Modality::Until => (universal, universal),
            Modality::Globally | Modality::Release => (!universal, !universal),
            Modality::WeakUntil => (universal, !universal),
        };
        let (hold, goal) = if release { (right, left) } else { (left, right) };
        dual(Self::Until(Box::new(Until { hold, goal, inclusive: release, weak })))
    }

    fn constant(value: bool) -> Self {
        Self::Junction { all: value, operands: Vec::new() }
    }

    fn negated(self) -> Self {
        match self {
            Self::Not(operand) => *operand,
            Self::Junction { all, operands } if operands.is_empty() => Self::constant(!all),
            _ => Self::Not(Box::new(self)),
        }
    }

    /// `p`, if this is `EF p`.
    pub(super) fn reached(&self) -> Option<&Self> {
        let Self::Until(until) = self else { return None };
        let free = matches!(&until.hold, Self::Junction { all: true, operands } if operands.is_empty());
        (free && !until.weak).then_some(&until.goal)
    }

    pub(super) fn is_temporal(&self) -> bool {
        match self {
            Self::Atom(_) => false,
            Self::Not(operand) => operand.is_temporal(),
            Self::Junction { operands, .. } => operands.iter().any(Self::is_temporal),
            Self::Differ(pair) => pair.iter().any(Self::is_temporal),
            Self::Next(_) | Self::Until(_) => true,
        }
    }

    /// Whether one path can be the reason that this has `value`.
    pub(super) fn may_have_path(&self, value: bool) -> bool {
        match self {
            Self::Atom(_) | Self::Differ(_) => false,
            Self::Not(operand) => operand.may_have_path(!value),
            Self::Junction { all, operands } => {
                let one_decides = *all != value || operands.iter().filter(|operand| operand.is_temporal()).count() == 1;
                one_decides && operands.iter().any(|operand| operand.may_have_path(value))
            }
            Self::Next(_) | Self::Until(_) => value,
        }
    }

    /// Whether having `value` in part of a graph means having it in the whole, because it rests only on paths that
    /// exist.
    pub fn survives_growth(&self, value: bool) -> bool {
        match self {
            Self::Atom(_) | Self::Differ(_) => !self.is_temporal(),
            Self::Not(operand) => operand.survives_growth(!value),
            Self::Junction { operands, .. } => operands.iter().all(|operand| operand.survives_growth(value)),
            Self::Next(operand) => value && operand.survives_growth(true),
            Self::Until(until) => value && until.hold.survives_growth(true) && until.goal.survives_growth(true),
        }
    }
}
