//! `replay`: whether the model can still take a saved trace.

use std::path::PathBuf;

use clap::Args;
use tstate::{Divergence, Error, SavedTrace};

use crate::failure::Status;
use crate::html;
use crate::invocation::Invocation;
use crate::terminal::Tone;
use crate::units::counted;

#[derive(Args)]
pub struct Replay {
    /// A file that --save-trace wrote
    #[arg(value_name = "TRACE")]
    trace: PathBuf,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
    /// Also write the report as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Replay {
    pub fn run(&self, invocation: &Invocation) -> Result<Status, Error> {
        let out = invocation.out;
        let saved = SavedTrace::from_path(&self.trace)?;
        invocation.load(&invocation.model_texts(), &invocation.default_budget(), |loaded| {
            let replayed = saved.replay(loaded.model);
            let divergence = replayed.as_ref().err();
            divergence.and_then(Divergence::error).cloned().map_or(Ok(()), Err)?;
            match &replayed {
                _ if self.json => {
                    out.field("model", loaded.name).field("replays", replayed.is_ok());
                    out.field("differs_at", divergence.map(Divergence::step));
                    out.field("message", divergence.map(Divergence::to_string)).field("trace", replayed.as_ref().ok());
                }
                Ok(trace) => {
                    let steps = counted(trace.steps().len() as u64 - 1, "step");
                    out.line(format_args!("{trace:#}\n"));
                    out.marked(Tone::Good, "replays", format_args!(": {} takes this trace of {steps}", loaded.name));
                }
                Err(divergence) => out.marked(Tone::Bad, "does not replay", format_args!(": {divergence}")),
            }
            if let Some(path) = &self.html {
                html::write_replay(path, loaded.name, replayed.as_ref().map_err(ToString::to_string))?;
            }
            Ok(if replayed.is_ok() { Status::Success } else { Status::Violated })
        })
    }
}
