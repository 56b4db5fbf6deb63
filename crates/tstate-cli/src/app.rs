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
use crate::process::Process;
use crate::signals;

pub fn main(loader: &dyn Loader) -> ExitCode {
    ExitCode::from(take_over(loader, &Process::own()) as u8)
}

pub fn take_over(loader: &dyn Loader, process: &Process) -> Status {
    failure::record_panics();
    let mut out = Output::new(false);
    let result = failure::catch(|| parse_and_run(loader, process, &mut out)).flatten();
    let status = result.unwrap_or_else(|error| failure::report(&error, &out));
    out.finish().map_or_else(|error| failure::report(&error, &Output::new(false)), |()| status)
}

fn parse_and_run(loader: &dyn Loader, process: &Process, out: &mut Output) -> Result<Status, Error> {
    let program = loader.complete(Commands::program())?;
    let program = program.subcommand_required(true).arg_required_else_help(true).max_term_width(120);
    let parsed = program.clone().try_get_matches_from(&process.arguments);
    match parsed.and_then(|matches| Ok((Commands::from_arg_matches(&matches)?, matches))) {
        Ok((commands, matches)) => run(&commands, loader, process, &program, &matches, out),
        Err(usage) => Ok(explain_usage(&usage, process, out)),
    }
}

pub fn run(
    commands: &Commands,
    loader: &dyn Loader,
    process: &Process,
    program: &Command,
    matches: &ArgMatches,
    out: &mut Output,
) -> Result<Status, Error> {
    let (command, matches) = matches.subcommand().expect("a command is required");
    let host = process.host.as_ref();
    if host.is_none() {
        *out = Output::new(matches!(matches.try_get_one("json"), Ok(Some(true))));
    }
    let path = matches.try_get_one("html").ok().flatten().cloned();
    let page =
        path.map(|path| FailurePage { path, command: command.into(), model: loader.model_texts(matches).join(" ") });
    let cancel = host.map_or_else(signals::cancel_on_signals, |host| Ok(host.cancel.clone()))?;
    let cluster = ClusterProcess::new(matches, process, page.clone(), out)?;
    let invocation = Invocation { loader, program, command, matches, out, cancel, cluster, host };
    let page = page.filter(|_| invocation.reports());
    commands.run(&invocation).inspect_err(|error| page.iter().for_each(|page| page.write(error)))
}

fn explain_usage(usage: &clap::Error, process: &Process, out: &Output) -> Status {
    _ = usage.print();
    if !usage.use_stderr() {
        return Status::Success;
    }
    if usage.kind() != DisplayHelpOnMissingArgumentOrSubcommand && process.arguments.iter().any(|arg| arg == "--json") {
        failure::write_json(&bad_input(gist(usage)), out);
    }
    Status::BadInput
}

/// The mistake, without the usage that follows it.
pub fn gist(usage: &clap::Error) -> String {
    usage.to_string().split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").into()
}
