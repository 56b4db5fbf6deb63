//! The value of an expression in a state, or on a step.

use std::cell::Cell;

use smallvec::SmallVec;
use tstate_core::action::ActionId;
use tstate_core::model::{StateView, Successors};
use tstate_core::pack::Shape;
use tstate_core::{Error, ErrorKind};

use super::actions::ActionPattern;
use super::tree::{Domain, Expr, Field, Fold, Index, Quantified, Variable};

/// The most operands that quantifiers may work out for one state. No limit or signal can end an evaluation.
pub const MAX_ITERATIONS: u32 = 1 << 24;

/// Where a step leads, and how.
#[derive(Clone, Copy)]
pub struct Move<'a> {
    /// The state after the step.
    pub after: &'a dyn StateView,
    /// Its label, or `None` for a repeat, which takes no action.
    pub label: Option<Option<ActionId>>,
}

type Path = SmallVec<[usize; 12]>;

#[derive(Clone, Copy)]
struct Scope<'a> {
    state: &'a dyn StateView,
    successors: &'a Successors,
    step: Option<Move<'a>>,
    innermost: Option<&'a Binding<'a>>,
    iterations: &'a Cell<u32>,
}

/// What a variable stands for: a number if it is over a range, and a place if it is over a collection.
struct Binding<'a> {
    variable: Variable,
    number: i128,
    item: &'a [usize],
    outer: Option<&'a Binding<'a>>,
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

#[cold]
fn missing(field: &Field) -> ! {
    let cause = match field.may_be_absent {
        true => "has no value here; test for it first, as in `x != None && x > 0` or `len(q) > 0 -> q[0] > 0`",
        false => "has no value that fits a signed 128-bit integer",
    };
    fail(format!("an expression reads `{}`, which {cause}", field.text))
}

impl Expr {
    /// The value in `state`. Call it under [`guard`](tstate_core::model::guard), which turns a missing value or an
    /// overflow into an error.
    #[inline]
    pub fn eval(&self, state: &dyn StateView, successors: &Successors) -> i128 {
        self.eval_on(state, successors, None)
    }

    /// As [`eval`](Self::eval). An expression that [is about a step](Self::is_about_step) needs one.
    #[inline]
    pub fn eval_on(&self, state: &dyn StateView, successors: &Successors, step: Option<Move>) -> i128 {
        Scope { state, successors, step, innermost: None, iterations: &Cell::new(0) }.eval(self)
    }

    fn as_field(&self) -> &Field {
        let Self::Field(field) = self else { unreachable!("this operator is bound only to fields") };
        field
    }
}

impl Scope<'_> {
    #[inline]
    fn eval(&self, expr: &Expr) -> i128 {
        match expr {
            Expr::Constant(value) => *value,
            Expr::Field(field) => self.read(field).unwrap_or_else(|| missing(field)),
            _ => self.compound(expr),
        }
    }

    fn compound(&self, expr: &Expr) -> i128 {
        let eval = |expr: &Expr| self.eval(expr);
        let if_present = |expr: &Expr| match expr {
            Expr::Field(field) if field.may_be_absent => self.read(field),
            _ => Some(eval(expr)),
        };
        i128::from(match expr {
            Expr::Constant(_) | Expr::Field(_) => return eval(expr),
            Expr::Variable(variable) => return self.binding(*variable).number,
            Expr::Negate(operand) => return eval(operand).checked_neg().unwrap_or_else(overflow),
            Expr::Sum(terms) => return terms.iter().map(eval).try_fold(0, i128::checked_add).unwrap_or_else(overflow),
            Expr::Product(factors) => {
                return factors.iter().map(eval).try_fold(1, i128::checked_mul).unwrap_or_else(overflow);
            }
            Expr::Quotient(pair) => return self.divide(pair, i128::checked_div_euclid),
            Expr::Remainder(pair) => return self.divide(pair, i128::checked_rem_euclid),
            Expr::Quantified(quantified) => return self.quantified(quantified),
            Expr::Proposition(observer) => self.state.observe(*observer) != 0,
            Expr::PropositionAfter(observer) => self.step().after.observe(*observer) != 0,
            Expr::Dead => self.successors.is_dead_end(),
            Expr::ProperEnd => self.state.is_proper_end(),
            Expr::Enabled(_) | Expr::Taken(_) => self.has_step(expr, None),
            Expr::OfProcess(pair) => self.has_step(&pair[0], Some(eval(&pair[1]))),
            Expr::Compare(comparison, pair) => comparison.holds(eval(&pair[0]), eval(&pair[1])),
            Expr::Same(pair) => if_present(&pair[0]) == if_present(&pair[1]),
            Expr::SameWhole(whole, pair) => self.same_whole(&whole.0, pair),
            Expr::IsText(field, text) => self.is_text(field.as_field(), text),
            Expr::Present(field) => self.read(field.as_field()).is_some(),
            Expr::Not(operand) => eval(operand) == 0,
            Expr::And(operands) => operands.iter().all(|operand| eval(operand) != 0),
            Expr::Or(operands) => operands.iter().any(|operand| eval(operand) != 0),
        })
    }

    fn step(&self) -> Move<'_> {
        self.step.expect("an expression about a step is evaluated on one")
    }

    fn divide(&self, [left, right]: &[Expr; 2], divide: fn(i128, i128) -> Option<i128>) -> i128 {
        match (self.eval(left), self.eval(right)) {
            (_, 0) => fail("an expression divides by zero".into()),
            (dividend, divisor) => divide(dividend, divisor).unwrap_or_else(overflow),
        }
    }

    fn has_step(&self, test: &Expr, process: Option<i128>) -> bool {
        let matches = |patterns: &[ActionPattern], label: Option<ActionId>| {
            let acting = label.and_then(|label| label.process).map(|acting| acting as i128);
            (process.is_none() || process == acting) && patterns.iter().any(|pattern| pattern.matches(label))
        };
        match test {
            Expr::Enabled(patterns) => self.successors.actions.iter().any(|&label| matches(patterns, label)),
            Expr::Taken(patterns) => self.step().label.is_some_and(|label| matches(patterns, label)),
            _ => unreachable!("only `enabled` and `taken` have a process"),
        }
    }

    fn binding(&self, variable: Variable) -> &Binding<'_> {
        let mut bindings = std::iter::successors(self.innermost, |binding| binding.outer);
        bindings.find(|binding| binding.variable == variable).expect("a variable lies inside its quantifier")
    }

    /// The value of `body` for one member of a domain.
    fn instance(&self, variable: Variable, number: i128, item: &[usize], body: &Expr) -> i128 {
        if self.iterations.replace(self.iterations.get() + 1) == MAX_ITERATIONS {
            fail(format!("the quantifiers in an expression take more than {MAX_ITERATIONS} turns in one state"));
        }
        let binding = Binding { variable, number, item, outer: self.innermost };
        Scope { innermost: Some(&binding), ..*self }.eval(body)
    }

    #[inline(never)]
    fn quantified(&self, Quantified { fold, variable, domain, body }: &Quantified) -> i128 {
        match domain {
            Domain::Range([start, end]) => {
                let members = self.eval(start)..self.eval(end);
                join(*fold, members.map(|number| self.instance(*variable, number, &[], body)))
            }
            Domain::Items(collection, side) => {
                let field = collection.as_field();
                let mut value = self.locate(field);
                let len = value.number().unwrap_or_else(|| missing(field));
                let depth = value.path.len();
                value.path.extend([0].into_iter().chain(*side));
                let instance = |position| {
                    value.path[depth] = position;
                    self.instance(*variable, 0, &value.path, body)
                };
                join(*fold, (0..len as usize).map(instance))
            }
        }
    }

    #[inline]
    fn read(&self, field: &Field) -> Option<i128> {
        if field.is_fixed() && !field.after { self.state.field(&field.path) } else { self.read_located(field) }
    }

    #[inline(never)]
    fn read_located(&self, field: &Field) -> Option<i128> {
        self.locate(field).number()
    }

    fn locate<'s>(&'s self, field: &'s Field) -> Located<'s> {
        let state = if field.after { self.step().after } else { self.state };
        let start = field.item.map_or(&*field.path, |variable| self.binding(variable).item);
        let mut value = Located { state, field, path: Path::from_slice(start), exists: true };
        for step in &field.steps {
            let position = match step {
                Index::Fixed(position) => Some(*position),
                Index::Computed(index, limit) => usize::try_from(self.eval(index)).ok().filter(|index| index < limit),
                Index::Key(variable, is_wanted) => (0..value.number().unwrap_or(0) as usize).find(|&position| {
                    value.path.extend([position, 0]);
                    let found = self.instance(*variable, 0, &value.path, is_wanted) != 0;
                    value.path.truncate(value.path.len() - 2);
                    found
                }),
            };
            value.exists &= position.is_some();
            value.path.push(position.unwrap_or(0));
        }
        value
    }

    #[inline(never)]
    fn same_whole(&self, shape: &Shape, pair: &[Expr; 2]) -> bool {
        same(shape, &mut self.locate(pair[0].as_field()), &mut self.locate(pair[1].as_field()))
    }

    #[inline(never)]
    fn is_text(&self, field: &Field, text: &str) -> bool {
        self.locate(field).bytes().is_some_and(|bytes| *bytes == *text.as_bytes())
    }
}

fn join(fold: Fold, mut values: impl Iterator<Item = i128>) -> i128 {
    match fold {
        Fold::All => values.all(|value| value != 0).into(),
        Fold::Any => values.any(|value| value != 0).into(),
        Fold::Sum => values.try_fold(0, i128::checked_add).unwrap_or_else(overflow),
    }
}

/// A field whose indexes have been worked out.
struct Located<'a> {
    state: &'a dyn StateView,
    field: &'a Field,
    path: Path,
    /// False if an index or a key led nowhere.
    exists: bool,
}

impl Located<'_> {
    fn number(&self) -> Option<i128> {
        if self.exists { self.state.field(&self.path) } else { None }
    }

    fn inside(&mut self, position: usize) -> Option<i128> {
        self.path.push(position);
        let number = self.number();
        self.path.pop();
        number
    }

    /// The string here. A hand-written `Pack` may give its length for every path, which must not pass for its bytes.
    fn bytes(&mut self) -> Option<SmallVec<[u8; 32]>> {
        let len = self.number()? as usize;
        let bytes: Option<_> = (0..len).map(|position| u8::try_from(self.inside(position)?).ok()).collect();
        if bytes.is_none() || self.inside(len).is_some() {
            fail(format!("`{}` cannot be compared, because its type does not give a string's bytes", self.field.text));
        }
        bytes
    }
}

fn same(shape: &Shape, left: &mut Located, right: &mut Located) -> bool {
    let number = match shape {
        Shape::Text => return left.bytes() == right.bytes(),
        Shape::Struct(_) | Shape::Tuple(_) => 0,
        _ => match (left.number(), right.number()) {
            (Some(number), Some(other)) if number == other => number as usize,
            // A `u128` that is too large has no number either, and must not pass for absent.
            (None, None) if matches!(shape, Shape::Int { min: 0, max: i128::MAX }) => {
                missing(&Field { may_be_absent: false, ..left.field.clone() })
            }
            (number, other) => return number == other,
        },
    };
    let mut same_at = |steps: &[usize], shape: &Shape| {
        left.path.extend_from_slice(steps);
        right.path.extend_from_slice(steps);
        let is_same = same(shape, left, right);
        left.path.truncate(left.path.len() - steps.len());
        right.path.truncate(right.path.len() - steps.len());
        is_same
    };
    match shape {
        Shape::Struct(parts) => parts.iter().enumerate().all(|(position, (_, part))| same_at(&[position], part)),
        Shape::Tuple(parts) => parts.iter().enumerate().all(|(position, part)| same_at(&[position], part)),
        Shape::Enum(variants) => same_at(&[number], &variants[number].1),
        Shape::Array(item, _) | Shape::List(item) | Shape::Set(item) => (0..number).all(|at| same_at(&[at], item)),
        Shape::Map(key, value) => (0..number).all(|at| same_at(&[at, 0], key) && same_at(&[at, 1], value)),
        _ => true,
    }
}
