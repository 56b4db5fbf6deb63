//! The expression language: conditions and numbers over a state's fields, and the syntax that LTL and CTL share.
//!
//! Text is parsed without the model, then bound to it as an [`Expr`], so every mistake shows before a search starts.

mod actions;
pub(crate) mod bind;
mod lexer;
mod place;
pub(crate) mod source;
pub(crate) mod syntax;
mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tstate_core::Error;
use tstate_core::model::{Model, Probe};

pub use actions::{ActionPattern, Process, actions};
use bind::Binder;
pub use lexer::quote;
use source::ExpressionText;
pub use syntax::{MAX_NESTING, Modality, Quantifier};
pub use tree::{Comparison, Expr, Field};

/// An expression bound to a model, which also notes whether the actions that it names were ever met.
#[derive(Clone, Debug)]
pub struct Expression {
    tree: Arc<Expr>,
    /// The actions that the model does not declare, and whether each was seen. The flags publish no other data.
    unconfirmed: Arc<[(ActionPattern, AtomicBool)]>,
}

impl Expression {
    /// The condition `text`, which gives 1 or 0.
    ///
    /// # Errors
    /// For bad syntax, an unknown name or a wrong type, with the column.
    pub fn condition(model: &dyn Model, text: &str) -> Result<Self, Error> {
        let node = syntax::parse(ExpressionText(text))?;
        Binder::new(model, &model.shape(), ExpressionText(text)).condition(&node).map(Self::new)
    }

    /// The integer expression `text`. It fails as [`condition`](Self::condition) does.
    pub fn number(model: &dyn Model, text: &str) -> Result<Self, Error> {
        let node = syntax::parse(ExpressionText(text))?;
        Binder::new(model, &model.shape(), ExpressionText(text)).number(&node).map(Self::new)
    }

    pub(crate) fn new(tree: Expr) -> Self {
        let mut listed = ahash::AHashSet::new();
        let unconfirmed = tree.actions().filter(|pattern| !pattern.declared && listed.insert(*pattern));
        let unconfirmed = unconfirmed.map(|pattern| (pattern.clone(), AtomicBool::new(false))).collect();
        Self { tree: Arc::new(tree), unconfirmed }
    }

    /// The bound tree, which tells what the expression reads.
    pub fn tree(&self) -> &Expr {
        &self.tree
    }

    /// The expression as the search evaluates it.
    pub fn probe(&self) -> Probe<'static> {
        let Self { tree, unconfirmed } = self.clone();
        Probe::new(tree.needs(), move |cursor, successors| {
            for (pattern, seen) in unconfirmed.iter() {
                if !seen.load(Relaxed) && tree::is_enabled(pattern, successors) {
                    seen.store(true, Relaxed);
                }
            }
            tree.eval(cursor, successors)
        })
    }

    /// After a search, a warning for each action that may be misspelt: it is not declared, and no probe met it.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unseen = self.unconfirmed.iter().filter(|(_, seen)| !seen.load(Relaxed));
        unseen.map(|(pattern, _)| {
            format!("`enabled({})` is false in every state that was checked; is the action spelt right?", pattern.text)
        })
    }
}
