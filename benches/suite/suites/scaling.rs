//! What more threads gain in each phase, and what would limit them.

use tstate::Phase;

use super::table;
use crate::Result;
use crate::child::Contender;
use crate::measure::{Bench, Measured};

const PROJECTED_CORES: f64 = 64.0;

/// About what a server with that many cores can move.
const PROJECTED_BYTES_A_SECOND: f64 = 200e9;

const CACHE_LINE_BYTES: f64 = 64.0;

const PHASES: [Phase; 11] = [
    Phase::Starting,
    Phase::Exploring,
    Phase::Saving,
    Phase::Resuming,
    Phase::Tracing,
    Phase::Graph,
    Phase::Components,
    Phase::Attractors,
    Phase::Reversing,
    Phase::Basins,
    Phase::Liveness,
];

pub fn scaling(bench: &Bench, models: &[String]) -> Result<()> {
    // The runs take turns, so that a slow minute does not fall on one number of threads alone.
    let once = Bench { runs: 1, cap_seconds: 5 * bench.cap_seconds, ..bench.clone() };
    for model in models {
        let mut alone = Vec::new();
        let mut together = Vec::new();
        for _ in 0..bench.runs {
            alone.push(once.child(Contender::Phases, model, 1)??);
            together.push(once.child(Contender::Phases, model, bench.threads)??);
        }
        print_phases(model, bench.threads, &alone, &together);
    }
    println!(
        "\nThe last column is a projection, not a measurement. It is the lower of two bounds: Amdahl's, from the serial"
    );
    println!("share and the lock waits, and that of moving the bytes at {} GB/s.", PROJECTED_BYTES_A_SECOND / 1e9);
    crowding(bench)
}

/// The median of `figure` over the runs that have it.
fn median(runs: &[Measured], figure: impl Fn(&Measured) -> Option<f64>) -> Option<f64> {
    let mut figures: Vec<f64> = runs.iter().filter_map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures.get(figures.len() / 2).copied()
}

fn print_phases(model: &str, threads: usize, alone: &[Measured], together: &[Measured]) {
    let on_many = format!("On {threads}");
    let projection = format!("Bound on {PROJECTED_CORES} cores (projected)");
    let columns =
        ["Phase", "Seconds on 1", &on_many, "Speed-up", "Serial", "Lock waits", "MB moved (estimated)", &projection];
    let number = |runs: &[Measured], name: &str| median(runs, |run| run.output[name].as_f64()).unwrap_or(f64::NAN);
    let listing = number(alone, "listing_seconds");
    table(&format!("`{model}`, leaving out the {listing:.2} s that `init` takes each time"), &columns);
    for phase in PHASES {
        let seconds_of = |run: &Measured, name: &str| {
            let lists = matches!(phase, Phase::Starting | Phase::Graph);
            let listing = if lists { run.number("listing_seconds") } else { 0.0 };
            Some((run.output["phases"][phase.to_string()][name].as_f64()? - listing).max(0.0))
        };
        let seconds = |runs: &[Measured], name: &str| median(runs, |run| seconds_of(run, name));
        // A few samples say nothing.
        let Some(one) = seconds(alone, "seconds").filter(|&seconds| seconds >= 0.02) else { continue };
        let Some((many, serial)) = seconds(together, "seconds").zip(seconds(together, "serial_seconds")) else {
            continue;
        };
        let serial = (serial / one).min(1.0);
        let waits = (phase == Phase::Exploring).then(|| number(together, "lock_wait_seconds") / one);
        let bytes = bytes_moved(phase, &together[0]);
        let stuck = (serial + waits.unwrap_or(0.0)).min(1.0);
        let bound = (1.0 / (stuck + (1.0 - stuck) / PROJECTED_CORES)).min(one * PROJECTED_BYTES_A_SECOND / bytes);
        let waits = waits.map_or(String::new(), |share| format!("{:.2}%", 100.0 * share));
        let figures = format!("{one:.2} | {many:.2} | {:.2} | {:.1}% | {waits}", one / many, 100.0 * serial);
        println!("| {phase} | {figures} | {:.0} | {bound:.0} |", bytes / 1e6);
    }
}

/// A cache line for each look in a table, and the size of each array for each pass over it.
fn bytes_moved(phase: Phase, run: &Measured) -> f64 {
    let [states, edges, initial] = ["states", "edges", "initial"].map(|name| run.number(name));
    let search = CACHE_LINE_BYTES * (run.number("lookups") - initial) + 16.0 * states;
    let graph = 8.0 * states + 4.0 * edges;
    match phase {
        Phase::Starting => (CACHE_LINE_BYTES + 8.0) * initial,
        Phase::Exploring => search,
        Phase::Saving => 3.0 * (run.number("checkpoint_bytes") + graph),
        Phase::Resuming => 5.0 * run.number("checkpoint_bytes"),
        Phase::Tracing => 1.5 * search,
        Phase::Graph => 2.0 * search + CACHE_LINE_BYTES * states + graph,
        Phase::Attractors => graph + 8.0 * states,
        Phase::Components => 2.0 * graph + 12.0 * states,
        Phase::Reversing => 3.0 * graph + 12.0 * edges,
        _ => 4.0 * graph + 24.0 * states,
    }
}

/// What threads cost when they gain nothing, which shows any work that grows with their number.
fn crowding(bench: &Bench) -> Result<()> {
    const MODEL: &str = "two-phase:9";
    const CROWD: usize = 256;
    // The address space counts each thread's stack and allocator arena, of which little is ever touched.
    let roomy = Bench { cap_gib: bench.cap_gib + CROWD as u64 / 8, ..bench.clone() };
    let usual = bench.child(Contender::Exact, MODEL, bench.threads)??;
    let crowd = roomy.child(Contender::Exact, MODEL, CROWD.max(2 * bench.threads))??;
    let more = (CROWD.max(2 * bench.threads) - bench.threads) as f64;
    table(&format!("`{MODEL}` on more threads than cores"), &["Threads", "Seconds", "Peak MiB", "Buffer KiB a thread"]);
    for (threads, run) in [(bench.threads, &usual), (bench.threads + more as usize, &crowd)] {
        println!("| {threads} | {run} | {:.0} | {:.0} |", run.mebibytes(), run.number("buffer_bytes") / 1024.0);
    }
    let memory = (crowd.mebibytes() - usual.mebibytes()) / more;
    println!(
        "\nThat is {:.2} times as long, and {memory:.2} MiB more for each thread.",
        crowd.seconds() / usual.seconds()
    );
    Ok(())
}
