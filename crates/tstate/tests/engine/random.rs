//! Seeded random systems, in both stores and at several thread counts.

use std::sync::Mutex;

use tstate::{Explorer, Stop, Store, System, Verdict};

use crate::oracle::{Naive, assert_replays, path_of};
use crate::systems::{Node, Random};

const THREADS: [usize; 4] = [1, 2, 7, 64];

fn cases(seeds: std::ops::Range<u64>) -> impl Iterator<Item = (u64, Random, Naive<Node>)> {
    seeds.map(|seed| {
        let system = Random::new(seed, if seed % 3 == 0 { 12_000 } else { 300 });
        let naive = Naive::search(&system);
        (seed, system, naive)
    })
}

#[test]
fn states_counts_and_coverage_equal_the_naive_search() {
    for (seed, system, naive) in cases(0..48) {
        let mut expected: Vec<_> = naive.states().cloned().collect();
        expected.sort();
        for (threads, store) in THREADS.into_iter().flat_map(|n| [(n, Store::Exact), (n, Store::Fingerprint)]) {
            let seen = Mutex::new(Vec::new());
            let case = format!("seed {seed}, {threads} threads, {store:?}");
            let explorer = Explorer::new(&system).threads(threads).store(store).coverage();
            let explorer = explorer.visit(|node| seen.lock().unwrap().push(node.clone()));
            let report = explorer.maximum("id", |node| node.id.into()).run().unwrap();
            naive.assert_counts(&report, &case);
            assert!(report.coverage().eq(naive.coverage.iter().map(|(action, &count)| (action, count))), "{case}");
            assert_eq!(report.properties()[0].value(), naive.states().map(|node| node.id.into()).max(), "{case}");
            assert_eq!(report.collision_probability().is_some(), store == Store::Fingerprint);
            let mut seen = seen.into_inner().unwrap();
            seen.sort();
            assert!(seen == expected, "{case}");
        }
    }
}

#[test]
fn verdicts_and_traces_equal_the_naive_search() {
    for (seed, system, naive) in cases(100..148) {
        let bad = |node: &Node| node.id % 401 == 400;
        let goal = |node: &Node| node.id % 97 == seed as u16 % 97;
        let stuck = |node: &Node| tstate::successors(&system, node).is_empty() && !system.is_proper_end(node);
        let expected = [("safe", naive.trace(bad)), ("goal", naive.trace(goal)), ("deadlock-free", naive.trace(stuck))];
        for (threads, store) in THREADS.into_iter().flat_map(|n| [(n, Store::Exact), (n, Store::Fingerprint)]) {
            let explorer = Explorer::new(&system).threads(threads).store(store).keep_going();
            let explorer = explorer.invariant("safe", |node| !bad(node)).reachable("goal", goal);
            let report = explorer.deadlock_free().run().unwrap();
            for (name, path) in &expected {
                let case = format!("{name}: seed {seed}, {threads} threads, {store:?}");
                let verdict = match (*name == "goal", path.is_some(), store) {
                    (true, true, _) | (false, false, Store::Exact) => Verdict::Holds,
                    (false, true, _) | (true, false, Store::Exact) => Verdict::Violated,
                    (false, false, _) => Verdict::ProbablyHolds,
                    (true, false, _) => Verdict::ProbablyViolated,
                };
                let property = report.property(name).unwrap();
                assert_eq!(property.verdict(), verdict, "{case}");
                assert!(path_of(&report, name) == *path, "{case}");
                property.trace().into_iter().for_each(|trace| assert_replays(&system, trace));
            }
        }
    }
}

#[test]
fn a_violation_or_a_depth_limit_ends_the_run_with_its_level() {
    for (seed, system, naive) in cases(200..240) {
        let levels = naive.levels();
        let bad = |node: &Node| node.id % 53 == 52;
        let Some(depth) = naive.trace(bad).map(|path| path.len() - 1) else { continue };
        let within = naive.states().take(levels[..=depth].iter().sum::<u64>() as usize);
        let edges: usize = within.map(|node| tstate::successors(&system, node).len()).sum();
        for threads in THREADS {
            let explorer = || Explorer::new(&system).threads(threads).invariant("true", |_| true);
            let violated = explorer().invariant("safe", |node| !bad(node)).run().unwrap();
            let limited = explorer().max_depth(depth as u64).run().unwrap();
            for (report, stop) in [(violated, Stop::Violation), (limited, Stop::MaxDepth)] {
                let case = format!("seed {seed}, {threads} threads, {stop}");
                let cut = depth + 1 < levels.len();
                assert_eq!(report.levels().collect::<Vec<_>>(), levels[..=depth], "{case}");
                assert_eq!((report.edges(), report.stopped_by()), (edges as u64, cut.then_some(stop)), "{case}");
                let verdict = if cut { Verdict::Unknown } else { Verdict::Holds };
                assert_eq!(report.properties()[0].verdict(), verdict, "{case}");
            }
        }
    }
}
