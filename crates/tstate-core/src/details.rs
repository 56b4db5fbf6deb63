//! What a trace shows beyond states and actions. A search keeps none of it, so `succ` is asked again.

use crate::error::Error;
use crate::key::OwnedKey;
use crate::model::{Cursor, Details, Model, blame, describe, guard};
use crate::trace::{Step, Trace, edit_steps, step};

/// The details of the steps from `key`.
pub fn details(cursor: &mut dyn Cursor, key: &OwnedKey) -> Result<Details, Error> {
    let details = guard(|| {
        cursor.load(key.key());
        cursor.steps().details()
    });
    details.map_err(|error| blame(error, cursor, key.key()))
}

/// `trace`, in which each step has the contents of the first step of the model that has its action and its state. It
/// displays with the model's aliases.
pub fn with_contents(model: &dyn Model, mut trace: Trace<OwnedKey>) -> Result<Trace<OwnedKey>, Error> {
    trace.aliases = model.declared().aliases.clone();
    let mut cursor = model.cursor(false);
    edit_steps(trace, |steps| {
        for index in 1..steps.len() {
            let ways = details(&mut *cursor, steps[index - 1].state())?.steps;
            let taken = &mut steps[index];
            let way = ways.into_iter().find(|way| way.action == taken.action && way.key.as_ref() == Some(&taken.state));
            taken.contents = way.and_then(|way| way.contents).map(Box::new);
        }
        Ok(())
    })
}

/// The step that `succ` was making from `key` when an assertion failed, if it went on to give one.
pub fn failing_step(model: &dyn Model, key: &OwnedKey) -> Result<Option<Step<OwnedKey>>, Error> {
    let mut cursor = model.cursor(false);
    let Details { mut steps, failing } = details(&mut *cursor, key)?;
    let Some(way) = failing.filter(|&position| position < steps.len()).map(|position| steps.swap_remove(position))
    else {
        return Ok(None);
    };
    let Some(key) = way.key else { return Ok(None) };
    let fields = describe(&mut *cursor, key.key())?;
    Ok(Some(step(way.action, key, fields, way.contents)))
}
