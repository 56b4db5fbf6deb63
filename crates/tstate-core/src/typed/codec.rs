//! A system's states to keys and back.

use std::sync::Arc;

use crate::action::Names;
use crate::error::{Error, ErrorKind};
use crate::key::{Key, Keys, OwnedKey};
use crate::model::Description;
use crate::pack::{Encodings, Overflow, Pack, Reader, Shape, Value, Writer, name_field};
use crate::spec::{PortableForm, Spec};
use crate::system::System;

/// The store takes its shard number out of a word's bits, so it needs some.
const MIN_WORD_BITS: u32 = 16;

/// The field that holds a state whose type names no fields.
const WHOLE_STATE: &str = "state";

/// A system, with the user's functions of its states.
pub struct Typed<'a, S: System> {
    pub(super) system: &'a S,
    pub(super) spec: Spec<'a, S::State>,
    pub(super) description: Description,
    pub(super) has_named_fields: bool,
    is_opaque: bool,
    /// What takes the place of the layout's own packing.
    portable: Option<PortableForm<'a, S::State>>,
    encodings: Arc<Encodings>,
}

/// What `system` declares.
pub fn declarations<S: System>(system: &S) -> Spec<'_, S::State> {
    let mut spec = Spec::empty();
    system.declare(&mut spec);
    spec
}

/// The bits that `pack` writes, padded with zeros to one word or more.
pub fn packed_words(pack: impl FnOnce(&mut Writer)) -> Result<Vec<u64>, Error> {
    let mut overflow = Overflow::default();
    let mut out = Writer::new(&mut overflow);
    pack(&mut out);
    let (last, _) = out.finish();
    let words = overflow.bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).chain([last]).collect();
    overflow.rejection.map_or(Ok(words), |reason| Err(Error::new(ErrorKind::OutOfRange, reason)))
}

/// Fails if `part` cannot be packed. The error names the field at fault, starting from the part's own `name`.
pub fn require_fit(part: &impl Pack, name: std::fmt::Arguments) -> Result<(), Error> {
    packed_words(|out| part.pack(out)).map(drop).map_err(|error| {
        let named = Value::Struct(vec![(name.to_string(), part.value())]);
        Error::new(error.kind(), name_field(error.message().into(), &mut std::iter::once(named)))
    })
}

impl<'a, S: System> Typed<'a, S> {
    /// Wraps `system`, with what it declares.
    pub fn new(system: &'a S) -> Self {
        Self::with(system, declarations(system))
    }

    /// Wraps `system`, with its [`declarations`] and whatever was added to them.
    pub fn with(system: &'a S, mut spec: Spec<'a, S::State>) -> Self {
        let shape = system.layout().map_or_else(S::State::shape, |layout| layout.shape());
        let bits = system.layout().map_or_else(|| shape.max_bits(), |layout| layout.usual_bits());
        let portable = spec.portable_form.take_if(|_| spec.wants_portable_form);
        let portable_bits = system.layout().map_or(u32::MAX, |layout| layout.portable_bits());
        let bits = if portable.is_some() { portable_bits } else { bits };
        let has_named_fields = matches!(shape, Shape::Struct(_));
        let is_opaque = shape == Shape::Opaque;
        let description = Description {
            word_bits: bits.clamp(MIN_WORD_BITS, u64::BITS),
            is_wide: bits > u64::BITS,
            batch_states: spec.batches.as_ref().map(|(most, _)| *most),
            shape: if has_named_fields { shape } else { Shape::Struct(vec![(WHOLE_STATE.into(), shape)]) },
            declared: std::mem::take(&mut spec.declared),
            names: Names::default(),
        };
        Self { system, spec, description, has_named_fields, is_opaque, portable, encodings: Arc::default() }
    }

    /// The same system in its portable form, if it has one that is not in use.
    pub fn portable_twin(&self) -> Option<Self> {
        self.spec.portable_form.as_ref()?;
        let mut spec = declarations(self.system);
        spec.wants_portable_form = true;
        Some(Self::with(self.system, spec))
    }

    /// Adds `text` to the system's identity.
    pub fn identified_by(mut self, text: &str) -> Self {
        let identity = &mut self.description.declared.identity;
        *identity = format!("{identity} {text}").trim().into();
        self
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
    pub(super) fn read_wide(&self, bytes: &[u8]) -> S::State {
        self.read(Reader::of_bytes(bytes))
    }

    #[inline(always)]
    pub(super) fn read(&self, mut input: Reader) -> S::State {
        match self.system.layout() {
            Some(layout) => match &self.portable {
                Some((_, unpack)) => unpack(&mut input),
                None => layout.unpack(&mut input),
            },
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
            fields @ Value::Struct(_) if self.has_named_fields || self.is_opaque => fields,
            whole => Value::Struct(vec![(WHOLE_STATE.into(), whole)]),
        }
    }

    /// Room for packing, in which values are compared with those that were packed before.
    pub(super) fn overflow(&self) -> Overflow {
        Overflow { encodings: Some(self.encodings.clone()), ..Overflow::default() }
    }

    /// Appends the keys of `states` to `keys`.
    #[inline(never)]
    pub fn pack_all(&self, states: &[S::State], overflow: &mut Overflow, keys: &mut Keys) -> Result<(), Error> {
        let word_bits = self.description.word_bits;
        let first = keys.len();
        let mut end = keys.lend_bytes(&mut overflow.bytes);
        for state in states {
            let mut out = Writer::new(overflow);
            match self.system.layout() {
                Some(layout) => match &self.portable {
                    Some((pack, _)) => pack(state, &mut out),
                    None => layout.pack(state, &mut out),
                },
                None => state.pack(&mut out),
            }
            let (word, used) = out.finish();
            if used <= word_bits && overflow.bytes.len() == end {
                keys.push(Key::Word(word));
            } else {
                end = end_wide(word, used, &mut overflow.bytes);
                keys.push_lent(end);
            }
        }
        keys.take_back_bytes(&mut overflow.bytes, first);
        let Some(reason) = overflow.rejection.take() else { return Ok(()) };
        Err(Error::new(ErrorKind::OutOfRange, name_field(reason, &mut states.iter().map(|state| self.value(state)))))
    }
}

/// Appends the key of the state that `write` writes, in a model whose words have `word_bits` bits.
pub fn push_written(word_bits: u32, keys: &mut Keys, write: impl FnOnce(&mut Writer)) {
    let mut overflow = Overflow::default();
    let mut out = Writer::new(&mut overflow);
    write(&mut out);
    match out.finish() {
        (word, used) if used <= word_bits && overflow.bytes.is_empty() => keys.push(Key::Word(word)),
        (word, used) => {
            end_wide(word, used, &mut overflow.bytes);
            keys.push(Key::Wide(&overflow.bytes));
        }
    }
}

/// Appends the `used` bits of a key's last word, and gives where the key ends.
#[inline(always)]
fn end_wide(last_word: u64, used: u32, bytes: &mut Vec<u8>) -> usize {
    let end = bytes.len() + used.div_ceil(8) as usize;
    bytes.extend_from_slice(&last_word.to_le_bytes());
    bytes.truncate(end);
    end
}
