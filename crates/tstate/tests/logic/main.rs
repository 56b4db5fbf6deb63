//! Expressions, LTL, CTL and fairness.

mod expressions;
