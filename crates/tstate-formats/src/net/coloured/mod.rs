//! Coloured nets, which run as the place/transition nets that they unfold to.

mod bindings;
mod colouring;
mod sorts;
mod symmetry;
mod terms;
mod unfolding;

pub(super) use self::colouring::{ColouredPlace, Colouring};
pub(super) use self::sorts::{Colours, Domain, Sort, Sorts, Variable};
pub(super) use self::symmetry::Symmetry;
pub(super) use self::terms::{Bag, Term};
pub(super) use self::unfolding::{Fault, Inscribed, MAX_ARCS, Role, Template, unfold};
