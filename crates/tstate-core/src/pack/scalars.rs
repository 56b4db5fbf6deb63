//! `Pack` for numbers, text, tuples, `Option` and `Box`.

use super::shape::CHAR_BITS;
use super::{Pack, Reader, Shape, Value, Writer, ranks};

macro_rules! integers {
    ($($signed:ty as $unsigned:ty),*) => {$(
        impl Pack for $signed {
            const CODE_BITS: Option<u32> = if <$unsigned>::BITS == 8 { Some(8) } else { None };
            const RANKS: u64 = 1u64.unbounded_shl(<$unsigned>::BITS);

            #[inline(always)]
            fn pack(&self, out: &mut Writer) {
                out.write_fitting(*self as $unsigned as u64, <$unsigned>::BITS);
            }
            #[inline(always)]
            fn unpack(input: &mut Reader) -> Self {
                input.read(<$unsigned>::BITS) as Self
            }
            fn shape() -> Shape {
                Shape::Int { min: Self::MIN as i128, max: Self::MAX as i128 }
            }
            fn value(&self) -> Value {
                Value::Int(*self as i128)
            }
            #[inline]
            fn field(&self, _: &[usize]) -> Option<i128> {
                Some(*self as i128)
            }
            #[inline(always)]
            fn code(&self) -> u8 {
                *self as u8
            }
            #[inline(always)]
            fn rank_of(value: &Self) -> Option<u64> {
                Some(value.abs_diff(Self::MIN) as u64)
            }
            #[inline(always)]
            fn of_rank(rank: u64) -> Self {
                (rank as Self).wrapping_add(Self::MIN)
            }
        }
    )*};
}
integers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64);
integers!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, isize as u64);

macro_rules! double_words {
    ($($integer:ty),*) => {$(
        impl Pack for $integer {
            #[inline(always)]
            fn pack(&self, out: &mut Writer) {
                (*self as u64, (*self >> 64) as u64).pack(out);
            }
            #[inline(always)]
            fn unpack(input: &mut Reader) -> Self {
                input.read(64) as Self | (input.read(64) as Self) << 64
            }
            fn shape() -> Shape {
                Shape::Int { min: Self::MIN as i128, max: i128::MAX }
            }
            fn value(&self) -> Value {
                self.field(&[]).map_or_else(|| Value::Name(self.to_string()), Value::Int)
            }
            fn field(&self, _: &[usize]) -> Option<i128> {
                (*self).try_into().ok()
            }
        }
    )*};
}
double_words!(u128, i128);

impl Pack for bool {
    const CODE_BITS: Option<u32> = Some(1);
    const RANKS: u64 = 2;

    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        out.write_fitting(u64::from(*self), 1);
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        input.read(1) == 1
    }
    fn shape() -> Shape {
        Shape::Bool
    }
    fn value(&self) -> Value {
        Value::Bool(*self)
    }
    #[inline]
    fn field(&self, _: &[usize]) -> Option<i128> {
        Some(i128::from(*self))
    }
    #[inline(always)]
    fn code(&self) -> u8 {
        u8::from(*self)
    }
    #[inline(always)]
    fn rank_of(value: &Self) -> Option<u64> {
        Some(u64::from(*value))
    }
    #[inline(always)]
    fn of_rank(rank: u64) -> Self {
        rank == 1
    }
}

impl Pack for char {
    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        out.write_fitting(u64::from(*self), CHAR_BITS);
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        char::from_u32(input.read(CHAR_BITS) as u32).expect("a packed char is valid")
    }
    fn shape() -> Shape {
        Shape::Char
    }
    fn value(&self) -> Value {
        Value::Text(self.to_string())
    }
    fn field(&self, _: &[usize]) -> Option<i128> {
        Some(u32::from(*self).into())
    }
}

impl Pack for String {
    fn pack(&self, out: &mut Writer) {
        out.write_count(self.len() as u64);
        self.bytes().for_each(|byte| byte.pack(out));
    }
    fn unpack(input: &mut Reader) -> Self {
        String::from_utf8(Vec::unpack(input)).expect("a packed string is UTF-8")
    }
    fn shape() -> Shape {
        Shape::Text
    }
    fn value(&self) -> Value {
        Value::Text(self.clone())
    }
    fn field(&self, path: &[usize]) -> Option<i128> {
        match path {
            [] => Some(self.len() as i128),
            [index, ..] => self.as_bytes().get(*index).map(|&byte| byte.into()),
        }
    }
}

impl<T: Pack> Pack for Box<T> {
    // Not forced inline: a box is how a type contains itself.
    #[inline]
    fn pack(&self, out: &mut Writer) {
        T::pack(self, out);
    }
    #[inline]
    fn unpack(input: &mut Reader) -> Self {
        Box::new(T::unpack(input))
    }
    fn shape() -> Shape {
        T::shape()
    }
    fn value(&self) -> Value {
        T::value(self)
    }
    fn field(&self, path: &[usize]) -> Option<i128> {
        T::field(self, path)
    }
}

impl<T: Pack> Pack for Option<T> {
    const RANKS: u64 = ranks::sum(&[1, T::RANKS], 2);

    #[inline(always)]
    fn pack(&self, out: &mut Writer) {
        self.is_some().pack(out);
        if let Some(inner) = self {
            inner.pack(out);
        }
    }
    #[inline(always)]
    fn unpack(input: &mut Reader) -> Self {
        if bool::unpack(input) { Some(T::unpack(input)) } else { None }
    }
    fn shape() -> Shape {
        Shape::optional(T::shape())
    }
    fn value(&self) -> Value {
        self.as_ref().map_or(Value::Null, |inner| inner.value().in_some())
    }
    fn field(&self, path: &[usize]) -> Option<i128> {
        match path {
            [] => Some(self.is_some().into()),
            [1, rest @ ..] => self.as_ref()?.field(rest),
            _ => None,
        }
    }
    #[inline(always)]
    fn rank_of(value: &Self) -> Option<u64> {
        value.as_ref().map_or(Some(0), |inner| Some(1 + T::rank_of(inner)?))
    }
    #[inline(always)]
    fn of_rank(rank: u64) -> Self {
        rank.checked_sub(1).map(T::of_rank)
    }
}

impl<T> Pack for std::marker::PhantomData<T> {
    const RANKS: u64 = 1;

    fn pack(&self, _: &mut Writer) {}
    fn unpack(_: &mut Reader) -> Self {
        Self
    }
    fn shape() -> Shape {
        <()>::shape()
    }
    fn value(&self) -> Value {
        ().value()
    }
    fn field(&self, _: &[usize]) -> Option<i128> {
        None
    }
    fn rank_of(_: &Self) -> Option<u64> {
        Some(0)
    }
    fn of_rank(_: u64) -> Self {
        Self
    }
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit, clippy::match_single_binding, reason = "the empty tuple")]
        impl<$($item: Pack),*> Pack for ($($item,)*) {
            const RANKS: u64 = ranks::product(&[$($item::RANKS),*]);

            #[inline(always)]
            fn pack(&self, out: &mut Writer) {
                $(self.$index.pack(out);)*
            }
            #[inline(always)]
            fn unpack(input: &mut Reader) -> Self {
                ($($item::unpack(input),)*)
            }
            fn shape() -> Shape {
                Shape::Tuple(vec![$($item::shape()),*])
            }
            fn value(&self) -> Value {
                Value::Tuple(vec![$(self.$index.value()),*])
            }
            fn field(&self, path: &[usize]) -> Option<i128> {
                match path {
                    $([$index, rest @ ..] => self.$index.field(rest),)*
                    _ => None,
                }
            }
            #[inline(always)]
            fn rank_of(value: &Self) -> Option<u64> {
                Some(ranks::join([$($item::rank_of(&value.$index)?),*], [$($item::RANKS),*]))
            }
            #[inline(always)]
            fn of_rank(rank: u64) -> Self {
                let fields = ranks::split(rank, [$($item::RANKS),*]);
                ($($item::of_rank(fields[$index]),)*)
            }
        }
    )*};
}

/// Calls a macro with the fields of each tuple that can be part of a state, but for the empty one.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $implement! {
            (A 0)
            (A 0, B 1)
            (A 0, B 1, C 2)
            (A 0, B 1, C 2, D 3)
            (A 0, B 1, C 2, D 3, E 4)
            (A 0, B 1, C 2, D 3, E 4, F 5)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
            (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
        }
    };
}
pub(crate) use for_each_tuple;

tuples!(());
for_each_tuple!(tuples);
