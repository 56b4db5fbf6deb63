//! The one parser for state expressions, LTL and CTL. It knows nothing of the model.

use std::ops::Range;

use tstate_core::Error;

use super::actions::{Written, parse_list};
use super::lexer::{Lexer, Token, is_reserved, misspaced_operators};
use super::source::{ExpressionText, excerpt};
use super::tree::Comparison;

/// The most operators, and the most brackets, that may lie inside one another. Every pass over a tree recurses.
pub const MAX_NESTING: usize = 256;

/// A piece of an expression.
#[derive(Debug)]
pub(crate) struct Node {
    /// Its bytes in the text.
    pub span: Range<usize>,
    pub kind: Kind,
    pub operands: Vec<Node>,
    /// Whether a temporal operator is here or below.
    pub temporal: bool,
    height: usize,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Integer(i128),
    Truth(bool),
    Dead,
    Enabled(Vec<Written>),
    /// A name, and the steps into it, each with the byte at which it starts.
    Path(String, Vec<(usize, Step)>),
    Len,
    Count,
    Negate,
    Product,
    Sum,
    Compare(Comparison),
    Not,
    And,
    Or,
    Implies,
    Iff,
    Temporal(Option<Quantifier>, Modality),
}

#[derive(Debug)]
pub(crate) enum Step {
    /// `.level`
    Name(String),
    /// `.0`
    Position(usize),
    /// `[0]`
    Item(usize),
}

/// The paths that a CTL operator speaks of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// `E`
    Exists,
    /// `A`
    All,
}

/// What a temporal operator says about a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "these are `X`, `F`, `G`, `U`, `R` and `W`")]
pub enum Modality {
    Next,
    Finally,
    Globally,
    Until,
    Release,
    WeakUntil,
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Iff,
    Implies,
    Or,
    And,
    Until,
    Prefix,
    Compare,
    Sum,
    Product,
    Negate,
}

pub(crate) fn parse(source: ExpressionText) -> Result<Node, Error> {
    let mut parser = Parser { lexer: Lexer::new(source)?, open_operators: 0, open_brackets: 0, until_ends: false };
    let node = parser.expression(Level::Iff)?;
    if parser.lexer.token == Token::End { Ok(node) } else { Err(parser.lexer.expected("an operator or the end")) }
}

fn spelling<'a>(token: &Token<'a>) -> &'a str {
    match token {
        Token::Word(text) | Token::Symbol(text) => text,
        _ => "",
    }
}

fn prefix(token: &Token) -> Option<(Kind, Level)> {
    let (quantifier, modality) = match spelling(token) {
        "-" => return Some((Kind::Negate, Level::Negate)),
        "!" => return Some((Kind::Not, Level::Prefix)),
        word @ ("EX" | "EF" | "EG") => (Some(Quantifier::Exists), &word[1..]),
        word @ ("AX" | "AF" | "AG") => (Some(Quantifier::All), &word[1..]),
        other => (None, other),
    };
    let modality = match modality {
        "X" => Modality::Next,
        "F" | "<>" => Modality::Finally,
        "G" | "[]" => Modality::Globally,
        _ => return None,
    };
    Some((Kind::Temporal(quantifier, modality), Level::Prefix))
}

/// The operator, its level, and the level of what follows it.
fn infix(token: &Token) -> Option<(Kind, Level, Level)> {
    let compare = |comparison| (Kind::Compare(comparison), Level::Compare, Level::Sum);
    let until = |modality| (Kind::Temporal(None, modality), Level::Until, Level::Until);
    Some(match spelling(token) {
        "*" => (Kind::Product, Level::Product, Level::Negate),
        "+" | "-" => (Kind::Sum, Level::Sum, Level::Product),
        "==" => compare(Comparison::Equal),
        "!=" => compare(Comparison::NotEqual),
        "<" => compare(Comparison::Less),
        "<=" => compare(Comparison::AtMost),
        ">" => compare(Comparison::Greater),
        ">=" => compare(Comparison::AtLeast),
        "U" => until(Modality::Until),
        "R" => until(Modality::Release),
        "W" => until(Modality::WeakUntil),
        "&&" => (Kind::And, Level::And, Level::Until),
        "||" => (Kind::Or, Level::Or, Level::And),
        "->" => (Kind::Implies, Level::Implies, Level::Implies),
        "<->" => (Kind::Iff, Level::Iff, Level::Implies),
        _ => return None,
    })
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    open_operators: usize,
    open_brackets: usize,
    /// Directly inside `E[` or `A[`, where the until belongs to the bracket and so binds loosest of all.
    until_ends: bool,
}

impl Parser<'_> {
    /// The node whose text runs from byte `start` to the last token taken.
    fn node(&self, start: usize, kind: Kind, operands: Vec<Node>) -> Result<Node, Error> {
        let height = operands.iter().map(|operand| operand.height + 1).max().unwrap_or(0);
        if height > MAX_NESTING {
            return Err(self.too_deep());
        }
        let temporal = matches!(kind, Kind::Temporal(..)) || operands.iter().any(|operand| operand.temporal);
        Ok(Node { span: start..self.lexer.previous_end, kind, operands, temporal, height })
    }

    fn error(&self, problem: &str) -> Error {
        self.lexer.source.error(self.lexer.start, problem)
    }

    fn too_deep(&self) -> Error {
        self.error(&format!("operators or brackets are nested more than {MAX_NESTING} deep"))
    }

    fn next_level(&self) -> Option<Level> {
        infix(&self.lexer.token).map(|(_, level, _)| level).filter(|&level| !(self.until_ends && level == Level::Until))
    }

    /// An expression whose operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: Level) -> Result<Node, Error> {
        let start = self.lexer.start;
        let mut left = self.unary(loosest)?;
        while self.next_level().is_some_and(|level| level >= loosest) {
            left = self.chain(start, left)?;
        }
        Ok(left)
    }

    /// `first`, and what the operator at hand joins to it. A run of an associative operator makes one flat node.
    fn chain(&mut self, start: usize, first: Node) -> Result<Node, Error> {
        let (kind, level, tighter) = infix(&self.lexer.token).expect("the caller saw an operator");
        let mut operands = vec![first];
        while self.next_level() == Some(level) && (operands.len() == 1 || level != Level::Iff) {
            if level == Level::Compare && operands.len() == 2 {
                return Err(self.error("comparisons do not chain; join them with `&&`"));
            }
            let minus = (self.lexer.token == Token::Symbol("-")).then_some(self.lexer.start);
            let operand = self.operand(tighter)?;
            operands.push(if let Some(at) = minus { self.node(at, Kind::Negate, vec![operand])? } else { operand });
        }
        self.node(start, kind, operands)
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

    fn unary(&mut self, loosest: Level) -> Result<Node, Error> {
        let start = self.lexer.start;
        if let Some((kind, level)) = prefix(&self.lexer.token) {
            self.check_prefix(level >= loosest)?;
            return self.operand(level).and_then(|operand| self.node(start, kind, vec![operand]));
        }
        match self.lexer.token {
            Token::Symbol("(") => self.enclosed(false).and_then(|inside| self.lexer.expect(")").map(|()| inside)),
            Token::Word("E") if self.opens_until() => self.quantified_until(Quantifier::Exists),
            Token::Word("A") if self.opens_until() => self.quantified_until(Quantifier::All),
            Token::Word("len") if self.lexer.rest().starts_with('(') => self.call(Kind::Len),
            Token::Word("count") if self.lexer.rest().starts_with('(') => self.call(Kind::Count),
            _ => self.leaf(),
        }
    }

    /// Refuses a prefix operator that cannot stand here, or that the user most likely meant as a name.
    fn check_prefix(&self, allowed: bool) -> Result<(), Error> {
        let mut ahead = self.lexer.clone();
        ahead.advance()?;
        let ends = ahead.token == Token::End || matches!(spelling(&ahead.token), ")" | "[" | "]" | "." | ",");
        let used_as_name = ends || infix(&ahead.token).is_some() && ahead.token != Token::Symbol("-");
        match self.lexer.token {
            Token::Word(_) if used_as_name || !allowed => Err(self.lexer.expected("a value")),
            _ if !allowed => Err(self.error("this operator binds more loosely than the one before; add brackets")),
            _ => Ok(()),
        }
    }

    /// Tells `A[p U q]` from `A[0]`, an item of a field that is called `A`.
    fn opens_until(&self) -> bool {
        let after_digits =
            |inside: &str| inside.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with(']');
        self.lexer.rest().strip_prefix('[').is_some_and(|inside| !after_digits(inside))
    }

    fn quantified_until(&mut self, quantifier: Quantifier) -> Result<Node, Error> {
        let start = self.lexer.start;
        self.lexer.advance()?;
        let left = self.enclosed(true)?;
        let Some((Kind::Temporal(_, modality), ..)) = infix(&self.lexer.token) else {
            return Err(self.lexer.expected("`U`"));
        };
        let right = self.enclosed(false)?;
        self.lexer.expect("]")?;
        self.node(start, Kind::Temporal(Some(quantifier), modality), vec![left, right])
    }

    fn call(&mut self, kind: Kind) -> Result<Node, Error> {
        let start = self.lexer.start;
        self.lexer.advance()?;
        let mut arguments = vec![self.enclosed(false)?];
        while matches!(kind, Kind::Count) && self.lexer.token == Token::Symbol(",") {
            arguments.push(self.enclosed(false)?);
        }
        self.lexer.expect(")")?;
        self.node(start, kind, arguments)
    }

    #[inline(never)]
    fn leaf(&mut self) -> Result<Node, Error> {
        let start = self.lexer.start;
        let mut kind = match &self.lexer.token {
            Token::Integer(value) => Kind::Integer(*value),
            Token::Word(word @ ("true" | "false")) => Kind::Truth(*word == "true"),
            Token::Word("dead") => Kind::Dead,
            Token::Word("enabled") if self.lexer.rest().starts_with('(') => self.enabled()?,
            Token::Word(word) if self.lexer.rest().starts_with('(') && !is_reserved(word) => {
                return Err(self.no_function(word));
            }
            Token::Word(word) if !is_reserved(word) => Kind::Path((*word).into(), Vec::new()),
            Token::Quoted(name) => Kind::Path(name.clone(), Vec::new()),
            _ => return Err(self.lexer.expected("a name, a number or `(`")),
        };
        self.lexer.advance()?;
        if let Kind::Path(_, steps) = &mut kind {
            while let Some(step) = self.step()? {
                steps.push(step);
            }
        }
        self.node(start, kind, Vec::new())
    }

    fn no_function(&self, word: &str) -> Error {
        let advice = match word {
            "E" | "A" => "CTL's until is `E[p U q]` or `A[p U q]`",
            "Some" => "compare an option with its contents, as in `x == 3`",
            _ => match misspaced_operators(word) {
                Some(problem) => return self.error(&problem),
                None => "the functions are `enabled`, `len` and `count`",
            },
        };
        self.error(&format!("`{}` is no function; {advice}", excerpt(word)))
    }

    /// Reads `enabled(..)`, and leaves its `)` as the current token.
    fn enabled(&mut self) -> Result<Kind, Error> {
        self.lexer.advance()?;
        let (list, end) = parse_list(self.lexer.source, self.lexer.end)?;
        self.lexer.end = end;
        self.lexer.advance()?;
        if self.lexer.token == Token::Symbol(")") { Ok(Kind::Enabled(list)) } else { Err(self.lexer.expected("`)`")) }
    }

    fn step(&mut self) -> Result<Option<(usize, Step)>, Error> {
        let dot = self.lexer.take(".")?;
        if !dot && !self.lexer.take("[")? {
            return Ok(None);
        }
        let at = self.lexer.start;
        let index = |value: i128| usize::try_from(value).map_err(|_| self.error("this index is too large"));
        let step = match (&self.lexer.token, dot) {
            (Token::Integer(value), true) => Step::Position(index(*value)?),
            (Token::Integer(value), false) => Step::Item(index(*value)?),
            (Token::Word(name), true) => Step::Name((*name).into()),
            (Token::Quoted(name), true) => Step::Name(name.clone()),
            (_, true) => return Err(self.lexer.expected("the name of a field")),
            (_, false) => return Err(self.lexer.expected("a constant index, from 0 up")),
        };
        self.lexer.advance()?;
        if !dot {
            self.lexer.expect("]")?;
        }
        Ok(Some((at, step)))
    }
}
