//! The arguments that set things up: schemes, secrets and times.

use std::time::Duration;

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyList, PyString, PyTuple};

use crate::errors::{ConfigError, OrRaise, type_name};

/// How a provider signs its requests. Pass one in place of a provider's name.
#[pyclass(frozen, module = "truehook")]
pub(crate) struct Scheme(pub(crate) truehook::Scheme);

#[pymethods]
impl Scheme {
    /// Reads a custom scheme from JSON text. A mistake in it is a ConfigError that names the field.
    #[staticmethod]
    fn from_json(json: &Bound<'_, PyAny>) -> PyResult<Self> {
        let json = text_or_bytes(json, "a scheme's JSON")?;
        let json = str::from_utf8(&json)
            .map_err(|_| ConfigError::new_err("the scheme is not UTF-8 text: save it as UTF-8"))?;
        truehook::Scheme::from_json(json).map(Self).or_raise()
    }

    /// The JSON text that `from_json` reads.
    fn to_json(&self) -> &str {
        self.0.as_json()
    }

    /// The provider's name, which starts every idempotency key.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    fn __repr__(&self) -> String {
        format!("<truehook.Scheme {}>", self.0.name())
    }
}

/// A secret that never shows in a repr or a log. Plain text is accepted wherever a Secret is.
#[pyclass(frozen, module = "truehook")]
pub(crate) struct Secret(truehook::Secret);

#[pymethods]
impl Secret {
    #[new]
    fn new(text: &Bound<'_, PyAny>) -> PyResult<Self> {
        secret(text).map(Self)
    }

    /// The key itself: nothing is trimmed or decoded.
    #[staticmethod]
    fn exact(key: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(truehook::Secret::exact(text_or_bytes(key, "a key")?)))
    }

    fn __repr__(&self) -> &'static str {
        "<truehook.Secret>"
    }
}

/// Reads a provider's name or a `Scheme`.
pub(crate) fn scheme(provider: &Bound<'_, PyAny>) -> PyResult<truehook::Scheme> {
    if let Ok(name) = provider.cast::<PyString>() {
        return truehook::Scheme::provider(&name.to_string_lossy()).or_raise();
    }
    let scheme = provider.cast::<Scheme>().map_err(|_| {
        PyTypeError::new_err(format!(
            "the provider must be a name or a Scheme, not {}",
            type_name(provider)
        ))
    })?;
    Ok(scheme.get().0.clone())
}

/// Reads one secret, or a list or tuple of them.
pub(crate) fn secrets(value: &Bound<'_, PyAny>) -> PyResult<Vec<truehook::Secret>> {
    if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        value.try_iter()?.map(|item| secret(&item?)).collect()
    } else {
        Ok(vec![secret(value)?])
    }
}

pub(crate) fn secret(value: &Bound<'_, PyAny>) -> PyResult<truehook::Secret> {
    match value.cast::<Secret>() {
        Ok(secret) => Ok(secret.get().0.clone()),
        // What `os.environ.get` gives for an unset variable. The core refuses it as empty.
        Err(_) if value.is_none() => Ok(truehook::Secret::new("")),
        Err(_) => text_or_bytes(value, "a secret").map(truehook::Secret::new),
    }
}

/// Reads text that may hold a password.
pub(crate) fn private_text(value: &Bound<'_, PyAny>, what: &str) -> PyResult<String> {
    String::from_utf8(text_or_bytes(value, what)?.to_vec())
        .map_err(|_| ConfigError::new_err(format!("{what} is not UTF-8 text")))
}

pub(crate) fn text_or_bytes(value: &Bound<'_, PyAny>, what: &str) -> PyResult<PyBackedBytes> {
    match value.cast::<PyString>() {
        // Python's own error would quote the text.
        Ok(text) => Ok(text
            .encode_utf8()
            .map_err(|_| ConfigError::new_err(format!("{what} is not valid Unicode")))?
            .into()),
        Err(_) => value.extract().map_err(|_| {
            PyTypeError::new_err(format!("{what} must be str or bytes, not {}", type_name(value)))
        }),
    }
}

/// Reads Unix seconds, if they are given.
#[inline]
pub(crate) fn now(now: Option<f64>) -> PyResult<Option<i64>> {
    now.map(|now| truehook::clock::unix_seconds("now", now)).transpose().or_raise()
}

/// Reads seconds or a `timedelta`.
pub(crate) fn duration(name: &str, value: &Bound<'_, PyAny>) -> PyResult<Duration> {
    let total_seconds = value.getattr_opt(intern!(value.py(), "total_seconds"))?;
    let seconds = total_seconds
        .map_or_else(|| Ok(value.clone()), |method| method.call0())?
        .extract()
        .map_err(|_: PyErr| {
            PyTypeError::new_err(format!(
                "{name} must be seconds or a timedelta, not {}",
                type_name(value)
            ))
        })?;
    truehook::clock::duration(name, seconds).or_raise()
}

/// Reads a duration that has a default.
pub(crate) fn duration_or(
    name: &str,
    value: Option<&Bound<'_, PyAny>>,
    default: Duration,
) -> PyResult<Duration> {
    value.map_or(Ok(default), |value| duration(name, value))
}
