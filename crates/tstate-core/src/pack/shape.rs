//! The one description of a state's fields, which serves expressions, statistics and a checkpoint's identity.

use std::cell::RefCell;

use super::bits_for;

pub(super) const CHAR_BITS: u32 = 21;

/// The fields of a state type.
///
/// A *path* picks one number out of a state, by one index for each level of nesting. Each variant says what an index
/// selects, and which number a path that ends there gives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Gives 0 or 1.
    Bool,
    /// Gives the integer.
    Int {
        /// The least value.
        min: i128,
        /// The greatest value.
        max: i128,
    },
    /// Gives the code point.
    Char,
    /// A string. Gives its length in bytes; an index selects a byte.
    Text,
    /// Named fields, which an index selects by position.
    Struct(Vec<(String, Shape)>),
    /// Unnamed fields, which an index selects. A struct or variant with just one takes that field's shape instead.
    Tuple(Vec<Shape>),
    /// Variants and their contents. Gives the variant's position; an index enters that variant, if the value is one.
    /// An `Option` has the variants `None` and `Some`.
    Enum(Vec<(String, Shape)>),
    /// A fixed number of items. Gives the length; an index selects an item.
    Array(Box<Shape>, usize),
    /// Any number of items. Gives the length; an index selects an item.
    List(Box<Shape>),
    /// As a list, in ascending order. A bag has this shape too, and repeats its items.
    Set(Box<Shape>),
    /// As a set of (key, value) tuples.
    Map(Box<Shape>, Box<Shape>),
    /// Nothing that a path can enter, such as a type inside itself.
    Opaque,
}

impl Shape {
    pub(super) fn optional(inner: Self) -> Self {
        Self::Enum(vec![("None".into(), Self::Tuple(Vec::new())), ("Some".into(), inner)])
    }

    /// Text that differs whenever the shape does. Checkpoints hold it, so its form never changes.
    pub(crate) fn signature(&self) -> String {
        let named = |parts: &[(String, Self)], separator| {
            let part =
                |(name, shape): &(String, Self)| format!("{}:{}", serde_json::Value::from(&**name), shape.signature());
            parts.iter().map(part).collect::<Vec<_>>().join(separator)
        };
        match self {
            Self::Bool => "bool".into(),
            Self::Int { min, max } => format!("{min}..={max}"),
            Self::Char => "char".into(),
            Self::Text => "text".into(),
            Self::Struct(fields) => format!("{{{}}}", named(fields, ",")),
            Self::Tuple(fields) => format!("({})", fields.iter().map(Self::signature).collect::<Vec<_>>().join(",")),
            Self::Enum(variants) => format!("<{}>", named(variants, "|")),
            Self::Array(item, len) => format!("[{};{len}]", item.signature()),
            Self::List(item) => format!("[{}]", item.signature()),
            Self::Set(item) => format!("set[{}]", item.signature()),
            Self::Map(key, value) => format!("map[{},{}]", key.signature(), value.signature()),
            Self::Opaque => "?".into(),
        }
    }

    /// The most bits that a derived `Pack` writes for this shape, or `u32::MAX` if there is no bound.
    pub(crate) fn max_bits(&self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { min, max } => u128::BITS - max.abs_diff(*min).leading_zeros(),
            Self::Char => CHAR_BITS,
            Self::Struct(fields) => fields.iter().map(|(_, shape)| shape.max_bits()).fold(0, u32::saturating_add),
            Self::Tuple(fields) => fields.iter().map(Self::max_bits).fold(0, u32::saturating_add),
            Self::Enum(variants) => {
                let widest = variants.iter().map(|(_, shape)| shape.max_bits()).max().unwrap_or(0);
                widest.saturating_add(bits_for(variants.len().saturating_sub(1) as u64))
            }
            Self::Array(item, len) => item.max_bits().saturating_mul((*len).try_into().unwrap_or(u32::MAX)),
            Self::Text | Self::List(_) | Self::Set(_) | Self::Map(..) | Self::Opaque => u32::MAX,
        }
    }
}

/// Builds the shape of `T`, or gives [`Shape::Opaque`] where `T` is met inside itself.
pub fn guard_recursion<T>(build: impl FnOnce() -> Shape) -> Shape {
    thread_local!(static OPEN: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) });
    let name = std::any::type_name::<T>();
    if OPEN.with_borrow(|open| open.contains(&name)) {
        return Shape::Opaque;
    }
    OPEN.with_borrow_mut(|open| open.push(name));
    let shape = build();
    OPEN.with_borrow_mut(Vec::pop);
    shape
}
