//! The automorphism group of a graph, by individualisation and refinement, and the quotient under it.
//!
//! Successors count as sets, so parallel edges make no difference, and a self-loop does. Generators are stored as the
//! vertices that they move, which keeps a graph with very many small symmetries near linear.

mod coloured;
mod generators;
mod group;
mod listing;
mod matching;
mod order;
mod partition;
mod search;

pub use coloured::Keep;
pub use group::{Group, automorphisms};
pub use listing::Listing;
pub use order::GroupOrder;
