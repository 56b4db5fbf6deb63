//! States in a run that stores only fingerprints. A copy is kept until the state is expanded. After that there is only
//! the fingerprint of its parent, from which a trace can make it again.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use ahash::{AHashMap, RandomState};
use dashmap::{DashMap, Entry};
use stateright::Model;
use tstate::{Error, ErrorKind, Interner};

use super::state::{Held, State};

/// Smaller keys are numbers in a table.
pub const LEAST_FINGERPRINT: u64 = 1 << 40;

/// How many of the first states are tested for a `Hash` that tells too little.
const TESTED_STATES: usize = 4096;

/// One state in this many is kept for good, which bounds the steps that it takes to make any other again.
const LANDMARK_PERIOD: u64 = 256;

/// How many of the states that were made again are kept, since their siblings are usually wanted next.
const RECENT_STATES: usize = 4096;

/// What an entry of a map of words takes, when the map is between half full and full.
const ENTRY_BYTES: u64 = 28;

pub struct Frontier<S> {
    hasher: RandomState,
    parents: DashMap<u64, u64, RandomState>,
    copies: DashMap<u64, Box<S>, RandomState>,
    recent: DashMap<u64, Box<S>, RandomState>,
    recent_count: AtomicU64,
    suits: OnceLock<bool>,
    size_bytes: Arc<AtomicU64>,
}

impl<S: Hash + Clone + PartialEq> Frontier<S> {
    pub fn new(size_bytes: &Arc<AtomicU64>) -> Self {
        Self {
            hasher: RandomState::new(),
            parents: DashMap::default(),
            copies: DashMap::default(),
            recent: DashMap::default(),
            recent_count: AtomicU64::new(0),
            suits: OnceLock::new(),
            size_bytes: size_bytes.clone(),
        }
    }

    fn fingerprint(&self, state: &S) -> u64 {
        let hash = self.hasher.hash_one(state);
        if hash < LEAST_FINGERPRINT { !hash } else { hash }
    }

    /// Whether hashes tell the first states of `model` apart. Those of actors with timers do not.
    pub fn suits(&self, model: &impl Model<State = S>) -> bool {
        let test = || {
            let mut seen = AHashMap::new();
            let mut pending = VecDeque::from(model.init_states());
            while let Some(state) = pending.pop_front().filter(|_| seen.len() < TESTED_STATES) {
                let fingerprint = self.fingerprint(&state);
                match seen.get(&fingerprint) {
                    Some(earlier) if *earlier != state => return false,
                    None if model.within_boundary(&state) => {
                        pending.extend(model.next_states(&state));
                        seen.insert(fingerprint, state);
                    }
                    _ => {}
                }
            }
            true
        };
        // A panic is the search's to report, with a trace, if it gets that far.
        *self.suits.get_or_init(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(test)).unwrap_or(false))
    }

    pub fn hold(&self, state: S, parent: Option<u64>) -> State<S> {
        let fingerprint = self.fingerprint(&state);
        State(Held::Fingerprinted { state: Box::new(state), fingerprint, parent: parent.unwrap_or(fingerprint) })
    }

    /// Keeps a copy of `state` if it is new, and gives its key.
    pub fn add(&self, state: &S, fingerprint: u64, parent: u64) -> u64 {
        if let Entry::Vacant(free) = self.parents.entry(fingerprint) {
            self.copies.insert(fingerprint, Box::new(state.clone()));
            free.insert(parent);
            self.size_bytes.fetch_add(2 * ENTRY_BYTES + Interner::weigh(state), Relaxed);
        } else if self.copies.get(&fingerprint).is_some_and(|copy| **copy != *state) {
            let message = "two different states have the same hash, so the fingerprint store would miss one; use the \
                           exact store, or a `Hash` that covers all that `==` compares";
            std::panic::resume_unwind(Box::new(Error::new(ErrorKind::Unsupported, message)));
        }
        fingerprint
    }

    /// The state with this fingerprint, of which no copy is kept any more.
    pub fn take(&self, model: &impl Model<State = S>, fingerprint: u64) -> State<S> {
        let copy = self.copies.remove_if(&fingerprint, |_, _| !fingerprint.is_multiple_of(LANDMARK_PERIOD));
        let copy = copy.map(|(_, copy)| copy).inspect(|copy| {
            self.size_bytes.fetch_sub(ENTRY_BYTES + Interner::<S>::weigh(copy), Relaxed);
        });
        let state = copy.unwrap_or_else(|| self.make_again(model, fingerprint));
        State(Held::Fingerprinted { state, fingerprint, parent: fingerprint })
    }

    fn make_again(&self, model: &impl Model<State = S>, fingerprint: u64) -> Box<S> {
        let mut way = Vec::new();
        let mut at = fingerprint;
        let mut state = loop {
            if let Some(copy) = self.recent.get(&at).or_else(|| self.copies.get(&at)) {
                break copy.clone();
            }
            let parent = *self.parents.get(&at).expect("the key came from this adapter");
            if parent == at {
                break self.pick(model.init_states(), at);
            }
            way.push(std::mem::replace(&mut at, parent));
        };
        while let Some(next) = way.pop() {
            state = self.pick(model.next_states(&state), next);
        }
        state
    }

    /// The one of `siblings` with this fingerprint. All of them become recent.
    fn pick(&self, siblings: Vec<S>, wanted: u64) -> Box<S> {
        if self.recent_count.fetch_add(siblings.len() as u64, Relaxed) > RECENT_STATES as u64 {
            self.recent_count.store(0, Relaxed);
            self.recent.clear();
        }
        let mut found = None;
        for sibling in siblings.into_iter().map(Box::new) {
            let fingerprint = self.fingerprint(&sibling);
            if fingerprint == wanted {
                found = Some(sibling.clone());
            }
            self.recent.insert(fingerprint, sibling);
        }
        found.expect("the model gave other states when it was called again; it must be a pure function of the state")
    }
}
