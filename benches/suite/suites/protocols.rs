//! A protocol with sets and lists in its state: with tstate's collections, and with the standard ones.

use super::table;
use crate::Result;
use crate::cases::Size;
use crate::child::Contender;
use crate::measure::{Bench, Measured};

const OWN: &str = "paxos-commit:2,3,2";
const STANDARD: &str = "standard-paxos-commit:2,3,2";
const CLASSES: Size = Size { states: 119_992, edges: None };

pub fn protocols(bench: &Bench) -> Result<()> {
    let threads = bench.threads;
    let theirs = bench.child(Contender::StaterightDfs, STANDARD, threads)??;
    let standard = bench.child(Contender::Exact, STANDARD, threads)??;
    let own = bench.child(Contender::Exact, OWN, threads)??;
    table(&format!("`{OWN}`"), &["Checker and collections", "Seconds", "Times as fast", "Peak MiB", "Bytes a state"]);
    let runs = [
        ("Stateright DFS, fingerprints; standard", &theirs),
        ("tstate, exact; standard", &standard),
        ("tstate, exact; its own", &own),
    ];
    for (name, run) in runs {
        let speed = theirs.seconds() / run.seconds();
        println!("| {name} | {run} | {speed:.1} | {:.0} | {:.1} |", run.mebibytes(), run.bytes_a_state());
    }

    table("Under symmetry", &["Collections", "Seconds", "Time for a class, in states of the unreduced search"]);
    let seconds_each = |run: &Measured| run.seconds() / run.number("states");
    for (name, model, unreduced) in [("standard", STANDARD, &standard), ("tstate's own", OWN, &own)] {
        let run = bench.child_of_size(Contender::Symmetry, model, threads, CLASSES)??;
        println!("| {name} | {run} | {:.1} |", seconds_each(&run) / seconds_each(unreduced));
    }
    Ok(())
}
