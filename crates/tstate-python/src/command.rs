//! The command line, inside this process. Its parser and reports serve Python too, so the two cannot drift apart.

use std::ffi::OsString;

use pyo3::prelude::*;
use tstate::AnyModel;
use tstate_cli::embedded::{self, Answer, Request};

use crate::caller::attend;
use crate::errors::exception;
use crate::model::{Declarations, PythonModel};

type Words = Vec<OsString>;

/// The first fields of a [`Request`], and the source of a Python model.
type Call = (Words, Words, Option<OsString>, bool, Option<Py<PyAny>>);

/// Runs a command on the Python model, or else on the model that the arguments name.
pub fn run(py: Python, call: Call) -> PyResult<(u8, String, String, Vec<String>)> {
    let (arguments, launcher, page, is_quiet, source) = call;
    // For a Python model, more threads would only wait for the interpreter.
    let request = Request { arguments, launcher, page, is_quiet, is_sequential: source.is_some() };
    let declared = source.as_ref().map(|source| Declarations::of(source.bind(py))).transpose()?;
    let answer = attend(py, |caller| match source.zip(declared.as_ref()) {
        Some((source, declared)) => PythonModel::new(&caller, source, declared)
            .map(|model| embedded::run(&request, Some((&declared.name, &AnyModel::new(&model))), &caller.cancel)),
        None => Ok(embedded::run(&request, None, &caller.cancel)),
    });
    let Answer { status, json, text, remarks } = answer?.map_err(exception)?;
    Ok((status, json, text, remarks))
}

/// The `tstate` command, which takes over the process.
pub fn main(py: Python, (arguments, launcher): (Words, Words)) -> PyResult<u8> {
    Ok(py.detach(|| embedded::main(arguments, launcher)))
}

/// A time as the command line writes it.
pub fn seconds(_: Python, (text,): (String,)) -> PyResult<Option<f64>> {
    Ok(embedded::parse_time(&text).ok().map(|time| time.as_secs_f64()))
}
