//! Reads a variable's function into postfix order, without recursion (Dijkstra's shunting yard).

use crate::source::excerpt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Item {
    Variable(u32),
    Constant(bool),
    Not,
    And,
    Or,
    /// Compares the number of true `operands` with `bound`.
    Count {
        operands: usize,
        test: Test,
        bound: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Test {
    Above,
    Below,
    Equal,
}

/// One of BoolNet's functions.
#[derive(Clone, Copy, PartialEq)]
enum Call {
    Majority,
    Any,
    All,
    /// Its last argument is the bound.
    Sum(Test),
}

#[derive(Clone, Copy, PartialEq)]
enum Waiting {
    Operator(Item),
    Open,
    /// With the number of its arguments that a comma has ended.
    Call(Call, usize),
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

pub(super) fn constant(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "0" | "false" => Some(false),
        "1" | "true" => Some(true),
        _ => None,
    }
}

fn call(name: &str) -> Result<Call, String> {
    Ok(match name.to_ascii_lowercase().as_str() {
        "maj" => Call::Majority,
        "any" => Call::Any,
        "all" => Call::All,
        "sumgt" => Call::Sum(Test::Above),
        "sumlt" => Call::Sum(Test::Below),
        "sumis" => Call::Sum(Test::Equal),
        _ => {
            let known = "`maj`, `any`, `all`, `sumgt`, `sumlt` and `sumis`";
            return Err(format!("the function {} is not supported, only {known}", excerpt(name)));
        }
    })
}

/// `variable` gives the number of a name.
pub(super) fn postfix<'t>(
    text: &'t str,
    mut variable: impl FnMut(&'t str) -> Result<u32, String>,
) -> Result<Vec<Item>, String> {
    let mut parser = Parser { output: Vec::new(), waiting: Vec::new(), rest: text.trim_start() };
    while !parser.rest.is_empty() {
        parser.operand(&mut variable)?;
        if !parser.operator()? {
            parser.release(&[Item::Not, Item::And, Item::Or]);
            return if parser.waiting.is_empty() { Ok(parser.output) } else { Err("a `(` is never closed".into()) };
        }
    }
    Err(ENDS_EARLY.into())
}

const ENDS_EARLY: &str = "the line ends where a variable or constant should follow";

struct Parser<'t> {
    output: Vec<Item>,
    waiting: Vec<Waiting>,
    rest: &'t str,
}

/// The name or number that starts `text`, and what follows it.
fn word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()));
    (word, rest.trim_start())
}

impl<'t> Parser<'t> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn release(&mut self, tighter: &[Item]) {
        while let Some(&Waiting::Operator(item)) = self.waiting.last()
            && tighter.contains(&item)
        {
            self.waiting.pop();
            self.output.push(item);
        }
    }

    /// Reads up to the next variable or constant, and that too.
    fn operand(&mut self, variable: &mut impl FnMut(&'t str) -> Result<u32, String>) -> Result<(), String> {
        loop {
            let (name, rest) = word(self.rest);
            if self.eat("!") {
                self.waiting.push(Waiting::Operator(Item::Not));
            } else if self.eat("(") {
                self.waiting.push(Waiting::Open);
            } else if self.rest.is_empty() {
                return Err(ENDS_EARLY.into());
            } else if name.is_empty() {
                return Err(format!("expected a variable, `0`, `1`, `!` or `(` at {}", excerpt(rest)));
            } else if let Some(arguments) = rest.strip_prefix('(') {
                self.waiting.push(Waiting::Call(call(name)?, 0));
                self.rest = arguments.trim_start();
            } else if rest.starts_with('[') {
                return Err(format!("time delays are not supported (found {})", excerpt(self.rest)));
            } else {
                self.output.push(
                    constant(name)
                        .map_or_else(|| variable(name).map(Item::Variable), |value| Ok(Item::Constant(value)))?,
                );
                self.rest = rest;
                return Ok(());
            }
        }
    }

    /// Reads up to where the next operand starts, or says that the line has ended.
    fn operator(&mut self) -> Result<bool, String> {
        loop {
            let at = self.rest;
            if self.eat("&&") || self.eat("&") {
                self.release(&[Item::Not, Item::And]);
                self.waiting.push(Waiting::Operator(Item::And));
                return Ok(true);
            }
            self.release(&[Item::Not, Item::And, Item::Or]);
            if self.eat("||") || self.eat("|") {
                self.waiting.push(Waiting::Operator(Item::Or));
                return Ok(true);
            } else if self.eat(")") {
                self.close(at)?;
            } else if let Some(&Waiting::Call(call, ended)) = self.waiting.last()
                && self.eat(",")
            {
                self.waiting.pop();
                let (digits, rest) = word(self.rest);
                match (call, digits.parse(), rest.strip_prefix(')')) {
                    (Call::Sum(test), Ok(bound), Some(rest)) => {
                        self.output.push(Item::Count { operands: ended + 1, test, bound });
                        self.rest = rest.trim_start();
                    }
                    _ => {
                        self.waiting.push(Waiting::Call(call, ended + 1));
                        return Ok(true);
                    }
                }
            } else if at.is_empty() {
                return Ok(false);
            } else {
                return Err(format!("expected `&`, `|` or `)` at {}", excerpt(at)));
            }
        }
    }

    fn close(&mut self, at: &str) -> Result<(), String> {
        let (call, operands) = match self.waiting.pop() {
            Some(Waiting::Call(call, ended)) => (call, ended + 1),
            Some(_) => return Ok(()),
            None => return Err(format!("nothing opens the `)` at {}", excerpt(at))),
        };
        let bound = match call {
            Call::Majority => operands / 2,
            Call::Any => 0,
            Call::All => operands - 1,
            Call::Sum(_) => return Err(format!("a sum needs a whole number as its last argument, at {}", excerpt(at))),
        };
        self.output.push(Item::Count { operands, test: Test::Above, bound: bound as u64 });
        Ok(())
    }
}
