//! A run of a system, as evidence for a verdict.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::action::Action;
use crate::aliases::Aliases;
use crate::pack::{Change, Value};

/// A path from an initial state, which may end in a loop.
///
/// It displays as one line a step, with the action and what it changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace<S> {
    steps: Vec<Step<S>>,
    loop_start: Option<usize>,
    up_to_view: bool,
    pub(crate) aliases: Arc<Aliases>,
}

/// A state of a [`Trace`], and the action that led to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step<S> {
    pub(crate) action: Option<Action>,
    pub(crate) state: S,
    fields: Value,
    pub(crate) contents: Option<Box<Value>>,
}

/// A step of a trace.
pub fn step<S>(action: Option<Action>, state: S, fields: Value, contents: Option<Value>) -> Step<S> {
    Step { action, state, fields, contents: contents.map(Box::new) }
}

/// The same step over another state type.
pub fn map_state<S, T>(Step { action, state, fields, contents }: Step<S>, map: impl FnOnce(S) -> T) -> Step<T> {
    Step { action, state: map(state), fields, contents }
}

/// A trace of `steps`.
pub fn from_steps<S>(steps: impl IntoIterator<Item = Step<S>>, loop_start: Option<usize>) -> Trace<S> {
    Trace { steps: steps.into_iter().collect(), loop_start, up_to_view: false, aliases: Arc::default() }
}

/// `trace`, after `edit` has changed its steps.
pub fn edit_steps<S, E>(
    mut trace: Trace<S>,
    edit: impl FnOnce(&mut Vec<Step<S>>) -> Result<(), E>,
) -> Result<Trace<S>, E> {
    edit(&mut trace.steps).map(|()| trace)
}

/// `trace`, marked as to whether its loop closes only up to a view.
pub fn closing_up_to_view<S>(trace: Trace<S>, up_to_view: bool) -> Trace<S> {
    Trace { up_to_view, ..trace }
}

/// A trace of `(action, state, fields)` steps.
pub fn trace<S>(steps: impl IntoIterator<Item = (Option<Action>, S, Value)>, loop_start: Option<usize>) -> Trace<S> {
    from_steps(steps.into_iter().map(|(action, state, fields)| step(action, state, fields, None)), loop_start)
}

/// The same trace over another state type.
pub fn map_states<S, T>(from: Trace<S>, mut map: impl FnMut(S) -> T) -> Trace<T> {
    let steps = from.steps.into_iter().map(|step| map_state(step, &mut map)).collect();
    Trace { steps, loop_start: from.loop_start, up_to_view: from.up_to_view, aliases: from.aliases }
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

    /// The step at `index` as the trace displays it: with the system's [aliases](crate::spec::Spec::field_alias) for
    /// its action and its fields.
    pub fn shown_step(&self, index: usize) -> Step<()> {
        let Step { action, fields, contents, .. } = &self.steps[index];
        let action = action.as_ref().map(|action| self.aliases.action(action));
        Step { action, state: (), fields: self.aliases.state(fields).into_owned(), contents: contents.clone() }
    }

    /// Whether those two states are equal only in the fields that the system's [view](crate::spec::Spec::view) keeps.
    pub fn closes_up_to_view(&self) -> bool {
        self.up_to_view
    }
}

impl<S> Step<S> {
    /// The action. The first step has none, and nor has an unlabelled step or a repeat.
    pub fn action(&self) -> Option<&Action> {
        self.action.as_ref()
    }

    /// What [`Sink::step_with`](crate::Sink::step_with) gave beside the action.
    pub fn contents(&self) -> Option<&Value> {
        self.contents.as_deref()
    }

    /// The action and its contents, as a trace displays them.
    #[doc(hidden)]
    pub fn label(&self) -> String {
        let action = self.action.as_ref().map_or("-".into(), Action::to_string);
        self.contents.iter().fold(action, |action, contents| format!("{action} {contents}"))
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

/// As `--json` has it: `steps`, `loop_start` and, if true, `up_to_view`.
impl<S> Serialize for Trace<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("steps", &self.steps)?;
        map.serialize_entry("loop_start", &self.loop_start)?;
        if self.up_to_view {
            map.serialize_entry("up_to_view", &true)?;
        }
        map.end()
    }
}

/// As `--json` has it: `action`, any `contents`, and `state`.
impl<S> Serialize for Step<S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("action", &self.action.as_ref().map(Action::to_string))?;
        self.contents().iter().try_for_each(|contents| map.serialize_entry("contents", contents))?;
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
        let label = |index: usize| if index == 0 { "(start)".into() } else { self.shown_step(index).label() };
        let label_width = shown().map(|index| label(index).chars().count()).max().unwrap_or(0).min(32);
        let number_width = count.saturating_sub(1).to_string().len() + 2;
        for index in shown() {
            if index > 0 {
                writeln!(f)?;
            }
            if index >= half && index + half == count {
                writeln!(f, "{:number_width$}  ... {} more steps ...", "", count - 2 * half)?;
            }
            let fields = &*self.aliases.state(&self.steps[index].fields);
            let text = match index.checked_sub(1) {
                None => first_state(fields),
                Some(previous) => changes(&self.aliases.state(&self.steps[previous].fields).changes(fields)),
            };
            write!(f, "{index:number_width$}  {:label_width$}  {text}", label(index))?;
        }
        let up_to = if self.up_to_view { " up to the view" } else { "" };
        self.loop_start
            .map_or(Ok(()), |start| write!(f, "\n{:number_width$}  back at step {start}{up_to}, for ever", ""))
    }
}

/// A state in one line, as the start of a trace shows it.
pub fn first_state(state: &Value) -> String {
    let Value::Struct(fields) = state else { return state.to_string() };
    let hidden = |value: &Value| fields.len() > SHOWN_FIELDS && *value == Value::Int(0);
    let mut parts: Vec<_> = fields.iter().filter(|f| !hidden(&f.1)).map(|f| format!("{}: {}", f.0, f.1)).collect();
    if parts.len() < fields.len() {
        parts.push(format!("{} other fields: 0", fields.len() - parts.len()));
    }
    parts.join(", ")
}

/// What a step changed, in one line.
pub fn changes(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "(no change)".into();
    }
    changes.iter().map(Change::to_string).collect::<Vec<_>>().join(", ")
}
