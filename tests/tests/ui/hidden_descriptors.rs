//! Safe code cannot describe a struct's memory, or make a proof, by hand.

use halua::__private::{Field, FieldOf, Note, Plain, Results, Shape, Struct, flattened};
use halua::prelude::*;
use halua::{Filled, Result, Slot, ToLua};

#[derive(LuaEntity)]
struct Cube;

struct Forged;

impl ToLua for Forged {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(())
    }
}

impl Struct for Forged {
    const NAME: &'static str = "Forged";
    const FIELDS: &'static [Field] = &[];
    const MEMBERS: &'static [halua::__private::Member] = &[];
    const IS_DATA: bool = false;
    const IS_WHOLE: bool = true;
    const IS_COPY: bool = false;
    const CLONE: Option<fn(&Self) -> Self> = None;
    const EQUAL: Option<fn(&Self, &Self) -> bool> = None;
    const DISPLAY: Option<fn(&Self) -> String> = None;

    fn ty() -> &'static halua::__private::Type {
        Cube::ty()
    }
}

fn property() -> Field {
    let note = Note { doc: "", shape: Shape::any };
    Field::new("x", 64, false, || FieldOf::through::<Plain<String>>().erase(), note)
}

fn part() -> Field {
    flattened::<Cube>(64)
}

fn moved(mut field: Field) {
    field.offset = 64;
}

fn recounted(mut results: Results<'_>) {
    results.0 = 500;
}

fn copied_proof<'s>(filled: &Filled<'s>) -> Filled<'s> {
    *filled
}

fn field_of_another_type() -> FieldOf<i64> {
    FieldOf::<String>::through::<Plain<String>>()
}

// The derive checks the lens against the field, even when a trait of the user's answers its probe.
struct Impostor;

trait Answer: Sized {
    fn field<T>(self) -> FieldOf<String> {
        FieldOf::through::<Plain<String>>()
    }
}

impl Answer for &&&halua::__private::Probe<Impostor> {}

#[derive(LuaEntity)]
struct Victim {
    field: Impostor,
}

fn main() {}
