//! Constants, types, variables and aliases.

use std::sync::Arc;

use ahash::AHashSet;
use tstate::Error;

use super::effects::{Region, Root};
use super::operands::{Form, Operand, Place};
use super::{Checker, Symbol};
use crate::ir::Node;
use crate::program::MAX_STATE_BITS;
use crate::source::Span;
use crate::syntax::{Declaration, Definition, Expr, Name, TypeExpr, TypeKind, Typed};
use crate::types::{Field, Kind, Sort, Type};

const MAX_TYPE_DEPTH: usize = 64;
const MAX_UNION_SORTS: usize = 64;

/// The most values of a scalarset, and the most items of a multiset.
const MAX_SIZE: i64 = 1 << 16;

/// A code must be a positive `i64`, with room for the arithmetic that decodes it.
const MAX_RANGE_BITS: usize = 62;

impl<'a> Checker<'a> {
    /// Appends to `setup` what makes a local variable undefined.
    pub(super) fn declare(&mut self, declaration: &Declaration<'a>, setup: &mut Vec<Node>) -> Result<(), Error> {
        let is_global = self.scopes.len() == 1;
        match declaration {
            Declaration::Const(Definition { names, value }) => {
                let constant = self.constant(value)?;
                for &name in names {
                    let constant = if is_global { self.replaced(name, &constant)? } else { constant.clone() };
                    self.define(name, Symbol::Operand(constant))?;
                }
            }
            Declaration::Type(Typed { names, ty }) => {
                let ty = self.named_type(ty, Some(names[0].text))?;
                names.iter().try_for_each(|&name| self.define(name, Symbol::Type(ty.clone())))?;
            }
            Declaration::Var(Typed { names, ty }) => {
                let ty = self.ty(ty)?;
                for &name in names {
                    let mut root = Root::Variable(self.memory_bits);
                    let address = if is_global {
                        let offset = self.global(name, &ty)?;
                        root = Root::Variable(offset);
                        Node::size_of(offset)
                    } else {
                        let address = self.local(ty.bits, name.span)?;
                        setup.push(self.zero(address.clone(), ty.bits.next_multiple_of(64)));
                        address
                    };
                    let region = Some(Region { root, root_type: ty.clone(), path: Vec::new() });
                    let form = Form::Place(Place { address, is_writable: true, region });
                    self.define(name, Symbol::Operand(Operand::new(ty.clone(), form, name.span)))?;
                }
            }
        }
        Ok(())
    }

    fn global(&mut self, name: Name, ty: &Type) -> Result<usize, Error> {
        let offset = self.variables.last().map_or(0, |last| last.offset + last.ty.bits);
        self.require_small(offset + ty.bits, name.span, "the state")?;
        self.variables.push(Field { name: name.text.into(), offset, ty: ty.clone() });
        Ok(offset)
    }

    fn require_small(&self, bits: usize, span: Span, what: &str) -> Result<(), Error> {
        if bits > MAX_STATE_BITS {
            let cause = format!("{what} is larger than the limit of {} KiB", MAX_STATE_BITS >> 13);
            return Err(self.source.unsupported(span, cause));
        }
        Ok(())
    }

    /// The value that was given for the constant `name`, or else the model's `own`.
    fn replaced(&mut self, name: Name, own: &Operand) -> Result<Operand, Error> {
        let Some(text) = self.constants.remove(name.text) else {
            return Ok(own.clone());
        };
        let text = text.trim();
        let value = match (&own.ty.kind, self.meaning(text)) {
            (Kind::Boolean, _) => text.to_lowercase().parse::<bool>().ok().map(i64::from),
            (Kind::Range(..), _) => text.parse().ok(),
            (_, Some(Symbol::Operand(member))) if member.ty == own.ty => member.constant(),
            _ => None,
        };
        let unfit = || format!("is {}, so it cannot be set to `{}`", own.ty.describe(), text.escape_debug());
        let value = value.ok_or_else(|| self.wrong(name.span, &unfit()))?;
        let ty = if own.ty.is_integer() { Type::integer() } else { own.ty.clone() };
        Ok(Operand::new(ty, Form::Value(Node::Const(value)), name.span))
    }

    pub(super) fn constant(&mut self, expr: &Expr<'a>) -> Result<Operand, Error> {
        let operand = self.expression(expr)?;
        match operand.form {
            Form::Value(Node::Const(_)) => Ok(operand),
            Form::Value(Node::Checked(_, left, right, fault)) if left.constant().and(right.constant()).is_some() => {
                Err(self.wrong(self.faults[fault].span, "divides by zero, or does not fit in 64 bits"))
            }
            _ => Err(self.wrong(expr.span, "is not a constant")),
        }
    }

    fn constant_integer(&mut self, expr: &Expr<'a>) -> Result<i64, Error> {
        let operand = self.constant(expr)?;
        self.require_compatible(&operand, &Type::integer())?;
        Ok(operand.constant().unwrap_or_default())
    }

    fn size(&mut self, expr: &Expr<'a>) -> Result<usize, Error> {
        match self.constant_integer(expr)? {
            size @ 1..=MAX_SIZE => Ok(size as usize),
            size => Err(self.wrong(expr.span, &format!("is {size}, but a size must be from 1 to {MAX_SIZE}"))),
        }
    }

    /// Declares aliases, and gives what evaluates them.
    pub(super) fn aliases(&mut self, definitions: &[Definition<'a>]) -> Result<Vec<Node>, Error> {
        let mut setup = Vec::new();
        for Definition { names, value } in definitions {
            let operand = self.expression(value)?;
            let operand = self.pin(operand, &mut setup);
            names.iter().try_for_each(|&name| self.define(name, Symbol::Operand(operand.clone())))?;
        }
        Ok(setup)
    }

    pub(super) fn ty(&mut self, expr: &TypeExpr<'a>) -> Result<Type, Error> {
        self.named_type(expr, None)
    }

    pub(super) fn simple_type(&mut self, expr: &TypeExpr<'a>) -> Result<Type, Error> {
        let ty = self.ty(expr)?;
        if ty.is_simple() { Ok(ty) } else { Err(self.mistyped(expr.span, &ty, "a range, enum, scalarset or union")) }
    }

    fn named_type(&mut self, expr: &TypeExpr<'a>, name: Option<&str>) -> Result<Type, Error> {
        let ty = match &expr.kind {
            TypeKind::Named(name) => match self.look_up(*name)? {
                Symbol::Type(ty) => ty.clone(),
                _ => return Err(self.wrong(name.span, "is not a type")),
            },
            TypeKind::Boolean => Type::boolean(),
            TypeKind::Range(bounds) => self.range(bounds, expr.span)?,
            TypeKind::Enum(members) if members.is_empty() => return Err(self.wrong(expr.span, "has no values")),
            TypeKind::Enum(members) => {
                let ty = self.sort(name, members.len(), members.iter().map(|member| member.text.into()).collect());
                for (value, &member) in (1..).zip(members) {
                    let constant = Operand::new(ty.clone(), Form::Value(Node::Const(value)), member.span);
                    self.define(member, Symbol::Operand(constant))?;
                }
                ty
            }
            TypeKind::Scalarset(size) => {
                let size = self.size(size)?;
                self.sort(name, size, Vec::new())
            }
            TypeKind::Union(members) => self.union(members, expr.span)?,
            TypeKind::Record(fields) => self.record(fields)?,
            TypeKind::Array(parts) => {
                Type::new(Kind::Array { index: self.simple_type(&parts[0])?, item: self.ty(&parts[1])? })
            }
            TypeKind::Multiset(size, item) => {
                Type::new(Kind::Multiset { capacity: self.size(size)?, item: self.ty(item)? })
            }
        };
        self.require_small(ty.bits, expr.span, "this type")?;
        if ty.depth > MAX_TYPE_DEPTH {
            let cause = format!("this type is nested more deeply than the limit of {MAX_TYPE_DEPTH} levels");
            return Err(self.source.unsupported(expr.span, cause));
        }
        Ok(ty)
    }

    fn range(&mut self, bounds: &[Expr<'a>; 2], span: Span) -> Result<Type, Error> {
        let least = self.constant_integer(&bounds[0])?;
        let greatest = self.constant_integer(&bounds[1])?;
        let ty = Type::new(Kind::Range(least, greatest));
        if least > greatest {
            return Err(self.wrong(span, &format!("is empty, because {least} is more than {greatest}")));
        } else if ty.bits > MAX_RANGE_BITS {
            let cause = format!("this range needs more than the limit of {MAX_RANGE_BITS} bits");
            return Err(self.source.unsupported(span, cause));
        }
        Ok(ty)
    }

    fn sort(&mut self, name: Option<&str>, size: usize, members: Vec<String>) -> Type {
        let id = self.sorts.len();
        // Types in different scopes can have one name, but sorts cannot.
        let name = name.filter(|_| self.scopes.len() == 1);
        let unnamed = || format!("{} {}", if members.is_empty() { "scalarset" } else { "enum" }, id + 1);
        let has_none = members.iter().any(|member| member == "None");
        let sort = Arc::new(Sort { id, name: name.map_or_else(unnamed, Into::into), size, members, has_none });
        self.sorts.push(sort.clone());
        Type::new(Kind::Sorts(vec![sort]))
    }

    fn union(&mut self, members: &[TypeExpr<'a>], span: Span) -> Result<Type, Error> {
        let mut all = Vec::new();
        for member in members {
            let ty = self.ty(member)?;
            let Kind::Sorts(sorts) = &ty.kind else {
                return Err(self.mistyped(member.span, &ty, "an enum or a scalarset"));
            };
            if sorts.iter().any(|sort| all.contains(sort)) {
                return Err(self.wrong(member.span, "is already in this union"));
            } else if all.len() + sorts.len() > MAX_UNION_SORTS {
                let cause = format!("this union has more than the limit of {MAX_UNION_SORTS} types");
                return Err(self.source.unsupported(span, cause));
            }
            all.extend(sorts.iter().cloned());
        }
        if all.is_empty() { Err(self.wrong(span, "has no values")) } else { Ok(Type::new(Kind::Sorts(all))) }
    }

    fn record(&mut self, declared: &[Typed<'a>]) -> Result<Type, Error> {
        let mut fields = Vec::new();
        let mut seen = AHashSet::new();
        let mut offset = 0;
        for Typed { names, ty } in declared {
            let ty = self.ty(ty)?;
            for name in names {
                if !seen.insert(name.text) {
                    return Err(self.wrong(name.span, "is already a field of this record"));
                }
                fields.push(Field { name: name.text.into(), offset, ty: ty.clone() });
                offset = ty.bits.saturating_add(offset);
            }
        }
        Ok(Type::new(Kind::Record(fields)))
    }
}
