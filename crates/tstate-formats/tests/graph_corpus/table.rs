//! Reads a folder's table of expected answers.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

/// A file, and its answers by column.
pub type Row = (PathBuf, HashMap<String, String>);

/// The rows for `folder`, or none if the corpus is absent.
pub fn rows(folder: &str) -> Vec<Row> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(folder);
    if !directory.is_dir() {
        // Unlike `eprintln!`, this is not captured by the test harness.
        _ = writeln!(std::io::stderr(), "skipped: there is no corpus at {}", directory.display());
        return Vec::new();
    }
    let text = std::fs::read_to_string(directory.join("expected.tsv")).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    let answers = lines.map(|cells| header.clone().zip(cells).collect::<HashMap<_, _>>());
    let rows: Vec<Row> = answers.map(|answers| (directory.join(&answers["file"]), answers)).collect();
    assert!(!rows.is_empty(), "{folder} lists no file");
    rows
}

/// Asserts that each named column holds what was found.
pub fn expect((path, answers): &Row, found: &[(&str, &dyn ToString)]) {
    for (column, value) in found {
        assert_eq!(value.to_string(), answers[*column], "{column} of {}", path.display());
    }
}
