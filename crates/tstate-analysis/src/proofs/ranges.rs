//! Every state that a model's declared ranges allow, as a domain for induction.
//!
//! A state is written from its shape, as the derived `Pack` would write it. A model may pack in another way, so each
//! state is read back and compared with what was meant.

use std::ops::RangeInclusive;

use tstate_core::key::{Key, Keys};
use tstate_core::model::{Cursor, Model, guard};
use tstate_core::pack::{Shape, bits_for};
use tstate_core::summary::grouped;
use tstate_core::typed::push_written;
use tstate_core::{Error, ErrorKind};

use super::listing::each_initial_batch;
use crate::hidden::extended;

/// The most states that ranges may allow. The domain is held in memory.
const MAX_STATES: u64 = 1 << 32;

/// The most items that a range may give a list.
const MAX_ITEMS: i128 = 1 << 16;

const BATCH: usize = 1024;

/// A narrower range for the fields called `name`, or with `len(name)` for the lengths of those lists.
pub type Narrowing = (String, RangeInclusive<i128>);

/// The values that one part of a state takes.
enum Values {
    /// Those of the range. Each is written as its difference from `origin`, in `bits` bits.
    Numbers {
        range: RangeInclusive<i128>,
        origin: i128,
        bits: u32,
    },
    Fields(Vec<Values>),
    Variants(Vec<Values>),
    /// With the lengths, and whether the length is written.
    List(Box<Values>, RangeInclusive<usize>, bool),
    /// The subsets of some numbers.
    Set(Box<Values>),
}

/// Lists the states, a batch at a time.
pub struct Ranges<'m> {
    values: Values,
    word_bits: u32,
    cursor: Box<dyn Cursor + 'm>,
    /// The choices that make the next state, each with its number of alternatives. `None` after the last.
    choices: Option<Vec<(u64, u64)>>,
}

impl<'m> Ranges<'m> {
    /// A list has the length that it has in the first initial state, unless `narrowings` give it others.
    ///
    /// # Errors
    /// If a field has no range, a narrowing is wrong, or there would be too many states.
    pub fn new(model: &'m dyn Model, narrowings: &[Narrowing]) -> Result<Self, Error> {
        let mut cursor = model.cursor(false);
        let mut has_start = false;
        each_initial_batch(model, |keys| {
            has_start = keys.iter().next().map(|key| guard(|| cursor.load(key))).transpose()?.is_some();
            Ok(!has_start)
        })?;
        let start = has_start.then_some(&*cursor);
        let mut planner = Planner { start, narrowings, used: vec![false; narrowings.len()] };
        let Shape::Struct(fields) = &model.description().shape else { unreachable!("a state is a struct") };
        let field = |(position, (name, shape)): (usize, &(String, Shape))| planner.plan(shape, name, &[position]);
        let parts = fields.iter().enumerate().map(field).collect::<Result<Vec<_>, _>>()?;
        if let Some(((name, _), _)) = narrowings.iter().zip(planner.used).find(|(_, used)| !used) {
            return Err(refusal(format!("`{name}` is no integer field or list length, so it can have no range")));
        }
        let widest = parts.iter().zip(fields).max_by_key(|(part, _)| part.count()).map(|(_, (name, _))| name);
        let values = Values::Fields(parts);
        if let Some(widest) = widest.filter(|_| values.count() > MAX_STATES) {
            let most = grouped(MAX_STATES);
            return Err(refusal(format!("the ranges allow more than {most} states; give `{widest}` a narrower range")));
        }
        Ok(Self { values, word_bits: model.description().word_bits, cursor, choices: Some(Vec::new()) })
    }

    /// Replaces `keys` with the next states. It is empty after the last.
    pub fn next_batch(&mut self, keys: &mut Keys) -> Result<(), Error> {
        keys.clear();
        while let Some(choices) = self.choices.take_if(|_| keys.len() < BATCH) {
            let mut state = Draft { choices, ..Draft::default() };
            state.add(&self.values);
            push_written(self.word_bits, keys, |out| {
                for &(value, bits) in &state.writes {
                    if let Some(bits) = bits { out.write(value, bits) } else { out.write_count(value) }
                }
            });
            self.verify(keys.get(keys.len() - 1), &state.numbers)?;
            let mut choices = state.choices;
            while choices.pop_if(|(taken, count)| *taken + 1 == *count).is_some() {}
            choices.last_mut().into_iter().for_each(|(taken, _)| *taken += 1);
            self.choices = Some(choices).filter(|choices| !choices.is_empty());
        }
        Ok(())
    }

    fn verify(&mut self, key: Key, numbers: &[(Vec<usize>, i128)]) -> Result<(), Error> {
        let agrees = guard(|| {
            self.cursor.load(key);
            numbers.iter().all(|(path, number)| self.cursor.field(path) == Some(*number))
        });
        let message = "the model packs its states in a way of its own, so they cannot be listed from their ranges";
        if agrees == Ok(true) { Ok(()) } else { Err(Error::new(ErrorKind::Unsupported, message)) }
    }
}

fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Input, message)
}

struct Planner<'p> {
    start: Option<&'p dyn Cursor>,
    narrowings: &'p [Narrowing],
    used: Vec<bool>,
}

impl Planner<'_> {
    fn narrowed(&mut self, name: &str, declared: RangeInclusive<i128>) -> Result<Option<RangeInclusive<i128>>, Error> {
        let mut range = None;
        for ((_, own), used) in self.narrowings.iter().zip(&mut self.used).filter(|((own, _), _)| own == name) {
            if own.is_empty() || !declared.contains(own.start()) || !declared.contains(own.end()) {
                return Err(refusal(format!("the range {own:?} of `{name}` is empty, or not within {declared:?}")));
            }
            *used = true;
            range = Some(own.clone());
        }
        Ok(range)
    }

    /// The values of the part called `name`, the first of which is at `path`.
    fn plan(&mut self, shape: &Shape, name: &str, path: &[usize]) -> Result<Values, Error> {
        let mut part = |position: usize, name: &str, shape| self.plan(shape, name, &[path, &[position]].concat());
        Ok(match shape {
            Shape::Bool => Values::Numbers { range: 0..=1, origin: 0, bits: 1 },
            &Shape::Int { min, max } if max.abs_diff(min) <= u64::MAX.into() => {
                let bits = bits_for(max.abs_diff(min) as u64);
                // A signed type without a declared range is written as it is in memory.
                let is_plain = min == -max - 1 && bits >= 8 && bits.is_power_of_two() && max + 1 == 1 << (bits - 1);
                let range = self.narrowed(name, min..=max)?.unwrap_or(min..=max);
                Values::Numbers { range, origin: if is_plain { 0 } else { min }, bits }
            }
            Shape::Struct(parts) | Shape::Enum(parts) => {
                let parts = parts.iter().enumerate().map(|(at, (own, shape))| part(at, &extended(name, own), shape));
                let parts = parts.collect::<Result<_, _>>()?;
                if matches!(shape, Shape::Enum(_)) { Values::Variants(parts) } else { Values::Fields(parts) }
            }
            Shape::Tuple(parts) => {
                let parts = parts.iter().enumerate().map(|(at, shape)| part(at, &extended(name, at), shape));
                Values::Fields(parts.collect::<Result<_, _>>()?)
            }
            Shape::Array(item, len) => Values::List(Box::new(part(0, name, item)?), *len..=*len, false),
            Shape::List(item) => {
                let item = part(0, name, item)?;
                let initial = self.start.and_then(|start| start.field(path)).unwrap_or(0);
                let lengths = self.narrowed(&format!("len({name})"), 0..=MAX_ITEMS)?.unwrap_or(initial..=initial);
                Values::List(Box::new(item), *lengths.start() as usize..=*lengths.end() as usize, true)
            }
            Shape::Set(item) if matches!(**item, Shape::Int { .. } | Shape::Bool) => {
                Values::Set(Box::new(part(0, name, item)?))
            }
            _ => {
                let message =
                    format!("the values of `{name}` have no range to list; give the library a domain instead");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        })
    }
}

impl Values {
    /// How many there are, up to `u64::MAX`.
    fn count(&self) -> u64 {
        let power = |base: u64, exponent: u64| base.saturating_pow(exponent.try_into().unwrap_or(u32::MAX));
        match self {
            Self::Numbers { range, .. } => ((range.end() - range.start()) as u64).saturating_add(1),
            Self::Fields(parts) => parts.iter().map(Self::count).fold(1, u64::saturating_mul),
            Self::Variants(parts) => parts.iter().map(Self::count).fold(0, u64::saturating_add),
            Self::List(item, lengths, _) => {
                let count = item.count();
                lengths.clone().map(|len| power(count, len as u64)).fold(0, u64::saturating_add)
            }
            Self::Set(item) => power(2, item.count()),
        }
    }
}

/// One state, as it is put together.
#[derive(Default)]
struct Draft {
    choices: Vec<(u64, u64)>,
    made: usize,
    path: Vec<usize>,
    /// Each value with its width, or none for a count.
    writes: Vec<(u64, Option<u32>)>,
    /// What the state must then give, by path.
    numbers: Vec<(Vec<usize>, i128)>,
}

impl Draft {
    /// One of `count` alternatives: the one that is due, or else the first.
    fn choose(&mut self, count: u64) -> u64 {
        if self.made == self.choices.len() {
            self.choices.push((0, count));
        }
        self.made += 1;
        self.choices[self.made - 1].0
    }

    fn write(&mut self, number: i128, origin: i128, bits: Option<u32>) {
        let mask = bits.map_or(u64::MAX, |bits| !u64::MAX.unbounded_shl(bits));
        self.writes.push(((number - origin) as u64 & mask, bits));
        self.numbers.push((self.path.clone(), number));
    }

    fn add_at(&mut self, position: usize, values: &Values) {
        self.path.push(position);
        self.add(values);
        self.path.pop();
    }

    fn add(&mut self, values: &Values) {
        match values {
            Values::Numbers { range, origin, bits } => {
                let number = range.start() + i128::from(self.choose(values.count()));
                self.write(number, *origin, Some(*bits));
            }
            Values::Fields(parts) => parts.iter().enumerate().for_each(|(position, part)| self.add_at(position, part)),
            Values::Variants(parts) => {
                let variant = self.choose(parts.len() as u64);
                self.write(variant.into(), 0, Some(bits_for(parts.len() as u64 - 1)));
                self.add_at(variant as usize, &parts[variant as usize]);
            }
            Values::List(item, lengths, is_written) => {
                let len = lengths.start() + self.choose((lengths.end() - lengths.start()) as u64 + 1) as usize;
                if *is_written {
                    self.write(len as i128, 0, None);
                }
                (0..len).for_each(|position| self.add_at(position, item));
            }
            Values::Set(item) => {
                let Values::Numbers { range, origin, bits } = &**item else { unreachable!("it is a set of numbers") };
                let members: Vec<_> = range.clone().filter(|_| self.choose(2) == 1).collect();
                self.write(members.len() as i128, 0, None);
                for (position, member) in members.into_iter().enumerate() {
                    self.add_at(position, &Values::Numbers { range: member..=member, origin: *origin, bits: *bits });
                }
            }
        }
    }
}
