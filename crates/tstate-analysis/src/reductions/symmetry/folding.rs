//! Symmetry for temporal formulas: a graph with one state of each class, and the way back to real runs.
//!
//! Each edge has the permutation that made its target a representative. Composing those along a path tells which real
//! state, and which real process, each representative stands for (Emerson and Sistla, 1997).

use tstate_core::action::ActionId;
use tstate_core::key::{Key, Keys, OwnedKey};
use tstate_core::model::{Cursor, Model, Needs, Successors, blame, describe, expand, guard};
use tstate_core::reductions::Renamer;
use tstate_core::reductions::symmetric::Sort;
use tstate_core::search::changed_its_mind;
use tstate_core::{Budget, Error};

use super::canonical::{Canonicaliser, renamed};
use super::group::{self, Permutation, WHOLE_GROUP, id_count};
use super::processes::ProcessIds;
use super::subgroup::Subgroup;
use crate::expression::{ActionPattern, Expr, Expression, Process};
use crate::reductions::sample::{is_sampled, wrong};
use crate::steps::step_truths;

/// The successor that a step leads to and its label, or `None` for a repeat.
pub type Hop = Option<(OwnedKey, Option<ActionId>)>;

/// The actions of one fairness assumption, and the ids that it has a set for.
pub type FairActions = (Vec<ActionPattern>, ProcessIds);

/// The reduction for the formulas that one subgroup keeps.
pub struct Folding<'a> {
    model: &'a dyn Model,
    subgroup: Subgroup,
    /// Those that rest on a closure come first.
    state_atoms: Vec<Expression>,
    opaque: usize,
    step_atoms: Vec<Expression>,
    fair: Vec<FairActions>,
    stutter: bool,
    /// The permutations that an audit tries.
    trials: Vec<Permutation>,
    /// Those that it tries in every state, if a verdict rests on processes that are only assumed to be ids.
    label_trials: Vec<Permutation>,
    full_audit: bool,
}

fn is_opaque(atom: &Expression) -> bool {
    atom.tree().leaves().any(|leaf| matches!(leaf, Expr::Proposition(_) | Expr::PropositionAfter(_) | Expr::ProperEnd))
}

impl<'a> Folding<'a> {
    /// Folds `model` by `subgroup`, which keeps `atoms` and the `fair` actions.
    pub fn new(
        model: &'a dyn Model,
        subgroup: Subgroup,
        atoms: &[&Expression],
        fair: Vec<FairActions>,
        stutter: bool,
        full_audit: bool,
    ) -> Self {
        let (step_atoms, mut state_atoms): (Vec<_>, Vec<_>) =
            atoms.iter().copied().cloned().partition(Expression::is_about_step);
        state_atoms.sort_by_cached_key(|atom| !is_opaque(atom));
        let opaque = state_atoms.partition_point(is_opaque);
        let most = WHOLE_GROUP[usize::from(full_audit)];
        let trials = subgroup.members(model.reducible().sorts(), |cells| group::trials(cells, most));
        let is_assumed = |pattern: &ActionPattern| {
            pattern.process != Process::Group && ProcessIds::declared(model, pattern).is_empty()
        };
        let asked = atoms.iter().flat_map(|atom| atom.tree().actions());
        let assumes = asked.chain(fair.iter().flat_map(|(patterns, _)| patterns)).any(is_assumed);
        let label_trials =
            if assumes { subgroup.members(model.reducible().sorts(), group::generators) } else { vec![] };
        Self { model, subgroup, state_atoms, opaque, step_atoms, fair, stutter, trials, label_trials, full_audit }
    }

    /// Whether `condition` has one value in each class.
    pub fn keeps(&self, condition: &Expr) -> bool {
        self.subgroup.keeps(self.model, condition)
    }

    fn sorts(&self) -> &'a [Sort] {
        self.model.reducible().sorts()
    }

    /// How many ids a graph must follow along its edges: all of them if fairness is to each process, or else none.
    pub fn followed_ids(&self) -> usize {
        if self.fair.iter().any(|(_, ids)| !ids.is_plain()) { id_count(self.sorts()) } else { 0 }
    }

    /// One thread's means to fold states.
    pub fn folder(&self) -> Folder<'_> {
        let declared = self.model.reducible();
        Folder {
            folding: self,
            canonicaliser: Canonicaliser::within(declared, &self.subgroup),
            renamer: declared.renamer(),
            cursor: self.model.cursor(true),
            successors: Successors::default(),
            follows_ids: self.followed_ids() > 0,
            audits_each_step: self.step_atoms.iter().any(is_opaque),
        }
    }

    /// The fair sets that a step with this label is in, after `renaming`.
    fn sets(&self, label: Option<ActionId>, renaming: &Permutation) -> Vec<(usize, Option<usize>)> {
        let set = |(number, (patterns, ids)): (usize, &FairActions)| {
            let pattern = patterns.iter().find(|pattern| pattern.matches(label))?;
            let process = label.and_then(|label| label.process).filter(|_| pattern.process == Process::Each);
            Some((number, process.map(|process| ids.renamed(process, renaming.images()))))
        };
        self.fair.iter().enumerate().filter_map(set).collect()
    }
}

/// All that a formula and its fairness can see of a step.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct StepView {
    /// `None` for the repeat, and for a step that the constraint drops.
    target: Option<OwnedKey>,
    sets: Vec<(usize, Option<usize>)>,
    true_atoms: Vec<usize>,
}

/// The same for a state.
struct View {
    truths: Vec<Option<i128>>,
    repeat: StepView,
    /// In the model's order.
    steps: Vec<StepView>,
}

impl View {
    fn difference(&self, other: &Self) -> Option<&'static str> {
        fn set<T: Ord>(view: &View, part: impl Fn(&StepView) -> T) -> std::collections::BTreeSet<T> {
            view.steps.iter().map(part).collect()
        }
        let targets = |step: &StepView| step.target.clone();
        let sets = |step: &StepView| (step.target.clone(), step.sets.clone());
        if set(self, targets) != set(other, targets) {
            Some("their successors do not correspond")
        } else if set(self, sets) != set(other, sets) {
            Some("the labels of their fair steps do not correspond; see `process_type` if a process is not such an id")
        } else {
            let is_same = self.truths == other.truths && self.repeat == other.repeat;
            (!is_same || set(self, StepView::clone) != set(other, StepView::clone)).then_some(TOLD_APART)
        }
    }
}

const TOLD_APART: &str = "a formula tells them apart; name an id through the state's fields, or with `singles_out`";

/// Folds, audits and unfolds. Each method but [`fold_all`](Self::fold_all) must be called under [`guard`].
pub struct Folder<'a> {
    folding: &'a Folding<'a>,
    canonicaliser: Canonicaliser<'a>,
    renamer: Box<dyn Renamer + 'a>,
    cursor: Box<dyn Cursor + 'a>,
    successors: Successors,
    follows_ids: bool,
    audits_each_step: bool,
}

impl Folder<'_> {
    /// Appends the representative of `key` to `out`, and if ids are followed, the way there to `permutations`.
    pub fn fold(&mut self, key: Key, out: &mut Keys, permutations: &mut Vec<u16>) -> Result<(), Error> {
        let images = self.canonicaliser.fold(key, out)?;
        if self.follows_ids {
            permutations.extend(images.iter().map(|&id| id as u16));
        }
        Ok(())
    }

    /// The representatives of `keys`.
    pub fn fold_all(&mut self, keys: &Keys) -> Result<Keys, Error> {
        let mut folded = Keys::default();
        for key in keys.iter() {
            let done = guard(|| self.canonicaliser.fold(key, &mut folded).map(|_| ())).flatten();
            done.map_err(|error| blame(error, &mut *self.cursor, key))?;
        }
        Ok(folded)
    }

    fn rename(&mut self, key: Key, permutation: &Permutation) -> Result<OwnedKey, Error> {
        self.renamer.load(key);
        renamed(&mut *self.renamer, &permutation.renaming(self.folding.sorts())).map(Key::owned)
    }

    /// The values of `atoms` in the state `key`, which is left loaded. It is expanded if they `need` that.
    fn truths(&mut self, key: Key, atoms: &[Expression], needs: Needs) -> Result<Vec<Option<i128>>, Error> {
        if needs == Needs::State {
            self.cursor.load(key);
        } else {
            expand(&mut *self.cursor, key, &mut self.successors)?;
        }
        let value = |atom: &Expression| guard(|| atom.tree().eval(&*self.cursor, &self.successors)).ok();
        Ok(atoms.iter().map(value).collect())
    }

    /// What the image of `key` under `renaming` ought to look like.
    fn view(&mut self, key: Key, renaming: &Permutation) -> Result<View, Error> {
        let folding = self.folding;
        let truths = self.truths(key, &folding.state_atoms, Needs::Labels)?;
        let with_sets =
            |&label: &Option<ActionId>| StepView { sets: folding.sets(label, renaming), ..StepView::default() };
        let mut steps: Vec<_> = self.successors.actions.iter().map(with_sets).collect();
        let mut repeat = StepView::default();
        step_truths(&folding.step_atoms, folding.stutter, &*self.cursor, &self.successors, |atom, step| {
            step.map_or(&mut repeat, |position| &mut steps[position]).true_atoms.push(atom);
        });
        for (step, key) in steps.iter_mut().zip(self.successors.keys.clone().iter()) {
            step.target = Some(self.rename(key, renaming)?);
        }
        Ok(View { truths, repeat, steps })
    }

    /// The views that the image of `key` under `renaming` ought to have, and has. Fails if they differ.
    fn compare(&mut self, key: Key, renaming: &Permutation) -> Result<[View; 2], Error> {
        let expected = self.view(key, renaming)?;
        let image = self.rename(key, renaming)?;
        let found = self.view(image.key(), &Permutation::new(self.folding.sorts(), |_| {}))?;
        match expected.difference(&found) {
            Some(difference) => Err(self.refute(key, renaming, image.key(), difference)?),
            None => Ok([expected, found]),
        }
    }

    #[cold]
    fn refute(&mut self, key: Key, renaming: &Permutation, image: Key, difference: &str) -> Result<Error, Error> {
        let from = describe(&mut *self.cursor, key)?;
        let to = describe(&mut *self.cursor, image)?;
        let how = renaming.describe(self.folding.sorts());
        Ok(wrong(format!(
            "the declared symmetry does not hold: renaming {how} turns {from} into {to}, but {difference}"
        )))
    }

    /// Tests that the images of the state `key` look as it does: in full if `vertex` is in the sample, and otherwise
    /// as far as closures and assumed types of process are concerned, since nothing else vouches for those.
    pub fn audit(&mut self, key: Key, vertex: usize) -> Result<(), Error> {
        let Folding { trials, label_trials, state_atoms, opaque, full_audit, .. } = self.folding;
        if *full_audit || self.audits_each_step || is_sampled(vertex) {
            return trials.iter().try_for_each(|trial| self.compare(key, trial).map(drop));
        }
        label_trials.iter().try_for_each(|trial| self.compare(key, trial).map(drop))?;
        let atoms = &state_atoms[..*opaque];
        let Some(needs) = atoms.iter().map(Expression::needs).max() else { return Ok(()) };
        let truths = self.truths(key, atoms, needs)?;
        for trial in trials {
            let image = self.rename(key, trial)?;
            if self.truths(image.key(), atoms, needs)? != truths {
                return Err(self.refute(key, trial, image.key(), TOLD_APART)?);
            }
        }
        Ok(())
    }

    /// The real run that goes through the classes of a run of representatives. The loop is repeated until the real
    /// state comes back. Every state on the way is audited.
    pub fn unfold(
        &mut self,
        first: &OwnedKey,
        hops: &[Hop],
        loop_start: Option<usize>,
        budget: &Budget,
    ) -> Result<(OwnedKey, Vec<Hop>, Option<usize>), Error> {
        const STEP_BYTES: u64 = 512;
        let mut walker = self.start(first)?;
        let start = walker.real.clone();
        let (stem, cycle) = hops.split_at(loop_start.unwrap_or(hops.len()));
        let mut real = stem.iter().map(|hop| self.follow(&mut walker, hop)).collect::<Result<Vec<_>, _>>()?;
        let entry = walker.clone();
        let mut memory = budget.nothing_yet();
        while !cycle.is_empty() {
            for hop in cycle {
                real.push(self.follow(&mut walker, hop)?);
            }
            if walker.representative != entry.representative {
                return Err(changed_its_mind());
            } else if walker.real == entry.real {
                break;
            }
            budget.check()?;
            memory.grow(STEP_BYTES * cycle.len() as u64)?;
        }
        Ok((start, real, loop_start))
    }

    /// A walker at the first initial state in the class of `representative`.
    fn start(&mut self, representative: &OwnedKey) -> Result<Walker, Error> {
        let model = self.folding.model;
        let mut found = None;
        model.initial(&mut |keys| {
            found = keys.iter().find_map(|key| {
                let mut folded = Keys::default();
                let images = self.canonicaliser.fold(key, &mut folded).ok()?;
                let frame = Permutation::sorting(model.reducible().sorts(), images);
                let representative = (folded.get(0) == representative.key()).then(|| representative.clone())?;
                Some(Walker { representative, real: key.owned(), frame })
            });
            found.is_none()
        })?;
        found.ok_or_else(changed_its_mind)
    }

    /// Takes the real step that `hop`, a step of the walker's representative, stands for.
    fn follow(&mut self, walker: &mut Walker, hop: &Hop) -> Result<Hop, Error> {
        let Some((target, label)) = hop else { return Ok(None) };
        expand(&mut *self.cursor, walker.representative.key(), &mut self.successors)?;
        let mut steps = self.successors.keys.iter().zip(&self.successors.actions);
        let position = steps.position(|step| step == (target.key(), label)).ok_or_else(changed_its_mind)?;
        drop(steps);

        let [expected, found] = self.compare(walker.representative.key(), &walker.frame)?;
        let wanted = &expected.steps[position];
        let ways = found.steps.iter().zip(&self.successors.actions).filter(|(step, _)| *step == wanted);
        let name = label.map(|label| label.name);
        let action = ways.map(|(_, action)| *action).min_by_key(|action| action.map(|own| own.name) != name);
        walker.real = wanted.target.clone().expect("a step with a successor has a target");

        let mut folded = Keys::default();
        let images = self.canonicaliser.fold(target.key(), &mut folded)?;
        let pairs = images.iter().zip(walker.frame.images());
        let frame = Permutation::new(self.folding.sorts(), |new_of| pairs.for_each(|(&id, &real)| new_of[id] = real));
        walker.frame = frame;
        walker.representative = folded.get(0).owned();
        Ok(Some((walker.real.clone(), action.expect("the views agree"))))
    }
}

/// A real state, as the image of its representative.
#[derive(Clone)]
struct Walker {
    representative: OwnedKey,
    real: OwnedKey,
    frame: Permutation,
}
