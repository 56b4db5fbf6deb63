//! The compact form of a marking: bit fields in words, none of which crosses from one word to the next.
//!
//! A group of places shares a field that says which has the token, a constant place has none, and any other place has
//! a counter. A counter's width is a guess unless the net proves it, so it may be too small for a marking.

use super::groups::{self, ExclusivePlaces};
use super::sample::Sample;
use super::structure::{Link, Structure};
use crate::identity::Identity;
use crate::{bits_for, low_mask};

/// The most words of a marking that needs no allocation.
pub(super) const INLINE_WORDS: usize = 4;

const MAX_COUNTER_BITS: u32 = u32::BITS;

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub word: usize,
    pub shift: u32,
    pub bits: u32,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Counter { place: usize, is_proved: bool },
    ExclusivePlaces(ExclusivePlaces),
}

impl Field {
    #[inline]
    pub fn read(&self, words: &[u64]) -> u64 {
        words[self.word] >> self.shift & low_mask(self.bits)
    }

    fn is_guessed(&self) -> bool {
        matches!(self.content, Content::Counter { is_proved: false, .. })
    }
}

/// Where a place's tokens are.
#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    Constant(u64),
    Counter {
        field: usize,
    },
    /// It has a token when the field holds `code`.
    Member {
        field: usize,
        code: u64,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Fields {
    /// In the order of their words and shifts.
    pub list: Vec<Field>,
    /// By place.
    pub slots: Vec<Slot>,
    /// The bits in use in each word. There is at least one word.
    pub word_bits: Vec<u32>,
    /// The constant places that have tokens, and how many.
    marked_constants: Vec<(usize, u64)>,
}

impl Fields {
    pub fn new(net: &Structure, by_place: &[Vec<(usize, Link)>], sample: &Sample) -> Self {
        let never = |place: usize, is: fn(&Link) -> bool| !by_place[place].iter().any(|(_, link)| is(link));
        let mut placed: Vec<bool> = (0..by_place.len()).map(|place| never(place, Link::may_change)).collect();
        let field = |bits, content| Field { word: 0, shift: 0, bits, content };
        let mut list = Vec::new();
        for group in groups::find(net, by_place, sample, &placed) {
            group.places.iter().for_each(|&place| placed[place] = true);
            list.push(field(group.bits().max(1), Content::ExclusivePlaces(group)));
        }
        for place in (0..placed.len()).filter(|&place| !placed[place]) {
            let is_proved = never(place, |link| link.change > 0);
            list.push(field(bits_for(sample.peaks[place]).max(1), Content::Counter { place, is_proved }));
        }
        list.sort_by_key(|field| match &field.content {
            Content::Counter { place, .. } => *place,
            Content::ExclusivePlaces(group) => group.places[0],
        });
        add_slack(&mut list, &sample.peaks);
        Self::arrange(net, list)
    }

    fn arrange(net: &Structure, mut list: Vec<Field>) -> Self {
        let mut slots: Vec<Slot> = net.initial.iter().map(|&tokens| Slot::Constant(tokens)).collect();
        let mut word_bits = vec![0];
        for (index, field) in list.iter_mut().enumerate() {
            if word_bits[word_bits.len() - 1] + field.bits > u64::BITS {
                word_bits.push(0);
            }
            field.word = word_bits.len() - 1;
            field.shift = word_bits[field.word];
            word_bits[field.word] += field.bits;
            match &field.content {
                Content::Counter { place, .. } => slots[*place] = Slot::Counter { field: index },
                Content::ExclusivePlaces(group) => {
                    for (&place, code) in group.places.iter().zip(u64::from(!group.always_marked)..) {
                        slots[place] = Slot::Member { field: index, code };
                    }
                }
            }
        }
        let marked = |(place, slot): (usize, &Slot)| {
            if let Slot::Constant(tokens @ 1..) = *slot { Some((place, tokens)) } else { None }
        };
        Self { list, marked_constants: slots.iter().enumerate().filter_map(marked).collect(), slots, word_bits }
    }

    /// Whether some reachable marking might have no compact form.
    pub fn may_overflow(&self) -> bool {
        self.list.iter().any(Field::is_guessed)
    }

    #[inline]
    pub fn tokens_in(&self, words: &[u64], place: usize) -> u64 {
        match self.slots[place] {
            Slot::Constant(tokens) => tokens,
            Slot::Counter { field } => self.list[field].read(words),
            Slot::Member { field, code } => (self.list[field].read(words) == code).into(),
        }
    }

    /// Calls `visit` with a place and its tokens, for at least every place that has any.
    #[inline]
    pub fn each_place(&self, words: &[u64], mut visit: impl FnMut(usize, u64)) {
        self.marked_constants.iter().for_each(|&(place, tokens)| visit(place, tokens));
        for field in &self.list {
            match &field.content {
                Content::Counter { place, .. } => visit(*place, field.read(words)),
                Content::ExclusivePlaces(group) => {
                    let member = field.read(words).checked_sub((!group.always_marked).into());
                    member.into_iter().for_each(|member| visit(group.places[member as usize], 1));
                }
            }
        }
    }

    /// The compact form of a reachable marking, if it has one.
    pub fn compact(&self, tokens: &[u64]) -> Option<Vec<u64>> {
        let mut words = vec![0; self.word_bits.len()];
        for (slot, &tokens) in self.slots.iter().zip(tokens) {
            let (field, value) = match *slot {
                Slot::Constant(_) => continue,
                Slot::Counter { field } => (&self.list[field], tokens),
                Slot::Member { field, code } => (&self.list[field], code * tokens),
            };
            if value > low_mask(field.bits) {
                return None;
            }
            words[field.word] |= value << field.shift;
        }
        Some(words)
    }

    pub fn identify(&self, identity: &mut Identity) {
        for slot in &self.slots {
            match *slot {
                Slot::Constant(_) => identity.number(0u8),
                Slot::Counter { field } => identity.number(self.list[field].bits).size(field).number(u64::MAX),
                Slot::Member { field, code } => identity.number(self.list[field].bits).size(field).number(code),
            };
        }
    }
}

/// A count that a place is unlikely to pass, if the sample's greatest was `peak`. Walks miss more of a longer climb.
fn with_headroom(peak: u64) -> u64 {
    if peak < 16 { peak + peak / 4 + 1 } else { 2 * peak }
}

/// Spends the rest of the last word on the guessed counters, the fullest first, until each has its headroom. More
/// would only cost memory.
fn add_slack(list: &mut [Field], peaks: &[u64]) {
    // One more bit tells a compact marking from the other kind.
    let used = 1 + list.iter().map(|field| field.bits).sum::<u32>();
    for _ in used..used.next_multiple_of(u64::BITS) {
        let fullness = |field: &Field| match field.content {
            Content::Counter { place, is_proved: false } if peaks[place] > 1 => {
                let may_grow = field.bits < bits_for(with_headroom(peaks[place])).min(MAX_COUNTER_BITS);
                may_grow.then(|| peaks[place] << (MAX_COUNTER_BITS - field.bits))
            }
            _ => None,
        };
        match list.iter_mut().filter_map(|field| Some((fullness(field)?, field))).max_by_key(|(fullness, _)| *fullness)
        {
            Some((_, field)) => field.bits += 1,
            None => break,
        }
    }
}
