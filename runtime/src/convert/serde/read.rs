//! A Lua value as a serde deserializer.

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::convert::tables::{List, read_table, wrong_length};
use crate::error::{Error, Result};
use crate::stack::{Kind, Scalar, Table, Value};

pub(super) struct Reader<'a>(pub(super) Value<'a>);

macro_rules! converted {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.0.get()?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    converted! {
        deserialize_bool => visit_bool,
        deserialize_i8 => visit_i8,
        deserialize_i16 => visit_i16,
        deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64,
        deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32,
        deserialize_f64 => visit_f64,
        deserialize_char => visit_char,
        deserialize_str => visit_string,
        deserialize_string => visit_string,
        deserialize_bytes => visit_byte_buf,
        deserialize_byte_buf => visit_byte_buf,
    }

    serde::forward_to_deserialize_any!(identifier);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let value = self.0;
        match (value.scalar(), value.kind()) {
            (Some(Scalar::Boolean(boolean)), _) => visitor.visit_bool(boolean),
            (Some(Scalar::Integer(integer)), _) => visitor.visit_i64(integer),
            (Some(Scalar::Float(float)), _) => visitor.visit_f64(float),
            (_, Kind::None | Kind::Nil) => visitor.visit_unit(),
            (_, Kind::String) => match value.as_str() {
                Ok(text) => visitor.visit_str(text),
                Err(_) => visitor.visit_bytes(value.as_bytes()?),
            },
            _ => read_table(value, "data", |table| match List(table).len() {
                Ok(len @ 1..) if len == table.count()? => visit_list(List(table), len, visitor),
                _ => visitor.visit_map(Entries::of(table, &[])?),
            }),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_nil() {
            return visitor.visit_none();
        }
        self.0.stack().wrapped(|| visitor.visit_some(self))
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.0.get::<()>()?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.0.stack().wrapped(|| visitor.visit_newtype_struct(self))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        List::read(self.0, |list| visit_list(list, list.len()?, visitor))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        List::read(self.0, |list| {
            list.check_within(len)?;
            visit_list(list, len, visitor)
        })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_struct("table", &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        read_table(self.0, name, |table| visitor.visit_map(Entries::of(table, fields)?))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        if self.0.kind() == Kind::String {
            return visitor.visit_enum(StrDeserializer::new(self.0.as_str()?));
        }
        read_table(self.0, name, |table| match table.count()? {
            1 => visitor.visit_enum(MapAccessDeserializer::new(Entries::of(table, &[])?)),
            count => Err(Error::conversion(format_args!(
                "{name} expected, as a table with one key, got {count} keys"
            ))),
        })
    }
}

fn visit_list<'de, V: Visitor<'de>>(list: List<'_>, len: usize, visitor: V) -> Result<V::Value> {
    let mut elements = Elements { list, len, read: 0 };
    let visited = visitor.visit_seq(&mut elements)?;
    if elements.read < len { Err(wrong_length(elements.read, len)) } else { Ok(visited) }
}

struct Elements<'a> {
    list: List<'a>,
    len: usize,
    read: usize,
}

impl<'de> SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.read == self.len {
            return Ok(None);
        }
        self.read += 1;
        self.list.get(self.read, |element| seed.deserialize(Reader(element))).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.read)
    }
}

/// A table's entries, listed up front because serde asks for them one at a time.
struct Entries<'a> {
    /// Each key, and then its value.
    list: Table<'a>,
    /// The place in the list of the value whose key was read last.
    place: usize,
}

impl<'a> Entries<'a> {
    /// The table's own entries, and those of `fields` that it inherits.
    fn of(table: Table<'a>, fields: &[&str]) -> Result<Self> {
        let stack = table.value().stack();
        let parts = 2 * table.count()?;
        stack.spend_on::<mlua::Value>(parts)?;
        let list = stack.push_table(parts, 0)?;
        let mut len = 0;
        let mut add = |key: Value<'a>, value: Value<'a>| {
            [key, value].into_iter().try_for_each(|part| {
                len += 1;
                part.push()?;
                list.pop_element(len)
            })
        };
        table.for_each(&mut add)?;
        for field in if table.has_metatable()? { fields } else { &[] } {
            let _scope = stack.scope();
            let key = stack.push_str(field)?;
            if table.get(key)?.is_nil() && !table.value().lookup(key)?.is_nil() {
                add(key, stack.last())?;
            }
        }
        Ok(Self { list, place: 0 })
    }
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let _scope = self.list.value().stack().scope();
        let key = self.list.element(self.place + 1)?;
        if key.is_nil() {
            return Ok(None);
        }
        self.place += 2;
        let read = seed.deserialize(Reader(key));
        read.map(Some).map_err(|error| error.within(format_args!("bad key {}", key.shown())))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let _scope = self.list.value().stack().scope();
        let key = self.list.element(self.place.saturating_sub(1))?;
        let value = self.list.element(self.place)?;
        seed.deserialize(Reader(value)).map_err(|error| error.under(key.as_step()))
    }
}
