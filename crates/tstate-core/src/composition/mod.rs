//! Two systems as one, in which each stutters while the other moves.

mod scope;

use self::scope::Scope;
use crate::action::Action;
use crate::declared::{Claim, DEADLOCK_FREE, Declared, Fairness, Property, Term};
use crate::error::Error;
use crate::pack::{Layout, Pack, Reader, Shape, Value, Writer};
use crate::sink::Sink;
use crate::spec::Spec;
use crate::system::System;

/// Two named systems side by side. A state is a pair, and a step moves one part while the other stands still.
///
/// Every pair of initial states is initial, and the first part's steps come first. The whole is at a proper end only
/// when both parts are.
///
/// A part named `gear` is the field `gear` of a state, and everything that it names gains the prefix `gear_`: its
/// actions, propositions, measures, invariants and goals. `deadlock-free` is declared if both parts declare it. A
/// part's temporal formulas and fairness speak of its runs alone, so they are **not** carried over, unless you ask with
/// [`with_liveness`](Self::with_liveness). A report warns of those that it would have used.
/// Symmetries and footprints are not carried over either.
///
/// A run ends with an error if one part's prefix starts with the other's, as with `gear` and `gear_box`, since two
/// things could then get one name.
#[derive(Clone, Debug)]
pub struct Composition<A, B> {
    first: Part<A>,
    second: Part<B>,
    with_liveness: bool,
}

#[derive(Clone, Debug)]
struct Part<S> {
    name: String,
    prefix: String,
    system: S,
}

type Pair<A, B> = (<A as System>::State, <B as System>::State);

impl<A: System, B: System> Composition<A, B> {
    /// Composes two systems, each given with its name.
    pub fn new(first: (&str, A), second: (&str, B)) -> Self {
        Self { first: Part::new(first), second: Part::new(second), with_liveness: false }
    }

    /// Carries the parts' LTL and CTL properties and their fairness over to the whole, with their names prefixed.
    ///
    /// They then speak of the runs of the whole, so what held of a part may not hold: the other part's steps count for
    /// `X`, and can go on for ever unless this part's actions are fair. `dead` means that both parts have stopped.
    #[must_use]
    pub fn with_liveness(self) -> Self {
        Self { with_liveness: true, ..self }
    }
}

impl<A: System<State: Clone>, B: System<State: Clone>> System for Composition<A, B> {
    type State = Pair<A, B>;

    fn init(&self, out: &mut Sink<Self::State>) {
        let mut parts = [(&self.first.prefix, &self.first.name), (&self.second.prefix, &self.second.name)];
        parts.sort_unstable();
        let [(prefix, name), (other_prefix, other_name)] = parts;
        if other_prefix.starts_with(prefix.as_str()) {
            return out.fail(format!(
                "the parts `{name}` and `{other_name}` of a composition need different names, since what either \
                 declares could be called `{other_prefix}…`"
            ));
        }
        let first = self.first.each_initial(|a| {
            let second = self.second.each_initial(|b| {
                out.push((a.clone(), b.clone()));
                !out.closed
            });
            pass_on(second, out);
            !out.closed
        });
        pass_on(first, out);
    }

    fn succ(&self, (a, b): &Self::State, out: &mut Sink<Self::State>) {
        self.first.steps(a, out, |a| (a, b.clone()));
        self.second.steps(b, out, |b| (a.clone(), b));
    }

    fn is_proper_end(&self, (a, b): &Self::State) -> bool {
        self.first.system.is_proper_end(a) && self.second.system.is_proper_end(b)
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Self::State>) {
        let first = self.first.declare(spec, |(a, _)| a);
        let second = self.second.declare(spec, |(_, b)| b);
        let whole = &mut spec.declared;
        let scopes = [self.first.scope(&first), self.second.scope(&second)];
        scopes.iter().for_each(|scope| adopt(whole, scope, self.with_liveness));
        // Half a list of actions would make the other part's look misspelt.
        if !first.actions.is_empty() && !second.actions.is_empty() {
            for (prefix, part) in [(&self.first.prefix, &first), (&self.second.prefix, &second)] {
                whole.actions.extend(part.actions.iter().map(|action| prefixed(prefix, action)));
            }
        }
        if [&first, &second].iter().all(|part| part.properties.iter().any(|own| own.claim == Claim::DeadlockFree)) {
            whole.properties.push(Property { name: DEADLOCK_FREE.into(), claim: Claim::DeadlockFree });
        }
        whole.identity = format!("({}) || ({})", first.identity, second.identity);
        whole.not_portable = whole.not_portable.take().or(first.not_portable).or(second.not_portable);
    }

    // A part may have a layout of its own, and the fields take their names from the parts.
    fn layout(&self) -> Option<&dyn Layout<Self::State>> {
        Some(self)
    }
}

/// The assertion that failed in a part's `init`, and the error with which it aborted.
type Failures = (Option<String>, Option<Error>);

fn pass_on<S>((failure, fault): Failures, out: &mut Sink<S>) {
    failure.into_iter().for_each(|message| out.fail(message));
    fault.into_iter().for_each(|error| out.abort(error));
}

/// Adds to `whole` what a part says about single states, and adds or notes what it says about runs.
fn adopt(whole: &mut Declared, scope: &Scope, with_liveness: bool) {
    let Scope { prefix, declared: part, .. } = *scope;
    whole.constraints.extend_from_slice(&part.constraints);
    let rename = |(name, observer): &(String, usize)| (format!("{prefix}{name}"), *observer);
    whole.propositions.extend(part.propositions.iter().map(rename));
    whole.measures.extend(part.measures.iter().map(rename));
    for Property { name, claim } in &part.properties {
        let name = format!("{prefix}{name}");
        match claim {
            Claim::Invariant(Term::Observer(_)) | Claim::Reachable(Term::Observer(_)) => {
                whole.properties.push(Property { name, claim: claim.clone() });
            }
            Claim::Ltl(text) if with_liveness => {
                whole.properties.push(Property { name, claim: Claim::Ltl(scope.formula(text)) });
            }
            Claim::Ctl(text) if with_liveness => {
                whole.properties.push(Property { name, claim: Claim::Ctl(scope.formula(text)) });
            }
            Claim::Ltl(_) | Claim::Ctl(_) | Claim::StepInvariant(_) | Claim::Refines(_) | Claim::NeverStuck(_) => {
                whole.omitted_formulas.push(name)
            }
            _ => {}
        }
    }
    whole.omitted_formulas.extend(part.omitted_formulas.iter().map(|name| format!("{prefix}{name}")));
    for fairness in &part.fairness {
        match scope.actions(&fairness.actions).filter(|_| with_liveness) {
            Some(actions) => whole.fairness.push(Fairness { actions, ..*fairness }),
            None => whole.omitted_fairness.push((prefix.to_owned(), fairness.clone())),
        }
    }
    let nested = part.omitted_fairness.iter().map(|(inner, fairness)| (format!("{prefix}{inner}"), fairness.clone()));
    whole.omitted_fairness.extend(nested);
}

fn prefixed(prefix: &str, action: &Action) -> Action {
    let name = format!("{prefix}{}", action.name());
    action.process().map_or_else(|| Action::new(&name), |process| Action::new((&name, process)))
}

impl<S: System> Part<S> {
    fn new((name, system): (&str, S)) -> Self {
        Self { name: name.into(), prefix: format!("{name}_"), system }
    }

    /// Visits the initial states while more are wanted, since they may not fit in memory.
    fn each_initial(&self, mut wants_more: impl FnMut(&S::State) -> bool) -> Failures {
        let mut drain = |states: &mut Vec<S::State>| states.iter().all(&mut wants_more);
        let mut own = Sink::draining(&mut drain);
        self.system.init(&mut own);
        own.drain();
        (own.failure, own.fault)
    }

    fn scope<'a>(&'a self, declared: &'a Declared) -> Scope<'a> {
        Scope { name: &self.name, prefix: &self.prefix, shape: Layout::shape(self), declared }
    }

    fn steps<W>(&self, state: &S::State, out: &mut Sink<W>, embed: impl FnMut(S::State) -> W) {
        out.prefixing(&self.prefix, |out| out.nest(|own| self.system.succ(state, own), embed));
    }

    /// The part's declarations, whose functions have moved to `whole`, where they look at the part that `pick` gives.
    fn declare<'a, W: 'a>(&'a self, whole: &mut Spec<'a, W>, pick: fn(&W) -> &S::State) -> Declared {
        let own = crate::typed::declarations(&self.system);
        let mut declared = own.declared;
        if own.portable_form.is_some() {
            declared.not_portable =
                Some(format!("its part `{}` keeps its states in a table in this process", self.name));
        }
        let offset = whole.observers.len();
        for observe in own.observers {
            whole.observer(move |state| observe(pick(state)));
        }
        for constraint in &mut declared.constraints {
            if let Term::Observer(observer) = constraint {
                *observer += offset;
            }
        }
        whole.declared.held_bytes.append(&mut declared.held_bytes);
        for (_, observer) in declared.propositions.iter_mut().chain(&mut declared.measures) {
            *observer += offset;
        }
        for property in &mut declared.properties {
            if let Claim::Invariant(Term::Observer(observer)) | Claim::Reachable(Term::Observer(observer)) =
                &mut property.claim
            {
                *observer += offset;
            }
        }
        declared
    }
}

impl<S: System> Layout<S::State> for Part<S> {
    fn usual_bits(&self) -> u32 {
        self.system.layout().map_or_else(|| S::State::shape().max_bits(), Layout::usual_bits)
    }

    fn pack(&self, state: &S::State, out: &mut Writer) {
        match self.system.layout() {
            Some(layout) => layout.pack(state, out),
            None => state.pack(out),
        }
    }

    fn unpack(&self, input: &mut Reader) -> S::State {
        match self.system.layout() {
            Some(layout) => layout.unpack(input),
            None => S::State::unpack(input),
        }
    }

    fn shape(&self) -> Shape {
        self.system.layout().map_or_else(S::State::shape, Layout::shape)
    }

    fn value(&self, state: &S::State) -> Value {
        self.system.layout().map_or_else(|| state.value(), |layout| layout.value(state))
    }

    fn field(&self, state: &S::State, path: &[usize]) -> Option<i128> {
        self.system.layout().map_or_else(|| state.field(path), |layout| layout.field(state, path))
    }
}

impl<A: System, B: System> Layout<Pair<A, B>> for Composition<A, B> {
    fn usual_bits(&self) -> u32 {
        self.first.usual_bits().saturating_add(self.second.usual_bits())
    }

    fn pack(&self, (a, b): &Pair<A, B>, out: &mut Writer) {
        self.first.pack(a, out);
        self.second.pack(b, out);
    }

    fn unpack(&self, input: &mut Reader) -> Pair<A, B> {
        (self.first.unpack(input), self.second.unpack(input))
    }

    fn shape(&self) -> Shape {
        let Self { first, second, .. } = self;
        Shape::Struct(vec![(first.name.clone(), first.shape()), (second.name.clone(), second.shape())])
    }

    fn value(&self, (a, b): &Pair<A, B>) -> Value {
        let Self { first, second, .. } = self;
        Value::Struct(vec![(first.name.clone(), first.value(a)), (second.name.clone(), second.value(b))])
    }

    fn field(&self, (a, b): &Pair<A, B>, path: &[usize]) -> Option<i128> {
        match path {
            [0, rest @ ..] => self.first.field(a, rest),
            [1, rest @ ..] => self.second.field(b, rest),
            _ => None,
        }
    }
}
