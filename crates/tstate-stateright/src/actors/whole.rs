//! Puts Stateright's own form of a state together from its parts.

use std::ptr;

use stateright::actor::{ActorModelState, Network, RandomChoices, Timers};
use tstate::actors::State;

use super::bridge::{Alarm, Bridge, Kind, Letter, Shared, SharedActor, SharedHistory};

/// Both forms of one state. Neighbouring states share most parts, so it is cheaper to change it than to build another.
pub struct Whole<A: SharedActor, C: Shared, H: SharedHistory> {
    parts: State<Bridge<A, C, H>>,
    pub state: ActorModelState<A, H>,
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Whole<A, C, H> {
    pub fn new(parts: &State<Bridge<A, C, H>>) -> Self {
        let global = parts.history();
        let actor_states: Vec<_> = parts.actors().filter_map(|local| local.state.clone()).collect();
        let count = actor_states.len();
        let state = ActorModelState {
            actor_states,
            network: match global.kind {
                Kind::Ordered => Network::new_ordered([]),
                Kind::Duplicating => {
                    Network::new_unordered_duplicating_with_last_msg([], global.last_delivered.clone())
                }
                Kind::NonDuplicating => Network::new_unordered_nonduplicating([]),
            },
            timers_set: vec![Timers::new(); count],
            random_choices: vec![RandomChoices::default(); count],
            crashed: vec![false; count],
            history: H::clone(&global.history),
            actor_storages: vec![None; count],
        };
        let mut whole = Self { parts: parts.clone(), state };
        (0..count).for_each(|actor| whole.set_process(parts, actor));
        (0..=count).flat_map(|actor| parts.inbox(actor)).for_each(|(_, letter)| add(&mut whole.state.network, letter));
        whole
    }

    /// Each part is kept once, so two are equal just if they have one address.
    pub fn change_to(&mut self, parts: &State<Bridge<A, C, H>>) {
        if self.parts == *parts {
            return;
        }
        let count = self.state.actor_states.len();
        for actor in 0..=count {
            if actor < count && !ptr::eq(self.parts.actor(actor), parts.actor(actor)) {
                self.set_process(parts, actor);
            }
            let mut old = self.parts.inbox(actor).map(|(_, letter)| letter).peekable();
            let mut new = parts.inbox(actor).map(|(_, letter)| letter).peekable();
            while old.next_if(|&old| new.next_if(|&new| ptr::eq(old, new)).is_some()).is_some() {}
            old.for_each(|letter| remove_last(&mut self.state.network, letter));
            new.for_each(|letter| add(&mut self.state.network, letter));
        }
        let global = parts.history();
        if !ptr::eq(&*self.parts.history().history, &*global.history) {
            self.state.history.clone_from(&global.history);
        }
        if let Network::UnorderedDuplicating(_, last) = &mut self.state.network {
            last.clone_from(&global.last_delivered);
        }
        self.parts = parts.clone();
    }

    fn set_process(&mut self, parts: &State<Bridge<A, C, H>>, actor: usize) {
        let local = parts.actor(actor);
        let state = &mut self.state;
        state.actor_states[actor] = local.state.clone().expect("only the extra actor has no state");
        state.actor_storages[actor].clone_from(&local.storage);
        state.crashed[actor] = parts.is_crashed(actor);
        state.timers_set[actor].cancel_all();
        state.random_choices[actor].map.clear();
        for alarm in parts.timers(actor) {
            match alarm {
                Alarm::Timer(timer) => _ = state.timers_set[actor].set(timer.clone()),
                Alarm::Choose { key, random, .. } => {
                    state.random_choices[actor].map.entry(key.clone()).or_default().push(random.clone());
                }
            }
        }
    }
}

fn add<Msg: Clone + Eq + std::hash::Hash>(network: &mut Network<Msg>, Letter { envelope, .. }: &Letter<Msg>) {
    match network {
        Network::UnorderedDuplicating(set, _) => _ = set.insert(envelope.clone()),
        Network::UnorderedNonDuplicating(counts) => *counts.entry(envelope.clone()).or_default() += 1,
        Network::Ordered(flows) => {
            flows.entry((envelope.src, envelope.dst)).or_default().push_back(envelope.msg.clone())
        }
    }
}

/// In an ordered network this shortens the letter's queue, which is right once all of a tail has been removed.
fn remove_last<Msg: Eq + std::hash::Hash>(network: &mut Network<Msg>, Letter { envelope, .. }: &Letter<Msg>) {
    const IS_THERE: &str = "the letter was added";
    match network {
        Network::UnorderedDuplicating(set, _) => _ = set.remove(envelope),
        Network::UnorderedNonDuplicating(counts) => {
            let (envelope, count) = counts.remove_entry(envelope).expect(IS_THERE);
            counts.extend((count > 1).then_some((envelope, count - 1)));
        }
        Network::Ordered(flows) => {
            let queue = flows.get_mut(&(envelope.src, envelope.dst)).expect(IS_THERE);
            queue.pop_back();
            if queue.is_empty() {
                flows.remove(&(envelope.src, envelope.dst));
            }
        }
    }
}
