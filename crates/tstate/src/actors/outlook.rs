//! What each actor may yet do, worked out before a search for partial-order reduction.
//!
//! Every message that any handler sends is given to every state of its receiver, until nothing new appears. That covers
//! every real run, and some more. An actor's steps then commute with all that the others may do, unless one of those
//! may still send to it, or both write to the history or draw on the allowance of crashes.

use ahash::{AHashMap, AHashSet};
use tstate_core::model::guard;

use super::condition::{Condition, Test};
use super::handlers::Handlers;
use super::network::Crashes;
use super::parts::Cause;
use super::protocol::Protocol;
use super::state::State;

/// A set of actors. It passes through an observer, whose values are signed.
type Mask = i128;

pub const MAX_ACTORS: usize = 127;

/// A counter that messages raise has no bound here, so the work must have one.
pub const MAX_CALLS: usize = 200_000;

/// What some steps do beyond their own actor.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Effects {
    pub receivers: Mask,
    pub records: bool,
}

impl Effects {
    fn and(self, other: Self) -> Self {
        Self { receivers: self.receivers | other.receivers, records: self.records || other.records }
    }
}

#[derive(Default)]
pub struct Prospect {
    /// In the order met, which depends on no number.
    processes: Vec<u32>,
    envelopes: Vec<u32>,
    /// Of all its steps.
    pub effects: Effects,
    /// Whether an assertion may fail.
    pub may_fail: bool,
    /// Whether a handler may panic or leave a range, so that what follows is not known.
    pub may_break: bool,
}

#[derive(Default)]
pub struct Outlook {
    pub actors: Vec<Prospect>,
    /// By process, the effects of all the steps that may come after it.
    futures: AHashMap<u32, Effects>,
    /// By process, those that may come just before it.
    sources: AHashMap<u32, AHashSet<u32>>,
    envelopes: AHashSet<u32>,
    has_several_channels: bool,
}

impl Outlook {
    /// `None` if there is too much to work out.
    pub fn new<P: Protocol>(handlers: &Handlers<P>, crashes: &Crashes) -> Option<Self> {
        let count = Some(handlers.parts.nodes.len()).filter(|&count| count <= MAX_ACTORS)?;
        let mut outlook = Self { actors: (0..count).map(|_| Prospect::default()).collect(), ..Self::default() };
        for actor in 0..count {
            let starts = guard(|| handlers.starts(actor)).flatten().ok()?;
            starts.iter().for_each(|&outcome| _ = outlook.meet(handlers, actor, outcome));
        }
        // By actor and process, how many of the envelopes it has been given.
        let mut given: Vec<Vec<usize>> = vec![Vec::new(); count];
        let mut calls = 0;
        let mut is_done = false;
        while !std::mem::replace(&mut is_done, true) {
            for (actor, given) in given.iter_mut().enumerate() {
                for position in 0.. {
                    let Some(&process) = outlook.actors[actor].processes.get(position) else { break };
                    let mut causes = Vec::new();
                    if position == given.len() {
                        given.push(0);
                        causes = Self::own_causes(handlers, crashes, process);
                    }
                    let envelopes = &outlook.actors[actor].envelopes;
                    let new = &envelopes[std::mem::replace(&mut given[position], envelopes.len())..];
                    if !handlers.parts.processes[process].is_crashed {
                        causes.extend(new.iter().map(|&envelope| Cause::Deliver(envelope)));
                    }
                    is_done &= causes.is_empty();
                    calls += causes.len();
                    if calls > MAX_CALLS {
                        return None;
                    }
                    causes.into_iter().for_each(|cause| outlook.call(handlers, actor, process, cause));
                }
            }
        }
        outlook.spread();
        Some(outlook)
    }

    fn own_causes<P: Protocol>(handlers: &Handlers<P>, crashes: &Crashes, process: u32) -> Vec<Cause> {
        let process = &handlers.parts.processes[process];
        let fault = match process.is_crashed {
            true => crashes.restarts.then_some(Cause::Restart),
            false => crashes.may_hit(process.actor).then_some(Cause::Crash),
        };
        (0..process.timers.len() as u32).map(Cause::Timeout).chain(fault).collect()
    }

    fn call<P: Protocol>(&mut self, handlers: &Handlers<P>, actor: usize, process: u32, cause: Cause) {
        let outcomes = guard(|| handlers.call(process, cause)).flatten();
        self.actors[actor].may_break |= outcomes.is_err();
        for &outcome in outcomes.unwrap_or_default() {
            let effects = self.meet(handlers, actor, outcome);
            self.actors[actor].effects = self.actors[actor].effects.and(effects);
            self.futures.entry(process).and_modify(|future| *future = future.and(effects));
            self.sources.entry(handlers.outcomes[outcome as usize].process).or_default().insert(process);
        }
    }

    /// Notes the process and the messages that `outcome` gives.
    fn meet<P: Protocol>(&mut self, handlers: &Handlers<P>, actor: usize, outcome: u32) -> Effects {
        let outcome = &handlers.outcomes[outcome as usize];
        self.actors[actor].may_fail |= outcome.failure.is_some();
        self.futures.entry(outcome.process).or_insert_with(|| {
            self.actors[actor].processes.push(outcome.process);
            Effects::default()
        });
        let mut receivers = 0;
        for &(to, envelope) in &outcome.sends {
            receivers |= 1 << to;
            self.actors[to as usize].envelopes.extend(self.envelopes.insert(envelope).then_some(envelope));
            self.has_several_channels |= handlers.parts.envelopes[envelope].channel != 0;
        }
        Effects { receivers, records: !outcome.records.is_empty() }
    }

    /// Passes each future back to the processes before it.
    fn spread(&mut self) {
        let mut changed: Vec<_> = self.futures.keys().copied().collect();
        while let Some(process) = changed.pop() {
            let future = self.futures[&process];
            for &source in self.sources.get(&process).into_iter().flatten() {
                let wider = self.futures[&source].and(future);
                changed.extend((self.futures.insert(source, wider) != Some(wider)).then_some(source));
            }
        }
    }

    /// The actors whose steps, from `state` on, may enable, disable or not commute with those of `actor`.
    pub fn dependencies<P: Protocol>(&self, state: &State<P>, actor: usize, crashes: &Crashes) -> Mask {
        let network = state.parts().network;
        // Only a symmetry that does not hold leads to a process that was not foreseen.
        let anything = Effects { receivers: !0, records: true };
        let future = |actor| self.futures.get(&state.node(actor).process).copied().unwrap_or(anything);
        let own = future(actor);
        // A message that joins a queue behind another changes nothing yet.
        let is_queue = network.is_ordered && !self.has_several_channels;
        let queued = state.inbox(actor).filter(|_| is_queue).fold(0 as Mask, |queued, (from, _)| queued | 1 << from);
        let shares_crashes = crashes.may_hit(actor) && crashes.most_at_once < crashes.among.len();
        let matters = |&other: &usize| {
            let theirs = future(other);
            (theirs.receivers >> actor) & !(queued >> other) & 1 != 0
                || own.records && theirs.records
                || shares_crashes && crashes.may_hit(other)
                // Sending a message that a set already holds does not commute with its loss.
                || network.is_set() && network.is_lossy && own.receivers >> other & 1 != 0
        };
        state.numbers().filter(matters).fold(0, |mask, other| mask | 1 << other)
    }

    /// The actors whose states may change a condition on each actor or each pair.
    pub fn relevant<P: Protocol>(&self, handlers: &Handlers<P>, condition: &Condition<P>) -> Option<Vec<usize>> {
        let holds = |one, two| condition.holds_of(&handlers.parts, one, two);
        let may_fail = |actor: usize, one: u32| match condition.test {
            Test::EachPair(_) => {
                let others = self.actors.iter().enumerate().filter(|(other, _)| *other != actor);
                others.flat_map(|(_, other)| &other.processes).any(|&two| !holds(one, two))
            }
            _ => !holds(one, one),
        };
        if matches!(condition.test, Test::EachPair(_)) && self.futures.len().pow(2) > 4 * MAX_CALLS {
            return None;
        }
        let is_relevant = |&actor: &usize| {
            self.actors[actor].may_break || self.actors[actor].processes.iter().any(|&one| may_fail(actor, one))
        };
        guard(|| (0..self.actors.len()).filter(is_relevant).collect()).ok()
    }
}
