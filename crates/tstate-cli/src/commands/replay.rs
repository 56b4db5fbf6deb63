//! `replay`: whether the model can still take a saved trace.

use std::path::PathBuf;

use clap::Args;
use tstate::SavedTrace;
use tstate::internal::replay;
use tstate_core::Error;
use tstate_core::summary::counted;

use crate::app::App;
use crate::failure::Status;
use crate::html;
use crate::output::{Output, Tone, quoted};
use crate::report::json::write_trace;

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
    pub fn run(&self, app: &App, out: &mut Output) -> Result<Status, Error> {
        let saved = SavedTrace::from_path(&self.trace)?;
        app.open(&app.source.choice(app.matches), |subject| {
            let replayed = replay(&saved, subject.model)?;
            match &replayed {
                _ if self.json => {
                    let divergence = replayed.as_ref().err();
                    out.key("model").text(subject.name).key("replays").value(replayed.is_ok());
                    out.key("differs_at").optional(divergence.map(|divergence| divergence.step()));
                    out.key("message").optional(divergence.map(quoted));
                    write_trace(out.key("trace"), replayed.as_ref().ok());
                }
                Ok(trace) => {
                    let steps = counted(trace.steps().len() as u64 - 1, "step");
                    out.line(format_args!("{trace:#}\n"));
                    out.marked(Tone::Good, "replays", format_args!(": {} takes this trace of {steps}", subject.name));
                }
                Err(divergence) => out.marked(Tone::Bad, "does not replay", format_args!(": {divergence}")),
            }
            if let Some(path) = &self.html {
                html::write_replay(path, subject.name, replayed.as_ref().map_err(ToString::to_string))?;
            }
            Ok(if replayed.is_ok() { Status::Success } else { Status::Violated })
        })
    }
}
