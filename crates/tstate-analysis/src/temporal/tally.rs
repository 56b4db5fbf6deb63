//! What a loop owes to the automaton and to fairness, given the vertices and steps that it has.
//!
//! The same account judges a whole component and steers the search for a lasso inside it.

use super::automaton::AutomatonComponent;
use super::normal_form::Literal;
use super::product::{Product, Step};
use crate::digraph::Vertex;

/// 64 fairness sets.
#[derive(Clone, Copy)]
struct Sets {
    always_enabled: u64,
    ever_enabled: u64,
    taken: u64,
}

const NOTHING_SEEN: Sets = Sets { always_enabled: u64::MAX, ever_enabled: 0, taken: 0 };

pub(super) struct Tally<'a> {
    product: &'a Product<'a>,
    group: &'a AutomatonComponent,
    has_step: bool,
    /// The untils that every step puts off.
    postponed: u64,
    /// Those of the group's recurring conditions that no vertex meets.
    awaited: Vec<&'a [Literal]>,
    sets: Vec<Sets>,
}

impl<'a> Tally<'a> {
    pub fn new(product: &'a Product<'a>, group: &'a AutomatonComponent) -> Self {
        let sets = vec![NOTHING_SEEN; product.structure.fairness.words()];
        let mut tally = Self { product, group, has_step: false, postponed: 0, awaited: Vec::new(), sets };
        tally.clear();
        tally
    }

    pub fn clear(&mut self) {
        (self.has_step, self.postponed) = (false, u64::MAX);
        self.awaited.clear();
        self.awaited.extend(self.group.recurring.iter().map(Vec::as_slice));
        self.sets.fill(NOTHING_SEEN);
    }

    #[inline]
    fn enabled(&self, vertex: Vertex, word: usize) -> u64 {
        self.product.structure.fairness.enabled(self.product.structure.graph, vertex, word)
    }

    #[inline]
    pub fn visit(&mut self, vertex: Vertex) {
        self.awaited.retain(|any| !any.iter().any(|&literal| self.product.holds(literal, vertex)));
        for word in 0..self.sets.len() {
            let enabled = self.enabled(vertex, word);
            self.sets[word].always_enabled &= enabled;
            self.sets[word].ever_enabled |= enabled;
        }
    }

    #[inline]
    pub fn take(&mut self, step: Step) {
        self.has_step = true;
        self.postponed &= step.postponed;
        if let Some(edge) = step.edge {
            for (word, sets) in self.sets.iter_mut().enumerate() {
                sets.taken |= self.product.structure.fairness.taken(edge, word);
            }
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.has_step |= other.has_step;
        self.postponed &= other.postponed;
        self.awaited.retain(|any| other.awaited.contains(any));
        for (sets, other) in self.sets.iter_mut().zip(other.sets) {
            sets.always_enabled &= other.always_enabled;
            sets.ever_enabled |= other.ever_enabled;
            sets.taken |= other.taken;
        }
        self
    }

    /// The weakly and the strongly fair sets that are neglected.
    #[inline]
    fn neglected(&self, word: usize) -> (u64, u64) {
        let Sets { always_enabled, ever_enabled, taken } = self.sets[word];
        let fairness = self.product.structure.fairness;
        (always_enabled & !taken, ever_enabled & !taken & fairness.strong[word])
    }

    /// Whether no loop through some of these vertices and steps can be accepted and fair.
    pub fn is_hopeless(&self) -> bool {
        let unfair = (0..self.sets.len()).any(|word| self.neglected(word).0 != 0);
        !self.has_step || self.postponed != 0 || !self.awaited.is_empty() || unfair
    }

    /// Whether a loop through all of them is accepted and fair.
    pub fn is_settled(&self) -> bool {
        !self.is_hopeless() && (0..self.sets.len()).all(|word| self.neglected(word).1 == 0)
    }

    /// Whether `vertex` enables a strongly fair set that no step takes, so that a fair loop must avoid it.
    pub fn rules_out(&self, vertex: Vertex) -> bool {
        (0..self.sets.len()).any(|word| self.neglected(word).1 & self.enabled(vertex, word) != 0)
    }

    /// Whether `step` pays something that is owed. Before the first step, the untils are unknown and do not count.
    pub fn gains_from(&self, step: Step) -> bool {
        let fairness = self.product.structure.fairness;
        let serves = |word: usize| {
            let (weak, strong) = self.neglected(word);
            step.edge.is_some_and(|edge| fairness.taken(edge, word) & (weak | strong) != 0)
                || weak & !self.enabled(step.to.vertex, word) != 0
        };
        self.has_step && self.postponed & !step.postponed != 0
            || self.awaited.iter().copied().flatten().any(|&literal| self.product.holds(literal, step.to.vertex))
            || (0..self.sets.len()).any(serves)
    }

    /// Whether anything is owed that [`gains_from`](Self::gains_from) can see.
    pub fn is_owing(&self) -> bool {
        let unfair = (0..self.sets.len()).any(|word| self.neglected(word) != (0, 0));
        self.has_step && self.postponed != 0 || !self.awaited.is_empty() || unfair
    }
}
