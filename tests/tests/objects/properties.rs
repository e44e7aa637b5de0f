//! Reading and writing fields, to any depth.

use halua::prelude::*;

use crate::support::*;

#[test]
fn a_write_to_a_nested_field_reaches_rust() {
    let hero = on_hero("e.position.z = 7; e.health = e.health + 1; e.name = 'Ada'");
    assert_eq!(hero.position, Vec3::new(1.0, 2.0, 7.0));
    assert_eq!((hero.health, hero.name.as_str()), (11, "Ada"));
}

#[test]
fn every_kind_of_container_is_live() {
    let hero = on_hero(
        "e.target = Vec3.UP; e.target.x = 1
         e.boxed.x = 2
         e.stats.weight = 3; e.stats.marks:push(4)
         e.inventory[2].stats.weight = 5; e.inventory[2].stats.marks[1] = 6
         e.queue:push(Vec3.UP); e.queue[1].x = 7
         e.corners[2] = 8
         e.trail[1].x = 9
         e.grid = {{0}, {0, 0}}; e.grid[2][2] = 10
         e.counts.arrows = 11
         e.gear.head = Item.new('hat', 0); e.gear.head.stats.weight = 12",
    );
    assert_eq!((hero.target.unwrap().x, hero.boxed.x), (1.0, 2.0));
    assert_eq!(hero.stats, Stats { weight: 3, marks: vec![4] });
    assert_eq!(hero.inventory[1].stats, Stats { weight: 5, marks: vec![6] });
    assert_eq!((hero.queue[0].x, hero.corners, hero.trail[0].x), (7.0, [1, 8, 3], 9.0));
    assert_eq!(hero.grid, [vec![0], vec![0, 10]]);
    assert_eq!((hero.counts["arrows"], hero.gear["head"].stats.weight), (11, 12));
}

#[test]
fn a_place_has_one_view() {
    on_hero(
        "e.target, e.gear.head = Vec3.UP, Item.new('hat', 0)
         for _, key in ipairs {'position', 'target', 'boxed', 'stats', 'inventory', 'gear'} do
           assert(rawequal(e[key], e[key]), key)
         end
         local stats = e.inventory[1].stats
         collectgarbage()
         assert(rawequal(stats, e.inventory[1.0].stats))
         assert(rawequal(e.gear.head, e.gear.head))
         assert(not rawequal(e.position, e.home))",
    );
}

#[test]
fn a_view_sees_what_rust_changes_and_raises_when_its_place_is_vacant() {
    on_hero(
        "e.target, e.gear.head = Vec3.UP, Item.new('hat', 0)
         local position, item, target, hat = e.position, e.inventory[2], e.target, e.gear.head
         e:move_to {x = 9, y = 9, z = 9}
         assert(position.x == 9)
         e:lose_all()
         assert(e.inventory[2] == nil and e.target == nil and e.gear.head == nil)
         fails('cannot read Item.name (Hero.inventory[2] is vacant)', function() return item.name end)
         fails('cannot set Vec3.x (Hero.target is vacant)', function() target.x = 1 end)
         fails('cannot set Item.name (an entry of Hero.gear is vacant)', function() hat.name = '' end)",
    );
}

#[test]
fn sets_tuples_and_enums_are_read_only_copies_that_can_be_assigned_whole() {
    let hero = on_hero(
        "e.tags, e.span, e.order = {'brave'}, {1, Vec3.UP}, {kind = 'walk', speed = 2}
         assert(e.tags.brave and not e.tags.shy and e.span[2].y == 1 and e.order.speed == 2)
         fails_with('read-only copy', function() e.tags.shy = true end)
         fails_with('read-only copy', function() e.span[1] = 5 end)
         fails_with('read-only copy', function() e.span[2].x = 5 end)
         fails_with('read-only copy', function() e.order.speed = 5 end)
         local order = e.order:to_table()
         order.speed = 3
         e.order = order
         e.tags = e.tags",
    );
    assert_eq!(hero.tags, ["brave".to_owned()].into());
    assert_eq!((hero.span, hero.order), ((1, Vec3::UP), Order::Walk { speed: 3 }));
}

#[test]
fn readonly_is_deep() {
    let hero = on_hero(
        "assert(e.id == 7 and e.trophies[1].stats.weight == 4)
         fails('cannot set Hero.id (it is read-only)', function() e.id = 1 end)
         fails('cannot set Hero.trophies (it is read-only)', function() e.trophies = e.trophies end)
         fails('cannot set Stats.weight (Hero.trophies is read-only)', function()
           e.trophies[1].stats.weight = 1
         end)
         for _, change in ipairs {
           function(t) t[1] = t[1] end,
           function(t) t[1] = nil end,
           function(t) t:push(t[1]) end,
           function(t) t:remove() end,
           function(t) t[1].stats.marks:push(1) end,
           table_takes_views and function(t) table.insert(t, 1, t[1]) end,
           table_takes_views and table.remove,
         } do fails_with('Hero.trophies is read-only', change, e.trophies) end
         e.trophies[1]:clone().name = 'mine'",
    );
    assert_eq!(hero, Hero::new());
}

#[test]
fn an_unknown_or_skipped_property_of_an_object_is_an_error() {
    run(
        &runtime(),
        r#"local e = Hero.new()
           fails("Vec3 has no property 'w'", function() return e.position.w end)
           fails("Hero has no property 'secret'", function() e.secret = 1 end)
           fails("Hero has no property 'helth'; did you mean 'health'?", function() e.helth = 1 end)
           fails("cannot set Hero.heal (it is a method)", function() e.heal = 1 end)"#,
    );
}

#[test]
fn computed_properties_go_through_their_functions() {
    let hero = on_hero(
        "assert(e.alive == true)
         fails('cannot set Hero.alive (it is read-only)', function() e.alive = false end)
         fails_with('cannot set Vec3.x (this Vec3 is a read-only copy', function() e.place.x = 5 end)
         fails_with('under the ground', function() e.place = Vec3.new(0, -1, 0) end)
         fails('cannot set Hero.place (Vec3 expected, got number)', function() e.place = 1 end)
         local view, before = e.position, e.place
         e.place, e.home = e.home, e.place
         assert(view.x == 0 and before.x == 1)",
    );
    assert_eq!((hero.position, hero.home), (Vec3::default(), Vec3::new(1.0, 2.0, 3.0)));
}

mod as_list {
    use halua::{Filled, Result, Slot, Value};

    pub fn from_lua(value: Value<'_>) -> Result<u16> {
        value.get().map(u16::from_be_bytes)
    }

    pub fn to_lua<'s>(number: &u16, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(number.to_be_bytes())
    }
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
#[lua(name = "Packet")]
struct RawPacket {
    #[lua(name = "kind")]
    tag: u8,
    r#type: bool,
    #[lua(with = as_list)]
    port: u16,
    text: Vec<u8>,
    #[lua(sequence)]
    levels: Vec<u8>,
    a_name_that_is_too_long_for_any_lua_to_intern_it: Vec3,
}

#[test]
fn options_rename_and_convert_fields() {
    let packet = each_way(
        RawPacket::default(),
        r"e.kind, e.type, e.port, e.text, e.levels = 200, true, {1, 2}, 'a\255', {1, 2}
          assert(e.port[2] == 2 and e.text == 'a\255')
          fails_with('cannot set Packet.kind (', function() e.kind = 256 end)
          fails_with('read-only copy', function() e.port[1] = 9 end)
          fails_with('cannot set Packet.levels[1] (', function() e.levels[1] = 256 end)
          e.levels:push(3)
          e.levels = e.levels:to_table()
          e['a_name_that_is_too_long_for' .. '_any_lua_to_intern_it'].x = 4",
    );
    assert_eq!((packet.tag, packet.r#type, packet.port), (200, true, 258));
    assert_eq!((packet.text, packet.levels), (b"a\xff".to_vec(), vec![1, 2, 3]));
    assert_eq!(packet.a_name_that_is_too_long_for_any_lua_to_intern_it.x, 4.0);
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Numbers {
    small: f32,
    whole: i32,
    count: u32,
    huge: u64,
    on: bool,
}

#[test]
fn a_scalar_property_refuses_what_it_cannot_hold_exactly() {
    let start = Numbers { huge: u64::MAX, ..Numbers::default() };
    let numbers = each_way(
        start.clone(),
        "for key, bad in pairs {small = 1e39, whole = 0.5, count = -1, on = 0} do
           for _, value in ipairs {bad, '1', {}} do
             fails_with('cannot set Numbers.' .. key, function() e[key] = value end)
           end
           fails_with('got nil', function() e[key] = nil end)
         end
         fails_with('cannot read Numbers.huge', function() return e.huge end)
         e.whole = 2.0
         assert(tostring(e.whole) == '2')",
    );
    assert_eq!(numbers, Numbers { whole: 2, ..start });
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Chain {
    value: i64,
    next: Option<Box<Chain>>,
}

#[test]
fn a_recursive_type_is_live_down_to_the_nesting_limit() {
    let chain = each_way(
        Chain::default(),
        "local link = e
         for n = 1, 128 do link.next = {value = 0}; link = link.next; link.value = n end
         link.next = {value = 129}
         fails_with('views nest more than 128 levels deep', function() return link.next end)
         e.next = e.next.next",
    );
    let values = std::iter::successors(chain.next.as_deref(), |link| link.next.as_deref());
    assert!(values.map(|link| link.value).eq(2..=129));
}

#[test]
fn a_wide_property_is_never_rounded() {
    let check = cfg_select! {
        integers => "assert(e.health == 9007199254740993 and e.scores[1] == e.health)",
        _ => "fails_with('does not fit', function() return e.health end)
              fails_with('does not fit', function() return e.scores[1] end)",
    };
    let wide = (1 << 53) + 1;
    each_way(Hero { health: wide, scores: vec![wide], ..Hero::new() }, check);
}
