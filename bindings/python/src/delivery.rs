//! `truehook.Delivery`

use std::borrow::Cow;

use jiter::{PythonParse, StringCacheMode};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFrozenSet};

use crate::body::Body;

/// A request whose signature and window have been checked. Only a Verifier makes one.
#[pyclass(frozen, module = "truehook")]
pub(crate) struct Delivery(pub(crate) truehook::Delivery<Body>);

#[pymethods]
impl Delivery {
    /// The parsed body, as `json.loads` gives it. Each call parses anew.
    fn json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let parser = PythonParse {
            allow_inf_nan: true,
            cache_mode: StringCacheMode::Keys,
            ..PythonParse::default()
        };
        // `json.loads` has the last word on what jiter refuses (deep nesting, lone surrogates, UTF-16),
        // and raises the errors that callers know.
        parser
            .python_parse(py, self.0.body())
            .or_else(|_| py.import("json")?.call_method1("loads", (self.body(py)?,)))
    }

    /// The provider's name.
    #[getter]
    fn provider(&self) -> &str {
        self.0.provider()
    }

    /// The bytes that were verified; for one event of a batch, its part of them.
    #[getter]
    fn body<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.0.body_owner().to_bytes(py)
    }

    /// The event's id, which retries keep.
    #[getter]
    fn id(&self) -> Option<Cow<'_, str>> {
        self.0.id()
    }

    /// The event's type, such as "email.received".
    #[getter]
    fn event_type(&self) -> Option<Cow<'_, str>> {
        self.0.event_type()
    }

    /// When this attempt was signed, in Unix seconds.
    #[getter]
    fn timestamp(&self) -> Option<i64> {
        self.0.timestamp()
    }

    /// When the event happened, in Unix seconds. Order events by this, not by arrival.
    #[getter]
    fn occurred_at(&self) -> Option<f64> {
        self.0.occurred_at()
    }

    /// The number of this attempt, as the provider counts.
    #[getter]
    fn attempt(&self) -> Option<u32> {
        self.0.attempt()
    }

    /// Which of the verifier's secrets matched, counted from 0.
    #[getter]
    fn secret_index(&self) -> usize {
        self.0.secret_index()
    }

    /// Which of "body", "timestamp", "id" and "event_type" the signature covers.
    #[getter]
    fn covers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(py, self.0.covers().names())
    }

    /// The idempotency key, or None if the event has no id.
    #[getter]
    fn key(&self) -> Option<String> {
        self.0.key()
    }

    /// One Delivery for each event of a batch; otherwise just this one.
    #[getter]
    fn events<'py>(this: &Bound<'py, Self>) -> PyResult<Vec<Bound<'py, Self>>> {
        let delivery = &this.get().0;
        if !delivery.is_batch() {
            return Ok(vec![this.clone()]);
        }
        delivery.events().map(|event| Bound::new(this.py(), Self(event.to_owned_body()))).collect()
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (id, event_type) =
            (self.id().into_pyobject(py)?.repr()?, self.event_type().into_pyobject(py)?.repr()?);
        Ok(format!("<truehook.Delivery {} id={id} event_type={event_type}>", self.provider()))
    }
}
