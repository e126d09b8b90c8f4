//! A session of the bridge. The host runs the application's code between its steps, and so can suspend.

use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use truehook::{Delivery, Scheme};
use truehook_bridge::{
    Bytes, FetchRequest, Input, LogLine, Logger, Report, Response, Session, Step,
};

use crate::delivery::FfiEvent;
use crate::error::Result;

/// Takes the lines that arise in the background, on any thread.
#[uniffi::export(foreign)]
pub(crate) trait FfiLogger: Send + Sync {
    fn log(&self, line: LogLine);
}

pub(crate) fn logger(host: Arc<dyn FfiLogger>) -> Logger {
    Arc::new(move |line| host.log(line))
}

/// The bridge's [`Step`], with records in place of deliveries.
#[derive(uniffi::Enum)]
enum FfiStep {
    Key { event: FfiEvent },
    Order { event: FfiEvent },
    Handle { event: FfiEvent, route: Option<u32> },
    Work,
    Fetch { request: FetchRequest, seconds: f64 },
    Log { line: LogLine },
    Observe { report: Report },
    Respond { response: Response },
    Finished { runs: u64 },
    Verified { event: FfiEvent },
}

#[derive(uniffi::Object)]
pub(crate) struct FfiSession {
    session: Mutex<Session>,
    /// The verifier's; `once` has none, and gives no events.
    scheme: Option<Scheme>,
    request_body: Option<Bytes>,
}

/// The error of each call is the one that ends a `verify`.
#[uniffi::export]
impl FfiSession {
    /// Waits on this thread for the store or a key.
    fn advance(&self, input: Input) -> Result<FfiStep> {
        self.convert(self.lock().advance_blocking(input)).expect("blocking never gives `Wait`")
    }

    /// Gives nothing if it must wait: then await [`next_step`](Self::next_step).
    fn try_advance(&self, input: Input) -> Result<Option<FfiStep>> {
        self.convert(self.lock().advance(input, Waker::noop())).transpose()
    }

    async fn next_step(&self) -> Result<FfiStep> {
        poll_fn(|context| {
            let step = self.lock().advance(Input::Resume, context.waker());
            self.convert(step).map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

impl FfiSession {
    pub(crate) fn new(
        session: Session,
        scheme: Option<Scheme>,
        request_body: Option<Bytes>,
    ) -> Self {
        Self { session: Mutex::new(session), scheme, request_body }
    }

    fn lock(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn convert(&self, step: Step) -> Option<Result<FfiStep>> {
        let record = |event: Delivery<Bytes>| {
            let usual = self.scheme.as_ref().unwrap_or(event.scheme());
            FfiEvent::new(&event, usual, self.request_body.as_ref())
        };
        Some(Ok(match step {
            Step::Wait => return None,
            Step::Key(event) => FfiStep::Key { event: record(event) },
            Step::Order(event) => FfiStep::Order { event: record(event) },
            Step::Handle(event, route) => FfiStep::Handle { event: record(event), route },
            Step::Work => FfiStep::Work,
            Step::Fetch(request) => {
                FfiStep::Fetch { request, seconds: truehook::limits::FETCH_TIMEOUT.as_secs_f64() }
            }
            Step::Log(line) => FfiStep::Log { line },
            Step::Report(report) => FfiStep::Observe { report },
            Step::Respond(response) => FfiStep::Respond { response },
            Step::Finished(runs) => FfiStep::Finished { runs },
            Step::Verified(Ok(event)) => FfiStep::Verified { event: record(event) },
            Step::Verified(Err(fault)) => return Some(Err(fault.into())),
        }))
    }
}
