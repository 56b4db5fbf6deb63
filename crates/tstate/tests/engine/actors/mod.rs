//! Actors, against a naive search over whole states.

mod features;
mod linearizability;
mod whims;

use tstate::actors::{Actors, Condition};
use tstate::{Explorer, Report, SavedTrace, Verdict};

use self::whims::{Case, Whims};

const CASES: u64 = 90;

fn with_properties(case: &Case) -> Actors<Whims> {
    (case.actors())
        .invariant("history", Condition::history(|&history| history < 2))
        .invariant("each", Condition::each_actor(|_, local: &whims::Local| local.mood < 2))
        .invariant("pair", Condition::each_pair(|one: &whims::Local, two: &whims::Local| one.mood + 2 != two.mood))
        .reachable("all", Condition::actors(0..3, |all: &[&whims::Local]| all.iter().all(|local| local.fuel == 0)))
        .reachable("message", Condition::any_message(|from, to, &message| from == to && message == 1))
        .declaring(|spec| _ = spec.deadlock_free())
}

/// The length of each property's trace, then that of a failed assertion's.
fn depths<S>(report: &Report<S>) -> Vec<Option<usize>> {
    let names = ["history", "each", "pair", "all", "message", "deadlock-free", "assertions"];
    names.map(|name| report.property(name).and_then(|found| found.trace()).map(|trace| trace.steps().len() - 1)).into()
}

#[test]
fn random_protocols_agree_with_a_naive_search() {
    let mut states = 0;
    for seed in 0..CASES {
        let case = Case::new(seed, false);
        let Some(expected) = case.search() else { continue };
        let actors = with_properties(&case);
        let report = Explorer::new(&actors).keep_going().exhaustive().threads(2).run().unwrap();
        assert_eq!((report.states(), report.edges()), (expected.states, expected.edges), "{case:?}");
        assert_eq!(depths(&report), expected.depths, "{case:?}");
        for trace in report.properties().iter().filter_map(|found| found.trace()) {
            assert!(SavedTrace::new(trace).replay(&case.actors()).is_ok(), "{case:?}");
        }
        states += expected.states;
    }
    assert!(states > 10_000, "{states}");
}

#[test]
fn partial_order_keeps_each_verdict() {
    let mut saved = 0;
    for seed in 0..CASES {
        let case = Case::new(seed, false);
        let Some(expected) = case.search() else { continue };
        let actors = with_properties(&case);
        for (position, name) in ["history", "each", "pair", "all", "message", "deadlock-free"].into_iter().enumerate() {
            let report = Explorer::new(&actors).property(name).keep_going().partial_order().threads(1).run().unwrap();
            assert_eq!(depths(&report)[position].is_some(), expected.depths[position].is_some(), "{name}, {case:?}");
            assert_ne!(report.properties()[0].verdict(), Verdict::Unknown);
            assert!(depths(&report)[6].is_some() <= expected.depths[6].is_some(), "{case:?}");
        }
        let report = Explorer::new(&actors).partial_order().threads(1).count().unwrap();
        assert_eq!(report.dead_ends(), expected.dead_ends, "{case:?}");
        saved += expected.states - report.states();
        let report = Explorer::new(&actors).invariant_text("", "true").partial_order().threads(1).run().unwrap();
        assert_eq!(depths(&report)[6].is_some(), expected.depths[6].is_some(), "{case:?}");
    }
    assert!(saved > 1_000, "{saved}");
}

#[test]
fn symmetry_keeps_verdicts_and_depends_on_no_number() {
    let mut compared = 0;
    for seed in 0..CASES / 3 {
        let case = Case::new(seed, true);
        let Some(expected) = case.search() else { continue };
        let run = |actors: &Actors<Whims>| Explorer::new(actors).keep_going().exhaustive().symmetry().run().unwrap();
        let report = run(&with_properties(&case).ring("actor", 0..3));
        assert_eq!(report.unreduced_states(), Some(expected.states.into()), "{case:?}");
        assert_eq!(depths(&report), expected.depths, "{case:?}");

        // A walk gives the parts other numbers.
        let walked = with_properties(&case).ring("actor", 0..3);
        _ = Explorer::new(&walked).invariant_text("", "true").simulate(seed, 5, 20).unwrap();
        let texts = |report: &Report<_>| Vec::from_iter(report.properties().iter().map(ToString::to_string));
        assert_eq!(texts(&run(&walked)), texts(&report), "{case:?}");
        compared += 1;
    }
    assert!(compared > 10, "{compared}");
}

#[test]
fn reductions_keep_the_verdicts_of_formulas() {
    let formulas =
        ["F G first", "G (first -> F !first)", "G F recorded", "!recorded U first", "F G !enabled(deliver(1))"];
    let fairness = ["deliver(*)", "*(*)", "*(1)", "timeout(*), restart(*)"];
    let mut holding = 0;
    for seed in 0..CASES / 2 {
        let is_ring = seed % 2 == 0;
        let case = Case::new(seed, is_ring);
        if case.search().is_none() {
            continue;
        }
        let actors = (case.actors().ring("actor", 0..3))
            .proposition("first", Condition::actors([0], |first: &[&whims::Local]| first[0].mood == 0))
            .proposition("recorded", Condition::history(|&history| history > 0));
        let explorer = || {
            let explorer = Explorer::new(&actors).keep_going().threads(1);
            let explorer = if seed % 4 == 0 { explorer.strong_fair(fairness[seed as usize / 4 % 4]) } else { explorer };
            formulas.iter().fold(explorer, |explorer, formula| explorer.ltl(*formula, formula))
        };
        let verdicts = |report: &Report<_>| formulas.map(|name| report.property(name).unwrap().verdict());
        let expected = verdicts(&explorer().run().unwrap());
        let reduced = explorer().partial_order();
        let report = if is_ring { reduced.symmetry() } else { reduced }.run().unwrap();
        assert_eq!(verdicts(&report), expected, "{case:?}");
        for trace in formulas.iter().filter_map(|name| report.property(name)?.trace()) {
            assert!(SavedTrace::new(trace).replay(&case.actors()).is_ok(), "{case:?}");
        }
        holding += expected.iter().filter(|&&verdict| verdict == Verdict::Holds).count();
    }
    assert!(holding > 15, "{holding}");
}
