//! A closure over hashable states as a [`System`] over their ids, so that it runs on the one engine.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tstate_analysis::digraph::Vertex;
use tstate_core::key::Key;
use tstate_core::options::Options;
use tstate_core::typed::Typed;
use tstate_core::{Budget, Reservation};

use crate::graph::{GraphStates, Shared, Stored};
use crate::intern::Interner;
use crate::job::Job;
use crate::pipeline::{Finished, Purpose};
use crate::{Error, Sink, Spec, Stop, System};

/// How many states one iterator may give between checks of the limits. It may never end.
const CHECK_EVERY: usize = 256;

/// Every reachable state.
pub(super) fn states<S, I>(
    options: &Options,
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
) -> Result<Interner<S>, Error>
where
    S: Hash + Eq + Clone + Send + Sync,
    I: IntoIterator<Item = S>,
{
    let (table, finished) = explore(options, initial, succ, Purpose::Count)?;
    finished.outcome.stopped_by.map_or(Ok(table.states), |stop| Err(stop.into()))
}

/// The complete graph.
pub(super) fn graph<'g, S, I>(
    options: &Options,
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
) -> Result<Shared<'g, S>, Error>
where
    S: Hash + Eq + Clone + Send + Sync + 'g,
    I: IntoIterator<Item = S>,
{
    let (table, mut finished) = explore(options, initial, succ, Purpose::Graph { labels: false })?;
    let stored = Stored::new(finished.whole_graph()?, &finished, options, false);
    Ok(Arc::new(InternedGraph { table, stored }))
}

fn explore<S, I>(
    options: &Options,
    initial: impl IntoIterator<Item = S>,
    succ: impl Fn(&S) -> I + Sync,
    purpose: Purpose,
) -> Result<(Table<S>, Finished), Error>
where
    S: Hash + Eq + Clone + Send + Sync,
    I: IntoIterator<Item = S>,
{
    let budget = options.budget();
    let job = Job { options: Options { within: Some(budget.clone()), ..options.clone() }, ..Job::default() };
    let table = Table::new(budget.narrowed(options.timeout, None), options.max_states);
    let mut ids = Vec::new();
    table.intern_all(initial, |id| ids.push(id))?;
    let _memory = table.budget.reserve(size_of_val(&ids[..]) as u64)?;

    let system = Closure { table: &table, initial: ids, succ };
    let result = job.run(&Typed::new(&system), purpose);
    // Once the table has stopped, states seem to have no successors, so whatever the search made of that is void.
    table.check_stopped()?;
    // The state and trace in an error are ids, which mean nothing to the caller.
    result.map(|result| (table, result)).map_err(|error| Error::new(error.kind(), error.message()))
}

/// The interned states, counted against the run's limits.
struct Table<S> {
    states: Interner<S>,
    budget: Budget,
    max_states: Option<u64>,
    memory: Mutex<Reservation>,
    /// The size of `memory`, to read without the lock. A stale value only takes the lock in vain.
    reserved_bytes: AtomicU64,
    stopped_by: OnceLock<Stop>,
}

impl<S: Hash + Eq + Clone> Table<S> {
    fn new(budget: Budget, max_states: Option<u64>) -> Self {
        let memory = Mutex::new(budget.nothing_yet());
        Self {
            states: Interner::default(),
            budget,
            max_states,
            memory,
            reserved_bytes: 0.into(),
            stopped_by: OnceLock::new(),
        }
    }

    fn check_stopped(&self) -> Result<(), Stop> {
        self.stopped_by.get().map_or(Ok(()), |&stop| Err(stop))
    }

    fn intern_all(&self, states: impl IntoIterator<Item = S>, mut receive: impl FnMut(u64)) -> Result<(), Stop> {
        let mut list_memory = None;
        for (state, count) in states.into_iter().zip(1_usize..) {
            receive(self.states.intern(state));
            self.account()?;
            if count.is_multiple_of(CHECK_EVERY) {
                self.budget.check()?;
                // The receiver's list of ids doubles as it grows.
                list_memory.get_or_insert_with(|| self.budget.nothing_yet()).grow_to(16 * count as u64)?;
                if self.max_states.is_some_and(|most| self.states.count() as u64 > most) {
                    return Err(Stop::MaxStates);
                }
            }
        }
        Ok(())
    }

    fn account(&self) -> Result<(), Stop> {
        let needed = self.states.size_bytes();
        if needed > self.reserved_bytes.load(Relaxed) {
            let mut memory = self.memory.lock();
            memory.grow_to(needed + needed / 64)?;
            self.reserved_bytes.store(memory.bytes(), Relaxed);
        }
        Ok(())
    }
}

struct Closure<'t, S, F> {
    table: &'t Table<S>,
    initial: Vec<u64>,
    succ: F,
}

impl<S, I, F> System for Closure<'_, S, F>
where
    S: Hash + Eq + Clone + Send + Sync,
    I: IntoIterator<Item = S>,
    F: Fn(&S) -> I + Sync,
{
    type State = u64;

    fn init(&self, out: &mut Sink<u64>) {
        out.extend(self.initial.iter().copied());
    }

    fn succ(&self, &id: &u64, out: &mut Sink<u64>) {
        let expand = |()| self.table.intern_all((self.succ)(self.table.states.get(id)), |id| out.push(id));
        if let Err(stop) = self.table.check_stopped().and_then(expand) {
            self.table.stopped_by.get_or_init(|| stop);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u64>) {
        spec.not_portable("its states are kept in a table in this process");
    }
}

struct InternedGraph<S> {
    table: Table<S>,
    stored: Stored,
}

impl<S: Hash + Eq + Clone + Send + Sync> GraphStates<S> for InternedGraph<S> {
    fn stored(&self) -> &Stored {
        &self.stored
    }

    fn state(&self, vertex: Vertex) -> S {
        // A `u64` packs to the word that it is, and a word is its own head.
        self.table.states.get(self.stored.graph.key(vertex).head()).clone()
    }

    fn vertex(&self, state: &S) -> Option<Vertex> {
        self.stored.graph.vertex(Key::Word(self.table.states.find(state)?))
    }
}
