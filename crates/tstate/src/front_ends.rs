//! What the author of a file format needs of the engine outside a search.

use tstate_analysis::expression::PartialCondition;
use tstate_core::model::{Model, describe};
use tstate_core::trace::{map_states, trace};
use tstate_core::typed::Typed;

use crate::{Action, Error, System, Trace};

/// A condition on a state whose fields are numbers, which can be judged before all of them are known. With it, the
/// states that satisfy the condition can be listed without trying the others.
#[derive(Clone, Debug)]
pub struct Condition(PartialCondition);

impl Condition {
    /// The expression `text`, over the fields of `system`.
    ///
    /// # Errors
    /// If it is malformed, or reads anything but the state's outermost fields.
    pub fn new(system: &impl System, text: &str) -> Result<Self, Error> {
        PartialCondition::new(&Typed::new(system), text).map(Self)
    }

    /// The positions of the fields that it reads.
    pub fn fields(&self) -> &[usize] {
        self.0.fields()
    }

    /// Its truth in every state that agrees with `known`, which has an entry for each field. `None` means that more
    /// must be known.
    ///
    /// # Errors
    /// If it has no value, as for a division by zero.
    pub fn truth(&self, known: &[Option<i128>]) -> Result<Option<bool>, Error> {
        self.0.truth(known)
    }
}

/// A run of `system` as a trace, with its fields and the contents of its steps. Each state comes with the action that
/// led to it. Whether the system can take those steps is not checked.
///
/// # Errors
/// If a state does not fit its packed form, or the system panics.
pub fn trace_of<S: System>(
    system: &S,
    steps: impl IntoIterator<Item = (Option<Action>, S::State)>,
) -> Result<Trace<S::State>, Error> {
    let model = Typed::new(system);
    let mut cursor = model.cursor(false);
    let described = |(action, state)| {
        let key = model.key(&state)?;
        describe(&mut *cursor, key.key()).map(|fields| (action, key, fields))
    };
    let steps = steps.into_iter().map(described).collect::<Result<Vec<_>, Error>>()?;
    Ok(map_states(model.lift(trace(steps, None))?, |key| model.unpack(key.key())))
}
