//! A function from one system's states to another's, as the untyped proofs take it.

use tstate_core::key::{Key, Keys};
use tstate_core::pack::Overflow;
use tstate_core::typed::Typed;
use tstate_core::{Error, System};

/// `map` as a function of packed states.
pub fn on_keys<S: System, T: System>(
    from: &Typed<S>,
    to: &Typed<T>,
    map: impl Fn(&S::State) -> T::State + Sync,
) -> impl Fn(Key, &mut Keys) -> Result<(), Error> + Sync {
    move |key, images| to.pack_all(&[map(&from.unpack(key))], &mut Overflow::default(), images)
}
