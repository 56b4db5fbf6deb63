//! The files that a command will write. One that cannot work is refused before the run that would be wasted on it.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use tstate::Error;

use crate::failure::bad_input;
use crate::invocation::Invocation;

/// The ids of the options that name one.
const WRITTEN: [&str; 3] = ["html", "output", "save_trace"];

pub fn check(invocation: &Invocation) -> Result<(), Error> {
    if !invocation.reports() {
        return Ok(());
    }
    let files = |id: &str| invocation.matches.try_get_many::<PathBuf>(id).ok().flatten().into_iter().flatten();
    for id in WRITTEN {
        for path in files(id) {
            // Not every command has a model, but each that writes a file does.
            let model = invocation.model_texts();
            let others = invocation.matches.ids().filter(|&other| other != id).flat_map(|other| files(other.as_str()));
            let others = others.map(|other| other.as_path()).chain(model.iter().map(Path::new));
            probe(path, others).map_err(|why| bad_input(format!("cannot write {}: {why}", path.display())))?;
        }
    }
    Ok(())
}

/// Says why `path` cannot be written, or that it is one of the command's `other_files`. It leaves the disk as it was.
fn probe<'a>(path: &Path, mut other_files: impl Iterator<Item = &'a Path>) -> Result<(), String> {
    match path.parent() {
        _ if path.is_dir() => return Err("it is a directory".into()),
        Some(parent) if parent != "" && !parent.is_dir() => return Err("its directory does not exist".into()),
        // The reader of a named pipe would take a trial for the whole output.
        _ if path.exists() && !path.is_file() => return Ok(()),
        _ => {}
    }
    let existed = path.symlink_metadata().is_ok();
    OpenOptions::new().append(true).create(true).open(path).map_err(|cause| cause.to_string())?;
    let real = path.canonicalize().ok();
    let is_taken = real.is_some() && other_files.any(|other| other.canonicalize().ok() == real);
    if !existed {
        _ = fs::remove_file(path);
    }
    if is_taken { Err("the command has another use for that file".into()) } else { Ok(()) }
}
