//! An expression bound to a model: what it reads, and its value in a state.

use tstate_core::model::{Needs, StateView, Successors};
use tstate_core::{Error, ErrorKind};

use super::actions::ActionPattern;

/// A function of a state and its successors. A condition gives 1 or 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// An integer, a truth value, or the position of a variant.
    Constant(i128),
    /// A number in the state.
    Field(Field),
    /// The user's function, by its number for [`StateView::observe`].
    Proposition(usize),
    /// Whether the state has no successor.
    Dead,
    /// Whether a step that matches any of these can be taken, even one that a constraint drops.
    Enabled(Vec<ActionPattern>),
    /// The number with its sign changed.
    Negate(Box<Expr>),
    /// A sum.
    Sum(Vec<Expr>),
    /// A product.
    Product(Vec<Expr>),
    /// A comparison of two values that must both be there.
    Compare(Comparison, Box<[Expr; 2]>),
    /// Equality in which a missing field equals only another missing field.
    Same(Box<[Expr; 2]>),
    /// Negation.
    Not(Box<Expr>),
    /// Conjunction, from the left, as far as is needed.
    And(Vec<Expr>),
    /// Disjunction, from the left, as far as is needed.
    Or(Vec<Expr>),
}

/// A place in the state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The path for [`StateView::field`].
    pub path: Box<[usize]>,
    /// What the user wrote.
    pub text: Box<str>,
    /// Whether having no number there can only mean that the value is absent, as opposed to too large to read.
    pub may_be_absent: bool,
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

/// Unwinds to the [`guard`](tstate_core::model::guard) that every evaluation runs under, which adds the state. That
/// calls no panic hook, and keeps a `Result` off the hot path.
#[cold]
fn fail(message: String) -> ! {
    std::panic::resume_unwind(Box::new(Error::new(ErrorKind::OutOfRange, message)))
}

#[cold]
fn overflow() -> i128 {
    fail("arithmetic in an expression overflowed a signed 128-bit integer".into())
}

impl Field {
    #[inline]
    fn read(&self, cursor: &dyn StateView) -> i128 {
        cursor.field(&self.path).unwrap_or_else(|| self.missing())
    }

    #[cold]
    fn missing(&self) -> i128 {
        let cause = match self.may_be_absent {
            true => "has no value here; test for it first, as in `x != None && x > 0` or `len(q) > 0 -> q[0] > 0`",
            false => "has no value that fits a signed 128-bit integer",
        };
        fail(format!("an expression reads `{}`, which {cause}", self.text))
    }
}

impl Expr {
    pub(super) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// The expressions directly inside this one.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Constant(_) | Self::Field(_) | Self::Proposition(_) | Self::Dead | Self::Enabled(_) => &[],
            Self::Negate(operand) | Self::Not(operand) => std::slice::from_ref(operand),
            Self::Sum(operands) | Self::Product(operands) | Self::And(operands) | Self::Or(operands) => operands,
            Self::Compare(_, pair) | Self::Same(pair) => &pair[..],
        }
    }

    /// Everything that the expression reads, from the left: its constants, fields, propositions, `dead` and `enabled`.
    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        let all =
            std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(next.operands().iter().rev())));
        all.filter(|expr| expr.operands().is_empty())
    }

    /// The actions that `enabled` asks about.
    pub fn actions(&self) -> impl Iterator<Item = &ActionPattern> {
        self.leaves().flat_map(|leaf| if let Self::Enabled(patterns) = leaf { &patterns[..] } else { &[] })
    }

    /// What must be computed before [`eval`](Self::eval).
    pub fn needs(&self) -> Needs {
        let needs = |leaf: &Self| match leaf {
            Self::Enabled(_) => Needs::Labels,
            Self::Dead => Needs::Successors,
            _ => Needs::State,
        };
        self.leaves().map(needs).max().unwrap_or(Needs::State)
    }

    /// The value in the cursor's state. Call it under [`guard`](tstate_core::model::guard), which turns a missing
    /// value or an overflow into an error.
    #[inline]
    pub fn eval(&self, cursor: &dyn StateView, successors: &Successors) -> i128 {
        match self {
            Self::Constant(value) => *value,
            Self::Field(field) => field.read(cursor),
            _ => self.eval_compound(cursor, successors),
        }
    }

    fn eval_compound(&self, cursor: &dyn StateView, successors: &Successors) -> i128 {
        let eval = |expr: &Self| expr.eval(cursor, successors);
        let if_present = |expr: &Self| match expr {
            Self::Field(field) if field.may_be_absent => cursor.field(&field.path),
            _ => Some(eval(expr)),
        };
        i128::from(match self {
            Self::Constant(_) | Self::Field(_) => return eval(self),
            Self::Negate(operand) => return eval(operand).checked_neg().unwrap_or_else(overflow),
            Self::Sum(terms) => return terms.iter().map(eval).try_fold(0, i128::checked_add).unwrap_or_else(overflow),
            Self::Product(factors) => {
                return factors.iter().map(eval).try_fold(1, i128::checked_mul).unwrap_or_else(overflow);
            }
            Self::Proposition(observer) => cursor.observe(*observer) != 0,
            Self::Dead => successors.is_dead_end(),
            Self::Enabled(patterns) => patterns.iter().any(|pattern| is_enabled(pattern, successors)),
            Self::Compare(comparison, pair) => {
                let order = eval(&pair[0]).cmp(&eval(&pair[1]));
                match comparison {
                    Comparison::Equal => order.is_eq(),
                    Comparison::NotEqual => order.is_ne(),
                    Comparison::Less => order.is_lt(),
                    Comparison::AtMost => order.is_le(),
                    Comparison::Greater => order.is_gt(),
                    Comparison::AtLeast => order.is_ge(),
                }
            }
            Self::Same(pair) => if_present(&pair[0]) == if_present(&pair[1]),
            Self::Not(operand) => eval(operand) == 0,
            Self::And(operands) => operands.iter().all(|operand| eval(operand) != 0),
            Self::Or(operands) => operands.iter().any(|operand| eval(operand) != 0),
        })
    }
}

#[inline]
pub(super) fn is_enabled(pattern: &ActionPattern, successors: &Successors) -> bool {
    successors.actions.iter().any(|&label| pattern.matches(label))
}
