//! Makes one word of a marking that takes a few, by leaving out the fields that the others determine.
//!
//! A *place invariant* is a weighted sum of the fields that no transition changes, so it gives one field from the rest.
//! The fields that are left are the *basis*, and side by side they are the *key*. The key is a linear function of the
//! marking, so it travels in a spare word of it, to which firing adds a constant.

use super::fields::{Content, Field, Fields, INLINE_WORDS, Slot};
use super::structure::{Link, Structure};
use crate::{bits_for, low_mask};

/// The word of an inline marking that holds its key.
pub(super) const KEY_WORD: usize = INLINE_WORDS - 1;

/// One more bit tells a key from the longer forms.
const MOST_BITS: u32 = u64::BITS - 1;

#[derive(Clone, Debug)]
pub(super) struct Basis {
    pub bits: u32,
    members: Vec<Member>,
    /// By field: what one more there adds to the key.
    units: Vec<u64>,
    /// The words for a key of zero. This and the weights count modulo 2^64.
    origin: [u64; KEY_WORD],
    /// The bits of the words for which the key has no room.
    too_high: [u64; KEY_WORD],
}

/// A field of the key.
#[derive(Clone, Debug)]
struct Member {
    shift: u32,
    mask: u64,
    /// What one more in it adds to each word.
    weights: [u64; KEY_WORD],
}

/// A sum that never changes. Of the fields that are not in the basis, it has only its `own`.
struct Invariant {
    own: usize,
    weights: Vec<i64>,
}

impl Basis {
    /// The basis, if there is one in which counts as large as `peaks` fit a word.
    pub fn new(net: &Structure, viable: &[usize], fields: &Fields, peaks: &[u64]) -> Option<Self> {
        if !(2..=KEY_WORD).contains(&fields.word_bits.len()) {
            return None;
        }
        let peak = |field: &Field| match field.content {
            Content::Counter { place, .. } => peaks[place].max(1),
            Content::ExclusivePlaces(_) => low_mask(field.bits),
        };
        let peaks: Vec<u64> = fields.list.iter().map(peak).collect();
        let mut invariants = invariants(net, viable, fields, &peaks)?;
        // Modulo 2^64 only an odd weight can be divided by. A field's shift takes up the factors of two, if it is enough.
        invariants.retain(|Invariant { own, weights }| weights[*own].trailing_zeros() <= fields.list[*own].shift);
        let mut widths: Vec<u32> = peaks.iter().map(|&peak| bits_for(peak)).collect();
        invariants.iter().for_each(|invariant| widths[invariant.own] = 0);
        for _ in 0..MOST_BITS.checked_sub(widths.iter().sum())? {
            let may_grow = (0..widths.len()).filter(|&index| (1..fields.list[index].bits).contains(&widths[index]));
            let Some(fullest) = may_grow.max_by_key(|&index| peaks[index] << (u32::BITS - widths[index])) else {
                break;
            };
            widths[fullest] += 1;
        }

        let start = fields.compact(&net.initial)?;
        let mut basis = Self {
            bits: 0,
            members: Vec::new(),
            units: vec![0; widths.len()],
            origin: std::array::from_fn(|word| start.get(word).copied().unwrap_or(0)),
            too_high: [0; KEY_WORD],
        };
        for (index, field) in fields.list.iter().enumerate().filter(|&(index, _)| widths[index] > 0) {
            let mut weights = [0u64; KEY_WORD];
            weights[field.word] = 1 << field.shift;
            for Invariant { own, weights: sum } in &invariants {
                let follower = &fields.list[*own];
                let twos = sum[*own].trailing_zeros();
                let loss = (sum[index] as u64).wrapping_mul(inverse((sum[*own] >> twos) as u64));
                weights[follower.word] = weights[follower.word].wrapping_sub(loss << (follower.shift - twos));
            }
            for (origin, weight) in basis.origin.iter_mut().zip(weights) {
                *origin = origin.wrapping_sub(weight.wrapping_mul(field.read(&start)));
            }
            let mask = low_mask(widths[index]);
            basis.too_high[field.word] |= (low_mask(field.bits) & !mask) << field.shift;
            basis.units[index] = 1 << basis.bits;
            basis.members.push(Member { shift: basis.bits, mask, weights });
            basis.bits += widths[index];
        }
        Some(basis)
    }

    /// What belongs in the spare word of `words`. It is the key only if that [fits](Self::key).
    pub fn spare_word(&self, fields: &Fields, words: &[u64]) -> u64 {
        let terms = fields.list.iter().zip(&self.units).map(|(field, unit)| unit.wrapping_mul(field.read(words)));
        terms.fold(0, u64::wrapping_add)
    }

    /// What a transition with these `links`, and no reset, adds to the spare word.
    pub fn step(&self, fields: &Fields, links: &[Link]) -> u64 {
        let terms = changes(fields, links).map(|(field, change)| self.units[field].wrapping_mul(change as u64));
        terms.fold(0, u64::wrapping_add)
    }

    /// The key of a marking, unless a field is too large for it.
    #[inline(always)]
    pub fn key(&self, words: &[u64; INLINE_WORDS]) -> Option<u64> {
        ((0..KEY_WORD).fold(0, |all, word| all | words[word] & self.too_high[word]) == 0).then_some(words[KEY_WORD])
    }

    /// The marking that has this `key`.
    #[inline(always)]
    pub fn words(&self, key: u64) -> [u64; INLINE_WORDS] {
        let mut words = self.origin;
        for member in &self.members {
            let value = key >> member.shift & member.mask;
            (0..KEY_WORD)
                .for_each(|word| words[word] = words[word].wrapping_add(value.wrapping_mul(member.weights[word])));
        }
        std::array::from_fn(|word| words.get(word).copied().unwrap_or(key))
    }
}

/// What `links` add to fields. A field may come more than once.
fn changes<'a>(fields: &'a Fields, links: &'a [Link]) -> impl Iterator<Item = (usize, i64)> + 'a {
    links.iter().filter_map(|link| match fields.slots[link.place] {
        Slot::Constant(_) => None,
        Slot::Counter { field } => Some((field, link.change)),
        Slot::Member { field, code } => Some((field, link.change * code as i64)),
    })
}

/// The invariants that give the fields with the highest `peaks` from the others, unless a weight gets too large.
///
/// Each field starts as one, alone. A transition that changes some of the sums takes one away, to cancel it in the rest.
fn invariants(net: &Structure, viable: &[usize], fields: &Fields, peaks: &[u64]) -> Option<Vec<Invariant>> {
    let count = fields.list.len();
    let mut owners: Vec<usize> = (0..count).collect();
    for link in viable.iter().flat_map(|&transition| &net.links[transition]).filter(|link| link.reset_to.is_some()) {
        owners.retain(|&own| !matches!(fields.slots[link.place], Slot::Counter { field } if field == own));
    }
    owners.sort_by_key(|&own| peaks[own]);
    let alone = |own: usize| Invariant { own, weights: (0..count).map(|field| i64::from(field == own)).collect() };
    let mut invariants: Vec<_> = owners.into_iter().map(alone).collect();
    for &transition in viable {
        let gain = |invariant: &Invariant| {
            let mut changes = changes(fields, &net.links[transition]);
            changes
                .try_fold(0i64, |sum, (field, change)| sum.checked_add(invariant.weights[field].checked_mul(change)?))
        };
        let mut gains = invariants.iter().map(gain).collect::<Option<Vec<_>>>()?;
        let Some(first) = gains.iter().position(|&gain| gain != 0) else { continue };
        let spent = invariants.remove(first);
        let spent_gain = gains.remove(first);
        for (Invariant { weights, .. }, gain) in invariants.iter_mut().zip(gains).filter(|(_, gain)| *gain != 0) {
            for (weight, other) in weights.iter_mut().zip(&spent.weights) {
                *weight = weight.checked_mul(spent_gain)?.checked_sub(other.checked_mul(gain)?)?;
            }
            let divisor = i64::try_from(weights.iter().map(|weight| weight.unsigned_abs()).fold(0, gcd)).ok()?;
            weights.iter_mut().for_each(|weight| *weight /= divisor);
        }
    }
    Some(invariants)
}

fn gcd(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { gcd(other, one % other) }
}

/// Newton's iteration, which doubles the correct low bits each time, from three.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
