//! The derive macros of [tstate](https://docs.rs/tstate). Use them through that crate.

mod fields;
mod generics;
mod pack;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

/// Makes a struct or enum a state, or part of one.
///
/// `#[pack(min = …, max = …)]` on an integer field, or on an array or collection of integers, stores it in only the
/// bits that the range needs. Either bound may be left out, and each is a constant expression such as `N - 1`.
/// A value outside its range ends the run with an error.
#[proc_macro_derive(Pack, attributes(pack))]
pub fn derive_pack(input: TokenStream) -> TokenStream {
    pack::derive(&parse_macro_input!(input as DeriveInput)).unwrap_or_else(syn::Error::into_compile_error).into()
}
