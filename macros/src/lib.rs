//! The procedural macros of halua. Depend on `halua`, which re-exports them.
//!
//! Each macro parses its options (`options`), builds and checks a model of its input (`model`), and
//! turns that into code (`expand`).

// The examples in `doc/` need `halua`, so they run as doctests of `halua-tests`.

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

/// Binds a function, which stays an ordinary Rust function.
///
/// It also declares a type with the function's name and visibility, so that `rt.bind::<name>()`
/// can make the function a global.
///
/// Options: `name = "..."`, `errors = "return"`, `lenient`, `raw`, `crate = path`. Parameters take
/// `#[lua(...)]` with `default`, `default = expr`, `context`, `with = module` and `sequence`.
#[cfg_attr(not(doctest), doc = include_str!("../doc/lua_fn.md"))]
#[proc_macro_attribute]
pub fn lua_fn(arguments: TokenStream, input: TokenStream) -> TokenStream {
    attribute::lua_fn(arguments.into(), input.into()).into()
}

/// Binds every method, constructor and constant of an `impl` block. The type derives `LuaEntity`,
/// and has one such block.
///
/// A function is a method if it takes `self`, or if its first parameter is called `this`.
///
/// Options: `lenient`, `crate = path`. Functions take `#[lua(...)]` with `skip`, `get`, `set`,
/// `meta = "add"`, `name = "..."`, `errors = "return"`, `lenient` and `raw`, and their parameters
/// take what those of `#[lua_fn]` do. Constants take `skip` and `name = "..."`.
#[cfg_attr(not(doctest), doc = include_str!("../doc/lua_methods.md"))]
#[proc_macro_attribute]
pub fn lua_methods(arguments: TokenStream, input: TokenStream) -> TokenStream {
    attribute::lua_methods(arguments.into(), input.into()).into()
}

/// Gathers a module's items into one table, which the type `name::Module` stands for.
///
/// The table has each `#[lua_fn]`, `LuaEntity` type and nested `#[lua_module]`, each constant that
/// is `pub` or marked `#[lua]`, and what a `use` marked `#[lua]` names.
///
/// Options: `name = "a.b"`, `init = function`, `lenient`, `crate = path`. Constants take
/// `#[lua(...)]` with `skip` and `name = "..."`.
#[cfg_attr(not(doctest), doc = include_str!("../doc/lua_module.md"))]
#[proc_macro_attribute]
pub fn lua_module(arguments: TokenStream, input: TokenStream) -> TokenStream {
    attribute::lua_module(arguments.into(), input.into()).into()
}

/// Makes a struct an object: it stays in Rust, and each field is a property.
///
/// The type takes `#[lua(...)]` with `name = "..."`, `default`, `opaque`, `id` and `crate = path`.
/// Fields take `skip`, `readonly`, `name = "..."`, `flatten`, `with = module` and `sequence`.
#[cfg_attr(not(doctest), doc = include_str!("../doc/lua_entity.md"))]
#[proc_macro_derive(LuaEntity, attributes(lua))]
pub fn derive_lua_entity(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    derive(&input, model::entity::Entity::parse, expand::entity::expand, expand::stand_in::object)
}

/// Makes a struct cross as a plain table, and an enum as a string, an integer or a tagged table.
///
/// The type takes `#[lua(...)]` with `name = "..."`, `rename_all = "..."`, `lenient` and
/// `crate = path`; a struct also `default`, and an enum `tag = "..."` or `untagged`. Variants take
/// `name`, `rename_all` and `lenient`. Fields take `name = "..."`, `default`, `default = expr`,
/// `skip`, `with = module` and `sequence`.
#[cfg_attr(not(doctest), doc = include_str!("../doc/lua_data.md"))]
#[proc_macro_derive(LuaData, attributes(lua))]
pub fn derive_lua_data(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    derive(&input, model::data::Data::parse, expand::data::expand, expand::stand_in::data)
}

fn derive<Model>(
    input: &DeriveInput,
    parse: fn(&DeriveInput, &mut Report) -> Option<Model>,
    expand: fn(&Model) -> proc_macro2::TokenStream,
    stand_in: fn(&DeriveInput) -> proc_macro2::TokenStream,
) -> TokenStream {
    let mut report = Report::default();
    let mut tokens = parse(input, &mut report).as_ref().map_or_else(|| stand_in(input), expand);
    tokens.extend(report.into_tokens());
    tokens.into()
}
