//! Three voters and their leader: small enough to list every cycle and symmetry.

use std::collections::BTreeSet;

use tstate::{Pack, Sink, Spec, System};

/// A step keeps the leader, or makes another voter leader.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leader;

/// A voter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
#[non_exhaustive]
pub enum Voter {
    /// The first leader.
    A,
    /// The second voter.
    B,
    /// The third voter.
    C,
}

/// Who leads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
#[non_exhaustive]
pub struct State {
    /// A set, so that having one leader is a fact to check.
    pub leaders: BTreeSet<Voter>,
}

const VOTERS: [Voter; 3] = [Voter::A, Voter::B, Voter::C];

impl System for Leader {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State { leaders: [Voter::A].into() });
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        out.step("keep", s.clone());
        for (i, voter) in VOTERS.into_iter().enumerate() {
            if !s.leaders.contains(&voter) {
                out.step(("elect", i), State { leaders: [voter].into() });
            }
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity("leader")
            .no_assertions()
            .invariant("never-two-leaders", |s| s.leaders.len() < 2)
            .deadlock_free()
            .action("keep");
        for (i, (name, voter)) in ["a_leads", "b_leads", "c_leads"].into_iter().zip(VOTERS).enumerate() {
            spec.proposition(name, move |s| s.leaders.contains(&voter)).action(("elect", i));
        }
    }
}
