//! `explore`, `check` and `simulate`: the commands whose whole answer is an outcome.

use std::path::PathBuf;

use clap::Args;
use tstate::internal::Job;
use tstate::{SavedTrace, Stop, Verdict};
use tstate_core::Error;
use tstate_core::outcome::Outcome;
use tstate_core::search::Walks;

use crate::failure::Status;
use crate::output::Output;
use crate::questions::Questions;
use crate::session::Session;
use crate::settings::Settings;
use crate::units::parse_count;

const WALKS: u64 = 10_000;
const WALK_STEPS: u64 = 1000;

pub fn explore(session: &Session, out: &mut Output) -> Result<Status, Error> {
    let job = session.job()?;
    session.conclude(&job, &job.explore(session.model)?, out)
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    questions: Questions,
    /// Save the first counterexample, or else the first witness, for `replay`
    #[arg(long, value_name = "FILE", help_heading = "Checking")]
    save_trace: Option<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
}

impl Check {
    pub fn run(&self, session: &Session, out: &mut Output) -> Result<Status, Error> {
        self.decide(session, out, |job| job.check(session.model))
    }

    fn decide(
        &self,
        session: &Session,
        out: &mut Output,
        search: impl FnOnce(&Job) -> Result<Outcome, Error>,
    ) -> Result<Status, Error> {
        let mut job = session.job()?;
        let warnings = self.questions.ask(&mut job, session.subject, session.app.matches)?;
        let mut outcome = search(&job)?;
        outcome.warnings.extend(warnings);
        // A trace that cannot be saved is still printed.
        let saved = if session.app.reports() { self.save(&mut outcome) } else { Ok(()) };
        let status = session.conclude(&job, &outcome, out)?;
        saved.map(|()| status)
    }

    fn save(&self, outcome: &mut Outcome) -> Result<(), Error> {
        let Some(path) = &self.save_trace else { return Ok(()) };
        let traced = outcome.findings.iter().filter_map(|finding| Some((finding, finding.trace.as_ref()?)));
        let news = match traced.min_by_key(|(finding, _)| finding.verdict != Verdict::Violated) {
            Some((finding, trace)) => {
                let saved = SavedTrace::new(trace);
                if self.questions.stutter { saved.stutter() } else { saved }.save(path)?;
                format!("the trace of `{}` is saved in {}", finding.name, path.display())
            }
            None => format!("there is no trace, so {} was not written", path.display()),
        };
        outcome.warnings.push(news);
        Ok(())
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
    pub fn run(&self, session: &Session, out: &mut Output) -> Result<Status, Error> {
        let settings = &self.check.settings;
        let count = self.walks.unwrap_or(if settings.timeout.is_some() { u64::MAX } else { WALKS });
        let walks = Walks { seed: self.seed, count, length: self.steps.or(settings.max_depth).unwrap_or(WALK_STEPS) };
        self.check.decide(session, out, |job| match job.options.memory_limit_bytes {
            Some(0) => {
                let nothing = job.simulate(session.model, Walks { count: 0, ..walks })?;
                Ok(Outcome { stopped_by: Some(Stop::Memory), ..nothing })
            }
            _ => job.simulate(session.model, walks),
        })
    }
}
