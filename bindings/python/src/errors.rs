//! The core's errors and the caller's mistakes, as Python's exceptions.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use truehook::receiver::Failure;

pyo3::import_exception!(truehook._errors, ConfigError);
pyo3::import_exception!(truehook._errors, StoreError);
pyo3::import_exception!(truehook._errors, VerificationError);

/// A core error that has a Python counterpart.
pub(crate) trait IntoPyErr {
    fn into_py_err(self) -> PyErr;
}

impl IntoPyErr for truehook::ConfigError {
    fn into_py_err(self) -> PyErr {
        ConfigError::new_err(self.to_string())
    }
}

impl IntoPyErr for truehook::VerificationError {
    fn into_py_err(self) -> PyErr {
        VerificationError::new_err((self.to_string(), self.code().as_str(), self.seconds()))
    }
}

impl IntoPyErr for truehook::StoreError {
    fn into_py_err(self) -> PyErr {
        StoreError::new_err(self.to_string())
    }
}

impl IntoPyErr for truehook::Error {
    fn into_py_err(self) -> PyErr {
        match self {
            Self::Refused(refusal) => refusal.into_py_err(),
            Self::Config(mistake) => mistake.into_py_err(),
        }
    }
}

/// Turns a core result into one that Python can raise.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: IntoPyErr> OrRaise<T> for Result<T, E> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(E::into_py_err)
    }
}

/// The name of a value's type, for a message that must not show the value.
pub(crate) fn type_name(value: &Bound<'_, PyAny>) -> String {
    value.get_type().name().map_or_else(|_| "another type".to_owned(), |name| name.to_string())
}

/// The exception that the application's own code raised.
pub(crate) fn exception_in(py: Python<'_>, failure: &Failure) -> Option<PyErr> {
    match failure {
        Failure::Handler(error) => Some(error.downcast_ref::<PyErr>()?.clone_ref(py)),
        _ => None,
    }
}

/// Refuses an awaitable, whose work has not been done.
pub(crate) fn refuse_unfinished(value: &Bound<'_, PyAny>, who: &str, remedy: &str) -> PyResult<()> {
    if !value.hasattr(pyo3::intern!(value.py(), "__await__"))? {
        return Ok(());
    }
    // This error replaces the warning that the coroutine was never awaited.
    if value.hasattr("cr_frame")? {
        value.call_method0("close")?;
    }
    Err(PyTypeError::new_err(format!(
        "{who} returned a {} that nothing awaits: {remedy}",
        type_name(value)
    )))
}
