//! The ways to read, convert, store and compare an operand.

use tstate::Error;

use super::Checker;
use super::effects::{Access, Touch};
use super::operands::{Form, Operand, Place};
use crate::bits::pieces;
use crate::ir::{Node, Operator};
use crate::program::Cause;
use crate::source::Span;
use crate::types::{Kind, Type};

/// Up to this many words are copied without a loop.
const UNROLLED_WORDS: usize = 4;

/// What is added to a code to give the value.
fn bias(ty: &Type) -> i64 {
    ty.least().wrapping_sub(1)
}

impl Checker<'_> {
    pub(super) fn touch(&mut self, place: &Place, touch: Touch) {
        self.effects.accesses.extend(place.region.clone().map(|region| Access { region, touch }));
    }

    /// `operand`, evaluated by `setup`, so that it can be used many times. A place stays a place.
    pub(super) fn pin(&mut self, mut operand: Operand, setup: &mut Vec<Node>) -> Operand {
        let node = std::mem::replace(operand.node_mut(), Node::NOTHING);
        *operand.node_mut() = self.hold(node, setup);
        operand
    }

    /// The address of a value that is no simple one.
    pub(super) fn address(&mut self, operand: Operand) -> Node {
        let Form::Place(place) = operand.form else { unreachable!("only a simple value has no place") };
        self.touch(&place, Touch::Read);
        place.address
    }

    /// The code of a simple operand in its own type, which must be one that a variable can have.
    pub(super) fn code(&mut self, operand: Operand) -> Node {
        match operand.form {
            Form::Value(value) => value.plus(bias(&operand.ty).wrapping_neg()),
            Form::Code(code) => code,
            Form::Place(place) => {
                self.touch(&place, Touch::Read);
                place.address.load(operand.ty.width())
            }
        }
    }

    /// The value of a simple operand. It is a fault if that is undefined.
    pub(super) fn value(&mut self, operand: Operand) -> Node {
        if let Form::Value(value) = operand.form {
            return value;
        }
        let undefined = self.fault(operand.span, Cause::Undefined);
        let bias = bias(&operand.ty);
        self.code(operand).within(1, i64::MAX, undefined).plus(bias)
    }

    /// Refuses `operand` unless it can be compared with, or stored in, a variable of the type `ty`.
    pub(super) fn require_compatible(&self, operand: &Operand, ty: &Type) -> Result<(), Error> {
        if ty.is_compatible(&operand.ty) {
            Ok(())
        } else {
            Err(self.mistyped(operand.span, &operand.ty, &ty.describe()))
        }
    }

    /// A value of the type `from` as one of `to`. A member of a sort that `to` lacks becomes -1, and 0 stays 0.
    pub(super) fn translate(&mut self, value: Node, from: &Type, to: &Type) -> Node {
        if from.sorts().all(|(sort, start)| to.start_of(sort) == Some(start)) {
            return value;
        }
        self.with(value, |_, value| {
            let arms = from.sorts().map(|(sort, start)| {
                let moved = to.start_of(sort).map(|new| value.clone().plus(new as i64 - start as i64));
                (value.clone().compare(Operator::AtMost, (start + sort.size) as i64), moved.unwrap_or(Node::Const(-1)))
            });
            let undefined = (value.clone().negated(), Node::Const(0));
            Node::cases(std::iter::once(undefined).chain(arms), Node::Const(-1))
        })
    }

    /// A value of the type `from` as one of `to`. It is a fault if it is none, for an integer the one that `cause` makes.
    pub(super) fn fit(
        &mut self,
        value: Node,
        [from, to]: [&Type; 2],
        span: Span,
        cause: fn(i64, i64) -> Cause,
    ) -> Node {
        let value = self.translate(value, from, to);
        if to.includes(from) {
            return value;
        }
        let cause = if to.is_integer() { cause(to.least(), to.greatest()) } else { Cause::NotMember(to.clone()) };
        let fault = self.fault(span, cause);
        value.within(to.least(), to.greatest(), fault)
    }

    /// The code of `operand` in the simple type `ty`. As in CMurphi, an undefined value may be copied.
    pub(super) fn convert(&mut self, operand: Operand, ty: &Type) -> Result<Node, Error> {
        self.require_compatible(&operand, ty)?;
        let from = operand.ty.clone();
        let span = operand.span;
        let encode = |checker: &mut Self, value| {
            checker.fit(value, [&from, ty], span, Cause::Range).plus(bias(ty).wrapping_neg())
        };
        Ok(match operand.form {
            Form::Value(value) => encode(self, value),
            _ if ty.includes(&from) && ty.least() == from.least() => {
                let code = self.code(operand);
                self.translate(code, &from, ty)
            }
            _ => {
                let code = self.code(operand);
                self.with(code, |checker, code| code.clone().then(encode(checker, code.plus(bias(&from)))))
            }
        })
    }

    /// Runs `piece` for the offset and the width of each word's worth of `bits` bits.
    pub(super) fn for_pieces(&mut self, bits: usize, piece: impl Fn(Node, u32) -> Node) -> Node {
        let looped = if bits / 64 > UNROLLED_WORDS { bits / 64 } else { 0 };
        let mut nodes = Vec::new();
        if looped > 0 {
            let word = self.register();
            let body = piece(Node::Const(0).item(Node::Get(word), 64), 64);
            nodes.push(Node::Repeat(word, Node::size_of(looped).into(), body.into()));
        }
        let rest = pieces(bits - 64 * looped).map(|(offset, width)| piece(Node::size_of(64 * looped + offset), width));
        Node::sequence(nodes.into_iter().chain(rest))
    }

    pub(super) fn zero(&mut self, address: Node, bits: usize) -> Node {
        self.with(address, |checker, address| {
            checker.for_pieces(bits, |at, width| address.clone().binary(Operator::Add, at).store(width, Node::Const(0)))
        })
    }

    /// Stores `operand` in the variable of the type `ty` at `address`.
    pub(super) fn assign(&mut self, address: Node, ty: &Type, operand: Operand) -> Result<Node, Error> {
        if ty.is_simple() {
            return Ok(address.store(ty.width(), self.convert(operand, ty)?));
        }
        self.require_compatible(&operand, ty)?;
        let mut nodes = Vec::new();
        let to = self.hold(address, &mut nodes);
        let from = self.address(operand);
        let from = self.hold(from, &mut nodes);
        nodes.push(self.for_pieces(ty.bits, |offset, width| {
            let piece = from.clone().binary(Operator::Add, offset.clone()).load(width);
            to.clone().binary(Operator::Add, offset).store(width, piece)
        }));
        Ok(Node::sequence(nodes))
    }

    /// Whether two operands are equal.
    pub(super) fn equality(&mut self, left: Operand, right: Operand) -> Result<Node, Error> {
        self.require_compatible(&right, &left.ty)?;
        if !left.ty.is_simple() {
            return self.equality_of_bits(left, right);
        } else if let Kind::Slot(_) = left.ty.kind {
            return self.same_slot(&left, &right);
        }
        let common = if right.ty.includes(&left.ty) { right.ty.clone() } else { left.ty.clone() };
        let [left, right] = [left, right].map(|operand| {
            let ty = operand.ty.clone();
            let value = self.value(operand);
            self.translate(value, &ty, &common)
        });
        Ok(left.binary(Operator::Equal, right))
    }

    fn equality_of_bits(&mut self, left: Operand, right: Operand) -> Result<Node, Error> {
        if left.ty.has_multiset {
            return Err(self.wrong(left.span, "holds a multiset, and multisets cannot be compared"));
        }
        let bits = left.ty.bits;
        let mut nodes = Vec::new();
        let addresses = [left, right].map(|operand| {
            let address = self.address(operand);
            self.hold(address, &mut nodes)
        });
        let label = self.register();
        nodes.push(self.for_pieces(bits, |offset, width| {
            let [left, right] = addresses.clone().map(|start| start.binary(Operator::Add, offset.clone()).load(width));
            left.binary(Operator::Unequal, right).then(Node::Exit(label, Node::Const(0).into()))
        }));
        nodes.push(Node::Const(1));
        Ok(Node::Block(label, Node::sequence(nodes).into()))
    }
}
