//! Keys as bytes, in the one form that frontiers, spill files, checkpoints and peers share.
//!
//! A record starts with a LEB128 number. From 0 to 8, a word of that many little-endian bytes follows, without leading
//! zeros. Above 8, a wide key follows, 8 bytes shorter than the number says. Checkpoints hold records, so this never
//! changes.

use crate::key::Key;

/// The most bytes that [`encode`] touches beyond a wide key's own.
pub const MAX_OVERHEAD: usize = 10;

/// Appends `number` as LEB128.
#[inline]
pub fn write_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Takes a LEB128 number off the front of `input`.
#[inline]
pub fn read_number(input: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *input.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// The room that [`encode`] needs for `key`.
#[inline(always)]
pub fn room(key: Key) -> usize {
    match key {
        Key::Word(_) => MAX_OVERHEAD,
        Key::Wide(bytes) => MAX_OVERHEAD + bytes.len(),
    }
}

/// Writes the record of `key` at the start of `out`, which has [`room`] for it, and gives its length.
#[inline(always)]
pub fn encode(key: Key, out: &mut [u8]) -> usize {
    match key {
        Key::Word(word) => {
            let len = 8 - word.leading_zeros() as usize / 8;
            out[0] = len as u8;
            out[1..9].copy_from_slice(&word.to_le_bytes());
            1 + len
        }
        Key::Wide(bytes) => {
            let mut number = bytes.len() + 8;
            let mut start = 0;
            while number >= 0x80 {
                out[start] = number as u8 | 0x80;
                (number, start) = (number >> 7, start + 1);
            }
            out[start] = number as u8;
            out[start + 1..][..bytes.len()].copy_from_slice(bytes);
            start + 1 + bytes.len()
        }
    }
}

/// Appends the record of `key`.
#[inline]
pub fn append(out: &mut Vec<u8>, key: Key) {
    let start = out.len();
    out.resize(start + room(key), 0);
    let len = encode(key, &mut out[start..]);
    out.truncate(start + len);
}

/// The keys in a run of records. It ends early at a record that is cut short.
#[derive(Clone)]
pub struct Records<'a>(pub &'a [u8]);

impl<'a> Iterator for Records<'a> {
    type Item = Key<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Key<'a>> {
        if let Some(&[len @ 0..=8, word @ ..]) = self.0.first_chunk::<9>() {
            self.0 = &self.0[1 + len as usize..];
            return Some(Key::Word(u64::from_le_bytes(word) & !u64::MAX.unbounded_shl(8 * u32::from(len))));
        }
        let mut rest = self.0;
        let key = match usize::try_from(read_number(&mut rest)?).ok()? {
            len @ 0..=8 => Key::Word(rest.split_off(..len)?.iter().rev().fold(0, |word, &b| word << 8 | u64::from(b))),
            number => Key::Wide(rest.split_off(..number - 8)?),
        };
        self.0 = rest;
        Some(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_read_back() {
        let long = [7; 300];
        let keys = [Key::Word(0), Key::Wide(&[0]), Key::Word(u64::MAX), Key::Wide(&long), Key::Word(256), Key::Word(0)];
        let mut bytes = Vec::new();
        keys.iter().for_each(|&key| append(&mut bytes, key));
        assert_eq!(bytes[..4], [0, 9, 0, 8]);
        assert_eq!(Records(&bytes).collect::<Vec<_>>(), keys);
        assert_eq!(Records(&bytes[..100]).count(), 3);
    }
}
