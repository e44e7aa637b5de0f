//! The guards of the string library.

use super::pattern::{Halt, Rehearsal, Search};
use super::{Guard, IS_51, check_chain, integer};
use crate::error::{Error, Result};
use crate::stack::{Kind, Scalar, Stack, Value};

/// An argument that Lua takes as a string. A number becomes one first.
fn text(value: Value<'_>) -> Result<Option<&[u8]>> {
    if value.kind() == Kind::Number {
        let _scope = value.stack.scope();
        value.assign(value.stack.push_str(&value.to_text()?)?)?;
    }
    Ok(value.bytes())
}

/// Lua 5.1's matcher recurses at each capture and repetition, with no bound of its own.
fn check_complexity(stack: Stack<'_>) -> Result<()> {
    const MOST: usize = 1000;
    let pattern = stack.at(2).bytes().filter(|pattern| IS_51 && pattern.len() > MOST);
    let recursions = pattern.into_iter().flatten().filter(|byte| b"()*+-?".contains(byte));
    if recursions.count() > MOST { Err(Error::script("pattern too complex")) } else { Ok(()) }
}

/// Has `rehearse` try the first two arguments, a subject and a pattern, from the position `from`.
fn rehearse<'a>(
    stack: Stack<'a>,
    from: Option<i64>,
    rehearse: impl FnOnce(&mut Rehearsal<'_>, Search<'a>) -> Result<(), Halt>,
) -> Result<()> {
    let (Some(subject), Some(pattern)) = (text(stack.at(1))?, text(stack.at(2))?) else {
        return Ok(());
    };
    let start = match from.unwrap_or(1) {
        back @ ..0 => subject.len().saturating_sub(back.unsigned_abs() as usize),
        from => (from as usize).saturating_sub(1).min(subject.len()),
    };
    // Only a time limit has the dialect learnt.
    let Some(dialect) = stack.find(0) else { return Ok(()) };
    let is_late = || stack.check_time().is_err();
    let search = Search { start, most: 1, may_anchor: true, replacement: &[] };
    match rehearse(&mut Rehearsal::new(subject, pattern, dialect, &is_late), search) {
        Ok(()) | Err(Halt::Malformed) => Ok(()),
        Err(Halt::TooComplex) => Err(Error::script("pattern too complex")),
        Err(Halt::Late) => stack.check_time(),
    }
}

pub(super) struct Find;

impl Guard for Find {
    fn check(stack: Stack<'_>) -> Result<()> {
        let is_plain = !stack.at(4).is_nil() && stack.at(4).boolean() != Some(false);
        if !is_plain {
            check_complexity(stack)?;
        }
        rehearse(stack, integer(stack.at(3))?, |rehearsal, search| match is_plain {
            true => rehearsal.plain(&search),
            false => rehearsal.find(&search),
        })
    }
}

pub(super) struct Match;

impl Guard for Match {
    fn check(stack: Stack<'_>) -> Result<()> {
        check_complexity(stack)?;
        rehearse(stack, integer(stack.at(3))?, |rehearsal, search| {
            rehearsal.search(&search).map(drop)
        })
    }
}

pub(super) struct MatchAll;

impl Guard for MatchAll {
    fn check(stack: Stack<'_>) -> Result<()> {
        check_complexity(stack)?;
        let takes_start = cfg!(any(feature = "lua54", feature = "lua55"));
        rehearse(stack, integer(stack.at(3))?.filter(|_| takes_start), |rehearsal, search| {
            rehearsal.search(&Search { most: usize::MAX, may_anchor: false, ..search }).map(drop)
        })
    }
}

pub(super) struct Substitute;

impl Guard for Substitute {
    fn check(stack: Stack<'_>) -> Result<()> {
        stack.at(3).table().map_or(Ok(()), |replacements| check_chain(replacements.value()))?;
        check_complexity(stack)?;
        // Lua 5.2 takes a negative count as a huge one.
        let most = integer(stack.at(4))?.and_then(|most| usize::try_from(most).ok());
        let (most, replacement) = (most.unwrap_or(usize::MAX), stack.at(3).bytes().unwrap_or(&[]));
        rehearse(stack, None, |rehearsal, search| {
            rehearsal.search(&Search { most, replacement, ..search }).map(drop)
        })
    }
}

pub(super) struct Split;

impl Guard for Split {
    fn check(stack: Stack<'_>) -> Result<()> {
        rehearse(stack, None, |rehearsal, search| {
            rehearsal.plain(&Search { most: usize::MAX, ..search })
        })
    }
}

/// Lua repeats nothing as often as it is asked to.
pub(super) struct Repeat;

impl Guard for Repeat {
    fn check(stack: Stack<'_>) -> Result<()> {
        let (count, separator) = (stack.at(2), stack.at(3));
        // The older Luas ignore a separator.
        let has_separator = !separator.is_nil()
            && separator.bytes() != Some(&[])
            && !cfg!(any(feature = "lua51", feature = "luau"));
        if stack.at(1).bytes() == Some(&[]) && !has_separator && integer(count)? > Some(1) {
            let _scope = stack.scope();
            stack.push_scalar(Scalar::Integer(1))?;
            count.assign(stack.last())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stack::Shared;
    use crate::stack::guards::run_script;

    /// If a rehearsal went another way than Lua, a search could pass it and still run for ever.
    #[test]
    fn a_rehearsal_finds_what_lua_finds() {
        const CASES: &str = r#"
            local parts = { "a", "b", "1", " ", ".", "%a", "%D", "%g", "%z", "%.", "%", "*", "+", "-", "?",
              "(", ")", "()", "[", "]", "[^", "[a-c]", "[%d]", "%b", "%bab", "%f", "%f[%a]", "%1", "%2",
              "(a*)", "^", "$", "\0", "\200" }
            local letters, seed = { "a", "a", "b", "1", " ", "]", "-", "^", "\0", "\200" }, 7
            local function some(list, most)
              local function below(n) seed = seed * 16807 % 2147483647; return seed % n end
              local text = ""
              for _ = 1, below(most) do text = text .. list[1 + below(#list)] end
              return text
            end
            return function()
              local subject, pattern = some(letters, 8), some(parts, 7)
              -- `gsub` with a constant reads no capture, and has no shortcut for plain text.
              local ok, marked, count = pcall(string.gsub, subject, pattern, "@", 1)
              return subject, pattern, ok, ok and count == 1 and marked or nil
            end"#;
        let lua = mlua::Lua::new();
        let dialect = Shared::of(&lua).unwrap().enter(run_script).unwrap();
        let next: mlua::Function = lua.load(CASES).eval().unwrap();
        let mut matches = 0;
        for _ in 0..50_000 {
            let (subject, pattern, ok, marked): (_, _, bool, Option<bstr::BString>) =
                next.call(()).unwrap();
            let [subject, pattern]: [bstr::BString; 2] = [subject, pattern];
            let search = Search { start: 0, most: 1, may_anchor: true, replacement: &[] };
            let found = Rehearsal::new(&subject, &pattern, &dialect, &|| false).search(&search);
            let mark =
                |[start, end]: [usize; 2]| [&subject[..start], b"@", &subject[end..]].concat();
            let expected = if ok { Ok(marked.map(Vec::from)) } else { Err(Halt::Malformed) };
            assert_eq!(found.map(|found| found.map(mark)), expected, "{subject:?} {pattern:?}");
            matches += usize::from(matches!(expected, Ok(Some(_))));
        }
        assert!(matches > 5000, "only {matches} cases matched");
    }
}
