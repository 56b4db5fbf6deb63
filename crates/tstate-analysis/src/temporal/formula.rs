//! Temporal formulas whose state expressions have been bound to a model and replaced by numbers.

use ahash::AHashMap;
use tstate_core::Error;
use tstate_core::model::Model;

use crate::expression::bind::Binder;
use crate::expression::node::{Function, Kind, Node};
use crate::expression::source::ExpressionText;
use crate::expression::vacuity::Doubt;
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

/// The conditions on single states or steps that some formulas over one model contain, each once.
#[derive(Debug, Default)]
pub struct Atoms {
    list: Vec<Expression>,
    numbers: AHashMap<Expr, usize>,
    watchers: Vec<usize>,
    warnings: Vec<String>,
}

impl Atoms {
    /// The atoms, in the order of their numbers.
    pub fn list(&self) -> &[Expression] {
        &self.list
    }

    /// The atoms that belong to no formula. Whoever evaluates them watches for parts that are never put to the test.
    pub fn watchers(&self) -> &[usize] {
        &self.watchers
    }

    /// What the formulas' text alone shows.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Reads `text`, and adds the atoms that it needs. Each is as large as can be, so that a guard stays with what it
    /// guards.
    ///
    /// # Errors
    /// For bad syntax, an unknown name, a wrong type or an operator of the other logic, with the column.
    pub fn parse(&mut self, model: &dyn Model, logic: Logic, text: &str) -> Result<Formula, Error> {
        let shape = model.shape();
        let mut binder = Binder::new(model, &shape, ExpressionText(text));
        binder.steps = logic == Logic::Ltl;
        let node = binder.parse()?;
        let formula = self.bind(&mut binder, logic, &node)?;
        let (warnings, watched) = binder.suspicions.finish(binder.source);
        self.warnings.extend(warnings);
        if !watched.is_empty() {
            self.watchers.push(self.list.len());
            self.list.push(Expression::new(Expr::Constant(1), Vec::new(), watched));
        }
        Ok(formula)
    }

    fn bind(&mut self, binder: &mut Binder, logic: Logic, node: &Node) -> Result<Formula, Error> {
        binder.spend(node, 1)?;
        match node.kind {
            Kind::Temporal(None, _) if logic == Logic::Ctl => {
                Err(binder.error(node, "is LTL; CTL needs `A` or `E` on each operator, as in `AG p` or `E[p U q]`"))
            }
            Kind::Temporal(Some(_), _) if logic == Logic::Ltl => {
                Err(binder.error(node, "is CTL; LTL has no `A` or `E` on its operators, as in `G p` or `p U q`"))
            }
            _ if !node.temporal => binder.condition(node).map(|condition| self.atom(condition)),
            Kind::Implies | Kind::LeadsTo => self.implication(binder, logic, node),
            Kind::Quantified(function @ (Function::Forall | Function::Exists), _) => {
                let instances = binder.for_each_instance(node, |binder| self.bind(binder, logic, &node.operands[1]));
                instances.map(if function == Function::Forall { Formula::And } else { Formula::Or })
            }
            Kind::Not | Kind::And | Kind::Or | Kind::Iff | Kind::Temporal(..) => self.operator(binder, logic, node),
            _ => binder.condition(node).map(|condition| self.atom(condition)),
        }
    }

    fn operator(&mut self, binder: &mut Binder, logic: Logic, node: &Node) -> Result<Formula, Error> {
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
            let joined = if conditions.len() == 1 { conditions.remove(0) } else { binder.connect(node, conditions) };
            operands.insert(0, self.atom(joined));
        }
        Ok(match node.kind {
            Kind::Temporal(quantifier, modality) => Formula::Temporal(quantifier, modality, operands),
            Kind::And => Formula::And(operands),
            Kind::Or => Formula::Or(operands),
            Kind::Iff => Formula::Iff(Box::new([operands.remove(0), operands.remove(0)])),
            _ => Formula::Not(Box::new(operands.remove(0))),
        })
    }

    /// `p -> q`, or `p ~> q`, which is `G (p -> F q)` or `AG (p -> AF q)`.
    fn implication(&mut self, binder: &mut Binder, logic: Logic, node: &Node) -> Result<Formula, Error> {
        let premise = &node.operands[0];
        let premise = if premise.temporal {
            self.bind(binder, logic, premise)?
        } else {
            let condition = binder.condition(premise)?;
            binder.watch(Doubt::Premise, premise, &condition);
            self.atom(condition)
        };
        let conclusion = self.bind(binder, logic, &node.operands[1])?;
        let implies = |conclusion| Formula::Or(vec![Formula::Not(Box::new(premise)), conclusion]);
        let quantifier = (logic == Logic::Ctl).then_some(Quantifier::All);
        let temporal = |modality, operand| Formula::Temporal(quantifier, modality, vec![operand]);
        Ok(match node.kind {
            Kind::LeadsTo => temporal(Modality::Globally, implies(temporal(Modality::Finally, conclusion))),
            _ => implies(conclusion),
        })
    }

    fn atom(&mut self, condition: Expr) -> Formula {
        match condition {
            Expr::Constant(value) => Formula::Constant(value != 0),
            Expr::Not(inner) => Formula::Not(Box::new(self.atom(*inner))),
            _ => Formula::Atom(*self.numbers.entry(condition).or_insert_with_key(|condition| {
                self.list.push(Expression::new(condition.clone(), Vec::new(), Vec::new()));
                self.list.len() - 1
            })),
        }
    }
}
