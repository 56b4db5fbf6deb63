//! The models of the `tstate` binary: files, and the built-in ones.

use std::path::Path;

use clap::{Arg, ArgMatches, Command, ValueHint};
use tstate::{Budget, Error};
use tstate_models::catalogue;

use super::{LoadedModel, Loader, Work, files, for_model_commands, murphi};
use crate::failure::bad_input;

const EXAMPLES: &str = "Examples:
  tstate explore two-phase:7
  tstate check net.pnml --deadlock --invariant 'P1 + P2 <= 1'
  tstate attractors network.bnet --update sync
  tstate sweep two-phase:2..7";

pub struct NamedModels;

impl Loader for NamedModels {
    fn complete(&self, program: Command) -> Result<Command, Error> {
        let model = Arg::new("model").value_name("MODEL").required(true).index(1).value_hint(ValueHint::FilePath);
        let model =
            model.help("A .pnml, .bnet, .aut or .m file, or a built-in model such as two-phase:5").help_heading(None);
        let program = for_model_commands(program, |command| {
            let after_model = |arg: Arg| if arg.is_positional() { arg.index(2) } else { arg };
            command.mut_args(after_model).arg(&model).args(files::options())
        });
        Ok(program.version(env!("CARGO_PKG_VERSION")).after_help(EXAMPLES))
    }

    fn model_texts(&self, matches: &ArgMatches) -> Vec<String> {
        matches.get_one::<String>("model").into_iter().chain(murphi::constants(matches)).cloned().collect()
    }

    fn load(&self, texts: &[String], matches: &ArgMatches, budget: &Budget, work: Work) -> Result<(), Error> {
        let name = &*texts[0];
        let path = Path::new(name);
        match files::format_of(name, matches)? {
            Some(format) => files::load(format, texts, matches, budget, work),
            None if catalogue::find(name).is_none() && (path.extension().is_some() || path.exists()) => {
                Err(bad_input(format!(
                    "{name}: a model file's name must end in .pnml, .bnet, .aut, .m or .murphi, or else give --input-format"
                )))
            }
            None => catalogue::with_model(name, |model| work(&LoadedModel::new(name, model)))?,
        }
    }
}
