//! The game on mlua, with the classes of `classes.lua`.

use mlua::{AnyUserData, Result, UserData, UserDataRef, UserDataRefMut};

use super::{CLASSES, WORKLOADS};
use crate::work::{Binding, set_functions};

#[derive(UserData, Clone, Copy)]
struct Vec2 {
    x: f64,
    y: f64,
}

#[mlua::userdata_impl]
impl Vec2 {
    #[lua(meta, infallible, name = "__add")]
    fn plus(&self, other: &Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }

    #[lua(meta, infallible, name = "__sub")]
    fn minus(&self, other: &Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    #[lua(meta, infallible, name = "__mul")]
    fn times(&self, by: f64) -> Self {
        Self { x: self.x * by, y: self.y * by }
    }

    #[lua(infallible)]
    fn length(&self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    #[lua(infallible)]
    fn limit(&self, most: f64) -> Self {
        self.times(super::limiting(self.length(), most))
    }
}

struct Body {
    position: Vec2,
    velocity: Vec2,
    health: i64,
}

impl UserData for Body {}

type Vector = UserDataRef<Vec2>;

pub fn bind() -> Result<Binding> {
    let lua = crate::new_state();
    let globals = lua.globals();
    set_functions!(lua, globals, {
        "vec2": |_, (x, y)| Ok(Vec2 { x, y });
        "distance": |_, (a, b): (Vector, Vector)| Ok(a.minus(&b).length());
        "clamp": |_, (x, low, high): (f64, f64, f64)| Ok(x.clamp(low, high));
        "noise": |_, seed| Ok(super::noise(seed));
    });

    let (getters, setters) = (lua.create_table()?, lua.create_table()?);
    set_functions!(lua, getters, {
        "position": |_, body: UserDataRef<Body>| Ok(body.position);
        "velocity": |_, body: UserDataRef<Body>| Ok(body.velocity);
        "health": |_, body: UserDataRef<Body>| Ok(body.health);
    });
    set_functions!(lua, setters, {
        "position": |_, (mut body, position): (UserDataRefMut<Body>, Vector)| {
            body.position = *position;
            Ok(())
        };
        "velocity": |_, (mut body, velocity): (UserDataRefMut<Body>, Vector)| {
            body.velocity = *velocity;
            Ok(())
        };
        "health": |_, (mut body, health): (UserDataRefMut<Body>, i64)| {
            body.health = health;
            Ok(())
        };
    });
    let methods = lua.create_table()?;
    set_functions!(lua, methods, {
        "damage": |_, (mut body, amount): (UserDataRefMut<Body>, i64)| {
            body.health -= amount;
            Ok(())
        };
    });
    let new_body =
        lua.create_function(|_, (position, velocity, health): (Vector, Vector, i64)| {
            Ok(Body { position: *position, velocity: *velocity, health })
        })?;
    let drop_body = lua.create_function(|_, body: AnyUserData| body.destroy())?;

    let names = CLASSES.map(|(name, _)| name);
    lua.load(include_str!("classes.lua"))
        .set_name("=classes.lua")
        .call::<()>((names, getters, setters, methods, new_body, drop_body))?;
    for (name, script) in CLASSES {
        lua.load(script).set_name(format!("={name}")).exec()?;
    }
    Binding::load(&lua, WORKLOADS)
}
