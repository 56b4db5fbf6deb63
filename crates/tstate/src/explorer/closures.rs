//! The settings that take a function of the system's own states.

use tstate_core::System;
use tstate_core::action::Action;
use tstate_core::declared::{Claim, Term};

use super::builder::Explorer;

impl<'a, S: System> Explorer<'a, S> {
    /// Checks that `holds` is true in every reachable state.
    pub fn invariant(mut self, name: impl Into<String>, holds: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        let term = Term::Observer(self.spec.observer(holds));
        self.ask(name, Claim::Invariant(term))
    }

    /// Checks that `holds` is true of every step, given the state before it, its action and the state after it. The
    /// trace ends with the step that breaks it. A step that a constraint drops is not checked.
    pub fn step_invariant(
        mut self,
        name: impl Into<String>,
        holds: impl Fn(&S::State, Option<&Action>, &S::State) -> bool + Sync + 'a,
    ) -> Self {
        let claim = self.spec.judge(holds);
        self.ask(name, claim)
    }

    /// Checks, beside any other properties, that the system [refines](Self::refines) `specification` under `map`.
    pub fn refinement<T: System>(
        mut self,
        name: impl Into<String>,
        specification: &'a T,
        map: impl Fn(&S::State) -> T::State + Sync + 'a,
    ) -> Self {
        let claim = self.spec.mapping(specification, map);
        self.ask(name, claim)
    }

    /// Leaves the fields `hidden` out of a state's identity, as [`Spec::view`](crate::Spec::view) does.
    pub fn view<N: Into<String>>(
        mut self,
        hidden: impl IntoIterator<Item = N>,
        reset: impl Fn(&S::State) -> S::State + Sync + 'a,
    ) -> Self {
        self.spec.view(hidden, reset);
        self
    }

    /// Checks that `goal` is true in some reachable state.
    pub fn reachable(mut self, name: impl Into<String>, goal: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        let term = Term::Observer(self.spec.observer(goal));
        self.ask(name, Claim::Reachable(term))
    }

    /// Finds the greatest value of `measure` over the reachable states.
    pub fn maximum(mut self, name: impl Into<String>, measure: impl Fn(&S::State) -> i64 + Sync + 'a) -> Self {
        let term = Term::Observer(self.spec.observer(measure));
        self.ask(name, Claim::Maximum(term))
    }

    /// Drops every successor for which `keep` is false. Verdicts then cover only the states that are left.
    pub fn constraint(mut self, keep: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        self.job.constraints.push(Term::Observer(self.spec.observer(keep)));
        self
    }

    /// Names a condition, for use in expressions and formulas. It replaces one of the same name.
    pub fn proposition(mut self, name: impl Into<String>, holds: impl Fn(&S::State) -> bool + Sync + 'a) -> Self {
        self.spec.proposition(name, holds);
        self
    }

    /// Calls `visit` once for each state that is expanded, from any thread, in no fixed order within a level. A
    /// [resumed](Self::resume) run does not visit again what was expanded before, and its report says so.
    pub fn visit(mut self, visit: impl Fn(&S::State) + Sync + 'a) -> Self {
        let observer = self.spec.observer(move |state| {
            visit(state);
            0
        });
        self.job.visitors.push(observer);
        self.exhaustive()
    }
}
