//! Lamport's mutual exclusion by logical clocks (1978), on channels that keep their order.

use tstate::{BitSet, Int, Pack, Seq, Sink, Spec, System};

pub(crate) const MAX_PROCESSES: usize = 4;
pub(crate) const MAX_CLOCK: i32 = 15;

/// A channel can hold a release, the next request and an acknowledgement.
const CHANNEL_LEN: usize = 3;

type Id = Int<0, { MAX_PROCESSES as i32 - 1 }>;
type Clock = Int<1, MAX_CLOCK>;

/// Processes that enter in the order of their requests' clocks, and of their ids where those are equal. So the ids are
/// not interchangeable. Clocks grow for ever, and a constraint bounds them.
#[derive(Clone, Copy, Debug)]
pub struct LamportMutex {
    processes: usize,
    max_clock: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
enum Message {
    Request(Clock),
    Acknowledge,
    Release,
}

/// What a trace shows of a step that receives.
#[derive(Pack)]
struct Delivery {
    from: Id,
    message: Message,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
struct Process {
    clock: Clock,
    /// The clock of each process's open request, as far as this one knows.
    requests: Seq<Option<Clock>, MAX_PROCESSES>,
    acknowledged: BitSet<Id>,
    critical: bool,
}

/// The processes, and the channel from each to each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pack)]
pub struct State {
    p: Seq<Process, MAX_PROCESSES>,
    network: Seq<Seq<Seq<Message, CHANNEL_LEN>, MAX_PROCESSES>, MAX_PROCESSES>,
}

impl State {
    /// The invariant: at most one process is in its critical section.
    pub fn is_exclusive(&self) -> bool {
        self.p.iter().filter(|process| process.critical).count() <= 1
    }

    fn others(&self, id: Id) -> impl Iterator<Item = Id> + use<> {
        Id::first(self.p.len()).filter(move |&other| other != id)
    }

    fn broadcasting(mut self, from: Id, message: Message) -> Self {
        for to in self.others(from) {
            self.network[from][to].push(message);
        }
        self
    }

    fn own_steps(&self, id: Id, out: &mut Sink<Self>) {
        let Process { clock, requests, acknowledged, critical } = &self.p[id];
        match requests[id] {
            None => {
                let mut next = self.broadcasting(id, Message::Request(*clock));
                next.p[id].requests[id] = Some(*clock);
                next.p[id].acknowledged = BitSet::from([id]);
                out.step(("request", id), next);
            }
            Some(own) => {
                let is_later = |other: Id| requests[other].is_none_or(|theirs| (own, id) < (theirs, other));
                if acknowledged.len() == self.p.len() && self.others(id).all(is_later) {
                    let mut next = *self;
                    next.p[id].critical = true;
                    out.step(("enter", id), next);
                }
            }
        }
        if *critical {
            let mut next = self.broadcasting(id, Message::Release);
            next.p[id].critical = false;
            next.p[id].requests[id] = None;
            next.p[id].acknowledged.clear();
            out.step(("exit", id), next);
        }
    }

    fn receive(&self, id: Id, from: Id, out: &mut Sink<Self>) {
        let Some(&message) = self.network[from][id].first() else { return };
        let mut next = *self;
        next.network[from][id].pop_front();
        let process = &mut next.p[id];
        match message {
            Message::Request(clock) => {
                process.requests[from] = Some(clock);
                process.clock = process.clock.max(clock) + 1;
                next.network[id][from].push(Message::Acknowledge);
            }
            Message::Acknowledge => _ = process.acknowledged.insert(from),
            Message::Release => process.requests[from] = None,
        }
        out.step_with(("receive", id), next, || Delivery { from, message }.value());
    }
}

impl LamportMutex {
    /// The protocol for up to 4 processes, with clocks up to a `max_clock` of at most 15. More ends a run with an error.
    pub fn new(processes: usize, max_clock: i32) -> Self {
        Self { processes, max_clock }
    }
}

impl System for LamportMutex {
    type State = State;

    fn init(&self, out: &mut Sink<State>) {
        let count = self.processes;
        let requests = Seq::repeat(None, count);
        let process = Process { clock: Clock::new(1), requests, acknowledged: BitSet::new(), critical: false };
        out.push(State { p: Seq::repeat(process, count), network: Seq::repeat(Seq::repeat(Seq::new(), count), count) });
    }

    fn succ(&self, s: &State, out: &mut Sink<State>) {
        for id in Id::first(self.processes) {
            s.own_steps(id, out);
            s.others(id).for_each(|from| s.receive(id, from, out));
        }
    }

    fn declare<'a>(&'a self, spec: &mut Spec<'a, State>) {
        spec.identity(format!("lamport-mutex:{},{}", self.processes, self.max_clock))
            .constraint(|s| s.p.iter().all(|process| process.clock <= self.max_clock))
            .proposition("busy", |s| s.p.iter().any(|process| process.critical))
            .invariant("mutual-exclusion", State::is_exclusive);
    }
}
