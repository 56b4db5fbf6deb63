//! A Stateright actor model as a protocol of tstate's own actors.
//!
//! There is one more actor than the model has. It stands for every id that no actor has: it sends the initial messages
//! from such ids, and never takes the messages that are sent to them.

use std::borrow::Cow;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use stateright::actor::{Actor, ActorModel, Command, Envelope, Id, Network, Out, is_no_op, is_no_op_with_timer};
use tstate::actors::{Context, Protocol};

use crate::debug_text;
use crate::unpackable::unpackable;

/// An actor that threads can share, as Stateright's own checker requires.
pub trait SharedActor:
    Actor<
        Msg: Ord + Send + Sync,
        Timer: Ord + Send + Sync,
        State: Send + Sync,
        Storage: Send + Sync,
        Random: Send + Sync,
    > + Shared
{
}

impl<A: Shared> SharedActor for A where
    A: Actor<Msg: Ord + Send + Sync, Timer: Ord + Send + Sync, State: Send + Sync, Storage: Send + Sync>
        + Actor<Random: Send + Sync>
{
}

/// A history that threads can share and compare.
pub trait SharedHistory: Clone + Debug + Hash + PartialEq + Shared {}

impl<H: Clone + Debug + Hash + PartialEq + Shared> SharedHistory for H {}

/// A value that threads can share.
pub trait Shared: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Shared for T {}

/// Something learnt about the one copy of a part that is kept. It is no part of its identity, and is not cloned.
#[derive(Default)]
pub struct Note<T>(pub T);

impl<T: Default> Clone for Note<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> PartialEq for Note<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Hash for Note<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, PartialEq, Hash)]
pub struct Local<State, Storage> {
    /// The extra actor has none.
    pub state: Option<Arc<State>>,
    pub storage: Option<Storage>,
    /// A bit for each property that has been audited in a state with this part.
    pub audited: Note<AtomicU64>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Letter<Msg> {
    pub envelope: Envelope<Msg>,
    /// Keeps apart the queues that all end or start at the extra actor.
    channel: usize,
}

/// A random choice that is on offer is a timer too: either can happen at any moment, and a crash clears both.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alarm<Timer, Random> {
    Timer(Timer),
    Choose { key: String, position: usize, random: Random },
}

/// The kinds of network, without their messages.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Kind {
    Ordered,
    Duplicating,
    NonDuplicating,
}

/// What belongs to no actor.
#[derive(Clone, Hash)]
#[allow(clippy::derived_hash_with_manual_eq, reason = "it only adds a short cut")]
pub struct Global<H, Msg> {
    pub history: Arc<H>,
    pub kind: Kind,
    /// Stateright counts it in the state of a duplicating network.
    pub last_delivered: Option<Envelope<Msg>>,
    /// By property, the answer of one that reads only the history.
    pub answers: Note<OnceLock<Box<[OnceLock<bool>]>>>,
}

impl<H: PartialEq, Msg: PartialEq> PartialEq for Global<H, Msg> {
    fn eq(&self, other: &Self) -> bool {
        self.last_delivered == other.last_delivered
            && (Arc::ptr_eq(&self.history, &other.history) || self.history == other.history)
    }
}

// Parts are packed only to test their ranges, and these have none.
unpackable!([State: Debug, Storage] Local<State, Storage>, pack: (), value: |local| debug_text::value(&local.state));
unpackable!([Msg: Debug] Letter<Msg>, pack: (), value: |letter| debug_text::value(&letter.envelope.msg));
unpackable!([H: Debug, Msg] Global<H, Msg>, pack: (), value: |global| debug_text::value(&global.history));
unpackable!([Timer: Debug, Random: Debug] Alarm<Timer, Random>, pack: (), value: |alarm| match alarm {
    Alarm::Timer(timer) => debug_text::value(timer),
    choice => debug_text::value(choice),
});

pub struct Bridge<A: SharedActor, C, H: SharedHistory> {
    pub model: Arc<ActorModel<A, C, H>>,
    kind: Kind,
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Bridge<A, C, H> {
    pub fn new(model: ActorModel<A, C, H>) -> Self {
        let kind = match model.init_network {
            Network::Ordered(_) => Kind::Ordered,
            Network::UnorderedDuplicating(..) => Kind::Duplicating,
            Network::UnorderedNonDuplicating(_) => Kind::NonDuplicating,
        };
        Self { model: Arc::new(model), kind }
    }

    pub fn first_global(&self) -> Global<H, A::Msg> {
        let last_delivered = match &self.model.init_network {
            Network::UnorderedDuplicating(_, last) => last.clone(),
            _ => None,
        };
        Global {
            history: Arc::new(self.model.init_history.clone()),
            kind: self.kind,
            last_delivered,
            answers: Note::default(),
        }
    }

    fn place(&self, id: Id) -> usize {
        usize::from(id).min(self.model.actors.len())
    }

    fn send(&self, envelope: Envelope<A::Msg>, channel: usize, out: &mut Context<Self>) {
        out.send(self.place(envelope.dst), Letter { envelope, channel });
    }

    /// Sends this actor's share of the messages that the network starts with.
    fn send_initial(&self, out: &mut Context<Self>) {
        let envelopes: Vec<(Envelope<A::Msg>, usize)> = match &self.model.init_network {
            Network::UnorderedDuplicating(set, _) => set.iter().map(|envelope| (envelope.clone(), 0)).collect(),
            Network::UnorderedNonDuplicating(counts) => {
                counts.iter().flat_map(|(envelope, &count)| std::iter::repeat_n((envelope.clone(), 0), count)).collect()
            }
            Network::Ordered(flows) => (flows.iter().enumerate())
                .flat_map(|(flow, (&(src, dst), queue))| {
                    let channel = if self.place(src) == self.model.actors.len() { flow } else { self.channel_to(dst) };
                    queue.iter().map(move |msg| (Envelope { src, dst, msg: msg.clone() }, channel))
                })
                .collect(),
        };
        for (envelope, channel) in envelopes {
            if self.place(envelope.src) == out.actor() {
                self.send(envelope, channel, out);
            }
        }
    }

    fn channel_to(&self, dst: Id) -> usize {
        if self.kind == Kind::Ordered { dst.into() } else { 0 }
    }

    fn boot(&self, local: &mut Local<A::State, A::Storage>, out: &mut Context<Self>) {
        let Some(actor) = self.model.actors.get(out.actor()) else { return };
        let mut commands = Out::new();
        local.state = Some(Arc::new(actor.on_start(out.actor().into(), &local.storage, &mut commands)));
        self.obey(commands, local, out);
    }

    /// Calls `handler`, which says whether Stateright passes over what it did.
    fn handle(
        &self,
        local: &mut Local<A::State, A::Storage>,
        out: &mut Context<Self>,
        handler: impl FnOnce(&A, &mut Cow<A::State>, &mut Out<A>) -> bool,
    ) {
        let (Some(actor), Some(before)) = (self.model.actors.get(out.actor()), local.state.clone()) else {
            return out.defer();
        };
        let mut state = Cow::Borrowed(&*before);
        let mut commands = Out::new();
        if handler(actor, &mut state, &mut commands) {
            return out.defer();
        }
        if let Cow::Owned(state) = state {
            local.state = Some(Arc::new(state));
        }
        self.obey(commands, local, out);
    }

    fn obey(&self, commands: Out<A>, local: &mut Local<A::State, A::Storage>, out: &mut Context<Self>) {
        for command in commands {
            match command {
                Command::Send(dst, msg) => {
                    let envelope = Envelope { src: out.actor().into(), dst, msg };
                    self.record(self.model.record_msg_out, envelope.clone(), out);
                    self.send(envelope, self.channel_to(dst), out);
                }
                Command::SetTimer(timer, _) => out.set_timer(Alarm::Timer(timer)),
                Command::CancelTimer(timer) => {
                    out.cancel_timers(|set| matches!(set, Alarm::Timer(set) if *set == timer))
                }
                Command::ChooseRandom(key, randoms) => {
                    withdraw(&key, out);
                    for (position, random) in randoms.into_iter().enumerate() {
                        out.set_timer(Alarm::Choose { key: key.clone(), position, random });
                    }
                }
                Command::Save(storage) => local.storage = Some(storage),
            }
        }
    }

    fn record(&self, record: Recorder<C, H, A::Msg>, envelope: Envelope<A::Msg>, out: &mut Context<Self>) {
        let model = self.model.clone();
        out.record(move |global| {
            let Envelope { src, dst, ref msg } = envelope;
            if let Some(history) = record(&model.cfg, &global.history, Envelope { src, dst, msg }) {
                global.history = Arc::new(history);
            }
        });
    }
}

type Recorder<C, H, Msg> = fn(&C, &H, Envelope<&Msg>) -> Option<H>;

fn withdraw<A: SharedActor, C: Shared, H: SharedHistory>(choice: &str, out: &mut Context<Bridge<A, C, H>>) {
    out.cancel_timers(|set| matches!(set, Alarm::Choose { key, .. } if key == choice));
}

impl<A: SharedActor, C: Shared, H: SharedHistory> Protocol for Bridge<A, C, H> {
    type Local = Local<A::State, A::Storage>;
    type Message = Letter<A::Msg>;
    type Timer = Alarm<A::Timer, A::Random>;
    type History = Global<H, A::Msg>;

    fn actor_count(&self) -> usize {
        self.model.actors.len() + 1
    }

    fn start(&self, out: &mut Context<Self>) -> Self::Local {
        let mut local = Local { state: None, storage: None, audited: Note::default() };
        self.send_initial(out);
        self.boot(&mut local, out);
        local
    }

    fn on_message(&self, local: &mut Self::Local, _: usize, letter: &Self::Message, out: &mut Context<Self>) {
        let Envelope { src, dst, msg } = letter.envelope.clone();
        self.record(self.model.record_msg_in, letter.envelope.clone(), out);
        if self.kind == Kind::Duplicating {
            let envelope = letter.envelope.clone();
            out.record(move |global| global.last_delivered = Some(envelope.clone()));
        }
        self.handle(local, out, |actor, state, commands| {
            actor.on_msg(dst, state, src, msg, commands);
            is_no_op(state, commands) && self.kind != Kind::Ordered
        });
    }

    fn on_timer(&self, local: &mut Self::Local, alarm: &Self::Timer, out: &mut Context<Self>) {
        let id = out.actor().into();
        if let Alarm::Choose { key, .. } = alarm {
            withdraw(key, out);
        }
        self.handle(local, out, |actor, state, commands| match alarm {
            Alarm::Timer(timer) => {
                actor.on_timeout(id, state, timer, commands);
                is_no_op_with_timer(state, commands, timer)
            }
            Alarm::Choose { random, .. } => {
                actor.on_random(id, state, random, commands);
                false
            }
        });
    }

    fn on_restart(&self, local: &mut Self::Local, out: &mut Context<Self>) {
        self.boot(local, out);
    }

    fn channel(&self, letter: &Self::Message) -> usize {
        letter.channel
    }
}
