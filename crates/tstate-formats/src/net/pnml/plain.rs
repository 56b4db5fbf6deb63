//! The tokens, capacities and arcs of a place/transition net.

use std::collections::BTreeMap;

use roxmltree::Node;
use tstate::Error;

use super::labels::Labels;
use super::pages::{Arc, Elements};
use crate::net::structure::{Link, MAX_TOKENS, Structure};
use crate::source::excerpt;
use crate::xml::tag;

/// The arcs between one transition and one place.
#[derive(Default)]
struct Weights {
    taken: u64,
    given: u64,
    read: u64,
    inhibitor: Option<u64>,
    resets: bool,
}

impl Weights {
    fn link(&self, place: usize, capacity: Option<u64>) -> Link {
        let change = self.given as i64 - self.taken as i64;
        let at_least = self.taken.max(self.read);
        let uninhibited = self.inhibitor.map_or(u64::MAX, |weight| weight - 1);
        // A capacity is judged after the firing, so a transition may take a token from a full place and put it back.
        let with_room = match capacity {
            Some(capacity) if self.resets => (self.given <= capacity).then_some(u64::MAX),
            Some(capacity) if change > 0 => capacity.checked_sub(change.unsigned_abs()),
            _ => Some(u64::MAX),
        };
        let reset_to = self.resets.then_some(self.given as u32);
        match with_room {
            Some(most) => Link { place, at_least, at_most: uninhibited.min(most), change, reset_to },
            None => Link { place, at_least: at_least.max(1), at_most: 0, change, reset_to },
        }
    }
}

/// Fills in the initial marking and the links of `net`.
pub(super) fn read<'a>(labels: &Labels<'a>, found: &Elements<'a>, net: &mut Structure) -> Result<(), Error> {
    let mut capacities = Vec::new();
    for &place in &found.places {
        labels.require_neutral(place, "type", &["channel"], "special kinds of place")?;
        let tokens = labels.initial_tokens(place)?;
        let capacity = capacity(labels, place)?;
        if let Some(capacity) = capacity.filter(|&capacity| capacity < tokens) {
            let cause = format!("the place starts with {tokens} tokens, above its capacity of {capacity}");
            return Err(labels.xml.invalid(place, cause));
        }
        net.initial.push(tokens);
        capacities.push(capacity);
    }
    let mut all = BTreeMap::new();
    for &arc in &found.arcs {
        labels.xml.meter().hold(2 * size_of::<Weights>() + 2 * size_of::<Link>())?;
        add_arc(labels, arc, all.entry((arc.transition, arc.place)).or_default())?;
    }
    net.links = vec![Vec::new(); found.transitions.len()];
    for ((transition, place), weights) in all {
        net.links[transition].push(weights.link(place, capacities[place]));
    }
    Ok(())
}

/// Editors write 0 for a place that has none.
pub(super) fn capacity<'a>(labels: &Labels<'a>, place: Node<'a, 'a>) -> Result<Option<u64>, Error> {
    let label = labels.label(place, &["capacity"])?.filter(|(value, _)| !value.eq_ignore_ascii_case("inf"));
    Ok(label.map(|label| labels.count(label, "capacity")).transpose()?.filter(|&capacity| capacity > 0))
}

pub(super) fn weight<'a>(labels: &Labels<'a>, arc: Node<'a, 'a>) -> Result<u64, Error> {
    // TAPAAL gives each output arc the inscription 1, whatever its weight.
    let is_tapaal = arc.has_attribute("weight") && arc.attribute("inscription") == Some("1");
    let names: &[&str] = if is_tapaal { &["weight"] } else { &["weight", "inscription"] };
    labels.label(arc, names)?.map_or(Ok(1), |label| labels.count(label, "weight"))
}

/// The arc's type, in lower case, by its usual name.
pub(super) fn kind<'a>(labels: &Labels<'a>, arc: Node<'a, 'a>) -> Result<String, Error> {
    let written = labels.label(arc, &["type", "arctype"])?.map(|(kind, _)| kind.to_ascii_lowercase());
    Ok(match written.as_deref() {
        _ if tag(arc) == "inhibitorArc" => "inhibitor",
        None | Some("timed") => "normal",
        Some("test") => "read",
        Some("tapninhibitor") => "inhibitor",
        Some(other) => other,
    }
    .into())
}

fn add_arc<'a>(labels: &Labels<'a>, Arc { node, is_input, .. }: Arc<'a>, weights: &mut Weights) -> Result<(), Error> {
    let xml = labels.xml;
    let weight = weight(labels, node)?;
    let kind = kind(labels, node)?;
    match (kind.as_str(), is_input) {
        ("normal", true) => weights.taken += weight,
        ("normal", false) => weights.given += weight,
        ("biflow", _) => {
            weights.taken += weight;
            weights.given += weight;
        }
        ("reset", _) => weights.resets = true,
        ("read", true) => weights.read = weights.read.max(weight),
        ("inhibitor", true) => weights.inhibitor = Some(weights.inhibitor.map_or(weight, |other| other.min(weight))),
        ("read" | "inhibitor", false) => {
            return Err(xml.invalid(node, format!("an arc of type `{kind}` must start at a place")));
        }
        _ => return Err(xml.unsupported(node, format!("arcs of type {} are not supported", excerpt(&kind)))),
    }
    if weight == 0 && kind != "reset" {
        return Err(xml.invalid(node, "the weight of an arc must be at least 1"));
    }
    if weights.taken.max(weights.given) > MAX_TOKENS {
        return Err(xml.unsupported(node, format!("parallel arcs weigh more than the limit of {MAX_TOKENS}")));
    }
    Ok(())
}
