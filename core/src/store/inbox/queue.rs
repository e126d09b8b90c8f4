//! An inbox's side of a store: saving events, and handing them to workers.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use web_time::Instant;

use super::rules::Run;
use super::storage::{Finish, Taken};
use super::{Finished, NewEvent, QueueTerms, format};
use crate::ConfigError;
use crate::store::driver::{Driver, Resolver};
use crate::store::{Pending, Store, StoreError, Token, check_scope, lifetime};

/// The events of one scope and provider. Cheap to clone.
#[derive(Clone)]
pub struct EventQueue {
    store: Store,
    settings: Arc<Settings>,
}

/// One queue's settings. The driver tells queues apart by the address.
pub(crate) struct Settings {
    pub(crate) scope: Arc<str>,
    pub(crate) provider: Arc<str>,
    pub(crate) terms: QueueTerms,
    is_stopped: AtomicBool,
}

/// A worker that has asked for an event.
pub(crate) struct Taker {
    pub(crate) waits: bool,
    resolver: Resolver<Result<Option<Job>, StoreError>>,
    driver: Arc<Driver>,
}

/// An event that this process holds, with a lease that is renewed until it is finished.
///
/// If it is dropped before its [`event`](Self::event) was read, it goes back. If it is dropped later, it lapses.
pub struct Job {
    /// `None` once it is finished.
    driver: Option<Arc<Driver>>,
    settings: Arc<Settings>,
    run: Run,
    attempt: u32,
    event: NewEvent,
    taken_at: Instant,
    has_started: AtomicBool,
}

impl Store {
    /// The queue behind an inbox.
    ///
    /// # Errors
    /// If the store cannot hold an inbox, the scope is empty, or the lease or the retention is zero.
    #[doc(hidden)]
    pub fn queue(
        &self,
        scope: &str,
        provider: &str,
        terms: QueueTerms,
    ) -> Result<EventQueue, ConfigError> {
        self.check_inbox()?;
        check_scope(scope)?;
        let (lease, retention) =
            (lifetime("lease", terms.lease)?, lifetime("retention", terms.retention)?);
        let settings = Settings {
            scope: format::name(scope).into(),
            provider: format::name(provider).into(),
            terms: QueueTerms { lease, retention, ..terms },
            is_stopped: AtomicBool::new(false),
        };
        Ok(EventQueue { store: self.clone(), settings: Arc::new(settings) })
    }
}

impl EventQueue {
    /// Resolves once the events are on disk, and says of each whether it is new.
    ///
    /// A save that times out may still land. With `must_know`, one that has been sent waits for the store's own
    /// answer instead, which can take twice the timeout.
    pub fn save(
        &self,
        events: Vec<NewEvent>,
        must_know: bool,
    ) -> Pending<Result<Vec<bool>, StoreError>> {
        let Settings { scope, provider, .. } = &*self.settings;
        let rows = events.into_iter().map(|it| format::new_row(scope, provider, it)).collect();
        let driver = self.store.driver();
        let (pending, resolver) = Pending::new(driver);
        let reply = Box::new(|results: Vec<_>| resolver.resolve(results.into_iter().collect()));
        driver.call(|scheduler, cx| scheduler.inbox.save(rows, must_know, reply, cx));
        pending
    }

    /// The next event that is due. `None` once the queue is stopped or, without `wait`, if nothing is due.
    ///
    /// After an error, the next call that waits holds off for a second.
    pub fn take(&self, wait: bool) -> Pending<Result<Option<Job>, StoreError>> {
        let token = match Token::generate() {
            Ok(token) => token,
            Err(error) => return Pending::ready(Err(error)),
        };
        let driver = self.store.driver();
        let (pending, resolver) = Pending::new(driver);
        let taker = Taker { waits: wait, resolver, driver: Arc::clone(driver) };
        driver
            .call(|scheduler, cx| scheduler.inbox.queue(&self.settings, cx).ask(taker, token, cx));
        if wait {
            driver.listen();
        }
        pending
    }

    /// Gives `None` to every [`take`](Self::take) that waits, now and until [`resume`](Self::resume). Running
    /// jobs keep their leases.
    pub fn stop(&self) {
        self.settings.is_stopped.store(true, Ordering::SeqCst);
        let driver = self.store.driver();
        driver.call(|scheduler, cx| scheduler.inbox.queue(&self.settings, cx).stop(cx));
    }

    /// Undoes [`stop`](Self::stop).
    pub fn resume(&self) {
        self.settings.is_stopped.store(false, Ordering::SeqCst);
    }
}

impl Settings {
    pub(crate) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }
}

impl Taker {
    pub(crate) fn is_awaited(&self) -> bool {
        self.resolver.is_awaited()
    }

    pub(crate) fn give(self, settings: Arc<Settings>, run: Run, taken: Taken) {
        self.resolver.resolve(Ok(Some(Job {
            driver: Some(self.driver),
            settings,
            run,
            attempt: taken.attempts,
            event: format::taken_event(taken),
            taken_at: Instant::now(),
            has_started: AtomicBool::new(false),
        })));
    }

    pub(crate) fn refuse(self, error: Option<StoreError>) {
        self.resolver.resolve(error.map_or(Ok(None), Err));
    }
}

impl Job {
    /// The event as it was saved, without `entity` and `occurred_at`.
    pub fn event(&self) -> &NewEvent {
        self.has_started.store(true, Ordering::Relaxed);
        &self.event
    }

    /// The number of this run, from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// Records the run's result. Resolves after the first try; if that failed, the store goes on trying.
    pub fn finish(mut self, result: Result<(), String>) -> Pending<Finished> {
        let (finished, finish) =
            self.settings.terms.after_run(self.run, self.taken_at.elapsed(), result);
        self.end(finish, finished)
    }

    fn end<T: Send + 'static>(&mut self, finish: Finish, value: T) -> Pending<T> {
        let Some(driver) = self.take_driver() else { return Pending::ready(value) };
        let (pending, resolver) = Pending::new(&driver);
        let reply = Box::new(move |_| resolver.resolve(value));
        driver.call(|scheduler, cx| {
            scheduler.inbox.queue(&self.settings, cx).finish(finish, reply, cx)
        });
        pending
    }

    /// A child process leaves its parent's jobs alone.
    fn take_driver(&mut self) -> Option<Arc<Driver>> {
        self.driver.take().filter(|driver| !driver.is_inherited())
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if self.driver.is_some() && !*self.has_started.get_mut() {
            drop(self.end(self.settings.terms.unstarted(self.run), ()));
        } else if let Some(driver) = self.take_driver() {
            driver
                .call(|scheduler, cx| scheduler.inbox.queue(&self.settings, cx).abandon(self.run));
        }
    }
}

impl fmt::Debug for EventQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventQueue").field("scope", &self.settings.scope).finish_non_exhaustive()
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").field("attempt", &self.attempt).finish_non_exhaustive()
    }
}
