//! `truehook.Reply` and `truehook.Response`, and what a handler may return.

use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use truehook::Outcome;
use truehook::receiver::Failure;

use crate::errors::{IntoPyErr, exception_in, refuse_unfinished, type_name};
use crate::{headers, settings};

/// What a Reply and a Response share. Private to the package.
#[pyclass(frozen, subclass, module = "truehook._native")]
pub(crate) struct Message(truehook::Reply);

#[pymethods]
impl Message {
    /// The HTTP status.
    #[getter]
    fn status(&self) -> u16 {
        self.0.status
    }

    /// The headers, as a dict whose `items()` gives each value of a repeated header.
    #[getter]
    fn headers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        CLASS.import(py, "truehook._headers", "ResponseHeaders")?.call1((&self.0.headers,))
    }

    /// The body.
    #[getter]
    fn body(&self) -> &[u8] {
        &self.0.body
    }

    /// Whether the status is 2xx.
    #[getter]
    fn is_success(&self) -> bool {
        self.0.is_success()
    }
}

/// A handler's own answer. Only a 2xx counts as success, and a duplicate does not get it again.
#[pyclass(frozen, extends = Message, module = "truehook")]
pub(crate) struct Reply;

#[pymethods]
impl Reply {
    #[new]
    #[pyo3(signature = (status=200, body=None, headers=None))]
    fn new(
        status: i64,
        body: Option<&Bound<'_, PyAny>>,
        headers: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let status = u16::try_from(status).ok().filter(|status| (100..600).contains(status));
        let status = status.ok_or_else(|| PyValueError::new_err("a status is 100 to 599"))?;
        let body = body.map(|body| settings::text_or_bytes(body, "a reply's body")).transpose()?;
        let body = body.as_deref().unwrap_or_default().to_vec();
        let headers = headers.map(headers::all).transpose()?.unwrap_or_default();
        let message = Message(truehook::Reply { status, headers, body });
        Ok(PyClassInitializer::from(message).add_subclass(Self))
    }

    fn __repr__(this: &Bound<'_, Self>) -> String {
        format!("<truehook.Reply {}>", this.as_super().get().status())
    }
}

/// The answer to send.
#[pyclass(frozen, extends = Message, module = "truehook")]
pub(crate) struct Response {
    outcome: Outcome,
    error: Option<Failure>,
}

impl Response {
    pub(crate) fn new(py: Python<'_>, response: truehook::Response) -> PyResult<Py<Self>> {
        let truehook::Response { status, headers, body, outcome, error } = response;
        let message = Message(truehook::Reply { status, headers, body });
        Py::new(py, PyClassInitializer::from(message).add_subclass(Self { outcome, error }))
    }
}

#[pymethods]
impl Response {
    /// "processed", "duplicate", "in_progress", "failed", "unavailable", "rejected" or "handshake".
    #[getter]
    fn outcome(&self) -> &'static str {
        self.outcome.as_str()
    }

    /// What went wrong, for the application only. It has already been logged.
    #[getter]
    fn error(&self, py: Python<'_>) -> Option<PyErr> {
        let failure = self.error.as_ref()?;
        Some(exception_in(py, failure).unwrap_or_else(|| match failure.clone() {
            Failure::Refused(refusal) => refusal.into_py_err(),
            Failure::Config(mistake) => mistake.into_py_err(),
            Failure::Store(outage) => outage.into_py_err(),
            other => PyRuntimeError::new_err(other.to_string()),
        }))
    }

    fn __repr__(this: &Bound<'_, Self>) -> String {
        format!("<truehook.Response {} {}>", this.as_super().get().status(), this.get().outcome())
    }
}

/// Reads what a handler returned. Anything unknown is an error: it might have meant failure.
pub(crate) fn reply(value: &Bound<'_, PyAny>) -> PyResult<truehook::Reply> {
    if value.is_none() {
        return Ok(truehook::Reply::default());
    }
    if let Ok(reply) = value.cast::<Reply>() {
        return Ok(reply.as_super().get().0.clone());
    }
    let remedy = "look for a missing `await`, a decorator that is not async, or `handle` in place of \
                  `handle_async`";
    refuse_unfinished(value, "the handler", remedy)?;
    Err(PyTypeError::new_err(format!(
        "the handler must return None or a truehook.Reply, not {}",
        type_name(value)
    )))
}
