//! The map: a sequence of entries that ascends by key.

use std::fmt::{self, Debug, Formatter};
use std::ops::{Index, IndexMut};

use super::seq::{Seq, collect};
use crate::pack::{Pack, Reader, Shape, Value, Writer};

/// A map of at most `N` entries, in ascending order of their keys. It is `Copy`, and reads like a `BTreeMap`.
///
/// Its capacity works as that of a [`Seq`] does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Map<K: Copy, V: Copy, const N: usize>(Seq<(K, V), N>);

impl<K: Copy + Ord, V: Copy, const N: usize> Map<K, V, N> {
    /// An empty map.
    #[inline(always)]
    pub const fn new() -> Self {
        Self(Seq::new())
    }

    /// The number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there is no entry.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether another key would exceed the capacity.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.0.is_full()
    }

    #[inline]
    fn position(&self, key: &K) -> Option<usize> {
        self.0.binary_search_by(|(other, _)| other.cmp(key)).ok()
    }

    /// Whether `key` has a value.
    #[inline]
    pub fn contains_key(&self, key: &K) -> bool {
        self.position(key).is_some()
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.position(key).map(|index| &self.0[index].1)
    }

    /// The value of `key`, to change.
    #[inline]
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.position(key).map(|index| &mut self.0[index].1)
    }

    /// Gives `key` a value, and returns the one that it had.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        self.0.insert_unique((key, value), |a, b| a.0.cmp(&b.0)).map(|(_, old)| std::mem::replace(old, value))
    }

    /// Removes `key`, and returns its value.
    #[inline]
    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.position(key).map(|index| self.0.remove(index).1)
    }

    /// Removes every entry.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Keeps only the entries for which `keep` is true.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        self.0 = self.0.iter_mut().filter_map(|(key, value)| keep(key, value).then_some((*key, *value))).collect();
    }

    /// The entries, in ascending order of their keys.
    #[inline]
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// The keys, in ascending order.
    #[inline]
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &K> + ExactSizeIterator + Clone {
        self.0.iter().map(|(key, _)| key)
    }

    /// The values, in the order of their keys.
    #[inline]
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator + Clone {
        self.0.iter().map(|(_, value)| value)
    }

    /// The values, to change.
    #[inline]
    pub fn values_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut V> + ExactSizeIterator {
        self.0.iter_mut().map(|(_, value)| value)
    }
}

impl<K: Copy, V: Copy, const N: usize> Default for Map<K, V, N> {
    #[inline(always)]
    fn default() -> Self {
        Self(Seq::new())
    }
}

impl<K: Copy + Debug, V: Copy + Debug, const N: usize> Debug for Map<K, V, N> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<K: Copy + Ord, V: Copy, const N: usize> Index<&K> for Map<K, V, N> {
    type Output = V;

    #[inline]
    fn index(&self, key: &K) -> &V {
        self.get(key).expect("the map has no such key")
    }
}

impl<K: Copy + Ord, V: Copy, const N: usize> IndexMut<&K> for Map<K, V, N> {
    #[inline]
    fn index_mut(&mut self, key: &K) -> &mut V {
        self.get_mut(key).expect("the map has no such key")
    }
}

impl<K: Copy + Ord, V: Copy, const N: usize> Extend<(K, V)> for Map<K, V, N> {
    #[inline]
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

collect!(Map<K, V, N>, (K, V), K: Copy + Ord, V: Copy, const N: usize);

impl<'a, K: Copy, V: Copy, const N: usize> IntoIterator for &'a Map<K, V, N> {
    type Item = (&'a K, &'a V);
    type IntoIter = std::iter::Map<std::slice::Iter<'a, (K, V)>, fn(&(K, V)) -> (&K, &V)>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().map(|(key, value)| (key, value))
    }
}

impl<K: Copy, V: Copy, const N: usize> IntoIterator for Map<K, V, N> {
    type Item = (K, V);
    type IntoIter = <Seq<(K, V), N> as IntoIterator>::IntoIter;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<K: Pack + Copy + Ord, V: Pack + Copy, const N: usize> Pack for Map<K, V, N> {
    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        self.0.pack(out);
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        Self(Seq::unpack(input))
    }
    fn shape() -> Shape {
        Shape::Map(Box::new(K::shape()), Box::new(V::shape()))
    }
    fn value(&self) -> Value {
        self.0.value_by(|entries| Value::Map(entries.iter().map(|(key, value)| (key.value(), value.value())).collect()))
    }
    #[inline]
    fn field(&self, path: &[usize]) -> Option<i128> {
        self.0.field(path)
    }
}
