//! `tests`: traces that together cover the model, to run against its implementation.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use tstate::{AnyModel, Cover, Error, ErrorKind, Explorer, SavedTrace, Stop, TestSuite};

use crate::failure::{Status, bad_input};
use crate::html::AnswerPage;
use crate::options::SearchOptions;
use crate::run::{Builder, Run};
use crate::terminal::Tone;
use crate::units::{counted, grouped, parse_count};

/// How many tests the text shows, and how many of the items that they do not cover.
const SHOWN: usize = 10;

/// How many of those items JSON lists.
const LISTED: usize = 1000;

#[derive(Clone, Copy, ValueEnum)]
enum Coverage {
    Edges,
    Actions,
    States,
}

#[derive(Args)]
#[command(next_help_heading = "Tests")]
pub struct Tests {
    /// What the tests must include
    #[arg(long, value_enum, default_value = "edges")]
    cover: Coverage,
    /// The most steps of a test [default: 100, or more in a deep model]
    #[arg(long, value_name = "N", value_parser = parse_count, conflicts_with = "max_depth")]
    max_length: Option<u64>,
    /// Save each test in this directory, as a trace for `replay`
    #[arg(long = "output", short = 'o', value_name = "DIR", value_hint = ValueHint::DirPath)]
    directory: Option<PathBuf>,
    #[command(flatten)]
    pub options: SearchOptions,
}

type Suite<'a> = TestSuite<'a, AnyModel<'a>>;

impl Tests {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        self.directory.as_deref().map(prepare).transpose()?;
        let (cover, noun) = match self.cover {
            Coverage::Edges => (Cover::Edges, "edge"),
            Coverage::Actions => (Cover::Actions, "action"),
            Coverage::States => (Cover::States, "state"),
        };
        let suite = run.explorer().with_each(self.max_length, Explorer::max_depth).tests(cover)?;
        run.begin_writing();
        let cut = self.write_tests(&suite, run)?;
        let headline = headline(&suite, noun);
        let missed = missed(&suite, noun)?;
        if run.out.is_json() {
            let uncovered = suite.uncovered().take(LISTED).collect::<Result<Vec<_>, _>>()?;
            let out = run.out.field("test_count", suite.len()).field("covered", suite.covered());
            out.field("uncovered_count", suite.uncovered_count()).field("uncovered", uncovered);
        } else {
            missed.iter().for_each(|items| run.out.marked(Tone::Doubtful, "not covered", format_args!(": {items}\n")));
            run.out.marked(Tone::Heading, &headline, "");
        }
        let mut report = suite.report().clone();
        match (cut, &self.directory) {
            (Some((written, _)), _) => report.warn(format!("only {} of the tests were written", grouped(written))),
            (None, Some(directory)) => report.warn(format!("the tests are saved in {}", directory.display())),
            (None, None) if suite.len() > SHOWN && !run.out.is_json() => {
                report.warn(format!("these are the first {SHOWN} tests; --output DIR or --json gives them all"));
            }
            (None, None) => {}
        }
        report.extend_to(run.budget, cut.map(|(_, stop)| stop));
        run.conclude(&report, None)?;
        let status = if suite.is_complete() && cut.is_none() { Status::Success } else { Status::Open };
        if let Some(path) = &run.options.html {
            run.out.flush();
            let page = AnswerPage::new(run.invocation.command, run.loaded.name, status, headline);
            let mut tests = String::new();
            for (number, trace) in (1..).zip(suite.traces().take(SHOWN)) {
                tests += &format!("test {number} of {}\n{}\n\n", grouped(suite.len() as u64), trace?);
            }
            let page = page.text("Graph", &report).with_each(missed, |page, items| page.text("Uncovered", items));
            page.text("Tests", tests).save(path)?;
        }
        Ok(status)
    }

    /// If a limit ends the writing, gives how many were written, and the limit.
    fn write_tests(&self, suite: &Suite, run: &Run) -> Result<Option<(u64, Stop)>, Error> {
        let out = run.out;
        let digits = suite.len().to_string().len();
        let wanted = if out.is_json() || self.directory.is_some() { usize::MAX } else { SHOWN };
        if out.is_json() {
            out.list("tests");
        }
        for (number, trace) in (1..).zip(suite.traces().take(wanted)) {
            let trace = trace?;
            if let Err(stop) = run.budget.check() {
                return Ok(Some((number - 1, stop)));
            } else if out.is_closed() && self.directory.is_none() {
                break;
            }
            if let Some(directory) = &self.directory {
                let path = directory.join(format!("test-{number:0digits$}.json"));
                let failed =
                    |cause| Error::new(ErrorKind::Machine, format!("cannot write {}: {cause}", path.display()));
                fs::write(&path, SavedTrace::new(&trace).to_json()).map_err(failed)?;
            }
            if out.is_json() {
                out.item(&trace);
            } else if self.directory.is_none() {
                let steps = counted(trace.steps().len() as u64 - 1, "step");
                out.marked(Tone::Heading, &format!("test {number}"), format_args!(": {steps}\n{trace}\n"));
            }
        }
        Ok(None)
    }
}

/// Makes the directory. One that has tests already is refused, since those of an older model would stay among the new.
fn prepare(directory: &Path) -> Result<(), Error> {
    let refuse = |why: String| bad_input(format!("cannot write to {}: {why}", directory.display()));
    let entries = fs::create_dir_all(directory).and_then(|()| fs::read_dir(directory));
    let mut names = entries.map_err(|cause| refuse(cause.to_string()))?.flatten().map(|entry| entry.file_name());
    let is_test = |name: &str| name.starts_with("test-") && name.ends_with(".json");
    match names.find(|name| is_test(&name.to_string_lossy())) {
        Some(name) => Err(refuse(format!("it has tests already, such as {}; remove them first", name.display()))),
        None => Ok(()),
    }
}

/// The number of items that the tests miss, and the first of them on a line each.
fn missed(suite: &Suite, noun: &str) -> Result<Option<String>, Error> {
    let count = suite.uncovered_count();
    let mut lines = vec![counted(count, noun)];
    lines.extend(suite.uncovered().take(SHOWN).collect::<Result<Vec<_>, _>>()?);
    lines.extend((count > SHOWN as u64).then(|| format!("and {} more", grouped(count - SHOWN as u64))));
    Ok((count > 0).then(|| lines.join("\n  ")))
}

fn headline(suite: &Suite, noun: &str) -> String {
    let missing = suite.uncovered_count();
    let share = match (missing, suite.is_complete()) {
        (0, true) => "all ".into(),
        (_, true) => format!("{} of the ", grouped(suite.covered())),
        (_, false) => format!("{} of at least ", grouped(suite.covered())),
    };
    let tests = counted(suite.len() as u64, "test");
    let items = counted(suite.covered() + missing, noun);
    let steps = counted(suite.lengths().sum::<usize>() as u64, "step");
    let longest = grouped(suite.lengths().max().unwrap_or(0) as u64);
    format!("{tests} for {share}{items}: {steps} in all, and {longest} in the longest")
}
