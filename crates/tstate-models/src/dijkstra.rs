//! Dijkstra's self-stabilising token ring ("Self-stabilizing Systems in Spite of Distributed Control", 1974).

use tstate::{Pack, Sink, Spec, System};

/// The most values that a state has room for.
pub(crate) const MAX_VALUES: u8 = 16;

/// A ring of n processes that starts from every vector of values below k. One privileged process moves a step.
#[derive(Clone, Copy, Debug)]
pub struct Dijkstra {
    n: u8,
    k: u8,
}

/// The ring.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct State {
    /// Each process's value.
    #[pack(max = MAX_VALUES - 1)]
    pub x: Vec<u8>,
}

impl State {
    /// The processes that may move: the first if it equals the last, and any other that differs from the one before.
    pub fn privileged(&self) -> impl Iterator<Item = usize> {
        let x = &self.x;
        (0..x.len()).filter(|&i| if i == 0 { x[0] == x[x.len() - 1] } else { x[i] != x[i - 1] })
    }

    /// Whether exactly one process is privileged.
    pub fn is_stable(&self) -> bool {
        self.privileged().count() == 1
    }
}

impl Dijkstra {
    /// A ring of `n` processes with `k` values. More than 16 values ends a run with a range error.
    pub fn new(n: u8, k: u8) -> Self {
        Self { n, k }
    }
}

/// Every vector of `length` digits below `base`, in dictionary order.
pub(crate) fn vectors(length: u8, base: u8) -> impl Iterator<Item = Vec<u8>> {
    std::iter::successors((base > 0).then(|| vec![0; length.into()]), move |digits| {
        let last_below_top = digits.iter().rposition(|&digit| digit + 1 < base)?;
        let mut next = digits.clone();
        next[last_below_top] += 1;
        next[last_below_top + 1..].fill(0);
        Some(next)
    })
}

impl System for Dijkstra {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.extend(vectors(self.n, self.k).map(|x| State { x }));
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        for i in s.privileged() {
            let mut next = s.clone();
            next.x[i] = if i == 0 { (s.x[0] + 1) % self.k } else { s.x[i - 1] };
            out.step(("move", i), next);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("dijkstra:{},{}", self.n, self.k))
            .no_assertions()
            .proposition("stable", State::is_stable)
            .proposition("first_unique", |s| !s.x[1..].contains(&s.x[0]))
            .proposition("first_alone", |s| s.privileged().eq([0]))
            .invariant("some-privilege", |s| s.privileged().next().is_some())
            // The first value only ever counts up, so it changes for ever exactly if it keeps passing through 0.
            .ltl("first-keeps-changing", "G F (x[0] == 0) && G F (x[0] != 0)")
            .ltl("stabilises", "F G stable")
            .ltl("first-becomes-unique", "F first_unique")
            .ltl("first-alone-is-privileged", "F first_alone");
        for i in 0..self.n {
            spec.action(("move", i));
        }
    }
}
