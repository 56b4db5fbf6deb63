//! The benchmarks behind `docs/performance.md`. Each prints Markdown tables, and fails if any count is wrong.
//!
//! Every measurement is a child process under caps on time and memory, so that its peak memory is its own and a peer
//! that runs away cannot take the machine with it.

mod cases;
mod child;
mod generated;
mod measure;
mod phases;
mod plain;
mod plot;
mod standard_paxos_commit;
mod stateright_models;
mod suites;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::measure::Bench;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Benchmarks of tstate, run as `cargo measure SUITE`
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    bench: Bench,
    #[command(subcommand)]
    suite: Suite,
}

#[derive(Subcommand)]
enum Suite {
    /// tstate in both stores against the plain design, Stateright, SPIN and Rumur
    Compare {
        /// Also draw the times as an SVG file
        #[arg(long)]
        plot: Option<PathBuf>,
        #[arg(default_values = ["two-phase:9", "filter:5", "paxos:4,1", "chain:5000000", "two-phase:3"])]
        models: Vec<String>,
    },
    /// Paxos Commit with tstate's collections and with standard ones, against Stateright, and under symmetry
    Protocols,
    /// The speed-up of each phase from 1 thread to --threads, and what limits it
    Scaling {
        #[arg(default_values = ["two-phase:9", "dijkstra:8,8"])]
        models: Vec<String>,
    },
    /// Attractors against petgraph, liveness, and symmetry reduction
    Analyses,
    /// Stateright models on Stateright and through the adapter
    Adapter {
        #[arg(default_values = ["philosophers:12", "election:7"])]
        models: Vec<String>,
    },
    /// Stateright's own examples on Stateright, through both adapters, and as tstate's own actors
    Actors {
        /// Of paxos, single-copy-register and linearizable-register, the clients; of 2pc, the managers
        #[arg(default_values = ["paxos:3", "single-copy-register:4", "2pc:8"])]
        models: Vec<String>,
    },
    /// The cost of spilling and of checkpoints
    Batch,
    /// Two processes against two threads
    Cluster,
    /// Traces, and with a DIRECTORY of contest nets the two most awkward, beside a plain search
    Costs { directory: Option<PathBuf> },
    /// The nets of 1 to 100 million states in a directory with an expected.tsv (file, family, states, edges)
    Nets { directory: PathBuf },
    /// The Murphi model of a directory protocol in FILE, against Rumur
    Murphi { file: PathBuf },
    /// Planted bugs, sought by `check`, `simulate` and `hunt` in the same time
    Hunts {
        /// The time for each run
        #[arg(default_value_t = 1.0)]
        seconds: f64,
    },
    /// One measurement, in this process
    #[command(hide = true)]
    Child { contender: child::Contender, model: String },
}

fn run(Arguments { bench, suite }: Arguments) -> Result<()> {
    if !matches!(suite, Suite::Child { .. }) {
        bench.print_heading();
    }
    match suite {
        Suite::Compare { plot, models } => suites::compare(&bench, &models, plot.as_deref()),
        Suite::Protocols => suites::protocols(&bench),
        Suite::Scaling { models } => suites::scaling(&bench, &models),
        Suite::Analyses => suites::analyses(&bench),
        Suite::Adapter { models } => suites::adapter(&bench, &models),
        Suite::Actors { models } => suites::actors(&bench, &models),
        Suite::Batch => suites::batch(&bench),
        Suite::Cluster => suites::cluster(&bench),
        Suite::Costs { directory } => suites::costs(&bench, directory.as_deref()),
        Suite::Nets { directory } => suites::nets(&bench, &directory),
        Suite::Murphi { file } => suites::murphi(&bench, &file),
        Suite::Hunts { seconds } => suites::hunts(&bench, seconds),
        Suite::Child { contender, model } => child::run(contender, &model, bench.threads),
    }
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
