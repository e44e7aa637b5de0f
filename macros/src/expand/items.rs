//! Functions, method blocks and modules.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, ItemFn, LitStr, Path, Type};

use super::call::{Call, Role};
use super::{local, scoped, shown_at};
use crate::model::methods::{Kind, Member};
use crate::model::module::Contents;
use crate::model::signature::Signature;
use crate::model::{is_deprecated, lua_name};

/// `impl Bind for ty`, whose `items` runs `body` on the list in `__items`.
fn bind(krate: &Path, ty: &Ident, body: &TokenStream) -> TokenStream {
    let items = local("items");
    quote! {
        impl #krate::Bind for #ty {
            fn items(#items: &mut ::std::vec::Vec<#krate::__private::Item>) {
                #body
            }
        }
    }
}

/// The type that lets `bind::<name>()` name a function. Without a signature, it binds nothing.
pub fn function(krate: &Path, function: &ItemFn, signature: Option<&Signature>) -> TokenStream {
    let mut ident = function.sig.ident.clone();
    ident.set_span(Span::call_site().located_at(ident.span()));
    let body = signature.map(|signature| {
        let name = &lua_name(signature.common.name.clone(), &signature.ident);
        let descriptor =
            Call { krate, owner: None, name, signature, role: Role::Function }.descriptor();
        let items = local("items");
        quote!(#items.push(#krate::__private::Item::Function(&const { #descriptor }));)
    });
    let bind = bind(krate, &ident, &body.unwrap_or_default());
    let (visibility, bind) = (&function.vis, scoped(krate, is_deprecated(&function.attrs), bind));
    quote! {
        #[doc(hidden)]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        #visibility enum #ident {}
        #bind
    }
}

fn constant(krate: &Path, name: &LitStr, path: &TokenStream, ty: &Type) -> TokenStream {
    let slot = local("slot");
    quote!(#krate::__private::Item::Constant(#name, |#slot| #krate::__private::constant::<#ty>(#path, #slot)))
}

pub fn methods(krate: &Path, owner: &Type, members: &[Member]) -> TokenStream {
    let private = quote!(#krate::__private);
    let descriptors = members.iter().map(|Member { name, kind, .. }| {
        let call = |signature, role| Call { krate, owner: Some(owner), name, signature, role };
        match kind {
            Kind::Function(signature) if signature.is_method() => {
                let descriptor = call(signature, Role::Method).descriptor();
                quote!(#private::Member::Method(#descriptor))
            }
            Kind::Function(signature) => {
                let descriptor = call(signature, Role::Function).descriptor();
                quote!(#private::Member::Associated(#private::Item::Function(&#descriptor)))
            }
            Kind::Meta(signature) => {
                let descriptor = call(signature, Role::Function).descriptor();
                quote!(#private::Member::Meta(#descriptor))
            }
            Kind::Getter(signature) => {
                let closure = call(signature, Role::Getter).closure();
                quote!(#private::Member::Getter(#name, #private::body(#closure)))
            }
            Kind::Setter(signature) => {
                let closure = call(signature, Role::Setter).closure();
                quote!(#private::Member::Setter(#name, #private::body(#closure)))
            }
            Kind::Constant(ident, ty) => {
                let item = constant(krate, name, &quote!(Self::#ident), ty);
                quote!(#private::Member::Associated(#item))
            }
        }
    });

    // Only the derive knows the fields, so the compiler compares the names.
    let on_instances = members.iter().filter(|member| match &member.kind {
        Kind::Function(signature) => signature.is_method(),
        Kind::Getter(_) | Kind::Setter(_) => true,
        Kind::Meta(_) | Kind::Constant(..) => false,
    });
    let clashes = on_instances.map(|Member { name, .. }| {
        let message = format!(
            "`{}` is a field in Lua already; rename one with `#[lua(name = \"...\")]`, or `skip` one",
            name.value()
        );
        quote_spanned! {shown_at(name.span())=>
            const _: () = ::core::assert!(!#private::has_field(<#private::Probe<#owner>>::FIELDS, #name), "{}", #message);
        }
    });

    let items = quote! {
        impl #owner {
            #[doc(hidden)]
            pub const ONE_LUA_METHODS_BLOCK_PER_TYPE: &'static [#private::Member] = &[#(#descriptors),*];
        }
        #(#clashes)*
    };
    scoped(krate, members.iter().any(|member| member.is_deprecated), items)
}

/// The items that go at the end of a `#[lua_module]`.
pub fn module(
    krate: &Path,
    name: &LitStr,
    init: Option<&Path>,
    contents: &Contents,
) -> TokenStream {
    let (items, lua, table) = (local("items"), local("lua"), local("table"));
    let bound = &contents.bound;
    let constants = contents.constants.iter().filter_map(|member| match &member.kind {
        Kind::Constant(ident, ty) => Some(constant(krate, &member.name, &quote!(#ident), ty)),
        _ => None,
    });
    let init = match init {
        None => quote!(::core::option::Option::None),
        Some(init) => quote!(::core::option::Option::Some(|#lua, #table| {
            #init(#lua, #table).map_err(#krate::Error::external)
        })),
    };
    let body = quote! {
        #items.push(#krate::__private::Item::Table(#krate::__private::Namespace {
            name: #name,
            items: |#items| {
                #(<#bound as #krate::Bind>::items(#items);)*
                #(#items.push(#constants);)*
            },
            init: #init,
        }));
    };
    let ident = Ident::new("Module", Span::call_site());
    let is_deprecated = contents.constants.iter().any(|constant| constant.is_deprecated);
    let bind = scoped(krate, is_deprecated, bind(krate, &ident, &body));
    quote! {
        /// This module's Lua table, for `Runtime::bind` and `Runtime::preload`.
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
        pub enum #ident {}
        #bind
    }
}
