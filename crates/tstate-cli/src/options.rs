//! The options of every command that searches.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, ValueHint, value_parser};
use tstate::Store;

use crate::units::{parse_bytes, parse_count, parse_time};

#[derive(Args)]
#[command(group(ArgGroup::new("reductions").multiple(true)))]
pub struct SearchOptions {
    /// How many threads search [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Search")]
    pub threads: Option<usize>,
    /// Keep whole states (the default), or 64-bit hashes, which make verdicts only probable
    #[arg(long, value_parser = stores(), help_heading = "Search")]
    pub store: Option<Store>,
    /// Keep one state of each class under the model's declared symmetry
    #[arg(long, group = "reductions", help_heading = "Search")]
    pub symmetry: bool,
    /// Keep one order of independent actions (partial-order reduction)
    #[arg(long, group = "reductions", help_heading = "Search")]
    pub por: bool,
    /// Test the declarations behind a reduction on every state, not on a sample
    #[arg(long, requires = "reductions", help_heading = "Search")]
    pub audit: bool,

    /// Drop the successors in which the expression is false; verdicts then cover only the states that are left
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true, help_heading = "Limits")]
    pub constraint: Vec<String>,
    /// Stop after this many states
    #[arg(long, value_name = "N", value_parser = parse_count, help_heading = "Limits")]
    pub max_states: Option<u64>,
    /// Keep only the states within this many steps
    #[arg(long, value_name = "N", value_parser = parse_count, help_heading = "Limits")]
    pub max_depth: Option<u64>,
    /// Check the states at --max-depth without expanding them; a run that gets there is never complete
    #[arg(long, requires = "max_depth", help_heading = "Limits")]
    pub skip_last_level: bool,
    /// Stop after this long, such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = parse_time, help_heading = "Limits")]
    pub timeout: Option<Duration>,
    /// The most memory for the whole process, such as 512MiB [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, help_heading = "Limits")]
    pub memory: Option<u64>,

    /// Move states to this directory when memory is full
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Long runs")]
    pub spill: Option<PathBuf>,
    /// Save progress in this directory, now and then and when the run is cut short
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Long runs")]
    pub checkpoint: Option<PathBuf>,
    /// The time between checkpoints [default: 10m, or longer if they are slow]
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "checkpoint", help_heading = "Long runs")]
    pub checkpoint_every: Option<Duration>,
    /// Continue from the checkpoint, or start afresh if there is none yet
    #[arg(long, requires = "checkpoint", help_heading = "Long runs")]
    pub resume: bool,

    #[command(flatten)]
    pub cluster: ClusterOptions,

    /// Print one JSON object instead of text
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Also write the report as a web page
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    pub html: Option<PathBuf>,
    /// Count how often each action is taken
    #[arg(long, help_heading = "Output")]
    pub coverage: bool,
    /// Show why the space is so big: coverage, distinct values per field, and growth per level
    #[arg(long, help_heading = "Output")]
    pub stats: bool,
    /// Show no progress
    #[arg(long, short, help_heading = "Output")]
    pub quiet: bool,
}

#[derive(Args)]
#[command(group(ArgGroup::new("cluster")))]
pub struct ClusterOptions {
    /// Share the search with the processes in this file, one address:port a line. Traffic is not encrypted
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    #[arg(group = "cluster", requires = "secret_file")]
    pub hosts: Option<PathBuf>,
    /// This process's place in the hosts file, from 0. Rank 0 reports [default: $SLURM_PROCID]
    #[arg(long, value_name = "N", requires = "hosts", conflicts_with = "processes", help_heading = "Cluster")]
    pub rank: Option<usize>,
    /// A file with a secret that every process knows
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Cluster")]
    #[arg(requires = "hosts", conflicts_with = "processes")]
    pub secret_file: Option<PathBuf>,
    /// Try a cluster of this many processes on this machine
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=64), help_heading = "Cluster")]
    #[arg(group = "cluster")]
    pub processes: Option<u16>,
    /// How long a process may take to join, or stay silent [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = parse_time, requires = "cluster", help_heading = "Cluster")]
    pub peer_timeout: Option<Duration>,
}

fn stores() -> impl TypedValueParser<Value = Store> {
    let store = |name: String| if name == "exact" { Store::Exact } else { Store::Fingerprint };
    PossibleValuesParser::new(["exact", "fingerprint"]).map(store)
}
