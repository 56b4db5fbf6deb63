//! One thread's means to expand a system's states.

use std::cell::RefCell;

use ahash::AHashMap;

use super::codec::Typed;
use crate::action::{Action, ActionId};
use crate::budget::{Budget, Stop};
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::model::{Cursor, Details, Model, Probe, StateView, Steps, Successors, guard};
use crate::pack::{Overflow, Pack, Reader, Value};
use crate::sink::Sink;
use crate::system::System;

struct Unpacked<'m, 'a, S: System>(&'m Typed<'a, S>, &'m S::State);

impl<S: System> StateView for Unpacked<'_, '_, S> {
    #[inline]
    fn observe(&self, observer: usize) -> i128 {
        self.0.spec.observers[observer](self.1)
    }

    #[inline]
    fn field(&self, path: &[usize]) -> Option<i128> {
        let Self(model, state) = self;
        let path = if model.has_named_fields { path } else { path.get(1..)? };
        model.system.layout().map_or_else(|| state.field(path), |layout| layout.field(state, path))
    }

    fn value(&self) -> Value {
        self.0.value(self.1)
    }

    fn is_proper_end(&self) -> bool {
        self.0.system.is_proper_end(self.1)
    }

    fn steps(&self) -> &dyn Steps {
        unreachable!("only a cursor has steps")
    }
}

pub(super) struct TypedCursor<'m, 'a, S: System> {
    model: &'m Typed<'a, S>,
    state: Option<S::State>,
    /// Successors are packed after `succ` returns, in one loop. That keeps each call of `Sink::step` tiny, and lets
    /// the writes to a state settle before it is read eight bytes at a time.
    sink: Sink<'m, S::State>,
    overflow: Overflow,
    keep: Vec<Probe<'m>>,
    /// The states of the last batch, and the sinks of those that have yet to be loaded, the next one last.
    batch: Keys,
    answers: Vec<Sink<'m, S::State>>,
    /// Whether `sink` has the batch's answer for the current state.
    is_answered: bool,
    /// This thread's own copies of the actions that step invariants were shown, so that they share no lock or count.
    actions: RefCell<AHashMap<ActionId, Action>>,
}

impl<S: System> StateView for TypedCursor<'_, '_, S> {
    fn observe(&self, observer: usize) -> i128 {
        Unpacked(self.model, self.state()).observe(observer)
    }

    fn field(&self, path: &[usize]) -> Option<i128> {
        Unpacked(self.model, self.state()).field(path)
    }

    fn value(&self) -> Value {
        self.model.value(self.state())
    }

    fn is_proper_end(&self) -> bool {
        self.model.system.is_proper_end(self.state())
    }

    fn steps(&self) -> &dyn Steps {
        self
    }
}

impl<S: System> Steps for TypedCursor<'_, '_, S> {
    fn with_successor(&self, position: usize, look: &mut dyn FnMut(&dyn StateView) -> i128) -> i128 {
        look(&Unpacked(self.model, self.state_at(Some(position))))
    }

    fn judge(&self, judge: usize, position: usize, label: Option<ActionId>) -> bool {
        let mut actions = self.actions.borrow_mut();
        let action = label.map(|id| &*actions.entry(id).or_insert_with(|| Action::new(self.model.names().action(id))));
        self.model.spec.judges[judge](self.state(), action, self.state_at(Some(position)))
    }

    fn specification(&self, mapping: usize) -> &dyn Model {
        &*self.model.spec.refinements[mapping].specification
    }

    fn image(&self, mapping: usize, position: Option<usize>, images: &mut Keys) -> Result<(), Error> {
        (self.model.spec.refinements[mapping].map)(self.state_at(position), images)
    }

    fn view(&self, position: Option<usize>, views: &mut Keys) -> Result<(), Error> {
        let reset = self.model.spec.view.as_ref().expect("the system has a view");
        self.model.pack_all(&[reset(self.state_at(position))], &mut Overflow::default(), views)
    }

    fn details(&self) -> Details {
        let mut sink = Sink::detailed(self.model.names());
        self.model.system.succ(self.state(), &mut sink);
        let labels = sink.labels.expect("the sink records labels");
        labels.details(self.model.names(), sink.states.len(), &|position| self.model.key(&sink.states[position]).ok())
    }
}

impl<'m, 'a, S: System> TypedCursor<'m, 'a, S> {
    pub(super) fn new(model: &'m Typed<'a, S>, labels: bool, keep: Vec<Probe<'m>>) -> Self {
        Self {
            model,
            state: None,
            sink: Sink::new(labels.then_some(&model.description.names)),
            overflow: model.overflow(),
            keep,
            batch: Keys::default(),
            answers: Vec::new(),
            is_answered: false,
            actions: RefCell::default(),
        }
    }

    #[inline(always)]
    fn state(&self) -> &S::State {
        self.state.as_ref().expect("a state was loaded")
    }

    fn state_at(&self, position: Option<usize>) -> &S::State {
        position.map_or_else(|| self.state(), |position| &self.sink.states[position])
    }

    #[inline(never)]
    fn load_wide(&mut self, bytes: &[u8]) {
        self.state = Some(self.model.read_wide(bytes));
    }

    /// Makes the sink count its states against `budget`, once they are many.
    #[cold]
    fn keep_within(&mut self, budget: Budget) {
        /// Less than this fits in a thread's own share of the budget.
        const UNCOUNTED_BYTES: usize = 256 << 10;
        const FEW_STATES: usize = 64;
        let model = self.model;
        let mut memory = budget.nothing_yet();
        self.sink.room = Some(Box::new(move |states, sample| {
            if states <= FEW_STATES {
                return Ok(());
            }
            // A sample that a constraint will drop need not have a key.
            let key_bytes = guard(|| model.key(sample)).flatten().map_or(0, |key| crate::record::room(key.key()));
            let bytes = states * (size_of::<S::State>() + key_bytes);
            if bytes <= UNCOUNTED_BYTES {
                return Ok(());
            }
            budget.check()?;
            // The sink and the keys hold each one. Then it is on its way, in the store and in the frontier.
            memory.grow_to(2 * bytes as u64)?;
            if budget.available_bytes() < 3 * bytes as u64 { Err(Stop::Memory) } else { Ok(()) }
        }));
    }

    #[cold]
    fn take_answer(&mut self, key: Key) -> bool {
        let is_next = self.batch.get(self.batch.len() - self.answers.len()) == key;
        self.answers.pop_if(|_| is_next).map(|answer| self.sink = answer).is_some()
    }

    /// Removes the successors that are not to be kept, and moves their labels to the end.
    #[inline(never)]
    fn filter(&mut self, out: &mut Successors) {
        let mut kept = Vec::with_capacity(self.sink.states.len());
        self.sink.states.retain(|state| {
            *kept.push_mut(self.keep.iter().all(|keep| (keep.eval)(&Unpacked(self.model, state), out) != 0))
        });
        out.dropped = kept.len() - self.sink.states.len();
        out.put_labels_first(&kept);
    }
}

impl<S: System> Cursor for TypedCursor<'_, '_, S> {
    fn load(&mut self, key: Key) {
        self.is_answered = !self.answers.is_empty() && self.take_answer(key);
        // Dropped first, so that the new state can take over its allocations, and be built in place.
        self.state = None;
        match key {
            Key::Word(word) => self.state = Some(self.model.read(Reader::of_word(word))),
            Key::Wide(bytes) => self.load_wide(bytes),
        }
    }

    fn expand(&mut self, out: &mut Successors) {
        if !std::mem::take(&mut self.is_answered) {
            // Cleared first, not last: a panic may have cut the previous call short.
            self.sink.clear();
            if self.sink.room.is_none()
                && let Some(budget) = &out.limit.0
            {
                self.keep_within(budget.clone());
            }
            self.model.system.succ(self.state.as_ref().expect("a state was loaded"), &mut self.sink);
        }
        out.keys.clear();
        out.actions.clear();
        out.dropped = 0;
        if out.failure.is_some() || self.sink.failure.is_some() {
            out.failure = self.sink.failure.take();
        }
        if let Some(labels) = &mut self.sink.labels {
            labels.actions.resize(self.sink.states.len(), None);
            std::mem::swap(&mut out.actions, &mut labels.actions);
        }
        if !self.keep.is_empty() && self.sink.fault.is_none() {
            self.filter(out);
        }
        out.fault = match self.sink.fault.take() {
            None => self.model.pack_all(&self.sink.states, &mut self.overflow, &mut out.keys).err(),
            aborted => aborted,
        };
    }

    fn announce(&mut self, upcoming: &mut dyn Iterator<Item = Key>) -> usize {
        let Some((most, expand)) = &self.model.spec.batches else { return usize::MAX };
        self.batch.clear();
        upcoming.take(*most).for_each(|key| self.batch.push(key));
        let names = self.sink.labels.as_ref().map(|_| &self.model.description.names);
        let answers = guard(|| {
            let states: Vec<_> = self.batch.iter().map(|key| self.model.unpack(key)).collect();
            let mut sinks: Vec<_> = states.iter().map(|_| Sink::new(names)).collect();
            expand(&states, &mut sinks);
            sinks.reverse();
            sinks
        });
        // After a panic, `succ` takes the states one by one, which shows whose fault it is.
        self.answers = answers.unwrap_or_default();
        self.batch.len().max(1)
    }
}
