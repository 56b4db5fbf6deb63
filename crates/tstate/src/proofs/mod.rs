//! The typed ends of induction, abstraction and refinement. The work is in `tstate_analysis::proofs`, compiled once.

mod abstraction;
mod image;
mod induction;
mod mapping;
mod refinement;

pub use abstraction::{AbstractReport, Abstraction};
pub use induction::{Counterexample, Induction};
