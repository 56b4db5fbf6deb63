//! A Stateright model's properties, as a system declares them.

use std::collections::HashSet;

use stateright::{Expectation, Model, Property};
use tstate::{Formula, Spec};

/// Declares each property, and a proposition of the same name. `bind` makes a test of states from a property and its
/// position.
pub fn declare<'a, M: Model, S, F: Fn(&S) -> bool + Clone + Sync + 'a>(
    model: &M,
    spec: &mut Spec<'a, S>,
    bind: impl Fn(usize, &Property<M>) -> F,
) {
    spec.not_portable("a Stateright state has no packed form, so it exists only in this process's memory");
    // A formula must not pick up another property's condition, or the field that holds a whole state.
    let mut taken = HashSet::from([String::from("state")]);
    for (position, property) in model.properties().iter().enumerate() {
        let condition = bind(position, property);
        let mut proposition = String::from(property.name);
        while !taken.insert(proposition.clone()) {
            proposition.push('_');
        }
        match property.expectation {
            Expectation::Always => spec.invariant(property.name, condition.clone()),
            Expectation::Sometimes => spec.reachable(property.name, condition.clone()),
            Expectation::Eventually => spec.ltl(property.name, format!("F {}", Formula::name(&proposition))),
        };
        spec.proposition(proposition, condition);
    }
}
