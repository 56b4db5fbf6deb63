//! The operations on multisets. Within a rule, items stay in their slots; they are sorted when it ends.

use tstate::Error;

use super::Checker;
use super::effects::{Effects, Step, Touch};
use super::operands::{Form, Operand, Place};
use crate::ir::{Node, Operator, Register};
use crate::program::Cause;
use crate::syntax::{Expr, Name, Selection};
use crate::types::{Kind, Type};

/// A multiset whose address has been evaluated.
pub struct Multiset {
    place: Place,
    pub capacity: usize,
    item: Type,
}

impl Multiset {
    fn stride(&self) -> usize {
        self.item.bits + 1
    }

    fn slot(&self, register: Register) -> Node {
        self.place.address.clone().item(Node::Get(register), self.stride())
    }

    fn mark(&self, register: Register) -> Node {
        self.slot(register).plus(self.item.bits as i64)
    }

    pub fn is_used(&self, register: Register) -> Node {
        self.mark(register).load(1)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn multiset(&mut self, expr: &Expr<'a>, touch: Touch, setup: &mut Vec<Node>) -> Result<Multiset, Error> {
        let operand = self.expression(expr)?;
        let operand = self.pin(operand, setup);
        let (&Kind::Multiset { capacity, ref item }, Form::Place(place)) = (&operand.ty.kind, operand.form) else {
            return Err(self.mistyped(expr.span, &operand.ty, "a multiset"));
        };
        if touch != Touch::Read && !place.is_writable {
            return Err(self.wrong(expr.span, "cannot be changed; only a variable or a `var` parameter can"));
        }
        self.touch(&place, touch);
        Ok(Multiset { place, capacity, item: item.clone() })
    }

    /// Declares `index` as a slot of `multiset`.
    pub(super) fn bind_slot(&mut self, index: Name<'a>, multiset: &Multiset) -> Result<Register, Error> {
        let register = self.register();
        self.bind(index, Type::new(Kind::Slot(multiset.capacity)), register, Node::Get(register))?;
        self.slot_owners.insert(register, multiset.place.address.clone());
        Ok(register)
    }

    /// The position that a multiset's `index` holds, and the address of that multiset.
    fn owned_slot(&self, index: &Operand) -> Result<(Node, Node), Error> {
        match (&index.ty.kind, index.binder) {
            (Kind::Slot(_), Some(register)) => Ok((Node::Get(register), self.slot_owners[&register].clone())),
            _ => Err(self.wrong(index.span, "is not the name of a multiset's index, such as `choose` declares")),
        }
    }

    /// Whether two indices stand for the same item of the same multiset.
    pub(super) fn same_slot(&self, left: &Operand, right: &Operand) -> Result<Node, Error> {
        let (position, owner) = self.owned_slot(left)?;
        let (other_position, other_owner) = self.owned_slot(right)?;
        Ok(owner.binary(Operator::Equal, other_owner).then(position.binary(Operator::Equal, other_position)))
    }

    /// The slot of `multiset` that `expr` names. An index of another multiset would show the order of the items.
    pub(super) fn slot(&mut self, mut multiset: Place, expr: &Expr<'a>, stride: usize) -> Result<Place, Error> {
        let index = self.expression(expr)?;
        let (position, owner) = self.owned_slot(&index)?;
        if multiset.address != owner {
            let foreign = self.fault(expr.span, Cause::ForeignIndex);
            let check = multiset.address.binary(Operator::Equal, owner.clone()).require(foreign);
            multiset.address = Node::sequence([check, owner]);
        }
        Ok(multiset.enter(Step::Item(None), position, stride))
    }

    /// Runs what `each` makes of a slot's register and of whether the slot is selected, for every slot.
    fn select(
        &mut self,
        Selection { index, condition, .. }: &Selection<'a>,
        multiset: &Multiset,
        each: impl FnOnce(Register, Node) -> Node,
    ) -> Result<Node, Error> {
        self.scoped(|checker| {
            let slot = checker.bind_slot(*index, multiset)?;
            let (selected, effects) = checker.apart(|checker| checker.condition(condition))?;
            if effects.writes().next().is_some() {
                return Err(checker.wrong(condition.span, "changes a variable, but a multiset's items have no order"));
            }
            let body = each(slot, multiset.is_used(slot).then(selected));
            Ok(checker.repeat(slot, Node::size_of(multiset.capacity), (body, effects), index.span))
        })
    }

    pub(super) fn count(&mut self, selection: &Selection<'a>) -> Result<Node, Error> {
        let total = self.register();
        let mut nodes = vec![Node::Set(total, Node::Const(0).into())];
        let multiset = self.multiset(&selection.multiset, Touch::Read, &mut nodes)?;
        let add = |_, selected| Node::Set(total, Node::Get(total).binary(Operator::Add, selected).into());
        nodes.extend([self.select(selection, &multiset, add)?, Node::Get(total)]);
        Ok(Node::sequence(nodes))
    }

    /// Every item is judged before any is removed, so that their order makes no difference.
    pub(super) fn remove_all(&mut self, selection: &Selection<'a>) -> Result<Node, Error> {
        let span = selection.index.span;
        let mut nodes = Vec::new();
        let multiset = self.multiset(&selection.multiset, Touch::Write, &mut nodes)?;
        let verdicts = self.local(multiset.capacity, span)?;
        let verdict = |slot| verdicts.clone().item(Node::Get(slot), 1);
        nodes.push(self.select(selection, &multiset, |slot, selected| verdict(slot).store(1, selected))?);
        let slot = self.register();
        let remove = verdict(slot).load(1).then(self.zero(multiset.slot(slot), multiset.stride()));
        nodes.push(self.repeat(slot, Node::size_of(multiset.capacity), (remove, Effects::default()), span));
        Ok(Node::sequence(nodes))
    }

    pub(super) fn remove(&mut self, index: &Expr<'a>, expr: &Expr<'a>) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        let multiset = self.multiset(expr, Touch::Write, &mut nodes)?;
        let stride = multiset.stride();
        let slot = self.slot(multiset.place, index, stride)?;
        let slot = self.hold(slot.address, &mut nodes);
        let removed = self.fault(index.span, Cause::Removed);
        nodes.push(slot.clone().plus(multiset.item.bits as i64).load(1).require(removed));
        nodes.push(self.zero(slot, stride));
        Ok(Node::sequence(nodes))
    }

    pub(super) fn add(&mut self, item: &Expr<'a>, expr: &Expr<'a>) -> Result<Node, Error> {
        let mut nodes = Vec::new();
        let item = self.expression(item)?;
        let item = self.pin(item, &mut nodes);
        let multiset = self.multiset(expr, Touch::Insert, &mut nodes)?;
        let label = self.register();
        let slot = self.register();
        let fill = Node::sequence([
            self.assign(multiset.slot(slot), &multiset.item, item)?,
            multiset.mark(slot).store(1, Node::Const(1)),
            Node::Exit(label, Node::NOTHING.into()),
        ]);
        let body = (multiset.is_used(slot).negated().then(fill), Effects::default());
        nodes.push(self.repeat(slot, Node::size_of(multiset.capacity), body, expr.span));
        nodes.push(Node::Const(0).require(self.fault(expr.span, Cause::Full(multiset.capacity))));
        Ok(Node::Block(label, Node::sequence(nodes).into()))
    }
}
