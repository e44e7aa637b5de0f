//! Calls that nest without end, yield across Rust, or carry too many values.

use halua::prelude::*;
use halua::{ErrorKind, RawStack, Result};

use super::{assert_fails, run, survives, survives_script};
use crate::scene::Token;

const MANY: usize = 100_000;

/// Whether one call can carry [`MANY`] values.
const HAS_ROOM: bool = !cfg!(any(feature = "lua51", feature = "luajit"));

#[derive(LuaData)]
struct Probe {
    depth: u8,
}

#[lua_fn]
fn probe(_held: Token, probe: Probe) -> u8 {
    probe.depth
}

#[test]
fn endless_recursion_in_a_coroutine_is_an_error_by_any_route() {
    survives(|rt, _| {
        rt.bind::<probe>().unwrap();
        run(
            rt,
            "local held = token('t')
             local trap = setmetatable({}, {__index = function() return dive() end})
             for _, step in ipairs {
               function() hold(dive) end,
               function() probe(held, trap) end,
               function() hold(coroutine.wrap(dive)) end,
             } do
               dive = step
               overflows(coroutine.wrap(dive))
             end",
        );
    });
}

#[test]
fn a_yield_across_a_binding_is_an_error_that_ends_its_borrows() {
    survives(|rt, _| {
        rt.bind::<probe>().unwrap();
        run(
            rt,
            "local box = Chest.new()
             local function leave() coroutine.yield('escaped') end
             local trap = setmetatable({}, {__index = leave})
             for _, attempt in ipairs {
               function() hold(leave) end,
               function() hold(coroutine.yield) end,
               function() box:visit(function(lent) kept = lent leave() end) end,
               function() probe(token('t'), trap) end,
               function() echo(trap) end,
             } do
               local co = coroutine.create(attempt)
               local ok, why = coroutine.resume(co)
               assert(not ok and why:find('yield across'), why)
               assert(coroutine.status(co) == 'dead')
               box.count = box.count + 1
             end
             fails('lent for one call', function() return kept.label end)",
        );
    });
}

#[test]
fn a_coroutine_that_is_inside_a_binding_cannot_be_resumed_or_closed() {
    survives_script(
        "local outer
         outer = coroutine.create(function()
           hold(coroutine.wrap(function()
             assert(select(2, coroutine.resume(outer)):find('cannot resume'))
             if coroutine.close then fails('cannot close', coroutine.close, outer) end
           end))
           return 'finished'
         end)
         local _, result = coroutine.resume(outer)
         assert(result == 'finished', result)",
    );
}

#[test]
fn a_hundred_thousand_results_arrive_or_raise() {
    #[lua_fn]
    fn flood(count: usize) -> (Token, Variadic<bool>) {
        (Token::new("f"), Variadic(vec![true; count]))
    }
    #[lua_fn(raw)]
    fn pad(stack: &mut RawStack) -> Result<usize> {
        stack.set_top(stack.get(1)?).map(|()| stack.len())
    }
    survives(|rt, _| {
        rt.bind::<(flood, pad)>().unwrap();
        for call in [format!("flood({MANY} - 1)"), format!("pad({MANY})")] {
            let counted = rt.eval::<usize>(format!("select('#', {call})"));
            if HAS_ROOM {
                assert_eq!(counted.unwrap(), MANY);
            } else {
                assert_fails(counted, "stack overflow");
            }
        }
        assert_eq!(rt.exec("flood(2000000)").unwrap_err().kind(), ErrorKind::Limit);
    });
}

#[test]
fn a_hundred_thousand_arguments_arrive_or_raise() {
    #[lua_fn]
    fn count(values: Variadic<bool>) -> usize {
        values.len()
    }
    survives(|rt, chests| {
        rt.bind::<count>().unwrap();
        run(rt, "function chest:take(...) self.taken = select('#', ...) end");
        let chest = chests.spawn(crate::scene::Chest::new()).unwrap();
        let many = || Variadic(vec![true; MANY]);
        let (counted, taken) = (rt.call::<usize>("count", many()), chests.call_all("take", many()));
        let refused = rt.call::<()>("refuse", (Token::new("r"), many()));
        if HAS_ROOM {
            taken.unwrap();
            assert_eq!((counted.unwrap(), chest.get("taken").unwrap()), (MANY, MANY));
            assert_fails(refused, "100001");
        } else {
            for outcome in [counted.map(drop), taken, refused] {
                assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Limit);
            }
        }
    });
}

#[test]
fn an_init_that_spawns_without_end_is_an_error() {
    survives(|rt, _| {
        let pits = rt.class::<Token>("pit", "function pit:init() spawn(pit, seed) end").unwrap();
        run(rt, "seed = token('s') overflows(spawn, pit, seed)");
        assert!(pits.is_empty());
    });
}

#[test]
fn a_hook_that_despawns_without_end_is_an_error() {
    survives(|rt, _| {
        rt.class::<Token>("pit", "function pit:on_despawn() despawn(spawn(pit, seed)) end")
            .unwrap();
        run(rt, "seed = token('s') overflows(despawn, spawn(pit, seed))");
    });
}

#[test]
fn recursion_through_the_conversion_of_a_large_argument_is_an_error() {
    #[derive(LuaData)]
    struct Board {
        cells: [f64; 1024],
    }
    #[lua_fn]
    fn corner(board: Board) -> f64 {
        board.cells[0]
    }
    survives(|rt, _| {
        rt.bind::<corner>().unwrap();
        run(rt, "overflows(corner, setmetatable({}, {__index = function(t) corner(t) end}))");
    });
}
