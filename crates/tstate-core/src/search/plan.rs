//! What a search is asked to do with the states that it finds.

use crate::model::{Model, Probe};

/// What a check looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    /// A state where the probe is false.
    Invariant,
    /// A state where the probe is true.
    Reachable,
    /// The probe's greatest value.
    Maximum,
}

/// A property that single states decide.
#[derive(Clone)]
pub struct Check<'a> {
    /// The name in reports.
    pub name: String,
    /// What is looked for.
    pub kind: CheckKind,
    /// What is computed in each state.
    pub probe: Probe<'a>,
}

/// What a search is to do with the states that it finds.
#[derive(Clone, Default)]
pub struct Plan<'a> {
    /// The properties.
    pub checks: Vec<Check<'a>>,
    /// Whether a failed assertion is a violation.
    pub assertions: bool,
    /// Called once for each state that is expanded.
    pub visitor: Option<Probe<'a>>,
    /// Whether to go on when every check has its verdict.
    pub exhaustive: bool,
    /// Whether a state graph follows, for which the search must not end just because its checks are decided.
    pub precedes_graph: bool,
    /// The conditions that bound the model. A checkpoint notes what they make of some states.
    pub constraints: Vec<Probe<'a>>,
    /// Whatever else decides which states there are or what is asked of them, as (what it is, its value). A checkpoint
    /// or a peer must agree on each.
    pub identity: Vec<(&'static str, String)>,
}

impl Plan<'_> {
    /// Whether a state of `model` that has not been seen could fail an assertion that counts.
    pub fn watches_assertions(&self, model: &dyn Model) -> bool {
        self.assertions && !model.declared().has_no_assertions
    }

    /// Whether the assertions are still to be decided in a run that is to decide everything.
    pub(crate) fn awaits_assertions<T>(&self, model: &dyn Model, keep_going: bool, hits: &[Option<T>]) -> bool {
        keep_going && self.watches_assertions(model) && hits[self.assertion_index()].is_none()
    }

    /// Where a tally keeps the state whose assertion failed.
    pub(crate) fn assertion_index(&self) -> usize {
        self.checks.len()
    }

    /// Where a tally keeps the state in which the model failed.
    pub(crate) fn fault_index(&self) -> usize {
        self.checks.len() + 1
    }
}
