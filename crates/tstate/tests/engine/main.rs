//! The search, through the public API, against a naive sequential one.

mod checkpoints;
mod faults;
mod limits;
mod oracle;
mod pitfalls;
mod random;
mod simulation;
mod spilling;
mod systems;
