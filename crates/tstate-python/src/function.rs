//! Rust closures as Python functions.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyCFunction;

/// Gives `owner` a function called `name`, whose positional arguments `body` gets as one tuple.
pub fn define<A, R>(
    owner: &Bound<PyAny>,
    name: &str,
    body: impl Fn(Python, A) -> PyResult<R> + Send + Sync + 'static,
) -> PyResult<()>
where
    A: for<'py> FromPyObjectOwned<'py> + 'static,
    R: for<'py> IntoPyObject<'py> + 'static,
{
    let function = PyCFunction::new_closure(owner.py(), None, None, move |arguments, _| -> PyResult<Py<PyAny>> {
        let py = arguments.py();
        body(py, arguments.extract::<A>().map_err(Into::<PyErr>::into)?)?.into_py_any(py)
    })?;
    owner.setattr(name, function)
}

/// An object on which to [`define`] functions.
pub fn namespace(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    py.import("types")?.call_method0("SimpleNamespace")
}
