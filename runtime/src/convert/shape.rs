//! Types as Lua sees them.

use std::fmt;

/// How well a value suits a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It converts, but another overload may want it more: an integer for a float, say.
    Loose,
    Exact,
}

impl Fit {
    #[inline]
    pub fn exact_if(fits: bool) -> Self {
        if fits { Self::Exact } else { Self::No }
    }
}

/// A type in Lua's terms. It displays in the notation of the Lua language server.
#[derive(Clone)]
pub enum Shape {
    Any,
    /// One of Lua's own types, or a type of the user's.
    Named(&'static str),
    Optional(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>, Box<Shape>),
    Tuple(Vec<Shape>),
    Rest(Box<Shape>),
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Named(name) => f.write_str(name),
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
