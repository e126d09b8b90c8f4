//! `truehook.Receiver`

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use truehook::HandleOptions;
use truehook::receiver::{Settings, Unread};

use crate::body::Body;
use crate::errors::{OrRaise, type_name};
use crate::log::log;
use crate::response::Response;
use crate::session::Session;
use crate::settings::duration_or;
use crate::store::Store;
use crate::verifier::Verifier;
use crate::{headers, settings};

/// Verifies a request, runs the handler once for each event, and picks the answer.
///
/// `scope` keeps this service's records apart from others' in the store. With `store=None`, every delivery
/// runs the handler. A claim lasts for `lease` (15 s), is renewed for up to `max_runtime` (900 s), and once
/// complete is kept for `retention` (32 days). `key` is a function of the Delivery that replaces its `key`.
#[pyclass(frozen, module = "truehook")]
pub(crate) struct Receiver {
    core: truehook::Receiver,
    key: Option<Py<PyAny>>,
}

#[pymethods]
impl Receiver {
    #[new]
    #[pyo3(signature = (verifier, store, *, scope=None, lease=None, max_runtime=None, retention=None, key=None, verify_token=None, diagnose=false))]
    #[expect(clippy::too_many_arguments, reason = "keyword arguments")]
    fn new(
        verifier: &Verifier,
        store: Option<&Store>,
        scope: Option<String>,
        lease: Option<&Bound<'_, PyAny>>,
        max_runtime: Option<&Bound<'_, PyAny>>,
        retention: Option<&Bound<'_, PyAny>>,
        key: Option<Bound<'_, PyAny>>,
        verify_token: Option<&Bound<'_, PyAny>>,
        diagnose: bool,
    ) -> PyResult<Self> {
        if let Some(key) = key.as_ref().filter(|key| !key.is_callable()) {
            let message = format!("key must be a function of the delivery, not {}", type_name(key));
            return Err(PyTypeError::new_err(message));
        }
        let defaults = Settings::default();
        let settings = Settings {
            has_key: key.is_some(),
            scope,
            lease: duration_or("lease", lease, defaults.lease)?,
            max_runtime: duration_or("max_runtime", max_runtime, defaults.max_runtime)?,
            retention: duration_or("retention", retention, defaults.retention)?,
            verify_token: verify_token
                .map(|token| settings::private_text(token, "verify_token"))
                .transpose()?,
            diagnose,
            ..defaults
        };
        let builder =
            truehook::Receiver::builder(verifier.0.clone(), store.map(|store| store.0.clone()));
        let core = builder.settings(settings).logger(log).build().or_raise()?;
        Ok(Self { core, key: key.map(Bound::unbind) })
    }

    /// Gives the Response to send. The handler takes the Delivery, and returns None or a Reply.
    ///
    /// An exception in the handler is logged and answered 500. `query` is the request's raw query string,
    /// `scope` replaces the receiver's, and the other options are those of Verifier.verify.
    #[pyo3(signature = (body, headers, handler, *, url=None, query=None, method="POST", now=None, scope=None))]
    #[expect(clippy::too_many_arguments, reason = "keyword arguments")]
    fn handle(
        &self,
        body: &Bound<'_, PyAny>,
        headers: &Bound<'_, PyAny>,
        handler: &Bound<'_, PyAny>,
        url: Option<&str>,
        query: Option<&str>,
        method: &str,
        now: Option<f64>,
        scope: Option<&str>,
    ) -> PyResult<Py<Response>> {
        self._begin(body, headers, url, query, method, now, scope)?.run(handler)
    }

    /// `handle` for asyncio, with the same arguments. It never blocks the event loop: a handler that is not
    /// async runs on a thread. Cancelling it does not cancel the handler.
    #[pyo3(signature = (*args, **options))]
    fn handle_async<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let function = this.py().import("truehook._async")?.getattr("handle_async")?;
        function.call_method1("__get__", (this,))?.call(args, options)
    }

    /// The verifier's limit on a body, in bytes.
    #[getter]
    fn max_body(&self) -> usize {
        self.core.verifier().max_body()
    }

    #[pyo3(signature = (body, headers, *, url=None, query=None, method="POST", now=None, scope=None))]
    #[expect(clippy::too_many_arguments, reason = "keyword arguments")]
    fn _begin(
        &self,
        body: &Bound<'_, PyAny>,
        headers: &Bound<'_, PyAny>,
        url: Option<&str>,
        query: Option<&str>,
        method: &str,
        now: Option<f64>,
        scope: Option<&str>,
    ) -> PyResult<Session> {
        let (py, body) = (body.py(), Body::new(body)?);
        let options =
            HandleOptions { url, query, method: Some(method), now: settings::now(now)?, scope };
        let mut picker = self.core.verifier().picker();
        headers::pick(headers, &mut picker)?;
        let core = body.process(py, |body| self.core.begin(body, picker, options));
        Ok(Session::new(core, self.key.as_ref().map(|key| key.clone_ref(py))))
    }

    fn _too_large(&self, py: Python<'_>) -> PyResult<Py<Response>> {
        Response::new(py, self.core.unread(Unread::TooLarge))
    }

    fn _broken(&self, py: Python<'_>) -> PyResult<Py<Response>> {
        Response::new(py, self.core.unread(Unread::Broken))
    }

    fn _consumed(&self, py: Python<'_>, remedy: &str) -> PyResult<Py<Response>> {
        Response::new(py, self.core.unread(Unread::Consumed(remedy)))
    }

    fn __repr__(&self) -> String {
        format!("<truehook.Receiver {}>", self.core.verifier().scheme().name())
    }
}
