//! A Stateright state, and the table that keeps each one under a number.

use std::fmt::{self, Debug, Formatter};
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crossbeam_utils::CachePadded;
use tstate::{Interner, Value};

use crate::unpackable::{NEEDS_ITS_ADAPTER, unpackable};

/// A state of a Stateright model, to which it dereferences.
///
/// Only its [`Adapter`](crate::Adapter) can pack it: as a field of another state, it panics.
#[derive(Clone)]
pub struct State<S>(pub(super) Held<S>);

#[derive(Clone)]
pub(super) enum Held<S> {
    /// In a table, under this number.
    Kept(Handle<S>, u64),
    /// Beyond the boundary, and so not worth keeping.
    Outside(Box<S>),
    /// In a run that stores only fingerprints. An initial state is its own parent.
    Fingerprinted { state: Box<S>, fingerprint: u64, parent: u64 },
}

/// Every state counts as a reference. Threads have counts of their own, or all would write to one cache line.
type Handle<S> = Arc<CachePadded<Arc<Copies<S>>>>;

const HANDLES: usize = 128;

pub(super) struct Copies<S> {
    entries: Interner<Entry<S>>,
    clone: fn(&S) -> S,
}

struct Entry<S> {
    state: S,
    /// A trace or a graph expands states again, which then costs next to nothing.
    successors: OnceLock<Box<[u32]>>,
}

impl<S: PartialEq> PartialEq for Entry<S> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl<S: Hash> Hash for Entry<S> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.state.hash(hasher);
    }
}

impl<S> State<S> {
    /// The model's own state.
    pub fn into_inner(self) -> S {
        match self.0 {
            Held::Kept(copies, number) => copies.clone_state(number),
            Held::Outside(state) | Held::Fingerprinted { state, .. } => *state,
        }
    }
}

impl<S> Copies<S> {
    fn clone_state(&self, number: u64) -> S {
        (self.clone)(&self.entries.get(number).state)
    }
}

impl<S> Deref for State<S> {
    type Target = S;

    #[inline]
    fn deref(&self) -> &S {
        match &self.0 {
            Held::Kept(copies, number) => &copies.entries.get(*number).state,
            Held::Outside(state) | Held::Fingerprinted { state, .. } => state,
        }
    }
}

impl<S: Debug> Debug for State<S> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_tuple("State").field(&**self).finish()
    }
}

impl<S: PartialEq> PartialEq for State<S> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<S: Eq> Eq for State<S> {}

impl<S: Hash> Hash for State<S> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        S::hash(self, hasher);
    }
}

unpackable!([S] State<S>, pack: panic!("{NEEDS_ITS_ADAPTER}"), value: |_| Value::Name("..".into()));

pub(super) struct Table<S> {
    copies: Arc<Copies<S>>,
    handles: Box<[Handle<S>]>,
    size_bytes: Arc<AtomicU64>,
}

impl<S: Hash + Clone + PartialEq + Send + Sync> Table<S> {
    pub fn new(size_bytes: &Arc<AtomicU64>) -> Self {
        let copies = Arc::new(Copies { entries: Interner::new(size_bytes.clone()), clone: S::clone });
        let handles = (0..HANDLES).map(|_| Arc::new(copies.clone().into())).collect();
        Self { copies, handles, size_bytes: size_bytes.clone() }
    }

    #[inline]
    pub fn keep(&self, state: S) -> u64 {
        self.copies.entries.intern(Entry { state, successors: OnceLock::new() })
    }

    #[inline]
    pub fn state(&self, number: u64) -> State<S> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static HANDLE: usize = THREADS.fetch_add(1, Relaxed) % HANDLES);
        State(Held::Kept(self.handles[HANDLE.with(|handle| *handle)].clone(), number))
    }

    /// The number of `state`, if it came from this table.
    #[inline]
    pub fn number_of(&self, state: &State<S>) -> Option<u64> {
        let Held::Kept(copies, number) = &state.0 else { return None };
        Arc::ptr_eq(&***copies, &self.copies).then_some(*number)
    }

    pub fn successors(&self, number: u64) -> Option<&[u32]> {
        self.copies.entries.get(number).successors.get().map(|successors| &**successors)
    }

    pub fn remember_successors(&self, number: u64, successors: Vec<u32>) {
        const ALLOCATION_BYTES: usize = 16;
        let bytes = size_of_val(&successors[..]) + ALLOCATION_BYTES;
        if self.copies.entries.get(number).successors.set(successors.into()).is_ok() {
            self.size_bytes.fetch_add(bytes as u64, Relaxed);
        }
    }
}
