//! Stateright's own examples on Stateright, through tstate's two adapters, and as tstate's own actors.

use std::process::Command;

use tstate_core::summary::grouped;

use super::table;
use crate::Result;
use crate::cases::Size;
use crate::measure::{Bench, words};

/// Each with its name in `benches/protocols`. The first is the one that the others are compared with.
const CHECKERS: [(&str, &str); 7] = [
    ("dfs", "Stateright DFS, fingerprints"),
    ("bfs", "Stateright BFS, fingerprints"),
    ("adapter", "`Adapter`, exact"),
    ("fingerprints", "`Adapter`, fingerprints"),
    ("actors", "`Actors`, exact"),
    ("history", "`Actors` with `reads_only_history`, exact"),
    ("own", "tstate's own actors, exact"),
];

/// Every count is checked against Stateright's.
pub fn actors(bench: &Bench, models: &[String]) -> Result<()> {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--quiet", "--release", "-p", "tstate-protocol-benches", "--example", "protocols"]);
    if !build.current_dir(env!("CARGO_MANIFEST_DIR")).status()?.success() {
        return Err("cannot build Stateright's examples".into());
    }
    let program = std::env::current_exe()?.with_file_name("protocols");
    let threads = bench.threads.to_string();
    for model in models {
        let (example, size) = model.split_once(':').ok_or("a model is EXAMPLE:SIZE, such as `paxos:3`")?;
        let counted = Command::new(&program).args(["dfs", example, size, &threads]).output()?;
        let counted: serde_json::Value = serde_json::from_slice(&counted.stdout).unwrap_or_default();
        let states = counted["states"].as_u64().ok_or_else(|| format!("Stateright gave no count for `{model}`"))?;
        let title = format!("`{model}`, {} states", grouped(states));
        table(&title, &["Checker", "Seconds", "Speed against the DFS", "Peak MiB", "Bytes a state"]);
        let usable = match example {
            "2pc" => 4,
            "paxos" => CHECKERS.len(),
            _ => CHECKERS.len() - 1,
        };
        let mut theirs = None;
        for (checker, name) in &CHECKERS[..usable] {
            let command = words([&program, checker, &example, &size, &threads]);
            match bench.attempt(&command, Size { states, edges: None }, |text| serde_json::from_str(text).ok())? {
                Ok(run) => {
                    theirs = theirs.or((*checker == "dfs").then(|| run.seconds()));
                    let speed = theirs.unwrap_or(f64::NAN) / run.seconds();
                    println!("| {name} | {run} | {speed:.2} | {:.0} | {:.1} |", run.mebibytes(), run.bytes_a_state());
                }
                Err(why) => println!("| {name} | {why} | | | |"),
            }
        }
    }
    Ok(())
}
