//! Carries out the commands of `step`, and shows what each did.

use std::path::Path;

use serde::Serialize;
use tstate::{AnyModel, AnyState, Error, SavedTrace, Step, Stepper, Trace, Value};

use super::request::{HELP, Request};
use crate::failure::bad_input;
use crate::report::text::brief;
use crate::run::Run;
use crate::terminal::Tone;

const LISTED_STARTS: usize = 100;

pub struct Session<'a> {
    pub run: &'a Run<'a>,
    pub stepper: Stepper<'a, AnyModel<'a>>,
}

/// What a command gave. In JSON, it is an item of `commands`.
#[derive(Default, Serialize)]
pub struct Reply<'a> {
    command: &'a str,
    /// Why the model could not do as it was told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<Step<AnyState>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Trace<AnyState>>,
    depth: usize,
    state: Option<Value>,
    remarks: Vec<String>,
}

impl Session<'_> {
    pub fn obey<'l>(&mut self, command: &'l str, request: Request) -> Result<Reply<'l>, Error> {
        let stepper = &mut self.stepper;
        let mut reply = Reply { command, ..Reply::default() };
        match request {
            Request::List => reply.steps = Some(stepper.steps()?),
            Request::Take(position) => stepper.take(position)?,
            Request::TakeAction(action) => stepper.take_action(action)?,
            Request::Back(steps) => stepper.back(steps),
            Request::Until(condition) => {
                let refusal = || {
                    format!("`{condition}` is true in no state that can be reached from here, within any constraint")
                };
                reply.refusal = (!stepper.run_to(condition)?).then(refusal);
            }
            Request::Print(expression) => reply.value = Some(stepper.evaluate(expression)?),
            Request::Trace => reply.trace = Some(stepper.trace()?),
            Request::Starts => reply.steps = Some(stepper.initial_states(LISTED_STARTS)?),
            Request::Start(position) => stepper.restart(position)?,
            Request::Save(path) => {
                let real = |path: &str| Path::new(path).canonicalize().ok();
                if real(path).is_some() && real(path) == real(self.run.loaded.name) {
                    return Err(bad_input(format!("cannot write {path}: it is the model")));
                }
                SavedTrace::new(&stepper.trace()?).save(path)?;
            }
            Request::Load(path) => {
                if let Err(divergence) = stepper.load(&SavedTrace::from_path(path)?) {
                    divergence.error().cloned().map_or(Ok(()), Err)?;
                    reply.refusal = Some(format!("{path} does not replay: {divergence}"));
                }
            }
            Request::State | Request::Help | Request::Quit => {}
        }
        reply.depth = stepper.depth();
        reply.state = Some(stepper.current().fields().clone());
        // A state that the model cannot expand is still one to look at, and to go back from.
        reply.remarks = stepper.remarks().unwrap_or_else(|error| vec![format!("Here {}.", error.message())]);
        Ok(reply)
    }

    /// Shows `reply` as text. The command began at the step `before`, whose number is `depth`.
    pub fn show(&self, request: Request, reply: &Reply, before: &Step<AnyState>, depth: usize) -> Result<(), Error> {
        let out = self.run.out;
        let state = self.shown(&self.stepper.current());
        if let Some(refusal) = &reply.refusal {
            out.marked(Tone::Bad, "no", format_args!(": {refusal}"));
            return Ok(());
        }
        let listed = reply.steps.as_deref().unwrap_or_default();
        match request {
            Request::List => self.write_rows(listed.iter().map(|step| self.row(&state, step)), 1, ""),
            Request::Starts => {
                self.write_rows(listed.iter().map(|start| (String::new(), brief(&self.shown(start)))), 1, "");
                if listed.len() == LISTED_STARTS {
                    out.line("  and perhaps more");
                }
            }
            Request::Take(_) | Request::TakeAction(_) => {
                let row = self.row(&self.shown(before), &self.stepper.current());
                self.write_rows([row].into_iter(), reply.depth, "step ");
            }
            Request::Until(_) if reply.depth == depth => out.line("It is true here."),
            Request::Until(_) => {
                let trace = self.stepper.trace()?;
                let rows = trace.steps()[depth..].windows(2).map(|pair| self.row(&self.shown(&pair[0]), &pair[1]));
                self.write_rows(rows, depth + 1, "step ");
            }
            Request::Back(_) | Request::Start(_) | Request::Load(_) | Request::State => {
                out.marked(Tone::Heading, &format!("at step {}", reply.depth), format_args!(": {}", brief(&state)));
            }
            Request::Print(_) => reply.value.iter().for_each(|value| out.line(value)),
            Request::Trace => reply.trace.iter().for_each(|trace| out.line(format_args!("{trace:#}"))),
            Request::Save(path) => out.line(format_args!("The trace is saved in {path}.")),
            Request::Help => out.line(HELP),
            Request::Quit => {}
        }
        if moves(request) || matches!(request, Request::State) || matches!(request, Request::List) && listed.is_empty()
        {
            reply.remarks.iter().for_each(|remark| out.marked(Tone::Doubtful, remark, ""));
        }
        Ok(())
    }

    fn shown(&self, step: &Step<AnyState>) -> Value {
        self.stepper.shown_step(step).fields().clone()
    }

    /// The label of `step`, and what it changes in the state `from`.
    fn row(&self, from: &Value, step: &Step<AnyState>) -> (String, String) {
        let step = self.stepper.shown_step(step);
        let action = step.action().map_or("-".into(), ToString::to_string);
        let label = step.contents().iter().fold(action, |action, contents| format!("{action} {contents}"));
        let changes: Vec<_> = from.changes(step.fields()).iter().map(ToString::to_string).collect();
        (label, if changes.is_empty() { "(no change)".into() } else { changes.join(", ") })
    }

    fn write_rows(&self, rows: impl Iterator<Item = (String, String)>, first: usize, noun: &str) {
        let rows: Vec<_> = rows.collect();
        let digits = (first + rows.len()).saturating_sub(1).to_string().len() + if noun.is_empty() { 2 } else { 0 };
        let width = rows.iter().map(|(label, _)| label.chars().count() + 2).max().unwrap_or(0).min(34);
        for (number, (label, text)) in (first..).zip(rows) {
            let label = if label.is_empty() { label } else { format!("{:width$}", label + "  ") };
            self.run.out.line(format_args!("{noun}{number:digits$}  {label}{text}"));
        }
    }
}

/// Whether the command may lead to another state.
pub fn moves(request: Request) -> bool {
    use Request::*;
    matches!(request, Take(_) | TakeAction(_) | Back(_) | Until(_) | Start(_) | Load(_))
}
