//! The procedural macros of halua. Depend on `halua`, which re-exports them and documents their
//! options.
//!
//! Each macro parses its options (`options`), builds and checks a model of its input (`model`), and
//! turns that into code (`expand`).

#![deny(missing_docs)]

mod attribute;
mod conditions;
mod expand;
mod model;
mod options;
mod report;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use crate::report::Report;

/// Binds a function, which stays an ordinary Rust function. `rt.bind::<name>()` makes it a global.
///
/// Options: `name = "..."`, `errors = "return"`, `lenient`, `raw`. Parameters take
/// `#[lua(default)]`, `#[lua(default = expr)]`, `#[lua(context)]`, `#[lua(with = module)]` and
/// `#[lua(sequence)]`.
#[proc_macro_attribute]
pub fn lua_fn(arguments: TokenStream, input: TokenStream) -> TokenStream {
    attribute::lua_fn(arguments.into(), input.into()).into()
}

/// Binds every method, constructor and constant of one `impl` block of a `LuaEntity` type.
///
/// The block takes `lenient`. Its items take `#[lua(...)]` with `skip`, `name = "..."`, `get`, `set`,
/// `meta = "add"`, and the options of `#[lua_fn]`.
#[proc_macro_attribute]
pub fn lua_methods(arguments: TokenStream, input: TokenStream) -> TokenStream {
    attribute::lua_methods(arguments.into(), input.into()).into()
}

/// Gathers a module's bound functions, object types, public constants and nested modules into one
/// table, which `name::Module` stands for.
///
/// Options: `name = "a.b"`, `init = function`, `lenient`.
#[proc_macro_attribute]
pub fn lua_module(arguments: TokenStream, input: TokenStream) -> TokenStream {
    attribute::lua_module(arguments.into(), input.into()).into()
}

/// Makes a struct an object: it stays in Rust, and each field is a property.
///
/// The type takes `#[lua(...)]` with `name = "..."`, `opaque` and `id`. Fields take `skip`,
/// `readonly`, `name = "..."`, `flatten`, `with = module` and `sequence`.
#[proc_macro_derive(LuaEntity, attributes(lua))]
pub fn derive_lua_entity(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    derive(|report| model::entity::Entity::parse(&input, report), expand::entity::expand)
}

/// Makes a struct cross as a plain table, and an enum as a string, an integer or a tagged table.
///
/// The type takes `#[lua(...)]` with `name = "..."`, `rename_all = "..."`, `lenient`, `default`,
/// `tag = "..."` and `untagged`. Fields take `name = "..."`, `default`, `default = expr`, `skip`,
/// `with = module` and `sequence`.
#[proc_macro_derive(LuaData, attributes(lua))]
pub fn derive_lua_data(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    derive(|report| model::data::Data::parse(&input, report), expand::data::expand)
}

fn derive<Model>(
    parse: impl FnOnce(&mut Report) -> Option<Model>,
    expand: fn(&Model) -> proc_macro2::TokenStream,
) -> TokenStream {
    let mut report = Report::default();
    let mut tokens = parse(&mut report).as_ref().map(expand).unwrap_or_default();
    tokens.extend(report.into_tokens());
    tokens.into()
}
