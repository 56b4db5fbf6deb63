//! What every command says about its run, in words.

pub mod advice;
pub mod phases;
pub mod tables;
pub mod text;
pub mod unbounded;

use tstate::{Action, AnyState, PropertyReport, Report};
use tstate_formats::Pump;

use crate::loader::LoadedModel;
use crate::options::SearchOptions;

pub type Property = PropertyReport<AnyState>;

/// The library's report, and the run that made it.
#[derive(Clone, Copy)]
pub struct RunReport<'a> {
    /// The name of the command.
    pub command: &'a str,
    pub loaded: &'a LoadedModel<'a>,
    pub options: &'a SearchOptions,
    pub report: &'a Report<AnyState>,
    /// The proof that a net is unbounded, if a limit ended its search.
    pub pump: Option<&'a Pump>,
    pub engine_bytes: u64,
    /// Whether the search ran on a cluster.
    pub is_shared: bool,
}

impl RunReport<'_> {
    pub fn verdicts(&self) -> &[Property] {
        if self.command == "explore" { &[] } else { self.report.properties() }
    }

    pub fn measures(&self) -> &[Property] {
        if self.command == "explore" { self.report.properties() } else { &[] }
    }

    /// Whether the fields' values miss the states that a reduction left out, or that a peer or an earlier run expanded.
    pub fn fields_are_partial(&self) -> bool {
        self.report.is_resumed() || self.report.is_reduced() || self.is_shared
    }

    /// The actions that were taken, the most frequent first, and those that the model declares and never took.
    pub fn coverage(&self) -> (Vec<(&Action, u64)>, Vec<&Action>) {
        let mut taken: Vec<_> = self.report.coverage().filter(|(_, count)| *count > 0).collect();
        taken.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let never = self.report.coverage().filter(|(_, count)| *count == 0).map(|(action, _)| action);
        (taken, never.collect())
    }

    /// As a percentage.
    pub fn share_of_edges(&self, count: u64) -> String {
        format!("{:.1}%", 100.0 * count as f64 / self.report.edges() as f64)
    }

    /// What to say when no action is known to have been missed.
    pub fn coverage_remark(&self) -> &'static str {
        if self.report.coverage().next().is_none() {
            "No step with a label was taken."
        } else if self.loaded.model.actions().is_empty() {
            "The model does not list its actions (`Spec::action`), so one that is never taken cannot show here."
        } else {
            "Every action was taken."
        }
    }
}
