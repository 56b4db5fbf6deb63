//! tstate against its peers.

use std::path::Path;

use super::table;
use crate::child::Contender;
use crate::generated::Commands;
use crate::measure::{Attempt, Bench, version};
use crate::{Result, plot};

/// Shorter runs measure little but the start of a process.
const PLOTTED_SECONDS: f64 = 0.1;

pub fn compare(bench: &Bench, models: &[String], plot: Option<&Path>) -> Result<()> {
    let (spin, rumur) = (version("spin", "-V"), version("rumur", "--version"));
    let versions = [("SPIN", &spin), ("Rumur", &rumur)];
    let versions =
        versions.map(|(name, found)| found.clone().unwrap_or(format!("{name} is not installed, so it is skipped")));
    println!("Stateright 0.31; {}.", versions.join("; "));

    let mut panels = Vec::new();
    for model in models {
        let exact = bench.child(Contender::Exact, model, bench.threads)??;
        let ours = exact.seconds();
        table(&format!("`{model}`"), &["Checker", "Seconds", "Times tstate's", "Peak MiB", "Bytes a state"]);
        let mut times = Vec::new();
        let mut row = |name: &str, attempt: Attempt| match attempt {
            Ok(run) => {
                let (ratio, bytes) = (run.seconds() / ours, run.bytes_a_state());
                println!("| {name} | {run} | {ratio:.1} | {:.0} | {bytes:.1} |", run.mebibytes());
                times.push((name.to_owned(), run.seconds()));
            }
            Err(why) => println!("| {name} | {why} | | | |"),
        };
        row("tstate, exact", Ok(exact));
        let others = [
            ("tstate, fingerprints", Contender::Fingerprint),
            ("plain design, fingerprints", Contender::Plain),
            ("Stateright BFS, fingerprints", Contender::StaterightBfs),
            ("Stateright DFS, fingerprints", Contender::StaterightDfs),
        ];
        // Stateright keeps a path with each queued state, which is quadratic on a chain.
        let runs_here = |&(name, _): &(&str, _)| !(model.starts_with("chain") && name.starts_with("Stateright"));
        for (name, contender) in others.into_iter().filter(runs_here) {
            row(name, bench.child(contender, model, bench.threads)?);
        }
        if let Some(commands) = Commands::of(model) {
            if spin.is_some() {
                row("SPIN BFS, exact, 1 thread", commands.spin(bench, model, true)?);
                row("SPIN DFS, exact, 1 thread", commands.spin(bench, model, false)?);
            }
            if rumur.is_some() {
                row("Rumur, exact", commands.rumur(bench, model)?);
            }
        }
        let floor = bench.child(Contender::Floor, model, bench.threads)??;
        println!("| floor: the model alone | {floor} | {:.1} | | |", floor.seconds() / ours);
        panels.extend((ours >= PLOTTED_SECONDS).then(|| (model.clone(), times)));
    }
    plot.map_or(Ok(()), |path| Ok(std::fs::write(path, plot::svg(&panels))?))
}
