//! Types are judged by what they are, however they are spelled.

use std::borrow::Cow;
use std::marker::PhantomData;

use halua::prelude::*;

use crate::{bound, raises, shown};

#[test]
fn lifetimes_may_be_named() {
    #[lua_fn]
    fn longer<'a, 'b>(a: &'a str, b: &'b str, c: Cow<'a, str>) -> (&'a str, usize)
    where
        'b: 'a,
    {
        (if a.len() > b.len() { a } else { b }, c.len())
    }
    #[lua_fn]
    fn keep(name: Cow<'static, str>) -> Cow<'static, str> {
        name
    }
    #[lua_fn]
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(' ')
    }
    let rt = bound::<(longer, keep, words)>();
    assert_eq!(shown(&rt, "keep('k'), words('x y')(), longer('a', 'bb', 'ccc')"), "k x bb 3");
}

#[test]
fn aliases_are_seen_through() {
    type Maybe = Option<i64>;
    type Outcome<T> = Result<T, String>;
    type Text<'a> = &'a str;
    type Rest = Variadic<i64>;
    #[lua_fn]
    fn check(text: Text<'_>, n: Maybe, rest: Rest) -> Outcome<usize> {
        n.map(|_| text.len() + rest.len()).ok_or_else(|| "no number".to_owned())
    }
    #[lua_fn(errors = "return")]
    fn fail() -> Outcome<()> {
        Err("failed".into())
    }
    let rt = bound::<(check, fail)>();
    assert_eq!(shown(&rt, "check('ab', 1, 2, 3), fail()"), "4 nil failed");
    raises(&rt, "check('ab')", ":1: no number");
}

#[test]
fn a_type_called_option_or_result_is_not_one() {
    #[derive(LuaData)]
    struct Option(i64);
    #[derive(LuaData)]
    struct Result {
        ok: bool,
    }
    #[lua_fn]
    fn judge(option: Option) -> Result {
        Result { ok: option.0 > 0 }
    }
    let rt = bound::<judge>();
    assert_eq!(shown(&rt, "judge(1).ok, judge(0).ok"), "true false");
    raises(&rt, "judge()", "bad argument #1 to 'judge' (option: integer expected");
}

#[test]
fn self_may_stand_anywhere_in_a_signature() {
    trait Counted {
        type Count;
    }
    #[derive(LuaEntity, Clone)]
    struct Node {
        n: i64,
    }
    impl Counted for Node {
        type Count = i64;
    }
    type Alias = Node;
    #[lua_methods]
    impl Alias {
        const ZERO: Self = Self { n: 0 };

        fn new(#[lua(default = Self::ZERO.n)] n: <Self as Counted>::Count) -> Option<Self> {
            Some(Self { n })
        }

        #[expect(clippy::needless_arbitrary_self_type)]
        fn sum(self: &Self, others: Vec<Self>, last: Option<&Self>) -> <Self as Counted>::Count {
            self.n + others.iter().chain(last).map(|node| node.n).sum::<i64>()
        }
    }
    let rt = bound::<Node>();
    assert_eq!(shown(&rt, "Node.new():sum({Node.new(1), Node.ZERO}, Node.new(2))"), "3");
}

#[test]
fn variants_may_be_named_like_associated_items() {
    #[derive(LuaData, PartialEq, Debug)]
    enum Clash {
        Error,
        Lens,
        Item(i64),
        Ok,
    }
    let read = Runtime::new().unwrap().eval::<Vec<Clash>>("{'error', 'lens', {kind = 'item', 1}}");
    assert_eq!(read.unwrap(), [Clash::Error, Clash::Lens, Clash::Item(1)]);
}

#[test]
fn data_may_be_generic() {
    #[derive(LuaData, PartialEq, Debug)]
    struct Grid<T: Copy = i64, const N: usize = 2>
    where
        T: PartialEq,
    {
        cells: [T; N],
        #[lua(default)]
        border: T,
    }
    #[derive(LuaData, PartialEq, Debug, Default)]
    #[lua(default)]
    struct Range<T> {
        low: T,
        high: T,
    }
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(untagged)]
    enum Either<A, B> {
        Left(A),
        Right(B),
    }
    let rt = Runtime::new().unwrap();
    assert_eq!(rt.eval::<Grid>("{cells = {1, 2}}").unwrap(), Grid { cells: [1, 2], border: 0 });
    assert_eq!(rt.eval::<Range<u8>>("{high = 3}").unwrap(), Range { low: 0, high: 3 });
    assert_eq!(rt.eval::<Either<i64, bool>>("true").unwrap(), Either::Right(true));
}

#[test]
fn a_parameter_of_skipped_fields_needs_no_conversion() {
    #[derive(LuaData)]
    struct Handle<T>(u32, #[lua(skip)] PhantomData<T>);
    assert_eq!(Runtime::new().unwrap().eval::<Handle<std::fs::File>>("7").unwrap().0, 7);
}

#[test]
fn a_function_may_never_return() {
    #[lua_fn]
    fn stop() -> ! {
        std::panic::resume_unwind(Box::new("stopped"))
    }
    raises(&bound::<stop>(), "stop()", "stopped");
}
