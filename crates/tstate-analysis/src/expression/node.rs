//! An expression as it was written, before its names have a meaning.

use std::ops::Range;

use super::actions::Written;
use super::tree::Comparison;

/// A piece of an expression.
#[derive(Debug)]
pub(crate) struct Node {
    /// Its bytes in the text.
    pub span: Range<usize>,
    pub kind: Kind,
    pub operands: Vec<Node>,
    /// Whether a temporal operator is here or below.
    pub temporal: bool,
    pub height: usize,
    /// The number of nodes here and below.
    pub size: usize,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Integer(i128),
    Truth(bool),
    Dead,
    Enabled(Vec<Written>),
    Taken(Vec<Written>),
    /// A name, and the steps into it. The operands are its computed indexes.
    Path(String, Steps),
    /// `x'`
    Primed,
    /// Steps into the first operand, which has a prime. The other operands are the computed indexes.
    Within(Steps),
    /// `{1, 2}`
    Set,
    /// `[1, 2]`
    List,
    /// `(1, 2)`
    Tuple,
    /// `0..3`, or with true `0..=3`
    Range(bool),
    Len,
    Count,
    /// With its variable. The operands are the domain and the body.
    Quantified(Function, String),
    Negate,
    Product,
    Quotient,
    Remainder,
    Sum,
    Compare(Comparison),
    In,
    Not,
    And,
    Or,
    Implies,
    Iff,
    /// `p ~> q`, which each logic has its own way to say.
    LeadsTo,
    Temporal(Option<Quantifier>, Modality),
}

/// Steps, each with the byte at which it starts.
pub(crate) type Steps = Vec<(usize, Step)>;

#[derive(Debug)]
pub(crate) enum Step {
    /// `.level`
    Name(String),
    /// `.0`
    Position(usize),
    /// `[i]`, by the position of `i` among the operands.
    Item(usize),
}

/// The functions that take a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Forall,
    Exists,
    Count,
    Sum,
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

impl Node {
    /// The name that this is, if it is no more than that.
    pub fn bare_name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Path(name, steps) if steps.is_empty() => Some(name),
            _ => None,
        }
    }
}
