//! The news that a property is broken, which a long run gives well before it has the trace.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use crate::aliases::Aliases;
use crate::pack::Value;
use crate::trace::first_state;

/// A state in which an invariant or an assertion fails, or from which a step breaks a step invariant.
///
/// It displays as one line. The trace in the report may end in another state of the same depth.
#[derive(Clone, Debug)]
pub struct Violation {
    pub(crate) property: String,
    pub(crate) depth: u64,
    pub(crate) state: Value,
    pub(crate) aliases: Arc<Aliases>,
}

impl Violation {
    /// The name that the property has in the report.
    pub fn property(&self) -> &str {
        &self.property
    }

    /// How many steps the state is from the start.
    pub fn depth(&self) -> u64 {
        self.depth
    }

    /// The state, as named fields.
    pub fn state(&self) -> &Value {
        &self.state
    }
}

impl Display for Violation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let state = first_state(&self.aliases.state(&self.state));
        write!(f, "`{}` fails at depth {}, in the state {{{state}}}", self.property, self.depth)
    }
}
