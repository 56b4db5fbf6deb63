//! What an expression stands for.

use super::effects::{Region, Step};
use crate::ir::{Node, Register};
use crate::source::Span;
use crate::types::Type;

#[derive(Clone)]
pub struct Operand {
    pub ty: Type,
    pub form: Form,
    pub span: Span,
    /// The register of the quantifier or parameter that this is, if it is one.
    pub binder: Option<Register>,
}

#[derive(Clone)]
pub enum Form {
    /// A simple value that is defined, counted from [`Type::least`].
    Value(Node),
    /// The code of a simple value, which may be undefined.
    Code(Node),
    Place(Place),
}

#[derive(Clone)]
pub struct Place {
    pub address: Node,
    pub is_writable: bool,
    /// `None` for the result of a function.
    pub region: Option<Region>,
}

impl Operand {
    pub fn new(ty: Type, form: Form, span: Span) -> Self {
        Self { ty, form, span, binder: None }
    }

    pub fn constant(&self) -> Option<i64> {
        if let Form::Value(node) = &self.form { node.constant() } else { None }
    }

    pub fn node_mut(&mut self) -> &mut Node {
        let (Form::Value(node) | Form::Code(node) | Form::Place(Place { address: node, .. })) = &mut self.form;
        node
    }
}

impl Place {
    /// A place that holds an intermediate result.
    pub fn temporary(address: Node) -> Self {
        Self { address, is_writable: false, region: None }
    }

    pub fn enter(mut self, step: Step, position: Node, stride: usize) -> Self {
        self.region.iter_mut().for_each(|region| region.path.push(step));
        Self { address: self.address.item(position, stride), ..self }
    }
}
