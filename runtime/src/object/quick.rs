//! The usual property accesses, done without a call, a guard or a way to fail.
//!
//! A number or a boolean is read and written in place, and a view that is assigned to its own field
//! is recognised. Anything else, and anything that would be an error, takes the full path.

use std::any::TypeId;
use std::hint::cold_path;

use super::lens::{Lens, Plain};
use super::ty::{Node, Property, Shortcut, Type};
use crate::convert::{FromLua, ToLua};
use crate::stack::{Scalar, Value};

/// All that a quick access needs to know about a property.
#[derive(Clone, Copy)]
pub(super) struct Quick {
    offset: usize,
    view: Option<&'static Type>,
    read: Shortcut,
    write: Shortcut,
}

impl Quick {
    pub(super) const NEVER: Self =
        Self { offset: 0, view: None, read: Shortcut::None, write: Shortcut::None };

    pub(super) fn of(&Property { access, offset, read_only, .. }: &Property) -> Self {
        let write = if read_only { Shortcut::None } else { access.shortcut };
        Self { offset, view: access.view.map(|ty| ty()), read: access.shortcut, write }
    }
}

/// The first type is tried before the others are told apart.
macro_rules! shortcuts {
    ($First:ident: $first:ty, $($Name:ident: $ty:ty),*) => {
        impl Shortcut {
            pub(super) fn of<L: Lens>() -> Self {
                match (TypeId::of::<L>(), L::VIEW) {
                    (lens, _) if lens == TypeId::of::<Plain<$first>>() => Self::$First,
                    $((lens, _) if lens == TypeId::of::<Plain<$ty>>() => Self::$Name,)*
                    (_, Some(view)) if view.project.is_none() => Self::View,
                    _ => Self::None,
                }
            }
        }

        impl Quick {
            /// Gives the property's value to `deliver`, or declines.
            ///
            /// # Safety
            ///
            /// `node` is of the type whose property this is.
            #[inline(always)]
            pub(super) unsafe fn read(
                &self,
                node: Node<'_>,
                deliver: impl FnOnce(Scalar) -> Option<()>,
            ) -> Option<()> {
                let field = node.peek(false)?.wrapping_add(self.offset);
                // SAFETY: the data is free to read, and the shortcut names the field's type.
                unsafe {
                    if self.read == Shortcut::$First {
                        return deliver((*field.cast::<$first>()).to_scalar()?);
                    }
                    cold_path();
                    match self.read {
                        $(Shortcut::$Name => deliver((*field.cast::<$ty>()).to_scalar()?),)*
                        _ => None,
                    }
                }
            }

            /// Assigns `value`, or declines.
            ///
            /// # Safety
            ///
            /// As for `read`.
            #[inline(always)]
            pub(super) unsafe fn write(&self, node: Node<'_>, value: Value<'_>) -> Option<()> {
                let field = node.peek(true)?.wrapping_add(self.offset);
                // SAFETY: the data is free to write, and the shortcut names the field's type.
                unsafe {
                    if self.write == Shortcut::$First {
                        *field.cast() = <$first>::FROM_SCALAR?(value.scalar()?)?;
                        return Some(());
                    }
                    cold_path();
                    match self.write {
                        $(Shortcut::$Name => *field.cast() = <$ty>::FROM_SCALAR?(value.scalar()?)?,)*
                        Shortcut::View => {
                            let view = Node::of_userdata(value)?;
                            let is_own = view.parent() == Some(node) && view.offset() == self.offset;
                            return (is_own && std::ptr::eq(view.kind, self.view?)).then_some(());
                        }
                        _ => return None,
                    }
                }
                Some(())
            }
        }
    };
}

shortcuts!(F64: f64, F32: f32, I64: i64, I32: i32, U32: u32, Bool: bool);
