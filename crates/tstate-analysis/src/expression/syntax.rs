//! The one parser for state expressions, LTL and CTL. Of the model it knows only which words are names.

use tstate_core::Error;

use super::actions::{Written, parse_list};
use super::lexer::{Lexer, Token, misspaced_operators};
use super::names::is_reserved;
use super::node::{Function, Kind, Node, Quantifier, Step, Steps};
use super::operators::{Level, first_of_run, infix, modality, prefix, quantifier, spelling};
use super::source::{ExpressionText, excerpt};

/// The most operators, and the most brackets, that may lie inside one another. Every pass over a tree recurses.
pub const MAX_NESTING: usize = 256;

/// Reads `source` from byte `start` on. Where a word could be an operator or a name, `is_name` decides.
pub(super) fn parse(source: ExpressionText, start: usize, is_name: &dyn Fn(&str) -> bool) -> Result<Node, Error> {
    let lexer = Lexer::new(source, start)?;
    let mut parser = Parser { lexer, is_name, open_operators: 0, open_brackets: 0, until_ends: false };
    let node = parser.expression(Level::Iff)?;
    if parser.lexer.token == Token::End { Ok(node) } else { Err(parser.lexer.expected("an operator or the end")) }
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    is_name: &'a dyn Fn(&str) -> bool,
    open_operators: usize,
    open_brackets: usize,
    /// Directly inside `E[` or `A[`, where the until belongs to the bracket and so binds loosest of all.
    until_ends: bool,
}

impl<'a> Parser<'a> {
    /// The node whose text runs from byte `start` to the last token taken.
    fn node(&self, start: usize, kind: Kind, operands: Vec<Node>) -> Result<Node, Error> {
        let counted = |operand: &&Node| !matches!((&kind, &operand.kind), (Kind::Path(..), Kind::Integer(_)));
        let height = operands.iter().filter(counted).map(|operand| operand.height + 1).max().unwrap_or(0);
        if height > MAX_NESTING {
            return Err(self.too_deep());
        }
        let temporal = matches!(kind, Kind::Temporal(..) | Kind::LeadsTo) || operands.iter().any(|node| node.temporal);
        let size = 1 + operands.iter().map(|operand| operand.size).sum::<usize>();
        Ok(Node { span: start..self.lexer.previous_end, kind, operands, temporal, height, size })
    }

    fn negation(&self, operand: Node) -> Result<Node, Error> {
        self.node(operand.span.start, Kind::Not, vec![operand])
    }

    fn error(&self, problem: &str) -> Error {
        self.lexer.source.error(self.lexer.start, problem)
    }

    fn too_deep(&self) -> Error {
        self.error(&format!("operators or brackets are nested more than {MAX_NESTING} deep"))
    }

    fn is_at(&self, wanted: &str) -> bool {
        spelling(&self.lexer.token) == wanted
    }

    fn ahead(&self) -> Result<Token<'a>, Error> {
        let mut ahead = self.lexer.clone();
        ahead.advance()?;
        Ok(ahead.token)
    }

    fn next_level(&self) -> Option<Level> {
        infix(&self.lexer.token).map(|(_, level, _)| level).filter(|&level| !(self.until_ends && level == Level::Until))
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: Level) -> Result<Node, Error> {
        let start = self.lexer.start;
        let mut left = self.unary(loosest)?;
        while let Some(level) = self.next_level().filter(|&level| level >= loosest) {
            left = match level {
                Level::Compare | Level::LeadsTo | Level::Until => self.relation(start, left),
                _ => self.chain(start, left),
            }?;
        }
        Ok(left)
    }

    /// `first`, and what the operator at hand joins to it. A run of an associative operator makes one flat node.
    fn chain(&mut self, start: usize, first: Node) -> Result<Node, Error> {
        let (kind, level, tighter) = infix(&self.lexer.token).expect("the caller saw an operator");
        let mut operands = vec![first];
        let is_associative = matches!(kind, Kind::Product | Kind::Sum | Kind::And | Kind::Or);
        while operands.len() == 1
            || is_associative && self.next_level() == Some(level) && !self.is_at("/") && !self.is_at("%")
        {
            let minus = self.is_at("-").then_some(self.lexer.start);
            let operand = self.operand(tighter)?;
            operands.push(if let Some(at) = minus { self.node(at, Kind::Negate, vec![operand])? } else { operand });
        }
        self.node(start, kind, operands)
    }

    /// `left`, and what a comparison, `in`, `~>` or a kind of until relates it to.
    #[inline(never)]
    fn relation(&mut self, start: usize, left: Node) -> Result<Node, Error> {
        let (kind, level, tighter) = infix(&self.lexer.token).expect("the caller saw an operator");
        let operator = spelling(&self.lexer.token);
        if operator == "not" {
            self.lexer.advance()?;
            if !self.is_at("in") {
                return Err(self.lexer.expected("`in`"));
            }
        }
        let mut right = self.operand(tighter)?;
        if matches!(kind, Kind::In) && (self.is_at("..") || self.is_at("..=")) {
            right = self.range(right)?;
        }
        match (level, self.next_level() == Some(level), operator) {
            (Level::Compare, true, _) => Err(self.error("comparisons do not chain; join them with `&&`")),
            (Level::LeadsTo, true, _) => Err(self.error("`~>` does not chain; add brackets")),
            (_, _, "M") => self.strong_release(start, kind, [left, right]),
            (_, _, "not" | "∉") => self.negation(self.node(start, kind, vec![left, right])?),
            _ => self.node(start, kind, vec![left, right]),
        }
    }

    fn range(&mut self, first: Node) -> Result<Node, Error> {
        let kind = Kind::Range(self.is_at("..="));
        let end = self.operand(Level::Sum)?;
        self.node(first.span.start, kind, vec![first, end])
    }

    /// `p M q`, as the dual of `weak_until`.
    fn strong_release(&self, start: usize, weak_until: Kind, [left, right]: [Node; 2]) -> Result<Node, Error> {
        self.negation(self.node(start, weak_until, vec![self.negation(left)?, self.negation(right)?])?)
    }

    /// Moves past an operator, and reads what follows it.
    fn operand(&mut self, loosest: Level) -> Result<Node, Error> {
        if self.open_operators == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.lexer.advance()?;
        self.open_operators += 1;
        let operand = self.expression(loosest);
        self.open_operators -= 1;
        operand
    }

    /// Moves past an opening bracket or a separator inside one, and reads what follows it.
    fn enclosed(&mut self, until_ends: bool) -> Result<Node, Error> {
        if self.open_brackets == MAX_NESTING {
            return Err(self.too_deep());
        }
        self.lexer.advance()?;
        self.open_brackets += 1;
        let outer = std::mem::replace(&mut self.until_ends, until_ends);
        let inside = self.expression(Level::Iff);
        self.until_ends = outer;
        self.open_brackets -= 1;
        inside
    }

    /// Moves past an opening bracket, reads expressions with commas between them, and moves past `close`.
    fn list(&mut self, close: &'static str) -> Result<Vec<Node>, Error> {
        let mut items = Vec::new();
        while items.is_empty() || self.is_at(",") {
            items.push(self.enclosed(false)?);
        }
        self.lexer.expect(close).map(|()| items)
    }

    fn unary(&mut self, loosest: Level) -> Result<Node, Error> {
        let start = self.lexer.start;
        if let Some((kind, level)) = self.prefix(loosest)? {
            return self.operand(level).and_then(|operand| self.node(start, kind, vec![operand]));
        }
        let read = match spelling(&self.lexer.token) {
            "(" => Self::brackets,
            "{" | "[" | "[]" => Self::literal,
            "E" | "A" if self.opens_until() => Self::quantified_until,
            "len" | "count" | "sum" | "forall" | "exists" if self.lexer.rest().starts_with('(') => Self::call,
            _ => Self::leaf,
        };
        read(self).and_then(|node| self.primes(start, node))
    }

    /// The prefix operator at hand, if there is one. Its last token becomes the current one.
    #[inline(never)]
    fn prefix(&mut self, loosest: Level) -> Result<Option<(Kind, Level)>, Error> {
        if let Some((kind, level)) = prefix(&self.lexer.token) {
            let is_empty_list = self.is_at("[]") && (level < loosest || !self.operand_follows()?);
            if is_empty_list {
                return Ok(None);
            }
            return self.check_prefix(level >= loosest).map(|()| Some((kind, level)));
        }
        let Token::Word(word) = self.lexer.token else { return Ok(None) };
        let may_be_operator = word == "not" || quantifier(word).is_some() || first_of_run(word).is_some();
        if !may_be_operator || Level::Prefix < loosest || !self.operand_follows()? {
            return Ok(None);
        }
        let kind = match (first_of_run(word), quantifier(word), modality(spelling(&self.ahead()?))) {
            (Some(length), ..) => {
                self.lexer.shorten(length);
                return self.prefix(loosest);
            }
            (_, Some(quantifier), Some(modality)) => {
                self.lexer.advance()?;
                Kind::Temporal(Some(quantifier), modality)
            }
            (_, Some(_), None) => return Ok(None),
            (_, None, _) => Kind::Not,
        };
        Ok(Some((kind, Level::Prefix)))
    }

    /// Whether the next token starts an operand. One that could also continue a name does so if there is such a name.
    fn operand_follows(&self) -> Result<bool, Error> {
        let next = self.ahead()?;
        Ok(match (&next, infix(&next)) {
            (Token::End | Token::Symbol(")" | "[" | "]" | "}" | "." | ".." | "..=" | "," | "'"), _) => false,
            (Token::Word(word), Some(_)) if is_reserved(word) => false,
            (Token::Word(_), Some(_)) if self.is_at("[]") => {
                (self.is_name)(spelling(&next)) || next == Token::Word("not")
            }
            (Token::Word("not"), _) | (_, None) => true,
            (Token::Word(word), _) => !(self.is_name)(spelling(&self.lexer.token)) && (self.is_name)(word),
            (Token::Symbol("-"), _) => !(self.is_name)(spelling(&self.lexer.token)),
            _ => false,
        })
    }

    /// Refuses a prefix operator that cannot stand here, or that the user most likely meant as a name.
    fn check_prefix(&self, allowed: bool) -> Result<(), Error> {
        let used_as_name = match self.ahead()? {
            Token::End | Token::Symbol(")" | "[" | "]" | "." | "," | "'") => true,
            Token::Symbol("-") => false,
            Token::Word(word) if !is_reserved(word) => false,
            next => infix(&next).is_some(),
        };
        match self.lexer.token {
            Token::Word(_) if used_as_name || !allowed => Err(self.lexer.expected("a value")),
            _ if !allowed => Err(self.error("this operator binds more loosely than the one before; add brackets")),
            _ => Ok(()),
        }
    }

    /// Tells `A[p U q]` from `A[i]`, an item of a field that is called `A`.
    #[inline(never)]
    fn opens_until(&self) -> bool {
        let mut ahead = self.lexer.clone();
        if ahead.advance().is_err() || ahead.token != Token::Symbol("[") {
            return ahead.token == Token::Symbol("(");
        }
        let mut depth = 0;
        let mut follows_operand = false;
        while ahead.advance().is_ok() && ahead.token != Token::End {
            match spelling(&ahead.token) {
                "]" if depth == 0 => return false,
                "[" => depth += 1,
                "]" => depth -= 1,
                "V" | "M" if !follows_operand => {}
                _ if matches!(infix(&ahead.token), Some((_, Level::Until, _))) => return true,
                _ if matches!(prefix(&ahead.token), Some((Kind::Temporal(..), _))) => return true,
                _ => {}
            }
            follows_operand = !matches!(ahead.token, Token::Symbol(symbol) if !matches!(symbol, ")" | "]" | "'"));
        }
        true
    }

    /// `A[p U q]`, `A(p U q)` or `A(G p)`.
    #[inline(never)]
    fn quantified_until(&mut self) -> Result<Node, Error> {
        let start = self.lexer.start;
        let quantifier = quantifier(spelling(&self.lexer.token));
        self.lexer.advance()?;
        let close = if self.is_at("(") { ")" } else { "]" };
        let left = self.enclosed(true)?;
        let modality = match (infix(&self.lexer.token), &left.kind) {
            (Some((Kind::Temporal(_, modality), ..)), _) => modality,
            (_, &Kind::Temporal(None, modality)) => {
                self.lexer.expect(close)?;
                return self.node(start, Kind::Temporal(quantifier, modality), left.operands);
            }
            _ => return Err(self.lexer.expected("`U`")),
        };
        let is_strong_release = self.is_at("M");
        let right = self.enclosed(false)?;
        self.lexer.expect(close)?;
        if is_strong_release {
            let dual = if quantifier == Some(Quantifier::All) { Quantifier::Exists } else { Quantifier::All };
            return self.strong_release(start, Kind::Temporal(Some(dual), modality), [left, right]);
        }
        self.node(start, Kind::Temporal(quantifier, modality), vec![left, right])
    }

    fn brackets(&mut self) -> Result<Node, Error> {
        let start = self.lexer.start;
        self.list(")").and_then(|mut items| match items.len() {
            1 => Ok(items.remove(0)),
            _ => self.node(start, Kind::Tuple, items),
        })
    }

    #[inline(never)]
    fn literal(&mut self) -> Result<Node, Error> {
        let start = self.lexer.start;
        let (kind, close) = if self.is_at("{") { (Kind::Set, "}") } else { (Kind::List, "]") };
        let items = if self.lexer.take("[]")? {
            Vec::new()
        } else if self.ahead()? == Token::Symbol(close) {
            self.lexer.advance()?;
            self.lexer.advance().map(|()| Vec::new())?
        } else {
            self.list(close)?
        };
        self.node(start, kind, items)
    }

    #[inline(never)]
    fn call(&mut self) -> Result<Node, Error> {
        let start = self.lexer.start;
        let name = spelling(&self.lexer.token);
        self.lexer.advance()?;
        let first = self.lexer.source.0.len() - self.lexer.rest().len();
        self.list(")").and_then(|arguments| self.function(start, name, first, arguments))
    }

    /// The call of `name`, whose first argument starts at byte `first`.
    #[inline(never)]
    fn function(&self, start: usize, name: &str, first: usize, mut arguments: Vec<Node>) -> Result<Node, Error> {
        let variable = match &arguments[..] {
            [Node { kind: Kind::In, operands, .. }, _] if operands[0].span.start == first => operands[0].bare_name(),
            _ => None,
        };
        let misuse = |form: &str| Err(self.lexer.source.error(start, format!("`{name}` is written as in {form}")));
        let (function, variable) = match (name, variable) {
            ("len", _) if arguments.len() == 1 => return self.node(start, Kind::Len, arguments),
            ("len", _) => return misuse("`len(q)`"),
            ("count", None) => return self.node(start, Kind::Count, arguments),
            (_, None) => return misuse(&format!("`{name}(i in 0..3, E)` or `{name}(m in sent, E)`")),
            ("forall", Some(variable)) => (Function::Forall, variable),
            ("exists", Some(variable)) => (Function::Exists, variable),
            ("count", Some(variable)) => (Function::Count, variable),
            (_, Some(variable)) => (Function::Sum, variable),
        };
        let kind = Kind::Quantified(function, variable.into());
        arguments[0] = arguments[0].operands.remove(1);
        self.node(start, kind, arguments)
    }

    /// `node`, with the primes after it and the steps that follow them.
    #[inline(never)]
    fn primes(&mut self, start: usize, mut node: Node) -> Result<Node, Error> {
        while self.lexer.take("'")? {
            node = self.node(start, Kind::Primed, vec![node])?;
            if self.is_at(".") || self.is_at("[") {
                let mut operands = vec![node];
                let steps = self.steps(&mut operands)?;
                node = self.node(start, Kind::Within(steps), operands)?;
            }
        }
        Ok(node)
    }

    #[inline(never)]
    fn leaf(&mut self) -> Result<Node, Error> {
        let start = self.lexer.start;
        let mut kind = self.leaf_kind()?;
        self.lexer.advance()?;
        let mut indexes = Vec::new();
        if let Kind::Path(_, steps) = &mut kind {
            *steps = self.steps(&mut indexes)?;
        }
        self.node(start, kind, indexes)
    }

    #[inline(never)]
    fn leaf_kind(&mut self) -> Result<Kind, Error> {
        let is_call = self.lexer.rest().starts_with('(');
        Ok(match &self.lexer.token {
            Token::Integer(value) => Kind::Integer(*value),
            Token::Word(word @ ("true" | "false")) => Kind::Truth(*word == "true"),
            Token::Word("dead") => Kind::Dead,
            Token::Word("enabled") if is_call => Kind::Enabled(self.actions()?),
            Token::Word("taken") if is_call => Kind::Taken(self.actions()?),
            Token::Word(word) if is_call && !is_reserved(word) => return Err(self.no_function(word)),
            Token::Word(word) if !is_reserved(word) => Kind::Path((*word).into(), Vec::new()),
            Token::Quoted(name) => Kind::Path(name.clone(), Vec::new()),
            Token::Symbol("'") => return Err(self.error("a character or string is written in double quotes")),
            Token::Symbol(sign @ ("forall" | "exists")) => {
                return Err(self.error(&format!("a quantifier is written as in `{sign}(i in 0..3, E)`")));
            }
            _ => return Err(self.lexer.expected("a name, a number or `(`")),
        })
    }

    fn no_function(&self, word: &str) -> Error {
        let advice = match word {
            "Some" => "compare an option with its contents, as in `x == 3`",
            "not" => return self.error("this operator binds more loosely than the one before; add brackets"),
            _ => match misspaced_operators(word) {
                Some(problem) => return self.error(&problem),
                None => "the functions are `enabled`, `taken`, `len`, `count`, `sum`, `forall` and `exists`",
            },
        };
        self.error(&format!("`{}` is no function; {advice}", excerpt(word)))
    }

    /// Reads the brackets of `enabled` or `taken`, and leaves the `)` as the current token.
    fn actions(&mut self) -> Result<Vec<Written>, Error> {
        self.lexer.advance()?;
        let (list, end) = parse_list(self.lexer.source, self.lexer.end)?;
        self.lexer.end = end;
        self.lexer.advance()?;
        if self.is_at(")") { Ok(list) } else { Err(self.lexer.expected("`)`")) }
    }

    /// Reads steps into a value, and adds their indexes to `operands`.
    fn steps(&mut self, operands: &mut Vec<Node>) -> Result<Steps, Error> {
        let mut steps = Vec::new();
        loop {
            if self.is_at("[") {
                operands.push(self.enclosed(false)?);
                steps.push((operands[operands.len() - 1].span.start, Step::Item(operands.len() - 1)));
                self.lexer.expect("]")?;
            } else if self.lexer.take(".")? {
                steps.push((self.lexer.start, self.field()?));
                self.lexer.advance()?;
            } else {
                return Ok(steps);
            }
        }
    }

    #[inline(never)]
    fn field(&self) -> Result<Step, Error> {
        match &self.lexer.token {
            Token::Integer(value) => {
                usize::try_from(*value).map(Step::Position).map_err(|_| self.error("this index is too large"))
            }
            Token::Word(name) => Ok(Step::Name((*name).into())),
            Token::Quoted(name) => Ok(Step::Name(name.clone())),
            _ => Err(self.lexer.expected("the name of a field")),
        }
    }
}
