//! An expression that is ready for a search.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tstate_core::Error;
use tstate_core::model::{Model, Probe, StateView, Successors, guard};

use super::bind::Binder;
use super::eval::Move;
use super::node::Node;
use super::source::ExpressionText;
use super::tree::Expr;

/// An expression bound to a model, which also notes the signs that it does not say what was meant.
#[derive(Clone, Debug)]
pub struct Expression {
    tree: Arc<Expr>,
    /// What the text alone shows.
    warnings: Arc<[String]>,
    watches: Arc<[Watch]>,
}

/// A condition that ought to be true somewhere.
#[derive(Debug)]
struct Watch {
    condition: Expr,
    /// Whether it is that an action which the model does not declare exists.
    is_spelling: bool,
    /// The flag publishes no other data.
    seen: AtomicBool,
    warning: String,
}

impl Expression {
    /// The condition `text`, which gives 1 or 0.
    ///
    /// # Errors
    /// For bad syntax, an unknown name or a wrong type, with the column.
    pub fn condition(model: &dyn Model, text: &str) -> Result<Self, Error> {
        Self::bind(model, text, |binder, node| binder.condition(node))
    }

    /// The integer expression `text`. It fails as [`condition`](Self::condition) does.
    pub fn number(model: &dyn Model, text: &str) -> Result<Self, Error> {
        Self::bind(model, text, |binder, node| binder.number(node))
    }

    /// The number or condition `text`, and whether it is a condition. It fails as [`condition`](Self::condition) does.
    pub fn value(model: &dyn Model, text: &str) -> Result<(Self, bool), Error> {
        let shape = model.shape();
        let binder = Binder::new(model, &shape, ExpressionText(text));
        let is_condition = binder.is_condition(&binder.parse()?);
        Ok((if is_condition { Self::condition } else { Self::number }(model, text)?, is_condition))
    }

    /// The condition `text` on a step, which may have primes and `taken`. It fails as [`condition`](Self::condition)
    /// does.
    pub fn step_condition(model: &dyn Model, text: &str) -> Result<Self, Error> {
        Self::bind(model, text, |binder, node| {
            binder.steps = true;
            binder.condition(node)
        })
    }

    fn bind(model: &dyn Model, text: &str, bind: fn(&mut Binder, &Node) -> Result<Expr, Error>) -> Result<Self, Error> {
        let shape = model.shape();
        let mut binder = Binder::new(model, &shape, ExpressionText(text));
        let node = binder.parse()?;
        let tree = bind(&mut binder, &node)?;
        let (warnings, watched) = binder.suspicions.finish(binder.source);
        Ok(Self::new(tree, warnings, watched))
    }

    /// `watched` has conditions, each with the warning for its never being true.
    pub(crate) fn new(tree: Expr, warnings: Vec<String>, watched: Vec<(Expr, String)>) -> Self {
        let watch = |is_spelling, (condition, warning)| Watch { condition, is_spelling, seen: false.into(), warning };
        let mut watches: Vec<_> = watched.into_iter().map(|watched| watch(false, watched)).collect();
        let mut listed = ahash::AHashSet::new();
        for leaf in tree.leaves() {
            let (function, patterns, test): (_, _, fn(_) -> _) = match leaf {
                Expr::Enabled(patterns) => ("enabled", patterns, Expr::Enabled),
                Expr::Taken(patterns) => ("taken", patterns, Expr::Taken),
                _ => continue,
            };
            for pattern in patterns.iter().filter(|pattern| !pattern.declared && listed.insert(*pattern)) {
                let text = &pattern.text;
                let warning = format!(
                    "`{function}({text})` is false in every state that was checked; is the action spelt right?"
                );
                watches.push(watch(true, (test(vec![pattern.clone()]), warning)));
            }
        }
        Self { tree: Arc::new(tree), warnings: warnings.into(), watches: watches.into() }
    }

    /// The bound tree, which tells what the expression reads.
    pub fn tree(&self) -> &Expr {
        &self.tree
    }

    /// The tree, and the conditions that evaluating it watches.
    fn parts(&self) -> impl Iterator<Item = &Expr> {
        std::iter::once(&*self.tree).chain(self.watches.iter().map(|watch| &watch.condition))
    }

    /// Whether it must be evaluated on a step.
    pub fn is_about_step(&self) -> bool {
        self.parts().any(Expr::is_about_step)
    }

    /// What must be known of the state's successors.
    pub fn needs(&self) -> tstate_core::model::Needs {
        self.parts().map(Expr::needs).max().expect("there is a tree")
    }

    /// The value in `state`, or on `step` from there. Call it under [`guard`].
    #[inline]
    pub fn eval(&self, state: &dyn StateView, successors: &Successors, step: Option<Move>) -> i128 {
        for watch in self.watches.iter().filter(|watch| !watch.seen.load(Relaxed)) {
            // Taken out of its context, a condition may have no value. Then nothing can be said of it.
            if guard(|| watch.condition.eval_on(state, successors, step)) != Ok(0) {
                watch.seen.store(true, Relaxed);
            }
        }
        self.tree.eval_on(state, successors, step)
    }

    /// The expression as the search evaluates it.
    pub fn probe(&self) -> Probe<'static> {
        let expression = self.clone();
        Probe::new(self.needs(), move |state, successors| expression.eval(state, successors, None))
    }

    fn unseen(&self, is_spelling: bool) -> impl Iterator<Item = &Watch> {
        self.watches.iter().filter(move |watch| watch.is_spelling == is_spelling && !watch.seen.load(Relaxed))
    }

    /// After a search, a warning for each comparison of a value with itself, and for each action that may be misspelt:
    /// it is not declared, and no probe met it.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().chain(self.unseen(true).map(|watch| &watch.warning)).cloned()
    }

    /// Each premise that was never true, and each index that never led anywhere, as a condition and a warning. They
    /// mean something only if the expression was evaluated in every state.
    pub fn vacuities(&self) -> impl Iterator<Item = (&Expr, &str)> {
        self.unseen(false).map(|watch| (&watch.condition, &*watch.warning))
    }
}
