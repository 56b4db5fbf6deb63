//! Statements.

use tstate::Error;

use super::Checker;
use super::effects::Touch;
use super::operands::{Form, Operand};
use crate::ir::Node;
use crate::program::Cause;
use crate::source::{Span, one_line};
use crate::syntax::{Body, Claim, ClaimKind, Expr, ExprKind, Statement, StatementKind};
use crate::types::{Kind, Type};

impl<'a> Checker<'a> {
    /// Its declarations go into the current scope.
    pub(super) fn body(&mut self, body: &Body<'a>) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        body.declarations.iter().try_for_each(|declaration| self.declare(declaration, &mut nodes))?;
        nodes.push(self.statements(&body.statements)?);
        Ok(Node::sequence(nodes))
    }

    pub(super) fn statements(&mut self, list: &[Statement<'a>]) -> Result<Node, Error> {
        let mut nodes = Vec::with_capacity(list.len());
        for statement in list {
            nodes.push(self.statement(statement)?);
        }
        Ok(Node::sequence(nodes))
    }

    fn statement(&mut self, &Statement { span, ref kind }: &Statement<'a>) -> Result<Node, Error> {
        match kind {
            StatementKind::Assign(target, value) if matches!(value.kind, ExprKind::Undefined) => self.undefine(target),
            StatementKind::Assign(target, value) => self.assignment(target, value),
            StatementKind::If(arms, otherwise) => {
                let mut checked = Vec::new();
                for (condition, body) in arms {
                    checked.push((self.condition(condition)?, self.statements(body)?));
                }
                Ok(Node::cases(checked, self.statements(otherwise)?))
            }
            StatementKind::Switch(subject, cases, otherwise) => self.switch(subject, cases, otherwise),
            StatementKind::For(over, body) => self.for_all(over, None, &mut |checker| checker.statements(body)),
            StatementKind::While(condition, body) => self.while_loop(condition, body, span),
            StatementKind::Alias(definitions, body) => self.scoped(|checker| {
                let mut nodes = checker.aliases(definitions)?;
                nodes.push(checker.statements(body)?);
                Ok(Node::sequence(nodes))
            }),
            StatementKind::Call(name, arguments) => self.call(*name, arguments, span).map(|(node, _)| node),
            StatementKind::Clear(target) => self.clear(target, span),
            StatementKind::Undefine(target) => self.undefine(target),
            StatementKind::Error(message) => {
                Ok(Node::Const(0).require(self.fault(span, Cause::Assertion(one_line(message)))))
            }
            StatementKind::Claim(claim) => self.claim(claim, span),
            // Nothing is printed, but a function that is called may still have an effect.
            StatementKind::Put(None) => Ok(Node::NOTHING),
            StatementKind::Put(Some(expr)) => Ok(self.expression(expr)?.node_mut().clone()),
            StatementKind::Return(value) => self.return_statement(value.as_ref(), span),
            StatementKind::Add { item, multiset } => self.add(item, multiset),
            StatementKind::Remove { index, multiset } => self.remove(index, multiset),
            StatementKind::RemoveAll(selection) => self.remove_all(selection),
        }
    }

    fn assignment(&mut self, target: &Expr<'a>, value: &Expr<'a>) -> Result<Node, Error> {
        let (place, ty) = self.target(target)?;
        let (node, mut effects) = self.apart(|checker| {
            let operand = checker.expression(value)?;
            checker.assign(place.address.clone(), &ty, operand)
        })?;
        let touch = match (&node, self.counting(target, value)) {
            (_, Some(count)) => {
                // The last read is that of the counter itself.
                effects.accesses.pop();
                count
            }
            (Node::Store(_, _, code), _) if ty.is_simple() => code.constant().map_or(Touch::Write, Touch::Assign),
            _ => Touch::Write,
        };
        self.effects.absorb(effects, 1);
        self.touch(&place, touch);
        Ok(node)
    }

    fn undefine(&mut self, target: &Expr<'a>) -> Result<Node, Error> {
        let (place, ty) = self.target(target)?;
        self.touch(&place, Touch::Assign(0));
        Ok(self.zero(place.address, ty.bits))
    }

    fn clear(&mut self, target: &Expr<'a>, span: Span) -> Result<Node, Error> {
        let (place, ty) = self.target(target)?;
        self.touch(&place, Touch::Write);
        let node = self.with(place.address, |checker, address| checker.least_value(address, &ty, span));
        self.count_nodes(&node, span)?;
        Ok(node)
    }

    /// Stores the first value of each simple part of `ty`, and empties each multiset.
    fn least_value(&mut self, address: Node, ty: &Type, span: Span) -> Node {
        match &ty.kind {
            Kind::Record(fields) => Node::sequence(
                fields.iter().map(|field| self.least_value(address.clone().plus(field.offset as i64), &field.ty, span)),
            ),
            Kind::Array { index, item } => {
                let position = self.register();
                let body = self.least_value(address.item(Node::Get(position), item.bits), item, span);
                Node::Repeat(position, Node::size_of(index.count()).into(), body.into())
            }
            Kind::Multiset { .. } => self.zero(address, ty.bits),
            _ => {
                if ty.sort_at(0).is_some_and(|(sort, _)| sort.is_symmetric()) {
                    self.effects.clears_id.get_or_insert(span);
                }
                address.store(ty.width(), Node::Const(1))
            }
        }
    }

    fn switch(
        &mut self,
        subject: &Expr<'a>,
        cases: &[(Vec<Expr<'a>>, Vec<Statement<'a>>)],
        otherwise: &[Statement<'a>],
    ) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        let subject = self.expression(subject)?;
        if !subject.ty.is_simple() {
            return Err(self.mistyped(subject.span, &subject.ty, "a simple value"));
        }
        let subject = Operand { form: Form::Value(self.value(subject.clone())), ..subject };
        let subject = self.pin(subject, &mut nodes);
        let mut arms = Vec::new();
        for (values, body) in cases {
            let mut matches = Vec::new();
            for value in values {
                let value = self.expression(value)?;
                matches.push(self.equality(subject.clone(), value)?);
            }
            arms.push((Node::junction(false, matches), self.statements(body)?));
        }
        nodes.push(Node::cases(arms, self.statements(otherwise)?));
        Ok(Node::sequence(nodes))
    }

    fn claim(&mut self, Claim { kind, name, condition }: &Claim<'a>, span: Span) -> Result<Node, Error> {
        let holds = self.condition(condition)?;
        self.effects.is_ordered |= *kind != ClaimKind::Invariant;
        let cause = match kind {
            ClaimKind::Invariant => Cause::Assertion(
                name.map_or_else(|| format!("the assertion {} is false", self.source.quote(condition.span)), one_line),
            ),
            ClaimKind::Assume => Cause::Assumption,
            ClaimKind::Cover => return Ok(holds.then(self.cover_statement(*name, span)?)),
            ClaimKind::Liveness => return Err(self.wrong(span, "can only stand outside rules and functions")),
        };
        Ok(holds.require(self.fault(span, cause)))
    }
}
