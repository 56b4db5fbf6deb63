//! The operators, with their spellings and how tightly they bind.

use super::lexer::Token;
use super::node::{Kind, Modality, Quantifier};
use super::tree::Comparison;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Iff,
    Implies,
    LeadsTo,
    Or,
    And,
    Until,
    Prefix,
    Compare,
    Sum,
    Product,
    Negate,
}

pub(super) fn spelling<'a>(token: &Token<'a>) -> &'a str {
    match token {
        Token::Word(text) | Token::Symbol(text) => text,
        _ => "",
    }
}

/// The modality of `X`, `F`, `G`, `<>` or `[]`.
pub(super) fn modality(spelling: &str) -> Option<Modality> {
    match spelling {
        "X" | "○" => Some(Modality::Next),
        "F" | "<>" | "◇" => Some(Modality::Finally),
        "G" | "[]" | "□" => Some(Modality::Globally),
        _ => None,
    }
}

pub(super) fn quantifier(spelling: &str) -> Option<Quantifier> {
    match spelling {
        "E" => Some(Quantifier::Exists),
        "A" => Some(Quantifier::All),
        _ => None,
    }
}

/// The prefix operators that are never names.
pub(super) fn prefix(token: &Token) -> Option<(Kind, Level)> {
    let (quantifier, letter) = match spelling(token) {
        "-" => return Some((Kind::Negate, Level::Negate)),
        "!" => return Some((Kind::Not, Level::Prefix)),
        word @ ("EX" | "EF" | "EG" | "AX" | "AF" | "AG") => (quantifier(&word[..1]), &word[1..]),
        other => (None, other),
    };
    Some((Kind::Temporal(quantifier, modality(letter)?), Level::Prefix))
}

/// For a word that is temporal operators run together, as `GF` and `AGEF` are, the length of the first.
pub(super) fn first_of_run(word: &str) -> Option<usize> {
    let mut lengths = word.split_inclusive(['X', 'F', 'G']).map(|part| match part.as_bytes() {
        [b'X' | b'F' | b'G'] | [b'A' | b'E', b'X' | b'F' | b'G'] => Some(part.len()),
        _ => None,
    });
    lengths.next()?.filter(|_| lengths.all(|length| length.is_some()))
}

/// The operator, its level, and the level of what follows it. Where an operator can stand a name cannot, so a word
/// such as `and` or `M` can be both.
pub(super) fn infix(token: &Token) -> Option<(Kind, Level, Level)> {
    let compare = |comparison| (Kind::Compare(comparison), Level::Compare, Level::Sum);
    let until = |modality| (Kind::Temporal(None, modality), Level::Until, Level::Until);
    Some(match spelling(token) {
        "*" => (Kind::Product, Level::Product, Level::Negate),
        "/" => (Kind::Quotient, Level::Product, Level::Negate),
        "%" => (Kind::Remainder, Level::Product, Level::Negate),
        "+" | "-" => (Kind::Sum, Level::Sum, Level::Product),
        "==" => compare(Comparison::Equal),
        "!=" => compare(Comparison::NotEqual),
        "<" => compare(Comparison::Less),
        "<=" => compare(Comparison::AtMost),
        ">" => compare(Comparison::Greater),
        ">=" => compare(Comparison::AtLeast),
        "in" | "∉" | "not" => (Kind::In, Level::Compare, Level::Sum),
        "U" => until(Modality::Until),
        "R" | "V" => until(Modality::Release),
        // The parser turns `p M q` into `!(!p W !q)`.
        "W" | "M" => until(Modality::WeakUntil),
        "&&" | "and" => (Kind::And, Level::And, Level::Until),
        "||" | "or" => (Kind::Or, Level::Or, Level::And),
        "~>" => (Kind::LeadsTo, Level::LeadsTo, Level::Or),
        "->" => (Kind::Implies, Level::Implies, Level::Implies),
        "<->" => (Kind::Iff, Level::Iff, Level::Implies),
        _ => return None,
    })
}
