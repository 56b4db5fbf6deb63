//! From the process's arguments to its exit status.

use std::process::ExitCode;

use clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
use clap::{ArgMatches, Command, FromArgMatches};
use tstate::Cancel;
use tstate_core::Error;
use tstate_core::model::guard;

use crate::cluster::Team;
use crate::commands::Commands;
use crate::failure::{self, Status, bad_input};
use crate::html::FailurePage;
use crate::output::Output;
use crate::session::Session;
use crate::settings::Settings;
use crate::signals;
use crate::source::{Source, Subject};

/// What every command is given.
pub struct App<'a> {
    pub source: &'a dyn Source,
    /// The whole command line's definition.
    pub program: &'a Command,
    /// The name of the command.
    pub command: &'a str,
    /// The command's arguments.
    pub matches: &'a ArgMatches,
    pub cancel: Cancel,
    /// The other processes, if the search is shared.
    pub team: Option<Team>,
}

impl App<'_> {
    /// Calls `work` with the model that `choice` stands for.
    pub fn open<R>(&self, choice: &[String], mut work: impl FnMut(&Subject) -> Result<R, Error>) -> Result<R, Error> {
        let mut result = None;
        self.source.open(choice, self.matches, &mut |subject| work(subject).map(|done| result = Some(done)))?;
        Ok(result.expect("a source opens a model or fails"))
    }

    /// Whether this process reports: on a cluster, only rank 0 does.
    pub fn reports(&self) -> bool {
        self.team.as_ref().is_none_or(Team::reports)
    }

    /// Calls `work` with a session on the model that the command line names.
    pub fn session(
        &self,
        settings: &Settings,
        mut work: impl FnMut(&Session) -> Result<Status, Error>,
    ) -> Result<Status, Error> {
        self.open(&self.source.choice(self.matches), |subject| work(&Session::new(self, subject, settings)))
    }
}

pub fn main(source: &dyn Source) -> ExitCode {
    failure::record_panics();
    let mut out = Output::new();
    let status = guard(|| run(source, &mut out)).flatten().unwrap_or_else(|error| failure::report(&error, &mut out));
    let status = out.finish().map_or_else(|error| failure::report(&error, &mut Output::new()), |()| status);
    ExitCode::from(status as u8)
}

fn run(source: &dyn Source, out: &mut Output) -> Result<Status, Error> {
    let program = source
        .complete(Commands::program())?
        .subcommand_required(true)
        .arg_required_else_help(true)
        .max_term_width(120);
    let parsed = program.clone().try_get_matches();
    let (commands, matches) = match parsed.and_then(|matches| Ok((Commands::from_arg_matches(&matches)?, matches))) {
        Ok(parsed) => parsed,
        Err(usage) => return Ok(explain_usage(&usage, out)),
    };
    let (command, matches) = matches.subcommand().expect("a command is required");
    out.set_json(matches!(matches.try_get_one("json"), Ok(Some(true))));
    let page = FailurePage::new(command, source, matches);
    let cancel = signals::cancel_on_signals()?;
    let team = Team::new(matches, page.clone(), out)?;
    let app = App { source, program: &program, command, matches, cancel, team };
    commands
        .run(&app, out)
        .inspect_err(|error| page.filter(|_| app.reports()).iter().for_each(|page| page.write(error)))
}

fn explain_usage(usage: &clap::Error, out: &mut Output) -> Status {
    _ = usage.print();
    if !usage.use_stderr() {
        return Status::Success;
    }
    if usage.kind() != DisplayHelpOnMissingArgumentOrSubcommand && std::env::args_os().any(|arg| arg == "--json") {
        out.set_json(true);
        let text = usage.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        failure::write_json(&bad_input(message), out);
    }
    Status::BadInput
}
