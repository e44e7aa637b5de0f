//! Impls for a type that a derive has refused, so that its uses add no errors to that one. The build
//! fails, so they never run.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Path, parse_quote};

use crate::options::Options;
use crate::report::Report;

fn krate(input: &DeriveInput) -> Path {
    Options::from_attributes(&input.attrs, &mut Report::default()).krate()
}

fn implement(input: &DeriveInput, name: &TokenStream, items: &TokenStream) -> TokenStream {
    let (ident, mut generics) = (&input.ident, input.generics.clone());
    generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    let (params, arguments, bounds) = generics.split_for_impl();
    quote!(impl #params #name for #ident #arguments #bounds { #items })
}

pub fn data(input: &DeriveInput) -> TokenStream {
    let krate = krate(input);
    let read = quote! {
        fn from_lua(_: #krate::Value<'_>) -> #krate::Result<Self> {
            ::core::unreachable!()
        }
    };
    let write = quote! {
        fn to_lua<'__slot>(&self, _: #krate::Slot<'__slot>) -> #krate::Result<#krate::Filled<'__slot>> {
            ::core::unreachable!()
        }
    };
    let read = implement(input, &quote!(#krate::FromLua), &read);
    let write = implement(input, &quote!(#krate::ToLua), &write);
    quote!(#read #write)
}

pub fn object(input: &DeriveInput) -> TokenStream {
    let krate = krate(input);
    let private = quote!(#krate::__private);
    let none = quote!(::core::option::Option::None);
    let described = quote! {
        const NAME: &'static ::core::primitive::str = "";
        const FIELDS: &'static [#private::Field] = &[];
        const MEMBERS: &'static [#private::Member] = &[];
        const IS_DATA: ::core::primitive::bool = false;
        const IS_WHOLE: ::core::primitive::bool = false;
        const IS_COPY: ::core::primitive::bool = false;
        const CLONE: ::core::option::Option<fn(&Self) -> Self> = #none;
        const EQUAL: ::core::option::Option<fn(&Self, &Self) -> ::core::primitive::bool> = #none;
        const DISPLAY: ::core::option::Option<fn(&Self) -> ::std::string::String> = #none;

        fn ty() -> &'static #private::Type {
            ::core::unreachable!()
        }
    };
    let described = implement(input, &quote!(#private::Struct), &described);
    let entity = implement(input, &quote!(#krate::LuaEntity), &quote!());
    let data = data(input);
    quote!(#data unsafe #described #entity)
}
