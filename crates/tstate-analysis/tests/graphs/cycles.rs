use tstate_analysis::attractors::minimal;
use tstate_analysis::components::components;
use tstate_analysis::cycles::{CycleOptions, Cycles, longest_path, shortest_through};
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_core::budget::Cancel;
use tstate_core::{Budget, Stop};

use crate::samples::{edges, from_edges, small};

fn cycles(graph: &Digraph, options: CycleOptions, budget: &Budget) -> Cycles {
    Cycles::new(graph, &components(graph, budget).unwrap(), options, budget).unwrap()
}

fn list(graph: &Digraph, options: CycleOptions) -> Vec<Vec<Vertex>> {
    cycles(graph, options, &Budget::unlimited()).map(Result::unwrap).collect()
}

fn simple_paths(graph: &Digraph) -> Vec<Vec<Vertex>> {
    let mut all = Vec::new();
    let mut open = graph.vertices().map(|vertex| vec![vertex]).collect::<Vec<_>>();
    while let Some(path) = open.pop() {
        let extends = |to: &Vertex| graph.successors(path[path.len() - 1]).contains(to) && !path.contains(to);
        open.extend(graph.vertices().filter(extends).map(|to| [&path[..], &[to]].concat()));
        all.push(path);
    }
    all
}

fn complete(count: u32) -> Digraph {
    Digraph::from_lists((0..count).map(|from| (0..count).filter(move |&to| to != from)))
}

#[test]
fn cycles_agree_with_brute_force() {
    let budget = &Budget::unlimited();
    for seed in 0..800 {
        let graph = &small(seed, 12);
        let self_loops = seed % 2 == 0;
        let closes = |path: &Vec<Vertex>| graph.successors(path[path.len() - 1]).contains(&path[0]);
        let rounds = simple_paths(graph).into_iter().filter(|path| closes(path) && (self_loops || path.len() > 1));
        let rounds: Vec<_> = rounds.map(|path| [&path[..], &path[..1]].concat()).collect();
        let mut all: Vec<_> = rounds.iter().filter(|cycle| cycle.iter().min() == cycle.first()).cloned().collect();
        all.sort();
        for max_length in (0..10).map(Some).chain([None]) {
            let expected = all.iter().filter(|cycle| max_length.is_none_or(|most| cycle.len() - 1 <= most));
            let found = list(graph, CycleOptions { self_loops, max_length });
            assert!(found.iter().eq(expected), "seed {seed}, length {max_length:?}");
        }
        for start in graph.vertices() {
            let found = shortest_through(graph, start, budget).unwrap();
            let shortest = rounds.iter().filter(|cycle| cycle[0] == start && cycle.len() > 2).map(Vec::len).min();
            assert_eq!(found.as_ref().map(Vec::len), shortest, "seed {seed}");
            assert!(found.is_none_or(|cycle| cycle[0] == start && rounds.contains(&cycle)), "seed {seed}");
        }
    }
}

#[test]
fn longest_paths_agree_with_brute_force() {
    for seed in 0..800 {
        let graph = small(seed, 10);
        let within = |vertex: Vertex| u64::from(vertex) % 4 != seed % 5;
        let part = from_edges(graph.vertices().end, edges(&graph).filter(|&(from, to)| within(from) && within(to)));
        let paths: Vec<_> = simple_paths(&part).into_iter().filter(|path| within(path[0])).collect();
        let found = longest_path(&graph, &within, &Budget::unlimited()).unwrap();
        let longest = paths.iter().map(Vec::len).max().unwrap_or(0);
        let expected = list(&part, CycleOptions::default()).is_empty().then_some(longest);
        assert_eq!(found.as_ref().map(Vec::len), expected, "seed {seed}");
        assert!(found.is_none_or(|path| path.is_empty() || paths.contains(&path)), "seed {seed}");
    }
}

#[test]
fn known_graphs_have_each_cycle_once() {
    let graph = from_edges(4, [(0, 1), (1, 2), (2, 1), (2, 0), (0, 3), (1, 3), (3, 2)]);
    let expected: [&[Vertex]; 5] = [&[0, 1, 2, 0], &[0, 1, 3, 2, 0], &[0, 3, 2, 0], &[1, 2, 1], &[1, 3, 2, 1]];
    assert_eq!(list(&graph, CycleOptions::default()), expected);
    let all = list(&complete(5), CycleOptions::default());
    assert_eq!(
        [2, 3, 4, 5].map(|length| all.iter().filter(|cycle| cycle.len() == length + 1).count()),
        [10, 20, 30, 24]
    );
}

#[test]
fn a_list_says_when_it_was_cut_short() {
    let cancel = Cancel::new();
    let endless = cycles(&complete(30), CycleOptions::default(), &Budget::new(None, cancel.clone(), Some(u64::MAX)));
    cancel.cancel();
    assert_eq!(endless.last(), Some(Err(Stop::Cancelled)));
}

#[test]
fn a_million_steps_fit_a_small_stack() {
    const N: u32 = 1_000_000;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(256 << 10).build().unwrap();
    pool.install(|| {
        let budget = &Budget::unlimited();
        let chain = Digraph::from_lists((1..=N).map(|next| (next < N).then_some(next)));
        let parts = components(&chain, budget).unwrap();
        assert_eq!(parts.count(), N as usize);
        assert!(minimal(&chain, &parts, budget).unwrap().iter().eq([[N - 1]]));
        assert!(list(&chain, CycleOptions::default()).is_empty());
        assert!(longest_path(&chain, &|_| true, budget).unwrap().unwrap().into_iter().eq(0..N));

        let ring = Digraph::from_lists((1..=N).map(|next| [next % N]));
        assert_eq!(components(&ring, budget).unwrap().count(), 1);
        assert!(list(&ring, CycleOptions::default()) == [(0..N).chain([0]).collect::<Vec<_>>()]);
    });
}

#[test]
fn starts_that_close_no_cycle_do_not_each_search_the_graph() {
    // In this ring each low vertex lies between two high ones, and leads on to all the later vertices.
    const N: u32 = 200_000;
    let visit = |step: u32| if step.is_multiple_of(2) { step / 2 } else { N / 2 + step / 2 };
    let ring = from_edges(N, (0..N).map(|step| (visit(step), visit((step + 1) % N))));
    assert_eq!(list(&ring, CycleOptions::default()).len(), 1);
}
