//! Conversions that users write.

use std::net::{AddrParseError, Ipv4Addr};

use halua::prelude::*;
use halua::{Error, Filled, FromLua, Result, Slot, ToLua, Value};

use crate::support::*;

/// One number for all three channels, or a list of them.
#[derive(Debug, PartialEq)]
struct Color([u8; 3]);

impl FromLua for Color {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        let channels = value.get().or_else(|_| value.get().map(|gray| [gray; 3]));
        channels.map(Self).map_err(|_| value.mismatch("color"))
    }
}

impl ToLua for Color {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(self.0)
    }
}

mod dotted {
    use super::*;

    pub fn from_lua(value: Value<'_>) -> Result<Ipv4Addr> {
        value.as_str()?.parse().map_err(Error::external)
    }

    pub fn to_lua<'s>(address: &Ipv4Addr, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(address.to_string())
    }
}

#[test]
fn a_type_with_the_traits_goes_anywhere() {
    assert_eq!(read::<Vec<Color>>("{7, {1, 2, 3}}"), [Color([7; 3]), Color([1, 2, 3])]);
    arrives(vec![Color([1, 2, 3])], "v[1][3] == 3");
    assert_eq!(refusal::<Vec<Color>>("{7, {1, 'x'}}"), "v[2]: color expected, got table");
    let rt = runtime();
    rt.bind_fn("invert", |color: Color| Color(color.0.map(|channel| !channel))).unwrap();
    assert_eq!(rt.eval::<[u8; 3]>("invert(5)").unwrap(), [250; 3]);
}

#[test]
fn with_converts_a_parameter_and_keeps_its_error() {
    #[lua_fn]
    fn last(#[lua(with = dotted, default = Ipv4Addr::LOCALHOST)] address: Ipv4Addr) -> u8 {
        address.octets()[3]
    }
    let rt = bound::<last>();
    assert_eq!(rt.eval::<(u8, u8)>("last('192.0.2.9'), last()").unwrap(), (9, 1));
    let error = rt.exec("last('nowhere')").unwrap_err();
    assert_eq!(
        error.to_string(),
        "exec:1: bad argument #1 to 'last' (address: invalid IPv4 address syntax)"
    );
    assert!(error.downcast_ref::<AddrParseError>().is_some());
}

#[test]
fn with_converts_a_field_both_ways() {
    #[derive(LuaData)]
    struct Peer {
        #[lua(with = dotted)]
        address: Ipv4Addr,
    }
    arrives(read::<Peer>("{address = '192.0.2.9'}"), "v.address == '192.0.2.9'");
    assert_eq!(refusal::<Peer>("{address = 4}"), "v.address: string expected, got number");
}

/// Safe code can reach what the derive uses, and use one table's fields in the middle of another's.
mod out_of_turn {
    use std::cell::RefCell;

    use halua::__private::Fields;
    use halua::{Error, Filled, FromLua, Result, Runtime, Slot, ToLua, Value};

    static FIELDS: Fields =
        Fields { name: "Pair", names: &["a", "b"], positions: 0, tag: None, lenient: true };

    #[test]
    fn reading_a_field_leaves_other_values_alone() {
        struct Both(Vec<String>);
        impl FromLua for Both {
            fn from_lua(value: Value<'_>) -> Result<Self> {
                FIELDS.read(value, |outer| {
                    FIELDS.read(value, |inner| {
                        let mut a =
                            |a: Value<'_>| outer.field(1, |_| Ok(())).and_then(|()| a.get());
                        (0..20).map(|_| inner.field(0, &mut a)).collect::<Result<_>>().map(Self)
                    })
                })
            }
        }
        assert_eq!(super::read::<Both>("{a = 'a', b = 'b'}").0, ["a"; 20]);
    }

    #[test]
    fn failing_to_write_a_field_leaves_other_tables_alone() {
        struct Inner<'f>(RefCell<&'f mut dyn FnMut()>);
        impl ToLua for Inner<'_> {
            fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
                FIELDS.write(slot, |inner| {
                    self.0.borrow_mut()();
                    inner.field(0, |slot| slot.put(1))
                })
            }
        }
        struct Outer<'r>(&'r Runtime);
        impl ToLua for Outer<'_> {
            fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
                FIELDS.write(slot, |outer| {
                    let mut fail = || assert!(outer.field(0, |_| Err(Error::new("no"))).is_err());
                    self.0.set("inner", Inner(RefCell::new(&mut fail)))
                })
            }
        }
        let rt = Runtime::new().unwrap();
        rt.set("outer", Outer(&rt)).unwrap();
        assert_eq!(rt.get::<i64>("inner.a").unwrap(), 1);
    }
}
