//! A `#[derive(LuaEntity)]` type.

use proc_macro2::TokenStream;
use syn::{Data, DeriveInput, Ident, LitStr, Member, Path, Type};

use super::{Via, allows, check_unique, doc, has_repr, lua_name};
use crate::options::{Options, is_lua};
use crate::report::Report;

pub struct Entity {
    pub krate: Path,
    pub ident: Ident,
    pub name: LitStr,
    pub doc: TokenStream,
    pub is_id: bool,
    pub has_default: bool,
    pub fields: Vec<Field>,
    /// Whether `fields` has every field of the struct.
    pub is_whole: bool,
    pub allows: TokenStream,
}

pub struct Field {
    pub member: Member,
    pub ty: Type,
    pub doc: TokenStream,
    pub kind: FieldKind,
}

pub enum FieldKind {
    Property { name: LitStr, read_only: bool, via: Via },
    Flattened,
}

impl Entity {
    pub fn parse(input: &DeriveInput, report: &mut Report) -> Option<Self> {
        let mut options = Options::from_attributes(&input.attrs, report);
        let krate = options.krate();
        let name = lua_name(options.string("name"), &input.ident);
        let (opaque, id) = (options.flag("opaque"), options.flag("id"));
        let has_default = options.flag("default").is_some();
        options.finish("an object type");
        if !input.generics.params.is_empty() {
            let message = "a Lua object cannot be generic or borrow; derive on a struct that wraps \
                           one concrete form of it";
            report.error(&input.generics, message);
            return None;
        }

        let declared: Vec<&syn::Field> = match &input.data {
            Data::Struct(data) => data.fields.iter().collect(),
            _ => Vec::new(),
        };
        let hidden = opaque.as_ref().or(id.as_ref());
        let is_open = hidden.is_none() && check_has_properties(input, report);
        let mut fields = Vec::new();
        for (n, field) in declared.iter().enumerate() {
            match (hidden, field.attrs.iter().find(|attribute| is_lua(attribute))) {
                (Some(key), Some(attribute)) => {
                    report.error(
                        attribute,
                        format_args!("an `{key}` type has no properties; remove this"),
                    );
                }
                _ if is_open => fields.extend(Field::parse(n, field, report)),
                _ => {}
            }
        }
        let names = fields.iter().filter_map(|field| match &field.kind {
            FieldKind::Property { name, .. } => Some(name),
            FieldKind::Flattened => None,
        });
        check_unique(names, report);

        let is_whole = is_open && fields.len() == declared.len();
        let allows = allows(input.attrs.iter().chain(declared.iter().flat_map(|own| &own.attrs)));
        Some(Self {
            krate,
            ident: input.ident.clone(),
            name,
            doc: doc(&input.attrs),
            is_id: id.is_some(),
            fields,
            is_whole,
            has_default,
            allows,
        })
    }
}

fn check_has_properties(input: &DeriveInput, report: &mut Report) -> bool {
    let problem = match &input.data {
        Data::Struct(_) if has_repr(&input.attrs, |part| part == "packed") => {
            "the fields of a packed struct cannot be borrowed; remove `packed`, or add `#[lua(opaque)]`"
        }
        Data::Struct(_) => return true,
        Data::Enum(_) => {
            "an enum has no properties; derive `LuaData` to pass it as a string or a table, or add \
             `#[lua(opaque)]` to pass it as an object"
        }
        Data::Union(_) => "a union has no properties; add `#[lua(opaque)]`",
    };
    report.error(&input.ident, problem);
    false
}

/// The member, and the name that Lua has for it by default: its own, or its position from 1.
pub fn member_and_name(n: usize, field: &syn::Field) -> (Member, LitStr) {
    match &field.ident {
        Some(ident) => (Member::Named(ident.clone()), lua_name(None, ident)),
        None => {
            let span = syn::spanned::Spanned::span(&field.ty);
            (Member::from(n), LitStr::new(&(n + 1).to_string(), span))
        }
    }
}

impl Field {
    fn parse(n: usize, field: &syn::Field, report: &mut Report) -> Option<Self> {
        let (member, own_name) = member_and_name(n, field);
        let (ty, doc) = (field.ty.clone(), doc(&field.attrs));
        let mut options = Options::from_attributes(&field.attrs, report);
        if let Some(skip) = options.flag("skip") {
            options.finish_beside(&skip);
            return None;
        }
        if let Some(flatten) = options.flag("flatten") {
            options.finish_beside(&flatten);
            return Some(Self { member, ty, doc, kind: FieldKind::Flattened });
        }
        let name = options.string("name").unwrap_or(own_name);
        let read_only = options.flag("readonly").is_some();
        let via = Via::parse(&mut options);
        options.finish("a field");
        Some(Self { member, ty, doc, kind: FieldKind::Property { name, read_only, via } })
    }
}
