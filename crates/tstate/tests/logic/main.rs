//! Expressions, LTL, CTL and fairness.

mod expressions;
mod graph;
mod liveness;
mod oracle;
mod parts;
mod quantifiers;
mod random;
mod scale;
mod sweeps;
