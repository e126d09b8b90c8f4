//! A store in PostgreSQL. It keeps no state in the session, and sends no request before the last one has
//! been answered, so it works behind a transaction pooler.

mod config;
mod connection;
mod inbox;
mod install;
pub(super) mod migrations;
mod records;
mod sql;

use std::error::Error as _;
use std::fmt::Display;
use std::iter;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use self::config::Config;
use self::connection::PostgresConnection;
use self::inbox::TakeLog;
use super::StoreError;
use super::database::{BoxFuture, Connection, Database};
use crate::ConfigError;
use crate::per_process::PerProcess;

const NAME: &str = "PostgreSQL store";

pub(super) fn open(url: &str) -> Result<impl Database, ConfigError> {
    Ok(Arc::new(Postgres { config: Config::parse(url)?, takes: PerProcess::new() }))
}

struct Postgres {
    config: Config,
    takes: PerProcess<Mutex<TakeLog>>,
}

impl Database for Arc<Postgres> {
    fn name(&self) -> &'static str {
        NAME
    }

    fn connect(&self) -> BoxFuture<'_, Result<Box<dyn Connection>, StoreError>> {
        Box::pin(async { Ok(Box::new(PostgresConnection::open(Arc::clone(self)).await?) as _) })
    }

    fn timeout(&self) -> Duration {
        self.config.timeout
    }

    fn pool_size(&self) -> usize {
        self.config.pool_size
    }

    fn has_inbox(&self) -> bool {
        true
    }
}

/// Leaves out the server's details, which can quote a row.
fn describe(error: tokio_postgres::Error) -> StoreError {
    if let Some(refusal) = error.as_db_error() {
        return failure(refusal.message());
    }
    let causes = iter::successors(error.source(), |cause| (*cause).source());
    failure(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
}

fn failure(problem: impl Display) -> StoreError {
    StoreError::new(format!("{NAME}: {problem}"))
}
