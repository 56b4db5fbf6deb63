//! What a derived impl asks of a generic type's parameters.
//!
//! Asking `Pack` of each parameter is too much for `P::State` and too little for `BTreeSet<T>`. Asking it of each
//! field's type sends the compiler round in circles on types that contain each other. Such a circle must pass through
//! a pointer, so fields are asked as they are up to the first pointer, and by their type arguments beyond it.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{GenericArgument, Generics, Ident, Path, PathArguments, Type, WherePredicate, parse_quote};

/// `generics`, with the bounds under which each of `fields` implements `wanted`.
pub fn bounded<'a>(generics: &Generics, fields: impl Iterator<Item = &'a Type>, wanted: &Path) -> Generics {
    let parameters = generics.type_params().map(|parameter| &parameter.ident).collect();
    let mut needs = Needs { wanted, parameters, predicates: Vec::new() };
    fields.for_each(|ty| needs.pack(ty, false));
    let mut generics = generics.clone();
    generics.make_where_clause().predicates.extend(needs.predicates);
    generics
}

struct Needs<'a> {
    wanted: &'a Path,
    parameters: Vec<&'a Ident>,
    predicates: Vec<WherePredicate>,
}

impl Needs<'_> {
    fn pack(&mut self, ty: &Type, behind_pointer: bool) {
        let wanted = self.wanted;
        match ty {
            _ if !mentions(ty.to_token_stream(), &|name| self.parameters.contains(&name)) => {}
            Type::Array(array) => self.pack(&array.elem, behind_pointer),
            Type::Group(group) => self.pack(&group.elem, behind_pointer),
            Type::Paren(paren) => self.pack(&paren.elem, behind_pointer),
            Type::Tuple(tuple) => tuple.elems.iter().for_each(|item| self.pack(item, behind_pointer)),
            Type::Path(path) if path.qself.is_none() && !self.parameters.contains(&&path.path.segments[0].ident) => {
                let last = path.path.segments.last().expect("a path has a segment");
                let name = last.ident.to_string();
                let arguments = type_arguments(&last.arguments);
                if let ("BTreeSet" | "BTreeMap", Some(key)) = (name.as_str(), arguments.first()) {
                    self.predicates.push(parse_quote!(#key: ::core::cmp::Ord));
                }
                let is_pointer = matches!(name.as_str(), "Box" | "Vec" | "VecDeque" | "BTreeSet" | "BTreeMap");
                if name == "PhantomData" {
                    return;
                }
                if behind_pointer || is_pointer || name == "Option" {
                    arguments.iter().for_each(|argument| self.pack(argument, behind_pointer || is_pointer));
                } else {
                    self.predicates.push(parse_quote!(#ty: #wanted));
                }
            }
            _ => self.predicates.push(parse_quote!(#ty: #wanted)),
        }
    }
}

/// Whether `tokens` hold a name that is `wanted`.
pub fn mentions(tokens: TokenStream, wanted: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), wanted),
        TokenTree::Ident(name) => wanted(&name),
        _ => false,
    })
}

fn type_arguments(arguments: &PathArguments) -> Vec<&Type> {
    let PathArguments::AngleBracketed(list) = arguments else { return Vec::new() };
    list.args
        .iter()
        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
        .collect()
}
