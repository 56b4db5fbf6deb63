//! Faults that other checkers have had with threads and limits.

use std::time::Duration;

use tstate::{Explorer, Stop, Verdict};

use crate::oracle::states;
use crate::systems::{bits, chain, steps};

fn many_runs() -> impl Iterator<Item = usize> {
    [1, 2, 8].into_iter().cycle().take(12)
}

#[test]
fn a_slow_state_does_not_lengthen_the_trace() {
    let system = steps(|x, out| match x {
        0 => out.extend([1, 5]),
        1..=3 => out.push(x + 1),
        5 => {
            std::thread::sleep(Duration::from_millis(50));
            out.push(4);
        }
        _ => {}
    });
    for threads in many_runs().take(6) {
        let report = Explorer::new(&system).threads(threads).invariant("not 4", |&x| x != 4).run().unwrap();
        assert_eq!(states(report.assert_violated("not 4")), [0, 5, 4]);
        let report = Explorer::new(&system).threads(threads).run().unwrap();
        assert_eq!((report.states(), report.edges(), report.depth()), (6, 6, 3));
    }
}

#[test]
fn threads_invent_no_deadlock() {
    let doubling =
        |end| steps(move |x, out| out.extend([2 * x % 1000, (2 * x + 1) % 1000].into_iter().filter(|_| x != end)));
    for threads in many_runs() {
        let report = Explorer::new(&doubling(1000)).threads(threads).deadlock_free().run().unwrap();
        assert_eq!((report.states(), report.edges(), report.all_hold()), (1000, 2000, true));
        let report = Explorer::new(&doubling(999)).threads(threads).deadlock_free().run().unwrap();
        assert_eq!((report.states(), report.edges(), report.dead_ends()), (1000, 1998, 1));
        let way = states(report.assert_violated("deadlock-free"));
        assert_eq!((way.len() - 1, way.last()), (10, Some(&999)));
    }
}

#[test]
fn counters_lose_no_update() {
    for threads in many_runs() {
        let report = Explorer::new(&bits(12)).threads(threads).coverage().run().unwrap();
        assert_eq!((report.states(), report.edges(), report.depth()), (4096, 49_152, 12));
        assert_eq!(report.coverage().map(|(_, count)| count).collect::<Vec<_>>(), [4096; 12]);
    }
}

#[test]
fn a_full_store_is_no_success() {
    let system = chain(1_000_000);
    let explorer = || Explorer::new(&system).invariant("small", |&x| x < 1_000_000);
    for (limited, stop) in
        [(explorer().max_states(1000), Stop::MaxStates), (explorer().memory_limit_bytes(64 << 10), Stop::Memory)]
    {
        let report = limited.run().unwrap();
        assert_eq!((report.stopped_by(), report.properties()[0].verdict()), (Some(stop), Verdict::Unknown));
        assert!(!report.all_hold() && report.states() >= 1000, "{report}");
    }
    assert_eq!(explorer().run().unwrap().assert_violated("small").steps().len(), 1_000_001);
}

#[test]
fn states_at_a_depth_limit_are_no_dead_ends() {
    let system = steps(|x, out| out.push((x + 1) % 10));
    let report = Explorer::new(&system).max_depth(4).deadlock_free().run().unwrap();
    assert_eq!((report.states(), report.dead_ends(), report.stopped_by()), (5, 0, Some(Stop::MaxDepth)));
    assert_eq!(report.properties()[0].verdict(), Verdict::Unknown);
    assert_eq!(Explorer::new(&system).max_depth(9).deadlock_free().run().unwrap().assert_holds().states(), 10);
}
