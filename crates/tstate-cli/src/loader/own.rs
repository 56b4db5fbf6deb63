//! A user's own model, with its parameters as options.

use std::path::Path;

use clap::{ArgMatches, Command};
use tstate::{AnyModel, Error};

use super::{LoadedModel, Loader, Work, for_model_commands};
use crate::parameters::{self, Parameter, Parameters};

pub(crate) type Receiver<'a> = &'a mut dyn FnMut(&AnyModel) -> Result<(), Error>;

pub(crate) struct OwnModel<'a> {
    pub declared: &'a [Parameter],
    pub build: &'a dyn Fn(&Parameters, Receiver) -> Result<(), Error>,
}

impl Loader for OwnModel<'_> {
    fn complete(&self, program: Command) -> Result<Command, Error> {
        let shared = program.get_subcommands().filter(|command| command.get_name() != "models").cloned();
        let program = Command::new(program_name()).about("Explores and checks this model").subcommands(shared);
        parameters::check_names(self.declared)?;
        Ok(for_model_commands(program, |command| parameters::add_to(command, self.declared)))
    }

    fn model_texts(&self, matches: &ArgMatches) -> Vec<String> {
        self.declared.iter().filter_map(|parameter| parameter.text_in(matches)).collect()
    }

    fn load(&self, texts: &[String], _: &ArgMatches, _: &tstate::Budget, work: Work) -> Result<(), Error> {
        let values = Parameters::new(self.declared, texts);
        let name = format!("{} {}", program_name(), values.as_options());
        (self.build)(&values, &mut |model| work(&LoadedModel::new(name.trim(), model)))
    }
}

fn program_name() -> String {
    let path = std::env::args_os().next().unwrap_or_default();
    Path::new(&path).file_stem().map_or("model".into(), |name| name.to_string_lossy().into())
}
