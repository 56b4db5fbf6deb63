//! Finds the rules that a compact marking enables, in order, without testing each.
//!
//! For most nets that is a sieve: each few bits of the marking look up the set of rules that they permit, and the sets
//! are intersected. Those tables grow with fields times transitions, so a large net lists each rule under one field.

use super::chunks::{Lookup, chunks};
use super::fields::Fields;
use super::rules::{Rule, Test};
use crate::low_mask;

/// A wider field gets no table, and is tested rule by rule.
const MAX_TABLE_BITS: u32 = 11;

/// Beyond this the tables would fall out of the cache.
const MAX_TABLE_WORDS: usize = 1 << 19;

#[derive(Clone, Debug)]
pub(super) enum Enabling {
    Narrow(Sieve<1>),
    Medium(Sieve<4>),
    Broad(Sieve<8>),
    Indexed(Index),
}

impl Enabling {
    pub fn new(rules: &[Rule], fields: &Fields) -> Self {
        let sieve = match rules.len() {
            ..=64 => Sieve::new(rules, fields).map(Self::Narrow),
            65..=256 => Sieve::new(rules, fields).map(Self::Medium),
            _ => Sieve::new(rules, fields).map(Self::Broad),
        };
        sieve.unwrap_or_else(|| Self::Indexed(Index::new(rules, fields)))
    }

    /// Calls `visit` with the position of each enabled rule, in ascending order.
    #[inline(always)]
    pub fn each(&self, rules: &[Rule], fields: &Fields, words: &[u64], mut visit: impl FnMut(usize)) {
        match self {
            Self::Narrow(sieve) => sieve.each(fields, words, &mut visit),
            Self::Medium(sieve) => sieve.each(fields, words, &mut visit),
            Self::Broad(sieve) => sieve.each(fields, words, &mut visit),
            Self::Indexed(index) => index.enabled(rules, fields, words).into_iter().for_each(visit),
        }
    }
}

/// Works on blocks of `64 * N` rules, a bit for each.
#[derive(Clone, Debug)]
pub(super) struct Sieve<const N: usize> {
    blocks: Vec<Block<N>>,
    rows: Vec<[u64; N]>,
}

#[derive(Clone, Debug)]
struct Block<const N: usize> {
    all: [u64; N],
    lookups: Vec<Lookup>,
    /// The tests on fields that have no table, each with its rule's bit.
    wide: Vec<(usize, Test)>,
}

impl<const N: usize> Sieve<N> {
    fn new(rules: &[Rule], fields: &Fields) -> Option<Self> {
        let chunks: Vec<_> = chunks(&fields.list).collect();
        let owners: Vec<usize> = (0..chunks.len()).flat_map(|index| chunks[index].iter().map(move |_| index)).collect();
        let chunk_of = |test: &Test| owners[test.field];
        let mut sieve = Self { blocks: Vec::new(), rows: Vec::new() };
        let mut wide_tests = 0;
        for rules in rules.chunks(64 * N) {
            let all = std::array::from_fn(|word| low_mask(rules.len().saturating_sub(64 * word) as u32));
            let tests =
                rules.iter().enumerate().flat_map(|(bit, rule)| rule.tests.iter().map(move |&test| (bit, test)));
            let (wide, mut narrow): (Vec<_>, Vec<_>) =
                tests.partition(|(_, test)| fields.list[test.field].bits > MAX_TABLE_BITS);
            narrow.sort_by_key(|(_, test)| test.field);
            let mut lookups = Vec::new();
            for tests in narrow.chunk_by(|a, b| chunk_of(&a.1) == chunk_of(&b.1)) {
                let lookup = Lookup::new(chunks[chunk_of(&tests[0].1)], sieve.rows.len());
                sieve.rows.extend((0..=lookup.mask).map(|value| {
                    let mut row = all;
                    for (bit, test) in tests {
                        let fails = !test.accepts(lookup.part(value, &fields.list[test.field]));
                        row[bit / 64] &= !(u64::from(fails) << (bit % 64));
                    }
                    row
                }));
                lookups.push(lookup);
                if sieve.rows.len() * N > MAX_TABLE_WORDS {
                    return None;
                }
            }
            wide_tests += wide.len();
            sieve.blocks.push(Block { all, lookups, wide });
        }
        (wide_tests <= 4 * fields.list.len() + 64).then_some(sieve)
    }

    #[inline(always)]
    fn each(&self, fields: &Fields, words: &[u64], visit: &mut impl FnMut(usize)) {
        for (number, block) in self.blocks.iter().enumerate() {
            let mut enabled = block.all;
            for lookup in &block.lookups {
                let row = &self.rows[lookup.row(words)];
                (0..N).for_each(|word| enabled[word] &= row[word]);
            }
            for (bit, test) in &block.wide {
                let fails = !test.accepts(fields.list[test.field].read(words));
                enabled[bit / 64 % N] &= !(u64::from(fails) << (bit % 64));
            }
            // One loop over all the bits, not one for each word, since the end of each loop is mispredicted.
            let mut occupied = (0..N).fold(0u32, |occupied, word| occupied | u32::from(enabled[word] != 0) << word);
            while occupied != 0 {
                let word = occupied.trailing_zeros() as usize % N;
                let bit = enabled[word].trailing_zeros() as usize;
                enabled[word] &= enabled[word] - 1;
                occupied &= !(u32::from(enabled[word] == 0) << word);
                visit((number * N + word) * 64 + bit);
            }
        }
    }
}

/// Lists each rule under one of the things that it needs.
#[derive(Clone, Debug)]
pub(super) struct Index {
    /// By field: the rules that need one value there, sorted by that value.
    exact: Vec<Vec<(u64, usize)>>,
    /// By field: the rules that need anything but zero.
    nonzero: Vec<Vec<usize>>,
    /// The fields that some rule is listed under.
    keys: Vec<usize>,
    unlisted: Vec<usize>,
}

impl Index {
    fn new(rules: &[Rule], fields: &Fields) -> Self {
        let count = fields.list.len();
        let mut exact = vec![Vec::new(); count];
        let mut nonzero = vec![Vec::new(); count];
        let mut unlisted = Vec::new();
        for (position, rule) in rules.iter().enumerate() {
            let usable = rule.tests.iter().filter(|test| test.span == 0 || (test.low > 0 && test.high().is_some()));
            match usable.max_by_key(|test| (test.span == 0).then_some(fields.list[test.field].bits)) {
                Some(test) if test.span == 0 => exact[test.field].push((test.low, position)),
                Some(test) => nonzero[test.field].push(position),
                None => unlisted.push(position),
            }
        }
        exact.iter_mut().for_each(|rules| rules.sort_unstable());
        let keys = (0..count).filter(|&field| !exact[field].is_empty() || !nonzero[field].is_empty()).collect();
        Self { exact, nonzero, keys, unlisted }
    }

    fn enabled(&self, rules: &[Rule], fields: &Fields, words: &[u64]) -> Vec<usize> {
        let mut enabled = self.unlisted.clone();
        for &field in &self.keys {
            let value = fields.list[field].read(words);
            let exact = &self.exact[field];
            let from = &exact[exact.partition_point(|&(needed, _)| needed < value)..];
            enabled.extend(from.iter().take_while(|&&(needed, _)| needed == value).map(|&(_, rule)| rule));
            if value != 0 {
                enabled.extend(&self.nonzero[field]);
            }
        }
        enabled.retain(|&rule| rules[rule].tests.iter().all(|test| test.accepts(fields.list[test.field].read(words))));
        enabled.sort_unstable();
        enabled
    }
}
