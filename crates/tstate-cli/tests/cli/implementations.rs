//! `validate`, `tests`, `hunt` and `step`.

use std::collections::{BTreeSet, HashSet};
use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Desk, NET, Ran, each, has};

/// Runs `line` with `input` on standard input.
#[track_caller]
fn piped(desk: &Desk, line: &str, input: &str, status: i32) -> Ran {
    let mut child = desk.command(line).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(ran.status, Some(status), "`{line}` printed:\n{}{}", ran.stdout, ran.stderr);
    ran
}

const LOG: &str = r#"{"action": "prepare", "process": 1, "state": {"tm": "Undecided"}}

{"action": "commit"}
"#;

#[test]
fn a_log_is_accepted_rejected_or_broken() {
    let desk = Desk::new().file("a.log", LOG).file("n.pnml", NET);
    let answer = desk.json("validate two-phase:2 a.log --unlogged 2", 0);
    has(&answer, json!({"accepted": true, "differs_at": null, "depth": 2, "complete": true}));
    has(&desk.json("validate two-phase:2 a.log --unlogged 1", 1), json!({"accepted": false, "differs_at": 3}));
    desk.run("validate two-phase:2 a.log", 1).prints(&["rejected", "line 3 of a.log", "hear(1)", "--unlogged N"]);
    let cut = desk.json("validate two-phase:2 a.log --unlogged 2 --max-states 2", 3);
    has(&cut, json!({"accepted": null, "stopped_by": "max-states"}));
    desk.run("validate n.pnml a.log", 2).remarks(&["a.log: line 1: the model has no field `tm`"]);
    desk.run("validate n.pnml none.log", 2).remarks(&["cannot read none.log"]);
    piped(&desk, "validate n.pnml -", "{\"action\": \"mvoe\"}", 2).remarks(&["line 1", "did you mean `move`?"]);
    piped(&desk, "validate n.pnml -", "{\"action\": \"never\"}", 1);
    piped(&desk, "validate n.pnml -", "{\"event\": 1}\n{\"state\": {\"b\": 2}}", 0).prints(&["1 line gave no"]);
}

#[test]
fn a_wait_for_input_ends_at_the_deadline() {
    for line in ["validate leader - --timeout 200ms --json", "step leader --timeout 200ms --json"] {
        let mut child = Desk::new().command(line).current_dir(".").stdin(Stdio::piped()).spawn().unwrap();
        let _open = child.stdin.take();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!((ran.status, &ran.json()["stopped_by"]), (Some(3), &json!("time")), "{ran:?}");
    }
}

#[test]
fn the_tests_of_ewd840_are_few_and_take_every_edge() {
    let desk = Desk::new();
    let answer = desk.json("tests ewd840:3", 0);
    let tests = answer["tests"].as_array().unwrap();
    let steps = tests.iter().flat_map(|test| test["steps"].as_array().unwrap().windows(2));
    let edges: BTreeSet<_> = steps.map(|pair| format!("{} {}", pair[0]["state"], pair[1])).collect();
    let model = tstate_models::ewd840::Ewd840::new(3);
    let graph = tstate::Explorer::new(&model).graph().unwrap();
    let distinct = |id| HashSet::<_>::from_iter(tstate::successors(&model, &graph.state(id))).len();
    assert_eq!(edges.len(), graph.ids().map(distinct).sum::<usize>());
    assert!(tests.len() < edges.len() / 3, "{} tests for {} edges", tests.len(), edges.len());
}

#[test]
fn tests_are_saved_and_say_what_they_miss() {
    let desk = Desk::new().file("n.pnml", NET);
    desk.run("tests n.pnml --output out", 0).prints(&["1 test for all 2 edges: 2 steps in all"]);
    desk.run("replay n.pnml out/test-1.json", 0);
    desk.run("tests n.pnml --output out", 2).remarks(&["has tests already"]);
    desk.run("tests n.pnml --max-length 1", 3).prints(&["not covered: 1 edge move from {a: 1, b: 1, c: 0}"]);
    has(&desk.json("tests n.pnml --cover actions", 0), json!({"covered": 1, "uncovered": ["never"]}));
    has(&desk.json("tests n.pnml --cover states --constraint 'b < 2'", 0), json!({"covered": 2, "test_count": 1}));
}

#[test]
fn a_hunt_finds_violations_and_proves_nothing() {
    let desk = Desk::new();
    let ran = desk.run("hunt robot --invariant 'x < 300' --guide -x --seed 7 --save-trace t.json --html p.html", 1);
    ran.prints(&["by this trace of 300 steps", "seed 7"]);
    desk.run("replay robot t.json", 0);
    assert!(desk.read("p.html").contains("This was a hunt"));
    let report = desk.json("hunt two-phase:3", 3);
    has(&report, json!({"complete": false, "exact": false, "seed": 0, "stopped_by": "max-states"}));
    assert_eq!(each(&report["properties"], "/verdict"), json!(["unknown"]));
    desk.run("hunt two-phase:3", 3).prints(&["about 288 states"]);
    desk.run("hunt robot --guide z", 2).remarks(&["in the guide", "`z`"]);
}

#[test]
fn a_script_walks_the_model() {
    let desk = Desk::new();
    let script =
        "# A comment\r\nlist\ntake prepare(1)\n\nuntil all_committed\nback\nprint rm\np rm[0] == rm[1]\nsave t.json\n";
    piped(&desk, "step two-phase:2", script, 0).prints(&[
        "at step 0:",
        "2 prepare(0) rm[0]: Working -> Prepared",
        "step 1 prepare(1)",
        "step 7 obey_commit(1)",
        "at step 6:",
        "[Committed, Prepared] false",
    ]);
    let answer = piped(&desk, "step two-phase:2 --json", "load t.json\n1\nstart 1\nquit\nlist", 0).json();
    assert_eq!(each(&answer["commands"], "/depth"), json!([6, 7, 0, 0]));
    piped(&desk, "step robot", "take north", 0).prints(&["This state violates `on-the-diagonal`."]);
    piped(&desk, "step two-phase:3", "load t.json", 1).prints(&["t.json does not replay"]);
    piped(&desk, "step two-phase:2", "take abort\nuntil all_committed\nlist", 1).prints(&["true in no state"]);
    piped(&desk, "step robot --max-states 50", "until x < 0", 3);
    for (line, words) in [("fly", "no command"), ("99", "no such step"), ("0", "start at 1"), ("print z", "`z`")] {
        piped(&desk, "step robot", &format!("list\n{line}"), 2).remarks(&["line 2:", words]);
    }
}

#[test]
fn what_does_not_apply_is_refused_by_name() {
    let desk = Desk::new();
    for command in ["validate leader -", "tests leader", "hunt leader", "step leader"] {
        for option in ["--symmetry", "--por", "--checkpoint d", "--spill d", "--processes 2"] {
            let name = option.split(' ').next().unwrap();
            desk.run(&format!("{command} {option}"), 2).remarks(&[name, "does not apply"]);
        }
    }
    desk.run("hunt leader --ltl 'F a_leads'", 2).remarks(&["--ltl does not apply to `hunt`"]);
    desk.run("hunt flicker --property settles-on", 2).remarks(&["a hunt cannot work with LTL or CTL"]);
}

#[test]
fn each_has_a_page() {
    let desk = Desk::new().file("n.pnml", NET);
    for (line, input, status, words) in [
        ("tests n.pnml --max-length 1", "", 3, ["1 test for 1 of at least 2 edges", "move from {a: 1"]),
        ("validate n.pnml -", r#"{"action": "never"}"#, 1, ["rejected", "could be in this state"]),
        ("step n.pnml", "1\n1", 0, ["A walk of 2 steps", "move"]),
    ] {
        piped(&desk, &format!("{line} --html p.html"), input, status);
        let page = desk.read("p.html");
        assert!(words.iter().all(|words| page.contains(words)), "{line}: {page}");
    }
}
