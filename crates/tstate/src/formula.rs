//! Temporal formulas built in Rust. They display in the text syntax, so one parser gives both forms their meaning.

use std::fmt::{self, Display, Formatter};
use std::ops::Not;

use tstate_analysis::expression::quote;

use crate::Label;

/// An LTL or CTL formula, for [`Explorer::ltl`](crate::Explorer::ltl) and [`Explorer::ctl`](crate::Explorer::ctl).
///
/// ```
/// use tstate::Formula;
///
/// let served = Formula::name("asked").implies(Formula::text("queue == 0").eventually()).always();
/// assert_eq!(served.to_string(), "G (asked -> (F (queue == 0)))");
///
/// let recovers = Formula::name("idle").eventually().on_some_path().always().on_all_paths();
/// assert_eq!(recovers.to_string(), "AG (EF idle)");
/// ```
///
/// Mistakes, such as an unknown name, are reported when the run starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    text: String,
    outermost: Outermost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outermost {
    /// It needs no brackets as an operand.
    Closed,
    /// `X`, `F` or `G`.
    Prefix,
    Infix(&'static str),
    Other,
}

impl Formula {
    /// The proposition or field called `name`, whatever characters that has.
    pub fn name(name: &str) -> Self {
        Self { text: quote(name).into(), outermost: Outermost::Closed }
    }

    /// An expression or formula in the text syntax, such as `p[0].level > 1` or `dead`.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), outermost: Outermost::Other }
    }

    /// True where `action` can be taken: `"prepare"` for the whole group, or `("prepare", 2)` for one process.
    pub fn enabled(action: impl Label) -> Self {
        let (name, process) = action.parts();
        let process = process.map(|index| format!("({index})")).unwrap_or_default();
        Self { text: format!("enabled({}{process})", quote(name)), outermost: Outermost::Closed }
    }

    /// `self && other`.
    pub fn and(self, other: Self) -> Self {
        self.infix("&&", other)
    }

    /// `self || other`.
    pub fn or(self, other: Self) -> Self {
        self.infix("||", other)
    }

    /// `self -> other`.
    pub fn implies(self, other: Self) -> Self {
        self.infix("->", other)
    }

    /// `self <-> other`.
    pub fn iff(self, other: Self) -> Self {
        self.infix("<->", other)
    }

    /// `X self`: true after one step.
    pub fn next(self) -> Self {
        self.prefix("X")
    }

    /// `F self`: true now or later.
    pub fn eventually(self) -> Self {
        self.prefix("F")
    }

    /// `G self`: true from now on.
    pub fn always(self) -> Self {
        self.prefix("G")
    }

    /// `self U goal`: `goal` comes true, and this is true in every state before.
    pub fn until(self, goal: Self) -> Self {
        self.infix("U", goal)
    }

    /// `self W goal`: as [`until`](Self::until), or this stays true for ever.
    pub fn weak_until(self, goal: Self) -> Self {
        self.infix("W", goal)
    }

    /// `self R kept`: `kept` is true up to and including the first state where this is, or for ever.
    pub fn releases(self, kept: Self) -> Self {
        self.infix("R", kept)
    }

    /// Puts CTL's `A` on the outermost operator, which must be temporal. In a [`text`](Self::text), write it yourself.
    pub fn on_all_paths(self) -> Self {
        self.quantified('A')
    }

    /// Puts CTL's `E` on the outermost operator, as [`on_all_paths`](Self::on_all_paths) does `A`.
    pub fn on_some_path(self) -> Self {
        self.quantified('E')
    }

    fn quantified(self, quantifier: char) -> Self {
        match self.outermost {
            Outermost::Prefix => Self::text(format!("{quantifier}{self}")),
            // The parser refuses all but `U`, `W` and `R` here. Without its quantifier, a formula could pass for LTL.
            _ => Self::text(format!("{quantifier}[{self}]")),
        }
    }

    fn into_operand(self) -> String {
        if self.outermost == Outermost::Closed { self.text } else { format!("({self})") }
    }

    fn prefix(self, operator: &str) -> Self {
        Self { text: format!("{operator} {}", self.into_operand()), outermost: Outermost::Prefix }
    }

    fn infix(self, operator: &'static str, other: Self) -> Self {
        // A long conjunction that is built in a loop must not count as deep nesting.
        let continues = matches!(operator, "&&" | "||") && self.outermost == Outermost::Infix(operator);
        let left = if continues { self.text } else { self.into_operand() };
        Self { text: left + " " + operator + " " + &other.into_operand(), outermost: Outermost::Infix(operator) }
    }
}

impl Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self::text(format!("!{}", self.into_operand()))
    }
}

impl Display for Formula {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}
