//! Views, iterators and methods that a script keeps after their data has gone.

use halua::prelude::*;

use super::{assert_fails, run, survives, survives_script};
use crate::scene::Chest;

/// `keep(box)` takes all that it can from a chest, and gives a function that tries each piece.
pub const KEEP: &str = "
function keep(box)
  box.named.key = token('n')
  local main, list, named, first, entry = box.main, box.list, box.named, box.list[1], box.named.key
  local label, visit, push = box.label, box.visit, list.push
  local list_walk, map_walk = {list:iter()}, {named:iter()}
  return function(words)
    for n, use in ipairs {
      function() return box.count end,
      function() box.count = 1 end,
      function() box.main = token('x') end,
      function() return label(box) end,
      function() return visit(box, print) end,
      function() return main.label end,
      function() return first.label end,
      function() return entry:clone() end,
      function() return #list end,
      function() return list[2] end,
      function() push(list, token('p')) end,
      function() named.key = nil end,
      function() return list_walk[1](list_walk[2], list_walk[3]) end,
      function() return map_walk[1](map_walk[2], map_walk[3]) end,
      function() refuse(main) end,
      function() Chest.new().list = list end,
      function() spawn(chest, box) end,
    } do
      local ok, why = pcall(fails, words, use)
      assert(ok, 'use #' .. n .. ': ' .. tostring(why))
    end
  end
end";

#[test]
fn all_that_was_kept_of_a_despawned_entity_raises() {
    survives_script(&format!(
        "{KEEP}
         local entity = spawn(chest, Chest.new())
         local try = keep(entity)
         despawn(entity)
         local successor = spawn(chest, Chest.new())
         try('was despawned')
         assert(successor.count == 0 and #successor.list == 2)"
    ));
}

#[test]
fn all_that_was_kept_of_a_consumed_object_raises() {
    survives_script(&format!(
        "{KEEP}
         local box = Chest.new()
         local try = keep(box)
         box:open()
         try('was consumed')"
    ));
}

#[test]
fn all_that_was_kept_of_a_loan_raises_even_during_the_next() {
    survives(|rt, _| {
        run(rt, KEEP);
        let mut lent = Box::new(Chest::new());
        let [during, after] = [(); 2].map(|()| rt.call::<Callback>("keep", &mut *lent).unwrap());
        during.call::<()>(("lent for one call", &mut *lent)).unwrap();
        drop(lent);
        after.call::<()>("lent for one call").unwrap();
    });
}

#[test]
fn a_coroutine_that_sleeps_through_the_end_of_a_loan_finds_it_gone() {
    survives(|rt, _| {
        run(
            rt,
            "walk = coroutine.wrap(function(box)
               for _, each in box.list:iter() do coroutine.yield(each.label) end
             end)",
        );
        assert_eq!(rt.call::<String>("walk", &Chest::new()).unwrap(), "a".repeat(20));
        assert_fails(rt.call::<()>("walk", ()), "lent for one call");
    });
}

#[test]
fn an_argument_may_despawn_the_receiver_while_it_is_converted() {
    #[derive(LuaData)]
    struct Order {
        count: usize,
    }
    #[lua_fn]
    fn fill(_chest: &mut Chest, order: Order) -> usize {
        order.count
    }
    survives(|rt, _| {
        rt.bind::<fill>().unwrap();
        run(
            rt,
            "local function trap(spring)
               return setmetatable({}, {__index = function() spring() collectgarbage() return 1 end})
             end
             local entity, box = spawn(chest, Chest.new()), Chest.new()
             fails('was despawned', fill, entity, trap(function() despawn(entity) end))
             fails('was consumed', fill, box, trap(function() box:open() end))",
        );
    });
}

#[test]
fn data_that_rust_is_using_cannot_be_taken_away() {
    survives_script(
        "local entity, box = spawn(chest, Chest.new()), Chest.new()
         for owner, take in pairs {[entity] = despawn, [box] = box.open} do
           assert(owner:visit(function(lent)
             fails('borrowed', take, owner)
             fails('borrowed', function() owner.main = token('x') end)
             collectgarbage()
             return lent.label
           end) == ('m'):rep(20))
         end",
    );
}
