//! The request for a key, and who makes it.

use std::fmt;
use std::sync::Arc;

/// What a `fetch` function is asked to send. It must follow no redirect, and return the body of a 200.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FetchRequest {
    /// An HTTPS URL that the provider's scheme allows.
    pub url: String,
    /// `GET` or `POST`.
    pub method: &'static str,
    /// They can hold credentials.
    pub headers: Vec<(String, String)>,
    /// Empty for a `GET`. It can hold credentials.
    pub body: Vec<u8>,
}

/// Any error of a `fetch` function.
pub type FetchError = Box<dyn std::error::Error + Send + Sync>;

/// The body of a 200, or what went wrong.
pub(crate) type Fetched = Result<Vec<u8>, String>;

type FetchFunction = dyn Fn(&FetchRequest) -> Result<Vec<u8>, FetchError> + Send + Sync;

#[derive(Clone)]
#[cfg_attr(not(feature = "provider-keys"), allow(dead_code))]
pub(crate) enum Fetcher {
    /// It may block, so it gets a thread.
    Function(Arc<FetchFunction>),
    /// A binding makes the request, when a session asks it to.
    Host,
}

/// Stands for the host outside a session.
pub(super) async fn no_host(_: FetchRequest) -> Fetched {
    Err("this call cannot use the verifier's `fetch`: use the async verify, or a receiver"
        .to_owned())
}

/// Leaves out the credentials.
impl fmt::Debug for FetchRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FetchRequest");
        fields.field("method", &self.method).field("url", &self.url).finish_non_exhaustive()
    }
}
