//! tstate against its peers.

use std::path::Path;
use std::process::Command;

use tstate_core::summary::grouped;

use super::table;
use crate::cases::Size;
use crate::child::Contender;
use crate::generated::Commands;
use crate::measure::{Attempt, Bench, version};
use crate::{Result, plot};

/// Shorter runs measure little but the start of a process.
const PLOTTED_SECONDS: f64 = 0.1;

pub fn compare(bench: &Bench, models: &[String], plot: Option<&Path>) -> Result<()> {
    let spin = version("spin", "-V");
    let rumur = version("rumur", "--version");
    let versions = [("SPIN", &spin), ("Rumur", &rumur)];
    let versions =
        versions.map(|(name, found)| found.clone().unwrap_or(format!("{name} is not installed, so it is skipped")));
    println!("Stateright 0.31; {}.", versions.join("; "));

    let mut panels = Vec::new();
    for model in models {
        let exact = bench.child(Contender::Exact, model, bench.threads)??;
        let ours = exact.seconds();
        let mut rows = Rows::new(&format!("`{model}`"), ours);
        rows.add("tstate, exact", Ok(exact));
        let others = [
            ("tstate, fingerprints", Contender::Fingerprint),
            ("plain design, fingerprints", Contender::Plain),
            ("Stateright BFS, fingerprints", Contender::StaterightBfs),
            ("Stateright DFS, fingerprints", Contender::StaterightDfs),
        ];
        for (name, contender) in others {
            if model.starts_with("chain") && name.starts_with("Stateright") {
                rows.add(name, Err("not run: quadratic on a chain".into()));
            } else {
                rows.add(name, bench.child(contender, model, bench.threads)?);
            }
        }
        if let Some(commands) = Commands::of(model) {
            if spin.is_some() {
                rows.add("SPIN BFS, exact, 1 thread", commands.spin(bench, model, true, 1)?);
                rows.add("SPIN DFS, exact, 1 thread", commands.spin(bench, model, false, 1)?);
            }
            if spin.is_some() && bench.threads > 1 {
                rows.add("SPIN BFS, fingerprints", commands.spin(bench, model, true, bench.threads)?);
                rows.add("SPIN DFS, exact", commands.spin(bench, model, false, bench.threads)?);
            }
            if rumur.is_some() {
                rows.add("Rumur, exact", commands.rumur(bench, model)?);
            }
        } else {
            rows.add("SPIN and Rumur", Err("not run: no such model".into()));
        }
        let floor = bench.child(Contender::Floor, model, bench.threads)??;
        println!("| floor: the model alone | {floor} | {:.1} | | |", floor.seconds() / ours);
        panels.extend((ours >= PLOTTED_SECONDS).then(|| (model.clone(), rows.times)));
    }
    plot.map_or(Ok(()), |path| Ok(std::fs::write(path, plot::svg(&panels))?))
}

/// These models have no published size, so the adapter's count is checked against Stateright's.
pub fn adapter(bench: &Bench, models: &[String]) -> Result<()> {
    for model in models {
        let counted = Command::new(std::env::current_exe()?).args(["child", "stateright-bfs", model]).output()?;
        let counted: serde_json::Value = serde_json::from_slice(&counted.stdout)?;
        let size = Size { states: counted["states"].as_u64().ok_or("Stateright gave no count")?, edges: None };
        let run = |contender| bench.child_of_size(contender, model, bench.threads, size);
        let exact = run(Contender::Exact)??;
        let mut rows = Rows::new(&format!("`{model}`, {} states", grouped(size.states)), exact.seconds());
        rows.add("tstate's adapter, exact", Ok(exact));
        rows.add("Stateright BFS, fingerprints", run(Contender::StaterightBfs)?);
        rows.add("Stateright DFS, fingerprints", run(Contender::StaterightDfs)?);
    }
    Ok(())
}

/// A table of checkers, each beside tstate.
struct Rows {
    ours: f64,
    times: Vec<(String, f64)>,
}

impl Rows {
    fn new(title: &str, ours: f64) -> Self {
        table(title, &["Checker", "Seconds", "Times tstate's", "Peak MiB", "Bytes a state"]);
        Self { ours, times: Vec::new() }
    }

    fn add(&mut self, name: &str, attempt: Attempt) {
        match attempt {
            Ok(run) => {
                let ratio = run.seconds() / self.ours;
                let bytes = run.bytes_a_state();
                println!("| {name} | {run} | {ratio:.1} | {:.0} | {bytes:.1} |", run.mebibytes());
                self.times.push((name.to_owned(), run.seconds()));
            }
            Err(why) => println!("| {name} | {why} | | | |"),
        }
    }
}
