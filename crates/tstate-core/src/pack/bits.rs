//! Bit streams, least significant bit first.
//!
//! Everything is inlined, and nothing takes the stream's own address, so that for a fixed-size state the position
//! folds to constants and the stream lives in one register. Checkpoints hold these bits: the coding never changes.

use std::sync::Arc;

use super::{Encodings, Pack, bits_for};

/// What does not fit a [`Writer`]'s register: the full words, and the reason that a state cannot be packed.
#[derive(Default)]
pub struct Overflow {
    pub(crate) bytes: Vec<u8>,
    pub(crate) rejection: Option<String>,
    pub(crate) encodings: Option<Arc<Encodings>>,
}

/// Collects the bits of a state.
pub struct Writer<'a> {
    word: u64,
    used: u32,
    pub(crate) overflow: &'a mut Overflow,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub(crate) fn new(overflow: &'a mut Overflow) -> Self {
        Self { word: 0, used: 0, overflow }
    }

    /// The bits that have not gone to the overflow, and how many they are.
    #[inline(always)]
    pub(crate) fn finish(self) -> (u64, u32) {
        (self.word, self.used)
    }

    /// Appends `value` in `bits` bits, at most 64. A value that needs more ends the run with an error.
    #[inline(always)]
    pub fn write(&mut self, value: u64, bits: u32) {
        if value & !low_mask(bits) != 0 || bits > 64 {
            self.overflow.reject_width(value, bits);
        } else {
            self.write_fitting(value, bits);
        }
    }

    #[inline(always)]
    pub(crate) fn write_fitting(&mut self, value: u64, bits: u32) {
        self.word |= value.unbounded_shl(self.used);
        if self.used + bits > 64 {
            self.overflow.bytes.extend_from_slice(&self.word.to_le_bytes());
            self.word = value.unbounded_shr(64 - self.used);
            self.used = self.used + bits - 64;
        } else {
            self.used += bits;
        }
    }

    /// Appends the first `count` of `words`, with one test of the overflow's room for them all.
    #[inline(always)]
    pub(crate) fn write_words<const N: usize>(&mut self, words: &[u64; N], count: usize) {
        if self.used == 0 {
            return words[..count].iter().for_each(|&word| self.write_fitting(word, 64));
        }
        let mut full = [[0; 8]; N];
        for index in 0..count {
            full[index] = (self.word | words[index].unbounded_shl(self.used)).to_le_bytes();
            self.word = words[index] >> (64 - self.used);
        }
        self.overflow.bytes.extend_from_slice(full[..count].as_flattened());
    }

    /// Appends an item of a collection. A small one is packed on its own first, where its fields' positions are
    /// constants, and then written at once.
    #[inline(always)]
    pub(crate) fn write_item<T: Pack>(&mut self, item: &T) {
        if T::RANKS == 0 {
            return item.pack(self);
        }
        let start = self.overflow.bytes.len();
        let mut apart = Writer::new(self.overflow);
        item.pack(&mut apart);
        let (word, used) = apart.finish();
        if self.overflow.bytes.len() == start {
            self.write_fitting(word, used);
        } else {
            self.overflow.bytes.truncate(start);
            (self.word, self.used) =
                pack_long(item, Writer { word: self.word, used: self.used, overflow: self.overflow });
        }
    }

    /// Appends a number of no fixed width, such as a length. Small ones take few bits (Elias gamma).
    #[inline(always)]
    pub fn write_count(&mut self, count: u64) {
        let successor = count.wrapping_add(1);
        let width = if successor == 0 { 64 } else { bits_for(successor) - 1 };
        let digits = successor & low_mask(width);
        if width < 32 {
            self.write_fitting((digits << 1 | 1) << width, 2 * width + 1);
        } else {
            self.write_fitting(0, width);
            self.write_fitting(1, 1);
            self.write_fitting(digits, width);
        }
    }

    /// Whether a value of type `kind` that was packed earlier, to other `bytes`, `is_equal` to this one. Only some are tried.
    #[doc(hidden)]
    pub fn has_twin(&self, kind: &'static str, bytes: &[u8], is_equal: &dyn Fn(&[u8]) -> bool) -> bool {
        self.overflow.encodings.as_ref().is_some_and(|encodings| encodings.has_twin(kind, bytes, is_equal))
    }

    /// Ends the run with an error, because this state cannot be stored as it is.
    pub fn reject(&mut self, reason: impl Into<String>) {
        self.overflow.rejection.get_or_insert(reason.into());
    }

    /// Appends the low `bits` bits of each of the first `count` bytes of `lanes`, whose other bits are zero.
    #[inline(always)]
    pub(super) fn write_lanes(&mut self, lanes: u64, count: u32, bits: u32) {
        let gathered = if bits == 1 {
            lanes.wrapping_mul(0x0102_0408_1020_4080) >> 56
        } else if bits == 2 {
            // No two shifted lanes overlap, so the product has no carries.
            let quads = (lanes.wrapping_mul(0x0104_1040) >> 24) & 0x0000_00ff_0000_00ff;
            (quads | quads >> 24) & 0xffff
        } else {
            let pairs = (lanes & 0x00ff_00ff_00ff_00ff) | ((lanes & 0xff00_ff00_ff00_ff00) >> (8 - bits));
            let quads = (pairs & 0x0000_ffff_0000_ffff) | ((pairs & 0xffff_0000_ffff_0000) >> (16 - 2 * bits));
            (quads & 0xffff_ffff) | ((quads >> 32) << (4 * bits))
        };
        self.write_fitting(gathered, count * bits);
    }
}

/// For an item with few values that still takes more than a word.
#[cold]
#[inline(never)]
fn pack_long<T: Pack>(item: &T, mut out: Writer) -> (u64, u32) {
    item.pack(&mut out);
    out.finish()
}

impl Overflow {
    #[cold]
    fn reject_width(&mut self, value: u64, bits: u32) {
        self.rejection.get_or_insert_with(|| format!("the value {value} cannot be written in {bits} bits"));
    }
}

/// Hands back the bits of a state. A clone can look ahead.
#[derive(Clone)]
pub struct Reader<'a> {
    word: u64,
    left: u32,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(crate) fn of_word(word: u64) -> Self {
        Self { word, left: 64, rest: &[] }
    }

    #[inline(always)]
    pub(crate) fn of_bytes(bytes: &'a [u8]) -> Self {
        Self { word: 0, left: 0, rest: bytes }
    }

    /// Takes the next `bits` bits, at most 64. Past the end, they are zero.
    #[inline(always)]
    pub fn read(&mut self, bits: u32) -> u64 {
        let mut value = self.word;
        if bits <= self.left {
            self.word = self.word.unbounded_shr(bits);
            self.left -= bits;
        } else {
            let next = leading_word(self.rest);
            self.rest = self.rest.get(8..).unwrap_or_default();
            value |= next.unbounded_shl(self.left);
            self.word = next.unbounded_shr(bits - self.left);
            self.left = self.left + 64 - bits;
        }
        value & low_mask(bits)
    }

    /// Takes a number that [`Writer::write_count`] wrote.
    #[inline(always)]
    pub fn read_count(&mut self) -> u64 {
        // The bits past `left` are zero, so a one among the rest saves a look ahead.
        let width = if self.word != 0 { self.word } else { self.clone().read(64) }.trailing_zeros();
        self.read(width);
        self.read(1);
        (1u64.unbounded_shl(width) | self.read(width)).wrapping_sub(1)
    }
}

#[inline(always)]
const fn low_mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

/// The first eight bytes as a number, padded with zeros.
#[inline]
fn leading_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(word) => u64::from_le_bytes(*word),
        None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_read_back() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let items: Vec<(u64, u32)> = (0..random.usize(0..20))
                .map(|_| (if random.bool() { u64::MAX } else { random.u64(..) }, random.u32(0..=64)))
                .map(|(value, bits)| (value & low_mask(bits), bits))
                .collect();
            let mut overflow = Overflow::default();
            let mut writer = Writer::new(&mut overflow);
            for &(value, bits) in &items {
                writer.write(value, bits);
                writer.write_count(value);
            }
            let (word, used) = writer.finish();
            overflow.bytes.extend(&word.to_le_bytes()[..used.div_ceil(8) as usize]);
            let mut reader = Reader::of_bytes(&overflow.bytes);
            for &(value, bits) in &items {
                assert_eq!((reader.read(bits), reader.read_count()), (value, value), "seed {seed}");
            }
        }
    }

    #[test]
    fn lanes_pack_as_single_writes_do() {
        let mut random = fastrand::Rng::with_seed(1);
        for (bits, count) in (0..=8).flat_map(|bits| (1..=8).map(move |count| (bits, count))) {
            let items: Vec<u64> = (0..count).map(|_| random.u64(..) & low_mask(bits)).collect();
            let spread = |width| items.iter().rev().fold(0u64, |word, item| word << width | item);
            let mut overflow = Overflow::default();
            let mut writer = Writer::new(&mut overflow);
            writer.write_lanes(spread(8), count, bits);
            assert_eq!(writer.finish(), (spread(bits), bits * count));
        }
    }
}
