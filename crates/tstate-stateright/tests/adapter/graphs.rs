//! Random graphs, with dead ends, cycles, joins and a boundary.

use stateright::{Checker, Model, Property};
use tstate::{ErrorKind, Explorer, Verdict};
use tstate_stateright::Adapter;

#[derive(Clone)]
struct Graph {
    initial: Vec<usize>,
    edges: Vec<Vec<usize>>,
    marked: Vec<bool>,
    outside: Option<usize>,
}

impl Model for Graph {
    type State = usize;
    type Action = Option<usize>;

    fn init_states(&self) -> Vec<usize> {
        self.initial.clone()
    }

    fn actions(&self, &node: &usize, actions: &mut Vec<Option<usize>>) {
        actions.push(None);
        actions.extend(self.edges[node].iter().copied().map(Some));
    }

    fn next_state(&self, _: &usize, action: Option<usize>) -> Option<usize> {
        action
    }

    fn within_boundary(&self, &node: &usize) -> bool {
        Some(node) != self.outside
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::<Self>::eventually("is \"marked\" F", |graph, &node| graph.marked[node]),
            Property::<Self>::always("unmarked", |graph, &node| !graph.marked[node]),
            Property::sometimes("state", |_, &node| node == 5),
            Property::always("true", |_, _| true),
        ]
    }
}

impl Graph {
    /// Whether some run within the boundary takes `steps` steps from `node`, or ends first, and meets no mark.
    fn escapes(&self, node: usize, steps: usize) -> bool {
        let goes_on =
            || self.edges[node].is_empty() || self.edges[node].iter().any(|&next| self.escapes(next, steps - 1));
        self.within_boundary(&node) && !self.marked[node] && (steps == 0 || goes_on())
    }
}

#[test]
fn random_graphs_agree_with_stateright_and_with_brute_force() {
    let mut verdicts = Vec::new();
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let nodes = random.usize(1..10);
        let graph = Graph {
            initial: (0..random.usize(1..3).min(nodes)).collect(),
            edges: (0..nodes).map(|_| (0..random.usize(..4)).map(|_| random.usize(..nodes)).collect()).collect(),
            marked: (0..nodes).map(|_| random.u8(..3) == 0).collect(),
            outside: random.bool().then(|| random.usize(..nodes)),
        };
        let report = crate::compare(|| graph.clone(), &format!("seed {seed}"));
        let expected = match graph.initial.iter().any(|&node| graph.escapes(node, nodes)) {
            true => Verdict::Violated,
            false if report.dropped_by_constraint() > 0 => Verdict::Unknown,
            false => Verdict::Holds,
        };
        assert_eq!(report.properties()[0].verdict(), expected, "seed {seed}");
        verdicts.push(expected);
    }
    assert!([Verdict::Violated, Verdict::Unknown, Verdict::Holds].iter().all(|verdict| verdicts.contains(verdict)));
}

#[test]
fn eventually_is_sound_where_staterights_is_not() {
    let graph = |edges: &[&[usize]], outside| Graph {
        initial: vec![0],
        edges: edges.iter().map(|edges| edges.to_vec()).collect(),
        marked: (0..edges.len()).map(|node| node == 1).collect(),
        outside,
    };
    for (case, graph, they_find_one, ours) in [
        ("a cycle", graph(&[&[1, 2], &[], &[0]], None), false, Verdict::Violated),
        ("a join", graph(&[&[1, 2], &[3], &[3], &[]], None), false, Verdict::Violated),
        ("the boundary", graph(&[&[2], &[], &[1]], Some(2)), true, Verdict::Unknown),
    ] {
        let theirs = graph.clone().checker().spawn_bfs().join().discovery(graph.properties()[0].name);
        assert_eq!(theirs.is_some(), they_find_one, "{case}");
        assert_eq!(Adapter::new(graph).explorer().run().unwrap().properties()[0].verdict(), ours, "{case}");
    }
}

#[test]
fn no_proof_rests_on_steps_that_the_boundary_hid() {
    let adapter =
        Adapter::new(Graph { initial: vec![0], edges: vec![vec![1], vec![]], marked: vec![true; 2], outside: Some(1) });
    let abstracted = Explorer::new(&adapter).abstraction(|node| **node == 0).ltl("G state").map(drop);
    let report = adapter.explorer().run().unwrap();
    let start = report.assert_violated("unmarked").steps()[0].state().clone();
    let inductive = Explorer::new(&adapter).induction([start], |node| **node == 0, |_| true).map(drop);
    for error in [abstracted, inductive].map(Result::unwrap_err) {
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("constraint"), "{error}");
    }
}
