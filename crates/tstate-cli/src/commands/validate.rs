//! `validate`: whether the log of a real system is a run of the model.

use std::fs::File;
use std::io::{self, BufRead};
use std::path::PathBuf;

use clap::{Args, ValueHint};
use tstate::Error;

use crate::failure::{Status, bad_input};
use crate::html::AnswerPage;
use crate::incoming::Incoming;
use crate::options::SearchOptions;
use crate::run::Run;
use crate::terminal::Tone;
use crate::units::parse_count;

#[derive(Args)]
#[command(next_help_heading = "Log")]
pub struct Validate {
    /// One JSON object a line, such as {"action": "prepare", "process": 1, "state": {"x": 2}}; - is standard input
    #[arg(value_name = "LOG", value_hint = ValueHint::FilePath, help_heading = None)]
    log: PathBuf,
    /// Allow up to this many other steps before each line
    #[arg(long, value_name = "N", value_parser = parse_count, default_value = "0")]
    unlogged: u64,
    #[command(flatten)]
    pub options: SearchOptions,
}

impl Validate {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        let path = self.log.clone();
        let (name, mut log) = match path.to_str() {
            Some("-") => ("standard input".into(), Incoming::new(|| Ok(io::stdin()), run.budget)?),
            _ => (path.display().to_string(), Incoming::new(|| File::open(path), run.budget)?),
        };
        if let Err(cause) = log.fill_buf()
            && run.budget.check().is_ok()
        {
            return Err(bad_input(format!("cannot read {name}: {cause}")));
        }
        let answer = run.explorer().validate(&name, log, self.unlogged)?;
        let (tone, status) = match answer.differs_at() {
            Some(_) => (Tone::Bad, Status::Violated),
            None if answer.is_accepted() => (Tone::Good, Status::Success),
            None => (Tone::Doubtful, Status::Open),
        };
        run.begin_writing();
        let text = answer.to_string();
        if run.out.is_json() {
            run.out.field("model", run.loaded.name).fields(&answer);
            run.invocation.host.iter().for_each(|host| host.text.line(&text));
        } else {
            let (verdict, rest) = text.split_at(text.find(':').unwrap_or(0));
            run.out.marked(tone, verdict, rest);
            if status == Status::Violated && self.unlogged == 0 {
                run.out.marked(Tone::Heading, "try:", " --unlogged N, if the system takes steps that it does not log");
            }
        }
        if let Some(path) = &run.options.html {
            run.out.flush();
            let headline = text.lines().next().unwrap_or_default().trim_end_matches(':');
            AnswerPage::new(run.invocation.command, run.loaded.name, status, headline)
                .text("Answer", &text)
                .save(path)?;
        }
        Ok(status)
    }
}
