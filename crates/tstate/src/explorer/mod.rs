//! The builder through which a program asks for a run.

mod builder;
mod closures;
mod hunts;
mod reductions;
mod temporal;

pub use builder::Explorer;
