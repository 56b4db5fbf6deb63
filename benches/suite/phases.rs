//! One run through every phase, in a process of its own, while another thread watches how many threads can work.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tstate::internal::outcome_of;
use tstate::{Basin, Budget, Explorer, Phase, Report, Stop, System};
use tstate_core::model::Model;
use tstate_core::typed::Typed;
use tstate_models::dijkstra::Dijkstra;
use tstate_models::filter::Filter;
use tstate_models::two_phase::TwoPhase;

use crate::Result;

const SAMPLE_EVERY: Duration = Duration::from_millis(2);

/// What is asked of a model after its search.
#[derive(Clone, Copy)]
enum Question {
    /// Its attractors and their basins, and then a trace to this goal.
    Attractors(&'static str),
    /// A formula that holds, perhaps under weak fairness.
    Liveness(&'static str, Option<&'static str>),
}

pub fn run(model: &str, threads: usize) -> Result<Value> {
    let attractors = Question::Attractors("rm[0] == Committed && rm[1] == Committed");
    let stabilises = Question::Liveness("F G stable", None);
    let enters = Question::Liveness("G (started -> F entered)", Some("step(*)"));
    let watch = Watch { states: crate::cases::size(model)?.states, threads, ..Watch::default() };
    match model {
        "two-phase:8" => watch.run(&TwoPhase::<8>, attractors),
        "two-phase:9" => watch.run(&TwoPhase::<9>, attractors),
        "two-phase:10" => watch.run(&TwoPhase::<10>, attractors),
        "dijkstra:7,7" => watch.run(&Dijkstra::new(7, 7), stabilises),
        "dijkstra:8,8" => watch.run(&Dijkstra::new(8, 8), stabilises),
        "filter:5" => watch.run(&Filter::<5>, enters),
        _ => Err(format!("`{model}` has no run through the phases").into()),
    }
}

#[derive(Default)]
struct Watch {
    states: u64,
    threads: usize,
    /// The run that is under way, and the only phase of it that counts, if not all do.
    current: Mutex<Option<(Budget, Option<Phase>)>>,
    is_over: AtomicBool,
}

/// The seconds that a phase took, and those in which at most one thread could work.
#[derive(Default)]
struct Times {
    all: f64,
    serial: f64,
}

impl Watch {
    fn run<S: System>(&self, system: &S, question: Question) -> Result<Value> {
        let mut initial = 0;
        let start = Instant::now();
        Typed::new(system).initial(&mut |keys| {
            initial += keys.len();
            true
        })?;
        let listing = start.elapsed().as_secs_f64();
        let (output, times) = std::thread::scope(|scope| {
            let sampler = scope.spawn(|| self.sample());
            let output = self.go_through(system, question);
            self.is_over.store(true, Relaxed);
            (output, sampler.join().expect("sampling does not panic"))
        });
        let phase = |(name, Times { all, serial })| (name, json!({"seconds": all, "serial_seconds": serial}));
        let mut output = output?;
        output["phases"] = Value::Object(times?.into_iter().map(phase).collect());
        output["initial"] = initial.into();
        output["listing_seconds"] = listing.into();
        Ok(output)
    }

    fn begin(&self, only: Option<Phase>) -> Budget {
        let budget = Budget::unlimited();
        *self.current.lock().expect("no holder panics") = Some((budget.clone(), only));
        budget
    }

    fn end(&self) {
        *self.current.lock().expect("no holder panics") = None;
    }

    /// Stops a search part of the way, resumes it, and answers `question`.
    fn go_through<S: System>(&self, system: &S, question: Question) -> Result<Value> {
        let directory = tempfile::tempdir()?;
        let explorer = |budget: &Budget| Explorer::new(system).threads(self.threads).within(budget);
        let saving = |budget: &Budget| {
            let explorer = explorer(budget).checkpoint(directory.path()).resume();
            match question {
                Question::Liveness(formula, fair) => {
                    fair.into_iter().fold(explorer.ltl("formula", formula), Explorer::weak_fair)
                }
                Question::Attractors(_) => explorer,
            }
        };
        let answer = |explorer: Explorer<S>| -> Result<Report<S::State>> {
            if let Question::Liveness(..) = question {
                return Ok(explorer.run()?);
            }
            let (report, graph) = explorer.report_and_graph(false)?;
            if let Some(graph) = graph {
                let attractors = graph.attractors_by_id()?;
                attractors.minimal().take(2).try_for_each(|one| one.basin_size(Basin::Possible).map(drop))?;
                self.end();
            }
            Ok(report)
        };

        let budget = self.begin(None);
        let cancel = budget.cancel_switch().clone();
        let edges = 2 * self.states;
        let first = answer(saving(&budget).progress(move |now| _ = (now.edges >= edges).then(|| cancel.cancel())))?;
        self.end();
        let checkpoint_bytes = size_bytes(directory.path())?;
        let second = answer(saving(&self.begin(None)))?;
        self.end();
        if first.stopped_by() != Some(Stop::Cancelled) || !second.is_resumed() || !second.all_hold() {
            return Err(format!("the first run should have stopped, and the second finished: {first} {second}").into());
        }
        if let Question::Attractors(goal) = question {
            let report = explorer(&self.begin(Some(Phase::Tracing))).reachable_text("goal", goal).run()?;
            self.end();
            report.assert_holds();
        }
        let [one, other] = [&first, &second].map(|report| outcome_of(report).timing);
        Ok(json!({
            "states": second.states(),
            "edges": second.edges(),
            "checkpoint_bytes": checkpoint_bytes,
            "lookups": one.lookups + other.lookups,
            "lock_wait_seconds": (one.lock_wait + other.lock_wait).as_secs_f64(),
        }))
    }

    fn sample(&self) -> std::io::Result<HashMap<String, Times>> {
        let mut times = HashMap::<_, Times>::new();
        let mut last = Instant::now();
        while !self.is_over.load(Relaxed) {
            std::thread::sleep(SAMPLE_EVERY);
            let current = self.current.lock().expect("no holder panics").clone();
            let phase = current.and_then(|(budget, only)| {
                Some(budget.progress().phase).filter(|&phase| only.is_none_or(|only| only == phase))
            });
            // This thread is one of them.
            let is_serial = self.threads == 1 || working_threads(3)? < 3;
            let seconds = std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64();
            if let Some(phase) = phase {
                let times = times.entry(phase.to_string()).or_default();
                times.all += seconds;
                times.serial += if is_serial { seconds } else { 0.0 };
            }
        }
        Ok(times)
    }
}

/// How many threads of this process are running, ready to run or waiting for the disk, counting no further than `most`.
fn working_threads(most: usize) -> std::io::Result<usize> {
    let is_working = |task: &std::fs::DirEntry| {
        // A thread may have ended since it was listed.
        let status = std::fs::read_to_string(task.path().join("stat")).unwrap_or_default();
        status.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with(['R', 'D']))
    };
    Ok(std::fs::read_dir("/proc/self/task")?.flatten().filter(is_working).take(most).count())
}

fn size_bytes(directory: &Path) -> Result<u64> {
    Ok(directory.read_dir()?.map(|file| Ok(file?.metadata()?.len())).sum::<std::io::Result<_>>()?)
}
