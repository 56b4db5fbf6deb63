//! Integers under `#[pack(min, max)]`, which take only the bits that their range needs.

use std::collections::{BTreeSet, VecDeque};

use super::collections::{in_eights, lanes};
use super::scalars::for_each_tuple;
use super::{Overflow, Pack, Reader, Shape, Writer, bits_for, ranks};

/// The declared range of a field.
#[derive(Clone, Copy)]
pub struct Bounds {
    field: &'static str,
    min: i128,
    max: i128,
}

impl Bounds {
    /// The derive evaluates this at compile time, and makes a compile error of an error.
    pub const fn of<T: Bounded>(
        field: &'static str,
        min: Option<i128>,
        max: Option<i128>,
    ) -> Result<Self, &'static str> {
        let min = if let Some(min) = min { min } else { T::MIN };
        let max = if let Some(max) = max { max } else { T::MAX };
        if min < T::MIN || max < T::MIN || min > T::MAX || max > T::MAX {
            Err("#[pack]: the range does not fit the field's type; widen the type")
        } else if min > max {
            Err("#[pack]: `min` is greater than `max`; swap or correct them")
        } else {
            Ok(Self { field, min, max })
        }
    }

    #[inline(always)]
    const fn span(self) -> u64 {
        (self.max - self.min) as u64
    }

    #[inline(always)]
    const fn bits(self) -> u32 {
        bits_for(self.span())
    }

    /// As [`Pack::RANKS`], for a `T` in this range.
    #[inline(always)]
    pub const fn ranks<T: Bounded>(&self) -> u64 {
        let integer = self.span().wrapping_add(1);
        // Apart, since the compiler folds no recursion.
        if let Form::Integer = T::FORM { integer } else { T::FORM.ranks(integer) }
    }
}

/// How a bounded type is made of integers, as far as its number of values depends on that.
#[derive(Clone, Copy)]
pub enum Form {
    Integer,
    Optional(&'static Form),
    Array(&'static Form, usize),
    Tuple(&'static [Form]),
    Collection,
}

impl Form {
    const fn ranks(self, integer: u64) -> u64 {
        match self {
            Self::Integer => integer,
            Self::Optional(inner) => ranks::sum(&[1, inner.ranks(integer)], 2),
            Self::Array(item, len) => ranks::power(item.ranks(integer), len),
            Self::Tuple([]) => 1,
            Self::Tuple([first, rest @ ..]) => {
                ranks::product(&[first.ranks(integer), Self::Tuple(rest).ranks(integer)])
            }
            Self::Collection => 0,
        }
    }
}

impl Overflow {
    #[cold]
    fn reject_range(&mut self, value: i128, bounds: &Bounds) {
        let Bounds { field, min, max } = bounds;
        self.rejection.get_or_insert_with(|| {
            format!("`{field}` is {value}, outside its range {min}..={max}; widen its #[pack] range or fix the step")
        });
    }
}

/// A type that `#[pack(min, max)]` applies to.
#[diagnostic::on_unimplemented(
    message = "`#[pack(min, max)]` cannot bound a `{Self}`",
    note = "it applies to integers of up to 64 bits, and to arrays, tuples, options, lists, sets and bags of them",
    note = "remove the attribute, or move it to the integer fields inside this type"
)]
pub trait Bounded: Pack {
    /// The least value of the integer type.
    const MIN: i128;
    /// The greatest value of the integer type.
    const MAX: i128;
    /// Where the integers are.
    const FORM: Form = Form::Collection;

    /// As [`Pack::pack`], rejecting a value out of range.
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer);

    /// As [`Pack::unpack`].
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self;

    /// As [`Pack::shape`].
    fn shape_within(bounds: &Bounds) -> Shape;

    /// As [`Pack::rank_of`].
    fn rank_within(_value: &Self, _bounds: &Bounds) -> Option<u64> {
        unreachable!("a collection has no ranks")
    }

    /// As [`Pack::of_rank`].
    fn of_rank_within(_rank: u64, _bounds: &Bounds) -> Self {
        unreachable!("a collection has no ranks")
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Bounded for $integer {
            const MIN: i128 = <$integer>::MIN as i128;
            const MAX: i128 = <$integer>::MAX as i128;
            const FORM: Form = Form::Integer;

            #[inline(always)]
            fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
                let offset = (*self as u64).wrapping_sub(bounds.min as u64);
                if offset > bounds.span() {
                    out.overflow.reject_range(*self as i128, bounds);
                }
                out.write_fitting(offset, bounds.bits());
            }
            #[inline(always)]
            fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
                input.read(bounds.bits()).wrapping_add(bounds.min as u64) as Self
            }
            fn shape_within(bounds: &Bounds) -> Shape {
                Shape::Int { min: bounds.min, max: bounds.max }
            }
            #[inline(always)]
            fn rank_within(value: &Self, bounds: &Bounds) -> Option<u64> {
                Some((*value as u64).wrapping_sub(bounds.min as u64)).filter(|&rank| rank <= bounds.span())
            }
            #[inline(always)]
            fn of_rank_within(rank: u64, bounds: &Bounds) -> Self {
                rank.wrapping_add(bounds.min as u64) as Self
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<T: Bounded, const N: usize> Bounded for [T; N] {
    const MIN: i128 = T::MIN;
    const MAX: i128 = T::MAX;
    const FORM: Form = Form::Array(&T::FORM, N);

    #[inline(always)]
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
        if T::CODE_BITS.is_none() || bounds.min != 0 || bounds.max > 127 {
            for item in self {
                item.pack_within(bounds, out);
            }
            return;
        }
        const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
        in_eights(
            self,
            #[inline(always)]
            |items| {
                // A byte above `max` has its top bit set, before or after adding 127 - max.
                let lanes = lanes(items);
                if (lanes | lanes.wrapping_add(EACH_BYTE * (127 - bounds.span()))) & (EACH_BYTE << 7) != 0 {
                    reject_first(items, bounds, out.overflow);
                }
                out.write_lanes(lanes, items.len() as u32, bounds.bits());
            },
        );
    }
    #[inline(always)]
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
        std::array::from_fn(
            #[inline(always)]
            |_| T::unpack_within(bounds, input),
        )
    }
    fn shape_within(bounds: &Bounds) -> Shape {
        Shape::Array(Box::new(T::shape_within(bounds)), N)
    }
    #[inline(always)]
    fn rank_within(value: &Self, bounds: &Bounds) -> Option<u64> {
        ranks::of_array(value, bounds.ranks::<T>(), |item| T::rank_within(item, bounds))
    }
    #[inline(always)]
    fn of_rank_within(rank: u64, bounds: &Bounds) -> Self {
        ranks::split(rank, [bounds.ranks::<T>(); N]).map(|rank| T::of_rank_within(rank, bounds))
    }
}

#[cold]
fn reject_first<T: Bounded>(items: &[T], bounds: &Bounds, overflow: &mut Overflow) {
    let mut scratch = Writer::new(overflow);
    items.iter().for_each(|item| item.pack_within(bounds, &mut scratch));
}

macro_rules! sequences {
    ($($collection:ident $(+ $bound:ident)? => $kind:ident),*) => {$(
        impl<T: Bounded $(+ $bound)?> Bounded for $collection<T> {
            const MIN: i128 = T::MIN;
            const MAX: i128 = T::MAX;

            #[inline]
            fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
                out.write_count(self.len() as u64);
                for item in self {
                    item.pack_within(bounds, out);
                }
            }
            #[inline]
            fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
                (0..input.read_count()).map(|_| T::unpack_within(bounds, input)).collect()
            }
            fn shape_within(bounds: &Bounds) -> Shape {
                Shape::$kind(Box::new(T::shape_within(bounds)))
            }
        }
    )*};
}
sequences!(Vec => List, VecDeque => List, BTreeSet + Ord => Set);

impl<T: Bounded> Bounded for Option<T> {
    const MIN: i128 = T::MIN;
    const MAX: i128 = T::MAX;
    const FORM: Form = Form::Optional(&T::FORM);

    #[inline(always)]
    fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
        self.is_some().pack(out);
        if let Some(inner) = self {
            inner.pack_within(bounds, out);
        }
    }
    #[inline(always)]
    fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
        if bool::unpack(input) { Some(T::unpack_within(bounds, input)) } else { None }
    }
    fn shape_within(bounds: &Bounds) -> Shape {
        Shape::optional(T::shape_within(bounds))
    }
    #[inline(always)]
    fn rank_within(value: &Self, bounds: &Bounds) -> Option<u64> {
        value.as_ref().map_or(Some(0), |inner| Some(1 + T::rank_within(inner, bounds)?))
    }
    #[inline(always)]
    fn of_rank_within(rank: u64, bounds: &Bounds) -> Self {
        rank.checked_sub(1).map(|rank| T::of_rank_within(rank, bounds))
    }
}

/// One range bounds every field of a tuple, so it must fit each of their types.
macro_rules! bounded_tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        impl<$($item: Bounded),*> Bounded for ($($item,)*) {
            const MIN: i128 = {
                let mut min = i128::MIN;
                $(if $item::MIN > min { min = $item::MIN; })*
                min
            };
            const MAX: i128 = {
                let mut max = i128::MAX;
                $(if $item::MAX < max { max = $item::MAX; })*
                max
            };
            const FORM: Form = Form::Tuple(&[$($item::FORM),*]);

            #[inline(always)]
            fn pack_within(&self, bounds: &Bounds, out: &mut Writer) {
                $(self.$index.pack_within(bounds, out);)*
            }
            #[inline(always)]
            fn unpack_within(bounds: &Bounds, input: &mut Reader) -> Self {
                ($($item::unpack_within(bounds, input),)*)
            }
            fn shape_within(bounds: &Bounds) -> Shape {
                Shape::Tuple(vec![$($item::shape_within(bounds)),*])
            }
            #[inline(always)]
            fn rank_within(value: &Self, bounds: &Bounds) -> Option<u64> {
                Some(ranks::join([$($item::rank_within(&value.$index, bounds)?),*], [$(bounds.ranks::<$item>()),*]))
            }
            #[inline(always)]
            fn of_rank_within(rank: u64, bounds: &Bounds) -> Self {
                let fields = ranks::split(rank, [$(bounds.ranks::<$item>()),*]);
                ($($item::of_rank_within(fields[$index], bounds),)*)
            }
        }
    )*};
}
for_each_tuple!(bounded_tuples);
