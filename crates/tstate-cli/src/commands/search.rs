//! `explore`, `check`, `simulate` and `hunt`: the commands whose whole answer is a report.

use std::path::PathBuf;

use clap::Args;
use tstate::{AnyState, Error, Report, SavedTrace, Stop, Verdict, Walks};

use crate::failure::Status;
use crate::options::SearchOptions;
use crate::properties::PropertyOptions;
use crate::run::{AnyExplorer, Builder, Run};
use crate::units::parse_count;

const WALKS: u64 = 10_000;
const WALK_STEPS: u64 = 1000;

pub fn explore(run: &Run) -> Result<Status, Error> {
    run.conclude(&run.watch(|| run.explorer().count())?, None)
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    properties: PropertyOptions,
    /// Save the first counterexample, or else the first witness, for `replay`
    #[arg(long, value_name = "FILE", help_heading = "Checking")]
    save_trace: Option<PathBuf>,
    #[command(flatten)]
    pub options: SearchOptions,
}

impl Check {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        self.decide(run, |explorer| explorer.run())
    }

    fn decide(
        &self,
        run: &Run,
        search: impl FnOnce(AnyExplorer) -> Result<Report<AnyState>, Error>,
    ) -> Result<Status, Error> {
        let explorer = self.properties.explorer(run)?;
        let mut report = run.watch(|| search(explorer))?;
        self.properties.warn(&mut report);
        // A trace that cannot be saved is still printed.
        let saved = if run.invocation.reports() { self.save(&mut report) } else { Ok(()) };
        let status = run.conclude(&report, None)?;
        saved.map(|()| status)
    }

    fn save(&self, report: &mut Report<AnyState>) -> Result<(), Error> {
        let Some(path) = &self.save_trace else { return Ok(()) };
        let traced = report.properties().iter().filter_map(|property| Some((property, property.trace()?)));
        let news = match traced.min_by_key(|(property, _)| property.verdict() != Verdict::Violated) {
            Some((property, trace)) => {
                SavedTrace::new(trace).with_if(self.properties.stutter, SavedTrace::stutter).save(path)?;
                format!("the trace of `{}` is saved in {}", property.name(), path.display())
            }
            None => format!("there is no trace, so {} was not written", path.display()),
        };
        report.warn(news);
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Hunt")]
pub struct Hunt {
    /// Look first at the states in which this number is lowest
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    guide: Option<String>,
    /// Which searches to make; on one thread, one seed gives one result
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    pub check: Check,
}

impl Hunt {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        self.check.decide(run, |explorer| match &self.guide {
            Some(guide) => explorer.hunt_guided_text(self.seed, guide),
            None => explorer.hunt(self.seed),
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Walks")]
pub struct Simulate {
    /// How many walks to take [default: 10000, or until --timeout]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    walks: Option<u64>,
    /// The most steps in each [default: 1000]
    #[arg(long, value_name = "N", value_parser = parse_count, conflicts_with = "max_depth")]
    steps: Option<u64>,
    /// Which walks to take; one seed gives one result
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[command(flatten)]
    pub check: Check,
}

impl Simulate {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        let count = self.walks.unwrap_or(if run.options.timeout.is_some() { u64::MAX } else { WALKS });
        let steps = self.steps.or(run.options.max_depth).unwrap_or(WALK_STEPS);
        let lacks_memory = run.engine_bytes == 0;
        let walks = Walks::default().seed(self.seed).count(if lacks_memory { 0 } else { count }).steps(steps);
        self.check.decide(run, |explorer| {
            let mut report = explorer.simulate_with(walks)?;
            report.extend_to(run.budget, lacks_memory.then_some(Stop::Memory));
            Ok(report)
        })
    }
}
