//! Constants, types, variables and functions.

use tstate::Error;

use super::Parser;
use crate::lexer::Token;
use crate::syntax::{Body, Declaration, Definition, ExprKind, Function, Name, TypeExpr, TypeKind, Typed};

impl<'a> Parser<'a, '_> {
    pub(super) fn declarations(&mut self) -> Result<Vec<Declaration<'a>>, Error> {
        let mut all = Vec::new();
        loop {
            if self.eat("const") {
                all.extend(self.definitions()?.into_iter().map(Declaration::Const));
            } else if self.eat("type") {
                all.extend(self.typed_list()?.into_iter().map(Declaration::Type));
            } else if self.eat("var") {
                all.extend(self.typed_list()?.into_iter().map(Declaration::Var));
            } else {
                return Ok(all);
            }
        }
    }

    /// Takes `a, b:`.
    fn names(&mut self) -> Result<Vec<Name<'a>>, Error> {
        let mut names = vec![self.name()?];
        while self.eat(",") && self.at_name() {
            names.push(self.name()?);
        }
        self.expect(":")?;
        Ok(names)
    }

    pub(super) fn definitions(&mut self) -> Result<Vec<Definition<'a>>, Error> {
        let mut list = Vec::new();
        while let Token::Name(_) = self.skip_semicolons() {
            list.push(Definition { names: self.names()?, value: self.expression()? });
            self.eat(",");
        }
        Ok(list)
    }

    fn typed(&mut self) -> Result<Typed<'a>, Error> {
        Ok(Typed { names: self.names()?, ty: self.type_expression()? })
    }

    fn typed_list(&mut self) -> Result<Vec<Typed<'a>>, Error> {
        let mut list = Vec::new();
        while let Token::Name(_) = self.skip_semicolons() {
            list.push(self.typed()?);
        }
        Ok(list)
    }

    pub(super) fn type_expression(&mut self) -> Result<TypeExpr<'a>, Error> {
        let start = self.here();
        let kind = self.nested(Self::type_kind)?;
        Ok(TypeExpr { span: self.since(start), kind })
    }

    fn type_kind(&mut self) -> Result<TypeKind<'a>, Error> {
        Ok(if self.eat("boolean") {
            TypeKind::Boolean
        } else if self.eat("enum") {
            TypeKind::Enum(self.list(["{", "}"], Self::name)?)
        } else if self.eat("union") {
            TypeKind::Union(self.list(["{", "}"], Self::type_expression)?)
        } else if self.eat("scalarset") {
            TypeKind::Scalarset(self.enclosed(["(", ")"], Self::expression)?.into())
        } else if self.eat("record") {
            let fields = self.typed_list()?;
            self.end("endrecord")?;
            TypeKind::Record(fields)
        } else if self.eat("array") {
            let index = self.enclosed(["[", "]"], Self::type_expression)?;
            self.expect("of")?;
            TypeKind::Array([index, self.type_expression()?].into())
        } else if self.eat("multiset") {
            let capacity = self.enclosed(["[", "]"], Self::expression)?;
            self.expect("of")?;
            TypeKind::Multiset(capacity.into(), self.type_expression()?.into())
        } else if self.at_expression() {
            let least = self.expression()?;
            match &least.kind {
                _ if self.eat("..") => TypeKind::Range([least, self.expression()?].into()),
                ExprKind::Path(name, selectors) if selectors.is_empty() => TypeKind::Named(*name),
                _ => return Err(self.expected("`..`")),
            }
        } else {
            return Err(self.expected("a type"));
        })
    }

    pub(super) fn function(&mut self) -> Result<Function<'a>, Error> {
        self.next += 1;
        let name = self.name()?;
        self.expect("(")?;
        let mut parameters = Vec::new();
        while !self.eat(")") {
            parameters.push((self.eat("var"), self.typed()?));
            self.eat(",");
            self.skip_semicolons();
        }
        let result = self.eat(":").then(|| self.type_expression()).transpose()?;
        self.skip_semicolons();
        let start = self.next;
        let body = self.body()?;
        let call = [Token::Name(name.text), Token::Fixed("(")];
        let is_recursive = self.tokens[start..self.next].windows(2).any(|pair| [pair[0].0, pair[1].0] == call);
        self.end(if self.peek() == Token::Fixed("endprocedure") { "endprocedure" } else { "endfunction" })?;
        Ok(Function { name, parameters, result, body, is_recursive })
    }

    pub(super) fn body(&mut self) -> Result<Body<'a>, Error> {
        let declarations = self.declarations()?;
        self.eat("begin");
        Ok(Body { declarations, statements: self.statements()? })
    }
}
