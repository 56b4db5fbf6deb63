//! A net's state, and how it is stored.
//!
//! A marking that fits the compact [`Fields`] is always in them, and any other lists its counts. So each marking has one
//! form, and the layout never has to change during a search.

use tstate::{Layout, Pack, Reader, Shape, Value, Writer};

use super::coloured::{ColouredPlace, Colouring};
use super::fields::{Fields, INLINE_WORDS, Slot};
use super::squeeze::Squeeze;
use super::structure::{MAX_TOKENS, Structure};
use crate::identity::Identity;

/// The tokens in each place of a [`Net`](crate::Net), in a form that only that net can read, with
/// [`Net::tokens`](crate::Net::tokens). What its own [`Pack`] writes and shows is unspecified: traces and
/// [`Graph::fields`](tstate::Graph::fields) show it by place.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
pub struct Marking(pub(super) Form);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Pack)]
pub(super) enum Form {
    Word(u64),
    /// Unused words are zero.
    Inline([u64; INLINE_WORDS]),
    Long(Vec<u64>),
    /// The count of each place, because one is too large for its field.
    Counts(Vec<u64>),
}

impl Marking {
    /// The compact words, or else the counts.
    #[inline(always)]
    pub(super) fn words(&self) -> Result<&[u64], &[u64]> {
        match &self.0 {
            Form::Word(word) => Ok(std::slice::from_ref(word)),
            Form::Inline(words) => Ok(words),
            Form::Long(words) => Ok(words),
            Form::Counts(counts) => Err(counts),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Coding {
    pub fields: Fields,
    places: Vec<String>,
    /// With one, a marking's first fields are the totals of the coloured places, and `places` follow them.
    pub colouring: Option<Colouring>,
    /// The width of the flag that starts a stored marking, and is set if counts follow. It is 0 if they never do.
    flag_bits: u32,
    /// The flag and all the words.
    compact_bits: u32,
    /// How the words are stored, if not as they are.
    squeeze: Option<Squeeze>,
}

impl Coding {
    pub fn new(net: &Structure, colouring: Option<Colouring>, fields: Fields, sample: &[Vec<u64>]) -> Self {
        let flag_bits = u32::from(fields.may_overflow());
        let compact_bits = flag_bits + fields.word_bits.iter().sum::<u32>();
        let squeeze = (fields.word_bits.len() > 1).then(|| Squeeze::new(&fields, sample, u64::BITS - flag_bits));
        Self { fields, places: net.places.clone(), colouring, flag_bits, compact_bits, squeeze: squeeze.flatten() }
    }

    pub fn marking(&self, counts: Vec<u64>) -> Marking {
        match self.fields.compact(&counts) {
            Some(words) => self.of_words(|index| words[index]),
            None => Marking(Form::Counts(counts)),
        }
    }

    #[inline(always)]
    fn of_words(&self, mut word: impl FnMut(usize) -> u64) -> Marking {
        Marking(match self.fields.word_bits.len() {
            1 => Form::Word(word(0)),
            count @ ..=INLINE_WORDS => {
                Form::Inline(std::array::from_fn(|index| if index < count { word(index) } else { 0 }))
            }
            count => Form::Long((0..count).map(word).collect()),
        })
    }

    #[inline]
    pub fn tokens_in(&self, marking: &Marking, place: usize) -> u64 {
        marking.words().map_or_else(|counts| counts[place], |words| self.fields.tokens_in(words, place))
    }

    pub fn counts(&self, marking: &Marking) -> Vec<u64> {
        (0..self.places.len()).map(|place| self.tokens_in(marking, place)).collect()
    }

    /// Calls `visit` with each place that has tokens, and their number.
    #[inline]
    pub fn each_marked(&self, marking: &Marking, mut visit: impl FnMut(usize, u64)) {
        let mut if_marked = |place, tokens| {
            if tokens > 0 {
                visit(place, tokens);
            }
        };
        match marking.words() {
            Ok(words) => self.fields.each_place(words, if_marked),
            Err(counts) => counts.iter().enumerate().for_each(|(place, &tokens)| if_marked(place, tokens)),
        }
    }

    /// The tokens of all colours in a place of a coloured net.
    pub fn total_in(&self, marking: &Marking, place: &ColouredPlace) -> u64 {
        place.unfolded.clone().map(|part| self.tokens_in(marking, part)).sum()
    }

    pub fn identify(&self, identity: &mut Identity) {
        self.fields.identify(identity.number(self.flag_bits));
        self.squeeze.iter().for_each(|squeeze| squeeze.identify(identity));
    }

    #[cold]
    fn pack_counts(&self, counts: &[u64], out: &mut Writer) {
        out.write(1, self.flag_bits);
        for ((&tokens, slot), place) in counts.iter().zip(&self.fields.slots).zip(&self.places) {
            if tokens > MAX_TOKENS {
                out.reject(format!("the place `{place}` would hold {tokens} tokens, above the limit of {MAX_TOKENS}"));
            }
            if !matches!(slot, Slot::Constant(_)) {
                out.write_count(tokens);
            }
        }
    }

    #[cold]
    fn unpack_counts(&self, input: &mut Reader) -> Marking {
        let count = |slot: &Slot| if let Slot::Constant(tokens) = *slot { tokens } else { input.read_count() };
        Marking(Form::Counts(self.fields.slots.iter().map(count).collect()))
    }
}

impl Layout<Marking> for Coding {
    fn usual_bits(&self) -> u32 {
        if self.squeeze.is_some() { u64::BITS } else { self.compact_bits }
    }

    #[inline(always)]
    fn pack(&self, marking: &Marking, out: &mut Writer) {
        match marking.words() {
            Ok(&[word]) if self.compact_bits <= u64::BITS => out.write(word << self.flag_bits, self.compact_bits),
            Ok(words) => {
                out.write(0, self.flag_bits);
                match (&self.squeeze, &marking.0) {
                    (Some(squeeze), Form::Inline(words)) => squeeze.pack(words, out),
                    _ => words.iter().zip(&self.fields.word_bits).for_each(|(&word, &bits)| out.write(word, bits)),
                }
            }
            Err(counts) => self.pack_counts(counts, out),
        }
    }

    #[inline(always)]
    fn unpack(&self, input: &mut Reader) -> Marking {
        if input.read(self.flag_bits) == 1 {
            return self.unpack_counts(input);
        }
        match &self.squeeze {
            Some(squeeze) => Marking(Form::Inline(squeeze.unpack(input))),
            None => self.of_words(|index| input.read(self.fields.word_bits[index])),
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
