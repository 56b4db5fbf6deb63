//! What a system declares for reductions, with its state type erased.

use super::codec::Typed;
use crate::error::Error;
use crate::key::{Key, Keys};
use crate::pack::Overflow;
use crate::reductions::footprints::{Declarations, Footprints};
use crate::reductions::renamable::{Indexing, Renamable};
use crate::reductions::symmetric::{Place, Renaming, Signer, Sort};
use crate::reductions::{Reducible, Renamer};
use crate::system::System;

impl<S: System> Reducible for Typed<'_, S> {
    fn sorts(&self) -> &[Sort] {
        &self.spec.sorts
    }

    fn has_canonical_form(&self) -> bool {
        self.spec.canonical_form.is_some()
    }

    fn moved(&self, path: &[usize], renaming: &Renaming) -> Option<Vec<usize>> {
        let renamable =
            self.spec.renamable.as_ref().filter(|_| !self.spec.is_derived || self.system.layout().is_none());
        let (whole, path) = path.split_at(usize::from(!self.has_named_fields));
        Some([whole, &renamable?.moved(path, renaming)?].concat())
    }

    fn sort_of(&self, path: &[usize]) -> Option<&'static str> {
        let name = self.spec.renamable.as_ref()?.sort_of(&path[usize::from(!self.has_named_fields)..])?;
        self.spec.sorts.iter().map(|sort| sort.name).find(|&declared| declared == name)
    }

    fn place(&self, path: &[usize]) -> Option<Place> {
        let renamable = self.spec.renamable.as_ref()?;
        let own_path = &path[usize::from(!self.has_named_fields)..];
        if self.spec.is_derived {
            return self.system.layout().is_none().then(|| renamable.place(own_path))?;
        }
        let mut place = Place { id: self.sort_of(path), ..Place::default() };
        for (depth, following) in (0..own_path.len()).rev().enumerate() {
            match renamable.indexing(&own_path[..depth])? {
                Indexing::Fixed => {}
                Indexing::Ids(sort) => place.indices.push((following, self.spec.sorts[sort].name)),
                Indexing::Unordered => place.shuffled.push(following),
            }
        }
        Some(place)
    }

    fn renamer(&self) -> Box<dyn Renamer + '_> {
        Box::new(TypedRenamer { model: self, state: None, keys: Keys::default(), overflow: Overflow::default() })
    }

    fn footprints(&self) -> Option<Declarations> {
        let mut footprints = Footprints(Declarations::default());
        self.spec.footprints.as_ref()?(&mut footprints);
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

    fn renamable(&self) -> &dyn Renamable<S::State> {
        self.model.spec.renamable.as_deref().expect("the model has sorts")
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
        self.renamable().sign(self.state(), signer);
    }

    fn audit(&self) -> Result<(), Error> {
        self.model.spec.renamable.as_ref().map_or(Ok(()), |renamable| renamable.audit(self.state()))
    }

    fn renamed(&mut self, renaming: &Renaming) -> Result<Key<'_>, Error> {
        self.pack(&self.renamable().renamed(self.state(), renaming))
    }

    fn canonical_form(&mut self) -> Result<Key<'_>, Error> {
        let canonical = self.model.spec.canonical_form.as_ref().expect("the model has a canonical form");
        self.pack(&canonical(self.state()))
    }
}
