//! What a loop owes to the automaton and to fairness, given the vertices and steps that it has.
//!
//! The same account judges a whole component and steers the search for a lasso inside it. It touches only the fair sets
//! that the loop meets, so thousands of sets cost no more than a few.

use super::automaton::AutomatonComponent;
use super::fairness::{Fairness, Frame, Set};
use super::normal_form::Literal;
use super::product::{Product, Step};
use crate::digraph::Vertex;

/// What has been seen of one fair set.
#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    pub ever_enabled: bool,
    pub always_enabled: bool,
    pub taken: bool,
    /// The last look at a vertex that found it enabled.
    look: u64,
}

pub(super) struct Tally<'a> {
    product: &'a Product<'a>,
    fairness: &'a Fairness<'a>,
    group: &'a AutomatonComponent,
    has_vertex: bool,
    has_step: bool,
    /// The untils that every step puts off.
    postponed: u64,
    /// Those of the group's recurring conditions that nothing meets.
    awaited: Vec<&'a [Literal]>,
    accounts: Vec<Account>,
    /// The sets that were enabled or taken.
    touched: Vec<Set>,
    /// Among these are all the sets that are always enabled and not taken.
    constant: Vec<Set>,
    /// How many sets are not taken though always enabled, and though strong and ever enabled.
    neglected: [usize; 2],
    looks: u64,
}

impl<'a> Tally<'a> {
    pub fn new(product: &'a Product<'a>, group: &'a AutomatonComponent) -> Self {
        let fairness = product.structure.fairness;
        Self {
            product,
            fairness,
            group,
            has_vertex: false,
            has_step: false,
            postponed: u64::MAX,
            awaited: group.recurring.iter().map(Vec::as_slice).collect(),
            accounts: vec![Account::default(); fairness.count()],
            touched: Vec::new(),
            constant: Vec::new(),
            neglected: [0; 2],
            looks: 0,
        }
    }

    pub fn clear(&mut self) {
        self.has_vertex = false;
        self.has_step = false;
        self.postponed = u64::MAX;
        self.awaited.clear();
        self.awaited.extend(self.group.recurring.iter().map(Vec::as_slice));
        self.touched.drain(..).for_each(|set| self.accounts[set as usize] = Account::default());
        self.constant.clear();
        self.neglected = [0; 2];
    }

    /// Whether `set` is neglected as a weakly fair set would be, and as a strongly fair one.
    #[inline]
    fn neglects(&self, set: Set) -> [bool; 2] {
        let Account { ever_enabled, always_enabled, taken, .. } = self.accounts[set as usize];
        [always_enabled && !taken, ever_enabled && !taken && self.fairness.is_strong(set)]
    }

    /// Applies a change that leaves `set` enabled or taken.
    pub fn change(&mut self, set: Set, change: impl FnOnce(&mut Account)) {
        let before = self.neglects(set);
        let account = &mut self.accounts[set as usize];
        self.touched.extend((!account.ever_enabled && !account.taken).then_some(set));
        change(account);
        for (kind, now) in self.neglects(set).into_iter().enumerate() {
            self.neglected[kind] = self.neglected[kind] + usize::from(now) - usize::from(before[kind]);
        }
    }

    /// The sets that were enabled or taken.
    pub fn accounts(&self) -> impl Iterator<Item = (Set, Account)> {
        self.touched.iter().map(|&set| (set, self.accounts[set as usize]))
    }

    #[inline]
    fn enabled(&self, vertex: Vertex, frame: &'_ Frame) -> impl Iterator<Item = Set> {
        self.fairness.enabled(self.product.structure.graph, vertex).map(move |set| self.fairness.renamed(set, frame))
    }

    /// Counts `vertex`, whose ids the account knows by `frame`.
    #[inline]
    pub fn visit(&mut self, vertex: Vertex, frame: &Frame) {
        let Self { product, fairness, .. } = *self;
        self.awaited.retain(|any| !any.iter().any(|&literal| product.holds_at(literal, vertex)));
        let is_first = !std::mem::replace(&mut self.has_vertex, true);
        if fairness.count() == 0 || !is_first && self.constant.is_empty() && !fairness.has_strong {
            return;
        }
        self.looks += 1;
        for set in fairness.enabled(product.structure.graph, vertex).map(|set| fairness.renamed(set, frame)) {
            self.accounts[set as usize].look = self.looks;
            if !self.accounts[set as usize].ever_enabled {
                self.change(set, |account| (account.ever_enabled, account.always_enabled) = (true, is_first));
                self.constant.extend(is_first.then_some(set));
            }
        }
        self.retain_constant(|tally, set| tally.accounts[set as usize].look == tally.looks);
    }

    /// Notes that the sets that fail `is_enabled` are not always enabled.
    #[inline]
    fn retain_constant(&mut self, is_enabled: impl Fn(&Self, Set) -> bool) {
        let mut constant = std::mem::take(&mut self.constant);
        constant.retain(|&set| {
            let stays = is_enabled(self, set);
            if !stays {
                self.change(set, |account| account.always_enabled = false);
            }
            stays && !self.accounts[set as usize].taken
        });
        self.constant = constant;
    }

    /// Counts `step`, whose source's ids the account knows by `frame`.
    #[inline]
    pub fn take(&mut self, step: Step, frame: &Frame) {
        let Self { product, fairness, .. } = *self;
        self.has_step = true;
        self.postponed &= step.postponed;
        if product.reads_steps {
            self.awaited.retain(|any| !any.iter().any(|&literal| product.holds_on(literal, step)));
        }
        for set in fairness.taken(step.edge).iter().map(|&set| fairness.renamed(set, frame)) {
            if !self.accounts[set as usize].taken {
                self.change(set, |account| account.taken = true);
            }
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        if !self.has_vertex || !other.has_vertex {
            return if self.has_vertex { self } else { other };
        }
        self.has_step |= other.has_step;
        self.postponed &= other.postponed;
        self.awaited.retain(|any| other.awaited.contains(any));
        self.retain_constant(|_, set| other.accounts[set as usize].always_enabled);
        for (set, theirs) in other.accounts() {
            self.change(set, |account| {
                account.ever_enabled |= theirs.ever_enabled;
                account.taken |= theirs.taken;
            });
        }
        self
    }

    /// Whether no loop through some of these vertices and steps can be accepted and fair.
    pub fn is_hopeless(&self) -> bool {
        !self.has_step || self.owes_automaton() || self.neglected[0] > 0
    }

    /// Whether a loop through all of them is accepted and fair.
    pub fn is_settled(&self) -> bool {
        !self.is_hopeless() && self.neglected[1] == 0
    }

    /// Whether `vertex` enables a strongly fair set that no step takes, so that a fair loop must avoid it.
    pub fn rules_out(&self, vertex: Vertex, frame: &Frame) -> bool {
        self.enabled(vertex, frame).any(|set| self.neglects(set)[1])
    }

    /// Before the first step, the untils are unknown and do not count.
    pub fn owes_automaton(&self) -> bool {
        self.has_step && self.postponed != 0 || !self.awaited.is_empty()
    }

    pub fn owes_fairness(&self) -> bool {
        self.neglected != [0; 2]
    }

    /// A fair set that is neglected.
    pub fn owed_set(&self) -> Option<Set> {
        self.touched.iter().copied().find(|&set| self.neglects(set).contains(&true))
    }

    /// Whether `step` pays something that is owed to the automaton.
    pub fn serves_automaton(&self, step: Step) -> bool {
        let is_met =
            |&literal: &Literal| self.product.holds_at(literal, step.to.vertex) || self.product.holds_on(literal, step);
        self.has_step && self.postponed & !step.postponed != 0 || self.awaited.iter().copied().flatten().any(is_met)
    }

    /// Whether `step` pays something that is owed to fairness, where every id keeps its name.
    pub fn serves_fairness(&mut self, step: Step) -> bool {
        let fairness = self.fairness;
        if fairness.taken(step.edge).iter().any(|&set| self.neglects(set).contains(&true)) {
            return true;
        } else if self.neglected[0] == 0 {
            return false;
        }
        self.looks += 1;
        let mut still_enabled = 0;
        for set in fairness.enabled(self.product.structure.graph, step.to.vertex) {
            let is_new = std::mem::replace(&mut self.accounts[set as usize].look, self.looks) != self.looks;
            still_enabled += usize::from(is_new && self.neglects(set)[0]);
        }
        still_enabled < self.neglected[0]
    }
}
