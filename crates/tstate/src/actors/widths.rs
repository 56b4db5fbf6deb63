//! Packs a row of part numbers into few bits, though nobody knows how large the numbers will get.
//!
//! There is a list of *formats*, each of which gives every column a width, and none less than the format before. A row
//! is written in the first format that it fits, after that format's number. The list only grows, so a row's bits never
//! change, and a row of a few small tables fits a word.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Reader, Writer};

/// A number for each actor, then one for the history.
pub type Row = SmallVec<[u32; 12]>;

/// Each format adds a bit at least, so all those that fit a word have a number below the escape.
const FORMAT_BITS: u32 = 6;
const ESCAPE: u32 = (1 << FORMAT_BITS) - 1;

const NO_FORMAT: u32 = u32::MAX;

pub struct Widths {
    formats: boxcar::Vec<Box<[u8]>>,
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
        Self { formats: boxcar::Vec::new(), first, widening: Mutex::new(()) }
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
            let format = self.formats.push(row.iter().enumerate().map(wide_enough).collect());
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
        // Gathered here, since the writer is behind a pointer.
        let mut word = u64::from(format.min(ESCAPE));
        let mut used = FORMAT_BITS;
        if format >= ESCAPE {
            word |= u64::from(format) << used;
            used += u32::BITS;
        }
        for (&number, &width) in row.iter().zip(&self.formats[format as usize]) {
            if used + u32::from(width) > u64::BITS {
                out.write(std::mem::take(&mut word), std::mem::take(&mut used));
            }
            word |= u64::from(number).unbounded_shl(used);
            used += u32::from(width);
        }
        out.write(word, used);
    }

    #[inline]
    pub fn unpack(&self, input: &mut Reader) -> Row {
        let format = input.read(FORMAT_BITS);
        let format = if format == u64::from(ESCAPE) { input.read(u32::BITS) } else { format };
        self.formats[format as usize].iter().map(|&width| input.read(width.into()) as u32).collect()
    }
}
