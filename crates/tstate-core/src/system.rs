//! What a user writes: a system.

use crate::action::{Action, Names};
use crate::error::{Error, ErrorKind};
use crate::pack::{Layout, Pack};
use crate::sink::Sink;
use crate::spec::Spec;

/// A model: its initial states and its successor function.
///
/// Both must be pure. The engine calls them from many threads, and again when it rebuilds a trace.
pub trait System: Sync {
    /// The type of a state.
    type State: Pack;

    /// Gives the initial states.
    fn init(&self, out: &mut Sink<Self::State>);

    /// Gives the successors of `state`. Their order decides which of several shortest traces is reported.
    fn succ(&self, state: &Self::State, out: &mut Sink<Self::State>);

    /// Whether it is fine for `state` to have no successor. Any other dead end is a deadlock.
    fn is_proper_end(&self, _state: &Self::State) -> bool {
        false
    }

    /// Declares the system's own propositions, properties and fairness.
    fn declare<'a>(&'a self, _spec: &mut Spec<'a, Self::State>) {}

    /// The packed form of states, if it is known only at run time.
    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<Self::State>> {
        None
    }
}

/// The initial states of `system`, in the order given.
pub fn initial_states<S: System + ?Sized>(system: &S) -> Vec<S::State> {
    let mut sink = Sink::new(None);
    system.init(&mut sink);
    sink.states
}

/// A step's label, if it has one, and the state after it.
type Steps<S> = Vec<(Option<Action>, S)>;

/// The steps that `system` can take from `state`, in the order given, whether or not an assertion fails there.
/// [`try_successors`] reports that.
pub fn successors<S: System + ?Sized>(system: &S, state: &S::State) -> Steps<S::State> {
    steps(system, state).0
}

/// As [`successors`], for a caller that must not miss a failure.
///
/// # Errors
/// [`ErrorKind::Panic`] with the message of an assertion that fails, or the error with which `succ` aborts.
pub fn try_successors<S: System + ?Sized>(system: &S, state: &S::State) -> Result<Steps<S::State>, Error> {
    let (steps, failure) = steps(system, state);
    failure.map_or(Ok(steps), Err)
}

fn steps<S: System + ?Sized>(system: &S, state: &S::State) -> (Steps<S::State>, Option<Error>) {
    let names = Names::default();
    let mut sink = Sink::new(Some(&names));
    system.succ(state, &mut sink);
    let failed = |message| Error::new(ErrorKind::Panic, format!("an assertion failed: {message}"));
    let ids = sink.labels.into_iter().flat_map(|labels| labels.actions).chain(std::iter::repeat(None));
    (ids.map(|id| id.map(|id| names.action(id))).zip(sink.states).collect(), sink.fault.or(sink.failure.map(failed)))
}

/// Replaces `buffer` with the successors of `state`, without labels, so that another search can run the same model
/// code at no extra cost.
#[inline(always)]
pub fn successors_into<S: System + ?Sized>(system: &S, state: &S::State, buffer: &mut Vec<S::State>) {
    buffer.clear();
    let mut sink = Sink::new(None);
    sink.states = std::mem::take(buffer);
    system.succ(state, &mut sink);
    *buffer = sink.states;
}
