//! Every form of type that `#[derive(Pack)]` accepts.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;

use fastrand::Rng;
use tstate::{Pack, Shape};

use crate::laws::{check, check_with, shown};
use crate::sample::{Sample, any};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pack)]
enum Colour {
    Red = 7,
    Green = -2,
    Blue = 300,
}

impl Sample for Colour {
    fn sample(random: &mut Rng) -> Self {
        [Self::Red, Self::Green, Self::Blue][random.usize(..3)]
    }
}

#[test]
fn structs_of_each_kind() {
    #[derive(Debug, PartialEq, Pack)]
    struct Unit;
    #[derive(Debug, PartialEq, Pack)]
    struct Braces {}
    #[derive(Debug, PartialEq, Pack)]
    struct Newtype(i16);
    #[derive(Debug, PartialEq, Pack)]
    struct Pair(Newtype, Colour);
    #[derive(Debug, PartialEq, Pack)]
    struct Named {
        units: [Unit; 3],
        braces: Braces,
        pair: Pair,
        colours: [Colour; 11],
    }
    check_with(|r| Named {
        units: [Unit, Unit, Unit],
        braces: Braces {},
        pair: Pair(Newtype(any(r)), any(r)),
        colours: any(r),
    });
    assert_eq!(shown(&Braces {}).to_json(), r#"{"state":"Braces"}"#);
    assert_eq!(shown(&Pair(Newtype(-1), Colour::Blue)).to_json(), r#"{"state":[-1,"Blue"]}"#);
}

#[test]
fn variants_of_each_kind() {
    #[derive(Debug, PartialEq, Pack)]
    enum Only {
        One(bool),
    }
    #[derive(Debug, PartialEq, Pack)]
    enum Event {
        Tick,
        Empty(),
        One(Only),
        Two(u64, Option<Colour>),
        Named { to: u8, text: String },
    }
    check::<Colour>();
    check_with(|r| match r.u8(..5) {
        0 => Event::Tick,
        1 => Event::Empty(),
        2 => Event::One(Only::One(any(r))),
        3 => Event::Two(any(r), any(r)),
        _ => Event::Named { to: any(r), text: any(r) },
    });
    let named = Event::Named { to: 1, text: "\"".into() };
    assert_eq!(shown(&named).to_json(), r#"{"state":{"Named":{"to":1,"text":"\""}}}"#);
}

#[test]
fn generic_and_const_generic_types() {
    #[derive(Debug, PartialEq, Pack)]
    struct Bag<T>(BTreeSet<T>);
    #[derive(Debug, PartialEq, Pack)]
    struct Table<K, V = bool, const N: usize = 2>
    where
        V: Copy,
    {
        bag: Bag<K>,
        rows: BTreeMap<K, [V; N]>,
        last: Option<(K, V)>,
    }
    check_with(|r| Table::<Colour, i8, 3> { bag: Bag(any(r)), rows: any(r), last: any(r) });
}

#[test]
fn a_parameter_that_is_not_stored_need_not_pack() {
    trait Protocol {
        type Local;
    }
    #[derive(Debug, PartialEq)]
    struct Echo;
    impl Protocol for Echo {
        type Local = Colour;
    }
    #[derive(Debug, PartialEq, Pack)]
    struct Nodes<P: Protocol> {
        first: <P as Protocol>::Local,
        others: Vec<P::Local>,
        protocol: PhantomData<P>,
    }
    check_with(|r| Nodes::<Echo> { first: any(r), others: any(r), protocol: PhantomData });
}

#[test]
fn types_that_contain_themselves() {
    #[derive(Debug, PartialEq, Pack)]
    enum List<T> {
        Nil,
        Cons(T, Box<Self>),
    }
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Pack)]
    struct Nest<T> {
        label: T,
        inside: BTreeSet<Nest<T>>,
    }
    fn nest(r: &mut Rng, depth: u8) -> Nest<bool> {
        Nest { label: any(r), inside: (0..r.u8(..=depth)).map(|_| nest(r, depth - 1)).collect() }
    }
    check_with(|r| any::<Vec<u8>>(r).into_iter().fold(List::Nil, |tail, head| List::Cons(head, Box::new(tail))));
    check_with(|r| nest(r, 3));
    let inside = Shape::Set(Box::new(Shape::Opaque));
    assert_eq!(Nest::<bool>::shape(), Shape::Struct(vec![("label".into(), Shape::Bool), ("inside".into(), inside)]));
}

#[test]
fn generic_types_that_contain_each_other() {
    #[derive(Debug, PartialEq, Pack)]
    struct Tree<T> {
        root: T,
        children: Forest<T>,
    }
    #[derive(Debug, PartialEq, Pack)]
    struct Forest<T>(Vec<Tree<T>>);
    fn tree(r: &mut Rng, depth: u8) -> Tree<Colour> {
        Tree { root: any(r), children: Forest((0..r.u8(..=depth)).map(|_| tree(r, depth - 1)).collect()) }
    }
    check_with(|r| tree(r, 3));
}

#[test]
fn names_that_could_trip_a_macro() {
    #[expect(dead_code, reason = "it hides the prelude's names from the derive")]
    enum Option {
        Some,
    }
    #[derive(Debug, PartialEq, Pack)]
    enum Value {
        r#Shape { r#type: bool, out: u8, input: u8, path: u8 },
    }
    impl Value {
        #[expect(dead_code, reason = "it has the name of a method of `Pack`")]
        fn pack(&self) {}
    }
    check_with(|r| Value::Shape { r#type: any(r), out: any(r), input: any(r), path: any(r) });
    let state = Value::Shape { r#type: true, out: 1, input: 2, path: 3 };
    assert_eq!(state.value().to_string(), "Shape {type: true, out: 1, input: 2, path: 3}");
}

#[test]
fn a_type_written_by_another_macro() {
    macro_rules! declare {
        ($name:ident, $field:ty, $max:expr) => {
            #[derive(Debug, PartialEq, Pack)]
            struct $name<T> {
                items: $field,
                #[pack(max = $max)]
                count: u8,
            }
        };
    }
    declare!(Made, BTreeSet<T>, 2 + 1);
    check_with(|r| Made::<u8> { items: any(r), count: r.u8(..=3) });
}
