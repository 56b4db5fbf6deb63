//! How time and memory change with threads and with the model.

use std::path::Path;

use super::table;
use crate::Result;
use crate::cases::Size;
use crate::child::Contender;
use crate::measure::Bench;

pub fn scaling(bench: &Bench, models: &[String]) -> Result<()> {
    let columns = [
        "Model",
        "Threads",
        "Seconds",
        "Speed-up",
        "ns an edge",
        "Bytes a state",
        "Serial",
        "Lock waits",
        "Idle",
        "Buffer KiB a thread",
    ];
    table("Scaling", &columns);
    let doubling = (0..).map(|power| 1 << power).take_while(|&threads| threads < bench.threads);
    let counts: Vec<usize> = doubling.chain([bench.threads]).collect();
    for model in models {
        let mut alone = None;
        for &threads in &counts {
            let run = bench.child(Contender::Exact, model, threads)??;
            let speed_up = *alone.get_or_insert(run.seconds()) / run.seconds();
            let shares =
                ["serial", "lock_wait", "idle"].map(|name| format!("{:.2}%", 100.0 * run.number(name))).join(" | ");
            let pace = run.nanoseconds_an_edge();
            let bytes = run.bytes_a_state();
            let buffers = run.number("buffer_bytes") / 1024.0;
            println!(
                "| `{model}` | {threads} | {run} | {speed_up:.2} | {pace:.1} | {bytes:.1} | {shares} | {buffers:.0} |"
            );
        }
    }
    Ok(())
}

pub fn nets(bench: &Bench, directory: &Path) -> Result<()> {
    let index = directory.join("expected.tsv");
    let rows = std::fs::read_to_string(&index).map_err(|cause| format!("cannot read {}: {cause}", index.display()))?;
    table("Nets", &["Net", "States", "Seconds", "Million states a second", "ns an edge", "Bytes a state"]);
    for row in rows.lines() {
        let [file, _, states, edges, ..] = row.split('\t').collect::<Vec<_>>()[..] else { continue };
        let Ok(states @ 1_000_000..=100_000_000) = states.parse::<u64>() else { continue };
        let size = Size { states, edges: Some(edges.parse()?) };
        let run = bench.tstate(&["explore", &directory.join(file).to_string_lossy()], bench.threads, size)?;
        let name = file.trim_end_matches(".pnml");
        let count = tstate_core::summary::grouped(states);
        let rate = states as f64 / 1e6 / run.seconds();
        let pace = run.nanoseconds_an_edge();
        println!("| {name} | {count} | {run} | {rate:.1} | {pace:.1} | {:.1} |", run.bytes_a_state());
    }
    Ok(())
}
