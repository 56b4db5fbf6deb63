//! `--html`: the report as one page, with no script and nothing to load.

mod answer;
mod drawing;
mod graph;
mod layout;
mod markup;
mod statistics;
mod summary;
mod sweep;
mod trace;

use std::fs;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use tstate::{ErrorKind, Trace};
use tstate_core::Error;
use tstate_core::model::Model;
use tstate_core::summary::counted;

pub use answer::Answer;
use markup::{Markup, put};
pub use sweep::SweepPage;

use crate::output::Output;
use crate::report::Report;
use crate::source::Source;

/// Writes the page of a run, once its report has been printed.
pub fn write_report(
    path: &Path,
    report: &Report,
    model: &dyn Model,
    answer: Option<Answer>,
    out: &mut Output,
) -> Result<(), Error> {
    out.flush();
    let mut page = Markup::begin(report.command, report.model);
    summary::write(&mut page, report, answer.as_ref());
    answer.iter().for_each(|answer| answer.write(&mut page));
    graph::write(&mut page, report, model);
    statistics::write(&mut page, report);
    save(path, page)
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
    save(path, page)
}

/// Replaces the page with the error that ended a run, so that an earlier run's verdicts are not taken for this one's.
#[derive(Clone)]
pub struct FailurePage {
    path: PathBuf,
    command: String,
    model: String,
}

impl FailurePage {
    /// There is none unless the command asks for a page.
    pub fn new(command: &str, source: &dyn Source, matches: &ArgMatches) -> Option<Self> {
        let path = matches.try_get_one::<PathBuf>("html").ok()??.clone();
        Some(Self { path, command: command.into(), model: source.choice(matches).join(" ") })
    }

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
            page.section("state", "In this state", |page| trace::write_state(page, state));
        }
        // The run's own error is the one to report.
        _ = save(&self.path, page);
    }
}

fn save(path: &Path, page: Markup) -> Result<(), Error> {
    let failed = |cause| Error::new(ErrorKind::Machine, format!("cannot write {}: {cause}", path.display()));
    fs::write(path, page.finish()).map_err(failed)
}

/// Says that `count` of something did not fit, if any did not.
fn left_out(page: &mut Markup, count: usize, noun: &str, remedy: &str) {
    if count > 0 {
        page.aside(format_args!("Left out: {}. {remedy}", counted(count as u64, noun)));
    }
}
