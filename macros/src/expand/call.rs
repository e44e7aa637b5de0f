//! The glue of one function: read each argument, call, hand over the result.

use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Ident, LitStr, Path, Type};

use super::{ends, local, shown_at};
use crate::model::bare;
use crate::model::signature::{Param, Receiver, Signature, Source};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Function,
    Method,
    Getter,
    Setter,
}

pub struct Call<'a> {
    pub krate: &'a Path,
    /// The type whose method this is.
    pub owner: Option<&'a Type>,
    pub name: &'a LitStr,
    pub signature: &'a Signature,
    pub role: Role,
}

impl Call<'_> {
    /// A constant expression for the function's descriptor.
    pub fn descriptor(&self) -> TokenStream {
        let Self { krate, name, .. } = self;
        let lenient = self.signature.common.lenient || self.signature.common.raw.is_some();
        let (params, entry) = if self.signature.common.raw.is_some() {
            (Vec::new(), self.raw_entry())
        } else {
            let closure = self.closure();
            let params = self.signature.params.iter().map(|param| self.describe(param));
            (params.collect(), quote!(#krate::__private::entry(#closure)))
        };
        quote! {
            #krate::__private::Function {
                name: #name,
                lenient: #lenient,
                params: || ::std::vec![#(#params),*],
                entry: #entry,
            }
        }
    }

    fn callee(&self) -> TokenStream {
        let ident = &self.signature.ident;
        if self.owner.is_some() { quote!(Self::#ident) } else { quote!(#ident) }
    }

    /// The type that the runtime reads, and an expression that says how it is passed.
    fn passing(&self, param: &Param) -> Option<(TokenStream, TokenStream)> {
        let krate = self.krate;
        match &param.source {
            Source::Context(ty) => Some((
                quote!(<#ty as #krate::__private::ContextRef>::Param),
                quote!(#krate::__private::ByRef),
            )),
            Source::Argument { ty, via, default } if via.module(krate).is_none() => {
                let ty = if default.is_some() { optional(ty) } else { quote!(#ty) };
                let how = quote!((&&&#krate::__private::Probe::<#ty>::NEW).passed());
                Some((ty, how))
            }
            _ => None,
        }
    }

    /// A closure that converts an argument through its `with` module.
    fn converter(&self, param: &Param) -> Option<TokenStream> {
        let Source::Argument { ty, via, default } = &param.source else { return None };
        let (krate, module, value) = (self.krate, via.module(self.krate)?, local("value"));
        let read = quote!({
            let #value: #krate::Result<#ty> = #module::from_lua(#value);
            #value
        });
        Some(match default {
            None => quote!(|#value: #krate::Value<'_>| #read),
            Some(_) => quote! {
                |#value: #krate::Value<'_>| match #value.is_nil() {
                    true => ::core::result::Result::Ok(::core::option::Option::None),
                    false => #read.map(::core::option::Option::Some),
                }
            },
        })
    }

    fn describe(&self, param: &Param) -> TokenStream {
        let (krate, owner, name, value) = (self.krate, self.owner, &param.name, local("value"));
        match (self.passing(param), self.converter(param)) {
            (Some((ty, how)), _) => quote!(#krate::__private::Parameter::of::<#ty, _>(#how, #name)),
            (_, Some(convert)) => quote! {
                #krate::__private::Parameter::with(#name, |#value| {
                    #krate::__private::Fit::exact_if((#convert)(#value).is_ok())
                })
            },
            _ => quote!(#krate::__private::self_parameter::<#owner>()),
        }
    }

    fn hold(&self, param: &Param) -> TokenStream {
        let (krate, owner, frame) = (self.krate, self.owner, local("frame"));
        match (&param.source, self.passing(param)) {
            (Source::Receiver(Receiver::Shared), _) => {
                quote!(#krate::__private::shared_self::<#owner>(#frame))
            }
            (Source::Receiver(Receiver::Exclusive), _) => {
                quote!(#krate::__private::exclusive_self::<#owner>(#frame))
            }
            (Source::Receiver(Receiver::Owned), _) => {
                quote!(#krate::__private::owned_self::<#owner>(#frame))
            }
            (_, Some((ty, how))) => quote!(#frame.param::<#ty, _>(#how)),
            (_, None) => {
                let convert = self.converter(param);
                quote!(#frame.param_with(#convert))
            }
        }
    }

    /// The closure that runs on a `Frame`.
    pub fn closure(&self) -> TokenStream {
        let Self { krate, name, signature, .. } = self;
        let frame = local("frame");
        let role = match self.role {
            Role::Function => quote!(Function),
            Role::Method => quote!(Method),
            Role::Getter | Role::Setter => quote!(Accessor),
        };
        let names = signature.params.iter().map(|param| &param.name);
        let args: Vec<Ident> =
            (0..signature.params.len()).map(|n| local(format_args!("arg{n}"))).collect();
        let holds = signature.params.iter().map(|param| self.hold(param));
        let end = (!signature.common.lenient).then(|| quote!(#frame.end()?;));

        // A `self` that is consumed goes last, so that it survives a refusal of any other.
        let mut order: Vec<_> = signature.params.iter().zip(&args).collect();
        order.sort_by_key(|(param, _)| matches!(param.source, Source::Receiver(Receiver::Owned)));
        let gets = order.iter().map(|(param, arg)| match &param.source {
            Source::Argument { default: Some(default), .. } => quote! {
                let #arg = match #arg.get()? {
                    ::core::option::Option::Some(#arg) => #arg,
                    ::core::option::Option::None => #default,
                };
            },
            _ => quote!(let #arg = #arg.get()?;),
        });

        let callee = self.callee();
        let finish = self.finish(&quote!(#callee(#(#args),*)));
        quote! {
            #[inline(always)]
            |#frame| {
                #frame.begin(&#krate::__private::Site {
                    name: #name,
                    role: #krate::__private::Role::#role,
                    params: &[#(#names),*],
                });
                #(let mut #args = #holds?;)*
                #end
                #(#gets)*
                #finish
            }
        }
    }

    /// `name.0`, spanning the result type, so that a missing conversion is reported on all of it.
    fn as_output(&self, name: &Ident) -> TokenStream {
        let (first, last) = match &self.signature.output {
            Some(output) => ends(output),
            None => ends(&self.signature.ident),
        };
        let mut name = name.clone();
        name.set_span(shown_at(first));
        let mut index = Literal::usize_unsuffixed(0);
        index.set_span(shown_at(last));
        quote_spanned!(shown_at(first)=> #name.#index)
    }

    /// Makes a `Result` of what `call` returns, and runs `ok` on `__value.0` or `err` on an `Error`.
    fn settle(&self, call: &TokenStream, ok: &TokenStream, err: &TokenStream) -> TokenStream {
        let krate = self.krate;
        let (value, error) = (local("value"), local("error"));
        let (spanned_value, spanned_error) = (self.as_output(&value), self.as_output(&error));
        let never = matches!(self.signature.output.as_ref().map(bare), Some(Type::Never(_)));
        let call = if never { quote!((|| -> () { #call })()) } else { call.clone() };
        let returned = match self.signature.common.returns_errors {
            Some(_) => quote!(#krate::__private::fallible(#spanned_value)),
            None => quote!(#value.0),
        };
        quote! {
            let #value = (#call,);
            let #value = #krate::__private::Returned(#returned).settle();
            match #value {
                ::core::result::Result::Ok(#value) => {
                    let #value = (#value,);
                    #ok
                }
                ::core::result::Result::Err(#error) => {
                    let #error = (#error,);
                    #err((&&#krate::__private::Probe::of(&#error.0)).error(#spanned_error))
                }
            }
        }
    }

    fn finish(&self, call: &TokenStream) -> TokenStream {
        let (krate, frame, value) = (self.krate, local("frame"), local("value"));
        let spanned = self.as_output(&value);
        let method = if self.signature.may_borrow { quote!(borrowing) } else { quote!(owned) };
        let push = match self.role {
            Role::Setter => quote!(#krate::__private::assigned(#frame, #spanned)),
            _ => quote! {
                (&&&#krate::__private::Probe::of(&#value.0)).returned().#method(#frame, #spanned)
            },
        };
        match self.signature.common.returns_errors {
            Some(_) => self.settle(call, &quote!(#frame.succeed(#push?)), &quote!(#frame.fail)),
            None => self.settle(call, &push, &quote!(::core::result::Result::Err)),
        }
    }

    fn raw_entry(&self) -> TokenStream {
        let (krate, callee) = (self.krate, self.callee());
        let mut stack = local("stack");
        if let Some(Param { source: Source::Argument { ty, .. }, .. }) =
            self.signature.params.first()
        {
            stack.set_span(shown_at(ends(ty).0));
        }
        let count = self.as_output(&local("value"));
        let ok = quote!(::core::result::Result::Ok(#count));
        let body = self.settle(&quote!(#callee(#stack)), &ok, &quote!(::core::result::Result::Err));
        quote!(#krate::__private::raw_entry(|#stack| { #body }))
    }
}

/// `Option<ty>`, with the span of `ty`.
fn optional(ty: &Type) -> TokenStream {
    let (first, last) = ends(ty);
    let close = quote_spanned!(shown_at(last)=> >);
    quote_spanned!(shown_at(first)=> ::core::option::Option<#ty #close)
}
