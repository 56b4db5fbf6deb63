use std::collections::BTreeSet;
use std::time::Duration;

use num_bigint::BigUint;
use tstate_analysis::automorphisms::{Group, Keep, Listing, automorphisms};
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_core::budget::Cancel;
use tstate_core::{Budget, Stop};

use crate::samples::{edges, from_edges, to_petgraph};

type Edges = Vec<(Vertex, Vertex)>;

fn group_of(graph: &Digraph, keep: Keep) -> Group {
    automorphisms(graph, keep, &Budget::unlimited()).unwrap()
}

fn elements(group: &Group) -> impl Iterator<Item = Vec<Vertex>> {
    let mut listing = Listing::default();
    std::iter::from_fn(move || listing.next(group))
}

fn permutations(count: u32) -> Vec<Vec<Vertex>> {
    (0..count).fold(vec![vec![]], |shorter, new| {
        let insert = |old: &Vec<Vertex>, at: usize| [&old[..at], &[new], &old[at..]].concat();
        shorter.iter().flat_map(|old| (0..=old.len()).map(move |at| insert(old, at))).collect()
    })
}

/// A few random edges, with their images under the powers of a random permutation.
fn symmetric(rng: &mut fastrand::Rng, count: u32) -> Digraph {
    let mut turn: Vec<Vertex> = (0..count).collect();
    rng.shuffle(&mut turn);
    let both_ways = rng.bool();
    let mut all = Edges::new();
    for _ in 0..rng.u32(0..=4) {
        let first = (rng.u32(..count), rng.u32(..count));
        let next = |&(a, b): &(u32, u32)| Some((turn[a as usize], turn[b as usize])).filter(|&edge| edge != first);
        all.extend(std::iter::successors(Some(first), next));
    }
    from_edges(count, all.iter().flat_map(|&(a, b)| [(a, b), if both_ways { (b, a) } else { (a, b) }]))
}

/// The undirected graph of `edges`, with its vertices shuffled.
fn shuffled(edges: &[(Vertex, Vertex)], seed: u64) -> Digraph {
    let count = edges.iter().map(|&(a, b)| a.max(b) + 1).max().unwrap();
    let mut name: Vec<Vertex> = (0..count).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut name);
    from_edges(
        count,
        edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).map(|(a, b)| (name[a as usize], name[b as usize])),
    )
}

fn disjoint<'a>(parts: impl IntoIterator<Item = &'a Edges>) -> Edges {
    let mut all = Edges::new();
    let mut first = 0;
    for part in parts {
        all.extend(part.iter().map(|&(a, b)| (first + a, first + b)));
        first += part.iter().map(|&(a, b)| a.max(b) + 1).max().unwrap();
    }
    all
}

fn ring(count: u32) -> Edges {
    (0..count).map(|vertex| (vertex, (vertex + 1) % count)).collect()
}

fn factorial(count: u32) -> BigUint {
    (1..=count).map(BigUint::from).product()
}

#[test]
fn small_groups_agree_with_brute_force() {
    for seed in 0..1200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = rng.u32(1..=6);
        let graph = symmetric(&mut rng, count);
        let labels: Vec<u64> = (0..graph.edge_count()).map(|_| u64::from(seed % 4 == 1 && rng.u8(..4) == 0)).collect();
        let colours: Vec<u32> = (0..count).map(|_| u32::from(seed % 4 == 2 && rng.bool())).collect();
        let initial_count = if seed % 4 == 3 { rng.u32(..count) } else { 0 };
        let label = |edge: usize| labels[edge];
        let keep = Keep { labels: Some(&label), initial_count: initial_count as usize, colours: Some(&colours) };
        let group = group_of(&graph, keep);

        let steps: BTreeSet<_> = edges(&graph).zip(&labels).collect();
        let class = |vertex: Vertex| (colours[vertex as usize], vertex < initial_count);
        let mut expected = BTreeSet::new();
        for map in permutations(count) {
            let holds = graph.vertices().all(|vertex| class(vertex) == class(map[vertex as usize]))
                && steps.iter().all(|&((a, b), label)| steps.contains(&((map[a as usize], map[b as usize]), label)));
            assert_eq!(group.contains(&map), holds, "seed {seed}");
            expected.extend(holds.then_some(map));
        }
        assert_eq!(group.order().to_u128(), Some(expected.len() as u128), "seed {seed}");
        let mut listed: Vec<_> = elements(&group).collect();
        listed.sort();
        assert!(listed.iter().eq(&expected), "seed {seed}");
        for vertex in graph.vertices() {
            let orbit: BTreeSet<_> = expected.iter().map(|map| map[vertex as usize]).collect();
            assert!(group.orbits().of(group.orbit_of(vertex)).iter().eq(&orbit), "seed {seed}");
        }
        let between: BTreeSet<_> = edges(&graph).map(|(a, b)| (group.orbit_of(a), group.orbit_of(b))).collect();
        assert!(edges(&group.quotient(&graph, &Budget::unlimited()).unwrap()).eq(between), "seed {seed}");
    }
}

#[test]
fn regular_graphs_agree_with_petgraph() {
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = rng.u32(7..=12);
        let mut all = BTreeSet::new();
        for _ in 0..rng.u32(1..=2) {
            let mut next: Vec<Vertex> = (0..count).collect();
            rng.shuffle(&mut next);
            all.extend((0..count).zip(next).flat_map(|(a, b)| [(a, b), (b, a)]));
        }
        let graph = from_edges(count, all);
        let copy = &to_petgraph(&graph);
        let mut nodes = |_: &(), _: &()| true;
        let mut links = |_: &(), _: &()| true;
        let expected = petgraph::algo::subgraph_isomorphisms_iter(&copy, &copy, &mut nodes, &mut links).unwrap();
        let expected: BTreeSet<Vec<Vertex>> = expected.map(|map| map.iter().map(|&v| v as Vertex).collect()).collect();
        let group = group_of(&graph, Keep::default());
        assert_eq!(group.order().to_u128(), Some(expected.len() as u128), "seed {seed}");
        assert!(elements(&group).collect::<BTreeSet<_>>() == expected, "seed {seed}");
    }
}

#[test]
fn graphs_that_refinement_cannot_tell_apart_are_not_swapped() {
    let torus = |steps: &[(u32, u32)]| -> Edges {
        let step = |v: u32, &(x, y): &(u32, u32)| (v, (v / 4 + x) % 4 * 4 + (v + y) % 4);
        (0..16).flat_map(|v| steps.iter().map(move |by| step(v, by))).collect()
    };
    let rook = torus(&[(0, 1), (0, 2), (1, 0), (2, 0)]);
    let shrikhande = torus(&[(0, 1), (1, 0), (1, 1)]);
    let union = disjoint([&rook, &shrikhande].repeat(6));
    let expected = BigUint::from(1152_u32 * 192).pow(6) * factorial(6).pow(2);
    for seed in 0..20 {
        let group = group_of(&shuffled(&union, seed), Keep::default());
        assert_eq!((group.order().to_string(), group.orbits().count()), (expected.to_string(), 2), "seed {seed}");
    }
}

#[test]
fn large_sparse_graphs_have_their_known_groups() {
    const N: u32 = 30_000;
    let number = BigUint::from;
    let mixed = disjoint([&ring(3), &ring(4)].repeat(4000));
    let cases: [(&str, Edges, BigUint, usize); 6] = [
        ("star", (1..=N).map(|leaf| (0, leaf)).collect(), factorial(N), 2),
        ("path", (1..100_000).map(|v| (v - 1, v)).collect(), number(2_u32), 50_000),
        ("ring", ring(100_000), number(200_000), 1),
        ("binary tree", (1..(1 << 16) - 1).map(|v| ((v - 1) / 2, v)).collect(), number(2).pow((1 << 15) - 1), 16),
        ("star of stars", (1..=40_200).map(|v| ((v - 1) / 200, v)).collect(), factorial(200).pow(201), 3),
        ("triangles and squares", mixed, number(6 * 8).pow(4000) * factorial(4000).pow(2), 2),
    ];
    for (name, edges, order, orbits) in cases {
        let group = group_of(&shuffled(&edges, 1), Keep::default());
        assert!(group.order().to_string() == order.to_string(), "{name}");
        assert_eq!(group.orbits().count(), orbits, "{name}");
        assert!(elements(&group).take(3).all(|element| group.contains(&element)), "{name}");
    }
}

#[test]
fn a_map_that_is_no_bijection_is_no_member() {
    let group = group_of(&from_edges(2, []), Keep::default());
    assert_eq!([&[1, 0][..], &[0, 0], &[0, 2], &[0]].map(|map| group.contains(map)), [true, false, false, false]);
}

#[test]
fn a_time_limit_gives_no_group() {
    let budget = Budget::new(Some(Duration::ZERO), Cancel::new(), Some(u64::MAX));
    assert_eq!(automorphisms(&shuffled(&ring(9), 0), Keep::default(), &budget).err(), Some(Stop::Time));
}
