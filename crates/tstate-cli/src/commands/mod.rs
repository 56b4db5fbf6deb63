//! The commands.

mod models;
mod search;

use clap::Subcommand;
use clap_complete::Shell;
use tstate_core::Error;

use crate::app::App;
use crate::failure::Status;
use crate::output::Output;
use crate::settings::Settings;

/// Explores every state of a model, and checks its properties
#[derive(Subcommand)]
pub enum Commands {
    /// Count the states, checking nothing
    Explore(Settings),
    /// Check the properties given, or else the model's own
    Check(Box<search::Check>),
    /// List the built-in models
    Models(models::Models),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Commands {
    pub fn run(&self, app: &App, out: &mut Output) -> Result<Status, Error> {
        match self {
            Self::Explore(settings) => app.session(settings, |session| search::explore(session, out)),
            Self::Check(check) => app.session(&check.settings, |session| check.run(session, out)),
            Self::Models(models) => models.run(out),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it gets a buffer.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut app.program.clone(), app.program.get_name(), &mut script);
                out.stream(|stdout| stdout.write_all(&script));
                Ok(Status::Success)
            }
        }
    }
}
