//! Whether the log of a real system is a run of its model.
//!
//! A line need not say which step was taken, so all the states that the model could be in are followed at once. Nothing
//! else is kept from one line to the next.

mod fields;
mod labels;
mod mismatch;
mod reader;
mod tracker;
mod validation;

use std::io::BufRead;
use std::time::Duration;

use tstate_analysis::expression::suggestion;
use tstate_core::Run;
use tstate_core::model::{Model, describe};
use tstate_core::options::Options;
use tstate_core::rules::Setting;
use tstate_core::search::Plan;
use tstate_core::summary::{counted, grouped};

use self::fields::FieldNames;
use self::labels::{ActionNames, WantedLabel};
use self::mismatch::Mismatch;
use self::reader::Reader;
use self::tracker::{Tracker, Work};
pub use self::validation::Validation;
use crate::any_model::Explorable;
use crate::explorer::Explorer;
use crate::job::{Job, constrained};
use crate::{Action, Error, ErrorKind, Phase};

/// If a model does not list its actions, this many of its states are searched for one that a log names.
const SEARCHED_STATES: u64 = 100_000;

impl<S: Explorable> Explorer<'_, S> {
    /// Says whether some run of the model matches a log, which messages call `name`. It checks no property.
    ///
    /// A line is one JSON object, for one step: `{"action": "prepare", "process": 1, "state": {"tm": "Undecided"}}`. Each
    /// entry may be missing, and `state` gives any of the fields after the step. Up to `unlogged` other steps may come
    /// before each line. The log is read once, in memory that does not grow with its length.
    ///
    /// ```
    /// use tstate::{Explorer, Sink, System};
    ///
    /// struct Clock;
    ///
    /// impl System for Clock {
    ///     type State = u8;
    ///     fn init(&self, out: &mut Sink<u8>) {
    ///         out.push(0);
    ///     }
    ///     fn succ(&self, hour: &u8, out: &mut Sink<u8>) {
    ///         out.step("tick", (hour + 1) % 12);
    ///     }
    /// }
    ///
    /// let log = "{\"action\": \"tick\"}\n{\"state\": {\"state\": 3}}\n".as_bytes();
    /// assert_eq!(Explorer::new(&Clock).validate("clock.log", log, 0)?.differs_at(), Some(2));
    /// Explorer::new(&Clock).validate("clock.log", log, 1)?.assert_accepted();
    /// # Ok::<(), tstate::Error>(())
    /// ```
    ///
    /// # Errors
    /// With its number, if a line is broken or names a field or an action that the model lacks. Otherwise if the model
    /// fails. A limit is no error: [`max_states`](Self::max_states) bounds the states that are possible at one time.
    pub fn validate(self, name: &str, mut log: impl BufRead, unlogged: u64) -> Result<Validation, Error> {
        validate(&self.job, self.system.bind(self.spec).model(), name, &mut log, unlogged)
    }
}

fn validate(
    job: &Job,
    model: &dyn Model,
    name: &str,
    log: &mut dyn BufRead,
    unlogged: u64,
) -> Result<Validation, Error> {
    let model = constrained(model, &job.constraints)?;
    let run = job.start(&model, &job.options.budget(), [(Setting::Validation, String::new())])?;
    run.budget.enter(Phase::Exploring);
    let mut answer = Validation {
        name: name.into(),
        steps: 0,
        mismatch: None,
        limit: None,
        work: Work::default(),
        warnings: Vec::new(),
        elapsed: Duration::ZERO,
        peak_memory_bytes: 0,
    };
    let mut tracker = Tracker::new(&run, unlogged);
    if let Err(error) = follow(&run, &mut tracker, &mut Reader::new(log), &mut answer) {
        let ErrorKind::Incomplete(stop) = error.kind() else { return Err(error) };
        answer.limit = Some(stop);
    }
    if answer.mismatch.is_some() && tracker.work.dropped > 0 {
        answer.warnings.push("a constraint dropped steps, so a run that leaves it may still match".into());
    }
    answer.work = tracker.work;
    answer.elapsed = run.budget.progress().elapsed;
    answer.peak_memory_bytes = run.budget.peak_bytes();
    Ok(answer)
}

/// Reads to the end of the log, or to its first mismatch.
fn follow(run: &Run, tracker: &mut Tracker, reader: &mut Reader, answer: &mut Validation) -> Result<(), Error> {
    let model = run.model;
    tracker.start()?;
    let first = tracker.possible.keys.iter().next();
    let first = first.ok_or_else(|| Error::new(ErrorKind::Input, "the model has no initial state"))?;
    let field_names = FieldNames::new(model, &describe(&mut *model.cursor(false), first)?);
    let action_names = ActionNames::new(model);
    let mut silent_lines = 0;
    loop {
        let has_line = reader.advance();
        let line = reader.line;
        let broken = |why: String| Error::new(ErrorKind::Input, format!("{}: line {line}: {why}", answer.name));
        // A reader that waits for its input may give up because the run has ended.
        if !has_line.map_err(|why| run.budget.check().map_or_else(Error::from, |()| broken(why)))? {
            break;
        }
        let Some(entry) = reader.entry().map_err(broken)? else {
            run.budget.check()?;
            continue;
        };
        let label = action_names.bind(&entry);
        let fields = field_names.bind(&entry.fields).map_err(broken)?;
        if !tracker.follow(&label, &fields)? {
            let doubt = entry.action.map_or(Ok(None), |name| check_action(run, &name, &label)).map_err(broken)?;
            let line = (line, reader.text().map_err(broken)?);
            answer.mismatch = Some(Mismatch::new(model, &run.budget, line, (&label, &fields), &tracker.possible.keys)?);
            answer.warnings.extend(doubt);
            return Ok(());
        }
        answer.steps += 1;
        silent_lines += u64::from(entry.action.is_none() && entry.process.is_none() && fields.is_empty());
    }
    if answer.steps == 0 {
        answer.warnings.push("the log has no step".into());
    } else if silent_lines > 0 {
        let lines = counted(silent_lines, "line");
        answer.warnings.push(format!("{lines} gave no `action`, `process` or `state`, and so matched any step"));
    }
    Ok(())
}

/// Fails if the model surely has no action `name`. Gives a warning if none was found in a part of its states.
fn check_action(run: &Run, name: &str, label: &WantedLabel) -> Result<Option<String>, String> {
    let model = run.model;
    let mut actions = model.declared().actions.clone();
    let mut is_all = !actions.is_empty();
    if !is_all {
        let options = Options { coverage: true, max_states: Some(SEARCHED_STATES), ..Options::default() };
        // What goes wrong away from the log's run does not change the answer.
        let Ok(outcome) = Run { options: &options, ..run.clone() }.search(&Plan::default()) else { return Ok(None) };
        is_all = outcome.stopped_by.is_none() && outcome.dropped == 0;
        actions.extend(outcome.coverage.into_iter().flatten().map(|(action, _)| action));
    }
    if actions.iter().any(|action| label.has_name(model.names().intern(action.name()))) {
        return Ok(None);
    }
    let name: String = name.chars().take(100).collect();
    let advice = suggestion(&name, actions.iter().map(Action::name));
    match (is_all, model.declared().actions.is_empty()) {
        (true, false) => Err(format!("the model has no action `{name}`{advice}")),
        (true, true) => Err(format!("the model has no action `{name}` in any reachable state{advice}")),
        (false, _) => {
            let states = grouped(SEARCHED_STATES);
            Ok(Some(format!("a search of up to {states} states met no action `{name}`{advice}")))
        }
    }
}
