//! Systems given by their edges, and the plain searches that serve as oracles.

use std::collections::{BTreeSet, VecDeque};

use fastrand::Rng;
use tstate::{Sink, System, Trace};

/// The edge to a state's k-th successor is labelled `go(k)`. Even states are proper ends.
#[derive(Clone, Debug)]
pub struct Graph {
    pub initial: Vec<usize>,
    pub edges: Vec<Vec<usize>>,
}

impl System for Graph {
    type State = usize;

    fn init(&self, out: &mut Sink<usize>) {
        out.extend(self.initial.iter().copied());
    }

    fn succ(&self, &from: &usize, out: &mut Sink<usize>) {
        self.edges[from].iter().enumerate().for_each(|(k, &to)| out.step(("go", k), to));
    }

    fn is_proper_end(&self, state: &usize) -> bool {
        state.is_multiple_of(2)
    }
}

impl Graph {
    /// Starts at 0.
    pub fn new(edges: &[&[usize]]) -> Self {
        Self { initial: vec![0], edges: edges.iter().map(|list| list.to_vec()).collect() }
    }

    pub fn random(random: &mut Rng, states: usize) -> Self {
        let mut some = |least| (0..random.usize(least..=2)).map(|_| random.usize(..states)).collect::<Vec<_>>();
        Self { initial: some(1), edges: (0..states).map(|state| some(usize::from(state % 3 != 2))).collect() }
    }

    /// A shortest path to each state that can be reached through states that are `allowed`, in the order met.
    pub fn paths(&self, allowed: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let mut queue: VecDeque<_> = self.initial.iter().map(|&state| vec![state]).collect();
        let mut paths = Vec::new();
        let mut seen = BTreeSet::new();
        while let Some(path) = queue.pop_front() {
            let last = path[path.len() - 1];
            if allowed(last) && seen.insert(last) {
                queue.extend(self.edges[last].iter().map(|&next| [&path[..], &[next]].concat()));
                paths.push(path);
            }
        }
        paths
    }

    pub fn reachable(&self, allowed: impl Fn(usize) -> bool) -> Vec<usize> {
        self.paths(allowed).iter().map(|path| path[path.len() - 1]).collect()
    }

    /// The states of `trace`, having checked that it is a run. A state may repeat at a dead end, or if `stutter`.
    pub fn replay(&self, trace: &Trace<usize>, stutter: bool) -> Vec<usize> {
        let states = states(trace);
        assert!(self.initial.contains(&states[0]), "{trace}");
        for (&from, step) in states.iter().zip(&trace.steps()[1..]) {
            match step.action() {
                Some(action) => assert_eq!(self.edges[from][action.process().unwrap()], *step.state(), "{trace}"),
                None => assert!(from == *step.state() && (stutter || self.edges[from].is_empty()), "{trace}"),
            }
        }
        assert!(
            trace.loop_start().is_none_or(|start| start + 1 < states.len() && states.last() == Some(&states[start]))
        );
        states
    }
}

pub fn states(trace: &Trace<usize>) -> Vec<usize> {
    trace.steps().iter().map(|step| *step.state()).collect()
}
