//! `#[derive(Pack)]`. A value is its variant's position, in as few bits as will do, then its fields in order.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Expr, Result, parse_quote};

use crate::fields::{Field, Variant, variants};
use crate::generics::{bounded, mentions};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let variants = variants(input)?;
    let is_enum = matches!(input.data, Data::Enum(_));
    let tag_bits = usize::BITS - (variants.len() - 1).leading_zeros();
    let tags: Vec<u64> = (0..variants.len() as u64).collect();
    let patterns: Vec<_> = variants.iter().map(Variant::pattern).collect();
    let paths: Vec<_> = variants.iter().map(|variant| &variant.path).collect();
    let tag = quote!(match self { #(#paths { .. } => #tags,)* });

    let packs = variants.iter().map(|variant| variant.fields.iter().map(pack).collect::<TokenStream>());
    let mut unpacks: Vec<_> = variants.iter().map(|variant| variant.build(unpack)).collect();
    let last_unpack = unpacks.pop();
    let other_tags = &tags[..tags.len() - 1];
    let shapes = variants.iter().map(|variant| contents(variant, quote!(::tstate::Shape), shape));
    let values = variants.iter().map(|variant| variant_value(variant, is_enum));
    let fields = variants.iter().map(variant_field);

    let (shape, field) = if is_enum {
        let names = variants.iter().map(|variant| &variant.name);
        let positions = 0..variants.len();
        let field = quote! {
            match (self, __path) {
                (_, []) => ::core::option::Option::Some(#tag as i128),
                #((#patterns, [#positions, __path @ ..]) => #fields,)*
                _ => ::core::option::Option::None,
            }
        };
        (quote!(::tstate::Shape::Enum(::std::vec![#((#names.into(), #shapes)),*])), field)
    } else {
        (quote!(#(#shapes)*), quote!(match self { #(#patterns => #fields,)* }))
    };
    let code = (tag_bits <= 8 && variants.iter().all(|variant| variant.fields.is_empty())).then(|| {
        quote! {
            const CODE_BITS: ::core::option::Option<u32> = ::core::option::Option::Some(#tag_bits);

            #[inline(always)]
            fn code(&self) -> u8 {
                (#tag) as u8
            }
        }
    });

    let ranks = ranks(&variants);

    let name = &input.ident;
    let types = variants.iter().flat_map(|variant| &variant.fields).map(|field| field.ty);
    let generics = bounded(&input.generics, types, &parse_quote!(::tstate::Pack));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    // The constants inside the methods are evaluated only by a full build. These let `cargo check` refuse a range too.
    let ranges = variants.iter().flat_map(|variant| &variant.fields).filter_map(bounds);
    let ranges =
        ranges.filter(|range| input.generics.params.is_empty() && !mentions(range.clone(), &|name| name == "Self"));
    Ok(quote! {
        #(const _: &::tstate::internal::Bounds = #ranges;)*

        #[automatically_derived]
        impl #impl_generics ::tstate::Pack for #name #type_generics #where_clause {
            #code
            #ranks

            #[inline(always)]
            fn pack(&self, __out: &mut ::tstate::Writer<'_>) {
                __out.write(#tag, #tag_bits);
                match self { #(#patterns => { #packs })* }
            }

            #[inline(always)]
            fn unpack(__input: &mut ::tstate::Reader<'_>) -> Self {
                match __input.read(#tag_bits) { #(#other_tags => #unpacks,)* _ => #last_unpack }
            }

            fn shape() -> ::tstate::Shape {
                ::tstate::internal::guard_recursion::<Self>(|| #shape)
            }

            fn value(&self) -> ::tstate::Value {
                match self { #(#patterns => #values,)* }
            }

            fn field(&self, __path: &[usize]) -> ::core::option::Option<i128> {
                #field
            }
        }
    })
}

/// Numbers the values: one variant after another, and within each, as its fields' ranks are the digits of a number.
fn ranks(variants: &[Variant]) -> TokenStream {
    let module = quote!(::tstate::internal::ranks);
    let counts = |variant: &Variant| {
        let counts = variant.fields.iter().map(|field| match (field.ty, bounds(field)) {
            (ty, Some(bounds)) => quote!(::tstate::internal::Bounds::ranks::<#ty>(#bounds)),
            (ty, None) => quote!(<#ty as ::tstate::Pack>::RANKS),
        });
        quote!([#(#counts),*])
    };
    let start = |position: usize| quote!(const { #module::sum(<Self as ::tstate::Pack>::VARIANT_RANKS, #position) });
    let mut ranks_of = Vec::new();
    let mut values = Vec::new();
    for (position, variant) in variants.iter().enumerate() {
        let pattern = variant.pattern();
        let counts = counts(variant);
        let first = start(position);
        let digits = variant.fields.iter().map(|field @ Field { ty, binding, .. }| match bounds(field) {
            Some(bounds) => quote!(<#ty as ::tstate::internal::Bounded>::rank_within(#binding, #bounds)?),
            None => quote!(<#ty as ::tstate::Pack>::rank_of(#binding)?),
        });
        ranks_of.push(quote!(#pattern => #module::join([#(#digits),*], const { #counts }) + #first,));
        let bindings = variant.fields.iter().map(|field| &field.binding);
        let value = variant.build(|field @ Field { ty, binding, .. }| match bounds(field) {
            Some(bounds) => quote!(<#ty as ::tstate::internal::Bounded>::of_rank_within(#binding, #bounds)),
            None => quote!(<#ty as ::tstate::Pack>::of_rank(#binding)),
        });
        let end = start(position + 1);
        let guard = (position + 1 < variants.len()).then(|| quote!(if __rank < #end));
        values.push(quote!(() #guard => {
            let [#(#bindings),*] = #module::split(__rank - #first, const { #counts });
            #value
        }));
    }
    let all_counts = variants.iter().map(counts);
    let total = variants.len();
    quote! {
        const VARIANT_RANKS: &'static [u64] = &[#(#module::product(&#all_counts)),*];
        const RANKS: u64 = #module::sum(<Self as ::tstate::Pack>::VARIANT_RANKS, #total);

        #[inline(always)]
        fn rank_of(__value: &Self) -> ::core::option::Option<u64> {
            ::core::option::Option::Some(match __value { #(#ranks_of)* })
        }

        #[inline(always)]
        fn of_rank(__rank: u64) -> Self {
            match () { #(#values)* }
        }
    }
}

/// The field's range as a constant, if it has one.
fn bounds(field: &Field) -> Option<TokenStream> {
    let Field { name, ty, min, max, .. } = field;
    let bound = |bound: &Option<Expr>| match bound {
        Some(bound) => quote!(::core::option::Option::Some((#bound) as i128)),
        None => quote!(::core::option::Option::None),
    };
    let low = bound(min);
    let high = bound(max);
    (min.is_some() || max.is_some()).then(|| {
        quote_spanned! {ty.span()=>
            &const {
                match ::tstate::internal::Bounds::of::<#ty>(#name, #low, #high) {
                    ::core::result::Result::Ok(__bounds) => __bounds,
                    ::core::result::Result::Err(__advice) => ::core::panic!("{}", __advice),
                }
            }
        }
    })
}

fn pack(field: &Field) -> TokenStream {
    let Field { ty, binding, .. } = field;
    match bounds(field) {
        Some(bounds) => quote!(<#ty as ::tstate::internal::Bounded>::pack_within(#binding, #bounds, __out);),
        None => quote!(<#ty as ::tstate::Pack>::pack(#binding, __out);),
    }
}

fn unpack(field: &Field) -> TokenStream {
    let ty = field.ty;
    match bounds(field) {
        Some(bounds) => quote!(<#ty as ::tstate::internal::Bounded>::unpack_within(#bounds, __input)),
        None => quote!(<#ty as ::tstate::Pack>::unpack(__input)),
    }
}

fn shape(field: &Field) -> TokenStream {
    let ty = field.ty;
    match bounds(field) {
        Some(bounds) => quote!(<#ty as ::tstate::internal::Bounded>::shape_within(#bounds)),
        None => quote!(<#ty as ::tstate::Pack>::shape()),
    }
}

/// A variant's fields as a `Shape` or a `Value`, which `kind` names. A lone unnamed field stands for the whole.
fn contents(variant: &Variant, kind: TokenStream, part: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let names = variant.fields.iter().map(|field| &field.name);
    let parts = variant.fields.iter().map(part);
    match variant.fields.len() {
        _ if variant.named => quote!(#kind::Struct(::std::vec![#((#names.into(), #parts)),*])),
        1 => quote!(#(#parts)*),
        _ => quote!(#kind::Tuple(::std::vec![#(#parts),*])),
    }
}

fn variant_value(variant: &Variant, is_enum: bool) -> TokenStream {
    let name = &variant.name;
    let contents = contents(
        variant,
        quote!(::tstate::Value),
        |Field { ty, binding, .. }| quote!(<#ty as ::tstate::Pack>::value(#binding)),
    );
    match (is_enum, variant.fields.is_empty()) {
        (_, true) => quote!(::tstate::Value::Name(#name.into())),
        (true, false) => quote!(::tstate::Value::Variant(#name.into(), ::std::boxed::Box::new(#contents))),
        (false, false) => contents,
    }
}

fn variant_field(variant: &Variant) -> TokenStream {
    let lookups =
        variant.fields.iter().map(|Field { ty, binding, .. }| quote!(<#ty as ::tstate::Pack>::field(#binding, __path)));
    if !variant.named && variant.fields.len() == 1 {
        return quote!(#(#lookups)*);
    }
    let positions = 0..variant.fields.len();
    quote!(match __path { #([#positions, __path @ ..] => #lookups,)* _ => ::core::option::Option::None })
}
