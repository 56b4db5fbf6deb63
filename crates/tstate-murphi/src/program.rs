//! A checked model: its routines, and what their numbers and faults mean.

use std::sync::Arc;

use tstate::{Error, ErrorKind};

use crate::ir::{FaultId, Routine};
use crate::labels::Labels;
use crate::source::{Source, Span};
use crate::types::{Sort, Type};

/// The state lies at the start of memory, and may take this much. Local variables come after it.
pub const MAX_STATE_BITS: usize = 8 << 16;

/// The word that holds how many steps are left. It is not a multiple of 4 KiB from the state, which processors would
/// confuse with it.
pub const FUEL: usize = MAX_STATE_BITS / 64 + 256;

/// The word in which a doubtful loop leaves its number, from 1.
pub const LAST_DOUBT: usize = FUEL + 1;

/// The word that makes doubtful loops follow their tables. It is 0 except during an audit.
pub const IS_REORDERED: usize = FUEL + 2;

/// The word that makes a search of a scalarset go on after it has its answer. It too is 0 except during an audit.
pub const IS_THOROUGH: usize = FUEL + 3;

/// The word that holds how many steps the earlier rules have taken in this state.
pub const SPENT: usize = FUEL + 4;

pub const FIRST_LOCAL_WORD: usize = FUEL + 5;

/// The most loop iterations and calls in one run of a rule or property.
pub const MAX_STEPS: i64 = 1_000_000;

/// The same for all rules together in one state, since the engine can stop only between states.
pub const MAX_STATE_STEPS: i64 = 100_000_000;

pub const MAX_RECURSION: usize = 100;

pub struct Program {
    /// A record of the global variables.
    pub state: Type,
    pub sorts: Vec<Arc<Sort>>,
    /// A power of two. Addresses count modulo this, and one more word follows for a field that starts in the last.
    pub memory_words: usize,
    pub routines: Vec<Routine>,
    pub starts: Vec<usize>,
    /// The routines of the rules, by priority. A group runs only if no rule of an earlier one is enabled.
    pub rules: Vec<Vec<usize>>,
    pub labels: Labels,
    pub properties: Vec<Property>,
    pub faults: Vec<Fault>,
    /// A `clear` that picks the first value of a scalarset, and so breaks its symmetry.
    pub clears_id: Option<Span>,
    pub doubtful_loops: Vec<DoubtfulLoop>,
    /// Whether a loop or a quantifier over a scalarset stops once it has its answer, which is the same in every order.
    pub has_searches: bool,
}

pub struct Property {
    pub name: String,
    pub kind: PropertyKind,
    /// The values of scalarsets that it is about, if it is one instance of a ruleset.
    pub ids: Vec<(String, usize)>,
}

/// All but the last hold the routine that gives the condition.
#[derive(Clone, Copy)]
pub enum PropertyKind {
    Invariant(usize),
    Assumption(usize),
    Cover(usize),
    Liveness(usize),
    /// The word of memory that the statement sets when its condition is true.
    CoverStatement(usize),
}

impl PropertyKind {
    pub fn routine(self) -> Option<usize> {
        match self {
            Self::Invariant(it) | Self::Assumption(it) | Self::Cover(it) | Self::Liveness(it) => Some(it),
            Self::CoverStatement(_) => None,
        }
    }
}

/// A loop over a scalarset, for which the checker could not show that the order of its values makes no difference.
pub struct DoubtfulLoop {
    pub span: Span,
    pub ty: Type,
    /// The first of the words that give the order, as one position each, while [`IS_REORDERED`] is set.
    pub table: usize,
}

pub struct Fault {
    pub span: Span,
    pub cause: Cause,
}

/// A fault that has happened, and the value that it carries.
#[derive(Clone, Copy)]
pub struct Raised(pub FaultId, pub i64);

pub enum Cause {
    /// A violation, with its message.
    Assertion(String),
    /// No error: the rule does not fire.
    Assumption,
    Undefined,
    Range(i64, i64),
    Index(i64, i64),
    NotMember(Type),
    Overflow,
    Division,
    Full(usize),
    Removed,
    ForeignIndex,
    ZeroStep,
    Endless,
    Laborious,
    Recursion,
    NoReturn,
}

impl Program {
    pub fn state_words(&self) -> usize {
        self.state.bits.div_ceil(64)
    }

    pub fn is_assertion(&self, raised: Raised) -> bool {
        matches!(self.faults[raised.0].cause, Cause::Assertion(_))
    }

    pub fn is_assumption(&self, raised: Raised) -> bool {
        matches!(self.faults[raised.0].cause, Cause::Assumption)
    }

    /// The place and the message of an assertion, on one line.
    #[cold]
    pub fn failure(&self, source: &Source, raised: Raised) -> String {
        format!("{}: {}", source.place(self.faults[raised.0].span), self.cause(source, raised))
    }

    #[cold]
    pub fn error(&self, source: &Source, raised: Raised) -> Error {
        Error::new(ErrorKind::OutOfRange, source.explain(self.faults[raised.0].span, self.cause(source, raised)))
    }

    /// What happened.
    pub fn cause(&self, source: &Source, Raised(fault, value): Raised) -> String {
        let Fault { span, cause } = &self.faults[fault];
        let text = source.quote(*span);
        match cause {
            Cause::Assertion(message) => message.clone(),
            Cause::Assumption => format!("the assumption {text} is false"),
            Cause::Undefined => format!("{text} is read, but is undefined"),
            Cause::Range(least, greatest) => format!("{text} is {value}, outside the range {least}..{greatest}"),
            Cause::Index(least, greatest) => format!("the index {text} is {value}, outside {least}..{greatest}"),
            Cause::NotMember(ty) => format!("{text} is not {}", ty.describe()),
            Cause::Division if value == 0 => format!("{text} divides by zero"),
            Cause::Overflow | Cause::Division => format!("{text} does not fit in 64 bits"),
            Cause::Full(capacity) => format!("the multiset {text} is full, at its capacity of {capacity}"),
            Cause::Removed => format!("the item {text} has already been removed"),
            Cause::ForeignIndex => format!("{text} is an index of another multiset"),
            Cause::ZeroStep => format!("the step {text} is 0, so this loop does not end"),
            Cause::Endless => format!("this does not end within the limit of {MAX_STEPS} iterations and calls"),
            Cause::Laborious => {
                format!("one state takes more than the limit of {MAX_STATE_STEPS} iterations and calls")
            }
            Cause::Recursion => format!("{text} recurses more deeply than the limit of {MAX_RECURSION} calls"),
            Cause::NoReturn => format!("the function {text} ends without returning a value"),
        }
    }
}
