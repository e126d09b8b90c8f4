//! A complete webhook endpoint for axum.

use std::pin::Pin;
use std::sync::{Arc, mpsc};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use http::StatusCode;
use http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::runtime::Handle;
use tokio::task::{spawn, spawn_blocking};
use tracing::Instrument;

use super::hooks::{span, without_panic};
use super::{Inbox, Receiver, Router};
use crate::receiver::host::{Input, Routes, Session, Step};
use crate::receiver::{HandleOptions, HandlerError, Outcome, Reply, Unread};
use crate::{Delivery, Tenant};

type Found = Pin<Box<dyn Future<Output = Result<Option<Tenant>, HandlerError>> + Send>>;
type Lookup = dyn Fn(&Parts) -> Found + Send + Sync;

/// A [`Receiver`] or an [`Inbox`] as an axum endpoint. Cheap to clone.
#[derive(Clone)]
pub struct Webhook<T = Receiver> {
    target: T,
    url: Option<Arc<str>>,
    lookup: Option<Arc<Lookup>>,
}

impl<T> Webhook<T> {
    /// An endpoint for a receiver or an inbox.
    pub fn new(target: T) -> Self {
        Self { target, url: None, lookup: None }
    }

    /// Sets the endpoint's public URL, for schemes that sign it.
    #[must_use]
    pub fn with_url(self, url: &str) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    /// Finds each request's tenant. `None` is answered as a wrong signature is, and an error with 503.
    #[must_use]
    pub fn with_tenant<F>(self, lookup: impl Fn(&Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Option<Tenant>, HandlerError>> + Send + 'static,
    {
        Self { lookup: Some(Arc::new(move |head| Box::pin(lookup(head)))), ..self }
    }

    async fn begin(
        &self,
        receiver: &Receiver,
        request: Request,
        routes: Option<&Routes>,
    ) -> Session {
        let (endpoint, (head, body)) = (&receiver.endpoint, request.into_parts());
        let options = HandleOptions {
            url: self.url.as_deref(),
            query: Some(head.uri.query().unwrap_or_default()),
            method: Some(head.method.as_str()),
            ..HandleOptions::default()
        };
        let headers = receiver.verifier().pick(&head.headers);
        let limit = match endpoint.screen(&headers, options) {
            Ok(limit) => limit,
            Err(refusal) => return refusal,
        };
        let body = match read_body(body, limit).await {
            Ok(body) => body,
            Err(why) => return endpoint.unread(why),
        };
        let tenant = match &self.lookup {
            Some(lookup) => lookup(&head).await,
            None => Ok(None),
        };
        match tenant {
            Ok(tenant) => endpoint.begin(
                body,
                headers,
                HandleOptions { tenant: tenant.as_ref(), ..options },
                routes,
            ),
            Err(error) => endpoint.lookup_failed(error),
        }
    }

    async fn run_router(
        &self,
        receiver: &Receiver,
        request: Request,
        router: Arc<Router>,
    ) -> Response {
        let session = self.begin(receiver, request, Some(router.routes())).await;
        finish(receiver.clone(), session, move |event, route| {
            let router = Arc::clone(&router);
            async move { spawn_blocking(move || router.call(event, route)).await?.map(Answer::Reply) }
        })
        .await
    }
}

impl Webhook<Receiver> {
    /// A route that runs `handler` for each event. It also takes GET, which some set-up challenges use.
    pub fn route<S, H, F, R>(self, handler: H) -> MethodRouter<S>
    where
        S: Clone + Send + Sync + 'static,
        H: Fn(Delivery<Bytes>) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
        R: IntoResponse + 'static,
    {
        let endpoint = |request: Request| async move { self.handle(request, handler).await };
        post(endpoint.clone()).get(endpoint)
    }

    /// [`route`](Self::route), with a handler for each type of event. They run on blocking threads.
    pub fn route_by_type<S: Clone + Send + Sync + 'static>(
        self,
        router: Router,
    ) -> MethodRouter<S> {
        let router = Arc::new(router);
        let endpoint =
            |request: Request| async move { self.run_router(&self.target, request, router).await };
        post(endpoint.clone()).get(endpoint)
    }

    /// Handles one request, from inside an axum handler that has extractors of its own.
    ///
    /// The handler runs in a task of its own, so it finishes even if the sender hangs up.
    pub async fn handle<H, F, R>(&self, request: Request, mut handler: H) -> Response
    where
        H: FnMut(Delivery<Bytes>) -> F + Send + 'static,
        F: Future<Output = Result<R, HandlerError>> + Send + 'static,
        R: IntoResponse + 'static,
    {
        let session = self.begin(&self.target, request, None).await;
        finish(self.target.clone(), session, move |event, _| {
            let work = without_panic(|| Ok(handler(event)));
            async { Ok(Answer::Own(work?.await?.into_response())) }
        })
        .await
    }
}

impl Webhook<Inbox> {
    /// A route that saves each event, and starts the inbox's workers. Call [`Inbox::stop`] when the
    /// server has shut down.
    pub fn into_route<S: Clone + Send + Sync + 'static>(self) -> MethodRouter<S> {
        self.target.start();
        let endpoint = |request: Request| async move { self.accept(request).await };
        post(endpoint.clone()).get(endpoint)
    }

    /// Accepts one request, from inside an axum handler that has extractors of its own.
    pub async fn accept(&self, request: Request) -> Response {
        self.target.start_on_first_request();
        self.run_router(&self.target.front, request, Arc::clone(&self.target.router)).await
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Webhook<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Webhook").field(&self.target).finish()
    }
}

/// Makes an async function the handler of an [`Inbox`] or a [`Router`]. It runs on the current runtime.
///
/// # Panics
/// If it is called outside a tokio runtime.
pub fn on_runtime<F, R>(
    handler: impl Fn(Delivery<Bytes>) -> F + Send + Sync + 'static,
) -> impl Fn(Delivery<Bytes>) -> Result<R, HandlerError> + Send + Sync + 'static
where
    F: Future<Output = Result<R, HandlerError>> + Send + 'static,
    R: Send + 'static,
{
    let runtime = Handle::current();
    move |event| {
        let (work, (sender, result)) = (handler(event), mpsc::channel());
        runtime.spawn(async move { _ = sender.send(work.await) }.in_current_span());
        result.recv().map_err(|_| "it panicked, or its runtime shut down")?
    }
}

/// Reads a body of up to `limit` bytes.
///
/// # Errors
/// If it is longer, or breaks off.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, Unread<'static>> {
    if body.size_hint().lower() > limit as u64 {
        return Err(Unread::TooLarge);
    }
    match Limited::new(body, limit).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(Unread::TooLarge),
        Err(_) => Err(Unread::Broken),
    }
}

/// What a handler returned.
enum Answer {
    Reply(Reply),
    Own(Response),
}

/// Drives a session in a task of its own, which a sender that hangs up does not cancel.
async fn finish<F>(
    receiver: Receiver,
    mut session: Session,
    mut handler: impl FnMut(Delivery<Bytes>, Option<u32>) -> F + Send + 'static,
) -> Response
where
    F: Future<Output = Result<Answer, HandlerError>> + Send + 'static,
{
    let drive = async move {
        let (mut input, mut own_response) = (Input::Resume, None);
        loop {
            input = match session.next(input).await {
                Step::Handle(event, route) => {
                    let span = span(&event);
                    own_response = None;
                    match spawn(handler(event, route).instrument(span)).await {
                        Ok(Ok(Answer::Reply(reply))) => Input::Replied(reply),
                        Ok(Ok(Answer::Own(own))) if is_empty_200(&own) => Input::Returned,
                        Ok(Ok(Answer::Own(own))) => {
                            Input::Replied(Reply::new(own_response.insert(own).status().as_u16()))
                        }
                        Ok(Err(error)) => Input::Failed(error),
                        Err(panic) => Input::Failed(panic.into()),
                    }
                }
                Step::Respond(response) => {
                    let own = own_response.filter(|_| response.outcome == Outcome::Processed);
                    return own.unwrap_or_else(|| response.into_response());
                }
                other => receiver.hooks.carry_out(other),
            };
        }
    };
    let response = spawn(drive.in_current_span()).await;
    response.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// What axum makes of `()`. The provider's default response is sent in its place.
fn is_empty_200(response: &Response) -> bool {
    response.status() == StatusCode::OK
        && response.headers().is_empty()
        && response.body().size_hint().exact() == Some(0)
}

impl IntoResponse for crate::Response {
    fn into_response(self) -> Response {
        let builder = Response::builder().status(self.status);
        let builder =
            self.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        builder
            .body(self.body.into())
            .unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }
}
