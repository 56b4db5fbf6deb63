//! Temporal formulas whose state expressions have been bound to a model and replaced by numbers.

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::model::Model;

use crate::expression::bind::{Binder, connect};
use crate::expression::source::ExpressionText;
use crate::expression::syntax::{Kind, Node, parse};
use crate::expression::{Expr, Expression, Modality, Quantifier};

/// Which operators a formula may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    /// None has a quantifier.
    Ltl,
    /// Each has a quantifier.
    Ctl,
}

/// A formula of LTL or CTL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    /// `true` or `false`.
    Constant(bool),
    /// A condition on one state, by its number.
    Atom(usize),
    /// Negation.
    Not(Box<Formula>),
    /// Conjunction.
    And(Vec<Formula>),
    /// Disjunction.
    Or(Vec<Formula>),
    /// Equivalence.
    Iff(Box<[Formula; 2]>),
    /// A temporal operator, with its one or two operands.
    Temporal(Option<Quantifier>, Modality, Vec<Formula>),
}

/// The conditions on single states that some formulas over one model contain, each once.
#[derive(Debug, Default)]
pub struct Atoms {
    list: Vec<Expression>,
    numbers: AHashMap<Expr, usize>,
}

impl Atoms {
    /// The atoms, in the order of their numbers.
    pub fn list(&self) -> &[Expression] {
        &self.list
    }

    /// Reads `text`, and adds the atoms that it needs. Each is as large as can be, so that a guard stays with what it
    /// guards.
    ///
    /// # Errors
    /// For bad syntax, an unknown name, a wrong type or an operator of the other logic, with the column.
    pub fn parse(&mut self, model: &dyn Model, logic: Logic, text: &str) -> Result<Formula, Error> {
        let node = parse(ExpressionText(text))?;
        self.bind(&Binder::new(model, &model.shape(), ExpressionText(text)), logic, &node)
    }

    fn bind(&mut self, binder: &Binder, logic: Logic, node: &Node) -> Result<Formula, Error> {
        match node.kind {
            Kind::Temporal(None, _) if logic == Logic::Ctl => {
                return Err(
                    binder.error(node, "is LTL; CTL needs `A` or `E` on each operator, as in `AG p` or `E[p U q]`")
                );
            }
            Kind::Temporal(Some(_), _) if logic == Logic::Ltl => {
                return Err(
                    binder.error(node, "is CTL; LTL has no `A` or `E` on its operators, as in `G p` or `p U q`")
                );
            }
            Kind::Not | Kind::And | Kind::Or | Kind::Implies | Kind::Iff | Kind::Temporal(..) if node.temporal => {}
            _ => return binder.condition(node).map(|condition| self.atom(condition)),
        }
        let mut operands = Vec::new();
        let mut conditions = Vec::new();
        for operand in &node.operands {
            if matches!(node.kind, Kind::And | Kind::Or) && !operand.temporal {
                conditions.push(binder.condition(operand)?);
            } else {
                operands.push(self.bind(binder, logic, operand)?);
            }
        }
        if !conditions.is_empty() {
            let joined = if conditions.len() == 1 { conditions.remove(0) } else { connect(&node.kind, conditions) };
            operands.insert(0, self.atom(joined));
        }
        Ok(match node.kind {
            Kind::Temporal(quantifier, modality) => Formula::Temporal(quantifier, modality, operands),
            Kind::And => Formula::And(operands),
            Kind::Or => Formula::Or(operands),
            Kind::Implies => Formula::Or(vec![Formula::Not(Box::new(operands.remove(0))), operands.remove(0)]),
            Kind::Iff => Formula::Iff(Box::new([operands.remove(0), operands.remove(0)])),
            _ => Formula::Not(Box::new(operands.remove(0))),
        })
    }

    fn atom(&mut self, condition: Expr) -> Formula {
        match condition {
            Expr::Constant(value) => Formula::Constant(value != 0),
            Expr::Not(inner) => Formula::Not(Box::new(self.atom(*inner))),
            _ => Formula::Atom(*self.numbers.entry(condition).or_insert_with_key(|condition| {
                self.list.push(Expression::new(condition.clone()));
                self.list.len() - 1
            })),
        }
    }
}
