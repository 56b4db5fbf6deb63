//! What every command says about its run.

pub mod advice;
pub mod json;
pub mod tables;
pub mod text;

use tstate::internal::Job;
use tstate_core::outcome::Outcome;
use tstate_core::spec::Property;

use crate::output::Output;
use crate::settings::Settings;
use crate::statistics::Statistics;

pub struct Report<'a> {
    /// The name of the command.
    pub command: &'a str,
    /// The name of the model.
    pub model: &'a str,
    pub settings: &'a Settings,
    pub job: &'a Job<'a>,
    /// What `check` asks.
    pub properties: &'a [Property],
    pub outcome: &'a Outcome,
    pub statistics: &'a Statistics,
    /// Whether the counts include those of a checkpoint, which the time does not.
    pub resumed: bool,
}

impl Report<'_> {
    /// Whether the findings are the model's measures, not verdicts.
    pub fn has_measures(&self) -> bool {
        self.command == "explore"
    }
}

pub fn print(report: &Report, out: &mut Output) {
    if out.is_json() { json::write(report, out) } else { text::write(report, out) }
}
