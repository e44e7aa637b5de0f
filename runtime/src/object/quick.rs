//! The usual property accesses, done without a call, a guard or a way to fail.
//!
//! A number or a boolean is read and written in place, and a view that is assigned to its own field
//! is recognised. Anything else, and anything that would be an error, takes the full path.

use std::any::TypeId;

use super::lens::{Lens, Plain};
use super::ty::{Node, Property, Shortcut};
use crate::convert::{FromLua, ToLua};
use crate::stack::{Stack, Value};

macro_rules! shortcuts {
    ($($Name:ident: $ty:ty),*) => {
        impl Shortcut {
            pub(super) fn of<L: Lens>() -> Self {
                match (TypeId::of::<L>(), L::VIEW) {
                    $((lens, _) if lens == TypeId::of::<Plain<$ty>>() => Self::$Name,)*
                    (_, Some(view)) if view.project.is_none() => Self::View((view.ty)()),
                    _ => Self::None,
                }
            }
        }

        impl Property {
            /// Pushes the property's value, or declines.
            ///
            /// # Safety
            ///
            /// `node` is of the type whose property this is.
            #[inline(always)]
            pub(crate) unsafe fn read_quickly(&self, stack: Stack<'_>, node: Node<'_>) -> Option<()> {
                let field = node.peek(false)?.wrapping_add(self.offset);
                // SAFETY: the data is free to read, and the shortcut names the field's type.
                unsafe {
                    match self.access.shortcut {
                        $(Shortcut::$Name => stack.try_push_scalar((*field.cast::<$ty>()).to_scalar()?),)*
                        Shortcut::View(_) | Shortcut::None => None,
                    }
                }
            }

            /// Assigns `value`, or declines.
            ///
            /// # Safety
            ///
            /// As for `read_quickly`.
            #[inline(always)]
            pub(crate) unsafe fn write_quickly(&self, node: Node<'_>, value: Value<'_>) -> Option<()> {
                let field = node.peek(true).filter(|_| !self.read_only)?.wrapping_add(self.offset);
                // SAFETY: the data is free to write, and the shortcut names the field's type.
                unsafe {
                    match self.access.shortcut {
                        $(Shortcut::$Name => *field.cast() = <$ty>::FROM_SCALAR?(value.scalar()?)?,)*
                        Shortcut::View(ty) => {
                            let view = Node::of_userdata(value)?;
                            let is_own = view.parent() == Some(node) && view.offset() == self.offset;
                            return (is_own && std::ptr::eq(view.kind, ty)).then_some(());
                        }
                        Shortcut::None => return None,
                    }
                }
                Some(())
            }
        }
    };
}

shortcuts!(F64: f64, F32: f32, I64: i64, I32: i32, U32: u32, Bool: bool);
