//! The derive macros of [tstate](https://docs.rs/tstate). Use them through that crate: this one is internal, and
//! may change in any release.

mod fields;
mod generics;
mod pack;
mod symmetric;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct or enum a state, or part of one.
///
/// `#[pack(min = …, max = …)]` on an integer field, or on an array, tuple or collection of integers, stores it in only
/// the bits that the range needs. Either bound may be left out, and each is a constant expression such as `N - 1`.
/// A value outside its range ends the run with an error.
#[proc_macro_derive(Pack, attributes(pack))]
pub fn derive_pack(input: TokenStream) -> TokenStream {
    pack::derive(&parse_macro_input!(input as DeriveInput)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets symmetry reduction rename the ids in a state, or in part of one. The system declares each type of id by name.
///
/// | On a field | Says |
/// | --- | --- |
/// | `#[symmetric(id = "node")]` | Its integers are ids, also inside options, tuples, lists, sets and a map's values. |
/// | `#[symmetric(index = "node")]` | It is an array or list indexed by ids, or a map with ids as keys. Repeat `index` for each level of nesting. |
/// | `#[symmetric(fixed)]` | It holds no id, so its type needs only `Clone`. |
/// | nothing | Its type derives `Symmetric` too, or is a standard one. |
#[proc_macro_derive(Symmetric, attributes(symmetric))]
pub fn derive_symmetric(input: TokenStream) -> TokenStream {
    symmetric::derive(&parse_macro_input!(input as DeriveInput)).unwrap_or_else(syn::Error::into_compile_error).into()
}
