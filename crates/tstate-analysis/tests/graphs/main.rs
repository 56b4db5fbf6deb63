//! The graph algorithms against petgraph and brute force.

mod components;
mod samples;
