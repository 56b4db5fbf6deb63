//! Finds sets of places that hold at most one token between them, such as the program counter of a process.
//!
//! A set qualifies if it starts with at most one token and no transition adds to its sum. That proves the bound, so a
//! marking need only say which member has the token. The search grows a set from one place: while some transition adds
//! to the sum, one of the places that it takes from must join. The sample prunes the choices.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::sample::{FixedRandom, Sample};
use super::structure::{Link, Structure};
use crate::bits_for;

/// The links that the whole search may look at: this many, and some more for each link of the net.
const BASE_WORK: usize = 6_000_000;
const WORK_PER_LINK: usize = 30;

/// The dead ends after which one attempt to close a set is given up.
const RETREATS: usize = 64;

/// How many of the transitions that add to the sum are compared, to start with the one that leaves the least choice.
const LOOKAHEAD: usize = 8;

/// How many sets a place is tried as the seed of, at most, and how many covers are compared.
const ROUNDS: usize = 4;
const COVERS: usize = 32;

/// Places that hold at most one token between them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ExclusivePlaces {
    pub places: Vec<usize>,
    /// They always hold exactly one, so no code is needed for "none".
    pub always_marked: bool,
}

impl ExclusivePlaces {
    pub fn bits(&self) -> u32 {
        bits_for(self.places.len() as u64 - u64::from(self.always_marked))
    }
}

/// Disjoint groups, chosen to leave a marking few bits. Places that are `constant` are in none.
pub(super) fn find(
    net: &Structure,
    by_place: &[Vec<(usize, Link)>],
    sample: &Sample,
    constant: &[bool],
) -> Vec<ExclusivePlaces> {
    let mut search = Search::new(net, by_place, sample);
    let seeds: Vec<usize> = (0..constant.len()).filter(|&place| !constant[place] && search.may_join[place]).collect();
    let mut sets = Vec::new();
    for round in 0..ROUNDS {
        for &seed in &seeds {
            if search.uses[seed] <= round && search.work_left > 0 {
                sets.extend(search.set_around(seed));
            }
        }
    }
    sets.sort_unstable();
    sets.dedup();

    let size: usize = sets.iter().map(|set| set.places.len()).sum();
    let mut random = FixedRandom::default();
    let covers = (0..COVERS.min(1 + BASE_WORK / 8 / (size + constant.len() + 1))).map(|attempt| {
        let favour: Vec<usize> =
            sets.iter().map(|_| if attempt == 0 { 1 } else { 4 + random.below(attempt) }).collect();
        cover(&sets, &favour, constant.len())
    });
    covers.min_by_key(|groups| groups.iter().map(ExclusivePlaces::bits).sum::<u32>()).unwrap_or_default()
}

/// Takes the set with the most uncovered places, scaled by its `favour`, until all are covered.
fn cover(sets: &[ExclusivePlaces], favour: &[usize], places: usize) -> Vec<ExclusivePlaces> {
    let mut covered = vec![false; places];
    let mut queue: BinaryHeap<(usize, Reverse<usize>)> =
        sets.iter().enumerate().map(|(index, set)| (set.places.len() * favour[index], Reverse(index))).collect();
    let mut groups = Vec::new();
    while let Some((promised, Reverse(index))) = queue.pop() {
        let places: Vec<usize> = sets[index].places.iter().copied().filter(|&place| !covered[place]).collect();
        if places.len() * favour[index] == promised {
            places.iter().for_each(|&place| covered[place] = true);
            let always_marked = sets[index].always_marked && places.len() == sets[index].places.len();
            groups.push(ExclusivePlaces { places, always_marked });
        } else if !places.is_empty() {
            queue.push((places.len() * favour[index], Reverse(index)));
        }
    }
    groups
}

struct Search<'a> {
    net: &'a Structure,
    by_place: &'a [Vec<(usize, Link)>],
    /// By place: it was never seen with two tokens, and no arc resets it, so each step changes it by a constant.
    may_join: Vec<bool>,
    /// For each place, a bit for each sampled marking in which it has a token. The first is the initial marking.
    marked_in: Vec<Vec<u64>>,
    /// How many of the sets found so far have each place.
    uses: Vec<usize>,
    work_left: usize,
    random: FixedRandom,

    members: Vec<usize>,
    is_member: Vec<bool>,
    /// The sampled markings in which a member has a token.
    occupied: Vec<u64>,
    /// What each transition adds to the members' sum.
    gains: Vec<i64>,
    /// Every transition with a positive gain, among others that once had one.
    suspects: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(net: &'a Structure, by_place: &'a [Vec<(usize, Link)>], sample: &'a Sample) -> Self {
        let places = net.places.len();
        let words = sample.markings.len().div_ceil(64);
        let mut marked_in = vec![vec![0; words]; places];
        for (index, marking) in sample.markings.iter().enumerate() {
            for place in (0..places).filter(|&place| marking[place] > 0) {
                marked_in[place][index / 64] |= 1 << (index % 64);
            }
        }
        let is_reset = |place: usize| by_place[place].iter().any(|(_, link)| link.reset_to.is_some());
        Self {
            net,
            by_place,
            may_join: (0..places).map(|place| sample.peaks[place] <= 1 && !is_reset(place)).collect(),
            marked_in,
            uses: vec![0; places],
            work_left: BASE_WORK + WORK_PER_LINK * by_place.iter().map(Vec::len).sum::<usize>(),
            random: FixedRandom::default(),
            members: Vec::new(),
            is_member: vec![false; places],
            occupied: vec![0; words],
            gains: vec![0; net.links.len()],
            suspects: Vec::new(),
        }
    }

    /// A set that has `seed`, and that takes in as many as it can of the places that its token may move on to.
    fn set_around(&mut self, seed: usize) -> Option<ExclusivePlaces> {
        if !self.extend(seed) {
            return None;
        }
        let mut next = 0;
        while let Some(&member) = self.members.get(next) {
            next += 1;
            for &(transition, _) in &self.by_place[member] {
                if self.gains[transition] < 0 && self.work_left > 0 {
                    let mut outputs = self.options(transition, 1);
                    while outputs.pop().is_some_and(|place| !self.extend(place)) {}
                }
            }
        }
        let mut touching = self.members.iter().flat_map(|&place| &self.by_place[place]);
        let always_marked = self.occupied[0] & 1 == 1 && touching.all(|&(transition, _)| self.gains[transition] == 0);
        let mut places = self.members.clone();
        places.sort_unstable();
        places.iter().for_each(|&place| self.uses[place] += 1);
        self.truncate(0);
        Some(ExclusivePlaces { places, always_marked })
    }

    /// Adds `place`, and whatever else it takes for the set to qualify again. On failure the set is as it was.
    fn extend(&mut self, place: usize) -> bool {
        let size = self.members.len();
        self.suspects.clear();
        // For each place added, the others that could have been.
        let mut choices = vec![vec![place]];
        let mut retreats = 0;
        while retreats < RETREATS && self.work_left > 0 {
            let Some(options) = choices.last_mut() else { break };
            let Some(place) = options.pop() else {
                choices.pop();
                retreats += 1;
                continue;
            };
            self.truncate(size + choices.len() - 1);
            self.toggle(place, 1);
            self.members.push(place);
            match self.narrowest_choice() {
                Some(options) => choices.push(options),
                None => return true,
            }
        }
        self.truncate(size);
        false
    }

    /// The places that could offset some transition's gain, or `None` if no transition has one.
    fn narrowest_choice(&mut self) -> Option<Vec<usize>> {
        let mut narrowest: Option<Vec<usize>> = None;
        let mut index = self.suspects.len();
        let mut compared = 0;
        while index > 0 && compared < LOOKAHEAD && narrowest.as_ref().is_none_or(|options| options.len() > 1) {
            index -= 1;
            let transition = self.suspects[index];
            if self.gains[transition] <= 0 {
                self.suspects.swap_remove(index);
                continue;
            }
            compared += 1;
            let options = self.options(transition, -1);
            if narrowest.as_ref().is_none_or(|best| options.len() < best.len()) {
                narrowest = Some(options);
            }
        }
        narrowest
    }

    /// The places that `transition` changes by `change` and that might join. The least used is last.
    fn options(&mut self, transition: usize, change: i64) -> Vec<usize> {
        let links = &self.net.links[transition];
        self.work_left = self.work_left.saturating_sub(links.len() + 8);
        let is_apart = |place: usize| self.marked_in[place].iter().zip(&self.occupied).all(|(a, b)| a & b == 0);
        let places = links.iter().filter(|link| link.change == change).map(|link| link.place);
        let mut options: Vec<usize> =
            places.filter(|&place| !self.is_member[place] && self.may_join[place] && is_apart(place)).collect();
        let turn = self.random.below(options.len());
        options.rotate_left(turn);
        options.sort_by_key(|&place| Reverse(self.uses[place]));
        options
    }

    fn truncate(&mut self, size: usize) {
        while self.members.len() > size {
            let place = self.members.pop().expect("there are more than `size`");
            self.toggle(place, -1);
        }
    }

    /// Accounts for `place` joining (`sign` is 1) or leaving (-1).
    fn toggle(&mut self, place: usize, sign: i64) {
        self.is_member[place] = sign > 0;
        self.occupied.iter_mut().zip(&self.marked_in[place]).for_each(|(occupied, marked)| *occupied ^= marked);
        self.work_left = self.work_left.saturating_sub(self.by_place[place].len() + 1);
        for &(transition, link) in &self.by_place[place] {
            let before = self.gains[transition];
            self.gains[transition] += sign * link.change;
            if before <= 0 && self.gains[transition] > 0 {
                self.suspects.push(transition);
            }
        }
    }
}
