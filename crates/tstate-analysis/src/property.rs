//! A property that single states, or the steps from them, decide, bound to a model.

use tstate_core::Error;
use tstate_core::declared::{Claim, Property, Term};
use tstate_core::model::{Model, Probe};
use tstate_core::search::{Check, CheckKind};

use crate::expression::Expression;
use crate::steps::StepRule;

/// An invariant of states or steps, a refinement, a goal, a maximum or freedom from deadlock.
#[derive(Clone)]
pub struct SafetyProperty {
    /// What the search evaluates.
    pub check: Check<'static>,
    /// What that computes, for a reduction that must keep its answer.
    pub subject: Subject,
}

/// What a [`SafetyProperty`] or a constraint is about.
#[derive(Clone, Debug)]
pub enum Subject {
    /// Whether the state is no deadlock.
    Deadlock,
    /// Whether it is not stuck, by the function with this number that says whether it can move.
    Moves(usize),
    /// The user's function with this number.
    Observer(usize),
    /// An expression.
    Text(Expression),
    /// Whether all the steps from the state keep a rule.
    Steps(StepRule),
}

impl Subject {
    /// Binds `term`, which gives a number if `is_number`, and otherwise a truth.
    pub fn bind(model: &dyn Model, term: &Term, is_number: bool) -> Result<Self, Error> {
        match term {
            Term::Observer(observer) => Ok(Self::Observer(*observer)),
            Term::Text(text) if is_number => Expression::number(model, text).map(Self::Text),
            Term::Text(text) => Expression::condition(model, text).map(Self::Text),
        }
    }

    /// How a search computes it.
    pub fn probe(&self) -> Probe<'static> {
        match self {
            Self::Deadlock => Probe::no_deadlock(),
            Self::Moves(observer) => Probe::never_stuck(*observer),
            Self::Observer(observer) => Probe::observer(*observer),
            Self::Text(expression) => expression.probe(),
            Self::Steps(rule) => rule.probe(),
        }
    }

    /// The expression, if it is one.
    pub fn expression(&self) -> Option<&Expression> {
        if let Self::Text(expression) | Self::Steps(StepRule::Text(expression)) = self {
            Some(expression)
        } else {
            None
        }
    }

    /// Whether it is a function of the user's, which cannot be looked into.
    pub fn is_closure(&self) -> bool {
        matches!(self, Self::Observer(_) | Self::Steps(StepRule::Judge(_) | StepRule::Refines(_)))
    }
}

impl SafetyProperty {
    /// Binds `property`, unless it is a temporal formula.
    pub fn bind(model: &dyn Model, property: &Property) -> Result<Option<Self>, Error> {
        let (kind, subject) = match &property.claim {
            Claim::Invariant(term) => (CheckKind::Invariant, Subject::bind(model, term, false)?),
            Claim::Reachable(term) => (CheckKind::Reachable, Subject::bind(model, term, false)?),
            Claim::Maximum(term) => (CheckKind::Maximum, Subject::bind(model, term, true)?),
            Claim::DeadlockFree => (CheckKind::Invariant, Subject::Deadlock),
            Claim::NeverStuck(observer) => (CheckKind::Invariant, Subject::Moves(*observer)),
            Claim::StepInvariant(term) => (CheckKind::Invariant, Subject::Steps(StepRule::bind(model, term)?)),
            Claim::Refines(mapping) => (CheckKind::Invariant, Subject::Steps(StepRule::Refines(*mapping))),
            Claim::Ltl(_) | Claim::Ctl(_) => return Ok(None),
        };
        Ok(Some(Self { check: Check { name: property.name.clone(), kind, probe: subject.probe() }, subject }))
    }
}
