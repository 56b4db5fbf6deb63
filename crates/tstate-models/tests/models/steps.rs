//! Step invariants, quantifiers, refinement, views and contents, on the protocols.

use tstate::{Explorer, Pack, Sink, System};
use tstate_models::alternating_bit::AlternatingBit;
use tstate_models::ewd840::{self, Ewd840};
use tstate_models::lamport_mutex::LamportMutex;
use tstate_models::paxos_commit::{self, PaxosCommit};

#[test]
fn clocks_never_go_back_and_a_trace_names_the_message() {
    let report = Explorer::new(&LamportMutex::new(2, 3))
        .step_invariant_text("clocks", "forall(i in 0..len(p), p[i].clock' >= p[i].clock)")
        .step_invariant_text("entry", "forall(i in 0..2, !p[i].critical && p[i].critical' -> taken(enter(i)))")
        .invariant_text("one request", "forall(from in network, forall(q in from, count(m in q, m == Request) <= 1))")
        .step_invariant_text("frozen", "p[1].clock' == p[1].clock")
        .keep_going()
        .run()
        .unwrap();
    let failing = report.properties().iter().filter(|property| property.verdict() != tstate::Verdict::Holds);
    assert_eq!(failing.map(|property| property.name()).collect::<Vec<_>>(), ["frozen"]);
    let last = &report.assert_violated("frozen").steps()[2];
    assert_eq!(last.contents().unwrap().to_string(), "{from: 0, message: Request(1)}");
}

#[test]
fn only_a_send_changes_the_value_sent() {
    let protocol = AlternatingBit::new(2, 2);
    let explorer = Explorer::new(&protocol).symmetry().full_audit();
    let explorer = explorer.step_invariant_text("kept", "sent' == sent || taken(send)");
    let explorer = explorer.invariant_text("current", "forall(m in messages, m.bit == sent_bit => m.value == sent)");
    assert_eq!(explorer.run().unwrap().assert_holds().states(), 120);
}

/// What any commit protocol must do. Each manager is 0 working, 1 prepared, 2 committed or 3 aborted.
struct Commit {
    may_abort: bool,
}

impl System for Commit {
    type State = [u8; 2];

    fn init(&self, out: &mut Sink<[u8; 2]>) {
        out.push([0; 2]);
    }

    fn succ(&self, managers: &[u8; 2], out: &mut Sink<[u8; 2]>) {
        for (id, &own) in managers.iter().enumerate() {
            let can_commit = own == 1 && managers.iter().all(|other| (1..=2).contains(other));
            let can_abort = own < 2 && self.may_abort && !managers.contains(&2);
            for (next, _) in [(1, own == 0), (2, can_commit), (3, can_abort)].into_iter().filter(|step| step.1) {
                out.push(std::array::from_fn(|other| if other == id { next } else { managers[other] }));
            }
        }
    }
}

#[test]
fn paxos_commit_refines_a_commit_under_symmetry() {
    let managers = |s: &paxos_commit::State| [0, 1].map(|id| s.field(&[0, id]).unwrap() as u8);
    let report = Explorer::new(&PaxosCommit::new(2, 1, 1))
        .symmetry()
        .keep_going()
        .declared_properties()
        .invariant_text("decided", "exists(r in rm, r == Committed) -> exists(m in sent, m == Commit)")
        .refinement("commits", &Commit { may_abort: true }, managers)
        .refinement("never aborts", &Commit { may_abort: false }, managers)
        .run()
        .unwrap();
    let verdicts: Vec<_> = report.properties().iter().map(|property| property.verdict().to_string()).collect();
    assert_eq!(verdicts, ["holds", "holds", "holds", "violated"]);
}

#[derive(Clone, Pack)]
struct Counted {
    ring: ewd840::State,
    steps: u32,
}

/// The ring, with a count of its steps that makes it endless.
struct Counting(Ewd840);

impl System for Counting {
    type State = Counted;

    fn init(&self, out: &mut Sink<Counted>) {
        out.nest(|own| self.0.init(own), |ring| Counted { ring, steps: 0 });
    }

    fn succ(&self, s: &Counted, out: &mut Sink<Counted>) {
        out.nest(|own| self.0.succ(&s.ring, own), |ring| Counted { ring, steps: s.steps + 1 });
    }
}

#[test]
fn a_view_gives_the_ring_its_published_size_again() {
    let report = Explorer::new(&Counting(Ewd840::new(3)))
        .view(["steps"], |s| Counted { steps: 0, ..*s })
        .ltl("ends", "<>[] ring.active = {}")
        .run()
        .unwrap();
    assert!(report.states() == 302 && report.assert_violated("ends").closes_up_to_view(), "{report}");
}
