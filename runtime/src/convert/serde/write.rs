//! A serializable value as a tree, which crosses as the like Rust types do.
//!
//! The tree keeps a `Serialize` impl, which may call a serializer in any order, away from the stack.

use serde::ser::{self, Serialize, Serializer};

use crate::convert::collections::write_map;
use crate::convert::{Filled, Slot, ToLua};
use crate::error::{Error, Result};

pub(super) enum Node {
    Nil,
    Boolean(bool),
    Signed(i128),
    Unsigned(u128),
    Float(f64),
    Bytes(Vec<u8>),
    Optional(Option<Box<Node>>),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    pub(super) fn of(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        value.serialize(Writer)
    }

    fn text(text: &str) -> Self {
        Self::Bytes(text.into())
    }

    /// `{variant = self}`, if there is a variant.
    fn under(self, variant: Option<&str>) -> Self {
        match variant {
            Some(variant) => Self::Map(vec![(Self::text(variant), self)]),
            None => self,
        }
    }
}

impl ToLua for Node {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        match self {
            Self::Nil => ().to_lua(slot),
            Self::Boolean(boolean) => boolean.to_lua(slot),
            Self::Signed(integer) => integer.to_lua(slot),
            Self::Unsigned(integer) => integer.to_lua(slot),
            Self::Float(float) => float.to_lua(slot),
            Self::Bytes(bytes) => bytes.to_lua(slot),
            Self::Optional(option) => option.to_lua(slot),
            Self::List(list) => list.to_lua(slot),
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| (key, value));
                write_map(slot, entries, Self::to_lua, Self::to_lua)
            }
        }
    }
}

struct Writer;

macro_rules! leaves {
    ($($method:ident($ty:ty) => $node:ident,)*) => {$(
        fn $method(self, value: $ty) -> Result<Node> {
            Ok(Node::$node(value.into()))
        }
    )*};
}

impl Serializer for Writer {
    type Ok = Node;
    type Error = Error;
    type SerializeSeq = Elements;
    type SerializeTuple = Elements;
    type SerializeTupleStruct = Elements;
    type SerializeTupleVariant = Elements;
    type SerializeMap = Entries;
    type SerializeStruct = Entries;
    type SerializeStructVariant = Entries;

    leaves! {
        serialize_bool(bool) => Boolean,
        serialize_i8(i8) => Signed,
        serialize_i16(i16) => Signed,
        serialize_i32(i32) => Signed,
        serialize_i64(i64) => Signed,
        serialize_i128(i128) => Signed,
        serialize_u8(u8) => Unsigned,
        serialize_u16(u16) => Unsigned,
        serialize_u32(u32) => Unsigned,
        serialize_u64(u64) => Unsigned,
        serialize_u128(u128) => Unsigned,
        serialize_f32(f32) => Float,
        serialize_f64(f64) => Float,
        serialize_str(&str) => Bytes,
        serialize_bytes(&[u8]) => Bytes,
    }

    fn serialize_char(self, value: char) -> Result<Node> {
        Ok(Node::text(value.encode_utf8(&mut [0; 4])))
    }

    fn serialize_none(self) -> Result<Node> {
        Ok(Node::Optional(None))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node> {
        Ok(Node::Optional(Some(Node::of(value)?.into())))
    }

    fn serialize_unit(self) -> Result<Node> {
        Ok(Node::Nil)
    }

    fn serialize_unit_struct(self, _: &str) -> Result<Node> {
        Ok(Node::Nil)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Node> {
        Ok(Node::text(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Node> {
        Node::of(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Node> {
        Ok(Node::of(value)?.under(Some(variant)))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Elements> {
        Ok(Elements::default())
    }

    fn serialize_tuple(self, _: usize) -> Result<Elements> {
        Ok(Elements::default())
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Elements> {
        Ok(Elements::default())
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Elements> {
        Ok(Elements { variant: Some(variant), ..Elements::default() })
    }

    /// A struct with a flattened field comes as a map of unknown length.
    fn serialize_map(self, len: Option<usize>) -> Result<Entries> {
        Ok(Entries { is_map: len.is_some(), ..Entries::default() })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Entries> {
        Ok(Entries::default())
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Entries> {
        Ok(Entries { variant: Some(variant), ..Entries::default() })
    }
}

#[derive(Default)]
struct Elements {
    variant: Option<&'static str>,
    elements: Vec<Node>,
}

macro_rules! lists {
    ($($Trait:ident::$method:ident),*) => {$(
        impl ser::$Trait for Elements {
            type Ok = Node;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<()> {
                self.elements.push(Node::of(element)?);
                Ok(())
            }

            fn end(self) -> Result<Node> {
                Ok(Node::List(self.elements).under(self.variant))
            }
        }
    )*};
}

lists!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

#[derive(Default)]
struct Entries {
    variant: Option<&'static str>,
    /// A struct's nil field is left out, and reads back the same. A map's nil entry would be lost.
    is_map: bool,
    key: Option<Node>,
    entries: Vec<(Node, Node)>,
}

impl ser::SerializeMap for Entries {
    type Ok = Node;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key = Some(Node::of(key)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.key.take().ok_or_else(|| Error::conversion("a value has no key"))?;
        let value = Node::of(value)?;
        if self.is_map || !matches!(value, Node::Nil | Node::Optional(None)) {
            self.entries.push((key, value));
        }
        Ok(())
    }

    fn end(self) -> Result<Node> {
        Ok(Node::Map(self.entries).under(self.variant))
    }
}

macro_rules! records {
    ($($Trait:ident),*) => {$(
        impl ser::$Trait for Entries {
            type Ok = Node;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
                ser::SerializeMap::serialize_entry(self, name, value)
            }

            fn end(self) -> Result<Node> {
                ser::SerializeMap::end(self)
            }
        }
    )*};
}

records!(SerializeStruct, SerializeStructVariant);
