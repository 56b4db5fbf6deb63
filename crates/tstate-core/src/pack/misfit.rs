//! Names the field that holds a value which does not fit its type, such as a collection beyond its capacity.
//!
//! Packing passes no names down, since that would slow every state. Instead such a value shows as its problem in angle
//! brackets, and the error is completed by looking for that in the state.

use super::{Overflow, Value};

const UNNAMED: &str = "a field ";

impl Overflow {
    /// `problem` is the rest of a sentence that starts with the field's name.
    #[cold]
    pub(crate) fn reject_misfit(&mut self, problem: String) {
        self.rejection.get_or_insert(format!("{UNNAMED}{problem}"));
    }
}

impl Value {
    /// How a value that was rejected for `problem` shows.
    pub(crate) fn misfit(problem: &str) -> Self {
        Self::Name(format!("<{}>", problem.split_once(';').map_or(problem, |(fact, _advice)| fact)))
    }
}

/// `reason`, with the name of the field at fault if it lacks one and one of `states` shows it.
#[cold]
pub(crate) fn name_field(reason: String, states: &mut dyn Iterator<Item = Value>) -> String {
    let Some(problem) = reason.strip_prefix(UNNAMED) else { return reason };
    let misfit = Value::misfit(problem);
    match states.filter_map(|state| path_to(&misfit, &state)).next() {
        Some(path) => format!("`{}` {problem}", path.trim_start_matches('.')),
        None => reason,
    }
}

fn path_to(wanted: &Value, value: &Value) -> Option<String> {
    let inside = |step: String, part: &Value| Some(step + &path_to(wanted, part)?);
    match value {
        _ if value == wanted => Some(String::new()),
        Value::Variant(name, inner) => inside(format!(".{name}"), inner),
        Value::Struct(fields) => fields.iter().find_map(|(name, field)| inside(format!(".{name}"), field)),
        Value::Tuple(items) => items.iter().enumerate().find_map(|(index, item)| inside(format!(".{index}"), item)),
        Value::List(items) | Value::Set(items) => {
            items.iter().enumerate().find_map(|(index, item)| inside(format!("[{index}]"), item))
        }
        Value::Map(entries) => entries.iter().enumerate().find_map(|(index, (key, item))| {
            inside(format!(".keys[{index}]"), key).or_else(|| inside(format!("[{key}]"), item))
        }),
        _ => None,
    }
}
