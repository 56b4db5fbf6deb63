//! What rests on the names of actions and the text of states: fairness, coverage and saved traces.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use stateright::util::HashableHashSet;
use stateright::{Model, Property};
use tstate::{SavedTrace, Verdict};
use tstate_stateright::Adapter;

/// Its text leaves out its position.
#[derive(Clone, Hash, PartialEq)]
struct Hand(u8);

impl Debug for Hand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("Hand")
    }
}

#[derive(Debug, PartialEq)]
enum Move {
    Turn { by: u8, back: bool },
    Stop(u8),
}

const STOPPED: u8 = 100;

struct Dial {
    starts: Vec<u8>,
    positions: u8,
    /// If there is one, every other list of actions is reversed.
    fickle: Option<AtomicBool>,
}

fn dial(starts: &[u8], positions: u8) -> Dial {
    Dial { starts: starts.into(), positions, fickle: None }
}

impl Model for Dial {
    type State = Hand;
    type Action = Move;

    fn init_states(&self) -> Vec<Hand> {
        self.starts.iter().copied().map(Hand).collect()
    }

    fn actions(&self, _: &Hand, actions: &mut Vec<Move>) {
        actions.extend([Move::Turn { by: 1, back: false }, Move::Stop(2)]);
        if self.fickle.as_ref().is_some_and(|reversed| reversed.fetch_not(Relaxed)) {
            actions.reverse();
        }
    }

    fn next_state(&self, &Hand(at): &Hand, action: Move) -> Option<Hand> {
        (at != STOPPED).then_some(match action {
            Move::Turn { by, .. } => Hand((at + by) % self.positions),
            Move::Stop(_) => Hand(STOPPED),
        })
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::eventually("stops", |_, hand: &Hand| hand.0 == STOPPED),
            Property::always("is not at 5", |_, hand: &Hand| hand.0 != 5),
        ]
    }
}

#[test]
fn fairness_takes_an_action_as_a_trace_shows_it() {
    let adapter = Adapter::new(dial(&[0], 3));
    for (action, verdict) in [
        ("Stop(2)", Verdict::Holds),
        (r#""Stop(2)""#, Verdict::Holds),
        (r#""Turn { by: 1, back: false }""#, Verdict::Violated),
    ] {
        let report = adapter.explorer().weak_fair(action).run().unwrap();
        assert_eq!((report.properties()[0].verdict(), report.warnings().len()), (verdict, 0), "{report}");
    }
}

#[test]
fn no_step_goes_under_the_name_of_another() {
    let adapter = Adapter::new(Dial { fickle: Some(false.into()), ..dial(&[0], 3) });
    let explorer = || adapter.explorer().threads(1);
    assert_eq!(explorer().count().unwrap().states(), 4);
    for result in [explorer().weak_fair(r#""Turn { by: 1, back: false }""#).run(), explorer().coverage().count()] {
        let error = result.unwrap_err();
        assert!(error.message().contains("sort them"), "{error}");
    }
}

#[test]
fn a_saved_trace_tells_states_apart_without_debug() {
    let adapter = Adapter::without_debug(dial(&[0, 4], 9));
    let saved = SavedTrace::new(adapter.explorer().run().unwrap().assert_violated("is not at 5"));
    assert_eq!(saved.replay(&adapter).unwrap().steps()[1].state().0, 5);
    assert_eq!(saved.replay(&Adapter::without_debug(dial(&[0], 9))).unwrap_err().step(), 0);
}

#[test]
fn a_saved_lasso_must_close() {
    let adapter = Adapter::new(dial(&[0], 3));
    let saved = SavedTrace::new(adapter.explorer().run().unwrap().assert_violated("stops"));
    assert!(saved.replay(&adapter).is_ok());
    let divergence = saved.replay(&Adapter::new(dial(&[0], 4))).unwrap_err();
    assert!(divergence.step() == 3 && divergence.to_string().contains("no loop"), "{divergence}");
}

/// Its one action holds a new hash set each time.
struct Rally;

impl Model for Rally {
    type State = u8;
    type Action = HashableHashSet<u8>;

    fn init_states(&self) -> Vec<u8> {
        vec![0]
    }

    fn actions(&self, _: &u8, actions: &mut Vec<Self::Action>) {
        actions.push((7..13).collect());
    }

    fn next_state(&self, _: &u8, _: Self::Action) -> Option<u8> {
        Some(1)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("still", |_, state| *state == 0)]
    }
}

#[test]
fn an_action_that_holds_a_hash_set_has_one_name() {
    for _ in 0..10 {
        let report = Adapter::new(Rally).explorer().run().unwrap();
        let trace = report.assert_violated("still");
        assert_eq!(trace.steps()[1].action().unwrap().name(), "{7, 8, 9, 10, 11, 12}");
        assert!(SavedTrace::new(trace).replay(&Adapter::new(Rally)).is_ok());
    }
}
