//! A struct or enum read as a list of variants, with the `#[pack]` attributes checked.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Expr, Ident, Member, Result, Type};

const USAGE: &str = "write `#[pack(min = …, max = …)]`";

/// A variant of an enum, or the whole of a struct.
pub struct Variant<'a> {
    pub name: String,
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    pub named: bool,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub name: String,
    pub member: Member,
    /// The variable that [`Variant::pattern`] binds it to.
    pub binding: Ident,
    pub ty: &'a Type,
    pub attributes: &'a [Attribute],
    pub min: Option<Expr>,
    pub max: Option<Expr>,
}

impl Variant<'_> {
    /// Matches the variant and binds each field.
    pub fn pattern(&self) -> TokenStream {
        self.build(|field| {
            let binding = &field.binding;
            quote!(#binding)
        })
    }

    /// The variant with `value` for each field, evaluated in order.
    pub fn build(&self, value: impl Fn(&Field) -> TokenStream) -> TokenStream {
        let path = &self.path;
        let members = self.fields.iter().map(|f| &f.member);
        let values = self.fields.iter().map(value);
        quote!(#path { #(#members: #values),* })
    }
}

pub fn variants(input: &DeriveInput) -> Result<Vec<Variant<'_>>> {
    forbid_attribute(&input.attrs)?;
    match &input.data {
        Data::Struct(data) => Ok(vec![variant(&input.ident, quote!(Self), &data.fields)?]),
        Data::Enum(data) if data.variants.is_empty() => {
            Err(Error::new_spanned(&input.ident, "an enum with no variants cannot be a state; add a variant"))
        }
        Data::Enum(data) => (data.variants.iter())
            .map(|syn::Variant { attrs, ident, fields, .. }| {
                forbid_attribute(attrs)?;
                variant(ident, quote!(Self::#ident), fields)
            })
            .collect(),
        Data::Union(_) => Err(Error::new_spanned(&input.ident, "a union cannot be a state; use an enum")),
    }
}

fn forbid_attribute(attributes: &[Attribute]) -> Result<()> {
    match attributes.iter().find(|attribute| attribute.path().is_ident("pack")) {
        Some(attribute) => Err(Error::new_spanned(attribute, "`#[pack]` belongs on a field; move it to one")),
        None => Ok(()),
    }
}

fn variant<'a>(name: &Ident, path: TokenStream, fields: &'a syn::Fields) -> Result<Variant<'a>> {
    let name = name.unraw().to_string();
    let read = |(index, field): (usize, &'a syn::Field)| {
        let mut min = None;
        let mut max = None;
        for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("pack")) {
            attribute.meta.require_list().map_err(|_| Error::new_spanned(attribute, format!("no range; {USAGE}")))?;
            attribute.parse_nested_meta(|option| {
                let bound = match option.path.get_ident() {
                    Some(name) if name == "min" => &mut min,
                    Some(name) if name == "max" => &mut max,
                    _ => return Err(option.error(format!("unknown option; {USAGE}"))),
                };
                let value = option.value().map_err(|_| option.error(format!("this bound has no value; {USAGE}")))?;
                match bound.replace(value.parse::<Expr>()?) {
                    Some(_) => Err(option.error("this bound is given twice; remove one")),
                    None => Ok(()),
                }
            })?;
        }
        Ok(Field {
            name: field.ident.as_ref().map_or_else(|| format!("{name}.{index}"), |ident| ident.unraw().to_string()),
            member: field.ident.clone().map_or_else(|| Member::from(index), Member::Named),
            binding: format_ident!("__field{index}"),
            ty: &field.ty,
            attributes: &field.attrs,
            min,
            max,
        })
    };
    let named = matches!(fields, syn::Fields::Named(_)) && !fields.is_empty();
    let fields = fields.iter().enumerate().map(read).collect::<Result<_>>()?;
    Ok(Variant { name, path, named, fields })
}
