//! The engine's errors as the package's exceptions.

use pyo3::prelude::*;
use tstate::{Error, ErrorKind};

pyo3::import_exception!(tstate._errors, LimitError);

mod general {
    pyo3::import_exception!(tstate._errors, Error);
}

pub fn exception(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = error.message().to_owned();
    match error.kind() {
        ErrorKind::Incomplete(stop) => LimitError::new_err((message, stop.to_string())),
        _ => general::Error::new_err(message),
    }
}
