//! Where the model comes from. It is all that differs between `tstate` and a user's own program.

mod files;
mod murphi;
pub mod named;
pub mod own;

use clap::{ArgMatches, Command};
use tstate::{AnyModel, Budget, Error};
use tstate_formats::{Net, Update};

/// The model that a command works on.
pub struct LoadedModel<'a> {
    /// What reports call it.
    pub name: &'a str,
    pub model: &'a AnyModel<'a>,
    /// The net behind the model, if it is one.
    pub net: Option<&'a Net>,
    /// What its reader has to say about its file.
    pub warnings: &'a [String],
    /// For a Boolean network, how many of its valuations are initial.
    pub valuations: Option<u64>,
    /// For a Boolean network, how it steps.
    pub update: Option<Update>,
}

impl<'a> LoadedModel<'a> {
    pub fn new(name: &'a str, model: &'a AnyModel<'a>) -> Self {
        Self { name, model, net: None, warnings: &[], valuations: None, update: None }
    }

    /// The file of a Boolean network does not say how it steps, and every answer depends on that.
    pub fn update_remark(&self) -> Option<&'static str> {
        self.update.map(|update| match update {
            Update::Sync => "The update is synchronous: every variable is updated in each step.",
            _ => "The update is asynchronous: one variable changes in each step.",
        })
    }
}

pub const CHOOSE_INITIAL_STATES: &str = "choose fewer with --start A,B or --initial EXPRESSION";

pub type Work<'a> = &'a mut dyn FnMut(&LoadedModel) -> Result<(), Error>;

pub trait Loader {
    /// The command line, from the one that has every command but no way to choose a model.
    fn complete(&self, program: Command) -> Result<Command, Error>;

    /// The texts that choose the model. A sweep looks for its range in them, and replaces it.
    fn model_texts(&self, matches: &ArgMatches) -> Vec<String>;

    /// Calls `work` once, with the model that `texts` stand for. Reading it keeps to `budget`.
    fn load(&self, texts: &[String], matches: &ArgMatches, budget: &Budget, work: Work) -> Result<(), Error>;
}

/// Applies `change` to each command that works on a model.
fn for_model_commands(program: Command, mut change: impl FnMut(Command) -> Command) -> Command {
    let has_model = |command: &Command| !matches!(command.get_name(), "models" | "completions");
    program.mut_subcommands(|command| if has_model(&command) { change(command) } else { command })
}
