//! LTL, CTL and fairness under symmetry, against the plain check.

use tstate::{Explorer, SavedTrace, Verdict};

use crate::parse;

/// The processes of its rules are a scalarset, another one, a union in which ids do not come first, and a range.
const OFFICE: &str = "
    type Client: scalarset(3); Clerk: scalarset(2); Owner: union { enum { Nobody }, Clerk, Client };
    var key: Owner; served: array [Client] of boolean; clerk: Clerk; light: 0..2;
    ruleset k: Clerk do
      startstate key := Nobody; clear served; clerk := k; light := 0 end;
      rule \"rotate\" clerk != k ==> clerk := k end;
    end;
    ruleset o: Owner do
      rule \"take\" key = Nobody & o != Nobody ==> key := o end;
      rule \"leave\" key = o & o != Nobody ==> key := Nobody end;
    end;
    ruleset c: Client do
      rule \"serve\" key = c ==> served[c] := !served[c] end;
      liveness \"can be served\" served[c];
    end;
    ruleset n: 0..2 do rule \"set\" light := n end end";

#[test]
fn fairness_follows_the_type_of_each_rules_process() {
    let murphi = parse(OFFICE);
    let model = murphi.model();
    let formulas = [
        "G F served[0]",
        "G F exists(i in 0..3, served[i])",
        "G F light == 2",
        "G F clerk == 1",
        "G F key.Clerk == 0",
        "G F taken(take(4))",
        "G (enabled(leave(5)) -> F key == Nobody)",
    ];
    let assumptions: [&[&str]; 5] = [
        &["take(*)", "leave(*)", "serve(*)", "rotate(*)", "set(*)"],
        &["take", "leave(*)", "serve(*)"],
        &["take(3)", "leave", "serve(0)", "set(2)"],
        &["take(*), leave(*)", "rotate(1)"],
        &["take(1)", "leave(*)", "rotate"],
    ];
    let mut holding = 0;
    for (fair, is_strong) in assumptions.into_iter().flat_map(|fair| [(fair, false), (fair, true)]) {
        let explorer = || {
            let explorer = formulas.iter().fold(Explorer::new(&model).threads(1), |all, text| all.ltl(*text, text));
            let assume = if is_strong { Explorer::strong_fair } else { Explorer::weak_fair };
            fair.iter().copied().fold(explorer, assume)
        };
        let [plain, reduced] = [explorer(), explorer().symmetry()].map(|explorer| explorer.run().unwrap());
        for (found, expected) in reduced.properties().iter().zip(plain.properties()) {
            assert_eq!(found.verdict(), expected.verdict(), "{fair:?}: {found}");
            assert!(found.trace().is_none_or(|trace| SavedTrace::new(trace).replay(&model).is_ok()), "{found}");
            holding += usize::from(found.verdict() == Verdict::Holds);
        }
    }
    assert!(holding > 10, "{holding}");
}

#[test]
fn liveness_in_a_ruleset_sets_its_value_apart() {
    let murphi = parse(OFFICE);
    let report = Explorer::new(&murphi.model()).threads(1).symmetry().run().unwrap();
    assert!(report.assert_holds().properties()[2].note().unwrap().contains("with Client 2 set apart"), "{report}");
}
