//! Numbers, booleans, strings and options.

use std::borrow::Cow;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use halua::prelude::*;

use crate::support::*;

#[test]
fn small_integers_take_their_whole_range_and_no_more() {
    macro_rules! check {
        ($($ty:ty),*) => {$(
            let (min, max) = (i64::from(<$ty>::MIN), i64::from(<$ty>::MAX));
            for inside in [<$ty>::MIN, <$ty>::MAX] {
                assert_eq!(read::<$ty>(&format!("{inside}")), inside);
                assert_eq!(read::<$ty>(&format!("{inside}.0")), inside);
                arrives(inside, &format!("tostring(v) == '{inside}'"));
            }
            for outside in [min - 1, max + 1] {
                for text in [format!("{outside}"), format!("{outside}.0")] {
                    let shown = if cfg!(integers) { text.clone() } else { outside.to_string() };
                    let expected = format!("v: integer from {min} to {max} expected, got {shown}");
                    assert_eq!(refusal::<$ty>(&text), expected);
                }
            }
        )*};
    }
    check!(i8, u8, i16, u16, i32, u32);
}

#[test]
fn wide_integers_take_a_float_only_if_it_is_in_range() {
    if cfg!(integers) {
        assert_eq!(read::<i64>("math.mininteger"), i64::MIN);
        assert_eq!(read::<i64>("math.maxinteger"), i64::MAX);
    }
    assert_eq!(read::<i64>("-2^63"), i64::MIN);
    assert_eq!(read::<u64>("2^63"), 1 << 63);
    assert_eq!(read::<i128>("-2^127"), i128::MIN);
    assert_eq!(read::<u128>("2^127"), 1 << 127);
    assert_eq!(read::<usize>("-0.0"), 0);
    for why in [
        refusal::<i64>("2^63"),
        refusal::<u64>("2^64"),
        refusal::<u64>("-1"),
        refusal::<i128>("2^127"),
        refusal::<u128>("2^128"),
    ] {
        assert!(why.starts_with("v: integer from "), "{why}");
    }
}

#[test]
fn integers_refuse_fractions_and_other_types() {
    for (given, shown) in
        [("1.5", "1.5"), ("0/0", "NaN"), ("1/0", "inf"), ("'7'", "string"), ("true", "boolean")]
    {
        assert_eq!(refusal::<i64>(given), format!("v: integer expected, got {shown}"));
    }
}

#[test]
fn an_integer_too_large_for_lua_raises_instead_of_rounding() {
    #[lua_fn]
    fn token() -> u64 {
        (1 << 63) + 5
    }
    assert_eq!(
        failure(&bound::<token>(), "token()"),
        "bad result of 'token' (9223372036854775813 does not fit in a Lua integer)"
    );
    arrives(1_i64 << 53, "v == 2^53");
    if cfg!(integers) {
        arrives(i64::MAX as u64, "v == math.maxinteger");
    } else {
        for n in [(1 << 53) + 1, i64::MIN + 1, i64::MAX] {
            assert_eq!(unsendable(n), format!("{n} does not fit in a Lua integer"));
            assert_eq!(unsendable([n]), format!("[1]: {n} does not fit in a Lua integer"));
        }
    }
    assert_eq!(
        unsendable(vec![0, i128::from(i64::MIN) - 1]),
        "[2]: -9223372036854775809 does not fit in a Lua integer"
    );
}

#[test]
fn floats_take_any_number_that_they_can_hold() {
    assert_eq!(read::<f64>("3"), 3.0);
    assert_eq!(read::<f32>("0.1"), 0.1);
    assert_eq!(read::<f32>("-1/0"), f32::NEG_INFINITY);
    assert!(read::<f32>("0/0").is_nan());
    assert_eq!(refusal::<f32>("1e39"), "v: 1e39 is too large for a 32-bit float");
    assert_eq!(refusal::<f64>("'1.5'"), "v: number expected, got string");
    arrives(2.0_f32, "v == 2 and tostring(v) == tostring(2.0)");
    arrives(-0.0, "1 / v == -math.huge");
}

#[test]
fn a_boolean_is_only_true_or_false() {
    #[lua_fn]
    fn set_solid(on: bool) -> bool {
        on
    }
    let rt = bound::<set_solid>();
    assert_eq!(
        rt.eval::<(bool, bool)>("set_solid(true), set_solid(false)").unwrap(),
        (true, false)
    );
    for (given, shown) in [("", "no value"), ("nil", "nil"), ("0", "number"), ("'no'", "string")] {
        assert_eq!(
            failure(&rt, &format!("set_solid({given})")),
            format!("bad argument #1 to 'set_solid' (on: boolean expected, got {shown})")
        );
    }
}

#[test]
fn half_a_character_is_bytes_but_not_text() {
    #[lua_fn]
    fn echo(b: &[u8]) -> Vec<u8> {
        b.to_vec()
    }
    #[lua_fn]
    fn width(s: &str) -> usize {
        s.chars().count()
    }
    let rt = bound::<(echo, width)>();
    rt.exec("half = ('é'):sub(1, 1); assert(echo(half) == half and width('é\\0') == 2)").unwrap();
    assert_eq!(
        failure(&rt, "width(half)"),
        "bad argument #1 to 'width' (s: string is not valid UTF-8 at byte 1)"
    );
}

#[test]
fn strings_refuse_numbers() {
    for why in [refusal::<String>("1"), refusal::<PathBuf>("1"), refusal::<Vec<u8>>("1")] {
        assert_eq!(why, "v: string expected, got number");
    }
}

#[test]
fn borrowed_text_is_not_copied() {
    #[lua_fn]
    fn in_place(a: &str, b: Cow<'_, str>, c: &[u8], d: &Path, e: Option<&str>) -> bool {
        let d = d.as_os_str().as_encoded_bytes();
        [b.as_bytes(), c, d, e.unwrap().as_bytes()].iter().all(|text| text.as_ptr() == a.as_ptr())
    }
    let rt = bound::<in_place>();
    assert!(rt.eval::<bool>("local s = ('x'):rep(99); return in_place(s, s, s, s, s)").unwrap());
}

#[test]
fn a_char_is_exactly_one_character() {
    assert_eq!(read::<char>("'🌙'"), '🌙');
    arrives('é', "v == 'é'");
    assert_eq!(refusal::<char>("'ab'"), "v: one character expected, got 'ab'");
    assert_eq!(refusal::<char>("''"), "v: one character expected, got ''");
}

#[cfg(unix)]
#[test]
fn a_path_takes_what_the_system_takes() {
    let path = read::<PathBuf>(r"'caf\233'");
    assert_eq!(path.as_os_str().as_encoded_bytes(), b"caf\xe9");
    arrives(path, r"v == 'caf\233'");
}

#[test]
fn a_wrong_type_is_never_none() {
    #[derive(LuaData)]
    struct Opts {
        loud: Option<bool>,
    }
    #[lua_fn]
    fn emit(a: Option<Opts>, n: Option<u8>) -> String {
        format!("{:?}", (a.map(|opts| opts.loud), n))
    }
    let rt = bound::<emit>();
    assert_eq!(rt.eval::<String>("emit(nil, 4)").unwrap(), "(None, Some(4))");
    assert_eq!(rt.eval::<String>("emit()").unwrap(), "(None, None)");
    assert_eq!(rt.eval::<String>("emit {loud = false}").unwrap(), "(Some(Some(false)), None)");
    assert_eq!(
        failure(&rt, "emit({}, 'many')"),
        "bad argument #2 to 'emit' (n: integer expected, got string)"
    );
}

#[test]
fn a_some_that_would_pass_for_none_raises() {
    let why = "a `Some` that holds nil cannot be told from `None`";
    assert_eq!(unsendable(Some(None::<i64>)), why);
    let rt = runtime();
    rt.bind_fn("pair", || Some((None::<i64>, 2))).unwrap();
    assert_eq!(failure(&rt, "pair()"), format!("bad result of 'pair' ({why})"));
}

#[test]
fn boxes_and_non_zero_integers_cross_as_their_contents() {
    assert_eq!(read::<Box<i64>>("4"), Box::new(4));
    arrives(Box::new("four"), "v == 'four'");
    assert_eq!(read::<NonZero<u8>>("255").get(), 255);
    assert_eq!(refusal::<NonZero<i32>>("0"), "v: non-zero integer expected, got 0");
}

#[test]
fn a_duration_is_seconds() {
    assert_eq!(read::<Duration>("0.3"), Duration::from_millis(300));
    #[cfg(integers)]
    assert_eq!(read::<Duration>("math.maxinteger"), Duration::from_secs(i64::MAX as u64));
    arrives(Duration::from_millis(1500), "v == 1.5");
    for (given, shown) in [("-1", "-1"), ("0/0", "NaN"), ("1/0", "inf")] {
        let expected = format!("v: seconds from 0 to 2^64 expected, got {shown}");
        assert_eq!(refusal::<Duration>(given), expected);
    }
}

#[test]
fn a_character_that_is_cut_short_is_found_in_a_string_of_any_length() {
    let rt = runtime();
    for before in 0..140 {
        let text = "a".repeat(before) + "€";
        rt.set("v", &text).unwrap();
        assert_eq!(rt.get::<String>("v").unwrap(), text);
        rt.set("v", &text.as_bytes()[..before + 2]).unwrap();
        let why = rt.get::<String>("v").unwrap_err().to_string();
        assert!(why.ends_with(&format!("not valid UTF-8 at byte {})", before + 1)), "{why}");
    }
}
