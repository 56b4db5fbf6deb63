//! A depth limit whose last level is checked, but not expanded.

use std::sync::Mutex;

use tstate::{ErrorKind, Explorer, Stop, Verdict};

use crate::oracle::{Naive, path_of};
use crate::systems::{Node, Random, chain, modular, steps};

#[test]
fn the_last_level_is_counted_visited_and_checked() {
    for seed in 0..24 {
        let system = Random::new(seed, 6000);
        let naive = Naive::search(&system);
        let levels = naive.levels();
        for depth in [0, levels.len() / 2, levels.len() - 1] {
            let first = |count: usize| naive.states().take(levels[..count].iter().sum::<u64>() as usize);
            let edges: usize = first(depth).map(|node| tstate::successors(&system, node).len()).sum();
            let last = first(depth + 1).last().unwrap();
            let visited = Mutex::new(0);
            let explorer = Explorer::new(&system).threads(1 + seed as usize % 3).max_depth(depth as u64);
            let explorer =
                explorer.skip_last_level().invariant("true", |_| true).visit(|_| *visited.lock().unwrap() += 1);
            let report = explorer.reachable("last", |node| node == last).run().unwrap();
            let case = format!("seed {seed}, depth {depth}");
            assert_eq!(report.levels().collect::<Vec<_>>(), levels[..=depth], "{case}");
            assert_eq!((report.edges(), *visited.lock().unwrap()), (edges as u64, report.states()), "{case}");
            assert_eq!(report.stopped_by(), Some(Stop::MaxDepth), "{case}");
            assert_eq!(report.properties()[0].verdict(), Verdict::Unknown, "{case}");
            assert!(path_of(&report, "last") == naive.trace(|node: &Node| node == last), "{case}");
        }
    }
}

#[test]
fn its_states_are_never_expanded_and_are_no_deadlocks() {
    let system = steps(|x, out| if x < 4 { out.push(x + 1) } else { panic!("{x} was expanded") });
    let explorer = || Explorer::new(&system).max_depth(4).skip_last_level().deadlock_free();
    let report = explorer().run().unwrap();
    assert_eq!((report.states(), report.dead_ends(), report.properties()[0].verdict()), (5, 0, Verdict::Unknown));
    assert_eq!(explorer().invariant("small", |&x| x < 4).run().unwrap().assert_violated("small").steps().len(), 5);
    let error = explorer().invariant_text("has a value", "10 / (4 - state) >= 0").run().unwrap_err();
    assert_eq!((error.kind(), error.trace().map(|trace| trace.steps().len())), (ErrorKind::OutOfRange, Some(5)));
    assert!(Explorer::new(&chain(3)).max_depth(4).skip_last_level().run().unwrap().is_complete());
}

#[test]
fn a_deeper_run_resumes_with_the_level_that_was_skipped() {
    let system = modular();
    let directory = tempfile::tempdir().unwrap();
    let explorer = || Explorer::new(&system).invariant("true", |_| true).checkpoint(directory.path()).resume();
    for depth in [0, 6, 6, 14, 14] {
        let report = explorer().max_depth(depth).skip_last_level().run().unwrap();
        assert_eq!((report.depth(), report.stopped_by()), (depth, Some(Stop::MaxDepth)));
    }
    Naive::search(&system).assert_counts(&explorer().run().unwrap(), "resumed");
}
