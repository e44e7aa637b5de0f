//! A `#[lua_module]`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Item, Meta, UseTree, Visibility, parse_quote};

use super::methods::{Member, parse_constant};
use super::{allows, check_unique};
use crate::conditions::{attributes_of, is_disabled};
use crate::options::{Options, is_lua};
use crate::report::Report;

#[derive(Default)]
pub struct Contents {
    /// The types that stand for its functions, objects and modules.
    pub bound: Vec<TokenStream>,
    pub constants: Vec<Member>,
    pub allows: TokenStream,
}

/// Tells a module that it is part of another, and so is no native module by itself.
pub const NESTED: &str = "__nested";

fn is_macro(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

fn mentions(attribute: &Attribute, word: &str) -> bool {
    let is_word = |token| matches!(token, TokenTree::Ident(ident) if ident == word);
    attribute.meta.require_list().is_ok_and(|list| list.tokens.clone().into_iter().any(is_word))
}

/// Finds the module's bound items. If it is `lenient`, they all become so.
pub fn parse(items: &mut [Item], lenient: bool, report: &mut Report) -> Contents {
    let mut contents = Contents::default();
    for item in items {
        let Some(attributes) = attributes_of(item) else { continue };
        for attribute in attributes.iter_mut() {
            if lenient {
                add_option(attribute, &["lua_fn", "lua_methods", "lua_module"], "lenient");
            }
            add_option(attribute, &["lua_module"], NESTED);
        }
        let is_disabled = is_disabled(attributes);
        let has = |name: &str| !is_disabled && attributes.iter().any(|own| is_macro(own, name));
        let (is_function, is_module, is_marked) = (has("lua_fn"), has("lua_module"), has("lua"));
        let is_object = !is_disabled
            && attributes.iter().any(|own| is_macro(own, "derive") && mentions(own, "LuaEntity"));
        let (allowed, before) = (allows(&*attributes), contents.bound.len());
        match item {
            Item::Fn(function) if is_function => {
                contents.bound.push(function.sig.ident.to_token_stream())
            }
            Item::Struct(object) if is_object => {
                contents.bound.push(object.ident.to_token_stream())
            }
            Item::Enum(object) if is_object => contents.bound.push(object.ident.to_token_stream()),
            Item::Mod(syn::ItemMod { ident, .. }) if is_module => {
                contents.bound.push(quote!(#ident::Module))
            }
            Item::Const(constant)
                if is_marked || !matches!(constant.vis, Visibility::Inherited) =>
            {
                let constant =
                    parse_constant(&mut constant.attrs, &constant.ident, &constant.ty, report);
                contents.constants.extend(constant);
            }
            Item::Use(import) if import.attrs.iter().any(is_lua) => {
                Options::strip(&mut import.attrs, report).finish("an import");
                if !is_disabled {
                    imported(&import.tree, &mut contents.bound, report);
                }
            }
            // Their `#[lua]` may belong to a derive.
            Item::Struct(_) | Item::Enum(_) => {}
            _ => {
                let strays = attributes_of(item).map(|all| all.extract_if(.., |own| is_lua(own)));
                for stray in strays.into_iter().flatten().filter(|_| !is_disabled) {
                    let message = "in a module, `#[lua]` goes on a `const` or a `use`; a function \
                                   takes `#[lua_fn]`";
                    report.error(stray, message);
                }
            }
        }
        if contents.bound.len() > before {
            contents.allows.extend(allowed);
        }
    }
    contents.allows.extend(contents.constants.iter().map(|constant| constant.allows.clone()));
    check_unique(contents.constants.iter().map(|constant| &constant.name), report);
    contents
}

/// Gives `attribute` the flag `option`, if it is one of `macros`.
fn add_option(attribute: &mut Attribute, macros: &[&str], option: &str) {
    if !macros.iter().any(|name| is_macro(attribute, name)) || mentions(attribute, option) {
        return;
    }
    let option = quote::format_ident!("{option}");
    attribute.meta = match &attribute.meta {
        Meta::List(syn::MetaList { path, tokens, .. }) => parse_quote!(#path(#option, #tokens)),
        other => parse_quote!(#other(#option)),
    };
}

/// The names that a `use` brings in.
fn imported(tree: &UseTree, names: &mut Vec<TokenStream>, report: &mut Report) {
    match tree {
        UseTree::Path(path) => imported(&path.tree, names, report),
        UseTree::Name(name) => names.push(name.ident.to_token_stream()),
        UseTree::Rename(rename) if rename.rename == "_" => {
            report.error(rename, "the module needs a name for this item; remove `as _`");
        }
        UseTree::Rename(rename) => names.push(rename.rename.to_token_stream()),
        UseTree::Group(group) => group.items.iter().for_each(|tree| imported(tree, names, report)),
        UseTree::Glob(glob) => {
            report.error(glob, "a `#[lua]` import cannot be a glob; name each item")
        }
    }
}
