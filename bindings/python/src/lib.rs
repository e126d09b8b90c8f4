//! The native half of the Python package. It converts types and calls the core.

mod backend;
mod body;
mod delivery;
mod diagnosis;
mod errors;
mod fork;
mod headers;
mod log;
mod receiver;
mod response;
mod sender;
mod session;
mod settings;
mod signer;
mod store;
mod verifier;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::delivery::Delivery;
    #[pymodule_export]
    use crate::diagnosis::Finding;
    #[pymodule_export]
    use crate::receiver::Receiver;
    #[pymodule_export]
    use crate::response::{Message, Reply, Response};
    #[pymodule_export]
    use crate::sender::Sender;
    #[pymodule_export]
    use crate::session::Session;
    #[pymodule_export]
    use crate::settings::{Scheme, Secret};
    #[pymodule_export]
    use crate::signer::{KeyPair, Signed, Signer, generate_keys};
    #[pymodule_export]
    use crate::store::{Claim, Store, check_store};
    #[pymodule_export]
    use crate::verifier::Verifier;

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name for it")]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    /// The names of the built-in providers.
    #[pyfunction]
    fn providers() -> Vec<&'static str> {
        truehook::providers().collect()
    }

    /// Runs the `truehook` command and gives its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| truehook_cli::run(args))
    }
}
