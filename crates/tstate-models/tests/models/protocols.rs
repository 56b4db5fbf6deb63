//! The protocols have the sizes that TLC gives for their specifications in `tlaplus/Examples`.

use tstate::Verdict::{Holds, Unknown, Violated};
use tstate::{ErrorKind, Explorer, Report, Verdict};
use tstate_models::alternating_bit::AlternatingBit;
use tstate_models::ewd840::Ewd840;
use tstate_models::lamport_mutex::LamportMutex;
use tstate_models::paxos_commit::PaxosCommit;

use crate::naive::Naive;

fn verdicts<S>(report: &Report<S>) -> Vec<Verdict> {
    report.properties().iter().map(|property| property.verdict()).collect()
}

#[test]
fn paxos_commit() {
    let report = Explorer::new(&PaxosCommit::new(2, 3, 2)).run().unwrap();
    assert_eq!((report.assert_holds().states(), report.depth()), (1_321_761, 27));
}

#[test]
fn paxos_commit_under_symmetry() {
    let report = Explorer::new(&PaxosCommit::new(2, 3, 2)).symmetry().run().unwrap();
    assert_eq!((report.assert_holds().states(), report.unreduced_states()), (119_992, Some(1_321_761)));
}

#[test]
fn paxos_commit_agrees_with_a_search_that_packs_nothing() {
    for (managers, acceptors, ballots) in [(1, 3, 2), (3, 1, 2), (1, 5, 1), (1, 2, 3)] {
        let system = PaxosCommit::new(managers, acceptors, ballots);
        let (states, edges, _) = Naive::of(&system).counts();
        let report = Explorer::new(&system).run().unwrap();
        assert_eq!((report.assert_holds().states(), report.edges()), (states as u64, edges as u64));
        assert_eq!(Explorer::new(&system).symmetry().run().unwrap().unreduced_states(), Some(states as u128));
    }
}

#[test]
fn lamport_mutex() {
    let report = Explorer::new(&LamportMutex::new(3, 6)).run().unwrap();
    assert_eq!((report.assert_holds().states(), report.edges(), report.depth()), (724_274, 2_729_078, 60));
}

#[test]
fn ewd840() {
    let report = Explorer::new(&Ewd840::new(3)).keep_going().run().unwrap();
    assert_eq!((report.states(), verdicts(&report)), (302, vec![Holds, Holds, Holds, Violated]));
    let report = Explorer::new(&Ewd840::new(3)).stutter().property("termination-is-detected").run().unwrap();
    report.assert_holds();
}

#[test]
fn alternating_bit() {
    // Liveness says nothing of the runs that the constraint cuts off.
    let report = Explorer::new(&AlternatingBit::new(2, 2)).run().unwrap();
    assert_eq!((report.states(), verdicts(&report)), (240, vec![Holds, Unknown]));
    let report = Explorer::new(&AlternatingBit::new(2, 2)).symmetry().full_audit().count().unwrap();
    assert_eq!((report.states(), report.unreduced_states()), (120, Some(240)));
}

#[test]
fn a_size_beyond_the_types_is_an_error() {
    let errors = [
        Explorer::new(&PaxosCommit::new(1, 6, 1)).count().unwrap_err(),
        Explorer::new(&LamportMutex::new(5, 2)).count().unwrap_err(),
        Explorer::new(&Ewd840::new(40)).count().unwrap_err(),
        Explorer::new(&AlternatingBit::new(9, 2)).count().unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::OutOfRange; 4]);
}
