//! Graph analyses, temporal logic and reductions behind [tstate](https://docs.rs/tstate).
//!
//! Depend on `tstate`, which wraps what is stable. This crate serves the other tstate crates, and may change in any
//! release.

pub mod components;
pub mod digraph;
pub mod expression;
