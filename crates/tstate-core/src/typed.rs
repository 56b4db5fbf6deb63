//! The only code that is compiled for each model: it turns a [`System`] into a [`Model`].

use crate::action::Names;
use crate::error::{Error, ErrorKind};
use crate::key::{Key, Keys, OwnedKey};
use crate::model::{Cursor, Model, Successors, guard};
use crate::pack::{Overflow, Pack, Reader, Shape, Value, Writer};
use crate::reductions::Reducible;
use crate::spec::{Declared, Spec};
use crate::system::{Sink, System};

/// The store takes its shard number out of a word's bits, so it needs some.
const MIN_WORD_BITS: u32 = 16;

/// The field that holds a state whose type names no fields.
const WHOLE_STATE: &str = "state";

/// A system, with the user's functions of its states.
pub struct Typed<'a, S: System> {
    system: &'a S,
    pub(crate) spec: Spec<'a, S::State>,
    names: Names,
    shape: Shape,
    word_bits: u32,
}

impl<'a, S: System> Typed<'a, S> {
    /// Wraps `system`, and asks for its declarations.
    pub fn new(system: &'a S) -> Self {
        let mut spec = Spec::new();
        system.declare(&mut spec);
        let shape = system.layout().map_or_else(S::State::shape, |layout| layout.shape());
        let bits = system.layout().map_or_else(|| shape.max_bits(), |layout| layout.usual_bits());
        let word_bits = bits.clamp(MIN_WORD_BITS, u64::BITS);
        Self { system, spec, names: Names::default(), shape, word_bits }
    }

    /// The system.
    pub fn system(&self) -> &'a S {
        self.system
    }

    /// The declarations, to add to.
    pub fn spec(&mut self) -> &mut Spec<'a, S::State> {
        &mut self.spec
    }

    /// Registers a function of states, and gives its number for [`Cursor::observe`].
    pub fn observer<T: Into<i128>>(&mut self, observe: impl Fn(&S::State) -> T + Sync + 'a) -> usize {
        self.spec.observer(observe)
    }

    /// Drops the successors for which `keep` is false, before they are packed.
    pub fn constrain(&mut self, keep: impl Fn(&S::State) -> bool + Sync + 'a) {
        self.spec.constraints.push(Box::new(keep));
    }

    /// The state that `key` holds.
    #[inline(always)]
    pub fn unpack(&self, key: Key) -> S::State {
        match key {
            // Kept apart from the other case so that every position in the word is a constant.
            Key::Word(word) => self.read(Reader::of_word(word)),
            Key::Wide(bytes) => self.read_wide(bytes),
        }
    }

    #[inline(never)]
    fn read_wide(&self, bytes: &[u8]) -> S::State {
        self.read(Reader::of_bytes(bytes))
    }

    #[inline(always)]
    fn read(&self, mut input: Reader) -> S::State {
        match self.system.layout() {
            Some(layout) => layout.unpack(&mut input),
            None => S::State::unpack(&mut input),
        }
    }

    /// The key of `state`.
    pub fn key(&self, state: &S::State) -> Result<OwnedKey, Error> {
        let mut keys = Keys::default();
        self.pack_all(std::slice::from_ref(state), &mut Overflow::default(), &mut keys)?;
        Ok(keys.get(0).owned())
    }

    /// `state` for people, as a struct of named fields.
    pub fn value(&self, state: &S::State) -> Value {
        match self.system.layout().map_or_else(|| state.value(), |layout| layout.value(state)) {
            fields @ Value::Struct(_) if self.has_named_fields() || self.shape == Shape::Opaque => fields,
            whole => Value::Struct(vec![(WHOLE_STATE.into(), whole)]),
        }
    }

    pub(crate) fn has_named_fields(&self) -> bool {
        matches!(self.shape, Shape::Struct(_))
    }

    /// Appends the keys of `states` to `keys`.
    #[inline(never)]
    pub fn pack_all(&self, states: &[S::State], overflow: &mut Overflow, keys: &mut Keys) -> Result<(), Error> {
        overflow.bytes.clear();
        for state in states {
            let mut out = Writer::new(overflow);
            match self.system.layout() {
                Some(layout) => layout.pack(state, &mut out),
                None => state.pack(&mut out),
            }
            let (word, used) = out.finish();
            if used <= self.word_bits && overflow.bytes.is_empty() {
                keys.push(Key::Word(word));
            } else {
                push_wide(word, used, &mut overflow.bytes, keys);
            }
        }
        overflow.rejection.take().map_or(Ok(()), |reason| Err(Error::new(ErrorKind::OutOfRange, reason)))
    }
}

fn push_wide(last_word: u64, used: u32, bytes: &mut Vec<u8>, keys: &mut Keys) {
    let len = bytes.len() + used.div_ceil(8) as usize;
    bytes.extend_from_slice(&last_word.to_le_bytes());
    keys.push(Key::Wide(&bytes[..len]));
    bytes.clear();
}

impl<S: System> Model for Typed<'_, S> {
    fn word_bits(&self) -> u32 {
        self.word_bits
    }

    fn shape(&self) -> Shape {
        if self.has_named_fields() {
            self.shape.clone()
        } else {
            Shape::Struct(vec![(WHOLE_STATE.into(), self.shape.clone())])
        }
    }

    fn declared(&self) -> &Declared {
        &self.spec.declared
    }

    fn names(&self) -> &Names {
        &self.names
    }

    fn initial(&self, receive: &mut dyn FnMut(&Keys) -> bool) -> Result<(), Error> {
        let mut keys = Keys::default();
        let mut overflow = Overflow::default();
        let mut packed = Ok(());
        let mut drain = |states: &mut Vec<S::State>| {
            keys.clear();
            packed = self.pack_all(states, &mut overflow, &mut keys).map_err(|mut error| {
                error.0.state = states.iter().find(|state| self.key(state).is_err()).map(|state| self.value(state));
                error
            });
            packed.is_ok() && receive(&keys)
        };
        let failure = guard(|| {
            let mut sink = Sink::draining(&mut drain);
            self.system.init(&mut sink);
            sink.drain();
            sink.failure
        })?;
        match failure {
            Some(message) => Err(Error::new(ErrorKind::Panic, format!("an assertion failed in `init`: {message}"))),
            None => packed,
        }
    }

    fn cursor(&self, labels: bool) -> Box<dyn Cursor + '_> {
        let sink = Sink::new(labels.then_some(&self.names));
        Box::new(TypedCursor { model: self, state: None, sink, overflow: Overflow::default() })
    }

    fn reducible(&self) -> Option<&dyn Reducible> {
        Some(self)
    }
}

struct TypedCursor<'m, 'a, S: System> {
    model: &'m Typed<'a, S>,
    state: Option<S::State>,
    /// Successors are packed after `succ` returns, in one loop. That keeps each call of `Sink::step` tiny, and lets
    /// the writes to a state settle before it is read eight bytes at a time.
    sink: Sink<'m, S::State>,
    overflow: Overflow,
}

impl<S: System> TypedCursor<'_, '_, S> {
    #[inline(always)]
    fn state(&self) -> &S::State {
        self.state.as_ref().expect("a state was loaded")
    }

    #[inline(never)]
    fn load_wide(&mut self, bytes: &[u8]) {
        self.state = Some(self.model.read_wide(bytes));
    }

    /// Removes the successors outside the constraints, and moves their labels to the end.
    #[inline(never)]
    fn apply_constraints(&mut self, out: &mut Successors) {
        let mut kept = Vec::with_capacity(self.sink.states.len());
        self.sink.states.retain(|state| {
            kept.push(self.model.spec.constraints.iter().all(|keep| keep(state)));
            kept[kept.len() - 1]
        });
        out.dropped = kept.len() - self.sink.states.len();
        let labelled = |wanted| out.actions.iter().zip(&kept).filter(move |(_, kept)| **kept == wanted);
        out.actions = labelled(true).chain(labelled(false)).map(|(action, _)| *action).collect();
    }
}

impl<S: System> Cursor for TypedCursor<'_, '_, S> {
    fn load(&mut self, key: Key) {
        // Dropped first, so that the new state can take over its allocations, and be built in place.
        self.state = None;
        match key {
            Key::Word(word) => self.state = Some(self.model.read(Reader::of_word(word))),
            Key::Wide(bytes) => self.load_wide(bytes),
        }
    }

    fn expand(&mut self, out: &mut Successors) {
        // Cleared first, not last: a panic may have cut the previous call short.
        self.sink.states.clear();
        self.sink.failure = None;
        if let Some(labels) = &mut self.sink.labels {
            labels.actions.clear();
        }
        self.model.system.succ(self.state.as_ref().expect("a state was loaded"), &mut self.sink);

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
        if !self.model.spec.constraints.is_empty() {
            self.apply_constraints(out);
        }
        out.fault = self.model.pack_all(&self.sink.states, &mut self.overflow, &mut out.keys).err();
    }

    fn observe(&self, observer: usize) -> i128 {
        self.model.spec.observers[observer](self.state())
    }

    fn field(&self, path: &[usize]) -> Option<i128> {
        let path = if self.model.has_named_fields() { path } else { path.get(1..)? };
        match self.model.system.layout() {
            Some(layout) => layout.field(self.state(), path),
            None => self.state().field(path),
        }
    }

    fn value(&self) -> Value {
        self.model.value(self.state())
    }

    fn is_proper_end(&self) -> bool {
        self.model.system.is_proper_end(self.state())
    }
}
