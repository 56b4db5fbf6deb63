//! A user's own model, with its parameters as options.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use clap::{Arg, ArgMatches, Command};
use tstate_core::Error;
use tstate_core::model::Model;

use super::{Source, Subject, Work, for_model_commands};
use crate::failure::bad_input;

/// The values of a model's own parameters, as the command line gave them. See [`run_with`](crate::run_with).
#[derive(Clone, Debug)]
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// The value of the parameter `name`.
    ///
    /// # Errors
    /// If the text is not a `T`, or no such parameter was declared.
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Error> {
        let found = self.0.iter().find(|(declared, _)| declared == name);
        let (_, text) = found.ok_or_else(|| bad_input(format!("the program declares no parameter `{name}`")))?;
        text.parse().map_err(|cause| bad_input(format!("invalid value `{text}` for --{name}: {cause}")))
    }

    pub(crate) fn as_options(&self) -> String {
        self.0.iter().map(|(name, value)| format!("--{name} {value}")).collect::<Vec<_>>().join(" ")
    }
}

pub(crate) type Receiver<'a> = &'a mut dyn FnMut(&dyn Model) -> Result<(), Error>;

pub(crate) struct OwnModel<'a> {
    /// The name, default and help of each parameter.
    pub declared: &'a [(&'a str, &'a str, &'a str)],
    pub build: &'a dyn Fn(&Parameters, Receiver) -> Result<(), Error>,
}

impl Source for OwnModel<'_> {
    fn complete(&self, program: Command) -> Result<Command, Error> {
        let shared = program.get_subcommands().filter(|command| command.get_name() != "models").cloned();
        let mut program = Command::new(program_name()).about("Explores and checks this model").subcommands(shared);
        for &(name, default, help) in self.declared {
            let is_taken = |command: &Command| command.get_arguments().any(|arg| arg.get_long() == Some(name));
            if name == "help" || program.get_subcommands().any(is_taken) {
                return Err(bad_input(format!("the program cannot have a parameter `{name}`: --{name} is taken")));
            } else if !name.starts_with(char::is_alphanumeric) || name.contains(['=', ' ']) {
                return Err(bad_input(format!("the program's parameter `{name}` needs a plain name, such as `nodes`")));
            }
            let parameter = Arg::new(id(name)).long(name.to_owned()).value_name("VALUE").allow_hyphen_values(true);
            let parameter = parameter.default_value(default.to_owned()).help(help.to_owned()).help_heading("Model");
            program = for_model_commands(program, |command| command.arg(&parameter));
        }
        Ok(program)
    }

    fn choice(&self, matches: &ArgMatches) -> Vec<String> {
        self.declared.iter().filter_map(|(name, ..)| matches.get_one::<String>(&id(name)).cloned()).collect()
    }

    fn open(&self, choice: &[String], _: &ArgMatches, work: Work) -> Result<(), Error> {
        let values = Parameters(self.declared.iter().map(|(name, ..)| name.to_string()).zip(choice.to_vec()).collect());
        let name = format!("{} {}", program_name(), values.as_options());
        (self.build)(&values, &mut |model| work(&Subject { name: name.trim(), model, net: None }))
    }
}

/// Set apart from the ids of tstate's own arguments, which need not be their names.
fn id(parameter: &str) -> String {
    format!("parameter {parameter}")
}

fn program_name() -> String {
    let path = std::env::args_os().next().unwrap_or_default();
    Path::new(&path).file_stem().map_or("model".into(), |name| name.to_string_lossy().into())
}
