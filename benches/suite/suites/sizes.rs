//! How time and memory change with the model.

use std::path::Path;

use super::table;
use crate::Result;
use crate::cases::Size;
use crate::measure::Bench;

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
