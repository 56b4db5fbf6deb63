use tstate_analysis::components::components;
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_core::budget::Cancel;
use tstate_core::{Budget, Stop};

use crate::samples::{edges, large, pool, small, to_petgraph};

fn agrees_with_petgraph(graph: &Digraph, pools: &[rayon::ThreadPool], case: &str) {
    let sccs = petgraph::algo::kosaraju_scc(&to_petgraph(graph));
    let mut expected: Vec<Vec<Vertex>> =
        sccs.iter().map(|scc| scc.iter().map(|v| v.index() as u32).collect()).collect();
    expected.iter_mut().for_each(|members| members.sort());
    expected.sort();
    for pool in pools {
        let found = pool.install(|| components(graph, &Budget::unlimited())).unwrap();
        let members = pool.install(|| found.members(&Budget::unlimited())).unwrap();
        assert!(members.iter().eq(&expected), "{case} on {} threads", pool.current_num_threads());
        assert!(expected.iter().zip(0..).all(|(members, number)| found.of(members[0]) == number), "{case}");
    }
}

#[test]
fn random_graphs_agree_with_petgraph() {
    let pools = [pool(1), pool(3)];
    (0..500).for_each(|seed| agrees_with_petgraph(&small(seed, 40), &pools, &format!("small seed {seed}")));
    (0..60).for_each(|seed| agrees_with_petgraph(&large(seed), &pools, &format!("large seed {seed}")));
}

#[test]
fn deep_graphs_agree_with_petgraph() {
    const N: u32 = 200_000;
    type Successors = fn(u32) -> Vec<u32>;
    let shapes: [(&str, Successors); 5] = [
        ("ring", |v| vec![(v + 1) % N]),
        ("ring against the numbering", |v| vec![(v + N - 1) % N, if v == 61 * 3000 { 0 } else { v }]),
        ("chain of pairs", |v| vec![v ^ 1, (v + 1).min(N - 1)]),
        ("chain against the numbering", |v| vec![v.saturating_sub(1)]),
        ("two-way path", |v| vec![v.saturating_sub(1), (v + 1).min(N - 1)]),
    ];
    for (name, successors) in shapes {
        agrees_with_petgraph(&Digraph::from_lists((0..N).map(successors)), &[pool(2)], name);
    }
    agrees_with_petgraph(&Digraph::from_parts(vec![0], vec![]), &[pool(2)], "no vertices");
}

#[test]
fn threads_that_race_for_many_small_components_agree_with_petgraph() {
    const N: u32 = 60_000;
    for size in [2, 30, 1000] {
        // Rings whose members lie far apart, so that every block has a share of each. Each leads to a later ring.
        let rings = N / size;
        let later = |v: u32| (v.is_multiple_of(5) && v % rings < rings / 2).then_some(v % rings + rings / 2);
        let graph = Digraph::from_lists((0..N).map(|v| [(v + rings) % N].into_iter().chain(later(v))));
        agrees_with_petgraph(&graph, &[pool(2), pool(8)], &format!("rings of {size}"));
    }
}

#[test]
fn reversing_turns_every_edge_round() {
    for seed in 0..12 {
        let graph = if seed < 6 { small(seed, 30) } else { large(seed) };
        let mut lists = vec![Vec::new(); graph.vertex_count()];
        edges(&graph).for_each(|(from, to)| lists[to as usize].push(from));
        let expected = Digraph::from_lists(lists);
        for threads in [1, 3] {
            assert!(pool(threads).install(|| graph.reversed(&Budget::unlimited())).unwrap() == expected, "seed {seed}");
        }
    }
}

#[test]
fn a_spent_budget_gives_no_answer() {
    let graph = large(1);
    let cancel = Cancel::new();
    cancel.cancel();
    for (budget, stop) in [
        (Budget::new(None, cancel, Some(u64::MAX)), Stop::Cancelled),
        (Budget::new(None, Cancel::new(), Some(1000)), Stop::Memory),
    ] {
        assert_eq!(components(&graph, &budget).err(), Some(stop));
        assert_eq!(graph.reversed(&budget).err(), Some(stop));
    }
}
