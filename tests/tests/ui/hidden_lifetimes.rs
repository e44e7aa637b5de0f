//! A proof serves only the slot or the frame that gave it, and nothing of a frame outlives its call.

use halua::__private::probes::*;
use halua::__private::{Fields, Frame, Loans, Probe, Results, glue, lend_object};
use halua::prelude::*;
use halua::{Filled, Result, Slot, Value};

#[derive(LuaEntity)]
struct Cube;

const FIELDS: &Fields =
    &Fields { name: "T", names: &["a"], positions: 0, tag: None, lenient: false };

fn proof_of_a_longer_slot<'s, 'long: 's>(_: Slot<'s>, other: Slot<'long>) -> Result<Filled<'s>> {
    other.put(1)
}

fn proof_of_a_shorter_slot<'s: 'short, 'short>(
    _: Slot<'s>,
    other: Slot<'short>,
) -> Result<Filled<'s>> {
    other.put(1)
}

fn proof_of_the_table_for_its_field<'s>(slot: Slot<'s>, other: Slot<'s>) -> Result<Filled<'s>> {
    FIELDS.write(slot, |record| record.field(0, |_| other.put(1)))
}

fn slot_copied<'s>(slot: &Slot<'s>) -> Slot<'s> {
    *slot
}

fn results_of_another_frame<'f, 'long: 'f>(results: Results<'long>) -> Results<'f> {
    results
}

fn frame_kept() {
    glue(|frame| {
        std::mem::forget(Box::new(&*frame) as Box<dyn std::any::Any>);
        frame.finish(())
    });
}

fn held_kept(frame: &mut Frame<'_>) -> Result<Box<dyn std::any::Any>> {
    Ok(Box::new((&&&&&Probe::<&Cube>::NEW).passed::<&Cube>().hold(frame)?))
}

fn reference_without_its_guard<'f>(frame: &mut Frame<'f>) -> Result<&'f Cube> {
    let mut held = (&&&&&Probe::<&Cube>::NEW).passed::<&Cube>().hold(frame)?;
    held.get()
}

fn two_exclusive_references(frame: &mut Frame<'_>) -> Result<()> {
    let mut held = (&&&&&Probe::<&mut Cube>::NEW).passed::<&mut Cube>().hold(frame)?;
    std::mem::swap(held.get()?, held.get()?);
    Ok(())
}

fn field_kept(table: Value<'_>) -> Result<&str> {
    FIELDS.read(table, |reader| reader.field(0, |field| field.as_str()))
}

fn local_lent<'s>(slot: Slot<'s>, loans: &mut Loans<'_>) -> Result<Filled<'s>> {
    let cube = Cube;
    lend_object(&cube, slot, loans)
}

fn capturing_entry(count: &i64) {
    glue(move |frame| frame.finish(*count));
}

fn main() {}
