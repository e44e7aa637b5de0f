//! The objects on halua.

use std::collections::HashMap;

use halua::prelude::*;

use super::{LENGTH, WORKLOADS};
use crate::options::Interface;
use crate::work::{Binding, with_wide_fields};

macro_rules! wide {
    ($($field:ident)*) => {
        #[derive(LuaEntity, Default)]
        pub struct Wide { $($field: i64),* }
    };
}
with_wide_fields!(wide);

#[derive(LuaEntity, Default)]
struct Hero {
    name: String,
    strength: i64,
    seconds_since_the_last_successful_shield_recharge: i64,
    gear: Gear,
}

#[lua_methods]
impl Hero {
    #[lua(get)]
    fn attack(&self) -> i64 {
        self.strength * 2 + 1
    }
}

#[derive(LuaEntity, Default)]
struct Gear {
    weapon: Weapon,
}

#[derive(LuaEntity, Default)]
struct Weapon {
    gem: Gem,
}

#[derive(LuaEntity, Default)]
struct Gem {
    glow: Glow,
}

#[derive(LuaEntity, Default)]
struct Glow {
    power: i64,
}

#[derive(LuaEntity)]
struct Unit {
    hp: i64,
}

#[derive(LuaEntity)]
struct Squad {
    units: Vec<Unit>,
    scores: Vec<i64>,
    stock: HashMap<String, i64>,
}

pub fn bind(interface: Interface) -> halua::Result<Binding> {
    let rt = interface.runtime()?;
    rt.set("wide", Wide::default())?;
    rt.set("hero", Hero::default())?;
    let units = (1..=LENGTH).map(|hp| Unit { hp }).collect();
    rt.set("squad", Squad { units, scores: (1..=LENGTH).collect(), stock: super::stock() })?;
    Binding::load_in(rt, WORKLOADS)
}
