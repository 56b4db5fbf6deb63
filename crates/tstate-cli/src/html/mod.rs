//! `--html`: the report as one page, with nothing to load.

mod answer;
mod drawing;
mod graph;
mod layout;
mod markup;
mod sequence;
mod state;
mod statistics;
mod summary;
mod sweep;
mod trace;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use tstate::{Cancel, Error, ErrorKind, Trace};

pub use answer::{Entry, GraphAnswer};
use markup::{Markup, put};
pub use sweep::SweepPage;

use crate::failure::Status;
use crate::report::RunReport;

/// Writes the page of a run.
pub fn write_report(path: &Path, run: &RunReport, answer: Option<&GraphAnswer>, cancel: &Cancel) -> Result<(), Error> {
    let mut page = Markup::begin(run.command, run.loaded.name);
    summary::write(&mut page, run, answer);
    answer.inspect(|answer| answer.write(&mut page));
    graph::write(&mut page, run, cancel);
    statistics::write(&mut page, run);
    page.save(path)
}

/// Writes the page of `replay`: the trace, or where it diverged.
pub fn write_replay<S>(path: &Path, model: &str, replayed: Result<&Trace<S>, String>) -> Result<(), Error> {
    let mut page = Markup::begin("replay", model);
    match replayed {
        Ok(trace) => {
            page.headline("good", format_args!("The trace of {} replays", trace::length(trace)));
            page.section("trace", "Trace", |page| trace::write_alone(page, trace));
        }
        Err(divergence) => {
            page.headline("bad", "The trace does not replay");
            put!(page, "<pre>{}</pre>\n", divergence);
        }
    }
    page.save(path)
}

/// The page of a command whose answer is no report: a few sentences, and perhaps a trace.
pub struct AnswerPage(Markup);

impl AnswerPage {
    pub fn new(command: &str, model: &str, status: Status, headline: impl Display) -> Self {
        let mut page = Markup::begin(command, model);
        let tone = match status {
            Status::Success => "good",
            Status::Open => "open",
            _ => "bad",
        };
        page.headline(tone, headline);
        Self(page)
    }

    /// Adds a section of text that keeps its lines.
    pub fn text(mut self, title: &str, text: impl Display) -> Self {
        self.0.section(&title.to_lowercase(), title, |page| put!(page, "<pre>{}</pre>\n", text));
        self
    }

    /// A page has at most one.
    pub fn trace<S>(mut self, title: &str, trace: &Trace<S>) -> Self {
        self.0.section("trace", title, |page| trace::write_alone(page, trace));
        self
    }

    pub fn save(self, path: &Path) -> Result<(), Error> {
        self.0.save(path)
    }
}

/// Replaces the page with the error that ended a run, so that an earlier run's verdicts are not taken for this one's.
#[derive(Clone)]
pub struct FailurePage {
    pub path: PathBuf,
    pub command: String,
    pub model: String,
}

impl FailurePage {
    /// A refusal writes nothing.
    pub fn write(&self, error: &Error) {
        if matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported) {
            return;
        }
        let mut page = Markup::begin(&self.command, &self.model);
        page.headline("bad", "The run failed");
        put!(page, "<pre>{}</pre>\n", error.message());
        if let Some(trace) = error.trace() {
            page.section("trace", "The way to the failure", |page| trace::write_alone(page, trace));
        } else if let Some(state) = error.state() {
            page.section("state", "In this state", |page| state::write_alone(page, state));
        }
        // The run's own error is the one to report.
        _ = page.save(&self.path);
    }
}
