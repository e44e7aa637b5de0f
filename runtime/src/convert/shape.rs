//! Types as Lua sees them.

use std::any::{Any, TypeId};
use std::fmt;

use crate::error::{ErrorKind, Result};

/// How well a value suits a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// There was no memory to find out.
    Unknown,
    No,
    /// It converts, but another overload may want it more: an integer for a float, say.
    Loose,
    Exact,
}

impl Fit {
    /// The fit of a value that was converted on trial.
    #[inline]
    pub fn of<T>(trial: Result<T>) -> Self {
        match trial.map_err(|error| error.kind()) {
            Ok(_) => Self::Exact,
            Err(ErrorKind::Memory) => Self::Unknown,
            Err(_) => Self::No,
        }
    }

    #[inline]
    pub fn exact_if(fits: bool) -> Self {
        if fits { Self::Exact } else { Self::No }
    }
}

/// A type in Lua's terms. It displays in brief, for messages.
#[derive(Clone)]
pub enum Shape {
    Any,
    /// One of Lua's own types.
    Named(&'static str),
    Optional(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    Tuple(Vec<Shape>),
    Rest(Box<Shape>),
    Text(&'static str),
    Integer(i128),
    Union(Vec<Shape>),
    /// A function's arguments and results.
    Function(Box<Shape>, Box<Shape>),
    /// A `LuaData` type. Its form is made on demand, since it may hold the type itself.
    Data {
        name: &'static str,
        id: TypeId,
        doc: &'static str,
        form: fn() -> Shape,
    },
    /// The form of a struct or a variant.
    Record(Vec<Part>),
    /// The form of an enum.
    Choice(Vec<Part>),
    /// An object type, with its descriptor, which belongs to a floor above.
    Object(&'static str, &'static dyn Any),
    /// An entity or a class: what messages call it, and its data's descriptor if that is fixed.
    Scripted(&'static str, Option<&'static dyn Any>),
}

/// A field or a variant of a `LuaData` type.
#[derive(Clone)]
pub struct Part {
    /// A name, or a position in digits.
    pub name: &'static str,
    pub doc: &'static str,
    pub shape: Shape,
    /// For one that may be left out: its default as written, or nothing.
    pub default: Option<&'static str>,
}

impl Shape {
    pub fn nil() -> Self {
        Self::Named("nil")
    }

    pub fn any() -> Self {
        Self::Any
    }

    pub fn anything() -> Self {
        Self::Rest(Self::Any.into())
    }

    /// Bytes as a list of numbers.
    pub fn sequence() -> Self {
        Self::List(Self::Named("integer").into())
    }

    /// The same type where it is one value, and does not spread over a list of results.
    pub(crate) fn single(self) -> Self {
        match self {
            Self::Optional(inner) => Self::Optional(inner.single().into()),
            Self::Tuple(_) | Self::Rest(_) | Self::Named("nil") => Self::Union(vec![self]),
            _ => self,
        }
    }

    /// The values that the type spreads into as a list of results. Only the last may be a `Rest`.
    pub(crate) fn spread(self) -> Vec<Self> {
        match self {
            Self::Named("nil") => Vec::new(),
            Self::Tuple(mut parts) => {
                let rest = parts.iter().position(|part| matches!(part, Self::Rest(_)));
                if let Some(rest) = rest.filter(|rest| rest + 1 < parts.len()) {
                    parts.splice(rest.., [Self::anything()]);
                }
                parts
            }
            Self::Optional(inner) => match inner.spread() {
                parts if parts.is_empty() => vec![Self::Optional(Self::Named("true").into())],
                parts => parts.into_iter().map(Self::or_nil).collect(),
            },
            _ => vec![self],
        }
    }

    fn or_nil(self) -> Self {
        match self {
            Self::Rest(each) => Self::Rest(each.or_nil().into()),
            _ => Self::Optional(self.into()),
        }
    }

    /// The results of a function that returns either these, or `nil` and a message.
    pub fn or_message(self) -> Self {
        let mut parts = Self::Optional(self.into()).spread();
        let message = Self::Named("string");
        match &mut parts[..] {
            [Self::Rest(each)] | [_, Self::Rest(each)] => {
                **each = Self::Union(vec![Self::clone(each), message]);
            }
            [_, second, ..] => *second = Self::Union(vec![second.clone(), message]),
            _ => parts.push(message.or_nil()),
        }
        Self::Tuple(parts)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Named(name)
            | Self::Data { name, .. }
            | Self::Object(name, _)
            | Self::Scripted(name, _) => f.write_str(name),
            Self::Text(_) => f.write_str("string"),
            Self::Integer(_) => f.write_str("integer"),
            Self::Function(..) => f.write_str("function"),
            Self::Record(_) => f.write_str("table"),
            Self::Union(_) | Self::Choice(_) => f.write_str("any"),
            Self::Optional(inner) => write!(f, "{inner}?"),
            Self::List(element) if matches!(**element, Self::Optional(_)) => {
                write!(f, "({element})[]")
            }
            Self::List(element) => write!(f, "{element}[]"),
            Self::Map(key, value) => write!(f, "table<{key}, {value}>"),
            Self::Tuple(parts) => {
                let parts: Vec<String> = parts.iter().map(Self::to_string).collect();
                write!(f, "[{}]", parts.join(", "))
            }
            Self::Rest(element) => write!(f, "{element}..."),
        }
    }
}
