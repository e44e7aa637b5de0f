//! Functions that work on their own Lua stack.

use halua::prelude::*;
use halua::{RawStack, Result};

use crate::support::*;

/// Applies the step and the index that are its last two arguments to those before them.
#[lua_fn(raw)]
fn apply(stack: &mut RawStack) -> Result<usize> {
    let (step, index): (String, i32) = (stack.get(-2)?, stack.get(-1)?);
    stack.set_top(-3)?;
    match step.as_str() {
        "get" => stack.push(stack.get::<i64>(index)? * 10)?,
        "type" => stack.push(stack.type_name(index)?)?,
        "set_top" => stack.set_top(index)?,
        "duplicate" => stack.duplicate(index)?,
        "remove" => stack.remove(index)?,
        "insert" => stack.insert(index)?,
        "replace" => stack.replace(index)?,
        _ => return Ok(index as usize),
    }
    Ok(stack.len())
}

#[test]
fn each_step_works_from_either_end() {
    let rt = bound::<apply>();
    for (step, indices, expected) in [
        ("get", [2, -2], &[1, 2, 3, 20][..]),
        ("set_top", [1, -3], &[1]),
        ("set_top", [0, -4], &[]),
        ("duplicate", [1, -3], &[1, 2, 3, 1]),
        ("remove", [2, -2], &[1, 3]),
        ("remove", [3, -1], &[1, 2]),
        ("insert", [1, -3], &[3, 1, 2]),
        ("replace", [1, -3], &[3, 2]),
    ] {
        for index in indices {
            let stack: Variadic<i64> = rt.call("apply", (1, 2, 3, step, index)).unwrap();
            assert_eq!(stack.0, expected, "{step} {index}");
        }
    }
    assert_eq!(rt.eval::<String>("select(2, apply({}, 'type', 1))").unwrap(), "table");
    assert_eq!(rt.eval::<u32>("select('#', apply('set_top', 5000))").unwrap(), 5000);
    assert_eq!(rt.eval::<Variadic<i64>>("apply(1, 2, 3, 'return', 2)").unwrap().0, [2, 3]);
}

#[test]
fn a_bad_index_or_count_is_an_error() {
    let rt = bound::<apply>();
    for step in ["get", "type", "duplicate", "remove", "insert", "replace"] {
        for index in [0, 2, -2, i32::MAX, i32::MIN] {
            assert_eq!(
                failure(&rt, &format!("apply(1, '{step}', {index})")),
                format!("bad stack index {index} (the stack holds 1)")
            );
        }
    }
    assert_eq!(failure(&rt, "apply(1, 'set_top', -3)"), "bad stack index -3 (the stack holds 1)");
    assert_eq!(failure(&rt, "apply('set_top', 2^31 - 1)"), "stack overflow (too many values)");
    assert_eq!(
        failure(&rt, "apply(1, 'return', 2)"),
        "cannot return 2 results (the stack holds 1)"
    );
    assert_eq!(
        failure(&rt, "apply({}, 'get', 1)"),
        "bad value at index 1 (integer expected, got table)"
    );
}

#[test]
fn a_failed_push_or_get_leaves_the_stack_as_it_was() {
    #[lua_fn(raw)]
    fn stumble(stack: &mut RawStack) -> Result<usize> {
        stack.push(vec![vec![u64::MAX]]).unwrap_err();
        stack.get::<Vec<Vec<bool>>>(1).unwrap_err();
        Ok(stack.len())
    }
    assert_eq!(bound::<stumble>().eval::<u8>("select('#', stumble {{1}})").unwrap(), 1);
}
