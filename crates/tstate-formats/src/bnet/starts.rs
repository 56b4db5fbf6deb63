//! The initial states of a network, as sets that fix some variables and leave the rest free.

use tstate::{Condition, Error};

use crate::identity::Identity;
use crate::meter::Meter;

pub(super) fn bit(words: &[u64], variable: usize) -> u64 {
    words[variable / 64] >> (variable % 64) & 1
}

pub(super) fn flip(words: &mut [u64], variable: usize) {
    words[variable / 64] ^= 1 << (variable % 64);
}

/// The valuations that agree with `values` outside `free`. A free variable is 0 in `values`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cube {
    values: Vec<u64>,
    free: Vec<u64>,
}

impl Cube {
    /// `value` gives that of each variable, unless it is free.
    pub fn new(variables: usize, value: impl Fn(usize) -> Option<bool>) -> Self {
        let mut cube = Self { values: vec![0; variables.div_ceil(64)], free: vec![0; variables.div_ceil(64)] };
        for variable in 0..variables {
            match value(variable) {
                None => flip(&mut cube.free, variable),
                Some(true) => flip(&mut cube.values, variable),
                Some(false) => {}
            }
        }
        cube
    }

    /// Up to `u64::MAX`.
    pub fn size(&self) -> u64 {
        2u64.saturating_pow(self.free.iter().map(|word| word.count_ones()).sum())
    }

    /// Its valuations in ascending order, for a network of one word.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        let free = self.free[0];
        let values = self.values[0];
        std::iter::successors(Some(0), move |&part| next_subset(part, free)).map(move |part| part | values)
    }

    /// The same for a network of any width.
    pub fn valuations(&self) -> impl Iterator<Item = Vec<u64>> {
        std::iter::successors(Some(self.values.clone()), |last| {
            let mut next = last.clone();
            for (word, &free) in next.iter_mut().zip(&self.free) {
                let part = next_subset(*word & free, free);
                *word = *word & !free | part.unwrap_or(0);
                if part.is_some() {
                    return Some(next);
                }
            }
            None
        })
    }

    pub fn identify(&self, identity: &mut Identity) {
        self.values.iter().chain(&self.free).for_each(|&word| _ = identity.number(word));
    }
}

/// Cubes, no two of which share a valuation, that together have just those in which `condition` is true.
///
/// It gives values to the variables that the condition reads, one at a time, until the condition is decided.
pub(super) fn satisfying(condition: &Condition, variables: usize, meter: &Meter) -> Result<Vec<Cube>, Error> {
    let mut known = vec![None; variables];
    let mut open = Vec::new();
    // A value that is forced from the outset is fixed first, so that a contradiction is not met again in every branch.
    for &variable in condition.fields() {
        meter.check()?;
        let mut is_possible = |value| {
            known[variable] = Some(value);
            condition.truth(&known).map(|truth| truth != Some(false))
        };
        known[variable] = match [is_possible(0)?, is_possible(1)?] {
            [false, false] => return Ok(Vec::new()),
            [true, true] => None,
            [_, is_on] => Some(is_on.into()),
        };
        open.extend(known[variable].is_none().then_some(variable));
    }
    let mut cubes = Vec::new();
    let mut depth = 0;
    loop {
        meter.work(16 * condition.fields().len())?;
        match condition.truth(&known)? {
            None => {
                known[open[depth]] = Some(0);
                depth += 1;
                continue;
            }
            Some(true) => {
                meter.hold(3 * (size_of::<Cube>() + variables / 4 + 32))?;
                cubes.push(Cube::new(variables, |variable| known[variable].map(|value| value == 1)));
            }
            Some(false) => {}
        }
        while depth > 0 && known[open[depth - 1]] == Some(1) {
            depth -= 1;
            known[open[depth]] = None;
        }
        let Some(last) = depth.checked_sub(1) else { return Ok(cubes) };
        known[open[last]] = Some(1);
    }
}

fn next_subset(part: u64, of: u64) -> Option<u64> {
    (part != of).then(|| part.wrapping_sub(of) & of)
}
