//! Two parts of Python's stable interface that pyo3 does not offer.

#![allow(unsafe_code, reason = "without these, `reachable` is slower than a loop in Python")]

use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PySet};

/// `function(argument)`, with no tuple made for the argument.
#[inline]
pub fn call<'py>(function: &Bound<'py, PyAny>, argument: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: both objects are alive, and null ends the arguments. The result is a new reference, or null with an
    // exception set.
    unsafe {
        let result =
            ffi::PyObject_CallFunctionObjArgs(function.as_ptr(), argument.as_ptr(), null_mut::<ffi::PyObject>());
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// A `frozenset` in the making, which saves copying a `set`. pyo3's builder cannot say whether an item was new.
pub struct GrowingSet<'py>(Bound<'py, PyFrozenSet>);

impl<'py> GrowingSet<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
        PyFrozenSet::empty(py).map(Self)
    }

    /// Adds `item` unless it is there, and gives the number of items.
    #[inline]
    pub fn insert(&mut self, item: &Bound<'py, PyAny>) -> PyResult<usize> {
        // SAFETY: the two methods are `PySet_Add` and `PySet_Size`, which take a frozenset too. The first asks for one
        // that no other code has seen, and checks that itself.
        let set = unsafe { self.0.cast_unchecked::<PySet>() };
        set.add(item).map(|()| set.len())
    }

    pub fn freeze(self) -> Bound<'py, PyFrozenSet> {
        self.0
    }
}
