//! Conditions that are given only the parts that they read, and so are evaluated once for each value of those.

use std::ops::Not;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::memo::Memo;
use super::parts::{Envelope, Parts, Process};
use super::protocol::Protocol;
use super::state::State;

/// A condition on several actors remembers at most this many combinations, since there may be one for every state.
const MAX_COMBINATIONS: u32 = 1 << 16;

/// Something that is true or false of a state of actors. `!` negates it.
///
/// Each constructor passes its closure some parts of the state, and calls it once for each value of them, in however
/// many states that occurs. What it reads also tells partial-order reduction which steps matter. A crashed actor counts
/// like any other.
#[must_use]
pub struct Condition<P: Protocol> {
    pub(super) test: Test<P>,
    is_negated: bool,
    answers: Memo,
    combinations: AtomicU32,
    pub(super) size_bytes: Arc<AtomicU64>,
}

type OfActor<L> = dyn Fn(usize, &L) -> bool + Send + Sync;
type OfPair<L> = dyn Fn(&L, &L) -> bool + Send + Sync;
type OfActors<L> = dyn Fn(&[&L]) -> bool + Send + Sync;
type OfMessage<M> = dyn Fn(usize, usize, &M) -> bool + Send + Sync;
type Of<T> = dyn Fn(&T) -> bool + Send + Sync;

pub(super) enum Test<P: Protocol> {
    History(Box<Of<P::History>>),
    EachActor(Box<OfActor<P::Local>>),
    EachPair(Box<OfPair<P::Local>>),
    Actors(Vec<usize>, Box<OfActors<P::Local>>),
    AnyMessage(Box<OfMessage<P::Message>>),
    State(Box<Of<State<P>>>),
}

impl<P: Protocol> Condition<P> {
    fn new(test: Test<P>) -> Self {
        let size_bytes = Arc::<AtomicU64>::default();
        let answers = Memo::new(size_bytes.clone());
        Self { test, is_negated: false, answers, combinations: AtomicU32::new(0), size_bytes }
    }

    /// True if `holds` is true of the history.
    pub fn history(holds: impl Fn(&P::History) -> bool + Send + Sync + 'static) -> Self {
        Self::new(Test::History(Box::new(holds)))
    }

    /// True if `holds` is true of each actor's number and state.
    pub fn each_actor(holds: impl Fn(usize, &P::Local) -> bool + Send + Sync + 'static) -> Self {
        Self::new(Test::EachActor(Box::new(holds)))
    }

    /// True if `holds` is true of some actor's number and state.
    pub fn any_actor(holds: impl Fn(usize, &P::Local) -> bool + Send + Sync + 'static) -> Self {
        !Self::each_actor(move |actor, local| !holds(actor, local))
    }

    /// True if `holds` is true of the states of any two different actors, taken in either order.
    pub fn each_pair(holds: impl Fn(&P::Local, &P::Local) -> bool + Send + Sync + 'static) -> Self {
        Self::new(Test::EachPair(Box::new(holds)))
    }

    /// True if `holds` is true of the states of `actors`, taken together. [`Actors`](super::Actors) panics if it is given
    /// one that lists an actor which does not exist.
    pub fn actors(
        actors: impl IntoIterator<Item = usize>,
        holds: impl Fn(&[&P::Local]) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(Test::Actors(actors.into_iter().collect(), Box::new(holds)))
    }

    /// True if `holds` is true of the sender, the receiver and the contents of some message in flight.
    pub fn any_message(holds: impl Fn(usize, usize, &P::Message) -> bool + Send + Sync + 'static) -> Self {
        Self::new(Test::AnyMessage(Box::new(holds)))
    }

    /// True if `holds` is true of the whole state. It is called for every state.
    pub fn state(holds: impl Fn(&State<P>) -> bool + Send + Sync + 'static) -> Self {
        Self::new(Test::State(Box::new(holds)))
    }

    pub(super) fn holds(&self, state: &State<P>) -> bool {
        let parts = state.parts();
        let mut actors = state.numbers();
        let process = |actor| state.node(actor).process;
        let holds = match &self.test {
            Test::History(holds) => self.cached(state.history_number(), 0, || holds(state.history())),
            Test::EachActor(_) => actors.all(|actor| self.holds_of(parts, process(actor), process(actor))),
            Test::EachPair(_) => actors.all(|one| (0..one).all(|two| self.holds_of(parts, process(one), process(two)))),
            Test::Actors(actors, holds) => {
                let evaluate = || holds(&actors.iter().map(|&actor| state.actor(actor)).collect::<Vec<_>>());
                match self.combination(actors.iter().map(|&actor| process(actor))) {
                    // No process has this number, so it keeps answers apart from combinations.
                    Some(combination) => self.cached(combination, u32::MAX, evaluate),
                    None => evaluate(),
                }
            }
            Test::AnyMessage(holds) => actors.flat_map(|actor| parts.inbox(state.node(actor))).any(|&envelope| {
                self.cached(envelope, 0, || {
                    let Envelope { from, to, message, .. } = &parts.envelopes[envelope];
                    holds(*from, *to, message)
                })
            }),
            Test::State(holds) => holds(state),
        };
        holds != self.is_negated
    }

    /// Whether a test of each actor holds of a process that is given twice, or a test of each pair of two processes.
    #[inline]
    pub(super) fn holds_of(&self, parts: &Parts<P>, one: u32, two: u32) -> bool {
        self.cached(one, two, || {
            let [Process { actor, local: one, .. }, Process { local: two, .. }] =
                [one, two].map(|n| &parts.processes[n]);
            match &self.test {
                Test::EachActor(holds) => holds(*actor, one),
                Test::EachPair(holds) => holds(one, two) && holds(two, one),
                _ => unreachable!("the other tests are not of one or two actors"),
            }
        })
    }

    #[inline]
    fn cached(&self, first: u32, second: u32, evaluate: impl FnOnce() -> bool) -> bool {
        self.answers.get_or(first, second, || evaluate().into()) != 0
    }

    /// A number for this list of processes, made from that of the list without its last.
    fn combination(&self, mut processes: impl Iterator<Item = u32>) -> Option<u32> {
        processes.try_fold(0, |start, process| {
            self.answers.get(start, process).or_else(|| {
                let has_room = self.combinations.load(Relaxed) < MAX_COMBINATIONS;
                has_room.then(|| self.answers.insert(start, process, self.combinations.fetch_add(1, Relaxed) + 1))
            })
        })
    }
}

impl<P: Protocol> Not for Condition<P> {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}
