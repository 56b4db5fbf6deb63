//! Expressions, by precedence climbing.

use tstate::Error;

use super::Parser;
use crate::lexer::Token;
use crate::syntax::{Domain, Expr, ExprKind, Quantifier, Selection, Selector};

const IMPLICATION: u8 = 1;
const COMPARISON: u8 = 7;
const TIGHTEST: u8 = 11;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "->" => IMPLICATION,
        "||" => 2,
        "&&" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<" | "<=" | "=" | "!=" | ">=" | ">" => COMPARISON,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

pub fn continues_expression(token: Token) -> bool {
    matches!(token, Token::Fixed(sign) if precedence(sign).is_some() || sign == "==>" || sign == "?")
}

impl<'a> Parser<'a, '_> {
    pub(super) fn at_expression(&self) -> bool {
        matches!(
            self.peek(),
            Token::Name(_)
                | Token::Number(_)
                | Token::Fixed("(" | "!" | "-" | "+" | "~" | "true" | "false" | "undefined" | "forall" | "exists")
                | Token::Fixed("isundefined" | "ismember" | "multisetcount")
        )
    }

    pub(super) fn expression(&mut self) -> Result<Expr<'a>, Error> {
        let condition = self.chain(IMPLICATION)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(":")?;
        let no = self.nested(Self::expression)?;
        Ok(Expr { span: condition.span.to(no.span), kind: ExprKind::Conditional([condition, yes, no].into()) })
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    fn chain(&mut self, loosest: u8) -> Result<Expr<'a>, Error> {
        self.nested(|parser| {
            let start = parser.here();
            let kind = parser.operand()?;
            let first = Expr { span: parser.since(start), kind };
            let mut rest = Vec::new();
            while let Token::Fixed(operator) = parser.peek()
                && let Some(level) = precedence(operator).filter(|&level| level >= loosest)
            {
                parser.next += 1;
                rest.push((operator, parser.chain(level + u8::from(level != IMPLICATION))?));
            }
            if rest.is_empty() {
                return Ok(first);
            }
            Ok(Expr { span: parser.since(start), kind: ExprKind::Chain(first.into(), rest) })
        })
    }

    fn operand(&mut self) -> Result<ExprKind<'a>, Error> {
        if !self.at_expression() {
            return Err(self.expected("an expression"));
        } else if self.at_call() {
            return Ok(ExprKind::Call(self.name()?, self.list(["(", ")"], Self::expression)?));
        } else if self.at_name() {
            return Ok(self.path()?.kind);
        }
        let token = self.peek();
        self.next += 1;
        Ok(match token {
            Token::Number(number) => ExprKind::Number(number),
            Token::Fixed(truth @ ("true" | "false")) => ExprKind::Truth(truth == "true"),
            Token::Fixed("!") => ExprKind::Unary("!", self.chain(COMPARISON)?.into()),
            Token::Fixed(sign @ ("-" | "+" | "~")) => ExprKind::Unary(sign, self.chain(TIGHTEST)?.into()),
            Token::Fixed("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                inner.kind
            }
            Token::Fixed(keyword @ ("forall" | "exists")) => self.nested(|parser| parser.quantified(keyword))?,
            Token::Fixed("isundefined") => ExprKind::IsUndefined(self.enclosed(["(", ")"], Self::path)?.into()),
            Token::Fixed("ismember") => {
                let value = self.enclosed(["(", ","], Self::expression)?;
                let ty = self.type_expression()?;
                self.expect(")")?;
                ExprKind::IsMember(value.into(), ty.into())
            }
            Token::Fixed("multisetcount") => ExprKind::Count(self.selection()?),
            _ => ExprKind::Undefined,
        })
    }

    fn quantified(&mut self, keyword: &str) -> Result<ExprKind<'a>, Error> {
        let all = keyword == "forall";
        let over = self.quantifiers()?;
        self.expect("do")?;
        let body = self.expression()?.into();
        self.end(if all { "endforall" } else { "endexists" })?;
        Ok(ExprKind::Quantified { all, over, body })
    }

    pub(super) fn at_call(&self) -> bool {
        self.at_name() && self.tokens[self.next + 1].0 == Token::Fixed("(")
    }

    pub(super) fn path(&mut self) -> Result<Expr<'a>, Error> {
        let name = self.name()?;
        let mut selectors = Vec::new();
        loop {
            if self.eat(".") {
                selectors.push(Selector::Field(self.name()?));
            } else if self.peek() == Token::Fixed("[") {
                selectors.push(Selector::Item(self.enclosed(["[", "]"], Self::expression)?));
            } else {
                return Ok(Expr { span: self.since(name.span), kind: ExprKind::Path(name, selectors) });
            }
        }
    }

    pub(super) fn selection(&mut self) -> Result<Box<Selection<'a>>, Error> {
        let index = self.enclosed(["(", ":"], Self::name)?;
        let multiset = self.path()?;
        Ok(Selection { index, multiset, condition: self.enclosed([",", ")"], Self::expression)? }.into())
    }

    /// Each counts as a level of nesting.
    pub(super) fn quantifiers(&mut self) -> Result<Vec<Quantifier<'a>>, Error> {
        let mut list = Vec::new();
        loop {
            let name = self.name()?;
            let domain = if self.eat(":=") {
                let from = self.expression()?;
                self.expect("to")?;
                let to = self.expression()?;
                Domain::Steps { from, to, by: self.eat("by").then(|| self.expression()).transpose()? }
            } else {
                self.expect(":")?;
                Domain::Type(self.type_expression()?)
            };
            list.push(Quantifier { name, domain });
            if !self.eat(";") || self.skip_semicolons() == Token::Fixed("do") {
                return Ok(list);
            }
            self.descend()?;
        }
    }

    pub(super) fn enclosed<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        parse: fn(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.expect(open)?;
        let inner = parse(self)?;
        self.expect(close)?;
        Ok(inner)
    }

    /// Items with commas between them.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        parse: fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.expect(open)?;
        let mut list = Vec::new();
        while !self.eat(close) {
            list.push(parse(self)?);
            if !self.eat(",") && self.peek() != Token::Fixed(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(list)
    }
}
