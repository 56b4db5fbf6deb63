//! `induction` and `abstraction`: the commands that test an argument for a property.

use std::fmt::Display;
use std::ops::RangeInclusive;

use clap::Args;
use serde::Serialize;
use tstate::{Error, Explorer, Verdict};

use crate::failure::Status;
use crate::html::AnswerPage;
use crate::options::SearchOptions;
use crate::run::{Builder, Run};
use crate::units::counted;

/// The ids of the shared options that mean nothing to a proof.
pub const REFUSED: &str = "store symmetry por audit constraint max_depth skip_last_level spill checkpoint \
                           checkpoint_every resume hosts rank secret_file processes peer_timeout coverage stats";

#[derive(Args)]
#[command(next_help_heading = "Induction")]
pub struct Induction {
    /// What every step should keep: an expression, or the name of one of the model's invariants
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    candidate: String,
    /// What the candidate should imply [default: the candidate]
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Narrow a field's declared range, as in x=-10..=10, or give a list its lengths, as in 'len(q)=0..3'
    #[arg(long, value_name = "FIELD=RANGE", value_parser = parse_range)]
    range: Vec<(String, RangeInclusive<i128>)>,
    #[command(flatten)]
    pub options: SearchOptions,
}

impl Induction {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        let goal = self.goal.as_ref().unwrap_or(&self.candidate);
        let answer = run.explorer().induction_text(&self.range, &self.candidate, goal)?;
        write(run, &answer);
        let (status, headline) = match answer.is_inductive_on_domain() {
            false => (Status::Violated, "The candidate is not inductive"),
            true if answer.state_missing_goal().is_some() => {
                (Status::Violated, "The candidate does not imply the goal")
            }
            true if answer.is_closed() => (Status::Success, "The goal is true of every reachable state"),
            true => (Status::Open, "The candidate is inductive over the domain, but runs may leave the domain"),
        };
        if let Some(path) = &run.options.html {
            let range = |(field, range): &(String, RangeInclusive<i128>)| format!("\nrange: {field}={range:?}");
            let ranges: String = self.range.iter().map(range).collect();
            let question = format!("candidate: {}\ngoal: {goal}{ranges}", self.candidate);
            let page = AnswerPage::new(run.invocation.command, run.loaded.name, status, headline);
            page.text("Question", question).text("Answer", &answer).save(path)?;
        }
        Ok(status)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Abstraction")]
pub struct Abstraction {
    /// A field of the abstract state, and the number or condition that it holds; can be repeated
    #[arg(long, value_name = "NAME=EXPRESSION", value_parser = parse_named, required = true)]
    keep: Vec<(String, String)>,
    /// The formula to check, over those fields and without fairness
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    ltl: String,
    /// Let every state also repeat
    #[arg(long)]
    stutter: bool,
    #[command(flatten)]
    pub options: SearchOptions,
}

impl Abstraction {
    pub fn run(&self, run: &Run) -> Result<Status, Error> {
        let report = run.explorer().with_if(self.stutter, Explorer::stutter).abstraction_text(&self.keep, &self.ltl)?;
        write(run, &report);
        let status = match report.verdict() {
            Verdict::Holds => Status::Success,
            Verdict::Violated => Status::Violated,
            _ => Status::Open,
        };
        if let Some(path) = &run.options.html {
            let headline = format!("{}: {}, without fairness", report.verdict(), self.ltl);
            let states = counted(report.states(), "state");
            let mut image = format!("{states}, mapped to {}", counted(report.abstract_states(), "abstract state"));
            image.extend(self.keep.iter().map(|(name, expression)| format!("\n{name} = {expression}")));
            image.extend(self.stutter.then_some("\nEvery state may also repeat."));
            let page = AnswerPage::new(run.invocation.command, run.loaded.name, status, headline).text("Image", image);
            let real = "The abstract counterexample is real: this run of the system maps to it";
            let spurious = "This abstract counterexample is spurious: no run of the system maps to it";
            let page = match (report.trace(), report.abstract_trace()) {
                (Some(trace), _) => page.trace(real, trace),
                (None, Some(trace)) => page.trace(spurious, trace),
                (None, None) => page,
            };
            page.save(path)?;
        }
        Ok(status)
    }
}

fn write(run: &Run, answer: &(impl Display + Serialize)) {
    run.begin_writing();
    if run.out.is_json() {
        run.out.field("model", run.loaded.name).fields(answer);
    } else {
        run.out.line(answer);
    }
    run.out.flush();
}

fn parse_named(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    match text.split_once('=').map(|(name, expression)| (name.trim(), expression)) {
        Some((name, expression)) if is_name(name) && !expression.starts_with('=') => {
            Ok((name.into(), expression.into()))
        }
        _ => Err("write a name, `=` and an expression, as in 'empty=len(q) == 0'".into()),
    }
}

fn parse_range(text: &str) -> Result<(String, RangeInclusive<i128>), String> {
    let parse = || {
        let (name, range) = text.split_once('=')?;
        let (start, end) = range.split_once("..")?;
        let last = match end.strip_prefix('=') {
            Some(last) => last.trim().parse().ok()?,
            None => end.trim().parse::<i128>().ok()?.checked_sub(1)?,
        };
        Some((name.trim().into(), start.trim().parse().ok()?..=last))
    };
    parse().ok_or_else(|| "write a field and a range, as in x=0..4 or x=-10..=10".into())
}
