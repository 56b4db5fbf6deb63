//! The tstate command line, for your own model.
//!
//! ```no_run
//! use tstate::{Sink, System};
//!
//! struct Clock;
//!
//! impl System for Clock {
//!     type State = u8;
//!
//!     fn init(&self, out: &mut Sink<u8>) {
//!         out.push(0);
//!     }
//!
//!     fn succ(&self, hour: &u8, out: &mut Sink<u8>) {
//!         out.step("tick", (hour + 1) % 12);
//!     }
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     tstate_cli::run(Clock)
//! }
//! ```
//!
//! That program has the commands and options of `tstate`, as in `clock check --invariant 'state < 12' --json`.
//! [`run_with_parameters`] adds parameters of your own.
//!
//! These functions take over the process: they read its arguments, print, handle SIGINT and SIGTERM, and set the panic
//! hook. To check a model inside a test or a larger program, use [`tstate::Explorer`].

mod app;
mod cluster;
mod commands;
mod destinations;
#[doc(hidden)]
pub mod embedded;
mod failure;
mod html;
mod incoming;
mod invocation;
mod loader;
mod options;
mod output;
mod parameters;
mod process;
mod progress;
mod properties;
mod reader_watch;
mod report;
mod run;
mod signals;
mod terminal;
mod units;

use std::process::ExitCode;

use tstate::{AnyModel, Error, System};

use loader::own::{OwnModel, Receiver};
pub use parameters::{Parameter, Parameters};

/// Runs the command line on `system`, and gives the exit status.
pub fn run(system: impl System) -> ExitCode {
    app::main(&OwnModel { declared: &[], build: &|_, receive| receive(&AnyModel::new(&system)) })
}

/// Runs the command line on the system that `build` makes, and gives the exit status.
///
/// Each of `parameters` becomes an option of every command.
///
/// ```no_run
/// use tstate_cli::Parameter;
///
/// # struct Clock { hours: u8 }
/// # impl tstate::System for Clock {
/// #     type State = u8;
/// #     fn init(&self, out: &mut tstate::Sink<u8>) { out.push(0) }
/// #     fn succ(&self, hour: &u8, out: &mut tstate::Sink<u8>) { out.push((hour + 1) % self.hours) }
/// # }
/// fn main() -> std::process::ExitCode {
///     let hours = Parameter::new("hours").default(12).help("The hours on the dial");
///     tstate_cli::run_with_parameters(&[hours], |p| Ok(Clock { hours: p.get("hours")? }))
/// }
/// ```
///
/// That program takes `explore --hours 24` and `sweep --hours 1..24`. A checkpoint that was made with other values is
/// refused.
///
/// A parameter cannot have the name of an option of tstate's first release, such as `threads`. It wins over any later
/// option, which is then spelt `--tstate-NAME`.
pub fn run_with_parameters<S: System>(
    parameters: &[Parameter],
    build: impl Fn(&Parameters) -> Result<S, Error>,
) -> ExitCode {
    let build = |values: &Parameters, receive: Receiver| {
        receive(&AnyModel::with_parameters(&build(values)?, &values.as_options()))
    };
    app::main(&OwnModel { declared: parameters, build: &build })
}

/// As [`run_with_parameters`], with each parameter given as its name, its default and its line of help.
pub fn run_with<S: System>(
    parameters: &[(&str, &str, &str)],
    build: impl Fn(&Parameters) -> Result<S, Error>,
) -> ExitCode {
    let named = |&(name, default, help): &(&str, &str, &str)| Parameter::new(name).default(default).help(help);
    run_with_parameters(&parameters.iter().map(named).collect::<Vec<_>>(), build)
}

/// The `tstate` binary. It is not public API.
#[doc(hidden)]
pub fn run_files_and_built_in_models() -> ExitCode {
    app::main(&loader::named::NamedModels)
}
