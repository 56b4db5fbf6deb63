//! The states in which a reduction tests the declarations that it rests on.

use ahash::AHashSet;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Model, Successors, expand};
use tstate_core::reductions::symmetric::mix;
use tstate_core::{Error, ErrorKind};

/// A sample is this many of the first states, and one in [`PERIOD`] of the rest.
pub const FIRST_STATES: usize = 256;
const PERIOD: u64 = 128;

pub enum Sample {
    Nothing,
    /// With the heads of the first states.
    Some(AHashSet<u64>),
    Everything,
}

impl Sample {
    /// The first states are those that a sequential search meets first. A failure is the real search's to report.
    pub fn new(model: &dyn Model, full_audit: bool) -> Self {
        if full_audit {
            return Self::Everything;
        }
        let mut heads = AHashSet::new();
        let mut queue = Vec::new();
        let mut meet = |keys: &Keys, queue: &mut Vec<OwnedKey>| {
            let room = FIRST_STATES - queue.len();
            queue.extend(keys.iter().filter(|key| heads.insert(key.head())).take(room).map(Key::owned));
            queue.len() < FIRST_STATES
        };
        _ = model.initial(&mut |keys| meet(keys, &mut queue));
        let mut cursor = model.cursor(false);
        let mut successors = Successors::default();
        let mut done = 0;
        while let Some(key) = queue.get(done)
            && expand(&mut *cursor, key.key(), &mut successors).is_ok()
            && meet(&successors.keys, &mut queue)
        {
            done += 1;
        }
        Self::Some(heads)
    }

    #[inline]
    pub fn contains(&self, head: u64) -> bool {
        match self {
            Self::Nothing => false,
            Self::Some(first) => mix(head, 0).is_multiple_of(PERIOD) || first.contains(&head),
            Self::Everything => true,
        }
    }
}

/// Whether the sample has the state with this number in a graph.
pub fn is_sampled(vertex: usize) -> bool {
    vertex < FIRST_STATES || (vertex as u64).is_multiple_of(PERIOD)
}

pub fn wrong(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::WrongDeclaration, message)
}

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}
