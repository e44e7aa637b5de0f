//! A `#[lua_methods]` block.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Type};

use super::signature::{Common, Signature, Source};
use super::{Via, allows, check_unique, doc, lua_name};
use crate::conditions::{attributes_of_param, is_disabled};
use crate::options::{Options, is_lua};
use crate::report::Report;

/// Each metamethod, and how many operands its function may take.
const METAMETHODS: [(&str, usize, usize); 25] = [
    ("add", 2, 2),
    ("sub", 2, 2),
    ("mul", 2, 2),
    ("div", 2, 2),
    ("idiv", 2, 2),
    ("mod", 2, 2),
    ("pow", 2, 2),
    ("band", 2, 2),
    ("bor", 2, 2),
    ("bxor", 2, 2),
    ("shl", 2, 2),
    ("shr", 2, 2),
    ("concat", 2, 2),
    ("eq", 2, 2),
    ("lt", 2, 2),
    ("le", 2, 2),
    ("index", 2, 2),
    ("unm", 1, 1),
    ("bnot", 1, 1),
    ("len", 1, 1),
    ("tostring", 1, 1),
    ("pairs", 1, 1),
    ("newindex", 3, 3),
    ("close", 1, 2),
    ("call", 1, usize::MAX),
];

pub struct Member {
    pub name: LitStr,
    pub kind: Kind,
    pub doc: TokenStream,
    pub allows: TokenStream,
}

pub enum Kind {
    Function(Signature),
    Getter(Signature),
    Setter(Signature),
    Meta(Signature),
    Constant(Ident, Type),
}

/// Models the block's items, and removes their helper attributes.
pub fn parse(block: &mut ItemImpl, lenient: bool, report: &mut Report) -> Vec<Member> {
    let members = block.items.iter_mut().filter_map(|item| match item {
        ImplItem::Fn(function) => parse_function(function, lenient, report),
        ImplItem::Const(constant) => {
            parse_constant(&mut constant.attrs, &constant.ident, &constant.ty, report)
        }
        _ => None,
    });
    let members: Vec<Member> = members.collect();
    check_names(&members, report);
    members
}

/// Whether the block itself can be bound.
pub fn check_block(block: &ItemImpl, report: &mut Report) -> bool {
    if let Some((path, _)) = &block.trait_ {
        let message = "`#[lua_methods]` goes on the type's own `impl`, not on a trait's; there, a \
                       method can call the trait, or be an operator with `#[lua(meta = \"...\")]`";
        report.error(path, message);
    } else if !block.generics.params.is_empty() {
        report.error(&block.generics, "a Lua object cannot be generic; put the methods on a struct that wraps one concrete form");
    }
    block.trait_.is_none() && block.generics.params.is_empty()
}

pub fn parse_constant(
    attributes: &mut Vec<syn::Attribute>,
    ident: &Ident,
    ty: &Type,
    report: &mut Report,
) -> Option<Member> {
    let mut options = Options::strip(attributes, report);
    if let Some(skip) = options.flag("skip") {
        options.finish_beside(&skip);
        return None;
    }
    let name = lua_name(options.string("name"), ident);
    options.finish("a constant");
    let kind = Kind::Constant(ident.clone(), ty.clone());
    let is_bound = !is_disabled(attributes) && ident != "_";
    is_bound.then(|| Member { name, kind, doc: doc(attributes), allows: allows(&*attributes) })
}

fn parse_function(function: &mut ImplItemFn, lenient: bool, report: &mut Report) -> Option<Member> {
    function.attrs.retain(|attribute| {
        let is_stray = attribute.path().segments.last().is_some_and(|last| last.ident == "lua_fn");
        if is_stray {
            report.error(
                attribute,
                "every method of the block is bound; remove this, and give any options in `#[lua(...)]`",
            );
        }
        !is_stray
    });
    let mut options = Options::strip(&mut function.attrs, report);
    let skip = options.flag("skip");
    if skip.is_some() || is_disabled(&function.attrs) {
        skip.inspect(|skip| options.finish_beside(skip));
        for param in &mut function.sig.inputs {
            attributes_of_param(param).retain(|attribute| !is_lua(attribute));
        }
        return None;
    }
    let (get, set) = (options.flag("get"), options.flag("set"));
    let meta = options.one_of("meta", &METAMETHODS.map(|(name, ..)| name));
    let mut common = Common::parse(&mut options);
    options.finish("a method");
    common.lenient |= lenient;
    let given = common.name.clone();
    let mut signature = Signature::parse(&mut function.sig, common, report)?;
    let allows = allows(&function.attrs);

    report.if_clean(|report| {
        let accessor = |key: &Ident, arguments: usize, example: &str, report: &mut Report| {
            check_accessor(key, arguments, example, &signature, report);
            let name = lua_name(given.clone(), &signature.ident);
            match name.value().strip_prefix(&format!("{key}_")) {
                Some(short) if given.is_none() && !short.is_empty() => {
                    LitStr::new(short, name.span())
                }
                _ => name,
            }
        };
        let (name, kind) = match (&get, &set, &meta) {
            (None, None, None) => (lua_name(given, &signature.ident), Kind::Function(signature)),
            (Some(get), None, None) => {
                (accessor(get, 1, "fn x(&self) -> T", report), Kind::Getter(signature))
            }
            (None, Some(set), None) => {
                (accessor(set, 2, "fn set_x(&mut self, x: T)", report), Kind::Setter(signature))
            }
            (None, None, Some(meta)) => {
                check_meta(meta, &mut signature, report);
                (LitStr::new(&format!("__{}", meta.value()), meta.span()), Kind::Meta(signature))
            }
            _ => {
                report.error(&signature.ident, "a method is only one of `get`, `set` and `meta`");
                (lua_name(given, &signature.ident), Kind::Function(signature))
            }
        };
        Member { name, kind, doc: doc(&function.attrs), allows }
    })
}

fn check_accessor(
    key: &Ident,
    arguments: usize,
    example: &str,
    signature: &Signature,
    report: &mut Report,
) {
    let has_result = arguments > 1 || signature.output.is_some();
    if !signature.is_method() || signature.arguments().count() != arguments || !has_result {
        report.error(&signature.ident, format_args!("a `{key}` method looks like `{example}`"));
    }
    if let Some(errors) = &signature.common.returns_errors {
        report.error(errors, "a property's errors always raise; remove `errors`");
    }
    if let Some(raw) = &signature.common.raw {
        report.error(raw, "a property cannot be `raw`; make it a plain method");
    }
}

fn check_meta(meta: &LitStr, signature: &mut Signature, report: &mut Report) {
    let name = meta.value();
    let Some(&(_, least, most)) = METAMETHODS.iter().find(|(own, ..)| *own == name) else { return };
    if signature.common.raw.is_none() && !(least..=most).contains(&signature.arguments().count()) {
        let operands = if least == 1 { "operand" } else { "operands" };
        report.error(
            &signature.ident,
            format_args!("`{name}` takes {least} {operands}, counting `self`"),
        );
    }
    if let Some(given) = &signature.common.name {
        report.error(given, "`name` has no effect beside `meta`");
    }
    // Lua passes a unary operator its operand twice, and `close` the pending error.
    signature.common.lenient |= most <= 2 && least == 1;
}

/// Functions may share a name if their parameters differ, and a getter may with its setter.
fn check_names(members: &[Member], report: &mut Report) {
    let types = |signature: &Signature| -> Vec<String> {
        let spelled = signature.arguments().map(|param| match &param.source {
            Source::Argument { ty, via, default } => {
                let has_default = default.is_some();
                let via = match via {
                    Via::Traits => quote!(),
                    Via::With(module) => quote!(with #module),
                    Via::Sequence => quote!(sequence),
                };
                quote!(#ty, #via, #has_default).to_string()
            }
            _ => "self".to_owned(),
        });
        spelled.collect()
    };
    for (n, member) in members.iter().enumerate() {
        for earlier in members[..n].iter().filter(|other| other.name.value() == member.name.value())
        {
            match (&earlier.kind, &member.kind) {
                (Kind::Function(a), Kind::Function(b)) | (Kind::Meta(a), Kind::Meta(b)) => {
                    if types(a) == types(b) && (a.common.lenient || !b.common.lenient) {
                        let message = "could never be chosen: an earlier one takes the same arguments; rename it";
                        report.error(&b.ident, format_args!("this overload {message}"));
                    }
                }
                (Kind::Getter(_), Kind::Setter(_)) | (Kind::Setter(_), Kind::Getter(_)) => {}
                _ => _ = check_unique([&earlier.name, &member.name], report),
            }
        }
    }
}
