//! Stateright's types have no packed form, but a state must implement `Pack` even if its system's layout packs it.

pub const NEEDS_ITS_ADAPTER: &str = "a Stateright state cannot be part of another state: only its adapter can pack it";

/// Implements `Pack` for a type that is never packed. `pack` says what an attempt does, and `value` shows the type.
macro_rules! unpackable {
    ([$($generics:tt)*] $type:ty, pack: $pack:expr, value: $value:expr) => {
        impl<$($generics)*> tstate::Pack for $type {
            fn pack(&self, _: &mut tstate::Writer) {
                $pack
            }

            fn unpack(_: &mut tstate::Reader) -> Self {
                panic!("{}", $crate::unpackable::NEEDS_ITS_ADAPTER)
            }

            fn shape() -> tstate::Shape {
                tstate::Shape::Opaque
            }

            fn value(&self) -> tstate::Value {
                let value: fn(&Self) -> tstate::Value = $value;
                value(self)
            }

            fn field(&self, _: &[usize]) -> Option<i128> {
                None
            }
        }
    };
}
pub(crate) use unpackable;
