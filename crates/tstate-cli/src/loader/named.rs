//! The models of the `tstate` binary: files, and the built-in ones.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command, ValueHint};
use tstate::{AnyModel, Error};
use tstate_formats::{BooleanNetwork, Lts, Net, Update};
use tstate_models::catalogue;

use super::{LoadedModel, Loader, Work, for_model_commands};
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
            model.help("A .pnml, .bnet or .aut file, or a built-in model such as two-phase:5").help_heading(None);
        let modes = PossibleValuesParser::new(["async", "sync"]);
        let update = Arg::new("update")
            .long("update")
            .value_name("MODE")
            .value_parser(modes.map(|mode| if mode == "sync" { Update::Sync } else { Update::Async }))
            .help("For a Boolean network: change one variable a step (the default), or all at once")
            .help_heading("Model");
        let program = for_model_commands(program, |command| {
            let after_model = |arg: Arg| if arg.is_positional() { arg.index(2) } else { arg };
            command.mut_args(after_model).args([&model, &update])
        });
        Ok(program.version(env!("CARGO_PKG_VERSION")).after_help(EXAMPLES))
    }

    fn model_texts(&self, matches: &ArgMatches) -> Vec<String> {
        matches.get_one::<String>("model").into_iter().cloned().collect()
    }

    fn load(&self, texts: &[String], matches: &ArgMatches, work: Work) -> Result<(), Error> {
        let name = &*texts[0];
        let path = Path::new(&texts[0]);
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        let update = matches.get_one::<Update>("update").copied();
        if update.is_some() && extension.as_deref() != Some("bnet") {
            return Err(bad_input(format!("--update is for Boolean networks (.bnet), and `{name}` is not one")));
        }
        let mut lend = |model: &AnyModel, net: Option<&Net>| work(&LoadedModel { name, model, net });
        match extension.as_deref() {
            Some("pnml") => Net::from_path(path).and_then(|net| lend(&AnyModel::new(&net), Some(&net))),
            Some("bnet") => {
                lend(&AnyModel::new(&BooleanNetwork::from_path(path)?.update(update.unwrap_or_default())), None)
            }
            Some("aut") => lend(&AnyModel::new(&Lts::from_path(path)?), None),
            _ if catalogue::find(name).is_none() && (extension.is_some() || path.exists()) => {
                Err(bad_input(format!("{name}: a model file's name must end in .pnml, .bnet or .aut")))
            }
            _ => catalogue::with_model(name, |model| lend(model, None))?,
        }
    }
}
