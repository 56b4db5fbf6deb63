//! Single-decree Paxos with tstate's own actors. It makes the choices of Stateright's example, so the two have the same
//! states: three servers, clients that each write their own number and then read, and a message that a server has no use
//! for stays in the network.

use std::collections::{BTreeMap, BTreeSet};

use tstate::Pack;
use tstate::actors::{Actors, Condition, Context, Linearizable, Network, Protocol, Sequential};

const SERVERS: usize = 3;
const QUORUM: usize = 2;

/// A round, and the server that leads it.
type Ballot = (u8, usize);

/// A ballot, and the client whose write it proposed.
type Vote = (Ballot, usize);

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
pub struct Register(Option<usize>);

/// An operation writes its number, if it has one, and gives what the register then holds.
impl Sequential for Register {
    type Operation = Option<usize>;
    type Response = Option<usize>;

    fn apply(&mut self, written: &Option<usize>) -> Option<usize> {
        self.0 = written.or(self.0);
        self.0
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Pack)]
pub enum Message {
    Write,
    Written,
    Read,
    Value(usize),
    Prepare(Ballot),
    Promise(Ballot, Option<Vote>),
    Propose(Vote),
    Voted(Ballot),
    Chosen(Vote),
}

#[derive(Clone, PartialEq, Hash, Pack)]
pub enum Local {
    Server(Server),
    Writing,
    Reading,
    Done,
}

#[derive(Clone, Default, PartialEq, Hash, Pack)]
pub struct Server {
    ballot: Ballot,
    vote: Option<Vote>,
    knows_choice: bool,
    proposal: Option<usize>,
    promises: BTreeMap<usize, Option<Vote>>,
    voters: BTreeSet<usize>,
}

pub struct Paxos {
    clients: usize,
}

impl Server {
    fn handle(&mut self, from: usize, message: &Message, out: &mut Context<Paxos>) {
        let me = out.actor();
        let others = (0..SERVERS).filter(|&server| server != me);
        match (message, self.vote.filter(|_| self.knows_choice)) {
            (Message::Read, Some((_, value))) => out.send(from, Message::Value(value)),
            (Message::Write, None) if self.proposal.is_none() => {
                self.ballot = (self.ballot.0 + 1, me);
                self.proposal = Some(from);
                self.promises.insert(me, self.vote);
                out.broadcast(others, Message::Prepare(self.ballot));
            }
            (&Message::Prepare(ballot), None) if ballot > self.ballot => {
                self.ballot = ballot;
                out.send(from, Message::Promise(ballot, self.vote));
            }
            (&Message::Promise(ballot, vote), None) if ballot == self.ballot => {
                self.promises.insert(from, vote);
                let latest = self.promises.values().flatten().max().map(|&(_, value)| value);
                if let Some(value) = latest.or(self.proposal).filter(|_| self.promises.len() == QUORUM) {
                    self.proposal = Some(value);
                    self.vote = Some((ballot, value));
                    self.voters.insert(me);
                    out.broadcast(others, Message::Propose((ballot, value)));
                }
            }
            (&Message::Propose(vote), None) if vote.0 >= self.ballot => {
                self.ballot = vote.0;
                self.vote = Some(vote);
                out.send(from, Message::Voted(vote.0));
            }
            (&Message::Voted(ballot), None) if ballot == self.ballot => {
                self.voters.insert(from);
                if let Some(value) = self.proposal.filter(|_| self.voters.len() == QUORUM) {
                    self.knows_choice = true;
                    out.broadcast(others, Message::Chosen((ballot, value)));
                    out.send(value, Message::Written);
                }
            }
            (&Message::Chosen(vote), None) => {
                self.ballot = vote.0;
                self.vote = Some(vote);
                self.knows_choice = true;
            }
            _ => out.defer(),
        }
    }
}

impl Protocol for Paxos {
    type Local = Local;
    type Message = Message;
    type Timer = ();
    type History = Linearizable<Register>;

    fn actor_count(&self) -> usize {
        SERVERS + self.clients
    }

    fn start(&self, out: &mut Context<Self>) -> Local {
        let me = out.actor();
        if me < SERVERS {
            return Local::Server(Server::default());
        }
        out.record(move |history| history.invoke(me, Some(me)));
        out.send(me % SERVERS, Message::Write);
        Local::Writing
    }

    fn on_message(&self, local: &mut Local, from: usize, message: &Message, out: &mut Context<Self>) {
        let me = out.actor();
        match (&mut *local, message) {
            (Local::Server(server), _) => server.handle(from, message, out),
            (Local::Writing, Message::Written) => {
                out.record(move |history| history.respond(me, Some(me)));
                out.record(move |history| history.invoke(me, None));
                out.send((me + 1) % SERVERS, Message::Read);
                *local = Local::Reading;
            }
            (Local::Reading, &Message::Value(value)) => {
                out.record(move |history| history.respond(me, Some(value)));
                *local = Local::Done;
            }
            _ => out.defer(),
        }
    }
}

pub fn actors(clients: usize) -> Actors<Paxos> {
    Actors::new(Paxos { clients }, Network::unordered())
        .invariant("linearizable", Condition::history(Linearizable::holds))
        .reachable("value chosen", Condition::any_message(|_, _, message| matches!(message, Message::Value(_))))
}
