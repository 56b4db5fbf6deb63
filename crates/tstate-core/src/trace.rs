//! A run of a system, as evidence for a verdict.

use std::fmt::{self, Display, Formatter};

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::action::Action;
use crate::pack::{Change, Value};

/// A path from an initial state, which may end in a loop.
///
/// It displays as one line a step, with the action and what it changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace<S> {
    steps: Vec<Step<S>>,
    loop_start: Option<usize>,
}

/// A state of a [`Trace`], and the action that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step<S> {
    action: Option<Action>,
    state: S,
    fields: Value,
}

/// A trace of `(action, state, fields)` steps.
pub fn trace<S>(steps: impl IntoIterator<Item = (Option<Action>, S, Value)>, loop_start: Option<usize>) -> Trace<S> {
    let steps = steps.into_iter().map(|(action, state, fields)| Step { action, state, fields }).collect();
    Trace { steps, loop_start }
}

/// The same trace over another state type.
pub fn map_states<S, T>(from: Trace<S>, mut map: impl FnMut(S) -> T) -> Trace<T> {
    trace(from.steps.into_iter().map(|step| (step.action, map(step.state), step.fields)), from.loop_start)
}

impl<S> Trace<S> {
    /// The states in order, starting with the initial one. A trace of n steps has n + 1 of these.
    pub fn steps(&self) -> &[Step<S>] {
        &self.steps
    }

    /// For a run that goes on for ever, the index of the earlier step whose state equals the last step's.
    pub fn loop_start(&self) -> Option<usize> {
        self.loop_start
    }
}

impl<S> Step<S> {
    /// The action. The first step has none, and nor has an unlabelled step or a repeat.
    pub fn action(&self) -> Option<&Action> {
        self.action.as_ref()
    }

    /// The state after the action.
    pub fn state(&self) -> &S {
        &self.state
    }

    /// That state as named fields.
    pub fn fields(&self) -> &Value {
        &self.fields
    }
}

/// As `--json` has it: `steps` and `loop_start`.
impl<S> Serialize for Trace<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(Some(2))?;
        map.serialize_entry("steps", &self.steps)?;
        map.serialize_entry("loop_start", &self.loop_start)?;
        map.end()
    }
}

/// As `--json` has it: `action` and `state`.
impl<S> Serialize for Step<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(Some(2))?;
        map.serialize_entry("action", &self.action.as_ref().map(Action::to_string))?;
        map.serialize_entry("state", &self.fields)?;
        map.end()
    }
}

/// A longer trace is displayed without its middle, unless the alternate form `{:#}` is asked for.
const SHOWN_STEPS: usize = 200;

/// With more fields than this, as in a Petri net, the first state leaves out those that are zero.
const SHOWN_FIELDS: usize = 12;

impl<S> Display for Trace<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let count = self.steps.len();
        let half = if f.alternate() || count <= SHOWN_STEPS { count } else { SHOWN_STEPS / 2 };
        let shown = || (0..count).filter(|&index| index < half || index + half >= count);
        let label = |index: usize| match &self.steps[index].action {
            Some(action) => action.to_string(),
            None => if index == 0 { "(start)" } else { "-" }.into(),
        };
        let label_width = shown().map(|index| label(index).chars().count()).max().unwrap_or(0).min(32);
        let number_width = count.saturating_sub(1).to_string().len() + 2;
        for index in shown() {
            if index > 0 {
                writeln!(f)?;
            }
            if index >= half && index + half == count {
                writeln!(f, "{:number_width$}  ... {} more steps ...", "", count - 2 * half)?;
            }
            let fields = &self.steps[index].fields;
            let text = match index.checked_sub(1) {
                None => first_state(fields),
                Some(previous) => changes(&self.steps[previous].fields.changes(fields)),
            };
            write!(f, "{index:number_width$}  {:label_width$}  {text}", label(index))?;
        }
        self.loop_start.map_or(Ok(()), |start| write!(f, "\n{:number_width$}  back at step {start}, for ever", ""))
    }
}

fn first_state(state: &Value) -> String {
    let Value::Struct(fields) = state else { return state.to_string() };
    let hidden = |value: &Value| fields.len() > SHOWN_FIELDS && *value == Value::Int(0);
    let mut parts: Vec<_> = fields.iter().filter(|f| !hidden(&f.1)).map(|f| format!("{}: {}", f.0, f.1)).collect();
    if parts.len() < fields.len() {
        parts.push(format!("{} other fields: 0", fields.len() - parts.len()));
    }
    parts.join(", ")
}

fn changes(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "(no change)".into();
    }
    changes.iter().map(Change::to_string).collect::<Vec<_>>().join(", ")
}
