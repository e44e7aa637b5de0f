//! Values that pose as objects, entities or classes.

use halua::prelude::*;

use super::{run, survives, survives_script};

#[test]
fn a_table_with_an_entitys_fields_and_metatable_is_no_entity() {
    survives_script(
        "local real = spawn(chest, Chest.new())
         assert(real.main and real.list)
         local function copy(from)
           local to = {}
           if type(from) == 'table' then for k, v in next, from do to[k] = v end end
           return to
         end
         for _, forged in ipairs {
           copy(real),
           setmetatable(copy(real), copy(getmetatable(real))),
           setmetatable(copy(real), copy(getmetatable(chest))),
           setmetatable({}, {__index = real, __name = 'Chest', __metatable = getmetatable(real)}),
           setmetatable({}, real),
         } do
           fails('Chest expected', real.label, forged)
           fails('entity expected', despawn, forged)
           fails('entity expected', real.start, forged, print)
           fails('class expected', spawn, forged, Chest.new())
         end
         fails('protected metatable', setmetatable, real, {})
         assert(is_alive(real) and #real:label() == 20)",
    );
}

#[test]
fn no_metatable_of_haluas_reaches_a_script() {
    survives_script(
        "local box, entity = Chest.new(), spawn(chest, Chest.new())
         local function check(value) assert(type(getmetatable(value)) == 'string') end
         for _, value in ipairs {box, box.main, box.list, box.named, box:contents(), entity} do
           check(value)
         end
         box:visit(function(lent) check(lent) return '' end)",
    );
}

#[test]
fn mluas_userdata_is_no_object_whatever_it_holds() {
    struct Named;
    impl mlua::UserData for Named {
        fn add_fields<F: mlua::UserDataFields<Self>>(fields: &mut F) {
            fields.add_meta_field("__name", "Chest");
        }
    }
    survives(|rt, _| {
        let lua = rt.lua();
        let destroyed = lua.create_any_userdata(0_u64).unwrap();
        destroyed.destroy().unwrap();
        let same_type = lua.create_any_userdata(crate::scene::Chest::new()).unwrap();
        rt.set("foreign", vec![same_type, lua.create_userdata(Named).unwrap(), destroyed]).unwrap();
        run(rt, "box = Chest.new()");
        let address = rt.get::<mlua::Value>("box").unwrap().to_pointer().cast_mut();
        rt.set("foreign.4", mlua::LightUserData(address)).unwrap();
        run(
            rt,
            "assert(#foreign == 4)
             for _, value in ipairs(foreign) do
               fails('Chest expected', box.label, value)
               fails('Chest expected', box.open, value)
               fails('Chest expected', spawn, chest, value)
               fails('Token expected', function() box.main = value end)
               fails('Token expected', box.list.push, box.list, value)
               fails('entity expected', despawn, value)
             end",
        );
    });
}

#[test]
fn an_object_of_another_type_is_refused_even_with_the_same_name() {
    #[derive(LuaEntity, Clone)]
    #[lua(name = "Token")]
    struct Namesake {
        label: u8,
    }
    survives(|rt, _| {
        rt.set("namesake", Namesake { label: 1 }).unwrap();
        rt.set("entity", rt.class("sake", "").unwrap().spawn(Namesake { label: 2 }).unwrap())
            .unwrap();
        run(
            rt,
            "local box = Chest.new()
             for _, value in ipairs {namesake, entity, box, box.list} do
               fails('Token expected', refuse, value)
               fails('Token expected', function() box.list[1] = value end)
               fails('Token expected', echo, {text = '', tokens = {value}})
             end
             fails('Token expected', spawn, sake, token('t'))
             assert(namesake.label == 1 and #box.list[1].label == 20)",
        );
    });
}

#[test]
fn every_kind_of_method_refuses_a_wrong_self() {
    survives_script(
        "local box, entity = Chest.new(), spawn(chest, Chest.new())
         local wrong = {false, 0, 1.5, 'Chest', print, coroutine.create(function() end), chest, token('t')}
         for _, case in ipairs {
           {'Chest expected', box.label}, {'Chest expected', box.visit, print},
           {'Chest expected', box.open},
           {'list or map expected', box.list.remove, 1}, {'list or map expected', box.list.iter},
           {'list or map expected', box.list.insert, 1, token('v')},
           {'entity expected', entity.start, print}, {'entity expected', entity.stop_tasks},
         } do
           for n = 1, #wrong + 1 do fails(case[1], case[2], wrong[n], unpack(case, 3)) end
           fails(case[1], case[2])
         end
         for _, copy in ipairs {box.clone, box.list.to_table} do fails('object expected', copy, 0) end
         assert(#box.list == 2 and #box.named == 0)",
    );
}
