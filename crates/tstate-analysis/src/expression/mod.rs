//! The expression language: conditions and numbers over a state or a step, and the syntax that LTL and CTL share.
//!
//! Text is parsed, then bound to a model as an [`Expr`], so every mistake shows before a search starts.

mod actions;
pub(crate) mod bind;
mod bound;
mod eval;
mod lexer;
mod names;
pub(crate) mod node;
mod operators;
mod partial;
pub(crate) mod source;
mod syntax;
mod tree;
pub(crate) mod vacuity;

pub use actions::{ActionPattern, Process, action_lists, actions};
pub use bound::Expression;
pub use eval::{MAX_ITERATIONS, Move};
pub use names::{quote, suggestion};
pub use node::{Modality, Quantifier};
pub use partial::PartialCondition;
pub use syntax::MAX_NESTING;
pub use tree::{Comparison, Domain, Expr, Field, Fold, Index, Quantified, Type, Variable};
