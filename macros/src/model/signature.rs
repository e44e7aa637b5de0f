//! One model for every signature: functions, methods, accessors and operators.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericParam, Ident, Lifetime, LitStr, Pat, ReceiverKind, ReturnType, Type};

use super::{Fallback, Via, bare, mentions};
use crate::conditions::{attributes_of_param, is_disabled};
use crate::options::Options;
use crate::report::Report;

/// The options that any function takes.
pub struct Common {
    pub name: Option<LitStr>,
    pub returns_errors: Option<LitStr>,
    pub lenient: bool,
    pub raw: Option<Ident>,
}

impl Common {
    pub fn parse(options: &mut Options<'_>) -> Self {
        Self {
            name: options.string("name"),
            returns_errors: (options.one_of("errors", &["raise", "return"]))
                .filter(|errors| errors.value() == "return"),
            lenient: options.flag("lenient").is_some(),
            raw: options.flag("raw"),
        }
    }
}

pub struct Signature {
    pub ident: Ident,
    pub common: Common,
    pub params: Vec<Param>,
    /// The result type, if one is written.
    pub output: Option<Type>,
    /// Whether the result may borrow from the arguments.
    pub may_borrow: bool,
}

pub struct Param {
    /// Empty for a pattern.
    pub name: String,
    pub source: Source,
}

pub enum Source {
    Receiver(Receiver),
    Context(Type),
    Argument { ty: Type, via: Via, default: Option<Fallback> },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    Shared,
    Exclusive,
    Owned,
}

impl Signature {
    /// Models `signature`, and removes its helper attributes. The result is `None` after a mistake.
    pub fn parse(
        signature: &mut syn::Signature,
        common: Common,
        report: &mut Report,
    ) -> Option<Self> {
        report.if_clean(|report| {
            check_qualifiers(signature, report);
            let params =
                signature.inputs.iter_mut().filter_map(|param| Param::parse(param, report));
            let params: Vec<Param> = params.collect();
            let output = match &signature.output {
                ReturnType::Default => None,
                ReturnType::Type(_, ty) => Some(Type::clone(ty)),
            };
            let may_borrow = output.as_ref().is_some_and(|output| may_borrow(output, signature));
            let this = Self { ident: signature.ident.clone(), common, params, output, may_borrow };
            this.check_rest_is_last(report);
            this.check_raw(report);
            this
        })
    }

    /// Whether it takes the object first: as `self`, or as a parameter called `this`.
    pub fn is_method(&self) -> bool {
        self.params
            .first()
            .is_some_and(|p| matches!(p.source, Source::Receiver(_)) || p.name == "this")
    }

    /// The parameters that scripts fill, as far as the spelling tells: not a context or `&Lua`.
    pub fn arguments(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| match &param.source {
            Source::Receiver(_) => true,
            Source::Context(_) => false,
            Source::Argument { ty, .. } => !is_spelled(ty, &["Lua"]),
        })
    }

    /// Only a help: under an alias, the parameters after it get no value, and every call says so.
    fn check_rest_is_last(&self, report: &mut Report) {
        let arguments: Vec<_> = self.arguments().collect();
        for param in arguments.iter().rev().skip(1) {
            if let Source::Argument { ty, .. } = &param.source
                && is_spelled(ty, &["Variadic", "MultiValue"])
            {
                report.error(ty, "this takes all remaining arguments, so it must come last");
            }
        }
    }

    fn check_raw(&self, report: &mut Report) {
        let Some(raw) = &self.common.raw else { return };
        let is_plain = |source: &Source| {
            matches!(source, Source::Argument { via: Via::Traits, default: None, .. })
        };
        if !matches!(&*self.params, [only] if is_plain(&only.source)) || self.output.is_none() {
            report.error(raw, "a `raw` function is `fn(stack: &mut RawStack) -> Result<usize>`");
        }
        if let Some(errors) = &self.common.returns_errors {
            report.error(errors, "a `raw` function pushes its own results; remove `errors`");
        }
    }
}

fn is_spelled(ty: &Type, names: &[&str]) -> bool {
    match bare(ty) {
        Type::Reference(reference) => is_spelled(&reference.elem, names),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| names.iter().any(|name| last.ident == name)),
        _ => false,
    }
}

fn check_qualifiers(signature: &syn::Signature, report: &mut Report) {
    if let Some(token) = signature.asyncness {
        report.error(token, "Lua cannot call an `async` function; bind a plain one, and let scripts `wait` in a task");
    }
    if let syn::Safety::Unsafe(token) = signature.safety {
        report.error(
            token,
            "a script cannot keep an `unsafe` function's contract; bind a safe wrapper",
        );
    }
    let generics = &signature.generics;
    let bounds = generics.lifetimes().flat_map(|param| &param.bounds);
    bounds.for_each(|bound| check_not_static(bound, report));
    for param in &generics.params {
        if !matches!(param, GenericParam::Lifetime(_)) {
            report.error(
                param,
                "Lua cannot choose a generic parameter; bind a wrapper for each type",
            );
        }
    }
}

const ONLY_FOR_THE_CALL: &str =
    "an argument lives only for the call; drop `'static`, or take an owned type";

fn check_not_static(lifetime: &Lifetime, report: &mut Report) {
    if lifetime.ident == "static" {
        report.error(lifetime, ONLY_FOR_THE_CALL);
    }
}

/// Whether a type holds a `Cow<'static, _>`, and says that it borrows nothing else.
pub fn is_spelled_owned(ty: &Type) -> bool {
    mentions(ty, "Cow") && mentions(ty, "static") && !has_lifetime(ty.to_token_stream())
}

impl Param {
    fn parse(param: &mut FnArg, report: &mut Report) -> Option<Self> {
        let is_disabled = is_disabled(attributes_of_param(param));
        let mut options = Options::strip(attributes_of_param(param), report);
        let typed = match param {
            _ if is_disabled => return None,
            FnArg::Typed(typed) => typed,
            FnArg::Receiver(receiver) => {
                let report = options.finish("`self`");
                if mentions(receiver, "static") {
                    report.error(&receiver, ONLY_FOR_THE_CALL);
                }
                let source = Source::Receiver(Receiver::parse(receiver, report)?);
                return Some(Self { name: "self".to_owned(), source });
            }
        };
        let name = match &*typed.pat {
            Pat::Ident(name) => name.ident.unraw().to_string(),
            _ => String::new(),
        };
        let mut ty = Type::clone(&typed.ty);
        Lifetimes(options.report).visit_type_mut(&mut ty);
        if let Some(context) = options.flag("context") {
            options.finish_beside(&context);
            return Some(Self { name, source: Source::Context(ty) });
        }
        let default = Fallback::parse(&mut options);
        let via = Via::parse(&mut options);
        options.finish("a parameter");
        Some(Self { name, source: Source::Argument { ty, via, default } })
    }
}

impl Receiver {
    fn parse(receiver: &syn::Receiver, report: &mut Report) -> Option<Self> {
        let is_self =
            |ty: &Type| matches!(bare(ty), Type::Path(path) if path.path.is_ident("Self"));
        let by_reference =
            |mutable: bool| Some(if mutable { Self::Exclusive } else { Self::Shared });
        match &receiver.kind {
            ReceiverKind::Value => return Some(Self::Owned),
            ReceiverKind::Reference(.., mutable) => return by_reference(mutable.is_some()),
            ReceiverKind::Typed(_, ty) => match bare(ty) {
                Type::Reference(to) if is_self(&to.elem) => {
                    return by_reference(to.mutability.is_some());
                }
                ty if is_self(ty) => return Some(Self::Owned),
                _ => {}
            },
            _ => {}
        }
        report
            .error(receiver, "a method takes `&self`, `&mut self`, `self` or `this: Entity<Self>`");
        None
    }
}

/// Makes a parameter's type fit to be named outside its function, and reports what cannot be.
struct Lifetimes<'r>(&'r mut Report);

impl VisitMut for Lifetimes<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            lifetime.ident = Ident::new("_", lifetime.ident.span());
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::ImplTrait(_) => self.0.error(
                ty,
                "Lua cannot choose a type for `impl Trait`; name one (for a function, `Callback`)",
            ),
            Type::Reference(to) if to.lifetime.as_ref().is_some_and(|l| l.ident == "static") => {
                self.0.error(ty, ONLY_FOR_THE_CALL);
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

/// Whether `tokens` hold a reference or a lifetime other than `'static`.
fn has_lifetime(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is_static = |at: usize| tokens.get(at).is_some_and(|token| token.to_string() == "static");
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => has_lifetime(group.stream()),
        TokenTree::Punct(punct) if punct.as_char() == '&' => !is_static(at + 2),
        TokenTree::Punct(punct) if punct.as_char() == '\'' => !is_static(at + 1),
        _ => false,
    })
}

/// Whether the result may borrow from the arguments, by Rust's own rules for what a signature says.
/// No trait can tell this. A wrong "no" fails to compile, and a wrong "yes" only makes an iterator
/// eager.
fn may_borrow(output: &Type, signature: &syn::Signature) -> bool {
    struct Captures(bool);
    impl VisitMut for Captures {
        fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
            self.0 |= !opaque.bounds.iter().any(|bound| {
                matches!(
                    bound,
                    syn::TypeParamBound::Lifetime(_) | syn::TypeParamBound::PreciseCapture(_)
                )
            });
        }
    }
    let mut captures = Captures(false);
    captures.visit_type_mut(&mut output.clone());
    has_lifetime(output.to_token_stream())
        || (captures.0 && has_lifetime(signature.inputs.to_token_stream()))
}
