//! `--stats`, `--coverage` and `sweep`.

use serde_json::json;

use crate::harness::{Desk, NET, each, has};

#[test]
fn coverage_calls_out_what_was_never_taken() {
    let desk = Desk::new().file("n.pnml", NET);
    let coverage = json!([{"action": "move", "count": 2}, {"action": "never", "count": 0}]);
    has(&desk.json("explore n.pnml --coverage", 0), json!({"coverage": coverage, "never_taken": ["never"]}));
    desk.run("explore n.pnml --coverage", 0).prints(&["move 2 100.0%", "never taken: never"]);
    desk.run("explore n.pnml --coverage --max-depth 0", 3).prints(&["not taken so far: never"]);
}

#[test]
fn statistics_count_levels_and_the_values_of_fields() {
    let desk = Desk::new().file("n.pnml", NET);
    let report = desk.json("explore n.pnml --stats", 0);
    has(&report, json!({"levels": [1, 1, 1], "fields_partial": false}));
    assert_eq!(each(&report["fields"], "/name"), json!(["a", "b", "c"]));
    assert_eq!(each(&report["fields"], "/distinct"), json!([3, 3, 1]));
    desk.run("explore two-phase:3 --stats", 0).prints(&["rm[2] 4 4", "1 7 x7.00"]);
}

#[test]
fn statistics_name_each_phase_with_its_time() {
    let desk = Desk::new();
    let phases = |command: &str, status| each(&desk.json(&format!("{command} --stats"), status)["phases"], "/name");
    let first = phases("explore two-phase:3 --checkpoint c --max-depth 2", 3);
    assert_eq!(first, json!(["loading", "storing the initial states", "exploring", "saving a checkpoint"]));
    let second = phases("explore two-phase:3 --checkpoint c --resume", 0);
    assert_eq!(second, json!(["loading", "loading the checkpoint", "exploring", "saving a checkpoint"]));
    let analyses = ["building the graph", "finding components", "reversing the graph", "finding basins"];
    desk.run("attractors two-phase:3 --basins --stats", 0).prints(&analyses);
}

#[test]
fn the_values_of_collections_are_those_in_the_exported_states() {
    let desk = Desk::new();
    let lines = desk.run("export paxos:2,2 --format jsonl", 0).stdout;
    let lines: Vec<serde_json::Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let states: Vec<_> = lines.iter().filter_map(|line| line.get("state")).collect();
    let fields = &desk.json("explore paxos:2,2 --stats", 0)["fields"];
    assert_eq!(fields.as_array().unwrap().len(), states[0].as_object().unwrap().len());
    for field in fields.as_array().unwrap() {
        let name = field["name"].as_str().unwrap();
        let values: std::collections::HashSet<_> = states.iter().map(|state| &state[name]).collect();
        has(field, json!({"distinct": values.len(), "exact": true}));
    }
}

#[test]
fn many_values_are_estimated_alike_at_any_thread_count() {
    let field = |options| Desk::new().json(&format!("explore --stats {options}"), 0)["fields"][0].clone();
    has(&field("chain:4000"), json!({"distinct": 4000, "exact": true}));
    let estimate = field("chain:200000 --threads 1");
    assert!(
        estimate["exact"] == false && estimate["distinct"].as_u64().unwrap().abs_diff(200_000) < 20_000,
        "{estimate}"
    );
    assert_eq!(field("chain:200000 --threads 5"), estimate);
}

#[test]
fn statistics_say_what_a_resume_has_lost() {
    let desk = Desk::new().file("n.pnml", NET);
    desk.run("explore n.pnml --stats --checkpoint c --max-depth 0", 3);
    let report = desk.json("explore n.pnml --stats --checkpoint c --resume", 0);
    has(&report, json!({"levels": [1, 1, 1], "fields_partial": true}));
    assert_eq!(report["coverage"][0]["count"], 2);
}

#[test]
fn a_sweep_is_a_table_csv_or_json() {
    let desk = Desk::new();
    let runs = &desk.json("sweep two-phase:1..4", 0)["runs"];
    assert_eq!(each(runs, "/states"), json!([1, 2, 3, 4].map(|n| 6u32.pow(n) + 4u32.pow(n) + 2u32.pow(n))));
    has(&runs[0], json!({"model": "two-phase:1", "value": 1, "growth": null}));
    assert!((runs[2]["growth"].as_f64().unwrap() - 288.0 / 56.0).abs() < 1e-9);

    let csv = desk.run("sweep paxos:1..=2,2 --csv", 0).stdout;
    let rows: Vec<Vec<_>> = csv.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!((rows.len(), rows[0].len()), (3, rows[2].len()));
    assert_eq!(
        (&rows[0][..4], &rows[2][..4]),
        (&["value", "states", "edges", "depth"][..], &["2", "3921", "9442", "16"][..])
    );
    desk.run("sweep two-phase:2..3", 0).prints(&["3 288 1,145 10", "x5.14", "only the values 2 to 3"]);
}

#[test]
fn a_sweep_checks_each_size_and_stops_at_a_limit() {
    let desk = Desk::new();
    let runs = &desk.json("sweep dijkstra:5,3..4 --property stabilises", 1)["runs"];
    assert_eq!(each(runs, "/properties/0/verdict"), json!(["violated", "holds"]));
    assert_eq!(each(&desk.json("sweep chain:5..6 --reachable true", 0)["runs"], "/states"), json!([5, 6]));
    desk.run("sweep chang-roberts:3..4 --check", 0).prints(&["all hold"]);

    let report = desk.json("sweep two-phase:2..9 --max-states 300", 3);
    has(&report, json!({"complete": false, "stopped_by": "max-states"}));
    assert_eq!(each(&report["runs"], "/complete"), json!([true, true, false]));
    assert!(report["runs"][2]["growth"].is_null());
}

#[test]
fn a_sweep_loses_no_caveat() {
    let desk = Desk::new();
    desk.run("sweep two-phase:2..3 --symmetry --csv", 0).remarks(&["they are of classes of states"]);
    let question = "--reachable '!enabled(commit(7))' --json";
    let checked = desk.run(&format!("check two-phase:2 {question}"), 0).json();
    assert!(checked["stopped_by"] == "decided" && checked["warnings"] != json!([]), "{checked}");
    assert_eq!(
        desk.run(&format!("sweep two-phase:2..2 {question}"), 0).json()["runs"][0]["warnings"],
        checked["warnings"]
    );
}

#[test]
fn a_sweep_that_nobody_reads_to_its_end_is_no_success() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Desk::new().command("sweep chain:2..4 --check").stdout(writer).status().unwrap().code(), Some(3));
}
