//! Random walks, to learn what markings look like before any is stored.
//!
//! A sample only guides choices that cost time or space when they are wrong, never an answer. Its length is counted in
//! work done and its seed is fixed, so a net always gives the same one.

use xxhash_rust::xxh3::xxh3_64;

use super::structure::{Link, MAX_TOKENS, Structure};

/// How many markings are kept.
pub(super) const SNAPSHOTS: usize = 2048;

/// The links that all walks together may look at.
const WORK: usize = 4_000_000;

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
pub(super) struct Dice(u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        ((u128::from(xxh3_64(&self.0.to_le_bytes())) * bound as u128) >> 64) as usize
    }
}

impl Sample {
    pub fn new(net: &Structure, viable: &[usize], by_place: &[Vec<(usize, Link)>]) -> Self {
        let mut sample = Self { peaks: net.initial.clone(), markings: vec![net.initial.clone()] };
        let wanted = (SNAPSHOT_COUNTS / net.places.len().max(1)).clamp(2, SNAPSHOTS);
        let start = Walk::new(net, viable);
        let (mut dice, mut work, mut steps) = (Dice::default(), 0, 0);
        for number in 0..WALKS {
            if work > WORK {
                break;
            }
            let mut walk = start.clone();
            // Tokens pile up in front of a reluctant transition, so these walks find extremes that fair ones miss.
            let share = [0, 2, 4, 8][number % 4];
            let reluctant: Vec<bool> = net.links.iter().map(|_| share > 0 && dice.below(share) == 0).collect();
            work += net.places.len() + net.links.len();
            for _ in 0..WALK_STEPS {
                if walk.enabled.is_empty() || work > WORK {
                    break;
                }
                let mut draws = (0..16).map(|_| walk.enabled[dice.below(walk.enabled.len())]);
                let keen = draws.find(|&transition| !reluctant[transition]);
                let transition = keen.unwrap_or_else(|| walk.enabled[dice.below(walk.enabled.len())]);
                work += 8 + walk.fire(&net.links[transition], by_place);
                for link in &net.links[transition] {
                    sample.peaks[link.place] = sample.peaks[link.place].max(walk.tokens[link.place]).min(MAX_TOKENS);
                }
                // Reservoir sampling: every step is as likely as any other to be kept.
                steps += 1;
                if sample.markings.len() < wanted {
                    sample.markings.push(walk.tokens.clone());
                } else if let Some(kept) = sample.markings.get_mut(1 + dice.below(steps)) {
                    kept.copy_from_slice(&walk.tokens);
                }
            }
        }
        sample
    }
}

/// A marking, with its enabled transitions kept up to date, so that a step costs the same in a net of any size.
#[derive(Clone)]
struct Walk {
    tokens: Vec<u64>,
    /// For each transition, how many places forbid it.
    objections: Vec<usize>,
    enabled: Vec<usize>,
    /// Where each enabled transition is in `enabled`.
    positions: Vec<usize>,
}

impl Walk {
    fn new(net: &Structure, viable: &[usize]) -> Self {
        let count = |links: &Vec<Link>| links.iter().filter(|link| !link.allows(net.initial[link.place])).count();
        let objections: Vec<usize> = net.links.iter().map(count).collect();
        let enabled: Vec<usize> = viable.iter().copied().filter(|&transition| objections[transition] == 0).collect();
        let mut positions = vec![0; net.links.len()];
        enabled.iter().enumerate().for_each(|(position, &transition)| positions[transition] = position);
        Self { tokens: net.initial.clone(), objections, enabled, positions }
    }

    /// Returns the work done.
    fn fire(&mut self, links: &[Link], by_place: &[Vec<(usize, Link)>]) -> usize {
        let mut work = links.len();
        for changed in links.iter().filter(|link| link.change != 0) {
            let before = self.tokens[changed.place];
            let after = before.saturating_add_signed(changed.change);
            self.tokens[changed.place] = after;
            work += by_place[changed.place].len();
            for &(transition, link) in &by_place[changed.place] {
                match (link.allows(before), link.allows(after)) {
                    (true, false) => self.object(transition),
                    (false, true) => self.relent(transition),
                    _ => {}
                }
            }
        }
        work
    }

    fn object(&mut self, transition: usize) {
        self.objections[transition] += 1;
        if self.objections[transition] == 1 {
            let position = self.positions[transition];
            self.enabled.swap_remove(position);
            if let Some(&moved) = self.enabled.get(position) {
                self.positions[moved] = position;
            }
        }
    }

    fn relent(&mut self, transition: usize) {
        self.objections[transition] -= 1;
        if self.objections[transition] == 0 {
            self.positions[transition] = self.enabled.len();
            self.enabled.push(transition);
        }
    }
}
