//! Where Python enters this library.
//!
//! pyo3's macros would write this. But they turn on features of `syn`, which lies below every crate of the workspace, so
//! a wheel could reuse nothing that was compiled for the tests.

#![allow(unsafe_code, reason = "an extension module is a C interface")]

use std::ptr::{null, null_mut};

use pyo3::ffi;
use pyo3::prelude::*;

static mut DEFINITION: ffi::PyModuleDef = ffi::PyModuleDef {
    m_base: ffi::PyModuleDef_HEAD_INIT,
    m_name: c"tstate._native".as_ptr(),
    m_doc: null(),
    m_size: -1,
    m_methods: null_mut(),
    m_slots: null_mut(),
    m_traverse: None,
    m_clear: None,
    m_free: None,
};

/// The module, or else null with an exception set. `fill` adds its contents.
pub fn module(fill: fn(&Bound<PyAny>) -> PyResult<()>) -> *mut ffi::PyObject {
    let create = |py: Python| {
        // SAFETY: the definition lasts for ever, and only Python touches it, under the lock that `py` stands for. The
        // result is a new reference, or null with an exception set.
        let module = unsafe { Bound::from_owned_ptr_or_err(py, ffi::PyModule_Create(&raw mut DEFINITION)) }?;
        fill(&module).map(|()| module.into_ptr())
    };
    Python::attach(|py| create(py).map_err(|error| error.restore(py)).unwrap_or(null_mut()))
}
