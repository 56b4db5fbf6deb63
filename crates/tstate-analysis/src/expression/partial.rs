//! Judges a condition when only some fields are known, by the range of values that each operator can still give.

use tstate_core::model::{Model, StateView, Steps, Successors, guard};
use tstate_core::pack::{Shape, Value};
use tstate_core::{Error, ErrorKind};

use super::bound::Expression;
use super::tree::{Comparison, Expr};

/// The least and the greatest value.
type Range = (i128, i128);

const ANY_NUMBER: Range = (i128::MIN, i128::MAX);

/// A condition on the outermost fields of a state, all of them numbers.
#[derive(Clone, Debug)]
pub struct PartialCondition {
    tree: Expr,
    ranges: Vec<Range>,
    fields: Vec<usize>,
}

impl PartialCondition {
    /// The condition `text`.
    ///
    /// # Errors
    /// If it is malformed, or reads anything but such fields.
    pub fn new(model: &dyn Model, text: &str) -> Result<Self, Error> {
        let tree = Expression::condition(model, text)?.tree().clone();
        let mut fields = Vec::new();
        for leaf in tree.leaves() {
            match leaf {
                Expr::Constant(_) | Expr::Variable(_) => {}
                Expr::Field(field) if field.is_fixed() && field.path.len() == 1 => fields.push(field.path[0]),
                _ => {
                    return Err(Error::new(
                        ErrorKind::Unsupported,
                        "this condition may read nothing but the state's numbers",
                    ));
                }
            }
        }
        let mut seen = ahash::AHashSet::new();
        fields.retain(|&field| seen.insert(field));
        let Shape::Struct(shapes) = model.shape() else { unreachable!("a model's shape is a struct") };
        let range =
            |(_, shape): &(String, Shape)| if let Shape::Int { min, max } = *shape { (min, max) } else { ANY_NUMBER };
        Ok(Self { tree, ranges: shapes.iter().map(range).collect(), fields })
    }

    /// The positions of the fields that it reads, in the order of their first use.
    pub fn fields(&self) -> &[usize] {
        &self.fields
    }

    /// Its truth in every state that has the `known` fields, if that can be told. It can once all that it reads are.
    ///
    /// # Errors
    /// If they are, and it has no value, as for a division by zero.
    pub fn truth(&self, known: &[Option<i128>]) -> Result<Option<bool>, Error> {
        match self.decided(&self.tree, known) {
            None if self.fields.iter().all(|&field| known[field].is_some()) => {
                guard(|| Some(self.tree.eval(&Known(known), &Successors::default()) != 0))
            }
            truth => Ok(truth),
        }
    }

    fn decided(&self, condition: &Expr, known: &[Option<i128>]) -> Option<bool> {
        match self.range(condition, known) {
            (0, 0) => Some(false),
            (1.., _) => Some(true),
            _ => None,
        }
    }

    fn range(&self, expr: &Expr, known: &[Option<i128>]) -> Range {
        let mut operands = expr.operands().iter().map(|operand| self.range(operand, known));
        let truth = match expr {
            Expr::Constant(value) => return (*value, *value),
            Expr::Field(field) => {
                return known[field.path[0]].map_or(self.ranges[field.path[0]], |value| (value, value));
            }
            Expr::Negate(_) => return operands.try_fold((-1, -1), product).unwrap_or(ANY_NUMBER),
            Expr::Product(_) => return operands.try_fold((1, 1), product).unwrap_or(ANY_NUMBER),
            Expr::Sum(_) => return operands.try_fold((0, 0), sum).unwrap_or(ANY_NUMBER),
            Expr::Not(operand) => self.decided(operand, known).map(|truth| !truth),
            Expr::And(operands) => self.junction(operands, false, known),
            Expr::Or(operands) => self.junction(operands, true, known),
            Expr::Same(pair) => compare(Comparison::Equal, pair.each_ref().map(|side| self.range(side, known))),
            Expr::Compare(comparison, pair) => {
                compare(*comparison, pair.each_ref().map(|side| self.range(side, known)))
            }
            _ => return ANY_NUMBER,
        };
        truth.map_or((0, 1), |truth| (truth.into(), truth.into()))
    }

    /// The truth of a junction that any operand decides by being `decisive`.
    fn junction(&self, operands: &[Expr], decisive: bool, known: &[Option<i128>]) -> Option<bool> {
        let mut otherwise = Some(!decisive);
        for operand in operands {
            match self.decided(operand, known) {
                Some(truth) if truth == decisive => return Some(decisive),
                Some(_) => {}
                None => otherwise = None,
            }
        }
        otherwise
    }
}

fn sum(a: Range, b: Range) -> Option<Range> {
    Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?))
}

fn product(a: Range, b: Range) -> Option<Range> {
    let corners = [a.0.checked_mul(b.0)?, a.0.checked_mul(b.1)?, a.1.checked_mul(b.0)?, a.1.checked_mul(b.1)?];
    Some((corners.into_iter().min()?, corners.into_iter().max()?))
}

fn compare(comparison: Comparison, [left, right]: [Range; 2]) -> Option<bool> {
    let below = (left.0 < right.1).then_some(-1);
    let equal = (left.0 <= right.1 && right.0 <= left.1).then_some(0);
    let above = (left.1 > right.0).then_some(1);
    let mut outcomes = [below, equal, above].into_iter().flatten().map(|sign| comparison.holds(sign, 0));
    outcomes.next().filter(|&first| outcomes.all(|other| other == first))
}

struct Known<'a>(&'a [Option<i128>]);

impl StateView for Known<'_> {
    fn field(&self, path: &[usize]) -> Option<i128> {
        self.0[path[0]]
    }

    fn observe(&self, _: usize) -> i128 {
        unreachable!("the condition reads only fields")
    }

    fn value(&self) -> Value {
        unreachable!("the condition reads only fields")
    }

    fn steps(&self) -> &dyn Steps {
        unreachable!("the condition reads only fields")
    }

    fn is_proper_end(&self) -> bool {
        unreachable!("the condition reads only fields")
    }
}
