//! Settles `cfg` and `cfg_attr` before an attribute macro looks at an item.
//!
//! Such a macro sees members that are compiled out, and cannot evaluate their conditions. So when it
//! meets one, it expands to two copies of itself, one for each answer, and the compiler keeps one.
//! Nothing else in this crate needs to know about conditions.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, ImplItem, Item, Meta, Signature, Token, parse_quote};

/// The attributes of a module's item.
pub fn attributes_of(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    match item {
        Item::Const(item) => Some(&mut item.attrs),
        Item::Enum(item) => Some(&mut item.attrs),
        Item::Fn(item) => Some(&mut item.attrs),
        Item::Impl(item) => Some(&mut item.attrs),
        Item::Mod(item) => Some(&mut item.attrs),
        Item::Struct(item) => Some(&mut item.attrs),
        Item::Use(item) => Some(&mut item.attrs),
        _ => None,
    }
}

pub fn attributes_of_param(param: &mut FnArg) -> &mut Vec<Attribute> {
    match param {
        FnArg::Receiver(receiver) => &mut receiver.attrs,
        FnArg::Typed(typed) => &mut typed.attrs,
    }
}

/// Every list of attributes inside `item` that a macro reads.
pub fn lists(item: &mut Item) -> Vec<&mut Vec<Attribute>> {
    fn of_params(signature: &mut Signature) -> impl Iterator<Item = &mut Vec<Attribute>> {
        signature.inputs.iter_mut().map(attributes_of_param)
    }
    match item {
        Item::Fn(function) => of_params(&mut function.sig).collect(),
        Item::Impl(block) => (block.items.iter_mut())
            .flat_map(|member| match member {
                ImplItem::Fn(f) => {
                    [&mut f.attrs].into_iter().chain(of_params(&mut f.sig)).collect()
                }
                ImplItem::Const(constant) => vec![&mut constant.attrs],
                _ => Vec::new(),
            })
            .collect(),
        Item::Mod(module) => (module.content.iter_mut())
            .flat_map(|(_, items)| items.iter_mut().filter_map(attributes_of))
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether the attributes compile their item out.
pub fn is_disabled(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| condition(attribute).is_some_and(|(c, _)| is_never(&c)))
}

fn is_never(condition: &TokenStream) -> bool {
    condition.to_string() == quote!(any()).to_string()
}

/// An attribute's condition, and for a `cfg_attr`, the attributes that it guards.
fn condition(attribute: &Attribute) -> Option<(TokenStream, Option<Vec<Meta>>)> {
    let list = attribute.meta.require_list().ok()?;
    if list.path.is_ident("cfg") {
        return Some((list.tokens.clone(), None));
    }
    let guarded = |input: ParseStream<'_>| {
        let mut condition = TokenStream::new();
        while input.parse::<Option<Token![,]>>()?.is_none() {
            input.parse::<proc_macro2::TokenTree>()?.to_tokens(&mut condition);
        }
        let metas = Punctuated::<Meta, Token![,]>::parse_terminated(input)?;
        Ok((condition, Some(metas.into_iter().collect())))
    };
    guarded.parse2(list.tokens.clone()).ok().filter(|_| list.path.is_ident("cfg_attr"))
}

/// `item` as it is when `settled` has this answer.
fn assuming(mut item: Item, settled: &TokenStream, holds: bool) -> Item {
    for list in lists(&mut item) {
        let resolve = |attribute: Attribute| match condition(&attribute) {
            Some((own, guarded)) if own.to_string() == settled.to_string() => {
                match (guarded, holds) {
                    (Some(metas), true) => {
                        metas.iter().map(|meta| parse_quote!(#[#meta])).collect()
                    }
                    (None, false) => vec![parse_quote!(#[cfg(any())])],
                    _ => Vec::new(),
                }
            }
            _ => vec![attribute],
        };
        *list = std::mem::take(list).into_iter().flat_map(resolve).collect();
    }
    item
}

/// If `item` has an open condition: the two copies of it, each under `invocation`.
pub fn split(item: &mut Item, invocation: &TokenStream) -> Option<TokenStream> {
    let open = lists(item).into_iter().flatten().find_map(|attribute| {
        condition(attribute)
            .map(|(condition, _)| condition)
            .filter(|condition| !is_never(condition))
    })?;
    let [yes, no] = [true, false].map(|holds| assuming(item.clone(), &open, holds));
    Some(quote! {
        #[cfg(#open)] #[#invocation] #yes
        #[cfg(not(#open))] #[#invocation] #no
    })
}
