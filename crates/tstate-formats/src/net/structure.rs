//! A net as its file describes it, and the firing rule on plain token counts. All faster forms derive from this one.

use crate::identity::Identity;

/// The most tokens in a place, and the greatest weight. Sums over a whole marking then fit 64 bits.
pub(crate) const MAX_TOKENS: u64 = u32::MAX as u64;

/// Places and transitions are numbered in file order. Those of a coloured net are the unfolded ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Structure {
    pub places: Vec<String>,
    pub initial: Vec<u64>,
    /// The ids in the file.
    pub transitions: Vec<String>,
    /// For each transition, the places that it touches, in ascending order.
    pub links: Vec<Vec<Link>>,
    /// A transition fires only while the marking allows none of a higher rank. Empty if all have the same.
    pub ranks: Vec<u32>,
    /// For each transition of a coloured net, which of the file's it comes from. Empty for any other net.
    pub origins: Vec<Origin>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Origin {
    pub transition: u32,
    /// The number of its binding, if it has variables.
    pub binding: Option<u32>,
}

/// All the arcs between one transition and one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Link {
    pub place: usize,
    /// The transition needs this many tokens: those it takes, or more if it has a read arc.
    pub at_least: u64,
    /// An inhibitor arc or a capacity allows no more tokens than this. Without either it is `u64::MAX`.
    pub at_most: u64,
    /// The tokens given, less those taken. With a reset arc the true change may be less.
    pub change: i64,
    /// With a reset arc, the tokens that are left: those given.
    pub reset_to: Option<u32>,
}

impl Link {
    #[inline]
    pub fn allows(&self, tokens: u64) -> bool {
        self.at_least <= tokens && tokens <= self.at_most
    }

    /// A count may pass [`MAX_TOKENS`], which packing reports.
    #[inline]
    pub fn after(&self, tokens: u64) -> u64 {
        self.reset_to.map_or(tokens.saturating_add_signed(self.change), u64::from)
    }

    pub fn may_change(&self) -> bool {
        self.change != 0 || self.reset_to.is_some()
    }

    pub fn is_condition(&self) -> bool {
        self.at_least > 0 || self.at_most < u64::MAX
    }
}

impl Structure {
    /// The id of `transition` in the file.
    pub fn id(&self, transition: usize) -> &str {
        &self.transitions[self.origins.get(transition).map_or(transition, |origin| origin.transition as usize)]
    }

    pub fn has_resets(&self) -> bool {
        self.links.iter().flatten().any(|link| link.reset_to.is_some())
    }

    pub fn rank(&self, transition: usize) -> u32 {
        self.ranks.get(transition).copied().unwrap_or(0)
    }

    /// Keeps those of `allowed` whose `transition` has the highest rank among them.
    pub fn keep_foremost(&self, allowed: &mut Vec<usize>, transition: impl Fn(usize) -> usize) {
        let top = allowed.iter().map(|&item| self.rank(transition(item))).max();
        allowed.retain(|&item| Some(self.rank(transition(item))) == top);
    }

    /// Those of `transitions` that can fire.
    pub fn enabled(&self, transitions: &[usize], tokens: &[u64]) -> Vec<usize> {
        let allows = |&transition: &usize| self.links[transition].iter().all(|link| link.allows(tokens[link.place]));
        let mut enabled = transitions.iter().copied().filter(allows).collect();
        self.keep_foremost(&mut enabled, |transition| transition);
        enabled
    }

    /// Fires an enabled transition.
    pub fn fire(&self, transition: usize, tokens: &mut [u64]) {
        for link in &self.links[transition] {
            tokens[link.place] = link.after(tokens[link.place]);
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
                // What follows adds nothing for a plain net, whose checkpoints are older than these features.
                link.reset_to.iter().for_each(|&tokens| _ = identity.number(u64::MAX).number(tokens));
            }
        }
        self.ranks.iter().for_each(|&rank| _ = identity.number(rank));
        self.origins.iter().for_each(|origin| _ = identity.number(origin.transition));
    }
}
