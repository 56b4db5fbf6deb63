//! What every `Pack` must do, checked through the same door that the engine uses.

use std::collections::HashMap;
use std::fmt::Debug;
use std::marker::PhantomData;

use fastrand::Rng;
use tstate::{Error, Pack, Shape, Sink, System, Value};
use tstate_core::key::OwnedKey;
use tstate_core::typed::Typed;

use crate::sample::Sample;

struct Holder<T>(PhantomData<fn() -> T>);

impl<T: Pack> System for Holder<T> {
    type State = T;

    fn init(&self, _: &mut Sink<T>) {}

    fn succ(&self, _: &T, _: &mut Sink<T>) {}
}

pub fn key<T: Pack>(state: &T) -> Result<OwnedKey, Error> {
    Typed::new(&Holder(PhantomData)).key(state)
}

/// The state as traces show it.
pub fn shown<T: Pack>(state: &T) -> Value {
    Typed::new(&Holder(PhantomData)).value(state)
}

pub fn check<T: Pack + Sample + PartialEq + Debug>() {
    check_with(T::sample);
}

/// Values come back from their keys; two keys, or two descriptions, are equal only for equal values; and shape, value
/// and fields agree.
pub fn check_with<T: Pack + PartialEq + Debug>(sample: impl Fn(&mut Rng) -> T) {
    let holder = Holder(PhantomData);
    let typed = Typed::new(&holder);
    let shape = T::shape();
    let mut by_key = HashMap::new();
    let mut by_value = HashMap::new();
    for seed in 0..200 {
        let make = || sample(&mut Rng::with_seed(seed));
        let state = make();
        let case = format!("{}, seed {seed}", std::any::type_name::<T>());
        let key = typed.key(&state).unwrap_or_else(|error| panic!("{case}: {error}"));
        assert_eq!(typed.unpack(key.key()), state, "{case}");
        assert_eq!(*by_key.entry(key).or_insert_with(make), state, "{case}");
        assert_eq!(*by_value.entry(state.value()).or_insert_with(make), state, "{case}");
        Walk { field: &|path| state.field(path), case: &case }.agree(&shape, &state.value(), &[]);

        // What follows a value is intact only if it reads exactly the bits that it wrote.
        let outer = Holder(PhantomData);
        let outer = Typed::new(&outer);
        let framed = (true, state, 0xa5c3_u16);
        assert_eq!(outer.unpack(outer.key(&framed).unwrap().key()), framed, "{case}");
    }
}

struct Walk<'a> {
    field: &'a dyn Fn(&[usize]) -> Option<i128>,
    case: &'a str,
}

impl Walk<'_> {
    fn agree(&self, shape: &Shape, value: &Value, path: &[usize]) {
        let to = |index: usize| [path, &[index]].concat();
        let gives = |path: &[usize], number| assert_eq!((self.field)(path), number, "{} at {path:?}", self.case);
        let enter = |parts: Vec<(&Shape, &Value)>| {
            gives(&to(parts.len()), None);
            parts.iter().enumerate().for_each(|(index, (shape, value))| self.agree(shape, value, &to(index)));
        };
        match (shape, value) {
            (Shape::Opaque, _) => {}
            (Shape::Bool, Value::Bool(value)) => gives(path, Some((*value).into())),
            (Shape::Int { min, max }, Value::Int(value)) if (min..=max).contains(&value) => gives(path, Some(*value)),
            (Shape::Int { max: i128::MAX, .. }, Value::Name(huge)) if huge.parse::<i128>().is_err() => {
                gives(path, None)
            }
            (Shape::Char, Value::Text(text)) => gives(path, text.chars().next().map(|only| only as i128)),
            (Shape::Text, Value::Text(text)) => gives(path, Some(text.len() as i128)),
            (Shape::Tuple(shapes), Value::Name(_)) if shapes.is_empty() => {}
            (Shape::Tuple(shapes), Value::Tuple(values)) if shapes.len() == values.len() => {
                enter(shapes.iter().zip(values).collect());
            }
            (Shape::Struct(shapes), Value::Struct(values))
                if shapes.iter().map(|f| &f.0).eq(values.iter().map(|f| &f.0)) =>
            {
                enter(shapes.iter().map(|field| &field.1).zip(values.iter().map(|field| &field.1)).collect());
            }
            (Shape::Array(item, _) | Shape::List(item), Value::List(items)) | (Shape::Set(item), Value::Set(items)) => {
                assert!(!matches!(shape, Shape::Array(_, length) if *length != items.len()), "{}", self.case);
                gives(path, Some(items.len() as i128));
                enter(items.iter().map(|value| (&**item, value)).collect());
            }
            (Shape::Map(key, item), Value::Map(entries)) => {
                gives(path, Some(entries.len() as i128));
                let pair = Shape::Tuple(vec![(**key).clone(), (**item).clone()]);
                let pairs: Vec<_> = entries.iter().cloned().map(|(key, item)| Value::Tuple(vec![key, item])).collect();
                enter(pairs.iter().map(|value| (&pair, value)).collect());
            }
            (Shape::Enum(variants), _) => {
                let (position, contents) = variant(variants, value);
                gives(path, Some(position as i128));
                (0..=variants.len()).filter(|&other| other != position).for_each(|other| gives(&to(other), None));
                if let Some(contents) = contents {
                    self.agree(&variants[position].1, contents, &to(position));
                }
            }
            _ => panic!("{}: {value} at {path:?} is no {shape:?}", self.case),
        }
    }
}

/// The position of the variant that `value` shows, and its contents.
fn variant<'a>(variants: &[(String, Shape)], value: &'a Value) -> (usize, Option<&'a Value>) {
    let position = |name: &str| variants.iter().position(|variant| variant.0 == name).expect("a variant of that name");
    match value {
        Value::Null => (position("None"), None),
        Value::Variant(name, contents) if name == "Some" => (position("Some"), Some(contents)),
        _ if variants[0].0 == "None" => (position("Some"), Some(value)),
        Value::Name(name) => (position(name), None),
        Value::Variant(name, contents) => (position(name), Some(contents)),
        _ => panic!("{value} is no variant"),
    }
}
