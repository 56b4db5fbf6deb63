//! Statements.

use tstate::Error;

use super::Parser;
use crate::lexer::Token;
use crate::syntax::{Claim, ClaimKind, Statement, StatementKind};

fn ends_statements(token: Token) -> bool {
    matches!(token, Token::Fixed(word) if word.starts_with("end") || matches!(word, "else" | "elsif" | "case"))
        || token == Token::End
}

impl<'a> Parser<'a, '_> {
    pub(super) fn statements(&mut self) -> Result<Vec<Statement<'a>>, Error> {
        let mut list = Vec::new();
        while !ends_statements(self.skip_semicolons()) {
            list.push(Statement { span: self.here(), kind: self.nested(Self::statement)? });
            if !ends_statements(self.peek()) {
                self.expect(";")?;
            }
        }
        Ok(list)
    }

    fn block(&mut self, end: &'static str) -> Result<Vec<Statement<'a>>, Error> {
        self.expect("do")?;
        let statements = self.statements()?;
        self.end(end)?;
        Ok(statements)
    }

    fn otherwise(&mut self, end: &'static str) -> Result<Vec<Statement<'a>>, Error> {
        let statements = if self.eat("else") { self.statements()? } else { Vec::new() };
        self.end(end)?;
        Ok(statements)
    }

    fn statement(&mut self) -> Result<StatementKind<'a>, Error> {
        Ok(if self.eat("if") {
            let mut arms = Vec::new();
            while arms.is_empty() || self.eat("elsif") {
                let condition = self.expression()?;
                self.expect("then")?;
                arms.push((condition, self.statements()?));
            }
            StatementKind::If(arms, self.otherwise("endif")?)
        } else if self.eat("switch") {
            let subject = self.expression()?;
            let mut cases = Vec::new();
            while self.peek() == Token::Fixed("case") {
                cases.push((self.list(["case", ":"], Self::expression)?, self.statements()?));
            }
            StatementKind::Switch(subject, cases, self.otherwise("endswitch")?)
        } else if self.eat("for") {
            StatementKind::For(self.quantifiers()?, self.block("endfor")?)
        } else if self.eat("while") {
            StatementKind::While(self.expression()?, self.block("endwhile")?)
        } else if self.eat("alias") {
            StatementKind::Alias(self.definitions()?, self.block("endalias")?)
        } else {
            self.simple_statement()?
        })
    }

    /// Kept apart, so that nested statements take little stack.
    #[inline(never)]
    fn simple_statement(&mut self) -> Result<StatementKind<'a>, Error> {
        Ok(if self.at_call() {
            StatementKind::Call(self.name()?, self.list(["(", ")"], Self::expression)?)
        } else if self.at_name() {
            let target = self.path()?;
            self.expect(":=")?;
            StatementKind::Assign(target, self.expression()?)
        } else if self.eat("clear") {
            StatementKind::Clear(self.expression()?)
        } else if self.eat("undefine") {
            StatementKind::Undefine(self.expression()?)
        } else if self.eat("error") {
            StatementKind::Error(self.text().ok_or_else(|| self.expected("a message in double quotes"))?)
        } else if self.eat("put") {
            StatementKind::Put(self.text().is_none().then(|| self.expression()).transpose()?)
        } else if self.eat("return") {
            StatementKind::Return(self.at_expression().then(|| self.expression()).transpose()?)
        } else if let Token::Fixed(keyword @ ("multisetadd" | "multisetremove")) = self.peek() {
            self.next += 1;
            let first = self.enclosed(["(", ","], Self::expression)?;
            let multiset = self.path()?;
            self.expect(")")?;
            match keyword {
                "multisetadd" => StatementKind::Add { item: first, multiset },
                _ => StatementKind::Remove { index: first, multiset },
            }
        } else if self.eat("multisetremovepred") {
            StatementKind::RemoveAll(self.selection()?)
        } else {
            StatementKind::Claim(self.claim()?.ok_or_else(|| self.expected("a statement"))?)
        })
    }

    pub(super) fn claim(&mut self) -> Result<Option<Claim<'a>>, Error> {
        let kind = match self.peek() {
            Token::Fixed("invariant" | "assert") => ClaimKind::Invariant,
            Token::Fixed("assume") => ClaimKind::Assume,
            Token::Fixed("cover") => ClaimKind::Cover,
            Token::Fixed("liveness") => ClaimKind::Liveness,
            _ => return Ok(None),
        };
        self.next += 1;
        let name = self.text();
        let condition = self.expression()?;
        Ok(Some(Claim { kind, name: name.or_else(|| self.text()), condition }))
    }
}
