//! Why no run of the model matches a line of a log.

use std::fmt::{self, Display, Formatter};

use serde::ser::{Serialize, SerializeMap, Serializer};
use tstate_core::key::{Keys, OwnedKey};
use tstate_core::model::{Model, guard};
use tstate_core::summary::{counted, grouped};
use tstate_core::trace::{changes, first_state, map_state};
use tstate_core::{Budget, Error};

use super::fields::WantedFields;
use super::labels::WantedLabel;
use crate::moves::{Moves, shown};
use crate::{Step, Value};

/// How many states, and steps of each, are compared with the line in looking for those that come nearest.
const COMPARED_STATES: usize = 1000;
const COMPARED_STEPS: usize = 100;

const SHOWN_STATES: usize = 5;
const SHOWN_STEPS: usize = 20;
const SHOWN_CHARACTERS: usize = 1000;

#[derive(Clone)]
pub struct Mismatch {
    pub line: u64,
    pub text: String,
    pub possible_count: usize,
    /// The first of those states, the nearest first.
    pub possible: Vec<Possible>,
}

/// A state that the model could be in, and what it could do there.
#[derive(Clone)]
pub struct Possible {
    state: Value,
    shown_state: Value,
    step_count: usize,
    attempts: Vec<Attempt>,
}

#[derive(Clone)]
struct Attempt {
    step: Step<()>,
    shown: Step<()>,
    /// How the state after it differs from the line. None, if it has another action.
    differences: Option<Vec<String>>,
}

impl Mismatch {
    pub fn new(
        model: &dyn Model,
        budget: &Budget,
        (line, text): (u64, &str),
        (label, fields): (&WantedLabel, &WantedFields),
        states: &Keys,
    ) -> Result<Self, Error> {
        let mut moves = Moves::new(model);
        let mut ranked = Vec::new();
        for key in states.iter().take(COMPARED_STATES) {
            if ranked.len() >= SHOWN_STATES && budget.check().is_err() {
                break;
            }
            let key = key.owned();
            let misses = compare(&mut moves, &key, label, fields)?;
            ranked.push((misses.first().map_or(usize::MAX, |(_, differences)| differences.len()), key));
        }
        ranked.sort_by_key(|(distance, _)| *distance);

        let mut possible = Vec::new();
        for (_, key) in ranked.into_iter().take(SHOWN_STATES) {
            let misses = compare(&mut moves, &key, label, fields)?.into_iter();
            let step_count = moves.successors.keys.len();
            let others = (0..step_count).filter(|&position| !label.matches(moves.successors.actions[position]));
            let all = misses.map(|(position, why)| (position, Some(why))).chain(others.map(|other| (other, None)));
            let mut attempts = Vec::new();
            for (position, differences) in Vec::from_iter(all.take(SHOWN_STEPS)) {
                let step = map_state(moves.step(position)?, drop);
                attempts.push(Attempt { shown: shown(model, &step), step, differences });
            }
            let start = moves.start(key.key())?;
            let shown_state = shown(model, &start).fields().clone();
            possible.push(Possible { state: start.fields().clone(), shown_state, step_count, attempts });
        }
        Ok(Self { line, text: text.into(), possible_count: states.len(), possible })
    }
}

/// The position of each step from `key` that has the line's action, and how its state differs: the nearest first.
fn compare(
    moves: &mut Moves,
    key: &OwnedKey,
    label: &WantedLabel,
    fields: &WantedFields,
) -> Result<Vec<(usize, Vec<String>)>, Error> {
    let count = moves.expand(key)?;
    let Moves { cursor, successors, .. } = moves;
    let named = (0..count).filter(|&position| label.matches(successors.actions[position]));
    let miss = |position| {
        cursor.load(successors.keys.get(position));
        (position, fields.differences(&**cursor))
    };
    let mut misses: Vec<_> = guard(|| named.take(COMPARED_STEPS).map(miss).collect())?;
    misses.sort_by_key(|(_, differences)| differences.len());
    Ok(misses)
}

fn clipped(text: &str) -> String {
    text.char_indices().nth(SHOWN_CHARACTERS).map_or(text.into(), |(end, _)| format!("{}...", &text[..end]))
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "  {}\nBefore it, the model could be in ", clipped(&self.text))?;
        match self.possible_count {
            1 => write!(f, "this state:")?,
            count if count == self.possible.len() => write!(f, "these {count} states:")?,
            count => write!(f, "{} states, such as these:", grouped(count as u64))?,
        }
        self.possible.iter().try_for_each(|possible| write!(f, "\n{possible}"))
    }
}

impl Display for Possible {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "  {}", first_state(&self.shown_state))?;
        let width = self.attempts.iter().map(|it| it.shown.label().chars().count()).max().unwrap_or(0).min(32);
        for Attempt { shown, differences, .. } in &self.attempts {
            let changes = changes(&self.shown_state.changes(shown.fields()));
            write!(f, "\n    {:width$}  {changes}", shown.label())?;
            differences.iter().try_for_each(|all| write!(f, "\n      but then {}", clipped(&all.join("; "))))?;
        }
        match self.step_count - self.attempts.len() {
            _ if self.step_count == 0 => write!(f, "\n    (no step)"),
            0 => Ok(()),
            more => write!(f, "\n    and {}", counted(more as u64, "other step")),
        }
    }
}

/// `state`, `step_count`, and `steps`.
impl Serialize for Possible {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("state", &self.state)?;
        map.serialize_entry("step_count", &self.step_count)?;
        map.serialize_entry("steps", &self.attempts)?;
        map.end()
    }
}

/// As a step of a trace, with `differences`.
impl Serialize for Attempt {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        let mut map = out.serialize_map(None)?;
        map.serialize_entry("action", &self.step.action().map(ToString::to_string))?;
        self.step.contents().iter().try_for_each(|contents| map.serialize_entry("contents", contents))?;
        map.serialize_entry("state", self.step.fields())?;
        map.serialize_entry("differences", &self.differences)?;
        map.end()
    }
}
