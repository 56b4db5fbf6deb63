//! The one typed form of an expression: its names are resolved, and its types are checked.

use std::hash::{Hash, Hasher};

use tstate_core::model::Needs;
use tstate_core::pack::Shape;

use super::actions::ActionPattern;

/// A function of a state and its successors, or of a step. A condition gives 1 or 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// An integer, a truth value, or the position of a variant.
    Constant(i128),
    /// A number in the state.
    Field(Box<Field>),
    /// The variable of a quantifier over a range.
    Variable(Variable),
    /// The user's function with this number.
    Proposition(usize),
    /// The same, after the step.
    PropositionAfter(usize),
    /// Whether the state has no successor.
    Dead,
    /// Whether it may have none.
    ProperEnd,
    /// Whether a step that matches any of these can be taken, even one that a constraint drops.
    Enabled(Vec<ActionPattern>),
    /// Whether the step matches any of these.
    Taken(Vec<ActionPattern>),
    /// An `Enabled` or `Taken` that counts only the steps of the process that the second operand gives.
    OfProcess(Box<[Expr; 2]>),
    /// The number with its sign changed.
    Negate(Box<Expr>),
    /// A sum.
    Sum(Vec<Expr>),
    /// A product.
    Product(Vec<Expr>),
    /// The quotient that goes with [`Remainder`](Self::Remainder).
    Quotient(Box<[Expr; 2]>),
    /// The remainder of a division, which is never negative.
    Remainder(Box<[Expr; 2]>),
    /// A comparison of two values that must both be there.
    Compare(Comparison, Box<[Expr; 2]>),
    /// Equality in which a missing field equals only another missing field.
    Same(Box<[Expr; 2]>),
    /// The same for two fields of this type, with all that is inside them.
    SameWhole(Type, Box<[Expr; 2]>),
    /// Whether a field is there and is this string.
    IsText(Box<Expr>, Box<str>),
    /// Whether a field is there.
    Present(Box<Expr>),
    /// Negation.
    Not(Box<Expr>),
    /// Conjunction, from the left, as far as is needed.
    And(Vec<Expr>),
    /// Disjunction, from the left, as far as is needed.
    Or(Vec<Expr>),
    /// A conjunction, disjunction or sum with an operand for each member of a domain.
    Quantified(Box<Quantified>),
}

/// A quantifier's variable, by the number of quantifiers around it. The innermost with that number is meant.
pub type Variable = usize;

/// A place in the state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The part of the state in which the place always lies. Without `item` and `steps`, it is the place itself.
    pub path: Box<[usize]>,
    /// The variable of a quantifier over a collection, if `steps` start from its item and not from `path`.
    pub item: Option<Variable>,
    /// The rest of the way.
    pub steps: Box<[Index]>,
    /// Whether it is read after the step.
    pub after: bool,
    /// What the user wrote.
    pub text: Box<str>,
    /// Whether having no number there can only mean that the value is absent, as opposed to too large to read.
    pub may_be_absent: bool,
}

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Index {
    /// To the field, variant or item at this position.
    Fixed(usize),
    /// To the item at the position that the expression gives, if that is below the limit.
    Computed(Expr, usize),
    /// To the entry of a map that makes the condition true when the variable is its key.
    Key(Variable, Expr),
}

/// A type that can be compared whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type(pub Box<Shape>);

impl Hash for Type {
    /// The fields that it goes with decide it.
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// `forall`, `exists`, `count` or `sum`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Quantified {
    /// How the values of `body` are joined.
    pub fold: Fold,
    /// What stands for each member in `body`.
    pub variable: Variable,
    /// The members.
    pub domain: Domain,
    /// The operand.
    pub body: Expr,
}

/// How a quantifier joins its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Fold {
    All,
    Any,
    Sum,
}

/// What a quantifier ranges over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// The integers from the first up to the second, which is left out.
    Range([Expr; 2]),
    /// The items of the collection in a field. For a map, 0 picks its keys and 1 its values.
    Items(Expr, Option<usize>),
}

/// A relation between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    #[inline]
    pub(super) fn holds(self, left: i128, right: i128) -> bool {
        match self {
            Self::Equal => left == right,
            Self::NotEqual => left != right,
            Self::Less => left < right,
            Self::AtMost => left <= right,
            Self::Greater => left > right,
            Self::AtLeast => left >= right,
        }
    }
}

impl Field {
    /// Whether `path` is the place itself, in every state.
    #[inline]
    pub fn is_fixed(&self) -> bool {
        self.item.is_none() && self.steps.is_empty()
    }
}

impl Fold {
    pub(super) fn join(self, operands: Vec<Expr>) -> Expr {
        match self {
            Self::All => Expr::And(operands),
            Self::Any => Expr::Or(operands),
            Self::Sum => Expr::Sum(operands),
        }
    }
}

impl Domain {
    fn operands(&self) -> &[Expr] {
        match self {
            Self::Range(ends) => ends,
            Self::Items(collection, _) => std::slice::from_ref(collection),
        }
    }
}

impl Expr {
    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// The operands of an operator. A field and a quantifier have none, though expressions may lie inside them.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Negate(operand) | Self::Not(operand) | Self::IsText(operand, _) | Self::Present(operand) => {
                std::slice::from_ref(operand)
            }
            Self::Sum(operands) | Self::Product(operands) | Self::And(operands) | Self::Or(operands) => operands,
            Self::Compare(_, pair) | Self::Same(pair) | Self::SameWhole(_, pair) => &pair[..],
            Self::Quotient(pair) | Self::Remainder(pair) | Self::OfProcess(pair) => &pair[..],
            _ => &[],
        }
    }

    /// Everything that the expression reads, from the left: its constants, fields, propositions and actions, those in
    /// indexes and quantifiers included.
    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        let all = std::iter::from_fn(move || {
            let next = pending.pop()?;
            match next {
                Self::Field(field) => pending.extend(field.steps.iter().rev().filter_map(|step| match step {
                    Index::Fixed(_) => None,
                    Index::Computed(inside, _) | Index::Key(_, inside) => Some(inside),
                })),
                Self::Quantified(quantified) => {
                    pending.push(&quantified.body);
                    pending.extend(quantified.domain.operands().iter().rev());
                }
                _ => pending.extend(next.operands().iter().rev()),
            }
            Some(next)
        });
        all.filter(|expr| expr.operands().is_empty() && !matches!(expr, Self::Quantified(_)))
    }

    /// The actions that `enabled` and `taken` ask about.
    pub fn actions(&self) -> impl Iterator<Item = &ActionPattern> {
        self.leaves().flat_map(|leaf| match leaf {
            Self::Enabled(patterns) | Self::Taken(patterns) => &patterns[..],
            _ => &[],
        })
    }

    /// The numbers of the user's functions that it calls.
    pub fn propositions(&self) -> impl Iterator<Item = usize> {
        self.leaves().filter_map(|leaf| match leaf {
            Self::Proposition(observer) | Self::PropositionAfter(observer) => Some(*observer),
            _ => None,
        })
    }

    /// What must be known of the state's successors.
    pub fn needs(&self) -> Needs {
        let needs = |leaf: &Self| match leaf {
            Self::Enabled(_) => Needs::Labels,
            Self::Dead => Needs::Successors,
            _ => Needs::State,
        };
        self.leaves().map(needs).max().unwrap_or(Needs::State)
    }

    /// Whether it has a prime or `taken`, and so has a value on a step, not in a state.
    pub fn is_about_step(&self) -> bool {
        self.leaves().any(|leaf| match leaf {
            Self::Field(field) => field.after,
            _ => matches!(leaf, Self::PropositionAfter(_) | Self::Taken(_)),
        })
    }

    /// The expression with its outermost operator worked out, as far as constant operands allow. Whatever would fail
    /// is left to fail when it is evaluated.
    pub(super) fn folded(self) -> Self {
        let constant = |expr: &Self| if let Self::Constant(value) = expr { Some(*value) } else { None };
        let Some(values) = self.operands().iter().map(constant).collect::<Option<Vec<_>>>() else { return self };
        let value = match (&self, &values[..]) {
            (Self::Negate(_), [value]) => value.checked_neg(),
            (Self::Not(_), [value]) => Some((*value == 0).into()),
            (Self::Sum(_), terms) => terms.iter().copied().try_fold(0, i128::checked_add),
            (Self::Product(_), factors) => factors.iter().copied().try_fold(1, i128::checked_mul),
            (Self::Quotient(_), [left, right]) => left.checked_div_euclid(*right),
            (Self::Remainder(_), [left, right]) => left.checked_rem_euclid(*right),
            (Self::Compare(comparison, _), [left, right]) => Some(comparison.holds(*left, *right).into()),
            (Self::Same(_), [left, right]) => Some((left == right).into()),
            _ => None,
        };
        value.map_or(self, Self::Constant)
    }

    /// A conjunction or disjunction without the constants that change nothing, and what follows one that decides it.
    pub(super) fn pruned(self) -> Self {
        let (fold, mut operands) = match self {
            Self::And(operands) => (Fold::All, operands),
            Self::Or(operands) => (Fold::Any, operands),
            other => return other.folded(),
        };
        let neutral = Self::Constant((fold == Fold::All).into());
        operands.retain(|operand| *operand != neutral);
        if let Some(decisive) = operands.iter().position(|operand| matches!(operand, Self::Constant(_))) {
            operands.truncate(decisive + 1);
        }
        if operands.len() > 1 { fold.join(operands) } else { operands.pop().unwrap_or(neutral) }
    }
}
