//! What each construct means.

use tstate::Explorer;
use tstate_murphi::Options;

use crate::{LOCK_SERVER, both_ways, check, counts, parse};

/// Runs `statements`, whose assertions must hold, as a rule.
#[track_caller]
fn run(declarations: &str, statements: &str) {
    let text = format!(
        "var done: boolean; {declarations}
        startstate done := false end;
        rule !done ==> begin {statements}; done := true end;
        rule done ==> undefine done; done := true end;
        cover \"ran\" done;"
    );
    let [interpreted, compiled] = both_ways(&text);
    for murphi in [&interpreted, &compiled] {
        let report = check(murphi).unwrap();
        assert!(report.property("assertions").is_none(), "{report}");
        assert_eq!(report.property("ran").unwrap().verdict(), tstate::Verdict::Holds);
    }
    assert!(!interpreted.is_compiled());
    assert_eq!(compiled.is_compiled(), cfg!(all(feature = "cranelift", target_arch = "x86_64")));
}

#[test]
fn operators_have_their_values_and_precedence() {
    run(
        "const K: 31415 * 2 / 9; var n: -20..20; b: boolean;",
        "n := -7; b := true;
        assert K = 6981 & 0x1f = 31 & 010 = 10;
        assert n / 2 = -3 & n % 2 = -1 & 2 + n * 3 = -19 & n - 1 - 1 = -9 & -n = 7;
        assert !n = 3; assert b | b & !b; assert !b -> !b -> !b; assert (b ? 1 : b ? 2 : 3) = 1;
        assert (n & 15) = 9 & (n | 2) = -5 & (n ^ 1) = -8 & ~n = 6;
        assert n >> 1 = -4 & n << 2 = -28 & n << -1 = -4 & n >> 64 = 0;
        assert n + n + n + n + n + n + n + n + n + n + n = -77;
        assert n ≤ 0 ∧ n ≠ 0 && n == -7; assert b | 1 / (n + 7) = 0;
        assert forall i := 1 to 0 do false end & exists i: 0..3; j: 0..3 do i * j = 6 endexists",
    );
}

#[test]
fn statements_do_what_the_manual_says() {
    run(
        "type E: enum { A, B, C }; R: record e: E; n: 2..9; end; var n: 0..99; row: array [1..3] of R; e: E;",
        "n := 0; for i := 10 to 1 by -4 do n := n + i end; assert n = 18;
        for i := n to 17 do error \"an empty range\" end;
        while n > 5 do n := n - 5 endwhile; assert n = 3;
        if n = 1 then e := A elsif n = 3 then e := B else e := C endif;
        switch e case A: n := 1 case C, B: n := 2; else n := 3 endswitch; assert n = 2;
        clear row; assert row[3].e = A & row[3].n = 2 & row[1] = row[2];
        alias place: row[n]; value: row[n].n + 1 do
          n := 1; place.n := 7; assert row[2].n = 7 & value = 3 & row[1] != row[2];
        end;
        row[3] := row[2]; undefine row[2]; assert isundefined(row[2].n) & row[3].n = 7;
        n := row[2].n; assert isundefined(n); e := UNDEFINED; assert isundefined(e); put n; put \"text\"",
    );
}

#[test]
fn parameters_are_references_and_functions_recurse() {
    run(
        "type N: 0..200; Pair: record a, b: N end; var p: Pair; n: N; wide: array [0..1] of array [0..99] of N;
        procedure swap(var x, y: N); var t: N; begin t := x; x := y; y := t end;
        procedure sees(x: N); begin n := 5; assert x = 5 end;
        procedure passes(x: N); begin sees(x) end;
        function fresh(x: N): boolean; var t: N; begin if !isundefined(t) then return false end; t := 1;
          return isundefined(x) end;
        function fib(k: N): Pair; var q: Pair; begin
          q.a := 0; q.b := 1;
          if k = 0 then return q end;
          alias last: fib(k - 1) do assert q.a = 0; q.a := last.b; q.b := last.a + last.b end;
          return q;
        endfunction;",
        "p := fib(10); swap(p.a, p.b); assert p.a = 89 & p.b = 55;
        n := 1; sees(n); n := 1; passes(n); assert fresh(undefined) & !fresh(n);
        for i := 0 to 99 do wide[0][i] := 2 * i end; wide[1] := wide[0];
        assert wide[1][99] = 198 & wide[0] = wide[1]; wide[1][50] := 0; assert wide[0] != wide[1]",
    );
}

#[test]
fn unions_and_multisets_hold_their_values() {
    run(
        "type S: scalarset(2); E: enum { A, B }; U: union { E, S }; V: union { S, enum { C }, E };
        var u: U; v: V; s: S; seen: array [U] of boolean; bag: multiset [3] of U;",
        "for i: S do u := i; v := u; s := v; assert s = i & u = v & ismember(v, S) & !ismember(u, E) end;
        v := C; assert u != v; v := B; u := v; assert u = B;
        clear seen; seen[v] := true; assert forall i: U do seen[i] = (i = B) end;
        multisetadd(u, bag); multisetadd(s, bag); multisetadd(B, bag);
        assert multisetcount(i: bag, bag[i] = B) = 2;
        multisetremovepred(i: bag, multisetcount(j: bag, bag[j] = bag[i]) > 1);
        assert multisetcount(i: bag, true) = 1",
    );
}

#[test]
fn a_multiset_has_no_order_and_choose_takes_each_item() {
    // There are 1, 3, 6 and 10 multisets of 0 to 3 items out of 3 values.
    let text = "var bag: multiset [3] of 1..3; startstate end;
        ruleset v: 1..3 do rule multisetcount(i: bag, true) < 3 ==> multisetadd(v, bag) end end;
        choose i: bag do rule multisetremove(i, bag) end end;";
    assert_eq!(counts(text), (20, 3 * 10 + (3 + 2 * 6 + 3 * 10)));
}

#[test]
fn only_the_enabled_rules_of_the_lowest_priority_fire() {
    let text = "var n: 0..9; startstate n := 0 end;
        rule 20 \"late\" n < 4 ==> n := n + 1 end; rule 10 n = 1 ==> n := 3 end; rule 1 = n ==> n := 7 end;";
    assert_eq!(counts(text), (3, 2));
}

#[test]
fn states_of_every_size_are_kept_whole() {
    for items in [1, 31, 32, 33, 64, 65, 256, 257, 1024, 1025] {
        let text = format!(
            "var row: array [1..{items}] of boolean; startstate clear row end;
            rule row[1] := !row[1] end; rule row[{items}] := !row[{items}] end;"
        );
        assert_eq!(counts(&text).0, if items == 1 { 2 } else { 4 }, "{items} items");
    }
}

#[test]
fn the_form_of_the_text_changes_nothing() {
    let identity = |text: &[u8]| format!("{:?}", Options::new().parse("model.m", text).unwrap().model());
    let utf_16 = format!("\u{feff}{LOCK_SERVER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 5] = [
        LOCK_SERVER.replace('\n', "\r\n\r\n").into(),
        format!("\u{feff}{LOCK_SERVER}").into(),
        LOCK_SERVER
            .replace("rule", "RULE")
            .replace("end", "End")
            .replace("sEnd", "send")
            .replace("RULEset", "RuleSet")
            .into(),
        [b"/* caf\xe9 */", LOCK_SERVER.as_bytes()].concat(),
        utf_16,
    ];
    variants.iter().for_each(|text| assert_eq!(identity(text), identity(LOCK_SERVER.as_bytes())));
    assert_ne!(identity(LOCK_SERVER.replace("CLIENTS: 3", "CLIENTS: 4").as_bytes()), identity(LOCK_SERVER.as_bytes()));
    // A word that only one dialect reserves can be a name.
    assert_eq!(counts("var cover, real: boolean; startstate cover := true end; rule real := cover end"), (2, 2));
}

#[test]
fn constants_can_be_replaced() {
    let text = "type E: enum { A, B }; const N: 1; M: N + 1; ON: false; WHICH: A; var n: 0..M;
        startstate n := 0 end; rule n < M & ON & WHICH = B ==> n := n + 1 end";
    let options = Options::new().constant("N", 4).constant("ON", "TRUE").constant("WHICH", "B");
    let murphi = options.parse("model.m", text).unwrap();
    assert_eq!(Explorer::new(&murphi.model()).count().unwrap().states(), 6);
    assert_ne!(format!("{:?}", murphi.model()), format!("{:?}", parse(text).model()));
    let refusal = |name, value| Options::new().constant(name, value).parse("model.m", text).unwrap_err().to_string();
    assert_eq!(refusal("n", "1"), "model.m: the model has no global constant `n`");
    assert!(refusal("N", "true").contains("`N` is an integer, so it cannot be set to `true`"));
}
