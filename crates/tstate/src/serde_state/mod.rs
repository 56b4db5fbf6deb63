//! States whose type has serde's traits in place of `Pack`.

mod describe;

use std::ops::{Deref, DerefMut};

use bincode::config::standard;
use bincode::serde::{decode_from_slice, encode_to_vec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Pack, Reader, Shape, Value, Writer};

/// Makes a serde type a state, or part of one. It needs the `serde` feature.
///
/// ```
/// use tstate::{Serde, Sink, System};
///
/// struct Stack;
///
/// impl System for Stack {
///     type State = Serde<std::collections::LinkedList<u8>>;
///
///     fn init(&self, out: &mut Sink<Self::State>) {
///         out.push(Serde([1, 2].into()));
///     }
///
///     fn succ(&self, state: &Self::State, out: &mut Sink<Self::State>) {
///         let mut next = state.clone();
///         if next.pop_back().is_some() {
///             out.step("pop", next);
///         }
///     }
/// }
/// ```
///
/// Traces and JSON show the value with its named fields. Expressions cannot read them: declare propositions instead.
///
/// # Errors
/// Equal values must encode alike, and different ones differently. So each value is decoded again as it is packed, and
/// the run ends with [`ErrorKind::OutOfRange`](crate::ErrorKind::OutOfRange) if it does not come back equal, as with
/// `#[serde(skip)]`, or then encodes differently, as a `HashMap` soon does. The comparison is the type's own `Eq`.
///
/// The run also ends if two equal values are seen with different bytes, as in an `IndexSet`. That check is a sample: the
/// first 256 values (fewer if they are long) are compared in pairs, and each value of up to 1 KiB with a recent one that
/// has the same bytes in another order. A pair that it misses counts as two states, which raises the counts.
///
/// # Cost
/// Two encodings and one or two decodings for every successor, and at least a byte a field. Prefer `#[derive(Pack)]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Serde<T>(pub T);

impl<T> Deref for Serde<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Serde<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Serialize + DeserializeOwned + Eq> Pack for Serde<T> {
    fn pack(&self, out: &mut Writer) {
        match audited_bytes(&self.0, out) {
            Ok(bytes) => bytes.pack(out),
            Err(cause) => out.reject(format!("a `{}` cannot be stored: {cause}", std::any::type_name::<T>())),
        }
    }

    fn unpack(input: &mut Reader) -> Self {
        Self(decode_from_slice(&Vec::unpack(input), standard()).expect("these bytes were decoded when packed").0)
    }

    fn shape() -> Shape {
        Shape::Opaque
    }

    fn value(&self) -> Value {
        describe::describe(&self.0)
    }

    fn field(&self, _: &[usize]) -> Option<i128> {
        None
    }
}

fn audited_bytes<T: Serialize + DeserializeOwned + Eq>(value: &T, out: &Writer) -> Result<Vec<u8>, String> {
    const PLAIN: &str = "remove serde's `flatten`, `untagged`, `tag` and `skip_serializing_if`, or derive `Pack`";
    let encode =
        |value| encode_to_vec(value, standard()).map_err(|cause| format!("encoding failed ({cause}); {PLAIN}"));
    let bytes = encode(value)?;
    let (copy, _): (T, _) =
        decode_from_slice(&bytes, standard()).map_err(|cause| format!("decoding failed ({cause}); {PLAIN}"))?;
    if copy != *value {
        return Err("it decodes as another value, so different states could be merged; serialise every field".into());
    }
    if encode(&copy)? != bytes {
        return Err("equal values encode differently; use `BTreeMap` or `BTreeSet` for a hash collection".into());
    }
    let is_equal = |other: &[u8]| decode_from_slice(other, standard()).is_ok_and(|(other, _): (T, _)| other == *value);
    if out.has_twin(std::any::type_name::<T>(), &bytes, &is_equal) {
        let advice = "use `BTreeMap` or `BTreeSet` for a collection that remembers its order of insertion";
        return Err(format!("an equal value had other bytes, so one state would count as several; {advice}"));
    }
    Ok(bytes)
}
