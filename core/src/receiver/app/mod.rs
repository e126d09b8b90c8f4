//! The receiver and the inbox of Rust programs: an endpoint with the application's closures.

#[cfg(feature = "axum")]
pub mod axum;
mod builder;
mod hooks;
mod inbox;
mod once;
mod receiver;
mod router;

pub use builder::{Builder, InboxBuilder, ReceiverBuilder};
pub use inbox::Inbox;
pub use receiver::Receiver;
pub use router::Router;
