//! What a page says, and what it says that it left out.

use crate::{Desk, LASSO, assert_says, page, relay};

#[test]
fn a_page_has_the_caveats_of_the_printed_report() {
    let runs = [
        ("check two-phase:3", 0, "class='good'>holds: consistent"),
        ("check two-phase:3 --store fingerprint", 0, "class='open'>probably holds: consistent"),
        ("check two-phase:3 --symmetry", 0, "Symmetry reduced the counts"),
        ("check two-phase:5 --max-depth 2", 3, "class='open'>unknown: consistent (incomplete)"),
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
        (&["cycles", "m.aut"], &[">1 simple cycle", "<small>3 states</small>"]),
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
    assert_says(&page, &["Each bar stands for 50 levels", "9,800 steps left out", "Step 9,999 of 9,999"]);
    assert!(page.len() < 200_000, "{} bytes", page.len());
}

#[test]
fn a_wide_state_keeps_its_changes_and_an_idle_action_is_called_out() {
    let names = |prefix: &str| (0..1000).map(|index| format!("{prefix}{index}")).collect::<Vec<_>>();
    let desk = Desk::new().file("m.pnml", &relay(&names("p"), &names("t")));
    let page = desk.page(&["check", "m.pnml", "--deadlock", "--invariant", "idle == 0", "--keep-going"], 1);
    assert_says(&page, &["<th>p950<td><b>1</b> <small>was 0", "fields, all unchanged and zero or false"]);
    assert_says(&page, &["1 action never taken</b><p class='chips'><code>t999<", "Left out: 501 fields"]);
    assert!(page.len() < 3 << 20, "{} bytes", page.len());
}
