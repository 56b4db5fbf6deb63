//! The two kinds of error that a cluster gives.

use tstate::{Error, ErrorKind};

pub fn bad_input(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, message)
}

pub fn machine_failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Machine, message)
}
