//! The command line inside another program, which is how the Python package has every command and option.
//!
//! It is not public API.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::Arc;

use clap::{Arg, ArgMatches, Command, FromArgMatches};
use parking_lot::Mutex;
use tstate::{AnyModel, Budget, Cancel, Error, ErrorKind};

use crate::commands::Commands;
use crate::failure::{self, Status, bad_input};
use crate::loader::named::NamedModels;
use crate::loader::{LoadedModel, Loader, Work};
use crate::output::Output;
use crate::process::{Host, Process};
pub use crate::units::parse_time;
use crate::{app, terminal};

/// A command, and what its caller wants of it.
pub struct Request {
    /// The command line, from the program's name on.
    pub arguments: Vec<OsString>,
    /// The words that start a program which calls [`main`], for the other processes of a cluster.
    pub launcher: Vec<OsString>,
    /// Where the page goes if the arguments ask for none. Nothing that would slow the search is gathered for it.
    pub page: Option<OsString>,
    /// Whether to show no progress.
    pub is_quiet: bool,
    /// Whether to use one thread if the arguments name no number.
    pub is_sequential: bool,
}

/// All that a command said.
pub struct Answer {
    /// The exit status.
    pub status: u8,
    /// What `--json` prints. If the error is that a limit was met, `limit` names it.
    pub json: String,
    /// The report or the error, in words.
    pub text: String,
    /// What is no part of the report. Each starts with `note:` or `warning:`.
    pub remarks: Vec<String>,
}

/// The `tstate` command, which takes over the process. `launcher` is as in a [`Request`].
pub fn main(arguments: Vec<OsString>, launcher: Vec<OsString>) -> u8 {
    app::take_over(&NamedModels, &Process { arguments, launcher, host: None }) as u8
}

/// Runs a command on `model`, which has a name, or else on the model that the arguments name.
pub fn run(request: &Request, model: Option<(&str, &AnyModel)>, cancel: &Cancel) -> Answer {
    let (mut out, json) = capture(true);
    let (words, text) = capture(false);
    let resident_bytes = crate::run::resident_bytes().unwrap_or(0);
    let host = Host { cancel: cancel.clone(), resident_bytes, text: words.clone() };
    let process =
        Process { arguments: request.arguments.clone(), launcher: request.launcher.clone(), host: Some(host) };
    let given = model.map(|(name, model)| LoadedModel::new(name, model));
    let loader = given.as_ref().map_or(&NamedModels as &dyn Loader, |given| given);
    let (result, remarks) =
        terminal::collect_remarks(|| failure::catch(|| parse_and_run(request, loader, &process, &mut out)).flatten());
    let status = result.unwrap_or_else(|error| {
        failure::write_json(&error, &out);
        words.line(&error);
        if let ErrorKind::Incomplete(stop) = error.kind() {
            out.field("limit", stop.to_string());
        }
        failure::classify(&error).1
    });
    // Memory takes every write.
    _ = (out.finish(), words.finish());
    Answer { status: status as u8, json: json.take(), text: text.take(), remarks }
}

fn parse_and_run(request: &Request, loader: &dyn Loader, process: &Process, out: &mut Output) -> Result<Status, Error> {
    let with_default = |arg: Arg| match (arg.get_id().as_str(), &request.page) {
        ("json", _) => arg.default_value("true"),
        ("quiet", _) if request.is_quiet => arg.default_value("true"),
        ("threads", _) if request.is_sequential => arg.default_value("1"),
        ("html", Some(page)) => arg.default_value(page.clone()),
        _ => arg,
    };
    let program = loader.complete(Commands::program())?.subcommand_required(true);
    let program = program.mut_subcommands(|command| command.mut_args(with_default));
    let refused = |usage: clap::Error| bad_input(app::gist(&usage));
    let matches = program.clone().try_get_matches_from(&process.arguments).map_err(refused)?;
    app::run(&Commands::from_arg_matches(&matches).map_err(refused)?, loader, process, &program, &matches, out)
}

/// A model that the caller has made.
impl Loader for LoadedModel<'_> {
    fn complete(&self, program: Command) -> Result<Command, Error> {
        Ok(program)
    }

    fn model_texts(&self, _: &ArgMatches) -> Vec<String> {
        Vec::new()
    }

    fn load(&self, _: &[String], _: &ArgMatches, _: &Budget, work: Work) -> Result<(), Error> {
        work(self)
    }
}

fn capture(json: bool) -> (Output, Buffer) {
    let out = Output::new(json);
    let buffer = Buffer::default();
    out.divert(buffer.clone(), false);
    (out, buffer)
}

#[derive(Clone, Default)]
struct Buffer(Arc<Mutex<Vec<u8>>>);

impl Buffer {
    fn take(&self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut *self.0.lock())).into_owned()
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
