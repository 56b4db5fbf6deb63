//! What symmetry reduction needs of a state type: to rename its ids, to describe each id's part in it without naming
//! any, and to say where the ids are.

use std::ops::Range;

use crate::error::{Error, ErrorKind};

/// A state, or part of one, whose interchangeable ids can be renamed. Derive it: it cannot be written by hand.
///
/// For a symmetry that the derive cannot express, see [`Spec::canonical_form`](crate::spec::Spec::canonical_form).
#[diagnostic::on_unimplemented(
    message = "the ids in `{Self}` cannot be renamed, because it does not implement `Symmetric`",
    note = "add `#[derive(Symmetric)]` to your own types, or `#[symmetric(fixed)]` to a field that holds no id"
)]
pub trait Symmetric: Sized {
    /// The value with every id replaced.
    #[doc(hidden)]
    fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self;

    /// Tells `signer` of each id, and gives a digest of the value. `context` is a digest of the way here. None of these
    /// may depend on which id is which, beyond its colour.
    #[doc(hidden)]
    fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64;

    /// Notes in `place` what renaming does to the number at `path`.
    #[doc(hidden)]
    fn locate(_marks: Marks, _path: &[usize], _place: &mut Place) {}
}

/// What is left of a field's `#[symmetric]` attribute, on the way into its type.
#[derive(Clone, Copy, Debug)]
pub struct Marks {
    /// The field, for messages.
    pub field: &'static str,
    /// The sorts that index its containers, outermost first.
    pub index: &'static [&'static str],
    /// The sort of its integers.
    pub id: Option<&'static str>,
}

impl Marks {
    /// No marks.
    pub const NONE: Self = Self { field: "", index: &[], id: None };

    /// The sort that indexes this container, and the marks for its items.
    #[inline(always)]
    pub(super) fn enter(self) -> (Option<&'static str>, Self) {
        self.index.split_first().map_or((None, self), |(&sort, index)| (Some(sort), Self { index, ..self }))
    }

    /// For an integer.
    #[inline(always)]
    pub(super) fn forbid_index(self) {
        if let [sort, ..] = self.index {
            misplaced(self.field, "index", sort, "has no array, list or map for it");
        }
    }

    /// For a type that marks do not enter.
    #[inline(always)]
    pub fn forbid(self) {
        self.forbid_index();
        if let Some(sort) = self.id {
            misplaced(self.field, "id", sort, "holds more than integers; mark those");
        }
    }
}

/// Kept out of line, since the checks that call it are made for every item of an array.
#[cold]
#[inline(never)]
fn misplaced(field: &str, mark: &str, sort: &str, reason: &str) -> ! {
    wrong(format!("`{field}` is marked `{mark} = {sort:?}`, but {reason}"))
}

/// Unwinds to the [`guard`](crate::model::guard) that the user's types run under, calling no panic hook.
#[cold]
pub(super) fn wrong(message: String) -> ! {
    std::panic::resume_unwind(Box::new(Error::new(ErrorKind::WrongDeclaration, message)))
}

/// One type of id. The ids of all sorts are numbered together, one sort after another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sort {
    /// The name in marks.
    pub name: &'static str,
    /// Its share of the numbers.
    pub ids: Range<usize>,
    /// Whether its ids may only be rotated.
    pub ring: bool,
}

#[inline(always)]
fn ids_of(sorts: &[Sort], name: &str) -> Range<usize> {
    match sorts.iter().find(|sort| sort.name == name) {
        Some(sort) => sort.ids.clone(),
        None => wrong(format!(
            "ids are marked {name:?}, but the system declares none of that name; call `interchangeable` or `ring`"
        )),
    }
}

/// A permutation of the ids that keeps each in its sort.
pub struct Renaming<'a> {
    /// The sorts.
    #[doc(hidden)]
    pub sorts: &'a [Sort],
    /// What each id becomes.
    #[doc(hidden)]
    pub new_of: &'a [usize],
    /// The inverse.
    #[doc(hidden)]
    pub old_of: &'a [usize],
}

impl Renaming<'_> {
    /// What `id` becomes. A number that is not among the sort's ids, such as one that means "nobody", stays.
    #[inline(always)]
    #[doc(hidden)]
    pub fn id(&self, sort: &str, id: usize) -> usize {
        let ids = ids_of(self.sorts, sort);
        if id < ids.len() { self.new_of[ids.start + id] - ids.start } else { id }
    }

    /// For a list of `len` items indexed by `sort`, the position that each new item comes from.
    #[inline(always)]
    pub(super) fn sources(&self, sort: Option<&str>, len: usize, marks: Marks) -> impl Fn(usize) -> usize {
        let ids = sort.map_or(0..0, |sort| ids_of(self.sorts, sort));
        if 0 < len && len < ids.len() {
            wrong(format!("`{}` is indexed by {} ids, but its length is {len}", marks.field, ids.len()));
        }
        let old_of = &self.old_of[ids.clone()];
        move |position| old_of.get(position).map_or(position, |old| old - ids.start)
    }
}

/// Mixes two digests. Representatives, and so checkpoints, depend on it: it never changes.
#[inline(always)]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd1b5_4a32_d192_ed03);
    product as u64 ^ (product >> 64) as u64
}

/// Collects the places where each id occurs in a state.
pub struct Signer<'a> {
    /// The sorts.
    #[doc(hidden)]
    pub sorts: &'a [Sort],
    /// For each id, all that is known to tell it from the others.
    #[doc(hidden)]
    pub colours: &'a [usize],
    /// An id, and a digest of one place where it occurs.
    #[doc(hidden)]
    pub occurrences: &'a mut Vec<(usize, u64)>,
    /// Whether ids occur together, so that telling some apart may tell others apart.
    #[doc(hidden)]
    pub linked: bool,
}

impl Signer<'_> {
    #[inline(always)]
    pub(super) fn ids(&self, sort: &str) -> Range<usize> {
        ids_of(self.sorts, sort)
    }

    /// Notes that `id` occurs, and gives the digest that stands for it.
    #[inline(always)]
    pub(super) fn occur(&mut self, id: usize, context: u64) -> u64 {
        self.occurrences.push((id, context));
        mix(self.colours[id] as u64, 1)
    }

    /// Signs one item of a collection whose order means nothing. The item's ids are known by the item that they are in.
    #[inline(always)]
    pub(super) fn item(&mut self, sign: impl FnOnce(&mut Self) -> u64) -> u64 {
        let start = self.occurrences.len();
        let digest = sign(self);
        self.linked |= self.occurrences.len() > start + 1;
        self.occurrences[start..].iter_mut().for_each(|(_, place)| *place = mix(*place, digest));
        digest
    }
}

/// What renaming does to one number in a state.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The steps of its path that are ids: how many steps follow each, and its sort.
    pub indices: Vec<(usize, &'static str)>,
    /// Its sort, if it is an id.
    pub id: Option<&'static str>,
    /// The steps of its path that are positions in a set or map, whose order renaming changes: how many follow each.
    pub shuffled: Vec<usize>,
}
