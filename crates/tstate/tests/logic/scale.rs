//! Graphs large enough for the parallel passes, many assumptions, and formulas at and past the limits.

use tstate::{ErrorKind, Explorer, Sink, Stop, System, Verdict};
use tstate_analysis::expression::MAX_NESTING;

use crate::graph::Graph;

/// Counters that each wrap round, and that their own processes advance.
pub struct Wheels {
    pub count: u32,
    pub size: u32,
}

impl Wheels {
    fn position(&self, state: u32, wheel: u32) -> u32 {
        state / self.size.pow(wheel) % self.size
    }
}

impl System for Wheels {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.push(0);
    }

    fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
        for wheel in 0..self.count {
            let unit = self.size.pow(wheel);
            let position = self.position(state, wheel);
            out.step(("turn", wheel), state - unit * position + unit * ((position + 1) % self.size));
        }
    }
}

pub fn explorer(wheels: &Wheels) -> Explorer<'_, Wheels> {
    Explorer::new(wheels)
        .proposition("home", |&state| wheels.position(state, 0) == 0)
        .proposition("away", |&state| wheels.position(state, 1) == 5)
}

#[test]
fn verdicts_and_lassos_are_the_same_at_any_thread_count() {
    let wheels = Wheels { count: 5, size: 9 };
    let formulas =
        ["G F home", "G (away -> F home)", "F G !home", "G F (home && away)", "F G (away -> X (!home U away))"];
    let run = |threads, fair: &str| {
        let explorer = explorer(&wheels).threads(threads).weak_fair(fair);
        let explorer = formulas.iter().fold(explorer, |explorer, formula| explorer.ltl(*formula, formula));
        let report =
            explorer.ctl("a", "AG AF home").ctl("b", "EG !(home && away)").ctl("c", "AG EX EF away").run().unwrap();
        report.properties().iter().map(|found| (found.verdict() == Verdict::Holds, found.trace().cloned())).collect()
    };
    for (fair, each) in [("turn(*)", true), ("turn", false)] {
        let alone: Vec<_> = run(1, fair);
        let verdicts: Vec<_> = alone.iter().map(|(holds, _)| *holds).collect();
        assert_eq!(verdicts, [each, each, false, false, false, each, true, true]);
        assert!(alone.iter().flat_map(|(_, trace)| trace).all(|trace| trace.steps().len() < 120));
        assert!([2, 8].into_iter().all(|threads| run(threads, fair) == alone));
    }
}

/// A ring with an exit that only its last state enables, and a shortcut past that state.
struct Ring(u32);

impl System for Ring {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.push(0);
    }

    fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
        if state < self.0 {
            out.step(("go", state.min(150)), (state + 1) % self.0);
        }
        if state + 1 == self.0 {
            out.step("exit", self.0);
        } else if state + 2 == self.0 {
            out.step("skip", 0);
        }
    }
}

#[test]
fn strong_fairness_splits_a_deep_component() {
    let run = |strong: &str| {
        let explorer = Explorer::new(&Ring(50_000)).strong_fair(strong).strong_fair("exit");
        explorer.ltl("ltl", "F dead").ctl("ctl", "AF dead").run().unwrap()
    };
    let report = run("go(*)");
    for name in ["ltl", "ctl"] {
        assert_eq!(report.assert_violated(name).steps().len(), 50_000);
    }
    let forced = Explorer::new(&Ring(140)).strong_fair("go(*)").strong_fair("exit");
    forced.ltl("ltl", "F dead").ctl("ctl", "AF dead").run().unwrap().assert_holds();
}

#[test]
fn a_loop_serves_more_than_64_assumptions() {
    let edges = (0..200).map(|process| (0, Some(tstate::Action::new(("a", process))), 0)).collect();
    let graph = Graph { edges, ..Graph::new("", &[]) };
    for explorer in [graph.explorer().weak_fair("a(*)"), graph.explorer().strong_fair("*(*)")] {
        let report = explorer.ltl("it", "F p").run().unwrap();
        let processes = report.assert_violated("it").steps()[1..].iter().map(|step| step.action().unwrap().process());
        assert!(processes.eq((0..200).map(Some)));
    }
}

#[test]
fn thousands_of_assumptions_and_conditions_are_judged() {
    const COUNT: u32 = 3000;
    struct Labelled;
    impl System for Labelled {
        type State = u32;

        fn init(&self, out: &mut Sink<u32>) {
            out.push(0);
        }

        fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
            out.step(format!("l{state}"), (state + 1) % COUNT);
            out.step("wait", state);
        }

        fn declare<'a>(&'a self, spec: &mut tstate::Spec<'a, u32>) {
            (0..=COUNT).for_each(|label| _ = spec.action(format!("l{label}")));
            spec.action("wait");
        }
    }
    let fair = |count| (0..count).fold(Explorer::new(&Labelled), |all, label| all.weak_fair(format!("l{label}")));
    let each = |count, operators: &str| joined(count, " && ", |label| format!("{operators} enabled(l{label})"));
    let explorer = fair(COUNT).ltl("returns", "G F state == 0").ltl("stays", "F G state == 0");
    let explorer = explorer.ctl("live", each(3000, "AG EF")).ctl("one more", each(3001, "EF"));
    let report = explorer.ctl("stable", joined(3001, " || ", |label| format!("AG !enabled(l{label})"))).run().unwrap();
    let holds: Vec<_> = report.properties().iter().map(|found| found.verdict() == Verdict::Holds).collect();
    assert_eq!(holds, [true, false, true, false, true]);
    assert_eq!(report.assert_violated("stays").steps().len(), 3001);
    let report = fair(COUNT - 1).ltl("returns", "G F state == 0").run().unwrap();
    assert_eq!(report.assert_violated("returns").loop_start(), Some(2999));
}

#[test]
fn an_early_lasso_ends_the_search_and_is_the_same_at_any_thread_count() {
    let wheels = Wheels { count: 9, size: 9 };
    let run = |threads| {
        let report = explorer(&wheels).threads(threads).weak_fair("turn").early().ltl("it", "G F away").run().unwrap();
        assert_eq!(report.stopped_by(), Some(Stop::Violation));
        (report.states(), report.assert_violated("it").clone())
    };
    let alone = run(1);
    assert!(alone.0 < 500_000 && run(3) == alone, "{}", alone.0);

    let ring = |threads| Explorer::new(&Ring(5000)).threads(threads).early().ltl("it", "G state != 7").run().unwrap();
    assert_eq!((ring(1).stopped_by(), ring(2).assert_violated("it").steps().len()), (None, 5000));
    let wheels = Wheels { count: 4, size: 7 };
    let explorer = || explorer(&wheels).early().weak_fair("turn(*)").ltl("holds", "G F home");
    assert_eq!(explorer().run().unwrap().assert_holds().states(), 2401);
    let report = explorer().ltl("violated", "F G home").run().unwrap();
    assert!(report.properties().iter().all(|found| found.verdict().to_string() == found.name()), "{report}");
}

#[test]
fn no_memory_limit_gives_a_wrong_verdict() {
    let wheels = Wheels { count: 4, size: 12 };
    let run = |bytes| {
        let explorer = explorer(&wheels).threads(1).memory_limit_bytes(bytes).weak_fair("turn(*)");
        explorer
            .ltl("holds", "G (away -> F home)")
            .ltl("violated", "F G home")
            .ctl("holds", "AG AF home")
            .run()
            .unwrap()
    };
    let peak = run(u64::MAX).peak_memory_bytes();
    let mut open = 0;
    for report in (1..=20).map(|share| run(peak * share / 20)) {
        for found in report.properties() {
            if found.verdict() == Verdict::Unknown {
                assert_eq!(report.stopped_by(), Some(Stop::Memory));
                open += 1;
            } else {
                assert_eq!(found.verdict().to_string(), found.name());
            }
        }
    }
    assert!(open > 0);
}

fn joined(count: usize, operator: &str, term: impl Fn(usize) -> String) -> String {
    (0..count).map(term).collect::<Vec<_>>().join(operator)
}

#[test]
fn wide_and_deep_formulas_are_checked() {
    let ring = Graph::new(&joined(100, " ", |i| format!("{i}>{}", (i + 1) % 100)), &[0]);
    let recurring = joined(100, " && ", |i| format!("G F state == {i}"));
    let responses = joined(99, " && ", |i| format!("G (state == {i} -> F state == {})", i + 1));
    let nested =
        |open: &str, close: &str| format!("{}true{}", open.repeat(MAX_NESTING - 1), close.repeat(MAX_NESTING - 1));
    let ltl = [
        format!("{recurring} -> G F p"),
        responses,
        joined(100_000, " && ", |_| "F p".into()),
        joined(30, " U ", |i| format!("state == {i}")),
        nested("X (", ")"),
        nested("(p U ", ")"),
    ];
    let ctl =
        [joined(2000, " && ", |i| format!("AG EF state == {}", i % 100)), nested("A[p U ", "]"), nested("EG (", ")")];
    let explorer = ltl.iter().fold(ring.explorer(), |explorer, formula| explorer.ltl("ltl", formula));
    ctl.iter().fold(explorer, |explorer, formula| explorer.ctl("ctl", formula)).run().unwrap().assert_holds();
    let report = ring.explorer().ltl("it", format!("{recurring} -> F G p")).run().unwrap();
    assert_eq!(report.assert_violated("it").steps().len(), 101);
}

#[test]
fn an_automaton_that_would_blow_up_is_refused() {
    let graph = Graph::new("0>0", &[]);
    let error = graph.explorer().ltl("it", joined(40, " || ", |i| format!("G state != {i}"))).run().err().unwrap();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("separate properties"), "{error:?}");
}
