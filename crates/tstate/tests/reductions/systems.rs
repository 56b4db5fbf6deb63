//! A system made of closures, and what every test here asks of a result.

use std::fmt::Debug;

use tstate::{Error, ErrorKind, Pack, Sink, Spec, Symmetric, System, Trace, initial_states, successors};

type Steps<S> = Box<dyn Fn(&S, &mut Sink<S>) + Sync>;
type Declare<S> = Box<dyn Fn(&mut Spec<S>) + Sync>;

pub struct Made<S> {
    pub initial: Vec<S>,
    pub steps: Steps<S>,
    pub declare: Declare<S>,
    pub is_proper_end: fn(&S) -> bool,
}

pub fn made<S>(
    initial: S,
    steps: impl Fn(&S, &mut Sink<S>) + Sync + 'static,
    declare: impl Fn(&mut Spec<S>) + Sync + 'static,
) -> Made<S> {
    Made { initial: vec![initial], steps: Box::new(steps), declare: Box::new(declare), is_proper_end: |_| false }
}

impl<S: Pack + Clone + Sync> System for Made<S> {
    type State = S;

    fn init(&self, out: &mut Sink<S>) {
        out.extend(self.initial.iter().cloned());
    }

    fn succ(&self, state: &S, out: &mut Sink<S>) {
        (self.steps)(state, out);
    }

    fn is_proper_end(&self, state: &S) -> bool {
        (self.is_proper_end)(state)
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, S>) {
        (self.declare)(spec);
    }
}

#[derive(Clone, Debug, PartialEq, Pack, Symmetric)]
pub struct Counters {
    #[symmetric(index = "counter")]
    pub c: Vec<u8>,
}

/// Interchangeable counters, where `inc(i)` adds 1 to counter `i` while that is below `top(i)`.
pub fn counters(count: usize, top: fn(usize) -> u8) -> Made<Counters> {
    let steps = move |s: &Counters, out: &mut Sink<Counters>| {
        for i in (0..count).filter(|&i| s.c[i] < top(i)) {
            let mut next = s.clone();
            next.c[i] += 1;
            out.step(("inc", i), next);
        }
    };
    made(Counters { c: vec![0; count] }, steps, move |spec| {
        spec.interchangeable("counter", count).proposition("first_moved", |s| s.c[0] > 0);
        spec.proposition("any_moved", |s| s.c.iter().any(|&value| value > 0));
    })
}

#[track_caller]
pub fn assert_replays<S: System<State: PartialEq + Clone + Debug>>(system: &S, trace: &Trace<S::State>, case: &str) {
    let steps = trace.steps();
    assert!(initial_states(system).contains(steps[0].state()), "{case}");
    for (before, after) in steps.iter().zip(&steps[1..]) {
        let taken = (after.action().cloned(), after.state().clone());
        assert!(successors(system, before.state()).contains(&taken), "{case}:\n{trace}");
    }
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) -> Error {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
    error
}
