//! The receiver's log, as Python's `logging`.

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use truehook::receiver::{Level, LogRecord};

use crate::errors::exception_in;

/// Writes to the logger "truehook", from any thread.
pub(crate) fn log(record: &LogRecord) {
    Python::try_attach(|py| {
        let write = || {
            let logger = py.import("logging")?.call_method1("getLogger", ("truehook",))?;
            let method = if record.level == Level::Error { "error" } else { "warning" };
            let exception = record.cause.as_ref().and_then(|cause| exception_in(py, cause));
            let options = [("exc_info", exception)].into_py_dict(py)?;
            logger.call_method(method, ("%s", &record.message), Some(&options))
        };
        if let Err(error) = write() {
            error.write_unraisable(py, None);
        }
    });
}
