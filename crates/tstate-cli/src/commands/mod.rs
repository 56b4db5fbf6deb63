//! The commands.

mod attractors;
mod cycles;
mod export;
mod graph;
mod models;
mod replay;
mod search;
mod sweep;
mod symmetries;

use clap::{Command, Subcommand};
use clap_complete::Shell;
use tstate_core::Error;

use crate::app::App;
use crate::destinations;
use crate::failure::{Status, bad_input};
use crate::output::Output;
use crate::settings::Settings;

/// Explores every state of a model, and checks its properties
#[derive(Subcommand)]
pub enum Commands {
    /// Count the states, checking nothing
    Explore(Settings),
    /// Check the properties given, or else the model's own
    Check(search::Check),
    /// Find the sets of states that no step leaves
    Attractors(attractors::Attractors),
    /// List the simple cycles
    Cycles(cycles::Cycles),
    /// Find the symmetries of the state graph
    Symmetries(symmetries::Symmetries),
    /// Write the state graph as DOT, .aut or JSON lines
    Export(export::Export),
    /// Look for violations along random walks, in a space too big to search
    Simulate(search::Simulate),
    /// Run the model over a range of a parameter, written as 2..6
    Sweep(sweep::Sweep),
    /// Follow a saved trace through the model
    Replay(replay::Replay),
    /// List the built-in models
    Models(models::Models),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

/// The shared options that mean nothing to `command`. Its help leaves them out, and it refuses them by name.
fn refused_by(command: &str) -> &'static [&'static str] {
    match command {
        "simulate" => &[
            "store",
            "symmetry",
            "por",
            "audit",
            "max_states",
            "spill",
            "checkpoint",
            "checkpoint_every",
            "resume",
            "stats",
            "ltl",
            "ctl",
            "weak_fair",
            "strong_fair",
            "stutter",
        ],
        "sweep" => &["checkpoint", "checkpoint_every", "resume", "stats", "coverage"],
        _ => &[],
    }
}

impl Commands {
    /// Every command, with no way yet to choose a model.
    pub fn program() -> Command {
        Self::augment_subcommands(Command::new("tstate")).mut_subcommands(|command| {
            let refused = refused_by(command.get_name());
            command.mut_args(|arg| if refused.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg })
        })
    }

    pub fn run(&self, app: &App, out: &mut Output) -> Result<Status, Error> {
        let is_given = |id: &&&str| app.matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
        if let Some(id) = refused_by(app.command).iter().find(is_given) {
            return Err(bad_input(format!("--{} does not apply to `{}`", id.replace('_', "-"), app.command)));
        }
        destinations::check(app)?;
        match self {
            Self::Explore(settings) => app.session(settings, |session| search::explore(session, out)),
            Self::Check(check) => app.session(&check.settings, |session| check.run(session, out)),
            Self::Attractors(command) => app.session(&command.settings, |session| graph::run(command, session, out)),
            Self::Cycles(command) => app.session(&command.settings, |session| graph::run(command, session, out)),
            Self::Symmetries(command) => app.session(&command.settings, |session| graph::run(command, session, out)),
            Self::Export(export) => app.session(&export.settings, |session| export.run(session, out)),
            Self::Simulate(simulate) => app.session(&simulate.check.settings, |session| simulate.run(session, out)),
            Self::Sweep(sweep) => sweep.run(app, out),
            Self::Replay(replay) => replay.run(app, out),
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
