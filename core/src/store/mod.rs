//! Where the record of handled events is kept.
//!
//! [`Store::open`] gives the built-in stores. For one of your own, implement [`Backend`] and run the
//! [`contract`] on it.

mod backend;
mod claim;
pub mod contract;
#[cfg(any(feature = "redis", feature = "postgres"))]
mod database;
mod driver;
mod inbox;
mod lease;
mod memory;
mod operation;
#[cfg(not(target_family = "wasm"))]
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(not(target_family = "wasm"))]
mod registry;
#[cfg(feature = "postgres")]
pub mod schema;
#[cfg(any(feature = "redis", feature = "postgres"))]
mod server;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(any(feature = "sqlite", feature = "redis", feature = "postgres"))]
mod stored;
#[cfg(any(feature = "redis", feature = "postgres"))]
mod tls;
#[cfg(any(feature = "sqlite", feature = "redis", feature = "postgres"))]
mod url;

#[cfg(not(target_family = "wasm"))]
use crate::per_process::PerProcess;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use backend::Backend;
pub use claim::Claim;
pub use driver::Pending;
use driver::{Driver, Executor};
pub use inbox::{EventAttempt, EventBucket, EventFilter, EventState, EventStats, StoredEvent};
pub use memory::MemoryStore;
pub use operation::{ClaimState, RecordId, Token};
#[cfg(not(target_family = "wasm"))]
pub use registry::close_all;
#[cfg(feature = "sqlite")]
pub use sqlite::{ForkGuard, before_fork};
// For the receiver and the bindings.
#[doc(hidden)]
pub use {
    claim::Ticket,
    driver::{StoreHost, block_on},
    inbox::{EventQueue, Finished, Job, NewEvent, QueueTerms},
    lease::{Claimed, Lease, LeaseTerms, LeaseWarning, LeaseWarningKind},
    operation::{Action, Answer, Operation},
};

use crate::ConfigError;

/// How long a claim outlives its worker.
pub const DEFAULT_LEASE: Duration = Duration::from_secs(15);

/// How long a handled event is remembered. BeepClock lets its users resend for 30 days.
pub const DEFAULT_RETENTION: Duration = Duration::from_secs(32 * 24 * 60 * 60);

/// Any longer time is cut to this, which every store can hold.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// A handle on a store. Cheap to clone, and safe to share between threads and across `fork`.
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    /// `None` if the host runs the operations.
    executor: Option<Arc<dyn Executor>>,
    #[cfg(not(target_family = "wasm"))]
    driver: PerProcess<registry::Registered>,
    #[cfg(target_family = "wasm")]
    driver: std::sync::OnceLock<Arc<Driver>>,
}

impl Store {
    /// Opens `memory:`, `sqlite:///hooks.db`, `redis://…`, `rediss://…` or `postgres://…`. A server is
    /// first contacted when the store is used. Opening a URL again shares the connections.
    ///
    /// # Errors
    /// If the URL is wrong, its Cargo feature is off, or a SQLite file cannot be used. No message repeats the URL.
    pub fn open(url: &str) -> Result<Self, ConfigError> {
        Self::open_url(url, true)
    }

    fn open_url(url: &str, may_create: bool) -> Result<Self, ConfigError> {
        let url = url.trim_start_matches('\u{feff}').trim();
        let scheme = url.split_once(':').map_or("", |(scheme, _)| scheme);
        // SQLAlchemy names its own client after a plus sign.
        match scheme.split_once('+').map_or(scheme, |(scheme, _)| scheme) {
            "memory" if !may_create => {
                Err(ConfigError::new("a memory: store cannot be reached from another process"))
            }
            "memory" if matches!(url, "memory:" | "memory://") => {
                Ok(Self::on(memory::Memory::new()))
            }
            #[cfg(feature = "sqlite")]
            "sqlite" | "file" => sqlite::open(url, may_create),
            #[cfg(feature = "redis")]
            "redis" | "rediss" | "valkey" | "valkeys" => Self::on_server(url, || redis::open(url)),
            #[cfg(feature = "postgres")]
            "postgres" | "postgresql" | "postgis" => Self::on_server(url, || postgres::open(url)),
            scheme => Err(unsupported(scheme)),
        }
    }

    /// As [`open`](Self::open), for a tool that looks into an application's store. It creates no SQLite file.
    ///
    /// # Errors
    /// Also for `memory:`, and for a SQLite store that does not exist.
    pub fn open_existing(url: &str) -> Result<Self, ConfigError> {
        Self::open_url(url, false)
    }

    /// A store on a backend of your own.
    pub fn new(backend: impl Backend + 'static) -> Self {
        Self::on(backend::Custom(backend))
    }

    /// A store whose operations the host runs itself, asynchronously. It starts no thread, so
    /// [`Pending::wait`] and the blocking methods would wait for ever on the host's own.
    #[doc(hidden)]
    pub fn hosted() -> (Self, StoreHost) {
        let store = Self(Arc::new(Inner { executor: None, driver: Default::default() }));
        let host = StoreHost(Arc::clone(store.driver()));
        (store, host)
    }

    fn on(executor: impl Executor + 'static) -> Self {
        Self(Arc::new(Inner { executor: Some(Arc::new(executor)), driver: Default::default() }))
    }

    #[cfg(any(feature = "redis", feature = "postgres"))]
    fn on_server<D: database::Database>(
        url: &str,
        open: impl FnOnce() -> Result<D, ConfigError>,
    ) -> Result<Self, ConfigError> {
        registry::shared(url, || open().map(server::Server::new))
    }

    fn driver(&self) -> &Arc<Driver> {
        let limits = || self.0.executor.as_ref().map_or(backend::HOSTED, |it| it.limits());
        let new = || Driver::new(self.0.executor.clone(), limits());
        #[cfg(target_family = "wasm")]
        return self.0.driver.get_or_init(new);
        #[cfg(not(target_family = "wasm"))]
        &self.0.driver.get_or_init(|| registry::Registered::new(new(), limits().connections > 0)).0
    }

    /// Tries to take an event for `lease`. A [`Receiver`](crate::Receiver) does this, and all that follows, for you.
    ///
    /// # Errors
    /// If the store cannot be reached, the scope or key is empty, or the lease is zero.
    #[cfg(feature = "random")]
    pub fn claim(&self, scope: &str, key: &str, lease: Duration) -> Result<Claim, StoreError> {
        self.claim_with(Ticket::new(scope, key, lease, Token::random()?)?)
    }

    /// [`claim`](Self::claim), for a ticket made by the caller.
    ///
    /// # Errors
    /// If the store cannot be reached.
    #[doc(hidden)]
    pub fn claim_with(&self, ticket: Ticket) -> Result<Claim, StoreError> {
        Claim::attempt(self.clone(), ticket)
    }

    /// Removes an event's record, so that a resend is handled again. Says whether there was one.
    /// It does not reach a tenant's record or an inbox's event.
    ///
    /// # Errors
    /// If the store cannot be reached.
    pub fn forget(&self, scope: &str, key: &str) -> Result<bool, StoreError> {
        let operation = Operation { id: RecordId::new(scope, key), action: Action::Forget };
        self.apply(&operation).map(Answer::succeeded)
    }

    /// Carries out one operation, and blocks until it is answered.
    ///
    /// # Errors
    /// If the store cannot be reached.
    #[doc(hidden)]
    pub fn apply(&self, operation: &Operation) -> Result<Answer, StoreError> {
        self.submit(vec![*operation]).wait().swap_remove(0)
    }

    /// Carries out operations together, and answers them in the same order. Nothing is renewed or retried.
    #[doc(hidden)]
    pub fn submit(&self, operations: Vec<Operation>) -> Pending<Vec<Result<Answer, StoreError>>> {
        let driver = self.driver();
        let (pending, resolver) = Pending::new(driver);
        let reply = Box::new(|answers| resolver.resolve(answers));
        driver.call(|scheduler, cx| scheduler.submit(operations, reply, cx));
        pending
    }

    /// Records what is pending, for at most `timeout`, and closes the idle connections. Call it before the
    /// program ends. The store connects again if it is used later.
    pub fn close(&self) -> Pending<()> {
        self.driver().close()
    }

    /// Whether [`Pending::wait`] can block, and so has no place on an event loop.
    #[doc(hidden)]
    pub fn blocks(&self) -> bool {
        self.0.executor.as_ref().is_none_or(|executor| executor.limits().connections > 0)
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Store(..)")
    }
}

/// A store that cannot be reached or used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StoreError(String);

impl StoreError {
    /// An error with this message, which must hold no password.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<ConfigError> for StoreError {
    fn from(error: ConfigError) -> Self {
        Self(error.to_string())
    }
}

fn unsupported(scheme: &str) -> ConfigError {
    let feature = match scheme {
        "sqlite" | "file" => "sqlite",
        "redis" | "rediss" | "valkey" | "valkeys" => "redis",
        "postgres" | "postgresql" | "postgis" => "postgres",
        _ => {
            return ConfigError::new(
                "a store's URL is memory:, or starts with sqlite:///, redis://, rediss:// or postgres://",
            );
        }
    };
    ConfigError::new(format!(
        "this build has no such store: it needs the Cargo feature `{feature}`"
    ))
}

/// Checks a lease or a retention, and brings it into the range that every store can hold.
pub(crate) fn lifetime(name: &str, value: Duration) -> Result<Duration, ConfigError> {
    if value < Duration::from_millis(1) {
        return Err(ConfigError::new(format!("{name} must be at least a millisecond")));
    }
    Ok(value.min(CENTURY))
}

pub(crate) fn check_scope(scope: &str) -> Result<(), ConfigError> {
    if scope.trim().is_empty() {
        return Err(ConfigError::new(
            "a store needs a `scope`, such as the service's name: two services that shared one \
             would each swallow the other's events",
        ));
    }
    Ok(())
}

pub(crate) fn check_key(key: &str) -> Result<(), ConfigError> {
    if key.is_empty() {
        return Err(ConfigError::new("the key is empty, so all events would count as duplicates"));
    }
    Ok(())
}

fn milliseconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

fn unix_milliseconds() -> i64 {
    milliseconds(
        web_time::SystemTime::now().duration_since(web_time::UNIX_EPOCH).unwrap_or_default(),
    )
}
