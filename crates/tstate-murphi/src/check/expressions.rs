//! Expressions.

use tstate::Error;

use super::effects::{Step, Touch};
use super::operands::{Form, Operand, Place};
use super::{Checker, Symbol};
use crate::ir::{Arithmetic, Node, Operator};
use crate::program::Cause;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Name, Selector, TypeExpr};
use crate::types::{Kind, Type};

/// After this many operators in a row, the result so far goes to a register, so that trees stay shallow.
const CHAIN_DEPTH: usize = 8;

fn truth(node: Node, span: Span) -> Operand {
    Operand::new(Type::boolean(), Form::Value(node), span)
}

fn number(node: Node, span: Span) -> Operand {
    Operand::new(Type::integer(), Form::Value(node), span)
}

impl<'a> Checker<'a> {
    pub(super) fn expression(&mut self, expr: &Expr<'a>) -> Result<Operand, Error> {
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Number(value) => number(Node::Const(*value), span),
            ExprKind::Truth(value) => truth(Node::Const((*value).into()), span),
            ExprKind::Undefined => {
                return Err(self.wrong(span, "can only be assigned or passed; to test for it, use `isundefined`"));
            }
            ExprKind::Path(name, selectors) => Operand { span, ..self.path(*name, selectors)? },
            ExprKind::Call(name, arguments) => match self.call(*name, arguments, span)? {
                (node, Some(ty)) if ty.is_simple() => Operand::new(ty, Form::Code(node), span),
                (node, Some(ty)) => Operand::new(ty, Form::Place(Place::temporary(node)), span),
                (_, None) => return Err(self.wrong(name.span, "is a procedure, so it has no value")),
            },
            ExprKind::Unary("!", operand) => truth(self.condition(operand)?.negated(), span),
            ExprKind::Unary("~", operand) => {
                number(self.integer(operand)?.binary(Operator::Xor, Node::Const(-1)), span)
            }
            ExprKind::Unary(sign, operand) => {
                let operand = self.expression(operand)?;
                self.operation(number(Node::Const(0), span), sign, operand)?
            }
            ExprKind::Chain(first, rest) => Operand { span, ..self.chain(first, rest)? },
            ExprKind::Conditional(parts) => self.conditional(parts, span)?,
            ExprKind::Quantified { all, over, body } => truth(self.quantified(*all, over, body)?, span),
            ExprKind::IsUndefined(path) => truth(self.is_undefined(path)?, span),
            ExprKind::IsMember(value, ty) => truth(self.is_member(value, ty)?, span),
            ExprKind::Count(selection) => number(self.count(selection)?, span),
        })
    }

    fn value_of_type(&mut self, operand: Operand, ty: &Type) -> Result<Node, Error> {
        self.require_compatible(&operand, ty)?;
        Ok(self.value(operand))
    }

    pub(super) fn condition(&mut self, expr: &Expr<'a>) -> Result<Node, Error> {
        let operand = self.expression(expr)?;
        self.value_of_type(operand, &Type::boolean())
    }

    pub(super) fn integer(&mut self, expr: &Expr<'a>) -> Result<Node, Error> {
        let operand = self.expression(expr)?;
        self.value_of_type(operand, &Type::integer())
    }

    /// The variable, or the part of one, that `expr` names for a change.
    pub(super) fn target(&mut self, expr: &Expr<'a>) -> Result<(Place, Type), Error> {
        match self.expression(expr)? {
            Operand { form: Form::Place(place), ty, .. } if place.is_writable => Ok((place, ty)),
            _ => Err(self.wrong(expr.span, "cannot be changed; only a variable or a `var` parameter can")),
        }
    }

    fn path(&mut self, name: Name, selectors: &[Selector<'a>]) -> Result<Operand, Error> {
        let mut operand = match self.look_up(name)? {
            Symbol::Operand(operand) => Operand { span: name.span, ..operand.clone() },
            Symbol::Type(_) => return Err(self.wrong(name.span, "is a type, not a value")),
            Symbol::Function(_) => return Err(self.wrong(name.span, "must be called, with `(` and `)`")),
        };
        for selector in selectors {
            let Operand { ty, form, span, .. } = operand;
            let (place, ty, end) = match (selector, &ty.kind, form) {
                (Selector::Field(name), Kind::Record(fields), Form::Place(place)) => {
                    let missing = || self.wrong(name.span, &format!("is not a field of {}", self.source.quote(span)));
                    let field = fields.iter().find(|field| field.name == name.text).ok_or_else(missing)?;
                    (place.enter(Step::Field(field.offset), Node::size_of(field.offset), 1), &field.ty, name.span.end)
                }
                (Selector::Item(expr), Kind::Array { index, item }, Form::Place(place)) => {
                    (self.index(place, expr, index, item.bits)?, item, self.closing_bracket(expr))
                }
                (Selector::Item(expr), Kind::Multiset { item, .. }, Form::Place(place)) => {
                    (self.slot(place, expr, item.bits + 1)?, item, self.closing_bracket(expr))
                }
                (Selector::Field(_), ..) => return Err(self.mistyped(span, &ty, "a record")),
                (Selector::Item(_), ..) => return Err(self.mistyped(span, &ty, "an array or a multiset")),
            };
            operand = Operand::new(ty.clone(), Form::Place(place), Span { end, ..span });
        }
        Ok(operand)
    }

    fn closing_bracket(&self, index: &Expr) -> usize {
        index.span.end + self.source.text[index.span.end..].find(']').map_or(0, |at| at + 1)
    }

    fn index(&mut self, row: Place, expr: &Expr<'a>, ty: &Type, stride: usize) -> Result<Place, Error> {
        let index = self.expression(expr)?;
        let step = Step::Item(index.binder);
        let from = index.ty.clone();
        let value = self.value_of_type(index, ty)?;
        let position = self.fit(value, [&from, ty], expr.span, Cause::Index).plus(ty.least().wrapping_neg());
        Ok(row.enter(step, position, stride))
    }

    fn chain(&mut self, first: &Expr<'a>, rest: &[(&'static str, Expr<'a>)]) -> Result<Operand, Error> {
        let mut left = self.expression(first)?;
        let mut setup = Vec::new();
        let mut depth = 0;
        for run in rest.chunk_by(|one, next| one.0 == next.0) {
            let operator = run[0].0;
            if matches!(operator, "&&" | "||" | "->") || matches!(operator, "&" | "|") && !left.ty.is_integer() {
                let span = left.span.to(run[run.len() - 1].1.span);
                let first = self.value_of_type(left, &Type::boolean())?;
                let mut conditions = vec![if operator == "->" { first.negated() } else { first }];
                for (_, right) in run {
                    conditions.push(self.condition(right)?);
                }
                left = truth(Node::junction(operator.starts_with('&'), conditions), span);
                continue;
            }
            for (_, right) in run {
                let right = self.expression(right)?;
                left = self.operation(left, operator, right)?;
                depth += 1;
                if depth % CHAIN_DEPTH == 0 {
                    left = self.pin(left, &mut setup);
                }
            }
        }
        let result = left.node_mut();
        setup.push(std::mem::replace(result, Node::NOTHING));
        *result = Node::sequence(setup);
        Ok(left)
    }

    fn operation(&mut self, left: Operand, operator: &str, right: Operand) -> Result<Operand, Error> {
        let span = left.span.to(right.span);
        if let "=" | "!=" = operator {
            let equal = self.equality(left, right)?;
            return Ok(truth(if operator == "=" { equal } else { equal.negated() }, span));
        }
        let left = self.value_of_type(left, &Type::integer())?;
        let right = self.value_of_type(right, &Type::integer())?;
        let (arithmetic, cause) = match operator {
            "+" => (Arithmetic::Add, Cause::Overflow),
            "-" => (Arithmetic::Subtract, Cause::Overflow),
            "*" => (Arithmetic::Multiply, Cause::Overflow),
            "/" => (Arithmetic::Divide, Cause::Division),
            "%" => (Arithmetic::Remainder, Cause::Division),
            "<" => return Ok(truth(left.binary(Operator::Less, right), span)),
            "<=" => return Ok(truth(left.binary(Operator::AtMost, right), span)),
            ">" => return Ok(truth(left.binary(Operator::Greater, right), span)),
            ">=" => return Ok(truth(left.binary(Operator::AtLeast, right), span)),
            "&" => return Ok(number(left.binary(Operator::And, right), span)),
            "|" => return Ok(number(left.binary(Operator::Or, right), span)),
            "^" => return Ok(number(left.binary(Operator::Xor, right), span)),
            _ => return Ok(number(self.shift(left, right, operator == "<<"), span)),
        };
        let fault = self.fault(span, cause);
        Ok(number(left.checked(arithmetic, right, fault), span))
    }

    /// As in Rumur, a negative count shifts the other way, and one of 64 or more gives 0.
    fn shift(&mut self, value: Node, count: Node, to_left: bool) -> Node {
        let mut nodes = Vec::new();
        let value = self.hold(value, &mut nodes);
        let count = self.hold(count, &mut nodes);
        let mut ways = [Operator::ShiftRight, Operator::ShiftLeft];
        ways.rotate_left(to_left.into());
        let above = |bound| count.clone().compare(Operator::Greater, bound);
        let forwards = value.clone().binary(ways[0], count.clone());
        let backwards = value.binary(ways[1], Node::Const(0).binary(Operator::Subtract, count.clone()));
        let arms = [(above(63), Node::Const(0)), (above(-1), forwards), (above(-64), backwards)];
        nodes.push(Node::cases(arms, Node::Const(0)));
        Node::sequence(nodes)
    }

    fn conditional(&mut self, [condition, yes, no]: &[Expr<'a>; 3], span: Span) -> Result<Operand, Error> {
        let condition = self.condition(condition)?;
        let yes = self.expression(yes)?;
        let no = self.expression(no)?;
        self.require_compatible(&no, &yes.ty)?;
        let ty = match [&yes.ty, &no.ty] {
            [ty, _] if ty.is_integer() => Type::integer(),
            [ty, other] | [other, ty] if ty.includes(other) => ty.clone(),
            _ => return Err(self.mistyped(no.span, &no.ty, &yes.ty.describe())),
        };
        if !ty.is_simple() {
            // What is done with the result is not traced back to either side, so both count as read here.
            let address = condition.choose(self.address(yes), self.address(no));
            return Ok(Operand::new(ty, Form::Place(Place::temporary(address)), span));
        }
        let [yes, no] = [yes, no].map(|operand| {
            let from = operand.ty.clone();
            let value = self.value(operand);
            self.translate(value, &from, &ty)
        });
        Ok(Operand::new(ty, Form::Value(condition.choose(yes, no)), span))
    }

    fn is_undefined(&mut self, path: &Expr<'a>) -> Result<Node, Error> {
        let operand = self.expression(path)?;
        if !operand.ty.is_simple() {
            return Err(self.mistyped(path.span, &operand.ty, "a simple value"));
        }
        Ok(match operand.form {
            Form::Value(_) => Node::Const(0),
            _ => self.code(operand).negated(),
        })
    }

    fn is_member(&mut self, value: &Expr<'a>, ty: &TypeExpr<'a>) -> Result<Node, Error> {
        let operand = self.expression(value)?;
        let ty = self.simple_type(ty)?;
        self.require_compatible(&operand, &ty)?;
        let from = operand.ty.clone();
        let value = self.value(operand);
        let value = self.translate(value, &from, &ty);
        Ok(self.with(value, |_, value| {
            let is_high_enough = value.clone().compare(Operator::AtLeast, ty.least());
            is_high_enough.binary(Operator::And, value.compare(Operator::AtMost, ty.greatest()))
        }))
    }

    /// How `target := value` touches its target. A counter's own value then does not count as read.
    pub(super) fn counting(&mut self, target: &Expr, value: &Expr) -> Option<Touch> {
        let ExprKind::Chain(first, rest) = &value.kind else { return None };
        let is_same = self.source.at(first.span) == self.source.at(target.span);
        match rest[..] {
            [(sign @ ("+" | "-"), Expr { kind: ExprKind::Number(_), .. })] if is_same => {
                Some(Touch::Count(if sign == "+" { 1 } else { -1 }))
            }
            _ => None,
        }
    }
}
