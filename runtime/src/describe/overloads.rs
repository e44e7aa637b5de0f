//! Functions that share a name, chosen by the count and types of their arguments.

use std::cell::RefCell;
use std::ffi::c_int;
use std::rc::Rc;

use super::{Function, Parameter};
use crate::convert::{Fit, Shape, Takes};
use crate::error::{Error, Result};
use crate::stack::{Entry, Kind, Native, Router, Stack, Value};

/// What happens when no overload fits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spare {
    Raise,
    /// `2 * v` is tried as `v * 2`.
    Commute,
    /// Values of different types are unequal.
    False,
}

pub(crate) struct Overloads {
    name: &'static str,
    candidates: Vec<Candidate>,
    spare: Spare,
}

struct Candidate {
    function: &'static Function,
    /// The parameters that scripts fill.
    params: Vec<Parameter>,
}

impl Overloads {
    /// Pushes one Lua function for all of `functions`.
    pub(crate) fn push<'a>(
        stack: Stack<'a>,
        name: &'static str,
        functions: &[&'static Function],
        spare: Spare,
    ) -> Result<Value<'a>> {
        if let ([only], Spare::Raise) = (functions, spare) {
            return stack.push_function(only.entry);
        }
        let candidates = functions.iter().map(|&function| {
            let mut params = (function.params)();
            params.retain(|param| param.takes != Takes::Nothing);
            Candidate { function, params }
        });
        let overloads = Rc::new(Self { name, candidates: candidates.collect(), spare });
        let data = Rc::as_ptr(&overloads);
        stack.singleton::<RefCell<Vec<Rc<Self>>>>()?.borrow_mut().push(overloads);
        stack.push_function_with(Entry::routed::<Self>(), data)
    }

    /// The first overload that fits exactly, or else the one with the fewest loose fits.
    #[inline]
    fn choose(&self, stack: Stack<'_>) -> Result<Option<Entry>> {
        let mut best: Option<(usize, Entry)> = None;
        for candidate in &self.candidates {
            match candidate.looseness(stack)? {
                Some(0) => return Ok(Some(candidate.function.entry)),
                Some(loose) if best.is_none_or(|(least, _)| loose < least) => {
                    best = Some((loose, candidate.function.entry));
                }
                _ => {}
            }
        }
        Ok(best.map(|(_, entry)| entry))
    }

    #[cold]
    fn nothing_fits(&self, stack: Stack<'_>) -> Error {
        const SHOWN: c_int = 12;
        let name = self.name;
        let given = (1..=stack.top().min(SHOWN)).map(|index| stack.at(index).type_name());
        let more = if stack.top() > SHOWN { ", ..." } else { "" };
        let given = given.collect::<Vec<_>>().join(", ");
        let forms = self.candidates.iter().map(|candidate| format!("\n\t{name}({candidate})"));
        let forms: String = forms.collect();
        Error::conversion(format_args!(
            "no overload of '{name}' fits ({given}{more}); it takes:{forms}"
        ))
    }
}

impl Candidate {
    /// How many arguments fit only loosely, or `None` if one does not fit at all.
    #[inline]
    fn looseness(&self, stack: Stack<'_>) -> Result<Option<usize>> {
        let takes_rest = self.params.last().is_some_and(|param| param.takes == Takes::Rest);
        let mut extra = self.params.len() as c_int + 1..=stack.top();
        let has_extra = !takes_rest && extra.any(|index| !stack.at(index).is_nil());
        if has_extra && !self.function.lenient {
            return Ok(None);
        }
        let mut loose = usize::from(has_extra);
        for (index, param) in (1..).zip(&self.params) {
            match (param.fit)(stack.at(index).settled()) {
                Fit::Unknown => return Err(Error::out_of_memory()),
                Fit::No => return Ok(None),
                // Each value counts, so that an overload that names its parameters comes first.
                Fit::Loose if param.takes == Takes::Rest => {
                    loose += 1 + (stack.top() + 1 - index).max(0) as usize;
                }
                Fit::Loose => loose += 1,
                Fit::Exact => {}
            }
        }
        Ok(Some(loose))
    }
}

impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let params = self.params.iter().map(|param| match (param.name, (param.accepts)()) {
            (_, Shape::Rest(each)) => format!("...: {each}"),
            ("", shape) => shape.to_string(),
            (name, shape) => format!("{name}: {shape}"),
        });
        f.write_str(&params.collect::<Vec<_>>().join(", "))
    }
}

impl Router for Overloads {
    fn route(stack: Stack<'_>) -> Result<Entry> {
        // SAFETY: `push` made this function, and the state keeps its data.
        let this = unsafe { stack.data::<Self>() };
        if let Some(entry) = this.choose(stack)? {
            return Ok(entry);
        }
        if this.spare == Spare::Commute && stack.top() == 2 && stack.at(1).kind() == Kind::Number {
            stack.insert(1);
            if let Some(entry) = this.choose(stack)? {
                return Ok(entry);
            }
            stack.insert(1);
        }
        match this.spare {
            Spare::False => Ok(Entry::of::<Unequal>()),
            _ => Err(this.nothing_fits(stack)),
        }
    }
}

struct Unequal;

impl Native for Unequal {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        stack.push_bool(false).map(|()| 1)
    }
}
