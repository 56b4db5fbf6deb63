//! Functions and procedures, and calls of them.
//!
//! Murphi passes every parameter by reference, so a routine takes addresses. A simple parameter that is not `var` may
//! instead be the complement of its code, which is negative. That needs no memory, and folds away in a known call.

use tstate::Error;

use super::effects::{Access, Effects, Region, Root, Step, Touch};
use super::loops::FREE_STEPS;
use super::operands::{Form, Operand, Place};
use super::signatures::{Frame, Signature};
use super::{Checker, Symbol};
use crate::ir::{Node, Operator, Register};
use crate::program::{Cause, MAX_RECURSION};
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, Function, Name};
use crate::types::Type;

/// Compiled code passes them on the stack.
const MAX_PARAMETERS: usize = 256;

fn complement(node: Node) -> Node {
    node.binary(Operator::Xor, Node::Const(-1))
}

impl<'a> Checker<'a> {
    pub(super) fn function(&mut self, function: &Function<'a>) -> Result<(), Error> {
        let &Function { name, is_recursive, .. } = function;
        let index = self.signatures.len();
        self.define(name, Symbol::Function(index))?;
        let mut parameters = Vec::new();
        let mut names = Vec::new();
        for (is_var, typed) in &function.parameters {
            parameters.extend(std::iter::repeat_n((*is_var, self.ty(&typed.ty)?), typed.names.len()));
            names.extend(&typed.names);
        }
        if parameters.len() > MAX_PARAMETERS {
            let cause = format!("this has more than the limit of {MAX_PARAMETERS} parameters");
            return Err(self.source.unsupported(name.span, cause));
        }
        let result = function.result.as_ref().map(|ty| self.ty(ty)).transpose()?;
        let result_address = parameters.len();
        self.registers = result_address + usize::from(result.as_ref().is_some_and(|ty| !ty.is_simple()));
        let depth = is_recursive.then(|| self.register());
        let arguments = self.registers;
        self.frame = Frame { exit: self.register(), result: result.clone(), result_address, depth };
        let routine = self.routines.len();
        let signature = Signature { routine, parameters: parameters.clone(), result, is_recursive, effects: None };
        self.signatures.push(signature);

        let (mut body, mut effects) = self.apart(|checker| {
            checker.scoped(|checker| {
                for (position, (name, (is_var, ty))) in names.into_iter().zip(parameters).enumerate() {
                    checker.define(name, Symbol::Operand(parameter(position, is_var, ty, name.span)))?;
                }
                checker.scoped(|checker| checker.body(&function.body))
            })
        })?;
        if function.result.is_some() {
            body = Node::sequence([body, Node::Const(0).require(self.fault(name.span, Cause::NoReturn))]);
        }
        if is_recursive || effects.steps > FREE_STEPS {
            body = self.metered(body, &mut effects, name.span);
        }
        let body = Node::Block(self.frame.exit, body.into());
        let (_, height) = self.measure(&body, name.span)?;
        self.add_routine(Some(arguments), body, height);
        self.signatures[index].effects = Some(summary(effects, is_recursive));
        self.frame = Frame::default();
        self.registers = 0;
        Ok(())
    }

    pub(super) fn return_statement(&mut self, value: Option<&Expr<'a>>, span: Span) -> Result<Node, Error> {
        let result = match (value, self.frame.result.clone()) {
            (None, None) => Node::NOTHING,
            (None, Some(ty)) => return Err(self.wrong(span, &format!("needs {} in this function", ty.describe()))),
            (Some(value), None) => return Err(self.wrong(value.span, "cannot be returned, except from a function")),
            (Some(value), Some(ty)) => match self.expression(value)? {
                operand if ty.is_simple() => self.convert(operand, &ty)?,
                operand => self.assign(Node::Get(self.frame.result_address), &ty, operand)?,
            },
        };
        self.effects.returns.push(result.constant());
        Ok(Node::Exit(self.frame.exit, result.into()))
    }

    /// The call, and the type of its result. It gives the code of a simple result, and the address of another.
    pub(super) fn call(&mut self, name: Name, given: &[Expr<'a>], span: Span) -> Result<(Node, Option<Type>), Error> {
        let &Symbol::Function(index) = self.look_up(name)? else {
            return Err(self.wrong(name.span, "is not a function or a procedure"));
        };
        let signature = self.signatures[index].clone();
        if given.len() != signature.parameters.len() {
            let problem = format!("has {} parameters, but is given {}", signature.parameters.len(), given.len());
            return Err(self.wrong(name.span, &problem));
        }
        let is_own = signature.effects.is_none();
        let mut effects = signature.effects.clone().unwrap_or_else(|| signature.any_effect());
        let may_write = effects.writes().next().is_some();
        let mut arguments = Vec::new();
        let mut passed = Vec::new();
        for (expr, (is_var, ty)) in given.iter().zip(&signature.parameters) {
            let (argument, what) = self.argument(expr, ty, *is_var, may_write)?;
            arguments.push(argument);
            passed.push(what);
        }
        effects.accesses.retain_mut(|access| at_call(&mut access.region, &passed));
        effects.steps += 1;
        self.effects.absorb(effects, 1);
        self.effects.keep_short();

        let compound = signature.result.as_ref().filter(|ty| !ty.is_simple());
        let result_address = compound.map(|ty| self.local(ty.bits, span)).transpose()?;
        arguments.extend(result_address.clone());
        if let Some(depth) = self.frame.depth.filter(|_| is_own) {
            let too_deep = self.fault(name.span, Cause::Recursion);
            arguments.push(Node::Get(depth).plus(1).within(0, MAX_RECURSION as i64 - 1, too_deep));
        } else if signature.is_recursive {
            arguments.push(Node::Const(0));
        }
        let call = Node::Call(signature.routine, arguments);
        Ok((Node::sequence([call].into_iter().chain(result_address)), signature.result))
    }

    /// `may_write` says that the callee might change the variable that is passed, and so must see it change.
    fn argument(&mut self, expr: &Expr<'a>, ty: &Type, is_var: bool, may_write: bool) -> Result<(Node, Passed), Error> {
        if is_var {
            let (place, found) = self.target(expr)?;
            if found != *ty {
                return Err(self.wrong(expr.span, "is passed as `var`, so it must have just the parameter's type"));
            }
            return Ok((place.address, Passed { region: place.region, binder: None }));
        } else if matches!(expr.kind, ExprKind::Undefined) {
            let address = self.local(ty.bits, expr.span)?;
            let filled = Node::sequence([self.zero(address.clone(), ty.bits), address]);
            return Ok((if ty.is_simple() { complement(Node::Const(0)) } else { filled }, Passed::default()));
        }
        let operand = self.expression(expr)?;
        self.require_compatible(&operand, ty)?;
        let binder = operand.binder;
        Ok(match operand.form {
            Form::Place(place) if !ty.is_simple() => (place.address, Passed { region: place.region, binder }),
            Form::Place(place) if may_write && operand.ty == *ty => {
                self.touch(&place, Touch::Read);
                (place.address, Passed::default())
            }
            // A parameter that is passed on stays a reference, if it is one.
            Form::Code(_)
                if operand.ty == *ty
                    && let Some(register) = binder.filter(|_| is_live(&operand)) =>
            {
                (Node::Get(register), Passed { region: None, binder })
            }
            _ => (complement(self.convert(operand, ty)?), Passed { region: None, binder }),
        })
    }
}

/// Whether this is a simple parameter itself, and not the value that an alias took from one.
fn is_live(operand: &Operand) -> bool {
    matches!(operand.form, Form::Code(Node::If(..)))
}

/// What an argument is, in the caller's terms.
#[derive(Default)]
struct Passed {
    region: Option<Region>,
    binder: Option<Register>,
}

fn parameter(position: usize, is_var: bool, ty: Type, span: Span) -> Operand {
    let address = Node::Get(position);
    if ty.is_simple() && !is_var {
        let is_code = address.clone().compare(Operator::Less, 0);
        let code = is_code.choose(complement(address.clone()), address.load(ty.width()));
        return Operand { binder: Some(position), ..Operand::new(ty, Form::Code(code), span) };
    }
    let region = Some(Region { root: Root::Parameter(position), root_type: ty.clone(), path: Vec::new() });
    Operand::new(ty, Form::Place(Place { address, is_writable: is_var, region }), span)
}

/// What callers can see of a function's `effects`.
fn summary(mut effects: Effects, is_recursive: bool) -> Effects {
    effects.returns.clear();
    effects.accesses.retain(|access| !access.region.root.is_local() && access.touch != Touch::Recurse);
    if is_recursive {
        // Its own calls may have passed other indices, and other parts of its parameters.
        effects.accesses.iter_mut().for_each(Access::widen);
    }
    effects.tidy();
    effects
}

/// Puts a callee's `region` in the caller's terms. False if it is only an intermediate result.
fn at_call(region: &mut Region, passed: &[Passed]) -> bool {
    for step in &mut region.path {
        if let Step::Item(binder) = step {
            *binder = binder.and_then(|register| passed.get(register)?.binder);
        }
    }
    if let Root::Parameter(position) = region.root {
        let Some(mut outer) = passed[position].region.clone() else { return false };
        outer.path.append(&mut region.path);
        *region = outer;
    }
    true
}
