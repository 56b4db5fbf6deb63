//! What traces and awkward nets cost, beside a plain search.

use std::path::Path;

use super::table;
use crate::Result;
use crate::cases::{Size, size};
use crate::measure::Bench;

const MODEL: &str = "two-phase:9";

/// One net whose counts outgrow its sample, and one whose markings take two words.
const NETS: [(&str, Size); 2] = [
    ("DoubleExponent-PT-003", Size { states: 2_385_072, edges: Some(2_385_071) }),
    ("GPPP-PT-C0001N0000000010", Size { states: 1_655_346, edges: Some(9_555_726) }),
];

pub fn costs(bench: &Bench, nets: Option<&Path>) -> Result<()> {
    let threads = bench.threads;
    let plain = bench.tstate(&["explore", MODEL], threads, size(MODEL)?)?;
    table("Traces", &["Run", "Seconds", "Times `explore`", "Peak MiB"]);
    println!("| `explore {MODEL}` | {plain} | 1.00 | {:.0} |", plain.mebibytes());
    // The first K managers have committed after 19 + K steps, and the last level is at 28.
    let goal = |count| (0..count).map(|index| format!("rm[{index}] == Committed")).collect::<Vec<_>>().join(" && ");
    let goals: Vec<String> = (2..=9).rev().map(goal).collect();
    for (name, goals) in [("the deepest goal", &goals[..1]), ("eight deep goals", &goals[..])] {
        let options = goals.iter().flat_map(|goal| ["--reachable", goal]);
        let run = bench.tstate(&Vec::from_iter(["check", MODEL].into_iter().chain(options)), threads, size(MODEL)?)?;
        let steps = |index: usize| run.output["properties"][index]["trace"]["steps"].as_array().map(Vec::len);
        if !(0..goals.len()).all(|index| steps(index) == Some(29 - index)) {
            return Err("a goal has no shortest trace".into());
        }
        println!("| {name} | {run} | {:.2} | {:.0} |", run.seconds() / plain.seconds(), run.mebibytes());
    }

    let Some(directory) = nets else { return Ok(()) };
    table("Nets", &["Net", "Seconds", "ns an edge", &format!("Times an edge of `{MODEL}`"), "Bytes a state"]);
    for (name, size) in NETS {
        let run =
            bench.tstate(&["explore", &directory.join(format!("{name}.pnml")).to_string_lossy()], threads, size)?;
        let pace = run.nanoseconds_an_edge();
        let ratio = pace / plain.nanoseconds_an_edge();
        println!("| {name} | {run} | {pace:.1} | {ratio:.1} | {:.1} |", run.bytes_a_state());
    }
    Ok(())
}
