//! The group that a model's sorts generate: some of its members, and the sizes of its orbits.

use std::ops::Range;

use ahash::AHashSet;
use tstate_core::reductions::symmetric::{Renaming, Sort, mix};

/// How many arbitrary permutations an audit tries, where it cannot try all.
const SHUFFLES: u64 = 3;

/// An audit tries every permutation if there are no more than this: for a sample, and for every state.
pub const WHOLE_GROUP: [usize; 2] = [24, 720];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Permutation {
    new_of: Vec<usize>,
    old_of: Vec<usize>,
}

pub fn id_count(sorts: &[Sort]) -> usize {
    sorts.last().map_or(0, |sort| sort.ids.end)
}

/// Fills `inverse` with the inverse of `permutation`.
#[inline]
pub fn invert(permutation: &[usize], inverse: &mut [usize]) {
    permutation.iter().enumerate().for_each(|(from, &to)| inverse[to] = from);
}

impl Permutation {
    /// The identity, after `change`.
    pub fn new(sorts: &[Sort], change: impl FnOnce(&mut [usize])) -> Self {
        let mut new_of: Vec<_> = (0..id_count(sorts)).collect();
        let mut old_of = new_of.clone();
        change(&mut new_of);
        invert(&new_of, &mut old_of);
        Self { new_of, old_of }
    }

    /// The one that takes each id to its position in `order`.
    pub fn sorting(sorts: &[Sort], order: &[usize]) -> Self {
        Self::new(sorts, |new_of| invert(order, new_of))
    }

    pub fn rotation(sorts: &[Sort], ids: &Range<usize>, by: usize) -> Self {
        Self::new(sorts, |new_of| new_of[ids.clone()].rotate_left(by))
    }

    /// What each id becomes.
    pub fn images(&self) -> &[usize] {
        &self.new_of
    }

    pub fn renaming<'p>(&'p self, sorts: &'p [Sort]) -> Renaming<'p> {
        Renaming { sorts, new_of: &self.new_of, old_of: &self.old_of }
    }

    /// As in `node 0 -> 1, 1 -> 0`.
    pub fn describe(&self, sorts: &[Sort]) -> String {
        let of_sort = |Sort { name, ids, .. }: &Sort| {
            let moved = ids.clone().filter(|&id| self.new_of[id] != id);
            let moves: Vec<_> =
                moved.map(|id| format!("{} -> {}", id - ids.start, self.new_of[id] - ids.start)).collect();
            (!moves.is_empty()).then(|| format!("{name} {}", moves.join(", ")))
        };
        sorts.iter().filter_map(of_sort).collect::<Vec<_>>().join("; ")
    }
}

/// Permutations of which every other is a product.
pub fn generators(sorts: &[Sort]) -> Vec<Permutation> {
    let mut generators = Vec::new();
    for Sort { ids, ring, .. } in sorts.iter().filter(|sort| sort.ids.len() > 1) {
        if !ring && ids.len() > 2 {
            generators.push(Permutation::new(sorts, |new_of| new_of.swap(ids.start, ids.start + 1)));
        }
        generators.push(Permutation::rotation(sorts, ids, 1));
    }
    generators
}

/// The whole group but its identity, if it has at most `most` members. Otherwise its generators, the rotations, which
/// bring each id to each place, and a few shuffles.
pub fn trials(sorts: &[Sort], most: usize) -> Vec<Permutation> {
    let generators = generators(sorts);
    let mut members = vec![Permutation::new(sorts, |_| {})];
    if class_size(sorts, &[]) <= most as u128 {
        let mut seen = AHashSet::from_iter(members.clone());
        let mut done = 0;
        while let Some(member) = members.get(done).cloned() {
            let product = |by: &Permutation| {
                Permutation::new(sorts, |new_of| new_of.iter_mut().for_each(|id| *id = by.new_of[member.new_of[*id]]))
            };
            members.extend(generators.iter().map(product).filter(|product| seen.insert(product.clone())));
            done += 1;
        }
        return members.split_off(1);
    }
    let rotations =
        sorts.iter().flat_map(|Sort { ids, .. }| (2..ids.len()).map(|by| Permutation::rotation(sorts, ids, by)));
    generators.into_iter().chain(rotations).chain((0..SHUFFLES).map(|seed| shuffle(sorts, seed))).collect()
}

/// An arbitrary member of the group.
pub fn shuffle(sorts: &[Sort], seed: u64) -> Permutation {
    let below = |bound: usize, salt: usize| (mix(seed, salt as u64) % bound as u64) as usize;
    Permutation::new(sorts, |new_of| {
        for Sort { ids, ring, .. } in sorts.iter().filter(|sort| !sort.ids.is_empty()) {
            if *ring {
                new_of[ids.clone()].rotate_left(below(ids.len(), ids.start));
            } else {
                ids.clone().for_each(|id| new_of.swap(id, ids.start + below(id - ids.start + 1, id)));
            }
        }
    })
}

/// The size, up to `u128::MAX`, of a class whose states each have the product of `automorphisms` as their number of
/// automorphisms. Factors are cancelled first, since the group's order may be far larger than the answer.
pub fn class_size(sorts: &[Sort], automorphisms: &[usize]) -> u128 {
    let mut powers = vec![0i32; id_count(sorts) + 1];
    for Sort { ids, ring, .. } in sorts {
        powers[if *ring { ids.len() } else { 0 }..=ids.len()].iter_mut().for_each(|power| *power += 1);
    }
    automorphisms.iter().for_each(|&factor| powers[factor] -= 1);
    let mut size = 1u128;
    for factor in (2..powers.len()).rev() {
        let power = powers[factor];
        match (2..=factor.isqrt()).find(|divisor| factor % divisor == 0) {
            Some(divisor) => [divisor, factor / divisor].into_iter().for_each(|part| powers[part] += power),
            None => size = size.saturating_mul((factor as u128).saturating_pow(power.unsigned_abs())),
        }
    }
    size
}
