//! Induction, abstraction, refinement and composition agree with brute force on random systems.

mod abstraction;
mod composition;
mod graph;
mod induction;
mod refinement;
