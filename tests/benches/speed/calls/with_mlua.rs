//! The calls on mlua, each in the fastest way that its own API offers.

use std::cell::Cell;

use mlua::{
    BorrowedStr, Error, FromLua, IntoLua, Lua, LuaString, ObjectLike, Result, Table, Value,
};

use super::{WORKLOADS, work};
use crate::work::{Binding, set_functions, with_wide_fields};

/// Declares a struct that crosses as a table.
macro_rules! data {
    ($name:ident { $($field:ident: $ty:ty),* }) => {
        struct $name { $($field: $ty),* }

        impl FromLua for $name {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                let table = Table::from_lua(value, lua)?;
                Ok(Self { $($field: table.raw_get(stringify!($field))?),* })
            }
        }

        impl IntoLua for $name {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                let table = lua.create_table_with_capacity(0, [$(stringify!($field)),*].len())?;
                $(table.raw_set(stringify!($field), self.$field)?;)*
                Ok(Value::Table(table))
            }
        }
    };
}

data!(Waypoint { id: u32, x: f64, y: f64 });

macro_rules! settings {
    ($($field:ident)*) => {
        data!(Settings { $($field: i64),* });

        fn sum_settings(all: Settings) -> i64 {
            [$(all.$field),*].iter().sum()
        }

        fn settings(value: i64) -> Settings {
            Settings { $($field: value),* }
        }
    };
}
with_wide_fields!(settings);

fn turn(heading: &[u8]) -> Result<&'static str> {
    Ok(match heading {
        b"north" => "north_east",
        b"north_east" => "east",
        b"east" => "south_east",
        b"south_east" => "south",
        b"south" => "south_west",
        b"south_west" => "west",
        b"west" => "north_west",
        b"north_west" => "north",
        _ => return Err(Error::runtime("no such heading")),
    })
}

fn size(first: &Value, second: &Value) -> Result<f64> {
    let number = |value: &Value| match *value {
        Value::Integer(n) => Ok(n as f64),
        Value::Number(x) => Ok(x),
        _ => Err(Error::runtime("no overload fits")),
    };
    match (first, second) {
        (Value::String(text), Value::Nil) => Ok(text.to_str()?.len() as f64),
        (side, Value::Nil) => number(side).map(|side| side * side),
        (width, height) => Ok(number(width)? * number(height)?),
    }
}

pub fn bind() -> Result<Binding> {
    let lua = crate::new_state();
    let globals = lua.globals();
    let clock = Cell::new(0);
    set_functions!(lua, globals, {
        "strlen": |_, text: BorrowedStr| Ok(text.len());
        "rule": |_, length| Ok("-".repeat(length));
        "greet": |_, name: BorrowedStr| Ok(crate::work::greet(&name));
        "weigh": |_, (count, mass, crates, tare)| Ok(work::weigh(count, mass, crates, tare));
        "price": |_, (base, count, discount)| Ok(work::price(base, count, discount));
        "size": |_, (first, second): (Value, Value)| size(&first, &second);
        "turn": |_, heading: LuaString| turn(&heading.as_bytes());
        "advance": move |_, step: i64| {
            clock.set(clock.get() + step);
            Ok(clock.get())
        };
        "count_to": |lua, last: i64| {
            let mut items = 1..=last;
            lua.create_function_mut(move |_, ()| Ok(items.next()))
        };
        "withdraw": |_, amount| work::withdraw(amount).map_err(Error::runtime);
        "sum_settings": |_, all| Ok(sum_settings(all));
        "settings": |_, value| Ok(settings(value));
        "sum": |_, values: Vec<f64>| Ok(values.iter().sum::<f64>());
        "halves": |_, count| Ok(work::halves(count));
        "total_length": |_, names: Vec<String>| Ok(work::total_length(&names));
        "names": |_, count| Ok(work::names(count));
        "sum_route": |_, route: Vec<Waypoint>| {
            Ok(route.iter().map(|point| f64::from(point.id) + point.x + point.y).sum::<f64>())
        };
        "route": |_, count: u32| {
            Ok((1..=count).map(|id| Waypoint { id, x: 0.5, y: 1.5 }).collect::<Vec<_>>())
        };
    });

    let mut binding = Binding::load(&lua, WORKLOADS)?;
    binding.drive("call_by_name", move |n| {
        let increment = |x: i64| globals.call_function::<i64>("increment", x).unwrap();
        assert_eq!((0..n).fold(0, |x, _| increment(x)), n as i64);
    });
    Ok(binding)
}
