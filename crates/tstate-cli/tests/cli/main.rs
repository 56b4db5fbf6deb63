//! The real binary, run as a script would run it.

mod checking;
mod files;
mod graphs;
mod harness;
mod implementations;
mod limits;
#[cfg(unix)]
mod long_runs;
mod mistakes;
mod murphi;
mod own_model;
mod proofs;
mod released;
mod sizes;
