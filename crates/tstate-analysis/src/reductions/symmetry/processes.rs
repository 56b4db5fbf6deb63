//! Which ids the processes in labels are.

use std::ops::Range;

use tstate_core::Error;
use tstate_core::model::Model;
use tstate_core::reductions::symmetric::Sort;

use crate::expression::{ActionPattern, Process};
use crate::reductions::sample::{unsupported, wrong};

/// The processes of some steps that are ids. Any other is a plain number, which renaming leaves alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProcessIds {
    /// In ascending order.
    shares: Vec<Share>,
}

/// The processes from `first` on, which are the `ids` of one sort in order.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Share {
    first: usize,
    sort: &'static str,
    ids: Range<usize>,
}

impl Share {
    fn new(sort: &Sort, first: usize) -> Self {
        Self { first, sort: sort.name, ids: sort.ids.clone() }
    }

    fn processes(&self) -> Range<usize> {
        self.first..self.first.saturating_add(self.ids.len())
    }
}

impl ProcessIds {
    /// Each process is the id of `sort` that has its number.
    pub(super) fn of(sort: &Sort) -> Self {
        Self { shares: vec![Share::new(sort, 0)] }
    }

    fn new(sorts: &[Sort], ranges: &[(String, usize)]) -> Self {
        let share =
            |(name, first): &(String, usize)| Some(Share::new(sorts.iter().find(|it| it.name == name)?, *first));
        let mut shares: Vec<_> = ranges.iter().filter_map(share).collect();
        shares.sort_by_key(|share| share.first);
        Self { shares }
    }

    /// The different types that `model` declares for the processes of the steps that `pattern` takes.
    pub(super) fn declared(model: &dyn Model, pattern: &ActionPattern) -> Vec<Self> {
        let declared = &model.declared().process_types;
        let is_named = |action: &str| pattern.name.is_none_or(|name| model.names().intern(action) == name);
        let mut entries: Vec<_> = declared.iter().filter(|(action, _)| is_named(action)).collect();
        if entries.is_empty() {
            entries.extend(declared.iter().filter(|(action, _)| action == "*"));
        }
        let mut types = Vec::new();
        for own in entries.into_iter().map(|(_, ranges)| Self::new(model.reducible().sorts(), ranges)) {
            if !types.contains(&own) {
                types.push(own);
            }
        }
        types
    }

    /// Refuses a declaration that makes one process two ids.
    pub(super) fn require_apart(model: &dyn Model) -> Result<(), Error> {
        for (action, ranges) in &model.declared().process_types {
            let shares = Self::new(model.reducible().sorts(), ranges).shares;
            if shares.windows(2).any(|pair| pair[0].processes().end > pair[1].first) {
                return Err(wrong(format!("the ranges of the processes of `{action}` overlap")));
            }
        }
        Ok(())
    }

    /// The type of the processes that the fair actions `patterns` have a set each for.
    ///
    /// # Errors
    /// If the model does not say what type they have, or they have several.
    pub fn of_fair(model: &dyn Model, patterns: &[ActionPattern]) -> Result<Self, Error> {
        let mut types = Vec::new();
        for pattern in patterns.iter().filter(|pattern| pattern.process == Process::Each) {
            let refuse = |why| unsupported(format!("symmetry reduction cannot be fair to `{}`: {why}", pattern.text));
            match (Self::declared(model, pattern), model.reducible().sorts()) {
                (declared, _) if !declared.is_empty() => types.extend(declared),
                (_, [only]) => types.push(Self::of(only)),
                _ => return Err(refuse("the model has several types of id, so say with `process_type` which acts")),
            }
            types.dedup();
            if types.len() > 1 {
                return Err(refuse("its processes have several types, so state fairness for each type by itself"));
            }
        }
        Ok(types.pop().unwrap_or_default())
    }

    /// The processes that are ids, in ascending order.
    pub fn processes(&self) -> impl Iterator<Item = usize> {
        self.shares.iter().flat_map(Share::processes)
    }

    /// Whether every process is a plain number.
    pub fn is_plain(&self) -> bool {
        self.shares.is_empty()
    }

    /// The one sort whose ids are the processes' own numbers, if that is all there is to say.
    pub(super) fn only_sort(&self) -> Option<&'static str> {
        if let [Share { first: 0, sort, .. }] = self.shares[..] { Some(sort) } else { None }
    }

    fn share(&self, process: usize) -> Option<&Share> {
        self.shares.iter().find(|share| share.processes().contains(&process))
    }

    /// The number of `process` among all ids, if it is one.
    pub fn id(&self, process: usize) -> Option<usize> {
        self.share(process).map(|share| share.ids.start + (process - share.first))
    }

    /// What `process` becomes when each id becomes its entry in `images`.
    pub(super) fn renamed(&self, process: usize, images: &[usize]) -> usize {
        let image = |Share { first, ids, .. }: &Share| first + (images[ids.start + (process - first)] - ids.start);
        self.share(process).map_or(process, image)
    }
}
