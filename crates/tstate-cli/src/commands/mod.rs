//! The commands.

mod attractors;
mod cycles;
mod export;
mod graph;
mod models;
mod proofs;
mod replay;
mod search;
mod step;
mod sweep;
mod symmetries;
mod test_suite;
mod validate;

use std::io::Write;

use clap::{Command, Subcommand};
use clap_complete::Shell;
use tstate::Error;

use crate::destinations;
use crate::failure::{Status, bad_input};
use crate::invocation::Invocation;
use crate::options::SearchOptions;
use crate::run::Run;

/// Explores every state of a model, and checks its properties
#[derive(Subcommand)]
pub enum Commands {
    /// Count the states, checking nothing
    Explore(SearchOptions),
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
    /// Look for violations by many different searches, in fixed memory
    Hunt(search::Hunt),
    /// Run the model over a range of a parameter, written as 2..6
    Sweep(sweep::Sweep),
    /// Follow a saved trace through the model
    Replay(replay::Replay),
    /// Walk the model by commands from standard input
    Step(SearchOptions),
    /// Make traces that together take every edge, to test an implementation with
    Tests(test_suite::Tests),
    /// Say whether the log of a real system is a run of the model
    Validate(validate::Validate),
    /// Test whether every step keeps a condition, from every state that the fields' ranges allow
    Induction(proofs::Induction),
    /// Check a formula on the image of the model that keeps only some expressions
    Abstraction(proofs::Abstraction),
    /// List the built-in models
    Models(models::Models),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: Shell,
    },
}

/// The ids of the shared options that mean nothing to `command`. Its help leaves them out, and it refuses them by name.
fn refused_by(command: &str) -> Vec<&'static str> {
    match command {
        "simulate" => {
            "store symmetry por audit max_states spill checkpoint checkpoint_every resume stats ltl ctl weak_fair \
             strong_fair stutter"
        }
        "hunt" => {
            "store symmetry por audit spill checkpoint checkpoint_every resume hosts rank secret_file processes \
             peer_timeout skip_last_level stats ltl ctl weak_fair strong_fair stutter early within_constraint"
        }
        "step" | "tests" | "validate" => {
            "symmetry por audit spill checkpoint checkpoint_every resume hosts rank secret_file processes \
             peer_timeout skip_last_level coverage stats"
        }
        "induction" | "abstraction" => proofs::REFUSED,
        "sweep" => "checkpoint checkpoint_every resume stats coverage",
        _ => "",
    }
    .split_whitespace()
    .collect()
}

impl Commands {
    /// Every command, with no way yet to choose a model.
    pub fn program() -> Command {
        Self::augment_subcommands(Command::new("tstate")).mut_subcommands(|command| {
            let refused = refused_by(command.get_name());
            command.mut_args(|arg| if refused.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg })
        })
    }

    pub fn run(&self, invocation: &Invocation) -> Result<Status, Error> {
        let Invocation { command, matches, program, out, .. } = *invocation;
        let is_given = |id: &&str| matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine);
        if let Some(id) = refused_by(command).into_iter().find(is_given) {
            return Err(bad_input(format!("--{} does not apply to `{command}`", id.replace('_', "-"))));
        }
        destinations::check(invocation)?;
        let start =
            |options, work: &dyn Fn(&Run) -> _| Run::start(invocation, options, &invocation.model_texts(), work);
        match self {
            Self::Explore(options) => start(options, &search::explore),
            Self::Check(check) => start(&check.options, &|run| check.run(run)),
            Self::Attractors(attractors) => start(&attractors.options, &|run| graph::run(attractors, run)),
            Self::Cycles(cycles) => start(&cycles.options, &|run| graph::run(cycles, run)),
            Self::Symmetries(symmetries) => start(&symmetries.options, &|run| graph::run(symmetries, run)),
            Self::Export(export) => start(&export.options, &|run| export.run(run)),
            Self::Simulate(simulate) => start(&simulate.check.options, &|run| simulate.run(run)),
            Self::Hunt(hunt) => start(&hunt.check.options, &|run| hunt.run(run)),
            Self::Step(options) => start(options, &step::run),
            Self::Tests(tests) => start(&tests.options, &|run| tests.run(run)),
            Self::Validate(validate) => start(&validate.options, &|run| validate.run(run)),
            Self::Sweep(sweep) => sweep.run(invocation),
            Self::Replay(replay) => replay.run(invocation),
            Self::Induction(induction) => start(&induction.options, &|run| induction.run(run)),
            Self::Abstraction(abstraction) => start(&abstraction.options, &|run| abstraction.run(run)),
            Self::Models(models) => models.run(out),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it gets a buffer.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut program.clone(), program.get_name(), &mut script);
                out.write(|to| to.write_all(&script));
                Ok(Status::Success)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Arg;

    use super::Commands;
    use crate::parameters::{Parameter, add_to, check_names};

    #[test]
    fn every_later_option_of_every_command_makes_way() {
        for command in Commands::program().get_subcommands() {
            let later = command.get_arguments().filter_map(Arg::get_long).map(|name| Parameter::new(name).default(0));
            let later: Vec<_> = later.filter(|later| check_names(std::slice::from_ref(later)).is_ok()).collect();
            add_to(command.clone(), &later).debug_assert();
        }
    }
}
