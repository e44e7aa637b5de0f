//! The impls of a data type.

use std::ffi::CString;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Ident, LitStr, Path, parse_quote};

use super::entity::{codec_with, impl_struct, property};
use super::{local, scoped};
use crate::model::Via;
use crate::model::data::{Body, Data, Field, Form, Tagging, Variant};

pub fn expand(data: &Data) -> TokenStream {
    let Data { krate, ident, name, .. } = data;
    let (value, slot) = (local("value"), local("slot"));
    let (read, write) = match &data.form {
        Form::Struct { body, has_default } => {
            let record = Record { krate, body, path: quote!(Self), name: name.value(), tag: None };
            let (pattern, write) = (record.pattern(), record.write());
            (record.read(*has_default), quote!(let #pattern = *self; #write))
        }
        Form::Enum(tagging, variants) => Enum { krate, name, tagging, variants }.conversions(),
    };
    let fit = match &data.form {
        Form::Struct { body, .. } => {
            body.newtype().filter(|field| matches!(field.via, Via::Traits))
        }
        Form::Enum(..) => None,
    };
    let fit = fit.map(|field| {
        let codec = codec(krate, field);
        quote!(fn fit(#value: #krate::Value<'_>) -> #krate::__private::Fit { (#codec.fit)(#value) })
    });

    let mut generics = data.generics.clone();
    for param in generics.type_params_mut() {
        param.bounds.extend::<[syn::TypeParamBound; 2]>([
            parse_quote!(#krate::FromLua),
            parse_quote!(#krate::ToLua),
        ]);
    }
    let (params, arguments, bounds) = generics.split_for_impl();
    let (lens, described) = match described(data) {
        Some(described) => (quote!(StructLens), described),
        None => (quote!(Plain), TokenStream::new()),
    };
    let items = quote! {
        impl #params #krate::FromLua for #ident #arguments #bounds {
            fn from_lua(#value: #krate::Value<'_>) -> #krate::Result<Self> {
                #read
            }

            #fit

            fn accepts() -> #krate::__private::Shape {
                #krate::__private::Shape::Named(#name)
            }
        }

        impl #params #krate::ToLua for #ident #arguments #bounds {
            fn to_lua<'__slot>(&self, #slot: #krate::Slot<'__slot>) -> #krate::Result<#krate::Filled<'__slot>> {
                #write
            }
        }

        impl #params #krate::__private::Live for #ident #arguments #bounds {
            type Lens = #krate::__private::#lens<Self>;
        }

        #described
    };
    scoped(krate, data.is_deprecated, items)
}

/// For a struct that a live view can show, its descriptor. A generic type can have no static.
fn described(data: &Data) -> Option<TokenStream> {
    let Data { krate, ident, name, .. } = data;
    let Form::Struct { body, .. } = &data.form else { return None };
    if body.newtype().is_some() || !data.generics.params.is_empty() {
        return None;
    }
    let fields = body.fields.iter().map(|field| {
        let (ty, codec) = (&field.ty, codec(krate, field));
        let plain = quote!(#krate::__private::FieldOf::coded(|| #codec));
        let access = match field.via {
            Via::Traits => quote!((&&&#krate::__private::Probe::<#ty>::NEW).field_or(#plain)),
            Via::Sequence(_) => quote!(#krate::__private::sequence::<#ty>()),
            Via::With(_) => plain,
        };
        property(krate, (&field.member, ty), &field.name, false, &access)
    });
    let items = quote! {
        const MEMBERS: &'static [#krate::__private::Member] = &[];
        const IS_DATA: ::core::primitive::bool = true;
        const IS_WHOLE: ::core::primitive::bool = false;
    };
    Some(impl_struct(krate, ident, name, fields, &items))
}

fn codec(krate: &Path, Field { ty, via, .. }: &Field) -> TokenStream {
    match via.module(krate) {
        Some(module) => codec_with(krate, ty, &module, false),
        None => quote!(#krate::__private::codec::<#ty>()),
    }
}

fn c_string(text: &LitStr) -> Literal {
    Literal::c_string(&CString::new(text.value()).expect("names were checked for NUL"))
}

fn byte_string(text: &LitStr) -> Literal {
    Literal::byte_string(text.value().as_bytes())
}

/// A struct or a variant. The code reads `__value`, or writes `__slot` from its `pattern`.
struct Record<'a> {
    krate: &'a Path,
    body: &'a Body,
    path: TokenStream,
    name: String,
    /// The key that names the variant, and that name.
    tag: Option<(&'a LitStr, &'a LitStr)>,
}

impl Record<'_> {
    fn locals(&self) -> Vec<Ident> {
        (0..self.body.fields.len()).map(|n| local(format_args!("field{n}"))).collect()
    }

    /// A newtype crosses as its field, unless it needs a table for its tag.
    fn transparent(&self) -> Option<&Field> {
        self.body.newtype().filter(|_| self.tag.is_none())
    }

    fn pattern(&self) -> TokenStream {
        let (path, locals) = (&self.path, self.locals());
        let members = self.body.fields.iter().map(|field| &field.member);
        quote!(#path { #(#members: ref #locals,)* .. })
    }

    fn keys(&self) -> TokenStream {
        let Self { krate, body, name, .. } = self;
        let names = body.fields.iter().map(|field| &field.name).filter(|_| !body.is_positional);
        let positions = if body.is_positional { body.fields.len() } else { 0 };
        let lenient = body.lenient;
        let tag = match self.tag {
            Some((key, _)) => quote!(::core::option::Option::Some(#key)),
            None => quote!(::core::option::Option::None),
        };
        quote! {
            (const {
                &#krate::__private::Fields {
                    name: #name, names: &[#(#names),*], positions: #positions, tag: #tag, lenient: #lenient,
                }
            })
        }
    }

    /// The value, given an expression for each field that is not skipped.
    fn construct(&self, values: impl Iterator<Item = TokenStream>) -> TokenStream {
        let path = &self.path;
        let members = self.body.fields.iter().map(|field| &field.member);
        let skipped = self.body.skipped.iter().map(|(member, default)| quote!(#member: #default));
        quote!(::core::result::Result::Ok(#path { #(#members: #values,)* #(#skipped,)* }))
    }

    fn read(&self, has_default: bool) -> TokenStream {
        let Self { krate, body, .. } = self;
        let (value, reader, found, this) =
            (local("value"), local("reader"), local("found"), local("this"));
        if let Some(field) = self.transparent() {
            let codec = codec(krate, field);
            return self.construct([quote!((#codec.read)(#value)?)].into_iter());
        }
        let fields = body.fields.iter().enumerate().map(|(n, field)| {
            let codec = codec(krate, field);
            let read = match &field.default {
                None => quote!(#reader.field(#n, #codec.read)?),
                Some(default) => quote!(match #reader.optional(#n, #codec.read)? {
                    ::core::option::Option::Some(#found) => #found,
                    ::core::option::Option::None => #default,
                }),
            };
            let member = &field.member;
            match (has_default, &field.default) {
                (false, _) => read,
                (true, Some(_)) => quote!(#this.#member = #read;),
                (true, None) => quote! {
                    if let ::core::option::Option::Some(#found) = #reader.optional(#n, #codec.read)? {
                        #this.#member = #found;
                    }
                },
            }
        });
        let result = match has_default {
            false => self.construct(fields),
            true => quote!({
                let mut #this = <Self as ::core::default::Default>::default();
                #(#fields)*
                ::core::result::Result::Ok(#this)
            }),
        };
        let keys = self.keys();
        quote!(#keys.read(#value, |#reader| #result))
    }

    fn write(&self) -> TokenStream {
        let Self { krate, body, .. } = self;
        let (slot, record, locals) = (local("slot"), local("record"), self.locals());
        let writes = body.fields.iter().zip(&locals).map(|(field, local)| {
            let codec = codec(krate, field);
            quote!((#codec.write)(#local, #slot))
        });
        if self.transparent().is_some() {
            return writes.collect();
        }
        let steps =
            writes.enumerate().map(|(n, write)| quote!(#record.field(#n, |#slot| #write)?;));
        let tag = self.tag.map(|(_, variant)| {
            let (n, variant) = (locals.len(), c_string(variant));
            quote!(#record.field(#n, |#slot| #slot.put_literal(#variant))?;)
        });
        let keys = self.keys();
        quote!(#keys.write(#slot, |#record| { #tag #(#steps)* ::core::result::Result::Ok(()) }))
    }
}

struct Enum<'a> {
    krate: &'a Path,
    name: &'a LitStr,
    tagging: &'a Tagging,
    variants: &'a [Variant],
}

impl Enum<'_> {
    fn record<'a>(&'a self, variant: &'a Variant) -> Record<'a> {
        let Variant { ident, name, body } = variant;
        let tag = match self.tagging {
            Tagging::Key(key) => Some((key, name)),
            _ => None,
        };
        let name = format!("{} '{}'", self.name.value(), name.value());
        Record { krate: self.krate, body, path: quote!(Self::#ident), name, tag }
    }

    /// Whether the variant crosses as its name.
    fn is_string(&self, variant: &Variant) -> bool {
        variant.body.fields.is_empty()
            && matches!(self.tagging, Tagging::Strings | Tagging::Untagged)
    }

    fn conversions(&self) -> (TokenStream, TokenStream) {
        let slot = local("slot");
        let arms = self.variants.iter().map(|variant| {
            let (record, ident, name) =
                (self.record(variant), &variant.ident, c_string(&variant.name));
            let write = match self.tagging {
                Tagging::Integers => quote!(#slot.put(Self::#ident as ::core::primitive::i128)),
                _ if self.is_string(variant) => quote!(#slot.put_literal(#name)),
                _ => record.write(),
            };
            let pattern = record.pattern();
            quote!(#pattern => #write,)
        });
        (self.read(), quote!(match *self { #(#arms)* }))
    }

    /// Code that reads one of `variants` by its name.
    fn read_string(&self, variants: &[Variant]) -> TokenStream {
        let Self { krate, name, .. } = self;
        let value = local("value");
        let names = variants.iter().map(|variant| &variant.name);
        let bytes = names.clone().map(byte_string);
        let values =
            variants.iter().map(|variant| self.record(variant).construct(std::iter::empty()));
        quote! {
            match #value.as_bytes() {
                #(::core::result::Result::Ok(#bytes) => #values,)*
                _ => ::core::result::Result::Err(#krate::__private::unknown_variant(#value, #name, &[#(#names),*])),
            }
        }
    }

    fn read(&self) -> TokenStream {
        let Self { krate, name, variants, .. } = self;
        let (value, n) = (local("value"), local("n"));
        let names = variants.iter().map(|variant| &variant.name);
        let numbers = 0..variants.len();
        match self.tagging {
            Tagging::Strings => self.read_string(variants),
            Tagging::Integers => {
                let idents: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
                quote! {
                    let #n = &[#((#names, Self::#idents as ::core::primitive::i128)),*];
                    match #krate::__private::read_discriminant(#value, #name, #n)? {
                        #(#numbers => ::core::result::Result::Ok(Self::#idents),)*
                        _ => ::core::unreachable!(),
                    }
                }
            }
            Tagging::Key(key) => {
                let key = c_string(key);
                let reads = variants.iter().map(|variant| self.record(variant).read(false));
                quote! {
                    #krate::__private::read_variant(#value, #name, #key, &[#(#names),*], |#n, #value| match #n {
                        #(#numbers => #reads,)*
                        _ => ::core::unreachable!(),
                    })
                }
            }
            Tagging::Untagged => {
                let forms = variants.iter().map(|variant| {
                    let (record, name) = (self.record(variant), &variant.name);
                    let fit = match record.transparent().map(|field| codec(krate, field)) {
                        Some(codec) => quote!(#codec.fit),
                        None => quote!(|_| #krate::__private::Fit::No),
                    };
                    let read = match self.is_string(variant) {
                        true => self.read_string(std::slice::from_ref(variant)),
                        false => record.read(false),
                    };
                    quote!((#name, #fit, |#value| #read))
                });
                quote!(#krate::__private::untagged(#value, #name, &[#(#forms),*]))
            }
        }
    }
}
