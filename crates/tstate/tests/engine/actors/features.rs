//! What any system gets, on actors that pass tokens round a ring.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tstate::actors::{Actors, Condition, Context, Network, Protocol};
use tstate::{Composition, ErrorKind, Explorer, Pack, Seq, Stop, Symmetric, Verdict};

#[derive(Clone, PartialEq, Hash, Pack, Symmetric)]
struct Station {
    #[pack(max = 200)]
    heard: u8,
}

#[derive(Default)]
struct Relay {
    stations: usize,
    /// How many of them send a token at the start.
    senders: usize,
    /// How far each sends.
    stride: usize,
    /// How often a token is passed on.
    hops: u8,
    /// Whether each also has a timer that runs for ever.
    ticks: bool,
    calls: AtomicUsize,
}

fn relay(stations: usize, senders: usize, hops: u8) -> Relay {
    Relay { stations, senders, stride: 1, hops, ..Relay::default() }
}

impl Protocol for Relay {
    type Local = Station;
    type Message = u8;
    type Timer = ();
    type History = ();

    fn actor_count(&self) -> usize {
        self.stations
    }

    fn start(&self, out: &mut Context<Self>) -> Station {
        if out.actor() < self.senders {
            out.send((out.actor() + 1) % self.stations * self.stride, self.hops);
        }
        if self.ticks {
            out.set_timer(());
        }
        Station { heard: 0 }
    }

    fn on_message(&self, station: &mut Station, _: usize, &hops: &u8, out: &mut Context<Self>) {
        self.calls.fetch_add(1, Relaxed);
        station.heard += 1;
        if hops > 0 {
            out.send((out.actor() + 1) % self.stations, hops - 1);
        }
    }

    fn on_timer(&self, _: &mut Station, (): &(), out: &mut Context<Self>) {
        out.set_timer(());
    }
}

#[test]
fn handlers_and_conditions_are_called_once_for_each_input() {
    let tests = Arc::new(AtomicUsize::new(0));
    let counted = tests.clone();
    let condition = Condition::each_actor(move |_, _| counted.fetch_add(1, Relaxed) < usize::MAX);
    let actors = Actors::new(relay(5, 5, 2), Network::unordered()).invariant("counted", condition);
    assert_eq!(Explorer::new(&actors).threads(1).run().unwrap().assert_holds().states(), 4_u64.pow(5));
    // Each station gets each of three tokens, having heard at most two others.
    assert_eq!([actors.protocol().calls.load(Relaxed), tests.load(Relaxed)], [5 * 3 * 3, 5 * 4]);
}

#[test]
fn rows_wider_than_a_word_stay_apart() {
    let actors = Actors::new(relay(100, 1, 255), Network::ordered());
    let report = Explorer::new(&actors).reachable_text("end", "actors[56].heard == 3").run().unwrap();
    assert_eq!((report.states(), report.properties()[0].trace().unwrap().steps().len()), (257, 257));
}

#[test]
fn a_trace_names_the_message() {
    let actors = Actors::new(relay(2, 1, 1), Network::unordered());
    let report = Explorer::new(&actors).invariant_text("quiet", "actors[0].heard == 0").run().unwrap().to_string();
    assert!(
        report.contains("deliver(1) {from: 0, message: 1}") && report.contains("actors[0].heard: 0 -> 1"),
        "{report}"
    );
}

#[test]
fn mistakes_are_errors_with_a_trace() {
    let error = Explorer::new(&Actors::new(relay(1, 1, 255), Network::ordered())).count().unwrap_err();
    assert!(error.kind() == ErrorKind::OutOfRange && error.message().contains("heard"), "{error}");
    assert_eq!(error.trace().unwrap().steps().len(), 201);
    let error =
        Explorer::new(&Actors::new(Relay { stride: 2, ..relay(2, 1, 0) }, Network::ordered())).count().unwrap_err();
    assert_eq!(error.message(), "actor 0 sends 0 to actor 2, but there are only 2");
}

#[test]
fn fairness_is_to_each_actor() {
    let actors = Actors::new(Relay { ticks: true, ..relay(3, 1, 2) }, Network::ordered())
        .proposition("home", Condition::any_actor(|actor, station: &Station| actor == 0 && station.heard > 0))
        .declaring(|spec| _ = spec.ltl("returns", "F home"));
    for (fair, verdict) in [("deliver(*)", Verdict::Holds), ("deliver(1)", Verdict::Violated)] {
        assert_eq!(Explorer::new(&actors).weak_fair(fair).run().unwrap().properties()[0].verdict(), verdict);
    }
}

/// Actor 0 answers each of three others, which ask again at once.
struct Hub;

impl Protocol for Hub {
    type Local = Station;
    type Message = ();
    type Timer = ();
    type History = ();

    fn actor_count(&self) -> usize {
        4
    }

    fn start(&self, out: &mut Context<Self>) -> Station {
        if out.actor() > 0 {
            out.send(0, ());
        }
        Station { heard: 0 }
    }

    fn on_message(&self, station: &mut Station, from: usize, (): &(), out: &mut Context<Self>) {
        station.heard ^= u8::from(from == 0);
        out.send(from, ());
    }
}

#[test]
fn under_symmetry_fairness_follows_actors_that_are_not_numbered_first() {
    let actors = Actors::new(Hub, Network::ordered())
        .interchangeable("client", 1..4)
        .proposition("last", Condition::actors([3], |last: &[&Station]| last[0].heard == 1));
    let answered = "G (enabled(deliver(3)) -> F taken(deliver(3)))";
    for (fair, formula, holds) in [
        ("deliver(*)", answered, true),
        ("deliver(3)", answered, true),
        ("deliver(0)", answered, false),
        ("deliver(*)", "G F last", false),
        ("deliver(*)", "G F enabled(deliver(3)) -> G F last", true),
        ("deliver(0)", "G F enabled(deliver(3)) -> G F last", false),
    ] {
        let explorer = || Explorer::new(&actors).threads(1).weak_fair(fair).ltl("it", formula);
        let reports = [explorer(), explorer().symmetry()].map(|explorer| explorer.run().unwrap());
        assert!(reports.iter().all(|report| report.all_hold() == holds), "{fair}, {formula}");
        assert!(reports[1].properties()[0].note().unwrap().contains("under symmetry"), "{}", reports[1]);
    }
}

#[test]
fn partial_order_takes_one_way_through_queues() {
    let actors = Actors::new(relay(6, 6, 2), Network::ordered());
    let [whole, reduced] = [Explorer::new(&actors), Explorer::new(&actors).partial_order()].map(|e| e.count().unwrap());
    assert!(whole.states() > 500 && reduced.warnings().is_empty(), "{whole}{reduced}");
    assert_eq!((reduced.states(), reduced.dead_ends()), (6 * 3 + 1, 1));
    let report = Explorer::new(&actors).partial_order().ltl("it", "F actors[0].heard == 3").run().unwrap();
    assert!(report.assert_holds().properties()[0].note().unwrap().contains("on 19 states"), "{report}");
}

#[test]
fn a_checkpoint_resumes_in_other_tables() {
    let directory = tempfile::tempdir().unwrap();
    let build = |network| Actors::new(relay(5, 5, 2), network).crashes([0], 1);
    let run = |network, most| {
        let actors = build(network);
        Explorer::new(&actors).checkpoint(directory.path()).resume().max_depth(most).count()
    };
    let expected = Explorer::new(&build(Network::unordered())).count().unwrap();
    let actors = build(Network::unordered());
    let first = Explorer::new(&actors).checkpoint(directory.path()).max_states(300).max_depth(99).count().unwrap();
    assert_eq!(first.stopped_by(), Some(Stop::MaxStates));
    assert!(run(Network::unordered().lossy(), 99).is_err());
    let resumed = run(Network::unordered(), 99).unwrap();
    assert_eq!((resumed.is_resumed(), resumed.states(), resumed.edges()), (true, expected.states(), expected.edges()));
}

#[test]
fn a_symmetry_that_does_not_hold_is_refused() {
    let actors = Actors::new(relay(4, 4, 1), Network::unordered());
    let error = Explorer::new(&actors.interchangeable("station", 0..4)).symmetry().count().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongDeclaration, "{error}");
    let actors = Actors::new(relay(4, 4, 1), Network::unordered()).ring("station", 0..4);
    let check = |text| Explorer::new(&actors).invariant_text("", text).symmetry().run();
    // The necklaces of four beads in three colours.
    assert_eq!(check("forall(i in 0..4, actors[i].heard < 3)").unwrap().assert_holds().states(), 24);
    assert!(check("actors[0].heard < 3").is_err());
}

#[test]
fn under_symmetry_a_condition_on_some_of_the_actors_is_refused() {
    // It holds, so no audit could object to it.
    let first = || Condition::actors([0], |first: &[&Station]| first[0].heard < 3);
    let ring = || Actors::new(relay(4, 4, 1), Network::unordered()).ring("station", 0..4);
    let declared = Explorer::new(&ring().invariant("first", first())).symmetry().run();
    let named = Explorer::new(&ring().proposition("first", first())).invariant_text("it", "first").symmetry().run();
    for error in [declared, named].map(Result::unwrap_err) {
        assert!(error.message().contains("`first` singles out station 0"), "{error}");
    }
}

#[test]
#[should_panic(expected = "there is no actor 4")]
fn a_condition_on_a_missing_actor_is_refused() {
    _ = Actors::new(relay(4, 4, 1), Network::unordered()).invariant("it", Condition::actors([4], |_| true));
}

#[test]
fn a_closure_does_not_get_the_footprint_of_its_namesake() {
    let actors = Actors::new(relay(3, 3, 1), Network::ordered())
        .proposition("quiet", Condition::history(|_| true))
        .declaring(|spec| _ = spec.invariant("quiet", |state| state.actor(1).heard < 2));
    Explorer::new(&actors).partial_order().run().unwrap().assert_violated("quiet");
}

#[test]
fn actors_compose() {
    let part = || Actors::new(relay(3, 3, 1), Network::unordered());
    let both = Composition::new(("left", part()), ("right", part()));
    assert_eq!(Explorer::new(&both).count().unwrap().states(), 27 * 27);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
struct Order {
    #[symmetric(id = "client")]
    client: u8,
}

#[derive(Clone, Default, PartialEq, Hash, Pack, Symmetric)]
struct Book<const N: usize> {
    orders: Seq<Order, N>,
}

/// Clients 0 and 1 each send an order to actor 2. That passes it on twice, in the client's own channel, to actor 3, which
/// notes up to `N` orders.
struct Shop<const N: usize>;

impl<const N: usize> Protocol for Shop<N> {
    type Local = Book<N>;
    type Message = Order;
    type Timer = ();
    type History = ();

    fn actor_count(&self) -> usize {
        4
    }

    fn start(&self, out: &mut Context<Self>) -> Book<N> {
        if out.actor() < 2 {
            out.send(2, Order { client: out.actor() as u8 });
        }
        Book::default()
    }

    fn on_message(&self, book: &mut Book<N>, _: usize, &order: &Order, out: &mut Context<Self>) {
        if out.actor() == 2 { out.broadcast([3, 3], order) } else { book.orders.push(order) }
    }

    fn channel(&self, order: &Order) -> usize {
        order.client.into()
    }
}

#[test]
fn symmetry_renames_a_channel_that_follows_an_id() {
    let shop = || Actors::new(Shop::<4>, Network::ordered()).interchangeable("client", 0..2);
    // None has passed actor 2; one has, and up to two copies are noted; both have, and the book has any start of an
    // arrangement of two pairs.
    let states = 1 + 2 * 3 + (1 + 2 + 4 + 6 + 6);
    assert_eq!(Explorer::new(&shop()).count().unwrap().states(), states);
    assert_eq!(Explorer::new(&shop()).symmetry().count().unwrap().unreduced_states(), Some(states.into()));
}

#[test]
fn an_exceeded_capacity_names_the_field() {
    let error = Explorer::new(&Actors::new(Shop::<3>, Network::ordered())).count().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfRange, "{error}");
    assert!(error.message().starts_with("`actors[3].orders` exceeds its capacity of 3"), "{error}");
    assert_eq!(error.trace().unwrap().steps().len(), 6);
}
