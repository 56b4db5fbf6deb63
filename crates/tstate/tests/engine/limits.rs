//! Limits, constraints, cancellation and what the report then claims.

use std::time::Duration;

use tstate::{Cancel, ErrorKind, Explorer, Sink, Spec, Stop, System, Verdict};

use crate::oracle::states;
use crate::systems::{bits, chain, steps};

#[test]
fn a_limit_on_states_bites_only_if_there_are_more() {
    for threads in [1, 2, 7] {
        let limited = |most| Explorer::new(&bits(14)).threads(threads).max_states(most).run().unwrap();
        assert_eq!(limited(1 << 14).assert_holds().states(), 1 << 14);
        for most in [0, 1, 2, 1000, (1 << 14) - 1] {
            let report = limited(most);
            assert_eq!((report.states(), report.stopped_by(), report.all_hold()), (most, Some(Stop::MaxStates), false));
        }
    }
}

struct EndlessStart;

impl System for EndlessStart {
    type State = u64;

    fn init(&self, out: &mut Sink<u64>) {
        out.extend(0..u64::MAX);
    }

    fn succ(&self, _: &u64, _: &mut Sink<u64>) {}
}

#[test]
fn limits_reach_into_init() {
    let explorer = || Explorer::new(&EndlessStart).invariant("true", |_| true);
    let limited = [
        (explorer().max_states(5000), Stop::MaxStates),
        (explorer().memory_limit_bytes(1 << 20), Stop::Memory),
        (explorer().timeout(Duration::from_millis(10)), Stop::Time),
    ];
    for (explorer, stop) in limited {
        let report = explorer.run().unwrap();
        assert_eq!((report.stopped_by(), report.properties()[0].verdict()), (Some(stop), Verdict::Unknown));
    }
}

#[test]
fn progress_is_reported_and_can_cancel() {
    for system in [bits(31), bits(32)] {
        let cancel = Cancel::new();
        let mut counts = Vec::new();
        let explorer = Explorer::new(&system).cancel_on(&cancel).progress(|progress| {
            counts.push(progress.states);
            if counts.len() == 2 {
                cancel.cancel();
            }
        });
        let report = explorer.run().unwrap();
        assert_eq!((report.stopped_by(), report.all_hold()), (Some(Stop::Cancelled), false));
        assert!(counts.is_sorted() && counts[1] > 0 && counts[1] <= report.states(), "{counts:?}");
    }
}

#[test]
fn the_engine_keeps_within_its_budget() {
    for (threads, budget) in [(1, 64 << 10), (2, 300 << 10), (2, 4 << 20), (16, 4 << 20)] {
        let report = Explorer::new(&bits(30)).threads(threads).memory_limit_bytes(budget).run().unwrap();
        assert_eq!(report.stopped_by(), Some(Stop::Memory));
        assert!(
            (budget / 4..=budget).contains(&report.peak_memory_bytes()),
            "{} of {budget}",
            report.peak_memory_bytes()
        );
    }
}

#[test]
fn a_constraint_bounds_the_space_and_makes_no_dead_end() {
    let system = steps(|x, out| {
        out.step("far", x + 100);
        out.step("near", x + 1);
    });
    let explorer = || Explorer::new(&system).constraint(|&x| x < 5).deadlock_free();
    let report = explorer().run().unwrap();
    assert_eq!((report.states(), report.edges(), report.dropped_by_constraint(), report.all_hold()), (5, 10, 6, true));
    assert!(report.to_string().contains("covers only the states within it"));
    let report = explorer().invariant("low", |&x| x < 1).run().unwrap();
    assert_eq!(report.assert_violated("low").steps()[1].action().unwrap().name(), "near");
}

#[test]
fn a_run_stops_once_every_goal_is_met() {
    let report = Explorer::new(&chain(u32::MAX)).reachable("three", |&x| x == 3).run().unwrap();
    assert_eq!((report.stopped_by(), report.states(), report.all_hold()), (Some(Stop::Decided), 4, true));
    assert_eq!(states(report.properties()[0].trace().unwrap()), [0, 1, 2, 3]);
}

#[test]
fn a_violation_without_room_for_its_trace_is_still_a_violation() {
    let system = chain(200_000);
    let report = Explorer::new(&system).memory_limit_bytes(2 << 20).invariant("low", |&x| x < 200_000).run().unwrap();
    let low = &report.properties()[0];
    assert_eq!((low.verdict(), low.trace()), (Verdict::Violated, None));
    assert_eq!(low.state().unwrap().to_string(), "{state: 200000}");
    assert!(low.note().unwrap().contains("memory"), "{report}");
}

struct Declaring(Vec<u8>);

impl System for Declaring {
    type State = u8;

    fn init(&self, out: &mut Sink<u8>) {
        out.extend(self.0.iter().copied());
    }

    fn succ(&self, _: &u8, _: &mut Sink<u8>) {}

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u8>) {
        spec.invariant("odd", |x| x % 2 == 1).invariant("small", |&x| x < 9).measure("top", |&x| x.into());
    }
}

#[test]
fn a_systems_own_properties_are_the_default() {
    let system = Declaring(vec![1, 4]);
    assert_eq!(states(Explorer::new(&system).run().unwrap().assert_violated("odd")), [4]);
    assert_eq!(Explorer::new(&system).property("small").run().unwrap().assert_holds().properties().len(), 1);
    assert_eq!(Explorer::new(&system).count().unwrap().assert_holds().property("top").unwrap().value(), Some(4));
    assert_eq!(Explorer::new(&system).property("big").run().unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(Explorer::new(&system).threads(0).run().unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn no_initial_state_is_an_empty_space_and_a_warning() {
    let report = Explorer::new(&Declaring(Vec::new())).run().unwrap();
    assert_eq!((report.states(), report.depth(), report.is_complete()), (0, 0, true));
    assert!(report.warnings()[0].contains("no initial state"));
}

#[test]
#[should_panic(expected = "reached its limit on states")]
fn an_assertion_on_an_incomplete_report_fails() {
    Explorer::new(&chain(10)).max_states(3).run().unwrap().assert_holds();
}

#[test]
fn a_trace_that_does_not_fit_leaves_the_others_theirs() {
    let system = chain(200_000);
    let explorer = Explorer::new(&system).memory_limit_bytes(2 << 20).keep_going();
    let report = explorer.invariant("near", |&x| x != 2).invariant("far", |&x| x < 200_000).run().unwrap();
    assert_eq!(states(report.assert_violated("near")), [0, 1, 2]);
    assert_eq!((report.properties()[1].verdict(), report.properties()[1].trace()), (Verdict::Violated, None));
}

#[test]
fn states_beyond_the_limit_on_depth_take_no_memory() {
    let tree = steps(|x, out| out.extend((1..=1000).map(|child| 1000 * x + child)));
    for threads in [1, 3] {
        let explorer = Explorer::new(&tree).threads(threads).memory_limit_bytes(1 << 20).max_depth(1);
        let report = explorer.run().unwrap();
        assert_eq!((report.stopped_by(), report.states(), report.edges()), (Some(Stop::MaxDepth), 1001, 1_001_000));
    }
}

#[test]
fn cancellation_is_noticed_when_fast_states_turn_slow() {
    for simulated in [false, true] {
        let cancel = Cancel::new();
        let system = steps(|x, out| {
            if x >= 20_000 {
                cancel.cancel();
                std::thread::sleep(Duration::from_millis(5));
            }
            out.push(x + 1);
        });
        let explorer = Explorer::new(&system).threads(1).cancel_on(&cancel);
        let report = if simulated { explorer.simulate(0, 100, u64::MAX) } else { explorer.run() }.unwrap();
        assert_eq!(report.stopped_by(), Some(Stop::Cancelled));
        assert!((20_000..20_100).contains(&report.edges()), "{report}");
    }
}

#[test]
fn goals_that_are_met_do_not_hide_an_assertion() {
    let system = steps(|x, out| {
        out.assert(x != 7, "seven");
        out.extend((x < 9).then_some(x + 1));
    });
    let explorer = || Explorer::new(&system).reachable("three", |&x| x == 3);
    for report in [explorer().keep_going().run(), explorer().keep_going().simulate(0, 1, 20)] {
        assert_eq!(report.unwrap().assert_violated("assertions").steps().len(), 8);
    }
    for report in [explorer().run().unwrap(), explorer().simulate(0, 1, 20).unwrap()] {
        assert_eq!(report.stopped_by(), Some(Stop::Decided));
        assert!(report.warnings()[0].starts_with("assertions were checked only"), "{report}");
    }

    struct Endless;

    impl System for Endless {
        type State = u32;

        fn init(&self, out: &mut Sink<u32>) {
            out.push(0);
        }

        fn succ(&self, x: &u32, out: &mut Sink<u32>) {
            out.push(x + 1);
        }

        fn declare<'a>(&'a self, spec: &mut Spec<'a, u32>) {
            spec.no_assertions().reachable("three", |&x| x == 3);
        }
    }
    let report = Explorer::new(&Endless).keep_going().max_states(100).run().unwrap();
    assert_eq!((report.stopped_by(), report.warnings()), (Some(Stop::Decided), &[][..]));
}

#[test]
fn the_successors_of_one_state_keep_to_the_limits() {
    let endless = steps(|_, out| out.extend(0..u32::MAX));
    let explorer = || Explorer::new(&endless).threads(2).invariant("true", |_| true);
    for report in
        [explorer().memory_limit_bytes(4 << 20).run(), explorer().memory_limit_bytes(4 << 20).simulate(0, 9, 9)]
    {
        let report = report.unwrap();
        assert_eq!((report.stopped_by(), report.edges()), (Some(Stop::Memory), 0));
        assert!(report.peak_memory_bytes() <= 4 << 20);
    }
    assert_eq!(explorer().timeout(Duration::from_millis(20)).run().unwrap().stopped_by(), Some(Stop::Time));

    // The state that did not fit must be expanded by the next run. It lies deeper than a checkpoint's sample goes.
    let star = steps(|x, out| match x {
        0..200 => out.push(x + 1),
        200 => out.extend(201..=300),
        250 => out.extend(301..=60_000),
        _ => {}
    });
    let directory = tempfile::tempdir().unwrap();
    let run =
        |bytes| Explorer::new(&star).memory_limit_bytes(bytes).checkpoint(directory.path()).resume().run().unwrap();
    assert_eq!((run(1 << 20).stopped_by(), run(1 << 20).states()), (Some(Stop::Memory), 301));
    let report = run(1 << 30);
    assert_eq!((report.states(), report.edges(), report.dead_ends()), (60_001, 60_000, 59_799));
}
