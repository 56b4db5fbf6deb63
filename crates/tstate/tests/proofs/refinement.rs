use fastrand::Rng;
use tstate::{ErrorKind, Explorer, Store, Verdict};

use crate::graph::Graph;

/// The image of `graph`, which it refines, with a few edges or initial states removed.
fn damaged_image(graph: &Graph, map: &[usize], size: usize, random: &mut Rng) -> Graph {
    let mut image =
        Graph { initial: graph.initial.iter().map(|&state| map[state]).collect(), edges: vec![vec![]; size] };
    for (from, targets) in graph.edges.iter().enumerate() {
        image.edges[map[from]].extend(targets.iter().map(|&to| map[to]).filter(|&to| to != map[from]));
    }
    for _ in 0..random.u8(..4) {
        image.edges[random.usize(..size)].pop();
    }
    image.initial.truncate(if random.u8(..8) == 0 { 1 } else { 2 });
    image
}

#[test]
fn verdicts_and_traces_equal_brute_force() {
    let mut lengths = [0; 3];
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let size = if seed % 40 == 0 { 2_000 } else { random.usize(1..14) };
        let graph = Graph::random(&mut random, size);
        let images = random.usize(1..=size);
        let map: Vec<_> = (0..size).map(|_| random.usize(..images)).collect();
        let specification = damaged_image(&graph, &map, images, &mut random);

        let bad_start = graph.initial.iter().find(|&&state| !specification.initial.contains(&map[state]));
        let stray_step = |path: Vec<usize>| {
            let from = path[path.len() - 1];
            let strays = |&&to: &&usize| map[to] != map[from] && !specification.edges[map[from]].contains(&map[to]);
            graph.edges[from].iter().find(strays).map(|&to| [path, vec![to]].concat())
        };
        let expected =
            bad_start.map(|&state| vec![state]).or_else(|| graph.paths(|_| true).into_iter().find_map(stray_step));

        let explorer = Explorer::new(&graph).threads(1 + seed as usize % 4);
        let report = explorer.refines(&specification, |&state| map[state]).unwrap();
        assert_eq!(report.all_hold(), expected.is_none(), "seed {seed}");
        assert_eq!(report.properties()[0].trace().map(|trace| graph.replay(trace, false)), expected, "seed {seed}");
        lengths[expected.map_or(0, |path| path.len().min(2))] += 1;
    }
    assert!(lengths.iter().all(|&count| count > 5), "the cases are too alike: {lengths:?}");
}

#[test]
fn the_report_shows_the_images() {
    let graph = Graph::new(&[&[1], &[2], &[]]);
    let specification = Graph::new(&[&[1], &[]]);
    let says = |map: fn(&usize) -> usize| Explorer::new(&graph).refines(&specification, map).unwrap().to_string();
    assert!(says(|state| state % 2).contains("the last step maps to {state: 1} -> {state: 0}, which is no step"));
    assert!(says(|_| 1).contains("this initial state maps to {state: 1}, where the specification cannot start"));
}

#[test]
fn a_partial_or_lossy_search_does_not_prove_it() {
    let graph = Graph::new(&[&[1], &[2], &[3], &[]]);
    let verdict =
        |explorer: Explorer<Graph>| explorer.refines(&graph, |&state| state).unwrap().properties()[0].verdict();
    assert_eq!(verdict(Explorer::new(&graph).max_depth(1)), Verdict::Unknown);
    assert_eq!(verdict(Explorer::new(&graph).store(Store::Fingerprint)), Verdict::ProbablyHolds);
}

#[test]
fn a_panic_in_the_mapping_or_the_specification_is_an_error() {
    let graph = Graph::new(&[&[1], &[2], &[]]);
    for known in [&[][..], &[0, 1]] {
        assert_eq!(Explorer::new(&graph).refines(&graph, |&state| known[state]).unwrap_err().kind(), ErrorKind::Panic);
    }
    let error = Explorer::new(&graph).refines(&Graph::new(&[&[1]]), |&state| state).unwrap_err();
    assert!(error.message().starts_with("in the specification: the model panicked"), "{error}");
    assert_eq!(error.trace().unwrap().steps().len(), 2);
}
