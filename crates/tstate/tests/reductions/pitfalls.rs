//! The classic ways in which a reduction gives a wrong answer.

use tstate::{ErrorKind, Explorer, Pack, Sink, Symmetric, Verdict};

use crate::systems::{Counters, Made, assert_fails, assert_replays, counters, made};

#[test]
fn a_trace_names_the_process_that_really_moves() {
    let system = counters(3, |_| 2);
    let report = Explorer::new(&system).symmetry().count().unwrap();
    assert_eq!((report.states(), report.unreduced_states()), (10, Some(27)));
    let report = Explorer::new(&system).symmetry().invariant("no 2", |s| !s.c.contains(&2)).run().unwrap();
    let trace = report.assert_violated("no 2");
    assert_replays(&system, trace, "counters");
    assert_eq!(trace.steps().len(), 3);
    assert_eq!(trace.steps()[1].action(), trace.steps()[2].action());
}

#[test]
fn an_error_and_an_assertion_speak_of_the_state_where_their_trace_ends() {
    for panics in [true, false] {
        let Made { steps, .. } = counters(3, |_| 9);
        let mut system = counters(3, |_| 9);
        system.steps = Box::new(move |s: &Counters, out| match s.c.iter().position(|&value| value == 3) {
            Some(i) if panics => panic!("inc({i})"),
            Some(i) => out.fail(format!("inc({i})")),
            None => steps(s, out),
        });
        let (message, labels): (String, Vec<_>) = match Explorer::new(&system).symmetry().run() {
            Err(error) => {
                let labels = error.trace().unwrap().steps().iter().filter_map(|step| step.action().cloned());
                (error.message().into(), labels.collect())
            }
            Ok(report) => {
                let labels = report.assert_violated("assertions").steps().iter().filter_map(|s| s.action().cloned());
                (report.properties()[0].note().unwrap().into(), labels.collect())
            }
        };
        assert!(labels.len() == 3 && labels.iter().all(|label| message.ends_with(&label.to_string())), "{message}");
    }
}

#[test]
fn a_proposition_that_names_an_id_unannounced_is_refused() {
    #[derive(Clone, Debug, Pack, Symmetric)]
    struct Token(#[symmetric(id = "seat")] u8);
    let mut system = made(
        Token(0),
        |token, out| out.step("pass", Token(1 - token.0)),
        |spec| _ = spec.interchangeable("seat", 2).proposition("a", |t| t.0 == 0).proposition("b", |t| t.0 == 1),
    );
    system.initial.push(Token(1));
    let explorer = || Explorer::new(&system).symmetry();
    assert_fails(explorer().ltl("both", "G F a && G F b").run(), ErrorKind::WrongDeclaration, "tells them apart");
    assert_fails(explorer().ctl("back", "AG EF a").run(), ErrorKind::WrongDeclaration, "tells them apart");
    assert_fails(explorer().simulate(1, 1, 1), ErrorKind::Unsupported, "symmetry reduction");
    assert_fails(explorer().graph().map(drop), ErrorKind::Unsupported, "symmetry reduction");
    assert_fails(explorer().invariant_text("a", "a").run(), ErrorKind::WrongDeclaration, "seat 0 -> 1, 1 -> 0");
}

#[derive(Clone, Copy, Debug, PartialEq, Pack)]
struct Busy {
    wheel: bool,
    p: bool,
}

/// `spin` goes round for ever, and has nothing to do with `put`.
fn busy(asserts: bool, declares_assertions: bool) -> Made<Busy> {
    let steps = move |&Busy { wheel, p }: &Busy, out: &mut Sink<Busy>| {
        out.step("spin", Busy { wheel: !wheel, p });
        out.assert(!(asserts && p), "p is set");
        if !p {
            out.step("put", Busy { wheel, p: true });
        }
    };
    made(Busy { wheel: false, p: false }, steps, move |spec| {
        spec.invariant("not p", |s| !s.p).measure("p", |s| s.p.into()).footprints(move |footprints| {
            footprints.action("spin").writes("wheel");
            footprints.action("put").needs("!p").writes("p");
            footprints.condition("not p", ["p"]);
            if declares_assertions {
                footprints.assertions(asserts.then_some("p"));
            }
        });
    })
}

#[test]
fn a_busy_loop_postpones_nothing_for_ever() {
    let system = busy(false, true);
    let explorer = || Explorer::new(&system).partial_order();
    for (explorer, states, notes) in [
        (explorer(), 2, 0),
        (explorer().invariant_text("not p", "!p"), 2, 0),
        (explorer().invariant("not p", |s| !s.p), 3, 1),
    ] {
        let report = explorer.run().unwrap();
        assert_replays(&system, report.assert_violated("not p"), "busy");
        assert_eq!((report.states(), report.warnings().len(), report.dead_ends()), (states, notes, 0), "{report}");
        assert!(report.to_string().contains("may not be shortest"));
    }
    explorer().ltl("settles", "F G !p").run().unwrap().assert_violated("settles");
}

#[test]
fn a_busy_loop_hides_no_assertion() {
    for declares in [true, false] {
        let system = busy(true, declares);
        let report = Explorer::new(&system).partial_order().deadlock_free().run().unwrap();
        assert_replays(&system, report.assert_violated("assertions"), "busy");
        assert_eq!(report.warnings().is_empty(), declares);
    }
}

#[test]
fn what_partial_order_does_not_keep_is_refused_or_left_out() {
    let system = busy(false, true);
    let explorer = || Explorer::new(&system).partial_order();
    assert_fails(explorer().max_depth(5).run(), ErrorKind::Unsupported, "depth limit");
    assert_fails(explorer().constraint(|_| true).run(), ErrorKind::Unsupported, "constraint");
    let report = explorer().coverage().count().unwrap();
    assert!(report.properties().is_empty() && report.coverage().count() == 0 && report.warnings().len() == 2);
    let report = explorer().maximum("most", |s| s.p.into()).run().unwrap();
    assert_eq!((report.properties()[0].verdict(), report.properties()[0].value()), (Verdict::Holds, Some(1)));
    assert_fails(Explorer::new(&system).symmetry().run(), ErrorKind::Unsupported, "declares none");
    assert_fails(Explorer::new(&counters(2, |_| 1)).partial_order().run(), ErrorKind::Unsupported, "does not say");
}

#[test]
fn a_canonical_form_that_forgets_a_history_is_caught() {
    for (length, full_audit) in [(3, false), (3, true), (200, false), (600, true)] {
        let system = made(
            Counters { c: Vec::new() },
            |s, out| out.extend((s.c.len() < 700).then(|| Counters { c: [&s.c[..], &[0]].concat() })),
            |spec| _ = spec.canonical_form(|_| Counters { c: Vec::new() }),
        );
        let explorer = Explorer::new(&system).symmetry().invariant("short", move |s| s.c.len() < length);
        let error = if full_audit { explorer.full_audit() } else { explorer }.run().unwrap_err();
        assert!(error.kind() == ErrorKind::WrongDeclaration && error.message().contains("`short`"), "{error}");
    }
}

#[test]
fn an_assertion_or_constraint_that_singles_out_an_id_is_caught_beyond_the_sample() {
    // Representatives put the counters in one order, so one of the two ids alone is never seen to be ahead.
    for id in [0, 1] {
        let is_special = move |s: &Counters| s.c[id] == 40 && (30..38).contains(&s.c[1 - id]);
        let Made { steps, .. } = counters(2, |_| 40);
        let mut asserting = counters(2, |_| 40);
        asserting.steps = Box::new(move |s: &Counters, out| {
            out.assert(!is_special(s), "special");
            steps(s, out);
        });
        let plain = counters(2, |_| 40);
        let constrained = Explorer::new(&plain).symmetry().constraint(move |s| !is_special(s)).run();
        assert_eq!(constrained.unwrap_err().kind(), ErrorKind::WrongDeclaration, "id {id}");
        match Explorer::new(&asserting).symmetry().run() {
            Ok(report) => _ = report.assert_violated("assertions"),
            Err(error) => assert_eq!(error.kind(), ErrorKind::WrongDeclaration, "id {id}"),
        }
    }
}

#[test]
fn a_misspelt_action_is_called_out_under_partial_order() {
    let system = made(
        Counters { c: vec![0] },
        |s, out| (s.c[0]..1).for_each(|_| out.step("typo", Counters { c: vec![1] })),
        |spec| _ = spec.footprints(|actions| _ = actions.action("typo").writes("c[0]")),
    );
    let report = Explorer::new(&system).partial_order().invariant_text("never", "!enabled(tpyo)").run().unwrap();
    assert!(report.warnings().iter().any(|warning| warning.contains("`enabled(tpyo)` is false")), "{report}");
}
