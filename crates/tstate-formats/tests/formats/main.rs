//! The readers and writers, against naive interpreters, published counts and bad input.

#[path = "../answers/mod.rs"]
mod answers;
mod aut;
mod bnet;
mod coloured;
mod contest;
mod corpus;
mod dialects;
mod export;
mod frozen;
mod limits;
mod pnml;
mod random_nets;

use tstate::{Error, ErrorKind, Explorer, System};
use tstate_core::model::Model;
use tstate_core::typed::Typed;

use self::answers::{Row, corpus_path, expected};

fn states_and_edges(system: &impl System) -> (u64, u64) {
    let report = Explorer::new(system).threads(1).count().unwrap();
    (report.states(), report.edges())
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, kind: ErrorKind, place: &str, cause: &str) {
    let Err(error) = result else { panic!("accepted, but should fail with `{cause}`") };
    let message = error.message();
    assert!(error.kind() == kind && message.starts_with(place) && message.contains(cause), "{error:?} for `{cause}`");
}

/// `text` as other systems save it.
fn resaved(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{text}");
    vec![
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\n \n{}", text.replace('\n', " \t\n\n")).into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ]
}

fn same_identity<S: System>(first: &S, second: &S) -> bool {
    Typed::new(first).declared().identity == Typed::new(second).declared().identity
}
