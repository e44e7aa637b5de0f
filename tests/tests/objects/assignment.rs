//! The assignment rule: a property is like a field that holds a table, but assignment copies.

use halua::prelude::*;

use crate::support::*;

#[test]
fn assignment_copies() {
    let hero = on_hero(
        "local v = Vec3.new(4, 5, 6); e.position = v; v.x = 0; e.home = e.position; e.home.y = 0",
    );
    assert_eq!((hero.position, hero.home), (Vec3::new(4.0, 5.0, 6.0), Vec3::new(4.0, 0.0, 6.0)));
}

#[test]
fn a_replaced_view_keeps_the_old_value_and_is_read_only() {
    let hero = on_hero(
        r#"local old, stats = e.position, e.inventory[2].stats
           e.position, e.inventory = Vec3.UP, {}
           collectgarbage()
           assert(old.x == 1 and stats.weight == 5 and e.position.x == 0)
           fails("cannot set Vec3.x (this Vec3 is an old value, since replaced, and read-only; "
             .. "':clone()' makes one that can change)", function() old.x = 5 end)
           fails_with("since replaced", function() stats.weight = 1 end)
           fails_with("since replaced", old.scale, old, 2)
           e.home = old:clone():scale(2)"#,
    );
    assert_eq!((hero.position, hero.home), (Vec3::UP, Vec3::new(2.0, 4.0, 6.0)));
}

#[test]
fn swaps_swap() {
    let hero = on_hero(
        "e.position, e.home = e.home, e.position
         e.target = Vec3.UP
         e.target, e.boxed = e.boxed, e.target
         e.inventory[1], e.inventory[3] = e.inventory[3], e.inventory[1]
         e.gear.hand = Item.new('sword', 9)
         e.gear.hand, e.inventory[2] = e.inventory[2], e.gear.hand
         e.scores, e.stats.marks = e.stats.marks, e.scores
         assert(names(e.inventory) == 'map sword rope')",
    );
    assert_eq!((hero.position, hero.home), (Vec3::default(), Vec3::new(1.0, 2.0, 3.0)));
    assert_eq!((hero.target, *hero.boxed), (Some(Vec3::default()), Vec3::UP));
    assert_eq!(hero.gear["hand"].name, "axe");
    assert_eq!((hero.scores, hero.stats.marks), (vec![], vec![30, 10, 20]));
}

#[test]
fn assigning_a_view_to_its_own_place_does_nothing() {
    let hero = on_hero(
        "e.target = Vec3.UP
         local position, item, target = e.position, e.inventory[1], e.target
         e.position, e.inventory[1], e.target = position, item, target
         position.x, item.name, target.x = 8, 'cord', 9",
    );
    assert_eq!((hero.position.x, hero.target.unwrap().x), (8.0, 9.0));
    assert_eq!(hero.inventory[0].name, "cord");
}

#[test]
fn a_misspelt_variable_names_the_place_the_property_and_both_types() {
    let rt = runtime();
    let source =
        "function walker:grow()\n pos = self.position; pos.x = 1\n self.position = size\nend";
    let hero = rt.class::<Hero>("walker", source).unwrap().spawn(Hero::new()).unwrap();
    let error = hero.call::<()>("grow", ()).unwrap_err().to_string();
    assert!(error.contains("walker"), "{error}");
    assert!(error.contains(":3: cannot set Hero.position (Vec3 expected, got nil)"), "{error}");
}

#[test]
fn a_table_that_describes_the_value_can_be_assigned_or_passed() {
    let hero = on_hero(
        "e.home = {x = 4, y = 5, z = 6}
         e:move_to {x = 0, y = 1, z = 0}
         e.inventory = {{name = 'gem', stats = {weight = 1}}, e.inventory[1]}
         e.gear = {head = {name = 'hat', stats = e.stats}}",
    );
    assert_eq!((hero.home, hero.position), (Vec3::new(4.0, 5.0, 6.0), Vec3::UP));
    assert_eq!(hero.inventory, [Item::new("gem", 1), Item::new("rope", 2)]);
    assert_eq!(hero.gear["head"], Item::new("hat", 0));
}

#[test]
fn a_refused_assignment_leaves_the_old_value_and_its_view_whole() {
    let hero = on_hero(
        "local position, inventory = e.position, e.inventory
         fails('cannot set Hero.position (z: number expected, got nil)', function()
           e.position = {x = 7, y = 7}
         end)
         fails_with([[unknown key 'w' in Vec3]], function() e.position = {x = 7, y = 7, z = 7, w = 7} end)
         fails('cannot set Hero.position (Vec3 expected, got Item)', function() e.position = inventory[1] end)
         fails('cannot set Hero.inventory ([2].stats.weight: integer expected, got string)', function()
           e.inventory = {inventory[3], {name = 'gem', stats = {weight = 'much'}}}
         end)
         fails_with('list of length 3 expected, got length 2', function() e.corners = {9, 9} end)
         assert(rawequal(position, e.position) and rawequal(inventory, e.inventory))
         position.x = position.x",
    );
    assert_eq!(hero, Hero::new());
}

#[test]
fn a_table_cannot_stand_for_a_type_with_hidden_fields() {
    let error = runtime().eval::<Hero>("{health = 1}").unwrap_err().to_string();
    assert!(error.contains("a table cannot describe one, as it has hidden or read-only fields"));
}

#[derive(LuaEntity, Default)]
struct Arm {
    reach: i64,
}

#[derive(LuaEntity, Default)]
struct Rig {
    arm: Arm,
    spare: Arm,
}

#[lua_fn]
fn make_rig() -> Rig {
    Rig { arm: Arm { reach: 3 }, spare: Arm::default() }
}

#[test]
fn a_view_keeps_its_parent_alive() {
    let rt = runtime();
    rt.bind::<make_rig>().unwrap();
    let reach = "local arm = make_rig().arm; collectgarbage(); collectgarbage(); return arm.reach";
    assert_eq!(rt.eval::<i64>(reach).unwrap(), 3);
}

#[test]
fn a_type_that_is_not_clone_takes_a_table_but_no_copy() {
    let rt = runtime();
    rt.bind::<make_rig>().unwrap();
    run(
        &rt,
        "local rig = make_rig()
         fails_with('Arm cannot be copied, because its Rust type is not Clone', function()
           rig.arm, rig.spare = rig.spare, rig.arm
         end)
         assert(rig.arm.reach == 3 and rig.spare.reach == 0)
         rig.spare = {reach = 4}
         assert(rig.spare.reach == 4)",
    );
}
