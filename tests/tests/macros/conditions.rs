//! `cfg` and `cfg_attr`, which attribute macros see unevaluated. `test` holds here, and `doc` does not.

use halua::prelude::*;

use crate::{bound, raises, shown};

#[derive(LuaEntity, Default)]
struct Probe {
    #[cfg(doc)]
    absent: Missing,
    #[cfg_attr(test, lua(name = "renamed"))]
    #[cfg_attr(doc, lua(skip))]
    field: i64,
}

#[lua_methods]
impl Probe {
    #[cfg(doc)]
    const GONE: Missing = Missing;
    #[cfg(test)]
    const HERE: i64 = 1;

    #[cfg(doc)]
    fn gone(&self, #[lua(default)] _: Missing) {}

    #[cfg(test)]
    fn which(&self) -> &'static str {
        "test"
    }

    #[cfg(not(test))]
    fn which(&self) -> &'static str {
        "other"
    }

    #[cfg_attr(test, inline, cfg_attr(not(doc), lua(get)))]
    fn nested(&self) -> i64 {
        2
    }

    #[cfg_attr(doc, lua(skip))]
    fn kept(&self) -> i64 {
        3
    }

    #[cfg_attr(test, cfg(doc))]
    fn indirectly_gone(&self, _: Missing) {}
}

#[test]
fn members_follow_their_conditions() {
    let rt = bound::<Probe>();
    rt.set("p", Probe::default()).unwrap();
    assert_eq!(
        shown(&rt, "Probe.HERE, Probe.GONE, Probe.gone, Probe.indirectly_gone"),
        "1 nil nil nil"
    );
    assert_eq!(shown(&rt, "p.renamed, p:which(), p.nested, p:kept()"), "0 test 2 3");
    raises(&rt, "return p.absent", "Probe has no property 'absent'");
}

#[test]
fn parameters_follow_their_conditions() {
    #[lua_fn]
    fn pick(
        #[cfg(doc)] gone: Missing,
        #[cfg(test)] a: i64,
        #[cfg_attr(test, lua(default = 5))] b: i64,
    ) -> i64 {
        a + b
    }
    let rt = bound::<pick>();
    assert_eq!(shown(&rt, "pick(1), pick(1, 1)"), "6 2");
    raises(&rt, "pick('x')", "bad argument #1 to 'pick' (a: integer expected, got string)");
}

#[lua_module]
mod optional {
    use halua::prelude::*;

    #[cfg(doc)]
    pub const GONE: Missing = Missing;

    #[cfg(doc)]
    #[lua]
    use missing::item;

    #[cfg(doc)]
    #[lua_fn]
    fn which() -> Missing {}

    #[cfg(not(doc))]
    #[lua_fn]
    fn which() -> i64 {
        1
    }

    #[cfg_attr(test, lua_fn(name = "two"))]
    fn second() -> i64 {
        2
    }

    #[cfg_attr(test, derive(LuaEntity))]
    pub struct Thing;
}

#[test]
fn module_items_follow_their_conditions() {
    let rt = bound::<optional::Module>();
    let read = shown(&rt, "optional.GONE, optional.which(), optional.two(), type(optional.Thing)");
    assert_eq!(read, "nil 1 2 table");
}

#[test]
fn variants_follow_their_conditions() {
    #[derive(LuaData, Debug)]
    enum Mode {
        #[cfg(doc)]
        Gone(Missing),
        #[cfg_attr(test, lua(name = "on"))]
        Enabled,
    }
    let rt = Runtime::new().unwrap();
    rt.set("mode", Mode::Enabled).unwrap();
    assert_eq!(shown(&rt, "mode"), "on");
    assert!(rt.eval::<Mode>("'gone'").is_err());
}
