//! Murphi models, and the constants that the command line gives them.

use clap::{Arg, ArgAction, ArgMatches};
use tstate::{Budget, Error};
use tstate_murphi::Options;

use super::{LoadedModel, Work};
use crate::failure::bad_input;

pub fn option() -> Arg {
    Arg::new("const")
        .long("const")
        .value_name("NAME=VALUE")
        .action(ArgAction::Append)
        .help("For a Murphi model: replace the value of a constant")
        .help_heading("Model")
}

pub fn constants(matches: &ArgMatches) -> impl Iterator<Item = &String> {
    matches.get_many("const").into_iter().flatten()
}

/// `texts` are the file and then its constants.
pub fn load(texts: &[String], budget: &Budget, work: Work) -> Result<(), Error> {
    let options = texts[1..].iter().try_fold(Options::new(), |options, text| {
        let malformed = || bad_input(format!("--const takes NAME=VALUE, and `{}` has no `=`", text.escape_debug()));
        text.split_once('=').map(|(name, value)| options.constant(name.trim(), value.trim())).ok_or_else(malformed)
    })?;
    let murphi = options.read_within(&texts[0], budget)?;
    work(&LoadedModel::new(&texts.join(" --const "), &murphi.model()))
}
