//! `#[derive(Symmetric)]`. Each field does the work, under the marks of its `#[symmetric]` attribute.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Error, LitStr, Result, parse_quote};

use crate::fields::{Field, Variant, variants};
use crate::generics::bounded;

const USAGE: &str = "write `#[symmetric(id = \"…\")]`, `#[symmetric(index = \"…\")]` or `#[symmetric(fixed)]`";

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let variants = variants(input)?;
    let (is_enum, inner) = match &input.data {
        Data::Enum(data) => (true, data.variants.iter().flat_map(|variant| &variant.attrs).collect()),
        _ => (false, Vec::new()),
    };
    if let Some(misplaced) = input.attrs.iter().chain(inner).find(|attribute| is_ours(attribute)) {
        return Err(Error::new_spanned(misplaced, "`#[symmetric]` belongs on a field; move it to one"));
    }
    let mut renames = Vec::new();
    let mut signs = Vec::new();
    let mut locates = Vec::new();
    let mut marked_types = Vec::new();
    let mut fixed_types = Vec::new();
    for (tag, variant) in variants.iter().enumerate() {
        let mut renamed = Vec::new();
        let mut digests = Vec::new();
        for (position, field) in variant.fields.iter().enumerate() {
            let Field { ty, binding, member, .. } = field;
            let Some(marks) = marks(field)? else {
                renamed.push(quote!(#member: ::core::clone::Clone::clone(#binding)));
                fixed_types.push(*ty);
                continue;
            };
            marked_types.push(*ty);
            let methods = quote!(<#ty as ::tstate::Symmetric>);
            let salt = (tag as u64) << 32 | position as u64;
            renamed.push(quote!(#member: #methods::renamed(#binding, #marks, __renaming)));
            digests.push(quote!(#methods::sign(#binding, #marks, ::tstate::internal::mix(__context, #salt), __signer)));
            let steps = is_enum.then_some(tag).into_iter().chain(has_positions(variant).then_some(position));
            locates.push(quote! {
                if let ::core::option::Option::Some(__path) = __path.strip_prefix(&[#(#steps),*]) {
                    #methods::locate(#marks, __path, __place);
                }
            });
        }
        let pattern = variant.pattern();
        let path = &variant.path;
        let tag = tag as u64;
        renames.push(quote!(#pattern => #path { #(#renamed),* },));
        signs.push(quote!(#pattern => {
            let __digest = #tag;
            #(let __digest = ::tstate::internal::mix(__digest, #digests);)*
            __digest
        }));
    }

    let name = &input.ident;
    let mut generics = bounded(&input.generics, marked_types.into_iter(), &parse_quote!(::tstate::Symmetric));
    generics = bounded(&generics, fixed_types.into_iter(), &parse_quote!(::core::clone::Clone));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics ::tstate::Symmetric for #name #type_generics #where_clause {
            #[inline]
            fn renamed(&self, __marks: ::tstate::internal::Marks, __renaming: &::tstate::internal::Renaming<'_>) -> Self {
                __marks.forbid();
                match self { #(#renames)* }
            }

            #[inline]
            fn sign(&self, _: ::tstate::internal::Marks, __context: u64, __signer: &mut ::tstate::internal::Signer<'_>) -> u64 {
                match self { #(#signs)* }
            }

            fn locate(_: ::tstate::internal::Marks, __path: &[usize], __place: &mut ::tstate::internal::Place) {
                #(#locates)*
            }
        }
    })
}

fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("symmetric")
}

/// Whether a path has a step that picks a field. A lone unnamed field stands for the whole.
fn has_positions(variant: &Variant) -> bool {
    variant.named || variant.fields.len() > 1
}

/// The field's marks as a constant, or `None` if it is fixed.
fn marks(field: &Field) -> Result<Option<TokenStream>> {
    let mut index = Vec::<LitStr>::new();
    let mut id = None::<LitStr>;
    let mut fixed = false;
    for attribute in field.attributes.iter().filter(|attribute| is_ours(attribute)) {
        attribute.meta.require_list().map_err(|_| Error::new_spanned(attribute, format!("no mark; {USAGE}")))?;
        attribute.parse_nested_meta(|option| {
            let sort = || option.value().and_then(|value| value.parse()).map_err(|_| option.error(USAGE));
            match option.path.get_ident() {
                Some(name) if name == "index" => index.push(sort()?),
                Some(name) if name == "id" && id.is_none() => id = Some(sort()?),
                Some(name) if name == "id" => return Err(option.error("`id` is given twice; remove one")),
                Some(name) if name == "fixed" => fixed = true,
                _ => return Err(option.error(format!("unknown option; {USAGE}"))),
            }
            if fixed && (id.is_some() || !index.is_empty()) {
                return Err(option.error("a fixed field holds no id, so it takes no other mark"));
            }
            Ok(())
        })?;
    }
    let id = id.map_or(quote!(::core::option::Option::None), |id| quote!(::core::option::Option::Some(#id)));
    let name = &field.name;
    Ok((!fixed).then(|| quote!(::tstate::internal::Marks { field: #name, index: &[#(#index),*], id: #id })))
}
