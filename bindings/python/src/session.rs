//! One request on its way through the application's key function and handler.

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};
use truehook::receiver::Pause;

use crate::body::Body;
use crate::delivery::Delivery;
use crate::errors::{refuse_unfinished, type_name};
use crate::response::{self, Response};

/// One request being handled. Private to the package.
#[pyclass(module = "truehook._native")]
pub(crate) struct Session {
    core: truehook::receiver::Session<Body>,
    key: Option<Py<PyAny>>,
    /// A KeyboardInterrupt or the like, to be raised again once the claim is released.
    interruption: Option<PyErr>,
}

#[derive(IntoPyObject)]
enum Next {
    Handle(Py<Delivery>),
    Respond(Py<Response>),
}

#[pymethods]
impl Session {
    #[getter]
    fn blocks(&self) -> bool {
        self.core.blocks()
    }

    /// Gives the Delivery to run the handler on, or the Response.
    fn advance(&mut self, py: Python<'_>) -> PyResult<Next> {
        loop {
            let core = &mut self.core;
            match if core.blocks() { py.detach(|| core.advance()) } else { core.advance() } {
                Pause::Key => {
                    let key = self.key_of_event(py).map_err(|error| self.note(py, error).into());
                    self.core.keyed(key);
                }
                Pause::Handle => return Py::new(py, self.delivery()).map(Next::Handle),
                Pause::Respond(response) => {
                    let respond = || Response::new(py, response).map(Next::Respond);
                    return self.interruption.take().map_or_else(respond, Err);
                }
            }
        }
    }

    fn returned(&mut self, value: &Bound<'_, PyAny>) {
        self.core.handled(response::reply(value).map_err(Into::into));
    }

    fn raised(&mut self, error: Bound<'_, PyAny>) {
        self.failed(error.py(), PyErr::from_value(error));
    }
}

impl Session {
    pub(crate) fn new(core: truehook::receiver::Session<Body>, key: Option<Py<PyAny>>) -> Self {
        Self { core, key, interruption: None }
    }

    /// Handles every event on this thread.
    pub(crate) fn run(mut self, handler: &Bound<'_, PyAny>) -> PyResult<Py<Response>> {
        loop {
            match self.advance(handler.py())? {
                Next::Respond(response) => return Ok(response),
                Next::Handle(delivery) => match handler.call1((delivery,)) {
                    Ok(value) => self.returned(&value),
                    Err(error) => self.failed(handler.py(), error),
                },
            }
        }
    }

    fn delivery(&self) -> Delivery {
        Delivery(self.core.delivery().clone())
    }

    fn failed(&mut self, py: Python<'_>, error: PyErr) {
        let error = self.note(py, error);
        self.core.handled(Err(error.into()));
    }

    fn note(&mut self, py: Python<'_>, error: PyErr) -> PyErr {
        if !error.is_instance_of::<PyException>(py) {
            self.interruption = Some(error.clone_ref(py));
            self.core.skip_rest();
        }
        error
    }

    fn key_of_event(&self, py: Python<'_>) -> PyResult<Option<String>> {
        let key =
            self.key.as_ref().map(|key| key.bind(py).call1((self.delivery(),))).transpose()?;
        let Some(key) = key.filter(|key| !key.is_none()) else {
            return Ok(None);
        };
        if key.is_instance_of::<PyString>()
            || (key.is_instance_of::<PyInt>() && !key.is_instance_of::<PyBool>())
        {
            return Ok(Some(key.str()?.to_str()?.to_owned()));
        }
        refuse_unfinished(&key, "the key function", "it cannot be async")?;
        let message =
            format!("the key function must return str, int or None, not {}", type_name(&key));
        Err(PyTypeError::new_err(message))
    }
}
