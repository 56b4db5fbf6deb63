//! What a graph can record for each edge.

use rayon::prelude::*;
use tstate_core::Error;
use tstate_core::threads::{Threads, add_pieces, append_all};

use crate::team::{from_bytes, to_bytes};

/// A number for each edge, at one byte each while all are small. `u32::MAX` counts as small.
#[derive(Debug, Default)]
pub struct EdgeNumbers {
    narrow: Vec<u8>,
    wide: Vec<u32>,
}

impl EdgeNumbers {
    /// No edges.
    pub const fn new() -> Self {
        Self { narrow: Vec::new(), wide: Vec::new() }
    }

    /// The number of `edge`, or `u32::MAX` if none was recorded.
    #[inline]
    pub fn get(&self, edge: usize) -> u32 {
        match self.narrow.get(edge) {
            Some(&byte) => widened(byte),
            None => self.wide.get(edge).copied().unwrap_or(u32::MAX),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.narrow.len() + self.wide.len()
    }

    #[inline]
    pub(super) fn extend(&mut self, numbers: &[u32]) {
        if self.wide.is_empty() && numbers.iter().all(|&number| widened(number as u8) == number) {
            self.narrow.extend(numbers.iter().map(|&number| number as u8));
        } else {
            self.wide.extend(std::mem::take(&mut self.narrow).into_iter().map(widened));
            self.wide.extend_from_slice(numbers);
        }
    }

    pub(super) fn clear(&mut self) {
        self.narrow.clear();
        self.wide.clear();
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.extend(&other.wide);
        match self.wide.is_empty() {
            true => self.narrow.extend_from_slice(&other.narrow),
            false => self.wide.extend(other.narrow.iter().copied().map(widened)),
        }
    }

    /// Appends each of `lists`, on the threads of the pool in which it is called.
    pub(super) fn append_all(&mut self, lists: &[&Self]) {
        if self.wide.is_empty() && lists.iter().all(|list| list.wide.is_empty()) {
            return append_all(&mut self.narrow, &Vec::from_iter(lists.iter().map(|list| &list.narrow[..])));
        }
        self.wide.par_extend(std::mem::take(&mut self.narrow).into_par_iter().map(widened));
        let places = add_pieces(&mut self.wide, lists.iter().map(|list| list.narrow.len() + list.wide.len()));
        let copy = |(place, list): (&mut [u32], &&Self)| (0..place.len()).for_each(|edge| place[edge] = list.get(edge));
        places.into_par_iter().zip(lists).for_each(copy);
    }

    /// Replaces each number but `u32::MAX` by its entry in `table`, which is a permutation.
    pub(super) fn renumber(&mut self, table: &[u32], threads: &Threads) -> Result<(), Error> {
        const EDGES_A_TASK: usize = 1 << 16;
        let new = |number: u32| table.get(number as usize).copied().unwrap_or(u32::MAX);
        if table.len() > u8::MAX.into() {
            self.wide.extend(std::mem::take(&mut self.narrow).into_iter().map(widened));
        }
        let new_bytes: [u8; 256] = std::array::from_fn(|byte| new(widened(byte as u8)) as u8);
        let narrow = |bytes: &mut [u8]| bytes.iter_mut().for_each(|byte| *byte = new_bytes[usize::from(*byte)]);
        let wide = |numbers: &mut [u32]| numbers.iter_mut().for_each(|number| *number = new(*number));
        if self.narrow.len() + self.wide.len() <= EDGES_A_TASK {
            narrow(&mut self.narrow);
            wide(&mut self.wide);
        } else {
            threads.pool()?.install(|| {
                self.narrow.par_chunks_mut(EDGES_A_TASK).for_each(narrow);
                self.wide.par_chunks_mut(EDGES_A_TASK).for_each(wide);
            });
        }
        Ok(())
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.narrow.iter().copied().chain(to_bytes(&self.wide)));
    }

    /// Reads what [`write`](Self::write) gave for `count` edges.
    pub(super) fn read(bytes: &[u8], count: usize) -> Self {
        match bytes.len() > count {
            true => Self { narrow: Vec::new(), wide: from_bytes(bytes) },
            false => Self { narrow: bytes.into(), wide: Vec::new() },
        }
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.narrow.len() + size_of_val(&self.wide[..])
    }
}

#[inline]
fn widened(byte: u8) -> u32 {
    if byte == u8::MAX { u32::MAX } else { byte.into() }
}

/// Under symmetry, the permutation of each edge: the one that turns the model's successor into the edge's target.
#[derive(Debug, Default)]
pub struct Permutations {
    pub(super) id_count: usize,
    /// The different permutations, one after another.
    pub(super) images: Vec<u16>,
    pub(super) of_edges: EdgeNumbers,
}

impl Permutations {
    /// The number of ids.
    pub fn id_count(&self) -> usize {
        self.id_count
    }

    /// For each id of the source of `edge`, what the target calls it.
    #[inline]
    pub fn of(&self, edge: usize) -> &[u16] {
        &self.images[self.of_edges.get(edge) as usize * self.id_count..][..self.id_count]
    }
}
