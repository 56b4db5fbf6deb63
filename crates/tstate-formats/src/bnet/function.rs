//! A variable's update function: evaluated without recursion, and by table where it has few inputs.

use super::syntax::{Item, Test};
use crate::identity::Identity;

/// A table for this many inputs takes 512 bytes.
const MAX_TABLE_INPUTS: usize = 12;

/// The positions in a list of [`Branch`]es that stand for the answers, which are also their values.
const FALSE: usize = 0;
const TRUE: usize = 1;

#[derive(Clone, Debug)]
pub(super) enum Function {
    /// A bit for each valuation of `inputs`, the first of which is the most significant.
    Table { inputs: Vec<u32>, rows: Vec<u64> },
    /// Short-circuit evaluation, starting from the last branch.
    Branches(Vec<Branch>),
    /// For a function that counts, whose branches would be too many.
    Postfix(Vec<Item>),
}

/// Looks at one variable, and goes on to an earlier branch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    variable: u32,
    next: [usize; 2],
}

impl Function {
    pub fn new(items: Vec<Item>) -> Self {
        let mut inputs: Vec<u32> = items
            .iter()
            .filter_map(|item| if let Item::Variable(variable) = *item { Some(variable) } else { None })
            .collect();
        inputs.sort_unstable();
        inputs.dedup();
        let counts = items.iter().any(|item| matches!(item, Item::Count { .. }));
        let plain = if counts { Self::Postfix(items) } else { Self::Branches(branches(&items)) };
        if inputs.len() > MAX_TABLE_INPUTS {
            return plain;
        }
        let mut rows = vec![0; (1usize << inputs.len()).div_ceil(64)];
        for row in 0..1usize << inputs.len() {
            // A constant's branch looks at variable 0, which need not be an input.
            let bit =
                |variable| inputs.binary_search(&variable).map_or(0, |at| (row >> (inputs.len() - 1 - at) & 1) as u64);
            rows[row / 64] |= plain.eval(bit) << (row % 64);
        }
        Self::Table { inputs, rows }
    }

    /// The value, as 0 or 1, where `bit` gives that of each variable.
    #[inline]
    pub fn eval(&self, bit: impl Fn(u32) -> u64) -> u64 {
        match self {
            Self::Table { inputs, rows } => {
                let row = inputs.iter().fold(0, |row, &variable| row << 1 | bit(variable)) as usize;
                rows[row / 64] >> (row % 64) & 1
            }
            Self::Postfix(items) => evaluate(items, bit),
            Self::Branches(branches) => {
                let mut at = branches.len() - 1;
                while at > TRUE {
                    at = branches[at].next[bit(branches[at].variable) as usize];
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
            Self::Postfix(items) => {
                identity.number(2u8).size(items.len());
                for item in items {
                    match *item {
                        Item::Variable(variable) => identity.number(0u8).number(variable),
                        Item::Constant(value) => identity.number(1u8).number(value),
                        Item::Not => identity.number(2u8),
                        Item::And => identity.number(3u8),
                        Item::Or => identity.number(4u8),
                        Item::Count { operands, test, bound } => {
                            identity.number(5 + test as u8).size(operands).number(bound)
                        }
                    };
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

fn evaluate(postfix: &[Item], bit: impl Fn(u32) -> u64) -> u64 {
    let mut stack: Vec<u64> = Vec::new();
    for item in postfix {
        let mut sum = |operands: usize| stack.drain(stack.len() - operands..).sum::<u64>();
        let value = match *item {
            Item::Variable(variable) => bit(variable) == 1,
            Item::Constant(value) => value,
            Item::Not => sum(1) == 0,
            Item::And => sum(2) == 2,
            Item::Or => sum(2) > 0,
            Item::Count { operands, test: Test::Above, bound } => sum(operands) > bound,
            Item::Count { operands, test: Test::Below, bound } => sum(operands) < bound,
            Item::Count { operands, test: Test::Equal, bound } => sum(operands) == bound,
        };
        stack.push(value.into());
    }
    stack[0]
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
            Item::Count { .. } => unreachable!("a function that counts has no branches"),
        }
    }
    branches
}
