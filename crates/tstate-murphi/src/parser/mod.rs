//! A recursive-descent parser for what either CMurphi or Rumur accepts.

mod declarations;
mod expressions;
mod rules;
mod statements;

use tstate::Error;

use crate::lexer::{NO_REALS, Token};
use crate::source::{Source, Span};
use crate::syntax::{Item, Name};

/// Every later stage recurses as deep as the text nests.
const MAX_NESTING: usize = 100;

pub fn parse<'a>(source: &'a Source, tokens: &[(Token<'a>, Span)]) -> Result<Vec<Item<'a>>, Error> {
    let mut parser = Parser { source, tokens, next: 0, depth: 0 };
    let mut items = Vec::new();
    while parser.skip_semicolons() != Token::End {
        match parser.peek() {
            Token::Fixed("const" | "type" | "var") => {
                items.extend(parser.declarations()?.into_iter().map(Item::Declaration));
            }
            Token::Fixed("function" | "procedure") => items.push(Item::Function(parser.function()?)),
            _ => items.push(parser.item("a declaration, a rule or a property")?),
        }
    }
    Ok(items)
}

struct Parser<'a, 't> {
    source: &'a Source,
    tokens: &'t [(Token<'a>, Span)],
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a, '_> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.next].0
    }

    fn here(&self) -> Span {
        self.tokens[self.next].1
    }

    /// From `start` to the last token that was taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.next - 1].1)
    }

    fn eat(&mut self, fixed: &'static str) -> bool {
        let found = self.peek() == Token::Fixed(fixed);
        self.next += usize::from(found);
        found
    }

    fn skip_semicolons(&mut self) -> Token<'a> {
        while self.eat(";") {}
        self.peek()
    }

    #[cold]
    fn expected(&self, what: &str) -> Error {
        let span = self.here();
        match self.peek() {
            Token::Fixed("real" | "pctl") => self.source.unsupported(span, NO_REALS),
            Token::Fixed("externfun" | "externproc") => {
                self.source.unsupported(span, "functions written in C are not supported")
            }
            Token::End => self.source.invalid(span, format!("expected {what}, but the file ends")),
            Token::Fixed(word)
                if word.starts_with(char::is_alphabetic) && self.tokens[self.next + 1].0 == Token::Fixed(":") =>
            {
                self.source.invalid(
                    span,
                    format!("{} is a keyword in any letter case, and cannot be a name", self.source.quote(span)),
                )
            }
            _ => self.source.invalid(span, format!("expected {what}, but found {}", self.source.quote(span))),
        }
    }

    fn expect(&mut self, fixed: &'static str) -> Result<(), Error> {
        if self.eat(fixed) { Ok(()) } else { Err(self.expected(&format!("`{fixed}`"))) }
    }

    /// Takes `end`, or the keyword that ends only this construct.
    fn end(&mut self, keyword: &'static str) -> Result<(), Error> {
        if self.eat("end") || self.eat(keyword) { Ok(()) } else { Err(self.expected(&format!("`end` or `{keyword}`"))) }
    }

    fn at_name(&self) -> bool {
        matches!(self.peek(), Token::Name(_))
    }

    fn name(&mut self) -> Result<Name<'a>, Error> {
        let Token::Name(text) = self.peek() else { return Err(self.expected("a name")) };
        let span = self.here();
        self.next += 1;
        Ok(Name { text, span })
    }

    fn text(&mut self) -> Option<&'a str> {
        let Token::Text(text) = self.peek() else { return None };
        self.next += 1;
        Some(text)
    }

    /// Goes a level deeper, until the enclosing [`nested`](Self::nested) ends.
    fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let cause = format!("this is nested more deeply than the limit of {MAX_NESTING} levels");
            return Err(self.source.unsupported(self.here(), cause));
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let outer = self.depth;
        self.descend()?;
        let parsed = parse(self);
        self.depth = outer;
        parsed
    }
}
