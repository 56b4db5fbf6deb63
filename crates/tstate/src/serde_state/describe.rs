//! A serde value as a [`Value`]. Going through JSON would reorder fields, and refuse a map whose keys are not text.

use std::fmt::Error;

use serde::Serialize;
use serde::ser::{self, Serializer};

use crate::Value;

pub(super) fn describe(value: &(impl Serialize + ?Sized)) -> Value {
    value.serialize(Describer).unwrap_or_else(|Error| Value::Name("(cannot be serialised)".into()))
}

struct Describer;

/// The contents of a compound value so far.
struct Parts {
    variant: Option<&'static str>,
    names: Vec<String>,
    items: Vec<Value>,
}

fn parts(variant: Option<&'static str>) -> Result<Parts, Error> {
    Ok(Parts { variant, names: Vec::new(), items: Vec::new() })
}

macro_rules! scalars {
    ($($method:ident($value:ident: $ty:ty) => $described:expr;)*) => {$(
        fn $method(self, $value: $ty) -> Result<Value, Error> {
            Ok($described)
        }
    )*};
}

impl Serializer for Describer {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    scalars! {
        serialize_bool(value: bool) => Value::Bool(value);
        serialize_i8(value: i8) => Value::Int(value.into());
        serialize_i16(value: i16) => Value::Int(value.into());
        serialize_i32(value: i32) => Value::Int(value.into());
        serialize_i64(value: i64) => Value::Int(value.into());
        serialize_i128(value: i128) => Value::Int(value);
        serialize_u8(value: u8) => Value::Int(value.into());
        serialize_u16(value: u16) => Value::Int(value.into());
        serialize_u32(value: u32) => Value::Int(value.into());
        serialize_u64(value: u64) => Value::Int(value.into());
        serialize_u128(value: u128) => crate::Pack::value(&value);
        serialize_f32(value: f32) => Value::Name(value.to_string());
        serialize_f64(value: f64) => Value::Name(value.to_string());
        serialize_char(value: char) => Value::Text(value.into());
        serialize_str(value: &str) => Value::Text(value.into());
        serialize_bytes(value: &[u8]) => Value::List(value.iter().map(describe).collect());
        serialize_unit_struct(name: &'static str) => Value::Name(name.into());
    }

    fn serialize_none(self) -> Result<Value, Error> {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Error> {
        Ok(describe(value).in_some())
    }

    fn serialize_unit(self) -> Result<Value, Error> {
        Ok(Value::Tuple(Vec::new()))
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result<Value, Error> {
        Ok(Value::Name(variant.into()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Value, Error> {
        Ok(describe(value))
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, value: &T) -> Result<Value, Error>
    where
        T: Serialize + ?Sized,
    {
        Ok(Value::Variant(variant.into(), Box::new(describe(value))))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Parts, Error> {
        parts(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts, Error> {
        parts(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Parts, Error> {
        parts(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Parts, Error> {
        parts(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Parts, Error> {
        parts(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Parts, Error> {
        parts(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Parts, Error> {
        parts(Some(variant))
    }
}

impl Parts {
    fn add(&mut self, item: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.items.push(describe(item));
        Ok(())
    }

    fn finish(self, build: impl FnOnce(Vec<String>, Vec<Value>) -> Value) -> Result<Value, Error> {
        let contents = build(self.names, self.items);
        Ok(match self.variant {
            Some(variant) => Value::Variant(variant.into(), Box::new(contents)),
            None => contents,
        })
    }
}

macro_rules! unnamed {
    ($($compound:ident::$method:ident => $kind:ident),*) => {$(
        impl ser::$compound for Parts {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                self.add(item)
            }
            fn end(self) -> Result<Value, Error> {
                self.finish(|_, items| Value::$kind(items))
            }
        }
    )*};
}
unnamed! {
    SerializeSeq::serialize_element => List,
    SerializeTuple::serialize_element => Tuple,
    SerializeTupleStruct::serialize_field => Tuple,
    SerializeTupleVariant::serialize_field => Tuple
}

macro_rules! named {
    ($($compound:ident),*) => {$(
        impl ser::$compound for Parts {
            type Ok = Value;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, item: &T) -> Result<(), Error> {
                self.names.push(name.into());
                self.add(item)
            }
            fn end(self) -> Result<Value, Error> {
                self.finish(|names, items| Value::Struct(names.into_iter().zip(items).collect()))
            }
        }
    )*};
}
named!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Parts {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.add(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.add(value)
    }

    fn end(self) -> Result<Value, Error> {
        let mut items = self.items.into_iter();
        Ok(Value::Map(std::iter::from_fn(|| items.next().zip(items.next())).collect()))
    }
}
