//! A model's own properties, and its variables and rules as fields and actions.

use tstate::Verdict::{Holds, Violated};
use tstate::{Explorer, SavedTrace, Verdict};
use tstate_murphi::Options;

use crate::{LOCK_SERVER, check, counts, parse};

const COUNTER: &str = "var n: 0..3; startstate n := 0 end; rule \"up\" n < 3 ==> n := n + 1 end;";

fn verdicts(text: &str) -> Vec<(String, Verdict)> {
    let report = check(&parse(text)).unwrap();
    report.properties().iter().map(|property| (property.name().into(), property.verdict())).collect()
}

#[test]
fn every_kind_of_claim_is_a_property() {
    let text = format!(
        "{COUNTER} rule n = 3 ==> n := 1; cover \"wraps\" true; cover n = 0 end;
        invariant n < 4; ruleset i: 2..3 do invariant \"not\" n != i; cover \"some\" n = 2 * i - 2 end;
        invariant \"not\" true; ruleset i: 0..1 do liveness \"back\" n = i end;"
    );
    let expected = [
        ("wraps", Holds),
        ("cover-2", Violated),
        ("invariant-1", Holds),
        ("not", Violated),
        ("some", Holds),
        ("not #6", Holds),
        ("back {i: 0}", Violated),
        ("back {i: 1}", Holds),
        ("never-stuck", Holds),
    ];
    assert_eq!(verdicts(&text), expected.map(|(name, verdict)| (name.to_owned(), verdict)));
}

#[test]
fn a_state_that_only_repeats_is_stuck_but_no_dead_end() {
    let murphi = parse(&format!("{COUNTER} rule n := n end"));
    let report = check(&murphi).unwrap();
    assert_eq!((report.assert_violated("never-stuck").steps().len(), report.dead_ends()), (4, 0));
    Explorer::new(&murphi.model()).deadlock_free().run().unwrap().assert_holds();
}

#[test]
fn a_failed_assertion_is_a_violation_and_skips_only_its_own_step() {
    let text = format!("{COUNTER}\nruleset i: 0..1 do rule assert n != 2 | i = 1 \"not two\"; n := i end end");
    let report = check(&parse(&text)).unwrap();
    assert!(report.property("assertions").unwrap().note().unwrap().contains("model.m:2:25: not two"), "{report}");
    assert_eq!(counts(&text), (4, 3 + 7));
}

#[test]
fn assumptions_drop_steps_and_states() {
    assert_eq!(counts(&format!("{COUNTER} rule n := 0; assume n != 0 end")), (4, 3));
    assert_eq!(counts(&format!("{COUNTER} startstate n := 3 end; assume n < 2")).0, 2);
}

#[test]
fn no_claim_is_lost_in_a_function_that_a_property_calls() {
    let model = |claim, property| {
        format!(
            "{COUNTER} function f(): boolean; begin\n{claim} \"inner\" n != 2; return true end; {property} \"it\" f()"
        )
    };
    let errors = [("assert", "assume"), ("assert", "liveness"), ("assume", "invariant")];
    for (claim, property) in errors {
        let error = check(&parse(&model(claim, property))).unwrap_err();
        assert!(error.message().starts_with("model.m:2:1: "), "{claim} in {property}: {error}");
    }
    assert_eq!(verdicts(&model("assert", "invariant"))[0], ("it".into(), Violated));
    assert_eq!(verdicts(&model("cover", "invariant"))[0], ("inner".into(), Holds));
    assert_eq!(counts(&model("assume", "assume")).0, 2);
}

#[test]
fn variables_are_fields() {
    let murphi = parse(
        "type S: scalarset(1); E: enum { A, B }; U: union { E, S };
        var on: boolean; n, gone: -1..1; u, v: U; zero: array [0..1] of E; one: array [1..2] of 0..9;
          bag: multiset [3] of E; odd, unset: enum { None, Some };
        startstate on := true; n := -1; u := B; for s: S do v := s end; zero[1] := B; one[1] := 7; one[2] := 8;
          multisetadd(A, bag); multisetadd(B, bag); odd := None end",
    );
    let model = murphi.model();
    let report = Explorer::new(&model).invariant_text("never", "false").run().unwrap();
    let shown = "{on: true, n: -1, gone: None, u: B, v: S(0), zero: [None, B], one: {1: 7, 2: 8}, bag: {B, A}, \
        odd: None, unset: undefined}";
    assert_eq!(report.assert_violated("never").steps()[0].fields().to_string(), shown);
    let facts = [
        "on && n == -1 && gone == None && n != None",
        "u == B && v == S && v.S == 0 && zero[1] == B && zero[0] == None",
        "one[1] == 7 && one[2] == 8",
        "len(bag) == 2 && A in bag && odd == None && unset == undefined",
    ];
    for fact in facts {
        Explorer::new(&model).invariant_text(fact, fact).run().unwrap().assert_holds();
    }
}

#[test]
fn rules_are_actions_for_traces_and_fairness() {
    let murphi = parse(
        "var at: array [1..2] of 0..2; startstate clear at end; rule \"idle\" end;
        ruleset p: 1..2 do ruleset far: 1..2 do rule \"move\" at[p] = 0 ==> at[p] := far end end end;",
    );
    let model = murphi.model();
    let report = Explorer::new(&model).reachable_text("far", "at[2] == 2").run().unwrap();
    let trace = report.property("far").unwrap().trace().unwrap().to_string();
    assert!(trace.contains("move(2)") && trace.contains("far: 2"), "{trace}");
    let moves = |fair| Explorer::new(&model).ltl("moves", "F at[2] > 0").weak_fair(fair).run().unwrap().all_hold();
    assert_eq!([moves("move(*)"), moves("move(2)"), moves("move(1)")], [true, true, false]);
}

#[test]
fn the_example_holds_unless_its_server_is_eager() {
    check(&parse(LOCK_SERVER)).unwrap().assert_holds();
    let eager = Options::new().constant("EAGER", true).parse("eager.m", LOCK_SERVER).unwrap();
    let model = eager.model();
    let report = Explorer::new(&model).property("exclusive").symmetry().run().unwrap();
    // Two clients each ask, are granted the lock, and enter.
    let trace = report.assert_violated("exclusive");
    assert_eq!(trace.steps().len(), 7);
    SavedTrace::new(trace).replay(&model).unwrap();
}
