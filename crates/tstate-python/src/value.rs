//! A state as reports show it, from the plain form that `python/tstate/_fields.py` gives.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString, PyTuple};
use tstate::Value;

pub fn value(plain: &Bound<PyAny>) -> PyResult<Value> {
    let items = || plain.try_iter()?.map(|item| value(&item?)).collect::<PyResult<Vec<_>>>();
    Ok(match plain {
        _ if plain.is_none() => Value::Null,
        _ if plain.is_instance_of::<PyBool>() => Value::Bool(plain.extract()?),
        _ if plain.is_instance_of::<PyInt>() => Value::Int(plain.extract()?),
        _ if plain.is_exact_instance_of::<PyString>() => Value::Text(plain.extract()?),
        _ if plain.is_instance_of::<PyString>() => Value::Name(plain.extract()?),
        _ if plain.is_instance_of::<PyTuple>() => Value::Tuple(items()?),
        _ if plain.is_instance_of::<PyList>() => Value::Set(items()?),
        _ => {
            let entries = plain.cast::<PyDict>()?.iter().map(|(name, item)| Ok((name.extract()?, value(&item)?)));
            let mut entries = entries.collect::<PyResult<Vec<(String, Value)>>>()?;
            match entries.pop_if(|_| !plain.is_exact_instance_of::<PyDict>()) {
                Some((name, contents)) => Value::Variant(name, contents.into()),
                None => Value::Struct(entries),
            }
        }
    })
}
