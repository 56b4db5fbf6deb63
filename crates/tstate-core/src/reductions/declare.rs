//! How a system declares what reductions need, and how that is seen once its state type is erased.

use super::footprints::{Declarations, Footprints};
use super::symmetric::{Marks, Place, Renaming, Signer, Sort, Symmetric};
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::pack::Overflow;
use crate::spec::Spec;
use crate::system::System;
use crate::typed::Typed;

/// A model's declarations for reductions. Any method may run the user's code, and so may panic.
pub trait Reducible: Sync {
    /// The types of id, in the order declared.
    fn sorts(&self) -> &[Sort];

    /// Whether the system has a canonical form of its own.
    fn has_canonical_form(&self) -> bool;

    /// Whether a constraint drops successors, be it the system's own or a run's.
    fn has_constraint(&self) -> bool;

    /// What renaming does to the number at `path` of the model's shape.
    fn locate(&self, path: &[usize]) -> Place;

    /// One thread's means to rename states.
    fn renamer(&self) -> Box<dyn Renamer + '_>;

    /// What the actions touch, if the system says.
    fn footprints(&self) -> Option<Declarations>;
}

/// Holds one unpacked state at a time.
pub trait Renamer {
    /// Makes `key` the current state.
    fn load(&mut self, key: Key);

    /// Tells `signer` where the ids occur. The model must have sorts.
    fn sign(&self, signer: &mut Signer);

    /// The current state with its ids renamed. The model must have sorts.
    fn renamed(&mut self, renaming: &Renaming) -> Result<Key<'_>, Error>;

    /// The system's own canonical form of the current state. It must have one.
    fn canonical_form(&mut self) -> Result<Key<'_>, Error>;
}

type CanonicalForm<'a, S> = Box<dyn Fn(&S) -> S + Sync + 'a>;
type DeclareFootprints<'a> = Box<dyn Fn(&mut Footprints) + Sync + 'a>;

/// The part of a [`Spec`] that serves reductions.
pub(crate) struct Hooks<'a, S> {
    sorts: Vec<Sort>,
    derived: Option<Derived<S>>,
    canonical_form: Option<CanonicalForm<'a, S>>,
    footprints: Option<DeclareFootprints<'a>>,
}

/// The methods of [`Symmetric`], which a system's state need not have.
struct Derived<S> {
    renamed: fn(&S, &Renaming) -> S,
    sign: fn(&S, &mut Signer),
    locate: fn(Marks, &[usize], &mut Place),
}

impl<S> Default for Hooks<'_, S> {
    fn default() -> Self {
        Self { sorts: Vec::new(), derived: None, canonical_form: None, footprints: None }
    }
}

impl<S: Symmetric> Spec<'_, S> {
    /// Declares that the ids `0..count` that the state [marks](Symmetric) as `name` can be permuted in any way.
    ///
    /// Initial states, steps, assertions, proper ends and whatever is checked must all treat them alike. Any other
    /// number in a marked field, such as one that means "nobody", is left alone.
    pub fn interchangeable(&mut self, name: &'static str, count: usize) -> &mut Self {
        self.sort(name, count, false)
    }

    /// As [`interchangeable`](Self::interchangeable), for ids that can only be rotated: `i` to `(i + k) % count`.
    pub fn ring(&mut self, name: &'static str, count: usize) -> &mut Self {
        self.sort(name, count, true)
    }

    fn sort(&mut self, name: &'static str, count: usize, ring: bool) -> &mut Self {
        let start = self.hooks.sorts.last().map_or(0, |sort| sort.ids.end);
        self.hooks.sorts.push(Sort { name, ids: start..start.saturating_add(count), ring });
        self.hooks.derived = Some(Derived {
            renamed: |state, renaming| state.renamed(Marks::NONE, renaming),
            sign: |state, signer| _ = state.sign(Marks::NONE, 0, signer),
            locate: S::locate,
        });
        self
    }
}

impl<'a, S> Spec<'a, S> {
    /// Declares a symmetry by hand, in place of marked ids: `canonical` gives one and the same state for all that are
    /// equivalent. Equivalent states must have equivalent successors, and agree on whatever is checked.
    pub fn canonical_form(&mut self, canonical: impl Fn(&S) -> S + Sync + 'a) -> &mut Self {
        self.hooks.canonical_form = Some(Box::new(canonical));
        self
    }

    /// Declares what each action reads, writes and needs. `declare` is called only for partial-order reduction.
    pub fn footprints(&mut self, declare: impl Fn(&mut Footprints) + Sync + 'a) -> &mut Self {
        self.hooks.footprints = Some(Box::new(declare));
        self
    }
}

impl<S: System> Reducible for Typed<'_, S> {
    fn sorts(&self) -> &[Sort] {
        &self.spec.hooks.sorts
    }

    fn has_canonical_form(&self) -> bool {
        self.spec.hooks.canonical_form.is_some()
    }

    fn has_constraint(&self) -> bool {
        !self.spec.constraints.is_empty()
    }

    fn locate(&self, path: &[usize]) -> Place {
        let mut place = Place::default();
        match &self.spec.hooks.derived {
            // A layout's paths are its own, not those of the type.
            Some(derived) if self.system().layout().is_none() => {
                (derived.locate)(Marks::NONE, &path[usize::from(!self.has_named_fields())..], &mut place);
            }
            _ => place.unpredictable = true,
        }
        place
    }

    fn renamer(&self) -> Box<dyn Renamer + '_> {
        Box::new(TypedRenamer { model: self, state: None, keys: Keys::default(), overflow: Overflow::default() })
    }

    fn footprints(&self) -> Option<Declarations> {
        let mut footprints = Footprints(Declarations::default());
        self.spec.hooks.footprints.as_ref()?(&mut footprints);
        Some(footprints.0)
    }
}

struct TypedRenamer<'m, 'a, S: System> {
    model: &'m Typed<'a, S>,
    state: Option<S::State>,
    keys: Keys,
    overflow: Overflow,
}

impl<S: System> TypedRenamer<'_, '_, S> {
    fn state(&self) -> &S::State {
        self.state.as_ref().expect("a state was loaded")
    }

    fn derived(&self) -> &Derived<S::State> {
        self.model.spec.hooks.derived.as_ref().expect("the model has sorts")
    }

    fn pack(&mut self, state: &S::State) -> Result<Key<'_>, Error> {
        self.keys.clear();
        self.model.pack_all(std::slice::from_ref(state), &mut self.overflow, &mut self.keys)?;
        Ok(self.keys.get(0))
    }
}

impl<S: System> Renamer for TypedRenamer<'_, '_, S> {
    fn load(&mut self, key: Key) {
        self.state = Some(self.model.unpack(key));
    }

    fn sign(&self, signer: &mut Signer) {
        (self.derived().sign)(self.state(), signer);
    }

    fn renamed(&mut self, renaming: &Renaming) -> Result<Key<'_>, Error> {
        self.pack(&(self.derived().renamed)(self.state(), renaming))
    }

    fn canonical_form(&mut self) -> Result<Key<'_>, Error> {
        let canonical = self.model.spec.hooks.canonical_form.as_ref().expect("the model has a canonical form");
        self.pack(&canonical(self.state()))
    }
}
