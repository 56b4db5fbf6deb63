//! What partial-order reduction needs of a net, which is just its arcs.

use tstate::Footprints;

use super::structure::{Link, Structure};

pub(super) fn declare(net: &Structure, footprints: &mut Footprints) {
    for (transition, links) in net.transitions.iter().zip(&net.links) {
        let footprint = footprints.action(transition);
        for &Link { place, at_least, at_most, change } in links {
            footprint.counter(place, at_least..=at_most, change);
        }
    }
    footprints.no_assertions().derived();
}
