//! Quantifiers and loops, and the count of steps that ends one that would not end.

use tstate::Error;

use super::effects::Effects;
use super::operands::{Form, Operand};
use super::{Checker, Symbol};
use crate::ir::{Arithmetic, Node, Operator, Register};
use crate::program::{
    Cause, DoubtfulLoop, FUEL, IS_REORDERED, IS_THOROUGH, LAST_DOUBT, MAX_STATE_STEPS, MAX_STEPS, SPENT,
};
use crate::source::Span;
use crate::syntax::{Domain, Expr, Name, Quantifier, Statement};
use crate::types::{Kind, Type};

/// Code that takes no more steps than this is not counted as it runs, but by whatever repeats it.
pub const FREE_STEPS: i64 = 1000;

/// The values of a quantifier.
pub struct Range {
    pub register: Register,
    pub count: Node,
    pub ty: Type,
    /// The first value and the step, if they are constants.
    pub steps: Option<(i64, i64)>,
}

impl<'a> Checker<'a> {
    /// Checks some code, and gives its effects apart from those before it.
    pub(super) fn apart<T>(
        &mut self,
        check: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<(T, Effects), Error> {
        let outer = std::mem::take(&mut self.effects);
        let checked = check(self)?;
        Ok((checked, std::mem::replace(&mut self.effects, outer)))
    }

    /// `body`, after taking its steps from those that are left.
    pub(super) fn metered(&mut self, body: Node, effects: &mut Effects, span: Span) -> Node {
        let steps = std::mem::take(&mut effects.steps).saturating_add(1);
        effects.spends_fuel = true;
        let endless = self.fault(span, Cause::Endless);
        let left = Node::word(FUEL).load(64).plus(-steps).within(0, i64::MAX, endless);
        Node::sequence([Node::word(FUEL).store(64, left), body])
    }

    /// `body`, with all the steps that it may take, once those of the code before it have been added up.
    pub(super) fn fuelled(&mut self, body: Node, effects: &Effects, span: Span) -> Node {
        if !effects.spends_fuel {
            return body;
        }
        let spent = Node::word(SPENT).load(64).plus(MAX_STEPS).binary(Operator::Subtract, Node::word(FUEL).load(64));
        let spent = spent.within(0, MAX_STATE_STEPS, self.fault(span, Cause::Laborious));
        Node::sequence([Node::word(SPENT).store(64, spent), Node::word(FUEL).store(64, Node::Const(MAX_STEPS)), body])
    }

    /// Declares the variable of a loop whose register counts from 0.
    pub(super) fn bind(&mut self, name: Name<'a>, ty: Type, register: Register, value: Node) -> Result<(), Error> {
        let operand = Operand { binder: Some(register), ..Operand::new(ty, Form::Value(value), name.span) };
        self.define(name, Symbol::Operand(operand))
    }

    /// Declares the quantifier's variable, and appends to `setup` what evaluates its bounds.
    pub(super) fn range_of(&mut self, quantifier: &Quantifier<'a>, setup: &mut Vec<Node>) -> Result<Range, Error> {
        let (first, step, count, ty) = match &quantifier.domain {
            Domain::Type(ty) => {
                let ty = self.simple_type(ty)?;
                (Node::Const(ty.least()), Node::Const(1), Node::Const(ty.greatest() - ty.least() + 1), ty)
            }
            Domain::Steps { from, to, by } => {
                let mut held = |checker: &mut Self, expr| checker.integer(expr).map(|node| checker.hold(node, setup));
                let first = held(self, from)?;
                let last = held(self, to)?;
                let step = by.as_ref().map_or(Ok(Node::Const(1)), |by| held(self, by))?;
                let step_span = by.as_ref().unwrap_or(to).span;
                if step == Node::Const(0) {
                    return Err(self.wrong(step_span, "is a step of 0, so this loop does not end"));
                }
                let bounds = first.constant().zip(last.constant());
                let ty = bounds.map_or_else(Type::integer, |(a, b)| Type::new(Kind::Range(a.min(b), a.max(b))));
                let count = self.count_steps([&first, &last, &step], from.span.to(to.span), step_span);
                (first, step, count, ty)
            }
        };
        let register = self.register();
        let steps = first.constant().zip(step.constant());
        let value = Node::Get(register).binary(Operator::Multiply, step).binary(Operator::Add, first);
        self.bind(quantifier.name, ty.clone(), register, value)?;
        Ok(Range { register, count, ty, steps })
    }

    fn count_steps(&mut self, [first, last, step]: [&Node; 3], span: Span, step_span: Span) -> Node {
        let overflow = self.fault(span, Cause::Overflow);
        let count = last.clone().checked(Arithmetic::Subtract, first.clone(), overflow);
        let count =
            if *step == Node::Const(1) { count } else { count.checked(Arithmetic::Divide, step.clone(), overflow) };
        let count = count.checked(Arithmetic::Add, Node::Const(1), overflow);
        let unless = |past| first.clone().binary(past, last.clone()).choose(Node::Const(0), count.clone());
        let arms = [
            (step.clone().compare(Operator::Greater, 0), unless(Operator::Greater)),
            (step.clone().compare(Operator::Less, 0), unless(Operator::Less)),
        ];
        Node::cases(arms, Node::Const(0).require(self.fault(step_span, Cause::ZeroStep)))
    }

    /// Runs `body`, which has `effects`, `count` times.
    pub(super) fn repeat(&mut self, register: Register, count: Node, body: (Node, Effects), span: Span) -> Node {
        let (mut body, mut effects) = body;
        let times = count.constant().unwrap_or(i64::MAX);
        if effects.steps.saturating_add(1).saturating_mul(times) > FREE_STEPS {
            body = self.metered(body, &mut effects, span);
        } else {
            effects.steps += 1;
        }
        self.effects.absorb(effects, times);
        Node::Repeat(register, count.into(), body.into())
    }

    /// Runs what `body` gives for all values of the quantifiers. It may leave them by `return`, or for `label`.
    pub(super) fn for_all(
        &mut self,
        over: &[Quantifier<'a>],
        label: Option<Register>,
        body: &mut dyn FnMut(&mut Self) -> Result<Node, Error>,
    ) -> Result<Node, Error> {
        let Some((quantifier, inner)) = over.split_first() else { return body(self) };
        self.scoped(|checker| {
            let mut nodes = Vec::new();
            let Range { mut register, count, ty, .. } = checker.range_of(quantifier, &mut nodes)?;
            let (mut body, mut effects) = checker.apart(|checker| checker.for_all(inner, label, body))?;
            let exit = label.or((!effects.returns.is_empty()).then_some(checker.frame.exit));
            let mut late_exit = None;
            if ty.has_ids && !effects.commute(register, exit.is_some()) {
                let counter = checker.register();
                let position = checker.doubt(counter, ty, quantifier.name.span, &mut nodes)?;
                body = Node::sequence([Node::Let(register, position.into()), body]);
                register = counter;
            } else if let Some(exit) = exit.filter(|_| ty.has_ids) {
                late_exit = Some(checker.put_off(exit, &mut body, &mut nodes));
            }
            nodes.push(checker.repeat(register, count, (body, effects), quantifier.name.span));
            nodes.extend(late_exit);
            Ok(Node::sequence(nodes))
        })
    }

    /// Lets an audit keep a loop going when its `body` leaves the block `exit`, which it does with no negative value.
    /// Gives what then leaves that block after the loop.
    fn put_off(&mut self, exit: Register, body: &mut Node, setup: &mut Vec<Node>) -> Node {
        self.has_searches = true;
        let value = self.register();
        let kept = self.register();
        let is_given = |register| Node::Get(register).compare(Operator::AtLeast, 0);
        let leave = |register| Node::Exit(exit, Node::Get(register).into());
        let caught = Node::sequence([std::mem::replace(body, Node::NOTHING), Node::Const(-1)]);
        let keep_or_leave =
            Node::word(IS_THOROUGH).load(64).choose(Node::Set(kept, Node::Get(value).into()), leave(value));
        setup.push(Node::Set(kept, Node::Const(-1).into()));
        *body = Node::sequence([
            Node::Let(value, Node::Block(exit, caught.into()).into()),
            is_given(value).then(keep_or_leave),
        ]);
        is_given(kept).then(leave(kept))
    }

    /// Lets an audit see that a loop has run, and change its order. Gives the position at each count of `counter`.
    fn doubt(&mut self, counter: Register, ty: Type, span: Span, setup: &mut Vec<Node>) -> Result<Node, Error> {
        let table = self.reserve(64 * ty.count(), span)? / 64;
        self.doubtful_loops.push(DoubtfulLoop { span, ty, table });
        setup.push(Node::word(LAST_DOUBT).store(64, Node::size_of(self.doubtful_loops.len())));
        let reordered = Node::word(table).item(Node::Get(counter), 64).load(64);
        Ok(Node::word(IS_REORDERED).load(64).choose(reordered, Node::Get(counter)))
    }

    pub(super) fn quantified(&mut self, all: bool, over: &[Quantifier<'a>], body: &Expr<'a>) -> Result<Node, Error> {
        let label = self.register();
        let search =
            self.for_all(over, Some(label), &mut |checker| Ok(exit_unless(all, checker.condition(body)?, label)))?;
        Ok(exhausted(all, search, label))
    }

    pub(super) fn while_loop(
        &mut self,
        condition: &Expr<'a>,
        body: &[Statement<'a>],
        span: Span,
    ) -> Result<Node, Error> {
        let label = self.register();
        let body = self.apart(|checker| {
            Ok(Node::sequence([exit_unless(true, checker.condition(condition)?, label), checker.statements(body)?]))
        })?;
        let counter = self.register();
        Ok(Node::Block(label, self.repeat(counter, Node::Const(i64::MAX), body, span).into()))
    }
}

/// Leaves the block `label` with the value of `condition`, unless that is `expected`.
pub fn exit_unless(expected: bool, condition: Node, label: Register) -> Node {
    let exit = Node::Exit(label, Node::Const((!expected).into()).into());
    (if expected { condition.negated() } else { condition }).then(exit)
}

/// The block `label`, which gives `result` if `search` does not leave it.
pub fn exhausted(result: bool, search: Node, label: Register) -> Node {
    Node::Block(label, Node::sequence([search, Node::Const(result.into())]).into())
}
