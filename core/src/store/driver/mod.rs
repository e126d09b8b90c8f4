//! One store's work in one process.
//!
//! The [`Scheduler`] decides, without I/O. A pump carries its batches to an [`Executor`]: the calling thread
//! for a store that cannot block, a few threads for the others, or the host for [`StoreHost`].

mod blocking;
mod calls;
mod hosted;
mod inbox;
mod leases;
mod pending;
mod queue;
mod scheduler;
#[cfg(not(target_family = "wasm"))]
mod threads;
#[cfg(not(target_family = "wasm"))]
mod timer;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use blocking::block_on;
pub use hosted::StoreHost;
pub(super) use leases::{Ending, Grant};
pub use pending::Pending;
pub(super) use pending::Resolver;
use scheduler::{Batch, Scheduler};
use web_time::Instant;

use super::inbox::storage::{InboxRequest, InboxResponse};
use super::lease::Warn;
use super::{Answer, LeaseWarning, LeaseWarningKind, Operation, StoreError};

/// Runs a store's requests, and blocks meanwhile. It keeps its own connections.
pub(crate) trait Executor: Send + Sync {
    fn limits(&self) -> Limits;

    /// At most [`Limits::connections`] of these calls run at a time.
    fn run(&self, request: &Request) -> Result<Response, StoreError>;

    /// Whether `run` may be called on the current thread, which belongs to the application.
    #[cfg(not(target_family = "wasm"))]
    fn can_run_here(&self) -> bool {
        true
    }

    /// Closes the connections that are not in use.
    fn disconnect(&self) {}

    /// Whether [`listen`](Self::listen) does anything.
    #[cfg(not(target_family = "wasm"))]
    fn can_listen(&self) -> bool {
        false
    }

    /// Holds a connection, and calls `wake` when another process saves events. It may return at any time,
    /// and does soon after `is_wanted` turns false.
    #[cfg(not(target_family = "wasm"))]
    fn listen(&self, _wake: Arc<dyn Fn() + Send + Sync>, _is_wanted: &dyn Fn() -> bool) {}
}

#[allow(clippy::large_enum_variant, reason = "there is one for each batch")]
pub(crate) enum Request {
    /// On distinct records, in ascending order.
    Records(Vec<Operation>),
    Inbox(InboxRequest),
}

pub(crate) enum Response {
    Records(Vec<Result<Answer, StoreError>>),
    Inbox(InboxResponse),
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The start of an error's message.
    pub(crate) name: &'static str,
    pub(crate) timeout: Duration,
    /// Zero for a store that cannot block, and so needs no thread.
    pub(crate) connections: usize,
    /// The most requests in flight, not counting a query.
    pub(crate) writers: usize,
    /// The most operations in one request.
    pub(crate) batch: usize,
    /// Whether a request costs a round trip, so that fewer and larger ones pay.
    pub(crate) is_remote: bool,
    /// How often idle workers look for events, or why the store cannot hold an inbox.
    pub(crate) inbox: Result<Duration, &'static str>,
}

impl Limits {
    pub(crate) const MAX_BATCH: usize = 4096;

    pub(crate) fn error(&self, problem: impl std::fmt::Display) -> StoreError {
        StoreError::new(format!("{}: {problem}", self.name))
    }

    pub(crate) fn timed_out(&self) -> StoreError {
        self.error(format_args!("timed out after {} s", self.timeout.as_secs_f64()))
    }

    /// Answers an empty call, and refuses one that finds the queue full. Otherwise gives `reply` back.
    fn admit<T: 'static>(
        &self,
        count: usize,
        is_full: bool,
        reply: calls::Reply<T>,
        cx: &mut Context<'_>,
    ) -> Option<calls::Reply<T>> {
        if count > 0 && !is_full {
            return Some(reply);
        }
        let error = self.error("too many calls are waiting, so it is slow or down");
        cx.effects.reply(move || reply((0..count).map(|_| Err(error.clone())).collect()));
        None
    }
}

/// What the scheduler is given for one step.
pub(crate) struct Context<'a> {
    pub(crate) now: Instant,
    /// For a call that starts now.
    pub(crate) deadline: Instant,
    pub(crate) effects: &'a mut Effects,
}

/// Other people's code, which runs once the scheduler is unlocked.
#[derive(Default)]
pub(crate) struct Effects {
    replies: Vec<Box<dyn FnOnce() + Send>>,
    warnings: Vec<(Warn, LeaseWarning)>,
}

impl Effects {
    pub(crate) fn reply(&mut self, reply: impl FnOnce() + Send + 'static) {
        self.replies.push(Box::new(reply));
    }

    pub(crate) fn warn(&mut self, warn: &Warn, name: &str, kind: LeaseWarningKind) {
        self.warnings.push((Arc::clone(warn), LeaseWarning { name: name.to_owned(), kind }));
    }
}

pub(crate) struct Driver {
    /// `None` if the host runs the operations.
    executor: Option<Arc<dyn Executor>>,
    limits: Limits,
    state: Mutex<State>,
    #[cfg(not(target_family = "wasm"))]
    signal: threads::Signal,
}

struct State {
    scheduler: Scheduler,
    #[cfg(not(target_family = "wasm"))]
    threads: threads::Threads,
}

impl Driver {
    pub(super) fn new(executor: Option<Arc<dyn Executor>>, limits: Limits) -> Arc<Self> {
        let state = Mutex::new(State {
            scheduler: Scheduler::new(limits),
            #[cfg(not(target_family = "wasm"))]
            threads: threads::Threads::default(),
        });
        Arc::new(Self {
            executor,
            limits,
            state,
            #[cfg(not(target_family = "wasm"))]
            signal: threads::Signal::new(),
        })
    }

    /// Makes one call on the scheduler. What that queues is sent by the [`Pending`], or by [`send`](Self::send).
    pub(crate) fn call<T>(
        self: &Arc<Self>,
        call: impl FnOnce(&mut Scheduler, &mut Context<'_>) -> T,
    ) -> T {
        let runs_inline = self.executor.is_some() && self.limits.connections == 0;
        let (value, mut batch) = self.update(|state, cx| {
            if cfg!(target_family = "wasm") {
                // There is no timer thread to do this.
                state.scheduler.tick(cx);
            }
            let value = call(&mut state.scheduler, cx);
            (value, runs_inline.then(|| state.scheduler.next(cx)).flatten())
        });
        while let Some(Batch { serial, request }) = batch {
            let response = self.run(&request);
            batch = self.update(|state, cx| {
                state.scheduler.answer(serial, response, cx);
                state.scheduler.next(cx)
            });
        }
        value
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Records what is pending, and then closes the idle connections.
    pub(super) fn close(self: &Arc<Self>) -> Pending<()> {
        let ((pending, resolver), executor) = (Pending::new(self), self.executor.clone());
        let done = move || {
            executor.inspect(|executor| executor.disconnect());
            resolver.resolve(());
        };
        self.call(|scheduler, cx| scheduler.close(Box::new(done), cx));
        pending
    }

    fn update<T>(self: &Arc<Self>, change: impl FnOnce(&mut State, &mut Context<'_>) -> T) -> T {
        let mut effects = Effects::default();
        let mut state = lock(&self.state);
        let mut cx = state.scheduler.context(Instant::now(), &mut effects);
        let value = change(&mut state, &mut cx);
        #[cfg(not(target_family = "wasm"))]
        self.set_alarm(&mut state, cx.now);
        drop(state);

        for (warn, warning) in effects.warnings {
            self.warn(move || contain(|| warn(warning)));
        }
        effects.replies.into_iter().for_each(contain);
        value
    }

    fn run(&self, request: &Request) -> Result<Response, StoreError> {
        let run = || self.executor.as_ref().map(|executor| executor.run(request));
        let response = catch_unwind(AssertUnwindSafe(run)).ok().flatten();
        response.unwrap_or_else(|| Err(StoreError::new("the store panicked")))
    }
}

/// WebAssembly has no threads: every store runs inline or in the host.
#[cfg(target_family = "wasm")]
impl Driver {
    pub(crate) fn send(self: &Arc<Self>) {}

    fn send_from_this_thread(self: &Arc<Self>) {}

    pub(crate) fn listen(self: &Arc<Self>) {}

    pub(crate) fn is_inherited(&self) -> bool {
        false
    }

    fn warn(&self, warn: impl FnOnce()) {
        warn();
    }
}

/// Keeps a panic in a callback or a waker from stopping the driver. The panic hook has reported it.
fn contain(callback: impl FnOnce()) {
    drop(catch_unwind(AssertUnwindSafe(callback)));
}

pub(crate) fn earliest(times: impl IntoIterator<Item = Option<Instant>>) -> Option<Instant> {
    times.into_iter().flatten().min()
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
