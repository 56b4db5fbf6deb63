//! Hunts find what a naive search does, and never say "holds" without a witness.

use std::time::Duration;

use tstate::{Cancel, ErrorKind, Explorer, Stop, System, Verdict};

use crate::oracle::{Naive, assert_replays, path_of, states};
use crate::systems::{Node, Random, bits, chain, steps};

/// The low byte counts retries in a row, and 24 other bits are noise.
fn retries() -> impl System<State = u32> {
    steps(|x, out| {
        out.step("retry", if x as u8 == u8::MAX { x } else { x + 1 });
        out.step("succeed", x & !0xff);
        (8..32).for_each(|bit| out.step(("flip", bit), x ^ 1 << bit));
    })
}

#[test]
fn it_finds_a_violation_just_when_a_naive_search_does() {
    let mut found = 0;
    for seed in 0..40 {
        let system = Random::new(seed, 500);
        let bad = |node: &Node| node.id % 167 == 166;
        let explorer = Explorer::new(&system).threads(1 + seed as usize % 3).invariant("safe", |node| !bad(node));
        let report = match seed % 2 {
            0 => explorer.hunt(seed),
            _ => explorer.hunt_guided(seed, |node| i64::from(node.id % 5)),
        };
        let report = report.unwrap();
        let safe = &report.properties()[0];
        let expected = Naive::search(&system).trace(bad).map_or(Verdict::Unknown, |_| Verdict::Violated);
        assert_eq!((safe.verdict(), report.is_complete()), (expected, false), "seed {seed}");
        if let Some(trace) = safe.trace() {
            assert_replays(&system, trace);
            assert!(bad(trace.steps().last().unwrap().state()), "seed {seed}");
            found += 1;
        }
    }
    assert!((10..40).contains(&found), "{found}");
}

#[test]
fn it_finds_and_shortens_what_a_check_and_a_simulation_miss_with_more_states() {
    let system = retries();
    let explorer = || Explorer::new(&system).threads(1).invariant("bounded", |&x| (x as u8) < 60);
    assert_eq!(explorer().max_states(300_000).run().unwrap().properties()[0].verdict(), Verdict::Unknown);
    assert_eq!(explorer().simulate(0, 300, 1000).unwrap().properties()[0].verdict(), Verdict::Unknown);
    let guided = explorer().max_states(100).hunt_guided(0, |&x| -i64::from(x as u8)).unwrap();
    for report in [explorer().max_states(300_000).hunt(0).unwrap(), guided] {
        assert_eq!(states(report.assert_violated("bounded")), Vec::from_iter(0..=60));
    }
}

#[test]
fn one_seed_gives_one_result_on_one_thread() {
    let system = bits(30);
    let run = |seed| {
        let report = Explorer::new(&system).threads(1).invariant("few", |x| x.count_ones() < 18).hunt(seed).unwrap();
        assert_eq!(report.seed(), Some(seed));
        (path_of(&report, "few").unwrap(), report.states())
    };
    assert_eq!(run(3), run(3));
    assert_ne!(run(3), run(4));
}

#[test]
fn it_keeps_to_its_limits() {
    let system = bits(32);
    let explorer = || Explorer::new(&system).threads(2).invariant("true", |_| true);
    let report = explorer().memory_limit_bytes(256 << 10).max_states(60_000).hunt(0).unwrap();
    assert_eq!((report.stopped_by(), report.all_hold()), (Some(Stop::MaxStates), false));
    assert!((60_000..70_000).contains(&report.states()), "{report}");
    assert_eq!(explorer().memory_limit_bytes(100).hunt(0).unwrap().stopped_by(), Some(Stop::Memory));
    assert_eq!(explorer().timeout(Duration::from_millis(20)).hunt(0).unwrap().stopped_by(), Some(Stop::Time));
    let cancel = Cancel::new();
    cancel.cancel();
    assert_eq!(explorer().cancel_on(&cancel).hunt(0).unwrap().stopped_by(), Some(Stop::Cancelled));

    let line = chain(100);
    let far = || Explorer::new(&line).reachable("far", |&x| x == 10);
    let verdicts = [far().max_depth(9), far().constraint(|&x| x < 10), far().max_depth(10)]
        .map(|explorer| explorer.hunt(0).unwrap().properties()[0].verdict());
    assert_eq!(verdicts, [Verdict::Unknown, Verdict::Unknown, Verdict::Holds]);
}

#[test]
fn the_way_to_a_state_survives_when_memory_is_made_by_forgetting_others() {
    let system = retries();
    let explorer = Explorer::new(&system).threads(1).memory_limit_bytes(256 << 10);
    let report = explorer.invariant("bounded", |&x| (x as u8) < 250).hunt_guided(0, |&x| -i64::from(x as u8)).unwrap();
    assert_eq!(states(report.assert_violated("bounded")), Vec::from_iter(0..=250));
}

#[test]
fn deadlocks_assertions_steps_and_panics_are_found() {
    let line = chain(2000);
    let report = Explorer::new(&line).deadlock_free().hunt(0).unwrap();
    assert_eq!(report.assert_violated("deadlock-free").steps().len(), 2001);
    let explorer = Explorer::new(&line).step_invariant("low", |_, _, &after| after < 3).reachable("far", |&x| x == 9);
    let report = explorer.keep_going().max_states(100).hunt(0).unwrap();
    assert_eq!(states(report.assert_violated("low")), [0, 1, 2, 3]);
    assert_eq!(report.properties()[1].verdict(), Verdict::Holds);
    let failing = steps(|x, out| if x == 1 { out.fail("one") } else { out.push(1) });
    assert_eq!(Explorer::new(&failing).hunt(0).unwrap().properties()[0].note(), Some("one"));
    let error = Explorer::new(&line).invariant("p", |&x| x < 2 || panic!()).hunt(0).unwrap_err();
    assert_eq!((error.kind(), error.trace().unwrap().steps().len()), (ErrorKind::Panic, 3));
    let error = Explorer::new(&line).hunt_guided(0, |&x| if x < 2 { 0 } else { panic!("lost") }).unwrap_err();
    assert!(error.message().starts_with("in the guide") && error.state().is_some(), "{error}");
}
