//! Models in files: which format a file has, and the options that shape what is read from it.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, ValueEnum, value_parser};
use tstate::{AnyModel, Budget, Error, ErrorKind};
use tstate_formats::{Lts, Net, Update, WideNetwork};

use super::{CHOOSE_INITIAL_STATES, LoadedModel, Work, murphi};
use crate::failure::bad_input;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Pnml,
    Bnet,
    Aut,
    Murphi,
}

const NETWORK_OPTIONS: [&str; 3] = ["update", "start", "initial"];

pub fn options() -> impl Iterator<Item = Arg> {
    let option = |name: &'static str, value: &'static str, help: &'static str| {
        Arg::new(name).long(name).value_name(value).help(help).help_heading("Model")
    };
    let modes = PossibleValuesParser::new(["async", "sync"]);
    [
        option("input-format", "FORMAT", "Read the model's file in this format, whatever its ending")
            .value_parser(value_parser!(Format))
            .ignore_case(true),
        option("update", "MODE", "For a Boolean network: change one variable a step (the default), or all at once")
            .value_parser(modes.map(|mode| if mode == "sync" { Update::Sync } else { Update::Async })),
        option("start", "A,B", "For a Boolean network: start with just these variables on").action(ArgAction::Append),
        option("initial", "EXPRESSION", "For a Boolean network: start in the states in which this is true")
            .allow_hyphen_values(true)
            .conflicts_with("start"),
        murphi::option(),
    ]
    .into_iter()
}

/// The format of the model `name`, if it is a file. Fails if an option is for another format.
pub fn format_of(name: &str, matches: &ArgMatches) -> Result<Option<Format>, Error> {
    let ending = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let format = matches.get_one("input-format").copied().or(match ending.as_str() {
        "pnml" | "xml" | "tapn" => Some(Format::Pnml),
        "bnet" => Some(Format::Bnet),
        "aut" => Some(Format::Aut),
        "m" | "murphi" => Some(Format::Murphi),
        _ => None,
    });
    if matches.contains_id("const") && format != Some(Format::Murphi) {
        return Err(bad_input(format!("--const is for Murphi models (.m), and `{name}` is not one")));
    }
    match NETWORK_OPTIONS.into_iter().find(|option| matches.contains_id(option) && format != Some(Format::Bnet)) {
        Some(option) => Err(bad_input(format!("--{option} is for Boolean networks (.bnet), and `{name}` is not one"))),
        None => Ok(format),
    }
}

/// `texts` are the file and then its constants.
pub fn load(format: Format, texts: &[String], matches: &ArgMatches, budget: &Budget, work: Work) -> Result<(), Error> {
    let name = &*texts[0];
    match format {
        Format::Pnml => {
            let net = Net::from_path_within(name, budget)?;
            work(&LoadedModel {
                net: Some(&net),
                warnings: net.warnings(),
                ..LoadedModel::new(name, &AnyModel::new(&net))
            })
        }
        Format::Bnet => load_network(name, matches, budget, work),
        Format::Murphi => murphi::load(texts, budget, work),
        Format::Aut => work(&LoadedModel::new(name, &AnyModel::new(&Lts::from_path_within(name, budget)?))),
    }
}

fn load_network(name: &str, matches: &ArgMatches, budget: &Budget, work: Work) -> Result<(), Error> {
    let update = matches.get_one("update").copied().unwrap_or_default();
    let network = WideNetwork::from_path_within(name, budget)?.update(update);
    let blame = |option| move |error: Error| Error::new(error.kind(), format!("{option}: {}", error.message()));
    let network = match (matches.get_many::<String>("start"), matches.get_one::<String>("initial")) {
        (Some(lists), _) => {
            let on = lists.flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty());
            network.start(on).map_err(blame("--start"))?
        }
        (None, Some(condition)) => network.initial(condition, budget).map_err(blame("--initial"))?,
        (None, None) if network.variables().len() > 64 => {
            let count = network.variables().len();
            let cause =
                format!("{name}: all 2^{count} valuations are initial, and cannot fit; {CHOOSE_INITIAL_STATES}");
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        (None, None) => network,
    };
    let narrow = network.narrow();
    let model = narrow.as_ref().map_or_else(|| AnyModel::new(&network), AnyModel::new);
    let valuations = Some(network.initial_count());
    work(&LoadedModel {
        warnings: network.warnings(),
        valuations,
        update: Some(update),
        ..LoadedModel::new(name, &model)
    })
}
