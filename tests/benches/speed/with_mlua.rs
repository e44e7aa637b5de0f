//! The workloads on mlua, each in the fastest way that its own API offers.

use std::collections::HashMap;

use mlua::{
    AnyUserData, BorrowedStr, FromLua, Function, IntoLua, Lua, LuaString, MetaMethod, Result,
    Table, UserData, UserDataFields, UserDataMethods, UserDataRef, Value, Variadic,
};

use crate::work::{self, Binding, CUBE_SCRIPT, ENTITIES, set_functions};

#[derive(UserData, Clone, Copy)]
struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

#[mlua::userdata_impl]
impl Vec3 {
    #[lua(meta, infallible)]
    fn __add(&self, other: &Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[derive(Clone)]
struct Cube {
    position: Vec3,
    velocity: Vec3,
    health: i64,
}

const CUBE: Cube = Cube {
    position: Vec3 { x: 0.0, y: 0.0, z: 0.0 },
    velocity: Vec3 { x: 1.0, y: 2.0, z: 3.0 },
    health: 100,
};

/// The script's own fields live in a user value, behind `__index` and `__newindex`.
impl UserData for Cube {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("position", |_, this| Ok(this.position));
        fields.add_field_method_get("velocity", |_, this| Ok(this.velocity));
        fields.add_field_method_get("health", |_, this| Ok(this.health));
        fields.add_field_method_set("position", |_, this, position: UserDataRef<Vec3>| {
            this.position = *position;
            Ok(())
        });
        fields.add_field_method_set("health", |_, this, health| {
            this.health = health;
            Ok(())
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("damage", |_, this, amount: i64| {
            this.health -= amount;
            Ok(())
        });
        methods.add_meta_function(MetaMethod::Index, |_, (this, key): (AnyUserData, Value)| {
            this.user_value::<Table>()?.raw_get::<Value>(key)
        });
        methods.add_meta_function(
            MetaMethod::NewIndex,
            |_, (this, key, value): (AnyUserData, Value, Value)| {
                this.user_value::<Table>()?.raw_set(key, value)
            },
        );
    }
}

fn spawn(lua: &Lua) -> Result<AnyUserData> {
    let entity = lua.create_userdata(CUBE)?;
    entity.set_user_value(lua.create_table()?)?;
    Ok(entity)
}

/// mlua has no views, so the list is a userdata of its own.
struct Counts(Vec<i64>);

impl UserData for Counts {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |_, this, n: usize| {
            Ok(this.0.get(n.wrapping_sub(1)).copied())
        });
        methods.add_meta_method_mut(MetaMethod::NewIndex, |_, this, (n, count): (usize, i64)| {
            let element = this.0.get_mut(n.wrapping_sub(1));
            *element.ok_or_else(|| mlua::Error::runtime("out of range"))? = count;
            Ok(())
        });
    }
}

struct Window {
    title: String,
    width: i64,
    height: i64,
    scale: f64,
    visible: bool,
}

impl FromLua for Window {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let table = Table::from_lua(value, lua)?;
        Ok(Self {
            title: table.raw_get("title")?,
            width: table.raw_get("width")?,
            height: table.raw_get("height")?,
            scale: table.raw_get("scale")?,
            visible: table.raw_get("visible")?,
        })
    }
}

impl IntoLua for Window {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let table = lua.create_table_with_capacity(0, 5)?;
        table.raw_set("title", self.title)?;
        table.raw_set("width", self.width)?;
        table.raw_set("height", self.height)?;
        table.raw_set("scale", self.scale)?;
        table.raw_set("visible", self.visible)?;
        Ok(Value::Table(table))
    }
}

/// A state with 10,000 live entities if `crowded`, and else with one.
pub fn bind(crowded: bool) -> Result<Binding> {
    let lua = crate::new_state();
    let globals = lua.globals();
    set_functions!(lua, globals, {
        "add": |_, (a, b): (i64, i64)| Ok(a + b);
        "lerp": |_, (from, to, t)| Ok(work::lerp(from, to, t));
        "strlen": |_, text: BorrowedStr| Ok(text.len());
        "greet": |_, name: BorrowedStr| Ok(work::greet(&name));
        "divmod": |_, (a, b)| Ok(work::divmod(a, b));
        "sum": |_, values: Vec<f64>| Ok(values.iter().sum::<f64>());
        "range": |_, count| Ok(work::range(count));
        "vec3": |_, (x, y, z)| Ok(Vec3 { x, y, z });
        "dot": |_, (a, b): (UserDataRef<Vec3>, UserDataRef<Vec3>)| Ok(a.x * b.x + a.y * b.y + a.z * b.z);
        "area": |_, window: Window| Ok(window.width * window.height);
        "window": |_, width| Ok(Window { title: "main".into(), width, height: 480, scale: 1.5, visible: true });
        "total": |_, scores: HashMap<String, i64>| Ok(scores.values().sum::<i64>());
        "squares": |_, count| Ok(work::squares(count));
        "average": |_, values: Variadic<f64>| Ok(work::average(&values));
        "apply": |_, (function, x): (Function, i64)| function.call::<i64>(x);
    });

    let class = lua.create_table()?;
    globals.set("cube", &class)?;
    lua.load(CUBE_SCRIPT).exec()?;
    globals.set("e", spawn(&lua)?)?;
    globals.set("bag", lua.create_table_from([("counts", Counts(vec![0; 10]))])?)?;
    let count = if crowded { ENTITIES } else { 0 };
    let cubes = (0..count).map(|_| spawn(&lua));
    // On these Luas, mlua has room for fewer than 8,000 handles.
    #[cfg(any(feature = "lua51", feature = "luajit"))]
    let cubes = cubes.map(|cube| lua.create_registry_value(cube?));
    let cubes = cubes.collect::<Result<Vec<_>>>()?;
    let tick: Function = class.get("tick")?;
    set_functions!(lua, globals, {
        "tick_all": move |_, (method, dt): (LuaString, f64)| {
            let method: Function = class.raw_get(method)?;
            cubes.iter().try_for_each(|cube| method.call::<()>((cube, dt)))
        };
    });
    let mut binding = Binding::new(&lua)?;

    let increment: Function = globals.get("increment")?;
    binding.drive("call", move |n| {
        assert_eq!((0..n).fold(0, |x, _| increment.call::<i64>(x).unwrap()), n as i64);
    });

    let (heal, host): (Function, _) = (globals.get("heal")?, lua.clone());
    binding.drive("lent_call", move |n| {
        let mut cube = CUBE;
        for _ in 0..n {
            host.scope(|scope| heal.call::<()>(scope.create_userdata_ref_mut(&mut cube)?)).unwrap();
        }
        assert_eq!(cube.health, CUBE.health + n as i64);
    });

    let (mut column, host) = (vec![CUBE; count], lua.clone());
    binding.drive("ecs_tick10k", move |n| {
        for _ in 0..n {
            for cube in &mut column {
                host.scope(|scope| tick.call::<()>((scope.create_userdata_ref_mut(cube)?, 0.016)))
                    .unwrap();
            }
        }
        assert!(column[0].position.x > 0.0);
    });

    let host = lua.clone();
    binding.drive("spawn_despawn", move |n| {
        for _ in 0..n {
            assert_eq!(spawn(&host).unwrap().take::<Cube>().unwrap().health, CUBE.health);
        }
    });
    Ok(binding)
}
