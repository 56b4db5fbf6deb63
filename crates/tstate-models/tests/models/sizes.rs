//! The textbook systems' graphs, by a search that does not use the engine.

use tstate::System;
use tstate_models::chang_roberts::ChangRoberts;
use tstate_models::dijkstra::Dijkstra;
use tstate_models::flicker::Flicker;
use tstate_models::landing_gear::LandingGear;
use tstate_models::leader::Leader;
use tstate_models::pairs::{Node, Pairs};
use tstate_models::privileges::Privileges;

use crate::naive::Naive;

#[test]
fn small_systems() {
    assert_eq!(Naive::of(&Leader).counts(), (3, 9, 1));
    assert_eq!(Naive::of(&Flicker).successors, [vec![0, 1], vec![2], vec![2]]);
    assert_eq!(Naive::of(&LandingGear::default()).counts(), (6, 12, 3));
    assert_eq!(Naive::of(&Privileges::new(8)).counts(), (256, 1_280, 0));
}

#[test]
fn pairs_visits_each_pair_once_and_ends_properly() {
    let program = Pairs::new(10);
    let graph = Naive::of(&Pairs::new(10));
    let visits = graph.states.iter().filter(|s| s.pc == Node::Visit).map(|s| (s.i, s.j));
    assert!(visits.eq((0..10).flat_map(|i| (i + 1..10).map(move |j| (i, j)))));
    let end = graph.states.last().unwrap();
    assert!(end.visited == 45 && program.is_proper_end(end));
}

#[test]
fn chang_roberts() {
    for (n, counts, dead_ends) in [(3, (54, 81, 3), 6), (4, (484, 960, 5), 24), (5, (5_385, 13_235, 7), 120)] {
        let graph = Naive::of(&ChangRoberts::new(n));
        assert_eq!(graph.counts(), counts);
        assert_eq!(graph.successors.iter().filter(|targets| targets.is_empty()).count(), dead_ends);
    }
}

#[test]
fn dijkstra() {
    for (n, k, states, edges) in [(4, 4, 256, 640), (5, 3, 243, 729), (5, 4, 1_024, 3_328), (6, 6, 46_656, 202_176)] {
        assert_eq!(Naive::of(&Dijkstra::new(n, k)).counts(), (states, edges, 0));
    }
}
