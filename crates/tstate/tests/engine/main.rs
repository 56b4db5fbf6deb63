//! The search, through the public API, against a naive sequential one.

mod actors;
mod checkpoints;
mod faults;
mod front_ends;
mod hunts;
mod last_level;
mod limits;
mod logs;
mod oracle;
mod phases;
mod pitfalls;
mod random;
mod shared_parts;
mod simulation;
mod spilling;
mod stepping;
mod systems;
mod test_suites;
mod traces;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod writes;
