//! What the addon and the WebAssembly engine share: the core behind two functions.
//!
//! [`verify`] is the hot path. Everything else is a [`call`]: one JSON request and one JSON answer,
//! so that a new operation needs no change to either engine.

#[cfg(feature = "native")]
mod contract;
mod delivery;
mod diagnosis;
mod handles;
mod handling;
mod receiver;
#[cfg(feature = "native")]
mod sender;
#[cfg(feature = "native")]
mod session;
mod settings;
mod signer;
mod store;
mod verifier;
mod wire;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::handles::Handle;
pub use crate::verifier::verify;
pub use crate::wire::Progress;
use crate::wire::{Fault, done};

/// The operations that verifying needs, each written as `{"name": arguments}`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Verifying {
    Free(Handle),
    Providers(()),
    SchemeName(settings::Provider),
    NewVerifier(verifier::New),
    ReadDelivery(delivery::Read),
}

/// The other operations.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Diagnose(diagnosis::Diagnose),
    NewSigner(signer::New),
    Sign(signer::Sign),
    GenerateKeys(signer::GenerateKeys),
    OpenStore(store::Open),
    Apply(store::Apply),
    Forget(store::Forget),
    NewTicket(store::NewTicket),
    AskTicket(store::AskTicket),
    TellTicket(store::TellTicket),
    NewReceiver(receiver::New),
    Begin(receiver::Begin),
    BeginUnread(receiver::BeginUnread),
    Advance(handling::Advance),
    TellChore(handling::TellChore),
    #[cfg(feature = "native")]
    AdvanceSession(session::Advance),
    #[cfg(feature = "native")]
    Contract(contract::Request),
    #[cfg(feature = "native")]
    NewSender(sender::New),
    #[cfg(feature = "native")]
    Sender(sender::Call),
}

/// Carries out a request. `body` is the HTTP body that it is about, if any.
pub fn call(request: &str, body: &[u8]) -> Progress {
    // These can come with each request, and a parse that fails spends microseconds on its message.
    let frequent = [r#"{"readDelivery""#, r#"{"free""#, r#"{"newVerifier""#];
    if frequent.iter().any(|start| request.starts_with(start)) {
        return call_verifying(request, body);
    }
    match parse(request) {
        Ok(request) => dispatch(request, body).unwrap_or_else(Progress::from),
        Err(_) => call_verifying(request, body),
    }
}

/// [`call`] for verifying alone, so that a WebAssembly module can leave the rest out.
pub fn call_verifying(request: &str, body: &[u8]) -> Progress {
    let attempt = || match parse(request)? {
        Verifying::Free(handle) => {
            handles::free(handle);
            done(())
        }
        Verifying::Providers(()) => done(Vec::from_iter(truehook::providers())),
        Verifying::SchemeName(provider) => done(provider.scheme()?.name()),
        Verifying::NewVerifier(request) => request.run(),
        Verifying::ReadDelivery(request) => request.run(body),
    };
    attempt().unwrap_or_else(Progress::from)
}

fn parse<T: DeserializeOwned>(request: &str) -> Result<T, Fault> {
    // serde's own message would quote the value, which may be a secret.
    serde_json::from_str(request)
        .map_err(|_| Fault::wrong_type("an argument has the wrong type, or is out of range"))
}

fn dispatch(request: Request, body: &[u8]) -> Result<Progress, Fault> {
    match request {
        Request::Diagnose(request) => request.run(body),
        Request::NewSigner(request) => request.run(),
        Request::Sign(request) => request.run(body),
        Request::GenerateKeys(request) => request.run(),
        Request::OpenStore(request) => request.run(),
        Request::Apply(request) => request.run(),
        Request::Forget(request) => request.run(),
        Request::NewTicket(request) => request.run(),
        Request::AskTicket(request) => request.run(),
        Request::TellTicket(request) => request.run(),
        Request::NewReceiver(request) => request.run(),
        Request::Begin(request) => request.run(body),
        Request::BeginUnread(request) => request.run(),
        Request::Advance(request) => request.run(body),
        Request::TellChore(request) => request.run(),
        #[cfg(feature = "native")]
        Request::AdvanceSession(request) => request.run(body),
        #[cfg(feature = "native")]
        Request::Contract(request) => request.run(),
        #[cfg(feature = "native")]
        Request::NewSender(request) => request.run(),
        #[cfg(feature = "native")]
        Request::Sender(request) => request.run(body),
    }
}
