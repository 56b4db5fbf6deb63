//! The search, through the public API, against a naive sequential one.

mod actors;
mod checkpoints;
mod faults;
mod front_ends;
mod last_level;
mod limits;
mod oracle;
mod phases;
mod pitfalls;
mod random;
mod shared_parts;
mod simulation;
mod spilling;
mod systems;
mod traces;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod writes;
