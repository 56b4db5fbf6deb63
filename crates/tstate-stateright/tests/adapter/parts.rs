//! `Actors` against `Adapter`, which runs Stateright's own `actions` and `next_state`.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use stateright::actor::{Actor, ActorModel, Envelope, Id, LossyNetwork, Network, Out, model_timeout};
use stateright::{Expectation, Model};
use tstate::{ErrorKind, Report, SavedTrace, Stop, Verdict};
use tstate_stateright::{Actors, Adapter};

/// Does what a seed and its input decide. Ids 2 and 3 belong to no actor.
struct Whim(u64);

impl Whim {
    fn act(&self, input: impl Hash, state: &mut Cow<u8>, out: &mut Out<Self>) {
        let mut hasher = DefaultHasher::new();
        (self.0, input, **state).hash(&mut hasher);
        let mut random = Rng::with_seed(hasher.finish());
        if random.bool() {
            *state.to_mut() = random.u8(0..3);
        }
        for _ in 0..random.usize(0..4) {
            let key = ["a", "b"][random.usize(0..2)];
            match random.u8(0..8) {
                0 | 1 => out.set_timer(random.bool(), model_timeout()),
                2 => out.cancel_timer(random.bool()),
                3 => out.choose_random(key, (0..random.usize(0..3)).map(|_| random.u8(0..2)).collect()),
                4 => out.save(random.bool()),
                _ => out.send([0, 0, 1, 1, 2, 3][random.usize(0..6)].into(), random.u8(0..2)),
            }
        }
    }
}

impl Actor for Whim {
    type Msg = u8;
    type State = u8;
    type Timer = bool;
    type Random = u8;
    type Storage = bool;

    fn on_start(&self, id: Id, saved: &Option<bool>, out: &mut Out<Self>) -> u8 {
        let mut state = Cow::Owned(0);
        self.act((0, id, saved), &mut state, out);
        *state
    }

    fn on_msg(&self, id: Id, state: &mut Cow<u8>, from: Id, message: u8, out: &mut Out<Self>) {
        self.act((1, id, from, message), state, out);
    }

    fn on_timeout(&self, id: Id, state: &mut Cow<u8>, timer: &bool, out: &mut Out<Self>) {
        self.act((2, id, timer), state, out);
    }

    fn on_random(&self, id: Id, state: &mut Cow<u8>, random: &u8, out: &mut Out<Self>) {
        self.act((3, id, random), state, out);
    }
}

/// Its configuration counts the calls of the property `calm`.
type Whims = ActorModel<Whim, Arc<AtomicUsize>, u8>;

fn whims(seed: u64) -> Whims {
    let mut random = Rng::with_seed(seed);
    let mut envelope =
        || Envelope { src: random.usize(0..4).into(), dst: random.usize(0..3).into(), msg: random.u8(0..2) };
    let first = [envelope(), envelope(), envelope()];
    let network = match seed % 3 {
        0 => Network::new_ordered(first),
        1 => Network::new_unordered_duplicating_with_last_msg(first, Some(envelope())),
        _ => Network::new_unordered_nonduplicating(first),
    };
    let model = Whims::new(Arc::default(), 0)
        .actors([Whim(seed), Whim(seed)])
        .init_network(network)
        .lossy_network(if random.bool() { LossyNetwork::Yes } else { LossyNetwork::No })
        .max_crashes(random.usize(0..3))
        .record_msg_in(|_, history, envelope| (*envelope.msg == 1).then_some((history + 1) % 3))
        .record_msg_out(|_, history, envelope| (envelope.dst == 0.into()).then_some(history * 2 % 3))
        .property(Expectation::Always, "calm", |model, state| {
            model.cfg.fetch_add(1, Relaxed);
            state.history < 3
        })
        .property(Expectation::Always, "low", |_, state| state.history < 2)
        .property(Expectation::Sometimes, "busy", |_, state| state.network.len() == 5 && *state.actor_states[1] == 2);
    if seed.is_multiple_of(2) { model.within_boundary(|_, state| state.network.len() < 6) } else { model }
}

fn summary<S>(report: &Report<S>) -> ([u64; 5], Vec<(Verdict, Option<usize>)>) {
    let findings = report.properties().iter().map(|found| (found.verdict(), found.trace().map(|t| t.steps().len())));
    let counts = [report.states(), report.edges(), report.depth(), report.dead_ends(), report.dropped_by_constraint()];
    (counts, Vec::from_iter(findings))
}

#[test]
fn random_actor_models_have_the_adapters_states_and_verdicts() {
    let mut states = 0;
    for seed in 0..60 {
        let expected = Adapter::new(whims(seed)).explorer().threads(1).max_depth(3).run().unwrap();
        let actors = Actors::new(whims(seed)).reads_only_history("low");
        let report = actors.explorer().threads(2).max_depth(3).run().unwrap();
        assert_eq!(summary(&report), summary(&expected), "seed {seed}");
        states += report.states();
        for trace in report.properties().iter().filter_map(|found| found.trace()) {
            assert_eq!(actors.model().init_states(), [trace.steps()[0].state().clone().into_inner()], "seed {seed}");
            for [from, to] in trace.steps().array_windows() {
                assert!(actors.model().next_states(from.state()).contains(to.state()), "seed {seed}");
            }
            assert!(SavedTrace::new(trace).replay(&Actors::new(whims(seed))).is_ok(), "seed {seed}");
        }
    }
    assert!(states > 5_000, "{states}");
}

/// Properties get a state that is changed from the last one, where closures get a new one.
#[test]
fn properties_see_the_models_own_state() {
    static SEEN: std::sync::Mutex<Vec<<Whims as Model>::State>> = std::sync::Mutex::new(Vec::new());
    for seed in 0..12 {
        let actors = Actors::new(whims(seed).property(Expectation::Always, "seen", |_, state| {
            SEEN.lock().unwrap().push(state.clone());
            true
        }));
        let is_last_seen =
            |state: &tstate_stateright::ActorsState<_, _, _>| SEEN.lock().unwrap().pop().unwrap() == **state;
        let report = actors.explorer().threads(1).max_depth(3).property("seen").invariant("same", is_last_seen).run();
        assert!(report.unwrap().properties().iter().all(|found| found.trace().is_none()), "seed {seed}");
    }
}

#[test]
fn a_property_of_the_history_is_seldom_called_and_is_audited() {
    let calls = |full_audit: bool| {
        let actors = Actors::new(whims(5).max_crashes(2)).reads_only_history("calm");
        let explorer = actors.explorer().property("calm").threads(1).max_states(10_000);
        let report = if full_audit { explorer.full_audit() } else { explorer }.run().unwrap();
        assert_eq!(report.stopped_by(), Some(Stop::MaxStates));
        actors.model().cfg.load(Relaxed)
    };
    assert!(calls(false) < 2_200 && calls(true) > 2_500, "{} and {}", calls(false), calls(true));

    let model = whims(5).max_crashes(1).property(Expectation::Always, "up", |_, state| !state.crashed[1]);
    let error = Actors::new(model).reads_only_history("up").explorer().property("up").run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongDeclaration, "{error}");
    assert!(error.message().starts_with("`up` is declared to read only the history") && error.trace().is_some());
}

#[test]
fn actors_can_spill() {
    let directory = tempfile::tempdir().unwrap();
    let actors = Actors::new(crate::benchmarked::election(5));
    let report = actors.explorer().spill(directory.path()).run().unwrap();
    assert_eq!(summary(&report), summary(&Adapter::new(crate::benchmarked::election(5)).explorer().run().unwrap()));
    assert_eq!(actors.explorer().checkpoint(directory.path()).run().unwrap_err().kind(), ErrorKind::Unsupported);
}
