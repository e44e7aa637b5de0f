//! Turns the models into code. That code is thin: descriptors, and calls into the runtime's
//! `__private` module.
//!
//! Every path is absolute, and every local starts with two underscores and has the macro's own
//! hygiene, so no name of the user's can interfere. The user's types keep their own spans, so a
//! missing conversion is reported on them.

pub mod call;
pub mod data;
pub mod entity;
pub mod items;
mod notes;
pub mod stand_in;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, Path};

use crate::model::Fallback;

/// A local variable of generated code.
fn local(name: impl std::fmt::Display) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// The span of generated code that errors should show at `place`. Lints still pass it over.
fn shown_at(place: Span) -> Span {
    Span::mixed_site().located_at(place)
}

/// The first and last spans of `tokens`.
fn ends(tokens: &impl ToTokens) -> (Span, Span) {
    let spans: Vec<Span> = tokens.to_token_stream().into_iter().map(|token| token.span()).collect();
    let or_macro = |span: Option<&Span>| span.copied().unwrap_or_else(Span::call_site);
    (or_macro(spans.first()), or_macro(spans.last()))
}

/// `module::function`, shown at the module's name.
fn function_of(module: &Path, function: &str) -> TokenStream {
    let function = Ident::new(function, ends(module).1);
    quote_spanned!(function.span()=> #module::#function)
}

/// An expression of type `ty` for a value that Lua did not give.
fn fallback(krate: &Path, ty: &impl ToTokens, fallback: &Fallback) -> TokenStream {
    let value = local("default");
    match fallback {
        Fallback::Inferred => quote!(#krate::__private::default::<#ty>()),
        Fallback::Given(given) => quote!({
            let #value: #ty = #given;
            #value
        }),
    }
}

/// Puts `items` in a scope of their own that can ask the runtime's probes.
fn scoped(krate: &Path, allows: &TokenStream, items: TokenStream) -> TokenStream {
    quote! {
        #allows
        const _: () = {
            use #krate::__private::probes::*;
            #items
        };
    }
}
