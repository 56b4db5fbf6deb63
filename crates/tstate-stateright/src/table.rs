//! The packed form of a Stateright state: the number under which a table keeps it.

use std::hash::Hash;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tstate::Interner;
use tstate::{Layout, Pack, Reader, Shape, Value, Writer};

/// A state of a Stateright model, to which it dereferences.
///
/// Only its [`Adapter`](crate::Adapter) can pack it: as a field of another state, it panics.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State<S>(pub(crate) S);

impl<S> State<S> {
    /// The model's own state.
    pub fn into_inner(self) -> S {
        self.0
    }
}

impl<S> Deref for State<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

const NEEDS_ITS_ADAPTER: &str = "a Stateright state cannot be part of another state: only its adapter can pack it";

impl<S> Pack for State<S> {
    fn pack(&self, _: &mut Writer) {
        panic!("{NEEDS_ITS_ADAPTER}")
    }

    fn unpack(_: &mut Reader) -> Self {
        panic!("{NEEDS_ITS_ADAPTER}")
    }

    fn shape() -> Shape {
        Shape::Opaque
    }

    fn value(&self) -> Value {
        Value::Name("..".into())
    }

    fn field(&self, _: &[usize]) -> Option<i128> {
        None
    }
}

pub struct Table<S> {
    states: Interner<S>,
    /// What the engine charges to the run's budget. Any recent value will do, so accesses are relaxed.
    size_bytes: Arc<AtomicU64>,
    describe: fn(&S) -> Value,
}

impl<S> Table<S> {
    pub fn new(describe: fn(&S) -> Value) -> Self {
        Self { states: Interner::default(), size_bytes: Arc::default(), describe }
    }

    pub fn size_bytes(&self) -> Arc<AtomicU64> {
        self.size_bytes.clone()
    }
}

impl<S: Hash + Clone + PartialEq> Table<S> {
    fn add(&self, state: &S) -> u64 {
        let copy = state.clone();
        // Otherwise each visit would count as a new state, and the search would never end.
        assert!(copy == *state, "a state does not equal its own clone; does it hold a NaN?");
        let id = self.states.intern(copy);
        self.size_bytes.store(self.states.size_bytes(), Relaxed);
        id
    }
}

impl<S: Hash + Clone + PartialEq> Layout<State<S>> for Table<S> {
    fn usual_bits(&self) -> u32 {
        u64::BITS
    }

    fn pack(&self, state: &State<S>, out: &mut Writer) {
        out.write(self.states.find(state).unwrap_or_else(|| self.add(state)), u64::BITS);
    }

    fn unpack(&self, input: &mut Reader) -> State<S> {
        State(self.states.get(input.read(u64::BITS)))
    }

    fn shape(&self) -> Shape {
        Shape::Opaque
    }

    fn value(&self, state: &State<S>) -> Value {
        (self.describe)(state)
    }

    fn field(&self, _: &State<S>, _: &[usize]) -> Option<i128> {
        None
    }
}
