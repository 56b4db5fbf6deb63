//! A set with one bit for each value of its item type.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Formatter};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use super::seq::collect;
use crate::pack::{Pack, Reader, Shape, Value, Writer};

/// A set with one bit for each value of `T`, in `WORDS` words of 64 bits. It is `Copy`, and it is the fastest set:
/// adding, removing and finding an item each touch one bit.
///
/// `T` must have few values: `bool`, `u8`, an [`Int`](super::Int), or structs, enums, options, tuples and arrays of
/// those and of fields with a `#[pack]` range. Items come out by value, in the order that `#[derive(Ord)]` gives.
///
/// A successor that holds an item beyond the last word, or one with a field outside its range, ends the run with an
/// error that names the field and says how many words `T` needs. Until then, listing the items panics.
#[derive(Clone, Copy)]
pub struct BitSet<T, const WORDS: usize = 1> {
    words: [u64; WORDS],
    /// An item that has no bit.
    stray: Option<T>,
}

impl<T: Pack + Copy, const WORDS: usize> BitSet<T, WORDS> {
    const BITS: u64 = {
        assert!(T::RANKS > 0, "the item type of this `BitSet` has too many values; bound its fields, or use a `Set`");
        if T::RANKS < 64 * WORDS as u64 { T::RANKS } else { 64 * WORDS as u64 }
    };

    /// An empty set.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { words: [0; WORDS], stray: None }
    }

    /// The word and the bit of `item`.
    #[inline(always)]
    fn place(item: &T) -> Option<(usize, u64)> {
        T::rank_of(item).filter(|&rank| rank < Self::BITS).map(|rank| (rank as usize / 64, 1 << (rank % 64)))
    }

    #[inline(always)]
    fn words(&self) -> &[u64; WORDS] {
        if let Some(stray) = self.stray {
            Self::read_with_stray(stray);
        }
        &self.words
    }

    #[cold]
    #[inline(never)]
    fn read_with_stray(stray: T) -> ! {
        panic!("a set {}", Self::problem(stray))
    }

    #[cold]
    #[inline(never)]
    fn problem(stray: T) -> String {
        let item = stray.value();
        match T::rank_of(&stray) {
            Some(_) => format!("has no bit for {item}; make it a `BitSet<_, {}>`", T::RANKS.div_ceil(64)),
            None => format!("cannot hold {item}, which is out of range; widen the range or fix the step"),
        }
    }

    /// The number of items.
    #[inline]
    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum::<usize>() + usize::from(self.stray.is_some())
    }

    /// Whether there is no item.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words == [0; WORDS] && self.stray.is_none()
    }

    /// Whether it has `item`.
    #[inline(always)]
    pub fn contains(&self, item: &T) -> bool {
        match Self::place(item) {
            Some((word, bit)) => self.words[word] & bit != 0,
            None => {
                self.words();
                false
            }
        }
    }

    /// Adds `item`, and says whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, item: T) -> bool {
        let is_new = !self.contains(&item);
        match Self::place(&item) {
            Some((word, bit)) => self.words[word] |= bit,
            None => self.stray = Some(item),
        }
        is_new
    }

    /// Removes `item`, and says whether it was there.
    #[inline(always)]
    pub fn remove(&mut self, item: &T) -> bool {
        let was_there = self.contains(item);
        if let Some((word, bit)) = Self::place(item) {
            self.words[word] &= !bit;
        }
        was_there
    }

    /// Removes every item.
    #[inline]
    pub fn clear(&mut self) {
        *self = Self::new();
    }

    /// Keeps only the items for which `keep` is true.
    #[inline]
    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        *self = self.iter().filter(keep).collect();
    }

    /// The least item.
    #[inline]
    pub fn first(&self) -> Option<T> {
        self.iter().next()
    }

    /// The greatest item.
    #[inline]
    pub fn last(&self) -> Option<T> {
        let index = self.words().iter().rposition(|&word| word != 0)?;
        Some(T::of_rank(64 * index as u64 + u64::from(self.words[index].ilog2())))
    }

    /// The items, in ascending order.
    #[inline(always)]
    pub fn iter(&self) -> BitSetIter<T, WORDS> {
        let words = *self.words();
        BitSetIter { word: words.first().copied().unwrap_or(0), index: 0, words, items: PhantomData }
    }

    /// Whether `other` has every item of this set.
    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        (*self - *other).is_empty()
    }

    /// Whether `other` has no item of this set.
    #[inline]
    pub fn is_disjoint(&self, other: &Self) -> bool {
        (*self & *other).is_empty()
    }

    /// How many bits of the word at `index` stand for a value.
    #[inline(always)]
    fn used_bits(index: usize) -> u32 {
        Self::BITS.saturating_sub(64 * index as u64).min(64) as u32
    }
}

/// The items of a [`BitSet`], in ascending order.
#[derive(Clone, Debug)]
pub struct BitSetIter<T, const WORDS: usize> {
    /// What is left of the word at `index`.
    word: u64,
    index: usize,
    words: [u64; WORDS],
    items: PhantomData<T>,
}

impl<T, const WORDS: usize> BitSetIter<T, WORDS> {
    #[inline(always)]
    fn next_rank(&mut self) -> Option<u64> {
        while self.word == 0 {
            self.word = *self.words.get(self.index + 1)?;
            self.index += 1;
        }
        let bit = self.word.trailing_zeros();
        self.word &= self.word - 1;
        Some(64 * self.index as u64 + u64::from(bit))
    }
}

impl<T: Pack, const WORDS: usize> Iterator for BitSetIter<T, WORDS> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        Some(T::of_rank(self.next_rank()?))
    }

    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<T> {
        for _ in 0..skipped {
            self.next_rank()?;
        }
        self.next()
    }
}

macro_rules! operators {
    ($($(#[$doc:meta])* $operator:ident $method:ident |$left:ident, $right:ident| $word:expr;)*) => {$(
        $(#[$doc])*
        impl<T: Pack + Copy, const WORDS: usize> std::ops::$operator for BitSet<T, WORDS> {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                let combine = |$left: u64, $right: u64| $word;
                let words = std::array::from_fn(|index| combine(self.words()[index], other.words()[index]));
                Self { words, stray: None }
            }
        }
    )*};
}
operators! {
    /// The union.
    BitOr bitor |left, right| left | right;
    /// The intersection.
    BitAnd bitand |left, right| left & right;
    /// The difference.
    Sub sub |left, right| left & !right;
}

impl<T: Pack + Copy, const WORDS: usize> Default for BitSet<T, WORDS> {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pack + Copy, const WORDS: usize> PartialEq for BitSet<T, WORDS> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.words() == other.words()
    }
}

impl<T: Pack + Copy, const WORDS: usize> Eq for BitSet<T, WORDS> {}

impl<T: Pack + Copy, const WORDS: usize> PartialOrd for BitSet<T, WORDS> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Of two sets, the greater is the one that has the greatest item in which they differ.
impl<T: Pack + Copy, const WORDS: usize> Ord for BitSet<T, WORDS> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.words().iter().rev().cmp(other.words().iter().rev())
    }
}

impl<T: Pack + Copy, const WORDS: usize> Hash for BitSet<T, WORDS> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        u64::hash_slice(self.words(), hasher);
    }
}

impl<T: Pack + Copy + Debug, const WORDS: usize> Debug for BitSet<T, WORDS> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

impl<T: Pack + Copy, const WORDS: usize> Extend<T> for BitSet<T, WORDS> {
    #[inline(always)]
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        for item in items {
            self.insert(item);
        }
    }
}

collect!(BitSet<T, WORDS>, T, T: Pack + Copy, const WORDS: usize);

impl<T: Pack + Copy, const WORDS: usize> IntoIterator for &BitSet<T, WORDS> {
    type Item = T;
    type IntoIter = BitSetIter<T, WORDS>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Pack + Copy, const WORDS: usize> IntoIterator for BitSet<T, WORDS> {
    type Item = T;
    type IntoIter = BitSetIter<T, WORDS>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Pack + Copy, const WORDS: usize> Pack for BitSet<T, WORDS> {
    const RANKS: u64 = if Self::BITS < 64 { 1 << Self::BITS } else { 0 };

    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        if let Some(stray) = self.stray {
            out.overflow.reject_misfit(Self::problem(stray));
        }
        let (full, rest) = self.words.split_at(Self::BITS as usize / 64);
        out.write_words(&self.words, full.len());
        if let Some(&last) = rest.first() {
            out.write_fitting(last, Self::used_bits(full.len()));
        }
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        let mut set = Self::new();
        for index in 0..WORDS {
            set.words[index] = input.read(Self::used_bits(index));
        }
        set
    }
    fn shape() -> Shape {
        Shape::Set(Box::new(T::shape()))
    }
    fn value(&self) -> Value {
        match self.stray {
            Some(stray) => Value::misfit(&Self::problem(stray)),
            None => Value::Set(self.iter().map(|item| item.value()).collect()),
        }
    }
    #[inline]
    fn field(&self, path: &[usize]) -> Option<i128> {
        match path {
            [] => Some(self.len() as i128),
            [index, rest @ ..] => self.iter().nth(*index)?.field(rest),
        }
    }
    #[inline(always)]
    fn rank_of(value: &Self) -> Option<u64> {
        value.stray.is_none().then(|| value.words.first().copied().unwrap_or(0))
    }
    #[inline(always)]
    fn of_rank(rank: u64) -> Self {
        Self { words: std::array::from_fn(|index| if index == 0 { rank } else { 0 }), stray: None }
    }
}
