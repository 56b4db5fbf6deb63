//! What a system says about itself, free of its state's type.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::action::Action;
use crate::aliases::Aliases;
use crate::outcome::PropertyKind;
use crate::settings::Settings;

/// The name of the deadlock property.
pub const DEADLOCK_FREE: &str = "deadlock-free";

/// A number that can be computed from a state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// A user's function, by its index for [`StateView::observe`](crate::model::StateView::observe).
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
    /// Every state is a proper end, or has a step to another state, as the observer with this number tells.
    NeverStuck(usize),
    /// True of every step. A function is known by its number for [`Steps::judge`](crate::model::Steps::judge).
    StepInvariant(Term),
    /// The mapping with this number is a refinement.
    Refines(usize),
    /// A formula that is true on every fair run.
    Ltl(String),
    /// A formula that is true in every initial state.
    Ctl(String),
}

impl Claim {
    /// Its kind, for reports.
    pub fn kind(&self) -> PropertyKind {
        match self {
            Self::Invariant(_) => PropertyKind::Invariant,
            Self::Reachable(_) => PropertyKind::Reachable,
            Self::Maximum(_) => PropertyKind::Maximum,
            Self::DeadlockFree | Self::NeverStuck(_) => PropertyKind::DeadlockFree,
            Self::StepInvariant(_) => PropertyKind::StepInvariant,
            Self::Refines(_) => PropertyKind::Refinement,
            Self::Ltl(_) => PropertyKind::Ltl,
            Self::Ctl(_) => PropertyKind::Ctl,
        }
    }

    /// The text of an LTL or CTL formula.
    pub fn formula(&self) -> Option<&str> {
        if let Self::Ltl(text) | Self::Ctl(text) = self { Some(text) } else { None }
    }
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

/// The part of a [`Spec`](crate::spec::Spec) that is free of the state's type.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Names for expressions, each with the index of its observer.
    pub propositions: Vec<(String, usize)>,
    /// What is checked when nothing else is asked.
    pub properties: Vec<Property>,
    /// The figures that a plain exploration reports, each with the index of its observer.
    pub measures: Vec<(String, usize)>,
    /// What must be true of a successor for it to be kept.
    pub constraints: Vec<Term>,
    /// The fields that the system's view hides. There is a view if there are any.
    pub hidden: Vec<String>,
    /// The system's own fairness.
    pub fairness: Vec<Fairness>,
    /// The properties of steps and of runs that a composition does not take from its parts, by the names that they would have.
    pub omitted_formulas: Vec<String>,
    /// The fairness that it does not take from them, each with the prefix of its part's actions.
    pub omitted_fairness: Vec<(String, Fairness)>,
    /// Actions that exist, whether or not they are ever taken.
    pub actions: Vec<Action>,
    /// Whether the system promises never to call [`Sink::fail`](crate::Sink::fail).
    pub has_no_assertions: bool,
    /// For the actions of each name, or `*` for the rest, each type of id among their processes, with the process that
    /// is its first id.
    pub process_types: Vec<(String, Vec<(String, usize)>)>,
    /// Propositions, each with a type of id and one id that it does not treat like the rest.
    pub singled_out: Vec<(String, String, usize)>,
    /// Other names for fields and actions.
    pub aliases: Arc<Aliases>,
    /// Tells this system from others with the same fields.
    pub identity: String,
    /// What the model's file says its propositions are, where `identity` is older than they are and must not change.
    pub definitions: String,
    /// Why the packed states mean nothing outside this process, if that is so.
    pub not_portable: Option<String>,
    /// The memory in which the system itself keeps states, which counts against a run's budget.
    pub held_bytes: Vec<Arc<AtomicU64>>,
    /// Where a run tells the system how it is explored.
    pub settings: Arc<Settings>,
}
