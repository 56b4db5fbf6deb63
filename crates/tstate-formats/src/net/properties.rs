//! A net's own properties.

use tstate::Spec;

use super::marking::{Coding, Marking};
use super::measures::Measures;
use super::structure::Structure;

pub(super) fn declare<'a>(net: &Structure, coding: &'a Coding, measures: &'a Measures, spec: &mut Spec<'a, Marking>) {
    let every_transition = |operators: &str| {
        let can_fire = |transition: &String| format!("{operators} enabled({})", quote(transition));
        chain(net.transitions.iter().map(can_fire), " && ", "true")
    };
    spec.deadlock_free();
    match &coding.colouring {
        Some(colouring) => spec
            .invariant("one-safe", |marking| colouring.places.iter().all(|place| coding.total_in(marking, place) <= 1)),
        None => spec.invariant("one-safe", |marking| measures.most_in_a_place(marking) <= 1),
    };
    spec.ctl("quasi-live", every_transition("EF"))
        .ctl("live", every_transition("AG EF"))
        .ctl("stable-marking", chain(stable_places(net, coding).into_iter(), " || ", "false"));
}

/// For each place, a formula that is true if it never changes.
///
/// Reading every place in every marking would take their product in time. So, where that says the same, the formula is
/// that no transition which changes the place is ever enabled: the labels of the graph answer that for all at once.
fn stable_places(net: &Structure, coding: &Coding) -> Vec<String> {
    let by_count = |(place, tokens): (&String, u64)| format!("AG ({} == {tokens})", quote(place));
    if let Some(colouring) = &coding.colouring {
        return colouring.ids.iter().zip(colouring.totals(&net.initial)).map(by_count).collect();
    }
    let by_place = net.links_by_place(&(0..net.links.len()).collect::<Vec<_>>());
    let formula = |place: usize| {
        let links = &by_place[place];
        // A reset may change nothing, and the trace for a lone place should end where it has changed.
        if by_place.len() == 1 || links.iter().any(|(_, link)| link.reset_to.is_some()) {
            return by_count((&net.places[place], net.initial[place]));
        }
        let changing = links.iter().filter(|(_, link)| link.change != 0);
        let names: Vec<String> = changing.map(|&(transition, _)| quote(&net.transitions[transition])).collect();
        if names.is_empty() { "AG true".into() } else { format!("AG !enabled({})", names.join(", ")) }
    };
    (0..by_place.len()).map(formula).collect()
}

/// A name as an expression writes it.
pub(crate) fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// `terms` joined by `operator`, or `unit` if there are none.
pub(crate) fn chain(terms: impl Iterator<Item = String>, operator: &str, unit: &str) -> String {
    let terms: Vec<String> = terms.collect();
    if terms.is_empty() { unit.into() } else { terms.join(operator) }
}
