//! Step invariants, refinement, the step of a failed assertion, contents, and bounds given as text.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use tstate::{Action, Composition, ErrorKind, Explorer, Report, Sink, Value, Verdict, successors};

use crate::systems::{Counters, Made, assert_fails, assert_replays, counters, made};

type Run = Vec<(Option<Action>, Counters)>;

fn one(value: u8) -> Counters {
    Counters { c: vec![value] }
}

/// The first run of a sequential breadth-first search that ends with a step of which `holds` is false.
fn first_offence(
    system: &Made<Counters>,
    holds: impl Fn(&Counters, Option<&Action>, &Counters) -> bool,
) -> Option<Run> {
    let mut runs: Vec<Run> = system.initial.iter().map(|start| vec![(None, start.clone())]).collect();
    let mut done = 0;
    while let Some(run) = runs.get(done).cloned() {
        let before = &run[run.len() - 1].1;
        for (action, after) in successors(system, before) {
            let longer = [&run[..], &[(action.clone(), after.clone())]].concat();
            if !holds(before, action.as_ref(), &after) {
                return Some(longer);
            } else if runs.iter().all(|known| known[known.len() - 1].1 != after) {
                runs.push(longer);
            }
        }
        done += 1;
    }
    None
}

fn run_of(report: &Report<Counters>, name: &str) -> Option<Run> {
    let trace = report.property(name).unwrap().trace()?;
    Some(trace.steps().iter().map(|step| (step.action().cloned(), step.state().clone())).collect())
}

#[test]
fn step_invariants_give_the_first_offending_step() {
    let mut violated = 0;
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let edges: Vec<_> = (0..14).map(|_| (random.u8(..7), random.usize(..4), random.u8(..7))).collect();
        let steps = move |s: &Counters, out: &mut Sink<Counters>| {
            for &(_, label, to) in edges.iter().filter(|edge| edge.0 == s.c[0]) {
                if label == 3 { out.push(one(to)) } else { out.step(("go", label), one(to)) }
            }
        };
        let system = made(one(0), steps, |spec| _ = spec.proposition("low", |s| s.c[0] < 2));
        let holds = |before: &Counters, action: Option<&Action>, after: &Counters| {
            after.c[0] >= before.c[0] || after.c[0] < 2 || action.is_some_and(|action| action.process() == Some(1))
        };
        let explorer = Explorer::new(&system).threads(1 + seed as usize % 2).keep_going().step_invariant("code", holds);
        let report = explorer.step_invariant_text("text", "c[0]' >= c[0] || low' || taken(go(1))").run().unwrap();
        let expected = first_offence(&system, holds);
        assert_eq!(report.all_hold(), expected.is_none(), "seed {seed}");
        assert_eq!(
            [run_of(&report, "code"), run_of(&report, "text")],
            [expected.clone(), expected.clone()],
            "seed {seed}"
        );
        violated += usize::from(expected.is_some());
    }
    assert!((40..160).contains(&violated), "{violated}");
}

#[test]
fn steps_are_judged_before_they_are_made_canonical() {
    let system = counters(3, |_| 2);
    let explorer = || Explorer::new(&system).threads(1).symmetry();
    let own_step = "forall(i in 0..3, c'[i] == c[i] + count(taken(inc(i))))";
    let grows = |before: &Counters, _: Option<&Action>, after: &Counters| (0..3).all(|i| before.c[i] <= after.c[i]);
    let report = explorer().step_invariant_text("own", own_step).step_invariant("grows", grows).run().unwrap();
    assert_eq!(report.assert_holds().states(), 10);

    let report = explorer().step_invariant_text("it", "forall(i in 0..len(c), c[i]' < 2)").run().unwrap();
    assert_replays(&system, report.assert_violated("it"), "symmetry");
    assert_eq!(report.assert_violated("it").steps().len(), 3);

    assert_fails(explorer().step_invariant_text("it", "c[0]' == c[0]").run(), ErrorKind::Unsupported, "singles out");
    let biased = explorer().step_invariant("it", |before, _, after| before.c != [0, 2, 1] || after.c[0] == 0).run();
    assert_fails(biased, ErrorKind::WrongDeclaration, "`it` tells them apart");
    let rigid = explorer().step_invariant_text("it", "forall(x in c, x' >= x)").run();
    assert_fails(rigid, ErrorKind::Input, "use an index");
}

#[test]
fn refinement_is_one_property_among_others() {
    let system = counters(3, |_| 2);
    let total = |s: &Counters| one(s.c.iter().sum());
    let enough = counters(1, |_| 6);
    let short = counters(1, |_| 4);
    let explorer = || Explorer::new(&system).threads(1).symmetry().keep_going().invariant("small", |s| s.c.len() == 3);
    let explorer = explorer().refinement("enough", &enough, total).refinement("short", &short, total);
    let report = explorer.refinement("late", &enough, |_| one(1)).run().unwrap();
    let verdicts: Vec<_> = report.properties().iter().map(|property| property.verdict()).collect();
    assert_eq!(verdicts, [Verdict::Holds, Verdict::Holds, Verdict::Violated, Verdict::Violated]);
    assert_eq!(report.states(), 10);
    assert_replays(&system, report.assert_violated("short"), "short");
    assert_eq!([report.assert_violated("short").steps().len(), report.assert_violated("late").steps().len()], [6, 1]);

    // The identity is a refinement only of steps that have not been renamed.
    Explorer::new(&system).symmetry().refines(&system, Counters::clone).unwrap().assert_holds();
    let biased =
        Explorer::new(&system).symmetry().refines(&enough, |s| one(if s.c == [0, 2, 1] { 0 } else { total(s).c[0] }));
    assert_fails(biased, ErrorKind::WrongDeclaration, "`refines` tells them apart");
}

#[test]
fn a_failed_assertion_names_its_step_and_contents_wait_for_a_trace() {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let part = |fails_at: u8| {
        let steps = move |s: &Counters, out: &mut Sink<Counters>| {
            out.step("stay", s.clone());
            out.assert(s.c[0] != fails_at, "too far");
            out.step_with("add", one((s.c[0] + 1) % 4), || {
                MADE.fetch_add(1, Relaxed);
                Value::Int(s.c[0].into())
            });
        };
        made(one(0), steps, |_| {})
    };
    let report = Explorer::new(&part(9)).coverage().invariant_text("it", "enabled(add)").run().unwrap();
    assert_eq!((report.all_hold(), MADE.load(Relaxed)), (true, 0));

    let both = Composition::new(("a", part(9)), ("b", part(2)));
    for report in [Explorer::new(&both).run().unwrap(), Explorer::new(&both).simulate(1, 10, 50).unwrap()] {
        let contents: Vec<_> =
            report.assert_violated("assertions").steps().iter().map(|step| step.contents()).collect();
        assert_eq!(contents, [None, Some(&Value::Int(0)), Some(&Value::Int(1))]);
        let step = report.properties()[0].failing_step().unwrap();
        assert_eq!((step.action(), step.contents()), (Some(&Action::new("b_add")), Some(&Value::Int(2))));
        assert_eq!(step.state(), &(one(0), one(3)));
        assert!(report.to_json().contains(r#""failing_step":{"action":"b_add","contents":2,"#), "{}", report.to_json());
    }
}

#[test]
fn constraints_and_ends_as_text() {
    let system = counters(2, |_| 3);
    let explorer = || Explorer::new(&system).threads(1).deadlock_free();
    let bounded =
        explorer().constraint_text("sum(x in c, x) <= 2").step_invariant_text("it", "c[0]' < 3").run().unwrap();
    assert_eq!((bounded.assert_holds().states(), bounded.dropped_by_constraint()), (6, 6));
    assert!(!explorer().proper_end_text("c[0] == 2").run().unwrap().all_hold());
    explorer()
        .proper_end_text("c[0] == 2")
        .proper_end_text("c == [3, 3]")
        .ctl("it", "AG !deadlock")
        .run()
        .unwrap()
        .assert_holds();
    explorer().symmetry().proper_end_text("forall(x in c, x == 3)").run().unwrap().assert_holds();
    assert_fails(explorer().symmetry().proper_end_text("c[0] == 3").run(), ErrorKind::Unsupported, "singles out");
    assert_fails(explorer().symmetry().constraint_text("c[0] < 2").run(), ErrorKind::Unsupported, "singles out");
    assert_fails(explorer().constraint_text("!dead").run(), ErrorKind::Input, "about one state");
}

#[test]
fn a_property_that_cannot_fail_is_called_out() {
    let system = counters(2, |_| 2);
    let explorer = || Explorer::new(&system).threads(1);
    for (explorer, words) in [
        (explorer().ltl("it", "G (X c[0] >= c[0])"), "is `c[0]'`"),
        (explorer().symmetry().ltl("it", "G (X c[0] >= c[0])"), "is `c[0]'`"),
        (explorer().symmetry().ltl("it", "c[0] == 3 ~> c[1] == 9"), "premise `c[0] == 3` is never true"),
        (explorer().symmetry().ltl("it", "forall(i in 0..2, c[i] == 3 ~> false)"), "premise `c[i] == 3`"),
        (explorer().ltl("it", "c[0] == 3 ~> c[1] == 9"), "premise `c[0] == 3` is never true"),
        (explorer().ctl("it", "AG (c[0] == 3 -> AF false)"), "premise"),
        (explorer().invariant_text("it", "c[2] != 1"), "`c[2]` exists in no state"),
        (explorer().symmetry().invariant_text("it", "forall(x in c, x > 2 -> false)"), "premise `x > 2`"),
        (explorer().invariant_text("it", "forall(i in 2..len(c), false)"), "always empty"),
        (explorer().step_invariant_text("it", "c[0]' < c[0] -> false"), "premise"),
        (explorer().step_invariant_text("it", "!taken(dec)"), "`taken(dec)` is false"),
    ] {
        let report = explorer.run().unwrap();
        assert!(matches!(report.assert_holds().warnings(), [only] if only.contains(words)), "{report}");
    }
    let cut_short = explorer().max_depth(1).ltl("it", "G (X c[0] >= c[0])").run().unwrap();
    assert!(matches!(cut_short.warnings(), [only] if only.contains("is `c[0]'`")), "{cut_short}");
    // Each premise is true somewhere, though not in every instance, nor in a representative, nor within the limit.
    for explorer in [
        explorer().invariant_text("it", "forall(i in 0..9, c[0] == i -> c[i % 2] != 7)"),
        explorer().symmetry().invariant_text("it", "(c[0] < c[1] -> c[0] < 2) && (c[1] < c[0] -> c[1] < 2)"),
        explorer().symmetry().ltl("all", "F dead").ltl("it", "G (c[0] < c[1] -> F dead) && G (c[1] < c[0] -> F dead)"),
        explorer().max_depth(1).invariant_text("it", "c[0] == 2 -> true"),
        explorer().keep_going().invariant_text("it", "any_moved && (c[0] == 2 -> true)").deadlock_free(),
    ] {
        assert_eq!(explorer.run().unwrap().warnings(), [""; 0]);
    }
}

#[test]
fn a_checkpoint_of_a_step_invariant_does_not_answer_for_an_invariant() {
    let system = counters(1, |_| 2);
    let directory = tempfile::tempdir().unwrap();
    let explorer = || Explorer::new(&system).threads(1).checkpoint(directory.path());
    // Only the dead end breaks it.
    explorer().step_invariant_text("it", "c[0] < 2").run().unwrap().assert_holds();
    let error = explorer().resume().invariant_text("it", "c[0] < 2").run().unwrap_err();
    assert!(error.message().contains("step invariants"), "{error}");
}
