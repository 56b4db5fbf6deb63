//! A sequence that holds its items in place. The sorted collections are built on it.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Formatter};
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use crate::pack::{Bounded, Bounds, Overflow, Pack, Reader, Shape, Value, Writer, bits_for, item_field};

/// Items of a type with at most this many values are packed as their ranks. Those have one width, so the fields that
/// follow keep their positions; but a wider type is often an enum whose usual variants are short.
const MOST_RANKS: u64 = 1 << 16;

/// A sequence of at most `N` items: a list, a stack or a queue. It is `Copy`, and it dereferences to a slice.
///
/// Only the items that it holds take room in a stored state, so `N` can be generous. A successor that holds more than
/// `N` ends the run with an error that names the field. Until then [`len`](Self::len) counts them all, so that a
/// constraint can drop that successor, and reading an item panics.
#[derive(Clone, Copy)]
pub struct Seq<T, const N: usize> {
    /// More than `N` once an item is missing.
    len: u32,
    /// The first item fills the unused places, so `T` needs no default.
    items: Option<[T; N]>,
}

impl<T: Copy, const N: usize> Seq<T, N> {
    const LEN_BITS: u32 = bits_for(N as u64);

    /// An empty sequence.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { len: 0, items: None }
    }

    /// `len` copies of `item`, as `vec![item; len]` gives.
    #[inline]
    pub fn repeat(item: T, len: usize) -> Self {
        Self { len: len.try_into().unwrap_or(u32::MAX), items: Some([item; N]) }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether there is no item.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether another item would exceed the capacity.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len() >= N
    }

    /// Appends `item`.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        match &mut self.items {
            Some(items) if (self.len as usize) < N => items[self.len as usize] = item,
            Some(_) => {}
            None => self.items = Some([item; N]),
        }
        self.len = self.len.saturating_add(1);
    }

    /// Puts `item` at `index`, moving the later items back. Panics if `index` is greater than the length.
    #[inline]
    pub fn insert(&mut self, index: usize, item: T) {
        assert!(index <= self.len(), "cannot insert at {index} in a sequence of length {}", self.len);
        self.push(item);
        if !self.lacks_items() {
            let items = &mut self[index..];
            items.copy_within(..items.len() - 1, 1);
            items[0] = item;
        }
    }

    /// Removes the item at `index`, moving the later items forward. Panics if there is none.
    #[inline]
    pub fn remove(&mut self, index: usize) -> T {
        let item = self[index];
        self.copy_within(index + 1.., index);
        self.len -= 1;
        item
    }

    /// Removes the last item.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let item = *self.last()?;
        self.len -= 1;
        Some(item)
    }

    /// Removes the first item.
    #[inline]
    pub fn pop_front(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| self.remove(0))
    }

    /// Keeps only the first `len` items.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.as_slice().len().min(len) as u32;
    }

    /// Removes every item.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Keeps only the items for which `keep` is true.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        *self = self.iter().copied().filter(|item| keep(item)).collect();
    }

    /// The items.
    #[inline(always)]
    pub fn as_slice(&self) -> &[T] {
        self.require_items();
        self.items.as_ref().map_or(&[], |items| &items[..self.len()])
    }

    #[inline(always)]
    fn lacks_items(&self) -> bool {
        self.len() > N
    }

    #[inline(always)]
    fn require_items(&self) {
        if self.lacks_items() {
            read_beyond_capacity(std::any::type_name::<T>(), N);
        }
    }

    /// Adds `item` to a sequence that ascends by `compare`, unless it has an equal one, which is given instead.
    #[inline]
    pub(super) fn insert_unique(&mut self, item: T, compare: impl Fn(&T, &T) -> Ordering) -> Option<&mut T> {
        if self.is_full() {
            return self.insert_unique_when_full(item, compare);
        }
        match self.binary_search_by(|other| compare(other, &item)) {
            Ok(index) => return Some(&mut self[index]),
            Err(index) => self.insert(index, item),
        }
        None
    }

    /// Beyond its capacity the sequence keeps the greatest items. So it can still tell whether most items are new, and
    /// a step that adds several gets as far as the error that names the field.
    #[cold]
    fn insert_unique_when_full(&mut self, item: T, compare: impl Fn(&T, &T) -> Ordering) -> Option<&mut T> {
        let kept = self.items.as_ref().map_or(&[][..], |items| items);
        match kept.binary_search_by(|other| compare(other, &item)) {
            Ok(index) => return self.items.as_mut().map(|items| &mut items[index]),
            Err(0) => self.require_items(),
            Err(index) => self.items.iter_mut().for_each(|items| {
                items.copy_within(1..index, 0);
                items[index - 1] = item;
            }),
        }
        self.len = self.len.saturating_add(1);
        None
    }

    /// The sequence as people see it, given how to show its items.
    pub(super) fn value_by(&self, show: impl FnOnce(&[T]) -> Value) -> Value {
        if self.lacks_items() { Value::misfit(&problem(self.len, N)) } else { show(self) }
    }

    /// Writes the length, and gives the items that are to follow it.
    #[inline(always)]
    fn pack_len(&self, out: &mut Writer) -> &[T] {
        if self.lacks_items() {
            out.overflow.reject_misfit(problem(self.len, N));
            return &[];
        }
        out.write_fitting(self.len.into(), Self::LEN_BITS);
        self
    }

    #[inline(always)]
    fn unpack_by(input: &mut Reader, unpack: impl Fn(&mut Reader) -> T) -> Self {
        let mut seq = Self::new();
        for _ in 0..input.read(Self::LEN_BITS) {
            seq.push(unpack(input));
        }
        seq
    }
}

#[cold]
fn problem(len: u32, capacity: usize) -> String {
    format!("exceeds its capacity of {capacity}, with {len}; raise the capacity or fix the step")
}

#[cold]
#[inline(never)]
fn read_beyond_capacity(item: &str, capacity: usize) -> ! {
    panic!("a collection of `{item}` is used after exceeding its capacity of {capacity}; raise the capacity")
}

impl<T: Copy, const N: usize> Default for Seq<T, N> {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Copy, const N: usize> Deref for Seq<T, N> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: Copy, const N: usize> DerefMut for Seq<T, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.require_items();
        let len = self.len();
        self.items.as_mut().map_or(&mut [], |items| &mut items[..len])
    }
}

impl<T: Copy + PartialEq, const N: usize> PartialEq for Seq<T, N> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Copy + Eq, const N: usize> Eq for Seq<T, N> {}

impl<T: Copy + PartialOrd, const N: usize> PartialOrd for Seq<T, N> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.as_slice().partial_cmp(other)
    }
}

impl<T: Copy + Ord, const N: usize> Ord for Seq<T, N> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_slice().cmp(other)
    }
}

impl<T: Copy + Hash, const N: usize> Hash for Seq<T, N> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_slice().hash(hasher);
    }
}

impl<T: Copy + Debug, const N: usize> Debug for Seq<T, N> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl<T: Copy, const N: usize> Extend<T> for Seq<T, N> {
    #[inline(always)]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            self.push(item);
        }
    }
}

/// The ways to build a collection from its items, given `new` and `extend`.
macro_rules! collect {
    ($collection:ty, $item:ty, $($generics:tt)*) => {
        impl<$($generics)*> FromIterator<$item> for $collection {
            #[inline(always)]
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Self {
                let mut collection = Self::new();
                collection.extend(items);
                collection
            }
        }

        impl<$($generics)*, const M: usize> From<[$item; M]> for $collection {
            #[inline]
            fn from(items: [$item; M]) -> Self {
                Self::from_iter(items)
            }
        }
    };
}
pub(super) use collect;

collect!(Seq<T, N>, T, T: Copy, const N: usize);

impl<'a, T: Copy, const N: usize> IntoIterator for &'a Seq<T, N> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Copy, const N: usize> IntoIterator for &'a mut Seq<T, N> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: Copy, const N: usize> IntoIterator for Seq<T, N> {
    type Item = T;
    type IntoIter = std::iter::Take<std::iter::Flatten<std::option::IntoIter<[T; N]>>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter().flatten().take(self.as_slice().len())
    }
}

/// The bits of an item, if it is packed as its rank.
const fn rank_bits<T: Pack>() -> Option<u32> {
    if T::RANKS > 0 && T::RANKS <= MOST_RANKS { Some(bits_for(T::RANKS - 1)) } else { None }
}

/// The rank of an item. One that has none is packed in the usual way, which says what is wrong with it.
#[inline(always)]
fn rank_or_reject<T: Pack>(item: &T, overflow: &mut Overflow) -> u64 {
    #[cold]
    #[inline(never)]
    fn reject<T: Pack>(item: &T, overflow: &mut Overflow) -> u64 {
        item.pack(&mut Writer::new(overflow));
        0
    }
    T::rank_of(item).unwrap_or_else(|| reject(item, overflow))
}

impl<T: Pack + Copy, const N: usize> Pack for Seq<T, N> {
    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        match const { rank_bits::<T>() } {
            Some(bits) if Self::LEN_BITS as usize + N * bits as usize <= 64 && !self.lacks_items() => {
                let mut word = u64::from(self.len);
                let mut used = Self::LEN_BITS;
                for item in self {
                    word |= rank_or_reject(item, out.overflow) << used;
                    used += bits;
                }
                out.write_fitting(word, used);
            }
            Some(bits) => {
                for item in self.pack_len(out) {
                    let rank = rank_or_reject(item, out.overflow);
                    out.write_fitting(rank, bits);
                }
            }
            None => {
                for item in self.pack_len(out) {
                    out.write_item(item);
                }
            }
        }
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        Self::unpack_by(
            input,
            #[inline(always)]
            |input| match const { rank_bits::<T>() } {
                Some(bits) => T::of_rank(input.read(bits)),
                None => T::unpack(input),
            },
        )
    }
    fn shape() -> Shape {
        Shape::List(Box::new(T::shape()))
    }
    fn value(&self) -> Value {
        self.value_by(|items| Value::List(items.iter().map(T::value).collect()))
    }
    #[inline]
    fn field(&self, path: &[usize]) -> Option<i128> {
        if path.is_empty() { Some(self.len.into()) } else { item_field(self.iter(), path) }
    }
}

impl<T: Bounded + Copy, const N: usize> Bounded for Seq<T, N> {
    const MIN: i128 = T::MIN;
    const MAX: i128 = T::MAX;

    #[inline(always)]
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
        for item in self.pack_len(out) {
            item.pack_within(bounds, out);
        }
    }
    #[inline(always)]
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
        Self::unpack_by(
            input,
            #[inline(always)]
            |input| T::unpack_within(bounds, input),
        )
    }
    fn shape_within(bounds: &Bounds) -> Shape {
        Shape::List(Box::new(T::shape_within(bounds)))
    }
}
