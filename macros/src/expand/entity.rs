//! The impls of an object type.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{LitStr, Member, Path, Type};

use super::{ends, function_of, local, notes, scoped};
use crate::model::Via;
use crate::model::entity::{Entity, Field, FieldKind};

pub fn expand(entity: &Entity) -> TokenStream {
    let Entity { krate, ident, name, doc, is_whole, .. } = entity;
    let fields = entity.fields.iter().map(|field| describe(krate, field));
    let identity = entity.is_id.then(|| {
        quote! {
            const IDENTITY: ::core::option::Option<#krate::__private::Identity<Self>> =
                ::core::option::Option::Some(#krate::__private::identity::<#ident>());
        }
    });
    let default = entity.has_default.then(|| {
        quote! {
            const DEFAULT: ::core::option::Option<fn() -> Self> =
                ::core::option::Option::Some(#krate::__private::default::<#ident>);
        }
    });
    let items = quote! {
        const MEMBERS: &'static [#krate::__private::Member] = <#krate::__private::Probe<#ident>>::MEMBERS;
        const DOC: &'static ::core::primitive::str = #doc;
        const IS_DATA: ::core::primitive::bool = false;
        const IS_WHOLE: ::core::primitive::bool = #is_whole;
        #identity
        #default
    };
    let described = impl_struct(krate, ident, name, fields, &items);
    scoped(krate, &entity.allows, quote!(#described #krate::__object_conversions!(#ident);))
}

/// The `unsafe` here and in [`property`] has the macro's span, which `forbid(unsafe_code)` passes
/// over. Its promise holds because the offsets and the types come from the struct's own definition.
pub fn impl_struct(
    krate: &Path,
    ident: &syn::Ident,
    name: &LitStr,
    fields: impl Iterator<Item = TokenStream>,
    items: &TokenStream,
) -> TokenStream {
    quote! {
        unsafe impl #krate::__private::Struct for #ident {
            const NAME: &'static ::core::primitive::str = #name;
            const FIELDS: &'static [#krate::__private::Field] = &[#(#fields),*];
            #items
            #krate::__struct_traits!(#ident);
        }
    }
}

/// The descriptor of a field. `access` is an expression for its `FieldOf`.
pub fn property(
    krate: &Path,
    (member, ty): (&Member, &Type),
    name: &LitStr,
    read_only: bool,
    access: &TokenStream,
    note: &TokenStream,
) -> TokenStream {
    let (closure, typed, noted) = (local("access"), local("field"), local("note"));
    let (offset, at) = (offset(krate, member, ty), local("offset"));
    quote!({
        let #at = #offset;
        let #closure = || {
            let #typed: #krate::__private::FieldOf<#ty> = #access;
            #typed.erase()
        };
        let #noted = #note;
        unsafe { #krate::__private::Field::new(#name, #at, #read_only, #closure, #noted) }
    })
}

/// An expression for a field's offset. It compiles only if the field is aligned and has that very
/// type, whatever other macros have done to the struct.
fn offset(krate: &Path, member: &Member, ty: &Type) -> TokenStream {
    let (this, probe) = (local("this"), local("probe"));
    quote!({
        let _ = |#this: &Self| {
            let #probe = #krate::__private::Probe::of(&#this.#member);
            let _: #krate::__private::Probe<#ty> = #probe;
        };
        ::core::mem::offset_of!(Self, #member)
    })
}

/// An expression for the codec of a `with` module. The closures let its functions take `&str` for a
/// `String`, and so on.
pub fn codec_with(krate: &Path, ty: &Type, module: &Path, read_only: bool) -> TokenStream {
    let (value, slot) = (local("value"), local("slot"));
    let (read, write) = (function_of(module, "from_lua"), function_of(module, "to_lua"));
    let write = quote_spanned!(ends(module).1=> #write(#value, #slot));
    let write = quote!(|#value, #slot| #write);
    match read_only {
        true => quote!(#krate::__private::Codec::<#ty>::shown_with(#write)),
        false => quote!(#krate::__private::Codec::<#ty>::with(#read, #write)),
    }
}

fn describe(krate: &Path, Field { member, ty, doc, kind }: &Field) -> TokenStream {
    let FieldKind::Property { name, read_only, via } = kind else {
        let (offset, at) = (offset(krate, member, ty), local("offset"));
        return quote!({
            let #at = #offset;
            unsafe { #krate::__private::flattened::<#ty>(#at) }
        });
    };
    let probe = quote!((&&&#krate::__private::Probe::<#ty>::NEW));
    let access = match via {
        Via::Traits if *read_only => quote!(#probe.read_only::<#ty>()),
        Via::Traits => quote!(#probe.field::<#ty>()),
        Via::Sequence => quote!(#krate::__private::sequence::<#ty>()),
        Via::With(module) => {
            let codec = codec_with(krate, ty, module, *read_only);
            quote!(#krate::__private::FieldOf::coded(|| #codec))
        }
    };
    let note = notes::note(krate, doc, &notes::shape(krate, ty, via));
    property(krate, (member, ty), name, *read_only, &access, &note)
}
