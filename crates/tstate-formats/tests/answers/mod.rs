//! Where the corpus is, and its tables of expected answers.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

/// The answers for one case, by column.
pub type Row = HashMap<String, String>;

pub fn corpus_path(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../../shared/corpus", path].iter().collect()
}

/// The rows of a folder's table, or none if the corpus is absent. Under CI it must be there.
pub fn expected(folder: &str) -> Vec<Row> {
    table(&format!("{folder}/expected.tsv"))
}

/// The same for any table in the corpus.
pub fn table(path: &str) -> Vec<Row> {
    if !corpus_path("").is_dir() {
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "CI needs {}", corpus_path("").display());
        // Not `eprintln!`, whose output the test harness hides.
        _ = writeln!(std::io::stderr(), "skipped {path}: there is no corpus at {}", corpus_path("").display());
        return Vec::new();
    }
    let table = std::fs::read_to_string(corpus_path(path)).unwrap();
    let mut lines = table.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    let rows: Vec<Row> = lines.map(|cells| header.clone().zip(cells).collect()).collect();
    assert!(!rows.is_empty(), "{path} lists no case");
    rows
}
