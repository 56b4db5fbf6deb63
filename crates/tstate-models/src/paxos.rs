//! Single-decree Paxos, after Lamport's specification. Its states live on the heap and vary in size.

use std::collections::BTreeSet;

use tstate::{Pack, Sink, Spec, Symmetric, System};

/// The most ballots, and the most values, that a state has room for.
pub(crate) const MAX_CHOICES: u8 = 8;

const ACCEPTORS: usize = 3;
const QUORUMS: [[u8; 2]; 3] = [[0, 1], [0, 2], [1, 2]];

/// Three acceptors that choose a value. A step that would send nothing new is left out.
#[derive(Clone, Copy, Debug)]
pub struct Paxos {
    ballots: u8,
    values: u8,
}

/// A value, as proposed in a ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub struct Proposal {
    /// The ballot.
    #[pack(max = MAX_CHOICES - 1)]
    pub ballot: u8,
    /// The value.
    #[pack(max = MAX_CHOICES - 1)]
    #[symmetric(id = "value")]
    pub value: u8,
}

/// What an acceptor remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub struct Acceptor {
    /// The highest ballot that it has taken part in.
    #[pack(max = MAX_CHOICES - 1)]
    pub promised: Option<u8>,
    /// The last proposal that it accepted.
    pub accepted: Option<Proposal>,
}

/// A message, which stays once sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub enum Message {
    /// Phase 1a: a leader opens a ballot.
    #[non_exhaustive]
    Prepare {
        /// The ballot.
        #[pack(max = MAX_CHOICES - 1)]
        ballot: u8,
    },
    /// Phase 1b: an acceptor promises to ignore lower ballots.
    #[non_exhaustive]
    Promise {
        /// The sender.
        #[pack(max = ACCEPTORS - 1)]
        #[symmetric(id = "acceptor")]
        acceptor: u8,
        /// The ballot that it joins.
        #[pack(max = MAX_CHOICES - 1)]
        ballot: u8,
        /// The last proposal that it accepted.
        accepted: Option<Proposal>,
    },
    /// Phase 2a: a leader proposes a value.
    Propose(Proposal),
    /// Phase 2b: an acceptor votes.
    #[non_exhaustive]
    Accept {
        /// The sender.
        #[pack(max = ACCEPTORS - 1)]
        #[symmetric(id = "acceptor")]
        acceptor: u8,
        /// What it votes for.
        proposal: Proposal,
    },
}

/// The acceptors and the network.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
#[non_exhaustive]
pub struct State {
    /// The three acceptors.
    #[symmetric(index = "acceptor")]
    pub acceptors: Vec<Acceptor>,
    /// Every message sent so far.
    pub sent: BTreeSet<Message>,
}

impl State {
    /// The invariant: at most one value is chosen.
    pub fn agrees(&self) -> bool {
        let mut chosen = self.chosen();
        chosen.next().is_none_or(|first| chosen.all(|value| value == first))
    }

    /// The value of each proposal that a quorum has accepted.
    fn chosen(&self) -> impl Iterator<Item = u8> {
        self.sent.iter().filter_map(|message| {
            let &Message::Propose(proposal) = message else { return None };
            let accepts = |&acceptor: &u8| self.sent.contains(&Message::Accept { acceptor, proposal });
            QUORUMS.iter().any(|quorum| quorum.iter().all(accepts)).then_some(proposal.value)
        })
    }

    fn sending(&self, message: Message) -> Self {
        let mut next = self.clone();
        next.sent.insert(message);
        next
    }
}

impl Paxos {
    /// Paxos with the given numbers of ballots and values. More than 8 of either ends a run with a range error.
    pub fn new(ballots: u8, values: u8) -> Self {
        Self { ballots, values }
    }

    /// Proposes each value that the promises of some quorum allow, unless `ballot` has its proposal already.
    fn propose(&self, s: &State, ballot: u8, out: &mut Sink<State>) {
        let mut promises = [None; ACCEPTORS];
        for message in &s.sent {
            match *message {
                Message::Promise { acceptor, ballot: joined, accepted } if joined == ballot => {
                    promises[usize::from(acceptor)] = Some(accepted);
                }
                Message::Propose(proposal) if proposal.ballot == ballot => return,
                _ => {}
            }
        }
        for value in 0..self.values {
            let allows = |quorum: &[u8; 2]| match quorum.map(|acceptor| promises[usize::from(acceptor)]) {
                [Some(one), Some(other)] => one.max(other).is_none_or(|latest| latest.value == value),
                _ => false,
            };
            if QUORUMS.iter().any(allows) {
                out.step("propose", s.sending(Message::Propose(Proposal { ballot, value })));
            }
        }
    }
}

impl System for Paxos {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State { acceptors: vec![Acceptor::default(); ACCEPTORS], sent: BTreeSet::new() });
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        for ballot in 0..self.ballots {
            if !s.sent.contains(&Message::Prepare { ballot }) {
                out.step("prepare", s.sending(Message::Prepare { ballot }));
            }
            self.propose(s, ballot, out);
        }
        for (i, &Acceptor { promised, accepted }) in s.acceptors.iter().enumerate() {
            let acceptor = i as u8;
            for message in &s.sent {
                match *message {
                    Message::Prepare { ballot } if Some(ballot) > promised => {
                        let mut next = s.sending(Message::Promise { acceptor, ballot, accepted });
                        next.acceptors[i].promised = Some(ballot);
                        out.step(("promise", i), next);
                    }
                    Message::Propose(proposal) if Some(proposal.ballot) >= promised && accepted != Some(proposal) => {
                        let mut next = s.sending(Message::Accept { acceptor, proposal });
                        next.acceptors[i] = Acceptor { promised: Some(proposal.ballot), accepted: Some(proposal) };
                        out.step(("accept", i), next);
                    }
                    _ => {}
                }
            }
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("paxos:{},{}", self.ballots, self.values))
            .no_assertions()
            .interchangeable("acceptor", ACCEPTORS)
            .interchangeable("value", self.values.into())
            .process_type("*", Some("acceptor"))
            .proposition("chosen", |s| s.chosen().next().is_some())
            .invariant("agreement", State::agrees)
            .action("prepare")
            .action("propose");
        for i in 0..ACCEPTORS {
            spec.action(("promise", i)).action(("accept", i));
        }
    }
}
