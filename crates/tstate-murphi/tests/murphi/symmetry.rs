//! Scalarsets under symmetry reduction.

use tstate::Verdict::Violated;
use tstate::{Error, ErrorKind, Explorer, Report};
use tstate_murphi::Options;

use crate::{both_ways, check, parse};

fn classes(text: &str) -> Result<u64, Error> {
    Explorer::new(&parse(text).model()).threads(1).symmetry().count().map(|report| report.states())
}

#[test]
fn classes_have_their_published_counts() {
    // Unlabelled functions on 4 points (OEIS A001372), and binary relations on 3 (A000595).
    let functions = "type S: scalarset(4); var f: array [S] of S; startstate for i: S do f[i] := i end end;
        ruleset i: S; j: S do rule f[i] := j end end";
    let relations = "type S: scalarset(3); var r: array [S] of array [S] of boolean; startstate clear r end;
        ruleset i: S; j: S do rule r[i][j] := true end end";
    // The same relations, as a multiset of pairs of a union.
    let pairs = "type S: scalarset(3); U: union { enum { A }, S }; Pair: record a: U; b: S end;
        var r: multiset [9] of Pair; startstate end;
        ruleset i: S; j: S do rule multisetcount(k: r, r[k].a = i & r[k].b = j) = 0 ==>
          var p: Pair; begin p.a := i; p.b := j; multisetadd(p, r) end end";
    // Binary 3 by 2 matrices, up to the order of rows and of columns (A028657).
    let matrices = "type S: scalarset(3); T: scalarset(2); var m: array [S] of array [T] of boolean;
        startstate clear m end; ruleset i: S; j: T do rule m[i][j] := true end end";
    assert_eq!([functions, relations, pairs, matrices].map(|text| classes(text).unwrap()), [19, 104, 104, 13]);
}

#[test]
fn a_step_to_another_state_of_the_same_class_is_not_stuck() {
    let murphi = parse("type S: scalarset(2); var s: S; ruleset i: S do startstate s := i end; rule s := i end end");
    let report = Explorer::new(&murphi.model()).symmetry().run().unwrap();
    assert_eq!(report.assert_holds().states(), 1);
}

#[test]
fn only_a_use_that_breaks_symmetry_is_refused() {
    let model = |size, statement: &str| {
        format!(
            "type S: scalarset({size}); var on: array [S] of boolean; s: S; n: 0..9;
            procedure set(var x: S; v: S); begin x := v end;
            function first(): S; begin for i: S do if on[i] then return i end end end;
            startstate clear on end; ruleset i: S do rule on[i] := !on[i] end end;
            rule exists i: S do on[i] end ==>\n{statement} end"
        )
    };
    let refused = [
        ("clear s", "6:1: symmetry reduction is refused, since this `clear`"),
        ("for i: S do if on[i] then s := i end end", "6:5: symmetry reduction is refused, since what this loop does"),
        ("for i: S do if on[i] then set(s, i) end end", "6:5: "),
        ("s := first()", "3:44: "),
        ("n := 0; for i: S do n := (2 * n + (on[i] ? 1 : 0)) % 9 end", "6:13: "),
    ];
    for (statement, message) in refused {
        let error = classes(&model(3, statement)).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(message), "{statement}: {error}");
        check(&parse(&model(3, statement))).unwrap().assert_holds();
    }
    // Only running this one shows that order makes no difference, which is too much work for 8 values.
    let unique = "for i: S do if on[i] & forall j: S do on[j] = (i = j) end then s := i end end";
    assert_eq!(classes(&model(3, unique)).unwrap(), 4 + 2 * 3);
    assert!(classes(&model(8, unique)).unwrap_err().message().contains("over 5040 orders"));
    let counts = "n := 0; for i: S do if on[i] then n := n + 1; on[i] := false; undefine s end end";
    assert_eq!(classes(&model(8, counts)).unwrap(), 9 * 9);
}

/// Some state of the last class fails. For one of the two values of `on`, its representative does not.
#[test]
fn a_failure_that_only_some_orders_meet_is_refused() {
    let searches = [
        "rule exists i: S do probe(i) end ==> end",
        "invariant !on_start() -> !forall i: S; j: S do !probe(j) end",
        "function any(): boolean; begin for i: S do if probe(i) then return true end end; return false end;
        rule any() ==> end",
    ];
    let model = |on, failure, search| {
        format!(
            "type S: scalarset(3); var on: array [S] of boolean; n: 0..1;
            function on_start(): boolean; begin return forall i: S do on[i] != {on} end end;
            function probe(i: S): boolean; begin if on[i] != {on} & !on_start() then\n{failure} end; return true end;
            startstate for i: S do on[i] := !{on} end end; ruleset i: S do rule on_start() ==> on[i] := {on} end end;
            {search}"
        )
    };
    for (search, failure) in searches.into_iter().flat_map(|it| [(it, "error \"odd\""), (it, "return n = 0")]) {
        let mut refusals = 0;
        for murphi in [true, false].into_iter().flat_map(|on| both_ways(&model(on, failure, search))) {
            let model = murphi.model();
            let run = |explorer: Explorer<_>| explorer.threads(1).keep_going().run();
            let fails = |report: &Report<_>| {
                report.properties().iter().any(|it| it.name() != "never-stuck" && it.verdict() == Violated)
            };
            assert!(run(Explorer::new(&model)).as_ref().map_or(true, fails), "{search}");
            match run(Explorer::new(&model).symmetry()) {
                Ok(report) => assert!(fails(&report), "{search}: {report}"),
                // The representative itself fails.
                Err(error) if matches!(error.kind(), ErrorKind::OutOfRange | ErrorKind::WrongDeclaration) => {}
                Err(error) => {
                    assert!(error.message().starts_with("model.m:4:"), "{search}: {error}");
                    assert!(error.message().contains("fails only in some orders"), "{search}: {error}");
                    refusals += 1;
                }
            }
        }
        assert!(refusals >= 2, "{search}");
    }
}

/// The engine's own audit tries few orders this far from the start, and only one value fails.
#[test]
fn a_failure_is_not_missed_deep_in_a_search() {
    for top in [400, 600, 1200, 2400] {
        let text = format!(
            "type S: scalarset(9); var t: 0..{top}; bad: array [S] of boolean;
            function probe(i: S): boolean; begin assert !bad[i]; return true end;
            startstate t := 0; clear bad end; rule t < 300 ==> t := t + 1 end;
            ruleset i: S do rule t = 300 ==> t := 400; bad[i] := true end end;
            rule t = 400 & exists i: S do probe(i) end ==> t := 0; clear bad end"
        );
        let murphi = Options::new().compile_after(u64::MAX).parse("model.m", text).unwrap();
        let model = murphi.model();
        Explorer::new(&model).threads(1).run().unwrap().assert_violated("assertions");
        assert!(!Explorer::new(&model).threads(1).symmetry().run().is_ok_and(|report| report.all_hold()), "{top}");
    }
}

#[test]
fn an_assumption_in_a_loop_cannot_hide_an_assertion() {
    let text = "type S: scalarset(3); var s: S; ruleset i: S do startstate s := i end end;
        rule\nfor i: S do assume i != s; assert i = s end end";
    let error = classes(text).unwrap_err();
    assert!(error.message().starts_with("model.m:3:5: symmetry reduction is refused"), "{error}");
}

#[test]
fn an_expression_must_treat_all_values_alike() {
    let murphi = parse(
        "type S: scalarset(3); U: union { enum { Home }, S }; var on: array [S] of 0..1; at: array [U] of 0..1; u: U;
        startstate clear on; clear at; u := Home end; ruleset i: S do rule on[i] := 1; at[i] := 1; u := i end end",
    );
    let model = murphi.model();
    let run = |text: &str| Explorer::new(&model).symmetry().invariant_text("it", text).run().map(|it| it.all_hold());
    assert_eq!(run("on[0] + on[1] + on[2] > 0 || u == Home"), Ok(true));
    assert_eq!(run("count(i in 0..3, on[i] == 1) < 3"), Ok(false));
    for text in ["on[0] == 0", "u.S != 2", "at.values[3] == 0"] {
        assert_eq!(run(text).unwrap_err().kind(), ErrorKind::Unsupported, "{text}");
    }
}
