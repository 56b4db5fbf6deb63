//! Graphs large enough for the parallel passes, many assumptions, and formulas at and past the limits.

use tstate::{ErrorKind, Explorer, Sink, Stop, System, Verdict};
use tstate_analysis::expression::MAX_NESTING;

use crate::graph::Graph;

/// Counters that each wrap round, and that their own processes advance.
struct Wheels {
    count: u32,
    size: u32,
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

fn explorer(wheels: &Wheels) -> Explorer<'_, Wheels> {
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
