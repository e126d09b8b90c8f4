//! Stores written in Python.

use std::time::Duration;

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyInt;
use truehook::StoreError;
use truehook::store::{Backend, ClaimState, RecordId, Token};

use crate::errors::{refuse_unfinished, type_name};

pub(crate) struct PythonBackend(Py<PyAny>);

impl PythonBackend {
    pub(crate) fn new(backend: Bound<'_, PyAny>) -> PyResult<Self> {
        for method in ["claim", "complete", "release", "forget"] {
            if !backend.hasattr(method)? {
                return Err(PyTypeError::new_err(format!(
                    "a store of your own needs a `{method}` method, which {} lacks; a URL goes to Store.open",
                    type_name(&backend)
                )));
            }
        }
        Ok(Self(backend.unbind()))
    }

    fn call<T>(
        &self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
        read: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T, StoreError> {
        let call = |py: Python<'_>| {
            let value = self.0.bind(py).call_method1(method, arguments);
            let value = value.and_then(|value| {
                refuse_unfinished(&value, "it", "a store's methods cannot be async")
                    .and_then(|()| read(&value))
            });
            value.map_err(|error| StoreError::new(format!("the store's {method} failed: {error}")))
        };
        Python::try_attach(call).unwrap_or_else(|| Err(StoreError::new("Python is shutting down")))
    }
}

impl Backend for PythonBackend {
    fn claim(
        &self,
        id: &RecordId,
        token: Token,
        lease: Duration,
    ) -> Result<ClaimState, StoreError> {
        let arguments = (id.to_string(), token.to_string(), lease.as_secs_f64());
        self.call("claim", arguments, |state| state.extract::<String>())?.parse()
    }

    fn complete(
        &self,
        id: &RecordId,
        token: Token,
        retention: Duration,
    ) -> Result<bool, StoreError> {
        self.call(
            "complete",
            (id.to_string(), token.to_string(), retention.as_secs_f64()),
            yes_or_no,
        )
    }

    fn release(&self, id: &RecordId, token: Token) -> Result<bool, StoreError> {
        self.call("release", (id.to_string(), token.to_string()), yes_or_no)
    }

    fn forget(&self, id: &RecordId) -> Result<bool, StoreError> {
        self.call("forget", (id.to_string(),), yes_or_no)
    }
}

/// A bool or a count of rows. A forgotten `return` is an error, not a no.
fn yes_or_no(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value.cast::<PyInt>()?.is_truthy()
}
