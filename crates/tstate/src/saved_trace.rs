//! A trace as a file, so that a counterexample can become a regression test, of the model or of the real thing.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display, Formatter};
use std::path::Path;

use serde_json::value::RawValue;
use tstate_core::details::details;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Model, Successors, describe, expand, guard};
use tstate_core::trace::{self, closing_up_to_view, from_steps, map_states};

use crate::any_model::Explorable;
use crate::job::constrained;
use crate::{Action, Error, ErrorKind, Pack, Step, Trace, Value};

const FORMAT: &str = "tstate-trace";
/// Version 2 adds `contents` and `up_to_view`. A trace with neither is written as version 1, which more programs read.
const VERSION: i128 = 2;
const MAX_NESTING: usize = 256;

/// How many differing fields, or enabled actions, a message names.
const NAMED: usize = 8;

/// A trace that no longer depends on its model's types: the actions, and the fields of each state.
///
/// ```
/// use tstate::{Explorer, SavedTrace, Sink, System};
///
/// struct Counter(u8);
///
/// impl System for Counter {
///     type State = u8;
///     fn init(&self, out: &mut Sink<u8>) {
///         out.push(0);
///     }
///     fn succ(&self, n: &u8, out: &mut Sink<u8>) {
///         out.step("add", (n + 1).min(self.0));
///     }
/// }
///
/// let report = Explorer::new(&Counter(9)).invariant("small", |&n| n < 3).run()?;
/// let json = SavedTrace::new(report.assert_violated("small")).to_json();
///
/// let saved = SavedTrace::from_bytes("bug.json", json)?;
/// assert!(saved.replay(&Counter(9)).is_ok());
/// assert_eq!(saved.replay(&Counter(2)).unwrap_err().step(), 3);
/// # Ok::<(), tstate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedTrace {
    /// Its fields are [`plain`].
    trace: Trace<()>,
    stutter: bool,
}

/// The first step at which a replay differs from a [`SavedTrace`].
#[derive(Clone)]
pub struct Divergence {
    step: usize,
    message: String,
    /// The model's own failure, if that is what ended the replay.
    failure: Option<Error>,
}

impl SavedTrace {
    /// The actions, contents and fields of `from`.
    pub fn new<S>(from: &Trace<S>) -> Self {
        let saved =
            |step: &Step<S>| trace::step(step.action().cloned(), (), plain(step.fields()), step.contents().map(plain));
        let trace = from_steps(from.steps().iter().map(saved), from.loop_start());
        Self { trace: closing_up_to_view(trace, from.closes_up_to_view()), stutter: false }
    }

    /// Records that the trace was found with stuttering, so that any state may repeat, not only a dead end.
    #[must_use]
    pub fn stutter(self) -> Self {
        Self { stutter: true, ..self }
    }

    /// The text of the file, with one step a line.
    pub fn to_json(&self) -> String {
        let line = |step: &Step<()>| {
            let name = step.action().map_or(Value::Null, |action| Value::Text(action.name().into())).to_json();
            let process = step.action().and_then(Action::process).map(|index| format!(r#""process":{index},"#));
            let contents = step.contents().map(|contents| format!(r#""contents":{},"#, contents.to_json()));
            let optional: String = process.into_iter().chain(contents).collect();
            format!(r#"{{"action":{name},{optional}"state":{}}}"#, step.fields().to_json())
        };
        let steps = self.trace.steps().iter().map(line).collect::<Vec<_>>().join(",\n");
        let start = self.trace.loop_start().map_or("null".into(), |start| start.to_string());
        let up_to_view = if self.trace.closes_up_to_view() { r#","up_to_view":true"# } else { "" };
        let is_plain = up_to_view.is_empty() && self.trace.steps().iter().all(|step| step.contents().is_none());
        let version = if is_plain { 1 } else { VERSION };
        let stutter = self.stutter;
        let head =
            format!(r#""format":"{FORMAT}","version":{version},"stutter":{stutter},"loop_start":{start}{up_to_view}"#);
        format!("{{{head},\"steps\":[\n{steps}\n]}}\n")
    }

    /// Writes the file at `path`, replacing any that is there.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let failed =
            |cause| Error::new(ErrorKind::Machine, format!("cannot write {}: {cause}", path.as_ref().display()));
        crate::write_whole(&path, |file| std::io::Write::write_all(file, self.to_json().as_bytes())).map_err(failed)
    }

    /// Reads the file at `path`. Errors are those of [`Self::from_bytes`], or say why the file cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let failed = |cause| Error::new(ErrorKind::Input, format!("cannot read {name}: {cause}"));
        Self::from_bytes(&name, std::fs::read(path).map_err(failed)?)
    }

    /// Reads the contents of a file, which errors call `name`. The order of fields does not matter.
    ///
    /// # Errors
    /// If it is not UTF-8 JSON, is not a saved trace, has a later version, or nests more than 256 deep.
    pub fn from_bytes(name: &str, contents: impl AsRef<[u8]>) -> Result<Self, Error> {
        let read = || {
            let text = str::from_utf8(contents.as_ref()).map_err(|cause| format!("{cause}; save the file as UTF-8"))?;
            let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
            Self::from_value(&parse(json.map_err(|cause| format!("it is not JSON: {cause}"))?, 0)?)
        };
        read().map_err(|cause| Error::new(ErrorKind::Input, format!("{name}: {cause}")))
    }

    fn from_value(file: &Value) -> Result<Self, String> {
        match (entry(file, "format"), entry(file, "version")) {
            (Value::Name(format), Value::Int(1..=VERSION)) if format == FORMAT => {}
            (Value::Name(format), version) if format == FORMAT => {
                return Err(format!(
                    "its version is {}, and this tstate reads up to version {VERSION}",
                    version.to_json()
                ));
            }
            _ => return Err(format!(r#"it is not a saved trace, which has "format": "{FORMAT}""#)),
        }
        let steps = match entry(file, "steps") {
            Value::List(steps) if !steps.is_empty() => steps,
            _ => return Err("`steps` must be a list of one step or more".into()),
        };
        let read = |(index, step)| read_step(step, index == 0).map_err(|cause| format!("step {index}: {cause}"));
        let steps: Vec<_> = steps.iter().enumerate().map(read).collect::<Result<_, _>>()?;
        let loop_start = index(file, "loop_start")?;
        let last = steps.len() - 1;
        let up_to_view = flag(file, "up_to_view")? && loop_start.is_some();
        if loop_start.is_some_and(|start| start >= last || steps[start].fields() != steps[last].fields() && !up_to_view)
        {
            return Err("`loop_start` must be an earlier step with the same state as the last".into());
        }
        Ok(Self {
            trace: closing_up_to_view(from_steps(steps, loop_start), up_to_view),
            stutter: flag(file, "stutter")?,
        })
    }

    /// Follows the trace through `system`, and gives it back with its states.
    ///
    /// # Errors
    /// At the first step that the system cannot take with that action to that state, or where it panics.
    pub fn replay<S: Explorable>(&self, system: &S) -> Result<Trace<S::State>, Divergence> {
        let bound = system.bind(system.declarations());
        let model = constrained(bound.model(), &[]).map_err(|error| self.fail(0, error))?;
        Ok(map_states(self.follow(&model)?, |key| bound.unpack(key.key())))
    }

    /// Drives a real implementation. `take` is given each step and its index, performs it, and reports the state that
    /// the implementation is then in. Step 0 is the start, and a later step with no action is unlabelled or a repeat.
    /// A lasso's loop is run once.
    ///
    /// # Errors
    /// At the first step where `take` fails, or reports a state with other fields than the trace has.
    pub fn replay_with<T: Pack, E: Display>(
        &self,
        mut take: impl FnMut(usize, &Step<()>) -> Result<T, E>,
    ) -> Result<(), Divergence> {
        for (index, step) in self.trace.steps().iter().enumerate() {
            let state = take(index, step).map_err(|cause| self.diverge(index, format!("it failed: {cause}")))?;
            let found = plain(&state.value());
            let wrapped = Value::Struct(vec![("state".into(), found.clone())]);
            if found != *step.fields() && wrapped != *step.fields() {
                let found = if matches!(T::shape(), crate::Shape::Struct(_)) { found } else { wrapped };
                return Err(self.diverge(index, differences(step.fields(), &found)));
            }
        }
        Ok(())
    }

    pub(crate) fn follow(&self, model: &dyn Model) -> Result<Trace<OwnedKey>, Divergence> {
        let mut cursor = model.cursor(true);
        let mut steps = Vec::<Step<OwnedKey>>::new();
        for (index, step) in self.trace.steps().iter().enumerate() {
            let mut search = Search { cursor: &mut *cursor, wanted: step.fields(), found: None, nearest: None };
            let excuse = match steps.last() {
                None => search.among_initial(model),
                Some(from) => search.among_successors(model, from.state().key(), step.action(), self.stutter),
            };
            let excuse = excuse.map_err(|error| self.fail(index, error))?;
            let Search { found, nearest, .. } = search;
            let why = || nearest.map_or(excuse, |(_, nearest)| differences(step.fields(), &nearest));
            let (key, fields) = found.ok_or_else(|| self.diverge(index, why()))?;
            let contents =
                steps.last().map_or(Ok(None), |from| self.contents(&mut *cursor, from.state(), index, &key))?;
            steps.push(trace::step(step.action().cloned(), key, fields, contents));
        }
        let Some(start) = self.trace.loop_start() else { return Ok(from_steps(steps, None)) };
        let last = steps.len() - 1;
        let ends = [steps[start].state(), steps[last].state()];
        // A state's fields need not show all of it.
        let cause = match self.trace.closes_up_to_view() {
            false => (ends[0] != ends[1]).then_some("the state only looks like that of"),
            true if model.declared().hidden.is_empty() => {
                Some("the model declares no view by which the state is that of")
            }
            true => {
                let is_closed = have_one_view(&mut *cursor, ends).map_err(|error| self.fail(last, error))?;
                (!is_closed).then_some("the state has another view than that of")
            }
        };
        match cause {
            Some(cause) => Err(self.diverge(last, format!("{cause} step {start}, so there is no loop"))),
            None => Ok(closing_up_to_view(from_steps(steps, Some(start)), self.trace.closes_up_to_view())),
        }
    }

    /// The model's contents for the step at `index`, between two states. They must be the trace's, if that has any.
    fn contents(
        &self,
        cursor: &mut dyn Cursor,
        from: &OwnedKey,
        index: usize,
        to: &OwnedKey,
    ) -> Result<Option<Value>, Divergence> {
        let step = &self.trace.steps()[index];
        let ways = details(cursor, from).map_err(|error| self.fail(index, error))?.steps.into_iter();
        let ways = ways.filter(|way| way.action.as_ref() == step.action() && way.key.as_ref() == Some(to));
        let found: Vec<_> = ways.filter_map(|way| way.contents).collect();
        let Some(wanted) = step.contents() else { return Ok(found.into_iter().next()) };
        found.iter().find(|contents| plain(contents) == *wanted).cloned().map(Some).ok_or_else(|| {
            let own = found.first().map_or("no contents".into(), |contents| format!("the contents {contents}"));
            self.diverge(index, format!("it has {own} where the trace has {wanted}"))
        })
    }

    fn fail(&self, step: usize, error: Error) -> Divergence {
        Divergence { failure: Some(error.clone()), ..self.diverge(step, error.to_string()) }
    }

    fn diverge(&self, step: usize, cause: String) -> Divergence {
        let unnamed = if step == 0 { "the start" } else { "no action" };
        let action = self.trace.steps()[step].action().map_or(unnamed.into(), Action::to_string);
        Divergence { step, message: format!("step {step} ({action}) differs: {cause}"), failure: None }
    }
}

fn have_one_view(cursor: &mut dyn Cursor, states: [&OwnedKey; 2]) -> Result<bool, Error> {
    let mut views = Keys::default();
    for state in states {
        guard(|| {
            cursor.load(state.key());
            cursor.steps().view(None, &mut views)
        })??;
    }
    Ok(views.get(0) == views.get(1))
}

/// Looks for one step's state. If it is not found, the candidate with the fewest differences explains why.
struct Search<'a> {
    cursor: &'a mut dyn Cursor,
    wanted: &'a Value,
    found: Option<(OwnedKey, Value)>,
    nearest: Option<(usize, Value)>,
}

impl Search<'_> {
    fn consider<'k>(&mut self, keys: impl IntoIterator<Item = Key<'k>>) -> Result<(), Error> {
        for key in keys {
            let fields = describe(self.cursor, key)?;
            let candidate = plain(&fields);
            let distance = self.wanted.changes(&candidate).len();
            if distance == 0 {
                self.found = Some((key.owned(), fields));
                break;
            } else if self.nearest.as_ref().is_none_or(|(least, _)| distance < *least) {
                self.nearest = Some((distance, candidate));
            }
        }
        Ok(())
    }

    /// Both searches give what to say if there was no candidate at all.
    fn among_initial(&mut self, model: &dyn Model) -> Result<String, Error> {
        let mut result = Ok(());
        model.initial(&mut |keys| {
            result = self.consider(keys.iter());
            result.is_ok() && self.found.is_none()
        })?;
        result.map(|()| "the model has no initial state".into())
    }

    fn among_successors(
        &mut self,
        model: &dyn Model,
        from: Key,
        action: Option<&Action>,
        stutter: bool,
    ) -> Result<String, Error> {
        let mut successors = Successors::default();
        expand(self.cursor, from, &mut successors)?;
        let mut actions: Vec<_> = successors.actions.iter().map(|id| id.map(|id| model.names().action(id))).collect();
        let taken = successors.keys.iter().zip(&actions).filter(|(_, label)| label.as_ref() == action);
        let repeat = (action.is_none() && (stutter || successors.is_dead_end())).then_some(from);
        self.consider(taken.map(|(key, _)| key).chain(repeat))?;

        actions.sort();
        actions.dedup();
        let name = |action: &Option<Action>| action.as_ref().map_or("an unlabelled step".into(), Action::to_string);
        Ok(match &actions[..] {
            [] => "the state before it is a dead end".into(),
            actions => format!("the model cannot take it there, only {}", some_of(actions.iter().map(name), ", ")),
        })
    }
}

fn differences(wanted: &Value, found: &Value) -> String {
    let changes = wanted.changes(found);
    let describe = |change: &crate::Change| {
        let place = if change.path().is_empty() { "the state" } else { change.path() };
        format!("{place} is {} where the trace has {}", change.after(), change.before())
    };
    some_of(changes.iter().map(describe), "; ")
}

fn some_of(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = (items.len() > NAMED).then(|| format!("and {} more", items.len() - NAMED));
    items.take(NAMED).chain(more).collect::<Vec<_>>().join(separator)
}

/// What is left of `value` after a trip through JSON, with fields in the order of their names.
fn plain(value: &Value) -> Value {
    match value {
        Value::Text(text) => Value::Name(text.clone()),
        Value::Variant(name, inner) => Value::Struct(vec![(name.clone(), plain(inner))]),
        Value::Struct(fields) => {
            let sorted: BTreeMap<_, _> = fields.iter().map(|(name, value)| (name.clone(), plain(value))).collect();
            Value::Struct(sorted.into_iter().collect())
        }
        Value::Tuple(items) | Value::List(items) | Value::Set(items) => Value::List(items.iter().map(plain).collect()),
        Value::Map(entries) => {
            Value::List(entries.iter().map(|(key, value)| Value::List(vec![plain(key), plain(value)])).collect())
        }
        _ => value.clone(),
    }
}

/// `json` as a [`plain`] value. `serde_json::Value` would round an integer of more than 64 bits.
pub(crate) fn parse(json: &RawValue, depth: usize) -> Result<Value, String> {
    let text = json.get();
    let malformed = |cause: serde_json::Error| cause.to_string();
    Ok(match text.as_bytes().first() {
        _ if depth > MAX_NESTING => return Err(format!("it nests more than {MAX_NESTING} deep")),
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(malformed)?;
            let field = |(name, value)| Ok((name, parse(value, depth + 1)?));
            Value::Struct(fields.into_iter().map(field).collect::<Result<_, String>>()?)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(malformed)?;
            Value::List(items.into_iter().map(|item| parse(item, depth + 1)).collect::<Result<_, _>>()?)
        }
        Some(b'"') => Value::Name(serde_json::from_str(text).map_err(malformed)?),
        Some(b't' | b'f') => Value::Bool(text == "true"),
        Some(b'n') => Value::Null,
        _ => Value::Int(text.parse().map_err(|_| format!("{text} is not a whole number of at most 128 bits"))?),
    })
}

/// The entry `name` of an object. One that is missing is null.
fn entry<'a>(object: &'a Value, name: &str) -> &'a Value {
    let Value::Struct(fields) = object else { return &Value::Null };
    fields.iter().find(|field| field.0 == name).map_or(&Value::Null, |field| &field.1)
}

fn index(object: &Value, name: &str) -> Result<Option<usize>, String> {
    match entry(object, name) {
        Value::Null => Ok(None),
        &Value::Int(index) if usize::try_from(index).is_ok() => Ok(Some(index as usize)),
        other => Err(format!("`{name}` must be null or a whole number from 0, not {}", other.to_json())),
    }
}

fn flag(object: &Value, name: &str) -> Result<bool, String> {
    match entry(object, name) {
        Value::Null => Ok(false),
        Value::Bool(value) => Ok(*value),
        _ => Err(format!("`{name}` must be true or false")),
    }
}

fn read_step(step: &Value, is_first: bool) -> Result<Step<()>, String> {
    let action = match (entry(step, "action"), index(step, "process")?) {
        (Value::Null, None) => None,
        _ if is_first => return Err("the first step is the start, so it has no action".into()),
        (Value::Name(name), None) => Some(Action::new(name)),
        (Value::Name(name), Some(process)) => Some(Action::new((name, process))),
        _ => return Err("`action` must be a name, or null with no `process`".into()),
    };
    // Contents may be null, which is not the same as having none.
    let entries = if let Value::Struct(entries) = step { &entries[..] } else { &[] };
    let contents = entries.iter().find(|entry| entry.0 == "contents").map(|entry| entry.1.clone());
    match entry(step, "state") {
        state @ Value::Struct(_) => Ok(trace::step(action, (), state.clone(), contents)),
        _ => Err("`state` must be an object of named fields".into()),
    }
}

impl Divergence {
    /// The index of the step, where 0 is the start.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The model's own failure, if that is what ended the replay.
    pub fn error(&self) -> Option<&Error> {
        self.failure.as_ref()
    }
}

impl Display for Divergence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// `unwrap` prints errors with `Debug`, so it is as readable as `Display`.
impl Debug for Divergence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Divergence {}
