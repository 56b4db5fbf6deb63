//! The process that a command runs in: its own, or that of a program which goes on afterwards.

use std::env;
use std::ffi::OsString;
use std::io;
use std::process::Command;

use tstate::Cancel;

use crate::output::Output;

#[derive(Clone)]
pub struct Process {
    /// The command line, from the program's name on.
    pub arguments: Vec<OsString>,
    /// The words that start this program. If there are none, it is the running executable.
    pub launcher: Vec<OsString>,
    pub host: Option<Host>,
}

/// A program that runs a command inside itself, and keeps its signals, its standard output and its life.
#[derive(Clone)]
pub struct Host {
    pub cancel: Cancel,
    /// What it took before the command began, which `--memory` does not count.
    pub resident_bytes: u64,
    /// Takes the report in words, beside the JSON.
    pub text: Output,
}

impl Process {
    pub fn own() -> Self {
        Self { arguments: env::args_os().collect(), launcher: Vec::new(), host: None }
    }

    /// The same command, for another process.
    pub fn copy(&self) -> io::Result<Command> {
        let mut command = match self.launcher.first() {
            Some(program) => Command::new(program),
            None => Command::new(env::current_exe()?),
        };
        command.args(self.launcher.iter().skip(1)).args(self.arguments.iter().skip(1));
        Ok(command)
    }
}
