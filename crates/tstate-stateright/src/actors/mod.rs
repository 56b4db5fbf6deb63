//! A Stateright actor model on tstate's own actors, which keep each part of a state once.

mod bridge;
mod whole;

use std::cell::Cell;
use std::fmt::{self, Debug, Formatter};
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;
use stateright::actor::{ActorModel, ActorModelState, LossyNetwork};
use stateright::{Expectation, Property};
use thread_local::ThreadLocal;
use tstate::actors::{self, Network};
use tstate::{Error, ErrorKind, Explorer, Layout, Reader, Settings, Shape, Sink, Spec, System, Value, Writer};

use self::bridge::{Bridge, Kind, Shared, SharedActor, SharedHistory};
use self::whole::Whole;
use crate::unpackable::{NEEDS_ITS_ADAPTER, unpackable};
use crate::{debug_text, properties};

/// Each thread audits this many of its first answers, and one in [`AUDIT_PERIOD`] of the rest.
const FIRST_AUDITS: u64 = 2048;
const AUDIT_PERIOD: u64 = 256;

/// A Stateright [`ActorModel`] as a [`System`]. It has the states, steps and properties that an
/// [`Adapter`](crate::Adapter) gives it, in much less time and memory.
///
/// Each handler is called once for each input, so it must be pure. Steps are labelled as those of
/// [`tstate::actors::Actors`] are, and a random choice is a `timeout`. The parts of states exist only in this process's
/// memory, so checkpoints and clusters are refused.
pub struct Actors<A: SharedActor, C: Shared, H: SharedHistory> {
    inner: Inner<A, C, H>,
    has_boundary: bool,
    /// By property.
    reads_only_history: Vec<bool>,
    scratch: ThreadLocal<CachePadded<Scratch<A, C, H>>>,
}

struct Inner<A: SharedActor, C: Shared, H: SharedHistory>(actors::Actors<Bridge<A, C, H>>);

/// What one thread keeps between states.
struct Scratch<A: SharedActor, C: Shared, H: SharedHistory> {
    whole: Cell<Option<Box<Whole<A, C, H>>>>,
    /// How many it has taken from a history's cache.
    answers: Cell<u64>,
}

/// A state of [`Actors`]. It dereferences to the model's own, which is then put together from its parts.
///
/// Only its system can pack it: as a field of another state, it panics.
pub struct ActorsState<A: SharedActor, C: Shared, H: SharedHistory> {
    parts: actors::State<Bridge<A, C, H>>,
    whole: OnceLock<Box<ActorModelState<A, H>>>,
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Actors<A, C, H> {
    /// Takes `model`, whose actors, configuration and history must be `Send + Sync + 'static`.
    pub fn new(model: ActorModel<A, C, H>) -> Self {
        // A boundary needs every successor put together. It cannot be looked into, but the default one can be known by
        // its address; if that differs between two copies of the code, it only costs time.
        let blank = ActorModel::<A, C, H>::new(model.cfg, model.init_history);
        let has_boundary = !std::ptr::fn_addr_eq(blank.within_boundary, model.within_boundary);
        let model = ActorModel { cfg: blank.cfg, init_history: blank.init_history, ..model };

        let reads_only_history = vec![false; model.properties.len()];
        let bridge = Bridge::new(model);
        let model = bridge.model.clone();
        let global = bridge.first_global();
        let network = match global.kind {
            Kind::Ordered => Network::ordered(),
            Kind::Duplicating => Network::unordered().duplicating(),
            Kind::NonDuplicating => Network::unordered(),
        };
        let network = if model.lossy_network == LossyNetwork::Yes { network.lossy() } else { network };
        let may_crash = if model.max_crashes > 0 { model.actors.len() } else { 0 };
        let inner = actors::Actors::with_history(bridge, network, global).crashes(0..may_crash, model.max_crashes);
        Self { inner: Inner(inner.restarts()), has_boundary, reads_only_history, scratch: ThreadLocal::new() }
    }

    /// Says that the property `name` reads nothing of a state but its history. It is then evaluated once for each
    /// history, and not once for each state.
    ///
    /// That is audited on a sample: the first states, one state for each state of an actor, and one in 256 of the rest.
    /// [`Explorer::full_audit`] tests every state. A run in which it proves false ends with an error.
    ///
    /// # Panics
    /// If the model has no such property.
    #[must_use]
    pub fn reads_only_history(mut self, name: &str) -> Self {
        let names: Vec<_> = self.model().properties.iter().map(|property| property.name).collect();
        let Some(position) = names.iter().position(|own| *own == name) else {
            panic!("the model has no property `{name}`; it has {names:?}")
        };
        self.reads_only_history[position] = true;
        self
    }

    /// The model.
    pub fn model(&self) -> &ActorModel<A, C, H> {
        &self.inner.0.protocol().model
    }

    /// An explorer that, like Stateright's checker, goes on until every property is decided. `Explorer::new(&actors)`
    /// stops at the first violation.
    ///
    /// As on any explorer, properties that you add are checked instead of the model's own.
    pub fn explorer(&self) -> Explorer<'_, Self> {
        Explorer::new(self).keep_going()
    }

    fn scratch(&self) -> &Scratch<A, C, H> {
        self.scratch.get_or(|| Scratch { whole: Cell::new(None), answers: Cell::new(0) }.into())
    }

    fn test(&self, state: &ActorsState<A, C, H>, test: impl FnOnce(&ActorModelState<A, H>) -> bool) -> bool {
        let scratch = self.scratch();
        // Taken out, so that a panic leaves nothing half changed.
        let mut whole = scratch.whole.take().unwrap_or_else(|| Box::new(Whole::new(&state.parts)));
        whole.change_to(&state.parts);
        let result = test(&whole.state);
        scratch.whole.set(Some(whole));
        result
    }

    fn is_inside(&self, state: &ActorsState<A, C, H>) -> bool {
        let model = self.model();
        self.test(state, |whole| (model.within_boundary)(&model.cfg, whole))
    }

    /// The condition of the property at `position`.
    fn holds(&self, position: usize, state: &ActorsState<A, C, H>, settings: &Settings) -> bool {
        let model = self.model();
        let Property { expectation, name, condition } = &model.properties[position];
        let evaluate = || self.test(state, |whole| condition(model, whole));
        if !self.reads_only_history[position] {
            return evaluate();
        }
        let unknown = || model.properties.iter().map(|_| OnceLock::new()).collect();
        let cached = &state.parts.history().answers.0.get_or_init(unknown)[position];
        let is_finding =
            |answer: bool| if answer { Expectation::Sometimes } else { Expectation::Always } == *expectation;
        let is_sampled = self.is_sampled(position, state) || settings.is_fully_audited();
        if let Some(&answer) = cached.get().filter(|&&answer| !is_sampled && !is_finding(answer)) {
            return answer;
        }
        let answer = evaluate();
        if *cached.get_or_init(|| answer) != answer {
            let message = format!(
                "`{name}` is declared to read only the history, but it is {answer} in this state and {} in another \
                 with the same history",
                !answer
            );
            std::panic::resume_unwind(Box::new(Error::new(ErrorKind::WrongDeclaration, message)));
        }
        answer
    }

    fn is_sampled(&self, position: usize, state: &ActorsState<A, C, H>) -> bool {
        let answers = &self.scratch().answers;
        let count = answers.replace(answers.get() + 1);
        let bit = 1 << (position % u64::BITS as usize);
        let mut has_new_actor = false;
        for local in state.parts.actors().filter(|local| local.audited.0.load(Relaxed) & bit == 0) {
            local.audited.0.fetch_or(bit, Relaxed);
            has_new_actor = true;
        }
        // The properties of one state come in turn, so a plain period could always fall on the same one.
        has_new_actor || count < FIRST_AUDITS || count.wrapping_mul(0x9e37_79b9_7f4a_7c15) < u64::MAX / AUDIT_PERIOD
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> System for Actors<A, C, H> {
    type State = ActorsState<A, C, H>;

    fn init(&self, out: &mut Sink<Self::State>) {
        let states = tstate::initial_states(&self.inner.0).into_iter().map(ActorsState::new);
        out.extend(states.filter(|state| self.is_inside(state)));
    }

    fn succ(&self, state: &Self::State, out: &mut Sink<Self::State>) {
        out.nest(|out| self.inner.0.succ(&state.parts, out), ActorsState::new);
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, Self::State>) {
        spec.holds_memory(self.inner.0.size_bytes());
        if self.has_boundary {
            spec.constraint(|state| self.is_inside(state));
        }
        let settings = spec.settings();
        properties::declare(self.model(), spec, |position, _| {
            let settings = settings.clone();
            move |state: &Self::State| self.holds(position, state, &settings)
        });
    }

    #[inline(always)]
    fn layout(&self) -> Option<&dyn Layout<Self::State>> {
        Some(&self.inner)
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Inner<A, C, H> {
    #[inline(always)]
    fn rows(&self) -> &dyn Layout<actors::State<Bridge<A, C, H>>> {
        self.0.layout().expect("actors have a layout")
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Layout<ActorsState<A, C, H>> for Inner<A, C, H> {
    fn usual_bits(&self) -> u32 {
        self.rows().usual_bits()
    }

    #[inline]
    fn pack(&self, state: &ActorsState<A, C, H>, out: &mut Writer) {
        self.rows().pack(&state.parts, out);
    }

    #[inline]
    fn unpack(&self, input: &mut Reader) -> ActorsState<A, C, H> {
        ActorsState::new(self.rows().unpack(input))
    }

    fn shape(&self) -> Shape {
        Shape::Opaque
    }

    fn value(&self, state: &ActorsState<A, C, H>) -> Value {
        debug_text::state(&**state)
    }

    fn field(&self, _: &ActorsState<A, C, H>, _: &[usize]) -> Option<i128> {
        None
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> ActorsState<A, C, H> {
    fn new(parts: actors::State<Bridge<A, C, H>>) -> Self {
        Self { parts, whole: OnceLock::new() }
    }

    /// The model's own state.
    pub fn into_inner(self) -> ActorModelState<A, H> {
        Whole::new(&self.parts).state
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Deref for ActorsState<A, C, H> {
    type Target = ActorModelState<A, H>;

    fn deref(&self) -> &Self::Target {
        self.whole.get_or_init(|| Box::new(Whole::new(&self.parts).state))
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Clone for ActorsState<A, C, H> {
    fn clone(&self) -> Self {
        Self::new(self.parts.clone())
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> PartialEq for ActorsState<A, C, H> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Debug for ActorsState<A, C, H> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

unpackable!(
    [A: SharedActor, C: Shared, H: SharedHistory] ActorsState<A, C, H>,
    pack: panic!("{NEEDS_ITS_ADAPTER}"),
    value: |state| debug_text::state(&**state)
);
