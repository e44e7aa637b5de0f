//! Lua source, as people save it.

use std::path::Path;

use super::invoke;
use crate::convert::FromLua;
use crate::error::{Error, ErrorKind, Result};
use crate::stack::{Stack, Table, Value};

/// Source code, and the name that messages give it.
#[derive(Clone, PartialEq)]
pub(crate) struct Chunk<T> {
    text: T,
    /// In Lua's form: `@` and a path, or `=` and a label.
    name: String,
}

impl Chunk<Vec<u8>> {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read(path)
            .map_err(|error| Error::io(format_args!("cannot read {}", path.display()), error))?;
        Ok(Self { text, name: format!("@{}", path.display()) })
    }
}

impl<T: AsRef<[u8]>> Chunk<T> {
    pub(crate) fn labelled(label: &str, text: T) -> Self {
        Self { text, name: format!("={label}") }
    }

    pub(crate) fn text(&self) -> &[u8] {
        self.text.as_ref()
    }

    pub(crate) fn name(&self) -> &str {
        &self.name[1..]
    }

    /// The text without its byte order mark and `#!` line. The line's end stays, so that line
    /// numbers stay right.
    fn code(&self) -> Result<&[u8]> {
        let text = self.text.as_ref();
        let refuse = |why: &str| {
            let message = format_args!("{}: {why}", self.name());
            Err(Error::of(ErrorKind::Syntax, message).placed(String::new))
        };
        match text {
            [0x1b, ..] => {
                return refuse(
                    "it starts with an escape byte, as a binary chunk does; only source text is loaded",
                );
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..] => {
                return refuse("the file is UTF-16; save it as UTF-8");
            }
            _ => {}
        }
        let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
        // Lua skips any first line of a file that starts with `#`. Elsewhere that may be an operator.
        let skipped: &[u8] = if self.name.starts_with('@') { b"#" } else { b"#!" };
        if !text.starts_with(skipped) {
            return Ok(text);
        }
        let end = text.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        Ok(&text[end.unwrap_or(text.len())..])
    }

    /// Compiles the chunk, and pushes it as a function.
    pub(crate) fn load<'a>(
        &self,
        stack: Stack<'a>,
        environment: Option<Table<'a>>,
    ) -> Result<Value<'a>> {
        stack.load(self.code()?, &self.name, environment)
    }

    pub(crate) fn run<R: FromLua>(&self, stack: Stack<'_>) -> Result<R> {
        invoke(stack, self.name(), || self.load(stack, None).map(drop), ())
    }

    /// Runs the chunk as a list of expressions if it is one, and else as statements.
    pub(crate) fn evaluate<R: FromLua>(&self, stack: Stack<'_>) -> Result<R> {
        let load = || {
            let expression = [b"return ", self.text.as_ref()].concat();
            let Err(first) = stack.load(&expression, &self.name, None) else { return Ok(()) };
            self.load(stack, None).map(drop).map_err(|second| {
                let unfinished = first.kind() == ErrorKind::Incomplete;
                let is_expression = unfinished || starts_no_statement(self.text());
                if is_expression && second.kind() == ErrorKind::Syntax { first } else { second }
            })
        };
        invoke(stack, self.name(), load, ())
    }
}

/// Whether `text` starts as only an expression can, so that its error as a statement says nothing.
fn starts_no_statement(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'-', b'-', ..] | [b'#', b'!', ..] => false,
        rest => matches!(rest, [b'0'..=b'9' | b'{' | b'[' | b'"' | b'\'' | b'-' | b'#', ..]),
    }
}
