use std::collections::BTreeSet;

use tstate_analysis::attractors::{AttractorKind, Basin, Basins, ClosedSets, is_closed, kind, minimal};
use tstate_analysis::components::components;
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_core::Budget;

use crate::samples::{edges, from_edges, large, pool, small};

fn vertices_of(set: u32) -> Vec<Vertex> {
    (0..32).filter(|vertex| set >> vertex & 1 == 1).collect()
}

/// Grows `set` by each vertex that `joins` accepts, given the set and the vertex's successors, until none is left.
fn grow(graph: &Digraph, mut set: u32, joins: fn(u32, u32) -> bool) -> u32 {
    for vertex in graph.vertices().flat_map(|_| graph.vertices()) {
        let successors = graph.successors(vertex).iter().fold(0, |all, to| all | 1 << to);
        set |= u32::from(joins(set, successors)) << vertex;
    }
    set
}

#[test]
fn closed_sets_minimal_ones_and_basins_agree_with_brute_force() {
    let budget = &Budget::unlimited();
    let pool = &pool(1);
    for seed in 0..600 {
        let graph = &small(seed, 9);
        let parts = components(graph, budget).unwrap();
        let subsets = 0..1_u32 << graph.vertex_count();
        let stays = |&set: &u32| set != 0 && edges(graph).all(|(from, to)| set >> from & 1 <= set >> to & 1);
        assert!(subsets.clone().all(|set| is_closed(graph, vertices_of(set)) == stays(&set)), "seed {seed}");
        let closed: Vec<u32> = subsets.filter(stays).collect();

        let mut listing = ClosedSets::new(graph, &parts, budget).unwrap();
        let mut listed: Vec<_> = std::iter::from_fn(|| listing.next(graph)).collect();
        listed.sort_by_key(|set| set.iter().map(|vertex| 1_u32 << vertex).sum::<u32>());
        assert!(listed.into_iter().eq(closed.iter().copied().map(vertices_of)), "seed {seed}");
        assert_eq!(listing.next(graph), None, "seed {seed}");

        let mut least = closed.clone();
        least.retain(|&set| closed.iter().all(|&other| other == set || other & set != other));
        least.sort_by_key(|set| set.trailing_zeros());
        let found = minimal(graph, &parts, budget).unwrap();
        assert!(found.iter().eq(least.iter().copied().map(vertices_of)), "seed {seed}");

        let reversed = graph.reversed(budget).unwrap();
        let basins = Basins::new([graph, &reversed], &found, pool, budget).unwrap();
        let can_reach = |set| grow(graph, set, |set, next| set & next != 0);
        for (number, &set) in (0..).zip(&least) {
            let others = least.iter().sum::<u32>() - set;
            let expected = [
                (Basin::Possible, can_reach(set)),
                (Basin::Exclusive, can_reach(set) & !can_reach(others)),
                (Basin::Inevitable, grow(graph, set, |set, next| next != 0 && set & next == next)),
            ];
            for (basin, set) in expected {
                assert_eq!(
                    basins.of(number, basin, &reversed, pool, budget),
                    Ok(vertices_of(set)),
                    "seed {seed} {basin:?}"
                );
                let size = basins.size(number, basin, &reversed, &parts, pool, budget);
                assert_eq!(size, Ok(set.count_ones().into()), "seed {seed} {basin:?}");
            }
        }
    }
}

/// `members`, and each vertex that joins once `needed` of its edges lead into the set.
fn backwards(reversed: &Digraph, members: &[Vertex], needed: impl Fn(Vertex) -> usize) -> Vec<Vertex> {
    let mut counts = vec![0; reversed.vertex_count()];
    let mut set: BTreeSet<_> = members.iter().copied().collect();
    let mut stack = members.to_vec();
    while let Some(vertex) = stack.pop() {
        for &from in reversed.successors(vertex) {
            counts[from as usize] += 1;
            stack.extend((counts[from as usize] == needed(from) && set.insert(from)).then_some(from));
        }
    }
    set.into_iter().collect()
}

#[test]
fn the_basins_of_large_graphs_agree_with_a_plain_search() {
    let budget = &Budget::unlimited();
    let pool = &pool(3);
    let tree = Digraph::from_lists(
        (0..60_000_u32).map(|v| (v > 2).then_some(v / 3).into_iter().chain((v % 7 == 6).then_some(v / 2))),
    );
    for (case, graph) in (0..8).map(large).chain([tree]).enumerate() {
        let (parts, reversed) = pool.install(|| (components(&graph, budget).unwrap(), graph.reversed(budget).unwrap()));
        let found = pool.install(|| minimal(&graph, &parts, budget)).unwrap();
        let basins = Basins::new([&graph, &reversed], &found, pool, budget).unwrap();
        for number in [0, found.count() as u32 - 1] {
            let possible = backwards(&reversed, found.of(number), |_| 1);
            let others: Vec<_> = (0..).zip(found.iter()).filter(|own| own.0 != number).map(|own| own.1[0]).collect();
            let elsewhere = backwards(&reversed, &others, |_| 1);
            let exclusive = possible.iter().copied().filter(|own| elsewhere.binary_search(own).is_err()).collect();
            let inevitable = backwards(&reversed, found.of(number), |from| graph.edges(from).len());
            for (basin, set) in
                [(Basin::Possible, possible), (Basin::Exclusive, exclusive), (Basin::Inevitable, inevitable)]
            {
                let size = basins.size(number, basin, &reversed, &parts, pool, budget);
                assert_eq!(size, Ok(set.len() as u64), "case {case} {basin:?}");
                assert!(basins.of(number, basin, &reversed, pool, budget) == Ok(set), "case {case} {basin:?}");
            }
        }
    }
}

#[test]
fn basins_can_be_asked_for_from_the_tasks_of_another_pool() {
    const SOURCES: Vertex = 50_000;
    let budget = &Budget::unlimited();
    let own = &pool(1);
    let graph = from_edges(SOURCES + 2, (0..SOURCES).flat_map(|from| [(from, SOURCES), (from, SOURCES + 1)]));
    let parts = components(&graph, budget).unwrap();
    let reversed = graph.reversed(budget).unwrap();
    let found = minimal(&graph, &parts, budget).unwrap();
    let basins = Basins::new([&graph, &reversed], &found, own, budget).unwrap();
    let size = |number: u32| basins.size(number, Basin::Possible, &reversed, &parts, own, budget).unwrap();
    // The one thread starts on the second call while it waits in the first.
    let sizes = pool(1).join(|| size(0), || size(1));
    assert_eq!(sizes, (u64::from(SOURCES) + 1, u64::from(SOURCES) + 1));
}

#[test]
fn a_cyclic_attractor_is_told_from_both_kinds_of_fixed_state() {
    let graph = from_edges(7, [(0, 1), (1, 0), (1, 2), (2, 3), (3, 4), (4, 2), (0, 5), (5, 5), (1, 6)]);
    let budget = Budget::unlimited();
    let found = minimal(&graph, &components(&graph, &budget).unwrap(), &budget).unwrap();
    let found: Vec<_> = found.iter().map(|members| (members, kind(&graph, members))).collect();
    let expected: [(&[Vertex], _); 3] =
        [(&[2, 3, 4], AttractorKind::Cyclic), (&[5], AttractorKind::FixedPoint), (&[6], AttractorKind::DeadEnd)];
    assert_eq!(found, expected);
}
