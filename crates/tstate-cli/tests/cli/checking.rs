//! `explore`, `check`, `simulate` and `replay`.

use serde_json::{Value, json};

use crate::harness::{Desk, NET, SWITCH, corpus, each, has};

#[test]
fn explore_gives_the_common_fields() {
    let sizes =
        json!({"states": 288, "edges": 1145, "depth": 10, "dead_ends": 0, "complete": true, "stopped_by": null});
    for (options, exact) in [("--threads 1", true), ("--threads 7 --store exact", true), ("--store fingerprint", false)]
    {
        let report = Desk::new().json(&format!("explore two-phase:3 {options}"), 0);
        has(&report, sizes.clone());
        has(&report, json!({"exact": exact}));
    }
    let text = Desk::new().run("explore two-phase:3", 0);
    text.prints(&["288 states, 1,145 edges, depth 10", "The search is complete."]);
    assert!(!text.stdout.contains('\x1b'), "a pipe gets no colour");
}

#[test]
fn a_violation_is_told_at_once_unless_the_run_is_quiet() {
    let line = "check chain:9 --invariant 'state < 4'";
    Desk::new().run(line, 1).remarks(&["found: `state < 4` fails at depth 4, in the state {state: 4}"]);
    assert_eq!(Desk::new().run(&format!("{line} --quiet"), 1).stderr, "");
}

#[test]
fn the_last_level_can_be_skipped() {
    let desk = Desk::new();
    let report = desk.json("explore chain:5 --max-depth 4 --skip-last-level", 3);
    has(&report, json!({"states": 5, "dead_ends": 0, "stopped_by": "max-depth", "skipped_last_level": true}));
    desk.run("check chain:9 --max-depth 4 --skip-last-level --invariant 'state < 4'", 1).prints(&["not expanded"]);
    desk.run("explore chain:5 --skip-last-level", 2).remarks(&["--max-depth"]);
    desk.run("simulate chain:5 --max-depth 4 --skip-last-level", 2).remarks(&["skipping the last level"]);
}

#[test]
fn a_net_has_measures_and_five_properties() {
    let desk = Desk::new().file("n.PNML", NET);
    let measures = json!({"max_tokens_place": 2, "max_tokens_marking": 2});
    has(&desk.json("explore n.PNML", 0), json!({"states": 3, "dead_ends": 1, "measures": measures}));
    let properties = &desk.json("check n.PNML --keep-going", 1)["properties"];
    assert_eq!(each(properties, "/name"), json!(["deadlock-free", "one-safe", "quasi-live", "live", "stable-marking"]));
    assert_eq!(each(properties, "/verdict"), json!(["violated", "violated", "violated", "violated", "holds"]));
}

#[test]
fn properties_come_in_the_order_given() {
    let line = "check n.pnml --ctl 'EF b == 2' --deadlock --maximum '-a' --invariant 'a + b == 2' --property one-safe \
                --ltl 'F dead' --reachable 'c > 0' --deadlock --invariant 'b < 9' --keep-going";
    let properties = &Desk::new().file("n.pnml", NET).json(line, 1)["properties"];
    let expected = [
        ("EF b == 2", "holds"),
        ("deadlock-free", "violated"),
        ("-a", "holds"),
        ("a + b == 2", "holds"),
        ("one-safe", "violated"),
        ("F dead", "holds"),
        ("c > 0", "violated"),
        ("deadlock-free", "violated"),
        ("b < 9", "holds"),
    ];
    assert_eq!(each(properties, "/name"), json!(expected.map(|(name, _)| name)));
    assert_eq!(each(properties, "/verdict"), json!(expected.map(|(_, verdict)| verdict)));
    assert_eq!(properties[2]["value"], 0);
    has(&properties[3], json!({"trace": null, "value": null}));
}

#[test]
fn a_violation_comes_with_its_trace() {
    let desk = Desk::new().file("n.pnml", NET);
    let report = desk.json("check n.pnml --invariant 'b == 0' --deadlock", 1);
    has(&report, json!({"complete": false, "stopped_by": "violation"}));
    let steps = json!([
        {"action": null, "state": {"a": 2, "b": 0, "c": 0}},
        {"action": "move", "state": {"a": 1, "b": 1, "c": 0}},
    ]);
    assert_eq!(report["properties"][0]["trace"], json!({"steps": steps, "loop_start": null}));
    assert_eq!(report["properties"][1]["verdict"], "unknown");
    let text = desk.run("check n.pnml --invariant 'b == 0' --deadlock", 1);
    text.prints(&["violated: b == 0", "1 move a: 2 -> 1, b: 0 -> 1", "try: --keep-going"]);
}

#[test]
fn a_witness_ends_the_search_as_a_success() {
    has(
        &Desk::new().json("check robot --reachable 'x == 3 && y == 3'", 0),
        json!({"stopped_by": "decided", "depth": 4}),
    );
}

#[test]
fn fingerprints_make_verdicts_probable() {
    let report = Desk::new().json("check chain:9 --store fingerprint --invariant true --reachable false", 1);
    assert_eq!(each(&report["properties"], "/verdict"), json!(["probably-holds", "probably-violated"]));
    assert!(report["collision_probability"].as_f64().is_some_and(|chance| chance > 0.0 && chance < 1e-15));
}

#[test]
fn fairness_and_stuttering_reach_the_checker() {
    let desk = Desk::new().file("g.aut", "des (0,3,3)\n(0,tick,1)\n(1,tick,0)\n(1,fire,2)\n");
    let check = |options, status| desk.json(&format!("check g.aut --ltl 'F state == 2' {options}"), status);
    let lasso = &check("--weak-fair fire", 1)["properties"][0]["trace"];
    assert_eq!((each(&lasso["steps"], "/state/state"), &lasso["loop_start"]), (json!([0, 1, 0]), &json!(0)));
    check("--strong-fair fire", 0);
    check("--strong-fair fire --stutter", 1);
    check("--strong-fair fire --stutter --weak-fair tick", 0);
    desk.run("check g.aut --invariant true --stutter", 0).prints(&["--stutter had no effect"]);
}

#[test]
fn reductions_shrink_the_counts_and_say_so() {
    let desk = Desk::new();
    let classes = json!({"states": 314, "symmetry": true, "unreduced_states": "8832"});
    has(&desk.json("explore two-phase:5 --symmetry --audit", 0), classes);
    assert_eq!(each(&desk.json("sweep two-phase:3..3 --symmetry --check", 0)["runs"], "/states"), json!([80]));
    let desk = desk.file("n.pnml", NET);
    has(&desk.json("check n.pnml --deadlock --por", 1), json!({"por": true}));
    desk.run("check n.pnml --deadlock --por --max-depth 1", 2).remarks(&["depth"]);
}

#[test]
fn check_says_when_there_is_nothing_to_check() {
    let desk = Desk::new().graph([(0, 1)]);
    desk.run("check g.aut", 0).prints(&["there was nothing to check"]);
    has(&desk.json("check g.aut", 0), json!({"properties": []}));
}

#[test]
fn a_network_has_two_updates() {
    let desk = Desk::new().file("s.bnet", SWITCH);
    has(&desk.json("explore s.bnet", 0), json!({"states": 4, "edges": 4, "dead_ends": 2}));
    has(&desk.json("explore s.bnet --update sync", 0), json!({"states": 4, "edges": 4, "dead_ends": 0}));
}

#[test]
fn labels_stay_text() {
    let label = "a \"b\" \\ \x1b[31m é";
    let desk = Desk::new().file("g.aut", format!("des (0,1,2)\n(0,\"{label}\",1)\n"));
    let report = desk.json("check g.aut --deadlock --coverage", 1);
    assert_eq!(report["properties"][0]["trace"]["steps"][1]["action"], label);
    assert_eq!(report["coverage"][0]["action"], label);
    assert!(!desk.run("check g.aut --deadlock --coverage", 1).stdout.contains('\x1b'));
}

#[test]
fn a_contest_net_gets_the_published_answers() {
    const NAME: &str = "Philosophers-PT-000005";
    let (Some(net), Some(folder)) = (corpus(&format!("pnml/{NAME}.pnml")), corpus("pnml-properties")) else { return };
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let rows: Vec<_> = rows.iter().filter(|row| row[0] == NAME).collect();
    let mut files: Vec<_> = rows.iter().map(|row| folder.join(NAME).join(row[1]).with_extension("xml")).collect();
    files.dedup();
    let options: String = files.iter().map(|file| format!(" --formulas '{}'", file.display())).collect();
    let report = Desk::new().json(&format!("check '{}'{options}", net.display()), 1);
    let answer = |property: &Value| match (&property["value"], property["verdict"].as_str().unwrap()) {
        (Value::Null, "holds") => "true".into(),
        (Value::Null, "violated") => "false".into(),
        (bound, "holds") => bound.to_string(),
        _ => panic!("{property}"),
    };
    let properties = report["properties"].as_array().unwrap();
    assert_eq!((properties.len(), rows.len()), (112, 112));
    for (property, row) in properties.iter().zip(rows) {
        assert_eq!((property["name"].as_str().unwrap(), &*answer(property)), (row[2], row[3]));
    }
}

#[test]
fn a_simulation_finds_violations_and_proves_nothing() {
    let desk = Desk::new();
    let walk = |threads| desk.json(&format!("simulate robot --invariant 'x < 9' --seed 5 --threads {threads}"), 1);
    assert_eq!(walk(1)["properties"], walk(3)["properties"]);
    assert_eq!(walk(1)["properties"][0]["trace"]["steps"].as_array().unwrap().last().unwrap()["state"]["x"], 9);
    let report = desk.json("simulate two-phase:3 --walks 20 --steps 10", 3);
    has(&report, json!({"complete": false, "walks": 20}));
    assert_eq!(report["properties"][0]["verdict"], "unknown");
}

#[test]
fn a_simulation_leaves_the_models_own_formulas_unknown() {
    let desk = Desk::new();
    let names = |report: &Value| each(&report["properties"], "/name");
    let report = desk.json("simulate dijkstra:3,3 --walks 2 --steps 5", 3);
    assert_eq!(names(&report), names(&desk.json("check dijkstra:3,3 --max-states 1", 3)));
    assert_eq!(each(&report["properties"], "/verdict"), json!(vec!["unknown"; 5]));
}

#[test]
fn a_saved_trace_replays_until_the_model_changes() {
    let desk = Desk::new().graph([(0, 1), (1, 2)]);
    let found = desk.json("check g.aut --reachable 'state == 1' --ltl 'G F state == 0' --save-trace t.json", 1);
    let replayed = desk.json("replay g.aut t.json", 0);
    has(&replayed, json!({"replays": true, "differs_at": null, "trace": found["properties"][1]["trace"]}));

    let desk = desk.graph([(0, 1), (1, 3)]);
    desk.run("replay g.aut t.json", 1).prints(&["step 2 (a) differs: state is 3 where the trace has 2"]);
    // The end is no longer dead, so it no longer repeats.
    has(
        &desk.graph([(0, 1), (1, 2), (2, 0)]).json("replay g.aut t.json", 1),
        json!({"replays": false, "differs_at": 3}),
    );
}

#[test]
fn a_stuttering_lasso_replays() {
    let desk = Desk::new();
    desk.run("check chang-roberts:3 --stutter --save-trace t.json", 1);
    desk.run("replay chang-roberts:3 t.json", 0).prints(&["replays"]);
    desk.run("check chang-roberts:3 --save-trace none.json", 0).prints(&["none.json was not written"]);
}

#[test]
fn every_listed_model_runs() {
    let desk = Desk::new();
    let text = desk.run("models", 0);
    for model in desk.json("models", 0)["models"].as_array().unwrap() {
        text.prints(&[model["pattern"].as_str().unwrap()]);
        let ran = desk.command(&format!("check {} --max-states 500", model["sample"].as_str().unwrap())).output();
        assert!(matches!(ran.unwrap().status.code(), Some(0 | 1 | 3)), "{model}");
    }
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        Desk::new().run(&format!("completions {shell}"), 0).prints(&["attractors", "weak-fair"]);
    }
}

#[test]
fn steps_constraints_and_ends() {
    let desk = Desk::new().graph([(0, 1), (1, 2), (1, 0)]);
    let report = desk.json("check g.aut --step-invariant state′>=state", 1);
    assert_eq!(each(&report["properties"][0]["trace"]["steps"], "/state/state"), json!([0, 1, 0]));
    desk.run("check g.aut --deadlock", 1).prints(&["--end EXPRESSION"]);
    desk.run("check g.aut --deadlock --end state==2", 0);
    has(
        &desk.json("explore g.aut --constraint state<2", 0),
        json!({"states": 2, "dead_ends": 0, "dropped_by_constraint": 1}),
    );
    desk.run("check g.aut --constraint state<2 --por", 2);
}
