//! What a script's author reaches for first.

use halua::prelude::*;

#[derive(LuaEntity, Clone, Debug, PartialEq)]
#[lua(default)]
struct Shot {
    damage: i64,
    name: String,
    #[lua(readonly)]
    serial: u8,
    #[lua(skip)]
    trail: Vec<u8>,
}

impl Default for Shot {
    fn default() -> Self {
        Self { damage: 1, name: "shot".into(), serial: 7, trail: vec![9] }
    }
}

#[lua_methods]
impl Shot {
    fn new(damage: i64) -> Self {
        Self { damage, ..Self::default() }
    }
}

fn with_shots() -> Runtime {
    let rt = Runtime::new().unwrap();
    rt.bind::<Shot>().unwrap();
    rt.class::<Shot>("shot", "").unwrap();
    rt
}

#[test]
fn a_table_fills_in_a_types_default() {
    let rt = with_shots();
    let named = Shot { name: "bolt".into(), ..Shot::default() };
    assert_eq!(rt.eval::<Shot>("spawn(shot, {name = 'bolt'})").unwrap(), named);
    assert_eq!(rt.eval::<Shot>("spawn(shot)").unwrap(), Shot::default());
    assert_eq!(rt.eval::<Shot>("{damage = 3}").unwrap(), Shot::new(3));
    for (table, why) in [
        ("{serial = 1}", "serial: it is read-only"),
        ("{trail = ''}", "unknown key 'trail'"),
        ("{damage = 2, name = 5}", "name: string expected, got number"),
    ] {
        let error = rt.eval::<Shot>(table).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn entities_lists_the_live_ones_in_spawn_order() {
    let script = "
        for damage = 1, 4 do spawn(shot, {damage = damage}) end
        for _, each in ipairs(entities_of(shot)) do
          if each.damage == 2 then despawn(each) end
        end
        return entities_of(shot)";
    let left: Vec<Shot> = with_shots().eval(script).unwrap();
    assert_eq!(left, [1, 3, 4].map(Shot::new));
}

#[test]
fn common_slips_get_a_hint() {
    let rt = with_shots();
    rt.bind_fn("sum", |(a, b): (i64, i64)| a + b).unwrap();
    for (script, hint) in [
        ("Shot:new(1)", "(damage: integer expected, got table; did you mean '.new'?)"),
        ("spawn(Shot, {})", "; a class is named after its script, not its Rust type)"),
        ("sum(1, 2)", "(table expected, got number; a tuple is one table)"),
    ] {
        let error = rt.exec(script).unwrap_err().to_string();
        assert!(error.ends_with(hint), "{error}");
    }
}

#[test]
fn requiring_a_classes_file_gives_the_class() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("imp.lua");
    std::fs::write(&file, "count = 0 function imp:next() count = count + 1 return count end")
        .unwrap();
    let rt = Runtime::builder().module_root(dir.path()).build().unwrap();
    let imp = rt.load_class::<Shot>(&file).unwrap().spawn(Shot::default()).unwrap();
    assert_eq!(imp.call::<u8>("next", ()).unwrap(), 1);
    assert!(rt.eval::<bool>("require 'imp' == imp").unwrap());
    assert_eq!(imp.call::<u8>("next", ()).unwrap(), 2);
}
