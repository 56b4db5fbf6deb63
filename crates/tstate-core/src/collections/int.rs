//! An integer whose range is part of its type.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Display, Formatter};
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

use crate::action::Label;
use crate::pack::{Pack, Reader, Shape, Value, Writer, bits_for};

/// An integer from `MIN` to `MAX`, both included, that packs into only the bits which that range needs.
///
/// It computes and compares with an `i32`, indexes a slice, and names the process in a step's label. It may leave its
/// range during a step, but a successor that holds such a value ends the run with an error that names the field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Int<const MIN: i32, const MAX: i32>(i32);

impl<const MIN: i32, const MAX: i32> Int<MIN, MAX> {
    const SPAN: u64 = {
        assert!(MIN <= MAX, "`Int<MIN, MAX>`: `MIN` is greater than `MAX`; swap or correct them");
        MAX.abs_diff(MIN) as u64
    };

    /// The integer `value`.
    #[inline(always)]
    pub const fn new(value: i32) -> Self {
        Self(value)
    }

    /// The value.
    #[inline(always)]
    pub const fn get(self) -> i32 {
        self.0
    }

    /// The first `count` values, from `MIN` upwards: the ids of a system whose size is chosen at run time.
    #[inline(always)]
    pub fn first(count: usize) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        let end = i32::try_from(count).ok().and_then(|count| MIN.checked_add(count));
        (MIN..end.expect("too many values for an `Int`")).map(Self)
    }

    /// A negative value becomes an index that is out of bounds.
    #[inline(always)]
    fn position(self) -> usize {
        self.0 as usize
    }

    #[cold]
    fn problem(self) -> String {
        format!("is {}, outside its range {MIN}..={MAX}; widen its `Int` or fix the step", self.0)
    }
}

/// The value in range that is nearest to 0.
impl<const MIN: i32, const MAX: i32> Default for Int<MIN, MAX> {
    #[inline(always)]
    fn default() -> Self {
        Self(0.clamp(MIN, MAX))
    }
}

impl<const MIN: i32, const MAX: i32> From<i32> for Int<MIN, MAX> {
    #[inline(always)]
    fn from(value: i32) -> Self {
        Self(value)
    }
}

impl<const MIN: i32, const MAX: i32> Debug for Int<MIN, MAX> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Debug::fmt(&self.0, f)
    }
}

impl<const MIN: i32, const MAX: i32> Display for Int<MIN, MAX> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

impl<const MIN: i32, const MAX: i32> PartialEq<i32> for Int<MIN, MAX> {
    #[inline(always)]
    fn eq(&self, other: &i32) -> bool {
        self.0 == *other
    }
}

impl<const MIN: i32, const MAX: i32> PartialOrd<i32> for Int<MIN, MAX> {
    #[inline(always)]
    fn partial_cmp(&self, other: &i32) -> Option<Ordering> {
        Some(self.0.cmp(other))
    }
}

/// Each is checked in every build, since a wrapped value could land back in the range.
macro_rules! operators {
    ($($operator:ident $method:ident, $assign:ident $assign_method:ident, $checked:ident;)*) => {$(
        impl<const MIN: i32, const MAX: i32, R: Into<Self>> $operator<R> for Int<MIN, MAX> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self, right: R) -> Self {
                Self(self.0.$checked(right.into().0).expect("the result of arithmetic on an `Int` is no `i32`"))
            }
        }

        impl<const MIN: i32, const MAX: i32, R: Into<Self>> $assign<R> for Int<MIN, MAX> {
            #[inline(always)]
            #[track_caller]
            fn $assign_method(&mut self, right: R) {
                *self = self.$method(right);
            }
        }
    )*};
}
operators! {
    Add add, AddAssign add_assign, checked_add;
    Sub sub, SubAssign sub_assign, checked_sub;
    Mul mul, MulAssign mul_assign, checked_mul;
    Rem rem, RemAssign rem_assign, checked_rem;
}

macro_rules! indexed {
    ($($list:ty),*) => {$(
        impl<T, const MIN: i32, const MAX: i32> Index<Int<MIN, MAX>> for $list {
            type Output = T;

            #[inline(always)]
            fn index(&self, index: Int<MIN, MAX>) -> &T {
                &self[index.position()]
            }
        }

        impl<T, const MIN: i32, const MAX: i32> IndexMut<Int<MIN, MAX>> for $list {
            #[inline(always)]
            fn index_mut(&mut self, index: Int<MIN, MAX>) -> &mut T {
                &mut self[index.position()]
            }
        }
    )*};
}
indexed!([T], Vec<T>);

impl<N: AsRef<str>, const MIN: i32, const MAX: i32> Label for (N, Int<MIN, MAX>) {
    #[inline]
    fn parts(&self) -> (&str, Option<usize>) {
        (self.0.as_ref(), Some(self.1.position()))
    }
}

impl<const MIN: i32, const MAX: i32> Pack for Int<MIN, MAX> {
    const RANKS: u64 = Self::SPAN + 1;

    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        let rank = Self::rank_of(self).unwrap_or_else(|| {
            out.overflow.reject_misfit(self.problem());
            0
        });
        out.write_fitting(rank, bits_for(Self::SPAN));
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        Self::of_rank(input.read(bits_for(Self::SPAN)))
    }
    fn shape() -> Shape {
        Shape::Int { min: MIN.into(), max: MAX.into() }
    }
    fn value(&self) -> Value {
        if Self::rank_of(self).is_some() { Value::Int(self.0.into()) } else { Value::misfit(&self.problem()) }
    }
    #[inline]
    fn field(&self, _: &[usize]) -> Option<i128> {
        Some(self.0.into())
    }
    #[inline(always)]
    fn rank_of(value: &Self) -> Option<u64> {
        Some(u64::from(value.0.wrapping_sub(MIN) as u32)).filter(|&rank| rank <= Self::SPAN)
    }
    #[inline(always)]
    fn of_rank(rank: u64) -> Self {
        Self((rank as i32).wrapping_add(MIN))
    }
}
