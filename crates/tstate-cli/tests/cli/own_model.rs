//! A program whose `main` is one line: the example `ticket_lock`.

use std::path::Path;
use std::process::Command;
use std::sync::Once;

use serde_json::json;

use crate::harness::{Desk, TSTATE, each, has};

fn ticket_lock() -> Desk {
    static BUILT: Once = Once::new();
    let path = Path::new(TSTATE).with_file_name(format!("examples/ticket_lock{}", std::env::consts::EXE_SUFFIX));
    // `cargo test` builds the examples, but not when it is given a filter.
    BUILT.call_once(|| {
        let profile = (!cfg!(debug_assertions)).then_some("--release");
        let mut build = Command::new(env!("CARGO"));
        assert!(
            path.exists()
                || build.args(["build", "--example", "ticket_lock"]).args(profile).status().unwrap().success()
        );
    });
    Desk::of(path)
}

#[test]
fn it_checks_its_own_properties_and_expressions_over_its_fields() {
    let desk = ticket_lock();
    desk.run("check", 0).prints(&["holds: exclusion", "ticket_lock --clients 3 --numbers 4:"]);
    desk.run("check --numbers 2 --save-trace t.json", 1).prints(&["violated: exclusion", "enter(2)"]);
    desk.run("replay t.json --numbers 2", 0);
    desk.run("replay t.json", 1).prints(&["step 3 (draw(1)) differs: next is 2 where the trace has 0"]);
    let trace = &desk.json("check --reachable 'clients[1] == Inside'", 0)["properties"][0]["trace"];
    assert_eq!(each(&trace["steps"], "/action"), json!([null, "draw(1)", "enter(1)"]));
    has(&desk.json("attractors --clients 1", 0), json!({"states": 12, "components": 1}));
}

#[test]
fn its_parameters_are_options() {
    let desk = ticket_lock();
    desk.run("explore --help", 0).prints(&["--clients", "How many clients share the lock", "--threads"]);
    desk.run("explore --clients many", 2).remarks(&["invalid value `many` for --clients"]);
    desk.run("explore --update sync", 2);
    desk.run("completions bash", 0).prints(&["--numbers"]);
    let runs = &desk.json("sweep --numbers 2..4 --check", 1)["runs"];
    assert_eq!(each(runs, "/properties/0/verdict"), json!(["violated", "holds", "holds"]));
    desk.run("explore --checkpoint c --max-depth 1", 3);
    desk.run("explore --checkpoint c --resume --numbers 5", 2).remarks(&["--numbers 4", "--numbers 5"]);
}

#[test]
fn a_panic_is_reported_once_with_its_place_and_trace() {
    let desk = ticket_lock();
    let ran = desk.run("check --numbers 0 --threads 4", 4);
    ran.remarks(&["error: the model panicked", "ticket_lock.rs:", "in state", "reached by"]);
    assert_eq!(ran.stderr.matches("panicked").count(), 1, "{}", ran.stderr);
    let error = &desk.json("check --numbers 0", 4)["error"];
    assert!(error["kind"] == "panic" && error["location"].as_str().unwrap().contains("ticket_lock.rs:"), "{error}");
    assert_eq!(error["trace"]["steps"][0]["state"], error["state"]);
}

#[test]
fn a_value_out_of_range_is_a_failure() {
    has(&ticket_lock().json("explore --clients 1 --numbers 17", 4)["error"], json!({"kind": "out-of-range"}));
}
