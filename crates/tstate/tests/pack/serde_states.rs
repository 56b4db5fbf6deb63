//! A serde type is a state only as far as its encoding is faithful.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use tstate::{ErrorKind, Pack, Serde};

use crate::laws::{check_with, key, shown};
use crate::sample::any;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Message {
    Ping,
    Text(String),
    Pair(i64, char),
    Vote { round: u32 },
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Node {
    term: u128,
    inbox: Vec<Message>,
    links: BTreeMap<(u8, u8), Option<Option<bool>>>,
}

fn refusal(state: &impl Pack) -> String {
    let error = key(state).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfRange);
    error.message().into()
}

#[test]
fn values_come_back() {
    check_with(|r| {
        let mut inbox = vec![Message::Ping, Message::Text(any(r)), Message::Pair(any(r), any(r))];
        inbox.truncate(r.usize(..4));
        Serde(Node { term: any(r), inbox, links: any(r) })
    });
}

#[test]
fn fields_keep_their_names_and_order() {
    let inbox = vec![Message::Ping, Message::Text("hi".into()), Message::Pair(-1, 'x'), Message::Vote { round: 2 }];
    let value =
        shown(&Serde(Node { term: 1, inbox, links: [((0, 1), Some(None)), ((1, 0), Some(Some(true)))].into() }));
    assert_eq!(
        value.to_string(),
        r#"{term: 1, inbox: [Ping, Text("hi"), Pair(-1, "x"), Vote {round: 2}], links: {(0, 1): Some(None), (1, 0): true}}"#
    );
    assert!(value.to_json().starts_with(r#"{"term":1,"inbox":["Ping",{"Text":"hi"},"#));
    assert_eq!(shown(&Serde(7_u8)).to_json(), r#"{"state":7}"#);
}

#[test]
fn a_skipped_field_is_caught_once_it_matters() {
    #[derive(PartialEq, Eq, Serialize, Deserialize)]
    struct Lossy {
        #[serde(skip)]
        hidden: u8,
    }
    assert!(key(&Serde(Lossy { hidden: 0 })).is_ok());
    assert!(refusal(&Serde(Lossy { hidden: 1 })).contains("different states could be merged"));
}

#[test]
fn a_hash_set_is_caught() {
    assert!(refusal(&Serde(HashSet::<u8>::from_iter(0..100))).contains("use `BTreeMap` or `BTreeSet`"));
}

#[test]
fn an_encoding_that_cannot_be_read_back_is_caught() {
    #[derive(PartialEq, Eq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Number(u8),
    }
    assert!(refusal(&Serde(Either::Number(1))).contains("remove serde's `flatten`, `untagged`"));
}

#[test]
fn a_set_that_remembers_its_order_is_caught() {
    #[derive(Clone, Eq, Serialize, Deserialize)]
    struct Ordered(u16, Vec<u8>);

    impl PartialEq for Ordered {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0 && HashSet::<_>::from_iter(&self.1) == HashSet::from_iter(&other.1)
        }
    }

    /// Counts up to its number, and then inserts five items in any order.
    struct Filling(u16);

    impl tstate::System for Filling {
        type State = Serde<Ordered>;

        fn init(&self, out: &mut tstate::Sink<Self::State>) {
            out.push(Serde(Ordered(0, Vec::new())));
        }

        fn succ(&self, Serde(Ordered(count, set)): &Self::State, out: &mut tstate::Sink<Self::State>) {
            if *count < self.0 {
                return out.push(Serde(Ordered(count + 1, Vec::new())));
            }
            let absent = (0..5).filter(|item| !set.contains(item));
            out.extend(absent.map(|item| Serde(Ordered(*count, [set, &[item][..]].concat()))));
        }
    }

    for delay in [0, 300] {
        let error = tstate::Explorer::new(&Filling(delay)).count().unwrap_err();
        assert!(error.kind() == ErrorKind::OutOfRange && error.message().contains("count as several"), "{error}");
    }
}
