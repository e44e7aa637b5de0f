//! The host's state, handed to bound functions by type.

use std::panic::{AssertUnwindSafe, catch_unwind};

use halua::prelude::*;

use crate::support::*;

#[derive(Debug, PartialEq)]
struct Score(i64);

#[lua_fn]
fn award(#[lua(context)] score: &mut Score, points: i64) -> i64 {
    score.0 += points;
    score.0
}

#[lua_fn]
fn peek(then: Option<Callback>, #[lua(context)] score: &Score) -> halua::Result<i64> {
    then.map_or(Ok(()), |then| then.call(()))?;
    Ok(score.0)
}

const MISSING: &str = "cannot call 'award' (no context of type Score; the host gives one with \
                       `set_context` or `with_context`)";

#[test]
fn a_context_takes_no_argument_from_the_script() {
    let rt = bound::<award>();
    assert_eq!(rt.set_context(Score(1)).unwrap(), None);
    assert_eq!(rt.eval::<i64>("award(2)").unwrap(), 3);
    assert_eq!(*rt.context::<Score>().unwrap(), Score(3));
    assert_eq!(rt.set_context(Score(0)).unwrap(), Some(Score(3)));
    assert_eq!(
        failure(&rt, "award('x')"),
        "bad argument #1 to 'award' (points: integer expected, got string)"
    );
    assert_eq!(failure(&rt, "award(1, 2)"), "too many arguments to 'award' (1 expected, got 2)");
}

#[test]
fn a_missing_context_is_named() {
    let other = runtime();
    other.set_context(Score(0)).unwrap();
    assert_eq!(failure(&bound::<award>(), "award(1)"), MISSING);
}

#[test]
fn a_lent_context_comes_first_while_it_lasts() {
    let rt = bound::<award>();
    rt.set_context(Score(100)).unwrap();
    let (mut outer, mut inner) = (Score(0), Score(0));
    rt.with_context(&mut outer, || {
        rt.with_context(&mut inner, || rt.exec("award(1)")).unwrap();
        rt.exec("award(2)").unwrap();
    });
    assert_eq!((inner, outer), (Score(1), Score(2)));
    assert_eq!(rt.eval::<i64>("award(0)").unwrap(), 100);
}

#[test]
fn a_loan_ends_for_suspended_coroutines_and_after_a_panic() {
    let rt = bound::<award>();
    let mut score = Score(0);
    let start = "go = coroutine.wrap(function() award(1); coroutine.yield(); award(1) end); go()";
    rt.with_context(&mut score, || rt.exec(start)).unwrap();
    catch_unwind(AssertUnwindSafe(|| rt.with_context(&mut score, || panic!("stop")))).unwrap_err();
    assert!(failure(&rt, "go()").ends_with(MISSING));
    assert_eq!(score, Score(1));
}

#[test]
fn readers_share_a_context_and_a_writer_waits_its_turn() {
    let rt = bound::<(award, peek)>();
    let check = || {
        assert_eq!(rt.eval::<i64>("peek(peek)").unwrap(), 5);
        assert_eq!(
            failure(&rt, "peek(function() award(1) end)"),
            "cannot call 'award' (the Score context is already in use)"
        );
        assert_eq!(rt.eval::<i64>("award(1)").unwrap(), 6);
    };
    rt.with_context(&mut Score(5), check);
    rt.set_context(Score(5)).unwrap();
    check();
}
