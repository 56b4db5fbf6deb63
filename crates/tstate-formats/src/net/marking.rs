//! A net's state, and how it is stored.
//!
//! Each marking has one form, so the layout never has to change during a search. Checkpoints have a form of their own,
//! which never changes from one release to the next.

use tstate::{Layout, Pack, Reader, Shape, Value, Writer};

use super::basis::{Basis, KEY_WORD};
use super::coloured::{ColouredPlace, Colouring};
use super::fields::{Content, Fields, INLINE_WORDS, Slot};
use super::overfull;
use super::sample::Sample;
use super::squeeze::Squeeze;
use super::structure::{MAX_TOKENS, Structure};
use crate::bits_for;
use crate::identity::Identity;

/// The tokens in each place of a [`Net`](crate::Net), in a form that only that net can read, with
/// [`Net::tokens`](crate::Net::tokens). What its own [`Pack`] writes and shows is unspecified: traces and
/// [`Graph::fields`](tstate::Graph::fields) show it by place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
pub struct Marking(pub(super) Form);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
pub(super) enum Form {
    Word(u64),
    /// Unused words are zero, except the one that a [`Basis`] keeps.
    Inline([u64; INLINE_WORDS]),
    Long(Vec<u64>),
    /// This many words, and then an [entry](overfull::entry) for each counter that is too small.
    Overfull(u32, Vec<u64>),
}

impl Marking {
    /// The words, and the entries of the counters that are too small.
    #[inline(always)]
    pub(super) fn parts(&self) -> (&[u64], &[u64]) {
        match &self.0 {
            Form::Word(word) => (std::slice::from_ref(word), &[]),
            Form::Inline(words) => (words, &[]),
            Form::Long(words) => (words, &[]),
            Form::Overfull(words, row) => row.split_at(*words as usize),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Coding {
    pub fields: Fields,
    places: Vec<String>,
    /// With one, a marking's first fields are the totals of the coloured places, and `places` follow them.
    pub colouring: Option<Colouring>,
    /// The width of the flag that starts a stored marking, and is set if it is overfull. It is 0 if none can be.
    flag_bits: u32,
    /// The flag and all the words.
    compact_bits: u32,
    /// How the words are stored, if not as they are and not by a basis.
    squeeze: Option<Squeeze>,
    pub basis: Option<Basis>,
}

impl Coding {
    pub fn new(
        net: &Structure,
        viable: &[usize],
        colouring: Option<Colouring>,
        fields: Fields,
        sample: &Sample,
    ) -> Self {
        let flag_bits = u32::from(fields.may_overflow());
        let compact_bits = flag_bits + fields.word_bits.iter().sum::<u32>();
        let squeeze = || Squeeze::new(&fields, &sample.markings, u64::BITS - flag_bits);
        let squeeze = (fields.word_bits.len() > 1).then(squeeze).flatten();
        let basis = Basis::new(net, viable, &fields, &sample.peaks);
        Self { fields, places: net.places.clone(), colouring, flag_bits, compact_bits, squeeze, basis }
    }

    pub fn marking(&self, counts: Vec<u64>) -> Marking {
        self.of_row(overfull::row(&self.fields, &counts))
    }

    /// The marking whose words and entries are `row`.
    #[inline]
    pub fn of_row(&self, row: Vec<u64>) -> Marking {
        match self.fields.word_bits.len() {
            count if row.len() > count => Marking(Form::Overfull(count as u32, row)),
            ..=INLINE_WORDS => self.of_words(|index| row[index]),
            _ => Marking(Form::Long(row)),
        }
    }

    #[inline(always)]
    fn of_words(&self, mut word: impl FnMut(usize) -> u64) -> Marking {
        match self.fields.word_bits.len() {
            1 => Marking(Form::Word(word(0))),
            count @ ..=INLINE_WORDS => {
                self.inline(std::array::from_fn(|index| if index < count { word(index) } else { 0 }))
            }
            count => Marking(Form::Long((0..count).map(word).collect())),
        }
    }

    #[inline(always)]
    fn inline(&self, mut words: [u64; INLINE_WORDS]) -> Marking {
        if let Some(basis) = &self.basis {
            words[KEY_WORD] = basis.spare_word(&self.fields, &words);
        }
        Marking(Form::Inline(words))
    }

    #[inline]
    pub fn tokens_in(&self, marking: &Marking, place: usize) -> u64 {
        let (words, entries) = marking.parts();
        if !entries.is_empty()
            && let Slot::Counter { field } = self.fields.slots[place]
            && let Ok(position) = overfull::find(entries, field)
        {
            return overfull::split(entries[position]).1;
        }
        self.fields.tokens_in(words, place)
    }

    pub fn counts(&self, marking: &Marking) -> Vec<u64> {
        let mut counts = vec![0; self.places.len()];
        let (words, entries) = marking.parts();
        self.fields.each_place(words, |place, tokens| counts[place] = tokens);
        for (field, tokens) in entries.iter().copied().map(overfull::split) {
            counts[self.counted_place(field)] = tokens;
        }
        counts
    }

    fn counted_place(&self, field: usize) -> usize {
        match self.fields.list[field].content {
            Content::Counter { place, .. } => place,
            Content::ExclusivePlaces(_) => unreachable!("only a counter can be too small"),
        }
    }

    /// Calls `visit` with each place that has tokens, and their number.
    #[inline]
    pub fn each_marked(&self, marking: &Marking, mut visit: impl FnMut(usize, u64)) {
        let (words, entries) = marking.parts();
        self.fields.each_place(words, |place, tokens| {
            if tokens > 0 {
                visit(place, if entries.is_empty() { tokens } else { self.tokens_in(marking, place) });
            }
        });
    }

    /// The tokens of all colours in a place of a coloured net.
    pub fn total_in(&self, marking: &Marking, place: &ColouredPlace) -> u64 {
        place.unfolded.clone().map(|part| self.tokens_in(marking, part)).sum()
    }

    pub fn identify(&self, identity: &mut Identity) {
        self.fields.identify(identity.number(self.flag_bits));
        self.squeeze.iter().for_each(|squeeze| squeeze.identify(identity));
    }

    /// Whether some marking has other bits in a checkpoint.
    pub fn has_portable_form(&self) -> bool {
        self.flag_bits > 0 || self.basis.is_some()
    }

    /// Writes the form that checkpoints have.
    pub fn pack_portable(&self, marking: &Marking, out: &mut Writer) {
        let Form::Overfull(..) = marking.0 else { return self.pack_compact(marking, out) };
        out.write(1, self.flag_bits);
        for (place, (tokens, slot)) in self.counts(marking).into_iter().zip(&self.fields.slots).enumerate() {
            if tokens > MAX_TOKENS {
                out.reject(self.too_many(place, tokens));
            }
            if !matches!(slot, Slot::Constant(_)) {
                out.write_count(tokens);
            }
        }
    }

    pub fn unpack_portable(&self, input: &mut Reader) -> Marking {
        if input.read(self.flag_bits) == 0 {
            return self.unpack_compact(input);
        }
        let count = |slot: &Slot| if let Slot::Constant(tokens) = *slot { tokens } else { input.read_count() };
        self.marking(self.fields.slots.iter().map(count).collect())
    }

    #[cold]
    fn too_many(&self, place: usize, tokens: u64) -> String {
        format!("the place `{}` would hold {tokens} tokens, above the limit of {MAX_TOKENS}", self.places[place])
    }

    /// Writes the flag too.
    #[inline(always)]
    fn pack_compact(&self, marking: &Marking, out: &mut Writer) {
        match (&marking.0, &self.squeeze) {
            (Form::Word(word), _) if self.compact_bits <= u64::BITS => {
                out.write(word << self.flag_bits, self.compact_bits)
            }
            (Form::Inline(words), Some(squeeze)) => {
                out.write(0, self.flag_bits);
                squeeze.pack(words, out);
            }
            _ => {
                out.write(0, self.flag_bits);
                self.pack_words(marking.parts().0, out);
            }
        }
    }

    #[inline(always)]
    fn unpack_compact(&self, input: &mut Reader) -> Marking {
        match &self.squeeze {
            Some(squeeze) => self.inline(squeeze.unpack(input)),
            None => self.of_words(|index| input.read(self.fields.word_bits[index])),
        }
    }

    #[inline(always)]
    fn pack_words(&self, words: &[u64], out: &mut Writer) {
        words.iter().zip(&self.fields.word_bits).for_each(|(&word, &bits)| out.write(word, bits));
    }

    /// Writes a set flag, the words as they are, and the entries.
    #[inline(always)]
    fn pack_in_full(&self, marking: &Marking, out: &mut Writer) {
        let (words, entries) = marking.parts();
        out.write(1, 1);
        self.pack_words(words, out);
        out.write_count(entries.len() as u64);
        for (field, tokens) in entries.iter().copied().map(overfull::split) {
            if tokens > MAX_TOKENS {
                out.reject(self.too_many(self.counted_place(field), tokens));
            }
            let field_bits = self.field_bits();
            let bytes = bits_for(tokens >> 1) / 8;
            out.write(field as u64 | u64::from(bytes) << field_bits, field_bits + LENGTH_BITS);
            out.write(tokens, count_bits(bytes));
        }
    }

    #[inline(always)]
    fn unpack_in_full(&self, input: &mut Reader) -> Marking {
        let mut row = Vec::with_capacity(self.fields.word_bits.len() + 8);
        row.extend(self.fields.word_bits.iter().map(|&bits| input.read(bits)));
        for _ in 0..input.read_count() {
            let field = input.read(self.field_bits()) as usize;
            let bytes = input.read(LENGTH_BITS) as u32;
            row.push(overfull::entry(field, input.read(count_bits(bytes))));
        }
        self.of_row(row)
    }

    #[inline(always)]
    fn field_bits(&self) -> u32 {
        bits_for(self.fields.list.len() as u64)
    }
}

/// An entry's count takes one of a few widths, so that a small change seldom moves the bits that follow it.
const LENGTH_BITS: u32 = 3;

#[inline(always)]
fn count_bits(bytes: u32) -> u32 {
    8 * bytes + 8
}

impl Layout<Marking> for Coding {
    fn usual_bits(&self) -> u32 {
        self.basis.as_ref().map_or(self.portable_bits(), |basis| 1 + basis.bits)
    }

    fn portable_bits(&self) -> u32 {
        if self.squeeze.is_some() { u64::BITS } else { self.compact_bits }
    }

    #[inline(always)]
    fn pack(&self, marking: &Marking, out: &mut Writer) {
        match (&marking.0, &self.basis) {
            (Form::Inline(words), Some(basis)) => match basis.key(words) {
                Some(key) => out.write(key << 1, 1 + basis.bits),
                None => self.pack_in_full(marking, out),
            },
            (Form::Overfull(..), _) => self.pack_in_full(marking, out),
            _ => self.pack_compact(marking, out),
        }
    }

    #[inline(always)]
    fn unpack(&self, input: &mut Reader) -> Marking {
        match (input.read(self.has_portable_form().into()), &self.basis) {
            (0, Some(basis)) => Marking(Form::Inline(basis.words(input.read(basis.bits)))),
            (0, None) => self.unpack_compact(input),
            _ => self.unpack_in_full(input),
        }
    }

    fn shape(&self) -> Shape {
        let tokens = Shape::Int { min: 0, max: MAX_TOKENS.into() };
        let total = Shape::Int { min: 0, max: u64::MAX.into() };
        let totals = self.colouring.iter().flat_map(|colouring| &colouring.ids).map(|id| (id.clone(), total.clone()));
        Shape::Struct(totals.chain(self.places.iter().map(|place| (place.clone(), tokens.clone()))).collect())
    }

    fn value(&self, marking: &Marking) -> Value {
        if let Some(colouring) = &self.colouring {
            return colouring.marking(&self.counts(marking));
        }
        let counts = self.counts(marking).into_iter().map(|tokens| Value::Int(tokens.into()));
        Value::Struct(self.places.iter().cloned().zip(counts).collect())
    }

    #[inline]
    fn field(&self, marking: &Marking, path: &[usize]) -> Option<i128> {
        let &[field] = path else { return None };
        let coloured = self.colouring.as_ref().map_or(&[][..], |colouring| &colouring.places);
        match field.checked_sub(coloured.len()) {
            Some(place) => (place < self.places.len()).then(|| self.tokens_in(marking, place).into()),
            None => Some(self.total_in(marking, &coloured[field]).into()),
        }
    }
}
