//! Traces are those of a sequential search, and all of them together cost one search more.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tstate::{Budget, Explorer, Phase, Sink, System, Violation};

use crate::oracle::{Naive, path_of};
use crate::systems::steps;

/// A scrambled graph of 2^15 states, in which a few states have thousands of successors if `has_hubs`.
fn scrambled(calls: &AtomicU64, has_hubs: bool) -> impl System<State = u32> {
    steps(move |x, out| {
        calls.fetch_add(1, Relaxed);
        let count = if has_hubs && x % 997 == 500 { 3000 } else { 3 };
        (0..count).for_each(|index| out.step(("go", index % 3), (x * (2 * index + 3) + index * index + 1) % (1 << 15)));
    })
}

#[test]
fn many_goals_get_the_sequential_traces_from_one_more_search() {
    let directory = tempfile::tempdir().unwrap();
    for has_hubs in [false, true] {
        let calls = AtomicU64::new(0);
        let system = scrambled(&calls, has_hubs);
        let naive = Naive::search(&system);
        let states: Vec<u32> = naive.states().copied().collect();
        // Each is met in several states of its level, of which only the first will do.
        let goals: Vec<_> = (1..=8).map(|eighths| &states[states.len() * eighths / 8 - 40..][..40]).collect();
        for (threads, spills) in [(1, false), (2, false), (9, false), (1, true), (3, true)] {
            let mut explorer = Explorer::new(&system).threads(threads);
            for (number, goal) in goals.iter().enumerate() {
                explorer = explorer.reachable(number.to_string(), |state| goal.contains(state));
            }
            if spills && !has_hubs {
                explorer = explorer.memory_limit_bytes(128 << 10).spill(directory.path());
            }
            calls.store(0, Relaxed);
            let report = explorer.run().unwrap();
            let case = format!("{threads} threads, spills: {spills}, hubs: {has_hubs}");
            assert!(calls.load(Relaxed) <= states.len() as u64 * 5 / 2, "{case}: {calls:?} of {}", states.len());
            for (number, goal) in goals.iter().enumerate() {
                let expected = naive.trace(|state| goal.contains(state));
                assert_eq!(path_of(&report, &number.to_string()), expected, "{case}");
            }
        }
    }
}

/// Starts, with repeats, that take many rounds to number. Each has two words, and leads to the one state `[0, 0]`.
struct Starts;

impl System for Starts {
    type State = [u64; 2];

    fn init(&self, out: &mut Sink<[u64; 2]>) {
        out.extend((0..90_000).map(|index| [1 + (7919 * index + 5) % 60_000, 1]));
    }

    fn succ(&self, state: &[u64; 2], out: &mut Sink<[u64; 2]>) {
        out.extend((state[0] > 59_990).then_some([0, 0]));
    }
}

#[test]
fn the_first_of_many_starts_is_taken() {
    let expected = Naive::search(&Starts).trace(|state| state[0] == 0);
    for (threads, memory) in [(1, 1 << 30), (3, 1 << 30), (2, 8 << 20)] {
        let explorer = Explorer::new(&Starts).threads(threads).memory_limit_bytes(memory);
        let report = explorer.reachable("end", |state| state[0] == 0).run().unwrap();
        assert_eq!(path_of(&report, "end"), expected, "{threads} threads");
    }
}

#[test]
fn each_violation_is_told_once_before_tracing_starts() {
    let budget = Budget::unlimited();
    let system = steps(|x, out| {
        out.assert(x != 3, "not 3");
        out.extend((x < 9).then_some(x + 1));
    });
    let mut told = Vec::new();
    let explorer = Explorer::new(&system).within(&budget).keep_going().reachable("goal", |&x| x == 1);
    let explorer = explorer.invariant("small", |&x| x < 5).invariant("true", |_| true);
    let listener = |violation: &Violation| told.push((violation.to_string(), budget.progress().phase));
    assert!(!explorer.on_violation(listener).run().unwrap().all_hold());
    let expected =
        ["`assertions` fails at depth 3, in the state {state: 3}", "`small` fails at depth 5, in the state {state: 5}"];
    assert_eq!(told, expected.map(|line| (line.to_owned(), Phase::Exploring)));
}
