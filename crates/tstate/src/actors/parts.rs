//! The parts of which states are made, each kept once under a number.
//!
//! Numbers are given as threads meet the parts, so they must never order a result, be saved or be sent.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use tstate_core::typed::require_fit;

use super::memo::Memo;
use super::network::Network;
use super::protocol::Protocol;
use crate::Error;
use crate::intern::Interner;

/// All that an actor's handlers read and change.
#[derive(Clone, PartialEq, Hash)]
pub struct Process<L, T> {
    pub actor: usize,
    pub local: L,
    pub timers: BTreeSet<T>,
    pub is_crashed: bool,
}

pub type ProcessOf<P> = Process<<P as Protocol>::Local, <P as Protocol>::Timer>;

/// A message in flight. Its fields are in the order that sorts an inbox.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Envelope<M> {
    pub to: usize,
    pub from: usize,
    /// Zero in an unordered network.
    pub channel: usize,
    pub message: M,
}

/// A process and the messages on their way to it. That is all that decides its steps, so they are kept here.
#[derive(PartialEq, Hash)]
pub struct Node {
    pub process: u32,
    inbox: u32,
    pub moves: Cached<Moves>,
    /// Its crash, or its restart if it has crashed.
    pub faults: Cached<Box<Moves>>,
}

pub type Moves = Result<Box<[Move]>, Error>;

/// A step, as far as one node decides it.
pub struct Move {
    pub cause: Cause,
    /// What the node becomes, before any message that it sends to itself arrives.
    pub node: u32,
    /// The number of what the handler did, unless none was called.
    pub outcome: Option<u32>,
}

/// Why an actor takes a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cause {
    /// With the number of the envelope.
    Deliver(u32),
    Lose(u32),
    /// With the timer's position among those that are set.
    Timeout(u32),
    Crash,
    Restart,
}

impl Cause {
    /// The name in the step's label.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deliver(_) => "deliver",
            Self::Lose(_) => "lose",
            Self::Timeout(_) => "timeout",
            Self::Crash => "crash",
            Self::Restart => "restart",
        }
    }
}

/// Something worked out from a part, which is no part of its identity.
pub struct Cached<T>(pub OnceLock<T>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> PartialEq for Cached<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Hash for Cached<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// An [`Interner`] whose numbers fit a row.
pub struct Table<T>(Interner<T>);

impl<T: Hash + PartialEq> Table<T> {
    pub fn new(size_bytes: &Arc<AtomicU64>) -> Self {
        Self(Interner::new(size_bytes.clone()))
    }

    pub fn number(&self, part: T) -> u32 {
        narrow(self.0.intern(part))
    }
}

impl<T> std::ops::Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, number: u32) -> &T {
        self.0.get(number.into())
    }
}

pub fn narrow(number: u64) -> u32 {
    let number = u32::try_from(number).ok().filter(|&number| number < u32::MAX);
    number.expect("states of actors have at most 4,294,967,295 parts of one kind")
}

pub struct Parts<P: Protocol> {
    pub network: Network,
    pub processes: Table<ProcessOf<P>>,
    pub envelopes: Table<Envelope<P::Message>>,
    pub histories: Table<P::History>,
    /// Lists of envelopes. There are far fewer than nodes.
    inboxes: Table<Box<[u32]>>,
    /// A table for each actor, which keeps the numbers in a row small.
    pub nodes: Box<[Table<Node>]>,
    /// From an envelope and its receiver's node to the node that holds it.
    arrivals: Memo,
    /// The memory of these tables, and of all that is worked out from them.
    pub size_bytes: Arc<AtomicU64>,
}

impl<P: Protocol> Parts<P> {
    pub fn new(actor_count: usize, network: Network) -> Self {
        let size_bytes = Arc::default();
        Self {
            network,
            processes: Table::new(&size_bytes),
            envelopes: Table::new(&size_bytes),
            histories: Table::new(&size_bytes),
            inboxes: Table::new(&size_bytes),
            nodes: (0..actor_count).map(|_| Table::new(&size_bytes)).collect(),
            arrivals: Memo::new(size_bytes.clone()),
            size_bytes,
        }
    }

    /// A search does not pack the user's values, so their ranges are tested here. That comes first, since a collection
    /// beyond its capacity can be neither hashed nor compared.
    pub fn process(&self, process: ProcessOf<P>) -> Result<u32, Error> {
        require_fit(&process.local, format_args!("actors[{}]", process.actor))?;
        require_fit(&process.timers, format_args!("timers[{}]", process.actor))?;
        Ok(self.processes.number(process))
    }

    pub fn envelope(&self, envelope: Envelope<P::Message>) -> Result<u32, Error> {
        require_fit(&envelope.message, format_args!("message"))?;
        Ok(self.envelopes.number(envelope))
    }

    pub fn history(&self, history: P::History) -> Result<u32, Error> {
        self.history_after(None, history)
    }

    /// As [`history`](Self::history), and quicker if it equals the `earlier` one.
    pub fn history_after(&self, earlier: Option<u32>, history: P::History) -> Result<u32, Error> {
        require_fit(&history, format_args!("history"))?;
        let unchanged = earlier.filter(|&earlier| self.histories[earlier] == history);
        Ok(unchanged.unwrap_or_else(|| self.histories.number(history)))
    }

    /// The node of `process` with `inbox`, in which each channel's messages are in the order sent.
    pub fn node(&self, process: u32, mut inbox: Vec<u32>) -> u32 {
        if self.network.is_ordered {
            inbox.sort_by_key(|&envelope| self.channel(envelope));
        } else {
            // The number only keeps an inbox canonical if a hand-written `Ord` ties two messages.
            inbox.sort_by_key(|&envelope| (&self.envelopes[envelope], envelope));
        }
        if self.network.is_set() {
            inbox.dedup();
        }
        let inbox = self.inboxes.number(inbox.into());
        let node = Node { process, inbox, moves: Cached::default(), faults: Cached::default() };
        self.nodes[self.processes[process].actor].number(node)
    }

    /// The envelopes of `node`, sorted by sender and channel, and then by age in an ordered network and by message in
    /// an unordered one.
    #[inline]
    pub fn inbox(&self, node: &Node) -> &[u32] {
        &self.inboxes[node.inbox]
    }

    /// What tells the queues of one inbox apart.
    pub fn channel(&self, envelope: u32) -> (usize, usize) {
        (self.envelopes[envelope].from, self.envelopes[envelope].channel)
    }

    /// What `node` becomes when `envelope` is sent to it.
    #[inline]
    pub fn arrive(&self, envelope: u32, node: u32) -> u32 {
        self.arrivals.get_or(envelope, node, || {
            let node = &self.nodes[self.envelopes[envelope].to][node];
            self.node(node.process, [self.inbox(node), &[envelope]].concat())
        })
    }
}
