//! A short search and some random walks, to learn what markings look like before any is stored.
//!
//! A sample only guides choices that cost time or space when they are wrong, never an answer. Its length is counted in
//! work done and its seed is fixed, so a net always gives the same one.

use std::borrow::Cow;
use std::collections::HashSet;

use xxhash_rust::xxh3::xxh3_64;

use super::structure::{Link, MAX_TOKENS, Structure};

/// The most memory that sampling takes, beyond what grows with the net.
pub(super) fn most_bytes(places: usize) -> usize {
    (places.saturating_mul(SNAPSHOTS).min(SNAPSHOT_COUNTS) + places.saturating_mul(SNAPSHOTS / 64).min(SEARCH_WORK))
        * size_of::<u64>()
}

/// How many markings are kept.
const SNAPSHOTS: usize = 2048;

/// The links that the search, and then all walks together, may look at.
const SEARCH_WORK: usize = 2_000_000;
const WALK_WORK: usize = 4_000_000;

const SEARCH_DEPTH: usize = 20_000;

/// The token counts that all snapshots together may hold.
const SNAPSHOT_COUNTS: usize = 4_000_000;

/// The most steps of a walk. Small nets would otherwise use all the work on very few.
const WALK_STEPS: usize = 2_000;
const WALKS: usize = 4_000;

pub(super) struct Sample {
    /// The most tokens seen in each place.
    pub peaks: Vec<u64>,
    /// Reachable markings, the first of them the initial one.
    pub markings: Vec<Vec<u64>>,
}

/// Random numbers that no new version of a library can change, since checkpoints depend on them.
#[derive(Default)]
pub(super) struct FixedRandom(u64);

impl FixedRandom {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        ((u128::from(xxh3_64(&self.0.to_le_bytes())) * bound as u128) >> 64) as usize
    }
}

impl Sample {
    pub fn new(net: &Structure, viable: &[usize], by_place: &[Vec<(usize, Link)>]) -> Self {
        let sample = Self { peaks: net.initial.clone(), markings: vec![net.initial.clone()] };
        let mut sampler = Sampler { net, by_place, sample, random: FixedRandom::default(), steps: 0 };
        let start = Walk::new(net, viable);
        // The search undoes its steps, which a reset forbids, and it knows nothing of ranks.
        if net.has_resets() || !net.ranks.is_empty() || !sampler.search(start.clone()) {
            sampler.wander(&start);
        }
        sampler.sample
    }
}

struct Sampler<'a> {
    net: &'a Structure,
    by_place: &'a [Vec<(usize, Link)>],
    sample: Sample,
    random: FixedRandom,
    steps: usize,
}

impl Sampler<'_> {
    /// Searches depth first, which gets past the dead ends that stop walks early. Says whether it saw every marking.
    fn search(&mut self, mut walk: Walk) -> bool {
        // A marking is known by a random linear function of its distance from the initial one.
        let term = |link: &Link| xxh3_64(&(link.place as u64).to_le_bytes()).wrapping_mul(link.change as u64);
        let mut seen = HashSet::from([0u64]);
        let mut path = vec![(None, 0u64, walk.enabled.clone())];
        let mut work = 0;
        let mut is_whole = true;
        while work < SEARCH_WORK {
            let depth = path.len();
            let Some((arrived_by, hash, untried)) = path.last_mut() else { return is_whole };
            if untried.is_empty() {
                work += arrived_by.map_or(0, |links| walk.fire(links, -1, self.by_place));
                path.pop();
                continue;
            }
            let links = &self.net.links[untried.swap_remove(self.random.below(untried.len()))][..];
            let hash = links.iter().map(term).fold(*hash, u64::wrapping_add);
            work += 8 + links.len();
            is_whole &= depth <= SEARCH_DEPTH;
            if depth <= SEARCH_DEPTH && seen.insert(hash) {
                work += self.step(&mut walk, links) + walk.enabled.len();
                path.push((Some(links), hash, walk.enabled.clone()));
            }
        }
        false
    }

    fn wander(&mut self, start: &Walk) {
        let net = self.net;
        let mut work = 0;
        for number in 0..WALKS {
            if work > WALK_WORK {
                break;
            }
            let mut walk = start.clone();
            // Tokens pile up in front of a reluctant transition, so these walks find extremes that fair ones miss.
            let share = [0, 2, 4, 8][number % 4];
            let reluctant: Vec<bool> = net.links.iter().map(|_| share > 0 && self.random.below(share) == 0).collect();
            work += net.places.len() + net.links.len();
            for _ in 0..WALK_STEPS {
                if walk.enabled.is_empty() || work > WALK_WORK {
                    break;
                }
                let mut enabled = Cow::Borrowed(&walk.enabled);
                if !net.ranks.is_empty() {
                    work += enabled.len();
                    net.keep_foremost(enabled.to_mut(), |transition| transition);
                }
                let mut draw = || enabled[self.random.below(enabled.len())];
                let keen = (0..16).map(|_| draw()).find(|&transition| !reluctant[transition]);
                let transition = keen.unwrap_or_else(draw);
                work += 8 + self.step(&mut walk, &net.links[transition]);
            }
        }
    }

    /// Fires a transition and notes the new marking. Returns the work done.
    fn step(&mut self, walk: &mut Walk, links: &[Link]) -> usize {
        let work = walk.fire(links, 1, self.by_place);
        let Sample { peaks, markings } = &mut self.sample;
        for link in links {
            peaks[link.place] = peaks[link.place].max(walk.tokens[link.place]).min(MAX_TOKENS);
        }
        // Reservoir sampling: every step is as likely as any other to be kept.
        self.steps += 1;
        if markings.len() < (SNAPSHOT_COUNTS / peaks.len().max(1)).clamp(2, SNAPSHOTS) {
            markings.push(walk.tokens.clone());
        } else if let Some(kept) = markings.get_mut(1 + self.random.below(self.steps)) {
            kept.copy_from_slice(&walk.tokens);
        }
        work
    }
}

/// A marking, with its enabled transitions kept up to date, so that a step costs the same in a net of any size.
#[derive(Clone)]
struct Walk {
    tokens: Vec<u64>,
    /// For each transition, how many places forbid it.
    blockers: Vec<usize>,
    enabled: Vec<usize>,
    /// Where each enabled transition is in `enabled`.
    positions: Vec<usize>,
}

impl Walk {
    fn new(net: &Structure, viable: &[usize]) -> Self {
        let count = |links: &Vec<Link>| links.iter().filter(|link| !link.allows(net.initial[link.place])).count();
        let blockers: Vec<usize> = net.links.iter().map(count).collect();
        let enabled: Vec<usize> = viable.iter().copied().filter(|&transition| blockers[transition] == 0).collect();
        let mut positions = vec![0; net.links.len()];
        enabled.iter().enumerate().for_each(|(position, &transition)| positions[transition] = position);
        Self { tokens: net.initial.clone(), blockers, enabled, positions }
    }

    /// Fires a transition (`sign` is 1) or undoes it (-1). Returns the work done.
    fn fire(&mut self, links: &[Link], sign: i64, by_place: &[Vec<(usize, Link)>]) -> usize {
        let mut work = links.len();
        for changed in links.iter().filter(|link| link.may_change()) {
            let before = self.tokens[changed.place];
            let after = if sign > 0 { changed.after(before) } else { before.saturating_add_signed(-changed.change) };
            self.tokens[changed.place] = after;
            work += by_place[changed.place].len();
            for &(transition, link) in &by_place[changed.place] {
                match (link.allows(before), link.allows(after)) {
                    (true, false) => self.object(transition),
                    (false, true) => self.unblock(transition),
                    _ => {}
                }
            }
        }
        work
    }

    fn object(&mut self, transition: usize) {
        self.blockers[transition] += 1;
        if self.blockers[transition] == 1 {
            let position = self.positions[transition];
            self.enabled.swap_remove(position);
            if let Some(&moved) = self.enabled.get(position) {
                self.positions[moved] = position;
            }
        }
    }

    fn unblock(&mut self, transition: usize) {
        self.blockers[transition] -= 1;
        if self.blockers[transition] == 0 {
            self.positions[transition] = self.enabled.len();
            self.enabled.push(transition);
        }
    }
}
