//! A variable's update function: parsed without recursion, and evaluated by table where it has few inputs.

use std::collections::HashMap;

use crate::identity::Identity;
use crate::source::excerpt;

/// A table for this many inputs takes 512 bytes.
const MAX_TABLE_INPUTS: u32 = 12;

/// The positions in a list of [`Branch`]es that stand for the answers, which are also their values.
const FALSE: usize = 0;
const TRUE: usize = 1;

#[derive(Clone, Debug)]
pub(super) enum Function {
    /// A bit for each valuation of `inputs`, the first of which is the most significant.
    Table { inputs: Vec<u8>, rows: Vec<u64> },
    /// Short-circuit evaluation, starting from the last branch.
    Branches(Vec<Branch>),
}

/// Looks at one variable, and goes on to an earlier branch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    variable: u8,
    next: [usize; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Variable(u8),
    Constant(bool),
    Not,
    And,
    Or,
    Open,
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

impl Function {
    pub fn parse(text: &str, variables: &HashMap<&str, u8>) -> Result<Self, String> {
        let items = postfix(text, variables)?;
        let read = |item: &Item| if let Item::Variable(variable) = item { 1u64 << variable } else { 0 };
        let support = items.iter().fold(0, |support, item| support | read(item));
        let branches = Self::Branches(branches(&items));
        if support.count_ones() > MAX_TABLE_INPUTS {
            return Ok(branches);
        }
        let inputs: Vec<u8> = (0..64).filter(|variable| support >> variable & 1 == 1).collect();
        let mut rows = vec![0; (1usize << inputs.len()).div_ceil(64)];
        for row in 0..1usize << inputs.len() {
            let state = inputs.iter().rev().zip(0..).map(|(variable, bit)| (row as u64 >> bit & 1) << variable).sum();
            rows[row / 64] |= branches.eval(state) << (row % 64);
        }
        Ok(Self::Table { inputs, rows })
    }

    /// The value in `state`, as 0 or 1.
    #[inline]
    pub fn eval(&self, state: u64) -> u64 {
        match self {
            Self::Table { inputs, rows } => {
                let row = inputs.iter().fold(0, |row, variable| row << 1 | (state >> variable & 1)) as usize;
                rows[row / 64] >> (row % 64) & 1
            }
            Self::Branches(branches) => {
                let mut at = branches.len() - 1;
                while at > TRUE {
                    at = branches[at].next[(state >> branches[at].variable & 1) as usize];
                }
                at as u64
            }
        }
    }

    pub fn identify(&self, identity: &mut Identity) {
        match self {
            Self::Table { inputs, rows } => {
                identity.number(false).size(inputs.len());
                for number in inputs.iter().map(|&input| input.into()).chain(rows.iter().copied()) {
                    identity.number(number);
                }
            }
            Self::Branches(branches) => {
                identity.number(true).size(branches.len());
                for branch in branches {
                    identity.number(branch.variable).size(branch.next[0]).size(branch.next[1]);
                }
            }
        }
    }
}

/// Reorders `text` so that each operator follows its operands (Dijkstra's shunting yard).
fn postfix(text: &str, variables: &HashMap<&str, u8>) -> Result<Vec<Item>, String> {
    let mut output = Vec::new();
    let mut waiting = Vec::new();
    let mut rest = text.trim_start();
    let mut wants_operand = true;
    while let Some(first) = rest.chars().next() {
        let length = match rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()) {
            0 if rest.starts_with("&&") || rest.starts_with("||") => 2,
            0 => first.len_utf8(),
            name => name,
        };
        let mut release = |waiting: &mut Vec<Item>, tighter: &[Item]| {
            output.extend(std::iter::from_fn(|| waiting.pop_if(|item| tighter.contains(item))));
        };
        match (wants_operand, first) {
            (true, '!') => waiting.push(Item::Not),
            (true, '(') => waiting.push(Item::Open),
            (true, _) if is_name_char(first) => output.push(operand(&rest[..length], variables)?),
            (true, _) => return Err(format!("expected a variable, `0`, `1`, `!` or `(` at {}", excerpt(rest))),
            (false, '&') => {
                release(&mut waiting, &[Item::Not, Item::And]);
                waiting.push(Item::And);
            }
            (false, '|') => {
                release(&mut waiting, &[Item::Not, Item::And, Item::Or]);
                waiting.push(Item::Or);
            }
            (false, ')') => {
                release(&mut waiting, &[Item::Not, Item::And, Item::Or]);
                waiting.pop().ok_or_else(|| format!("nothing opens the `)` at {}", excerpt(rest)))?;
            }
            (false, _) => return Err(format!("expected `&`, `|` or `)` at {}", excerpt(rest))),
        }
        wants_operand = first != ')' && !is_name_char(first);
        rest = rest[length..].trim_start();
    }
    if wants_operand {
        return Err("the line ends where a variable or constant should follow".into());
    }
    if waiting.contains(&Item::Open) {
        return Err("a `(` is never closed".into());
    }
    output.extend(waiting.into_iter().rev());
    Ok(output)
}

fn operand(word: &str, variables: &HashMap<&str, u8>) -> Result<Item, String> {
    if let Some(item) = constant(word).map(Item::Constant).or(variables.get(word).copied().map(Item::Variable)) {
        return Ok(item);
    }
    // Taking it for an input would turn a typing mistake into another network.
    let advice = match variables.keys().filter(|name| name.eq_ignore_ascii_case(word)).min() {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("if it is an input, add the line {}", excerpt(&format!("{word}, {word}"))),
    };
    Err(format!("{} has no function of its own; {advice}", excerpt(word)))
}

/// Read backwards, postfix gives an operator, its right operand and then its left one. So when the left one needs to
/// know where the right one starts, that is the branch made last.
fn branches(postfix: &[Item]) -> Vec<Branch> {
    let mut branches = vec![Branch { variable: 0, next: [FALSE, TRUE] }; 2];
    let mut exits = vec![[Some(FALSE), Some(TRUE)]];
    for item in postfix.iter().rev() {
        let exit = exits.pop().expect("every item is an operand of a later one, or the whole");
        let next @ [no, yes] = exit.map(|exit| exit.unwrap_or(branches.len() - 1));
        match *item {
            Item::Variable(variable) => branches.push(Branch { variable, next }),
            Item::Constant(value) => branches.push(Branch { variable: 0, next: [next[usize::from(value)]; 2] }),
            Item::Not => exits.push([Some(yes), Some(no)]),
            Item::And => exits.extend([[Some(no), None], next.map(Some)]),
            Item::Or => exits.extend([[None, Some(yes)], next.map(Some)]),
            Item::Open => unreachable!("postfix has no parentheses"),
        }
    }
    branches
}
