//! Each form of call, in both directions.

use halua::prelude::*;
use halua::{Halua, Mlua, RawStack, Result, TypedCallback};

use super::{sweep, sweep_script};
use crate::scene::{Chest, Token, refuse, token};

#[lua_fn]
fn relay(_held: Token, f: Callback) -> Result<Token> {
    f.call(Token::new("r"))
}

#[test]
fn variadics() {
    #[lua_fn]
    fn spread(tokens: Variadic<Token>) -> (usize, Variadic<Token>) {
        (tokens.len(), tokens)
    }
    sweep_script::<(token, spread)>("", "assert(select('#', spread(token('a'), token('b'))) == 3)");
}

#[test]
fn overloads() {
    #[lua_fn(name = "post")]
    fn post_one(token: Token, address: &str) -> (Token, String) {
        (token, address.repeat(2))
    }
    #[lua_fn(name = "post")]
    fn post_several(tokens: Vec<Token>) -> usize {
        tokens.len()
    }
    sweep_script::<(token, post_one, post_several)>(
        "",
        "assert(#select(2, post(token('p'), 'home')) == 8)
         assert(post {token('a'), token('b')} == 2)
         refused('no overload', post, true)",
    );
}

#[test]
fn iterators() {
    #[lua_fn]
    fn words(text: &str) -> impl Iterator<Item = (&str, Token)> {
        text.split(' ').map(|word| (word, Token::new(word)))
    }
    sweep_script::<(Chest, words)>(
        "",
        "local count = 0
         for each in Chest.new():open() do count = count + #each.label end
         for word, each in words('ab cd') do count = count + #word + #each.label end
         assert(count == 124)",
    );
}

#[test]
fn the_raw_stack() {
    #[lua_fn(raw)]
    fn stacked(stack: &mut RawStack) -> Result<usize> {
        let first: Token = stack.get(1)?;
        stack.push(vec![first])?;
        stack.push(stack.type_name(1)?)?;
        stack.duplicate(2)?;
        Ok(1)
    }
    sweep_script::<(token, stacked)>("", "assert(#stacked(token('s'))[1].label == 20)");
}

#[test]
fn contexts() {
    #[lua_fn]
    fn trade(#[lua(context)] own: &mut Token, #[lua(context)] lent: &mut u32) -> (Token, String) {
        (own.clone(), lent.to_string())
    }
    sweep(
        |rt| rt.bind::<trade>().and_then(|()| rt.set_context(Token::new("c"))),
        |rt, _| {
            let traded = rt.with_context(&mut 1234_u32, || rt.call("trade", ()));
            drop(rt.context::<Token>().expect("no borrow is stuck"));
            traded.map(|pair: (Token, String)| assert_eq!(pair, (Token::new("c"), "1234".into())))
        },
    );
}

#[test]
fn callbacks() {
    sweep_script::<(token, relay)>(
        "",
        "local function same(given) return given end
         assert(#relay(token('a'), function(given) return relay(given, same) end).label == 20)",
    );
}

#[test]
fn callbacks_that_the_host_keeps() {
    sweep(
        |rt| rt.exec("all = {} for n = 1, 40 do all[n] = function(t) return n .. t.label end end"),
        |rt, ()| {
            let all: Vec<TypedCallback<Token, String>> = rt.get("all")?;
            all[39].call(Token::new("k")).map(|text| assert!(text.starts_with("40k")))
        },
    );
}

#[test]
fn errors_and_panics() {
    #[lua_fn(errors = "return")]
    fn decline(token: Token) -> Result<(), String> {
        Err(token.label.clone())
    }
    #[lua_fn]
    fn explode(_held: Token) {
        std::panic::resume_unwind(Box::new("fuse"))
    }
    sweep_script::<(token, refuse, decline, explode)>(
        "",
        "refused('rrrr', refuse, token('r'))
         refused('Rust panicked: fuse', explode, token('e'))
         assert(#select(2, decline(token('d'))) == 20)",
    );
}

#[test]
fn thrown_tables() {
    sweep_script::<(token, relay)>(
        "",
        "local thrown = setmetatable({}, {__tostring = function() return 'thrown ' .. 1 end})
         local _, caught = pcall(relay, token('a'), function() error(thrown) end)
         -- Without the memory to keep the table, its text is thrown in its place.
         if caught ~= thrown and caught ~= 'thrown 1' then error(caught, 0) end",
    );
}

#[test]
fn mlua_handles_inside_a_coroutine() {
    #[lua_fn]
    fn fill(
        lua: &mlua::Lua,
        table: mlua::Table,
        make: mlua::Function,
        Mlua(key): Mlua<String>,
    ) -> mlua::Result<(mlua::Table, mlua::Value)> {
        let made: Halua<Token> = make.call(Halua(Token::new("h")))?;
        table.set(key, made)?;
        Ok((table, mlua::Value::String(lua.create_string("by mlua")?)))
    }
    sweep_script::<fill>(
        "",
        "inside(function()
           local filled, text = fill({}, function(given) return given end, 'key')
           assert(#filled.key.label == 20 and #text == 7)
         end)",
    );
}

#[test]
fn a_callback_that_is_a_callable_table() {
    sweep_script::<(token, relay)>(
        "local callable = setmetatable({}, {__call = function(_, given) return given end})",
        "assert(#relay(token('a'), function(given) return relay(given, callable) end).label == 20)",
    );
}

#[test]
fn overloads_whose_choice_needs_memory() {
    #[derive(LuaData)]
    struct Parcel {
        weight: u32,
        insured: Option<u32>,
    }
    #[lua_fn(name = "post")]
    fn post_parcel(parcel: Parcel) -> u32 {
        parcel.weight + parcel.insured.unwrap_or(0)
    }
    #[lua_fn(name = "post")]
    fn post_anything(_other: mlua::Value) -> u32 {
        0
    }
    sweep_script::<(post_parcel, post_anything)>(
        "",
        "assert(post {weight = 3} == 3, 'the wrong overload ran')",
    );
}

#[test]
fn results_that_need_a_larger_stack() {
    #[lua_fn]
    fn count_up() -> Variadic<u32> {
        Variadic((0..80).collect())
    }
    sweep_script::<count_up>("", "assert(select('#', count_up()) == 80)");
}
