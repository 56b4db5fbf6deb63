use std::collections::BTreeSet;

use fastrand::Rng;
use tstate::{ErrorKind, Explorer, Stop, Store, Trace, Verdict};

use crate::graph::{Graph, states};

/// Each is about `p`, which is true of even abstract states.
const FORMULAS: [&str; 4] = ["F p", "G F p", "F G p", "G (p -> X !p)"];

fn p(state: usize) -> bool {
    state.is_multiple_of(2)
}

/// `graph` with its repeats as edges.
fn with_repeats(graph: &Graph, stutter: bool) -> Graph {
    let mut graph = graph.clone();
    graph
        .edges
        .iter_mut()
        .enumerate()
        .filter(|(_, list)| stutter || list.is_empty())
        .for_each(|(v, list)| list.push(v));
    graph
}

fn image(graph: &Graph, map: &[usize]) -> Graph {
    let mut edges = vec![vec![]; map.len()];
    for from in graph.reachable(|_| true) {
        edges[map[from]].extend(graph.edges[from].iter().map(|&to| map[to]));
    }
    Graph { initial: graph.initial.iter().map(|&state| map[state]).collect(), edges }
}

/// Decides one of `FORMULAS` on a graph without dead ends, by looking for what would break it.
fn holds(graph: &Graph, formula: &str, p: &dyn Fn(usize) -> bool) -> bool {
    let anywhere = &|_| true;
    let not_p = &|state| !p(state);
    let comes_back = |state: usize, through: &dyn Fn(usize) -> bool| {
        Graph { initial: graph.edges[state].clone(), ..graph.clone() }.reachable(through).contains(&state)
    };
    let mut reachable = graph.reachable(anywhere).into_iter();
    !match formula {
        "F p" => graph.reachable(not_p).into_iter().any(|state| comes_back(state, not_p)),
        "G F p" => reachable.any(|state| comes_back(state, not_p)),
        "F G p" => reachable.any(|state| !p(state) && comes_back(state, anywhere)),
        _ => reachable.any(|state| p(state) && graph.edges[state].iter().any(|&next| p(next))),
    }
}

/// The states of a lasso, for ever.
fn unrolled(lasso: &Trace<usize>) -> impl Iterator<Item = usize> + use<> {
    let states = states(lasso);
    let start = lasso.loop_start().unwrap();
    let again = states[start + 1..].to_vec();
    states.into_iter().chain(again.into_iter().cycle())
}

/// Whether some run maps to `lasso`. One that follows it for longer than there are pairs of a state and a place in it
/// has met a pair twice, and can go on for ever.
fn is_real(graph: &Graph, map: &[usize], lasso: &Trace<usize>) -> bool {
    let mut possible = BTreeSet::from_iter(graph.initial.iter().copied());
    for image in unrolled(lasso).take(1 + map.len() * lasso.steps().len()) {
        possible =
            possible.into_iter().filter(|&state| map[state] == image).flat_map(|s| graph.edges[s].clone()).collect();
    }
    !possible.is_empty()
}

fn case(seed: u64, size: usize) -> (Graph, Vec<usize>) {
    let mut random = Rng::with_seed(seed);
    let graph = Graph::random(&mut random, size);
    let images = random.usize(1..=size);
    (graph, (0..size).map(|_| random.usize(..images)).collect())
}

#[test]
fn ltl_verdicts_and_lassos_equal_brute_force() {
    let mut verdicts = Vec::new();
    for seed in 0..1_200 {
        let (graph, map) = case(seed, 2 + seed as usize % 7);
        let formula = FORMULAS[seed as usize % 4];
        let stutter = seed % 5 == 0;
        let explorer = Explorer::new(&graph).threads(1 + seed as usize % 3);
        let abstraction = if stutter { explorer.stutter() } else { explorer }.abstraction(|&state| map[state]);
        let report = abstraction.proposition("p", |&state| p(state)).ltl(formula).unwrap();
        verdicts.push(report.verdict());

        let runs = with_repeats(&graph, stutter);
        let image = image(&runs, &map);
        assert_eq!(report.abstract_states(), image.reachable(|_| true).len() as u64, "seed {seed}");
        assert_eq!(report.verdict() == Verdict::Holds, holds(&image, formula, &p), "seed {seed}");
        if !report.is_spurious() {
            assert_eq!(
                report.verdict() == Verdict::Holds,
                holds(&runs, formula, &|state| p(map[state])),
                "seed {seed}"
            );
        }
        let Some(lasso) = report.abstract_trace() else { continue };
        let word = states(lasso);
        assert!(image.initial.contains(&word[0]), "seed {seed}");
        assert!(word.windows(2).all(|step| image.edges[step[0]].contains(&step[1])), "seed {seed}");
        let places =
            (1..word.len()).map(|next| vec![if next + 1 == word.len() { lasso.loop_start().unwrap() } else { next }]);
        assert!(
            !holds(&Graph { initial: vec![0], edges: places.collect() }, formula, &|at| p(word[at])),
            "seed {seed}"
        );
        assert_eq!(report.is_spurious(), !is_real(&runs, &map, lasso), "seed {seed}");
        assert_eq!(report.trace().is_none(), report.is_spurious(), "seed {seed}");
        if let Some(run) = report.trace() {
            graph.replay(run, stutter);
            assert!(unrolled(run).map(|state| map[state]).take(300).eq(unrolled(lasso).take(300)), "seed {seed}");
        }
    }
    for verdict in [Verdict::Holds, Verdict::Violated, Verdict::Unknown] {
        assert!(verdicts.iter().filter(|&&other| other == verdict).count() > 20, "too few are {verdict}");
    }
}

#[test]
fn a_broken_invariant_has_the_shortest_concrete_trace() {
    for seed in 0..300 {
        let (graph, map) = case(seed, if seed % 100 == 0 { 20_000 } else { 12 });
        let bad = map[map.len() - 1];
        let explorer = Explorer::new(&graph).threads(1 + seed as usize % 3);
        let report = explorer.abstraction(|&state| map[state]).invariant(|&image| image != bad).unwrap();
        let paths = graph.paths(|_| true);
        let images: BTreeSet<_> = paths.iter().map(|path| map[path[path.len() - 1]]).collect();
        assert_eq!(
            (report.states(), report.abstract_states()),
            (paths.len() as u64, images.len() as u64),
            "seed {seed}"
        );
        let expected = paths.into_iter().find(|path| map[path[path.len() - 1]] == bad);
        assert_eq!(report.trace().map(|trace| graph.replay(trace, false)), expected, "seed {seed}");
        let mapped = expected.map(|path| path.iter().map(|&state| map[state]).collect());
        assert_eq!(report.abstract_trace().map(states), mapped, "seed {seed}");
    }
}

#[test]
fn a_dead_end_merged_with_a_live_state_still_stops() {
    let graph = Graph::new(&[&[1, 2], &[], &[3], &[3]]);
    let report = Explorer::new(&graph).abstraction(|&state| [0, 1, 1, 2_u8][state]).ltl("F state == 2").unwrap();
    assert_eq!(graph.replay(report.trace().unwrap(), false), [0, 1, 1]);
    assert!(
        report
            .to_string()
            .starts_with("violated: `F state == 2`, without fairness\nThe abstract counterexample is real")
    );
}

#[test]
fn a_concrete_loop_may_be_longer_than_its_image() {
    let graph = Graph::new(&[&[1], &[2], &[0]]);
    let report = Explorer::new(&graph).abstraction(|_| false).ltl("F state").unwrap();
    assert_eq!(report.abstract_trace().unwrap().steps().len(), 2);
    assert_eq!(graph.replay(report.trace().unwrap(), false), [0, 1, 2, 0]);
}

#[test]
fn what_could_mislead_is_refused() {
    let graph = Graph::new(&[&[1], &[2], &[]]);
    let explorer = || Explorer::new(&graph);
    for (explorer, formula, kind) in [
        (explorer(), "G !dead", ErrorKind::Unsupported),
        (explorer(), "G !enabled(go)", ErrorKind::Unsupported),
        (explorer(), "AG true", ErrorKind::Input),
        (explorer(), "F nothing", ErrorKind::Input),
        (explorer().weak_fair("go"), "F state == 2", ErrorKind::Unsupported),
        (explorer().constraint(|&state| state < 2), "G state < 2", ErrorKind::Unsupported),
        (explorer().store(Store::Fingerprint), "G state < 2", ErrorKind::Unsupported),
        (explorer().max_depth(1), "G state < 2", ErrorKind::Incomplete(Stop::MaxDepth)),
    ] {
        assert_eq!(explorer.abstraction(|&state| state).ltl(formula).unwrap_err().kind(), kind, "{formula}");
    }
}

#[test]
fn a_panic_names_the_state() {
    let graph = Graph::new(&[&[1], &[2], &[]]);
    let in_map = Explorer::new(&graph).abstraction(|&state| [true; 2][state]).invariant(|_| true).unwrap_err();
    let in_check = Explorer::new(&graph).abstraction(|&state| state).invariant(|&state| [true; 2][state]).unwrap_err();
    for error in [in_map, in_check] {
        assert_eq!((error.kind(), error.state().unwrap().to_string()), (ErrorKind::Panic, "{state: 2}".into()));
    }
}
