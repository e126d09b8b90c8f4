//! Handling each event before its request is answered.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::hooks::Hooks;
use super::{ReceiverBuilder, Router};
use crate::receiver::host::{Endpoint, Routes, Session};
use crate::receiver::{HandleOptions, HandlerError, IntoReply, Response, Unread};
use crate::{ConfigError, Delivery, Headers, Store, Verifier};

/// Verifies a request, runs the handler once for each event, and picks the answer. Cheap to clone.
///
/// ```
/// use truehook::{Outcome, Receiver, Signer, Store, Verifier};
///
/// let secret = "whsec_demo_only_1";
/// let receiver = Receiver::new(Verifier::new("stripe", secret)?, Store::open("memory:")?, "billing")?;
///
/// let signed = Signer::new("stripe", secret)?.sign(br#"{"id":"e1"}"#)?;
/// let deliver = || receiver.handle(&signed.body, &signed.headers, |_delivery| Ok(()));
/// assert_eq!(deliver().outcome, Outcome::Processed);
/// assert_eq!(deliver().outcome, Outcome::Duplicate);
/// # Ok::<(), truehook::Error>(())
/// ```
#[derive(Clone)]
pub struct Receiver {
    pub(super) endpoint: Endpoint,
    pub(super) hooks: Arc<Hooks>,
}

impl Receiver {
    /// A receiver with the default settings. `scope` keeps its records apart from other services'.
    ///
    /// # Errors
    /// If the scope is empty, or the provider's events have no id.
    pub fn new(verifier: Verifier, store: Store, scope: &str) -> Result<Self, ConfigError> {
        Self::builder(verifier, Some(store)).scope(scope).build()
    }

    /// For other settings. With no store, every delivery runs the handler.
    pub fn builder(verifier: Verifier, store: Option<Store>) -> ReceiverBuilder {
        ReceiverBuilder::new(verifier, store)
    }

    /// Handles a request, blocking on the store. An error, a panic or a reply other than 2xx releases the
    /// event for the provider's retry.
    pub fn handle<R: IntoReply>(
        &self,
        body: &[u8],
        headers: &(impl Headers + ?Sized),
        handler: impl FnMut(Delivery<&[u8]>) -> Result<R, HandlerError>,
    ) -> Response {
        self.handle_with(body, headers, HandleOptions::default(), handler)
    }

    /// [`handle`](Self::handle), with the request's URL, method or tenant, or another clock or scope.
    pub fn handle_with<R: IntoReply>(
        &self,
        body: &[u8],
        headers: &(impl Headers + ?Sized),
        options: HandleOptions<'_>,
        mut handler: impl FnMut(Delivery<&[u8]>) -> Result<R, HandlerError>,
    ) -> Response {
        let session = self.begin(body, headers, options, None);
        self.hooks.respond(session, |event, _| handler(event.as_borrowed()).map(R::into_reply))
    }

    /// [`handle_with`](Self::handle_with), with a router as the handler.
    pub fn route(
        &self,
        body: &[u8],
        headers: &(impl Headers + ?Sized),
        options: HandleOptions<'_>,
        router: &Router,
    ) -> Response {
        let session = self.begin(body, headers, options, Some(router.routes()));
        self.hooks.respond(session, |event, route| router.call(event, route))
    }

    /// Logs and answers a request whose body could not be read. It does not block.
    pub fn unread(&self, why: Unread<'_>) -> Response {
        self.refuse(self.endpoint.unread(why))
    }

    /// The verifier.
    pub fn verifier(&self) -> &Verifier {
        self.endpoint.verifier()
    }

    /// The store, if there is one.
    pub fn store(&self) -> Option<&Store> {
        self.endpoint.store()
    }

    /// Drives a session that reaches neither the store nor a handler.
    pub(super) fn refuse(&self, session: Session) -> Response {
        self.hooks.respond(session, |_, _| Err("a refusal has no handler".into()))
    }

    fn begin(
        &self,
        body: &[u8],
        headers: &(impl Headers + ?Sized),
        options: HandleOptions<'_>,
        routes: Option<&Routes>,
    ) -> Session {
        if body.len() > self.verifier().max_body() {
            return self.endpoint.unread(Unread::TooLarge);
        }
        let headers = self.verifier().pick(headers);
        self.endpoint.begin(Bytes::copy_from_slice(body), headers, options, routes)
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Receiver").field(&self.endpoint).finish()
    }
}
