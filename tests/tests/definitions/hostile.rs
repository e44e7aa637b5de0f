//! Names and doc text that look like Lua, or like annotations.

use expect_test::expect_file;
use halua::prelude::*;

/// @class Injected
/// @param nothing Missing
///   @diagnostic disable
/// | "variant"
/// ]] end --[[ error("ran")
#[doc = "one\rerror('ran')\r\n@return Missing\0\u{a0}"]
#[doc = concat!("built ", "by a macro")]
#[lua_fn(name = "end")]
fn keyword(r#in: i64, in_: i64, (a, b): (i64, i64), größe: i64, nil: bool) -> i64 {
    r#in + in_ + a + b + größe + i64::from(nil)
}

#[lua_fn(name = "two \"words\"\n\\")]
fn spaced(#[lua(default = "a\n---@type Missing".into())] text: String) -> String {
    text
}

/** A block.
@field injected Missing
*/
#[derive(LuaEntity, Clone)]
#[lua(name = "string")]
struct Shadow {
    /// @type Missing
    end: i64,
    private: i64,
    #[lua(name = "a b")]
    spaced: i64,
}

#[lua_methods]
impl Shadow {
    fn repeat(&self, until: i64) -> i64 {
        self.end * until
    }

    #[lua(get, name = "not")]
    fn negated(&self) -> bool {
        self.end == 0
    }
}

#[derive(LuaData)]
#[lua(name = "a|b<c> 9")]
enum Odd {
    /// First line.
    /// @alias Injected Missing
    #[lua(name = "say \"hi\" \\ # @ -- |\n")]
    Quoted,
    Nil,
}

#[derive(LuaData)]
#[lua(name = "function", rename_all = "kebab-case")]
struct Options {
    then: Option<Odd>,
    line_width: Option<i64>,
    package: Option<bool>,
}

#[lua_module(name = "while.do")]
mod looping {
    #[lua(name = "true")]
    pub const YES: bool = true;

    #[halua::lua_fn]
    fn local(options: super::Options) -> super::Shadow {
        super::Shadow { end: options.line_width.unwrap_or(0), private: 0, spaced: 0 }
    }
}

#[test]
fn no_name_or_doc_text_breaks_the_file() {
    let rt = Runtime::new().unwrap();
    rt.bind::<(keyword, spaced, looping::Module)>().unwrap();
    rt.class::<Shadow>("big-lamp", "return {}").unwrap();
    let text = rt.definitions();
    expect_file!["hostile/definitions.lua"].assert_eq(&text);
    Runtime::new().unwrap().exec(&text).unwrap();
}
