//! Tests a declared symmetry: equivalent states must have equivalent successors, and agree on all that is checked.

use ahash::AHashMap;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Needs, Successors, blame, describe, expand, guard};
use tstate_core::reductions::Renamer;
use tstate_core::reductions::symmetric::mix;
use tstate_core::{Budget, Error};

use super::canonical::{Canonicaliser, renamed};
use super::declaration::Symmetry;
use super::group::{Permutation, generators, shuffle};
use crate::property::SafetyProperty;
use crate::reductions::sample::{FIRST_STATES, wrong};

/// How many initial states have their images looked for in one pass over the initial states.
const INITIAL_BATCH: usize = 1 << 16;

/// A sample gives up the search for those images after this many states, since there may be no end to them.
const INITIAL_PATIENCE: usize = 1 << 24;

/// How much of a state to audit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// The expressions that could not be proved symmetric.
    Text,
    /// Those and the closures, under one renaming that differs from state to state. Representatives all put their ids in
    /// much the same order, so they alone can hide every violation from a closure that singles out an id.
    Glance,
    Everything,
}

/// What a search can see of a state.
struct View {
    /// `None` if the model fails here.
    successors: Option<Successors>,
    /// `None` unless it is a dead end.
    is_proper_end: Option<bool>,
    answers: Vec<Option<i128>>,
}

pub struct Auditor<'a> {
    symmetry: &'a Symmetry<'a>,
    cursor: Box<dyn Cursor + 'a>,
    renamer: Box<dyn Renamer + 'a>,
    canonicaliser: Canonicaliser<'a>,
    scratch: Successors,
}

/// The position of one of the `successors` of `key`, which differs from state to state.
fn pick(key: Key, successors: &Keys) -> usize {
    (mix(key.head(), 1) as usize).checked_rem(successors.len()).unwrap_or(0)
}

/// Whether an assertion failed, or a constraint dropped a step.
fn is_eventful(successors: &Successors) -> bool {
    successors.failure.is_some() || successors.dropped > 0
}

impl<'a> Auditor<'a> {
    pub(super) fn new(symmetry: &'a Symmetry<'a>) -> Self {
        let labels = symmetry.properties.iter().any(|property| property.check.probe.needs == Needs::Labels);
        let cursor = symmetry.model.cursor(labels);
        let renamer = symmetry.declared.renamer();
        Self {
            symmetry,
            cursor,
            renamer,
            canonicaliser: Canonicaliser::new(symmetry.declared),
            scratch: Successors::default(),
        }
    }

    fn properties(&self, extent: Extent) -> &'a [&'a SafetyProperty] {
        match extent {
            Extent::Text => &self.symmetry.opaque_texts,
            Extent::Glance => &self.symmetry.opaque,
            Extent::Everything => &self.symmetry.properties,
        }
    }

    /// Audits the state `key`, whose successors in the whole model are `successors`.
    pub fn audit(&mut self, key: Key, successors: &Keys, extent: Extent) -> Result<(), Error> {
        let Symmetry { sorts, trials, .. } = self.symmetry;
        if extent != Extent::Everything && self.properties(extent).is_empty() {
            return Ok(());
        } else if sorts.is_empty() {
            // The only other members of a class that a hand-written form lets us see are those that steps lead to.
            let one = pick(key, successors);
            let (skipped, taken) = if extent == Extent::Glance { (one, 1) } else { (0, usize::MAX) };
            let mut members = successors.iter().skip(skipped).take(taken);
            return members.try_for_each(|key| self.compare_with_representative(key, extent));
        }
        let trials = if extent == Extent::Glance { &[shuffle(sorts, key.head())] } else { &trials[..] };
        self.compare_with_images(key, trials, extent)
    }

    /// Tries the assertions and constraints in one more member of a class. The state `key` gave `successors`, and `found`.
    pub fn glance_at_steps(&mut self, key: Key, successors: &Keys, found: &Successors) -> Result<(), Error> {
        let sorts = self.symmetry.sorts;
        if !sorts.is_empty() {
            let trial = shuffle(sorts, key.head());
            let image = self.rename(key, &trial)?;
            if is_eventful(found) || self.is_eventful(image.key()) {
                self.compare_with_images(key, &[trial], Extent::Everything)?;
            }
        } else if let Some(member) = successors.iter().nth(pick(key, successors)) {
            let image = self.canonicaliser.representative(member)?;
            if image.key() != member && (self.is_eventful(member) || self.is_eventful(image.key())) {
                self.compare_with_representative(member, Extent::Everything)?;
            }
        }
        Ok(())
    }

    fn is_eventful(&mut self, key: Key) -> bool {
        expand(&mut *self.cursor, key, &mut self.scratch).is_err() || is_eventful(&self.scratch)
    }

    fn compare_with_images(&mut self, key: Key, trials: &[Permutation], extent: Extent) -> Result<(), Error> {
        let sorts = self.symmetry.sorts;
        let view = self.view(key, extent);
        for trial in trials {
            let image = self.rename(key, trial)?;
            let other = self.view(image.key(), extent);
            let expected = Self::set_of(&view, extent, |key| self.rename(key, trial))?;
            let steps_match = expected == Self::set_of(&other, extent, |key| Ok(key.owned()))?;
            if let Some(difference) = self.difference(&view, &other, steps_match, extent) {
                return Err(self.refute(key, &format!("renaming {}", trial.describe(sorts)), image.key(), &difference));
            }
        }
        Ok(())
    }

    pub fn compare_with_representative(&mut self, key: Key, extent: Extent) -> Result<(), Error> {
        // The system can name the cause, where a comparison only shows the effect.
        self.renamer.load(key);
        self.renamer.audit()?;
        let image = self.canonicaliser.representative(key)?;
        if image.key() == key {
            return Ok(());
        }
        let difference = if self.canonicaliser.representative(image.key())? != image {
            Some("that has another canonical form again".into())
        } else {
            let view = self.view(key, extent);
            let other = self.view(image.key(), extent);
            let mut classes = |view| Self::set_of(view, extent, |key| self.canonicaliser.representative(key));
            let steps_match = classes(&view)? == classes(&other)?;
            self.difference(&view, &other, steps_match, extent)
        };
        let Some(difference) = difference else { return Ok(()) };
        let how = self.canonicaliser.explain(key)?;
        Err(self.refute(key, &how, image.key(), &difference))
    }

    fn rename(&mut self, key: Key, permutation: &Permutation) -> Result<OwnedKey, Error> {
        self.renamer.load(key);
        renamed(&mut *self.renamer, &permutation.renaming(self.symmetry.sorts)).map(Key::owned)
    }

    fn view(&mut self, key: Key, extent: Extent) -> View {
        let properties = self.properties(extent);
        let cursor = &mut *self.cursor;
        let mut successors = Successors::default();
        if extent != Extent::Everything && properties.iter().all(|property| property.check.probe.needs == Needs::State)
        {
            cursor.load(key);
        } else if expand(cursor, key, &mut successors).is_err() {
            return View { successors: None, is_proper_end: None, answers: Vec::new() };
        }
        let answer = |property: &&SafetyProperty| guard(|| (property.check.probe.eval)(cursor, &successors)).ok();
        let is_proper_end = (extent == Extent::Everything && successors.is_dead_end()).then(|| cursor.is_proper_end());
        View { answers: properties.iter().map(answer).collect(), is_proper_end, successors: Some(successors) }
    }

    /// The images under `map` of the successors in `view`, as far as they are to be compared.
    fn set_of(
        view: &View,
        extent: Extent,
        map: impl FnMut(Key) -> Result<OwnedKey, Error>,
    ) -> Result<Vec<OwnedKey>, Error> {
        let successors = view.successors.iter().filter(|_| extent == Extent::Everything);
        let mut set =
            successors.flat_map(|successors| successors.keys.iter()).map(map).collect::<Result<Vec<_>, _>>()?;
        set.sort_unstable();
        set.dedup();
        Ok(set)
    }

    fn difference(&self, one: &View, other: &View, steps_match: bool, extent: Extent) -> Option<String> {
        let (ones, others) = match (&one.successors, &other.successors) {
            (None, None) => return None,
            (Some(ones), Some(others)) => (ones, others),
            _ => return Some("the model fails in only one of them".into()),
        };
        if let Some(index) = one.answers.iter().zip(&other.answers).position(|(a, b)| a != b) {
            return Some(format!("`{}` tells them apart", self.properties(extent)[index].check.name));
        }
        let constrained = ones.dropped + others.dropped > 0;
        let differences = [
            (!steps_match && constrained, "their successors within the constraint do not correspond"),
            (!steps_match || ones.is_dead_end() != others.is_dead_end(), "their successors do not correspond"),
            (ones.failure.is_some() != others.failure.is_some(), "an assertion fails in only one of them"),
            (one.is_proper_end != other.is_proper_end, "only one of them is a proper end"),
        ];
        differences.into_iter().find(|(differs, _)| *differs).map(|(_, words)| words.into())
    }

    #[cold]
    fn refute(&mut self, key: Key, how: &str, image: Key, difference: &str) -> Error {
        match [key, image].map(|key| describe(&mut *self.cursor, key)) {
            [Ok(from), Ok(to)] => {
                let message =
                    format!("the declared symmetry does not hold: {how} turns {from} into {to}, but {difference}");
                blame(wrong(message), &mut *self.cursor, key)
            }
            [Err(error), _] | [_, Err(error)] => error,
        }
    }

    /// Requires the images of initial states to be initial, or with a canonical form, to behave as they do.
    pub fn audit_initial(&mut self, every_state: bool, budget: &Budget) -> Result<(), Error> {
        let Symmetry { model, sorts, .. } = self.symmetry;
        let mut done = 0;
        let batch_size = if sorts.is_empty() && !every_state { FIRST_STATES } else { INITIAL_BATCH };
        loop {
            let mut batch = Vec::new();
            let mut passed = 0;
            model.initial(&mut |keys| {
                batch.extend(keys.iter().skip(done - passed.min(done)).take(batch_size - batch.len()).map(Key::owned));
                passed += keys.len();
                batch.len() < batch_size && budget.check().is_ok()
            })?;
            guard(|| {
                if sorts.is_empty() {
                    batch.iter().try_for_each(|key| self.compare_with_representative(key.key(), Extent::Everything))
                } else {
                    self.find_images(&batch, if every_state { usize::MAX } else { INITIAL_PATIENCE }, budget)
                }
            })??;
            done += batch.len();
            if !every_state || batch.len() < batch_size {
                return Ok(());
            }
        }
    }

    fn find_images(&mut self, batch: &[OwnedKey], patience: usize, budget: &Budget) -> Result<(), Error> {
        let Symmetry { model, sorts, .. } = self.symmetry;
        let generators = generators(sorts);
        let mut missing = AHashMap::new();
        for (index, key) in batch.iter().enumerate() {
            for (number, generator) in generators.iter().enumerate() {
                missing.entry(self.rename(key.key(), generator)?).or_insert((index, number));
            }
        }
        let mut passed = 0usize;
        let mut gave_up = false;
        model.initial(&mut |keys| {
            keys.iter().for_each(|key| _ = missing.remove(&key.owned()));
            passed += keys.len();
            gave_up = passed > patience || budget.check().is_err();
            !missing.is_empty() && !gave_up
        })?;
        match missing.into_iter().min_by_key(|(_, origin)| *origin) {
            Some((image, (index, number))) if !gave_up => {
                let how = format!("renaming {}", generators[number].describe(sorts));
                Err(self.refute(batch[index].key(), &how, image.key(), "only the first is an initial state"))
            }
            _ => Ok(()),
        }
    }
}
