//! The readers and writers, against naive interpreters, published counts and bad input.

mod aut;
mod bnet;
mod contest;
mod corpus;
mod export;
mod pnml;
mod random_nets;

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use tstate::{Error, ErrorKind, Explorer, System};
use tstate_core::model::Model;
use tstate_core::typed::Typed;

type Row = HashMap<String, String>;

fn corpus_path(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../../shared/corpus", path].iter().collect()
}

/// The rows of a corpus folder's table of answers, or none if the corpus is absent.
fn expected(folder: &str) -> Vec<Row> {
    let Ok(table) = std::fs::read_to_string(corpus_path(folder).join("expected.tsv")) else {
        // Not `eprintln!`, whose output the test harness hides.
        _ = writeln!(std::io::stderr(), "skipped: the corpus folder {folder} is absent");
        return Vec::new();
    };
    let mut lines = table.lines().map(|line| line.split('\t').map(str::to_owned));
    let header = lines.next().unwrap();
    lines.map(|cells| header.clone().zip(cells).collect()).collect()
}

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
