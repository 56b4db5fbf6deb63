//! Checkpoints that release 823f94e wrote still resume. The files in `checkpoint-v1` are never regenerated.
//!
//! That release cut each run short with `--max-states` or `--max-depth`, and the totals are those of its whole runs. A
//! ring of P places with T tokens has C(P + T - 1, T) markings, which confirms the nets' counts.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Desk, each, has};

/// Continues a copy of the checkpoint `name` with the command that made it, and checks its states, edges and depth.
#[track_caller]
fn resume(name: &str, line: &str, status: i32, [states, edges, depth]: [u64; 3]) -> Value {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/checkpoint-v1");
    let desk = Desk::new();
    let files = fs::read_dir(frozen.join(name)).unwrap().chain(fs::read_dir(&frozen).unwrap());
    for file in files.map(Result::unwrap).filter(|file| file.path().is_file()) {
        fs::copy(file.path(), desk.path(file.file_name().to_str().unwrap())).unwrap();
    }
    let report = desk.json(&format!("{line} --checkpoint . --resume --threads 2"), status);
    has(&report, json!({"resumed": true, "states": states, "edges": edges, "depth": depth}));
    report
}

#[test]
fn paxos_resumes_with_its_verdict_and_coverage() {
    let report = resume("paxos", "check paxos:2,2 --coverage", 0, [3921, 9442, 16]);
    assert_eq!(report["dead_ends"], 368);
    assert_eq!(each(&report["properties"], "/verdict"), json!(["holds"]));
    assert_eq!(each(&report["coverage"], "/count"), json!([1952, 1952, 1952, 146, 816, 816, 816, 992]));
}

#[test]
fn fingerprints_resume() {
    resume("paxos-fingerprints", "explore paxos:2,2 --store fingerprint", 0, [3921, 9442, 16]);
    resume("net-fingerprints", "explore many-words.pnml --store fingerprint", 0, [9870, 19_600, 278]);
}

#[test]
fn every_layout_of_a_net_resumes() {
    let nets = [
        ("grouped", [9, 9, 8]),
        ("one-word", [1287, 4455, 40]),
        ("squeezed", [8436, 23_976, 105]),
        ("few-words", [495, 1650, 32]),
        ("many-words", [9870, 19_600, 278]),
    ];
    for (name, totals) in nets {
        resume(name, &format!("explore {name}.pnml"), 0, totals);
    }
    // This net has no bound, and its checkpoint has markings that are too large for their fields.
    resume("outgrown", "explore outgrown.pnml --max-depth 40", 3, [1092, 2183, 40]);
}

#[test]
fn a_transition_system_resumes() {
    resume("aut", "explore ring.aut", 0, [7, 8, 4]);
}

#[test]
fn reduced_searches_resume() {
    let classes = resume("symmetry", "check two-phase:5 --property consistent --symmetry", 0, [314, 2047, 16]);
    assert_eq!(classes["unreduced_states"], "8832");
    let ordered = resume("por", "check lines.pnml --deadlock --por", 1, [21, 20, 20]);
    assert_eq!(ordered["properties"][0]["trace"]["steps"].as_array().unwrap().len(), 21);
}
