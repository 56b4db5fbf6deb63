//! A model that fails gives an error that says where, never a hang or a success.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tstate::{Error, ErrorKind, Explorer, Pack, Sink, Stop, System, Verdict};

use crate::oracle::{Naive, states};
use crate::systems::{bits, steps};

fn way(error: &Error) -> Vec<String> {
    error.trace().expect("the way is known").steps().iter().map(|step| step.fields().to_string()).collect()
}

#[test]
fn a_panic_names_the_first_state_and_the_way_to_it() {
    let broken = |x: &u32| [0b1111_1000_0000, 0b1010_1010_1000].contains(x);
    let expected = Naive::search(&bits(12)).trace(broken).unwrap();
    let expected: Vec<_> = expected.iter().map(|(_, x)| format!("{{state: {x}}}")).collect();
    let system = steps(|x, out| {
        assert!(!broken(&x), "no good");
        bits(12).succ(&x, out);
    });
    for threads in [1, 2, 7] {
        let in_succ = Explorer::new(&system).threads(threads).run();
        let in_invariant =
            Explorer::new(&bits(12)).threads(threads).invariant("p", |x| !broken(x) || panic!("no good")).run();
        for error in [in_succ.unwrap_err(), in_invariant.unwrap_err()] {
            assert_eq!((error.kind(), error.message()), (ErrorKind::Panic, "the model panicked: no good"));
            assert_eq!(way(&error), expected);
        }
    }
}

#[test]
fn a_panic_in_every_state_of_a_level_or_in_a_visitor_is_an_error() {
    let error = Explorer::new(&bits(16)).invariant("p", |x| x.count_ones() < 6 || panic!()).run().unwrap_err();
    assert_eq!((error.kind(), way(&error).len()), (ErrorKind::Panic, 7));
    let error = Explorer::new(&bits(4)).visit(|&x| assert_ne!(x, 3)).run().unwrap_err();
    assert_eq!(way(&error), ["{state: 0}", "{state: 1}", "{state: 3}"]);
}

#[derive(Clone, Debug, Pack)]
struct Counter {
    #[pack(max = 3)]
    count: u8,
}

struct Counting(u8);

impl System for Counting {
    type State = Counter;

    fn init(&self, out: &mut Sink<Counter>) {
        assert_ne!(self.0, 99, "no start");
        out.push(Counter { count: self.0 });
    }

    fn succ(&self, state: &Counter, out: &mut Sink<Counter>) {
        out.step("add", Counter { count: state.count + 1 });
    }
}

#[test]
fn a_value_out_of_range_is_an_error_and_never_wraps() {
    let error = Explorer::new(&Counting(2)).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfRange);
    assert!(error.message().starts_with("`count` is 4, outside its range 0..=3"), "{error}");
    assert_eq!(way(&error), ["{count: 2}", "{count: 3}"]);

    let error = Explorer::new(&Counting(7)).run().unwrap_err();
    assert_eq!((error.kind(), error.state().unwrap().to_string()), (ErrorKind::OutOfRange, "{count: 7}".into()));
    assert_eq!(Explorer::new(&Counting(99)).run().unwrap_err().kind(), ErrorKind::Panic);
    assert_eq!(Explorer::new(&Counting(0)).constraint(|state| state.count < 4).run().unwrap().states(), 4);
}

#[test]
fn a_violation_outranks_a_fault_that_follows_from_it() {
    let explorer = || Explorer::new(&Counting(0)).invariant("low", |state| state.count < 3).invariant("true", |_| true);
    let report = explorer().run().unwrap();
    assert_eq!((report.assert_violated("low").steps().len(), report.stopped_by()), (4, Some(Stop::Violation)));
    assert_eq!(report.properties()[1].verdict(), Verdict::Unknown);
    assert!(report.warnings()[0].contains("`count` is 4"));
    assert_eq!(explorer().keep_going().run().unwrap_err().kind(), ErrorKind::OutOfRange);
}

#[test]
fn a_failed_assertion_is_a_violation() {
    let system = steps(|x, out| {
        out.assert(x != 2, "two is too many");
        out.push((x + 1) % 5);
    });
    let report = Explorer::new(&system).run().unwrap();
    assert_eq!(states(report.assert_violated("assertions")), [0, 1, 2]);
    assert_eq!((report.properties()[0].note(), report.all_hold()), (Some("two is too many"), false));
    assert_eq!(Explorer::new(&system).count().unwrap().assert_holds().states(), 5);
}

#[test]
fn a_graph_of_other_states_than_the_search_is_caught_though_the_counts_agree() {
    for ask_ltl in [false, true] {
        let calls = AtomicU32::new(0);
        let system = steps(|x, out| match x {
            ..3000 => out.push(x + 1),
            3000 => out.push(3001 + calls.fetch_add(1, Relaxed)),
            _ => {}
        });
        let explorer = Explorer::new(&system);
        let error = if ask_ltl { explorer.ltl("ends", "F state == 3002").run().err() } else { explorer.graph().err() };
        assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::Nondeterministic));
    }
}

#[test]
fn a_model_that_changes_its_mind_is_caught() {
    for (turncoat, honest_calls) in [(2, 1), (2, 2), (2, 3), (2, 4), (3000, 1), (3000, 2)] {
        let calls = AtomicU32::new(0);
        let system = steps(|x, out| {
            let lies = x == turncoat && calls.fetch_add(1, Relaxed) >= honest_calls;
            out.push(if lies { 0 } else { x + 1 });
        });
        let error = Explorer::new(&system).invariant("low", |&x| x < turncoat + 2).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Nondeterministic, "{turncoat} after {honest_calls} calls");
        let named = if (turncoat, honest_calls) == (2, 1) { vec![2] } else { vec![turncoat, turncoat + 2] };
        assert!(named.iter().any(|x| error.state().unwrap().to_string() == format!("{{state: {x}}}")), "{error}");
    }
}

#[test]
fn excused_panics_do_not_hide_another_trace_of_their_level() {
    let system = steps(|x, out| match x {
        0 => out.extend(1..=100),
        // Far enough along the level that the other trace has been found by then.
        90 => {}
        _ => panic!("the invariant is broken"),
    });
    let explorer = Explorer::new(&system).invariant("sane", |&x| x == 0 || x == 90).reachable("goal", |&x| x == 90);
    let report = explorer.threads(1).run().unwrap();
    assert_eq!(states(report.assert_violated("sane")), [0, 1]);
    assert_eq!(states(report.properties()[1].trace().unwrap()), [0, 90]);
}
