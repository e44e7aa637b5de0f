//! An object type's members, as an editor needs to know them.

use super::structs::Struct;
use super::ty::{FieldKind, Member, Type};
use crate::convert::Shape;
use crate::describe::{Function, Note};

#[doc(hidden)]
pub fn shape_of<T: Struct>() -> Shape {
    Shape::Object(T::NAME, T::ty())
}

/// What is behind a property.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Field { is_read_only: bool, is_view: bool },
    Getter,
    Setter,
}

/// A type's members, with those of its flattened fields.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) doc: &'static str,
    pub(crate) properties: Vec<(&'static str, Note, Source)>,
    pub(crate) methods: Vec<&'static Function>,
    pub(crate) operators: Vec<&'static Function>,
    pub(crate) can_clone: bool,
}

impl Outline {
    pub(crate) fn of(ty: &Type) -> Self {
        let mut this = Self { can_clone: ty.copy.is_some(), ..Self::default() };
        let Some(form) = ty.as_struct() else { return this };
        this.doc = form.doc;
        let mut inherited = Vec::new();
        for field in form.fields {
            match field.kind {
                FieldKind::Flattened(inner) => {
                    let inner = Self::of(inner());
                    this.properties.extend(inner.properties);
                    inherited.extend(inner.methods);
                }
                FieldKind::Property(access) => {
                    let (is_read_only, is_view) = (field.read_only, access().view.is_some());
                    let source = Source::Field { is_read_only, is_view };
                    this.properties.push((field.name, field.note, source));
                }
            }
        }
        for member in form.members {
            match *member {
                Member::Method(ref method) => this.methods.push(method),
                Member::Meta(ref operator) => this.operators.push(operator),
                Member::Getter(name, _, note) => this.properties.push((name, note, Source::Getter)),
                Member::Setter(name, _, note) => this.properties.push((name, note, Source::Setter)),
                Member::Associated(_) => {}
            }
        }
        inherited.retain(|method| this.methods.iter().all(|own| own.name != method.name));
        this.methods.extend(inherited);
        this
    }
}
