//! The core workloads on Lua's C API, as a careful C programmer would bind them: `luaL_check*` on
//! every argument, `luaL_checkudata` on every object, and a pointer for a nested struct, cached in a
//! user value.
//!
//! It checks less than halua: no argument counts, no borrows, no UTF-8, and no protection from
//! panics or from leaks when memory runs out.

use std::ffi::{CStr, c_int};

use mlua::Result;
use mlua::ffi::*;

use crate::rows::{Row, Suite};
use crate::work::{self, Binding, CUBE_SCRIPT, ENTITIES};

type Vec3 = [f64; 3];

/// A `Vec3` userdata: its own value, or a pointer into a cube.
#[repr(C)]
struct Vec3Box {
    target: *mut Vec3,
    own: Vec3,
}

#[repr(C)]
struct Cube {
    vectors: [Vec3; 2],
    health: i64,
}

/// A cube's user values: a view of each vector, then the script's own fields.
const FIELDS: c_int = 3;

/// Declares functions whose whole body is C API calls.
macro_rules! c_functions {
    ($(fn $name:ident($l:ident $(, $arg:ident: $ty:ty)*) -> $result:ty $body:block)*) => {$(
        #[allow(improper_ctypes_definitions, reason = "only Rust calls those with further parameters")]
        unsafe extern "C-unwind" fn $name($l: *mut lua_State $(, $arg: $ty)*) -> $result {
            // SAFETY: Lua calls these with a valid state and room for twenty values, and each checks
            // its arguments before it uses them.
            unsafe { $body }
        }
    )*};
}
pub(crate) use c_functions;

pub unsafe fn text<'a>(l: *mut lua_State, index: c_int) -> &'a [u8] {
    let mut len = 0;
    // SAFETY: the call returns a string of that length, or raises.
    unsafe { std::slice::from_raw_parts(luaL_checklstring(l, index, &mut len).cast(), len) }
}

c_functions! {
    fn add(l) -> c_int {
        lua_pushinteger(l, luaL_checkinteger(l, 1) + luaL_checkinteger(l, 2));
        1
    }

    fn lerp(l) -> c_int {
        lua_pushnumber(l, work::lerp(luaL_checknumber(l, 1), luaL_checknumber(l, 2), luaL_checknumber(l, 3)));
        1
    }

    fn strlen(l) -> c_int {
        lua_pushinteger(l, text(l, 1).len() as i64);
        1
    }

    fn greet(l) -> c_int {
        let greeting = work::greet(std::str::from_utf8_unchecked(text(l, 1)));
        lua_pushlstring(l, greeting.as_ptr().cast(), greeting.len());
        1
    }

    fn divmod(l) -> c_int {
        let (quotient, remainder) = work::divmod(luaL_checkinteger(l, 1), luaL_checkinteger(l, 2));
        lua_pushinteger(l, quotient);
        lua_pushinteger(l, remainder);
        2
    }

    fn sum(l) -> c_int {
        luaL_checktype(l, 1, LUA_TTABLE);
        let values: Vec<f64> = (1..=lua_rawlen(l, 1) as i64).map(|n| {
            lua_rawgeti(l, 1, n);
            let value = luaL_checknumber(l, -1);
            lua_pop(l, 1);
            value
        }).collect();
        lua_pushnumber(l, values.iter().sum());
        1
    }

    fn range(l) -> c_int {
        let values = work::range(luaL_checkinteger(l, 1));
        lua_createtable(l, values.len() as c_int, 0);
        for (n, value) in (1..).zip(values) {
            lua_pushinteger(l, value);
            lua_rawseti(l, -2, n);
        }
        1
    }

    fn check_vec3(l, index: c_int) -> *mut Vec3 {
        (*luaL_checkudata(l, index, c"Vec3".as_ptr()).cast::<Vec3Box>()).target
    }

    fn push_vec3(l, user_values: c_int) -> *mut Vec3Box {
        let boxed = lua_newuserdatauv(l, size_of::<Vec3Box>(), user_values).cast();
        luaL_setmetatable(l, c"Vec3".as_ptr());
        boxed
    }

    fn vec3(l) -> c_int {
        let own = [luaL_checknumber(l, 1), luaL_checknumber(l, 2), luaL_checknumber(l, 3)];
        let boxed = push_vec3(l, 0);
        boxed.write(Vec3Box { target: &raw mut (*boxed).own, own });
        1
    }

    fn dot(l) -> c_int {
        let (a, b) = (*check_vec3(l, 1), *check_vec3(l, 2));
        lua_pushnumber(l, a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
        1
    }

    fn component(l) -> *mut f64 {
        let vector = check_vec3(l, 1);
        match text(l, 2) {
            [axis @ b'x'..=b'z'] => vector.cast::<f64>().add(usize::from(axis - b'x')),
            _ => {
                lua_pushliteral(l, c"no such property");
                lua_error(l)
            }
        }
    }

    fn vec3_index(l) -> c_int {
        lua_pushnumber(l, *component(l));
        1
    }

    fn vec3_newindex(l) -> c_int {
        *component(l) = luaL_checknumber(l, 3);
        0
    }

    fn check_cube(l) -> *mut Cube {
        luaL_checkudata(l, 1, c"Cube".as_ptr()).cast()
    }

    fn damage(l) -> c_int {
        (*check_cube(l)).health -= luaL_checkinteger(l, 2);
        0
    }

    fn cube_index(l) -> c_int {
        let cube = check_cube(l);
        match text(l, 2) {
            b"position" => _ = lua_getiuservalue(l, 1, 1),
            b"velocity" => _ = lua_getiuservalue(l, 1, 2),
            b"health" => lua_pushinteger(l, (*cube).health),
            b"damage" => lua_pushcfunction(l, damage),
            _ => {
                lua_getiuservalue(l, 1, FIELDS);
                lua_pushvalue(l, 2);
                lua_rawget(l, -2);
            }
        }
        1
    }

    fn cube_newindex(l) -> c_int {
        let cube = check_cube(l);
        match text(l, 2) {
            b"position" => (*cube).vectors[0] = *check_vec3(l, 3),
            b"velocity" => (*cube).vectors[1] = *check_vec3(l, 3),
            b"health" => (*cube).health = luaL_checkinteger(l, 3),
            _ => {
                lua_getiuservalue(l, 1, FIELDS);
                lua_insert(l, 2);
                lua_rawset(l, 2);
            }
        }
        0
    }

    fn new_cube(l) -> c_int {
        let cube = lua_newuserdatauv(l, size_of::<Cube>(), FIELDS).cast::<Cube>();
        cube.write(Cube { vectors: [[0.0; 3], [1.0, 2.0, 3.0]], health: 100 });
        luaL_setmetatable(l, c"Cube".as_ptr());
        for n in 0..2 {
            push_vec3(l, 1).write(Vec3Box { target: &raw mut (*cube).vectors[n], own: [0.0; 3] });
            lua_pushvalue(l, -2);
            lua_setiuservalue(l, -2, 1);
            lua_setiuservalue(l, -2, n as c_int + 1);
        }
        lua_newtable(l);
        lua_setiuservalue(l, -2, FIELDS);
        1
    }

    fn apply(l) -> c_int {
        luaL_checktype(l, 1, LUA_TFUNCTION);
        let x = luaL_checkinteger(l, 2);
        lua_pushvalue(l, 1);
        lua_pushinteger(l, x);
        if lua_pcall(l, 1, 1, 0) != LUA_OK {
            lua_error(l);
        }
        lua_pushinteger(l, luaL_checkinteger(l, -1));
        1
    }

    fn count_up(l) -> c_int {
        let (times, mut x) = (luaL_checkinteger(l, 1), 0);
        lua_getglobal(l, c"increment".as_ptr());
        for _ in 0..times {
            lua_pushvalue(l, 2);
            lua_pushinteger(l, x);
            if lua_pcall(l, 1, 1, 0) != LUA_OK {
                lua_error(l);
            }
            x = luaL_checkinteger(l, -1);
            lua_pop(l, 1);
        }
        lua_pushinteger(l, x);
        1
    }

    fn tick_all(l) -> c_int {
        let dt = luaL_checknumber(l, 2);
        lua_getglobal(l, c"cube".as_ptr());
        lua_getfield(l, 3, luaL_checkstring(l, 1));
        lua_getglobal(l, c"cubes".as_ptr());
        luaL_checktype(l, 5, LUA_TTABLE);
        for n in 1..=lua_rawlen(l, 5) as i64 {
            lua_pushvalue(l, 4);
            lua_rawgeti(l, 5, n);
            lua_pushnumber(l, dt);
            if lua_pcall(l, 2, 0, 0) != LUA_OK {
                lua_error(l);
            }
        }
        0
    }
}

/// A state with 10,000 live entities for a row on a crowd, and else with one.
pub fn bind(row: &Row) -> Result<Binding> {
    let crowded = row.suite == Suite::Crowd;
    let lua = crate::new_state();
    let functions: [(&CStr, lua_CFunction); 13] = [
        (c"add", add),
        (c"lerp", lerp),
        (c"strlen", strlen),
        (c"greet", greet),
        (c"divmod", divmod),
        (c"sum", sum),
        (c"range", range),
        (c"vec3", vec3),
        (c"dot", dot),
        (c"new_cube", new_cube),
        (c"tick_all", tick_all),
        (c"apply", apply),
        (c"count_up", count_up),
    ];
    let types: [(&CStr, lua_CFunction, lua_CFunction); 2] =
        [(c"Vec3", vec3_index, vec3_newindex), (c"Cube", cube_index, cube_newindex)];
    // SAFETY: the closure holds nothing to drop, and pushes at most three values.
    unsafe {
        lua.exec_raw::<()>((), |l| {
            for (name, function) in functions {
                lua_register(l, name.as_ptr(), function);
            }
            for (name, index, newindex) in types {
                luaL_newmetatable(l, name.as_ptr());
                for (event, function) in [(c"__index", index), (c"__newindex", newindex)] {
                    lua_pushcfunction(l, function);
                    lua_setfield(l, -2, event.as_ptr());
                }
            }
        })?;
    }
    let populate =
        "cube, e, cubes = {}, new_cube(), {} for n = 1, ... do cubes[n] = new_cube() end";
    lua.load(populate).call::<()>(if crowded { ENTITIES } else { 0 })?;
    lua.load(CUBE_SCRIPT).exec()?;
    let mut binding = Binding::new(&lua)?;
    let count_up: mlua::Function = lua.globals().get("count_up")?;
    binding.drive("call", move |n| assert_eq!(count_up.call::<usize>(n).unwrap(), n));
    Ok(binding)
}
