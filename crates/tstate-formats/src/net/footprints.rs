//! What partial-order reduction needs of a net, which is just its arcs.

use tstate::Footprints;

use super::structure::{Link, Structure};

pub(super) fn declare(net: &Structure, is_coloured: bool, footprints: &mut Footprints) {
    // Each of these makes steps depend on each other in a way that one list of counters for an action cannot say.
    if is_coloured {
        return footprints.refuse("the net is coloured");
    } else if !net.ranks.is_empty() {
        return footprints.refuse("the net has priorities or immediate transitions");
    } else if net.has_resets() {
        return footprints.refuse("the net has reset arcs");
    }
    for (transition, links) in net.transitions.iter().zip(&net.links) {
        let footprint = footprints.action(transition);
        for &Link { place, at_least, at_most, change, .. } in links {
            footprint.counter(place, at_least..=at_most, change);
        }
    }
    footprints.no_assertions().derived();
}
