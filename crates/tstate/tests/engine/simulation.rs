//! Random walks find violations, and never say "holds" without a witness.

use tstate::{ErrorKind, Explorer, Verdict};

use crate::oracle::{Naive, assert_replays, path_of, states};
use crate::systems::{Node, Random, bits, chain, steps};

#[test]
fn a_clean_simulation_decides_nothing() {
    let report = Explorer::new(&bits(3)).invariant("true", |_| true).deadlock_free().simulate(1, 100, 50).unwrap();
    assert!(report.properties().iter().all(|property| property.verdict() == Verdict::Unknown));
    assert_eq!((report.all_hold(), report.is_complete(), report.edges()), (false, false, 5000));
}

#[test]
fn one_seed_gives_one_trace_that_replays() {
    let mut found = 0;
    for seed in 0..20 {
        let system = Random::new(seed, 2000);
        let bad = |node: &Node| node.id % 67 == 66;
        let run =
            |threads| Explorer::new(&system).threads(threads).invariant("safe", |n| !bad(n)).simulate(seed, 200, 300);
        let report = run(1).unwrap();
        let other = run(5).unwrap();
        assert_eq!((path_of(&report, "safe"), report.edges()), (path_of(&other, "safe"), other.edges()), "seed {seed}");
        if let Some(trace) = report.properties()[0].trace() {
            assert_replays(&system, trace);
            assert!(bad(trace.steps().last().unwrap().state()) && Naive::search(&system).trace(bad).is_some());
            found += 1;
        }
    }
    assert!(found >= 10);
}

#[test]
fn a_long_walk_is_shortened() {
    let report = Explorer::new(&bits(10)).invariant("safe", |&x| x != 1023).simulate(7, 10, 100_000).unwrap();
    assert_eq!(report.assert_violated("safe").steps().len(), 11);
}

#[test]
fn deadlocks_assertions_and_panics_are_found() {
    let report = Explorer::new(&chain(3)).deadlock_free().simulate(0, 1, 10).unwrap();
    assert_eq!(states(report.assert_violated("deadlock-free")), [0, 1, 2, 3]);
    let failing = steps(|x, out| if x == 1 { out.fail("one") } else { out.push(1) });
    assert_eq!(Explorer::new(&failing).simulate(0, 1, 10).unwrap().properties()[0].note(), Some("one"));
    let error = Explorer::new(&chain(9)).invariant("p", |&x| x < 2 || panic!()).simulate(0, 1, 10).unwrap_err();
    assert_eq!((error.kind(), error.trace().unwrap().steps().len()), (ErrorKind::Panic, 3));
}

#[test]
fn a_walk_ends_at_its_verdict() {
    let system = steps(|x, out| if x < 5 { out.push(x + 1) } else { panic!("past the violation") });
    let report = Explorer::new(&system).invariant("low", |&x| x < 3).simulate(0, 1, 10).unwrap();
    assert_eq!(states(report.assert_violated("low")), [0, 1, 2, 3]);
    let report = Explorer::new(&bits(3)).reachable("full", |&x| x == 7).simulate(0, 1, u64::MAX).unwrap();
    assert_eq!(report.assert_holds().properties()[0].trace().unwrap().steps().len(), 4);
}

#[test]
fn a_state_with_many_successors_is_not_expanded_on_every_visit() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    let calls = AtomicU32::new(0);
    let star = crate::systems::steps(|x, out| match x {
        0 => {
            calls.fetch_add(1, Relaxed);
            (1..=300).for_each(|leaf| out.step("out", leaf));
        }
        _ => out.step("back", 0),
    });
    let report = Explorer::new(&star).threads(1).coverage().simulate(0, 16, 99).unwrap();
    let counts: Vec<_> = report.coverage().map(|(action, count)| (action.name(), count)).collect();
    assert_eq!((counts, calls.load(Relaxed)), (vec![("back", 16 * 50), ("out", 16 * 50 * 300)], 1));
}
