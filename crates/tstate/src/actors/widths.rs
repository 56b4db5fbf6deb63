//! Packs a row of part numbers into few bits, though nobody knows how large the numbers will get.
//!
//! There is a list of *formats*, each of which gives every column a width, and none less than the format before. A row
//! is written in the first format that it fits. The list only grows, so a row's bits never change.
//!
//! No two formats have the same total width. So a row of up to 63 bits is one word, in which a set bit above the columns
//! names the format. No format has the width [`LONG`]. That bit marks the first word of a longer row, after which come
//! the format's number and the other columns.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Reader, Writer};

/// A number for each actor, then one for the history.
pub type Row = SmallVec<[u32; 12]>;

const LONG: u32 = 56;

const NO_FORMAT: u32 = u32::MAX;

pub struct Widths {
    formats: boxcar::Vec<Box<[u8]>>,
    /// By total width, the format that has it. A row's word reaches a thread only after its format was stored here.
    of_total: [AtomicU32; u64::BITS as usize],
    /// By column and width, the first format that is so wide. Stored with `Release` once the format is in the list.
    first: Box<[[AtomicU32; u32::BITS as usize + 1]]>,
    widening: Mutex<()>,
}

#[inline]
fn width(number: u32) -> usize {
    (u32::BITS - number.leading_zeros()) as usize
}

impl Widths {
    pub fn new(columns: usize) -> Self {
        let first = (0..columns).map(|_| std::array::from_fn(|_| AtomicU32::new(NO_FORMAT))).collect();
        let of_total = std::array::from_fn(|_| AtomicU32::new(NO_FORMAT));
        Self { formats: boxcar::Vec::new(), of_total, first, widening: Mutex::new(()) }
    }

    #[inline]
    fn first_format(&self, row: &[u32]) -> u32 {
        row.iter().zip(&self.first).map(|(&number, first)| first[width(number)].load(Acquire)).fold(0, u32::max)
    }

    #[cold]
    fn widen(&self, row: &[u32]) -> u32 {
        let _alone = self.widening.lock();
        if self.first_format(row) == NO_FORMAT {
            let last = self.formats.count().checked_sub(1).map(|last| &self.formats[last]);
            let wide_enough = |(column, &number)| last.map_or(0, |last| last[column]).max(width(number) as u8);
            let mut widths: Box<[u8]> = row.iter().enumerate().map(wide_enough).collect();
            let total = |widths: &[u8]| widths.iter().copied().map(usize::from).sum::<usize>();
            if total(&widths) == LONG as usize {
                *widths.iter_mut().min().expect("the row has bits") += 1;
            }
            let total = total(&widths);
            let format = self.formats.push(widths);
            self.of_total.get(total).inspect(|slot| slot.store(format as u32, Release));
            for (first, &width) in self.first.iter().zip(&self.formats[format]) {
                let admitted = first[..=width.into()].iter().filter(|first| first.load(Acquire) == NO_FORMAT);
                admitted.for_each(|first| first.store(format as u32, Release));
            }
        }
        self.first_format(row)
    }

    #[inline]
    pub fn pack(&self, row: &[u32], out: &mut Writer) {
        let format = Some(self.first_format(row)).filter(|&found| found != NO_FORMAT);
        let format = format.unwrap_or_else(|| self.widen(row));
        let widths = &self.formats[format as usize];
        match gather(row, widths, u64::BITS - 1) {
            (word, used, columns) if columns == row.len() => out.write(word | 1 << used, u64::BITS),
            _ => Self::pack_long(row, format, widths, out),
        }
    }

    fn pack_long(row: &[u32], format: u32, widths: &[u8], out: &mut Writer) {
        let (word, _, columns) = gather(row, widths, LONG);
        out.write(word | 1 << LONG, u64::BITS);
        out.write_count(format.into());
        row.iter().zip(widths).skip(columns).for_each(|(&number, &width)| out.write(number.into(), width.into()));
    }

    #[inline]
    pub fn unpack(&self, input: &mut Reader) -> Row {
        let word = input.read(u64::BITS);
        let room = word.ilog2();
        let format = match room {
            LONG => input.read_count() as usize,
            total => self.of_total[total as usize].load(Acquire) as usize,
        };
        let widths = &self.formats[format];
        let mut row = Row::from_elem(0, widths.len());
        let mut used = 0;
        for (number, &width) in row.iter_mut().zip(widths) {
            let width = u32::from(width);
            let bits = if used + width <= room { word >> used & ((1 << width) - 1) } else { input.read(width) };
            *number = bits as u32;
            used += width;
        }
        row
    }
}

/// The first columns of `row` that fit in `room` bits: their word, its width, and how many they are.
#[inline]
fn gather(row: &[u32], widths: &[u8], room: u32) -> (u64, u32, usize) {
    let mut word = 0;
    let mut used = 0;
    for (column, (&number, &width)) in row.iter().zip(widths).enumerate() {
        if used + u32::from(width) > room {
            return (word, used, column);
        }
        word |= u64::from(number) << used;
        used += u32::from(width);
    }
    (word, used, row.len())
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use tstate_core::typed::packed_words;

    use super::*;

    #[test]
    fn a_row_keeps_its_bits_while_the_formats_grow_past_a_word() {
        let widths = Widths::new(5);
        let mut random = fastrand::Rng::with_seed(1);
        let mut row =
            |most_bits| (0..5).map(|_| random.u32(..).unbounded_shr(32 - random.u32(0..=most_bits))).collect();
        let rows: Vec<Row> = (0..3300).map(|index| row(index / 100)).collect();
        let mut seen = HashMap::new();
        for row in rows.iter().chain(&rows) {
            let words = packed_words(|out| widths.pack(row, out)).unwrap();
            assert_eq!(*seen.entry(words).or_insert(row), row);
        }
        let distinct: std::collections::HashSet<_> = rows.iter().collect();
        assert_eq!(seen.len(), distinct.len());
        assert!(seen.keys().any(|words| words.len() == 1) && seen.keys().any(|words| words.len() > 2));
    }
}
