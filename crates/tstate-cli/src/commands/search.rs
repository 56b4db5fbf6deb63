//! `explore`, `check` and `simulate`: the commands whose whole answer is an outcome.

use clap::Args;
use tstate_core::Error;

use crate::failure::Status;
use crate::output::Output;
use crate::questions::Questions;
use crate::session::Session;
use crate::settings::Settings;

pub fn explore(session: &Session, out: &mut Output) -> Result<Status, Error> {
    let job = session.job()?;
    session.conclude(&job, &job.explore(session.model)?, out)
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    questions: Questions,
    #[command(flatten)]
    pub settings: Settings,
}

impl Check {
    pub fn run(&self, session: &Session, out: &mut Output) -> Result<Status, Error> {
        let mut job = session.job()?;
        let warnings = self.questions.ask(&mut job, session.subject, session.app.matches)?;
        let mut outcome = job.check(session.model)?;
        outcome.warnings.extend(warnings);
        session.conclude(&job, &outcome, out)
    }
}
