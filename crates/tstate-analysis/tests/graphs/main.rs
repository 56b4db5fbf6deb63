//! The graph algorithms against petgraph and brute force.

mod attractors;
mod automorphisms;
mod components;
mod cycles;
mod samples;
