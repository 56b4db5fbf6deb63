//! Reductions change counts and never verdicts, and a wrong declaration is caught.

mod classes;
mod declarations;
mod expressions;
mod liveness;
mod pitfalls;
mod random;
mod steps;
mod systems;
mod views;
