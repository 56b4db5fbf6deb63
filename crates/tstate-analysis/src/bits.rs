//! A set of numbers that many threads add to, and its closure under a successor function.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use tstate_core::{Budget, Reservation, Stop};

use crate::digraph::{BLOCK, reserve};

pub(crate) const BLOCK_WORDS: usize = BLOCK / 64;

/// While it is shared, the set only grows. A stale read merely puts off a discovery, and the end of a parallel loop publishes every write,
/// so all accesses are relaxed.
#[derive(Debug)]
pub(crate) struct Bits {
    words: Vec<AtomicU64>,
    _memory: Reservation,
}

/// The numbers that the bits of word `index` stand for, in ascending order.
#[inline]
pub(crate) fn ones(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(index * 64 + bit as usize)
    })
}

/// The same numbers, from the highest down.
#[inline]
pub(crate) fn descending(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = word.checked_ilog2()?;
        word ^= 1 << bit;
        Some(index * 64 + bit as usize)
    })
}

impl Bits {
    /// An empty set of numbers below `len`.
    pub fn new(len: usize, budget: &Budget) -> Result<Self, Stop> {
        let memory = reserve::<u64>(budget, len.div_ceil(64))?;
        Ok(Self { words: (0..len.div_ceil(64)).map(|_| AtomicU64::new(0)).collect(), _memory: memory })
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words[index].load(Relaxed)
    }

    #[inline]
    pub fn has(&self, number: usize) -> bool {
        self.word(number / 64) >> (number % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&self, number: usize) {
        if !self.has(number) {
            self.words[number / 64].fetch_or(1 << (number % 64), Relaxed);
        }
    }

    /// Adds a number whose word no other thread is writing.
    #[inline]
    pub fn insert_own(&self, number: usize) {
        self.insert_own_word(number / 64, 1 << (number % 64));
    }

    /// Adds the numbers that `bits` stand for in a word that no other thread is writing.
    #[inline]
    pub fn insert_own_word(&self, index: usize, bits: u64) {
        self.words[index].store(self.word(index) | bits, Relaxed);
    }

    /// Adds `number`, and says whether it was absent. Of threads that race, one is told so.
    #[inline]
    pub fn claim(&self, number: usize) -> bool {
        let bit = 1 << (number % 64);
        !self.has(number) && self.words[number / 64].fetch_or(bit, Relaxed) & bit == 0
    }

    /// Adds every number below `end`, while no other thread is writing.
    pub fn insert_below(&self, end: usize) {
        (0..end / 64).for_each(|index| self.insert_own_word(index, u64::MAX));
        self.extend(end - end % 64..end);
    }

    /// Empties the word that holds `number`.
    #[inline]
    pub fn clear_around(&mut self, number: usize) {
        *self.words[number / 64].get_mut() = 0;
    }

    /// Adds many numbers, with one write for each run that shares a word.
    pub fn extend(&self, numbers: impl Iterator<Item = usize>) {
        let write = |(index, word): (usize, u64)| _ = (word != 0).then(|| self.words[index].fetch_or(word, Relaxed));
        write(numbers.fold((0, 0), |(index, word), number| {
            if number / 64 == index {
                return (index, word | 1 << (number % 64));
            }
            write((index, word));
            (number / 64, 1 << (number % 64))
        }));
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|word| word.load(Relaxed) == 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.words.len()).flat_map(|index| ones(index, self.word(index)))
    }

    /// Adds everything that `successors` leads to from the members. It is given the index of a word and some of its
    /// bits, and may leave out what is in the set already.
    ///
    /// Passes over the numbers in order read the graph as a stream, and follow any number of edges that agree with
    /// their direction. Once they find little, a stack finishes the work in linear time.
    pub fn close(
        &self,
        downward: bool,
        budget: &Budget,
        successors: impl Fn(usize, u64, &mut Vec<usize>) + Sync,
    ) -> Result<(), Stop> {
        const IDLE_PASSES: usize = 16;
        let words = self.words.len();
        let expanded = Self::new(self.words.len() * 64, budget)?;
        let pending = |index: usize| self.word(index) & !expanded.word(index);
        let oriented = |position: usize| if downward { words - 1 - position } else { position };
        let pass_over = |first: usize| {
            let mut found = Vec::new();
            let mut count = 0;
            for index in (first..words.min(first + BLOCK_WORDS)).map(oriented) {
                while let word @ 1.. = pending(index) {
                    // No other thread has this word in this pass.
                    expanded.words[index].store(expanded.word(index) | word, Relaxed);
                    successors(index, word, &mut found);
                    found.drain(..).for_each(|number| self.insert(number));
                    count += word.count_ones() as usize;
                }
            }
            budget.check().map(|()| count)
        };
        let mut idle = 0;
        while idle < IDLE_PASSES && words > BLOCK_WORDS {
            match (0..words).step_by(BLOCK_WORDS).par_bridge().map(pass_over).sum::<Result<usize, Stop>>()? {
                0 => return Ok(()),
                count => idle += usize::from(count < words),
            }
        }

        let mut stack = Vec::new();
        let mut found = Vec::new();
        let mut memory = budget.nothing_yet();
        let mut seeds = (0..words).flat_map(|index| ones(index, pending(index)));
        for step in 0usize.. {
            let Some(number) = stack.pop().or_else(|| seeds.next()) else { break };
            expanded.insert(number);
            successors(number / 64, 1 << (number % 64), &mut found);
            stack.extend(found.drain(..).filter(|&next| !self.has(next)).inspect(|&next| self.insert(next)));
            if step.is_multiple_of(BLOCK) {
                budget.check()?;
                memory.grow_to((stack.capacity() * size_of::<usize>()) as u64)?;
            }
        }
        Ok(())
    }
}
