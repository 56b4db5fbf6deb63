//! Mistakes in a model, and its limits.

use tstate::ErrorKind;
use tstate_murphi::Options;

use crate::{both_ways, check, parse};

const HEAD: &str = "type S: scalarset(2); E: enum { A }; U: union { E, S };
    var n: 0..3; b: boolean; s: S; u: U; row: array [1..2] of 0..3; bag, other: multiset [1] of E;\n";

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let error = Options::new().parse("model.m", "var n: 0..3;\r\nstartstate\r\n\tn := N + 1\r\nend").unwrap_err();
    let cause = "`N` is not declared; letter case matters, and there is `n`";
    assert_eq!(error.message(), format!("model.m:3:7: {cause}\n  3 |  n := N + 1\n    |       ^"));
}

#[test]
fn a_wrong_model_is_refused_with_the_cause() {
    let cases = [
        ("rule n := b end", "`b` is a boolean, but an integer is needed"),
        ("rule b := s < s end", "`s` is a value of `S`, but an integer is needed"),
        ("rule s := 0 end", "`0` is an integer, but a value of `S` is needed"),
        ("rule n := 1 n := 2 end", "expected `;`, but found `n`"),
        ("rule if b then n := 1 endfor end", "expected `end` or `endif`, but found `endfor`"),
        ("rule for i: 0..1 do i := 0 end end", "`i` cannot be changed"),
        ("rule row[1].x := 0 end", "`row[1]` is an integer, but a record is needed"),
        ("rule bag[0] := A end", "`0` is not the name of a multiset's index"),
        ("rule b := bag = bag end", "multisets cannot be compared"),
        ("rule return 1 end", "cannot be returned"),
        ("procedure p(x: 0..3); begin x := 1 end", "`x` cannot be changed"),
        ("procedure p(var x: 0..4); end; rule p(n) end", "must have just the parameter's type"),
        ("procedure p(); end; rule p(n) end", "has 0 parameters, but is given 1"),
        ("function f(): boolean; begin n := 0; return b end; invariant f()", "`f()` may change the state"),
        ("function f(var x: boolean): boolean; begin x := b; return b end; rule f(b) ==> end", "may change the state"),
        ("ruleset i := 0 to n do rule end end", "its bounds must be constants"),
        ("const K: 1 / 0", "`1 / 0` divides by zero"),
        ("const BY: 1", "`BY` is a keyword in any letter case"),
        ("type T: 3..2", "is empty"),
        ("var n: boolean", "`n` is already declared"),
        ("rule \"open", "this string is never closed"),
        ("rule n := 1", "but the file ends"),
        ("", "the model has no `startstate`"),
    ];
    for (text, cause) in cases {
        let error = Options::new().parse("model.m", format!("{HEAD}{text}")).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.message().contains(cause), "{text}: {error}");
    }
}

#[test]
fn what_is_not_supported_or_too_large_is_refused_by_name() {
    let deep = |open: &str, close: &str| format!("{}{}", open.repeat(50_000), close.repeat(50_000));
    let types: String = (0..99).map(|i| format!("T{}: record f: T{i} end;", i + 1)).collect();
    let calls: String = (0..3000).map(|i| format!("procedure p{}(); p{i}() end;", i + 1)).collect();
    let cases = [
        ("var r: real(4, 10)".into(), "real numbers and probabilities"),
        ("const P: 0.5".into(), "real numbers and probabilities"),
        ("externfun f(): boolean".into(), "functions written in C"),
        (format!("invariant {}", deep("(", ")")), "limit of 100 levels"),
        (format!("invariant {}b", deep("!", "")), "limit of 100 levels"),
        (format!("invariant {}b", deep("b -> ", "")), "limit of 100 levels"),
        (format!("rule {}", deep("if b then ", "end ")), "limit of 100 levels"),
        (format!("ruleset {}", deep("i: E; ", "")), "limit of 100 levels"),
        (format!("type T0: E; {types}"), "limit of 64 levels"),
        (format!("procedure p0(); end; {calls}"), "limit of 4000 operations"),
        ("var a: array [0..1 << 60] of array [0..1 << 60] of E".into(), "this type is larger than the limit of 64 KiB"),
        ("var x, y: array [1..300000] of E".into(), "the state is larger than the limit of 64 KiB"),
        ("var x: -1 << 62..1 << 62".into(), "limit of 62 bits"),
        ("ruleset i: 0..9999; j: 0..9999 do rule end end".into(), "limit of 1048576"),
        (format!("procedure p({}); end", "x: E;".repeat(300)), "limit of 256 parameters"),
        (" ".repeat(17 << 20), "limit of 16 MiB"),
    ];
    for (text, cause) in cases {
        let error = Options::new().parse("model.m", format!("{HEAD}{text}")).unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(cause), "{cause}: {error}");
        assert!(error.message().len() < 600);
    }
}

#[test]
fn long_chains_and_the_deepest_nesting_are_accepted() {
    let sum = vec!["n"; 5000].join(" + ");
    let all = vec!["n = 1"; 5000].join(" & ");
    let nested = format!("{}n := 1{}", "for i: E do if n = 1 then ".repeat(47), " end end".repeat(47));
    let text = format!("{HEAD} startstate n := 1 end; rule {nested} end; invariant \"long\" {sum} = 5000 & {all}");
    assert_eq!(check(&parse(&text)).unwrap().property("long").unwrap().verdict(), tstate::Verdict::Holds);
}

#[test]
fn a_run_time_error_has_a_place_and_a_shortest_trace() {
    let cases = [
        ("b := !b", "4:23: `b` is read, but is undefined"),
        ("n := n + 2", "4:22: `n + 2` is 4, outside the range 0..3"),
        ("row[n + 1] := 0", "4:21: the index `n + 1` is 3, outside 1..2"),
        ("n := 1 / (n - 2)", "4:22: `1 / (n - 2)` divides by zero"),
        ("b := n * (1 << 62) > 0", "4:22: `n * (1 << 62)` does not fit in 64 bits"),
        ("u := A; s := u", "4:30: `u` is not a value of `S`"),
        ("multisetadd(A, bag); multisetadd(A, bag)", "4:53: the multiset `bag` is full"),
        ("multisetadd(A, bag); multisetremovepred(i: bag, other[i] = A)", "4:71: `i` is an index of another multiset"),
        ("while n = 2 do end", "4:17: this does not end within the limit of 1000000"),
        ("for i := 0 to 1 by n - 2 do end", "4:36: the step `n - 2` is 0"),
        ("b := f(n)", "3:10: the function `f` ends without returning a value"),
        ("b := f(3)", "`f` recurses more deeply than the limit of 100 calls"),
    ];
    for (statement, message) in cases {
        let text = format!(
            "{HEAD}function f(k: 0..3): boolean; begin if k = 3 then return f(k) end end;
rule n = 2 ==>  {statement} end;
            startstate n := 0 end; rule \"up\" n < 2 ==> n := n + 1 end; rule \"down\" n > 0 ==> n := n - 1 end;"
        );
        for murphi in both_ways(&text) {
            let error = check(&murphi).unwrap_err();
            assert!(error.kind() == ErrorKind::OutOfRange && error.message().contains(message), "{statement}: {error}");
            assert_eq!(error.trace().unwrap().steps().len(), 3, "{statement}");
        }
    }
}

/// The interpreter would take seconds to get there.
#[cfg(all(feature = "cranelift", target_arch = "x86_64"))]
#[test]
fn one_state_cannot_hold_up_a_run() {
    let text = "var n: 0..1; startstate end;\nruleset i: 0..99999 do rule for j: 0..899999 do end end end";
    let error = check(&Options::new().compile_after(0).parse("model.m", text).unwrap()).unwrap_err();
    assert!(error.message().starts_with("model.m:2:24: one state takes more than the limit of 100000000"), "{error}");
}

#[test]
fn an_error_in_a_property_or_a_start_state_is_no_verdict() {
    let text = format!("{HEAD}startstate n := 0 end; rule n := 1 - n end;\ninvariant n = 0 | b");
    let error = check(&parse(&text)).unwrap_err();
    assert!(error.message().starts_with("model.m:4:19: `b` is read, but is undefined"), "{error}");
    assert_eq!(error.trace().unwrap().steps().len(), 2);
    let error = check(&parse(&format!("{HEAD}startstate n := 4 end"))).unwrap_err();
    assert!(error.message().starts_with("model.m:3:17: `4` is 4, outside the range 0..3"), "{error}");
}
