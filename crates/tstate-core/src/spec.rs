//! What a system says about itself beyond its steps.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::action::{Action, Label};
use crate::reductions::Hooks;

/// A user's function of a state. Truth is 1 and falsehood 0.
pub type Observer<'a, S> = Box<dyn Fn(&S) -> i128 + Sync + 'a>;

/// Says which successors to keep.
pub(crate) type Constraint<'a, S> = Box<dyn Fn(&S) -> bool + Sync + 'a>;

/// A number that can be computed from a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// A user's function, by its index for [`Cursor::observe`](crate::model::Cursor::observe).
    Observer(usize),
    /// An expression over fields and propositions.
    Text(String),
}

/// What a property asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// True in every reachable state.
    Invariant(Term),
    /// True in some reachable state.
    Reachable(Term),
    /// The greatest value over the reachable states.
    Maximum(Term),
    /// Every dead end is a proper end.
    DeadlockFree,
    /// A formula that is true on every fair run.
    Ltl(String),
    /// A formula that is true in every initial state.
    Ctl(String),
}

/// A named claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    /// The name in reports.
    pub name: String,
    /// What it asks.
    pub claim: Claim,
}

/// An assumption about which runs count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fairness {
    /// Strong if true, else weak.
    pub strong: bool,
    /// The actions, as the user wrote them.
    pub actions: String,
}

impl std::fmt::Display for Fairness {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} fairness of `{}`", if self.strong { "strong" } else { "weak" }, self.actions)
    }
}

/// The part of a [`Spec`] that is free of the state's type.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Names for expressions, each with the index of its observer.
    pub propositions: Vec<(String, usize)>,
    /// What is checked when nothing else is asked.
    pub properties: Vec<Property>,
    /// The figures that a plain exploration reports, each with the index of its observer.
    pub measures: Vec<(String, usize)>,
    /// The system's own fairness.
    pub fairness: Vec<Fairness>,
    /// The LTL and CTL properties that a composition does not take from its parts, by the names that they would have.
    pub omitted_formulas: Vec<String>,
    /// The fairness that it does not take from them, each with the prefix of its part's actions.
    pub omitted_fairness: Vec<(String, Fairness)>,
    /// Actions that exist, whether or not they are ever taken.
    pub actions: Vec<Action>,
    /// Tells this system from others with the same fields.
    pub identity: String,
    /// Why the packed states mean nothing outside this process, if that is so.
    pub not_portable: Option<String>,
    /// The memory in which the system itself keeps states, which counts against a run's budget.
    pub held_bytes: Vec<Arc<AtomicU64>>,
}

/// Collects what [`System::declare`](crate::System::declare) says.
pub struct Spec<'a, S> {
    pub(crate) observers: Vec<Observer<'a, S>>,
    pub(crate) declared: Declared,
    pub(crate) constraints: Vec<Constraint<'a, S>>,
    pub(crate) hooks: Hooks<'a, S>,
}

impl<'a, S> Spec<'a, S> {
    pub(crate) fn new() -> Self {
        Self { observers: Vec::new(), constraints: Vec::new(), declared: Declared::default(), hooks: Hooks::default() }
    }

    pub(crate) fn observer<T: Into<i128>>(&mut self, observe: impl Fn(&S) -> T + Sync + 'a) -> usize {
        self.observers.push(Box::new(move |state| observe(state).into()));
        self.observers.len() - 1
    }

    fn property(&mut self, name: impl Into<String>, claim: Claim) -> &mut Self {
        self.declared.properties.push(Property { name: name.into(), claim });
        self
    }

    /// Names a condition, for use in expressions and temporal formulas.
    pub fn proposition(&mut self, name: impl Into<String>, holds: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let observer = self.observer(holds);
        self.declared.propositions.push((name.into(), observer));
        self
    }

    /// Declares that `holds` is true in every reachable state.
    pub fn invariant(&mut self, name: impl Into<String>, holds: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let term = Term::Observer(self.observer(holds));
        self.property(name, Claim::Invariant(term))
    }

    /// Declares that `goal` is true in some reachable state.
    pub fn reachable(&mut self, name: impl Into<String>, goal: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let term = Term::Observer(self.observer(goal));
        self.property(name, Claim::Reachable(term))
    }

    /// Declares the property `deadlock-free`: every dead end is a proper end.
    pub fn deadlock_free(&mut self) -> &mut Self {
        self.property(DEADLOCK_FREE, Claim::DeadlockFree)
    }

    /// Declares that an LTL formula is true on every fair run.
    pub fn ltl(&mut self, name: impl Into<String>, formula: impl ToString) -> &mut Self {
        self.property(name, Claim::Ltl(formula.to_string()))
    }

    /// Declares that a CTL formula is true in every initial state.
    pub fn ctl(&mut self, name: impl Into<String>, formula: impl ToString) -> &mut Self {
        self.property(name, Claim::Ctl(formula.to_string()))
    }

    /// Declares a figure whose greatest value a plain exploration reports.
    pub fn measure(&mut self, name: impl Into<String>, measure: impl Fn(&S) -> i64 + Sync + 'a) -> &mut Self {
        let observer = self.observer(measure);
        self.declared.measures.push((name.into(), observer));
        self
    }

    /// Excludes runs where `actions` are from some point always enabled and never taken.
    pub fn weak_fair(&mut self, actions: impl Into<String>) -> &mut Self {
        self.declared.fairness.push(Fairness { strong: false, actions: actions.into() });
        self
    }

    /// Excludes runs where `actions` are enabled infinitely often and taken finitely often.
    pub fn strong_fair(&mut self, actions: impl Into<String>) -> &mut Self {
        self.declared.fairness.push(Fairness { strong: true, actions: actions.into() });
        self
    }

    /// Says that an action exists, so that coverage can call it out if it is never taken.
    pub fn action(&mut self, label: impl Label) -> &mut Self {
        self.declared.actions.push(Action::new(label));
        self
    }

    /// Names this system and its parameters. A checkpoint or cluster peer with another identity is refused.
    pub fn identity(&mut self, identity: impl Into<String>) -> &mut Self {
        self.declared.identity = identity.into();
        self
    }

    /// Says that states refer to something that only this process has, such as a table of interned values.
    /// Spilling, checkpoints and clusters are then refused with `reason`.
    pub fn not_portable(&mut self, reason: impl Into<String>) -> &mut Self {
        self.declared.not_portable = Some(reason.into());
        self
    }
}

/// Drops the successors for which `keep` is false, in every run of the system.
pub fn constrain<'a, S>(spec: &mut Spec<'a, S>, keep: impl Fn(&S) -> bool + Sync + 'a) {
    spec.constraints.push(Box::new(keep));
}

/// Makes searches count `held_bytes`, which the system keeps up to date, as memory of their own.
pub fn charge_for<S>(spec: &mut Spec<S>, held_bytes: Arc<AtomicU64>) {
    spec.declared.held_bytes.push(held_bytes);
}

/// The name of the deadlock property.
pub const DEADLOCK_FREE: &str = "deadlock-free";
