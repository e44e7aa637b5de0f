//! The impls of a data type.

use std::ffi::CString;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::{Generics, Ident, LitStr, Path, parse_quote};

use super::entity::{codec_with, impl_struct, property};
use super::{fallback, local, notes, scoped};
use crate::model::data::{Body, Data, Field, Form, Skipped, Tagging, Variant};
use crate::model::{Fallback, Via, mentions};

pub fn expand(data: &Data) -> TokenStream {
    let Data { krate, ident, name, .. } = data;
    let (value, slot) = (local("value"), local("slot"));
    let (read, write) = match &data.form {
        Form::Struct { body, has_default } => {
            let record = Record { krate, body, path: quote!(Self), name: name.value(), tag: None };
            let (pattern, write) = (record.pattern(), record.write());
            (record.read(has_default.then_some(ident)), quote!(let #pattern = *self; #write))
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

    let scale = local("scale");
    let weights = match &data.form {
        Form::Struct { body, .. } => vec![weigh(krate, body, quote!(Self))],
        Form::Enum(_, variants) => {
            let weigh =
                |Variant { ident, body, .. }: &Variant| weigh(krate, body, quote!(Self::#ident));
            variants.iter().map(weigh).collect()
        }
    };
    let shape = notes::data_shape(data);
    let generics = bounded(data);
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
                <Self as #krate::ToLua>::gives()
            }
        }

        impl #params #krate::ToLua for #ident #arguments #bounds {
            fn to_lua<'__slot>(&self, #slot: #krate::Slot<'__slot>) -> #krate::Result<#krate::Filled<'__slot>> {
                #write
            }

            fn weigh(&self, #scale: &mut #krate::__private::Scale) {
                #scale.fields_of::<Self>(|#scale| match *self { #(#weights)* })
            }

            fn gives() -> #krate::__private::Shape {
                #shape
            }
        }

        impl #params #krate::__private::Live for #ident #arguments #bounds {
            type Lens = #krate::__private::#lens<Self>;
        }

        #described
    };
    scoped(krate, &data.allows, items)
}

/// The type's generics, with what its fields need of each parameter.
fn bounded(data: &Data) -> Generics {
    let (krate, mut generics, bodies) = (&data.krate, data.generics.clone(), data.form.bodies());
    let fields = || bodies.iter().flat_map(|body| &body.fields);
    let has_default = matches!(data.form, Form::Struct { has_default: true, .. });
    let inferred = fields().filter(|field| matches!(field.default, Some(Fallback::Inferred)));
    let skipped =
        bodies.iter().flat_map(|body| &body.skipped).filter(|field| match field.default {
            None => !has_default,
            Some(ref default) => matches!(default, Fallback::Inferred),
        });
    let defaulted: Vec<_> = inferred.map(|own| &own.ty).chain(skipped.map(|own| &own.ty)).collect();

    let predicates = &mut generics.make_where_clause().predicates;
    for param in data.generics.type_params().map(|param| &param.ident) {
        let name = param.to_string();
        predicates.push(parse_quote!(#param: 'static));
        if fields().any(|field| matches!(field.via, Via::Traits) && mentions(&field.ty, &name)) {
            predicates.push(parse_quote!(#param: #krate::FromLua + #krate::ToLua));
        }
        for ty in defaulted.iter().filter(|ty| mentions(ty, &name)) {
            predicates.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    if has_default && !data.generics.params.is_empty() {
        predicates.push(parse_quote!(Self: ::core::default::Default));
    }
    generics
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
            Via::Sequence => quote!((#krate::__private::listed::<#ty>().field)()),
            Via::With(_) => plain,
        };
        // Editors learn of these fields from the type's own shape.
        let note = notes::note(krate, &quote!(""), &quote!(#krate::__private::Shape::any));
        property(krate, (&field.member, ty), &field.name, false, &access, &note)
    });
    let items = quote! {
        const MEMBERS: &'static [#krate::__private::Member] = &[];
        const IS_DATA: ::core::primitive::bool = true;
        const IS_WHOLE: ::core::primitive::bool = false;
    };
    Some(impl_struct(krate, ident, name, fields, &items))
}

fn codec(krate: &Path, Field { ty, via, .. }: &Field) -> TokenStream {
    match via {
        Via::Traits => quote!(#krate::__private::codec::<#ty>()),
        Via::With(module) => codec_with(krate, ty, module, false),
        Via::Sequence => quote!(#krate::__private::listed::<#ty>().codec),
    }
}

/// The match arm that weighs the fields of the struct or the variant at `path`.
fn weigh(krate: &Path, body: &Body, path: TokenStream) -> TokenStream {
    let record = Record { krate, body, path, name: String::new(), tag: None };
    let (pattern, locals, scale) = (record.pattern(), record.locals(), local("scale"));
    let codecs = body.fields.iter().map(|field| codec(krate, field));
    quote!(#pattern => { #((#codecs.weigh)(#locals, #scale);)* })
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
        let skipped = self.body.skipped.iter().map(|Skipped { member, ty, default }| {
            let default = fallback(self.krate, ty, default.as_ref().unwrap_or(&Fallback::Inferred));
            quote!(#member: #default)
        });
        quote!(::core::result::Result::Ok(#path { #(#members: #values,)* #(#skipped,)* }))
    }

    /// An expression for field `n`, as an `Option` that is `None` for nil if `is_optional`.
    fn read_field(&self, n: usize, is_optional: bool) -> TokenStream {
        let (value, reader) = (local("value"), local("reader"));
        let codec = codec(self.krate, &self.body.fields[n]);
        match (self.transparent(), is_optional) {
            (None, false) => quote!(#reader.field(#n, #codec.read)?),
            (None, true) => quote!(#reader.optional(#n, #codec.read)?),
            (Some(_), false) => quote!((#codec.read)(#value)?),
            (Some(_), true) => {
                quote!((!#value.is_nil()).then(|| (#codec.read)(#value)).transpose()?)
            }
        }
    }

    /// `defaulted` is the struct's name, if missing fields come from its own `Default`.
    fn read(&self, defaulted: Option<&Ident>) -> TokenStream {
        let Self { krate, body, .. } = self;
        let (value, reader, found, this) =
            (local("value"), local("reader"), local("found"), local("this"));
        let fields = body.fields.iter().enumerate().map(|(n, field)| {
            let member = &field.member;
            let read = self.read_field(n, field.default.is_some() || defaulted.is_some());
            let default = field.default.as_ref().map(|own| fallback(krate, &field.ty, own));
            let or_default = default.map(|default| {
                quote!(match #read {
                    ::core::option::Option::Some(#found) => #found,
                    ::core::option::Option::None => #default,
                })
            });
            match (defaulted, or_default) {
                (None, or_default) => or_default.unwrap_or(read),
                (Some(_), Some(read)) => quote!(#this.#member = #read;),
                (Some(_), None) => quote! {
                    if let ::core::option::Option::Some(#found) = #read {
                        #this.#member = #found;
                    }
                },
            }
        });
        let result = match defaulted {
            None => self.construct(fields),
            Some(name) => {
                let own = Ident::new("Self", name.span());
                let skipped = body.skipped.iter().filter_map(|Skipped { member, ty, default }| {
                    let default = fallback(krate, ty, default.as_ref()?);
                    Some(quote!(#this.#member = #default;))
                });
                quote!({
                    let mut #this = #krate::__private::default::<#own>();
                    #(#fields)*
                    #(#skipped)*
                    ::core::result::Result::Ok(#this)
                })
            }
        };
        if self.transparent().is_some() {
            return result;
        }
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
        let Variant { ident, name, body, .. } = variant;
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
                let reads = variants.iter().map(|variant| self.record(variant).read(None));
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
                        false => record.read(None),
                    };
                    quote!((#name, #fit, |#value| #read))
                });
                quote!(#krate::__private::untagged(#value, #name, &[#(#forms),*]))
            }
        }
    }
}
