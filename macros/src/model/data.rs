//! A `#[derive(LuaData)]` type.

use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::TokenStream;
use syn::{DeriveInput, Generics, Ident, LitStr, Member, Path, Type};

use super::entity::member_and_name;
use super::{Fallback, Via, allows, check_unique, doc, has_repr, lua_name};
use crate::options::Options;
use crate::report::Report;

type Case = fn(&str) -> String;

const CASES: [(&str, Case); 7] = [
    ("snake_case", <str>::to_snake_case),
    ("camelCase", <str>::to_lower_camel_case),
    ("PascalCase", <str>::to_upper_camel_case),
    ("kebab-case", <str>::to_kebab_case),
    ("SCREAMING_SNAKE_CASE", <str>::to_shouty_snake_case),
    ("lowercase", <str>::to_lowercase),
    ("UPPERCASE", <str>::to_uppercase),
];

pub struct Data {
    pub krate: Path,
    pub ident: Ident,
    pub generics: Generics,
    pub name: LitStr,
    pub doc: TokenStream,
    pub form: Form,
    pub allows: TokenStream,
}

pub enum Form {
    /// `has_default`: missing fields come from the struct's `Default`.
    Struct {
        body: Body,
        has_default: bool,
    },
    Enum(Tagging, Vec<Variant>),
}

pub enum Tagging {
    /// No variant has fields, and each is its name.
    Strings,
    /// No variant has fields, and each is its discriminant.
    Integers,
    /// A table that names its variant under this key.
    Key(LitStr),
    Untagged,
}

pub struct Variant {
    pub ident: Ident,
    pub name: LitStr,
    pub doc: TokenStream,
    pub body: Body,
}

/// The fields of a struct or a variant.
pub struct Body {
    pub fields: Vec<Field>,
    pub skipped: Vec<Skipped>,
    pub is_positional: bool,
    pub lenient: bool,
}

pub struct Field {
    pub member: Member,
    pub ty: Type,
    pub name: LitStr,
    pub doc: TokenStream,
    pub via: Via,
    pub default: Option<Fallback>,
}

pub struct Skipped {
    pub member: Member,
    pub ty: Type,
    pub default: Option<Fallback>,
}

fn parse_case(options: &mut Options<'_>) -> Option<Case> {
    let name = options.one_of("rename_all", &CASES.map(|(name, _)| name))?.value();
    CASES.iter().find(|(own, _)| *own == name).map(|&(_, case)| case)
}

fn recase(name: LitStr, case: Option<Case>) -> LitStr {
    case.map_or_else(|| name.clone(), |case| LitStr::new(&case(&name.value()), name.span()))
}

impl Data {
    pub fn parse(input: &DeriveInput, report: &mut Report) -> Option<Self> {
        let mut options = Options::from_attributes(&input.attrs, report);
        let krate = options.krate();
        let name = lua_name(options.string("name"), &input.ident);
        let case = parse_case(&mut options);
        let lenient = options.flag("lenient").is_some();
        let mut attributes = vec![&input.attrs];
        let form = match &input.data {
            syn::Data::Struct(data) => {
                let has_default = options.flag("default").is_some();
                options.finish("a data struct");
                attributes.extend(data.fields.iter().map(|field| &field.attrs));
                if has_repr(&input.attrs, |part| part == "packed") {
                    report.error(
                        &input.ident,
                        "the fields of a packed struct cannot be borrowed; remove `packed`",
                    );
                    return None;
                }
                Form::Struct { body: Body::parse(&data.fields, case, lenient, report), has_default }
            }
            syn::Data::Enum(data) => {
                let tagging = Tagging::parse(input, data, case.is_some(), options);
                let variants = data
                    .variants
                    .iter()
                    .map(|own| Variant::parse(own, &tagging, case, lenient, report));
                let variants: Vec<Variant> = variants.collect();
                check_variants(&tagging, &variants, report);
                for variant in &data.variants {
                    attributes.push(&variant.attrs);
                    attributes.extend(variant.fields.iter().map(|field| &field.attrs));
                }
                Form::Enum(tagging, variants)
            }
            syn::Data::Union(data) => {
                report.error(data.union_token, "a union cannot cross as a table; use an enum");
                return None;
            }
        };
        if let Some(lifetime) = input.generics.lifetimes().next() {
            report.error(lifetime, "data from Lua cannot borrow; use owned types such as `String`");
            return None;
        }
        let allows = allows(attributes.into_iter().flatten());
        let (ident, generics) = (input.ident.clone(), input.generics.clone());
        Some(Self { krate, ident, generics, name, doc: doc(&input.attrs), form, allows })
    }
}

impl Form {
    /// The fields of the struct, or of each variant.
    pub fn bodies(&self) -> Vec<&Body> {
        match self {
            Self::Struct { body, .. } => vec![body],
            Self::Enum(_, variants) => variants.iter().map(|variant| &variant.body).collect(),
        }
    }
}

impl Tagging {
    fn parse(
        input: &DeriveInput,
        data: &syn::DataEnum,
        is_renamed: bool,
        mut options: Options<'_>,
    ) -> Self {
        let (tag, untagged) = (options.string("tag"), options.flag("untagged"));
        if let (Some(_), Some(untagged)) = (&tag, &untagged) {
            options.report.error(untagged, "an enum is either `untagged` or has a `tag`");
        }
        options.finish("a data enum");
        let is_numbered = data.variants.iter().any(|variant| variant.discriminant.is_some())
            || has_repr(&input.attrs, |part| part.starts_with(['i', 'u']));
        let has_fields =
            data.variants.iter().any(|variant| !matches!(variant.fields, syn::Fields::Unit));
        match (tag, untagged) {
            (Some(tag), _) => Self::Key(tag),
            (None, Some(_)) => Self::Untagged,
            _ if has_fields => Self::Key(LitStr::new("kind", input.ident.span())),
            _ if is_numbered && !is_renamed => Self::Integers,
            _ => Self::Strings,
        }
    }
}

fn check_variants(tagging: &Tagging, variants: &[Variant], report: &mut Report) {
    check_unique(variants.iter().map(|variant| &variant.name), report);
    let Tagging::Key(tag) = tagging else { return };
    let fields = variants.iter().flat_map(|variant| &variant.body.fields);
    for field in fields.filter(|field| field.name.value() == tag.value()) {
        let message = "names the variant; rename this field, or choose another key with `#[lua(tag = \"...\")]`";
        report.error(&field.name, format_args!("the key `{}` {message}", tag.value()));
    }
}

impl Variant {
    fn parse(
        variant: &syn::Variant,
        tagging: &Tagging,
        case: Option<Case>,
        lenient: bool,
        report: &mut Report,
    ) -> Self {
        let mut options = Options::from_attributes(&variant.attrs, report);
        let own_name = || recase(lua_name(None, &variant.ident), case.or(Some(CASES[0].1)));
        let given = options.string("name");
        if let (Some(given), Tagging::Integers) = (&given, tagging) {
            let message = "this enum crosses as an integer, so a variant's `name` has no effect; to \
                           pass names, add `#[lua(rename_all = \"snake_case\")]` to the enum";
            options.report.error(given, message);
        }
        let name = given.unwrap_or_else(own_name);
        let case = parse_case(&mut options);
        let lenient = options.flag("lenient").is_some() || lenient;
        options.finish("a variant");
        Self {
            ident: variant.ident.clone(),
            name,
            doc: doc(&variant.attrs),
            body: Body::parse(&variant.fields, case, lenient, report),
        }
    }
}

impl Body {
    fn parse(
        declared: &syn::Fields,
        case: Option<Case>,
        lenient: bool,
        report: &mut Report,
    ) -> Self {
        let is_positional = matches!(declared, syn::Fields::Unnamed(_));
        let mut body = Self { fields: Vec::new(), skipped: Vec::new(), is_positional, lenient };
        for (n, field) in declared.iter().enumerate() {
            let (member, own_name) = member_and_name(n, field);
            let ty = &field.ty;
            let mut options = Options::from_attributes(&field.attrs, report);
            let default = Fallback::parse(&mut options);
            if let Some(skip) = options.flag("skip") {
                options.finish_beside(&skip);
                body.skipped.push(Skipped { member, ty: ty.clone(), default });
                continue;
            }
            let name = match is_positional {
                true => LitStr::new(&(body.fields.len() + 1).to_string(), own_name.span()),
                false => options.string("name").unwrap_or_else(|| recase(own_name, case)),
            };
            let via = Via::parse(&mut options);
            options.finish(if is_positional { "an unnamed field" } else { "a data field" });
            body.fields.push(Field {
                member,
                ty: ty.clone(),
                name,
                doc: doc(&field.attrs),
                via,
                default,
            });
        }
        check_unique(body.fields.iter().map(|field| &field.name), report);
        body
    }

    /// The one field of a newtype.
    pub fn newtype(&self) -> Option<&Field> {
        self.fields.first().filter(|_| self.is_positional && self.fields.len() == 1)
    }
}
