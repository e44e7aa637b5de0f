//! A second access finds what the first one made, by a shorter way. It must answer as the first would.

use halua::prelude::*;

use crate::support::*;

#[test]
fn a_view_that_exists_is_not_found_once_its_element_is_gone() {
    on_hero(
        r#"
        local items = e.inventory
        local last = items[3]
        assert(rawequal(items[3], last) and rawequal(last.stats, last.stats))
        e:lose_all()
        assert(items[3] == nil and items[0] == nil and items[-1] == nil)
        fails_with("is vacant", function() return last.stats end)
        fails_with("is vacant", function() return last.name end)
        "#,
    );
}

#[test]
fn a_view_that_exists_is_not_found_while_rust_has_its_owner() {
    on_hero(
        r#"
        local items, stats = e.inventory, e.inventory[1].stats
        local first = items[1]
        e:visit(function()
          fails_with("mutably borrowed", function() return items[1] end)
          fails_with("mutably borrowed", function() return first.stats end)
          fails_with("mutably borrowed", function() return stats.weight end)
          fails_with("mutably borrowed", function() stats.weight = 1 end)
        end)
        assert(stats.weight == 2)
        "#,
    );
}

#[test]
fn a_number_behind_steps_is_written_in_place_unless_it_is_read_only() {
    let hero = on_hero(
        r#"
        e.target, e.gear.hat = Vec3.UP, Item.new("hat", 1)
        for n = 1, 3 do
          e.inventory[2].stats.weight, e.boxed.x, e.target.z, e.gear.hat.stats.weight = n, n, n, n
          fails_with("read-only", function() e.trophies[1].stats.weight = n end)
        end
        "#,
    );
    assert_eq!((hero.inventory[1].stats.weight, hero.gear["hat"].stats.weight), (3, 3));
    assert_eq!((hero.boxed.x, hero.target.unwrap().z), (3.0, 3.0));
    assert_eq!(hero.trophies[0].stats.weight, 4);
}

#[test]
fn the_step_of_one_list_reads_another_type_of_list_rightly() {
    on_hero(
        r#"
        local step = e.scores:iter()
        local n, item = step(e.inventory, 0)
        assert(n == 1 and item.name == "rope")
        assert(select(2, step(e.corners, 2)) == 3 and step(e.corners, 3) == nil)
        fails_with("list or map expected", step, e.position, 0)
        "#,
    );
}

#[test]
fn a_walk_over_a_map_stays_finished() {
    on_hero(
        r#"
        e.counts = { ["é"] = 1, [""] = 2 }
        local step, total = e.counts:iter(), 0
        for key, count in step do total = total + count * e.counts[key] end
        e.counts.late = 4
        assert(total == 5 and step() == nil and step() == nil)
        fails_with("not valid UTF-8", function() return e.counts["\255"] end)
        "#,
    );
}

#[test]
fn a_long_name_and_a_position_are_found_by_any_equal_key() {
    #[derive(LuaEntity, Clone, Debug, PartialEq)]
    struct Pair(i64, #[lua(name = "a_name_that_is_far_too_long_for_lua_to_intern_it")] i64);
    let pair = each_way(
        Pair(1, 2),
        r#"
        local name = ("a_name_that_is_far_too_long_for_lua_to_intern_it!"):sub(1, -2)
        e[name], e[2 / 2] = e[name] + 10, e[1] + 20
        "#,
    );
    assert_eq!(pair, Pair(21, 12));
}

#[test]
fn the_view_of_another_entity_is_copied_and_not_taken_for_ones_own() {
    let rt = runtime();
    let heroes = rt.class::<Hero>("hero", "").unwrap();
    let (a, b) = (heroes.spawn(Hero::new()).unwrap(), heroes.spawn(Hero::default()).unwrap());
    run(&rt, "function copy(a, b) b.position, b.home = a.position, b.position end");
    rt.call::<()>("copy", (&a, &b)).unwrap();
    assert_eq!(b.borrow().unwrap().position, Hero::new().position);
}

#[test]
fn views_of_an_entity_outlive_it_and_then_go_too() {
    let rt = runtime();
    let heroes = rt.class::<Hero>("hero", "").unwrap();
    run(&rt, "function keep(e) old, home = e.position, e.home; e.position = Vec3.UP end");
    let collect = || (0..3).for_each(|_| rt.lua().gc_collect().unwrap());
    let round = || {
        for _ in 0..200 {
            let hero = heroes.spawn(Hero::new()).unwrap();
            rt.call::<()>("keep", &hero).unwrap();
            hero.despawn().unwrap();
        }
        collect();
        run(&rt, "assert(old.z == 3); fails_with('despawned', function() return home.x end)");
        rt.lua().used_memory()
    };
    let early = round().max(round());
    let late = (0..8).map(|_| round()).max().unwrap();
    assert!(late < early + (64 << 10), "{early} bytes grew to {late}");
}
