//! A system whose type is known only at run time, so that one program can serve every kind of model.

use std::fmt::{self, Debug, Formatter};

use tstate_core::action::Action;
use tstate_core::key::{Key, OwnedKey};
use tstate_core::model::Model;
use tstate_core::outcome::PropertyKind;
use tstate_core::pack::Shape;
use tstate_core::spec::Spec;
use tstate_core::typed::{Typed, declarations};
use tstate_core::{Error, System};

/// Any [`System`], with its type erased. It is explored at the same speed.
///
/// An [`Explorer`](crate::Explorer) takes one in place of a system, with every setting but those that take a closure.
///
/// ```
/// use tstate::{AnyModel, Explorer, Sink, System};
///
/// struct Clock;
///
/// impl System for Clock {
///     type State = u8;
///
///     fn init(&self, out: &mut Sink<u8>) {
///         out.push(0);
///     }
///
///     fn succ(&self, hour: &u8, out: &mut Sink<u8>) {
///         out.step("tick", (hour + 1) % 12);
///     }
/// }
///
/// fn check(model: &AnyModel, invariant: &str) -> Result<String, tstate::Error> {
///     Ok(Explorer::new(model).invariant_text(invariant, invariant).run()?.to_json())
/// }
///
/// assert!(check(&AnyModel::new(&Clock), "state < 12")?.contains(r#""verdict":"holds""#));
/// # Ok::<(), tstate::Error>(())
/// ```
pub struct AnyModel<'s> {
    model: Box<dyn Model + 's>,
    /// The same in its portable form, if it has one.
    portable: Option<Box<dyn Model + 's>>,
}

/// A state of an [`AnyModel`]. A trace or a graph gives its fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnyState(OwnedKey);

impl<'s> AnyModel<'s> {
    /// Erases the type of `system`.
    pub fn new(system: &'s impl System) -> Self {
        Self::erase(system, |typed| typed)
    }

    /// As [`new`](Self::new), for a system that was built from `parameters`, which join its [identity](Spec::identity).
    pub fn with_parameters(system: &'s impl System, parameters: &str) -> Self {
        Self::erase(system, |typed| typed.identified_by(parameters))
    }

    fn erase<S: System>(system: &'s S, finish: impl Fn(Typed<'s, S>) -> Typed<'s, S>) -> Self {
        let typed = Typed::new(system);
        let portable = typed.portable_twin().map(|twin| Box::new(finish(twin)) as _);
        Self { model: Box::new(finish(typed)), portable }
    }

    /// What tells the system from others with the same fields.
    pub fn identity(&self) -> &str {
        &self.model.declared().identity
    }

    /// The fields of a state, as a struct.
    pub fn shape(&self) -> Shape {
        self.model.shape()
    }

    /// The properties that the system declares.
    pub fn properties(&self) -> impl Iterator<Item = (&str, PropertyKind)> {
        self.model.declared().properties.iter().map(|property| (&*property.name, property.claim.kind()))
    }

    /// The names of the propositions that it declares.
    pub fn propositions(&self) -> impl Iterator<Item = &str> {
        self.model.declared().propositions.iter().map(|(name, _)| &**name)
    }

    /// The actions that it declares.
    pub fn actions(&self) -> &[Action] {
        &self.model.declared().actions
    }
}

impl Debug for AnyModel<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("AnyModel").field("identity", &self.identity()).finish_non_exhaustive()
    }
}

/// What can be explored: any [`System`], or an [`AnyModel`]. It cannot be implemented for anything else.
pub trait Explorable: Sync {
    /// The type of the states in traces and graphs.
    type State;

    #[doc(hidden)]
    fn declarations(&self) -> Spec<'_, Self::State>;

    /// The model that has those declarations, and whatever an explorer added.
    #[doc(hidden)]
    fn bind<'a>(&'a self, spec: Spec<'a, Self::State>) -> Box<dyn Bound<Self::State> + 'a>;
}

/// A model, and the meaning of its keys as states of type `S`.
pub trait Bound<S>: Sync {
    fn model(&self) -> &dyn Model;
    fn unpack(&self, key: Key) -> S;
    fn key(&self, state: &S) -> Result<OwnedKey, Error>;
}

impl<S: System> Explorable for S {
    type State = S::State;

    fn declarations(&self) -> Spec<'_, S::State> {
        declarations(self)
    }

    fn bind<'a>(&'a self, spec: Spec<'a, S::State>) -> Box<dyn Bound<S::State> + 'a> {
        Box::new(Typed::with(self, spec))
    }
}

impl<S: System> Bound<S::State> for Typed<'_, S> {
    fn model(&self) -> &dyn Model {
        self
    }

    fn unpack(&self, key: Key) -> S::State {
        Typed::unpack(self, key)
    }

    fn key(&self, state: &S::State) -> Result<OwnedKey, Error> {
        Typed::key(self, state)
    }
}

impl Explorable for AnyModel<'_> {
    type State = AnyState;

    fn declarations(&self) -> Spec<'_, AnyState> {
        Spec::empty()
    }

    // Only closures add to a `Spec`, and an explorer of this takes none.
    fn bind<'a>(&'a self, spec: Spec<'a, AnyState>) -> Box<dyn Bound<AnyState> + 'a> {
        let model: &dyn Model = &**self.portable.as_ref().filter(|_| spec.wants_portable_form).unwrap_or(&self.model);
        Box::new(model)
    }
}

impl Bound<AnyState> for &dyn Model {
    fn model(&self) -> &dyn Model {
        *self
    }

    fn unpack(&self, key: Key) -> AnyState {
        AnyState(key.owned())
    }

    fn key(&self, state: &AnyState) -> Result<OwnedKey, Error> {
        Ok(state.0.clone())
    }
}
