//! The set and the bag. Each is an ascending sequence, so equal contents pack to equal bits.

use std::fmt::{self, Debug, Formatter};

use super::seq::{Seq, collect};
use crate::pack::{Bounded, Bounds, Pack, Reader, Shape, Value, Writer};

/// A set of at most `N` items, in ascending order. It is `Copy`, and reads like a `BTreeSet`.
///
/// Its capacity works as that of a [`Seq`] does. For an item type with few values, a [`BitSet`](super::BitSet) is
/// faster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set<T: Copy, const N: usize>(Seq<T, N>);

/// A multiset of at most `N` items, repeats included, in ascending order: a network that reorders messages, for one.
///
/// It is `Copy`, and its capacity works as that of a [`Seq`] does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bag<T: Copy, const N: usize>(Seq<T, N>);

impl<T: Copy + Ord, const N: usize> Set<T, N> {
    /// Adds `item`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, item: T) -> bool {
        self.0.insert_unique(item, T::cmp).is_none()
    }

    /// Whether `other` has every item of this set.
    pub fn is_subset(&self, other: &Self) -> bool {
        self.iter().all(|item| other.contains(item))
    }

    /// Whether `other` has no item of this set.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        !self.iter().any(|item| other.contains(item))
    }
}

macro_rules! operators {
    ($($(#[$doc:meta])* $operator:ident $method:ident |$left:ident, $right:ident| $change:expr;)*) => {$(
        $(#[$doc])*
        impl<T: Copy + Ord, const N: usize> std::ops::$operator for Set<T, N> {
            type Output = Self;

            fn $method(self, $right: Self) -> Self {
                let mut $left = self;
                $change;
                $left
            }
        }
    )*};
}
operators! {
    /// The union.
    BitOr bitor |left, right| left.extend(right);
    /// The intersection.
    BitAnd bitand |left, right| left.retain(|item| right.contains(item));
    /// The difference.
    Sub sub |left, right| left.retain(|item| !right.contains(item));
}

impl<T: Copy + Ord, const N: usize> Bag<T, N> {
    /// Adds one copy of `item`.
    #[inline]
    pub fn insert(&mut self, item: T) {
        let index = if self.is_full() { 0 } else { self.0.partition_point(|other| *other <= item) };
        self.0.insert(index, item);
    }

    /// The number of copies of `item`.
    pub fn count(&self, item: &T) -> usize {
        self.iter().filter(|&other| other == item).count()
    }

    /// One copy of each item, in ascending order.
    #[inline]
    pub fn distinct(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.0.chunk_by(T::eq).map(|copies| &copies[0])
    }
}

macro_rules! sorted {
    ($($collection:ident),*) => {$(
        impl<T: Copy + Ord, const N: usize> $collection<T, N> {
            /// An empty one.
            #[inline(always)]
            pub const fn new() -> Self {
                Self(Seq::new())
            }

            /// The number of items.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.len()
            }

            /// Whether there is no item.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.0.is_empty()
            }

            /// Whether another item would exceed the capacity.
            #[inline(always)]
            pub fn is_full(&self) -> bool {
                self.0.is_full()
            }

            /// Whether it has `item`.
            #[inline]
            pub fn contains(&self, item: &T) -> bool {
                self.0.binary_search(item).is_ok()
            }

            /// Removes `item` once, and says whether it was there.
            #[inline]
            pub fn remove(&mut self, item: &T) -> bool {
                self.0.binary_search(item).map(|index| self.0.remove(index)).is_ok()
            }

            /// Removes every item.
            #[inline]
            pub fn clear(&mut self) {
                self.0.clear();
            }

            /// Keeps only the items for which `keep` is true.
            #[inline]
            pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
                self.0.retain(keep);
            }

            /// The least item.
            #[inline]
            pub fn first(&self) -> Option<&T> {
                self.0.first()
            }

            /// The greatest item.
            #[inline]
            pub fn last(&self) -> Option<&T> {
                self.0.last()
            }

            /// The items, in ascending order.
            #[inline(always)]
            pub fn iter(&self) -> std::slice::Iter<'_, T> {
                self.0.iter()
            }
        }

        impl<T: Copy, const N: usize> Default for $collection<T, N> {
            #[inline(always)]
            fn default() -> Self {
                Self(Seq::new())
            }
        }

        impl<T: Copy + Debug, const N: usize> Debug for $collection<T, N> {
            fn fmt(&self, f: &mut Formatter) -> fmt::Result {
                f.debug_set().entries(&self.0).finish()
            }
        }

        impl<T: Copy + Ord, const N: usize> Extend<T> for $collection<T, N> {
            #[inline]
            fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
                for item in items {
                    self.insert(item);
                }
            }
        }

        collect!($collection<T, N>, T, T: Copy + Ord, const N: usize);

        impl<'a, T: Copy, const N: usize> IntoIterator for &'a $collection<T, N> {
            type Item = &'a T;
            type IntoIter = std::slice::Iter<'a, T>;

            #[inline(always)]
            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }

        impl<T: Copy, const N: usize> IntoIterator for $collection<T, N> {
            type Item = T;
            type IntoIter = <Seq<T, N> as IntoIterator>::IntoIter;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                self.0.into_iter()
            }
        }

        impl<T: Pack + Copy + Ord, const N: usize> Pack for $collection<T, N> {
            #[inline(always)]
            fn pack(&self, out: &mut Writer) {
                self.0.pack(out);
            }
            #[inline(always)]
            fn unpack(input: &mut Reader) -> Self {
                Self(Seq::unpack(input))
            }
            fn shape() -> Shape {
                Shape::Set(Box::new(T::shape()))
            }
            fn value(&self) -> Value {
                self.0.value_by(|items| Value::Set(items.iter().map(T::value).collect()))
            }
            #[inline]
            fn field(&self, path: &[usize]) -> Option<i128> {
                self.0.field(path)
            }
        }

        impl<T: Bounded + Copy + Ord, const N: usize> Bounded for $collection<T, N> {
            const MIN: i128 = T::MIN;
            const MAX: i128 = T::MAX;

            #[inline(always)]
            fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
                self.0.pack_within(bounds, out);
            }
            #[inline(always)]
            fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
                Self(Seq::unpack_within(bounds, input))
            }
            fn shape_within(bounds: &Bounds) -> Shape {
                Shape::Set(Box::new(T::shape_within(bounds)))
            }
        }
    )*};
}
sorted!(Set, Bag);
