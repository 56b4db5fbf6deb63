//! Rules, properties, and the rulesets, aliases and choices around them.

use tstate::Error;

use super::Parser;
use super::expressions::continues_expression;
use crate::lexer::Token;
use crate::syntax::{Item, Rule};

impl<'a> Parser<'a, '_> {
    pub(super) fn item(&mut self, wanted: &str) -> Result<Item<'a>, Error> {
        self.nested(|parser| {
            Ok(if matches!(parser.peek(), Token::Fixed("rule" | "startstate")) {
                Item::Rule(parser.rule()?)
            } else if parser.eat("ruleset") {
                Item::Ruleset(parser.quantifiers()?, parser.items("endruleset")?)
            } else if parser.eat("alias") {
                Item::Alias(parser.definitions()?, parser.items("endalias")?)
            } else if parser.eat("choose") {
                let index = parser.name()?;
                parser.expect(":")?;
                Item::Choose(index, parser.path()?, parser.items("endchoose")?)
            } else {
                Item::Claim(parser.claim()?.ok_or_else(|| parser.expected(wanted))?)
            })
        })
    }

    fn items(&mut self, end: &'static str) -> Result<Vec<Item<'a>>, Error> {
        self.expect("do")?;
        let mut items = Vec::new();
        while ![Token::Fixed("end"), Token::Fixed(end)].contains(&self.skip_semicolons()) {
            items.push(self.item("a rule, a property or `end`")?);
        }
        self.end(end)?;
        Ok(items)
    }

    fn rule(&mut self) -> Result<Rule<'a>, Error> {
        let span = self.here();
        let is_start = self.peek() == Token::Fixed("startstate");
        self.next += 1;
        let mut priority = 0;
        if let Token::Number(number) = self.peek()
            && !continues_expression(self.tokens[self.next + 1].0)
        {
            priority = number;
            self.next += 1;
        }
        let name = self.text();
        let mut guard = None;
        if !is_start && self.at_expression() {
            let start = self.next;
            let condition = self.expression()?;
            // Without `begin`, what looked like a guard may be the first statement.
            if matches!(self.peek(), Token::Fixed(":=" | ";" | "end" | "endrule")) {
                self.next = start;
            } else {
                self.expect("==>")?;
                guard = Some(condition);
            }
        }
        let body = self.body()?;
        self.end(if is_start { "endstartstate" } else { "endrule" })?;
        Ok(Rule { span, is_start, priority, name, guard, body })
    }
}
