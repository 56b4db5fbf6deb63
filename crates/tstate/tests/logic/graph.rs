//! A system that is given edge by edge, with its propositions and assumptions.

use tstate::{Action, Explorer, Sink, Spec, System};

pub const PROPOSITIONS: [&str; 3] = ["p", "q", "r"];

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub initial: Vec<u32>,
    pub edges: Vec<(u32, Option<Action>, u32)>,
    /// Where each of [`PROPOSITIONS`] is true.
    pub true_in: [Vec<u32>; 3],
    pub fairness: Vec<Fair>,
    pub stutter: bool,
}

/// One assumption, as text and as the sets of labels that the text must mean.
#[derive(Clone, Debug)]
pub struct Fair {
    pub strong: bool,
    pub text: String,
    pub sets: Vec<Vec<Option<Action>>>,
}

impl Graph {
    /// Edges such as `0>1` and `0a1`, where a letter is a label. State 0 is initial.
    pub fn new(edges: &str, p: &[u32]) -> Self {
        let edge = |text: &str| {
            let (at, label) = text.match_indices(|c: char| !c.is_ascii_digit()).next().unwrap();
            (text[..at].parse().unwrap(), (label != ">").then(|| Action::new(label)), text[at + 1..].parse().unwrap())
        };
        let edges = edges.split_whitespace().map(edge).collect();
        Self { initial: vec![0], edges, true_in: [p.to_vec(), vec![], vec![]], ..Self::default() }
    }

    /// With fairness of the group of labels in `text`, which has commas between them.
    pub fn fair(&self, strong: bool, text: &str) -> Self {
        let set = text.split(',').map(|label| Some(Action::new(label.trim()))).collect();
        let mut graph = self.clone();
        graph.fairness.push(Fair { strong, text: text.into(), sets: vec![set] });
        graph
    }

    pub fn leaving(&self, state: u32) -> impl Iterator<Item = (&Option<Action>, u32)> {
        self.edges.iter().filter(move |edge| edge.0 == state).map(|(_, label, to)| (label, *to))
    }

    pub fn is_dead_end(&self, state: u32) -> bool {
        self.leaving(state).next().is_none()
    }

    pub fn enables(&self, state: u32, set: &[Option<Action>]) -> bool {
        self.leaving(state).any(|(label, _)| set.contains(label))
    }

    /// Each set of labels, and whether it is strongly fair.
    pub fn fair_sets(&self) -> impl Iterator<Item = (bool, &[Option<Action>])> {
        self.fairness.iter().flat_map(|fair| fair.sets.iter().map(|set| (fair.strong, &set[..])))
    }

    pub fn explorer(&self) -> Explorer<'_, Self> {
        let explorer = Explorer::new(self).threads(1).memory_limit_bytes(1 << 30);
        let explorer = if self.stutter { explorer.stutter() } else { explorer };
        self.fairness.iter().fold(explorer, |explorer, fair| match fair.strong {
            true => explorer.strong_fair(&fair.text),
            false => explorer.weak_fair(&fair.text),
        })
    }
}

impl System for Graph {
    type State = u32;

    fn init(&self, out: &mut Sink<u32>) {
        out.extend(self.initial.iter().copied());
    }

    fn succ(&self, &state: &u32, out: &mut Sink<u32>) {
        for (label, to) in self.leaving(state) {
            match label {
                Some(label) => out.step(label, to),
                None => out.push(to),
            }
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, u32>) {
        for (name, states) in PROPOSITIONS.into_iter().zip(&self.true_in) {
            spec.proposition(name, |state| states.contains(state));
        }
    }
}
