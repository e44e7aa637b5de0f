//! List and map views.

use std::collections::BTreeMap;

use halua::prelude::*;

use crate::support::*;

#[test]
fn a_list_has_a_length_and_methods() {
    let hero = on_hero(
        "local list = e.scores
         assert(#list == 3 and list[0] == nil and list[-1] == nil and list[4] == nil)
         list:push(1); list:insert(2); list:insert(1, 3); list[#list + 1] = 4
         assert(list:remove() == 4 and list:remove(2) == 30)
         list[#list] = nil
         local copy = list:to_table()
         copy[1] = 0
         assert(type(copy) == 'table' and tostring(list) == 'list of 4' and e.queue:remove() == nil)",
    );
    assert_eq!(hero.scores, [3, 10, 20, 1]);
}

#[test]
fn a_list_refuses_holes_and_bad_positions() {
    let hero = on_hero(
        r#"local list = e.scores
           local range = "(index out of range; the length is 3)"
           fails("cannot set Hero.scores[5] " .. range, function() list[5] = 1 end)
           fails("cannot set Hero.scores[0] " .. range, function() list[0] = 1 end)
           fails("cannot insert Hero.scores[5] " .. range, list.insert, list, 5, 1)
           fails("cannot remove Hero.scores[4] " .. range, list.remove, list, 4)
           fails("cannot set Hero.scores[1] (nil would leave a hole; use ':remove')", function() list[1] = nil end)
           fails_with("integer expected", function() list.n = 1 end)
           fails_with("did you mean 'push'?", function() list:psuh(1) end)
           fails_with("call its methods with a colon", list.push, 1)
           fails("wrong number of arguments to 'push' (1 expected, got 2)", list.push, list, 1, 2)"#,
    );
    assert_eq!(hero, Hero::new());
}

#[cfg(table_metamethods)]
#[test]
fn the_table_library_works_on_lists() {
    let hero = on_hero(
        "table.insert(e.scores, 5); table.insert(e.scores, 1, 40)
         assert(table.remove(e.scores, 2) == 30 and table.remove(e.queue) == nil)
         table.sort(e.scores)
         assert(table.concat(e.scores, ',') == '5,10,20,40' and select('#', table.unpack(e.scores)) == 4)
         table.move(e.scores, 1, 2, 4)
         table.insert(e.inventory, 1, e.inventory[3])
         assert(table.remove(e.inventory, 2).name == 'rope')
         assert(names(e.inventory) == 'map axe map')",
    );
    assert_eq!(hero.scores, [5, 10, 20, 5, 10]);
}

#[cfg(not(table_metamethods))]
#[test]
fn the_table_library_refuses_lists() {
    let hero = on_hero(
        "fails_with('table expected', table.insert, e.scores, 5)
         for _, name in ipairs {'remove', 'sort', 'concat', 'maxn', 'clear', 'freeze', 'clone', 'unpack'} do
           if table[name] then fails_with('table expected', table[name], e.scores) end
         end
         fails_with('table expected', unpack or table.unpack, e.scores)
         fails_with('table expected', rawset, e.scores, 1, 5)",
    );
    assert_eq!(hero, Hero::new());
}

#[test]
fn pairs_and_ipairs_walk_views_or_refuse_them() {
    let check = cfg_select! {
        pairs_metamethods => "assert(sum(walk, view) == 60)",
        _ => "fails_with('table expected', sum, walk, view)",
    };
    on_hero(&format!(
        "local function sum(walk, view)
           local sum = 0
           for _, n in walk(view) do sum = sum + n end
           return sum
         end
         local function check(walk, view) {check} end
         e.counts = {{a = 20, b = 40}}
         check(pairs, e.scores); check(ipairs, e.scores); check(pairs, e.counts)"
    ));
}

#[cfg(feature = "luau")]
#[test]
fn luau_walks_a_view_without_pairs_and_cannot_freeze_or_clear_rusts_data() {
    let hero = on_hero(
        "local sum = 0
         for _, n in e.scores do sum += n end
         for _, n in e.position do sum += n end
         assert(sum == 66 and typeof(e.position) == 'Vec3')
         assert(not pcall(table.freeze, e) and not pcall(table.clone, e))
         pcall(table.clear, e)
         e.health += 1",
    );
    assert_eq!(hero, Hero { health: 11, ..Hero::new() });
}

#[cfg(table_metamethods)]
#[test]
fn sorting_structs_loses_none() {
    let inventory: Vec<_> = (0..200).map(|n| Item::new(&n.to_string(), n * 37 % 200)).collect();
    let mut sorted = inventory.clone();
    sorted.sort_by_key(|item| item.stats.weight);
    let script =
        "table.sort(e.inventory, function(a, b) return a.stats.weight < b.stats.weight end)";
    assert_eq!(each_way(Hero { inventory, ..Hero::new() }, script).inventory, sorted);
}

#[cfg(table_metamethods)]
#[test]
fn table_insert_of_a_bad_value_leaves_the_list_whole() {
    let hero = on_hero(
        "for position = 1, 4 do
           fails_with('integer expected, got string', table.insert, e.scores, position, 'x')
           fails_with('Item expected, got number', function() table.insert(e.inventory, position, 1) end)
         end",
    );
    assert_eq!(hero, Hero::new());
}

#[test]
fn a_list_of_fixed_length_refuses_before_anything_moves() {
    let hero = on_hero(
        "for _, change in ipairs {
           function(t) t:push(t[1]) end,
           function(t) t:remove(1) end,
           function(t) t[#t] = nil end,
           table_takes_views and function(t) table.insert(t, 1, t[1]) end,
           table_takes_views and function(t) table.remove(t, 1) end,
         } do
           fails_with('its length is fixed at 3', change, e.corners)
           fails_with('its length is fixed at 1', change, e.trail)
         end",
    );
    assert_eq!(hero, Hero::new());
}

#[test]
fn nil_is_an_element_of_a_list_of_options() {
    let hero = on_hero(
        "e.slots = {1, nil, 3, 4}
         e.slots[4], e.slots[9] = nil, nil
         e.slots:push(nil)
         local seen = {}
         for n, value in e.slots:iter() do seen[#seen + 1] = n .. '=' .. value end
         assert(#e.slots == 5 and table.concat(seen, ' ') == '1=1 3=3')",
    );
    assert_eq!(hero.slots, [Some(1), None, Some(3), None, None]);
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Belts {
    left: [Option<Item>; 2],
    right: [Option<Item>; 2],
    spare: Vec<Option<Item>>,
}

#[test]
fn a_list_that_ends_in_nil_keeps_its_length_when_assigned() {
    let belts = each_way(
        Belts::default(),
        "e.left[1] = Item.new('axe', 5)
         e.left, e.right = e.right, e.left
         fails_with('list of length 2 expected, got length 0', function() e.left = e.spare end)
         e.spare = e.right",
    );
    let right = [Some(Item::new("axe", 5)), None];
    assert_eq!(belts, Belts { left: [None, None], spare: right.to_vec(), right });
}

#[cfg(table_metamethods)]
#[test]
fn table_remove_shortens_a_list_of_options() {
    let hero = on_hero(
        "assert(table.remove(e.slots) == nil and #e.slots == 0)
         e.slots = {1, nil, 3, 4, 5}
         assert(table.remove(e.slots, 6) == nil and table.remove(e.slots) == 5)
         e.slots[4] = nil
         assert(coroutine.wrap(function() return table.remove(e.slots, 1) end)() == 1)
         table.insert(e.slots, 1, 0)",
    );
    assert_eq!(hero.slots, [Some(0), None, Some(3), None]);
}

#[test]
fn saved_elements_follow_insert_and_remove() {
    let hero = on_hero(
        "local list = e.inventory
         local rope, axe, stats = list[1], list[2], list[3].stats
         list:insert(1, Item.new('gem', 0))
         assert(rawequal(list:remove(2), rope))
         collectgarbage()
         rope.name, axe.name, stats.weight = 'cord', 'saw', 9
         assert(rawequal(list[2], axe))
         list:push(rope)",
    );
    let expected = [("gem", 0), ("saw", 5), ("map", 9), ("cord", 2)];
    assert_eq!(hero.inventory, expected.map(|(name, weight)| Item::new(name, weight)));
}

#[cfg(table_metamethods)]
#[test]
fn saved_elements_that_the_table_library_moved_refuse_writes() {
    on_hero(
        "local axe = e.inventory[2]
         table.remove(e.inventory, 1)
         assert(axe.name == 'axe')
         fails_with('since replaced', function() axe.name = 'saw' end)",
    );
}

#[test]
fn a_removed_element_can_be_consumed_whether_or_not_it_was_viewed() {
    on_hero(
        "local axe = e.inventory[2]
         assert(e.inventory:remove(2):into_name() == 'axe' and e.inventory:remove(2):into_name() == 'map')
         fails_with('the Item was consumed', function() return axe.name end)
         local rope = e.inventory[1]
         e.inventory[1] = nil
         fails_with('since replaced', rope.into_name, rope)",
    );
}

#[test]
fn a_map_reads_and_writes_like_a_table() {
    let hero = on_hero(
        "local map = e.counts
         map.a, map['b c'] = 1, 2
         map:insert('d', 3); map.e = 4; map.e = nil; map.never = nil
         assert(#map == 3 and map.z == nil and map:remove('d') == 3 and map:remove('d') == nil)
         local sum = 0
         for key, count in map:iter() do sum = sum + #key * count end
         for _, count in map:iter() do sum = sum + count end
         assert(sum == 10 and map:to_table().a == 1)
         fails('cannot set Hero.counts.a (integer expected, got string)', function() map.a = '' end)
         fails('cannot set Hero.counts[1] (bad key (string expected, got number))', function() map[1] = 1 end)",
    );
    assert_eq!(hero.counts, [("a".to_owned(), 1), ("b c".to_owned(), 2)].into());
}

#[test]
fn a_map_key_may_be_named_like_a_method() {
    let hero = on_hero(
        "e.counts.remove, e.counts.iter = 1, 2
         e.counts.remove = e.counts.remove + 10
         local sum = 0
         for _, count in pairs(e.counts:to_table()) do sum = sum + count end
         assert(sum == 13)",
    );
    assert_eq!(hero.counts["remove"], 11);
    if cfg!(direct_slots) {
        on_hero(
            "assert(e.counts.insert == nil); e.counts.remove = 1; assert(e.counts:remove('remove') == 1)",
        );
    }
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
struct Board {
    by_number: BTreeMap<i64, Vec3>,
    by_cell: BTreeMap<(i64, i64), Vec3>,
}

#[test]
fn keys_of_other_types_never_lose_a_write() {
    let board = each_way(
        Board::default(),
        "e.by_number[-2] = Vec3.UP
         local saved = e.by_number[-2.0]
         saved.x = 1
         e.by_number[-2] = saved * 2
         assert(saved.x == 1)
         e.by_cell[{1, 2}] = Vec3.UP
         assert(e.by_cell[{1, 2}].y == 1)
         fails_with('read-only copy', function() e.by_cell[{1, 2}].y = 5 end)",
    );
    assert_eq!(board.by_number, [(-2, Vec3::new(2.0, 2.0, 0.0))].into());
    assert_eq!(board.by_cell, [((1, 2), Vec3::UP)].into());
}

#[test]
fn a_collection_may_change_while_it_is_walked() {
    let hero = on_hero(
        "local seen = {}
         for n, score in e.scores:iter() do
           seen[n] = score
           if n == 1 then for more = 1, 100 do e.scores:push(more) end end
           if n == 5 then while e.scores:remove() do end end
         end
         assert(table.concat(seen, ' ') == '30 10 20 1 2')

         local visits = 0
         for _ in e.inventory:iter() do visits = visits + 1; e:lose_all() end
         e.counts = {a = 1, b = 2, c = 3}
         for _ in e.counts:iter() do
           visits = visits + 1
           e.counts.a, e.counts.b, e.counts.c = nil
           for n = 1, 100 do e.counts['k' .. n] = n end
         end
         assert(visits == 2)",
    );
    assert_eq!((hero.scores.len(), hero.counts.len()), (0, 100));
}

#[test]
fn collections_compare_by_identity_and_pass_as_tables() {
    let rt = runtime();
    run(
        &rt,
        "e = Hero.new(); e.stats.marks = e.scores; e.counts.a = 1
         assert(e.scores == e.scores and e.scores ~= e.stats.marks and e.counts ~= e.gear)",
    );
    assert_eq!(rt.eval::<Vec<f64>>("e.scores").unwrap(), [30.0, 10.0, 20.0]);
    assert_eq!(rt.eval::<BTreeMap<String, u8>>("e.counts").unwrap(), [("a".into(), 1)].into());
    assert_eq!(rt.eval::<Stats>("e.stats").unwrap().marks, [30, 10, 20]);
}

#[test]
fn an_element_that_cannot_cross_is_not_removed() {
    #[derive(halua::LuaEntity)]
    struct Ledger {
        list: Vec<u64>,
        rows: Vec<Vec<u64>>,
        map: std::collections::BTreeMap<char, u64>,
    }
    let rt = halua::Runtime::new().unwrap();
    let huge = u64::MAX;
    rt.set("l", Ledger { list: vec![huge], rows: vec![vec![huge]], map: [('a', huge)].into() })
        .unwrap();
    for (view, key) in [("l.list", "1"), ("l.rows", "1"), ("l.map", "'a'")] {
        let error = rt.exec(format!("{view}:remove({key})")).unwrap_err().to_string();
        assert!(error.contains("does not fit in a Lua integer"), "{error}");
        assert_eq!(rt.eval::<u8>(format!("#{view}")).unwrap(), 1);
    }
}

#[cfg(finalizers)]
#[test]
fn a_view_or_an_id_that_a_finalizer_brings_back_is_still_the_one() {
    #[derive(halua::LuaEntity, Clone, Copy, PartialEq, Eq, Hash)]
    #[lua(id)]
    struct Tag(u8);
    #[derive(halua::LuaEntity, Clone)]
    struct Member {
        hp: i64,
    }
    #[derive(halua::LuaEntity)]
    struct Squad {
        units: Vec<Member>,
        tag: Tag,
    }
    for check in [
        "s.units:remove(1) return kept[1].hp == 1 and kept[2].hp == 2 and s.units[1].hp == 2",
        "s.units:insert(1, {hp = 0}) return kept[1].hp == 1 and rawequal(kept[2], s.units[3])",
        "s.units[1] = {hp = 9} return kept[1].hp == 1",
        "return rawequal(kept[1], s.units[1]) and rawequal(kept[3], s.tag)",
    ] {
        let rt = halua::Runtime::new().unwrap();
        rt.set("s", Squad { units: vec![Member { hp: 1 }, Member { hp: 2 }], tag: Tag(1) })
            .unwrap();
        rt.exec("setmetatable({s.units[1], s.units[2], s.tag}, {__gc = function(t) kept = t end})")
            .unwrap();
        rt.exec("collectgarbage() collectgarbage()").unwrap();
        assert!(rt.eval::<bool>(check).unwrap(), "{check}");
    }
}
