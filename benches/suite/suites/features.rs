//! What analyses, spilling, checkpoints and clusters cost, beside a plain search of the same model.

use tstate::{Budget, Explorer, Phase};
use tstate_models::two_phase::TwoPhase;

use super::table;
use crate::Result;
use crate::cases::{Size, size};
use crate::child::Contender;
use crate::generated::Commands;
use crate::measure::{Bench, Measured, version};

const COLUMNS: [&str; 4] = ["Run", "Seconds", "Times the first", "Peak MiB"];

fn row(name: &str, run: &Measured, first: &Measured) {
    println!("| {name} | {run} | {:.2} | {:.0} |", run.seconds() / first.seconds(), run.mebibytes());
}

/// A table of `tstate` commands, each with the size that it must report.
fn commands(bench: &Bench, title: &str, lines: &[(&[&str], usize, Size)]) -> Result<Vec<Measured>> {
    table(title, &COLUMNS);
    let mut runs = Vec::new();
    for &(arguments, threads, size) in lines {
        runs.push(bench.tstate(arguments, threads, size)?);
        row(&format!("`{} --threads {threads}`", arguments.join(" ")), &runs[runs.len() - 1], &runs[0]);
    }
    Ok(runs)
}

pub fn analyses(bench: &Bench) -> Result<()> {
    let threads = bench.threads;
    // These come first: a child's peak is never below this process's own, which reading a large report raises.
    let classes = Size { states: 54_922, edges: None };
    let unreduced = (&["check", "two-phase:7"][..], threads, size("two-phase:7")?);
    commands(bench, "Symmetry", &[unreduced, (&["check", "two-phase:20", "--symmetry"], threads, classes)])?;
    for model in ["two-phase:8", "filter:5"] {
        let ours = commands(bench, "Attractors", &[(&["attractors", model], threads, size(model)?)])?.remove(0);
        let theirs = bench.child(Contender::Petgraph, model, 1)??;
        let attractors = ours.output["attractors"].as_array().map(|attractors| attractors.len() as u64);
        if ours.output["components"] != theirs.output["components"]
            || attractors != theirs.output["attractors"].as_u64()
        {
            return Err(format!("tstate and petgraph disagree on {model}").into());
        }
        row("a hash map and petgraph, 1 thread", &theirs, &ours);
        for threads in [1, threads] {
            let pass = bench.child(Contender::Components, model, threads)??;
            println!("| the component pass alone, on {threads} | {pass} | {:.2} | |", pass.seconds() / ours.seconds());
        }
    }
    let liveness: [(&str, &[&str]); 2] = [
        ("filter:5", &["--ltl", "G (started -> F entered)", "--weak-fair", "step(*)"]),
        ("dijkstra:8,8", &["--ltl", "F G stable"]),
    ];
    for (model, options) in liveness {
        let check = [&["check", model], options].concat();
        let size = size(model)?;
        let runs = commands(bench, "Liveness", &[(&["explore", model], threads, size), (&check, threads, size)])?;
        if runs[1].output["properties"][0]["verdict"] != "holds" {
            return Err(format!("the property of {model} should hold").into());
        }
        if let Some(commands) = Commands::of(model).filter(|_| version("spin", "-V").is_some()) {
            match commands.spin_liveness(bench, model, "[] ((pc[0] != 0) -> <> (pc[0] == 3))")? {
                Ok(spin) => row("SPIN `-a -f`, 1 thread", &spin, &runs[0]),
                Err(why) => println!("| SPIN `-a -f`, 1 thread | {why} | | |"),
            }
        }
    }
    Ok(())
}

pub fn batch(bench: &Bench) -> Result<()> {
    let model = "two-phase:10";
    let threads = bench.threads;
    let scratch = tempfile::tempdir()?;
    let directory = &*scratch.path().to_string_lossy();
    let size = size(model)?;
    let spilling = ["explore", model, "--memory", "128MiB", "--spill", directory];
    let runs = commands(bench, "Batch runs", &[(&["explore", model], threads, size), (&spilling, threads, size)])?;
    if runs[1].number("spills") < 1.0 || runs[1].mebibytes() > 128.0 {
        return Err("the run should have spilled, and kept to its budget".into());
    }

    // A limit just short of the end saves every state once.
    let budget = Budget::unlimited();
    let explorer = Explorer::new(&TwoPhase::<10>).threads(threads).within(&budget).checkpoint(directory);
    let report = explorer.max_states(size.states - 1).count()?;
    let saving = budget
        .phases()
        .into_iter()
        .find(|(phase, _)| *phase == Phase::Saving)
        .map_or(0.0, |(_, time)| time.as_secs_f64());
    let bytes: u64 = scratch.path().read_dir()?.flatten().flat_map(|file| file.metadata()).map(|file| file.len()).sum();
    if bytes < size.states {
        return Err("no checkpoint was written".into());
    }
    let rate = size.states as f64 / 1e6 / saving;
    let share = 100.0 * saving / (report.elapsed().as_secs_f64() - saving);
    println!("\nA checkpoint of every state holds {} MiB, and took {saving:.2} s:", bytes >> 20);
    println!("{rate:.0} million states a second, or {share:.1}% of the time that it took to find them.");
    Ok(())
}

pub fn cluster(bench: &Bench) -> Result<()> {
    let model = "two-phase:9";
    let size = size("two-phase:9")?;
    let runs = commands(
        bench,
        "Cluster",
        &[(&["explore", model], 2, size), (&["explore", model, "--processes", "2"], 1, size)],
    )?;
    let processes = runs[1].output["processes"].as_array().ok_or("the cluster reported no processes")?;
    let total = |name: &str| processes.iter().filter_map(|process| process[name].as_f64()).sum::<f64>();
    let sent = total("bytes_sent") / runs[1].number("edges");
    let held = total("memory_bytes") / runs[1].number("states");
    println!(
        "\nThe peak is that of the larger process. They sent {sent:.2} bytes an edge, and held {held:.1} a state."
    );
    Ok(())
}
