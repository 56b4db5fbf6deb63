//! Fields of up to 64 bits, anywhere in a row of words.

/// The greatest number of `bits` bits.
#[inline(always)]
pub const fn low_mask(bits: u32) -> u64 {
    !u64::MAX.unbounded_shl(bits)
}

#[inline(always)]
pub fn load(words: &[u64], at: usize, bits: u32) -> u64 {
    let shift = (at % 64) as u32;
    let mut value = words[at / 64] >> shift;
    if shift + bits > 64 {
        value |= words[at / 64 + 1] << (64 - shift);
    }
    value & low_mask(bits)
}

#[inline(always)]
pub fn store(words: &mut [u64], at: usize, bits: u32, value: u64) {
    let shift = (at % 64) as u32;
    let mask = low_mask(bits);
    let value = value & mask;
    words[at / 64] = words[at / 64] & !(mask << shift) | value << shift;
    if shift + bits > 64 {
        words[at / 64 + 1] = words[at / 64 + 1] & !(mask >> (64 - shift)) | value >> (64 - shift);
    }
}

/// The offsets and widths of the pieces, of at most a word each, that make up `bits` bits.
#[inline(always)]
pub fn pieces(bits: usize) -> impl DoubleEndedIterator<Item = (usize, u32)> + Clone {
    (0..bits.div_ceil(64)).map(move |word| (64 * word, (bits - 64 * word).min(64) as u32))
}
