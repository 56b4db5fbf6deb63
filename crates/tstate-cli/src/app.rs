//! From the process's arguments to its exit status.

use std::process::ExitCode;

use clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
use clap::{ArgMatches, Command, FromArgMatches};
use tstate::Error;

use crate::cluster::ClusterProcess;
use crate::commands::Commands;
use crate::failure::{self, Status, bad_input};
use crate::html::FailurePage;
use crate::invocation::Invocation;
use crate::loader::Loader;
use crate::output::Output;
use crate::signals;

pub fn main(loader: &dyn Loader) -> ExitCode {
    failure::record_panics();
    let mut out = Output::new(false);
    let result = failure::catch(|| parse_and_run(loader, &mut out)).flatten();
    let status = result.unwrap_or_else(|error| failure::report(&error, &out));
    let status = out.finish().map_or_else(|error| failure::report(&error, &Output::new(false)), |()| status);
    ExitCode::from(status as u8)
}

fn parse_and_run(loader: &dyn Loader, out: &mut Output) -> Result<Status, Error> {
    let program = loader.complete(Commands::program())?;
    let program = program.subcommand_required(true).arg_required_else_help(true).max_term_width(120);
    let parsed = program.clone().try_get_matches();
    match parsed.and_then(|matches| Ok((Commands::from_arg_matches(&matches)?, matches))) {
        Ok((commands, matches)) => run(&commands, loader, &program, &matches, out),
        Err(usage) => Ok(explain_usage(&usage, out)),
    }
}

fn run(
    commands: &Commands,
    loader: &dyn Loader,
    program: &Command,
    matches: &ArgMatches,
    out: &mut Output,
) -> Result<Status, Error> {
    let (command, matches) = matches.subcommand().expect("a command is required");
    *out = Output::new(matches!(matches.try_get_one("json"), Ok(Some(true))));
    let path = matches.try_get_one("html").ok().flatten().cloned();
    let page =
        path.map(|path| FailurePage { path, command: command.into(), model: loader.model_texts(matches).join(" ") });
    let cancel = signals::cancel_on_signals()?;
    let cluster = ClusterProcess::new(matches, page.clone(), out)?;
    let invocation = Invocation { loader, program, command, matches, out, cancel, cluster };
    let page = page.filter(|_| invocation.reports());
    commands.run(&invocation).inspect_err(|error| page.iter().for_each(|page| page.write(error)))
}

fn explain_usage(usage: &clap::Error, out: &Output) -> Status {
    _ = usage.print();
    if !usage.use_stderr() {
        return Status::Success;
    }
    if usage.kind() != DisplayHelpOnMissingArgumentOrSubcommand && std::env::args_os().any(|arg| arg == "--json") {
        let text = usage.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        failure::write_json(&bad_input(message), out);
    }
    Status::BadInput
}
