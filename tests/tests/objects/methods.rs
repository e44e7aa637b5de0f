//! Receivers, chaining, borrow conflicts and loans.

use halua::Entity;
use halua::prelude::*;

use crate::support::*;

#[test]
fn a_constant_cannot_be_changed() {
    run(
        &runtime(),
        "fails_with('read-only', function() Vec3.UP.y = 5 end)
         fails_with('read-only', Vec3.scale, Vec3.UP, 2)
         assert(Vec3.UP:clone():scale(2).y == 2 and Vec3.UP.y == 1)",
    );
}

#[test]
fn a_method_that_returns_its_receiver_chains() {
    let hero = on_hero(
        "assert(rawequal(e:heal(1):heal(2), e))
         assert(rawequal(e.position:scale(2):scale(3), e.position))
         e.trail[1]:scale(2):scale(2).x = 1",
    );
    assert_eq!((hero.health, hero.position.x), (13, 6.0));
    assert_eq!(hero.trail[0], Vec3::new(1.0, 4.0, 0.0));
}

#[test]
fn any_other_returned_reference_is_read_only() {
    let hero = on_hero(
        "assert(e:first_item().name == 'rope')
         fails_with('read-only copy', function() e:first_item().stats.weight = 1 end)",
    );
    assert_eq!(hero, Hero::new());
}

#[test]
fn a_dot_for_a_colon_is_pointed_out() {
    on_hero(
        r#"fails("calling 'heal' on bad self (Hero expected, got number; did you mean ':heal'?)",
             function() e.heal(5) end)"#,
    );
}

#[test]
fn an_object_may_be_read_twice_but_not_read_and_changed_in_one_call() {
    let hero = on_hero(
        "assert(e.position:dot(e.position) == 14)
         fails_with('the Hero is already mutably borrowed', function() e.home:copy_from(e.position) end)
         e.home:copy_from(e.position:clone())
         e.home.x = 5
         e:move_to(e.home)",
    );
    assert_eq!(hero.position, Vec3::new(5.0, 2.0, 3.0));
}

#[test]
fn a_callback_may_use_other_objects_but_not_the_borrowed_one() {
    let hero = on_hero(
        "local leaf, position = Hero.new(), e.position
         e:visit(function() leaf:visit(function() end); leaf.health = 1 end)
         assert(leaf.health == 1)
         for _, touch in ipairs {
           function() e:visit(print) end,
           function() return e.health end,
           function() position.x = 0 end,
           function() e.position = Vec3.UP end,
         } do fails_with('the Hero is already mutably borrowed', e.visit, e, touch) end
         e:heal(1)",
    );
    assert_eq!(hero, Hero { health: 11, ..Hero::new() });
}

#[test]
fn a_borrow_by_the_host_holds_scripts_off() {
    let rt = runtime();
    let hero = rt.class::<Hero>("hero", "").unwrap().spawn(Hero::new()).unwrap();
    rt.set("e", &hero).unwrap();
    let reading = hero.borrow().unwrap();
    run(
        &rt,
        "assert(e.position.x == 1)
         fails('cannot set Vec3.x (the Hero is already borrowed)', function() e.position.x = 0 end)",
    );
    drop(reading);
    run(&rt, "e.position.x = 0");
    assert_eq!(hero.borrow().unwrap().position.x, 0.0);
}

#[test]
fn self_by_value_consumes_only_an_object_that_lua_owns() {
    on_hero(
        "local item = Item.new('gem', 1)
         local stats = item.stats
         assert(item:into_name() == 'gem')
         local consumed = 'the Item was consumed by a method that takes it by value'
         fails_with(consumed, function() return item.name end)
         fails_with(consumed, function() stats.weight = 1 end)
         fails_with(consumed, item.into_name, item)
         fails_with([[belongs to something else; use ':clone()']], item.into_name, e.inventory[1])",
    );
}

#[derive(LuaEntity, Clone, Copy, Debug, Default, PartialEq)]
struct Door {
    knocks: i64,
}

#[lua_methods]
impl Door {
    fn knock(this: Entity<Self>) -> halua::Result<i64> {
        this.borrow_mut()?.knocks += 1;
        this.call("on_knock", ())
    }

    fn doubled(mut self) -> Self {
        self.knocks *= 2;
        self
    }

    #[lua(name = "open")]
    fn push_open(&self) -> &'static str {
        "creak"
    }

    #[lua(skip)]
    fn new() -> Self {
        Self { knocks: 1 }
    }
}

#[test]
fn self_by_value_copies_a_copy_type() {
    let door = each_way(Door::new(), "assert(e:doubled().knocks == 2 and e:open() == 'creak')");
    assert_eq!(door, Door::new());
}

#[test]
fn the_handle_as_receiver_lets_a_method_call_back_into_the_script() {
    let rt = runtime();
    let source = "function door:on_knock() self.knocks = self.knocks * 10; return self.knocks end";
    let door = rt.class::<Door>("door", source).unwrap().spawn(Door::new()).unwrap();
    rt.set("e", &door).unwrap();
    rt.set("plain", Door::new()).unwrap();
    run(&rt, "assert(e:knock() == 20); fails_with('Door entity expected', plain.knock, plain)");
    assert_eq!(door.borrow().unwrap().knocks, 20);
}

#[test]
fn a_loan_ends_with_its_call_even_if_that_fails() {
    let rt = runtime();
    run(&rt, "function keep(e) kept, item = e, e.inventory[1]; e.health = 3; error('oops') end");
    let mut hero = Hero::new();
    assert!(rt.call::<()>("keep", &mut hero).is_err());
    assert_eq!(hero.health, 3);
    drop(hero);
    run(
        &rt,
        "local ended = '(the Hero was lent for one call, which has returned)'
         fails('cannot read Hero.health ' .. ended, function() return kept.health end)
         fails('cannot set Item.name ' .. ended, function() item.name = '' end)
         fails_with(ended:sub(2, -2), kept.heal, kept, 1)
         assert(tostring(kept) == 'Hero ' .. ended)",
    );
}

#[test]
fn a_shared_loan_is_read_only_all_the_way_down() {
    let rt = runtime();
    run(
        &rt,
        "function look(e, other)
           fails('cannot set Hero.health (the Hero was lent read-only)', function() e.health = 0 end)
           fails_with('lent read-only', function() e.inventory[1].stats.weight = 0 end)
           fails_with('lent read-only', e.heal, e, 1)
           other.x, copy = e.health, e:clone()
         end",
    );
    let (hero, mut other) = (Hero::new(), Vec3::UP);
    rt.call::<()>("look", (&hero, &mut other)).unwrap();
    assert_eq!((rt.get::<Hero>("copy").unwrap(), other.x), (hero, 10.0));
}

#[test]
fn views_raise_once_their_entity_is_despawned() {
    let rt = runtime();
    let hero = rt.class::<Hero>("hero", "").unwrap().spawn(Hero::new()).unwrap();
    rt.set("e", &hero).unwrap();
    run(&rt, "position, list, old = e.position, e.inventory, e.home; e.home = Vec3.UP");
    hero.despawn().unwrap();
    run(
        &rt,
        "fails_with('was despawned', function() position.x = 1 end)
         fails_with('was despawned', function() return #list end)
         assert(old.y == 0)",
    );
}
