//! What a page says, and what it says that it left out.

use serde_json::Value;

use crate::{Desk, LASSO, assert_says, page, relay};

#[test]
fn a_page_has_the_caveats_of_the_printed_report() {
    let runs = [
        ("check two-phase:3", 0, "class='good'>holds: consistent (invariant)"),
        ("check two-phase:3 --store fingerprint", 0, "class='open'>probably holds: consistent"),
        ("check two-phase:3 --symmetry", 0, "Symmetry reduced the counts"),
        ("check two-phase:5 --max-depth 2", 3, "class='open'>unknown: consistent (invariant) (incomplete)"),
        ("attractors two-phase:5 --max-depth 2", 3, "gives no answer without the whole state graph"),
        ("simulate two-phase:3 --walks 5", 3, "never rule one out"),
    ];
    for (arguments, status, phrase) in runs {
        assert_says(&page(arguments, status), &[phrase]);
    }
}

#[test]
fn each_command_puts_its_answer_on_the_page_as_text_and_as_json() {
    let desk = Desk::new().file("m.aut", LASSO);
    desk.run(&["check", "m.aut", "--invariant", "state < 3", "--save-trace", "t.json"]);
    let runs: [(&[&str], &[&str]); 7] = [
        (&["explore", "m.aut"], &[">5 states, 6 edges, depth 4, 0 dead ends<"]),
        (&["attractors", "m.aut"], &[">1 minimal attractor", "<code>4</code>"]),
        (
            &["cycles", "m.aut"],
            &[">1 simple cycle", "<small>3 steps</small>", "<code>3</code> → <code>1</code>", "not counting self"],
        ),
        (&["symmetries", "m.aut"], &["group of order 1"]),
        (&["export", "m.aut", "--output", "m.dot"], &["The whole space: 5 states"]),
        (&["replay", "m.aut", "t.json"], &["The trace of 3 steps replays", "Step 3 of 3"]),
        (&["sweep", "two-phase:2..3"], &[">2 runs<", "<td>56<", "<td>288<", "only the values 2 to 3"]),
    ];
    for (arguments, phrases) in runs {
        assert_says(&desk.page(arguments, 0), phrases);
        assert_says(&desk.page(&[arguments, &["--json"]].concat(), 0), phrases);
    }
}

#[test]
fn the_graph_is_drawn_up_to_its_limit() {
    assert_eq!(page("explore chain:128", 0).matches("<g class='node").count(), 128);
    for (arguments, status) in [("explore chain:129", 0), ("check chain:129 --invariant state<2", 1)] {
        assert_says(&page(arguments, status), &["Not drawn: the space has more than 128 states"]);
    }
    let lasso = Desk::new().file("m.aut", LASSO).page(&["check", "m.aut", "--invariant", "state < 2"], 1);
    let counts = ["'node initial'", "'node a0'", "'arrow back'", "'arrow traced'"].map(|it| lasso.matches(it).count());
    assert_eq!(counts, [1, 1, 1, 2]);
}

#[test]
fn a_deep_search_and_a_long_trace_make_a_small_page() {
    let page = page("check chain:10000 --invariant state<9999", 1);
    assert_says(&page, &["<code>0-333</code><td>334<", "9,800 steps left out", "Step 9,999 of 9,999"]);
    assert!(page.len() < 200_000, "{} bytes", page.len());
}

#[test]
fn a_wide_state_keeps_its_changes_and_an_idle_action_is_called_out() {
    let names = |prefix: &str| (0..1000).map(|index| format!("{prefix}{index}")).collect::<Vec<_>>();
    let desk = Desk::new().file("m.pnml", &relay(&names("p"), &names("t")));
    let page = desk.page(&["check", "m.pnml", "--deadlock", "--invariant", "idle == 0", "--keep-going"], 1);
    assert_says(&page, &["<th>p950<td><b>1</b> <small>was 0", "<summary>999 other fields: zero"]);
    assert_says(
        &page,
        &["1 action never taken</b><p class='chips'><code>t999<", "Left out: 501 fields", "Show all 500 rows"],
    );
    assert!(page.len() < 3 << 20, "{} bytes", page.len());
}

#[test]
fn a_verdict_names_its_kind_in_the_text_in_json_and_on_the_page() {
    let desk = Desk::new().file("m.aut", LASSO);
    let check = "check m.aut --keep-going --invariant state<9 --reachable state<9 --reachable state>9 --ctl true";
    let check: Vec<_> = check.split(' ').collect();
    let text = String::from_utf8(desk.run(&check).stdout).unwrap();
    let missed = "violated: state>9 (goal; no such state was reached)";
    assert_says(&text, &["holds: state<9 (invariant)\n", "holds: state<9 (goal), by this trace", missed]);
    let json: Value = serde_json::from_slice(&desk.run(&[&check[..], &["--json"]].concat()).stdout).unwrap();
    let kinds: Vec<_> = json["properties"].as_array().unwrap().iter().map(|property| &property["kind"]).collect();
    assert_eq!(kinds, ["invariant", "goal", "goal", "ctl"]);
    let tags = ["'kind'>invariant<", "'kind'>goal<", "'kind'>CTL<", "A goal holds if", "no such state was reached"];
    assert_says(&desk.page(&check, 1), &tags);
}

#[test]
fn a_page_has_all_that_the_text_says_of_attractors() {
    // A toggle switch: each variable turns the other off.
    let desk = Desk::new().file("m.bnet", "targets, factors\na, !b\nb, !a\n");
    let attractors = ["attractors", "m.bnet", "--basins", "--traces", "--all"];
    let basin = "Basin: 3 states can reach it, 1 can reach no other, 1 must reach it.";
    let phrases = ["<small>a dead end<", basin, "Reached in 0 steps", "<h3>closed set 3 ", "is asynchronous"];
    assert_says(&desk.page(&attractors, 0), &phrases);
    let kinds = "0 dead ends, 2 fixed points, 1 cyclic. The graph has 3 strongly connected components.";
    let phrases = [kinds, "is synchronous", "Left out: 2 attractors"];
    assert_says(&desk.page(&["attractors", "m.bnet", "--update", "sync", "--limit", "1"], 0), &phrases);
    // The two sources can swap, and so can the two dead ends.
    let phrases = ["2 orbits, 2 generators", "moves 2 states", " ⇒ "];
    assert_says(&desk.page(&["symmetries", "m.bnet", "--generators"], 0), &phrases);
}

#[test]
fn proofs_and_an_unbounded_net_have_their_evidence_on_the_page() {
    let induction = page("induction robot --range x=-3..=3 --range y=-3..=6 --candidate x+y==5", 1);
    assert_says(&induction, &["'bad'>The candidate is not inductive", "range: x=-3..=3", "by north (reachable)"]);
    let ring = "abstraction dijkstra:4,4 --keep ok=stable --ltl";
    assert_says(&page(&format!("{ring} G(!ok)"), 1), &["'bad'>violated: G(!ok)", "is real", "256 states, mapped to 2"]);
    assert_says(&page(&format!("{ring} F(G(ok))"), 3), &["'open'>unknown", "is spurious", "The loop starts here"]);

    let net = "<pnml><net id='n' type='http://www.pnml.org/version-2009/grammar/ptnet'><page id='g'>\
               <place id='p'/><transition id='t'/><arc id='a' source='t' target='p'/></page></net></pnml>";
    let unbounded = Desk::new().file("m.pnml", net).page(&["explore", "m.pnml", "--max-states", "9"], 3);
    assert_says(&unbounded, &["The net is unbounded", "can repeat for ever", "Step 1 of 1"]);
}

#[test]
fn a_sweep_colours_its_verdicts() {
    let phrases = ["'verdicts'>verdicts", "'verdict good'>all hold", "'verdict bad'>violated: state&lt;2 (invariant)"];
    assert_says(&page("sweep chain:2..3 --invariant state<2", 1), &phrases);
}

#[test]
fn arrows_that_would_take_too_long_to_route_are_still_drawn() {
    let edges: String = (1..64).map(|to| format!("({}, \"on\", {to})\n({to}, \"reset\", 0)\n", to - 1)).collect();
    let page = Desk::new().file("m.aut", &format!("des (0, 126, 64)\n{edges}")).page(&["explore", "m.aut"], 0);
    assert_eq!(page.matches("<g class='arrow").count(), 126);
    assert_says(&page, &[&format!("no label: {} long arrows", page.matches("back unrouted").count())]);
}
