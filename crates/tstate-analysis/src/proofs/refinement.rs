//! Whether one system refines another under a mapping, up to stuttering.

use tstate_core::constraint::Constrained;
use tstate_core::declared::Term;
use tstate_core::key::Keys;
use tstate_core::model::{Model, Probe, Steps, Successors, blame, describe, expand, guard};
use tstate_core::outcome::{Finding, Verdict};
use tstate_core::trace::trace;
use tstate_core::{Error, Run};

use super::listing::{Collector, each_initial_batch};

/// The violation of the property `name`, if an initial state maps to a state where the specification cannot start.
pub fn stray_start(run: &Run, mapping: usize, name: &str) -> Result<Option<Finding>, Error> {
    let holder = run.model.cursor(false);
    let specification = holder.steps().specification(mapping);
    let mut collector = Collector::new(run, u64::MAX);
    each_initial_batch(specification, |keys| Ok(collector.extend(keys).map(|()| true)?))?;
    let allowed = run.in_pool(|| collector.finish())??;
    let mut cursor = run.model.cursor(false);
    let mut image = Keys::default();
    let mut finding = None;
    each_initial_batch(run.model, |keys| {
        run.budget.check()?;
        for key in keys.iter() {
            image.clear();
            let mapped = guard(|| {
                cursor.load(key);
                cursor.steps().image(mapping, None, &mut image)
            });
            mapped.flatten().map_err(|error| blame(error, &mut *cursor, key))?;
            if allowed.position(image.get(0)).is_none() {
                let image = describe(&mut *specification.cursor(false), image.get(0))?;
                finding = Some(Finding {
                    trace: Some(trace([(None, key.owned(), describe(&mut *cursor, key)?)], None)),
                    note: Some(format!("this initial state maps to {image}, where the specification cannot start")),
                    ..Finding::new(name, Verdict::Violated)
                });
                return Ok(false);
            }
        }
        Ok(true)
    })?;
    Ok(finding)
}

/// The first of `count` steps that maps neither to a step nor to no change.
pub(crate) fn first_stray(steps: &dyn Steps, mapping: usize, count: usize) -> Result<Option<usize>, Error> {
    let mut images = Keys::with_capacity(1 + count);
    [None].into_iter().chain((0..count).map(Some)).try_for_each(|state| steps.image(mapping, state, &mut images))?;
    let from = images.get(0);
    let mut moves = images.iter().skip(1).enumerate().filter(|(_, to)| *to != from).peekable();
    let mut allowed = Successors::default();
    if moves.peek().is_some() {
        expand(&mut *within_own_constraints(steps.specification(mapping)).cursor(false), from, &mut allowed)
            .map_err(|error| Error::new(error.kind(), format!("in the specification: {}", error.message())))?;
    }
    Ok(moves.find(|(_, to)| !allowed.keys.iter().any(|allowed| allowed == *to)).map(|(position, _)| position))
}

fn within_own_constraints(specification: &dyn Model) -> Constrained<'_> {
    let probe = |term: &Term| match term {
        Term::Observer(observer) => Probe::observer(*observer),
        Term::Text(_) => unreachable!("a system declares its constraints as functions"),
    };
    Constrained { inner: specification, conditions: specification.declared().constraints.iter().map(probe).collect() }
}

/// Why the step at `position` does not refine.
pub(crate) fn explain(steps: &dyn Steps, mapping: usize, position: usize) -> Result<String, Error> {
    let mut images = Keys::default();
    [None, Some(position)].into_iter().try_for_each(|state| steps.image(mapping, state, &mut images))?;
    let mut specification = steps.specification(mapping).cursor(false);
    let from = describe(&mut *specification, images.get(0))?;
    let to = describe(&mut *specification, images.get(1))?;
    Ok(format!("the last step maps to {from} -> {to}, which is no step of the specification"))
}
