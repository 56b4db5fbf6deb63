//! Quantifiers.
//!
//! One over a small constant range is written out, an operand for each value. That makes it as fast as the same
//! expression by hand, and as clear to the reductions.

use std::ops::Range;

use tstate_core::Error;

use super::place::Place;
use super::{Binder, Meaning};
use crate::expression::node::{Function, Kind, Node};
use crate::expression::tree::{Domain, Expr, Fold, Quantified};
use crate::expression::vacuity::Doubt;

/// A quantifier is written out if it, and those around it, make no more nodes than this.
const MAX_WRITTEN_OUT: u128 = 1 << 15;

impl<'a> Binder<'a> {
    #[inline(never)]
    pub(super) fn quantified(&mut self, node: &Node) -> Result<Expr, Error> {
        let (Kind::Quantified(function, name), [members, body]) = (&node.kind, &node.operands[..]) else {
            unreachable!("the caller saw a quantifier")
        };
        let (fold, bind): (_, fn(&mut Self, &Node) -> _) = match function {
            Function::Forall => (Fold::All, Self::condition),
            Function::Exists => (Fold::Any, Self::condition),
            Function::Count => (Fold::Sum, Self::condition),
            Function::Sum => (Fold::Sum, Self::number),
        };
        let variable = self.variables.len();
        let (domain, meaning) = self.domain(node)?;
        if let Some(values) = self.written_out(&domain, body) {
            let operands = self.for_each_value(name, values, |binder| bind(binder, body))?;
            return Ok(fold.join(operands).pruned());
        }
        let watched = self.suspicions.mark();
        self.variables.push((Some(name.clone()), meaning));
        let body = bind(self, body)?;
        self.variables.pop();
        if fold == Fold::All {
            self.watch(Doubt::Empty, members, &Expr::Constant(1));
        }
        let copies = self.suspicions.quantify(watched, variable, &domain);
        self.spend(node, copies * members.size)?;
        Ok(Expr::Quantified(Box::new(Quantified { fold, variable, domain, body })))
    }

    /// What the quantifier `node` ranges over, and what its variable stands for.
    #[inline(never)]
    fn domain(&mut self, node: &Node) -> Result<(Domain, Meaning<'a>), Error> {
        let variable = self.variables.len();
        let members = &node.operands[0];
        if let Kind::Quantified(Function::Count, name) = &node.kind
            && self.is_name(name)
            && !mentions(&node.operands[1], name, self.text(&node.operands[1]))
        {
            return Err(self.error(node, "reads as a quantifier; to count two conditions, put the first in brackets"));
        }
        if let Kind::Range(_) = members.kind {
            return Ok((self.range(members)?, Meaning::Number(Expr::Variable(variable))));
        }
        let (domain, item) = self.collection(members)?.items(variable).expect("it is a collection");
        Ok((domain, Meaning::Item(item)))
    }

    pub(super) fn range(&mut self, node: &Node) -> Result<Domain, Error> {
        let start = self.number(&node.operands[0])?;
        let mut end = self.number(&node.operands[1])?;
        if let Kind::Range(true) = node.kind {
            end = Expr::Sum(vec![end, Expr::Constant(1)]).folded();
        }
        Ok(Domain::Range([start, end]))
    }

    pub(super) fn collection(&mut self, node: &Node) -> Result<Place<'a>, Error> {
        match self.place(node)?.map(|place| place.innermost()) {
            Some(place) if place.item_shape().is_some() => Ok(place),
            None if self.is_unknown(node) => Err(self.unknown(node, None)),
            _ => Err(self.error(node, "is neither a collection in the state nor a range such as `0..3`")),
        }
    }

    fn written_out(&self, domain: &Domain, body: &Node) -> Option<Range<i128>> {
        let Domain::Range([Expr::Constant(start), Expr::Constant(end)]) = *domain else { return None };
        let nodes = end.abs_diff(start).saturating_mul(self.copies as u128).saturating_mul(body.size as u128);
        (start < end && nodes <= MAX_WRITTEN_OUT).then_some(start..end)
    }

    /// For a quantifier over formulas, calls `bind` for each value of its variable.
    pub fn for_each_instance<T>(
        &mut self,
        node: &Node,
        bind: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let Kind::Quantified(_, name) = &node.kind else { unreachable!("the caller saw a quantifier") };
        let domain = self.domain(node)?.0;
        let values = self.written_out(&domain, &node.operands[1]).ok_or_else(|| {
            let rule = "a quantifier around a temporal operator needs one, such as `0..3`";
            self.error(&node.operands[0], &format!("is not a small constant range with members; {rule}"))
        })?;
        self.for_each_value(name, values, bind)
    }

    fn for_each_value<T>(
        &mut self,
        name: &str,
        values: Range<i128>,
        mut bind: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let outer = self.copies;
        self.copies *= (values.end - values.start) as usize;
        let mut operands = Vec::new();
        for value in values {
            self.variables.push((Some(name.into()), Meaning::Number(Expr::Constant(value))));
            operands.push(bind(self)?);
            self.variables.pop();
        }
        self.copies = outer;
        Ok(operands)
    }
}

/// Whether `name` may occur in `node`, whose text is `text`.
fn mentions(node: &Node, name: &str, text: &str) -> bool {
    match &node.kind {
        Kind::Path(own, _) if own == name => true,
        Kind::Enabled(_) | Kind::Taken(_) => text.contains(name),
        _ => node.operands.iter().any(|operand| mentions(operand, name, text)),
    }
}
