//! The step protocol: how the core's flows call the application's code, in any language.
//!
//! A flow is an `async` function that is given a [`Host`]. A [`Session`] polls it, and hands what it
//! asks for to whoever drives the session. So a flow needs no runtime, and no binding repeats its logic.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use bytes::Bytes;

use super::{Failure, HandlerError, LogRecord, Reply, Report, Response};
use crate::verify::fetch::Fetched;
use crate::{Delivery, Error, FetchRequest};

/// What the host must do next.
#[derive(Debug)]
pub enum Step {
    /// Advance again once the waker has been woken.
    Wait,
    /// Call the key function, and give its result.
    Key(Delivery<Bytes>),
    /// Call the function that names the event's entity, and give its result.
    Order(Delivery<Bytes>),
    /// Run the handler, or the router's handler of this index, and give its result once it has stopped.
    Handle(Delivery<Bytes>, Option<u32>),
    /// Run the work of `once`, and give its result.
    Work,
    /// Make this request, follow no redirect, and give the body of a 200 or the error.
    Fetch(FetchRequest),
    /// Log this.
    Log(LogRecord),
    /// Give this to the observer.
    Report(Report),
    /// Send this. It is a request's last step.
    Respond(Response),
    /// A worker has ended, after this many runs. It is a worker's last step.
    Finished(u64),
    /// The last step of verifying alone.
    Verified(Result<Delivery<Bytes>, Error>),
}

/// What came of the last step.
#[derive(Debug)]
pub enum Input {
    /// The step has no result. After one that should have, this counts as a failure.
    Resume,
    /// What a key or entity function gave.
    Named(Option<String>),
    /// The handler returned something that is not a reply.
    Returned,
    /// As `Returned`, for text or a record that was probably meant as the answer.
    Ignored,
    /// The handler returned a reply.
    Replied(Reply),
    /// The body that a fetch gave.
    Fetched(Vec<u8>),
    /// The function raised an error.
    Failed(HandlerError),
    /// As `Failed`, in a host that is shutting down: the rest of the batch is not started.
    Interrupted(HandlerError),
}

/// One request, or one worker, on its way to its last step. Dropped midway, it lets its claims lapse.
pub struct Session {
    /// `None` once it has ended.
    flow: Option<Pin<Box<dyn Future<Output = Step> + Send>>>,
    host: Host,
}

impl Session {
    /// `flow` gives the last step.
    pub(super) fn new<F: Future<Output = Step> + Send + 'static>(
        flow: impl FnOnce(Host) -> F,
    ) -> Self {
        let host = Host::default();
        Self { flow: Some(Box::pin(flow(host.clone()))), host }
    }

    /// A session that has its answer already. `answer` may still log and report.
    pub(super) fn answered(answer: impl FnOnce(&Host) -> Response) -> Self {
        let host = Host::default();
        host.tell(Step::Respond(answer(&host)));
        Self { flow: None, host }
    }

    /// Takes what came of the last step, and gives the next. It never blocks.
    ///
    /// # Panics
    /// If the last step has already been given.
    pub fn advance(&mut self, input: Input, waker: &Waker) -> Step {
        {
            let mut mailbox = self.host.mailbox();
            if let Some(step) = mailbox.steps.pop_front() {
                return step;
            }
            mailbox.input = Some(input);
        }
        let flow = self.flow.as_mut().expect("the session has ended");
        if let Poll::Ready(last) = flow.as_mut().poll(&mut Context::from_waker(waker)) {
            self.flow = None;
            self.host.tell(last);
        }
        self.host.mailbox().steps.pop_front().unwrap_or(Step::Wait)
    }

    /// [`advance`](Self::advance), which waits on this thread in place of giving [`Step::Wait`].
    #[cfg(not(target_family = "wasm"))]
    pub fn advance_blocking(&mut self, input: Input) -> Step {
        crate::store::block_on(self.next(input))
    }

    /// [`advance`](Self::advance) as a future, which never gives [`Step::Wait`].
    pub fn next(&mut self, input: Input) -> impl Future<Output = Step> + Unpin {
        let mut input = Some(input);
        poll_fn(move |context| {
            match self.advance(input.take().unwrap_or(Input::Resume), context.waker()) {
                Step::Wait => Poll::Pending,
                step => Poll::Ready(step),
            }
        })
    }
}

/// A flow's way to the application.
#[derive(Clone, Default)]
pub(super) struct Host(Arc<Mutex<Mailbox>>);

#[derive(Default)]
struct Mailbox {
    steps: VecDeque<Step>,
    input: Option<Input>,
    is_interrupted: bool,
}

/// What a handler that succeeded gave.
pub(super) struct Success {
    pub(super) reply: Reply,
    /// Whether it returned a value that was probably meant as the answer.
    pub(super) is_ignored: bool,
}

impl Host {
    /// Gives out a step that has no result.
    pub(super) fn tell(&self, step: Step) {
        self.mailbox().steps.push_back(step);
    }

    /// Asks for a key or an entity. Empty text counts as none.
    pub(super) async fn name(&self, step: Step) -> Result<Option<String>, Failure> {
        match self.ask(step).await {
            Input::Named(name) => Ok(name.filter(|name| !name.is_empty())),
            other => Err(failure(other)),
        }
    }

    /// Runs a handler. This is the one rule: returning is success, and only a reply sets the answer.
    pub(super) async fn run(&self, step: Step) -> Result<Success, Failure> {
        let (reply, is_ignored) = match self.ask(step).await {
            Input::Returned => (Reply::default(), false),
            Input::Ignored => (Reply::default(), true),
            Input::Replied(reply) => (reply.into_success()?, false),
            other => return Err(failure(other)),
        };
        Ok(Success { reply, is_ignored })
    }

    /// Has the application make a request.
    pub(super) async fn fetch(&self, request: FetchRequest) -> Fetched {
        match self.ask(Step::Fetch(request)).await {
            Input::Fetched(body) => Ok(body),
            other => Err(failure(other).to_string()),
        }
    }

    /// Whether the host is shutting down, so that no more of the application's code should start.
    pub(super) fn is_interrupted(&self) -> bool {
        self.mailbox().is_interrupted
    }

    async fn ask(&self, step: Step) -> Input {
        let mut step = Some(step);
        // No waker is needed: the session polls again only after it has given out every step.
        poll_fn(|_| {
            let mut mailbox = self.mailbox();
            if let Some(step) = step.take() {
                mailbox.steps.push_back(step);
                return Poll::Pending;
            }
            let input = mailbox.input.take().unwrap_or(Input::Resume);
            mailbox.is_interrupted |= matches!(input, Input::Interrupted(_));
            Poll::Ready(input)
        })
        .await
    }

    fn mailbox(&self) -> MutexGuard<'_, Mailbox> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A result of the wrong kind is a failure too, so that no slip of a host's yields a false 2xx.
fn failure(input: Input) -> Failure {
    let error = match input {
        Input::Failed(error) | Input::Interrupted(error) => error,
        _ => "the handler stopped without a result".into(),
    };
    Failure::Handler(error.into())
}
