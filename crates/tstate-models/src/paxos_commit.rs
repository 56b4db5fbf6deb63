//! Paxos Commit, after Gray and Lamport's "Consensus on Transaction Commit" (2006): each manager's vote is chosen by an
//! instance of Paxos of its own, and all instances have the same acceptors.

use tstate::{BitSet, Int, Map, Pack, Seq, Sink, Spec, Symmetric, System};

pub(crate) const MAX_MANAGERS: usize = 3;
pub(crate) const MAX_ACCEPTORS: usize = 5;
pub(crate) const MAX_BALLOTS: usize = 3;

type ManagerId = Int<0, { MAX_MANAGERS as i32 - 1 }>;
type AcceptorId = Int<0, { MAX_ACCEPTORS as i32 - 1 }>;
type Ballot = Int<0, { MAX_BALLOTS as i32 - 1 }>;

/// Resource managers that commit a transaction together, or abort it. Steps that change nothing count as edges.
#[derive(Clone, Debug)]
pub struct PaxosCommit {
    managers: usize,
    acceptors: usize,
    ballots: usize,
    /// The smallest majorities of the acceptors.
    quorums: Vec<BitSet<AcceptorId>>,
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
    ballot: Ballot,
    vote: Vote,
}

/// What an acceptor remembers of one manager's instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pack, Symmetric)]
struct Acceptor {
    promised: Ballot,
    accepted: Option<Proposal>,
}

#[derive(Clone, Copy, Debug, Pack, Symmetric)]
enum Message {
    /// Phase 1a: a leader opens a ballot.
    Open {
        #[symmetric(id = "manager")]
        rm: ManagerId,
        ballot: Ballot,
    },
    /// Phase 1b: an acceptor promises to ignore lower ballots.
    Promise {
        #[symmetric(id = "manager")]
        rm: ManagerId,
        ballot: Ballot,
        accepted: Option<Proposal>,
        #[symmetric(id = "acceptor")]
        from: AcceptorId,
    },
    /// Phase 2a: a leader proposes a vote. In ballot 0 the manager itself does.
    Propose {
        #[symmetric(id = "manager")]
        rm: ManagerId,
        proposal: Proposal,
    },
    /// Phase 2b: an acceptor accepts it.
    Accept {
        #[symmetric(id = "manager")]
        rm: ManagerId,
        proposal: Proposal,
        #[symmetric(id = "acceptor")]
        from: AcceptorId,
    },
    Commit,
    Abort,
}

/// The managers, the acceptors of each manager's instance, and every message sent so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack, Symmetric)]
pub struct State {
    #[symmetric(index = "manager")]
    rm: Seq<Manager, MAX_MANAGERS>,
    #[symmetric(index = "manager", index = "acceptor")]
    acceptors: Seq<Seq<Acceptor, MAX_ACCEPTORS>, MAX_MANAGERS>,
    sent: BitSet<Message, 7>,
}

impl State {
    /// The invariant: no manager has committed while another has aborted.
    #[inline]
    pub fn is_consistent(&self) -> bool {
        !(self.rm.contains(&Manager::Committed) && self.rm.contains(&Manager::Aborted))
    }

    #[inline(always)]
    fn sending(&self, message: Message) -> Self {
        let mut next = *self;
        next.sent.insert(message);
        next
    }
}

impl PaxosCommit {
    /// The protocol for up to 3 managers, 5 acceptors and 3 ballots. More ends a run with an error.
    pub fn new(managers: usize, acceptors: usize, ballots: usize) -> Self {
        let mut quorums = vec![BitSet::new()];
        for acceptor in AcceptorId::first(acceptors.min(MAX_ACCEPTORS)) {
            quorums = quorums.iter().flat_map(|&others| [others, others | BitSet::from([acceptor])]).collect();
        }
        quorums.retain(|quorum| quorum.len() == acceptors / 2 + 1);
        Self { managers, acceptors, ballots, quorums }
    }

    fn manager_steps(&self, s: &State, rm: ManagerId, out: &mut Sink<State>) {
        if s.rm[rm] == Manager::Working {
            for (name, vote, manager) in
                [("prepare", Vote::Prepared, Manager::Prepared), ("refuse", Vote::Aborted, Manager::Aborted)]
            {
                let mut next = s.sending(Message::Propose { rm, proposal: Proposal { ballot: Ballot::new(0), vote } });
                next.rm[rm] = manager;
                out.step((name, rm), next);
            }
        }
        for (name, order, manager) in
            [("obey_commit", Message::Commit, Manager::Committed), ("obey_abort", Message::Abort, Manager::Aborted)]
        {
            if s.sent.contains(&order) {
                let mut next = *s;
                next.rm[rm] = manager;
                out.step((name, rm), next);
            }
        }
    }

    /// Opens `ballot`. Unless it has a proposal, each quorum that has promised gives one: its latest, or else to abort.
    fn leader_steps(&self, s: &State, rm: ManagerId, ballot: Ballot, out: &mut Sink<State>) {
        out.step(("open", rm), s.sending(Message::Open { rm, ballot }));
        let propose = |vote| Message::Propose { rm, proposal: Proposal { ballot, vote } };
        if s.sent.contains(&propose(Vote::Prepared)) || s.sent.contains(&propose(Vote::Aborted)) {
            return;
        }
        let mut promises = Map::<_, _, MAX_ACCEPTORS>::new();
        for message in &s.sent {
            if let Message::Promise { rm: instance, ballot: joined, accepted, from } = message
                && (instance, joined) == (rm, ballot)
            {
                promises.insert(from, accepted);
            }
        }
        for quorum in &self.quorums {
            if quorum.iter().all(|acceptor| promises.contains_key(&acceptor)) {
                let latest = quorum.iter().filter_map(|acceptor| promises[&acceptor]).max();
                out.step(("propose", rm), s.sending(propose(latest.map_or(Vote::Aborted, |latest| latest.vote))));
            }
        }
    }

    /// Whether a majority has accepted `vote` for `rm` in one ballot.
    fn is_chosen(&self, s: &State, rm: ManagerId, vote: Vote) -> bool {
        Ballot::first(self.ballots).any(|ballot| {
            let proposal = Proposal { ballot, vote };
            let accepts = |&from: &AcceptorId| s.sent.contains(&Message::Accept { rm, proposal, from });
            AcceptorId::first(self.acceptors).filter(accepts).count() > self.acceptors / 2
        })
    }

    fn acceptor_steps(&self, s: &State, message: Message, out: &mut Sink<State>) {
        match message {
            Message::Open { rm, ballot } => {
                for from in AcceptorId::first(self.acceptors) {
                    let Acceptor { promised, accepted } = s.acceptors[rm][from];
                    if promised < ballot {
                        let mut next = s.sending(Message::Promise { rm, ballot, accepted, from });
                        next.acceptors[rm][from].promised = ballot;
                        out.step(("promise", from), next);
                    }
                }
            }
            Message::Propose { rm, proposal } => {
                for from in AcceptorId::first(self.acceptors) {
                    if s.acceptors[rm][from].promised <= proposal.ballot {
                        let mut next = s.sending(Message::Accept { rm, proposal, from });
                        next.acceptors[rm][from] = Acceptor { promised: proposal.ballot, accepted: Some(proposal) };
                        out.step(("accept", from), next);
                    }
                }
            }
            _ => {}
        }
    }
}

impl System for PaxosCommit {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        out.push(State {
            rm: Seq::repeat(Manager::Working, self.managers),
            acceptors: Seq::repeat(Seq::repeat(Acceptor::default(), self.acceptors), self.managers),
            sent: BitSet::new(),
        });
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        for rm in ManagerId::first(self.managers) {
            self.manager_steps(s, rm, out);
            for ballot in Ballot::first(self.ballots).skip(1) {
                self.leader_steps(s, rm, ballot, out);
            }
        }
        if ManagerId::first(self.managers).all(|rm| self.is_chosen(s, rm, Vote::Prepared)) {
            out.step("commit", s.sending(Message::Commit));
        }
        if ManagerId::first(self.managers).any(|rm| self.is_chosen(s, rm, Vote::Aborted)) {
            out.step("abort", s.sending(Message::Abort));
        }
        for message in &s.sent {
            self.acceptor_steps(s, message, out);
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("paxos-commit:{},{},{}", self.managers, self.acceptors, self.ballots))
            .no_assertions()
            .interchangeable("manager", self.managers)
            .interchangeable("acceptor", self.acceptors)
            .process_type("*", Some("manager"))
            .process_type("promise", Some("acceptor"))
            .process_type("accept", Some("acceptor"))
            .proposition("all_committed", |s| s.rm.iter().all(|&rm| rm == Manager::Committed))
            .proposition("all_aborted", |s| s.rm.iter().all(|&rm| rm == Manager::Aborted))
            .invariant("consistent", State::is_consistent);
    }
}
