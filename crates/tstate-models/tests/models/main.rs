//! Every built-in model gives its known answers.

mod benchmarks;
mod catalogue;
mod naive;
mod protocols;
mod sizes;
mod steps;
mod structure;
mod symmetry;
mod verdicts;
