//! Graph analyses, temporal logic and reductions behind [tstate](https://docs.rs/tstate).
//!
//! Depend on `tstate`, which wraps what is stable. This crate serves the other tstate crates, and may change in any
//! release.

pub mod attractors;
pub mod automorphisms;
mod bits;
pub mod components;
pub mod cycles;
pub mod digraph;
pub mod expression;
mod grouping;
mod hidden;
pub mod proofs;
pub mod property;
pub mod reductions;
pub mod shortest;
pub mod state_graph;
pub mod steps;
pub mod team;
pub mod temporal;
pub mod tours;
pub mod vertex_list;
pub mod vertex_set;
