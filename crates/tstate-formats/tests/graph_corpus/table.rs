//! A corpus folder's files, each with its answers.

use std::path::PathBuf;

use crate::answers::{self, corpus_path, expected};

pub type Row = (PathBuf, answers::Row);

/// The rows for `folder`, or none if the corpus is absent.
pub fn rows(folder: &str) -> Vec<Row> {
    expected(folder).into_iter().map(|answers| (corpus_path(folder).join(&answers["file"]), answers)).collect()
}

/// Asserts that each named column holds what was found.
pub fn expect((path, answers): &Row, found: &[(&str, &dyn ToString)]) {
    for (column, value) in found {
        assert_eq!(value.to_string(), answers[*column], "{column} of {}", path.display());
    }
}
