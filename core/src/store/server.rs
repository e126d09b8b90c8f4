//! Connections to a database server: the pool, the timeouts, and the retry on a new connection.

use std::mem;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Handle, Runtime};

use super::StoreError;
use super::database::{Connection, Database};
use super::driver::{Executor, Limits, Request, Response, lock};
use super::inbox::storage::InboxRequest::{Purge, Replay, Save, Work};
use crate::per_process::PerProcess;

/// How often idle workers look for events. Behind a transaction pooler, nothing else tells them of any.
const POLL: Duration = Duration::from_millis(250);

/// A query may read every event, so it gets at least this long.
const QUERY_TIMEOUT: Duration = Duration::from_secs(60);

/// The listener then takes another connection, in case its own has died in silence.
const LISTEN_FOR: Duration = Duration::from_secs(60);

pub(super) struct Server<D> {
    database: D,
    idle: PerProcess<Mutex<Vec<Link>>>,
}

/// A connection, with the runtime that moves its bytes during a call.
struct Link {
    connection: Box<dyn Connection>,
    runtime: OwnRuntime,
}

impl<D: Database> Server<D> {
    pub(super) fn new(database: D) -> Self {
        Self { database, idle: PerProcess::new() }
    }

    fn idle(&self) -> &Mutex<Vec<Link>> {
        self.idle.get_or_init(Mutex::default)
    }

    fn connect(&self, deadline: Instant) -> Result<Link, StoreError> {
        let runtime = OwnRuntime::new().map_err(|error| self.limits().error(error))?;
        let connection = runtime.run_until(deadline, async { self.database.connect().await });
        let connection =
            connection.ok_or_else(|| self.limits().error("timed out connecting"))??;
        Ok(Link { connection, runtime })
    }

    /// Runs the request, and puts the connection back unless it failed.
    fn attempt(
        &self,
        Link { mut connection, runtime }: Link,
        request: &Request,
        deadline: Instant,
    ) -> Result<Response, StoreError> {
        let call = async {
            match request {
                Request::Records(operations) => {
                    connection.apply(operations).await.map(Response::Records)
                }
                Request::Inbox(request) => connection.inbox(request).await.map(Response::Inbox),
            }
        };
        let Some(result) = runtime.run_until(deadline, call) else {
            // Otherwise a statement that waits for a lock would keep its place on the server.
            let grace = self.database.timeout() / 8;
            runtime.run_until(Instant::now() + grace, async { connection.cancel().await });
            return Err(self.limits().timed_out());
        };
        result.inspect(|_| lock(self.idle()).push(Link { connection, runtime }))
    }
}

/// How long a request may take in all.
fn patience(request: &Request, timeout: Duration) -> Duration {
    match request {
        // Bodies come back as hex, so an event that was saved in time can be too slow to take, and would
        // then block its queue. Half a lease still leaves time to renew the running events.
        Request::Inbox(Work(work)) if work.take.is_some() => {
            (work.lease / 2).clamp(timeout, timeout * 4)
        }
        Request::Records(_) | Request::Inbox(Save(_) | Work(_)) => timeout,
        Request::Inbox(_) => timeout.max(QUERY_TIMEOUT),
    }
}

impl<D: Database> Executor for Server<D> {
    fn limits(&self) -> Limits {
        Limits {
            name: self.database.name(),
            timeout: self.database.timeout(),
            connections: self.database.pool_size(),
            batch: Limits::MAX_BATCH,
            writers: self.database.pool_size(),
            is_remote: true,
            inbox: if self.database.has_inbox() {
                Ok(POLL)
            } else {
                Err("by default, Redis can forget what it has acknowledged")
            },
        }
    }

    fn run(&self, request: &Request) -> Result<Response, StoreError> {
        let (start, timeout) = (Instant::now(), self.database.timeout());
        let idle = lock(self.idle()).pop();
        // Sent twice, these would change other events the second time. So they get one try, on a new connection.
        let is_repeatable = !matches!(request, Request::Inbox(Replay(_) | Purge(_)));
        if let Some(link) = idle.filter(|_| is_repeatable) {
            // A NAT may have dropped it in silence, so half of the time is kept for a new one.
            match self.attempt(link, request, start + timeout / 2) {
                Ok(response) => return Ok(response),
                // The other idle connections are older still.
                Err(_) => self.disconnect(),
            }
        }
        self.attempt(self.connect(start + timeout)?, request, start + patience(request, timeout))
    }

    /// tokio does not let one runtime block inside another.
    fn can_run_here(&self) -> bool {
        Handle::try_current().is_err()
    }

    fn can_listen(&self) -> bool {
        self.database.has_inbox() && self.database.pool_size() > 2
    }

    fn listen(&self, wake: Arc<dyn Fn() + Send + Sync>, is_wanted: &dyn Fn() -> bool) {
        // It takes an idle connection's place in the pool, but needs one that is known to be alive.
        let start = Instant::now();
        drop(lock(self.idle()).pop());
        let Ok(Link { mut connection, runtime }) = self.connect(start + self.database.timeout())
        else {
            return;
        };
        let mut listening = pin!(async { connection.listen(wake).await });
        while runtime.run_until(Instant::now() + POLL, &mut listening).is_none()
            && is_wanted()
            && start.elapsed() < LISTEN_FOR
        {}
    }

    fn disconnect(&self) {
        let idle = mem::take(&mut *lock(self.idle()));
        drop(idle);
    }
}

/// A runtime that may be dropped inside another.
pub(super) struct OwnRuntime(Option<Runtime>);

impl OwnRuntime {
    fn new() -> std::io::Result<Self> {
        Builder::new_current_thread().enable_all().build().map(|runtime| Self(Some(runtime)))
    }

    /// `None` if the deadline came first.
    fn run_until<T>(&self, deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
        let limited = async { tokio::time::timeout_at(deadline.into(), work).await };
        self.0.as_ref()?.block_on(limited).ok()
    }
}

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
