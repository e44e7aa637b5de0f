//! Flattened, opaque, tuple and id types, and unusual layouts.

use std::collections::HashMap;

use halua::prelude::*;

use crate::support::*;

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Body {
    mass: i64,
    velocity: Vec3,
}

#[lua_methods]
impl Body {
    fn grow(&mut self, by: i64) -> &mut Self {
        self.mass += by;
        self
    }

    fn kind(&self) -> &'static str {
        "body"
    }

    #[lua(get)]
    fn heavy(&self) -> bool {
        self.mass > 5
    }
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
#[repr(C)]
struct Ship {
    fuel: i64,
    #[lua(flatten)]
    body: Body,
}

#[lua_methods]
impl Ship {
    fn kind(&self) -> &'static str {
        "ship"
    }
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
#[repr(C)]
struct Flagship {
    crew: i64,
    #[lua(flatten)]
    ship: Ship,
}

#[test]
fn flattened_members_appear_on_the_outer_type() {
    let flagship = each_way(
        Flagship::default(),
        "e.crew, e.fuel, e.mass, e.velocity.x = 1, 2, 3, 4
         assert(rawequal(e:grow(1):grow(2), e) and e.heavy and e:kind() == 'ship')",
    );
    let body = Body { mass: 6, velocity: Vec3::new(4.0, 0.0, 0.0) };
    assert_eq!(flagship, Flagship { crew: 1, ship: Ship { fuel: 2, body } });
}

#[test]
fn the_outer_type_is_accepted_for_the_inner() {
    let rt = runtime();
    rt.bind::<Body>().unwrap();
    let ship: Ship = rt.eval("{fuel = 1, mass = 2, velocity = Vec3.UP}").unwrap();
    rt.set("ship", ship).unwrap();
    run(&rt, "Body.grow(ship, 3)");
    assert_eq!(rt.get::<Body>("ship").unwrap(), Body { mass: 5, velocity: Vec3::UP });
}

#[derive(LuaEntity, Default)]
struct Engine {}

#[lua_methods]
impl Engine {
    fn kind(&self) -> &'static str {
        "engine"
    }
}

#[derive(LuaEntity, Default)]
struct SameMethod {
    #[lua(flatten)]
    body: Body,
    #[lua(flatten)]
    engine: Engine,
}

#[derive(LuaEntity, Default)]
struct SameField {
    mass: i64,
    #[lua(flatten)]
    body: Body,
}

#[test]
fn a_name_that_flatten_brings_twice_is_an_error() {
    let rt = runtime();
    let error = rt.set("x", SameMethod::default()).unwrap_err().to_string();
    assert!(error.contains("'kind' is defined twice through `flatten`"), "{error}");
    let error = rt.set("x", SameField::default()).unwrap_err().to_string();
    assert!(error.contains("'mass' is defined twice through `flatten`"), "{error}");
}

#[derive(LuaEntity, Clone, Debug, PartialEq)]
#[lua(opaque)]
enum Handle {
    Open(u32),
}

#[lua_methods]
impl Handle {
    fn bump(&mut self) -> u32 {
        let Self::Open(n) = self;
        *n += 1;
        *n
    }
}

#[test]
fn an_opaque_type_has_only_methods() {
    assert_eq!(each_way(Handle::Open(1), "assert(e:bump() == 2)"), Handle::Open(2));
    let rt = runtime();
    rt.set("handle", Handle::Open(1)).unwrap();
    run(
        &rt,
        "assert(tostring(handle) == 'Handle'); fails('Handle has no property 1', function() return handle[1] end)",
    );
    assert!(rt.eval::<Handle>("{}").is_err());
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Pair(i64, Vec3, #[lua(name = "label")] String);

#[test]
fn a_tuple_struct_counts_its_fields_from_one() {
    let pair = each_way(
        Pair::default(),
        "e[1] = e[1] + 4; e[2].y = 1; e.label = 'a'; assert(e[2] == e[2.0])",
    );
    assert_eq!(pair, Pair(4, Vec3::UP, "a".into()));
    assert_eq!(runtime().eval::<Pair>("{4, Vec3.UP, label = 'a'}").unwrap(), pair);
}

#[derive(LuaEntity, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[lua(id)]
struct Unit(u64);

#[lua_methods]
impl Unit {
    fn new(n: u32) -> Self {
        Self(u64::MAX - u64::from(n))
    }

    fn advance(&mut self) {
        self.0 -= 1;
    }
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Squad {
    leader: Unit,
    members: Vec<Unit>,
    posts: HashMap<Unit, Vec3>,
}

#[test]
fn an_id_is_one_lua_value_wherever_it_comes_from() {
    let rt = runtime();
    rt.bind::<Unit>().unwrap();
    rt.set("squad", Squad::default()).unwrap();
    run(
        &rt,
        "seen = {[Unit.new(1)] = 'first'}
         collectgarbage()
         squad.leader, squad.members = Unit.new(1), {Unit.new(2), Unit.new(1)}
         assert(seen[squad.leader] == 'first' and seen[squad.members[2]] and not seen[squad.members[1]])
         assert(rawequal(squad.leader:clone(), squad.leader) and squad.leader ~= Unit.new(2))
         squad.posts[squad.leader] = Vec3.UP
         squad.posts[Unit.new(1)].x = 3
         function look_up(unit) return seen[unit] end",
    );
    assert_eq!(rt.call::<String>("look_up", &Unit::new(1)).unwrap(), "first");
    assert_eq!(rt.get::<Squad>("squad").unwrap().posts[&Unit::new(1)].x, 3.0);
}

#[test]
fn an_id_cannot_be_changed() {
    let rt = runtime();
    rt.bind::<Unit>().unwrap();
    run(
        &rt,
        r#"local unit = Unit.new(1)
           fails("calling 'advance' on bad self (Unit is read-only)", unit.advance, unit)
           fails("Unit has no property 1", function() unit[1] = 5 end)"#,
    );
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
#[repr(align(256))]
struct Aligned {
    n: i64,
}

#[lua_methods]
impl Aligned {
    #[lua(get)]
    fn misalignment(&self) -> usize {
        std::hint::black_box(std::ptr::from_ref(self)).addr() % 256
    }
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Nothing;

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Odd {
    aligned: Aligned,
    first: Nothing,
    second: Nothing,
    many: Vec<Nothing>,
}

#[test]
fn over_aligned_values_are_aligned_wherever_they_are_kept() {
    let odd = each_way(
        Odd::default(),
        "for n = 1, 20 do
           local old = e.aligned
           e.aligned = {n = n}
           assert(old.n == n - 1 and old.misalignment == 0)
           assert(e.aligned.misalignment == 0 and old:clone().misalignment == 0)
         end",
    );
    assert_eq!(odd.aligned.n, 20);
}

#[test]
fn values_without_size_work() {
    each_way(Nothing, "assert(e:clone() == e:clone())");
    let odd = each_way(
        Odd::default(),
        "assert(not rawequal(e.first, e.second))
         e.first, e.second = e.second, e.first
         e.many = {e.first, {}, e.second}
         local last = e.many[3]
         e.many:remove(1)
         assert(rawequal(last, e.many[2]) and tostring(last) == 'Nothing')",
    );
    assert_eq!(odd.many.len(), 2);
}
