use tstate_analysis::attractors::{AttractorKind, Basin, Basins, ClosedSets, is_closed, kind, minimal};
use tstate_analysis::components::components;
use tstate_analysis::digraph::{Digraph, Vertex};
use tstate_core::Budget;

use crate::samples::{edges, from_edges, small};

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
        let basins = Basins::new(graph, &reversed, &found, budget).unwrap();
        let can_reach = |set| grow(graph, set, |set, next| set & next != 0);
        for (number, &set) in (0..).zip(&least) {
            let others = least.iter().sum::<u32>() - set;
            let expected = [
                (Basin::Possible, can_reach(set)),
                (Basin::Exclusive, can_reach(set) & !can_reach(others)),
                (Basin::Inevitable, grow(graph, set, |set, next| next != 0 && set & next == next)),
            ];
            for (basin, set) in expected {
                assert_eq!(basins.of(number, basin, &reversed, budget), Ok(vertices_of(set)), "seed {seed} {basin:?}");
                let size = basins.size(number, basin, [graph, &reversed], &parts, budget);
                assert_eq!(size, Ok(set.count_ones().into()), "seed {seed} {basin:?}");
            }
        }
    }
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
