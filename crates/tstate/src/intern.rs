//! Stands a word in for a state that has no packed form, so that the engine can explore any hashable type.

use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use dashmap::{DashMap, Entry};

/// The step to the next id when two states share a hash. It is odd, so the steps visit every id.
const PROBE_STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// Gives equal states one id and unequal states different ids, from any number of threads.
///
/// An id is the state's hash, or the next free one, so a single table maps both ways and holds one copy of each state.
/// Ids use all 64 bits and differ from run to run: they must never order a result, be stored or be sent.
pub struct Interner<S> {
    states: DashMap<u64, S, BuildHasherDefault<Unchanged>>,
    hasher: ahash::RandomState,
    size_bytes: AtomicU64,
}

impl<S> Default for Interner<S> {
    fn default() -> Self {
        Self { states: DashMap::default(), hasher: ahash::RandomState::new(), size_bytes: AtomicU64::new(0) }
    }
}

impl<S: Hash + PartialEq + Clone> Interner<S> {
    /// The id of `state`, which is kept if it is new.
    pub fn intern(&self, state: S) -> u64 {
        let (mut id, hashed_bytes) = self.hash(&state);
        loop {
            match self.states.entry(id) {
                Entry::Occupied(known) if *known.get() == state => return id,
                Entry::Occupied(_) => id = id.wrapping_add(PROBE_STEP),
                Entry::Vacant(free) => {
                    free.insert(state);
                    // A table is about half full. What a state owns cannot be seen, but it all passes through `Hash`,
                    // and spare capacity and the allocator add about as much again.
                    let owned_bytes = if std::mem::needs_drop::<S>() { hashed_bytes } else { 0 };
                    self.size_bytes.fetch_add(2 * (size_of::<(u64, S)>() + 1 + owned_bytes) as u64, Relaxed);
                    return id;
                }
            }
        }
    }

    /// The id of `state`, if it has been interned.
    pub fn find(&self, state: &S) -> Option<u64> {
        let (mut id, _) = self.hash(state);
        while *self.states.get(&id)? != *state {
            id = id.wrapping_add(PROBE_STEP);
        }
        Some(id)
    }

    /// A copy of the state with this `id`, which must come from [`intern`](Self::intern).
    pub fn get(&self, id: u64) -> S {
        S::clone(&self.states.get(&id).expect("the id came from this table"))
    }

    /// The number of states. It locks every shard in turn.
    pub fn count(&self) -> usize {
        self.states.len()
    }

    /// The states, in an order that differs from run to run.
    pub fn into_states(self) -> impl Iterator<Item = S> {
        self.states.into_iter().map(|(_, state)| state)
    }

    /// An estimate of the memory that the states fill. It misses whatever their `Hash` skips.
    pub fn size_bytes(&self) -> u64 {
        self.size_bytes.load(Relaxed)
    }

    fn hash(&self, state: &S) -> (u64, usize) {
        let mut hasher = Measuring { inner: self.hasher.build_hasher(), bytes: 0 };
        state.hash(&mut hasher);
        (hasher.finish(), hasher.bytes)
    }
}

/// The hasher of keys that are hashes already.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn write(&mut self, _: &[u8]) {
        unreachable!("ids are hashed as one u64");
    }

    #[inline]
    fn write_u64(&mut self, id: u64) {
        self.0 = id;
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// A hasher that also counts the bytes that it is given.
struct Measuring {
    inner: ahash::AHasher,
    bytes: usize,
}

impl Hasher for Measuring {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
        self.inner.write(bytes);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.inner.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Clone, Debug, PartialEq)]
    struct Colliding(u32);

    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            (self.0 % 3).hash(hasher);
        }
    }

    #[test]
    fn racing_threads_agree_on_the_ids_of_colliding_states() {
        let table = Interner::default();
        let intern_all = || (0..300).map(|number| table.intern(Colliding(number))).collect::<Vec<_>>();
        let [ids, others] =
            std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(intern_all)).map(|t| t.join().unwrap()));
        assert_eq!(ids, others);
        for (number, id) in (0..).zip(ids) {
            assert_eq!((table.get(id), table.find(&Colliding(number))), (Colliding(number), Some(id)));
        }
        assert_eq!(table.find(&Colliding(300)), None);
    }

    #[test]
    fn the_size_counts_what_a_state_owns_once() {
        let table = Interner::default();
        (0..10).for_each(|_| _ = table.intern(vec![0u8; 10_000]));
        assert!((10_000..30_000).contains(&table.size_bytes()));
    }
}
