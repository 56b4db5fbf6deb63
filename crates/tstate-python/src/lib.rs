//! The native half of the Python package. `python/tstate/_native.pyi` describes it, and none of it is public API.
//!
//! States stay in Python, whose own sets and dicts tell them apart. The engine sees only their numbers.

mod caller;
mod command;
mod entry;
mod errors;
mod function;
mod model;
mod search;
mod shortcuts;
mod table;
mod value;

use pyo3::prelude::*;

use function::define;

#[allow(unsafe_code, reason = "Python looks for this name, which nothing else has")]
#[unsafe(export_name = "PyInit__native")]
extern "C" fn initialise() -> *mut pyo3::ffi::PyObject {
    entry::module(|module| {
        define(module, "main", command::main)?;
        define(module, "run", command::run)?;
        define(module, "seconds", command::seconds)?;
        define(module, "reachable", search::reachable)?;
        define(module, "tabulate", search::tabulate)?;
        module.setattr("VERSION", env!("CARGO_PKG_VERSION"))
    })
}
