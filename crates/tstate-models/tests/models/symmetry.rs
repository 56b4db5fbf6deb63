//! The symmetric models have the right numbers of classes.

use std::collections::HashSet;

use tstate::Explorer;
use tstate_models::paxos::{Acceptor, Message, Paxos, Proposal, State};
use tstate_models::two_phase::TwoPhase;

use crate::naive::Naive;

fn check_two_phase<const N: usize>(classes: u64) {
    let report = Explorer::new(&TwoPhase::<N>).symmetry().run().unwrap();
    let states = [6u128, 4, 2].map(|base| base.pow(N as u32)).iter().sum();
    assert_eq!((report.assert_holds().states(), report.unreduced_states()), (classes, Some(states)));
}

#[test]
fn two_phase_commit() {
    check_two_phase::<3>(80);
    check_two_phase::<5>(314);
    check_two_phase::<20>(54_922);
}

const ORDERS: [[u8; 3]; 6] = [[0, 1, 2], [1, 0, 2], [0, 2, 1], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

fn renamed(state: &State, acceptors: [u8; 3], values: [u8; 3]) -> (Vec<Acceptor>, Vec<Message>) {
    let rename = |proposal: &mut Proposal| proposal.value = values[usize::from(proposal.value)];
    let mut moved = state.acceptors.clone();
    for (old, new) in state.acceptors.iter().zip(acceptors) {
        moved[usize::from(new)] = *old;
    }
    moved.iter_mut().flat_map(|acceptor| &mut acceptor.accepted).for_each(rename);
    let mut sent = Vec::from_iter(state.sent.iter().copied());
    for message in &mut sent {
        if let Message::Promise { acceptor, .. } | Message::Accept { acceptor, .. } = message {
            *acceptor = acceptors[usize::from(*acceptor)];
        }
        if let Message::Promise { accepted: Some(proposal), .. }
        | Message::Propose(proposal)
        | Message::Accept { proposal, .. } = message
        {
            rename(proposal);
        }
    }
    sent.sort_unstable();
    (moved, sent)
}

#[test]
fn paxos_agrees_with_brute_force_orbits() {
    for (ballots, values, value_orders) in [(1, 1, 1), (2, 2, 2), (2, 3, 6), (3, 1, 1)] {
        let paxos = Paxos::new(ballots, values);
        let states = Naive::of(&paxos).states;
        let least = |state| {
            ORDERS.iter().flat_map(|&a| ORDERS[..value_orders].iter().map(move |&v| renamed(state, a, v))).min()
        };
        let orbits = states.iter().map(least).collect::<HashSet<_>>().len();
        let report = Explorer::new(&paxos).symmetry().full_audit().run().unwrap();
        let found = (report.assert_holds().states(), report.unreduced_states());
        assert_eq!(found, (orbits as u64, Some(states.len() as u128)), "paxos:{ballots},{values}");
    }
}
