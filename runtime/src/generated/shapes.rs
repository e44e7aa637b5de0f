//! The shapes of results and data types, for editors. Nothing here has a bound that can fail, so an
//! unsupported type is reported only where it is converted.

use std::any::TypeId;

use super::Probe;
use crate::convert::{Part, Shape, ToLua};

/// Stands for the type of a result, which may have no name. `_call` is never run.
pub fn result_of<T, E>(_call: impl FnOnce() -> Result<T, E>) -> Probe<T> {
    Probe::NEW
}

/// An argument of the call that [`result_of`] is given.
pub fn unreached<T>() -> T {
    unreachable!("the call is only there for its type")
}

rung!(ValueShape for &&Probe<T> where [T: ToLua] {
    fn result_shape(&self) -> Shape where T: ToLua { T::gives() }
});
rung!(IteratorShape for &Probe<T> where [T: Iterator<Item: ToLua>] {
    fn result_shape(&self) -> Shape where T: Iterator<Item: ToLua> {
        Shape::Function(Shape::nil().into(), T::Item::gives().into())
    }
});
rung!(AnyShape for Probe<T> where [] { fn result_shape(&self) -> Shape { Shape::Any } });

pub fn data_shape<T: 'static>(name: &'static str, doc: &'static str, form: fn() -> Shape) -> Shape {
    Shape::Data { name, id: TypeId::of::<T>(), doc, form }
}

pub fn part(
    name: &'static str,
    doc: &'static str,
    shape: Shape,
    default: Option<&'static str>,
) -> Part {
    Part { name, doc, shape, default }
}
