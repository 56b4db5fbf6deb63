//! Declaring a refinement, which makes a second system a model.

use super::codec::Typed;
use crate::declared::Claim;
use crate::pack::Overflow;
use crate::spec::{Refinement, Spec};
use crate::system::System;

impl<'a, S> Spec<'a, S> {
    /// Declares that the system refines `specification` under `map`, up to stuttering: each initial state maps to an
    /// initial state, and each reachable step maps to a step or to no change.
    pub fn refinement<T: System>(
        &mut self,
        name: impl Into<String>,
        specification: &'a T,
        map: impl Fn(&S) -> T::State + Sync + 'a,
    ) -> &mut Self {
        let claim = self.mapping(specification, map);
        self.property(name, claim)
    }

    /// Registers a mapping, and gives the claim that it is a refinement.
    #[doc(hidden)]
    pub fn mapping<T: System>(&mut self, specification: &'a T, map: impl Fn(&S) -> T::State + Sync + 'a) -> Claim {
        let codec = Typed::with(specification, Spec::empty());
        self.refinements.push(Refinement {
            specification: Box::new(Typed::new(specification)),
            map: Box::new(move |state, images| codec.pack_all(&[map(state)], &mut Overflow::default(), images)),
        });
        Claim::Refines(self.refinements.len() - 1)
    }
}
