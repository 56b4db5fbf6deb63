//! Suites of tests, against the edges that a naive search finds.

use std::collections::{BTreeMap, BTreeSet};

use tstate::{Cover, Explorer, SavedTrace, Sink, Spec, Stop, System};

use crate::oracle::{Naive, assert_replays, path};
use crate::systems::{Random, bits, chain, steps};

#[test]
fn they_cover_all_that_their_length_allows_and_count_the_rest() {
    for seed in 0..36 {
        let system = Random::new(seed, 150);
        let naive = Naive::search(&system);
        let levels = naive.levels().into_iter().zip(0..);
        let depths = levels.flat_map(|(states, depth)| std::iter::repeat_n(depth, states as usize));
        let depths: BTreeMap<_, u64> = naive.states().cloned().zip(depths).collect();
        let most = [None, Some(seed % 7), Some(12)][seed as usize % 3];
        for cover in [Cover::Edges, Cover::Actions, Cover::States] {
            let item = |from: &_, action: &Option<_>, to: &_| match cover {
                Cover::Edges => Some(format!("{from:?} {action:?} {to:?}")),
                Cover::Actions => action.as_ref().map(|action| format!("{action}")),
                _ => Some(format!("{to:?}")),
            };
            let start = |state: &_| (cover == Cover::States).then(|| format!("{state:?}"));
            let within = |most: u64| {
                let mut items = BTreeSet::from_iter(tstate::initial_states(&system).iter().filter_map(start));
                for (from, _) in depths.iter().filter(|(_, depth)| **depth < most) {
                    items.extend(tstate::successors(&system, from).iter().filter_map(|(by, to)| item(from, by, to)));
                }
                items
            };
            let suite = most.into_iter().fold(Explorer::new(&system), Explorer::max_depth).tests(cover).unwrap();
            let mut covered = BTreeSet::new();
            for trace in suite.traces() {
                let trace = trace.unwrap();
                assert_replays(&system, &trace);
                let path = path(&trace);
                assert!(most.is_none_or(|most| path.len() as u64 <= most + 1), "seed {seed}");
                covered.extend(start(&path[0].1));
                covered.extend(path.windows(2).filter_map(|pair| item(&pair[0].1, &pair[1].0, &pair[1].1)));
            }
            let case = format!("seed {seed}, {cover:?}");
            assert_eq!(covered, within(most.unwrap_or(u64::MAX)), "{case}");
            let all = within(u64::MAX);
            let total = if cover == Cover::Edges { naive.edges } else { all.len() as u64 };
            assert_eq!(suite.covered() + suite.uncovered_count(), total, "{case}");
            assert_eq!(suite.uncovered().count() as u64, suite.uncovered_count(), "{case}");
            assert_eq!(suite.is_complete(), covered == all, "{case}");
            if suite.is_complete() {
                naive.assert_counts(suite.report(), &case);
            }
        }
    }
}

#[test]
fn they_are_few_and_the_same_on_any_threads() {
    let system = bits(8);
    let paths = |threads| {
        let suite = Explorer::new(&system).threads(threads).tests(Cover::Edges).unwrap();
        suite.traces().map(|trace| path(&trace.unwrap())).collect::<Vec<_>>()
    };
    // 2,048 edges need 21 tests of 100 steps.
    assert!((21..=25).contains(&paths(1).len()), "{}", paths(1).len());
    assert_eq!(paths(1), paths(3));
    assert_eq!(Explorer::new(&chain(5000)).tests(Cover::Edges).unwrap().lengths().collect::<Vec<_>>(), [5000]);
}

#[test]
fn an_endless_model_needs_a_constraint_or_a_limit() {
    let system = steps(|x, out| out.step("up", x + 1));
    let explorer = || Explorer::new(&system);
    let within = explorer().constraint(|&x| x <= 4).tests(Cover::Edges).unwrap();
    assert_eq!((within.covered(), within.is_complete(), within.report().dead_ends()), (4, true, 0));
    for (explorer, stop) in [(explorer().max_depth(4), Stop::MaxDepth), (explorer().max_states(5), Stop::MaxStates)] {
        let suite = explorer.tests(Cover::Edges).unwrap();
        assert_eq!((suite.covered(), suite.is_complete(), suite.report().stopped_by()), (4, false, Some(stop)));
        assert_eq!(suite.uncovered().collect::<Result<Vec<_>, _>>().unwrap(), ["up from {state: 4}"]);
    }
    let starved = explorer().memory_limit_bytes(1 << 20).tests(Cover::Edges).unwrap();
    assert!(starved.is_empty() && !starved.is_complete());
}

#[test]
fn a_limit_may_hide_actions_if_only_some_are_declared() {
    struct LateReset;
    impl System for LateReset {
        type State = u8;
        fn init(&self, out: &mut Sink<u8>) {
            out.push(0);
        }
        fn succ(&self, &x: &u8, out: &mut Sink<u8>) {
            out.step("stay", x);
            if x < 100 {
                out.step("up", x + 1);
            } else {
                out.step("reset", 0);
            }
        }
        fn declare<'a>(&'a self, spec: &mut Spec<'a, u8>) {
            spec.action("up");
        }
    }
    let suite = Explorer::new(&LateReset).max_states(5).tests(Cover::Actions).unwrap();
    assert_eq!((suite.covered(), suite.is_complete()), (2, false));
}

#[test]
fn steps_that_differ_only_in_contents_are_both_taken_and_an_idle_action_is_named() {
    struct Refusals;
    impl System for Refusals {
        type State = u8;
        fn init(&self, out: &mut Sink<u8>) {
            out.push(0);
        }
        fn succ(&self, _: &u8, out: &mut Sink<u8>) {
            (0..2u8).for_each(|value| out.step_with("refuse", 0, || tstate::Value::Int(value.into())));
        }
        fn declare<'a>(&'a self, spec: &mut Spec<'a, u8>) {
            spec.action("refuse").action("accept");
        }
    }
    let trace = Explorer::new(&Refusals).tests(Cover::Edges).unwrap().traces().next().unwrap().unwrap();
    let contents: Vec<_> = trace.steps().iter().filter_map(|step| step.contents()).map(ToString::to_string).collect();
    assert_eq!(contents, ["0", "1"]);
    assert_eq!(SavedTrace::new(&trace).replay(&Refusals).unwrap(), trace);
    let suite = Explorer::new(&Refusals).tests(Cover::Actions).unwrap();
    assert_eq!(suite.uncovered().collect::<Result<Vec<_>, _>>().unwrap(), ["accept"]);
}
