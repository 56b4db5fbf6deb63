//! Paxos Commit with `Vec` and `BTreeSet`, as it would be written for any checker. It takes the same steps as the
//! built-in `paxos-commit`, in the same order.

use std::collections::BTreeSet;

use tstate::{Pack, Sink, Spec, Symmetric, System};

pub struct StandardPaxosCommit {
    managers: u8,
    acceptors: u8,
    ballots: u8,
    quorums: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
enum Manager {
    Working,
    Prepared,
    Committed,
    Aborted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
enum Vote {
    Prepared,
    Aborted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
struct Proposal {
    #[pack(max = 2)]
    ballot: u8,
    vote: Vote,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pack, Symmetric)]
struct Acceptor {
    #[pack(max = 2)]
    promised: u8,
    accepted: Option<Proposal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pack, Symmetric)]
enum Message {
    Open {
        #[pack(max = 2)]
        #[symmetric(id = "manager")]
        rm: u8,
        #[pack(max = 2)]
        ballot: u8,
    },
    Promise {
        #[pack(max = 2)]
        #[symmetric(id = "manager")]
        rm: u8,
        #[pack(max = 2)]
        ballot: u8,
        accepted: Option<Proposal>,
        #[pack(max = 4)]
        #[symmetric(id = "acceptor")]
        from: u8,
    },
    Propose {
        #[pack(max = 2)]
        #[symmetric(id = "manager")]
        rm: u8,
        proposal: Proposal,
    },
    Accept {
        #[pack(max = 2)]
        #[symmetric(id = "manager")]
        rm: u8,
        proposal: Proposal,
        #[pack(max = 4)]
        #[symmetric(id = "acceptor")]
        from: u8,
    },
    Commit,
    Abort,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
pub struct State {
    #[symmetric(index = "manager")]
    rm: Vec<Manager>,
    #[symmetric(index = "manager", index = "acceptor")]
    acceptors: Vec<Vec<Acceptor>>,
    sent: BTreeSet<Message>,
}

impl State {
    pub fn is_consistent(&self) -> bool {
        !(self.rm.contains(&Manager::Committed) && self.rm.contains(&Manager::Aborted))
    }

    fn sending(&self, message: Message) -> Self {
        let mut next = self.clone();
        next.sent.insert(message);
        next
    }

    fn with_manager(mut self, rm: u8, manager: Manager) -> Self {
        self.rm[usize::from(rm)] = manager;
        self
    }
}

impl StandardPaxosCommit {
    pub fn new(managers: u8, acceptors: u8, ballots: u8) -> Self {
        let majorities = (0..1u32 << acceptors).filter(|members| members.count_ones() == u32::from(acceptors / 2 + 1));
        let quorums = majorities.map(|members| (0..acceptors).filter(|id| members >> id & 1 == 1).collect()).collect();
        Self { managers, acceptors, ballots, quorums }
    }

    fn manager_steps(&self, s: &State, rm: u8, out: &mut Sink<State>) {
        if s.rm[usize::from(rm)] == Manager::Working {
            for (vote, manager) in [(Vote::Prepared, Manager::Prepared), (Vote::Aborted, Manager::Aborted)] {
                let proposal = Proposal { ballot: 0, vote };
                out.push(s.sending(Message::Propose { rm, proposal }).with_manager(rm, manager));
            }
        }
        for (message, manager) in [(Message::Commit, Manager::Committed), (Message::Abort, Manager::Aborted)] {
            if s.sent.contains(&message) {
                out.push(s.clone().with_manager(rm, manager));
            }
        }
    }

    fn leader_steps(&self, s: &State, rm: u8, ballot: u8, out: &mut Sink<State>) {
        out.push(s.sending(Message::Open { rm, ballot }));
        let propose = |vote| Message::Propose { rm, proposal: Proposal { ballot, vote } };
        if s.sent.contains(&propose(Vote::Prepared)) || s.sent.contains(&propose(Vote::Aborted)) {
            return;
        }
        let mut promises = vec![None; self.acceptors.into()];
        for &message in &s.sent {
            if let Message::Promise { rm: instance, ballot: joined, accepted, from } = message
                && (instance, joined) == (rm, ballot)
            {
                promises[usize::from(from)] = Some(accepted);
            }
        }
        for quorum in &self.quorums {
            let answers = quorum.iter().map(|&acceptor| promises[usize::from(acceptor)]);
            if answers.clone().all(|answer| answer.is_some()) {
                let latest = answers.flatten().flatten().max();
                out.push(s.sending(propose(latest.map_or(Vote::Aborted, |latest| latest.vote))));
            }
        }
    }

    fn is_chosen(&self, s: &State, rm: u8, vote: Vote) -> bool {
        (0..self.ballots).any(|ballot| {
            let proposal = Proposal { ballot, vote };
            let accepts = |&from: &u8| s.sent.contains(&Message::Accept { rm, proposal, from });
            (0..self.acceptors).filter(accepts).count() > usize::from(self.acceptors / 2)
        })
    }

    fn acceptor_steps(&self, s: &State, message: Message, out: &mut Sink<State>) {
        match message {
            Message::Open { rm, ballot } => {
                for (from, &Acceptor { promised, accepted }) in (0..).zip(&s.acceptors[usize::from(rm)]) {
                    if promised < ballot {
                        let mut next = s.sending(Message::Promise { rm, ballot, accepted, from });
                        next.acceptors[usize::from(rm)][usize::from(from)].promised = ballot;
                        out.push(next);
                    }
                }
            }
            Message::Propose { rm, proposal } => {
                for (from, acceptor) in (0..).zip(&s.acceptors[usize::from(rm)]) {
                    if acceptor.promised <= proposal.ballot {
                        let mut next = s.sending(Message::Accept { rm, proposal, from });
                        next.acceptors[usize::from(rm)][usize::from(from)] =
                            Acceptor { promised: proposal.ballot, accepted: Some(proposal) };
                        out.push(next);
                    }
                }
            }
            _ => {}
        }
    }
}

impl System for StandardPaxosCommit {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State {
            rm: vec![Manager::Working; self.managers.into()],
            acceptors: vec![vec![Acceptor::default(); self.acceptors.into()]; self.managers.into()],
            sent: BTreeSet::new(),
        });
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        for rm in 0..self.managers {
            self.manager_steps(s, rm, out);
            for ballot in 1..self.ballots {
                self.leader_steps(s, rm, ballot, out);
            }
        }
        if (0..self.managers).all(|rm| self.is_chosen(s, rm, Vote::Prepared)) {
            out.push(s.sending(Message::Commit));
        }
        if (0..self.managers).any(|rm| self.is_chosen(s, rm, Vote::Aborted)) {
            out.push(s.sending(Message::Abort));
        }
        for &message in &s.sent {
            self.acceptor_steps(s, message, out);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.interchangeable("manager", self.managers.into()).interchangeable("acceptor", self.acceptors.into());
    }
}
