//! The visited set of a finished search, for building the state graph.

use super::router::Router;
use super::set::KeySet;
use crate::key::{Key, Keys};

/// Every reachable state, each with a *place*: a number that no other has. Places have gaps, and depend on timing.
pub struct Visited {
    router: Router,
    /// Each with the first of its places.
    sets: Vec<(usize, KeySet)>,
    places: usize,
}

impl Visited {
    pub(super) fn new(router: Router, sets: impl Iterator<Item = KeySet>) -> Self {
        let mut places = 0;
        let sets = sets.map(|set| {
            places += set.places();
            (places - set.places(), set)
        });
        Self { router, sets: sets.collect(), places }
    }

    /// One more than the greatest place.
    pub fn places(&self) -> usize {
        self.places
    }

    #[inline]
    fn set(&self, key: Key, head: u64) -> &(usize, KeySet) {
        &self.sets[super::shard_of(self.router, key, head)]
    }

    #[inline]
    fn find(&self, key: Key, head: u64) -> Option<usize> {
        let (first, set) = self.set(key, head);
        Some(first + set.place_of(key, head)?)
    }

    /// The place of `key`, if it was reached.
    pub fn place_of(&self, key: Key) -> Option<usize> {
        self.find(key, key.head())
    }

    /// The place of each of `keys`, much faster than one at a time.
    pub fn places_of<'a>(&'a self, keys: &'a Keys) -> impl Iterator<Item = Option<usize>> {
        let heads = keys.heads();
        (0..keys.len()).map(move |index| {
            if let Some(&head) = heads.get(index + super::words::PREFETCH_DISTANCE) {
                let key = keys.get(index + super::words::PREFETCH_DISTANCE);
                self.set(key, head).1.prefetch(key, head);
            }
            self.find(keys.get(index), heads[index])
        })
    }
}
