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

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Ident, Path};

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

/// Puts `items` in a scope of their own that can ask the runtime's probes.
///
/// Deprecation is allowed only where the user deprecated something, since an `allow` would clash
/// with their `forbid`.
fn scoped(krate: &Path, is_deprecated: bool, items: TokenStream) -> TokenStream {
    let allow = is_deprecated.then(|| quote!(#[allow(deprecated)]));
    quote! {
        #allow
        const _: () = {
            use #krate::__private::probes::*;
            #items
        };
    }
}
