//! Finds the parts of a property that keep it from ever failing.
//!
//! Some show in the text. The rest are conditions that ought to be true in some state, which a search then watches.

use std::collections::BTreeMap;
use std::ops::Range;

use super::node::{Kind, Node};
use super::source::{ExpressionText, excerpt};
use super::tree::{Domain, Expr, Fold, Quantified, Variable};

/// The most parts of one property that are watched or warned of. A watch costs time until its condition is seen.
const MAX_PARTS: usize = 16;

/// What it means if a watched condition is never true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    Premise,
    Missing,
    Empty,
}

/// A doubt, and the first and last bytes of what it is about.
type Part = (usize, usize, Doubt);

/// What binding one text has found so far.
#[derive(Default)]
pub(crate) struct Suspicions {
    /// By the byte at which each starts.
    warnings: BTreeMap<usize, String>,
    parts: Vec<Part>,
    /// A part has a condition for each time that a quantifier writes it out.
    conditions: Vec<(Part, Expr)>,
}

impl Suspicions {
    pub(super) fn watch(&mut self, doubt: Doubt, span: Range<usize>, condition: &Expr) {
        let part = (span.start, span.end, doubt);
        if !self.parts.contains(&part) && self.parts.len() < MAX_PARTS {
            self.parts.push(part);
        }
        if self.parts.contains(&part) {
            self.conditions.push((part, condition.clone()));
        }
    }

    /// Tells the conditions that come later from those so far.
    pub(super) fn mark(&self) -> usize {
        self.conditions.len()
    }

    /// Asks that each condition since `mark` be true for some member of `domain`. Gives their number.
    pub(super) fn quantify(&mut self, mark: usize, variable: Variable, domain: &Domain) -> usize {
        for (_, condition) in &mut self.conditions[mark..] {
            let body = std::mem::replace(condition, Expr::Constant(0));
            let domain = domain.clone();
            *condition = Expr::Quantified(Box::new(Quantified { fold: Fold::Any, variable, domain, body }));
        }
        self.conditions.len() - mark
    }

    /// Warns if the names on the two sides of `comparison` cancel out, as they do in `X x >= x`.
    pub(super) fn look_at_comparison(&mut self, source: ExpressionText, comparison: &Node) {
        let text = |node: &Node| &source.0[node.span.clone()];
        let mut pending = vec![(&comparison.operands[1], -1), (&comparison.operands[0], 1)];
        let mut weights = BTreeMap::<String, i64>::new();
        let mut first = None;
        while let Some((term, sign)) = pending.pop() {
            match term.kind {
                Kind::Integer(_) => {}
                Kind::Sum => pending.extend(term.operands.iter().rev().map(|operand| (operand, sign))),
                Kind::Negate => pending.push((&term.operands[0], -sign)),
                Kind::Path(..) | Kind::Within(_) | Kind::Primed | Kind::Len => {
                    first.get_or_insert(term);
                    let has_name_in_quotes = text(term).contains('"');
                    let spelling = text(term).chars().filter(|c| has_name_in_quotes || !c.is_whitespace());
                    *weights.entry(spelling.collect()).or_default() += sign;
                }
                _ => return,
            }
        }
        if let Some(first) = first.filter(|_| weights.values().all(|&weight| weight == 0))
            && self.warnings.len() < MAX_PARTS
        {
            let mut warning = format!(
                "`{}` has the same value in every state, because both sides read the same state",
                excerpt(text(comparison))
            );
            if !text(first).contains('\'') {
                let name = excerpt(text(first));
                warning += &format!("; in LTL or a step invariant, the value after a step is `{name}'`");
            }
            self.warnings.insert(comparison.span.start, warning);
        }
    }

    /// The warnings that the text gives, and each watched condition with the warning for its never being true.
    pub fn finish(self, source: ExpressionText) -> (Vec<String>, Vec<(Expr, String)>) {
        let mut watched = BTreeMap::<Part, Vec<Expr>>::new();
        for (part, condition) in self.conditions {
            watched.entry(part).or_default().push(condition);
        }
        let watch = |((start, end, doubt), conditions): (Part, Vec<Expr>)| {
            let text = excerpt(&source.0[start..end]);
            let warning = match doubt {
                Doubt::Premise => format!("the premise `{text}` is never true, so what follows from it is not tested"),
                Doubt::Missing => format!("`{text}` exists in no state, so it differs from every value"),
                Doubt::Empty => format!("`{text}` is always empty, so `forall` over it cannot fail"),
            };
            (Expr::Or(conditions).pruned(), warning)
        };
        (self.warnings.into_values().collect(), watched.into_iter().map(watch).collect())
    }
}
