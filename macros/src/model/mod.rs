//! What the macros' inputs mean. Each `parse` reports every mistake, and leaves out the part that has
//! it, so that the rest still expands and the compiler has nothing more to complain about.

pub mod data;
pub mod entity;
pub mod methods;
pub mod module;
pub mod signature;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Ident, LitStr, Meta, Path, Type};

use crate::options::Options;
use crate::report::Report;

/// The name that Lua sees: the one given, or else the Rust one without any `r#`.
pub fn lua_name(given: Option<LitStr>, rust: &Ident) -> LitStr {
    given.unwrap_or_else(|| LitStr::new(&rust.unraw().to_string(), rust.span()))
}

/// The `allow` attributes for code that repeats an item's names and types: what the user allowed on
/// the item, and its own deprecation. Any other could clash with a `forbid` of theirs.
pub fn allows<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> TokenStream {
    let allow = |attribute: &Attribute| match &attribute.meta {
        meta if meta.path().is_ident("deprecated") => Some(quote!(#[allow(deprecated)])),
        Meta::List(list) if list.path.is_ident("allow") || list.path.is_ident("expect") => {
            let lints = &list.tokens;
            Some(quote!(#[allow(#lints)]))
        }
        _ => None,
    };
    attributes.into_iter().filter_map(allow).collect()
}

/// An expression for the text of an item's doc comments.
pub fn doc(attributes: &[Attribute]) -> TokenStream {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(line) if line.path.is_ident("doc") => Some(&line.value),
        _ => None,
    });
    match &*lines.collect::<Vec<_>>() {
        [] => quote!(""),
        lines => quote!(::core::concat!(#(#lines, "\n"),*)),
    }
}

/// Whether `word` is among `tokens`, at any depth.
pub fn mentions(tokens: &impl ToTokens, word: &str) -> bool {
    tokens.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), word),
        TokenTree::Ident(ident) => ident == word,
        _ => false,
    })
}

/// Reports each of `names` that an earlier one has already.
pub fn check_unique<'a>(names: impl IntoIterator<Item = &'a LitStr>, report: &mut Report) -> bool {
    let mut seen = std::collections::HashSet::new();
    let repeats = names.into_iter().filter(|name| !seen.insert(name.value()));
    let noted = repeats.map(|name| {
        let message = "is taken in Lua already; rename this with `#[lua(name = \"...\")]`";
        report.error(name, format_args!("`{}` {message}", name.value()));
    });
    noted.count() == 0
}

/// A type without the parentheses, visible or not, that `macro_rules!` may have put around it.
pub fn bare(mut ty: &Type) -> &Type {
    loop {
        ty = match ty {
            Type::Group(group) => &group.elem,
            Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

/// How a field or a parameter converts.
pub enum Via {
    /// Through its type's own traits.
    Traits,
    /// Through a module's `from_lua` and `to_lua`.
    With(Path),
    /// Bytes, as a list of numbers.
    Sequence,
}

impl Via {
    pub fn parse(options: &mut Options<'_>) -> Self {
        match (options.path("with"), options.flag("sequence")) {
            (Some(module), sequence) => {
                if let Some(sequence) = sequence {
                    options.report.error(sequence, "`sequence` has no effect beside `with`");
                }
                Self::With(module)
            }
            (None, Some(_)) => Self::Sequence,
            (None, None) => Self::Traits,
        }
    }
}

/// What stands in for a value that Lua does not give.
pub enum Fallback {
    /// The type's `Default`.
    Inferred,
    Given(Box<Expr>),
}

impl Fallback {
    pub fn parse(options: &mut Options<'_>) -> Option<Self> {
        let (_, value) = options.any("default")?;
        Some(value.map(Box::new).map_or(Self::Inferred, Self::Given))
    }

    /// The default as an editor shows it.
    pub fn text(&self) -> String {
        match self {
            Self::Inferred => String::new(),
            Self::Given(given) => given.to_token_stream().to_string(),
        }
    }
}

/// Whether `#[repr(...)]` has a part for which `wanted` holds.
pub fn has_repr(attributes: &[Attribute], wanted: impl Fn(&str) -> bool) -> bool {
    let reprs = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut parts =
        reprs.filter_map(|repr| repr.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    parts.any(|part| wanted(&part.to_string()))
}
