//! From a request to its answer: verifying, handling each event once, and the inbox.
//!
//! Programs use [`Receiver`] or [`Inbox`], with a closure or a [`Router`] as the handler.

mod admission;
#[cfg(not(target_family = "wasm"))]
mod app;
mod endpoint;
mod events;
#[cfg(feature = "provider-keys")]
mod fetching;
mod inbox;
mod leasing;
mod log;
mod once;
mod reply;
mod report;
mod response;
mod routes;
mod session;
mod settings;
mod signed_url;
mod verifying;
mod worker;

pub use admission::{HandleOptions, Unread};
#[cfg(feature = "axum")]
pub use app::axum;
#[cfg(not(target_family = "wasm"))]
pub use app::{Builder, Inbox, InboxBuilder, Receiver, ReceiverBuilder, Router};
pub use bytes::Bytes;
pub use log::{Level, LogRecord};
pub use reply::{IntoReply, Reply};
pub use report::Report;
pub use response::{Failure, HandlerError, Outcome, Response};

/// What the bindings drive, in place of `Receiver` and `Inbox`. It is no part of the API.
#[doc(hidden)]
pub mod host {
    pub use super::endpoint::Endpoint;
    pub use super::log::Logger;
    pub use super::once::once;
    pub use super::routes::Routes;
    pub use super::session::{Input, Session, Step};
    pub use super::settings::{DEFAULT_WORKERS, InboxSettings, Settings};
    pub use super::verifying::verify;
}
