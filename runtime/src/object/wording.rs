//! Says why an object refused, in the script's terms.

use super::cell::{Guard, Holding, Key, Lock, Refusal};
use super::ty::{FieldKind, Form, Node, Stage, Type};
use crate::error::{Error, Result};

/// Borrows a node's data, exclusively if `write`.
#[inline(always)]
pub(crate) fn borrow(node: Node<'_>, write: bool) -> Result<Guard<'_>> {
    #[inline(never)]
    fn slowly(node: Node<'_>, write: bool) -> Result<Guard<'_>> {
        node.borrow(write).map_err(|refusal| explain(node, refusal))
    }
    match node.try_borrow(write) {
        Some(guard) => Ok(guard),
        None => slowly(node, write),
    }
}

/// The error for an access to `node` that was refused.
#[cold]
pub(crate) fn explain(node: Node<'_>, refusal: Refusal<'_, Type>) -> Error {
    let name = |of: Node<'_>| match of.kind.form {
        Form::Kept => node.kind.name,
        _ => of.kind.name,
    };
    Error::access(match refusal {
        Refusal::Gone(root) => match (root.tenant(), root.holding()) {
            (Some(tenant), _) if tenant.stage.get() == Stage::Dead => {
                format!("{tenant} was despawned")
            }
            (Some(tenant), _) if tenant.is_attached => {
                format!("the host has the data of {tenant}, and is not lending it now")
            }
            (_, Holding::Lent) => {
                format!("the {} was lent for one call, which has returned", name(root))
            }
            (_, Holding::Consumed) => {
                format!("the {} was consumed by a method that takes it by value", name(root))
            }
            _ => format!("the {} was collected", name(root)),
        },
        Refusal::Borrowed { root, mutably } => {
            let how = if mutably { "mutably borrowed" } else { "borrowed" };
            format!("the {} is already {how}", name(root))
        }
        Refusal::Locked(at, Lock::Field) => format!("{} is read-only", path(at)),
        Refusal::Locked(at, Lock::Shared) => format!("the {} was lent read-only", name(at)),
        Refusal::Locked(at, Lock::Copy) => {
            format!("this {} is a read-only copy; ':clone()' makes one that can change", name(at))
        }
        Refusal::Locked(at, Lock::Replaced) => format!(
            "this {} is an old value, since replaced, and read-only; ':clone()' makes one that \
             can change",
            name(at)
        ),
        Refusal::Vacant(at) => format!("{} is vacant", path(at)),
    })
}

#[cold]
pub(super) fn not_clone(name: &str) -> Error {
    Error::conversion(format_args!("{name} cannot be copied, because its Rust type is not Clone"))
}

#[cold]
pub(super) fn fixed(len: usize) -> Error {
    Error::access(format_args!("its length is fixed at {len}"))
}

/// What a view shows, from the nearest struct down: `Cube.inventory[2]`.
#[cold]
pub(super) fn path(node: Node<'_>) -> String {
    let Some(parent) = node.parent() else { return node.kind.name.to_owned() };
    match (node.key(), field_at(parent.kind, node.offset())) {
        (Some(Key::Position(n)), _) => format!("{}[{}]", path(parent), n + 1),
        (Some(Key::Held(_)), _) => format!("an entry of {}", path(parent)),
        (None, Some(field)) => format!("{}.{field}", parent.kind.name),
        (None, None) => node.kind.name.to_owned(),
    }
}

/// The name of the last field with a view at `offset`. Any before it there has no size.
fn field_at(ty: &Type, offset: usize) -> Option<&'static str> {
    ty.fields().iter().rev().find_map(|field| match field.kind {
        FieldKind::Property(access) => {
            (field.offset == offset && access().view.is_some()).then_some(field.name)
        }
        FieldKind::Flattened(inner) => field_at(inner(), offset.checked_sub(field.offset)?),
    })
}
