//! A net as its file describes it, and the firing rule on plain token counts. All faster forms derive from this one.

use crate::identity::Identity;

/// The most tokens in a place, and the greatest weight. Sums over a whole marking then fit 64 bits.
pub(crate) const MAX_TOKENS: u64 = u32::MAX as u64;

/// Places and transitions are numbered in file order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Structure {
    pub places: Vec<String>,
    pub initial: Vec<u64>,
    pub transitions: Vec<String>,
    /// For each transition, the places that it touches, in ascending order.
    pub links: Vec<Vec<Link>>,
}

/// All the arcs between one transition and one place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub place: usize,
    /// The transition needs this many tokens: those it takes, or more if it has a read arc.
    pub at_least: u64,
    /// An inhibitor arc allows no more tokens than this. Without one it is `u64::MAX`.
    pub at_most: u64,
    /// The tokens given, less those taken.
    pub change: i64,
}

impl Link {
    #[inline]
    pub fn allows(&self, tokens: u64) -> bool {
        self.at_least <= tokens && tokens <= self.at_most
    }

    pub fn is_condition(&self) -> bool {
        self.at_least > 0 || self.at_most < u64::MAX
    }
}

impl Structure {
    pub fn is_enabled(&self, transition: usize, tokens: &[u64]) -> bool {
        self.links[transition].iter().all(|link| link.allows(tokens[link.place]))
    }

    /// Fires an enabled transition. A count may pass [`MAX_TOKENS`], which packing reports.
    pub fn fire(&self, transition: usize, tokens: &mut [u64]) {
        for link in &self.links[transition] {
            tokens[link.place] = tokens[link.place].saturating_add_signed(link.change);
        }
    }

    /// The transitions that might ever fire, in order. Any other needs tokens in a place that nothing can fill.
    pub fn viable_transitions(&self) -> Vec<usize> {
        let mut waiting = vec![Vec::new(); self.places.len()];
        let mut lacking = vec![0; self.links.len()];
        for (transition, links) in self.links.iter().enumerate() {
            for link in links.iter().filter(|link| link.at_least > self.initial[link.place]) {
                waiting[link.place].push(transition);
                lacking[transition] += 1;
            }
        }
        let mut viable: Vec<usize> = (0..lacking.len()).filter(|&transition| lacking[transition] == 0).collect();
        let mut done = 0;
        while let Some(&transition) = viable.get(done) {
            done += 1;
            for link in self.links[transition].iter().filter(|link| link.change > 0) {
                for waiter in std::mem::take(&mut waiting[link.place]) {
                    lacking[waiter] -= 1;
                    viable.extend((lacking[waiter] == 0).then_some(waiter));
                }
            }
        }
        viable.sort_unstable();
        viable
    }

    /// For each place, those of `transitions` that touch it, each with its link.
    pub fn links_by_place(&self, transitions: &[usize]) -> Vec<Vec<(usize, Link)>> {
        let mut by_place = vec![Vec::new(); self.places.len()];
        for &transition in transitions {
            self.links[transition].iter().for_each(|&link| by_place[link.place].push((transition, link)));
        }
        by_place
    }

    pub fn identify(&self, identity: &mut Identity) {
        identity.names(&self.places).names(&self.transitions);
        for &tokens in &self.initial {
            identity.number(tokens);
        }
        for links in &self.links {
            identity.size(links.len());
            for link in links {
                identity.size(link.place).number(link.at_least).number(link.at_most).number(link.change as u64);
            }
        }
    }
}
