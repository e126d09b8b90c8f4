//! `truehook.Store` and its claims.

use pyo3::exceptions::PyAssertionError;
use pyo3::prelude::*;
use truehook::store::{DEFAULT_LEASE, DEFAULT_RETENTION, Ticket, Token, contract};

use crate::backend::PythonBackend;
use crate::errors::OrRaise;
use crate::fork::guard_forks;
use crate::settings::{duration_or, private_text};

/// Where the record of handled events is kept. Safe to share between threads and across `fork`.
///
/// `Store.open(url)` gives a built-in store, and `Store(backend)` wraps one of your own.
#[pyclass(frozen, module = "truehook")]
pub(crate) struct Store(pub(crate) truehook::Store);

#[pymethods]
impl Store {
    #[new]
    fn new(backend: Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(truehook::Store::new(PythonBackend::new(backend)?)))
    }

    /// Opens "sqlite:///hooks.db", "redis://…", "rediss://…", "postgres://…" or "memory:".
    ///
    /// A wrong URL raises ConfigError. A server is first contacted when the store is used.
    #[staticmethod]
    fn open(py: Python<'_>, url: &Bound<'_, PyAny>) -> PyResult<Self> {
        let url = private_text(url, "a store's URL")?;
        guard_forks(py)?;
        py.detach(|| truehook::Store::open(&url)).map(Self).or_raise()
    }

    /// Tries to take an event for `lease` (15 s). Once complete, it is remembered for `retention` (32 days).
    #[pyo3(signature = (scope, key, *, lease=None, retention=None))]
    fn claim(
        &self,
        py: Python<'_>,
        scope: &str,
        key: &str,
        lease: Option<&Bound<'_, PyAny>>,
        retention: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Claim> {
        let lease = duration_or("lease", lease, DEFAULT_LEASE)?;
        let retention = duration_or("retention", retention, DEFAULT_RETENTION)?;
        let ticket = Token::random().and_then(|token| Ticket::new(scope, key, lease, token));
        let ticket = ticket.and_then(|ticket| ticket.with_retention(retention)).or_raise()?;
        py.detach(|| self.0.claim_with(ticket)).map(Claim).or_raise()
    }

    /// Removes an event's record, so that a resend is handled again. Says whether there was one.
    fn forget(&self, py: Python<'_>, scope: &str, key: &str) -> PyResult<bool> {
        py.detach(|| self.0.forget(scope, key)).or_raise()
    }

    fn __repr__(&self) -> &'static str {
        "<truehook.Store>"
    }
}

/// One worker's hold on one event. Each method says whether the claim was still held.
#[pyclass(frozen, module = "truehook")]
pub(crate) struct Claim(truehook::store::Claim);

#[pymethods]
impl Claim {
    /// "acquired", "in_progress" or "done".
    #[getter]
    fn state(&self) -> &'static str {
        self.0.state().as_str()
    }

    /// Starts the lease anew.
    fn renew(&self, py: Python<'_>) -> PyResult<bool> {
        py.detach(|| self.0.renew()).or_raise()
    }

    /// Marks the event as handled.
    fn complete(&self, py: Python<'_>) -> PyResult<bool> {
        py.detach(|| self.0.complete()).or_raise()
    }

    /// Gives the event up, so that a retry runs at once.
    fn release(&self, py: Python<'_>) -> PyResult<bool> {
        py.detach(|| self.0.release()).or_raise()
    }

    fn __repr__(&self) -> String {
        format!("<truehook.Claim {}>", self.state())
    }
}

/// Runs the contract that every store must pass. Raises AssertionError with the first broken rule.
#[pyfunction]
pub(crate) fn check_store(py: Python<'_>, store: &Store) -> PyResult<()> {
    py.detach(|| contract::check(&store.0))
        .map_err(|broken| PyAssertionError::new_err(broken.to_string()))
}
