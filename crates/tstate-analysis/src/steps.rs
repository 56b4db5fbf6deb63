//! Properties of steps: step invariants and refinement.
//!
//! "Every step from here is fine" is an invariant. So the ordinary search decides it, with all its stores, limits and
//! audits, and the offending step is added to its trace. A step is judged as the system gave it, before a view or a
//! symmetry changes where it leads.

use tstate_core::Error;
use tstate_core::action::ActionId;
use tstate_core::declared::Term;
use tstate_core::details::with_contents;
use tstate_core::key::OwnedKey;
use tstate_core::model::{Model, Needs, Probe, StateView, Successors, blame, describe, expand, guard};
use tstate_core::outcome::Finding;
use tstate_core::search::changed_its_mind;
use tstate_core::trace::{edit_steps, step};

use crate::expression::{Expression, Move};
use crate::proofs::refinement;

/// What must be true of every step.
#[derive(Clone, Debug)]
pub enum StepRule {
    /// The user's function of steps with this number.
    Judge(usize),
    /// An expression.
    Text(Expression),
    /// That it maps, under the mapping with this number, to a step of the specification or to no change.
    Refines(usize),
}

impl StepRule {
    /// Binds a step invariant.
    pub fn bind(model: &dyn Model, term: &Term) -> Result<Self, Error> {
        match term {
            Term::Observer(judge) => Ok(Self::Judge(*judge)),
            Term::Text(text) => Expression::step_condition(model, text).map(Self::Text),
        }
    }

    /// True of a state all of whose steps keep the rule.
    pub fn probe(&self) -> Probe<'static> {
        let needs = match self {
            Self::Text(expression) if expression.tree().actions().next().is_none() => Needs::Successors,
            Self::Refines(_) => Needs::Successors,
            _ => Needs::Labels,
        };
        let rule = self.clone();
        Probe::new(needs, move |state, successors| rule.first_offence(state, successors).is_none().into())
    }

    /// The position of the first successor whose step breaks the rule. It may unwind.
    fn first_offence(&self, state: &dyn StateView, successors: &Successors) -> Option<usize> {
        let label = |position: usize| -> Option<ActionId> { successors.actions.get(position).copied().flatten() };
        let mut positions = 0..successors.keys.len();
        let steps = state.steps();
        match self {
            Self::Judge(judge) => positions.find(|&position| !steps.judge(*judge, position, label(position))),
            Self::Text(expression) => positions.find(|&position| {
                let label = Some(label(position));
                steps.with_successor(position, &mut |after| {
                    expression.eval(state, successors, Some(Move { after, label }))
                }) == 0
            }),
            Self::Refines(mapping) => refinement::first_stray(steps, *mapping, positions.len())
                .unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error))),
        }
    }

    /// Adds the offending step to the trace of `finding`, which is a run of `model` that ends where that step starts.
    pub fn complete(&self, model: &dyn Model, finding: &mut Finding) -> Result<(), Error> {
        let Some(way) = finding.trace.take() else { return Ok(()) };
        let last: OwnedKey = way.steps().last().expect("a trace has a state").state().clone();
        let mut cursor = model.cursor(true);
        let mut successors = Successors::default();
        expand(&mut *cursor, last.key(), &mut successors)?;
        let offence = guard(|| self.first_offence(&*cursor, &successors));
        let position = offence.map_err(|error| blame(error, &mut *cursor, last.key()))?.ok_or_else(changed_its_mind)?;
        if let Self::Refines(mapping) = self {
            finding.note = Some(guard(|| refinement::explain(cursor.steps(), *mapping, position)).flatten()?);
        }
        let key = successors.keys.get(position);
        let action = successors.actions[position].map(|id| model.names().action(id));
        let offending = step(action, key.owned(), describe(&mut *cursor, key)?, None);
        let whole = edit_steps(way, |steps| {
            steps.push(offending);
            Ok::<_, Error>(())
        })?;
        finding.trace = Some(with_contents(model, whole)?);
        Ok(())
    }
}

/// Calls `found` with the position of each of `atoms`, and of each successor of the expanded `state` for which it is
/// true. `None` stands for the repeat, which is tried if the state is a dead end or may `stutter`. It may unwind.
#[inline]
pub(crate) fn step_truths(
    atoms: &[Expression],
    stutter: bool,
    state: &dyn StateView,
    successors: &Successors,
    mut found: impl FnMut(usize, Option<usize>),
) {
    for (number, atom) in atoms.iter().enumerate() {
        for (position, &label) in successors.actions[..successors.keys.len()].iter().enumerate() {
            let mut eval =
                |after: &dyn StateView| atom.eval(state, successors, Some(Move { after, label: Some(label) }));
            if state.steps().with_successor(position, &mut eval) != 0 {
                found(number, Some(position));
            }
        }
        let repeat = Some(Move { after: state, label: None });
        if (stutter || successors.is_dead_end()) && atom.eval(state, successors, repeat) != 0 {
            found(number, None);
        }
    }
}
