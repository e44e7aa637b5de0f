//! Lending data that lives elsewhere, such as in an ECS, to attached entities.

use std::cell::Cell;

use super::batch::{Call, call_ids};
use super::instance;
use super::world::World;
use crate::call::Quoted;
use crate::convert::ToLua;
use crate::error::{EntityId, Error, Failures, Result};
use crate::object::{LuaEntity, Stage};
use crate::stack::Stack;

/// A list to reuse, so that a steady frame allocates nothing.
#[derive(Default)]
struct Spare(Cell<Vec<EntityId>>);

/// The entities that have their data. It is taken back when this is dropped.
struct Lent<'a> {
    world: &'a World,
    spare: &'a Spare,
    ids: Vec<EntityId>,
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        for id in self.ids.drain(..) {
            // Only bindings borrow an attached entity, and those that began during the loan have
            // returned. One that was despawned has given its data back already.
            self.world.with_root(id, |root, _| root.data().set(std::ptr::null_mut()));
        }
        self.spare.0.set(std::mem::take(&mut self.ids));
    }
}

/// Lends each entity its data while `body` runs, after `init` for those that are new. Ids of
/// despawned entities are passed over. A failed `init` does not stop `body`, but is the result.
fn with_data<'d, T: LuaEntity, R>(
    stack: Stack<'_>,
    data: impl Iterator<Item = (EntityId, &'d mut T)>,
    body: impl FnOnce(&[EntityId]) -> Result<R>,
) -> Result<R> {
    let (world, spare) = (World::of(stack)?, stack.singleton::<Spare>()?);
    let mut lent = Lent { world, spare, ids: spare.0.take() };
    let mut has_new = false;
    for (id, value) in data {
        let given = world.with_root(id, |root, tenant| {
            let why = match (tenant.is_attached, std::ptr::eq(root.kind, T::ty())) {
                (false, _) => "it owns its data",
                (_, false) => "its data has another type",
                _ if !root.data().get().is_null() => "it has its data already",
                _ => {
                    lent.ids.push(id);
                    root.data().set(std::ptr::from_mut(value).cast());
                    has_new |= tenant.stage.get() == Stage::Waiting;
                    return Ok(());
                }
            };
            Err(Error::new(format_args!("cannot lend a {} to {tenant}: {why}", T::NAME)))
        });
        given.transpose()?;
    }
    let started = if has_new { start_new(stack, world, &lent.ids) } else { Ok(()) };
    match (started, body(&lent.ids)) {
        (Ok(()), result) => result,
        (Err(first), result) => {
            let errors: Vec<_> = [Some(first), result.err()].into_iter().flatten().collect();
            Err(Error::combine(errors.into_iter()).expect_err("there is an error"))
        }
    }
}

fn start_new(stack: Stack<'_>, world: &World, ids: &[EntityId]) -> Result<()> {
    let mut failures = Failures::default();
    for &id in ids {
        let _scope = stack.scope();
        let entity = world.push(stack, id)?;
        let Some(entity) = entity.filter(|new| new.tenant.stage.get() == Stage::Waiting) else {
            continue;
        };
        let class = entity.class()?;
        if let Err(error) = instance::init(entity, class, ()).and_then(|()| stack.check_time()) {
            instance::discard(entity, class)?;
            if !failures.add(entity.failure(error), stack.may_go_on()) {
                break;
            }
        }
    }
    failures.gather(Quoted("init"))
}

pub(crate) fn lend<'d, T: LuaEntity, R>(
    stack: Stack<'_>,
    data: impl Iterator<Item = (EntityId, &'d mut T)>,
    body: impl FnOnce() -> Result<R>,
) -> Result<R> {
    stack.push_placeholder()?;
    with_data(stack, data, |_| stack.for_the_host(body))
}

pub(crate) fn call_each<'d, T: LuaEntity>(
    stack: Stack<'_>,
    data: impl Iterator<Item = (EntityId, &'d mut T)>,
    method: &str,
    args: impl ToLua,
) -> Result<()> {
    Call::with(stack, method, args, |call| {
        // If `init` has used up the time, no other entity is to blame.
        with_data(stack, data, |ids| stack.overrun().map_or_else(|| call_ids(ids, call), Err))
    })
}
