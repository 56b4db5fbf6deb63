//! Expressions, LTL, CTL and fairness.

mod expressions;
mod graph;
mod liveness;
mod oracle;
mod random;
mod scale;
