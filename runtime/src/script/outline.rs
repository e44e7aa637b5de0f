//! The loaded classes, as an editor needs to know them.

use super::world::World;
use crate::object::Type;
use crate::stack::Shared;

pub(crate) struct ClassOutline {
    pub(crate) name: String,
    /// The type of its entities' data.
    pub(crate) ty: &'static Type,
    pub(crate) parent: Option<String>,
}

pub(crate) fn outline_classes(shared: &Shared, open: &mlua::Lua) -> Vec<ClassOutline> {
    let world = shared.singleton::<World>(open);
    let outlines = world.classes().filter_map(|class| {
        let parent = class.definition.borrow().as_ref()?.parent;
        let parent = parent.map(|number| world.class(number).name.clone());
        Some(ClassOutline { name: class.name.clone(), ty: class.members().ty, parent })
    });
    outlines.collect()
}
