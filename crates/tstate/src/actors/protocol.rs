//! What a user writes: the handlers of actors, and the means by which a handler acts.

use std::collections::BTreeSet;
use std::hash::Hash;

use crate::Pack;

/// A type that can be an actor's state, a message, a timer or a history. Derive `Clone`, `PartialEq`, `Hash` and
/// [`Pack`].
pub trait Part: Pack + Clone + PartialEq + Hash + Send + Sync {}

impl<T: Pack + Clone + PartialEq + Hash + Send + Sync> Part for T {}

/// Processes that share nothing, and exchange messages. [`Actors`](super::Actors) makes a system of them.
///
/// Actors are numbered from 0. Handlers must be pure, since each is called just once for each input.
pub trait Protocol: Sized + Sync {
    /// The state of one actor. If actors have several roles, it is an enum with a variant for each.
    type Local: Part;
    /// What actors send.
    type Message: Part + Ord;
    /// Tells an actor's timers apart. With one timer or none, it is `()`.
    type Timer: Part + Ord;
    /// What handlers [record](Context::record) for properties to read, or `()`. No actor can read it.
    type History: Part;

    /// The number of actors.
    fn actor_count(&self) -> usize;

    /// Gives an actor's first state.
    fn start(&self, out: &mut Context<Self>) -> Self::Local;

    /// Handles a message from the actor `from`.
    fn on_message(&self, local: &mut Self::Local, from: usize, message: &Self::Message, out: &mut Context<Self>);

    /// Handles a timer, which is then no longer set. A timer that is set may run out at any moment.
    fn on_timer(&self, _local: &mut Self::Local, _timer: &Self::Timer, _out: &mut Context<Self>) {}

    /// Forgets what a [crash](super::Actors::crashes) destroys, apart from the timers. By default that is nothing.
    fn on_crash(&self, _local: &mut Self::Local) {}

    /// Brings an actor back after a crash. By default it starts afresh.
    fn on_restart(&self, local: &mut Self::Local, out: &mut Context<Self>) {
        *local = self.start(out);
    }

    /// Which of the channels between two actors carries `message`. An ordered network keeps order only within one.
    fn channel(&self, _message: &Self::Message) -> usize {
        0
    }
}

/// A change to the history.
pub(super) type Record<H> = Box<dyn Fn(&mut H) + Send + Sync>;

/// What a handler can do beside changing its actor's state. All of it happens in the one step.
pub struct Context<P: Protocol> {
    actor: usize,
    pub(super) timers: BTreeSet<P::Timer>,
    pub(super) sends: Vec<(usize, P::Message)>,
    pub(super) records: Vec<Record<P::History>>,
    pub(super) failure: Option<String>,
    pub(super) is_deferred: bool,
    pub(super) choices: Choices,
}

impl<P: Protocol> Context<P> {
    pub(super) fn new(actor: usize, timers: BTreeSet<P::Timer>, choices: Choices) -> Self {
        Self { actor, timers, sends: Vec::new(), records: Vec::new(), failure: None, is_deferred: false, choices }
    }

    /// The number of the actor that takes this step.
    pub fn actor(&self) -> usize {
        self.actor
    }

    /// Sends `message` to the actor `to`, which may be this one.
    pub fn send(&mut self, to: usize, message: P::Message) {
        self.sends.push((to, message));
    }

    /// Sends `message` to each of `actors`.
    pub fn broadcast(&mut self, actors: impl IntoIterator<Item = usize>, message: P::Message) {
        self.sends.extend(actors.into_iter().map(|to| (to, message.clone())));
    }

    /// Sets `timer`, unless it is set already.
    pub fn set_timer(&mut self, timer: P::Timer) {
        self.timers.insert(timer);
    }

    /// Cancels the timers for which `is_cancelled` is true.
    pub fn cancel_timers(&mut self, mut is_cancelled: impl FnMut(&P::Timer) -> bool) {
        self.timers.retain(|timer| !is_cancelled(timer));
    }

    /// Gives one of `options`. The handler is called again for each of the others, and each call makes a step.
    ///
    /// # Panics
    /// If there is no option, or one call of a handler makes more than 64 choices.
    pub fn choose<T>(&mut self, options: impl IntoIterator<Item = T>) -> T {
        let mut options = Vec::from_iter(options);
        assert!(!options.is_empty(), "`choose` was given nothing to choose from");
        options.swap_remove(self.choices.make(options.len()))
    }

    /// Changes the history. `change` is called later, once for each history that this step meets.
    pub fn record(&mut self, change: impl Fn(&mut P::History) + Send + Sync + 'static) {
        self.records.push(Box::new(change));
    }

    /// Makes this step impossible, and undoes all that the handler does. The message stays in the network, or the
    /// timer stays set, and is tried again when the actor's state has changed.
    pub fn defer(&mut self) {
        self.is_deferred = true;
    }

    /// Reports a failed assertion unless `condition` is true. The trace ends just before this step.
    pub fn assert(&mut self, condition: bool, message: &str) {
        if !condition {
            self.failure.get_or_insert_with(|| message.into());
        }
    }
}

/// A handler that chooses in a loop would otherwise never be done.
const MAX_CHOICES: usize = 64;

/// One way through a handler's choices. The ways are tried in order, as an odometer counts.
#[derive(Default)]
pub(super) struct Choices {
    /// For each choice, the option taken and the number of options.
    made: Vec<(usize, usize)>,
    position: usize,
}

impl Choices {
    fn make(&mut self, options: usize) -> usize {
        assert!(self.position < MAX_CHOICES, "a handler makes more than {MAX_CHOICES} choices in one step");
        if self.position == self.made.len() {
            self.made.push((0, options));
        }
        let (taken, earlier) = self.made[self.position];
        assert!(options == earlier, "a handler is not pure: `choose` had other options when it was called again");
        self.position += 1;
        taken
    }

    pub fn taken(&self) -> Box<[usize]> {
        self.made.iter().map(|&(taken, _)| taken).collect()
    }

    /// The way after this one, if there is one.
    pub fn next(mut self) -> Option<Self> {
        while self.made.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        self.made.last_mut()?.0 += 1;
        Some(Self { position: 0, ..self })
    }
}
