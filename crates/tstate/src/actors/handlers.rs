//! Calls each handler once for each input, and keeps what it did in terms of part numbers.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::memo::Memo;
use super::network::Network;
use super::parts::{Cached, Cause, Envelope, Move, Moves, Node, Parts, Process, Table, narrow};
use super::protocol::{Choices, Context, Protocol, Record};
use crate::{Error, ErrorKind, Pack, Value};

/// The most ways through the choices of one call.
const MAX_WAYS: usize = 1 << 16;

/// What one call of a handler did.
pub struct Outcome<H> {
    pub process: u32,
    /// Each receiver, with the envelope.
    pub sends: Box<[(u32, u32)]>,
    pub records: Box<[Record<H>]>,
    pub failure: Option<Box<str>>,
    choices: Box<[usize]>,
}

type Outcomes = Result<Box<[u32]>, Error>;

/// The input of a handler.
#[derive(PartialEq, Hash)]
struct Call {
    process: u32,
    cause: Cause,
    outcomes: Cached<Outcomes>,
}

pub struct Handlers<P: Protocol> {
    pub protocol: P,
    pub parts: Arc<Parts<P>>,
    pub outcomes: boxcar::Vec<Outcome<P::History>>,
    calls: Table<Call>,
    /// From an outcome and a history to the next history.
    recorded: Memo,
}

impl<P: Protocol> Handlers<P> {
    pub fn new(protocol: P, network: Network) -> Self {
        let parts = Arc::new(Parts::new(protocol.actor_count(), network));
        let calls = Table::new(&parts.size_bytes);
        let recorded = Memo::new(parts.size_bytes.clone());
        Self { protocol, parts, outcomes: boxcar::Vec::new(), calls, recorded }
    }

    /// The ways in which `actor` can start.
    pub fn starts(&self, actor: usize) -> Outcomes {
        self.each_way(actor, &BTreeSet::new(), false, &|out| self.protocol.start(out))
    }

    /// The ways in which `process` can handle `cause`.
    pub fn call(&self, process: u32, cause: Cause) -> Result<&[u32], Error> {
        let call = &self.calls[self.calls.number(Call { process, cause, outcomes: Cached::default() })];
        let Process { actor, local, timers, .. } = &self.parts.processes[process];
        let handle = |out: &mut Context<P>| {
            let mut local = local.clone();
            match cause {
                Cause::Deliver(envelope) => {
                    let Envelope { from, message, .. } = &self.parts.envelopes[envelope];
                    self.protocol.on_message(&mut local, *from, message, out);
                }
                Cause::Timeout(position) => {
                    let timer = self.timer(process, position);
                    out.timers.remove(timer);
                    self.protocol.on_timer(&mut local, timer, out);
                }
                Cause::Crash => {
                    out.timers.clear();
                    self.protocol.on_crash(&mut local);
                }
                Cause::Restart => self.protocol.on_restart(&mut local, out),
                Cause::Lose(_) => unreachable!("no handler hears of a loss"),
            }
            local
        };
        let outcomes = call.outcomes.0.get_or_init(|| self.each_way(*actor, timers, cause == Cause::Crash, &handle));
        outcomes.as_deref().map_err(Error::clone)
    }

    fn timer(&self, process: u32, position: u32) -> &P::Timer {
        self.parts.processes[process].timers.iter().nth(position as usize).expect("the timer is set")
    }

    fn each_way(
        &self,
        actor: usize,
        timers: &BTreeSet<P::Timer>,
        is_crashed: bool,
        handle: &dyn Fn(&mut Context<P>) -> P::Local,
    ) -> Outcomes {
        let mut outcomes = Vec::new();
        let mut choices = Choices::default();
        for _ in 0..MAX_WAYS {
            let mut out = Context::new(actor, timers.clone(), choices);
            let local = handle(&mut out);
            if !out.is_deferred {
                let sends = out.sends.into_iter().map(|(to, message)| Ok((to as u32, self.post(actor, to, message)?)));
                outcomes.push(self.keep(Outcome {
                    process: self.parts.process(Process { actor, local, timers: out.timers, is_crashed })?,
                    sends: sends.collect::<Result<_, Error>>()?,
                    records: out.records.into(),
                    failure: out.failure.map(Into::into),
                    choices: out.choices.taken(),
                }));
            }
            let Some(next) = out.choices.next() else { return Ok(outcomes.into()) };
            choices = next;
        }
        let message = format!("the choices of actor {actor} in one step can go more than {MAX_WAYS} ways");
        Err(Error::new(ErrorKind::OutOfRange, message))
    }

    fn keep(&self, outcome: Outcome<P::History>) -> u32 {
        // What a record captures cannot be seen from here, beyond its own size.
        let records: usize = outcome.records.iter().map(|record| 64 + size_of_val(&**record)).sum();
        self.charge(size_of_val(&outcome) + size_of_val(&*outcome.sends) + records);
        narrow(self.outcomes.push(outcome) as u64)
    }

    fn charge(&self, bytes: usize) {
        const ALLOCATION_BYTES: usize = 32;
        self.parts.size_bytes.fetch_add((bytes + ALLOCATION_BYTES) as u64, Relaxed);
    }

    /// The number of an envelope.
    pub fn post(&self, from: usize, to: usize, message: P::Message) -> Result<u32, Error> {
        let count = self.parts.nodes.len();
        if to >= count {
            let message = format!("actor {from} sends {} to actor {to}, but there are only {count}", message.value());
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        let channel = if self.parts.network.is_ordered { self.protocol.channel(&message) } else { 0 };
        self.parts.envelope(Envelope { to, from, channel, message })
    }

    /// The deliveries, losses and timeouts of `node`, in an order that does not depend on any part's number.
    pub fn moves(&self, node: &Node) -> Moves {
        let parts = &*self.parts;
        let network = parts.network;
        let process = &parts.processes[node.process];
        let inbox = parts.inbox(node);
        let mut moves = Vec::new();
        let waits = |ahead: u32, envelope: u32| {
            ahead == envelope || network.is_ordered && parts.channel(ahead) == parts.channel(envelope)
        };
        for (position, &envelope) in inbox.iter().enumerate() {
            if position > 0 && waits(inbox[position - 1], envelope) {
                continue;
            }
            let others = || [&inbox[..position], &inbox[position + 1..]].concat();
            let cause = Cause::Deliver(envelope);
            for &number in if process.is_crashed { &[] } else { self.call(node.process, cause)? } {
                let Outcome { process, sends, records, failure, .. } = &self.outcomes[number as usize];
                let mut add =
                    |inbox| moves.push(Move { cause, node: parts.node(*process, inbox), outcome: Some(number) });
                if !network.is_set() {
                    add(others());
                }
                // A copy that is ignored would be a step for ever, and so hide deadlocks and satisfy fairness.
                let is_ignored =
                    *process == node.process && sends.is_empty() && records.is_empty() && failure.is_none();
                if network.is_duplicating && !is_ignored {
                    add(inbox.to_vec());
                }
            }
            if network.is_lossy {
                moves.push(Move {
                    cause: Cause::Lose(envelope),
                    node: parts.node(node.process, others()),
                    outcome: None,
                });
            }
        }
        for position in 0..process.timers.len() {
            moves.extend(self.own_moves(node, Cause::Timeout(position as u32))?);
        }
        self.charge(size_of_val(&moves[..]));
        Ok(moves.into())
    }

    /// The moves of `node` for a cause that takes no message.
    pub fn own_moves(&self, node: &Node, cause: Cause) -> Moves {
        let moves = self.call(node.process, cause)?.iter().map(|&outcome| {
            let node = self.parts.node(self.outcomes[outcome as usize].process, self.parts.inbox(node).to_vec());
            Move { cause, node, outcome: Some(outcome) }
        });
        Ok(moves.collect())
    }

    /// Sends and records in `row` what the outcome `number` says, and gives that outcome.
    #[inline]
    pub fn apply(&self, number: u32, row: &mut [u32]) -> Result<&Outcome<P::History>, Error> {
        let outcome = &self.outcomes[number as usize];
        for &(to, envelope) in &outcome.sends {
            row[to as usize] = self.parts.arrive(envelope, row[to as usize]);
        }
        if let ([_, ..], [.., history]) = (&*outcome.records, row) {
            *history = self.recorded.get(number, *history).map_or_else(|| self.record(number, *history), Ok)?;
        }
        Ok(outcome)
    }

    #[cold]
    fn record(&self, outcome: u32, history: u32) -> Result<u32, Error> {
        let mut next = self.parts.histories[history].clone();
        self.outcomes[outcome as usize].records.iter().for_each(|record| record(&mut next));
        Ok(self.recorded.insert(outcome, history, self.parts.history_after(Some(history), next)?))
    }

    /// What a trace shows beside the label of a move of `node`.
    pub fn contents(&self, node: &Node, step: &Move) -> Value {
        let mut fields = Vec::new();
        match step.cause {
            Cause::Deliver(envelope) | Cause::Lose(envelope) => {
                let Envelope { from, message, .. } = &self.parts.envelopes[envelope];
                fields.extend([("from".into(), from.value()), ("message".into(), message.value())]);
            }
            Cause::Timeout(position) => fields.push(("timer".into(), self.timer(node.process, position).value())),
            Cause::Crash | Cause::Restart => {}
        }
        let choices = step.outcome.map(|outcome| self.outcomes[outcome as usize].choices.to_vec());
        fields.extend(choices.filter(|choices| !choices.is_empty()).map(|choices| ("choices".into(), choices.value())));
        Value::Struct(fields)
    }
}
