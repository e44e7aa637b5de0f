//! What editors are told: doc comments, defaults and shapes. None of it can fail to compile.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{LitStr, Path, Type};

use crate::model::Via;
use crate::model::data::{Body, Data, Form, Tagging, Variant};

/// A `Note`. `shape` is an expression for a `fn() -> Shape`.
pub fn note(krate: &Path, doc: &TokenStream, shape: &TokenStream) -> TokenStream {
    quote!(#krate::__private::Note { doc: #doc, shape: #shape })
}

/// An expression for the `fn() -> Shape` of a field or a constant.
pub fn shape(krate: &Path, ty: &Type, via: &Via) -> TokenStream {
    match via {
        Via::Traits => quote!(<#krate::__private::Probe<#ty>>::GIVES),
        Via::With(_) => quote!(#krate::__private::Shape::any),
        Via::Sequence => quote!(#krate::__private::Shape::sequence),
    }
}

/// An expression for the `Shape` of a data type.
pub fn data_shape(Data { krate, name, doc, form, .. }: &Data) -> TokenStream {
    let form = match form {
        Form::Struct { body, has_default } => record(krate, body, *has_default, None),
        Form::Enum(tagging, variants) => {
            let variants = variants.iter().map(|Variant { ident, name, doc, body }| {
                let shape = match tagging {
                    Tagging::Integers => {
                        quote!(#krate::__private::Shape::Integer(Self::#ident as ::core::primitive::i128))
                    }
                    Tagging::Key(key) => record(krate, body, false, Some((key, name))),
                    _ if body.fields.is_empty() => quote!(#krate::__private::Shape::Text(#name)),
                    _ => record(krate, body, false, None),
                };
                part(krate, name, doc, &shape, None)
            });
            quote!(#krate::__private::Shape::Choice(::std::vec![#(#variants),*]))
        }
    };
    quote!(#krate::__private::data_shape::<Self>(#name, #doc, || #form))
}

/// `tag` is the key that names the variant, and that name.
fn record(
    krate: &Path,
    body: &Body,
    has_default: bool,
    tag: Option<(&LitStr, &LitStr)>,
) -> TokenStream {
    if let (Some(field), None) = (body.newtype(), tag) {
        let shape = shape(krate, &field.ty, &field.via);
        return match has_default || field.default.is_some() {
            true => quote!(#krate::__private::Shape::Optional(::std::boxed::Box::new(#shape()))),
            false => quote!(#shape()),
        };
    }
    let tag = tag.into_iter().map(|(key, name)| {
        part(krate, key, &quote!(""), &quote!(#krate::__private::Shape::Text(#name)), None)
    });
    let fields = body.fields.iter().map(|field| {
        let shape = shape(krate, &field.ty, &field.via);
        let default = field.default.as_ref().map(|own| own.text());
        let default = default.or(has_default.then(String::new));
        part(krate, &field.name, &field.doc, &quote!(#shape()), default)
    });
    let parts = tag.chain(fields);
    quote!(#krate::__private::Shape::Record(::std::vec![#(#parts),*]))
}

fn part(
    krate: &Path,
    name: &LitStr,
    doc: &TokenStream,
    shape: &TokenStream,
    default: Option<String>,
) -> TokenStream {
    let default = match default {
        Some(text) => quote!(::core::option::Option::Some(#text)),
        None => quote!(::core::option::Option::None),
    };
    quote!(#krate::__private::part(#name, #doc, #shape, #default))
}
