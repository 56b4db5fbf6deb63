//! What every command is given.

use clap::{ArgMatches, Command};
use tstate::{Budget, Cancel, Error};

use crate::cluster::ClusterProcess;
use crate::loader::{LoadedModel, Loader};
use crate::output::Output;
use crate::process::Host;

pub struct Invocation<'a> {
    pub loader: &'a dyn Loader,
    /// The whole command line's definition.
    pub program: &'a Command,
    /// The name of the command.
    pub command: &'a str,
    /// The command's arguments.
    pub matches: &'a ArgMatches,
    pub out: &'a Output,
    pub cancel: Cancel,
    pub cluster: Option<ClusterProcess>,
    pub host: Option<&'a Host>,
}

impl Invocation<'_> {
    /// The texts on the command line that choose the model.
    pub fn model_texts(&self) -> Vec<String> {
        self.loader.model_texts(self.matches)
    }

    /// For loading a model outside a run, which only a signal or the machine's memory can end.
    pub fn default_budget(&self) -> Budget {
        Budget::new(None, self.cancel.clone(), None)
    }

    /// Calls `work` with the model that `texts` stand for.
    pub fn load<R>(
        &self,
        texts: &[String],
        budget: &Budget,
        mut work: impl FnMut(&LoadedModel) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let mut result = None;
        self.loader.load(texts, self.matches, budget, &mut |loaded| work(loaded).map(|done| result = Some(done)))?;
        Ok(result.expect("a loader gives a model or fails"))
    }

    /// Whether this process reports: on a cluster, only rank 0 does.
    pub fn reports(&self) -> bool {
        self.cluster.as_ref().is_none_or(ClusterProcess::reports)
    }
}
