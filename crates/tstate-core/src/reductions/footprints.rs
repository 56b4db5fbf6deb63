//! What a system's actions touch, as it declares that for partial-order reduction.

use std::ops::RangeInclusive;

use crate::action::{Action, Label};

/// Collects what [`Spec::footprints`](crate::spec::Spec::footprints) says.
///
/// A field is named as in an expression, such as `turn` or `p[0].level`, and stands for everything inside it.
#[derive(Debug)]
pub struct Footprints(pub(crate) Declarations);

/// What one action reads, writes and needs.
#[derive(Debug)]
pub struct Footprint(Touches);

/// The contents of [`Footprints`].
#[derive(Debug, Default)]
pub struct Declarations {
    pub(super) actions: Vec<Footprint>,
    /// The fields that each named proposition or property reads.
    pub conditions: Vec<(String, Vec<String>)>,
    /// The fields that assertions read, if the system says.
    pub assertions: Option<Vec<String>>,
    /// By process, an observer that gives a bit for each process on which it depends in that state. If there are any,
    /// they take the place of the conflicts that follow from the fields.
    pub dependencies: Vec<usize>,
    /// Why little will be reduced.
    pub warnings: Vec<String>,
    /// Whether they follow from the steps by construction.
    pub is_derived: bool,
    /// Why there are none, if the system says so.
    pub refusal: Option<String>,
}

/// The contents of a [`Footprint`].
#[derive(Debug)]
pub struct Touches {
    /// The action.
    pub action: Action,
    /// Fields.
    pub reads: Vec<String>,
    /// Fields.
    pub writes: Vec<String>,
    /// Conditions.
    pub needs: Vec<String>,
    /// Fields that it uses only as counters.
    pub counters: Vec<Counter>,
}

/// An action's use of a field that it only compares with bounds and adds a constant to.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// The field's position in the state.
    pub field: usize,
    /// The least value that allows the action.
    pub at_least: u64,
    /// The greatest, or `u64::MAX`.
    pub at_most: u64,
    /// What it adds.
    pub change: i64,
}

impl Declarations {
    /// What each action touches, in the order declared.
    pub fn actions(&self) -> impl Iterator<Item = &Touches> {
        self.actions.iter().map(|footprint| &footprint.0)
    }
}

impl Footprints {
    /// Starts the footprint of the steps labelled `label`. Every step needs a label, and every label one footprint. That
    /// of a bare name also serves each of its processes that has none of its own.
    pub fn action(&mut self, label: impl Label) -> &mut Footprint {
        let action = Action::new(label);
        let touches = Touches { action, reads: vec![], writes: vec![], needs: vec![], counters: vec![] };
        self.0.actions.push_mut(Footprint(touches))
    }

    /// Says that no footprints can describe this system, so that partial-order reduction is refused with `reason`.
    pub fn refuse(&mut self, reason: impl Into<String>) {
        self.0.refusal = Some(reason.into());
    }

    /// Says that a program derived these footprints from the same description as the steps, so that they are audited
    /// only in a full audit.
    pub fn derived(&mut self) -> &mut Self {
        self.0.is_derived = true;
        self
    }

    /// Says that the system's proposition or property `name` reads only `fields`. A closure is otherwise taken to read
    /// everything, which leaves nothing to reduce.
    pub fn condition(&mut self, name: impl Into<String>, fields: impl IntoIterator<Item: Into<String>>) -> &mut Self {
        self.0.conditions.push((name.into(), fields.into_iter().map(Into::into).collect()));
        self
    }

    /// Says that whether an [assertion](crate::Sink::assert) fails depends only on `fields`, including those that decide
    /// whether `succ` gets as far as it. Assertions are otherwise taken to read everything.
    pub fn assertions(&mut self, fields: impl IntoIterator<Item: Into<String>>) -> &mut Self {
        self.0.assertions.get_or_insert_default().extend(fields.into_iter().map(Into::into));
        self
    }

    #[doc(hidden)]
    pub fn dependencies(&mut self, observers: Vec<usize>) {
        self.0.dependencies = observers;
    }

    #[doc(hidden)]
    pub fn warn(&mut self, warning: String) {
        self.0.warnings.push(warning);
    }

    /// Says that `succ` has no assertion.
    pub fn no_assertions(&mut self) -> &mut Self {
        self.assertions(std::iter::empty::<String>())
    }
}

impl Footprint {
    /// Says that the action is possible only where the expression `condition` is true. It may read what that reads.
    ///
    /// Give each part of a conjunction separately: a false one tells which actions must come first.
    pub fn needs(&mut self, condition: impl Into<String>) -> &mut Self {
        self.0.needs.push(condition.into());
        self
    }

    /// Says that whether the action is possible, or what it does, may depend on `field`.
    pub fn reads(&mut self, field: impl Into<String>) -> &mut Self {
        self.0.reads.push(field.into());
        self
    }

    /// Says that the action may change `field`, and may read it.
    pub fn writes(&mut self, field: impl Into<String>) -> &mut Self {
        self.0.writes.push(field.into());
        self
    }

    /// Says that the action is possible only while the state's field at position `field` is `within` a range, and adds
    /// `change` to it. Additions commute, so if all footprints are made of nothing else, far more can be reduced.
    pub fn counter(&mut self, field: usize, within: RangeInclusive<u64>, change: i64) -> &mut Self {
        self.0.counters.push(Counter { field, at_least: *within.start(), at_most: *within.end(), change });
        self
    }
}
