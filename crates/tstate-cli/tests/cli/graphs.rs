//! `attractors`, `cycles`, `symmetries` and `export`.

use serde_json::{Value, json};

use crate::harness::{Desk, SWITCH, each, has};

fn complete_graph(states: u32) -> Desk {
    Desk::new().graph((0..states).flat_map(|from| (0..states).filter(move |&to| to != from).map(move |to| (from, to))))
}

#[test]
fn attractors_have_kinds_members_traces_and_basins() {
    let desk = Desk::new().graph([(0, 1), (1, 0), (1, 2), (2, 3), (3, 4), (4, 2), (0, 5), (5, 5), (1, 6)]);
    let report = desk.json("attractors g.aut --traces --basins", 0);
    has(&report, json!({"components": 4, "truncated": false, "states": 7}));
    let attractors = &report["attractors"];
    assert_eq!(each(attractors, "/size"), json!([1, 3, 1]));
    assert_eq!(each(attractors, "/kind"), json!(["fixed-point", "cyclic", "dead-end"]));
    assert_eq!(each(&attractors[1]["members"], "/state"), json!([2, 3, 4]));
    assert_eq!(each(&attractors[1]["trace"]["steps"], "/state/state"), json!([0, 1, 2]));
    assert_eq!(attractors[1]["basin"], json!({"possible": 5, "exclusive": 3, "inevitable": 3}));
    let text = desk.run("attractors g.aut --members 2", 0);
    text.prints(&["attractor 2: cyclic, 3 states 2, 3, and 1 more", "3 minimal attractors"]);
}

#[test]
fn json_lists_every_minimal_attractor() {
    let desk = Desk::new();
    assert_eq!(desk.json("attractors two-phase:4", 0)["attractors"].as_array().unwrap().len(), 82);
    desk.run("attractors two-phase:4", 0).prints(&["and 72 more", "82 minimal attractors"]);
    let sync = desk.file("s.bnet", SWITCH).json("attractors s.bnet --update sync", 0);
    assert_eq!(each(&sync["attractors"], "/size"), json!([2, 1, 1]));
}

#[test]
fn all_attractors_come_on_request() {
    let desk = Desk::new();
    assert_eq!(each(&desk.json("attractors chain:3 --all", 0)["all_attractors"], "/size"), json!([1, 2, 3]));
    has(&desk.json("attractors chain:3 --all --limit 3", 0), json!({"truncated": false}));
    has(&desk.json("attractors chain:3 --all --limit 2", 3), json!({"truncated": true}));
}

#[test]
fn cycles_are_listed_up_to_a_limit() {
    let desk = Desk::new().graph([(0, 1), (1, 2), (2, 0), (1, 1)]);
    let cycle = json!([{"state": 0}, {"state": 1}, {"state": 2}, {"state": 0}]);
    has(&desk.json("cycles g.aut", 0), json!({"cycles": [cycle], "truncated": false}));
    has(&desk.json("cycles g.aut --self-loops", 0), json!({"cycles": [cycle, [{"state": 1}, {"state": 1}]]}));
    desk.run("cycles g.aut", 0).prints(&["0 -> 1 -> 2 -> 0", "1 simple cycle"]);

    let desk = complete_graph(5);
    for (options, count, status) in
        [("", 84, 0), ("--limit 84", 84, 0), ("--limit 83", 83, 3), ("--max-length 3", 30, 0)]
    {
        let report = desk.json(&format!("cycles g.aut {options}"), status);
        assert_eq!(report["cycles"].as_array().unwrap().len(), count, "{options}");
        has(&report, json!({"truncated": status == 3, "complete": true}));
    }
}

#[test]
fn an_endless_list_of_cycles_ends_well_formed_at_the_time_limit() {
    let report = complete_graph(20).json("cycles g.aut --timeout 100ms", 3);
    has(&report, json!({"complete": false, "stopped_by": "time"}));
    assert_ne!(report["truncated"], false);
}

#[test]
fn symmetries_give_an_exact_order() {
    has(&Desk::new().json("symmetries leader", 0), json!({"order": "6", "orbits": 1}));
    has(&Desk::new().json("symmetries leader --keep-initial", 0), json!({"order": "2", "orbits": 2}));
    has(&complete_graph(25).json("symmetries g.aut", 0), json!({"order": "15511210043330985984000000"}));

    let desk = Desk::new().file("g.aut", "des (0,2,2)\n(0,there,1)\n(1,back,0)\n");
    has(&desk.json("symmetries g.aut --keep-labels", 0), json!({"order": "1", "orbits": 2}));
    let zero = json!({"state": 0});
    let one = json!({"state": 1});
    let details =
        json!({"generators": [[[zero, one], [one, zero]]], "orbit_list": [{"size": 2, "members": [zero, one]}]});
    has(&desk.json("symmetries g.aut --generators --orbits all", 0), details);
    desk.run("symmetries g.aut --generators", 0).prints(&["0 => 1", "group of order 2"]);
}

#[test]
fn an_incomplete_graph_gives_no_answer() {
    let desk = Desk::new();
    let commands =
        [("attractors", "components"), ("cycles", "cycles"), ("symmetries", "order"), ("export -o g.dot", "output")];
    for (command, field) in commands {
        let report = desk.json(&format!("{command} robot --max-depth 3"), 3);
        has(&report, json!({"states": 10, "complete": false, "stopped_by": "max-depth", field: null}));
        desk.run(&format!("{command} robot --max-depth 3"), 3).prints(&["gives no answer"]);
        desk.run(&format!("{command} leader --store fingerprint"), 2).remarks(&["needs the exact store"]);
    }
    assert!(!desk.path("g.dot").exists());
    assert_eq!(desk.run("export robot --max-depth 3", 3).stdout, "");
}

#[test]
fn an_exported_graph_is_the_same_graph() {
    let desk = Desk::new();
    has(&desk.json("export two-phase:3 -o g.aut", 0), json!({"output": "g.aut"}));
    has(&desk.json("explore g.aut", 0), json!({"states": 288, "edges": 1145, "depth": 10}));

    let lines = desk.run("export two-phase:3 --format jsonl", 0);
    let lines: Vec<Value> = lines.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines.len(), 288 + 1145);

    let dot = desk.run("export leader", 0);
    assert!(dot.stdout.starts_with("digraph") && dot.stdout.ends_with("}\n"), "{dot:?}");
    dot.remarks(&["3 states, 9 edges"]);
    desk.run("export leader -o g.GV", 0);
    assert_eq!(desk.read("g.GV"), dot.stdout);
    desk.file("s.bnet", SWITCH).run("export s.bnet -o s.aut", 0).remarks(&["a state was added"]);
}
