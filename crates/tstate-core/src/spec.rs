//! What a system says about itself beyond its steps.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::action::{Action, Label};
use crate::declared::{Claim, DEADLOCK_FREE, Declared, Fairness, Property, Term};
use crate::error::Error;
use crate::key::Keys;
use crate::model::Model;
use crate::pack::{Reader, Writer};
use crate::reductions::footprints::Footprints;
use crate::reductions::renamable::{Derived, Renamable, lasting};
use crate::reductions::symmetric::{Sort, Symmetric};
use crate::settings::Settings;
use crate::sink::Sink;

/// A user's function of a state. Truth is 1 and falsehood 0.
type Observer<'a, S> = Box<dyn Fn(&S) -> i128 + Sync + 'a>;
type Judge<'a, S> = Box<dyn Fn(&S, Option<&Action>, &S) -> bool + Sync + 'a>;
type Mapping<'a, S> = Box<dyn Fn(&S, &mut Keys) -> Result<(), Error> + Sync + 'a>;
type CanonicalForm<'a, S> = Box<dyn Fn(&S) -> S + Sync + 'a>;
type DeclareFootprints<'a> = Box<dyn Fn(&mut Footprints) + Sync + 'a>;
pub(crate) type PortableForm<'a, S> =
    (Box<dyn Fn(&S, &mut Writer) + Sync + 'a>, Box<dyn Fn(&mut Reader) -> S + Sync + 'a>);
type ExpandBatch<'a, S> = Box<dyn Fn(&[S], &mut [Sink<S>]) + Sync + 'a>;

/// A specification, and a function that appends the image of a state to a list of its states.
pub(crate) struct Refinement<'a, S> {
    pub specification: Box<dyn Model + 'a>,
    pub map: Mapping<'a, S>,
}

/// Collects what [`System::declare`](crate::System::declare) says.
pub struct Spec<'a, S> {
    pub(crate) observers: Vec<Observer<'a, S>>,
    pub(crate) judges: Vec<Judge<'a, S>>,
    pub(crate) refinements: Vec<Refinement<'a, S>>,
    pub(crate) view: Option<CanonicalForm<'a, S>>,
    pub(crate) declared: Declared,
    pub(crate) sorts: Vec<Sort>,
    pub(crate) renamable: Option<Box<dyn Renamable<S> + 'a>>,
    /// Whether that comes from marks, whose paths are the type's and not a layout's.
    pub(crate) is_derived: bool,
    pub(crate) canonical_form: Option<CanonicalForm<'a, S>>,
    pub(crate) footprints: Option<DeclareFootprints<'a>>,
    pub(crate) portable_form: Option<PortableForm<'a, S>>,
    #[doc(hidden)]
    pub wants_portable_form: bool,
    pub(crate) batches: Option<(usize, ExpandBatch<'a, S>)>,
}

impl<'a, S> Spec<'a, S> {
    #[doc(hidden)]
    pub fn empty() -> Self {
        Self {
            observers: Vec::new(),
            judges: Vec::new(),
            refinements: Vec::new(),
            view: None,
            declared: Declared::default(),
            sorts: Vec::new(),
            renamable: None,
            is_derived: false,
            canonical_form: None,
            footprints: None,
            portable_form: None,
            wants_portable_form: false,
            batches: None,
        }
    }

    /// Registers a function of states, and gives its number.
    #[doc(hidden)]
    pub fn observer<T: Into<i128>>(&mut self, observe: impl Fn(&S) -> T + Sync + 'a) -> usize {
        self.observers.push(Box::new(move |state| observe(state).into()));
        self.observers.len() - 1
    }

    /// Whether a footprint for the condition `name` could be about anything that is declared so far.
    #[doc(hidden)]
    pub fn has_condition(&self, name: &str) -> bool {
        let Declared { propositions, properties, .. } = &self.declared;
        propositions.iter().any(|(own, _)| own == name)
            || properties.iter().any(|own| own.name == name && own.claim.formula().is_none())
    }

    /// Registers a function of steps, and gives the claim that it is always true.
    #[doc(hidden)]
    pub fn judge(&mut self, holds: impl Fn(&S, Option<&Action>, &S) -> bool + Sync + 'a) -> Claim {
        self.judges.push(Box::new(holds));
        Claim::StepInvariant(Term::Observer(self.judges.len() - 1))
    }

    pub(crate) fn property(&mut self, name: impl Into<String>, claim: Claim) -> &mut Self {
        self.declared.properties.push(Property { name: name.into(), claim });
        self
    }

    /// Names a condition, for use in expressions and temporal formulas.
    pub fn proposition(&mut self, name: impl Into<String>, holds: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let observer = self.observer(holds);
        self.declared.propositions.push((name.into(), observer));
        self
    }

    /// Declares that `holds` is true in every reachable state.
    pub fn invariant(&mut self, name: impl Into<String>, holds: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let term = Term::Observer(self.observer(holds));
        self.property(name, Claim::Invariant(term))
    }

    /// Declares that `holds` is true of every step, given the state before it, its action and the state after it.
    pub fn step_invariant(
        &mut self,
        name: impl Into<String>,
        holds: impl Fn(&S, Option<&Action>, &S) -> bool + Sync + 'a,
    ) -> &mut Self {
        let claim = self.judge(holds);
        self.property(name, claim)
    }

    /// Declares that `goal` is true in some reachable state.
    pub fn reachable(&mut self, name: impl Into<String>, goal: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let term = Term::Observer(self.observer(goal));
        self.property(name, Claim::Reachable(term))
    }

    /// Declares the property `deadlock-free`: every dead end is a proper end.
    pub fn deadlock_free(&mut self) -> &mut Self {
        self.property(DEADLOCK_FREE, Claim::DeadlockFree)
    }

    /// Declares the property `never-stuck`: every state is a dead end that is a proper end, or has a step to another
    /// state. `can_move` says whether it has such a step, and is asked only where the successors leave that open.
    pub fn never_stuck(&mut self, can_move: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let observer = self.observer(can_move);
        self.property("never-stuck", Claim::NeverStuck(observer))
    }

    /// Declares that an LTL formula is true on every fair run.
    pub fn ltl(&mut self, name: impl Into<String>, formula: impl ToString) -> &mut Self {
        self.property(name, Claim::Ltl(formula.to_string()))
    }

    /// Declares that a CTL formula is true in every initial state.
    pub fn ctl(&mut self, name: impl Into<String>, formula: impl ToString) -> &mut Self {
        self.property(name, Claim::Ctl(formula.to_string()))
    }

    /// Declares a figure whose greatest value a plain exploration reports.
    pub fn measure(&mut self, name: impl Into<String>, measure: impl Fn(&S) -> i64 + Sync + 'a) -> &mut Self {
        let observer = self.observer(measure);
        self.declared.measures.push((name.into(), observer));
        self
    }

    /// Excludes runs where `actions` are from some point always enabled and never taken.
    pub fn weak_fair(&mut self, actions: impl Into<String>) -> &mut Self {
        self.declared.fairness.push(Fairness { strong: false, actions: actions.into() });
        self
    }

    /// Excludes runs where `actions` are enabled infinitely often and taken finitely often.
    pub fn strong_fair(&mut self, actions: impl Into<String>) -> &mut Self {
        self.declared.fairness.push(Fairness { strong: true, actions: actions.into() });
        self
    }

    /// Says that an action exists, so that coverage can call it out if it is never taken.
    pub fn action(&mut self, label: impl Label) -> &mut Self {
        self.declared.actions.push(Action::new(label));
        self
    }

    /// Promises that `succ` never calls [`Sink::fail`] or [`Sink::assert`]. A run can then end as soon as its properties
    /// are decided, even if it is to keep going.
    pub fn no_assertions(&mut self) -> &mut Self {
        self.declared.has_no_assertions = true;
        self
    }

    /// Gives an outermost `field` of the state another name, which expressions accept and traces show. JSON and saved
    /// traces keep its own. No other field may have `alias` as its name or its alias.
    pub fn field_alias(&mut self, field: impl Into<String>, alias: impl Into<String>) -> &mut Self {
        Arc::make_mut(&mut self.declared.aliases).fields.insert(field.into(), alias.into());
        self
    }

    /// The same for the `name` of an [action](Self::action).
    pub fn action_alias(&mut self, name: impl Into<String>, alias: impl Into<String>) -> &mut Self {
        Arc::make_mut(&mut self.declared.aliases).actions.insert(name.into(), alias.into());
        self
    }

    /// Names this system and its parameters. A checkpoint or cluster peer with another identity is refused.
    pub fn identity(&mut self, identity: impl Into<String>) -> &mut Self {
        self.declared.identity = identity.into();
        self
    }

    #[doc(hidden)]
    pub fn definitions(&mut self, definitions: String) -> &mut Self {
        self.declared.definitions = definitions;
        self
    }

    /// Says that states refer to something that only this process has, such as a table of interned values.
    /// Checkpoints and clusters are then refused with `reason`.
    pub fn not_portable(&mut self, reason: impl Into<String>) -> &mut Self {
        self.declared.not_portable = Some(reason.into());
        self
    }

    /// Says that the bits of the system's [`Layout`](crate::pack::Layout) mean something only in this process, as numbers
    /// in a table do, and gives a form that is the same everywhere. A run with checkpoints, on a cluster or under symmetry
    /// packs its states in that form, since it stores, sends or orders them.
    pub fn portable_form(
        &mut self,
        pack: impl Fn(&S, &mut Writer) + Sync + 'a,
        unpack: impl Fn(&mut Reader) -> S + Sync + 'a,
    ) -> &mut Self {
        self.portable_form = Some((Box::new(pack), Box::new(unpack)));
        self
    }

    /// Drops the successors for which `keep` is false, in every run. Verdicts then cover only the states that are left.
    pub fn constraint(&mut self, keep: impl Fn(&S) -> bool + Sync + 'a) -> &mut Self {
        let term = Term::Observer(self.observer(keep));
        self.declared.constraints.push(term);
        self
    }

    /// Leaves the fields `hidden`, such as a history, out of a state's identity. `reset` gives the same state with those
    /// fields set to fixed values. Traces still show real states.
    ///
    /// No step, label or property may depend on a hidden field: an expression that reads one is refused, and the rest is
    /// tested on a sample. `"nodes.log"` names the field `log` of every item of `nodes`. A later view replaces this one.
    pub fn view<N: Into<String>>(
        &mut self,
        hidden: impl IntoIterator<Item = N>,
        reset: impl Fn(&S) -> S + Sync + 'a,
    ) -> &mut Self {
        self.declared.hidden = hidden.into_iter().map(Into::into).collect();
        self.view = Some(Box::new(reset));
        self
    }

    /// Counts `bytes`, which the system keeps up to date, against a run's memory: for tables that the system itself holds.
    pub fn holds_memory(&mut self, bytes: Arc<AtomicU64>) -> &mut Self {
        self.declared.held_bytes.push(bytes);
        self
    }

    /// Where the system can read how it is explored, once a run has started.
    pub fn settings(&self) -> Arc<Settings> {
        self.declared.settings.clone()
    }

    /// Offers to expand up to `most` states in one call, for a model that pays much for each call, such as one in another
    /// language. `expand` must put in each sink just what `succ` would for the state at that position. `succ` still serves
    /// single states, as in a trace.
    pub fn batches(&mut self, most: usize, expand: impl Fn(&[S], &mut [Sink<S>]) + Sync + 'a) -> &mut Self {
        self.batches = Some((most.max(1), Box::new(expand)));
        self
    }
}

impl<S: Symmetric> Spec<'_, S> {
    /// Declares that the ids `0..count` that the state [marks](Symmetric) as `name` can be permuted in any way.
    ///
    /// Initial states, steps, assertions, proper ends and whatever is checked must all treat them alike. Any other
    /// number in a marked field, such as one that means "nobody", is left alone.
    pub fn interchangeable(&mut self, name: &'static str, count: usize) -> &mut Self {
        self.marked(name, count, false)
    }

    /// As [`interchangeable`](Self::interchangeable), for ids that can only be rotated: `i` to `(i + k) % count`.
    pub fn ring(&mut self, name: &'static str, count: usize) -> &mut Self {
        self.marked(name, count, true)
    }

    fn marked(&mut self, name: &'static str, count: usize, ring: bool) -> &mut Self {
        self.renaming([(name, count, ring)], Derived).is_derived = true;
        self
    }
}

impl<'a, S> Spec<'a, S> {
    /// Declares a symmetry that is known only at run time. Each of `sorts` is a type of id: its name, how many ids it has,
    /// and whether they form a ring, which can only be rotated. `renamable` applies permutations of them to states.
    pub fn renaming<N: AsRef<str>>(
        &mut self,
        sorts: impl IntoIterator<Item = (N, usize, bool)>,
        renamable: impl Renamable<S> + 'a,
    ) -> &mut Self {
        for (name, count, ring) in sorts {
            let start = self.sorts.last().map_or(0, |sort| sort.ids.end);
            self.sorts.push(Sort { name: lasting(name.as_ref()), ids: start..start.saturating_add(count), ring });
        }
        self.renamable = Some(Box::new(renamable));
        self.is_derived = false;
        self
    }

    /// Says which type of id the process has in the labels of `action`, or with `None`, that it is a plain number. The
    /// action `*` stands for all that have no such declaration.
    ///
    /// Fairness to each process needs this under symmetry, unless the system has just one type of id and processes
    /// have that.
    pub fn process_type(&mut self, action: impl Into<String>, ids: Option<&str>) -> &mut Self {
        self.process_ranges(action, ids.map(|name| (name, 0)))
    }

    /// As [`process_type`](Self::process_type), where processes are not numbered as their ids are. Each of `ranges` is a
    /// type of id, and the process that is its id 0. A process in none of them is a plain number.
    pub fn process_ranges<N: Into<String>>(
        &mut self,
        action: impl Into<String>,
        ranges: impl IntoIterator<Item = (N, usize)>,
    ) -> &mut Self {
        let ranges = ranges.into_iter().map(|(name, first)| (name.into(), first)).collect();
        self.declared.process_types.push((action.into(), ranges));
        self
    }

    /// Says that `proposition` does not treat `id`, of the type `ids`, like the others. Under symmetry, a formula that
    /// uses it is then checked with that id set apart. An invariant or goal that uses it, or is declared under its name, is
    /// refused.
    pub fn singles_out(&mut self, proposition: impl Into<String>, ids: impl Into<String>, id: usize) -> &mut Self {
        self.declared.singled_out.push((proposition.into(), ids.into(), id));
        self
    }

    /// Declares a symmetry by hand, in place of marked ids: `canonical` gives one and the same state for all that are
    /// equivalent. Equivalent states must have equivalent successors, and agree on whatever is checked.
    pub fn canonical_form(&mut self, canonical: impl Fn(&S) -> S + Sync + 'a) -> &mut Self {
        self.canonical_form = Some(Box::new(canonical));
        self
    }

    /// Declares what each action reads, writes and needs. `declare` is called only for partial-order reduction.
    pub fn footprints(&mut self, declare: impl Fn(&mut Footprints) + Sync + 'a) -> &mut Self {
        self.footprints = Some(Box::new(declare));
        self
    }
}
