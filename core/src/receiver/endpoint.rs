//! A receiver or an inbox, without the application's functions: it makes a session for each request.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;

use super::admission::{self, HandleOptions, Refusal, Unread};
use super::events::Events;
use super::log::{Logger, Throttle};
use super::report::Reporter;
use super::routes::Routes;
use super::session::{Session, Step};
use super::settings::{InboxSettings, Settings};
use super::worker::Worker;
use super::{HandlerError, inbox, leasing};
use crate::store::{
    EventFilter, EventQueue, LeaseTerms, Pending, QueueTerms, Store, StoreError, StoredEvent,
    check_scope,
};
use crate::{ConfigError, ConfigErrorKind, Delivery, Error, HeaderPicker, Verifier};

/// Cheap to clone.
#[derive(Clone)]
pub struct Endpoint(Arc<Shared>);

pub(super) struct Shared {
    pub(super) verifier: Verifier,
    pub(super) settings: Settings,
    pub(super) policy: Policy,
    /// Apart, so that forgeries cannot hide the application's own errors.
    pub(super) refusal_lines: Throttle,
    pub(super) error_lines: Throttle,
    /// The routes whose handlers have been told how to reply.
    advised: Mutex<HashSet<Option<u32>>>,
}

/// What happens to a verified event.
pub(super) enum Policy {
    /// It runs before the answer, under a lease if there is a store.
    Run(Option<(Store, Arc<LeaseTerms>)>),
    /// It is saved, and runs later.
    Save(Store, EventQueue, InboxSettings),
}

impl Endpoint {
    /// A receiver. With no store, every delivery runs the handler.
    ///
    /// # Errors
    /// If there is a store but no scope, or nothing to make keys from; or if a duration is zero.
    pub fn receiver(
        verifier: Verifier,
        store: Option<Store>,
        settings: Settings,
        logger: Logger,
    ) -> Result<Self, ConfigError> {
        let terms = Arc::new(settings.lease_terms(logger)?);
        if store.is_some() {
            check_recording(&verifier, &settings)?;
        }
        Ok(Self::new(verifier, settings, Policy::Run(store.map(|store| (store, terms)))))
    }

    /// An inbox.
    ///
    /// # Errors
    /// As [`receiver`](Self::receiver); also if the store cannot keep events.
    pub fn inbox(
        verifier: Verifier,
        store: Store,
        settings: Settings,
        inbox: InboxSettings,
        logger: Logger,
    ) -> Result<Self, ConfigError> {
        let LeaseTerms { lease, max_runtime, retention, warn } = settings.lease_terms(logger)?;
        let scope = check_recording(&verifier, &settings)?;
        let terms =
            QueueTerms { lease, max_runtime, retention, warn, retries: inbox.retries.clone() };
        let queue = store.queue(scope, verifier.scheme().name(), terms)?;
        Ok(Self::new(verifier, settings, Policy::Save(store, queue, inbox)))
    }

    fn new(verifier: Verifier, settings: Settings, policy: Policy) -> Self {
        let (refusal_lines, error_lines, advised) = Default::default();
        Self(Arc::new(Shared { verifier, settings, policy, refusal_lines, error_lines, advised }))
    }

    /// The verifier.
    pub fn verifier(&self) -> &Verifier {
        &self.0.verifier
    }

    /// The store, if there is one.
    pub fn store(&self) -> Option<&Store> {
        self.0.store()
    }

    /// Whether a request's headers are all needed, and not only those that the scheme reads.
    pub fn needs_all_headers(&self) -> bool {
        self.0.settings.diagnose || matches!(self.0.policy, Policy::Save(..))
    }

    /// An empty collection of the headers that [`begin`](Self::begin) needs.
    pub fn picker(&self) -> HeaderPicker<'_> {
        if self.needs_all_headers() {
            self.verifier().picker_of_all()
        } else {
            self.verifier().picker()
        }
    }

    /// Verifies a request, and gives the session that does the rest. `routes` are those of a receiver's
    /// handler, if that is a router; an inbox has its own.
    pub fn begin(
        &self,
        body: Bytes,
        headers: HeaderPicker<'_>,
        options: HandleOptions<'_>,
        routes: Option<&Routes>,
    ) -> Session {
        let origin = admission::origin(&self.0, &options);
        #[cfg(feature = "provider-keys")]
        if self.verifier().scheme().fetches_keys() {
            return super::fetching::begin(&self.0, body, headers, &options, routes, origin);
        }
        match admission::admit(&self.0, self.verifier(), body, headers, &options) {
            Ok(request) => Session::new(|host| {
                let reporter = Reporter { shared: Arc::clone(&self.0), host, origin };
                process(reporter, request, routes.cloned())
            }),
            Err(refusal) => refusal.answer(&self.0, origin),
        }
    }

    /// Judges a request by its headers, before its body is read. Gives the most bytes worth reading.
    ///
    /// # Errors
    /// The session that refuses a request which no body could make valid.
    pub fn screen(
        &self,
        headers: &HeaderPicker<'_>,
        options: HandleOptions<'_>,
    ) -> Result<usize, Session> {
        // A diagnosis needs the body.
        if self.0.settings.diagnose {
            return Ok(self.verifier().max_body());
        }
        let limit = self.verifier().check_head(headers);
        limit.map_err(|refusal| self.refuse(Error::from(refusal).into(), &options))
    }

    /// The answer to a request whose body could not be read.
    pub fn unread(&self, why: Unread<'_>) -> Session {
        self.refuse(why.into_error(self.verifier()).into(), &HandleOptions::default())
    }

    /// The answer to a request whose tenant could not be looked up.
    pub fn lookup_failed(&self, error: HandlerError) -> Session {
        self.refuse(Refusal::LookupFailed(error), &HandleOptions::default())
    }

    fn refuse(&self, refusal: Refusal, options: &HandleOptions<'_>) -> Session {
        refusal.answer(&self.0, admission::origin(&self.0, options))
    }

    /// One of an inbox's workers. It runs events one at a time, until [`stop`](Self::stop).
    pub fn worker(&self) -> Session {
        self.work(Worker::run)
    }

    /// A worker that ends as soon as nothing is due.
    pub fn drain(&self) -> Session {
        self.work(Worker::drain)
    }

    fn work<F: Future<Output = Step> + Send + 'static>(&self, flow: fn(Worker) -> F) -> Session {
        let (_, queue, inbox) = self.inbox_parts();
        let (shared, queue, routes) = (Arc::clone(&self.0), queue.clone(), inbox.routes.clone());
        Session::new(|host| flow(Worker { shared, host, queue, routes }))
    }

    /// Lets an inbox's workers take events again, after [`stop`](Self::stop). Call it before starting them.
    pub fn resume(&self) {
        self.inbox_parts().1.resume();
    }

    /// Makes each of an inbox's workers end, once it has finished the event that it is running.
    pub fn stop(&self) {
        self.inbox_parts().1.stop();
    }

    /// An inbox's events that match, newest first.
    pub fn events(&self, filter: EventFilter) -> Pending<Result<Vec<StoredEvent>, StoreError>> {
        self.inbox_parts().0.events(self.narrowed(filter))
    }

    /// Makes an inbox's events that match run again, and gives their number.
    ///
    /// # Errors
    /// If the filter is empty.
    pub fn replay(
        &self,
        filter: EventFilter,
    ) -> Result<Pending<Result<u64, StoreError>>, ConfigError> {
        if filter.selects_all() {
            let problem = "replay needs a filter, such as the state \"failed\": with none, every event \
                           that is done would run again";
            return Err(ConfigError::of(ConfigErrorKind::Missing, problem));
        }
        Ok(self.inbox_parts().0.replay(self.narrowed(filter)))
    }

    fn narrowed(&self, filter: EventFilter) -> EventFilter {
        let provider = Some(self.verifier().scheme().name().to_owned());
        EventFilter { scope: self.0.settings.scope.clone(), provider, ..filter }
    }

    fn inbox_parts(&self) -> (&Store, &EventQueue, &InboxSettings) {
        match &self.0.policy {
            Policy::Save(store, queue, inbox) => (store, queue, inbox),
            Policy::Run(_) => panic!("only an inbox has workers and events"),
        }
    }
}

impl Shared {
    pub(super) fn has_store(&self) -> bool {
        self.store().is_some()
    }

    pub(super) fn is_first_ignored_value(&self, route: Option<u32>) -> bool {
        self.advised.lock().unwrap_or_else(PoisonError::into_inner).insert(route)
    }

    fn store(&self) -> Option<&Store> {
        match &self.policy {
            Policy::Run(store) => store.as_ref().map(|(store, _)| store),
            Policy::Save(store, ..) => Some(store),
        }
    }
}

/// Runs or saves the events of a verified request, and gives its last step.
pub(super) async fn process(
    reporter: Reporter,
    request: Delivery<Bytes>,
    routes: Option<Routes>,
) -> Step {
    let shared = Arc::clone(&reporter.shared);
    Step::Respond(match &shared.policy {
        Policy::Run(store) => {
            leasing::handle(Events::new(reporter, routes, request), store.clone()).await
        }
        Policy::Save(_, queue, inbox) => {
            let events = Events::new(reporter, inbox.routes.clone(), request);
            inbox::accept(events, queue, inbox.has_order_by).await
        }
    })
}

/// Checks that events can be told apart in a store, and gives the scope.
fn check_recording<'a>(
    verifier: &Verifier,
    settings: &'a Settings,
) -> Result<&'a str, ConfigError> {
    let scope = settings.scope.as_deref().unwrap_or_default();
    check_scope(scope)?;
    if !settings.has_key && verifier.scheme().needs_key_function() {
        return Err(ConfigError::new(format!(
            "{} events have no id, so duplicates cannot be detected: pass a `key` function, set \
             `without_id` in the scheme, or use no store",
            verifier.scheme().name()
        )));
    }
    Ok(scope)
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint")
            .field("verifier", self.verifier())
            .field("scope", &self.0.settings.scope)
            .finish_non_exhaustive()
    }
}
