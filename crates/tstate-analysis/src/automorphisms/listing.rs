//! Every element of a group, one at a time.
//!
//! An element is one product of a coset representative from each stabiliser of the chain. The representatives turn like
//! the wheels of a counter, and a wheel is built only when the count first reaches it.

use ahash::AHashSet;

use super::group::Group;
use super::search::Stabiliser;
use crate::digraph::Vertex;

/// A place in the list of a group's elements. The default is the start.
#[derive(Debug, Default)]
pub struct Listing {
    wheels: Vec<Wheel>,
    started: bool,
    ended: bool,
}

impl Listing {
    /// The next element of `group`, as the image of each vertex. The first is the identity.
    pub fn next(&mut self, group: &Group) -> Option<Vec<Vertex>> {
        let mut element: Vec<Vertex> = (0..group.graph.vertex_count() as Vertex).collect();
        if std::mem::replace(&mut self.started, true) && !self.ended {
            self.ended = !group.chain.iter().enumerate().any(|(place, level)| {
                if place == self.wheels.len() {
                    self.wheels.push(Wheel { back: element.clone(), seen: AHashSet::new(), path: Vec::new() });
                }
                self.wheels[place].turn(group, level)
            });
        }
        for wheel in self.wheels.iter().rev() {
            element.iter_mut().for_each(|image| *image = wheel.back[*image as usize]);
        }
        (!self.ended).then_some(element)
    }
}

/// A depth-first walk over the orbit of one stabiliser's point.
#[derive(Debug)]
struct Wheel {
    /// A permutation that takes the walk's vertex back to the point.
    back: Vec<Vertex>,
    seen: AHashSet<Vertex>,
    /// The generator and the vertex of each step.
    path: Vec<(usize, Vertex)>,
}

impl Wheel {
    /// Moves to a new vertex of the orbit, or returns to the identity and gives false.
    fn turn(&mut self, group: &Group, level: &Stabiliser) -> bool {
        self.seen.insert(level.point);
        loop {
            let here = self.path.last().map_or(level.point, |&(_, vertex)| vertex);
            let is_new = |&(generator, to): &(usize, Vertex)| generator < level.generator_count && self.seen.insert(to);
            if let Some((generator, to)) = group.generators.moving(here).find(is_new) {
                self.path.push((generator, to));
                self.carry(group.generators.moves(generator).iter().copied());
                return true;
            }
            let Some((generator, _)) = self.path.pop() else { break };
            self.carry(group.generators.moves(generator).iter().map(|&(from, to)| (to, from)));
        }
        self.seen.clear();
        false
    }

    fn carry(&mut self, moves: impl Iterator<Item = (Vertex, Vertex)>) {
        let carried: Vec<_> = moves.map(|(from, to)| (to, self.back[from as usize])).collect();
        carried.into_iter().for_each(|(to, value)| self.back[to as usize] = value);
    }
}
