//! The objects on mlua, each in the fastest way that its own API offers.
//!
//! mlua has no views. So that writes reach Rust and reads copy nothing, each nested struct and
//! collection is a userdata of its own, and its owner holds the handle.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use mlua::{AnyUserData, BorrowedStr, MetaMethod, Result, UserData, UserDataMethods};

use super::{LENGTH, WORKLOADS};
use crate::work::{Binding, with_wide_fields};

macro_rules! wide {
    ($($field:ident)*) => {
        #[derive(UserData, Default)]
        struct Wide { $($field: i64),* }
    };
}
with_wide_fields!(wide);

#[derive(UserData)]
struct Hero {
    #[lua(set)]
    name: String,
    strength: i64,
    seconds_since_the_last_successful_shield_recharge: i64,
    gear: AnyUserData,
}

#[mlua::userdata_impl]
impl Hero {
    /// The derived getter would clone the `String` first.
    #[lua(getter, name = "name")]
    fn borrow_name(&self, lua: &mlua::Lua) -> Result<mlua::LuaString> {
        lua.create_string(&self.name)
    }

    #[lua(getter, infallible)]
    fn attack(&self) -> i64 {
        self.strength * 2 + 1
    }
}

#[derive(UserData)]
struct Gear {
    weapon: AnyUserData,
}

#[derive(UserData)]
struct Weapon {
    gem: AnyUserData,
}

#[derive(UserData)]
struct Gem {
    glow: AnyUserData,
}

#[derive(UserData)]
struct Glow {
    power: i64,
}

#[derive(UserData)]
struct Unit {
    hp: i64,
}

#[derive(UserData)]
struct Squad {
    units: AnyUserData,
    scores: AnyUserData,
    stock: AnyUserData,
}

struct Units(Vec<AnyUserData>);

impl UserData for Units {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |_, this, n: usize| {
            Ok(this.0.get(n.wrapping_sub(1)).cloned())
        });
    }
}

/// An iterator shares the list, so that a step need not look up the userdata.
struct Scores(Rc<RefCell<Vec<i64>>>);

impl UserData for Scores {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("iter", |lua, this, ()| {
            let (scores, mut n) = (Rc::clone(&this.0), 0);
            lua.create_function_mut(move |_, ()| {
                let score = scores.borrow().get(n).copied();
                n += 1;
                Ok((score.map(|_| n), score))
            })
        });
    }
}

struct Stock(Rc<RefCell<HashMap<String, i64>>>);

impl UserData for Stock {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |_, this, key: BorrowedStr| {
            Ok(this.0.borrow().get(&*key).copied())
        });
        methods.add_meta_method(
            MetaMethod::NewIndex,
            |_, this, (key, count): (BorrowedStr, Option<i64>)| {
                let mut stock = this.0.borrow_mut();
                match (stock.get_mut(&*key), count) {
                    (Some(entry), Some(count)) => *entry = count,
                    (None, Some(count)) => _ = stock.insert(key.to_owned(), count),
                    (_, None) => _ = stock.remove(&*key),
                }
                Ok(())
            },
        );
        // As in halua, it walks the entries that were there at the start, and still are.
        methods.add_method("iter", |lua, this, ()| {
            let stock = Rc::clone(&this.0);
            let mut keys = stock.borrow().keys().cloned().collect::<Vec<_>>().into_iter();
            lua.create_function_mut(move |_, ()| {
                let stock = stock.borrow();
                Ok(keys.find_map(|key| stock.get(&key).map(|&count| (key, count))).unzip())
            })
        });
    }
}

pub fn bind() -> Result<Binding> {
    let lua = crate::new_state();
    let globals = lua.globals();
    globals.set("wide", Wide::default())?;

    let glow = lua.create_userdata(Glow { power: 0 })?;
    let gem = lua.create_userdata(Gem { glow })?;
    let weapon = lua.create_userdata(Weapon { gem })?;
    let hero = Hero {
        name: String::new(),
        strength: 0,
        seconds_since_the_last_successful_shield_recharge: 0,
        gear: lua.create_userdata(Gear { weapon })?,
    };
    globals.set("hero", hero)?;

    let units = (1..=LENGTH).map(|hp| lua.create_userdata(Unit { hp })).collect::<Result<_>>()?;
    let squad = Squad {
        units: lua.create_userdata(Units(units))?,
        scores: lua.create_userdata(Scores(Rc::new(RefCell::new((1..=LENGTH).collect()))))?,
        stock: lua.create_userdata(Stock(Rc::new(RefCell::new(super::stock()))))?,
    };
    globals.set("squad", squad)?;
    Binding::load(&lua, WORKLOADS)
}
