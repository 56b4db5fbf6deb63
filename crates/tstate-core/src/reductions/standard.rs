//! [`Symmetric`] for the standard types and for tstate's own. Marks pass through containers to the integers inside.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::marker::PhantomData;

use super::symmetric::{Marks, Place, Renaming, Signer, Symmetric, mix, wrong};
use crate::collections::{Bag, BitSet, Int, Map, Seq, Set};
use crate::pack::{Pack, for_each_tuple};

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Symmetric for $integer {
            #[inline(always)]
            fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
                marks.forbid_index();
                let (Some(sort), Some(id)) = (marks.id, usize::try_from(*self).ok()) else { return *self };
                let too_many = |_| wrong(format!("`{}` is too narrow for every id of {sort:?}", marks.field));
                Self::try_from(renaming.id(sort, id)).unwrap_or_else(too_many)
            }

            #[inline(always)]
            fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
                let ids = marks.id.map(|sort| signer.ids(sort));
                match ids.zip(usize::try_from(*self).ok()).and_then(|(mut ids, id)| ids.nth(id)) {
                    Some(id) => signer.occur(id, context),
                    None => *self as u64,
                }
            }

            fn locate(marks: Marks, _: &[usize], place: &mut Place) {
                place.id = marks.id;
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl<const MIN: i32, const MAX: i32> Symmetric for Int<MIN, MAX> {
    #[inline(always)]
    fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
        Self::new(self.get().renamed(marks, renaming))
    }

    #[inline(always)]
    fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
        self.get().sign(marks, context, signer)
    }

    fn locate(marks: Marks, path: &[usize], place: &mut Place) {
        i32::locate(marks, path, place);
    }
}

macro_rules! without_ids {
    ($($type:ty => $digest:expr),*) => {$(
        impl Symmetric for $type {
            #[inline(always)]
            fn renamed(&self, marks: Marks, _: &Renaming) -> Self {
                marks.forbid();
                self.to_owned()
            }

            #[inline(always)]
            fn sign(&self, _: Marks, _: u64, _: &mut Signer) -> u64 {
                $digest(self)
            }
        }
    )*};
}
without_ids! {
    () => |_| 0,
    bool => |&truth: &bool| u64::from(truth),
    char => |&character: &char| u64::from(character),
    String => |text: &String| xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

impl<T> Symmetric for PhantomData<T> {
    fn renamed(&self, _: Marks, _: &Renaming) -> Self {
        Self
    }

    fn sign(&self, _: Marks, _: u64, _: &mut Signer) -> u64 {
        0
    }
}

impl<T: Symmetric> Symmetric for Box<T> {
    fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
        Self::new(T::renamed(self, marks, renaming))
    }

    fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
        T::sign(self, marks, context, signer)
    }

    fn locate(marks: Marks, path: &[usize], place: &mut Place) {
        T::locate(marks, path, place);
    }
}

impl<T: Symmetric> Symmetric for Option<T> {
    #[inline]
    fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
        self.as_ref().map(|inner| inner.renamed(marks, renaming))
    }

    #[inline]
    fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
        self.as_ref().map_or(0, |inner| mix(inner.sign(marks, context, signer), 1))
    }

    fn locate(marks: Marks, path: &[usize], place: &mut Place) {
        if let [_, path @ ..] = path {
            T::locate(marks, path, place);
        }
    }
}

#[inline(always)]
fn sign_list<'t, T: Symmetric + 't>(
    items: impl Iterator<Item = &'t T>,
    marks: Marks,
    context: u64,
    signer: &mut Signer,
) -> u64 {
    let (sort, marks) = marks.enter();
    let mut ids = sort.map_or(0..0, |sort| signer.ids(sort));
    let mut digest = 0u64;
    let inside = mix(context, u64::MAX);
    for (position, item) in (0..).zip(items) {
        digest = digest.wrapping_add(match ids.next() {
            Some(id) => signer.item(|signer| mix(signer.occur(id, context), item.sign(marks, inside, signer))),
            None => mix(position, item.sign(marks, mix(context, position), signer)),
        });
    }
    digest
}

fn locate_in_list<T: Symmetric>(marks: Marks, path: &[usize], place: &mut Place) {
    if let ((sort, marks), [_, path @ ..]) = (marks.enter(), path) {
        place.indices.extend(sort.map(|sort| (path.len(), sort)));
        T::locate(marks, path, place);
    }
}

impl<T: Symmetric, const N: usize> Symmetric for [T; N] {
    #[inline(always)]
    fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
        let (sort, marks) = marks.enter();
        let source = renaming.sources(sort, N, marks);
        std::array::from_fn(
            #[inline(always)]
            |position| self[source(position)].renamed(marks, renaming),
        )
    }

    #[inline(always)]
    fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
        sign_list(self.iter(), marks, context, signer)
    }

    fn locate(marks: Marks, path: &[usize], place: &mut Place) {
        locate_in_list::<T>(marks, path, place);
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty;)*) => {$(
        impl<$($generics)*> Symmetric for $list {
            #[inline]
            fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
                let (sort, marks) = marks.enter();
                let source = renaming.sources(sort, self.len(), marks);
                (0..self.len()).map(|position| self[source(position)].renamed(marks, renaming)).collect()
            }

            #[inline]
            fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
                sign_list(self.iter(), marks, context, signer)
            }

            fn locate(marks: Marks, path: &[usize], place: &mut Place) {
                locate_in_list::<T>(marks, path, place);
            }
        }
    )*};
}
lists! {
    [T: Symmetric] Vec<T>;
    [T: Symmetric] VecDeque<T>;
}

impl<T: Symmetric + Copy, const N: usize> Symmetric for Seq<T, N> {
    #[inline(always)]
    fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
        let (sort, marks) = marks.enter();
        let source = renaming.sources(sort, self.len(), marks);
        // Overwriting a copy moves far less than collecting does.
        let mut renamed = *self;
        for (position, item) in renamed.iter_mut().enumerate() {
            *item = self[source(position)].renamed(marks, renaming);
        }
        renamed
    }

    #[inline(always)]
    fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
        sign_list(self.iter(), marks, context, signer)
    }

    fn locate(marks: Marks, path: &[usize], place: &mut Place) {
        locate_in_list::<T>(marks, path, place);
    }
}

macro_rules! sets {
    ($([$($generics:tt)*] $set:ty;)*) => {$(
        impl<$($generics)*> Symmetric for $set {
            #[inline(always)]
            fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
                self.iter().map(|item| item.renamed(marks, renaming)).collect()
            }

            #[inline(always)]
            fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
                let mut digest = 0u64;
                for item in self {
                    digest = digest.wrapping_add(signer.item(|signer| mix(item.sign(marks, context, signer), 0)));
                }
                digest
            }

            fn locate(marks: Marks, path: &[usize], place: &mut Place) {
                if let [_, path @ ..] = path {
                    place.shuffled.push(path.len());
                    T::locate(marks, path, place);
                }
            }
        }
    )*};
}
sets! {
    [T: Symmetric + Ord] BTreeSet<T>;
    [T: Symmetric + Copy + Ord, const N: usize] Set<T, N>;
    [T: Symmetric + Copy + Ord, const N: usize] Bag<T, N>;
    [T: Symmetric + Copy + Pack, const WORDS: usize] BitSet<T, WORDS>;
}

/// The marks for a map's keys and for its values. A map that is indexed by ids has them as its keys.
#[inline(always)]
fn sides(marks: Marks) -> (Marks, Marks) {
    let (id, values) = marks.enter();
    (Marks { id, index: &[], ..marks }, values)
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ty;)*) => {$(
        impl<$($generics)*> Symmetric for $map {
            #[inline]
            fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
                let (keys, values) = sides(marks);
                self.iter().map(|(key, value)| (key.renamed(keys, renaming), value.renamed(values, renaming))).collect()
            }

            #[inline]
            fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
                let (keys, values) = sides(marks);
                let inside = mix(context, u64::MAX);
                let digest = |(key, value): (&K, &V)| {
                    signer.item(|signer| mix(key.sign(keys, context, signer), value.sign(values, inside, signer)))
                };
                self.iter().map(digest).fold(0, u64::wrapping_add)
            }

            fn locate(marks: Marks, path: &[usize], place: &mut Place) {
                let (keys, values) = sides(marks);
                place.shuffled.extend(path.len().checked_sub(1));
                match path {
                    [_, 0, path @ ..] => K::locate(keys, path, place),
                    [_, 1, path @ ..] => V::locate(values, path, place),
                    _ => {}
                }
            }
        }
    )*};
}
maps! {
    [K: Symmetric + Ord, V: Symmetric] BTreeMap<K, V>;
    [K: Symmetric + Copy + Ord, V: Symmetric + Copy, const N: usize] Map<K, V, N>;
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Symmetric),*> Symmetric for ($($item,)*) {
            #[inline]
            fn renamed(&self, marks: Marks, renaming: &Renaming) -> Self {
                ($(self.$index.renamed(marks, renaming),)*)
            }

            #[inline]
            fn sign(&self, marks: Marks, context: u64, signer: &mut Signer) -> u64 {
                [$(self.$index.sign(marks, mix(context, $index), signer)),*].into_iter().fold(0, mix)
            }

            fn locate(marks: Marks, path: &[usize], place: &mut Place) {
                match path {
                    $([$index, path @ ..] => $item::locate(marks, path, place),)*
                    _ => {}
                }
            }
        }
    )*};
}
for_each_tuple!(tuples);
