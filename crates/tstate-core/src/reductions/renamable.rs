//! How the ids in a state are renamed: by its derived [`Symmetric`], or by a front end that knows only at run time.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use super::symmetric::{Marks, Place, Renaming, Signer, Symmetric, mix};
use crate::error::Error;

/// The symmetry of states whose fields are known only at run time. See [`Spec::renaming`](crate::spec::Spec::renaming).
///
/// A *sort* is one type of id, known by its position among those declared.
pub trait Renamable<S>: Sync {
    /// `state` with every id replaced by its [image](Renaming::image).
    fn renamed(&self, state: &S, renaming: &Renaming) -> S;

    /// Tells `signer` where the ids occur. Classes are exact however little it tells, but the less it does, the more
    /// permutations must be tried. What it tells must not depend on which id is which.
    fn sign(&self, state: &S, signer: &mut Signer);

    /// Called under symmetry for each state that is expanded. An error ends the run, so a front end can refuse what it
    /// knows to break the symmetry, in its own words.
    fn audit(&self, _state: &S) -> Result<(), Error> {
        Ok(())
    }

    /// Where `renaming` takes the number at `path` of the state's [`Shape`](crate::pack::Shape). Under symmetry, an
    /// expression that reads a number with no such place is refused. By default it follows [`indexing`](Self::indexing).
    fn moved(&self, path: &[usize], renaming: &Renaming) -> Option<Vec<usize>> {
        let step = |depth| match self.indexing(&path[..depth])? {
            Indexing::Fixed => Some(path[depth]),
            Indexing::Ids(sort) => Some(renaming.image(sort, path[depth])),
            Indexing::Unordered => None,
        };
        (0..path.len()).map(step).collect()
    }

    /// What renaming does to the positions of the parts of whatever is at `path`. Quantifiers and computed indexes need it
    /// under symmetry.
    fn indexing(&self, _path: &[usize]) -> Option<Indexing> {
        None
    }

    /// The name of the sort of the number at `path`, if that number is an id. It must be given with [`moved`](Self::moved).
    fn sort_of(&self, _path: &[usize]) -> Option<&str> {
        None
    }

    #[doc(hidden)]
    fn place(&self, _path: &[usize]) -> Option<Place> {
        None
    }
}

/// What renaming does to the positions of a value's parts. See [`Renamable::indexing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Indexing {
    /// Each part stays where it is.
    Fixed,
    /// The positions are the ids of the sort at this position.
    Ids(usize),
    /// The parts may change places in any way, as the items of a set do.
    Unordered,
}

impl Renaming<'_> {
    /// What `id` of the sort at position `sort` becomes. A number that is not among the sort's ids stays.
    #[inline]
    pub fn image(&self, sort: usize, id: usize) -> usize {
        let ids = &self.sorts[sort].ids;
        if id < ids.len() { self.new_of[ids.start + id] - ids.start } else { id }
    }
}

impl Signer<'_> {
    /// Notes one fact about a state, and gives its digest: that `ids`, each a sort and an id of it, stand in the relation
    /// `tag`. For `owner[1] == 2`, the tag stands for `owner` and the ids are 1 and 2. For `level[1] == 7`, it stands
    /// for both `level` and 7.
    #[inline]
    pub fn relate(&mut self, tag: u64, ids: &[(usize, usize)]) -> u64 {
        self.item(|signer| {
            (0..).zip(ids).fold(tag, |digest, (position, &(sort, id))| {
                let ids = signer.sorts[sort].ids.clone();
                mix(digest, if id < ids.len() { signer.occur(ids.start + id, position) } else { id as u64 })
            })
        })
    }

    /// Ties together the facts that `sign` notes, such as those of one item of a multiset, by the digest that it gives.
    #[inline]
    pub fn group(&mut self, sign: impl FnOnce(&mut Self) -> u64) -> u64 {
        self.item(sign)
    }
}

/// The symmetry that a state's marks describe.
pub struct Derived;

impl<S: Symmetric> Renamable<S> for Derived {
    fn renamed(&self, state: &S, renaming: &Renaming) -> S {
        state.renamed(Marks::NONE, renaming)
    }

    fn sign(&self, state: &S, signer: &mut Signer) {
        state.sign(Marks::NONE, 0, signer);
    }

    fn moved(&self, path: &[usize], renaming: &Renaming) -> Option<Vec<usize>> {
        let place = Renamable::<S>::place(self, path).filter(|place| place.shuffled.is_empty())?;
        let mut moved = path.to_vec();
        for (following, sort) in place.indices {
            let step = &mut moved[path.len() - 1 - following];
            *step = renaming.id(sort, *step);
        }
        Some(moved)
    }

    fn sort_of(&self, path: &[usize]) -> Option<&str> {
        Renamable::<S>::place(self, path)?.id
    }

    fn place(&self, path: &[usize]) -> Option<Place> {
        let mut place = Place::default();
        S::locate(Marks::NONE, path, &mut place);
        Some(place)
    }
}

/// Marks name a sort by a constant, so a name from a file is kept for good, once.
pub(crate) fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock();
    let name = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(name);
    name
}
