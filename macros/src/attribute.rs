//! The three attribute macros. Whatever goes wrong, each gives the user's item back.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Ident, Item, ItemFn, Path};

use crate::model::signature::{Common, Signature};
use crate::model::{doc, lua_name, mentions, methods, module};
use crate::options::{Options, is_lua};
use crate::report::Report;
use crate::{conditions, expand};

/// Expands an item that has no open conditions. It gives `None` for the wrong kind of item.
type Expander = fn(&mut Item, &Path, Options<'_>) -> Option<TokenStream>;

fn run(
    name: &str,
    place: &str,
    arguments: TokenStream,
    input: TokenStream,
    expand: Expander,
) -> TokenStream {
    let mut report = Report::default();
    // The compiler reports what does not parse.
    let Ok(mut item) = syn::parse2::<Item>(input.clone()) else { return input };
    let mut options = Options::from_arguments(arguments.clone(), &mut report);
    let krate = options.krate();
    let ident = Ident::new(name, proc_macro2::Span::call_site());
    if let Some(copies) = conditions::split(&mut item, &quote!(#krate::#ident(#arguments))) {
        return copies;
    }
    let generated = expand(&mut item, &krate, options).unwrap_or_else(|| {
        report.error(&ident, format_args!("`#[{name}]` goes on {place}"));
        conditions::lists(&mut item).into_iter().for_each(|list| list.retain(|own| !is_lua(own)));
        TokenStream::new()
    });
    let errors = report.into_tokens();
    quote!(#item #generated #errors)
}

pub fn lua_fn(arguments: TokenStream, input: TokenStream) -> TokenStream {
    run("lua_fn", "a function", arguments, input, |item, krate, mut options| {
        let Item::Fn(function) = item else { return None };
        let common = Common::parse(&mut options);
        let report = options.finish("a function");
        for attribute in function.attrs.extract_if(.., |attribute| is_lua(attribute)) {
            report.error(attribute, "a function's options go in `#[lua_fn(...)]`");
        }
        let signature = Signature::parse(&mut function.sig, common, report);
        if function.sig.receiver().is_some() || mentions(&function.sig, "Self") {
            report.error(
                &function.sig.ident,
                "this belongs to a type; put `#[lua_methods]` on its `impl` block instead",
            );
            return Some(TokenStream::new());
        }
        if let Some(hidden) = shadowed(function) {
            let name = lua_name(None, &function.sig.ident).value();
            report.error(&function.sig.ident, format_args!(
                "`#[lua_fn]` declares a type called `{name}`, which would hide {hidden}; rename the \
                 function, and keep its Lua name with `#[lua_fn(name = \"{name}\")]`"
            ));
            return Some(TokenStream::new());
        }
        Some(expand::items::function(krate, function, signature.as_ref()))
    })
}

/// What a type with the function's name would hide, as far as can be seen from here.
fn shadowed(function: &ItemFn) -> Option<&'static str> {
    const PRIMITIVES: &str =
        "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    fn starts_a_path(tokens: TokenStream, name: &Ident) -> bool {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is_colon =
            |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(p)) if p.as_char() == ':');
        let is_separator = |at: usize| is_colon(at) && is_colon(at.wrapping_add(1));
        tokens.iter().enumerate().any(|(at, token)| match token {
            TokenTree::Group(group) => starts_a_path(group.stream(), name),
            TokenTree::Ident(ident) => {
                let is_segment = matches!(tokens.get(at + 3), Some(TokenTree::Ident(_)));
                ident == name
                    && is_separator(at + 1)
                    && is_segment
                    && !is_separator(at.wrapping_sub(2))
            }
            _ => false,
        })
    }
    let name = &function.sig.ident;
    if PRIMITIVES.split(' ').any(|primitive| name == primitive) {
        return Some("the primitive type");
    }
    let is_crate = ["std", "core", "alloc", "halua"].iter().any(|krate| name == krate);
    (is_crate || starts_a_path(function.to_token_stream(), name)).then_some("the crate or module")
}

pub fn lua_methods(arguments: TokenStream, input: TokenStream) -> TokenStream {
    run("lua_methods", "an `impl` block", arguments, input, |item, krate, mut options| {
        let Item::Impl(block) = item else { return None };
        let lenient = options.flag("lenient").is_some();
        let report = options.finish("a methods block");
        let members = methods::parse(block, lenient, report);
        let can_bind = methods::check_block(block, report);
        Some(if can_bind {
            expand::items::methods(krate, block, &members)
        } else {
            TokenStream::new()
        })
    })
}

pub fn lua_module(arguments: TokenStream, input: TokenStream) -> TokenStream {
    run(
        "lua_module",
        "a `mod` with its items in braces",
        arguments,
        input,
        |item, krate, mut options| {
            let Item::Mod(syn::ItemMod { attrs, ident, content: Some((_, items)), .. }) = item
            else {
                return None;
            };
            let name = lua_name(options.string("name"), ident);
            let init = options.path("init");
            let lenient = options.flag("lenient").is_some();
            let is_nested = options.hidden_flag(module::NESTED);
            let report = options.finish("a module");
            if name.value().split('.').any(str::is_empty) {
                report.error(&name, "each part of a dotted name must have something in it");
            }
            let contents = module::parse(items, lenient, report);
            items.push(Item::Verbatim(expand::items::module(
                krate,
                &name,
                &doc(attrs),
                init.as_ref(),
                &contents,
            )));
            if !is_nested {
                items.push(Item::Verbatim(expand::items::export(krate, &name)));
            }
            Some(TokenStream::new())
        },
    )
}
