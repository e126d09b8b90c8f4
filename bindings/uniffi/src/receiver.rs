//! Handling once. The host runs its own handler between the steps of a session, so it can suspend.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use truehook::receiver::{Failure, Level, LogRecord, Pause, Session, Settings};
use truehook::{Receiver, Reply};

use crate::error::{FfiError, Result};
use crate::head::Head;
use crate::settings::{self, FfiHeader};
use crate::store::FfiStore;
use crate::verifier::{FfiValues, FfiVerifier, secret_index};

#[derive(uniffi::Object)]
struct FfiReceiver(Receiver);

#[uniffi::export]
impl FfiReceiver {
    #[uniffi::constructor]
    fn new(
        verifier: &FfiVerifier,
        store: Option<Arc<FfiStore>>,
        given: FfiReceiverSettings,
        logger: Arc<dyn FfiLogger>,
    ) -> Result<Self> {
        let usual = Settings::default();
        let settings = Settings {
            has_key: given.has_key,
            scope: given.scope,
            lease: settings::duration("lease", given.lease)?.unwrap_or(usual.lease),
            max_runtime: settings::duration("maxRuntime", given.max_runtime)?
                .unwrap_or(usual.max_runtime),
            retention: settings::duration("retention", given.retention)?.unwrap_or(usual.retention),
            verify_token: given.verify_token,
            diagnose: given.diagnose,
            ..usual
        };
        let log = move |record: &LogRecord| {
            let thrown = record.cause.as_ref().and_then(Thrown::within);
            logger.log(record.level == Level::Error, record.message.clone(), thrown);
        };
        let builder = Receiver::builder(verifier.inner.clone(), store.map(|store| store.0.clone()));
        Ok(Self(builder.settings(settings).logger(log).build()?))
    }

    fn begin(&self, head: &[u8], body: &[u8]) -> Result<FfiSession> {
        let head = Head::read(head)?;
        let picker = self.0.verifier().pick(&head);
        let session = Mutex::new(self.0.begin(body.to_vec(), picker, head.options));
        Ok(FfiSession { session, body_length: body.len() })
    }

    /// Whether a session's `advance` can wait, and so belongs on a thread of its own.
    fn blocks(&self) -> bool {
        self.0.store().is_some_and(truehook::Store::blocks)
    }
}

#[derive(uniffi::Record)]
struct FfiReceiverSettings {
    scope: Option<String>,
    lease: Option<f64>,
    max_runtime: Option<f64>,
    retention: Option<f64>,
    verify_token: Option<String>,
    diagnose: bool,
    has_key: bool,
}

/// Called on any thread.
#[uniffi::export(foreign)]
trait FfiLogger: Send + Sync {
    fn log(&self, is_error: bool, message: String, thrown: Option<Arc<dyn FfiThrown>>);
}

#[derive(uniffi::Object)]
struct FfiSession {
    session: Mutex<Session<Vec<u8>>>,
    body_length: usize,
}

#[uniffi::export]
impl FfiSession {
    /// Takes what came of the last pause, and goes on to the next.
    fn advance(&self, report: FfiReport) -> Result<FfiPause> {
        let mut session = self.lock();
        match report {
            FfiReport::Begun => {}
            FfiReport::Keyed { key } => session.keyed(Ok(key)),
            FfiReport::KeyFailed { thrown } => session.keyed(Err(Box::new(Thrown(thrown)))),
            FfiReport::Handled { reply } => {
                session.handled(reply.map_or_else(|| Ok(Reply::default()), FfiReply::into_reply));
            }
            FfiReport::Failed { thrown } => session.handled(Err(Box::new(Thrown(thrown)))),
        }
        Ok(match session.advance() {
            Pause::Key => FfiPause::Key { event: self.event(&session) },
            Pause::Handle => FfiPause::Handle { event: self.event(&session) },
            Pause::Respond(response) => FfiPause::Respond { response: response.into() },
        })
    }
}

impl FfiSession {
    fn lock(&self) -> MutexGuard<'_, Session<Vec<u8>>> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn event(&self, session: &Session<Vec<u8>>) -> FfiEvent {
        let delivery = session.delivery();
        let part = Some(delivery.body()).filter(|body| body.len() != self.body_length);
        FfiEvent {
            part: part.map(<[u8]>::to_vec),
            values: FfiValues::of(delivery),
            secret_index: secret_index(delivery),
        }
    }
}

#[derive(uniffi::Enum)]
enum FfiReport {
    Begun,
    Keyed { key: Option<String> },
    KeyFailed { thrown: Arc<dyn FfiThrown> },
    Handled { reply: Option<FfiReply> },
    Failed { thrown: Arc<dyn FfiThrown> },
}

#[derive(uniffi::Enum)]
enum FfiPause {
    Key { event: FfiEvent },
    Handle { event: FfiEvent },
    Respond { response: FfiResponse },
}

#[derive(uniffi::Record)]
struct FfiEvent {
    /// The body of one event of a batch. The host still has the whole.
    part: Option<Vec<u8>>,
    values: FfiValues,
    secret_index: i32,
}

#[derive(uniffi::Record)]
struct FfiReply {
    status: i64,
    headers: Vec<FfiHeader>,
    body: Vec<u8>,
}

impl FfiReply {
    fn into_reply(self) -> Result<Reply, truehook::receiver::HandlerError> {
        let mistake = |_| format!("the handler replied {}, which is no status", self.status);
        let status = self.status.try_into().map_err(mistake)?;
        Ok(Reply { status, headers: settings::from_host(self.headers), body: self.body })
    }
}

#[derive(uniffi::Record)]
struct FfiResponse {
    reply: FfiReply,
    outcome: String,
    failure: Option<FfiFailure>,
}

impl From<truehook::Response> for FfiResponse {
    fn from(response: truehook::Response) -> Self {
        let headers = settings::to_host(response.headers);
        Self {
            reply: FfiReply { status: response.status.into(), headers, body: response.body },
            outcome: response.outcome.as_str().to_owned(),
            failure: response.error.map(FfiFailure::from),
        }
    }
}

#[derive(uniffi::Enum)]
enum FfiFailure {
    Own { error: FfiError },
    Thrown { thrown: Arc<dyn FfiThrown> },
    Replied { text: String },
}

impl From<Failure> for FfiFailure {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Refused(refusal) => Self::Own { error: refusal.into() },
            Failure::Config(mistake) => Self::Own { error: mistake.into() },
            Failure::Store(error) => Self::Own { error: error.into() },
            other => match Thrown::within(&other) {
                Some(thrown) => Self::Thrown { thrown },
                None => Self::Replied { text: other.to_string() },
            },
        }
    }
}

/// What the application threw. It comes back as the same object, in the log and in the response.
#[uniffi::export(foreign)]
trait FfiThrown: Send + Sync {
    fn describe(&self) -> String;
}

#[derive(thiserror::Error)]
#[error("{}", .0.describe())]
struct Thrown(Arc<dyn FfiThrown>);

impl Thrown {
    fn within(failure: &Failure) -> Option<Arc<dyn FfiThrown>> {
        let Failure::Handler(error) = failure else {
            return None;
        };
        error.downcast_ref::<Self>().map(|thrown| Arc::clone(&thrown.0))
    }
}

impl fmt::Debug for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
