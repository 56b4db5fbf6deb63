//! The benchmark models have their published sizes, and keep their invariants.

use std::hash::Hash;

use tstate::{Explorer, System};
use tstate_models::catalogue::with_model;
use tstate_models::chain::Chain;
use tstate_models::filter::{self, Filter};
use tstate_models::paxos::{self, Paxos};
use tstate_models::two_phase::{self, TwoPhase};

use crate::naive::Naive;

fn counts<S: System<State: Clone + Eq + Hash>>(system: S, invariant: fn(&S::State) -> bool) -> (usize, usize, usize) {
    let graph = Naive::of(&system);
    assert!(graph.states.iter().all(invariant));
    graph.counts()
}

#[test]
fn two_phase_sizes() {
    assert_eq!(counts(TwoPhase::<3>, two_phase::State::is_consistent), (288, 1_145, 10));
    assert_eq!(counts(TwoPhase::<5>, two_phase::State::is_consistent), (8_832, 58_145, 16));
}

#[test]
fn filter_sizes() {
    assert_eq!(counts(Filter::<3>, filter::State::is_exclusive), (1_329, 3_168, 27));
    assert_eq!(counts(Filter::<4>, filter::State::is_exclusive), (76_342, 237_254, 59));
}

#[test]
fn paxos_sizes() {
    assert_eq!(counts(Paxos::new(2, 2), paxos::State::agrees), (3_921, 9_442, 16));
    assert_eq!(counts(Paxos::new(3, 2), paxos::State::agrees), (185_369, 491_535, 24));
}

#[test]
fn chain_sizes() {
    assert_eq!(counts(Chain::new(1), |&position| position < 1), (1, 0, 0));
    assert_eq!(counts(Chain::new(50), |&position| position < 50), (50, 49, 49));
}

#[test]
fn a_reused_buffer_gets_the_same_successors() {
    let mut buffer = Vec::new();
    for state in Naive::of(&TwoPhase::<3>).states {
        tstate::internal::successors_into(&TwoPhase::<3>, &state, &mut buffer);
        assert!(tstate::successors(&TwoPhase::<3>, &state).iter().map(|(_, next)| next).eq(&buffer));
    }
}

fn engine_counts(name: &str) -> (u64, u64, u64) {
    let report = with_model(name, |model| Explorer::new(model).run()).unwrap().unwrap();
    report.assert_holds();
    (report.states(), report.edges(), report.depth())
}

#[test]
fn a_middling_size_on_the_engine() {
    assert_eq!(engine_counts("two-phase:7"), (296_448, 2_744_705, 22));
}

#[test]
#[ignore = "a billion edges; run it with --release"]
fn the_large_sizes_on_the_engine() {
    assert_eq!(engine_counts("filter:5"), (5_748_420, 22_365_538, 107));
    assert_eq!(engine_counts("paxos:4,1"), (2_825_761, 7_721_620, 32));
    assert_eq!(engine_counts("two-phase:9"), (10_340_352, 123_558_401, 28));
    assert_eq!(engine_counts("two-phase:10"), (61_515_776, 817_760_257, 31));
}
